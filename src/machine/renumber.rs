//! Gives the objects in a chain's path the numbers that they have in a use.
//!
//! A chain that does not tell objects apart renumbers them at every state. A walk that does the same follows the path
//! exactly, and remembers which object is which.

use super::symmetry::{Order, Symmetry};
use super::{Data, Machine, Packing, Script, Value, Walk};

struct Numbers<'s> {
    symmetry: &'s Symmetry,
    /// For each object of the walk, its number in the use.
    in_use: Vec<usize>,
    /// For each number in the use, whether an object has it.
    is_taken: Vec<bool>,
}

impl Packing {
    /// Puts a walk's objects into the order in which its state would pack them.
    pub fn renumber(&self, walk: &mut Walk) {
        if let Some(symmetry) = self.symmetry() {
            let order = self.order(symmetry, walk.node, &walk.data);
            symmetry.renumber(&mut walk.data, &order);
        }
    }
}

impl Symmetry {
    fn renumber(&self, data: &mut Data, order: &Order) {
        data.values = data.values.keys().map(|slot| self.value(slot, data, order)).collect();
    }
}

impl Script {
    /// `packing` is that of the chain, and `ends` tells after how many marks the path is at each of its states.
    pub fn renumbered(self, machine: &Machine, packing: &Packing, ends: &[usize]) -> Script {
        let Some(symmetry) = packing.symmetry() else { return self };
        let size = symmetry.symbols.len();
        let mut numbers = Numbers { symmetry, in_use: (0..size).collect(), is_taken: vec![false; size] };
        let mut renumbered = self.clone();
        let mut script = self;
        let mut walk = Walk::new(machine);
        walk.data = walk.data.with_undo_log();
        let mut ends = ends.iter().peekable();
        let mut steps = Vec::new();
        while walk.settle().is_ok() {
            numbers.follow(&mut walk.data);
            if ends.next_if_eq(&&walk.marks.len()).is_some() {
                let order = packing.order(symmetry, walk.node, &walk.data);
                symmetry.renumber(&mut walk.data, &order);
                numbers.in_use = order.old.iter().map(|&old| numbers.in_use[old as usize]).collect();
            }
            if let Some(label) = renumbered.labels.get_mut(steps.len()).filter(|_| walk.step().is_some()) {
                for value in &mut label.values {
                    numbers.translate(value);
                }
            }
            if !script.advance(&mut walk, &mut steps).unwrap_or(false) {
                break;
            }
        }
        renumbered
    }
}

impl Numbers<'_> {
    /// Notes the objects that were made and removed since it last looked. A new one gets the lowest free number.
    fn follow(&mut self, data: &mut Data) {
        for (variable, before) in data.take_undo_log() {
            let Some(object) = self.symmetry.existing(variable) else { continue };
            if before == 1 {
                self.is_taken[self.in_use[object]] = false;
            } else if before == 0
                && let Some(own) = self.symmetry.collections.iter().find(|objects| objects.contains(&object))
                && let Some(other) =
                    own.clone().filter(|&it| !self.is_taken[self.in_use[it]]).min_by_key(|&it| self.in_use[it])
            {
                self.in_use.swap(object, other);
                self.is_taken[self.in_use[object]] = true;
            }
        }
    }

    fn translate(&self, value: &mut Value) {
        if let Value::Symbol(symbol) = value
            && let Some(object) = self.symmetry.object(symbol.value())
        {
            *symbol = self.symmetry.symbols[self.in_use[object]];
        }
    }
}
