//! The arguments of a step whose values are left open, for a script to draw or to compute from its memory.

use serde_json::{Value as Json, json};

use super::carried::carried;
use super::formula::{Operands, formula};
use super::partitions::Partitions;
use super::whole::{LARGEST, Whole};
use crate::base::diagnostic::{Diagnostic, Sources};
use crate::machine::{Machine, NodeId, StepOp, Value};
use crate::model::{Expr, ExprKind, Model, Placeholder, PoolId, Shape, Source, Symbol, VariableId};
use crate::sample::argument;

pub(super) struct Draws<'d> {
    pub machine: &'d Machine,
    pub node: NodeId,
    pub partitions: &'d mut Partitions,
}

impl Draws<'_> {
    pub(super) fn arguments(&mut self, step: &StepOp, sources: &Sources) -> Result<Vec<Json>, Diagnostic> {
        let model = &*self.machine.model;
        let mut arguments = Vec::new();
        for ((name, _), placeholder) in model.steps[step.kind].parameters.iter().zip(&step.placeholders) {
            let mut argument = self.argument(name, placeholder, sources)?;
            if argument.get("carried").is_some() {
                argument["place"] = sources.place(placeholder.span).into();
                if let Some(what) = waits_for(model, &placeholder.source, &step.placeholders[..arguments.len()]) {
                    argument["waits"] = what.into();
                }
            }
            arguments.push(argument);
        }
        Ok(arguments)
    }

    fn argument(&mut self, name: &str, placeholder: &Placeholder, sources: &Sources) -> Result<Json, Diagnostic> {
        let model = &*self.machine.model;
        let whole = Whole(model);
        Ok(match &placeholder.source {
            Source::Any => json!(argument(model, name, &Value::Any, None)),
            Source::AnyOrNone => json!(argument(model, name, &Value::AnyOrNone, None)),
            Source::Computed(expr, Shape::Partition(pool)) => {
                let (slot, pool) = self.remembered(expr, *pool)?;
                json!({"name": name, "pool": pool, "slot": slot, "fresh": false})
            }
            Source::Into(target) => {
                json!({"name": name, "wildcard": "?", "capture": whole.place(target, &|it| whole.key(it))?})
            }
            Source::Concrete(expr, Shape::Carried) => json!({"name": name, "carried": [carried(self, whole, expr)?]}),
            Source::Near { value, tolerance, relative, concrete: _ } => {
                let accepts = if *relative { "relative" } else { "absolute" };
                json!({"name": name, "accepts": accepts, "carried": [carried(self, whole, value)?, carried(self, whole, tolerance)?]})
            }
            Source::Between(low, high) => {
                json!({"name": name, "accepts": "between", "carried": [carried(self, whole, low)?, carried(self, whole, high)?]})
            }
            Source::Computed(expr, shape) | Source::Concrete(expr, shape) => {
                json!({"name": name, "formula": formula(self, expr, *shape)?})
            }
            Source::Range { variable, low, high } => {
                let place = sources.place(placeholder.span);
                let bound = |end| whole.whole(end).map(|end| within(self.machine, self.node, *variable, end, &place));
                json!({"name": name, "into": whole.key(*variable), "from": [bound(low)?, bound(high)?]})
            }
            Source::Objects { variable, candidates } => {
                let option = |(object, condition): &(Symbol, Expr)| Ok(json!([whole.whole(condition)?, object, null]));
                let among = candidates.iter().map(option).collect::<Result<Json, Diagnostic>>()?;
                json!({"name": name, "into": whole.key(*variable), "among": among})
            }
            Source::Pool { variable, pool, fixed } => {
                let shares = whole.shares(&self.machine.bound_profile(self.node).pools[*pool].weights)?;
                let options =
                    self.partitions_of(*pool).into_iter().zip(shares).filter_map(|((symbol, index), share)| {
                        let share = fixed.map_or(Some(share), |only| (only == symbol).then(|| 1.into()))?;
                        Some(json!([share, symbol, index]))
                    });
                json!({"name": name, "into": whole.key(*variable), "among": options.collect::<Json>(), "slot": variable})
            }
        })
    }

    /// The slot that holds the concrete value of a pool expression, and the partition to draw one from.
    fn remembered(&mut self, expr: &Expr, pool: PoolId) -> Result<(Json, Json), Diagnostic> {
        let whole = Whole(&self.machine.model);
        let partitions = self.partitions_of(pool).into_iter();
        let by_symbol = partitions.map(|(symbol, index)| (symbol.value().to_string(), index.into()));
        let partition = json!(["of", whole.whole(expr)?, Json::Object(by_symbol.collect())]);
        Ok((whole.place(expr, &|variable| variable.index() as i64)?, partition))
    }

    /// Each with its index in the script's table.
    fn partitions_of(&mut self, pool: PoolId) -> Vec<(Symbol, usize)> {
        let bound = &self.machine.bound_profile(self.node).pools[pool].partitions;
        let partitions = self.machine.model.pools[pool].partitions.iter().zip(bound);
        partitions.map(|(partition, bound)| (partition.symbol, self.partitions.index(bound))).collect()
    }
}

impl Operands for Draws<'_> {
    fn known(&mut self, expr: &Expr) -> Result<Json, Diagnostic> {
        Whole(&self.machine.model).number(expr)
    }

    fn concrete(&mut self, place: &Expr) -> Result<Json, Diagnostic> {
        let model = &*self.machine.model;
        if let ExprKind::If(parts) = &place.kind {
            return Ok(json!(["if", self.known(&parts[0])?, self.concrete(&parts[1])?, self.concrete(&parts[2])?]));
        }
        let shape = place.variables(model).first().map(|&variable| model.variables[variable].domain.shape());
        let Some(Shape::Partition(pool)) = shape else { return Ok(Json::Null) };
        let (slot, partition) = self.remembered(place, pool)?;
        Ok(json!(["value", slot, partition]))
    }
}

/// What a placeholder may read of those `before` it in its step. It then has no value until the step is heard.
fn waits_for(model: &Model, source: &Source, before: &[Placeholder]) -> Option<&'static str> {
    let reads: Vec<_> = source.expressions().into_iter().flat_map(|expr| expr.reads(model)).collect();
    let is_read = |variable| reads.iter().any(|(read, _)| *read == variable);
    let kinds = before.iter().filter_map(|earlier| match &earlier.source {
        // The system may be the first to show this variable's concrete value.
        Source::Computed(expr, Shape::Partition(_)) => expr.reads(model).any(|(it, _)| is_read(it)).then_some("draw"),
        capture @ Source::Into(_) => capture.writes(model).any(is_read).then_some("capture"),
        other => other.writes(model).any(is_read).then_some("draw"),
    });
    kinds.min_by_key(|kind| *kind != "capture")
}

/// A formula that gives the same number, unless the variable cannot hold it at this `place` of the model.
pub(super) fn within(machine: &Machine, node: NodeId, variable: VariableId, number: Json, place: &str) -> Json {
    let range = machine.range_at(node, variable);
    if number.as_i64().is_some_and(|constant| range.contains(&constant)) {
        return number;
    }
    let message = format!("`{}` would leave its range at {place}", machine.model.variables[variable].name);
    json!(["within", number, (*range.start()).max(-LARGEST), (*range.end()).min(LARGEST), message])
}
