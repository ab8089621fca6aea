//! Numbers packed states in the order in which they are first seen.
//!
//! A large table is slow only in waiting for memory. This one is open-addressed so that a batch of lookups can
//! touch its slots first, and wait for all of them at once.

use super::StateId;

const EMPTY: StateId = StateId::MAX;

pub(super) struct States {
    width: usize,
    pub keys: Vec<u64>,
    slots: Vec<StateId>,
    /// How far to shift a hash to get a slot.
    shift: u32,
}

impl States {
    pub(super) fn new(width: usize) -> States {
        States { width, keys: Vec::new(), slots: vec![EMPTY; 1 << 10], shift: u64::BITS - 10 }
    }

    pub(super) fn len(&self) -> usize {
        self.keys.len() / self.width
    }

    /// Frees the table.
    pub(super) fn into_keys(self) -> Vec<u64> {
        self.keys
    }

    /// The slot at which the search for a key begins.
    #[inline]
    fn home(&self, key: &[u64]) -> usize {
        let mix = |hash: u64, word: &u64| {
            let product = u128::from(hash ^ word) * 0x9e37_79b9_7f4a_7c15;
            (product as u64 ^ (product >> 64) as u64).wrapping_mul(0xd6e8_feb8_6659_fd93)
        };
        (key.iter().fold(0x243f_6a88_85a3_08d3, mix) >> self.shift) as usize
    }

    /// Appends the number of each state in `keys` to `ids`.
    pub(super) fn number(&mut self, keys: &[u64], ids: &mut Vec<StateId>) {
        let mut next = self.len();
        for batch in keys.chunks(64 * self.width) {
            if 2 * (next + 64) > self.slots.len() {
                self.grow();
            }
            let mut homes = [0; 64];
            let mut touched = 0;
            for (home, key) in homes.iter_mut().zip(batch.chunks_exact(self.width)) {
                *home = self.home(key);
                touched ^= self.slots[*home];
            }
            std::hint::black_box(touched);
            for (mut slot, key) in homes.into_iter().zip(batch.chunks_exact(self.width)) {
                let is_key = |id: StateId| self.keys[id as usize * self.width..].iter().zip(key).all(|(a, b)| a == b);
                while self.slots[slot] != EMPTY && !is_key(self.slots[slot]) {
                    slot = (slot + 1) & (self.slots.len() - 1);
                }
                if self.slots[slot] == EMPTY {
                    self.slots[slot] = next as StateId;
                    self.keys.extend_from_slice(key);
                    next += 1;
                }
                ids.push(self.slots[slot]);
            }
        }
    }

    fn grow(&mut self) {
        let size = self.slots.len() * 4;
        // The old table is freed first, so that both are never held at once.
        self.slots = Vec::new();
        self.slots.resize(size, EMPTY);
        self.shift -= 2;
        for (id, key) in self.keys.chunks_exact(self.width).enumerate() {
            let mut slot = self.home(key);
            while self.slots[slot] != EMPTY {
                slot = (slot + 1) & (size - 1);
            }
            self.slots[slot] = id as StateId;
        }
    }
}
