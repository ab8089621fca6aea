//! Counts the ways in which interrupts stand inside one another, where the chain does not fit.
//!
//! The place of an interrupt tells which other one it came in. So the places do not all combine, as data may.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashSet;

use crate::model::{FlowId, Model, Strand, VariableId};

pub(super) struct Nesting {
    /// The lowest priority first, which is from the outside in.
    layers: Vec<Layer>,
    /// The layer of each interrupt's position.
    layer_of: BTreeMap<VariableId, usize>,
}

struct Layer {
    flow: FlowId,
    position: VariableId,
    /// Each place that it was seen to come at, with the layer of the interrupt which that place is in.
    places: BTreeSet<(i64, Option<usize>)>,
}

impl Nesting {
    pub(super) fn new(model: &Model) -> Nesting {
        let mut interrupts = Vec::from_iter(&model.interrupts);
        interrupts.sort_by_key(|interrupt| interrupt.priority);
        let layers =
            interrupts.iter().map(|it| Layer { flow: it.flow, position: it.position, places: BTreeSet::new() });
        Nesting { layers: layers.collect(), layer_of: interrupts.iter().map(|it| it.position).zip(0..).collect() }
    }

    pub(super) fn is_position(&self, variable: VariableId) -> bool {
        self.layer_of.contains_key(&variable)
    }

    /// Takes in the values of one state.
    pub(super) fn note(&mut self, values: impl Iterator<Item = (VariableId, i64)>) {
        let under_way = values.filter_map(|(variable, place)| Some((*self.layer_of.get(&variable)?, place)));
        let mut outer = None;
        for (layer, place) in BTreeMap::from_iter(under_way) {
            self.layers[layer].places.insert((place, outer.replace(layer)));
        }
    }

    /// At a node of this strand. The places of a position that has no `values` there are not told apart.
    pub(super) fn ways(&self, strand: Strand, values: &BTreeMap<VariableId, FxHashSet<i64>>) -> f64 {
        let (mut ways, mut most) = (Vec::<f64>::new(), 1.0_f64);
        for Layer { flow, position, places } in &self.layers {
            let (seen, is_innermost) = (values.get(position), strand == Strand::Interrupt(*flow));
            // Few uses go deep, so an outer one counts with the places that it was seen to have at any node.
            let here = places.iter().filter(|(place, _)| !is_innermost || seen.is_none_or(|seen| seen.contains(place)));
            let apart = BTreeSet::from_iter(here.map(|&(place, outer)| (seen.map(|_| place), outer)));
            let own = apart.iter().map(|(_, outer)| outer.map_or(1.0, |outer| ways[outer])).sum();
            if seen.is_some() || is_innermost {
                most = most.max(own);
            }
            ways.push(own);
        }
        most
    }
}
