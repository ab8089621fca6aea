//! Where a chain's labels tell less than its steps do, and whether one path alone has led to a step.

use std::hash::{DefaultHasher, Hash, Hasher};

use rustc_hash::FxHashMap;

use super::{Chain, LabelId};
use crate::base::ids::TiVec;
use crate::machine::{Label, Machine, Mark, Value, is_veiled};
use crate::model::{Source, StepId};

/// The paths from the latest step to the next. Those that differ only in their profile count as one.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Trail {
    #[default]
    None,
    /// With its hash.
    One(u64),
    Several,
}

impl Trail {
    pub(super) const START: Trail = Trail::One(0);

    pub(super) fn join(self, other: Trail) -> Trail {
        match (self, other) {
            (Trail::None, only) | (only, Trail::None) => only,
            _ if self == other => self,
            _ => Trail::Several,
        }
    }
}

pub(super) struct Veils<'c> {
    chain: &'c Chain,
    /// The steps that may show other values under one label.
    pub veiled: TiVec<StepId, bool>,
    pub drawing: TiVec<StepId, bool>,
    /// For each label, the first that differs from it only in objects that the chain does not tell apart.
    pub without_objects: TiVec<LabelId, LabelId>,
    /// Whether the profiles of one path may have its objects in different orders.
    compares_data: bool,
}

impl<'c> Veils<'c> {
    /// `machine` is the one that the chain was built from.
    pub(super) fn of(chain: &'c Chain, machine: &Machine) -> Option<Self> {
        if !machine.has_veils() {
            return None;
        }
        let model = &*machine.model;
        let has_orders = machine.is_sliced() && model.collections().next().is_some();
        let is_object =
            |value: &Value| has_orders && matches!(value, Value::Symbol(name) if model.collection_of(*name).is_some());
        let mut veiled = machine.steps_with(is_veiled);
        for (step, _) in machine.left_out() {
            veiled[step] = true;
        }
        let mut first = FxHashMap::default();
        let mut without_objects = TiVec::new();
        for (id, label) in chain.labels.iter_enumerated() {
            veiled[label.step] |= label.values.iter().any(is_object);
            let values = label.values.iter().map(|value| if is_object(value) { Value::Any } else { value.clone() });
            without_objects.push(*first.entry(Label { values: values.collect(), ..*label }).or_insert(id));
        }
        let drawing = machine.steps_with(|source: &Source| source.drawn().is_some());
        let compares_data = has_orders && machine.bound_profiles.len() > 1;
        Some(Veils { chain, veiled, drawing, without_objects, compares_data })
    }

    /// The trail after the arc with this index, or up to its step.
    pub(super) fn along(&self, trail: Trail, arc: usize) -> Trail {
        let Trail::One(before) = trail else { return trail };
        let mut hasher = DefaultHasher::new();
        before.hash(&mut hasher);
        let marks = self.chain.marks(&self.chain.arcs[arc]).iter().take_while(|mark| !matches!(mark, Mark::Step(_)));
        marks.filter(|mark| !matches!(mark, Mark::Profile(_))).for_each(|mark| mark.hash(&mut hasher));
        if self.compares_data {
            self.chain.live(self.chain.source(arc)).for_each(|held| held.hash(&mut hasher));
        }
        Trail::One(hasher.finish())
    }
}
