//! A table of JSON values in which each is kept once, so that a script can refer to it by its index.

use indexmap::IndexSet;
use serde::{Serialize, Serializer};
use serde_json::Value as Json;

#[derive(Default)]
pub(super) struct Interned(IndexSet<Json>);

impl Interned {
    pub(super) fn intern(&mut self, value: Json) -> usize {
        self.0.insert_full(value).0
    }
}

impl Serialize for Interned {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.collect_seq(&self.0)
    }
}
