//! Arithmetic on `value(x)`, which only a script can do, since only it has the concrete values.
//!
//! The machine works out every part that the state decides. What is left is a number, or a list of an operation and
//! its operands. False and true are 0 and 1 until the outermost operation turns them into a truth or a name.

use serde_json::{Value as Json, json};

use super::tables::Interned;
use crate::base::diagnostic::Diagnostic;
use crate::machine::Walk;
use crate::model::{Expr, ExprKind, Literal, Operator, Shape};
use crate::sample::number_json;

pub struct Formula<'a, 'm> {
    pub walk: &'a Walk<'m>,
    pub partitions: &'a mut Interned,
}

impl Formula<'_, '_> {
    pub fn of(&mut self, expr: &Expr, shape: Shape) -> Result<Json, Diagnostic> {
        match shape {
            Shape::Number => self.residue(expr),
            Shape::Bool => Ok(json!(["truth", self.residue(expr)?])),
            Shape::Symbol => Ok(json!(["name", self.residue(expr)?])),
            Shape::Partition(_) => Err(unsupported(expr)),
        }
    }

    fn residue(&mut self, expr: &Expr) -> Result<Json, Diagnostic> {
        let Walk { machine, node, data, .. } = self.walk;
        if !is_concrete(expr) {
            // A part without a value is one that the model's own checks showed to be skipped here.
            let value = machine.compute(expr, &mut data.clone(), |_, _| Literal::Null);
            return Ok(value.map_or(Json::Null, |value| number_json(&value)));
        }
        let (operation, operands): (&str, Vec<&Expr>) = match &expr.kind {
            ExprKind::Value(place) if !is_concrete(place) => {
                let slot = machine.source_of(place, data).filter(|&slot| data.values[slot] != crate::machine::UNSET);
                let held = slot.and_then(|slot| Some((slot, machine.partition_of(*node, slot, data)?)));
                return Ok(
                    held.map_or(Json::Null, |(slot, part)| json!(["value", slot, self.partitions.partition(part)]))
                );
            }
            ExprKind::Not(inner) => ("not", vec![inner]),
            ExprKind::Negate(inner) => ("negate", vec![inner]),
            ExprKind::Abs(inner) => ("abs", vec![inner]),
            ExprKind::Binary(operator, both) => (sign(*operator), both.iter().collect()),
            ExprKind::In(first, rest) => ("in", std::iter::once(&**first).chain(rest).collect()),
            ExprKind::If(three) => ("if", three.iter().collect()),
            ExprKind::Count(all) => ("count", all.iter().collect()),
            _ => return Err(unsupported(expr)),
        };
        std::iter::once(Ok(operation.into())).chain(operands.into_iter().map(|part| self.residue(part))).collect()
    }
}

fn is_concrete(expr: &Expr) -> bool {
    expr.parts().any(|part| matches!(part.kind, ExprKind::Value(_)))
}

fn unsupported(expr: &Expr) -> Diagnostic {
    Diagnostic::error(expr.span, "a load script cannot choose a pool variable or an object by a concrete value")
        .help("choose by the partition, and use `value` only for the number")
}

fn sign(operator: Operator) -> &'static str {
    match operator {
        Operator::Or => "or",
        Operator::And => "and",
        Operator::Equal => "==",
        Operator::NotEqual => "!=",
        Operator::Less => "<",
        Operator::LessOrEqual => "<=",
        Operator::Greater => ">",
        Operator::GreaterOrEqual => ">=",
        Operator::Add => "+",
        Operator::Subtract => "-",
        Operator::Multiply => "*",
        Operator::Divide => "/",
        Operator::Div => "div",
        Operator::Mod => "mod",
        Operator::Min => "min",
        Operator::Max => "max",
    }
}
