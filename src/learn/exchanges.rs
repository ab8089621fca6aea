//! Which steps a request and its status can be, by the bindings, and which steps an access log does not record.
//!
//! What a log shows must follow from the path through the model alone, or the likeliest weights would favour the step
//! that fits the most. So where two answers share a status, no status tells them apart. And where a request may be
//! one that is passed over, every step that it can be is taken as not recorded.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;

use super::log::{Exchange, Log};
use super::matching::{Answers, Interpretation, Matching, UnloggedSteps};
use super::values::ValueReader;
use crate::base::diagnostic::Diagnostic;
use crate::base::display::list;
use crate::http::{Binding, Bound, is_safe};
use crate::machine::Machine;
use crate::model::{GIVEN_ACTOR, Model, SYSTEM_ACTOR, Statement, StepId};

/// The sets of steps with one request that are named in notes.
const MAX_ALIKE: usize = 10;

/// One way for a request to go.
struct Outcome {
    step: u32,
    /// The System step that its response is, if that is one.
    answer: Option<u32>,
    statuses: BTreeSet<u16>,
}

struct Exchanges<'b> {
    model: &'b Model,
    bound: &'b Bound<'b>,
    /// The steps whose request `eventually` sends again.
    repeated: BTreeSet<u32>,
}

fn id(step: u32) -> StepId {
    StepId::from_raw(step)
}

fn statuses(binding: &Binding) -> BTreeSet<u16> {
    (100..600).filter(|&status| binding.accepts_status(status)).collect()
}

impl Matching {
    /// For a log that has been read by the routes of these bindings.
    pub fn by_bindings(
        machine: &Machine,
        bound: &Bound,
        log: &Log,
        unlogged: &UnloggedSteps,
    ) -> Result<Matching, Diagnostic> {
        let model = &*machine.model;
        let (exchanges, reader) = (Exchanges::new(model, bound), ValueReader::new(machine));
        let mut matching = Matching::blank(model, unlogged)?;
        exchanges.hide(&mut matching, log);
        let mut by_status = FxHashMap::default();
        for (activity, count) in log.activities.iter().zip(log.frequencies()) {
            let Exchange { steps, status, .. } = activity.exchange.as_deref().cloned().unwrap_or_default();
            let recorded: Vec<u32> = steps.iter().map(|it| it.0).filter(|&it| !matching.hidden[id(it)]).collect();
            let repeats = recorded.iter().any(|step| exchanges.repeated.contains(step));
            let is_hidden = recorded.is_empty();
            let answers: &BTreeMap<_, _> =
                by_status.entry((recorded, status)).or_insert_with_key(|(steps, _)| exchanges.answers(steps, status));
            let fitting = steps.into_iter().map(|(step, values)| (id(step), values));
            let fitting = fitting.filter(|(step, _)| answers.contains_key(step)).collect();
            let read = matching.interpret(model, &reader, activity, count, fitting);
            let answers = answers.iter().filter_map(|(step, answers)| Some((*step, answers.clone()?))).collect();
            // A request that is sent again has had no answer yet.
            let is_passed_over = is_hidden || (repeats && read.steps.is_empty());
            let interpretation = Interpretation { answers, repeats, ..read };
            let number = (!is_passed_over).then(|| matching.interpretations.insert_full(interpretation).0 as u32);
            matching.interpretation_of.push(number);
        }
        if unlogged.unseen {
            for step in model.steps.keys() {
                matching.hidden[step] |= !matching.seen[step];
            }
        }
        matching.unknown = log.traffic.unknown.iter().map(|(name, count)| (name.clone(), *count, None)).collect();
        matching.unknown.sort_by_key(|(_, count, _)| std::cmp::Reverse(*count));
        exchanges.note_alike(&mut matching);
        Ok(matching)
    }
}

impl<'b> Exchanges<'b> {
    fn new(model: &'b Model, bound: &'b Bound<'b>) -> Self {
        let waits = model.statements().filter_map(Statement::step).filter(|it| it.attributes.eventually.is_some());
        let mut repeated = BTreeSet::new();
        let line = |step: u32| bound.binding(step).and_then(Binding::line);
        for waiting in waits.map(|step| step.kind.raw()) {
            if line(waiting).is_some() {
                repeated.insert(waiting);
                continue;
            }
            let asks = |&step: &u32| line(step).is_some_and(|it| is_safe(it.0)) && bound.leads_to(step, waiting);
            repeated.extend(model.steps.keys().map(|step| step.raw()).filter(asks));
        }
        Exchanges { model, bound, repeated }
    }

    fn is_system(&self, step: u32) -> bool {
        self.model.steps[id(step)].actor == SYSTEM_ACTOR
    }

    fn quoted(&self, steps: impl IntoIterator<Item = StepId>, conjunction: &str) -> String {
        let texts: indexmap::IndexSet<_> = steps.into_iter().map(|step| &self.model.steps[step].text).collect();
        list(texts.into_iter().map(|text| format!("`{text}`")), conjunction)
    }

    /// Whether a System step's own request is sent only where some step that has it then follows.
    fn is_certain(&self, answer: u32, binding: &Binding) -> bool {
        let bound = self.bound;
        let is_alike = |other: u32| bound.binding(other).is_some_and(|other| other.asks_alike(binding));
        let steps = self.model.steps.keys().map(|step| step.raw());
        let mut earlier = steps.filter(|&step| bound.answers_after(step).any(|it| it == answer));
        earlier.all(|step| !bound.may_be_silent_after(step) && bound.answers_after(step).all(is_alike))
    }

    /// Marks the steps that the log does not record, and says why where that is not plain.
    fn hide(&self, matching: &mut Matching, log: &Log) {
        let traffic = &log.traffic;
        let mut links = Vec::new();
        for (step, kind) in self.model.steps.iter_enumerated() {
            let binding = self.bound.binding(step.raw());
            matching.hidden[step] |= match binding.zip(binding.and_then(Binding::line)) {
                None => true,
                Some(_) if [SYSTEM_ACTOR, GIVEN_ACTOR].contains(&kind.actor) && !traffic.is_of_tests => true,
                Some((_, (_, target))) if !target.starts_with('/') => {
                    links.push(step);
                    true
                }
                Some((binding, _)) if kind.actor == SYSTEM_ACTOR => !self.is_certain(step.raw(), binding),
                Some(_) => false,
            };
        }
        let unplaced: Vec<StepId> = traffic.unplaced.iter().map(|&step| id(step)).collect();
        for &step in &unplaced {
            matching.hidden[step] = true;
        }
        let mut confounded = Vec::new();
        loop {
            let known = confounded.len();
            for exchange in log.activities.iter().filter_map(|activity| activity.exchange.as_ref()) {
                let steps = || exchange.steps.iter().map(|(step, _)| id(*step));
                if exchange.may_be_login || steps().any(|step| matching.hidden[step]) {
                    confounded.extend(steps().filter(|&step| !std::mem::replace(&mut matching.hidden[step], true)));
                }
            }
            if confounded.len() == known {
                break;
            }
        }
        for (steps, why) in [
            (links, "a link may be any path"),
            (unplaced, "the log does not say which use such a request belongs to (--case)"),
            (confounded, "the same request is also sent for another reason"),
        ] {
            if !steps.is_empty() {
                matching.notes.push(format!("No request is counted as {}: {why}.", self.quoted(steps, "or")));
            }
        }
    }

    fn outcomes(&self, step: u32) -> Vec<Outcome> {
        let bound = self.bound;
        let Some(own) = bound.binding(step).map(statuses) else { return vec![] };
        if self.is_system(step) {
            return vec![Outcome { step, answer: None, statuses: own }];
        }
        let mut outcomes = Vec::new();
        let (mut may_be_silent, mut of_silence) = (bound.may_be_silent_after(step), own.clone());
        for (answer, binding) in bound.answers_after(step).filter_map(|it| Some((it, bound.binding(it)?))) {
            // It is read from another response.
            if binding.line().is_some() {
                may_be_silent = true;
                continue;
            }
            let statuses = statuses(binding);
            // A status that is all there is to an answer is no silence.
            if !binding.has_conditions() && !own.is_subset(&statuses) {
                of_silence.retain(|status| !statuses.contains(status));
            }
            outcomes.push(Outcome { step, answer: Some(answer), statuses });
        }
        outcomes.extend(may_be_silent.then_some(Outcome { step, answer: None, statuses: of_silence }));
        outcomes
    }

    /// Of the steps that have one request, those that this status allows, each with what the status tells of its answer.
    fn answers(&self, steps: &[u32], status: Option<u16>) -> BTreeMap<StepId, Option<Answers>> {
        let Some(status) = status else { return steps.iter().map(|&step| (id(step), None)).collect() };
        let mut barred: Vec<Outcome> = steps.iter().flat_map(|&step| self.outcomes(step)).collect();
        let (mut alike, mut allowed) = (BTreeSet::from([status]), Vec::new());
        while let Some(at) = barred.iter().position(|outcome| !outcome.statuses.is_disjoint(&alike)) {
            alike.extend(&barred[at].statuses);
            allowed.push(barred.remove(at));
        }
        let of_step = |step: u32| {
            let among = |outcomes: &[Outcome]| {
                outcomes.iter().filter(|it| it.step == step).filter_map(|it| it.answer.map(id)).collect()
            };
            let may_be_none = allowed.iter().any(|it| it.step == step && it.answer.is_none());
            let answers = Answers { allowed: among(&allowed), barred: among(&barred), may_be_none };
            (!self.is_system(step) && barred.iter().any(|it| it.step == step)).then_some(answers)
        };
        allowed.iter().map(|outcome| (id(outcome.step), of_step(outcome.step))).collect()
    }

    /// Names the stimuli that one line of the log can be.
    fn note_alike(&self, matching: &mut Matching) {
        let mut sets = indexmap::IndexSet::new();
        for interpretation in &matching.interpretations {
            let steps = interpretation.steps.iter().map(|(step, _)| *step);
            let stimuli: Vec<StepId> = steps.filter(|step| !self.is_system(step.raw())).collect();
            if stimuli.iter().any(|&step| self.model.steps[step].text != self.model.steps[stimuli[0]].text) {
                sets.insert(self.quoted(stimuli, "and"));
            }
        }
        let notes = sets.iter().take(MAX_ALIKE).map(|steps| format!("The log has the same line for {steps}."));
        matching.notes.extend(notes);
    }
}
