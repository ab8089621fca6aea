//! Sets, captures and shows carried values, and draws the concrete values that they are made of.

use num_traits::Signed;

use super::carrier::{Carrier, PRESENT};
use super::datum::{Datum, Undrawn};
use super::evaluate::{Undefined, place};
use super::{Assignment, Data, Machine, NodeId, Offer, Value};
use crate::base::diagnostic::{Diagnostic, Span};
use crate::base::number;
use crate::model::{Domain, Expr, Literal, Placeholder, Shape, Source, Symbol, VariableId};

impl Machine {
    fn carrier(&self, node: NodeId) -> Carrier<'_> {
        Carrier {
            model: &self.model,
            initial: &self.bound_profile(node).carried,
            knows_presence: self.binding.keeps_presence,
        }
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
