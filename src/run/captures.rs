//! What the system has said for the `into` arguments of one test, and the steps as they are with that put in.

use std::borrow::Cow;

use rustc_hash::FxHashMap;
use serde_json::Value;

use super::judge::Halt;
use crate::base::display::list;
use crate::suite::{self, Argument, FormulaError, Observed, Reference, Step, Verdict, reported_names, show_value};

/// Steps count from 1, as a [`Reference`] counts them.
#[derive(Default)]
pub(super) struct Captures(FxHashMap<Reference, Value>);

impl Captures {
    pub(super) fn said(&self, reference: &Reference) -> Option<Value> {
        self.0.get(reference).cloned()
    }

    /// Keeps what was observed for the `into` arguments of the step with this number.
    pub(super) fn keep(&mut self, step: &Step, number: usize, observed: &Observed) {
        for (_, reference) in captured(step, number) {
            if let Some(value) = observed.captured(&reference.arg) {
                self.0.insert(reference, value);
            }
        }
    }

    /// The step with a value for each formula. Only a System step's references to itself are left.
    pub(super) fn resolve<'s, 'm>(&self, step: &'s Step<'m>, number: usize) -> Result<Cow<'s, Step<'m>>, Halt> {
        if step.args.iter().all(|arg| arg.formulas().next().is_none()) {
            return Ok(Cow::Borrowed(step));
        }
        let is_open = |reference: &&Reference| reference.step != number || !step.is_observation();
        let mut references = step.args.iter().flat_map(Argument::formulas).flat_map(|formula| formula.references());
        if let Some(Reference { step, arg }) = references.find(|it| self.0.get(it).is_some_and(is_rounded)) {
            let message = format!(
                "`{arg}` in step {step} is a number past 64 bits, whose last digits are lost; report it as text"
            );
            return Err(Halt::new(Verdict::Error, message));
        }
        let mut resolved = step.clone();
        for (arg, written) in resolved.args.iter_mut().zip(&step.args) {
            arg.resolve(&|reference| self.said(reference)).map_err(|error| self.no_value(written, &error))?;
            if let Some(unknown) = arg.formulas().flat_map(|formula| formula.references()).find(is_open) {
                return Err(self.no_value(written, &FormulaError::Unknown(unknown.clone())));
            }
        }
        Ok(Cow::Owned(resolved))
    }

    fn no_value(&self, arg: &Argument, error: &FormulaError) -> Halt {
        let mut known = Vec::new();
        for reference in arg.formulas().flat_map(|formula| formula.references()) {
            let Some(value) = self.0.get(reference) else { continue };
            let fact = format!("{} for `{}` in step {}", show_value(value), reference.arg, reference.step);
            if !known.contains(&fact) {
                known.push(fact);
            }
        }
        let mut message = format!("`{} = {arg}` has no value, since {error}", arg.name);
        if !known.is_empty() {
            message += &format!("; the system said {}", list(known, "and"));
        }
        Halt::new(Verdict::Error, message)
    }

    /// The step as people read it: with what it captured, and with the values that its formulas have.
    pub(super) fn shown<'s, 'm>(&self, step: &'s Step<'m>, number: usize) -> Cow<'s, Step<'m>> {
        let mut shown = self.resolve(step, number).unwrap_or(Cow::Borrowed(step));
        for (place, reference) in captured(step, number) {
            if let Some(value) = self.said(&reference) {
                let arg = &mut shown.to_mut().args[place];
                *arg = Argument { name: arg.name.clone(), value: Some(value), carried: true, ..Argument::default() };
            }
        }
        shown
    }

    /// The `last` of a test's steps as numbered sentences.
    pub(super) fn trace<'s>(&self, steps: impl Iterator<Item = &'s Step<'s>>, last: usize) -> Vec<String> {
        let shown: Vec<_> = steps.zip(1..).map(|(step, number)| self.shown(step, number)).collect();
        suite::trace(shown.iter().map(|step| &**step), last)
    }
}

/// The place of each `into` argument of a step, and what refers to it.
fn captured(step: &Step, number: usize) -> Vec<(usize, Reference)> {
    if step.args.iter().all(|arg| arg.into.is_none()) {
        return Vec::new();
    }
    let names = reported_names(step.args.iter().map(|arg| &*arg.name)).into_iter().enumerate();
    let kept = names.filter(|(place, _)| step.args[*place].into.is_some());
    kept.map(|(place, name)| (place, Reference { step: number, arg: name.into() })).collect()
}

/// Whether it may be a whole number that was read as the nearest float, and so equals its neighbours.
fn is_rounded(value: &Value) -> bool {
    match value {
        Value::Array(items) => items.iter().any(is_rounded),
        _ => value.is_f64() && value.as_f64().is_some_and(|float| float.abs() >= 2f64.powi(63)),
    }
}
