//! What the results show of each workload, gathered as they stream past. Nothing here judges.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use super::ReadError;
use super::plan::{Load, Plan, Scale};
use super::times::{ActiveSpan, Moment, Slice, Timeline, Times};
use crate::base::ids::{TiVec, ti_vec};
use crate::model::StepId;
use crate::suite::{Severity, Verdict};

/// The different messages and labels that are kept to be shown.
const KEPT: usize = 50;

/// What wrote a workload's results.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Origin {
    Script,
    Jmeter,
    K6,
}

/// What a time is of. Where the results offer several under one label, the first is taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Unit {
    /// A group of k6, or a transaction of JMeter.
    Group,
    Sample,
    Iteration,
}

/// One thing for what was logged as a group, and one for what was logged as a sample.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct ByUnit<T> {
    pub groups: T,
    pub samples: T,
}

impl<T> ByUnit<T> {
    /// Only an execution can be an iteration, and those are kept apart.
    pub(super) fn get_mut(&mut self, unit: Unit) -> &mut T {
        if unit == Unit::Group { &mut self.groups } else { &mut self.samples }
    }
}

/// What the label of a set-up's sample names.
#[derive(Clone, Copy, Debug)]
pub(super) enum SetupPart {
    UseCase,
    Step,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Executions {
    /// Of all that `times` counts, those that did not pass.
    pub inconclusive: u64,
    pub failed: u64,
    pub errors: u64,
    pub times: Times,
    /// One for each limit of the workload. Those of steps stay empty.
    pub limits: Vec<Times>,
    pub timeline: Timeline,
}

/// Counts of the first texts that come, and of all others together.
#[derive(Clone, Debug, Default)]
pub(super) struct TopCounts {
    pub known: IndexMap<String, u64>,
    pub total: u64,
}

impl TopCounts {
    pub(super) fn add(&mut self, text: &str) {
        self.total += 1;
        if let Some(count) = self.known.get_mut(text) {
            *count += 1;
        } else if self.known.len() < KEPT {
            self.known.insert(text.into(), 1);
        }
    }

    /// The commonest first.
    pub(super) fn ranked(&self) -> Vec<(&str, u64)> {
        let mut ranked: Vec<_> = self.known.iter().map(|(text, count)| (text.as_str(), *count)).collect();
        ranked.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
        ranked
    }

    pub(super) fn commonest(&self) -> u64 {
        self.known.values().copied().max().unwrap_or(0)
    }
}

/// A user of our scripts, whose rounds are numbered.
#[derive(Clone, Copy, Debug)]
pub(super) struct User {
    pub from: Moment,
    pub to: Moment,
    pub next_round: u64,
    pub ended: bool,
    pub has_gap: bool,
    /// When its latest round ended, in milliseconds.
    pub paused_at: f64,
    /// The think time that it then drew, if that is known.
    pub think_ms: Option<f64>,
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct StepTally {
    pub count: u64,
    pub failed: u64,
    pub seconds: f64,
}

/// The steps that were logged as one [`Unit`].
#[derive(Clone, Debug)]
struct Steps {
    tallies: TiVec<StepId, StepTally>,
    /// One for each limit of the workload. Those of executions stay empty.
    limits: Vec<Times>,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Setups {
    pub times: Times,
    pub failed: u64,
}

/// How many executions some failures are in.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct FailureRange {
    pub fewest: u64,
    pub most: u64,
}

/// What the results show of one workload.
pub(super) struct Findings<'p> {
    pub load: &'p Load,
    pub origin: Option<Origin>,
    executions: ByUnit<Executions>,
    iterations: Executions,
    steps: ByUnit<Steps>,
    /// Set-ups that are labelled with a use case, and those that are labelled with a step.
    setup_use_cases: ByUnit<Setups>,
    setup_steps: ByUnit<Setups>,
    /// Of what did not pass.
    pub messages: TopCounts,
    /// Why the evidence is not whole.
    pub doubts: Vec<String>,
    pub notes: Vec<String>,

    // From the records of our scripts.
    pub users: FxHashMap<u64, User>,
    pub rounds: u64,
    /// Of the failures that have a severity. They are kept apart, so that many slight ones do not crowd them out.
    pub severe_messages: BTreeMap<Severity, TopCounts>,
    /// Set-ups that a step definition could not play.
    pub setup_errors: u64,
    /// The time between rounds that is accounted for.
    pub pause_seconds: f64,
    /// The pauses whose think time the records do not give.
    pub unknown_think_times: u64,
    /// The think time, if it is fixed.
    pub fixed_think_ms: Option<f64>,
    /// How often a timed step with `eventually` was asked for again.
    pub asked_again: FxHashMap<StepId, u64>,

    // From k6.
    /// The time in the requests of the workload's scenario.
    pub request_seconds: f64,
    /// Those that name no step.
    pub unlabelled_requests: u64,
    /// Those that found no user free.
    pub dropped_iterations: u64,
    /// The redirects, which k6 ties to no request.
    pub redirects: Times,
    /// How many redirects a request has.
    pub redirects_each: u64,
    /// The failures that k6 ties to no execution.
    pub untied_failures: FailureRange,

    /// When each of JMeter's threads was at work.
    pub threads: Vec<ActiveSpan>,
    /// What JMeter or k6 says of the number of users.
    pub readings: Vec<ActiveSpan>,
}

impl<'p> Findings<'p> {
    fn new(load: &'p Load) -> Self {
        let limits: Vec<_> = load.workload.limits.iter().map(Times::against).collect();
        let executions = Executions { limits: limits.clone(), ..Executions::default() };
        let steps = Steps { tallies: ti_vec![StepTally::default(); load.machine.model.steps.len()], limits };
        Findings {
            load,
            origin: None,
            executions: ByUnit { groups: executions.clone(), samples: executions.clone() },
            iterations: executions,
            steps: ByUnit { groups: steps.clone(), samples: steps },
            setup_use_cases: ByUnit::default(),
            setup_steps: ByUnit::default(),
            messages: TopCounts::default(),
            doubts: vec![],
            notes: vec![],
            users: FxHashMap::default(),
            rounds: 0,
            severe_messages: BTreeMap::new(),
            setup_errors: 0,
            pause_seconds: 0.0,
            unknown_think_times: 0,
            fixed_think_ms: None,
            asked_again: FxHashMap::default(),
            request_seconds: 0.0,
            unlabelled_requests: 0,
            dropped_iterations: 0,
            redirects: Times::default(),
            redirects_each: 1,
            untied_failures: FailureRange::default(),
            threads: vec![],
            readings: vec![],
        }
    }

    /// Refuses a second origin. Two tools measure differently, and two outputs of one run would count everything twice.
    pub(super) fn set_origin(&mut self, origin: Origin) -> Result<(), ReadError> {
        if *self.origin.get_or_insert(origin) != origin {
            return Err(ReadError::MixedTools { workload: self.load.name.clone() });
        }
        Ok(())
    }

    pub(super) fn add_execution(&mut self, unit: Unit, at: Moment, nanos: u64, verdict: Verdict) {
        let executions = if unit == Unit::Iteration { &mut self.iterations } else { self.executions.get_mut(unit) };
        match verdict {
            Verdict::Pass => {}
            Verdict::Inconclusive => executions.inconclusive += 1,
            Verdict::Fail => executions.failed += 1,
            Verdict::Error => executions.errors += 1,
        }
        executions.times.add(nanos);
        executions.timeline.add(Slice::one(at, nanos, nanos as f64 / 1e9, verdict != Verdict::Pass));
        for (times, limit) in executions.limits.iter_mut().zip(&self.load.workload.limits) {
            if limit.steps.is_empty() {
                times.add(nanos);
            }
        }
    }

    /// A step that is one of `candidates`, which are all that its label fits. It counts once toward each limit.
    pub(super) fn add_step(&mut self, unit: Unit, candidates: &[StepId], nanos: u64, failed: bool) {
        let steps = self.steps.get_mut(unit);
        let tally = &mut steps.tallies[candidates[0]];
        tally.count += 1;
        tally.failed += u64::from(failed);
        tally.seconds += nanos as f64 / 1e9;
        for (times, limit) in steps.limits.iter_mut().zip(&self.load.workload.limits) {
            if candidates.iter().any(|step| limit.steps.contains(step)) {
                times.add(nanos);
            }
        }
    }

    pub(super) fn setups_mut(&mut self, unit: Unit, part: SetupPart) -> &mut Setups {
        match part {
            SetupPart::UseCase => self.setup_use_cases.get_mut(unit),
            SetupPart::Step => self.setup_steps.get_mut(unit),
        }
    }

    /// The set-ups in each way that they can be logged. The times of each include those of the ones after it.
    fn setups_by_level(&self) -> [&Setups; 4] {
        let Findings { setup_use_cases, setup_steps, .. } = self;
        [&setup_use_cases.groups, &setup_use_cases.samples, &setup_steps.groups, &setup_steps.samples]
    }

    /// The set-ups at the outermost level that has times.
    pub(super) fn setups(&self) -> &Setups {
        let levels = self.setups_by_level();
        levels.into_iter().find(|setups| setups.times.count > 0).unwrap_or(levels[0])
    }

    /// A failure may be logged with a step of the set-up, with the whole, or with both.
    pub(super) fn failed_setups(&self) -> u64 {
        self.setups_by_level().iter().map(|setups| setups.failed).max().unwrap_or(0)
    }

    pub(super) fn tally(&self, step: StepId) -> StepTally {
        let as_groups = self.steps.groups.tallies[step];
        if as_groups.count > 0 { as_groups } else { self.steps.samples.tallies[step] }
    }

    /// The times that a limit is about, and what they are of.
    pub(super) fn times(&self, limit: usize) -> (Unit, &Times) {
        if self.load.workload.limits[limit].steps.is_empty() {
            (self.execution_unit(), &self.executions().limits[limit])
        } else if self.steps.groups.limits[limit].count > 0 {
            (Unit::Group, &self.steps.groups.limits[limit])
        } else {
            (Unit::Sample, &self.steps.samples.limits[limit])
        }
    }

    /// The most failures under any one label. Another tool may log a step as failed, and yet its execution as passed.
    pub(super) fn failed_parts(&self) -> u64 {
        let tallies = self.steps.groups.tallies.iter().chain(&self.steps.samples.tallies);
        let in_steps = tallies.map(|tally| tally.failed).max().unwrap_or(0);
        in_steps.max(self.executions.samples.failed)
    }

    /// What is taken to be an execution: the first [`Unit`] that the results have.
    pub(super) fn execution_unit(&self) -> Unit {
        if self.executions.groups.times.count > 0 {
            Unit::Group
        } else if self.executions.samples.times.count == 0 && self.iterations.times.count > 0 {
            Unit::Iteration
        } else {
            Unit::Sample
        }
    }

    /// Those that are judged.
    pub(super) fn executions(&self) -> &Executions {
        match self.execution_unit() {
            Unit::Group => &self.executions.groups,
            Unit::Sample => &self.executions.samples,
            Unit::Iteration => &self.iterations,
        }
    }

    pub(super) fn note(&mut self, note: &str) {
        if !self.notes.iter().any(|known| known == note) {
            self.notes.push(note.into());
        }
    }
}

pub(super) struct Evidence<'p> {
    pub workloads: Vec<Findings<'p>>,
    /// As the records or the caller give it.
    pub scale: Option<Scale>,
    pub seed: Option<String>,
    /// The labels that name no workload and no step.
    pub unknown_labels: TopCounts,
    /// The samples with such a label that failed.
    pub failed_unknown: u64,
    /// Why the evidence of no workload is whole.
    pub doubts: Vec<String>,
    pub notes: Vec<String>,
}

impl<'p> Evidence<'p> {
    pub(super) fn new(plan: &'p Plan, scale: Option<Scale>) -> Self {
        let workloads = plan.loads.iter().map(Findings::new).collect();
        Evidence {
            workloads,
            scale,
            seed: None,
            unknown_labels: TopCounts::default(),
            failed_unknown: 0,
            doubts: vec![],
            notes: vec![],
        }
    }
}
