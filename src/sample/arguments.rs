//! The arguments of a test's steps: what each placeholder sends or accepts, with its concrete and carried values.

use std::collections::HashMap;

use serde_json::Value as Json;

use super::concrete::{UniqueNames, literal_json, number_json};
use super::random::Dice;
use crate::base::diagnostic::Diagnostic;
use crate::machine::{BoundPartition, Datum, Machine, NodeId, Operation, Value, Walk};
use crate::model::{Expr, Literal, Model, Operator, Shape, Source, Symbol, VariableId};
use crate::suite::{self, Accepts, Argument, Formula, Reference, Wildcard, reported_names};

/// Where concrete values come from.
pub enum Values<'a> {
    Random(Dice, UniqueNames),
    /// The first two draws from a `uniform` give its ends. This counts the draws of each partition so far.
    Boundaries(Dice, UniqueNames, &'a mut HashMap<Value, usize>),
    /// The values of one combination, by its number. This counts the combinations, unless a draw is continuous.
    Numbered {
        number: u128,
        combinations: Option<u128>,
    },
    Given(&'a mut dyn FnMut(&BoundPartition) -> Literal),
}

/// A concrete value that a test drew for a computation, so that no argument shows it.
#[derive(Clone, Debug)]
pub struct HiddenDraw {
    /// The indices of its step and its placeholder.
    pub(super) place: (usize, usize),
    pub(super) partition: Value,
    pub(super) value: Literal,
}

impl Values<'_> {
    /// A concrete value of the partition that `value` names.
    pub fn of(&mut self, node: NodeId, machine: &Machine, value: &Value) -> Literal {
        let Some(partition) = machine.partition(node, value) else { return Literal::Null };
        match self {
            Values::Random(dice, names) => dice.concrete(partition, names),
            Values::Boundaries(dice, names, draws) => {
                let drawn = draws.entry(value.clone()).or_default();
                *drawn += 1;
                match partition.bounds() {
                    Some(ends) if *drawn <= ends.len() => Literal::Number(ends[*drawn - 1]),
                    _ => dice.concrete(partition, names),
                }
            }
            Values::Numbered { number, combinations } => {
                *combinations = combinations.and_then(|count| count.checked_mul(partition.size()?));
                partition.nth(number)
            }
            Values::Given(give) => give(partition),
        }
    }
}

pub(crate) fn argument<'m>(model: &'m Model, name: &'m str, value: &Value, concrete: Option<Json>) -> Argument<'m> {
    let symbol = |symbol: &Symbol| model.symbols[*symbol].as_str();
    let partition =
        if let Value::Partition { symbol: partition, .. } = value { Some(symbol(partition).into()) } else { None };
    let wildcard = if *value == Value::AnyOrNone { Wildcard::AnyOrNone } else { Wildcard::Any };
    let value = match value {
        Value::Whole(whole) => Some((*whole).into()),
        Value::Fraction(number) => Some(number_json(number)),
        Value::Bool(truth) => Some((*truth).into()),
        Value::Symbol(name) => Some(symbol(name).into()),
        Value::Partition { .. } | Value::Concrete | Value::Any | Value::AnyOrNone => concrete,
    };
    Argument {
        name: name.into(),
        partition,
        wildcard: if value.is_none() { Some(wildcard) } else { None },
        value,
        ..Argument::default()
    }
}

/// The argument for a placeholder of the step that a walk stands at, with any concrete values drawn and remembered.
///
/// The placeholder has this index and has its `value`. The step has this number in its test, from 1.
pub(super) fn concrete_argument<'m>(
    walk: &mut Walk<'m>,
    (step, index): (usize, usize),
    value: &Value,
    mut draw: &mut dyn FnMut(&Value) -> Literal,
) -> Result<Argument<'m>, Diagnostic> {
    let machine = walk.machine;
    let model = &*machine.model;
    let Some(op) = walk.step() else { return Ok(Argument::default()) };
    let (placeholder, parameters) = (&op.placeholders[index], &model.steps[op.kind].parameters);
    let bare = |value: &Value, concrete: Option<Json>| argument(model, &parameters[index].0, value, concrete);
    Ok(match (&placeholder.source, value) {
        (Source::Concrete(expr, Shape::Carried), _) => carrying(bare(value, None), formula(walk, expr, &mut draw)?),
        (Source::Concrete(expr, shape), _) => {
            let computed = Value::new(*shape, machine.compute(expr, &mut walk.data, &mut draw)?);
            bare(&computed, matches!(computed, Value::Partition { .. }).then(|| literal_json(&draw(&computed))))
        }
        (Source::Near { value: middle, concrete, tolerance, relative }, _) => {
            let mut near = bare(value, None);
            if *concrete {
                near = carrying(near, formula(walk, middle, &mut draw)?);
            }
            let tolerance = formula(walk, tolerance, &mut draw)?;
            let accepts = if *relative { Accepts::Relative(tolerance) } else { Accepts::Absolute(tolerance) };
            Argument { accepts: Some(Box::new(accepts)), ..near }
        }
        (Source::Between(low, high), _) => {
            let ends = [formula(walk, low, &mut draw)?, formula(walk, high, &mut draw)?];
            Argument { accepts: Some(Box::new(Accepts::Between(ends))), ..bare(value, None) }
        }
        (Source::Into(target), _) => {
            let into =
                machine.source_of(target, &walk.data).map(|variable| model.variables[variable].name.as_str().into());
            let arg = &reported_names(parameters.iter().map(|(name, _)| name.as_str()))[index];
            machine.capture(placeholder, &mut walk.data, || Datum::Said { step, arg: (**arg).into() });
            Argument { into, ..bare(value, None) }
        }
        (source, Value::Partition { .. }) => {
            let holder = holder(walk, source);
            if let Some(variable) = holder.filter(|&variable| walk.data.literal(variable).is_none()) {
                walk.data.fix(variable, draw(value));
            }
            let held = holder.and_then(|variable| walk.data.literal(variable));
            bare(value, Some(held.map_or_else(|| literal_json(&draw(value)), literal_json)))
        }
        _ => bare(value, None),
    })
}

fn carrying(argument: Argument, formula: Formula) -> Argument {
    let (value, formula) = match formula {
        Formula::Constant(value) => (Some(value), None),
        formula => (None, Some(Box::new(formula))),
    };
    Argument { value, formula, wildcard: None, carried: true, ..argument }
}

fn formula(walk: &mut Walk, expr: &Expr, draw: &mut dyn FnMut(&Value) -> Literal) -> Result<Formula, Diagnostic> {
    let datum = walk.machine.datum(walk.node, expr, &mut walk.data, draw)?;
    let formula = stored(&datum);
    match formula.value(&|_| None) {
        Ok(value) => Ok(Formula::Constant(value)),
        Err(suite::FormulaError::Unknown(_)) => Ok(formula),
        Err(why) => {
            Err(Diagnostic::error(expr.span, format!("this has no value: {why}"))
                .label(format!("it is {formula} here")))
        }
    }
}

fn stored(datum: &Datum) -> Formula {
    match datum {
        Datum::Literal(literal) => Formula::Constant(literal_json(literal)),
        Datum::Bool(truth) => Formula::Constant((*truth).into()),
        Datum::Said { step, arg } => Formula::Said(Reference { step: *step, arg: arg.to_string() }),
        Datum::Apply(application) => Formula::Apply {
            op: operation(application.operation),
            of: application.operands.iter().map(operand).collect(),
        },
        Datum::Undrawn(_) | Datum::Unknown => unreachable!("a test's values are drawn before they are stored"),
    }
}

/// A fraction with no decimal stays a quotient, so that a third of three is one.
fn operand(datum: &Datum) -> Formula {
    match datum {
        Datum::Literal(Literal::Number(number)) if crate::base::number::show(number).contains('/') => {
            let term = |term: &i128| Formula::Constant(number_json(&(*term).into()));
            Formula::Apply { op: suite::Operation::Divide, of: vec![term(number.numer()), term(number.denom())] }
        }
        _ => stored(datum),
    }
}

fn operation(operation: Operation) -> suite::Operation {
    use suite::Operation as Stored;
    match operation {
        Operation::Arithmetic(Operator::Subtract) => Stored::Subtract,
        Operation::Arithmetic(Operator::Multiply) => Stored::Multiply,
        Operation::Arithmetic(Operator::Divide) => Stored::Divide,
        Operation::Arithmetic(Operator::Div) => Stored::Div,
        Operation::Arithmetic(Operator::Mod) => Stored::Mod,
        Operation::Arithmetic(Operator::Min) => Stored::Min,
        Operation::Arithmetic(Operator::Max) => Stored::Max,
        Operation::Arithmetic(_) => Stored::Add,
        Operation::Negate => Stored::Negate,
        Operation::Abs => Stored::Abs,
        Operation::Join => Stored::Join,
        Operation::List => Stored::List,
    }
}

/// The variable that keeps a placeholder's concrete value, so that later steps show the same one.
pub(super) fn holder(walk: &Walk, source: &Source) -> Option<VariableId> {
    match source {
        Source::Computed(expr, _) => walk.machine.source_of(expr, &walk.data),
        _ => source.drawn(),
    }
}
