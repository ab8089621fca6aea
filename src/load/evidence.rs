//! What the results show of each workload, gathered as they stream past. Nothing here judges.

use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use super::plan::{Load, Plan, Scale};
use super::times::{ActiveSpan, Moment, Slice, Timeline, Times};
use crate::model::StepId;
use crate::suite::Verdict;

/// The different messages and labels that are kept to be shown.
const KEPT: usize = 50;

/// What wrote a workload's results.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    Script,
    Jmeter,
    K6,
}

/// What a time is of. Where the results offer several under one label, the first is taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    /// A group of k6, or a transaction of JMeter.
    Group,
    Sample,
    Iteration,
}

#[derive(Clone, Debug, Default)]
pub struct Executions {
    /// How many have each verdict.
    pub verdicts: [u64; 4],
    pub times: Times,
    /// One for each limit of the workload. Those of steps stay empty.
    pub limits: Vec<Times>,
    pub timeline: Timeline,
}

/// Counts of the first texts that come, and of all others together.
#[derive(Clone, Debug, Default)]
pub struct TopCounts {
    pub known: IndexMap<String, u64>,
    pub total: u64,
}

impl TopCounts {
    pub fn add(&mut self, text: &str) {
        self.total += 1;
        if let Some(count) = self.known.get_mut(text) {
            *count += 1;
        } else if self.known.len() < KEPT {
            self.known.insert(text.into(), 1);
        }
    }

    /// The commonest first.
    pub fn ranked(&self) -> Vec<(&str, u64)> {
        let mut ranked: Vec<_> = self.known.iter().map(|(text, count)| (text.as_str(), *count)).collect();
        ranked.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
        ranked
    }

    pub fn commonest(&self) -> u64 {
        self.known.values().copied().max().unwrap_or(0)
    }
}

/// A user of our scripts, whose rounds are numbered.
#[derive(Clone, Copy, Debug)]
pub struct User {
    pub from: Moment,
    pub to: Moment,
    pub next_round: u64,
    pub ended: bool,
    pub has_gap: bool,
    /// When its latest round ended, and the think time that it then drew, if that is known. In milliseconds.
    pub rested_from: f64,
    pub think: Option<f64>,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct StepTally {
    pub count: u64,
    pub failed: u64,
    pub seconds: f64,
}

/// The steps that were logged as one [`Unit`].
#[derive(Clone, Debug)]
struct Steps {
    /// For each step of the model.
    tallies: Vec<StepTally>,
    /// One for each limit of the workload. Those of executions stay empty.
    limits: Vec<Times>,
}

#[derive(Clone, Debug, Default)]
pub struct Setups {
    pub times: Times,
    pub failed: u64,
}

pub struct Findings<'p> {
    pub load: &'p Load,
    pub origin: Option<Origin>,
    /// By [`Unit`].
    executions: [Executions; 3],
    steps: [Steps; 2],
    /// By [`Unit`], for the labels of use cases and then for those of steps. Each covers those after it.
    setups: [Setups; 4],
    /// Set-ups that a step definition could not play.
    pub setup_errors: u64,
    /// Of our scripts: the rounds, the seconds between them that are accounted for, and the think times that are not.
    pub rounds: u64,
    pub between: f64,
    pub unknown_thinks: u64,
    /// The think time in milliseconds, if it is fixed.
    pub fixed_think: Option<f64>,
    /// Of k6: the seconds in the requests of the workload's scenario, the requests that name no step, and the
    /// iterations that found no user free.
    pub requesting: f64,
    pub unlabelled: u64,
    pub dropped: u64,
    /// The redirects that k6 ties to no request, and how many a request has.
    pub redirects: Times,
    pub redirects_each: u64,
    pub messages: TopCounts,
    pub users: FxHashMap<u64, User>,
    /// JMeter's threads, and what its files or k6's say of the number of users.
    pub threads: Vec<ActiveSpan>,
    pub readings: Vec<ActiveSpan>,
    /// Failures that k6 ties to no execution: at least and at most how many executions they are in.
    pub loose_failures: (u64, u64),
    /// Why the evidence is not whole.
    pub doubts: Vec<String>,
    pub notes: Vec<String>,
}

impl<'p> Findings<'p> {
    fn new(load: &'p Load) -> Self {
        let limits: Vec<_> = load.workload.limits.iter().map(Times::against).collect();
        let steps =
            Steps { tallies: vec![StepTally::default(); load.machine.model.steps.len()], limits: limits.clone() };
        Findings {
            load,
            origin: None,
            executions: std::array::from_fn(|_| Executions { limits: limits.clone(), ..Executions::default() }),
            steps: [steps.clone(), steps],
            setups: Default::default(),
            setup_errors: 0,
            rounds: 0,
            between: 0.0,
            unknown_thinks: 0,
            fixed_think: None,
            requesting: 0.0,
            unlabelled: 0,
            dropped: 0,
            redirects: Times::default(),
            redirects_each: 1,
            messages: TopCounts::default(),
            users: FxHashMap::default(),
            threads: vec![],
            readings: vec![],
            loose_failures: (0, 0),
            doubts: vec![],
            notes: vec![],
        }
    }

    /// Two tools measure differently, and two outputs of one run would count everything twice.
    pub fn claim(&mut self, origin: Origin) -> Result<(), String> {
        if *self.origin.get_or_insert(origin) == origin {
            return Ok(());
        }
        Err(format!("`{}` already has results of another kind; judge one run at a time", self.load.name))
    }

    pub fn execution(&mut self, unit: Unit, at: Moment, nanos: u64, verdict: Verdict) {
        let executions = &mut self.executions[unit as usize];
        executions.verdicts[verdict as usize] += 1;
        executions.times.add(nanos);
        executions.timeline.add(Slice::one(at, nanos, nanos as f64 / 1e9, verdict != Verdict::Pass));
        let limits = executions.limits.iter_mut().zip(&self.load.workload.limits);
        limits.filter(|(_, limit)| limit.steps.is_empty()).for_each(|(times, _)| times.add(nanos));
    }

    /// A step that is one of `candidates`, which are all that its label fits. It counts once toward each limit.
    pub fn step(&mut self, unit: Unit, candidates: &[StepId], nanos: u64, failed: bool) {
        let steps = &mut self.steps[usize::from(unit != Unit::Group)];
        let tally = &mut steps.tallies[candidates[0]];
        tally.count += 1;
        tally.failed += u64::from(failed);
        tally.seconds += nanos as f64 / 1e9;
        let limits = steps.limits.iter_mut().zip(&self.load.workload.limits);
        let timed = limits.filter(|(_, limit)| candidates.iter().any(|step| limit.steps.contains(step)));
        timed.for_each(|(times, _)| times.add(nanos));
    }

    /// A set-up, or one of its steps.
    pub fn setup(&mut self, unit: Unit, is_step: bool) -> &mut Setups {
        &mut self.setups[2 * usize::from(is_step) + usize::from(unit != Unit::Group)]
    }

    pub fn setups(&self) -> &Setups {
        self.setups.iter().find(|setups| setups.times.count > 0).unwrap_or(&self.setups[0])
    }

    /// A failure may be logged with a step of the set-up, with the whole, or with both.
    pub fn failed_setups(&self) -> u64 {
        self.setups.iter().map(|setups| setups.failed).max().unwrap_or(0)
    }

    pub fn tally(&self, step: StepId) -> StepTally {
        let [group, sample] = self.steps.each_ref().map(|steps| steps.tallies[step]);
        if group.count > 0 { group } else { sample }
    }

    /// The times that a limit is about, and what they are of.
    pub fn times(&self, limit: usize) -> (Unit, &Times) {
        let [group, sample] = self.steps.each_ref().map(|steps| &steps.limits[limit]);
        if self.load.workload.limits[limit].steps.is_empty() {
            let (unit, executions) = self.executions();
            (unit, &executions.limits[limit])
        } else if group.count > 0 {
            (Unit::Group, group)
        } else {
            (Unit::Sample, sample)
        }
    }

    /// The most failures under any one label. Another tool may log a step as failed, and yet its execution as passed.
    pub fn failed_parts(&self) -> u64 {
        let steps = self.steps.iter().flat_map(|steps| &steps.tallies).map(|tally| tally.failed);
        steps.chain([self.executions[Unit::Sample as usize].verdicts[Verdict::Fail as usize]]).max().unwrap_or(0)
    }

    pub fn executions(&self) -> (Unit, &Executions) {
        let units = [Unit::Group, Unit::Sample, Unit::Iteration].into_iter().zip(&self.executions);
        units.into_iter().find(|(_, found)| found.times.count > 0).unwrap_or((Unit::Sample, &self.executions[1]))
    }

    pub fn note(&mut self, note: &str) {
        if !self.notes.iter().any(|known| known == note) {
            self.notes.push(note.into());
        }
    }
}

pub struct Evidence<'p> {
    pub workloads: Vec<Findings<'p>>,
    /// As the records or the caller give it.
    pub scale: Option<Scale>,
    pub seed: Option<String>,
    /// The labels that name no workload and no step.
    pub strangers: TopCounts,
    pub failed_strangers: u64,
    /// Why the evidence of no workload is whole.
    pub doubts: Vec<String>,
    pub notes: Vec<String>,
}

impl<'p> Evidence<'p> {
    pub fn new(plan: &'p Plan, scale: Option<Scale>) -> Self {
        let workloads = plan.loads.iter().map(Findings::new).collect();
        Evidence {
            workloads,
            scale,
            seed: None,
            strangers: TopCounts::default(),
            failed_strangers: 0,
            doubts: vec![],
            notes: vec![],
        }
    }
}
