//! Exact evaluation of bound expressions over a use's data.

use num_traits::{Signed, Zero};

use super::datum::{Datum, MAX_DEPTH};
use crate::base::diagnostic::{Diagnostic, Span};
use crate::base::ids::{TiVec, ti_vec};
use crate::base::number::Number;
use crate::model::{Attribute, Expr, ExprKind, Literal, Model, Operator, VariableId};

/// What a variable holds before it has a value.
pub const UNSET: i64 = i64::MIN;

/// The values of all variables.
#[derive(Clone, Debug, Default)]
pub struct Data {
    pub values: TiVec<VariableId, i64>,
    /// The values of carried variables, and the concrete ones of pool variables. It is empty unless a test is being made.
    pub concrete: TiVec<VariableId, Option<Datum>>,
    /// How many concrete values were carried off before they were drawn.
    pub(super) undrawn: u32,
    /// What was overwritten, so that a search can go back. Only a search keeps it.
    undo_log: Option<Vec<(VariableId, i64)>>,
}

impl Data {
    pub(super) fn new(slots: usize) -> Data {
        Data { values: ti_vec![UNSET; slots], ..Data::default() }
    }

    pub(super) fn with_undo_log(self) -> Data {
        Data { undo_log: Some(Vec::new()), ..self }
    }

    #[inline]
    pub(super) fn set(&mut self, slot: VariableId, value: i64) {
        let old = std::mem::replace(&mut self.values[slot], value);
        if let Some(undo_log) = &mut self.undo_log {
            undo_log.push((slot, old));
        }
        if let Some(concrete) = self.concrete.get_mut(slot) {
            *concrete = None;
        }
    }

    /// In a search, a variable's value if it has been set on the way from the state.
    pub fn written(&self, variable: VariableId) -> Option<i64> {
        self.undo_log.as_ref()?.iter().any(|(slot, _)| *slot == variable).then(|| self.values[variable])
    }

    /// Whether a test is being made with it.
    pub fn is_concrete(&self) -> bool {
        !self.concrete.is_empty()
    }

    /// Each slot that was set since the last call, with the value that it lost.
    pub(super) fn take_undo_log(&mut self) -> Vec<(VariableId, i64)> {
        self.undo_log.as_mut().map(std::mem::take).unwrap_or_default()
    }

    pub(super) fn checkpoint(&self) -> usize {
        self.undo_log.as_ref().map_or(0, Vec::len)
    }

    #[inline]
    pub(super) fn roll_back(&mut self, checkpoint: usize) {
        if let Some(undo_log) = &mut self.undo_log {
            for (slot, old) in undo_log.drain(checkpoint..).rev() {
                self.values[slot] = old;
            }
        }
    }
}

/// Why an expression has no value.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Undefined {
    Unset(VariableId, Span),
    /// The span is the divisor's.
    DivisionByZero(Span),
    Overflow(Span),
    NoObject(Span),
    /// `value` of a variable whose concrete value is no number.
    NotANumber(VariableId, Span),
    /// `value` of a variable whose concrete value is not drawn yet.
    Undrawn(VariableId, Span),
    /// A carried value is too large for a test to hold.
    Overgrown(Span),
    /// It is carried, and so no number of the chain's.
    Carried(Span),
}

impl Undefined {
    pub fn diagnostic(self, model: &Model) -> Diagnostic {
        let name = |variable: VariableId| &model.variables[variable].name;
        match self {
            Undefined::Unset(variable, span) if name(variable) == "succeeded" => {
                Diagnostic::error(span, "`succeeded` is read before it has a value")
                    .help("it has one only after a `do` or `try` of this flow")
            }
            Undefined::Unset(variable, span) | Undefined::Undrawn(variable, span) => {
                Diagnostic::error(span, format!("`{}` is read before it has a value", name(variable)))
                    .help("draw or set it on every path to here, or declare it with an initial value")
            }
            Undefined::DivisionByZero(span) => Diagnostic::error(span, "division by zero")
                .help("make sure with an `if` or a guard that the divisor is not 0"),
            Undefined::Overflow(span) => Diagnostic::error(span, "this result needs more than 127 bits")
                .help("use smaller numbers, or fewer decimal places"),
            Undefined::Overgrown(span) => Diagnostic::error(
                span,
                "this carried value grows too large for a test to hold",
            )
            .help(format!(
                "it may have a million characters and parts, and nest {MAX_DEPTH} operations on what the system said"
            )),
            Undefined::Carried(span) => Diagnostic::error(span, "this is carried, and only a test knows its value"),
            Undefined::NoObject(span) => Diagnostic::error(span, "this link is `none`, which has no attributes")
                .help("test it first with `!= none`"),
            Undefined::NotANumber(variable, span) => {
                Diagnostic::error(span, format!("`{}` can hold text or null here, which is no number", name(variable)))
                    .help("use `value` only where the partition holds nothing but numbers")
            }
        }
    }
}

pub(super) fn holds(model: &Model, expr: &Expr, data: &Data) -> Result<bool, Undefined> {
    // A condition is tested for each object of a class, so the usual ones are spared the fractions.
    match &expr.kind {
        ExprKind::Not(inner) => return holds(model, inner, data).map(|holds| !holds),
        ExprKind::Binary(Operator::And, both) => {
            return Ok(holds(model, &both[0], data)? && holds(model, &both[1], data)?);
        }
        ExprKind::Binary(Operator::Or, both) => {
            return Ok(holds(model, &both[0], data)? || holds(model, &both[1], data)?);
        }
        ExprKind::Binary(operator @ (Operator::Equal | Operator::NotEqual), both) => {
            if let (Some(left), Some(right)) = (plain(&both[0], data), plain(&both[1], data)) {
                return Ok((left == right) == (*operator == Operator::Equal));
            }
        }
        _ => {
            if let Some(value) = plain(expr, data) {
                return Ok(value != 0);
            }
        }
    }
    evaluate(model, expr, data).map(|value| !value.is_zero())
}

/// The value of a whole constant, or of a variable that has one.
#[inline]
fn plain(expr: &Expr, data: &Data) -> Option<i128> {
    match &expr.kind {
        ExprKind::Constant(value) if value.is_integer() => Some(*value.numer()),
        ExprKind::Variable(variable) if data.values[*variable] != UNSET => Some(data.values[*variable].into()),
        _ => None,
    }
}

pub(super) fn evaluate(model: &Model, expr: &Expr, data: &Data) -> Result<Number, Undefined> {
    let value = |inner: &Expr| evaluate(model, inner, data);
    let test = |inner: &Expr| holds(model, inner, data);
    let truth = |holds: bool| Number::from(i128::from(holds));
    Ok(match &expr.kind {
        ExprKind::Constant(constant) => *constant,
        ExprKind::Variable(_) | ExprKind::Attribute(..) => {
            Number::from(i128::from(data.values[assigned_variable(model, expr, data)?]))
        }
        ExprKind::Not(_) | ExprKind::Binary(Operator::And | Operator::Or, _) => truth(test(expr)?),
        ExprKind::Negate(inner) => -value(inner)?,
        ExprKind::Abs(inner) => value(inner)?.abs(),
        ExprKind::Binary(operator, both) => match (value(&both[0])?, value(&both[1])?) {
            (_, right) if right.is_zero() && operator.divides() => return Err(Undefined::DivisionByZero(both[1].span)),
            (left, right) => operator.apply(left, right).ok_or(Undefined::Overflow(expr.span))?,
        },
        ExprKind::In(first, rest) => {
            let first = value(first)?;
            for item in rest {
                if value(item)? == first {
                    return Ok(truth(true));
                }
            }
            truth(false)
        }
        ExprKind::If(parts) => value(chosen_arm(model, parts, data)?)?,
        ExprKind::Count(conditions) => {
            let mut count = 0;
            for condition in conditions {
                count += i128::from(test(condition)?);
            }
            count.into()
        }
        ExprKind::Value(place) => {
            let variable = assigned_variable(model, place, data)?;
            match data.concrete.get(variable) {
                Some(Some(Datum::Literal(Literal::Number(number)))) => *number,
                Some(Some(Datum::Literal(_))) => return Err(Undefined::NotANumber(variable, place.span)),
                _ => return Err(Undefined::Undrawn(variable, place.span)),
            }
        }
        ExprKind::Sum(terms) => terms.iter().try_fold(Number::zero(), |sum, term| {
            Operator::Add.apply(sum, value(term)?).ok_or(Undefined::Overflow(expr.span))
        })?,
        ExprKind::Text(_) | ExprKind::Carried(_) | ExprKind::Named(..) | ExprKind::Join(_) | ExprKind::List(_) => {
            return Err(Undefined::Carried(expr.span));
        }
        ExprKind::Param(_) | ExprKind::Variant(_) => unreachable!("binding replaces params and variants"),
    })
}

/// The variable whose value an expression is, if it is no more than that.
pub(super) fn place(model: &Model, expr: &Expr, data: &Data) -> Result<Option<VariableId>, Undefined> {
    match &expr.kind {
        ExprKind::Variable(variable) => Ok(Some(*variable)),
        ExprKind::Attribute(object, attribute) => {
            let link = match plain(object, data) {
                Some(link) => link,
                None => *evaluate(model, object, data)?.numer(),
            } as i64;
            let Attribute { class, variables, .. } = &model.attributes[*attribute];
            let position = model.classes[*class].place_of(link);
            position.map(|position| Some(variables[position])).ok_or(Undefined::NoObject(object.span))
        }
        ExprKind::If(parts) => place(model, chosen_arm(model, parts, data)?, data),
        _ => Ok(None),
    }
}

fn chosen_arm<'e>(
    model: &Model,
    [condition, then, otherwise]: &'e [Expr; 3],
    data: &Data,
) -> Result<&'e Expr, Undefined> {
    Ok(if holds(model, condition, data)? { then } else { otherwise })
}

/// The variable that a name or an attribute stands for, which must have a value.
pub(super) fn assigned_variable(model: &Model, expr: &Expr, data: &Data) -> Result<VariableId, Undefined> {
    let variable = place(model, expr, data)?.ok_or(Undefined::NoObject(expr.span))?;
    if data.values[variable] == UNSET { Err(Undefined::Unset(variable, expr.span)) } else { Ok(variable) }
}
