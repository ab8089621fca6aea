//! The partitions of pools, as a script draws from them and holds the system's values against them.

use regex_syntax::hir::{Class, Hir, HirKind};
use rustc_hash::FxHashMap;
use serde::Serialize;
use serde_json::{Value as Json, json};

use super::interned::Interned;
use crate::machine::BoundPartition;
use crate::model::Literal;
use crate::sample::{literal_json, number_json};

/// The values in one row of the table. Each of k6's users unpacks a copy of every row that it reads.
const PAGE: usize = 100;

#[derive(Default, Serialize)]
#[serde(transparent)]
pub(super) struct Partitions {
    table: Interned,
    /// By address, since a long column would take long to be written and hashed for each arc that draws from it.
    #[serde(skip)]
    known: FxHashMap<*const BoundPartition, usize>,
}

impl Partitions {
    /// Its index in the table. Its machine must last as long as the table is added to.
    pub(super) fn index(&mut self, partition: &BoundPartition) -> usize {
        *self.known.entry(partition).or_insert_with(|| {
            let row = match partition {
                BoundPartition::Listed(values) if values.len() > PAGE => {
                    let pages: Json = values.chunks(PAGE).map(|page| self.table.intern(listed(page))).collect();
                    json!({"pages": pages, "page_size": PAGE, "size": values.len()})
                }
                BoundPartition::Listed(values) => listed(values),
                BoundPartition::Drawn(distribution, arguments) => {
                    let arguments: Json = arguments.iter().map(number_json).collect();
                    let name = if partition.whole_range().is_some() { "whole" } else { distribution.name() };
                    json!({"distribution": name, "arguments": arguments})
                }
                BoundPartition::Unique(prefix) => json!({"unique": prefix}),
                BoundPartition::Pattern(it) => json!({"pattern": pattern(&it.drawn), "matches": pattern(&it.matched)}),
            };
            self.table.intern(row)
        })
    }
}

fn listed(values: &[Literal]) -> Json {
    json!({"values": values.iter().map(literal_json).collect::<Json>()})
}

/// Python and JavaScript each read a regular expression in their own way, so they get it parsed.
fn pattern(hir: &Hir) -> Json {
    let each = |parts: &[Hir]| parts.iter().map(pattern).collect::<Json>();
    match hir.kind() {
        // A model's only anchors are at the two ends, and the whole text must match anyway.
        HirKind::Empty | HirKind::Look(_) => "".into(),
        HirKind::Literal(literal) => String::from_utf8_lossy(&literal.0).into(),
        HirKind::Class(Class::Unicode(class)) => characters(class.iter().map(|it| [it.start(), it.end()])),
        HirKind::Class(Class::Bytes(class)) => characters(class.iter().map(|it| [it.start().into(), it.end().into()])),
        HirKind::Repetition(it) => json!({"repeat": pattern(&it.sub), "least": it.min, "most": it.max}),
        HirKind::Capture(group) => pattern(&group.sub),
        HirKind::Concat(parts) => json!({"sequence": each(parts)}),
        HirKind::Alternation(parts) => json!({"choices": each(parts)}),
    }
}

/// A range may span the surrogates, which are no characters.
fn characters(ranges: impl Iterator<Item = [char; 2]>) -> Json {
    let sides = ranges.flat_map(|[low, high]| [[low, high.min('\u{d7ff}')], [low.max('\u{e000}'), high]]);
    let ranges = sides.filter(|[low, high]| low <= high).map(|ends| json!(ends.map(u32::from)));
    json!({"characters": ranges.collect::<Json>()})
}
