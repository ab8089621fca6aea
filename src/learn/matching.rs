//! Which steps an event can be, what it tells of their values, and which steps the log does not record.
//!
//! An event names a step by its text, its `id` or `Actor: text`. Failing that, letter case and punctuation are set
//! aside. Failing that, it may be the text with values in the placeholders. Where several steps fit, the replay decides.

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};
use statrs::distribution::{Continuous, Exp, LogNormal, Normal};

use super::discover::without_comment;
use super::log::{Activity, Log, gaps};
use crate::base::diagnostic::{Diagnostic, nearest};
use crate::base::number::{self, Number, to_f64};
use crate::machine::{BoundPartition, Machine};
use crate::model::{Distribution, Literal, Model, PoolId, StepId, Values};
use crate::suite::{Piece, pieces};
use crate::syntax::name_key;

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
pub(super) enum Clue {
    None,
    Number(Number),
    Word(String),
    /// For each partition of the pool, the bits of how likely it is to give the value, the likeliest having 1.
    Partitions(Vec<u64>),
}

/// The steps that an event can be.
pub(super) type Sign = Vec<(StepId, Vec<Clue>)>;

#[derive(Debug)]
pub struct Matching {
    pub(super) signs: IndexSet<Sign, FxBuildHasher>,
    /// For each activity of the log. One that is passed over has none.
    pub(super) sign_of: Vec<Option<u32>>,
    /// For each step.
    pub hidden: Vec<bool>,
    pub seen: Vec<bool>,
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

    /// The steps that a name can be, each with the values that the name holds.
    fn find(&self, name: &str) -> Vec<(StepId, Vec<Option<String>>)> {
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
    /// With `skip_unknown`, an event that matches no step is passed over, and its session goes on.
    pub fn new(
        machine: &Machine,
        log: &Log,
        unlogged: &UnloggedSteps,
        skip_unknown: bool,
    ) -> Result<Matching, Diagnostic> {
        let (model, index) = (&*machine.model, Index::new(&machine.model));
        let mut hidden = vec![false; model.steps.len()];
        for name in &unlogged.named {
            let by_actor =
                model.steps.keys().filter(|&step| loose(&model.actors[model.steps[step].actor].name) == loose(name));
            let steps: Vec<_> = by_actor.chain(index.find(name).into_iter().map(|(step, _)| step)).collect();
            if steps.is_empty() {
                return Err(no_step(
                    model,
                    name,
                    format!("`{name}` (--hide) is neither an actor with steps nor a step"),
                ));
            }
            for step in steps.into_iter() {
                hidden[step] = true;
            }
        }
        let (mut signs, mut sign_of, mut seen) = (IndexSet::default(), Vec::new(), vec![false; hidden.len()]);
        let (mut unknown, mut strays) = (Vec::new(), None);
        for (Activity { name, actor, values }, count) in log.activities.iter().zip(log.frequencies()) {
            let mut found = index.find(name);
            found.retain(|(step, values)| {
                let mut given = model.steps[*step].parameters.iter().zip(values);
                !given.any(|((_, pool), value)| pool.zip(value.as_deref()).is_some_and(|at| is_foreign(model, at)))
            });
            let by_actor = |step: StepId| Some(&model.actors[model.steps[step].actor].name) == actor.as_ref();
            if found.iter().any(|(step, _)| by_actor(*step)) {
                found.retain(|(step, _)| by_actor(*step));
            }
            let (matches, mut stray) = (!found.is_empty(), false);
            found.retain(|(step, _)| !hidden[*step]);
            let mut sign = Sign::new();
            for (step, within) in found {
                let values = if within.is_empty() { values } else { &within };
                let clues = model.steps[step].parameters.iter().enumerate().map(|(at, (_, pool))| {
                    let clue = values
                        .get(at)
                        .and_then(Option::as_deref)
                        .map_or(Some(Clue::None), |text| clue(machine, *pool, text));
                    stray |= clue.is_none();
                    clue.unwrap_or(Clue::None)
                });
                sign.push((step, clues.collect()));
                seen[step] = true;
            }
            if stray {
                strays.get_or_insert((0, name.clone())).0 += count;
            }
            if !matches {
                unknown.push((name.clone(), count, None));
            }
            let passed_over = sign.is_empty() && (matches || skip_unknown);
            sign_of.push((!passed_over).then(|| signs.insert_full(sign).0 as u32));
        }
        unknown.sort_by(|a, b| (b.1, &a.0).cmp(&(a.1, &b.0)));
        for (name, _, like) in unknown.iter_mut().take(100) {
            *like = nearest(name, model.steps.iter().map(|step| step.text.as_str())).map(String::from);
        }
        if !seen.contains(&true) {
            let name = unknown.first().map_or(&log.activities[0].name, |(name, ..)| name);
            return Err(Diagnostic::general(format!(
                "no event of the log, such as `{name}`, matches a step of the model"
            ))
            .help("an event names a step by its text or its `id`; or give --map a table of `event` and `step`"));
        }
        let mut shown = vec![false; model.actors.len()];
        model.steps.iter().zip(&seen).for_each(|(step, seen)| shown[step.actor] |= seen);
        for (id, step) in model.steps.iter_enumerated() {
            hidden[id] |= !unlogged.nothing && (!shown[step.actor] || unlogged.unseen && !seen[id]);
        }
        Ok(Matching { signs, sign_of, hidden, seen, unknown, strays })
    }

    /// Refuses a mapping file that names a step which the model lacks.
    pub fn verify(model: &Model, mapped: &[(String, u64)]) -> Result<(), Diagnostic> {
        let index = Index::new(model);
        mapped.iter().find(|(step, _)| index.find(step).is_empty()).map_or(Ok(()), |(step, row)| {
            Err(no_step(model, step, format!("row {row} of the mapping names `{step}`, which is no step of the model")))
        })
    }
}

fn no_step(model: &Model, name: &str, message: String) -> Diagnostic {
    let texts = model.steps.iter().map(|step| step.text.as_str());
    Diagnostic::general(message).suggest(name, texts, "name a step by its text or its `id`")
}

/// Words cannot stand for a number: `asks for the balance` is another event than `asks for {amount}`.
fn is_foreign(model: &Model, (pool, text): (PoolId, &str)) -> bool {
    let is_number = |literal: &Literal| matches!(literal, Literal::Number(_));
    !text.contains(|c: char| c.is_ascii_digit())
        && model.pools[pool].partitions.iter().all(|partition| {
            let words = matches!(&partition.values, Values::Listed(values) if !values.iter().all(is_number));
            !words && model.symbols[partition.symbol] != text
        })
}

/// There is none for a value that no partition of its pool holds.
fn clue(machine: &Machine, pool: Option<PoolId>, text: &str) -> Option<Clue> {
    let bare = text.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).unwrap_or(text);
    let Some(pool) = pool else {
        return Some(number::parse(bare).map_or_else(|| Clue::Word(bare.into()), Clue::Number));
    };
    let (model, bound) = (&machine.model, &machine.bound_profiles[0].pools[pool].partitions);
    let named = model.pools[pool].partitions.iter().map(|partition| f64::from(model.symbols[partition.symbol] == text));
    // A value that some partition gives exactly is infinitely likelier there than under any density.
    let readings: [Vec<f64>; 3] = [
        named.collect(),
        bound.iter().map(|partition| mass(partition, bare)).collect(),
        bound.iter().map(|partition| density(partition, bare).unwrap_or(0.0)).collect(),
    ];
    readings.into_iter().find_map(|chances| {
        let highest = chances.iter().copied().fold(0.0, f64::max);
        // Rounding keeps the signs few where every value differs.
        let bits = |chance: &f64| ((chance / highest * 1e3).round() / 1e3).to_bits();
        (highest > 0.0).then(|| Clue::Partitions(chances.iter().map(bits).collect()))
    })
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
    }
}

fn density(partition: &BoundPartition, text: &str) -> Option<f64> {
    let BoundPartition::Drawn(distribution, arguments) = partition else { return None };
    let (x, first, last) = (text.parse::<f64>().ok()?, to_f64(arguments.first()?), to_f64(arguments.last()?));
    let density = match distribution {
        Distribution::Uniform if arguments.iter().all(Number::is_integer) => 0.0,
        Distribution::Uniform => f64::from((first..=last).contains(&x)) / (last - first),
        Distribution::Normal => Normal::new(first, last).ok()?.pdf(x),
        Distribution::Lognormal => LogNormal::new(first, last).ok()?.pdf(x),
        Distribution::Exponential => Exp::new(1.0 / first).ok()?.pdf(x),
    };
    density.is_finite().then_some(density)
}
