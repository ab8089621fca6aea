//! Millions of short texts, each stored once and known by a number.

use hashbrown::HashTable;
use xxhash_rust::xxh3::xxh3_64;

#[derive(Debug, Default)]
pub(super) struct Names {
    text: String,
    ends: Vec<usize>,
    /// A name's number and half of its hash, so that growing the table reads no text.
    table: HashTable<(u32, u32)>,
}

impl Names {
    pub(super) fn len(&self) -> usize {
        self.ends.len()
    }

    pub(super) fn get(&self, id: u32) -> &str {
        let start = id.checked_sub(1).map_or(0, |before| self.ends[before as usize]);
        &self.text[start..self.ends[id as usize]]
    }

    /// Gives a name a new number, even if it has one.
    pub(super) fn push(&mut self, name: &str) -> u32 {
        self.text.push_str(name);
        self.ends.push(self.text.len());
        self.ends.len() as u32 - 1
    }

    pub(super) fn intern(&mut self, name: &str) -> u32 {
        let widen = |half: u32| u64::from(half) << 32 | u64::from(half);
        let half = xxh3_64(name.as_bytes()) as u32;
        if let Some(&(id, _)) = self.table.find(widen(half), |&(id, known)| known == half && self.get(id) == name) {
            return id;
        }
        let id = self.push(name);
        self.table.insert_unique(widen(half), (id, half), |&(_, half)| widen(half));
        id
    }

    /// Frees what only [`Self::intern`] needs.
    pub(super) fn seal(&mut self) {
        self.table = HashTable::new();
    }
}
