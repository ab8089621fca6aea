//! A state as a few words: its node, and the values of the variables that are kept there.
//!
//! Two states pack alike exactly if they agree on those. Keys can be read only by the packing that wrote them.

use std::ops::RangeInclusive;

use rustc_hash::FxHashMap;

use super::bound_profile::whole_bound;
use super::symmetry::{Order, Symmetry};
use super::{BoundProfile, Data, Node, NodeId, Op, UNSET, slots};
use crate::base::ids::{TiSlice, TiVec};
use crate::model::{Domain, Expr, ExprKind, Model, Source, VariableId};

/// The default has no words. It is for a chain that no machine built.
#[derive(Debug, Default)]
pub struct Packing {
    width: usize,
    node_mask: u64,
    /// For each node, its layout. Only choices and steps have one that is not empty.
    layout_of: TiVec<NodeId, u32>,
    layouts: Vec<Vec<Field>>,
    /// For each layout, the carried variables that are still to be read.
    carried: Vec<Vec<VariableId>>,
    /// With it, states pack alike also where they differ only in their objects' numbers.
    symmetry: Option<Symmetry>,
}

/// Reads one variable from the keys of one node.
#[derive(Clone, Copy)]
pub struct Reader<'p>(&'p Field);

impl Reader<'_> {
    #[inline]
    pub fn read(self, key: &[u64]) -> i64 {
        self.0.read(key)
    }
}

/// Where one variable lies in a key.
#[derive(Clone, Debug)]
struct Field {
    slot: VariableId,
    word: u32,
    shift: u32,
    mask: u64,
    /// One below the least value, since 0 stands for no value.
    base: i64,
    /// Whether it tells only that there is a value, and reads as any one.
    stands_in: bool,
    /// Its values, and one for none.
    codes: f64,
}

/// A variable that a state keeps. Where it keeps only that there is a value, this has the one to read in its place.
pub(super) type Kept = (VariableId, Option<i64>);

type Ranges = TiVec<VariableId, RangeInclusive<i64>>;

impl Packing {
    /// `kept` gives, for a node, the variables that a state at that node keeps. Of carried ones it keeps nothing, or
    /// with `keeps_presence` whether they have a value.
    pub(super) fn new(
        model: &Model,
        nodes: &TiSlice<NodeId, Node>,
        bound_profiles: &[BoundProfile],
        keeps_presence: bool,
        kept: impl Fn(NodeId) -> Vec<Kept>,
    ) -> Packing {
        let ranges = ranges(model, nodes, bound_profiles);
        let node_bits = usize::BITS - nodes.len().leading_zeros();
        let mut known: FxHashMap<Vec<Kept>, u32> = FxHashMap::default();
        let (mut layouts, mut carried) = (Vec::new(), Vec::new());
        let is_carried = |slot: &VariableId| model.variables.get(*slot).is_some_and(|it| it.domain.is_carried());
        let mut layout_of = TiVec::with_capacity(nodes.len());
        for (id, node) in nodes.iter_enumerated() {
            let is_state = matches!(node.op, Op::Choose(_) | Op::Step(_));
            let slots = if is_state { kept(id) } else { vec![] };
            let index = known.entry(slots).or_insert_with_key(|slots| {
                let packed: Vec<Kept> =
                    slots.iter().copied().filter(|(slot, _)| keeps_presence || !is_carried(slot)).collect();
                layouts.push(layout(&packed, &ranges, node_bits));
                carried.push(slots.iter().map(|(slot, _)| *slot).filter(is_carried).collect());
                layouts.len() as u32 - 1
            });
            layout_of.push(*index);
        }
        let width = layouts.iter().flatten().map(|field| field.word as usize + 1).max().unwrap_or(1);
        Packing { width, node_mask: (1 << node_bits) - 1, layout_of, layouts, carried, symmetry: None }
    }

    pub(super) fn with_symmetry(&self, symmetry: Symmetry) -> Packing {
        let (layout_of, layouts, carried) = (self.layout_of.clone(), self.layouts.clone(), self.carried.clone());
        Packing { layout_of, layouts, carried, symmetry: Some(symmetry), ..*self }
    }

    pub(super) fn symmetry(&self) -> Option<&Symmetry> {
        self.symmetry.as_ref()
    }

    /// The order in which a state packs its objects.
    pub(super) fn order(&self, symmetry: &Symmetry, node: NodeId, data: &Data) -> Order {
        symmetry.order(self.fields(node).iter().map(|field| (field.slot, field.stands_in)), data)
    }

    /// For each object that a state packs, the number that it had. There is none unless it sorts them.
    pub fn renumbering(&self, node: NodeId, data: &Data) -> Option<impl PartialEq + use<>> {
        self.symmetry.as_ref().map(|symmetry| self.order(symmetry, node, data).old)
    }

    /// The carried variables that a use which stands at this node may still read.
    pub fn carried(&self, node: NodeId) -> &[VariableId] {
        &self.carried[self.layout_of[node] as usize]
    }

    /// The words in a packed state.
    #[inline]
    pub fn width(&self) -> usize {
        self.width
    }

    /// How many nodes the program has.
    pub fn nodes(&self) -> usize {
        self.layout_of.len()
    }

    /// The states at a node, if the variables that it keeps came in every combination. Traced points add none.
    pub fn most_states(&self, model: &Model, node: NodeId) -> f64 {
        self.fields(node)
            .iter()
            .filter(|field| field.slot.index() < model.variables.len())
            .map(|field| field.codes)
            .product()
    }

    /// Appends the state's words.
    #[inline]
    pub fn pack(&self, node: NodeId, data: &Data, words: &mut Vec<u64>) {
        match &self.symmetry {
            None => self.pack_values(node, |slot| data.values[slot], words),
            Some(symmetry) => self.pack_in_order(symmetry, node, data, words),
        }
    }

    #[inline(never)]
    fn pack_in_order(&self, symmetry: &Symmetry, node: NodeId, data: &Data, words: &mut Vec<u64>) {
        let order = self.order(symmetry, node, data);
        self.pack_values(node, |slot| symmetry.value(slot, data, &order), words);
    }

    #[inline]
    fn pack_values(&self, node: NodeId, value: impl Fn(VariableId) -> i64, words: &mut Vec<u64>) {
        let end = words.len() + self.width;
        let mut index = 0;
        let mut word = node.raw().into();
        for field in self.fields(node) {
            if field.word != index {
                words.push(std::mem::take(&mut word));
                index = field.word;
            }
            word |= field.code(value(field.slot)) << field.shift;
        }
        words.push(word);
        while words.len() < end {
            words.push(0);
        }
    }

    #[inline]
    pub fn node_of(&self, key: &[u64]) -> NodeId {
        NodeId::from_raw((key[0] & self.node_mask) as u32)
    }

    /// The slots that a state keeps, with their values.
    #[inline]
    pub fn live(&self, key: &[u64]) -> impl Iterator<Item = (VariableId, i64)> {
        self.fields(self.node_of(key)).iter().map(|field| (field.slot, field.read(key)))
    }

    /// There is none unless the states of the node keep the variable's value.
    pub fn reader(&self, node: NodeId, slot: VariableId) -> Option<Reader<'_>> {
        let fields = self.fields(node);
        let field = &fields[fields.binary_search_by_key(&slot, |field| field.slot).ok()?];
        (!field.stands_in).then_some(Reader(field))
    }

    /// Whether a state keeps of this variable only that it has a value.
    pub fn stands_in(&self, key: &[u64], slot: VariableId) -> bool {
        self.fields(self.node_of(key)).iter().any(|field| field.slot == slot && field.stands_in)
    }

    /// Puts the values that a state keeps into `data`. The other slots are left as they were.
    #[inline]
    pub fn unpack(&self, key: &[u64], data: &mut Data) -> NodeId {
        for (slot, value) in self.live(key) {
            data.values[slot] = value;
        }
        self.node_of(key)
    }

    #[inline]
    fn fields(&self, node: NodeId) -> &[Field] {
        &self.layouts[self.layout_of[node] as usize]
    }
}

impl Field {
    #[inline]
    fn code(&self, value: i64) -> u64 {
        // Any value is 1 in the one bit of a stand-in.
        if value == UNSET { 0 } else { (value.wrapping_sub(self.base) as u64 & self.mask) | u64::from(self.stands_in) }
    }

    #[inline]
    fn read(&self, key: &[u64]) -> i64 {
        match (key[self.word as usize] >> self.shift) & self.mask {
            0 => UNSET,
            code => (code as i64).wrapping_add(self.base),
        }
    }
}

/// Places the slots one after another, behind the node's bits. No field spans two words.
fn layout(slots: &[Kept], ranges: &Ranges, node_bits: u32) -> Vec<Field> {
    let mut fields = Vec::with_capacity(slots.len());
    let mut word = 0;
    let mut used = node_bits;
    for &(slot, stand_in) in slots {
        let range = stand_in.map_or(ranges[slot].clone(), |value| value..=value);
        let base = range.start() - 1;
        let highest = range.end().wrapping_sub(base) as u64;
        let bits = u64::BITS - highest.leading_zeros();
        if used + bits > u64::BITS {
            word += 1;
            used = 0;
        }
        let mask = u64::MAX >> (u64::BITS - bits);
        fields.push(Field {
            slot,
            word,
            shift: used,
            mask,
            base,
            stands_in: stand_in.is_some(),
            codes: highest as f64 + 1.0,
        });
        used += bits;
    }
    fields
}

/// For each slot, a range that holds its values under every profile.
fn ranges(model: &Model, nodes: &TiSlice<NodeId, Node>, bound_profiles: &[BoundProfile]) -> Ranges {
    let declared = |slot: VariableId| {
        bound_profiles.iter().map(|bound_profile| bound_profile.ranges[slot].clone()).reduce(hull).unwrap_or(0..=0)
    };
    let is_undeclared = |slot: VariableId| {
        model.variables.get(slot).is_some_and(|variable| matches!(variable.domain, Domain::Whole | Domain::Site(_)))
    };
    // An undeclared number has no bounds, but mostly it is only ever drawn from a constant range. A place is only reset.
    let mut ranges: Ranges = (0..slots(model))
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
            Op::Reset { variable, value, .. } if *value != UNSET => widen(*variable, Some(*value..=*value)),
            Op::Set { set, .. } => {
                if let ExprKind::Variable(variable) = set.target.kind {
                    widen(variable, None);
                }
            }
            Op::Step(step) => {
                for placeholder in &step.placeholders {
                    if let Source::Range { variable, low, high } = &placeholder.source {
                        widen(*variable, constant_range(low, high));
                    }
                }
            }
            _ => {}
        }
    }
    ranges
}

fn constant_range(low: &Expr, high: &Expr) -> Option<RangeInclusive<i64>> {
    let constant = |bound: &Expr| whole_bound(bound.as_constant()?, bound.span).ok();
    Some(constant(low)?..=constant(high)?)
}

/// The least range that holds both.
fn hull(a: RangeInclusive<i64>, b: RangeInclusive<i64>) -> RangeInclusive<i64> {
    *a.start().min(b.start())..=*a.end().max(b.end())
}
