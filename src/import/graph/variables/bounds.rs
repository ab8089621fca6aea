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

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Limit {
    #[default]
    None,
    Exact(i64),
    Approximate(i64),
    /// It goes back to 0 here.
    Wrap(i64),
}

impl Limit {
    pub fn stop(self) -> Option<i64> {
        if let Limit::Exact(stop) | Limit::Approximate(stop) = self { Some(stop) } else { None }
    }
}

impl Variable {
    pub fn confine(&mut self, value: i64) -> i64 {
        let kept = match self.limits {
            [_, Limit::Wrap(modulus)] => value.rem_euclid(modulus),
            [low, high] => value.min(high.stop().unwrap_or(value)).max(low.stop().unwrap_or(i64::MIN)),
        };
        self.stopped = [self.stopped[0] || kept > value, self.stopped[1] || kept < value];
        kept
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
    modulus: Option<i64>,
    /// The largest constant that it meets.
    scale: f64,
}

impl Variables {
    pub(super) fn fixed(&self, expr: &Expr) -> Option<f64> {
        let mut is_fixed = true;
        expr.each(&mut |part| {
            is_fixed &= !matches!(part, Expr::Variable(index) if self.all[*index].constant.is_none())
        });
        is_fixed.then(|| self.value(expr, &vec![0; self.all.len()]))
    }

    /// `as_truth` tells that the value of `expr` itself is only held against zero.
    fn observe(&self, expr: &Expr, as_truth: bool, uses: &mut [Use]) {
        let mut compare = |index: usize, [low, high]: [f64; 2]| {
            let known = uses[index].compared.get_or_insert([low, high]);
            *known = [known[0].min(low), known[1].max(high)];
        };
        match expr {
            Expr::Variable(index) if as_truth => return compare(*index, [-1.0, 1.0]),
            Expr::Variable(index) => return uses[*index].irregular = true,
            Expr::Binary(operator, parts) => {
                for side in [0, 1] {
                    let (&Expr::Variable(index), Some(constant)) = (&parts[side], self.fixed(&parts[1 - side])) else {
                        continue;
                    };
                    let (below, above) = (constant.ceil() - 1.0, constant.floor() + 1.0);
                    match (*operator, side) {
                        ("==" | "!=" | "===" | "!==", _) => return compare(index, [below, above]),
                        ("<" | ">=", 0) | (">" | "<=", 1) => return compare(index, [below, below + 1.0]),
                        ("<" | ">=" | ">" | "<=", _) => return compare(index, [above - 1.0, above]),
                        ("%", 0) if (1.0..1e3).contains(&constant) && constant.fract() == 0.0 => {
                            let common = uses[index].modulus.unwrap_or(1).lcm(&(constant as i64));
                            uses[index].irregular |= common > 100_000;
                            return uses[index].modulus = Some(common.min(100_000));
                        }
                        _ => {}
                    }
                }
            }
            _ => {}
        }
        for (index, part) in expr.parts().iter().enumerate() {
            let is_condition = matches!(expr, Expr::Not(_))
                || matches!(expr, Expr::Binary("&&" | "||", _)) && as_truth
                || matches!(expr, Expr::Choose(_)) && index == 0;
            self.observe(part, is_condition, uses);
        }
    }

    pub(super) fn limit(&mut self, graph: &Graph, every: &[&Assignment]) {
        let mut uses: Vec<_> =
            self.all.iter().map(|one| Use { scale: (one.initial as f64).abs(), ..Use::default() }).collect();
        let mut reached: Vec<_> = self.all.iter().map(|variable| [variable.initial as f64; 2]).collect();
        let mut groups: Vec<_> = graph.arcs().filter_map(|arc| Some((arc.guard.as_ref()?, None))).collect();
        for (guard, _) in groups.iter() {
            self.observe(guard, true, &mut uses);
        }
        for Assignment { variable, value, under } in every.iter().filter(|one| self.all[one.variable].is_data()) {
            for condition in under.iter() {
                self.observe(condition, true, &mut uses);
            }
            groups.extend(under.iter().chain([value]).map(|expr| (expr, Some(*variable))));
            let own = Expr::Variable(*variable);
            let step = match value {
                Expr::Binary("+", parts) if parts.contains(&own) => self.fixed(&parts[usize::from(parts[0] == own)]),
                Expr::Binary("-", parts) if parts[0] == own => self.fixed(&parts[1]).map(|step| -step),
                _ => None,
            };
            let (falls, rises) = match (step, self.fixed(value)) {
                (Some(step), _) => (step < 0.0, step > 0.0),
                (_, Some(constant)) => {
                    reached[*variable] = [reached[*variable][0].min(constant), reached[*variable][1].max(constant)];
                    (false, false)
                }
                _ => {
                    self.observe(value, false, &mut uses);
                    (true, true)
                }
            };
            uses[*variable].falls |= falls;
            uses[*variable].rises |= rises;
        }
        // A variable that is held against another needs that one's room too.
        for (expr, target) in groups.iter().chain(&groups) {
            let (mut met, mut scale) = (Vec::from_iter(*target), 0f64);
            expr.each(&mut |part| match part {
                Expr::Number(number) => scale = scale.max(number.abs()),
                Expr::Variable(index) => met.push(*index),
                _ => {}
            });
            let scale = met
                .iter()
                .map(|&index| self.all[index].constant.map_or(uses[index].scale, f64::abs))
                .fold(scale, f64::max);
            for index in met.into_iter() {
                uses[index].scale = scale;
            }
        }
        for ((variable, found), [least, most]) in
            self.all.iter_mut().zip(uses).zip(reached).filter(|((one, _), _)| one.kind == Kind::Whole)
        {
            let room = (2.0 * found.scale + MARGIN) as i64;
            variable.limits = [Limit::Approximate(-room), Limit::Approximate(room)];
            match (found.irregular, found.compared, found.modulus) {
                (false, None, Some(modulus)) if !found.falls && least >= 0.0 => {
                    variable.limits = [Limit::None, Limit::Wrap(modulus)]
                }
                (false, Some([_, high]), None) if !found.falls => {
                    variable.limits[1] = Limit::Exact(high.max(most) as i64)
                }
                (false, Some([low, _]), None) if !found.rises => {
                    variable.limits[0] = Limit::Exact(low.min(least) as i64)
                }
                _ => {}
            }
        }
    }

    /// Holds to `bound` the counters that an approximate limit stopped, or all if there were too many states to tell.
    pub(super) fn impose(&mut self, bound: u64, all: bool) {
        for variable in self.all.iter_mut().filter(|variable| variable.kind == Kind::Whole) {
            let stops = [(-(bound as i64)).min(variable.initial), (bound as i64).max(variable.initial)];
            for (side, stop) in stops.into_iter().enumerate() {
                let open = match variable.limits[side] {
                    Limit::Approximate(_) => true,
                    Limit::Exact(exact) => exact.abs() > stop.abs(),
                    _ => false,
                };
                if open && (all || variable.stopped[side]) {
                    variable.limits[side] = Limit::Approximate(stop);
                }
            }
        }
    }

    pub(super) fn report_bounds(&self, stated: bool, reading: &mut Reading) {
        for Variable { written: name, limits, stopped, .. } in &self.all {
            for limit in limits.iter().zip(stopped).filter_map(|(limit, stopped)| stopped.then_some(limit)) {
                match limit {
                    Limit::Exact(stop) => {
                        reading.decide(format!("`{name}` stops at {stop}, beyond which no guard can tell"))
                    }
                    Limit::Wrap(at) => reading
                        .decide(format!("`{name}` is kept as its remainder by {at}, which is all that guards read")),
                    Limit::Approximate(stop) => {
                        let option = if stated { "as --bound says" } else { "unless --bound says otherwise" };
                        reading.lose(
                            None,
                            format!("`{name}` stops at {stop}, {option}; a guard could tell it from a value beyond"),
                        );
                    }
                    Limit::None => {}
                }
            }
        }
    }
}
