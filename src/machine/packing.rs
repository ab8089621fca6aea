//! A state as a few words: its node, and the values of the variables that are live there.

use std::ops::RangeInclusive;

use fixedbitset::FixedBitSet;
use rustc_hash::FxHashMap;

use super::{BoundProfile, Data, Machine, Node, NodeId, Op, UNSET, binding, slots};
use crate::base::ids::TiSlice;
use crate::model::{Domain, ExprKind, Model, Source, VariableId};

#[derive(Debug)]
pub struct Packing {
    width: usize,
    node_mask: u64,
    /// For each node, its layout. Only choices and steps have one that is not empty.
    layout_of: Vec<u32>,
    layouts: Vec<Vec<Field>>,
}

#[derive(Debug)]
struct Field {
    slot: VariableId,
    word: u32,
    shift: u32,
    mask: u64,
    /// One below the least value, since 0 stands for no value.
    base: i64,
}

impl Packing {
    pub fn new(
        model: &Model,
        nodes: &TiSlice<NodeId, Node>,
        bound_profiles: &[BoundProfile],
        live: &[FixedBitSet],
    ) -> Packing {
        let ranges = ranges(model, nodes, bound_profiles);
        let node_bits = usize::BITS - nodes.len().leading_zeros();
        let mut known: FxHashMap<Vec<usize>, u32> = FxHashMap::default();
        let mut layouts = Vec::new();
        let layout_of = nodes.iter().zip(live).map(|(node, live)| {
            let slots = if matches!(node.op, Op::Choose(_) | Op::Step(_)) { live.ones().collect() } else { vec![] };
            *known.entry(slots).or_insert_with_key(|slots| {
                layouts.push(layout(slots, &ranges, node_bits));
                layouts.len() as u32 - 1
            })
        });
        let layout_of = layout_of.collect();
        let width = layouts.iter().flatten().map(|field| field.word as usize + 1).max().unwrap_or(1);
        Packing { width, node_mask: (1 << node_bits) - 1, layout_of, layouts }
    }

    #[inline]
    fn fields(&self, node: NodeId) -> &[Field] {
        &self.layouts[self.layout_of[node] as usize]
    }
}

fn layout(slots: &[usize], ranges: &[RangeInclusive<i64>], node_bits: u32) -> Vec<Field> {
    let (mut word, mut used) = (0, node_bits);
    let field = |&slot: &usize| {
        let base = ranges[slot].start() - 1;
        let bits = u64::BITS - (ranges[slot].end().wrapping_sub(base) as u64).leading_zeros();
        if used + bits > u64::BITS {
            (word, used) = (word + 1, 0);
        }
        used += bits;
        Field { slot: VariableId::new(slot), word, shift: used - bits, mask: u64::MAX >> (u64::BITS - bits), base }
    };
    slots.iter().map(field).collect()
}

/// For each slot, a range that holds its values under every profile.
fn ranges(model: &Model, nodes: &TiSlice<NodeId, Node>, bound_profiles: &[BoundProfile]) -> Vec<RangeInclusive<i64>> {
    let hull = |a: RangeInclusive<i64>, b: RangeInclusive<i64>| *a.start().min(b.start())..=*a.end().max(b.end());
    let declared = |slot: VariableId| {
        bound_profiles.iter().map(|bound_profile| bound_profile.ranges[slot].clone()).reduce(hull).unwrap_or(0..=0)
    };
    let is_undeclared =
        |slot: VariableId| model.variables.get(slot).is_some_and(|variable| matches!(variable.domain, Domain::Whole));
    // An undeclared number has no bounds, but mostly it is only ever drawn from a constant range.
    let mut ranges: Vec<_> = (0..slots(model))
        .map(VariableId::new)
        .map(|slot| if is_undeclared(slot) { 0..=0 } else { declared(slot) })
        .collect();
    let mut widen = |slot: VariableId, bounds: Option<RangeInclusive<i64>>| {
        if is_undeclared(slot) {
            ranges[slot] = hull(ranges[slot].clone(), bounds.unwrap_or(declared(slot)));
        }
    };
    for node in nodes {
        match &node.op {
            Op::Set { set, .. } => {
                if let ExprKind::Variable(variable) = set.target.kind {
                    widen(variable, None);
                }
            }
            Op::Step(step) => {
                for placeholder in &step.placeholders {
                    if let Source::Range { variable, low, high } = &placeholder.source {
                        let [low, high] =
                            [low, high].map(|bound| binding::whole_bound(bound.as_constant()?, bound.span).ok());
                        widen(*variable, low.zip(high).map(|(low, high)| low..=high));
                    }
                }
            }
            _ => {}
        }
    }
    ranges
}

impl Machine {
    /// The words in a packed state.
    pub fn width(&self) -> usize {
        self.packing.width
    }

    /// Appends the state's words.
    #[inline]
    pub fn pack(&self, node: NodeId, data: &Data, words: &mut Vec<u64>) {
        let start = words.len();
        words.resize(start + self.packing.width, 0);
        let key = &mut words[start..];
        key[0] = node.raw().into();
        for field in self.packing.fields(node) {
            let value = data.values[field.slot];
            let code = if value == UNSET { 0 } else { value.wrapping_sub(field.base) as u64 };
            key[field.word as usize] |= code << field.shift;
        }
    }

    pub fn node_of(&self, key: &[u64]) -> NodeId {
        NodeId::from_raw((key[0] & self.packing.node_mask) as u32)
    }

    /// The live slots of a state, with their values.
    #[inline]
    pub fn live(&self, key: &[u64]) -> impl Iterator<Item = (VariableId, i64)> {
        self.packing.fields(self.node_of(key)).iter().map(|field| {
            match (key[field.word as usize] >> field.shift) & field.mask {
                0 => (field.slot, UNSET),
                code => (field.slot, (code as i64).wrapping_add(field.base)),
            }
        })
    }

    /// Puts a state's live values into `data`. The other slots keep what they held, which nothing will read.
    #[inline]
    pub fn unpack(&self, key: &[u64], data: &mut Data) -> NodeId {
        self.live(key).for_each(|(slot, value)| data.values[slot] = value);
        self.node_of(key)
    }
}
