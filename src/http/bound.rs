//! Bindings together with the steps of a model: which binds which, and whether each answer can be told from the others.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;
use toml_writer::ToTomlKey;

use super::bindings::{Binding, Bindings};
use super::keys::{check_answer, check_file, check_stimulus};
use super::succession::{Next, succession};
use crate::base::diagnostic::{Diagnostic, Span};
use crate::machine::Machine;
use crate::model::{Statement, StepAttributes, StepId};
use crate::study::Diagnostics;
use crate::suite::{Catalog, SYSTEM, StepKind, placeholders};
use crate::syntax::name_key;

/// A step goes by its place in the catalog, and a binding by its place among the file's steps.
pub struct Bound<'c> {
    pub bindings: Bindings,
    pub catalog: &'c Catalog,
    of_step: Vec<Option<usize>>,
    /// The `default`s that are bound, each with its text.
    defaults: Vec<(&'c str, usize)>,
    /// It is empty for a saved suite, which has no flow.
    next: BTreeMap<u32, Next>,
}

/// `Actor: text`.
pub(super) fn name_of(step: &StepKind) -> String {
    format!("{}: {}", step.actor, step.text)
}

/// That of a step's table.
pub(super) fn heading(name: &str) -> String {
    format!("[steps.{}]", name.to_toml_key())
}

impl<'c> Bound<'c> {
    /// It fails with every error that the bindings have. The sources of a `machine` must be among theirs.
    ///
    /// Without a machine it cannot tell which steps are needed, nor which answers must differ.
    pub fn new(bindings: Bindings, catalog: &'c Catalog, machine: Option<&Machine>) -> Result<Self, Diagnostics> {
        let keys = bindings.steps.keys().map(|key| name_key(key.get_ref()));
        let by_key: FxHashMap<String, usize> = keys.zip(0..).collect();
        let find = |name: &str| by_key.get(&name_key(name)).copied();
        let of_step = |step: &StepKind| find(&format!("{}/{}", step.use_case, name_of(step))).or(find(&name_of(step)));
        let texts = catalog.defaults.iter().map(|rule| rule.text.as_str());
        let bound = Bound {
            of_step: catalog.steps.iter().map(of_step).collect(),
            defaults: texts.filter_map(|text| Some((text, find(&format!("{SYSTEM}: {text}"))?))).collect(),
            next: machine.map(succession).unwrap_or_default(),
            bindings,
            catalog,
        };
        let mut errors = check_file(&bound.bindings, catalog);
        errors.extend(bound.check_keys(machine.is_some()));
        if let Some(machine) = machine {
            errors.extend(bound.unbound(machine));
            if errors.is_empty() {
                errors = [bound.check_readers(machine), bound.check_rivals()].concat();
            }
        }
        errors.sort_by_key(Diagnostic::span);
        errors.dedup_by(|a, b| (a.span(), a.message()) == (b.span(), b.message()));
        if errors.is_empty() { Ok(bound) } else { Err(bound.bindings.reject(errors)) }
    }

    pub fn binding(&self, step: u32) -> Option<&Binding> {
        Some(&self.bindings.steps[(*self.of_step.get(step as usize)?)?])
    }

    /// The steps that the machine may take.
    pub fn steps(&self) -> impl Iterator<Item = u32> {
        self.next.keys().copied()
    }

    pub fn defaults(&self) -> impl Iterator<Item = (&'c str, &Binding)> {
        self.defaults.iter().map(|&(text, place)| (text, &self.bindings.steps[place]))
    }

    /// The System steps that may come right after a step.
    pub fn answers_after(&self, step: u32) -> impl Iterator<Item = u32> {
        self.next.get(&step).into_iter().flat_map(|next| next.answers.iter().copied())
    }

    /// Whether the system may say nothing after a step.
    pub fn may_be_silent_after(&self, step: u32) -> bool {
        self.next.get(&step).is_some_and(|next| next.silence)
    }

    /// Whether one System step may come after another with no actor's step between, so that one response is both.
    pub fn leads_to(&self, first: u32, later: u32) -> bool {
        self.answers_from(first).contains(&later)
    }

    /// The System steps that may come after a step and before the next stimulus.
    fn answers_from(&self, first: u32) -> BTreeSet<u32> {
        let (mut open, mut seen) = (vec![first], BTreeSet::new());
        while let Some(step) = open.pop() {
            open.extend(self.answers_after(step).filter(|&next| seen.insert(next)));
        }
        seen
    }

    fn span(&self, place: usize) -> Span {
        self.bindings.steps.get_index(place).map(|(key, _)| self.bindings.span(key)).unwrap_or_default()
    }

    fn span_of(&self, step: u32) -> Span {
        self.of_step[step as usize].map(|place| self.span(place)).unwrap_or_default()
    }

    /// A saved suite may be older than the bindings, so only a model makes a key that names no step an error.
    fn check_keys(&self, has_model: bool) -> Vec<Diagnostic> {
        let mut errors = Vec::new();
        for (step, place) in self.catalog.steps.iter().zip(&self.of_step) {
            let Some(place) = *place else { continue };
            let (binding, span) = (&self.bindings.steps[place], self.span(place));
            let is_answer = step.actor == SYSTEM;
            errors.extend(if is_answer {
                check_answer(binding, &step.text, span)
            } else {
                check_stimulus(binding, span)
            });
        }
        for &(text, place) in &self.defaults {
            errors.extend(check_answer(&self.bindings.steps[place], text, self.span(place)));
        }
        let mut names: Vec<String> = self.catalog.steps.iter().map(name_of).collect();
        names.extend(self.catalog.steps.iter().map(|step| format!("{}/{}", step.use_case, name_of(step))));
        names.extend(self.catalog.defaults.iter().map(|rule| format!("{SYSTEM}: {}", rule.text)));
        let known: BTreeSet<String> = names.iter().map(|name| name_key(name)).collect();
        let mut seen = BTreeSet::new();
        for key in self.bindings.steps.keys() {
            let span = self.bindings.span(key);
            if !seen.insert(name_key(key.get_ref())) {
                errors.push(Diagnostic::error(span, "this step is bound twice"));
            } else if has_model && !known.contains(&name_key(key.get_ref())) {
                let advice = "write `Actor: text`, with each placeholder cut to `{name}`, as `usecast bind` does";
                let error = Diagnostic::error(span, "the model has no such step");
                errors.push(error.suggest(key.get_ref(), names.iter().map(String::as_str), advice));
            }
        }
        errors
    }

    fn unbound(&self, machine: &Machine) -> Vec<Diagnostic> {
        let mut seen = BTreeSet::new();
        let missing = self.next.keys().filter(|&&step| self.binding(step).is_none());
        let named = missing.map(|&step| (step, name_of(&self.catalog.steps[step as usize])));
        let error = |(step, name): (u32, String)| {
            Diagnostic::error(machine.model.steps[StepId::from_raw(step)].span, "this step is unbound")
                .help(format!("add `{}` to the bindings", heading(&name)))
        };
        named.filter(|(_, name)| seen.insert(name.clone())).map(error).collect()
    }

    /// A value that no request holds is not tested, though the tests differ in it.
    pub fn warnings(&self) -> Vec<String> {
        let used: BTreeSet<&str> = self.bindings.placeholders().into_iter().map(|(_, name)| name).collect();
        let mut all = BTreeSet::new();
        for (step, place) in self.catalog.steps.iter().zip(0..) {
            let is_sent = step.actor != SYSTEM && self.binding(place).is_some_and(|binding| binding.line().is_some());
            let unsent = placeholders(&step.text).filter(|name| is_sent && !used.contains(name));
            all.extend(unsent.map(|name| format!("no request holds `{{{name}}}` of `{}`", name_of(step))));
        }
        all.into_iter().collect()
    }

    /// An answer with no request of its own is read from the response to the stimulus before it.
    fn check_readers(&self, machine: &Machine) -> Vec<Diagnostic> {
        let steps_with = |has: fn(&StepAttributes) -> bool| -> BTreeSet<u32> {
            let lines = machine.model.statements().filter_map(Statement::step);
            lines.filter(|step| has(&step.attributes)).map(|step| step.kind.raw()).collect()
        };
        let (waiting, timed) = (steps_with(|it| it.eventually.is_some()), steps_with(|it| it.within.is_some()));
        let reads = |step: &u32| self.binding(*step).is_some_and(|binding| binding.line().is_none());
        let mut errors = Vec::new();
        for &step in self.next.keys() {
            let mut refuse = |answer: u32, message: &str, label: &str| {
                let error = Diagnostic::error(self.span_of(answer), message).related(self.span_of(step), label);
                errors.push(error.help("give it a `request` of its own, which asks for what it shows"));
            };
            if self.catalog.steps[step as usize].actor == SYSTEM {
                for answer in self.answers_after(step).filter(reads).filter(|answer| timed.contains(answer)) {
                    refuse(
                        answer,
                        "this step has a timer, and its response has come already",
                        "the timer starts after this",
                    );
                }
                continue;
            }
            for answer in self.answers_from(step).into_iter().filter(reads) {
                match self.binding(step).and_then(Binding::line) {
                    None => refuse(
                        answer,
                        "there is no response to recognise this step in",
                        "it comes after this, which sends nothing",
                    ),
                    Some((method, _)) if waiting.contains(&answer) && !is_safe(method) => {
                        refuse(
                            answer,
                            "this step has `eventually`, and its request cannot be sent again",
                            "this may change the system",
                        );
                    }
                    Some(_) => {}
                }
            }
        }
        errors
    }

    fn check_rivals(&self) -> Vec<Diagnostic> {
        let mut errors = Vec::new();
        for (&step, next) in &self.next {
            let Some(before) = self.binding(step) else { continue };
            let answers: Vec<(u32, &Binding)> =
                next.answers.iter().filter_map(|&it| Some((it, self.binding(it)?))).collect();
            for &(answer, binding) in &answers {
                let span = self.span_of(answer);
                let hides = |&&(other, rival): &&(u32, &Binding)| {
                    !std::ptr::eq(binding, rival)
                        && fits_all_of(binding, rival)
                        && (!self.leads_to(other, answer) || self.leads_to(answer, other))
                };
                if let Some(&(other, _)) = answers.iter().find(hides) {
                    errors.push(
                        ambiguous(span, "another answer")
                            .related(self.span_of(other), "every response that is this fits it too"),
                    );
                } else if next.silence
                    && !binding.has_conditions()
                    && binding.line().is_none()
                    && fits_all_of(binding, before)
                {
                    errors.push(
                        ambiguous(span, "silence")
                            .related(self.span_of(step), "the system may also say nothing after this"),
                    );
                }
            }
        }
        errors
    }
}

/// Whether sending it again changes nothing.
pub fn is_safe(method: &str) -> bool {
    matches!(method, "GET" | "HEAD" | "OPTIONS" | "QUERY")
}

fn ambiguous(span: Span, other: &str) -> Diagnostic {
    Diagnostic::error(span, format!("this step is ambiguous: no response tells it from {other}"))
        .help("narrow its `status`, or add what only it has with `where`, `has`, `lacks` or `contains`")
}

/// Whether every response that meets the conditions of `strict` meets those of `lax` too, and both would be given it.
fn fits_all_of(lax: &Binding, strict: &Binding) -> bool {
    let is_there = |pick| {
        strict.has.contains(pick) || strict.equals.contains_key(pick) || strict.args.values().any(|it| it == pick)
    };
    (lax.line().is_none() || lax.asks_alike(strict))
        && (100..600).all(|status| lax.accepts_status(status) || !strict.accepts_status(status))
        && lax.equals.iter().all(|(pick, value)| strict.equals.get(pick) == Some(value))
        && lax.has.iter().all(is_there)
        && lax.args.values().all(|pick| pick.is_total() || is_there(pick))
        && lax.lacks.iter().all(|pick| strict.lacks.contains(pick))
        && lax.contains.as_ref().is_none_or(|text| strict.contains.as_ref().is_some_and(|longer| longer.contains(text)))
}
