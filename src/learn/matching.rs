//! Which steps an event can be, what it tells of their values, and which steps the log does not record.
//!
//! An event names a step by its text, its `id` or `Actor: text`. Failing that, letter case and punctuation are set
//! aside. Failing that, it may be the text with values in the placeholders.
//! Where several steps fit, the replay decides.

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use statrs::distribution::{Continuous, Exp, LogNormal, Normal};

use super::discover::without_comment;
use super::log::{Activity, Log, gaps};
use crate::base::diagnostic::{Diagnostic, nearest};
use crate::base::ids::{TiVec, ti_vec};
use crate::base::number::{self, Number, to_f64};
use crate::machine::{BoundPartition, Machine};
use crate::model::{ActorId, Distribution, Literal, Model, PoolId, StepId, Values};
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

/// What an event tells of one placeholder.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum ShownValue {
    None,
    Number(Number),
    Word(String),
    /// For each partition of the pool, the bits of how likely it is to give the value, the likeliest having 1.
    Partitions(Vec<u64>),
}

/// The steps that an event can be.
pub(super) type Interpretation = Vec<(StepId, Vec<ShownValue>)>;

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
    /// The text around the placeholders.
    templates: Vec<(StepId, Vec<String>)>,
}

impl Index {
    fn new(model: &Model) -> Index {
        let mut index = Index { exact: FxHashMap::default(), loose: FxHashMap::default(), templates: Vec::new() };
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
                    index.templates.push((id, parts));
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
            self.templates.iter().filter_map(|(step, parts)| Some((*step, gaps(parts, &name)?))).collect();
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
        for (step, values) in self.interpretations.iter().flatten() {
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

    /// With `skip_unknown`, an event that matches no step is passed over, and its session goes on.
    pub fn new(
        machine: &Machine,
        log: &Log,
        unlogged: &UnloggedSteps,
        skip_unknown: bool,
    ) -> Result<Matching, Diagnostic> {
        let model = &*machine.model;
        let index = Index::new(model);
        let mut matching = Matching {
            interpretations: IndexSet::default(),
            interpretation_of: Vec::new(),
            hidden: named_steps(model, &index, &unlogged.named)?,
            seen: ti_vec![false; model.steps.len()],
            unknown: Vec::new(),
            strays: None,
        };
        for (activity, count) in log.activities.iter().zip(log.frequencies()) {
            let fitting = index.fitting(model, activity);
            let matches = !fitting.is_empty();
            if !matches {
                matching.unknown.push((activity.name.clone(), count, None));
            }
            let interpretation = matching.interpret(machine, activity, count, fitting);
            let passed_over = interpretation.is_empty() && (matches || skip_unknown);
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
    fn interpret(
        &mut self,
        machine: &Machine,
        activity: &Activity,
        count: u64,
        fitting: Vec<NamedStep>,
    ) -> Interpretation {
        let mut interpretation = Interpretation::new();
        let mut has_stray = false;
        for (step, in_name) in fitting.into_iter().filter(|(step, _)| !self.hidden[*step]) {
            let values = if in_name.is_empty() { &activity.values } else { &in_name };
            let mut shown_values = Vec::new();
            for (at, (_, pool)) in machine.model.steps[step].parameters.iter().enumerate() {
                let found = match values.get(at) {
                    Some(Some(text)) => shown_value(machine, *pool, text),
                    _ => Some(ShownValue::None),
                };
                has_stray |= found.is_none();
                shown_values.push(found.unwrap_or(ShownValue::None));
            }
            interpretation.push((step, shown_values));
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

/// Words cannot stand for a number: `asks for the balance` is another event than `asks for {amount}`.
fn is_foreign(model: &Model, pool: PoolId, text: &str) -> bool {
    let is_number = |literal: &Literal| matches!(literal, Literal::Number(_));
    !text.contains(|c: char| c.is_ascii_digit())
        && model.pools[pool].partitions.iter().all(|partition| {
            let words = matches!(&partition.values, Values::Listed(values) if !values.iter().all(is_number));
            !words && model.symbols[partition.symbol] != text
        })
}

/// There is none for a value that no partition of its pool holds.
fn shown_value(machine: &Machine, pool: Option<PoolId>, text: &str) -> Option<ShownValue> {
    let bare = text.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).unwrap_or(text);
    let Some(pool) = pool else {
        return Some(number::parse(bare).map_or_else(|| ShownValue::Word(bare.into()), ShownValue::Number));
    };
    let model = &machine.model;
    let bound = &machine.bound_profiles[0].pools[pool].partitions;
    let names = model.pools[pool].partitions.iter().map(|partition| &model.symbols[partition.symbol]);
    // A value that some partition gives exactly is infinitely likelier there than under any density.
    relative_chances(names.map(|name| f64::from(name == text)))
        .or_else(|| relative_chances(bound.iter().map(|partition| mass(partition, bare))))
        .or_else(|| relative_chances(bound.iter().map(|partition| density(partition, bare).unwrap_or(0.0))))
}

/// From each partition's chance to give a value. There is none if they are all 0.
fn relative_chances(chances: impl Iterator<Item = f64>) -> Option<ShownValue> {
    let chances: Vec<_> = chances.collect();
    let highest = chances.iter().copied().fold(0.0, f64::max);
    // Rounding keeps the interpretations few where every value differs.
    let bits = |chance: &f64| ((chance / highest * 1e3).round() / 1e3).to_bits();
    (highest > 0.0).then(|| ShownValue::Partitions(chances.iter().map(bits).collect()))
}

fn mass(partition: &BoundPartition, text: &str) -> f64 {
    let value = number::parse(text);
    match partition {
        BoundPartition::Listed(values) => {
            let is_it = |literal: &&Literal| match literal {
                Literal::Number(number) => Some(*number) == value,
                Literal::Text(listed) => name_key(listed) == text,
                Literal::Null => text == "null",
            };
            values.iter().filter(is_it).count() as f64 / values.len() as f64
        }
        BoundPartition::Drawn(Distribution::Uniform, ends) if ends.iter().all(Number::is_integer) => {
            let within = value.is_some_and(|value| value.is_integer() && (ends[0]..=ends[1]).contains(&value));
            f64::from(within) / (to_f64(&ends[1]) - to_f64(&ends[0]) + 1.0)
        }
        BoundPartition::Drawn(..) => 0.0,
        _ => todo!("TODO(strategies)"),
    }
}

fn density(partition: &BoundPartition, text: &str) -> Option<f64> {
    let BoundPartition::Drawn(distribution, arguments) = partition else { return None };
    let x = text.parse::<f64>().ok()?;
    let first = to_f64(arguments.first()?);
    let last = to_f64(arguments.last()?);
    let density = match distribution {
        Distribution::Uniform if arguments.iter().all(Number::is_integer) => 0.0,
        Distribution::Uniform => f64::from((first..=last).contains(&x)) / (last - first),
        Distribution::Normal => Normal::new(first, last).ok()?.pdf(x),
        Distribution::Lognormal => LogNormal::new(first, last).ok()?.pdf(x),
        Distribution::Exponential => Exp::new(1.0 / first).ok()?.pdf(x),
    };
    density.is_finite().then_some(density)
}
