//! Arithmetic on `value(x)`, which only a script can do, since only it has the concrete values.
//!
//! The machine works out every part that the state decides. What is left is a number, or a list of an operation and
//! its operands. False and true are 0 and 1 until the outermost operation turns them into a truth or a name.

use serde_json::{Value as Json, json};

use super::partitions::Partitions;
use crate::base::diagnostic::Diagnostic;
use crate::machine::{StepOp, UNSET, Value, Walk};
use crate::model::{Expr, ExprKind, Literal, Model, Operator, SYSTEM_ACTOR, Shape, VariableId};
use crate::sample::number_json;

/// What the operands of a formula become.
pub(super) trait Operands {
    /// For an expression that needs no concrete value.
    fn known(&mut self, expr: &Expr) -> Result<Json, Diagnostic>;

    /// The operation that reads the concrete value which `place` holds.
    fn concrete(&mut self, place: &Expr) -> Result<Json, Diagnostic>;
}

pub(super) fn formula(operands: &mut impl Operands, expr: &Expr, shape: Shape) -> Result<Json, Diagnostic> {
    match shape {
        Shape::Number => residue(operands, expr),
        Shape::Bool => Ok(json!(["truth", residue(operands, expr)?])),
        Shape::Symbol => Ok(json!(["name", residue(operands, expr)?])),
        Shape::Partition(_) | Shape::Carried => Err(unsupported(expr)),
    }
}

/// What an actor's step takes, and the mean of that, which holds where it reads a value that no step has shown.
pub(super) fn takes(operands: &mut impl Operands, model: &Model, step: &StepOp) -> Result<Option<Json>, Diagnostic> {
    let time = step.time.as_ref().filter(|_| model.steps[step.kind].actor != SYSTEM_ACTOR);
    let Some([drawn, mean]) = time.and_then(|time| time.takes.as_ref()) else { return Ok(None) };
    let mean = drawn.is_concrete().then(|| roughly(mean, &mut |part| operands.known(part))).transpose()?;
    Ok(Some(json!([residue(operands, drawn)?, mean])))
}

/// An expression whose sums and products a script works out as floats. A mean has too many digits for whole numbers.
pub(super) fn roughly(
    expr: &Expr,
    known: &mut impl FnMut(&Expr) -> Result<Json, Diagnostic>,
) -> Result<Json, Diagnostic> {
    let (operation, parts): (&str, Vec<&Expr>) = match &expr.kind {
        ExprKind::Binary(operator @ (Operator::Add | Operator::Subtract | Operator::Multiply), both) => {
            (operator.sign(), both.iter().collect())
        }
        ExprKind::Binary(Operator::Divide, both) => {
            let (above, below) = (roughly(&both[0], known)?, roughly(&both[1], known)?);
            // `sign` makes a division by zero an error of the model.
            return Ok(json!(["if", ["sign", below], ["/", above, below], 0]));
        }
        ExprKind::If(three) => ("if", three.iter().collect()),
        ExprKind::Sum(all) if !all.is_empty() => ("sum", all.iter().collect()),
        _ => return known(expr),
    };
    std::iter::once(Ok(operation.into())).chain(parts.into_iter().map(|part| roughly(part, known))).collect()
}

/// What is left of an expression once all that is known has been put in.
pub(super) fn residue(operands: &mut impl Operands, expr: &Expr) -> Result<Json, Diagnostic> {
    if !expr.is_concrete() {
        return operands.known(expr);
    }
    let (operation, parts): (&str, Vec<&Expr>) = match &expr.kind {
        ExprKind::Value(place) if !place.is_concrete() => return operands.concrete(place),
        ExprKind::Not(inner) => ("not", vec![inner]),
        ExprKind::Negate(inner) => ("negate", vec![inner]),
        ExprKind::Abs(inner) => ("abs", vec![inner]),
        ExprKind::Binary(operator, both) => (operator.sign(), both.iter().collect()),
        ExprKind::In(first, rest) => ("in", std::iter::once(&**first).chain(rest).collect()),
        ExprKind::If(three) => ("if", three.iter().collect()),
        ExprKind::Count(all) => ("count", all.iter().collect()),
        ExprKind::Sum(all) => ("sum", all.iter().collect()),
        _ => return Err(unsupported(expr)),
    };
    let mut formula = vec![Json::from(operation)];
    for part in parts {
        formula.push(residue(operands, part)?);
    }
    Ok(Json::Array(formula))
}

/// The operands in one state of a chain.
pub(super) struct InState<'a, 'm> {
    pub walk: &'a Walk<'m>,
    pub partitions: &'a mut Partitions,
}

impl Operands for InState<'_, '_> {
    fn known(&mut self, expr: &Expr) -> Result<Json, Diagnostic> {
        let Walk { machine, data, .. } = self.walk;
        // A part without a value is one that the model's own checks showed to be skipped here.
        let value = machine.compute(expr, &mut data.clone(), &mut |_| Literal::Null);
        Ok(value.map_or(Json::Null, |value| number_json(&value)))
    }

    fn concrete(&mut self, place: &Expr) -> Result<Json, Diagnostic> {
        let Walk { machine, node, data, .. } = self.walk;
        let slot = machine.source_of(place, data).filter(|&slot| data.values[slot] != UNSET);
        let value = |slot: VariableId| Value::of(machine.model.variables[slot].domain.shape(), data.values[slot]);
        let held = slot.and_then(|slot| Some((slot, machine.partition(*node, &value(slot))?)));
        Ok(held.map_or(Json::Null, |(slot, partition)| json!(["value", slot, self.partitions.index(partition)])))
    }
}

fn unsupported(expr: &Expr) -> Diagnostic {
    Diagnostic::error(expr.span, "a load script cannot choose a pool variable or an object by a concrete value")
        .help("choose by the partition, and use `value` only for the number")
}
