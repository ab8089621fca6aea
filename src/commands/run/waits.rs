//! How long the steps with `eventually` took to come right, over the tests of a run.

use std::collections::BTreeMap;

use crate::base::display::{count, counted, spelled_out, time_span};
use crate::suite::{Catalog, Wait};

/// By each step's index in the catalog.
#[derive(Default)]
pub(super) struct Waits(BTreeMap<u32, Tally>);

#[derive(Default)]
struct Tally {
    times: u64,
    /// The times that the first answer was not right.
    asked_again: u64,
    seconds: f64,
    longest: Wait,
}

impl Waits {
    pub(super) fn add(&mut self, waits: &[Wait]) {
        for wait in waits {
            let tally = self.0.entry(wait.step).or_default();
            tally.times += 1;
            tally.asked_again += u64::from(wait.asked > 1);
            tally.seconds += wait.seconds;
            if wait.seconds >= tally.longest.seconds {
                tally.longest = *wait;
            }
        }
    }

    /// A sentence for each step.
    pub(super) fn summary(&self, catalog: &Catalog) -> Vec<String> {
        let to_the_millisecond = |seconds: f64| time_span((seconds * 1000.0).ceil() / 1000.0);
        let sentence = |(&step, tally): (&u32, &Tally)| {
            let step = catalog.steps.get(step as usize)?;
            Some(format!(
                "`{}` in {} came right {}, {} of them when asked again; it took {} on average, and at most {} of its {}",
                spelled_out(&step.text),
                spelled_out(&step.use_case),
                counted(tally.times, "time"),
                count(tally.asked_again),
                to_the_millisecond(tally.seconds / tally.times as f64),
                to_the_millisecond(tally.longest.seconds),
                time_span(tally.longest.allowed),
            ))
        };
        self.0.iter().filter_map(sentence).collect()
    }
}
