//! What runs record of their rig, operator, firmware and so on, in words.

use crate::assess::MetaValues;
use crate::base::display::first_of;

/// The values of one key that are named.
const NAMED: usize = 10;

/// `Ana and Ben`, or `2.1 (not recorded for every test)`.
pub(super) fn values(values: &[Option<String>]) -> String {
    let recorded: Vec<&String> = values.iter().flatten().collect();
    let gap = if recorded.len() < values.len() { " (not recorded for every test)" } else { "" };
    format!("{}{gap}", first_of(&recorded, NAMED))
}

/// `key: values` for each key.
pub(super) fn items(meta: &MetaValues) -> Vec<String> {
    meta.iter().map(|(key, of_key)| format!("{key}: {}", values(of_key))).collect()
}

pub(super) fn sentence(meta: &MetaValues) -> String {
    format!("Tested with {}.", items(meta).join("; "))
}
