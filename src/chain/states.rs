//! Numbers packed states in the order in which they are first seen.
//!
//! A large table is slow only in waiting for memory. This one is open-addressed so that a batch of lookups can
//! touch its slots first, and wait for all of them at once. The bits that a number leaves free in its slot hold more
//! of the hash, so that the key of another state is seldom fetched.

use super::StateId;

const EMPTY: StateId = StateId::MAX;

/// It has cache lines of its own, since another core works beside the one that writes it.
#[repr(align(128))]
pub(super) struct States {
    width: usize,
    pub keys: Vec<u64>,
    slots: Vec<StateId>,
    /// The numbers of the latest keys.
    ids: Vec<StateId>,
    /// How far to shift a hash to get a slot.
    shift: u32,
}

impl States {
    pub(super) fn new(width: usize) -> States {
        States { width, keys: Vec::new(), ids: Vec::new(), slots: vec![EMPTY; 1 << 10], shift: u64::BITS - 10 }
    }

    pub(super) fn len(&self) -> usize {
        self.keys.len() / self.width
    }

    /// Frees the table.
    pub(super) fn into_keys(self) -> Vec<u64> {
        self.keys
    }

    /// The slot at which the search for a key begins, and the bits that its slot has above its number.
    #[inline]
    fn home(&self, key: &[u64]) -> (usize, u32) {
        let mix = |hash: u64, word: &u64| {
            let product = u128::from(hash ^ word) * 0x9e37_79b9_7f4a_7c15;
            (product as u64 ^ (product >> 64) as u64).wrapping_mul(0xd6e8_feb8_6659_fd93)
        };
        let hash = key.iter().fold(0x243f_6a88_85a3_08d3, mix);
        ((hash >> self.shift) as usize, ((hash >> u32::BITS) << (u64::BITS - self.shift)) as u32)
    }

    /// The number of each state in `keys`.
    pub(super) fn number(&mut self, keys: &[u64]) -> &[StateId] {
        self.ids.clear();
        let mut next = self.len();
        for batch in keys.chunks(64 * self.width) {
            if 2 * (next + 64) > self.slots.len() {
                self.grow();
            }
            let number_bits = (self.slots.len() - 1) as u32;
            let homes = self.touch(batch);
            for ((mut slot, tag), key) in homes.into_iter().zip(batch.chunks_exact(self.width)) {
                let is_key = |held: u32| {
                    let known = || self.keys[(held & number_bits) as usize * self.width..].iter();
                    held & !number_bits == tag && known().zip(key).all(|(a, b)| a == b)
                };
                while self.slots[slot] != EMPTY && !is_key(self.slots[slot]) {
                    slot = (slot + 1) & (self.slots.len() - 1);
                }
                if self.slots[slot] == EMPTY {
                    self.slots[slot] = tag | next as StateId;
                    self.keys.extend(key.iter().copied());
                    next += 1;
                }
                self.ids.push(self.slots[slot] & number_bits);
            }
        }
        &self.ids
    }

    /// The homes of up to 64 keys, whose slots are then at hand.
    #[inline]
    fn touch(&self, keys: &[u64]) -> [(usize, u32); 64] {
        let mut homes = [(0, 0); 64];
        let mut touched = 0;
        for (home, key) in homes.iter_mut().zip(keys.chunks_exact(self.width)) {
            *home = self.home(key);
            touched ^= self.slots[home.0];
        }
        std::hint::black_box(touched);
        homes
    }

    fn grow(&mut self) {
        let size = self.slots.len() * 4;
        // The old table is freed first, so that both are never held at once.
        self.slots = Vec::new();
        self.slots.resize(size, EMPTY);
        self.shift -= 2;
        for (batch, first) in self.keys.chunks(64 * self.width).zip((0..).step_by(64)) {
            for ((mut slot, tag), id) in self.touch(batch).into_iter().take(batch.len() / self.width).zip(first..) {
                while self.slots[slot] != EMPTY {
                    slot = (slot + 1) & (size - 1);
                }
                self.slots[slot] = tag | id;
            }
        }
    }
}
