//! Which steps an event can be, what it tells of their values, and which steps the log does not record.
//!
//! An event names a step by its text, its `id` or `Actor: text`. Failing that, letter case and punctuation are set
//! aside. Failing that, it may be the text with values in the placeholders.
//! Where several steps fit, the replay decides.

use std::collections::BTreeSet;

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::discover::without_comment;
use super::log::{Activity, Log};
use super::template::{Template, free_text_places};
use super::values::{ShownValue, ValueReader, is_foreign};
use crate::base::diagnostic::{Diagnostic, nearest};
use crate::base::ids::{TiVec, ti_vec};
use crate::machine::Machine;
use crate::model::{ActorId, Model, StepId};
use crate::suite::{Piece, pieces};
use crate::syntax::name_key;

/// The unknown activities for which a like step is looked for.
const MAX_SUGGESTIONS: usize = 100;

/// Which steps the log does not record. By default, those of each actor that it never shows.
#[derive(Clone, Debug, Default)]
pub struct UnloggedSteps {
    /// Actors and steps.
    pub named: Vec<String>,
    /// Every step that no event matches.
    pub unseen: bool,
    /// None, unless it is named.
    pub nothing: bool,
}

/// What an event can be.
#[derive(Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Interpretation {
    pub steps: Vec<(StepId, Vec<ShownValue>)>,
    /// For those of them of which it tells what the system answered.
    pub answers: Vec<(StepId, Answers)>,
    /// Whether it may come several times for one step. Any number in a row then stand for one step or more.
    pub repeats: bool,
}

/// What a status tells of the step after a stimulus.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Answers {
    pub allowed: BTreeSet<StepId>,
    pub barred: BTreeSet<StepId>,
    /// Whether the response may be no step, so that anything else may follow.
    pub may_be_none: bool,
}

impl Interpretation {
    pub(super) fn values_of(&self, step: StepId) -> Option<&[ShownValue]> {
        self.steps.iter().find(|(known, _)| *known == step).map(|(_, values)| &values[..])
    }

    pub(super) fn answers_to(&self, step: StepId) -> Option<&Answers> {
        self.answers.iter().find(|(known, _)| *known == step).map(|(_, answers)| answers)
    }
}

impl Answers {
    /// `next` is a step, or with none, the end.
    pub(super) fn allow(&self, next: Option<StepId>) -> bool {
        let is_among = |steps: &BTreeSet<StepId>| next.is_some_and(|step| steps.contains(&step));
        is_among(&self.allowed) || (self.may_be_none && !is_among(&self.barred))
    }
}

#[derive(Debug)]
pub struct Matching {
    pub(super) interpretations: IndexSet<Interpretation, FxBuildHasher>,
    /// For each activity of the log. One that is passed over has none.
    pub(super) interpretation_of: Vec<Option<u32>>,
    /// Whether the log does not record a step, and whether some event can be it.
    pub hidden: TiVec<StepId, bool>,
    pub seen: TiVec<StepId, bool>,
    /// The activities that match no step, each with its count and a step that is spelled much like it.
    pub unknown: Vec<(String, u64, Option<String>)>,
    /// How many events have a value that is in no partition of its pool, and one of them.
    pub strays: Option<(u64, String)>,
    /// What the bindings leave open, as sentences.
    pub notes: Vec<String>,
}

/// A step's text as a log would hold it.
pub(super) fn plain_text(text: &str) -> String {
    let plain = |piece| match piece {
        Piece::Text(text) => text.to_string(),
        Piece::Placeholder(name) => format!("{{{name}}}"),
    };
    pieces(text).map(plain).collect()
}

fn exact(text: &str) -> String {
    without_comment(&name_key(text))
}

fn loose(text: &str) -> String {
    text.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// A step, with the values that an event's name holds for its placeholders.
type NamedStep = (StepId, Vec<Option<String>>);

struct Index {
    exact: FxHashMap<String, IndexSet<StepId>>,
    loose: FxHashMap<String, IndexSet<StepId>>,
    templates: Vec<(StepId, Template)>,
}

impl Index {
    fn new(model: &Model) -> Index {
        let mut index = Index { exact: FxHashMap::default(), loose: FxHashMap::default(), templates: Vec::new() };
        let free_text = free_text_places(model);
        for (id, step) in model.steps.iter_enumerated() {
            for text in [name_key(&step.text), name_key(&model.step_name(id))] {
                let mut parts = vec![String::new()];
                for piece in pieces(&text) {
                    match (piece, parts.last_mut()) {
                        (Piece::Text(text), Some(part)) => part.push_str(text),
                        _ => parts.push(String::new()),
                    }
                }
                for name in [plain_text(&text)].iter().chain(&step.id) {
                    index.exact.entry(exact(name)).or_default().insert(id);
                    index.loose.entry(loose(name)).or_default().insert(id);
                }
                if parts.len() > 1 {
                    index.loose.entry(loose(&parts.concat())).or_default().insert(id);
                    index.templates.push((id, Template { parts, free_text: free_text[id] }));
                }
            }
        }
        index.loose.remove("");
        index
    }

    /// As [`Index::find`], less the steps that its values or its actor rule out.
    fn fitting(&self, model: &Model, activity: &Activity) -> Vec<NamedStep> {
        let mut found = self.find(&activity.name);
        found.retain(|(step, values)| {
            model.steps[*step].parameters.iter().zip(values).all(|((_, pool), value)| match (pool, value) {
                (Some(pool), Some(text)) => !is_foreign(model, *pool, text),
                _ => true,
            })
        });
        let by_actor = |step: StepId| Some(&model.actors[model.steps[step].actor].name) == activity.actor.as_ref();
        if found.iter().any(|(step, _)| by_actor(*step)) {
            found.retain(|(step, _)| by_actor(*step));
        }
        found
    }

    /// The steps that a name can be.
    fn find(&self, name: &str) -> Vec<NamedStep> {
        let name = exact(name);
        if let Some(steps) = self.exact.get(&name).or_else(|| self.loose.get(&loose(&name))) {
            return steps.iter().map(|&step| (step, vec![])).collect();
        }
        let mut fitting: Vec<_> =
            self.templates.iter().filter_map(|(step, template)| Some((*step, template.values(&name)?))).collect();
        // `pays {x} by card` is a better reading than `pays {x}`.
        let left_over = |values: &[&str]| values.iter().map(|value| value.len()).sum::<usize>();
        let least = fitting.iter().map(|(_, values)| left_over(values)).min();
        fitting.retain(|(_, values)| Some(left_over(values)) == least);
        fitting
            .into_iter()
            .map(|(step, values)| (step, values.iter().map(|&value| Some(value.into())).collect()))
            .collect()
    }
}

impl Matching {
    /// Whether an event tells a value that a sliced machine cannot compute.
    pub(super) fn shows_left_out(&self, sliced: &Machine) -> bool {
        let mut shown = FxHashSet::default();
        for (step, values) in self.interpretations.iter().flat_map(|interpretation| &interpretation.steps) {
            shown.extend(
                values
                    .iter()
                    .zip(0..)
                    .filter(|(value, _)| **value != ShownValue::None)
                    .map(|(_, index)| (*step, index)),
            );
        }
        sliced
            .left_out()
            .any(|(step, left_out)| left_out.written.drawn().is_none() && shown.contains(&(step, left_out.index)))
    }

    /// It has no events yet, and hides only what is named.
    pub(super) fn blank(model: &Model, unlogged: &UnloggedSteps) -> Result<Matching, Diagnostic> {
        Ok(Matching {
            interpretations: IndexSet::default(),
            interpretation_of: Vec::new(),
            hidden: named_steps(model, &Index::new(model), &unlogged.named)?,
            seen: ti_vec![false; model.steps.len()],
            unknown: Vec::new(),
            strays: None,
            notes: Vec::new(),
        })
    }

    /// With `skip_unknown`, an event that matches no step is passed over, and its session goes on.
    pub fn new(
        machine: &Machine,
        log: &Log,
        unlogged: &UnloggedSteps,
        skip_unknown: bool,
    ) -> Result<Matching, Diagnostic> {
        let model = &*machine.model;
        let (index, reader) = (Index::new(model), ValueReader::new(machine));
        let mut matching = Matching::blank(model, unlogged)?;
        for (activity, count) in log.activities.iter().zip(log.frequencies()) {
            let fitting = index.fitting(model, activity);
            let matches = !fitting.is_empty();
            if !matches {
                matching.unknown.push((activity.name.clone(), count, None));
            }
            let interpretation = matching.interpret(model, &reader, activity, count, fitting);
            let passed_over = interpretation.steps.is_empty() && (matches || skip_unknown);
            let number =
                if passed_over { None } else { Some(matching.interpretations.insert_full(interpretation).0 as u32) };
            matching.interpretation_of.push(number);
        }
        matching.unknown.sort_by(|a, b| b.1.cmp(&a.1).then_with(|| a.0.cmp(&b.0)));
        for (name, _, like) in matching.unknown.iter_mut().take(MAX_SUGGESTIONS) {
            *like = nearest(name, model.steps.iter().map(|step| step.text.as_str())).map(String::from);
        }
        if !matching.seen.contains(&true) {
            let name = matching.unknown.first().map_or(&log.activities[0].name, |(name, ..)| name);
            let error =
                Diagnostic::general(format!("no event of the log, such as `{name}`, matches a step of the model"));
            return Err(error
                .help("an event names a step by its text or its `id`; or give --map a table of `event` and `step`"));
        }
        if !unlogged.nothing {
            matching.hide_unrecorded(model, unlogged.unseen);
        }
        Ok(matching)
    }

    /// Reads the values of an activity for each fitting step that is recorded. The activity has `count` events.
    pub(super) fn interpret(
        &mut self,
        model: &Model,
        reader: &ValueReader,
        activity: &Activity,
        count: u64,
        fitting: Vec<NamedStep>,
    ) -> Interpretation {
        let mut interpretation = Interpretation::default();
        let mut has_stray = false;
        for (step, in_name) in fitting.into_iter().filter(|(step, _)| !self.hidden[*step]) {
            let values = if in_name.is_empty() { &activity.values } else { &in_name };
            let mut shown_values = Vec::new();
            for at in 0..model.steps[step].parameters.len() {
                let found = match values.get(at) {
                    Some(Some(text)) => reader.read(step, at, text),
                    _ => Some(ShownValue::None),
                };
                has_stray |= found.is_none();
                shown_values.push(found.unwrap_or(ShownValue::None));
            }
            interpretation.steps.push((step, shown_values));
            self.seen[step] = true;
        }
        if has_stray {
            self.strays.get_or_insert((0, activity.name.clone())).0 += count;
        }
        interpretation
    }

    /// Hides the steps of each actor that the log never shows, and with `all_unseen` every step that it never shows.
    fn hide_unrecorded(&mut self, model: &Model, all_unseen: bool) {
        let mut is_recorded: TiVec<ActorId, bool> = ti_vec![false; model.actors.len()];
        for (id, step) in model.steps.iter_enumerated() {
            is_recorded[step.actor] |= self.seen[id];
        }
        for (id, step) in model.steps.iter_enumerated() {
            self.hidden[id] |= !is_recorded[step.actor] || (all_unseen && !self.seen[id]);
        }
    }

    /// Refuses a mapping file that names a step which the model lacks.
    pub fn verify(model: &Model, mapped: &[(String, u64)]) -> Result<(), Diagnostic> {
        let index = Index::new(model);
        for (step, row) in mapped {
            if index.find(step).is_empty() {
                let message = format!("row {row} of the mapping names `{step}`, which is no step of the model");
                return Err(no_step(model, step, message));
            }
        }
        Ok(())
    }
}

/// Marks the steps that `--hide` names, by themselves or by their actor.
fn named_steps(model: &Model, index: &Index, names: &[String]) -> Result<TiVec<StepId, bool>, Diagnostic> {
    let mut named: TiVec<StepId, bool> = ti_vec![false; model.steps.len()];
    for name in names {
        let by_actor =
            model.steps.keys().filter(|&step| loose(&model.actors[model.steps[step].actor].name) == loose(name));
        let steps: Vec<_> = by_actor.chain(index.find(name).into_iter().map(|(step, _)| step)).collect();
        if steps.is_empty() {
            return Err(no_step(model, name, format!("`{name}` (--hide) is neither an actor with steps nor a step")));
        }
        for step in steps {
            named[step] = true;
        }
    }
    Ok(named)
}

fn no_step(model: &Model, name: &str, message: String) -> Diagnostic {
    let texts = model.steps.iter().map(|step| step.text.as_str());
    Diagnostic::general(message).suggest(name, texts, "name a step by its text or its `id`")
}
