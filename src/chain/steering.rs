//! Whether the tests alone decide which uses pass a mark.
//!
//! A sample through a mark steers the actors by h, the chance of still reaching it. No test can steer the system, and
//! a real one need not choose as the weights say. So the sample is exact only if every option of every choice of the
//! system's leaves h as it was: then the uses that pass the mark have the same mix of actors' steps however it chooses.
//!
//! The same holds of any uses that are sought: those that pass several marks, or that miss one. "The mark" stands for that.
//!
//! Several states may fit the steps so far. A choice must then also tell nothing of which one holds, unless their h is
//! the same. A use keeps its profile whatever the system says, so this is asked of each profile on its own.
//!
//! A label may tell less than its step: carried values, ranges, and in the figures' chain what is left out and which
//! object is meant. While one path alone fits the steps, the data is known, and such a step has one right answer. Once
//! several do, it may have as many, and so may tell the paths apart.

use std::collections::{BTreeMap, BTreeSet};

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::veils::{Trail, Veils};
use super::{Chain, Closure, EXIT, LabelId, Reach, START, Stage, StateId};
use crate::base::diagnostic::Diagnostic;
use crate::machine::Machine;
use crate::model::{Model, SYSTEM_ACTOR, StepId};

/// How far rounding may take two chances apart that are equal.
const TOLERANCE: f64 = 1e-10;
/// The ways that are followed, beyond a few for each arc.
const WORK: usize = 5_000_000;

/// A state that fits the steps so far.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Position {
    profile: u32,
    state: StateId,
    stage: Stage,
}

/// The positions that fit some steps.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Fitting {
    positions: Box<[Position]>,
    /// Whether they may differ in what labels do not tell, since more than one path has led here.
    is_blurred: bool,
}

/// A next step, or the end, from a position.
struct Way {
    label: Option<LabelId>,
    trail: Trail,
    is_blurred: bool,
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

/// The probability of coming to a state in each of `N` stages. Each is there only if a path is.
#[derive(Clone, Copy)]
struct Arrival<const N: usize> {
    stages: [Option<f64>; N],
    trail: Trail,
}

impl<const N: usize> Arrival<N> {
    const NONE: Self = Arrival { stages: [None; N], trail: Trail::None };

    fn join(self, other: Self) -> Self {
        let stages = std::array::from_fn(|stage| sum(self.stages[stage], other.stages[stage]));
        Arrival { stages, trail: self.trail.join(other.trail) }
    }
}

/// What a refusal says.
#[derive(Clone, Copy)]
pub struct Wording<'a> {
    /// What follows "whether a use".
    pub deed: &'a str,
    /// What can be had instead of the sample.
    pub other_ways: &'a str,
}

struct Search<'a, const N: usize> {
    chain: &'a Chain,
    model: &'a Model,
    reach: &'a Reach,
    wording: Wording<'a>,
    closure: Closure<'a, Arrival<N>>,
    /// There are none where labels tell all.
    veils: Option<Veils<'a>>,
    /// The steps whose lines differ in their timers.
    varying_timers: BTreeSet<StepId>,
    /// The answers of a choice that comes while the mark may still be missed.
    early_choice: Option<BTreeSet<Answer>>,
    /// Whether some steps leave open whether the mark has been passed, while it may still be missed.
    hides_passing: bool,
}

impl Chain {
    /// Fails, at the system's step, if a choice of its own bears on whether a use is sought.
    pub fn require_steerable(&self, machine: &Machine, reach: &Reach, wording: Wording) -> Result<(), Diagnostic> {
        match reach.sought.stages() {
            ..=2 => self.search_choices::<2>(machine, reach, wording),
            4 => self.search_choices::<4>(machine, reach, wording),
            _ => self.search_choices::<8>(machine, reach, wording),
        }
    }

    fn search_choices<const N: usize>(
        &self,
        machine: &Machine,
        reach: &Reach,
        wording: Wording,
    ) -> Result<(), Diagnostic> {
        let closure: Closure<Arrival<N>> = Closure::new(self, Arrival::join);
        let (model, veils) = (&*machine.model, Veils::of(self, machine));
        let is_blurred = veils.is_some() && machine.profiles_differ_in_data();
        let mut search = Search {
            chain: self,
            model,
            reach,
            wording,
            closure,
            veils,
            varying_timers: model.steps_varying_in(|step| step.attributes.timers()),
            early_choice: None,
            hides_passing: false,
        };
        let profiles = 0..machine.bound_profiles.len() as u32;
        let positions = profiles.map(|profile| Position { profile, state: START, stage: 0 }).collect();
        let mut sets = IndexSet::<_, FxBuildHasher>::from_iter([Fitting { positions, is_blurred }]);
        let mut next = 0;
        let mut work = 0;
        while let Some(set) = sets.get_index(next) {
            next += 1;
            let mut ways: Vec<Vec<Way>> = set.positions.iter().map(|&position| search.ways(position)).collect();
            work += ways.iter().map(Vec::len).sum::<usize>();
            search.blur(set, &mut ways);
            search.require_harmless(set, &ways)?;
            if work > WORK + 8 * self.arcs.len() {
                if search.veils.is_none() && search.has_no_choice() {
                    return Ok(());
                }
                let message = format!(
                    "too many states fit the same steps to tell whether the system's own choices bear on whether a use {}",
                    wording.deed
                );
                return Err(Diagnostic::general(message).help(wording.other_ways));
            }
            sets.extend(search.onward(&ways)?);
        }
        // A live test finds its h from the state that it is in, and so must know whether it has passed the mark.
        match &search.early_choice {
            Some(answers) if search.veils.is_some() && search.hides_passing => Err(search.doubt(answers)),
            _ => Ok(()),
        }
    }
}

impl<const N: usize> Search<'_, N> {
    fn chance(&self, position: Position) -> f64 {
        self.reach.chance(position.stage, position.state)
    }

    fn is_certain(&self, position: Position) -> bool {
        is_close(self.chance(position), 1.0)
    }

    /// Finds the ways whose steps do not tell the path, and takes from their labels the objects, which mean nothing then.
    fn blur(&self, set: &Fitting, ways: &mut [Vec<Way>]) {
        let Some(veils) = &self.veils else { return };
        let mut trails = BTreeMap::<LabelId, Trail>::new();
        for way in ways.iter().flatten() {
            if let Some(label) = way.label {
                let trail = trails.entry(veils.without_objects[label]).or_default();
                *trail = trail.join(way.trail);
            }
        }
        for way in ways.iter_mut().flatten() {
            if let Some(plain) = way.label.map(|label| veils.without_objects[label])
                && (set.is_blurred || trails[&plain] == Trail::Several)
            {
                (way.label, way.is_blurred) = (Some(plain), true);
            }
        }
    }

    /// `ways` are those of each position of the set.
    fn require_harmless(&mut self, set: &Fitting, ways: &[Vec<Way>]) -> Result<(), Diagnostic> {
        let options: Vec<_> = set.positions.iter().zip(ways).map(|(&from, ways)| self.options(from, ways)).collect();
        if let Some(answers) = choice_that_matters(&options) {
            return Err(self.refusal(&answers));
        }
        let Some(veils) = &self.veils else { return Ok(()) };
        if set.positions.iter().all(|&position| self.is_certain(position)) {
            return Ok(());
        }
        let answers: BTreeSet<Answer> = options.iter().flat_map(|one| one.answers.keys().copied()).collect();
        let has_one_profile = options.iter().all(|one| one.profile == options[0].profile);
        // A use fits only some of a blurred set, and those of its own profile may then lack an answer.
        if set.is_blurred && !has_one_profile && options.iter().any(|one| one.answers.len() < answers.len()) {
            return Err(self.doubt(&answers));
        }
        let mut has_choice = answers.len() > 1;
        for &label in answers.iter().flatten() {
            let step = self.chain.labels[label].step;
            let same = || ways.iter().flatten().filter(|way| way.label == Some(label));
            has_choice |= veils.drawing[step];
            if let Some(first) = same().find(|way| way.is_blurred && veils.veiled[step]) {
                let is_alike = |way: &Way| {
                    is_close(self.chance(way.target), self.chance(first.target))
                        && (way.target.profile == first.target.profile || self.is_certain(way.target))
                };
                if !same().all(is_alike) {
                    return Err(self.doubt(&BTreeSet::from([Some(label)])));
                }
                has_choice = true;
            }
        }
        if has_choice {
            self.early_choice.get_or_insert(answers);
        }
        Ok(())
    }

    /// The sets after each next step, where the mark is neither behind all positions nor out of their reach.
    fn onward(&mut self, ways: &[Vec<Way>]) -> Result<Vec<Fitting>, Diagnostic> {
        let mut by_label = BTreeMap::<Option<LabelId>, (BTreeSet<Position>, bool)>::new();
        for way in ways.iter().flatten() {
            let (positions, is_blurred) = by_label.entry(way.label).or_default();
            positions.insert(way.target);
            *is_blurred |= way.is_blurred;
        }
        let mut sets = Vec::new();
        for (label, (set, is_blurred)) in by_label {
            if set.iter().all(|&one| self.chance(one) == 0.0) {
                continue;
            }
            let stages: BTreeSet<Stage> = set.iter().map(|one| one.stage).collect();
            if set.len() > 1 {
                self.require_evident(label, &set)?;
            }
            self.hides_passing |= stages.len() > 1 && set.iter().any(|&one| !self.is_certain(one));
            if label.is_some() && stages.iter().any(|&stage| !self.reach.sought.is_settled(stage)) {
                sets.push(Fitting { positions: set.into_iter().collect(), is_blurred });
            }
        }
        Ok(sets)
    }

    /// Fails where no step tells the uses that are sought from others that have another severity or timer here.
    ///
    /// The system may know which are the severe ones, and fail in just those. And a live test that has met a choice
    /// takes the most lenient timer that fits its steps.
    fn require_evident(&self, label: Answer, set: &BTreeSet<Position>) -> Result<(), Diagnostic> {
        let bits = self.reach.sought.severities();
        let has_timers = label.is_some_and(|label| self.varying_timers.contains(&self.chain.labels[label].step));
        let positions = Vec::from_iter(set.iter().copied());
        let hides = |profile: &[Position]| {
            let first = profile[0];
            (has_timers || profile.iter().any(|one| (one.stage ^ first.stage) & bits != 0))
                && profile.iter().any(|&one| !is_close(self.chance(one), self.chance(first)))
        };
        if !positions.chunk_by(|a, b| a.profile == b.profile).any(hides) {
            return Ok(());
        }
        let message = format!("no step tells whether a use {}", self.wording.deed);
        let what = if has_timers { "timer" } else { "severity" };
        Err(self
            .error(message, &format!("after the same steps, this has one {what} or another"), &BTreeSet::from([label]))
            .note("note", "a test could not bring the stricter case about, so it would not stand for it")
            .help(format!("show the cause in a step, such as `Given: the patient is a child`; or give both one {what}"))
            .help(format!("or {}", self.wording.other_ways)))
    }

    fn ways(&mut self, from: Position) -> Vec<Way> {
        if from.state == EXIT {
            return vec![Way { label: None, trail: Trail::START, is_blurred: false, target: from, probability: 1.0 }];
        }
        let (chain, reach, veils) = (self.chain, self.reach, &self.veils);
        let mut ways = Vec::new();
        let along = |arrival: Arrival<N>, index: usize| {
            let arc = &chain.arcs[index];
            if !chain.allows(arc, from.profile) {
                return Arrival::NONE;
            }
            let mut stages = [None; N];
            for (probability, stage) in arrival.stages.into_iter().zip(0..) {
                let next = &mut stages[usize::from(reach.after(stage, chain, arc))];
                *next = sum(*next, probability.map(|p| p * chain.probability(arc)));
            }
            Arrival { stages, trail: veils.as_ref().map_or(arrival.trail, |veils| veils.along(arrival.trail, index)) }
        };
        let stages = std::array::from_fn(|stage| (stage == usize::from(from.stage)).then_some(1.0));
        self.closure.add(from.state, Arrival { stages, trail: Trail::START });
        self.closure.run(along, |arrival, index, arc| {
            let Arrival { stages, trail } = along(arrival, index);
            for (probability, stage) in stages.into_iter().zip(0..) {
                if let Some(probability) = probability {
                    let target = Position { profile: from.profile, state: arc.target, stage };
                    ways.push(Way { label: chain.label(arc), trail, is_blurred: false, target, probability });
                }
            }
        });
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
                    self.closure.add(state, Arrival::NONE);
                }
            }
            self.closure
                .run(|weight, _| weight, |_, _, arc| _ = answers.insert(answer(chain, model, chain.label(arc))));
            answers.len() < 2
        })
    }

    fn refusal(&self, answers: &BTreeSet<Answer>) -> Diagnostic {
        let message = format!("whether a use {} depends on a choice of the system's own", self.wording.deed);
        self.with_ways_out(self.error(message, "the system decides whether this comes, or with what value", answers))
    }

    /// For a choice that is not proven harmless.
    fn doubt(&self, answers: &BTreeSet<Answer>) -> Diagnostic {
        let message = format!("whether a use {} may depend on a choice of the system's own", self.wording.deed);
        let error = self.error(message, "the system may rightly answer here in more than one way", answers);
        let why = "several paths have the same steps, and differ only in values that tell no scenarios apart";
        self.with_ways_out(error.note("note", why)).help("or give each of those paths a step with words of its own")
    }

    fn error(&self, message: String, label: &str, answers: &BTreeSet<Answer>) -> Diagnostic {
        let span = |label: &LabelId| self.model.steps[self.chain.labels[*label].step].span;
        let lines: BTreeSet<_> = answers.iter().flatten().map(span).collect();
        let mut lines = lines.into_iter();
        let mut error = Diagnostic::error(lines.next().unwrap_or_default(), message).label(label);
        for line in lines.take(5) {
            error = error.related(line, "and this");
        }
        error
    }

    fn with_ways_out(&self, error: Diagnostic) -> Diagnostic {
        error
            .note("note", "no test can steer the system, so a sample of those uses would not have their true mix")
            .help("where a test can cause the outcome, put an actor's step before it")
            .help(format!("or {}", self.wording.other_ways))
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
