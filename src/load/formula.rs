//! Arithmetic on `value(x)`, which only a script can do, since only it has the concrete values.
//!
//! The machine works out every part that the state decides. What is left is a number, or a list of an operation and
//! its operands. False and true are 0 and 1 until the outermost operation turns them into a truth or a name.

use serde_json::{Value as Json, json};

use super::interned::Interned;
use crate::base::diagnostic::Diagnostic;
use crate::machine::{UNSET, Walk};
use crate::model::{Expr, ExprKind, Literal, Shape};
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
        Shape::Partition(_) => Err(unsupported(expr)),
        _ => todo!("TODO(load)"),
    }
}

/// What is left of an expression once all that is known has been put in.
fn residue(operands: &mut impl Operands, expr: &Expr) -> Result<Json, Diagnostic> {
    if !is_concrete(expr) {
        return operands.known(expr);
    }
    let (operation, parts): (&str, Vec<&Expr>) = match &expr.kind {
        ExprKind::Value(place) if !is_concrete(place) => return operands.concrete(place),
        ExprKind::Not(inner) => ("not", vec![inner]),
        ExprKind::Negate(inner) => ("negate", vec![inner]),
        ExprKind::Abs(inner) => ("abs", vec![inner]),
        ExprKind::Binary(operator, both) => (operator.sign(), both.iter().collect()),
        ExprKind::In(first, rest) => ("in", std::iter::once(&**first).chain(rest).collect()),
        ExprKind::If(three) => ("if", three.iter().collect()),
        ExprKind::Count(all) => ("count", all.iter().collect()),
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
    pub partitions: &'a mut Interned,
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
        let held = slot.and_then(|slot| {
            Some((
                slot,
                machine.partition(
                    *node,
                    &crate::machine::Value::of(machine.model.variables[slot].domain.shape(), data.values[slot]),
                )?,
            ))
        });
        Ok(held.map_or(Json::Null, |(slot, partition)| json!(["value", slot, self.partitions.partition(partition)])))
    }
}

fn is_concrete(expr: &Expr) -> bool {
    expr.parts().any(|part| matches!(part.kind, ExprKind::Value(_)))
}

fn unsupported(expr: &Expr) -> Diagnostic {
    Diagnostic::error(expr.span, "a load script cannot choose a pool variable or an object by a concrete value")
        .help("choose by the partition, and use `value` only for the number")
}
