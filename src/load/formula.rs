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

pub(super) struct Formula<'a, 'm> {
    pub walk: &'a Walk<'m>,
    pub partitions: &'a mut Interned,
}

impl Formula<'_, '_> {
    pub(super) fn of(&mut self, expr: &Expr, shape: Shape) -> Result<Json, Diagnostic> {
        match shape {
            Shape::Number => self.residue(expr),
            Shape::Bool => Ok(json!(["truth", self.residue(expr)?])),
            Shape::Symbol => Ok(json!(["name", self.residue(expr)?])),
            Shape::Partition(_) => Err(unsupported(expr)),
        }
    }

    /// What is left of an expression once the machine has worked out all that it can.
    fn residue(&mut self, expr: &Expr) -> Result<Json, Diagnostic> {
        let Walk { machine, data, .. } = self.walk;
        if !is_concrete(expr) {
            // A part without a value is one that the model's own checks showed to be skipped here.
            let value = machine.compute(expr, &mut data.clone(), |_, _| Literal::Null);
            return Ok(value.map_or(Json::Null, |value| number_json(&value)));
        }
        let (operation, operands): (&str, Vec<&Expr>) = match &expr.kind {
            ExprKind::Value(place) if !is_concrete(place) => {
                return Ok(self.remembered_value(place).unwrap_or_default());
            }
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
        for operand in operands {
            formula.push(self.residue(operand)?);
        }
        Ok(Json::Array(formula))
    }

    /// The operation that reads the value which `place` holds, if it holds one.
    fn remembered_value(&mut self, place: &Expr) -> Option<Json> {
        let Walk { machine, node, data, .. } = self.walk;
        let slot = machine.source_of(place, data).filter(|&slot| data.values[slot] != UNSET)?;
        let partition = machine.partition_of(*node, slot, data)?;
        Some(json!(["value", slot, self.partitions.partition(partition)]))
    }
}

fn is_concrete(expr: &Expr) -> bool {
    expr.parts().any(|part| matches!(part.kind, ExprKind::Value(_)))
}

fn unsupported(expr: &Expr) -> Diagnostic {
    Diagnostic::error(expr.span, "a load script cannot choose a pool variable or an object by a concrete value")
        .help("choose by the partition, and use `value` only for the number")
}
