//! TML's constraints, solved into a weight for each arc of a state under one distribution.

use rustc_hash::FxHashMap;

use super::script::{Action, Expr, Symbols};
use super::tml_syntax::{Remark, State};
use crate::base::diagnostic::Diagnostic;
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
pub struct Scope {
    values: FxHashMap<String, f64>,
    unvalued: Unvalued,
    normalized: bool,
}

impl Scope {
    /// Applies the default's constraints and then those of `key`, and gives the last plain value among them.
    pub fn apply(&mut self, constraints: &[Remark], key: &str, reading: &mut Reading) -> Outcome<Option<f64>> {
        let mut weight = None;
        let own = constraints.iter().filter(|one| !key.is_empty() && one.key == key);
        for constraint in constraints.iter().filter(|one| one.key.is_empty()).chain(own) {
            let mut symbols = Symbols::default();
            let actions = symbols.actions(0, &constraint.text);
            let name = |variable: usize| &symbols.variables[variable].1;
            for action in actions {
                let value = |expr: &Expr| {
                    let found = expr.value(&|variable| self.values.get(name(variable)).copied().unwrap_or(f64::NAN));
                    found.is_finite().then_some(found).ok_or_else(|| {
                        let unknown = symbols.variables.iter().find(|(_, name)| !self.values.contains_key(name));
                        let error = Diagnostic::error(constraint.span, "this constraint has no value");
                        error.help(unknown.map_or("write numbers and names with + - * / and ^".into(), |(_, name)| {
                            format!("is `{name}` assigned before it?")
                        }))
                    })
                };
                let (directive, argument) = match &action {
                    Action::Value(Expr::Call(directive, arguments)) => (directive.to_lowercase(), arguments.first()),
                    Action::Value(Expr::Variable(variable)) => (name(*variable).to_lowercase(), None),
                    _ => (String::new(), None),
                };
                let amount = argument.map_or(Ok(1.0), value);
                match (&*directive, &action) {
                    ("assume", _) => self.unvalued = Unvalued::Assume(amount?),
                    ("fill", _) => self.unvalued = Unvalued::Fill(amount?),
                    ("normalize", _) => self.normalized = true,
                    ("emax", _) => {
                        self.unvalued = Unvalued::Fill(1.0);
                        reading.lose(
                            constraint.span,
                            "`emax` is read as `fill(1)`: arcs without a value share the rest evenly",
                        );
                    }
                    (_, Action::Set(variable, expr)) => drop(self.values.insert(name(*variable).clone(), value(expr)?)),
                    (_, Action::Value(expr)) => weight = Some(value(expr)?),
                    (_, Action::If(..)) => weight = Some(value(&Expr::Unknown)?),
                }
                if weight.is_some_and(|weight| weight < 0.0) {
                    return Err(Diagnostic::error(constraint.span, "this weight is negative"));
                }
            }
        }
        Ok(weight)
    }

    pub fn weights(&self, state: &State, key: &str, reading: &mut Reading) -> Outcome<Vec<f64>> {
        let mut scope = self.clone();
        scope.apply(&state.constraints, key, reading)?;
        let written: Vec<_> =
            state.arcs.iter().map(|arc| scope.apply(&arc.constraints, key, reading)).collect::<Outcome<_>>()?;
        let (total, open) =
            (written.iter().flatten().sum::<f64>(), written.iter().filter(|weight| weight.is_none()).count());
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
