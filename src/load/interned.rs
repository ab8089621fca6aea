//! A table of JSON values in which each is kept once, so that a script can refer to it by its index.

use indexmap::IndexSet;
use serde::{Serialize, Serializer};
use serde_json::{Value as Json, json};

use crate::machine::BoundPartition;
use crate::sample::{literal_json, number_json};

#[derive(Default)]
pub(super) struct Interned(IndexSet<Json>);

impl Interned {
    pub(super) fn intern(&mut self, value: Json) -> usize {
        self.0.insert_full(value).0
    }

    /// Interns a partition as a script draws from it.
    pub(super) fn partition(&mut self, partition: &BoundPartition) -> usize {
        self.intern(match partition {
            BoundPartition::Listed(values) => json!({"values": values.iter().map(literal_json).collect::<Json>()}),
            BoundPartition::Drawn(distribution, arguments) => {
                let arguments: Json = arguments.iter().map(number_json).collect();
                let name = if partition.whole_range().is_some() { "whole" } else { distribution.name() };
                json!({"distribution": name, "arguments": arguments})
            }
            _ => todo!("TODO(load)"),
        })
    }
}

impl Serialize for Interned {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.collect_seq(&self.0)
    }
}
