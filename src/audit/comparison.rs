//! The failures of several builds, each followed from one build to the next. Nothing is pooled.
//!
//! A failure is known by its step. It is gone only if enough later tests of the same uses came to that step.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde::Serialize;

use crate::assess::Assessment;
use crate::suite::{Catalog, Severity, StepKind};
use crate::trace::match_steps;

/// A failure is gone if a build that still had it would have hidden it with at most this chance.
const OVERLOOKED: f64 = 0.05;

#[derive(Clone, Debug, Serialize)]
pub struct Comparison {
    /// The most severe first, and those that are gone last.
    pub failures: Vec<FailureHistory>,
}

#[derive(Clone, Debug, Serialize)]
pub struct FailureHistory {
    /// `Actor: text`, as the latest build that has the step words it. There is none where the results do not say.
    pub step: Option<String>,
    pub use_case: Option<String>,
    /// The worst in any build.
    pub severity: Option<Severity>,
    /// That of the last build.
    pub change: Option<Change>,
    /// One for each build.
    pub builds: Vec<Sighting>,
}

/// What one build's tests show of a failure.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Sighting {
    pub failed: u64,
    /// The tests that came to the step, and failed there or went on.
    pub reached: u64,
    /// The tests that have the step, and failed at a step that is not known.
    pub suspected: u64,
    /// There is none in the first build, or before the failure is first seen.
    pub change: Option<Change>,
}

/// How a failure stands in a build, against the builds before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Change {
    New,
    /// No earlier build is known to have been free of it.
    PerhapsNew,
    Back,
    StillThere,
    /// Failures at steps that are not known may be any.
    Unplaced,
    NotReached,
    PerhapsGone,
    Gone,
}

impl Change {
    pub fn name(self) -> &'static str {
        match self {
            Change::New => "new",
            Change::PerhapsNew => "perhaps new",
            Change::Back => "back",
            Change::StillThere => "still there",
            Change::Unplaced => "step not known",
            Change::NotReached => "not reached",
            Change::PerhapsGone => "perhaps gone",
            Change::Gone => "gone",
        }
    }
}

impl Serialize for Change {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

impl Comparison {
    /// The oldest build comes first. Each has the catalog of its own version of the model.
    pub fn new(builds: &[(&Assessment, &Catalog)]) -> Comparison {
        let (steps, places) = common_steps(builds.iter().map(|(_, catalog)| *catalog));
        let mut histories = BTreeMap::<Option<usize>, FailureHistory>::new();
        for (build, (assessment, _)) in builds.iter().enumerate() {
            for group in &assessment.failures {
                let common = group.place.and_then(|place| places[build].get(place as usize)).copied();
                let step = common.map(|common| &steps[common]);
                let history = histories.entry(common).or_insert_with(|| FailureHistory {
                    step: step.map(|step| format!("{}: {}", step.actor, step.text)),
                    use_case: step.map(|step| step.use_case.clone()),
                    severity: None,
                    change: None,
                    builds: vec![Sighting::default(); builds.len()],
                });
                history.severity = history.severity.max(group.severity);
                history.builds[build].failed += group.tests;
            }
        }
        for (build, (assessment, _)) in builds.iter().enumerate() {
            for (common, counts) in places[build].iter().zip(&assessment.coverage.by_step) {
                if let Some(history) = histories.get_mut(&Some(*common)) {
                    let sighting = &mut history.builds[build];
                    sighting.reached = counts.reached;
                    sighting.suspected = counts.failed.saturating_sub(sighting.failed);
                }
            }
        }
        let drawn_from = |build: usize| {
            let Assessment { model, headline, .. } = builds[build].0;
            (&model.digest, &headline.about, headline.condition.as_ref().map(|condition| &condition.known))
        };
        let are_alike = |one: usize, other: usize| drawn_from(one) == drawn_from(other);
        let mut failures: Vec<_> = histories.into_values().map(|history| history.judged(are_alike)).collect();
        failures.sort_by_key(|history| {
            let failed = history.builds.last().map_or(0, |last| last.failed);
            (history.change == Some(Change::Gone), Reverse(history.severity), history.change, Reverse(failed))
        });
        Comparison { failures }
    }
}

/// The steps of all versions of the model, and for each catalog the place of each of its steps among them.
fn common_steps<'c>(catalogs: impl DoubleEndedIterator<Item = &'c Catalog>) -> (Vec<StepKind>, Vec<Vec<usize>>) {
    let mut steps: Vec<StepKind> = Vec::new();
    let mut places = Vec::new();
    for catalog in catalogs.rev() {
        let matched = match_steps(&catalog.steps, &steps).into_iter().zip(&catalog.steps);
        let place_of = |(known, step): (Option<crate::model::StepId>, &StepKind)| match known {
            Some(known) => known.index(),
            None => {
                steps.push(step.clone());
                steps.len() - 1
            }
        };
        places.push(matched.map(place_of).collect());
    }
    places.reverse();
    (steps, places)
}

impl FailureHistory {
    /// `are_alike` tells whether the tests of two builds were drawn from the same uses.
    fn judged(mut self, are_alike: impl Fn(usize, usize) -> bool) -> FailureHistory {
        for build in 1..self.builds.len() {
            let (earlier, now) = (&self.builds[..build], self.builds[build]);
            self.change = if self.step.is_some() {
                change(earlier, now, |other| are_alike(other, build))
            } else {
                change_without_step(earlier, now)
            };
            self.builds[build].change = self.change;
        }
        self
    }
}

fn change(earlier: &[Sighting], now: Sighting, is_drawn_like: impl Fn(usize) -> bool) -> Option<Change> {
    let Some(last_seen) = earlier.iter().rposition(|build| build.failed > 0) else {
        let was_absent =
            earlier.iter().any(|build| build.reached > 0) && earlier.iter().all(|build| build.suspected == 0);
        return (now.failed > 0).then_some(if was_absent { Change::New } else { Change::PerhapsNew });
    };
    let was_gone = earlier[last_seen..].iter().any(|build| build.change == Some(Change::Gone));
    Some(match now {
        Sighting { failed: 1.., .. } if was_gone => Change::Back,
        Sighting { failed: 1.., .. } => Change::StillThere,
        Sighting { suspected: 1.., .. } => Change::Unplaced,
        Sighting { reached: 0, .. } => Change::NotReached,
        // Other uses may come to the step and never meet its fault, as those that avoid a known one do.
        _ if is_drawn_like(last_seen) && chance_of_none(earlier[last_seen], now.reached) <= OVERLOOKED => Change::Gone,
        _ => Change::PerhapsGone,
    })
}

/// Where it is not known which step failed, it is not known whether a later test came to it.
fn change_without_step(earlier: &[Sighting], now: Sighting) -> Option<Change> {
    if now.failed > 0 {
        return Some(Change::Unplaced);
    }
    earlier.iter().any(|build| build.failed > 0).then_some(Change::PerhapsGone)
}

/// Fisher's exact test: if nothing has changed, the chance that all the failures fell among the earlier tests.
fn chance_of_none(Sighting { failed, reached, .. }: Sighting, later: u64) -> f64 {
    let reached = reached.max(failed);
    (0..failed).map(|drawn| (reached - drawn) as f64 / (reached + later - drawn) as f64).product()
}
