//! TML's constraints, solved into a weight for each arc of a state under one distribution.

use rustc_hash::FxHashMap;

use super::script::{Action, Expr, Symbols};
use super::tml_syntax::{Annotation, State};
use crate::base::diagnostic::{Diagnostic, Span};
use crate::base::display::number;
use crate::import::{Outcome, Reading};

/// What an arc without a value gets.
#[derive(Clone, Copy, Default)]
enum Unvalued {
    #[default]
    Unsaid,
    Assume(f64),
    Fill(f64),
}

/// The names and directives in force. A state's are its model's, and then its own.
#[derive(Clone, Default)]
pub(super) struct Scope {
    values: FxHashMap<String, f64>,
    unvalued: Unvalued,
    normalized: bool,
}

impl Scope {
    /// Applies the default's constraints and then those of `key`, and gives the last plain value among them.
    pub(super) fn apply(
        &mut self,
        constraints: &[Annotation],
        key: &str,
        reading: &mut Reading,
    ) -> Outcome<Option<f64>> {
        let mut weight = None;
        let own = constraints.iter().filter(|one| !key.is_empty() && one.key == key);
        for constraint in constraints.iter().filter(|one| one.key.is_empty()).chain(own) {
            let mut symbols = Symbols::default();
            let actions = symbols.actions(0, &constraint.text);
            for action in actions {
                if let Some(value) = self.execute(&action, &symbols, constraint.span, reading)? {
                    if value < 0.0 {
                        return Err(Diagnostic::error(constraint.span, "this weight is negative"));
                    }
                    weight = Some(value);
                }
            }
        }
        Ok(weight)
    }

    /// Takes in a directive or an assignment, or gives a plain value.
    fn execute(
        &mut self,
        action: &Action,
        symbols: &Symbols,
        span: Span,
        reading: &mut Reading,
    ) -> Outcome<Option<f64>> {
        let (directive, argument) = match action {
            Action::Value(Expr::Call(directive, arguments)) => (directive.to_lowercase(), arguments.first()),
            Action::Value(Expr::Variable(variable)) => (symbols.name(*variable).to_lowercase(), None),
            _ => (String::new(), None),
        };
        let value = |expr: &Expr| self.value(expr, symbols, span);
        let amount = || value(argument.unwrap_or(&Expr::Number(1.0)));
        match (&*directive, action) {
            ("assume", _) => self.unvalued = Unvalued::Assume(amount()?),
            ("fill", _) => self.unvalued = Unvalued::Fill(amount()?),
            ("normalize", _) => self.normalized = true,
            ("emax", _) => {
                self.unvalued = Unvalued::Fill(1.0);
                reading.lose(span, "`emax` is read as `fill(1)`: arcs without a value share the rest evenly");
            }
            (_, Action::Set(variable, expr)) => {
                let assigned = value(expr)?;
                self.values.insert(symbols.name(*variable).into(), assigned);
            }
            (_, Action::Value(expr)) => return value(expr).map(Some),
            (_, Action::If(..)) => return value(&Expr::Unknown).map(Some),
        }
        Ok(None)
    }

    fn value(&self, expr: &Expr, symbols: &Symbols, span: Span) -> Outcome<f64> {
        let value = expr.value(&|variable| self.values.get(symbols.name(variable)).copied().unwrap_or(f64::NAN));
        if value.is_finite() {
            return Ok(value);
        }
        let help = match symbols.variables.iter().find(|(_, name)| !self.values.contains_key(name)) {
            Some((_, name)) => format!("is `{name}` assigned before it?"),
            None => "write numbers and names with + - * / and ^".into(),
        };
        Err(Diagnostic::error(span, "this constraint has no value").help(help))
    }

    /// The weight of each arc of a state, in the distribution `key`.
    pub(super) fn weights(&self, state: &State, key: &str, reading: &mut Reading) -> Outcome<Vec<f64>> {
        let mut scope = self.clone();
        scope.apply(&state.constraints, key, reading)?;
        let written: Vec<_> =
            state.arcs.iter().map(|arc| scope.apply(&arc.constraints, key, reading)).collect::<Outcome<_>>()?;
        let total: f64 = written.iter().flatten().sum();
        let open = written.iter().filter(|weight| weight.is_none()).count();
        let share = |whole: f64| if whole - total > 1e-12 { (whole - total) / open as f64 } else { 0.0 };
        let rest = match scope.unvalued {
            Unvalued::Assume(weight) => weight,
            Unvalued::Fill(whole) => share(whole),
            Unvalued::Unsaid if open == 0 || open == written.len() => 1.0,
            Unvalued::Unsaid => {
                reading.decide("without a directive, arcs that have no value share what the others leave of 1, or weigh 1 if nothing is left");
                if share(1.0) > 0.0 { share(1.0) } else { 1.0 }
            }
        };
        let weights: Vec<_> = written.iter().map(|weight| weight.unwrap_or(rest)).collect();
        let total: f64 = weights.iter().sum();
        if !scope.normalized
            && weights.iter().all(|&weight| weight < 1.0)
            && !weights.is_empty()
            && (total - 1.0).abs() > 1e-9
        {
            let name = &state.name.text;
            reading.lose(
                state.name.span,
                format!("the arcs of `{name}` total {}, not 1, and are divided by that", number(total)),
            );
        }
        Ok(weights)
    }
}
