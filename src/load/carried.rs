//! Carried values, as formulas that a script works out exactly.
//!
//! A script keeps each in its memory beside the finite data, so only tables with formulas can hold them.

use serde_json::{Value as Json, json};

use super::formula::{Operands, formula, residue};
use super::whole::{LARGEST, Whole};
use crate::base::diagnostic::Diagnostic;
use crate::base::number::Number;
use crate::machine::{Datum, Machine, NodeId, Op, Operation};
use crate::model::{Expr, ExprKind, Literal, Operator, Shape};
use crate::sample::literal_json;

/// Whether it sets, shows or captures a carried value, or judges by a tolerance or a window.
pub(super) fn is_needed(machine: &Machine) -> bool {
    (0..machine.packing().nodes()).any(|node| match &machine.node(NodeId::new(node)).op {
        Op::Carry { .. } => true,
        Op::Step(step) => step.placeholders.iter().any(|placeholder| placeholder.source.is_carried_or_loose()),
        _ => false,
    })
}

pub(super) fn carried(known: &mut impl Operands, whole: Whole, expr: &Expr) -> Result<Json, Diagnostic> {
    let (operation, operands) = match &expr.kind {
        ExprKind::Constant(number) => return Ok(constant(number)),
        _ if !expr.is_concrete() => return whole.fraction(expr),
        ExprKind::Text(text) => return Ok(text.as_str().into()),
        ExprKind::Carried(place) => return Ok(json!(["read", whole.place(place, &|it| whole.key(it))?])),
        ExprKind::Named(inner, Shape::Partition(_)) => return known.concrete(inner),
        ExprKind::Named(inner, shape) => return formula(known, inner, *shape),
        ExprKind::If(parts) => {
            return Ok(json!([
                "if",
                residue(known, &parts[0])?,
                carried(known, whole, &parts[1])?,
                carried(known, whole, &parts[2])?
            ]));
        }
        ExprKind::List(items) => {
            let item =
                |[condition, item]: &[Expr; 2]| Ok(json!([residue(known, condition)?, carried(known, whole, item)?]));
            return Ok(exact("list", items.iter().map(item).collect::<Result<Vec<_>, Diagnostic>>()?));
        }
        ExprKind::Negate(inner) => ("negate", std::slice::from_ref(&**inner)),
        ExprKind::Abs(inner) => ("abs", std::slice::from_ref(&**inner)),
        ExprKind::Binary(operator, both) if let Some(name) = arithmetic(*operator) => (name, &both[..]),
        ExprKind::Sum(terms) => ("add", &terms[..]),
        ExprKind::Join(parts) => ("join", &parts[..]),
        _ => return residue(known, expr),
    };
    Ok(exact(operation, operands.iter().map(|it| carried(known, whole, it)).collect::<Result<Vec<_>, _>>()?))
}

/// A variable's initial value, which needs no data.
pub(super) fn initial(datum: &Datum) -> Json {
    match datum {
        Datum::Literal(Literal::Number(number)) => constant(number),
        Datum::Literal(literal) => literal_json(literal),
        Datum::Bool(truth) => (*truth).into(),
        Datum::Apply(application) => {
            let name = match application.operation {
                Operation::Arithmetic(operator) => arithmetic(operator).unwrap_or_default(),
                Operation::Negate => "negate",
                Operation::Abs => "abs",
                Operation::Join => "join",
                Operation::List => unreachable!("no variable holds a list"),
            };
            exact(name, application.operands.iter().map(initial))
        }
        Datum::Said { .. } | Datum::Undrawn(_) | Datum::Unknown => unreachable!("an initial value is a constant"),
    }
}

/// Digits that JavaScript would round go as text.
fn constant(number: &Number) -> Json {
    match i64::try_from(*number.numer()) {
        Ok(whole) if number.is_integer() && (-LARGEST..=LARGEST).contains(&whole) => whole.into(),
        _ => json!(["exact", "ratio", number.numer().to_string(), number.denom().to_string()]),
    }
}

fn exact(operation: &str, operands: impl IntoIterator<Item = Json>) -> Json {
    [json!("exact"), json!(operation)].into_iter().chain(operands).collect()
}

fn arithmetic(operator: Operator) -> Option<&'static str> {
    Some(match operator {
        Operator::Add => "add",
        Operator::Subtract => "subtract",
        Operator::Multiply => "multiply",
        Operator::Divide => "divide",
        Operator::Div => "div",
        Operator::Mod => "mod",
        Operator::Min => "min",
        Operator::Max => "max",
        _ => return None,
    })
}
