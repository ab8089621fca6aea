//! Finds the ids of tests in the names and cells that runners and testers write.

use std::sync::LazyLock;

use regex_lite::Regex;

/// A name that must be an identifier has an underscore for the dash.
static ID: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?i)T(\d{6,})[-_]([0-9a-f]{6})").expect("the pattern is valid"));

/// The ids of tests in a text, as they are written in a suite.
pub(super) fn ids_in(text: &str) -> Vec<String> {
    let mut ids: Vec<String> =
        ID.captures_iter(text).map(|found| format!("T{}-{}", &found[1], found[2].to_ascii_lowercase())).collect();
    ids.dedup();
    ids
}
