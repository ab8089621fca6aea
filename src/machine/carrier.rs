//! Works out carried values.
//!
//! A walk that makes a test gets them in full. Any other looks only for the errors in them, and gets
//! [`Datum::Unknown`] wherever a carried variable or a concrete value is read.

use num_traits::{Signed, Zero};

use super::datum::{Datum, MAX_DEPTH, MAX_SIZE, Operation};
use super::evaluate::{Data, UNSET, Undefined, assigned_variable, evaluate, holds, place};
use crate::base::ids::TiSlice;
use crate::model::{Domain, Expr, ExprKind, Literal, Model, Operator, Shape, Symbol, VariableId};

/// What a carried variable's slot holds once it has a value.
pub(super) const PRESENT: i64 = 0;

pub(super) struct Carrier<'a> {
    pub model: &'a Model,
    pub initial: &'a TiSlice<VariableId, Option<Datum>>,
    /// Whether the data tells which carried variables have a value.
    pub knows_presence: bool,
}

impl Carrier<'_> {
    pub(super) fn datum(&self, expr: &Expr, data: &Data) -> Result<Datum, Undefined> {
        let datum = match &expr.kind {
            ExprKind::Text(_) if !data.is_concrete() => Datum::Unknown,
            ExprKind::Text(text) => Datum::Literal(Literal::Text(text.clone())),
            ExprKind::Carried(place) => self.held(place, data)?,
            ExprKind::Value(place) => {
                let variable = assigned_variable(self.model, place, data)?;
                if self.may_be_text(variable, data) {
                    return Err(Undefined::NotANumber(variable, place.span));
                }
                self.named(place, self.model.variables[variable].domain.shape(), data)?
            }
            ExprKind::Named(inner, shape) => self.named(inner, *shape, data)?,
            ExprKind::Negate(inner) => self.datum(inner, data)?.negated(),
            ExprKind::Abs(inner) => match self.datum(inner, data)? {
                Datum::Literal(Literal::Number(number)) => Datum::number(number.abs()),
                other => Datum::apply(Operation::Abs, vec![other]),
            },
            ExprKind::Binary(operator, both) if is_arithmetic(*operator) => {
                let (left, right) = (self.datum(&both[0], data)?, self.datum(&both[1], data)?);
                if operator.divides() && right.as_number().is_some_and(|divisor| divisor.is_zero()) {
                    return Err(Undefined::DivisionByZero(both[1].span));
                }
                left.calculate(*operator, right)
            }
            ExprKind::If(parts) => match self.test(&parts[0], data)? {
                Some(holds) => self.datum(&parts[if holds { 1 } else { 2 }], data)?,
                None => Datum::Unknown,
            },
            ExprKind::Sum(terms) => self.sum(terms, data)?,
            ExprKind::Join(parts) => {
                Datum::joined(parts.iter().map(|part| self.datum(part, data)).collect::<Result<_, _>>()?)
            }
            ExprKind::List(items) => self.list(items, data)?,
            _ => match evaluate(self.model, expr, data) {
                Err(Undefined::Undrawn(..)) if !data.is_concrete() => Datum::Unknown,
                finite => Datum::number(finite?),
            },
        };
        let (depth, size) = datum.extent();
        if depth > MAX_DEPTH || size > MAX_SIZE { Err(Undefined::Overgrown(expr.span)) } else { Ok(datum) }
    }

    /// There is no answer where it depends on a concrete value, and no test is being made.
    fn test(&self, condition: &Expr, data: &Data) -> Result<Option<bool>, Undefined> {
        match holds(self.model, condition, data) {
            Err(Undefined::Undrawn(..)) if !data.is_concrete() => Ok(None),
            answer => answer.map(Some),
        }
    }

    fn sum(&self, terms: &[Expr], data: &Data) -> Result<Datum, Undefined> {
        let zero = Datum::number(0.into());
        let mut sum = zero.clone();
        for term in terms {
            sum = match self.datum(term, data)? {
                term if term == zero => sum,
                term if sum == zero => term,
                term => sum.calculate(Operator::Add, term),
            };
        }
        Ok(sum)
    }

    fn list(&self, items: &[[Expr; 2]], data: &Data) -> Result<Datum, Undefined> {
        let mut listed = Vec::new();
        for [condition, item] in items {
            if self.test(condition, data)? == Some(true) {
                let item = self.datum(item, data)?;
                listed.extend(data.is_concrete().then_some(item));
            }
        }
        Ok(if data.is_concrete() { Datum::apply(Operation::List, listed) } else { Datum::Unknown })
    }

    fn held(&self, expr: &Expr, data: &Data) -> Result<Datum, Undefined> {
        let variable = place(self.model, expr, data)?.ok_or(Undefined::NoObject(expr.span))?;
        if data.values[variable] == UNSET && (self.knows_presence || data.is_concrete()) {
            return Err(Undefined::Unset(variable, expr.span));
        }
        let datum = data.concrete.get(variable).and_then(|own| own.as_ref().or(self.initial[variable].as_ref()));
        Ok(datum.cloned().unwrap_or(Datum::Unknown))
    }

    fn named(&self, expr: &Expr, shape: Shape, data: &Data) -> Result<Datum, Undefined> {
        let value = match evaluate(self.model, expr, data) {
            Ok(_) | Err(Undefined::Undrawn(..)) if !data.is_concrete() => return Ok(Datum::Unknown),
            value => *value?.numer(),
        };
        match shape {
            Shape::Partition(_) => {
                let variable = assigned_variable(self.model, expr, data)?;
                data.concrete[variable].clone().ok_or(Undefined::Undrawn(variable, expr.span))
            }
            Shape::Bool => Ok(Datum::Bool(value != 0)),
            _ => Ok(Datum::Literal(Literal::Text(self.model.symbols[Symbol::of(value)].clone()))),
        }
    }

    fn may_be_text(&self, variable: VariableId, data: &Data) -> bool {
        let Domain::Pool(pool) = self.model.variables[variable].domain else { return false };
        let held = Symbol::of(data.values[variable]);
        self.model.pools[pool].partitions.iter().any(|partition| partition.symbol == held && partition.values.kinds().1)
    }
}

fn is_arithmetic(operator: Operator) -> bool {
    use Operator::{Add, Max, Min, Multiply, Subtract};
    operator.divides() || matches!(operator, Add | Subtract | Multiply | Min | Max)
}
