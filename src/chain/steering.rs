//! Whether the tests alone decide which uses pass a mark.
//!
//! A sample through a mark steers the actors by h, the chance of still reaching it. No test can steer the system, and
//! a real one need not choose as the weights say. So the sample is exact only if every option of every choice of the
//! system's leaves h as it was: then the uses that pass the mark have the same mix of actors' steps however it chooses.
//!
//! Several states may fit the steps so far. A choice must then also tell nothing of which one holds, unless their h is
//! the same. A use keeps its profile whatever the system says, so this is asked of each profile on its own.

use std::collections::{BTreeMap, BTreeSet};

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::{Arc, Chain, Closure, EXIT, LabelId, START, StateId};
use crate::base::diagnostic::Diagnostic;
use crate::machine::Machine;
use crate::model::{Model, SYSTEM_ACTOR};

/// How far rounding may take two chances apart that are equal.
const TOLERANCE: f64 = 1e-10;
/// The ways that are followed, beyond a few for each arc.
const WORK: usize = 5_000_000;

/// A state that fits the steps so far.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Position {
    profile: u32,
    state: StateId,
    passed: bool,
}

/// A next step, or the end, from a position.
struct Way {
    label: Option<LabelId>,
    target: Position,
    probability: f64,
}

/// A System step, or none for the system's silence.
type Answer = Option<LabelId>;

/// What the system can do at one position.
struct Options {
    profile: u32,
    /// The chance of passing the mark.
    reach: f64,
    answers: BTreeMap<Answer, Outcome>,
}

#[derive(Default)]
struct Outcome {
    probability: f64,
    /// The chance of passing the mark after this answer.
    reach: f64,
}

/// The probability of coming to a state before the mark is passed, and after. Each is there only if a path is.
#[derive(Clone, Copy, Default)]
struct Arrival {
    before: Option<f64>,
    after: Option<f64>,
}

impl Arrival {
    fn join(self, other: Arrival) -> Arrival {
        Arrival { before: sum(self.before, other.before), after: sum(self.after, other.after) }
    }
}

struct Search<'a, F> {
    chain: &'a Chain,
    model: &'a Model,
    marked: F,
    reach: &'a [f64],
    closure: Closure<'a, Arrival>,
}

impl Chain {
    /// Fails, at the system's step, if a choice of its own bears on passing a `marked` arc. `reach` is each state's h.
    pub fn require_steerable(
        &self,
        machine: &Machine,
        name: &str,
        marked: impl Fn(&Arc) -> bool,
        reach: &[f64],
    ) -> Result<(), Diagnostic> {
        let closure: Closure<Arrival> = Closure::new(self, Arrival::join);
        let mut search = Search { chain: self, model: &machine.model, marked, reach, closure };
        let profiles = 0..machine.bound_profiles.len() as u32;
        let first: Box<[Position]> =
            profiles.map(|profile| Position { profile, state: START, passed: false }).collect();
        let mut sets = IndexSet::<_, FxBuildHasher>::from_iter([first]);
        let mut next = 0;
        let mut work = 0;
        while let Some(set) = sets.get_index(next) {
            next += 1;
            let mut options = Vec::new();
            let mut onward = BTreeMap::<LabelId, BTreeSet<Position>>::new();
            for &position in set {
                let ways = search.ways(position);
                work += ways.len();
                options.push(search.options(position, &ways));
                for way in ways {
                    if let Some(label) = way.label {
                        onward.entry(label).or_default().insert(way.target);
                    }
                }
            }
            if let Some(answers) = choice_that_matters(&options) {
                return Err(search.refusal(name, &answers));
            }
            if work > WORK + 8 * self.arcs.len() {
                if search.has_no_choice() {
                    return Ok(());
                }
                let message = format!(
                    "too many states fit the same steps to tell whether the system's own choices bear on passing through {name}"
                );
                return Err(Diagnostic::general(message).help(OTHER_WAYS));
            }
            for set in onward.into_values() {
                if set.iter().any(|position| !position.passed)
                    && set.iter().any(|&position| search.chance(position) > 0.0)
                {
                    sets.insert(set.into_iter().collect());
                }
            }
        }
        Ok(())
    }
}

const OTHER_WAYS: &str = "draw a plain sample, and add `--by use-case`; or, for tests that support no claim, use `--most-likely` with `--through`";

impl<F: Fn(&Arc) -> bool> Search<'_, F> {
    fn chance(&self, position: Position) -> f64 {
        if position.passed { 1.0 } else { self.reach.get(position.state as usize).copied().unwrap_or(0.0) }
    }

    fn ways(&mut self, from: Position) -> Vec<Way> {
        if from.state == EXIT {
            return vec![Way { label: None, target: from, probability: 1.0 }];
        }
        let chain = self.chain;
        let marked = &self.marked;
        let mut ways = Vec::new();
        let along = |arrival: Arrival, arc: &Arc| {
            if !chain.allows(arc, from.profile) {
                return Arrival::default();
            }
            let Arrival { before, after } =
                if marked(arc) { Arrival { before: None, after: sum(arrival.before, arrival.after) } } else { arrival };
            Arrival {
                before: before.map(|p| p * chain.probability(arc)),
                after: after.map(|p| p * chain.probability(arc)),
            }
        };
        let start = if from.passed {
            Arrival { before: None, after: Some(1.0) }
        } else {
            Arrival { before: Some(1.0), after: None }
        };
        self.closure.add(from.state, start);
        self.closure.run(
            |arrival, arc| along(arrival, &chain.arcs[arc]),
            |arrival, _, arc| {
                let Arrival { before, after } = along(arrival, arc);
                for (probability, passed) in [(before, false), (after, true)] {
                    if let Some(probability) = probability {
                        let target = Position { profile: from.profile, state: arc.target, passed };
                        ways.push(Way { label: chain.label(arc), target, probability });
                    }
                }
            },
        );
        ways
    }

    fn options(&self, position: Position, ways: &[Way]) -> Options {
        let mut answers = BTreeMap::<Answer, Outcome>::new();
        let mut total = 0.0;
        let mut reach = 0.0;
        for way in ways {
            let passing = way.probability * self.chance(way.target);
            let outcome = answers.entry(answer(self.chain, self.model, way.label)).or_default();
            outcome.probability += way.probability;
            outcome.reach += passing;
            total += way.probability;
            reach += passing;
        }
        // So far both are joint probabilities.
        for outcome in answers.values_mut() {
            outcome.reach /= outcome.probability;
            outcome.probability /= total;
        }
        Options { profile: position.profile, reach: if ways.is_empty() { 0.0 } else { reach / total }, answers }
    }

    /// Whether the latest step alone tells what the system says next, whichever state holds.
    fn has_no_choice(&mut self) -> bool {
        let chain = self.chain;
        let model = self.model;
        let mut after = BTreeMap::from([(None, vec![START])]);
        for arc in chain.arcs.iter().filter(|arc| !chain.is_silent(arc)) {
            after.entry(chain.label(arc)).or_default().push(arc.target);
        }
        after.into_values().all(|states| {
            let mut answers = BTreeSet::new();
            for state in states {
                if state == EXIT {
                    answers.insert(None);
                } else {
                    self.closure.add(state, Arrival::default());
                }
            }
            self.closure
                .run(|weight, _| weight, |_, _, arc| _ = answers.insert(answer(chain, model, chain.label(arc))));
            answers.len() < 2
        })
    }

    fn refusal(&self, name: &str, answers: &BTreeSet<Answer>) -> Diagnostic {
        let span = |label: &LabelId| self.model.steps[self.chain.labels[*label].step].span;
        let lines: BTreeSet<_> = answers.iter().flatten().map(span).collect();
        let mut lines = lines.into_iter();
        let message = format!("whether a use passes through {name} depends on a choice of the system's own");
        let mut error = Diagnostic::error(lines.next().unwrap_or_default(), message)
            .label("the system decides whether this comes, or with what value");
        for line in lines.take(5) {
            error = error.related(line, "and this");
        }
        error
            .note("note", "no test can steer the system, so a sample of those uses would not have their true mix")
            .help("where a test can cause the outcome, put an actor's step before it")
            .help(format!("or {OTHER_WAYS}"))
    }
}

/// The answers of the choice that these positions give the system, if it has one and that bears on the mark.
fn choice_that_matters(all: &[Options]) -> Option<BTreeSet<Answer>> {
    let answers: BTreeSet<Answer> = all.iter().flat_map(|options| options.answers.keys().copied()).collect();
    // Positions are sorted by profile.
    let mut profiles = all.chunk_by(|a, b| a.profile == b.profile);
    if answers.len() < 2 || profiles.all(|profile| is_harmless(profile, all)) { None } else { Some(answers) }
}

/// Whether no answer to the choice that `all` the positions give changes the chance of the mark for one profile's.
fn is_harmless(profile: &[Options], all: &[Options]) -> bool {
    // An answer that only another profile allows takes the use out of its own.
    let is_allowed = |answer: &Answer| profile.iter().any(|options| options.answers.contains_key(answer));
    let mut foreign = all.iter().flat_map(|options| &options.answers).filter(|(answer, _)| !is_allowed(answer));
    // A use that could not have reached the mark must not get there by leaving its profile.
    if profile.iter().all(|options| options.reach == 0.0) {
        return !foreign.any(|(_, outcome)| outcome.reach > 0.0);
    }
    // One that could may leave it only where every use reaches the mark.
    let is_certain = all.iter().all(|options| is_close(options.reach, 1.0));
    if !is_certain && foreign.next().is_some() {
        return false;
    }
    let keeps_reach =
        |options: &Options| options.answers.values().all(|outcome| is_close(outcome.reach, options.reach));
    // An answer hints at which position holds. That does no harm if their chances are alike, or if it is no hint.
    let first = &profile[0];
    let same_reach = profile.iter().all(|options| is_close(options.reach, first.reach));
    let same_odds = profile.iter().all(|options| has_same_odds(options, first));
    profile.iter().all(keeps_reach) && (same_reach || same_odds)
}

fn has_same_odds(one: &Options, other: &Options) -> bool {
    let mut outcomes = one.answers.values().zip(other.answers.values());
    one.answers.keys().eq(other.answers.keys()) && outcomes.all(|(a, b)| is_close(a.probability, b.probability))
}

/// What the system has said if this label comes next.
fn answer(chain: &Chain, model: &Model, label: Option<LabelId>) -> Answer {
    label.filter(|&label| model.steps[chain.labels[label].step].actor == SYSTEM_ACTOR)
}

fn is_close(a: f64, b: f64) -> bool {
    (a - b).abs() <= TOLERANCE * a.max(b)
}

fn sum(a: Option<f64>, b: Option<f64>) -> Option<f64> {
    match (a, b) {
        (Some(a), Some(b)) => Some(a + b),
        _ => a.or(b),
    }
}
