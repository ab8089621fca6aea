//! Puts the objects of collections into an order that depends only on what they hold and how they are linked.
//!
//! No expression names an object, so states that differ only in their objects' numbers have the same figures. Any
//! order is sound, since it is a true renumbering. A better one only makes more states meet.
//!
//! Each object gets a colour from its attributes and from the variables that lead to it. Where objects link to one
//! another, colours are refined along the links, and ties are broken one at a time. That is exact for links that form
//! trees, and for most else.

use std::ops::Range;

use smallvec::{SmallVec, smallvec};

use super::{Data, UNSET};
use crate::base::ids::{TiVec, ti_vec};
use crate::model::{Domain, Model, Symbol, VariableId};

/// The objects of all collections are numbered in one row.
#[derive(Debug)]
pub(super) struct Symmetry {
    pub collections: Vec<Range<usize>>,
    /// Each object's symbol.
    pub symbols: Vec<Symbol>,
    objects: TiVec<Symbol, Option<u32>>,
    roles: TiVec<VariableId, Role>,
}

#[derive(Clone, Copy, Debug, Default)]
struct Role {
    /// The object that the variable belongs to.
    owner: Option<u32>,
    is_existence: bool,
    /// Whether it may lead to an object of a collection.
    is_link: bool,
}

type Row<T> = SmallVec<[T; 32]>;

/// A renumbering of the objects, each within its collection.
pub(super) struct Order {
    /// For each new number the old one.
    pub old: Row<u32>,
    new: Row<u32>,
}

/// An attribute of one object that leads to another.
struct Link {
    from: usize,
    to: usize,
    /// The same for that attribute of every object.
    attribute: u64,
}

impl Symmetry {
    /// There is none for a model without collections.
    pub(super) fn of(model: &Model, slots: usize) -> Option<Symmetry> {
        let mut symmetry = Symmetry {
            collections: vec![],
            symbols: vec![],
            objects: ti_vec![None; model.symbols.len()],
            roles: ti_vec![Role::default(); slots],
        };
        for (class, _) in model.collections() {
            let first = symmetry.symbols.len();
            for (object, &symbol) in (first as u32..).zip(&model.classes[class].objects) {
                symmetry.objects[symbol] = Some(object);
                symmetry.symbols.push(symbol);
            }
            for (row, variables) in model.rows_of(class).enumerate() {
                for (object, &variable) in (first as u32..).zip(variables) {
                    symmetry.roles[variable] = Role { owner: Some(object), is_existence: row == 0, is_link: false };
                }
            }
            symmetry.collections.push(first..symmetry.symbols.len());
        }
        for (id, variable) in model.variables.iter_enumerated() {
            symmetry.roles[id].is_link =
                matches!(variable.domain, Domain::Class(class) if model.classes[class].collection.is_some());
        }
        (!symmetry.symbols.is_empty()).then_some(symmetry)
    }

    /// The object that a link's value is.
    pub(super) fn object(&self, value: i64) -> Option<usize> {
        Some((*self.objects.raw.get(usize::try_from(value).ok()?)?)? as usize)
    }

    /// The object whose existence a variable tells.
    pub(super) fn existing(&self, variable: VariableId) -> Option<usize> {
        let Role { owner, is_existence, .. } = self.roles[variable];
        owner.filter(|_| is_existence).map(|object| object as usize)
    }

    /// `kept` are the variables that count, in order, each with whether only its having a value does.
    ///
    /// Those that exist come first, so a collection never needs more room than its capacity.
    pub(super) fn order(&self, kept: impl Iterator<Item = (VariableId, bool)>, data: &Data) -> Order {
        let size = self.symbols.len();
        let mut colours: Row<u64> = smallvec![0; size];
        let mut is_absent: Row<bool> = smallvec![false; size];
        let mut links: SmallVec<[Link; 16]> = SmallVec::new();
        for (slot, stands_in) in kept {
            let Role { owner, is_existence, is_link } = self.roles[slot];
            let value = data.values[slot];
            let target = if is_link && !stands_in { self.object(value) } else { None };
            match (owner.map(|owner| owner as usize), target) {
                (Some(from), Some(to)) => {
                    links.push(Link { from, to, attribute: (slot.index() as u64).wrapping_sub(from as u64) });
                    colours[from] = mix(colours[from], u64::MAX);
                }
                (Some(owner), None) => {
                    is_absent[owner] |= is_existence && value == 0;
                    colours[owner] =
                        mix(colours[owner], if stands_in { (value != UNSET).into() } else { value as u64 });
                }
                (None, Some(to)) => colours[to] = mix(colours[to], !(slot.index() as u64 + 1)),
                (None, None) => {}
            }
        }
        if !links.is_empty() {
            tell_apart(&mut colours, &links);
        }
        // One word sorts fastest: whether it is absent, most of its colour, and its number.
        let key = |object: usize| u64::from(is_absent[object]) << 63 | colours[object] >> 25 << 24 | object as u64;
        let mut keys: Row<u64> = (0..size).map(key).collect();
        for collection in &self.collections {
            keys[collection.clone()].sort_unstable();
        }
        let old: Row<u32> = keys.iter().map(|key| *key as u32 & 0xff_ffff).collect();
        let mut new: Row<u32> = smallvec![0; size];
        for (number, &object) in (0..).zip(&old) {
            new[object as usize] = number;
        }
        Order { old, new }
    }

    /// What a variable holds once the objects are renumbered.
    #[inline]
    pub(super) fn value(&self, slot: VariableId, data: &Data, order: &Order) -> i64 {
        let Role { owner, is_link, .. } = self.roles[slot];
        let source = owner.map_or(slot.index(), |new| slot.index() + order.old[new as usize] as usize - new as usize);
        let value = data.values.raw[source];
        match is_link.then(|| self.object(value)).flatten() {
            Some(object) => self.symbols[order.new[object] as usize].value(),
            None => value,
        }
    }
}

/// Refines the colours until every object that a link leads to has its own.
fn tell_apart(colours: &mut Row<u64>, links: &[Link]) {
    let mut targets: Row<usize> = links.iter().map(|link| link.to).collect();
    targets.sort_unstable();
    targets.dedup();
    loop {
        refine(colours, links);
        let mut by_colour = targets.clone();
        by_colour.sort_by_key(|&object| colours[object]);
        let Some(tied) = by_colour.windows(2).find(|pair| colours[pair[0]] == colours[pair[1]]) else { return };
        colours[tied[0]] = mix(colours[tied[0]], 1);
    }
}

fn refine(colours: &mut Row<u64>, links: &[Link]) {
    let kinds = |colours: &Row<u64>| {
        let mut sorted = colours.clone();
        sorted.sort_unstable();
        sorted.chunk_by(|a, b| a == b).count()
    };
    let mut before = kinds(colours);
    loop {
        // A sum does not depend on the order of the links.
        let mut neighbours: Row<u64> = smallvec![0; colours.len()];
        for &Link { from, to, attribute } in links {
            neighbours[from] = neighbours[from].wrapping_add(mix(colours[to], attribute));
            neighbours[to] = neighbours[to].wrapping_add(mix(colours[from], !attribute));
        }
        for (colour, neighbours) in colours.iter_mut().zip(neighbours) {
            *colour = mix(*colour, neighbours);
        }
        let after = kinds(colours);
        if after <= std::mem::replace(&mut before, after) {
            return;
        }
    }
}

/// A step of a hash. It is the same on any computer, so the chain is too.
#[inline]
fn mix(colour: u64, value: u64) -> u64 {
    let mixed =
        (colour.rotate_left(23) ^ value).wrapping_add(0x9e37_79b9_7f4a_7c15).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    mixed ^ (mixed >> 29)
}
