//! Works out carried values.
//!
//! A walk that makes a test gets them in full. Any other looks only for the errors in them, and gets
//! [`Datum::Unknown`] wherever a carried variable or a concrete value is read.

use num_traits::{Signed, Zero};

use super::datum::{Datum, MAX_DEPTH, MAX_SIZE, Operation, Undrawn};
use super::evaluate::{Undefined, assigned_variable, evaluate, holds, place};
use super::{Assignment, BoundProfile, Data, Machine, NodeId, Offer, UNSET, Value};
use crate::base::diagnostic::{Diagnostic, Span};
use crate::base::number;
use crate::model::{Domain, Expr, ExprKind, Literal, Model, Operator, Placeholder, Shape, Source, Symbol, VariableId};

/// What a carried variable's slot holds once it has a value.
pub(super) const PRESENT: i64 = 0;

pub(super) struct Carrier<'a> {
    pub model: &'a Model,
    pub profile: &'a BoundProfile,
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
        let datum =
            data.concrete.get(variable).and_then(|own| own.as_ref().or(self.profile.carried[variable].as_ref()));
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

impl Machine {
    fn carrier(&self, node: NodeId) -> Carrier<'_> {
        Carrier { model: &self.model, profile: self.bound_profile(node), knows_presence: self.binding.keeps_presence }
    }

    fn target(&self, target: &Expr, data: &Data) -> Result<Option<VariableId>, Diagnostic> {
        place(&self.model, target, data).map_err(|why| self.undefined(why, target, data))
    }

    pub(super) fn carry(&self, node: NodeId, set: &Assignment, data: &mut Data) -> Result<(), Diagnostic> {
        let Some(variable) = self.target(&set.target, data)? else { return Ok(()) };
        let value = &set.value.expr;
        let datum = loop {
            match self.carrier(node).datum(value, data) {
                Err(Undefined::Undrawn(undrawn, _))
                    if let Domain::Pool(pool) = self.model.variables[undrawn].domain =>
                {
                    data.undrawn += 1;
                    let symbol = Symbol::of(data.values[undrawn]);
                    data.concrete[undrawn] = Some(Datum::Undrawn(Undrawn { number: data.undrawn, pool, symbol }));
                }
                datum => break datum.map_err(|why| self.undefined(why, value, data))?,
            }
        };
        data.hold(variable, datum);
        Ok(())
    }

    /// Keeps what the system says for a placeholder, if that captures it.
    #[inline]
    pub fn capture(&self, placeholder: &Placeholder, data: &mut Data, said: impl FnOnce() -> Datum) {
        if let Source::Into(target) = &placeholder.source
            && let Ok(Some(variable)) = self.target(target, data)
        {
            data.hold(variable, said());
        }
    }

    /// A value for a test, with `draw` for each concrete value in it that has not been drawn yet.
    pub fn datum(
        &self,
        node: NodeId,
        expr: &Expr,
        data: &mut Data,
        draw: &mut dyn FnMut(&Value) -> Literal,
    ) -> Result<Datum, Diagnostic> {
        let mut datum = self.drawing(data, draw, |data| self.carrier(node).datum(expr, data));
        while let Ok(datum) = &mut datum
            && let Some(undrawn @ Undrawn { pool, symbol, .. }) = datum.first_undrawn()
        {
            let drawn = draw(&Value::Partition { pool, symbol });
            datum.fill_in(undrawn, &drawn);
            data.fill_in(undrawn, &drawn);
        }
        datum.map_err(|why| self.undefined(why, expr, data))
    }

    /// Does `work` again after drawing each concrete value that it lacks.
    pub(super) fn drawing<T>(
        &self,
        data: &mut Data,
        draw: &mut dyn FnMut(&Value) -> Literal,
        work: impl Fn(&Data) -> Result<T, Undefined>,
    ) -> Result<T, Undefined> {
        loop {
            match work(data) {
                Err(Undefined::Undrawn(variable, _)) => {
                    let partition = Value::of(self.model.variables[variable].domain.shape(), data.values[variable]);
                    data.fix(variable, draw(&partition));
                }
                done => return done,
            }
        }
    }

    /// What a placeholder that is carried or loose shows, once it is known to have no error.
    pub(super) fn offer_loosely(&self, node: NodeId, source: &Source, data: &Data) -> Result<Offer, Diagnostic> {
        // A test works it all out anyway, so it needs no trial.
        let trial = |expr: &Expr| match expr.as_constant() {
            None if data.is_concrete() && expr.is_concrete() => Ok(None),
            None => match self.carrier(node).datum(expr, data) {
                Ok(datum) => Ok(datum.as_number()),
                Err(why) => Err(self.undefined(why, expr, data)),
            },
            constant => Ok(constant),
        };
        let error = |span: Span, message: String| Diagnostic::error(span, message);
        Ok(Offer::Shown(match source {
            Source::Into(target) => self.target(target, data).map(|_| Value::Any)?,
            Source::Between(low, high) => match (trial(low)?, trial(high)?) {
                (Some(from), Some(to)) if from > to => {
                    let message = format!("no number lies in {}..{}", number::show(&from), number::show(&to));
                    return Err(error(low.span.to(high.span), message).help("write the lower end first"));
                }
                _ => Value::Any,
            },
            Source::Near { value, concrete, tolerance, .. } => {
                if let Some(negative) = trial(tolerance)?.filter(Signed::is_negative) {
                    let message = format!("this tolerance is negative: {}", number::show(&negative));
                    return Err(error(tolerance.span, message).help("write `abs(…)` around it"));
                }
                if *concrete {
                    trial(value).map(|_| Value::Concrete)?
                } else {
                    Value::new(Shape::Number, self.value(value, data)?)
                }
            }
            _ => {
                source.expressions().into_iter().try_for_each(|expr| trial(expr).map(drop)).map(|()| Value::Concrete)?
            }
        }))
    }
}

impl Data {
    fn hold(&mut self, variable: VariableId, datum: Datum) {
        self.set(variable, PRESENT);
        if let Some(held) = self.concrete.get_mut(variable) {
            *held = Some(datum);
        }
    }

    /// The concrete value of a pool variable, if it has been drawn.
    pub fn literal(&self, variable: VariableId) -> Option<&Literal> {
        if let Some(Some(Datum::Literal(literal))) = self.concrete.get(variable) { Some(literal) } else { None }
    }

    /// Gives its value to a variable whose concrete value is not drawn yet, and to all that were computed from that.
    pub fn fix(&mut self, variable: VariableId, drawn: Literal) {
        if let Some(Datum::Undrawn(undrawn)) = self.concrete[variable] {
            self.fill_in(undrawn, &drawn);
        }
        self.concrete[variable] = Some(Datum::Literal(drawn));
    }

    fn fill_in(&mut self, undrawn: Undrawn, drawn: &Literal) {
        for datum in self.concrete.iter_mut().flatten() {
            datum.fill_in(undrawn, drawn);
        }
    }
}
