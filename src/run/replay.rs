//! The saved test of a failure: a suite of one test, which supports no claim.

use std::io::BufRead;
use std::sync::LazyLock;

use regex_lite::Regex;

use super::adapter::Adapter;
use super::failure::Cause;
use super::player::Player;
use super::script::play;
use crate::base::diagnostic::Diagnostic;
use crate::base::fingerprint::fingerprint;
use crate::suite::{Catalog, Header, Reader, StepIndex, Strategy, Test, Trailer, split_id, test_id};

/// How a unique value ends: its test, its count, and a tag.
static UNIQUE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(t\d[a-z0-9]*\dx)[0-9a-f]{6}").expect("the pattern is valid"));

/// The file's content. Its id has a tag of its own, so that its result is never taken for that of a test of the run.
pub fn saved_suite(run: &Header, test: &Test, name: &str) -> String {
    let tag = fingerprint(&(&run.tag, name), 3);
    let test = Test { id: test_id(split_id(&test.id).map_or(1, |(number, _)| number), &tag), ..test.clone() };
    let header = Header {
        strategy: Strategy::Replay,
        tag,
        through: None,
        condition: None,
        time: None,
        plan: None,
        shard: None,
        strata: None,
        chain: None,
        ..run.clone()
    };
    let steps = test.steps.len() as u64;
    let trailer = Trailer { end: true, tests: 1, steps, cost: None, coverage: Default::default() };
    format!("{}\n{}\n{}\n", serde_json::json!(header), serde_json::json!(test), serde_json::json!(trailer))
}

/// The test of such a file.
pub fn saved_test(suite: impl BufRead) -> Option<Test<'static>> {
    Reader::open(suite).ok()?.1.next_test().ok()?
}

/// The test with unique values that no system has been sent. One that remembers the old ones would refuse them.
pub fn renewed(test: Test<'static>, catalog: &Catalog) -> Test<'static> {
    if !catalog.pools.iter().flat_map(|pool| &pool.partitions).any(|partition| partition.values.contains("unique")) {
        return test;
    }
    let ending = format!("${{1}}{:06x}", rand::random::<u32>() >> 8);
    serde_json::from_str(&UNIQUE.replace_all(&serde_json::json!(test).to_string(), ending)).unwrap_or(test)
}

/// Plays a saved test once, and gives what it came to.
pub fn replay(test: &Test<'static>, catalog: &Catalog, adapter: &mut dyn Adapter) -> Result<Cause, Diagnostic> {
    let test = renewed(test.clone(), catalog);
    Ok(Cause::of(&play(Player::new(adapter, catalog), test, &StepIndex::new(catalog), None)?.record))
}
