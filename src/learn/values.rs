//! What a value in a log tells of a placeholder.

use rustc_hash::FxHashMap;
use statrs::distribution::{Continuous, Exp, LogNormal, Normal};

use crate::base::ids::{TiVec, ti_vec};
use crate::base::number::{self, Number, to_f64};
use crate::machine::{BoundPartition, Machine};
use crate::model::{Distribution, Domain, Literal, Model, PoolId, Shape, Source, Statement, StepId};
use crate::sample::UniqueNames;
use crate::syntax::name_key;

/// What an event tells of one placeholder.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum ShownValue {
    None,
    Number(Number),
    Word(String),
    /// For each partition of the pool, the bits of how likely it is to give the value, the likeliest having 1.
    Partitions(Vec<u64>),
}

pub(super) struct ValueReader<'m> {
    machine: &'m Machine,
    /// For each partition of each pool, the chance of each value that it lists. A column may list a million.
    listed: TiVec<PoolId, Vec<FxHashMap<ShownValue, f64>>>,
    /// For each placeholder of each step, whether any of its lines can be held against a value.
    is_telling: TiVec<StepId, Vec<bool>>,
}

impl<'m> ValueReader<'m> {
    pub(super) fn new(machine: &'m Machine) -> Self {
        let model = &*machine.model;
        let pools = machine.bound_profiles[0].pools.iter();
        let listed = pools.map(|pool| pool.partitions.iter().map(listed_chances).collect()).collect();
        let mut is_telling: TiVec<StepId, Vec<bool>> = ti_vec![vec![]; model.steps.len()];
        for step in model.statements().filter_map(Statement::step) {
            is_telling[step.kind].resize(step.placeholders.len(), false);
            for (is_telling, placeholder) in is_telling[step.kind].iter_mut().zip(&step.placeholders) {
                *is_telling |= tells(model, &placeholder.source);
            }
        }
        ValueReader { machine, listed, is_telling }
    }

    /// For the placeholder with this place in a step. There is none for a value that no partition of its pool holds.
    pub(super) fn read(&self, step: StepId, place: usize, text: &str) -> Option<ShownValue> {
        let model = &*self.machine.model;
        if self.is_telling[step].get(place) == Some(&false) {
            return Some(ShownValue::None);
        }
        let unescaped = text.starts_with('"').then(|| serde_json::from_str::<String>(text).ok()).flatten();
        let bare = text.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).unwrap_or(text);
        let Some(pool) = model.steps[step].parameters[place].1 else {
            return Some(match number::parse(bare) {
                Some(number) => ShownValue::Number(number),
                None if is_object(model, bare) => ShownValue::None,
                None => ShownValue::Word(bare.into()),
            });
        };
        let names = model.pools[pool].partitions.iter().map(|partition| &model.symbols[partition.symbol]);
        relative_chances(names.map(|name| f64::from(name == text)))
            .or_else(|| self.partitions_of(pool, unescaped.as_deref()?))
            .or_else(|| self.partitions_of(pool, bare))
    }

    /// Each way to give a value makes it far likelier than the next does, so the first that fits decides.
    fn partitions_of(&self, pool: PoolId, text: &str) -> Option<ShownValue> {
        let bound = &self.machine.bound_profiles[0].pools[pool].partitions;
        let spellings = [Some(ShownValue::Word(text.into())), number::parse(text).map(ShownValue::Number)];
        let mass = |(partition, listed): (_, &FxHashMap<ShownValue, f64>)| {
            spellings.iter().flatten().filter_map(|value| listed.get(value)).sum::<f64>() + whole_mass(partition, text)
        };
        relative_chances(bound.iter().zip(&self.listed[pool]).map(mass))
            .or_else(|| relative_chances(bound.iter().map(|partition| f64::from(is_made_by(partition, text)))))
            .or_else(|| relative_chances(bound.iter().map(|partition| density(partition, text).unwrap_or(0.0))))
            .or_else(|| relative_chances(bound.iter().map(|partition| f64::from(has_form_of(partition, text)))))
    }
}

/// Carried values are no part of a state. A log has its own names for a collection's objects, if it has any.
fn tells(model: &Model, source: &Source) -> bool {
    let is_collection =
        |domain: &Domain| matches!(domain, Domain::Class(id) if model.classes[*id].collection.is_some());
    match source {
        Source::Concrete(_, Shape::Carried) | Source::Near { concrete: true, .. } | Source::Into(_) => false,
        Source::Objects { variable, .. } => !is_collection(&model.variables[*variable].domain),
        Source::Computed(expr, _) => {
            !expr.variables(model).iter().any(|&id| is_collection(&model.variables[id].domain))
        }
        _ => true,
    }
}

fn is_object(model: &Model, name: &str) -> bool {
    let mut objects = model.collections().flat_map(|(class, _)| &model.classes[class].objects);
    objects.any(|&object| model.symbols[object] == name)
}

/// Words cannot stand for a number: `asks for the balance` is another event than `asks for {amount}`.
pub(super) fn is_foreign(model: &Model, pool: PoolId, text: &str) -> bool {
    let mut partitions = model.pools[pool].partitions.iter();
    !text.contains(|c: char| c.is_ascii_digit())
        && partitions.all(|partition| !partition.values.kinds().1 && model.symbols[partition.symbol] != text)
}

/// From each partition's chance to give a value. There is none if they are all 0.
fn relative_chances(chances: impl Iterator<Item = f64>) -> Option<ShownValue> {
    let chances: Vec<_> = chances.collect();
    let highest = chances.iter().copied().fold(0.0, f64::max);
    // Rounding keeps the interpretations few where every value differs.
    let bits = |chance: &f64| ((chance / highest * 1e3).round() / 1e3).to_bits();
    (highest > 0.0).then(|| ShownValue::Partitions(chances.iter().map(bits).collect()))
}

fn listed_chances(partition: &BoundPartition) -> FxHashMap<ShownValue, f64> {
    let mut chances = FxHashMap::default();
    let BoundPartition::Listed(values) = partition else { return chances };
    for value in values.iter() {
        let value = match value {
            Literal::Number(number) => ShownValue::Number(*number),
            Literal::Text(text) => ShownValue::Word(name_key(text)),
            Literal::Null => ShownValue::Word("null".into()),
        };
        *chances.entry(value).or_default() += 1.0 / values.len() as f64;
    }
    chances
}

/// The chance that a `uniform` of whole numbers gives this.
fn whole_mass(partition: &BoundPartition, text: &str) -> f64 {
    let Some(range) = partition.whole_range() else { return 0.0 };
    let within = number::parse(text).is_some_and(|value| value.is_integer() && range.contains(&value.to_integer()));
    f64::from(within) / (*range.end() as f64 - *range.start() as f64 + 1.0)
}

/// What follows the prefix of a `unique`, as an event's name spells that.
fn after_prefix<'t>(partition: &BoundPartition, text: &'t str) -> Option<&'t str> {
    let BoundPartition::Unique(prefix) = partition else { return None };
    // A space at its end is inside the value, and stays.
    text.strip_prefix(name_key(&format!("{prefix}t")).strip_suffix('t')?)
}

/// Whether a test drew it from this `unique`.
fn is_made_by(partition: &BoundPartition, text: &str) -> bool {
    after_prefix(partition, text).is_some_and(UniqueNames::is_ending)
}

fn has_form_of(partition: &BoundPartition, text: &str) -> bool {
    after_prefix(partition, text).is_some()
        || matches!(partition, BoundPartition::Pattern(pattern) if pattern.matches(text))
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
