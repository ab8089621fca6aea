//! Where a counter stops.
//!
//! One that only rises, and is only compared with constants, stops just past the last of them: no guard can tell it
//! from a higher value, so no figure changes. Likewise one that only falls, and one that is only read by its remainder
//! wraps round. Any other bound is an approximation.

use num_integer::Integer;

use super::kinds::Kind;
use super::{Assignment, Variable, Variables};
use crate::import::Reading;
use crate::import::graph::Graph;
use crate::import::graph::script::Expr;

/// How far beyond twice its largest constant an irregular counter may go unless a bound is stated.
const MARGIN: f64 = 10.0;
/// A counter that would wrap round later than this is irregular.
const MAX_MODULUS: i64 = 100_000;

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Limit {
    #[default]
    None,
    Exact(i64),
    Approximate(i64),
    /// It goes back to 0 here.
    Wrap(i64),
}

impl Limit {
    pub(super) fn stop(self) -> Option<i64> {
        if let Limit::Exact(stop) | Limit::Approximate(stop) = self { Some(stop) } else { None }
    }
}

/// The lower or the upper end of a variable's values.
#[derive(Clone, Copy, Default)]
pub(super) struct Bound {
    pub limit: Limit,
    /// Whether some walk would have gone beyond the limit.
    pub has_stopped: bool,
}

impl Variable {
    pub(super) fn confine(&mut self, value: i64) -> i64 {
        let kept = match self.high.limit {
            Limit::Wrap(modulus) => value.rem_euclid(modulus),
            high => value.min(high.stop().unwrap_or(value)).max(self.low.limit.stop().unwrap_or(i64::MIN)),
        };
        self.low.has_stopped |= kept > value;
        self.high.has_stopped |= kept < value;
        kept
    }

    fn choose_limits(&mut self, used: &Use) {
        let room = (2.0 * used.scale + MARGIN) as i64;
        self.low.limit = Limit::Approximate(-room);
        self.high.limit = Limit::Approximate(room);
        if used.irregular {
            return;
        }
        let [least, most] = used.assigned;
        match (used.compared, used.modulus) {
            (None, Some(modulus)) if !used.falls && least >= 0.0 => {
                self.low.limit = Limit::None;
                self.high.limit = Limit::Wrap(modulus);
            }
            (Some([_, high]), None) if !used.falls => self.high.limit = Limit::Exact(high.max(most) as i64),
            (Some([low, _]), None) if !used.rises => self.low.limit = Limit::Exact(low.min(least) as i64),
            _ => {}
        }
    }
}

/// How the scripts treat one variable.
#[derive(Default)]
struct Use {
    falls: bool,
    rises: bool,
    /// It is read other than by a comparison with a constant, or a remainder.
    irregular: bool,
    /// The values from which on, downward and upward, no comparison changes.
    compared: Option<[f64; 2]>,
    /// The least and the greatest constant that it is set to.
    assigned: [f64; 2],
    modulus: Option<i64>,
    /// The largest constant that it meets.
    scale: f64,
}

impl Use {
    fn compare(&mut self, low: f64, high: f64) {
        let [lowest, highest] = self.compared.unwrap_or([low, high]);
        self.compared = Some([lowest.min(low), highest.max(high)]);
    }

    /// Notes that the variable meets a constant, and tells whether it does so in a regular way.
    fn meet(&mut self, operator: &str, is_left: bool, constant: f64) -> bool {
        let below = constant.ceil() - 1.0;
        let above = constant.floor() + 1.0;
        match (operator, is_left) {
            ("==" | "!=" | "===" | "!==", _) => self.compare(below, above),
            ("<" | ">=", true) | (">" | "<=", false) => self.compare(below, below + 1.0),
            ("<" | ">=" | ">" | "<=", _) => self.compare(above - 1.0, above),
            ("%", true) if (1.0..1e3).contains(&constant) && constant.fract() == 0.0 => {
                let common = self.modulus.unwrap_or(1).lcm(&(constant as i64));
                self.irregular |= common > MAX_MODULUS;
                self.modulus = Some(common.min(MAX_MODULUS));
            }
            _ => return false,
        }
        true
    }
}

impl Variables {
    /// The value of an expression that reads no data.
    pub(super) fn fixed(&self, expr: &Expr) -> Option<f64> {
        let reads_data = expr.any(&|part| matches!(part, Expr::Variable(index) if self.all[*index].constant.is_none()));
        (!reads_data).then(|| self.value(expr, &vec![0; self.all.len()]))
    }

    /// `as_truth` tells that the value of `expr` itself is only held against zero.
    fn observe(&self, expr: &Expr, as_truth: bool, uses: &mut [Use]) {
        match expr {
            Expr::Variable(index) if as_truth => uses[*index].compare(-1.0, 1.0),
            Expr::Variable(index) => uses[*index].irregular = true,
            Expr::Binary(operator, parts) => {
                for side in [0, 1] {
                    if let Expr::Variable(index) = parts[side]
                        && let Some(constant) = self.fixed(&parts[1 - side])
                        && uses[index].meet(operator, side == 0, constant)
                    {
                        return;
                    }
                }
            }
            _ => {}
        }
        for (index, part) in expr.parts().iter().enumerate() {
            let is_condition = match expr {
                Expr::Not(_) => true,
                Expr::Binary("&&" | "||", _) => as_truth,
                Expr::Choose(_) => index == 0,
                _ => false,
            };
            self.observe(part, is_condition, uses);
        }
    }

    fn observe_assignment(&self, Assignment { variable, value, under }: &Assignment, uses: &mut [Use]) {
        for condition in under {
            self.observe(condition, true, uses);
        }
        let own = Expr::Variable(*variable);
        let step = match value {
            Expr::Binary("+", parts) if parts[0] == own => self.fixed(&parts[1]),
            Expr::Binary("+", parts) if parts[1] == own => self.fixed(&parts[0]),
            Expr::Binary("-", parts) if parts[0] == own => self.fixed(&parts[1]).map(|step| -step),
            _ => None,
        };
        let used = &mut uses[*variable];
        if let Some(step) = step {
            used.falls |= step < 0.0;
            used.rises |= step > 0.0;
        } else if let Some(constant) = self.fixed(value) {
            used.assigned = [used.assigned[0].min(constant), used.assigned[1].max(constant)];
        } else {
            used.falls = true;
            used.rises = true;
            self.observe(value, false, uses);
        }
    }

    /// A variable that is held against another needs that one's room too. `target` is the one that `expr` sets.
    fn share_scale(&self, expr: &Expr, target: Option<usize>, uses: &mut [Use]) {
        let mut scale = 0f64;
        expr.each(&mut |part| {
            if let Expr::Number(number) = part {
                scale = scale.max(number.abs());
            }
        });
        let mut met = expr.variables();
        met.extend(target);
        for &index in &met {
            scale = scale.max(self.all[index].constant.map_or(uses[index].scale, f64::abs));
        }
        for index in met {
            uses[index].scale = scale;
        }
    }

    /// Gives each counter its limits.
    pub(super) fn limit(&mut self, graph: &Graph, every: &[Assignment]) {
        let at_start = |initial: f64| Use { scale: initial.abs(), assigned: [initial; 2], ..Use::default() };
        let mut uses: Vec<_> = self.all.iter().map(|variable| at_start(variable.initial as f64)).collect();
        let mut expressions = Vec::new();
        for guard in graph.arcs().filter_map(|arc| arc.guard.as_ref()) {
            self.observe(guard, true, &mut uses);
            expressions.push((guard, None));
        }
        for assignment in every.iter().filter(|one| self.all[one.variable].is_data()) {
            self.observe_assignment(assignment, &mut uses);
            expressions.extend(assignment.expressions().map(|expr| (expr, Some(assignment.variable))));
        }
        // The second pass brings a scale to the expressions that stand before the one that it comes from.
        for _ in 0..2 {
            for &(expr, target) in &expressions {
                self.share_scale(expr, target, &mut uses);
            }
        }
        for (variable, used) in self.all.iter_mut().zip(&uses) {
            if variable.kind == Kind::Whole {
                variable.choose_limits(used);
            }
        }
    }

    /// Holds to `stated` the counters that an approximate limit stopped, or `all` if too many states hid that.
    pub(crate) fn impose(&mut self, stated: u64, all: bool) {
        let stated = stated as i64;
        for Variable { low, high, initial, .. } in self.all.iter_mut().filter(|variable| variable.kind == Kind::Whole) {
            for (bound, stop) in [(low, (-stated).min(*initial)), (high, stated.max(*initial))] {
                let may_move = match bound.limit {
                    Limit::Approximate(_) => true,
                    Limit::Exact(exact) => exact.abs() > stop.abs(),
                    Limit::None | Limit::Wrap(_) => false,
                };
                if may_move && (all || bound.has_stopped) {
                    bound.limit = Limit::Approximate(stop);
                }
            }
        }
    }

    pub(crate) fn report_bounds(&self, reading: &mut Reading) {
        let option = if reading.options.bound.is_some() { "as --bound says" } else { "unless --bound says otherwise" };
        for Variable { written: name, low, high, .. } in &self.all {
            for bound in [low, high].into_iter().filter(|bound| bound.has_stopped) {
                match bound.limit {
                    Limit::Exact(stop) => {
                        reading.decide(format!("`{name}` stops at {stop}, beyond which no guard can tell"));
                    }
                    Limit::Wrap(at) => {
                        let note = format!("`{name}` is kept as its remainder by {at}, which is all that guards read");
                        reading.decide(note);
                    }
                    Limit::Approximate(stop) => {
                        let loss =
                            format!("`{name}` stops at {stop}, {option}; a guard could tell it from a value beyond");
                        reading.lose(None, loss);
                    }
                    Limit::None => {}
                }
            }
        }
    }
}
