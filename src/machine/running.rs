//! Runs the program: the work between two decisions, and what each decision offers.

use smallvec::SmallVec;

use super::bound_profile::whole_bound;
use super::evaluate::{Undefined, evaluate, holds, place};
use super::{
    Assignment, BoundPartition, Chances, Choose, Data, Machine, Mark, NodeId, Op, Point, StepOp, UNSET, Value, faults,
};
use crate::base::diagnostic::{Diagnostic, Span};
use crate::base::ids::ti_vec;
use crate::base::number::Number;
use crate::model::{Expr, ExprKind, GIVEN_ACTOR, Literal, Placeholder, PoolId, Shape, Source, Symbol, VariableId};

/// The statements that may run between two decisions.
const MAX_SILENT: u32 = 20_000_000;

/// What a placeholder can show.
#[derive(Clone, Debug, PartialEq)]
pub enum Offer {
    /// Nothing is drawn.
    Shown(Value),
    /// A whole number, evenly, both ends included.
    Range(i64, i64),
    /// A partition or an object, each with its probability.
    Among(Shape, SmallVec<[(i64, f64); 8]>),
}

impl Offer {
    pub fn count(&self) -> u128 {
        match self {
            Offer::Shown(_) => 1,
            Offer::Range(low, high) => u128::from(high.abs_diff(*low)) + 1,
            Offer::Among(_, options) => options.len() as u128,
        }
    }

    /// One of its [`Self::count`] values, with its probability.
    pub fn get(&self, index: u64) -> (Value, f64) {
        match self {
            Offer::Shown(value) => (value.clone(), 1.0),
            Offer::Range(low, _) => (Value::Whole(low.wrapping_add_unsigned(index)), 1.0 / self.count() as f64),
            Offer::Among(shape, options) => (Value::of(*shape, options[index as usize].0), options[index as usize].1),
        }
    }

    /// All of its values, in order.
    pub fn values(&self) -> impl Iterator<Item = Value> {
        (0..self.count() as u64).map(|index| self.get(index).0)
    }

    /// The probability that it shows this value.
    pub fn chance(&self, value: &Value) -> f64 {
        match (self, value) {
            (Offer::Range(low, high), Value::Whole(whole)) if (low..=high).contains(&whole) => self.get(0).1,
            (Offer::Range(..), _) => 0.0,
            _ => (0..self.count() as u64)
                .map(|index| self.get(index))
                .find(|(offered, _)| offered == value)
                .map_or(0.0, |(_, chance)| chance),
        }
    }
}

impl Machine {
    /// Runs on from `node` to the next choice, step or end, and gives that.
    #[inline]
    pub fn settle(&self, mut node: NodeId, data: &mut Data, marks: &mut Vec<Mark>) -> Result<NodeId, Diagnostic> {
        let model = &*self.model;
        let mut executed = 0u32;
        let mut seen = None;
        loop {
            node = match &self.node(node).op {
                Op::Choose(_) | Op::Step(_) => return Ok(node),
                Op::End => {
                    self.check_invariants(node, data, false)?;
                    return Ok(node);
                }
                Op::Jump(next) => *next,
                Op::Mark(mark, next) => {
                    marks.push(*mark);
                    *next
                }
                Op::Reset { variable, value, next } => {
                    data.set(*variable, *value);
                    *next
                }
                Op::Set { set, next } => {
                    self.assign(node, set, data)?;
                    *next
                }
                Op::Carry { set, next } => self.carry(node, set, data).map(|()| *next)?,
                Op::New { class, target, next } => self.create(node, *class, target, data).map(|()| *next)?,
                Op::Delete { class, object, next } => self.delete(node, *class, object, data).map(|()| *next)?,
                Op::If { condition, then, otherwise } => match condition.holds(model, data) {
                    Ok(true) => *then,
                    Ok(false) => *otherwise,
                    Err(why) => return Err(self.undefined(why, &condition.expr, data)),
                },
                Op::Require { condition, flow, before, next } => match condition.holds(model, data) {
                    Ok(true) => *next,
                    Ok(false) => return Err(self.broken_condition(node, &condition.expr, *flow, *before, data)),
                    Err(why) => return Err(self.undefined(why, &condition.expr, data)),
                },
                Op::Resume { taken_at, sites } => {
                    let site = usize::try_from(data.values[*taken_at]).ok().and_then(|site| sites.get(site));
                    *site.ok_or_else(|| faults::resume_without_site(self.node(node).span))?
                }
                Op::Trace { slot, point, next } => {
                    if data.values[*slot] != UNSET {
                        marks.push(Mark::Edge(Point(data.values[*slot] as u32), *point));
                    }
                    data.set(*slot, point.0.into());
                    *next
                }
                Op::Watch { variable, next } => {
                    marks.push(Mark::Holds(data.values[*variable].to_le_bytes()));
                    *next
                }
                Op::Spend { times, next } => self.spend(times, data, marks).map(|()| *next)?,
                Op::Forget { variables, next } => {
                    for &variable in variables {
                        data.set(variable, UNSET);
                    }
                    *next
                }
                Op::RunOff => return Err(faults::run_off(self.node(node).span)),
            };
            executed += 1;
            if executed >= 64 {
                self.watch_for_circle(executed, node, data, &mut seen)?;
            }
        }
    }

    /// Brent's method: a circle comes back to the state that was noted at the latest power of two.
    #[cold]
    fn watch_for_circle(
        &self,
        executed: u32,
        node: NodeId,
        data: &Data,
        seen: &mut Option<(NodeId, Vec<i64>)>,
    ) -> Result<(), Diagnostic> {
        if seen.as_ref().is_some_and(|(at, values)| *at == node && *values == data.values.raw) {
            return Err(faults::circle(self.node(node).span));
        }
        if executed > MAX_SILENT {
            return Err(faults::endless(self.node(node).span, "statements"));
        }
        if executed.is_power_of_two() {
            *seen = Some((node, data.values.raw.clone()));
        }
        Ok(())
    }

    #[inline]
    fn assign(&self, node: NodeId, set: &Assignment, data: &mut Data) -> Result<(), Diagnostic> {
        if let ExprKind::Variable(variable) = set.target.kind
            && self.bound_profile(node).members[variable].is_empty()
            && let Some(value) =
                set.value.quick(data).filter(|value| self.bound_profile(node).ranges[variable].contains(value))
        {
            data.set(variable, value);
            return Ok(());
        }
        self.assign_exactly(node, set, data)
    }

    fn assign_exactly(
        &self,
        node: NodeId,
        Assignment { target, value: code }: &Assignment,
        data: &mut Data,
    ) -> Result<(), Diagnostic> {
        let Some(variable) = place(&self.model, target, data).map_err(|why| self.undefined(why, target, data))? else {
            return Ok(());
        };
        let value = code.value(&self.model, data).map_err(|why| self.undefined(why, &code.expr, data))?;
        let stored = self.bound_profile(node).stored(variable, value);
        let stored = stored.ok_or_else(|| {
            self.out_of_range(node, variable, value, target.span).label(self.values_in(&code.expr, data))
        })?;
        // A copy of a pool variable is the same test datum.
        let same_pool = |source: &VariableId| {
            self.model.variables[*source].domain.shape() == self.model.variables[variable].domain.shape()
        };
        let concrete =
            self.source_of(&code.expr, data).filter(same_pool).and_then(|source| data.concrete.get(source)?.clone());
        data.set(variable, stored);
        if concrete.is_some() {
            data.concrete[variable] = concrete;
        }
        Ok(())
    }

    /// The variable whose value an expression is, if it is no more than that.
    pub fn source_of(&self, expr: &Expr, data: &Data) -> Option<VariableId> {
        place(&self.model, expr, data).ok().flatten()
    }

    /// While the system is being set up, an invariant waits for its data to be drawn.
    #[inline]
    fn check_invariants(&self, node: NodeId, data: &Data, setting_up: bool) -> Result<(), Diagnostic> {
        for invariant in &self.bound_profile(node).invariants {
            match invariant.holds(&self.model, data) {
                Ok(true) => {}
                Err(Undefined::Unset(..)) if setting_up => {}
                Ok(false) => return Err(self.broken_invariant(node, &invariant.expr, data)),
                Err(why) => return Err(self.undefined(why, &invariant.expr, data)),
            }
        }
        Ok(())
    }

    /// Checks what must hold before the step at `node`.
    #[inline]
    pub fn check_before_step(&self, node: NodeId, step: &StepOp, data: &Data) -> Result<(), Diagnostic> {
        if self.bound_profile(node).invariants.is_empty() {
            Ok(())
        } else {
            self.check_invariants(node, data, self.model.steps[step.kind].actor == GIVEN_ACTOR)
        }
    }

    /// The probabilities of the branches of the choice at `node`.
    #[inline]
    pub fn chances(&self, node: NodeId, choose: &Choose, data: &Data, chances: &mut Chances) -> Result<(), Diagnostic> {
        choose
            .weights
            .chances(&self.model, data, chances)
            .map_err(|why| self.weight_error(why, self.node(node).span, &choose.weights, Some(choose), data))
    }

    /// What a placeholder of the step at `node` can show, once those to its left have their values.
    pub fn offer(
        &self,
        node: NodeId,
        Placeholder { source, span }: &Placeholder,
        data: &Data,
    ) -> Result<Offer, Diagnostic> {
        match source {
            Source::Any => Ok(Offer::Shown(Value::Any)),
            Source::AnyOrNone => Ok(Offer::Shown(Value::AnyOrNone)),
            Source::Computed(Expr { kind: ExprKind::Variable(variable), .. }, shape)
                if data.values[*variable] != UNSET =>
            {
                Ok(Offer::Shown(Value::of(*shape, data.values[*variable])))
            }
            Source::Computed(expr, shape) => Ok(Offer::Shown(Value::new(*shape, self.value(expr, data)?))),
            Source::Concrete(_, Shape::Carried) | Source::Near { .. } | Source::Between(..) | Source::Into(_) => {
                self.offer_loosely(node, source, data)
            }
            Source::Concrete(expr, _) => {
                self.check_computable(node, expr, data)?;
                Ok(Offer::Shown(Value::Concrete))
            }
            Source::Pool { pool, fixed: Some(symbol), .. } => {
                Ok(Offer::Shown(Value::Partition { pool: *pool, symbol: *symbol }))
            }
            Source::Pool { pool, fixed: None, .. } => self.offer_partitions(node, *pool, *span, data),
            Source::Range { variable, low, high } => {
                let low = whole_bound(self.value(low, data)?, low.span)?;
                let high = whole_bound(self.value(high, data)?, high.span)?;
                self.offer_range(node, *variable, low, high, *span)
            }
            Source::Objects { variable, candidates } => self.offer_objects(*variable, candidates, *span, data),
        }
    }

    #[inline]
    pub(super) fn value(&self, expr: &Expr, data: &Data) -> Result<Number, Diagnostic> {
        evaluate(&self.model, expr, data).map_err(|why| self.undefined(why, expr, data))
    }

    fn offer_partitions(&self, node: NodeId, id: PoolId, span: Span, data: &Data) -> Result<Offer, Diagnostic> {
        let pool = &self.model.pools[id];
        let weights = &self.bound_profile(node).pools[id].weights;
        let mut chances = Chances::new();
        if let Err(why) = weights.chances(&self.model, data, &mut chances) {
            return Err(self.weight_error(why, pool.span, weights, None, data).related(span, "it is drawn from here"));
        }
        let symbols = pool.partitions.iter().map(|partition| partition.symbol.value());
        Ok(Offer::Among(Shape::Partition(id), symbols.zip(chances).filter(|(_, chance)| *chance > 0.0).collect()))
    }

    fn offer_range(
        &self,
        node: NodeId,
        variable: VariableId,
        low: i64,
        high: i64,
        span: Span,
    ) -> Result<Offer, Diagnostic> {
        if low > high {
            let name = &self.model.variables[variable].name;
            return Err(faults::nothing_to_draw(span, name, format!("the range is {low}..{high} here")));
        }
        for end in [low, high] {
            if !self.bound_profile(node).fits(variable, end) {
                let error = self.out_of_range(node, variable, i128::from(end).into(), span);
                return Err(error.label(format!("this draws from {low}..{high}")));
            }
        }
        Ok(Offer::Range(low, high))
    }

    /// The objects that meet their condition, evenly.
    fn offer_objects(
        &self,
        variable: VariableId,
        candidates: &[(Symbol, Expr)],
        span: Span,
        data: &Data,
    ) -> Result<Offer, Diagnostic> {
        let mut objects = SmallVec::<[i64; 8]>::new();
        for (object, condition) in candidates {
            if holds(&self.model, condition, data).map_err(|why| self.undefined(why, condition, data))? {
                objects.push(object.value());
            }
        }
        if objects.is_empty() {
            let name = &self.model.variables[variable].name;
            return Err(faults::nothing_to_draw(span, name, "no object meets the condition here".into()));
        }
        let even = 1.0 / objects.len() as f64;
        Ok(Offer::Among(Shape::Symbol, objects.into_iter().map(|object| (object, even)).collect()))
    }

    /// Works out an expression over concrete values, with `draw` for each that has not been drawn yet.
    pub fn compute(
        &self,
        expr: &Expr,
        data: &mut Data,
        draw: &mut dyn FnMut(&Value) -> Literal,
    ) -> Result<Number, Diagnostic> {
        self.drawing(data, draw, |data| evaluate(&self.model, expr, data))
            .map_err(|why| self.undefined(why, expr, data))
    }

    /// Finds what would keep a concrete expression from having a value whatever is drawn, or whenever text is.
    fn check_computable(&self, node: NodeId, expr: &Expr, data: &Data) -> Result<(), Diagnostic> {
        let mut trial = self.blank();
        trial.values = data.values.clone();
        trial.concrete = ti_vec![None; data.values.len()];
        let mut example = |partition: &Value| match self.partition(node, partition) {
            Some(BoundPartition::Listed(values)) => {
                values.iter().find(|value| !matches!(value, Literal::Number(_))).unwrap_or(&values[0]).clone()
            }
            Some(BoundPartition::Drawn(_, arguments)) => Literal::Number(arguments[0]),
            Some(BoundPartition::Unique(_) | BoundPartition::Pattern(_)) | None => Literal::Null,
        };
        match self.drawing(&mut trial, &mut example, |data| evaluate(&self.model, expr, data)) {
            Ok(_) | Err(Undefined::DivisionByZero(_) | Undefined::Overflow(_)) => Ok(()),
            Err(why) => Err(self.undefined(why, expr, data)),
        }
    }

    pub fn partition(&self, node: NodeId, value: &Value) -> Option<&BoundPartition> {
        let &Value::Partition { pool, symbol } = value else { return None };
        let position = self.model.pools[pool].partitions.iter().position(|partition| partition.symbol == symbol)?;
        Some(&self.bound_profile(node).pools[pool].partitions[position])
    }
}

impl Data {
    /// Gives a placeholder's value to the variable that it is drawn into, if there is one.
    #[inline]
    pub fn draw(&mut self, placeholder: &Placeholder, value: &Value) {
        if let Some(variable) = placeholder.source.drawn()
            && let Some(stored) = value.stored()
        {
            self.set(variable, stored);
        }
    }
}
