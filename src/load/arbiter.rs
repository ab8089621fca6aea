//! The arbiters. A partial one judges all the executions of a workload together, and the global one takes the worst.

use std::collections::BTreeMap;

use num_traits::ToPrimitive;
use serde::Serialize;

use super::concurrency::{ENOUGH, ObservedLoad, not_run_together};
use super::evidence::{Evidence, Findings, Origin, Unit};
use super::limits::{self, Check, Limit, Trials};
use super::pace::{Pace, SETUP_TIME};
use super::plan::{Plan, Scale, Visits};
use super::read;
use super::retries;
use super::severity;
use super::stalls::Stalls;
use super::think::ThinkTimes;
use super::times::{Slice, Times};
use super::unfinished::Unfinished;
use crate::analysis::{Estimated, Figure, keyed};
use crate::base::diagnostic::Diagnostic;
use crate::base::display::{count, counted, list, percent_down};
use crate::base::input::Input;
use crate::base::job::Job;
use crate::base::number::to_f64;
use crate::stats::Probability;
use crate::suite::{Severity, Verdict};

/// The slices of a run that a picture shows.
const DRAWN: usize = 120;
/// How many of the commonest labels and messages are named.
const NAMED: usize = 5;

/// What the user says of a run, and asks of its verdict.
pub struct Terms {
    /// For results that do not say their own.
    pub scale: Option<Scale>,
    pub confidence: Probability,
    /// The seconds that a set-up may take.
    pub setup_time: Option<f64>,
    /// Whether JMeter stamped each sample with its end.
    pub stamps_at_end: bool,
}

#[derive(Debug, Serialize)]
pub struct Arbitration {
    pub verdict: Verdict,
    pub rehearsal: bool,
    #[serde(flatten)]
    pub scale: Scale,
    pub confidence: Probability,
    pub workloads: Vec<PartialVerdict>,
    pub notes: Vec<String>,
}

/// The finding of one partial arbiter. Times are in seconds.
#[derive(Debug, Serialize)]
pub struct PartialVerdict {
    pub name: String,
    pub verdict: Verdict,
    pub executions: u64,
    pub passed: u64,
    pub failed: u64,
    pub failed_setups: u64,
    /// The most at work at once.
    pub users: u64,
    pub planned_users: u64,
    pub duration: f64,
    pub planned_duration: f64,
    /// The share of the planned users' time in which they kept their pace.
    pub offered: f64,
    /// The executions that the rest of that time would hold.
    pub unstarted: u64,
    pub average: Option<f64>,
    pub checks: Vec<Check>,
    /// Whether the load or the results fall short, so that the checks say only how things stand so far.
    #[serde(skip)]
    pub is_provisional: bool,
    /// What keeps it from passing, other than a limit that it fails.
    pub reasons: Vec<String>,
    pub notes: Vec<String>,
    /// The commonest messages of what did not pass, each with its count. Those of a worse severity come first.
    pub failures: Vec<(String, u64)>,
    /// The failures of each.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub severities: BTreeMap<Severity, u64>,
    pub steps: Vec<StepMix>,
    /// There is one if what the model expects of the steps is estimated.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub estimated: Option<Estimated>,
    #[serde(skip)]
    pub slices: Vec<Slice>,
    /// The number of users from each moment at which it changes.
    #[serde(skip)]
    pub concurrency: Vec<(i64, f64)>,
    #[serde(skip)]
    pub percentiles: Vec<(f64, f64)>,
}

#[derive(Debug, Serialize)]
pub struct StepMix {
    pub use_case: String,
    pub actor: String,
    pub text: String,
    pub count: u64,
    pub failed: u64,
    pub average: Option<f64>,
    pub per_execution: Option<f64>,
    /// What the model expects of `per_execution`.
    #[serde(flatten, serialize_with = "keyed::expected")]
    pub expected: Figure,
}

/// Reads results, from files or from bytes in memory, and judges them.
pub fn arbitrate(plan: &Plan, results: &[Input], terms: &Terms, job: &Job) -> Result<Arbitration, Diagnostic> {
    let mut evidence = Evidence::new(plan, terms.scale);
    read::all(results, terms.stamps_at_end, &mut evidence, job)?;
    let scale = evidence.scale.unwrap_or(Scale::FULL);
    if let Some(doubt) = not_run_together(&evidence.workloads, &scale) {
        evidence.doubts.push(doubt);
    }
    if evidence.unknown_labels.total > 0 {
        evidence.notes.push(unknown_labels_note(&evidence));
    }
    let workloads: Vec<_> =
        evidence.workloads.iter().map(|findings| judge(findings, &scale, terms, &evidence.doubts)).collect();
    Ok(Arbitration {
        verdict: workloads.iter().map(|partial| partial.verdict).max().unwrap_or(Verdict::Inconclusive),
        rehearsal: scale.is_rehearsal(),
        scale,
        confidence: terms.confidence.clone(),
        workloads,
        notes: evidence.notes,
    })
}

fn unknown_labels_note(evidence: &Evidence) -> String {
    let ranked = evidence.unknown_labels.ranked();
    let mut labels = Vec::new();
    for (label, _) in ranked.iter().take(NAMED) {
        labels.push(format!("`{}`", label.lines().next().unwrap_or_default()));
    }
    if ranked.len() > NAMED {
        labels.push("others".into());
    }
    let samples = counted(evidence.unknown_labels.total, "sample");
    let failed = match evidence.failed_unknown {
        0 => String::new(),
        failed => format!(", of which {} failed", count(failed)),
    };
    format!("not judged, since no workload or step has the label: {samples} of {}{failed}", list(labels, "and"))
}

/// The partial arbiter of one workload. `doubts` are those about the results of all workloads.
fn judge(findings: &Findings, scale: &Scale, terms: &Terms, doubts: &[String]) -> PartialVerdict {
    let load = findings.load;
    let executions = findings.executions();
    let think_times = ThinkTimes::new(load, scale);
    let observed = ObservedLoad::new(findings, scale, &think_times);
    let stalls = Stalls::new(findings, scale, terms.setup_time.unwrap_or(SETUP_TIME));
    let pace = Pace::new(findings, scale, &observed, &think_times, &stalls, terms.setup_time);

    let mut notes = findings.notes.clone();
    let outcomes = outcomes(findings, observed.concurrency.peak(), &mut notes);
    let dependability = &load.workload.dependability;
    let mut checks =
        vec![limits::share(Limit::dependability(dependability), dependability, outcomes, &terms.confidence)];
    for index in 0..load.workload.limits.len() {
        checks.push(time_limit(findings, index, &stalls, &terms.confidence));
    }

    let obstacles = Obstacles::find(findings, scale, &observed, &pace, doubts);
    let mut reasons = obstacles.reasons();
    let is_provisional = !reasons.is_empty();
    if executions.times.count > 0 && obstacles.errors == 0 {
        for check in &checks {
            if let Some(doubt) = &check.doubt {
                reasons.push(format!("`{}` {doubt}", check.limit));
            }
        }
    }
    if !is_provisional && pace.offered() < ENOUGH {
        notes.push("the load was under 90%, but so few think times can be that long by chance".into());
    }
    let severities = severity::failures(findings);
    notes.extend(severity::remark(&severities));
    notes.extend(remarks(findings, scale, &checks, &terms.confidence));

    let mut timeline = executions.timeline.clone();
    timeline.shrink_to(DRAWN);
    PartialVerdict {
        name: load.name.clone(),
        verdict: obstacles.verdict(&checks),
        executions: executions.times.count,
        passed: outcomes.met,
        failed: outcomes.started - outcomes.met - outcomes.unsure,
        failed_setups: findings.failed_setups(),
        users: observed.concurrency.peak(),
        planned_users: load.users(scale),
        duration: observed.duration,
        planned_duration: scale.seconds(&load.workload.duration),
        offered: pace.offered(),
        unstarted: pace.unstarted(),
        average: executions.times.average().and_then(|average| average.to_f64()),
        checks,
        is_provisional,
        reasons,
        notes,
        failures: severity::ranked_messages(findings, NAMED),
        severities,
        steps: step_mix(findings),
        estimated: load.estimated(),
        slices: timeline.slices().copied().collect(),
        concurrency: observed.concurrency.levels,
        percentiles: executions.times.percentiles(),
    }
}

/// All that stands against a pass, other than the limits.
struct Obstacles {
    /// The rounds that the step definitions could not play.
    errors: u64,
    /// Why the results show nothing either way: they are not whole, or not of the planned load.
    against_any_verdict: Vec<String>,
    /// Why the run cannot pass, though it can fail: the system may have thinned the load itself.
    against_pass: Vec<String>,
}

impl Obstacles {
    fn find(findings: &Findings, scale: &Scale, observed: &ObservedLoad, pace: &Pace, doubts: &[String]) -> Obstacles {
        let mut against_any_verdict = Vec::new();
        let mut against_pass = Vec::new();
        if let Some(shortfall) = observed.shortfall(findings, scale).or_else(|| pace.shortfall()) {
            against_any_verdict.push(shortfall);
        } else if let Some(objection) = pace.objection() {
            against_pass.push(objection);
        }
        against_any_verdict.extend(gaps(findings));
        against_any_verdict.extend_from_slice(&findings.doubts);
        against_any_verdict.extend_from_slice(doubts);

        let executions = findings.executions().times.count;
        let failed_setups = findings.failed_setups();
        if (executions as f64) < ENOUGH * (executions + failed_setups) as f64 && failed_setups > findings.setup_errors {
            let rounds = counted(failed_setups, "round");
            against_pass
                .push(format!("{rounds} failed in the set-up; that leaves under 90% of the rounds with an execution"));
        }
        Obstacles { errors: findings.executions().errors + findings.setup_errors, against_any_verdict, against_pass }
    }

    /// The worst verdict of the checks, as far as the obstacles let it stand.
    fn verdict(&self, checks: &[Check]) -> Verdict {
        let worst = checks.iter().map(|check| check.verdict).max().unwrap_or(Verdict::Inconclusive);
        if self.errors > 0 {
            Verdict::Error
        } else if !self.against_any_verdict.is_empty() {
            Verdict::Inconclusive
        } else if !self.against_pass.is_empty() {
            worst.max(Verdict::Inconclusive)
        } else {
            worst
        }
    }

    fn reasons(&self) -> Vec<String> {
        let mut reasons = Vec::new();
        if self.errors > 0 {
            reasons.push(format!("the step definitions could not play {}", counted(self.errors, "round")));
        }
        reasons.extend_from_slice(&self.against_any_verdict);
        reasons.extend_from_slice(&self.against_pass);
        reasons
    }
}

/// The executions that are known to have passed, and those that are not known to have failed either.
fn outcomes(findings: &Findings, users: u64, notes: &mut Vec<String>) -> Trials {
    let executions = findings.executions();
    let mut started = executions.times.count;
    let Unfinished { executions: mut unfinished, reason } = Unfinished::find(findings);
    if findings.origin == Some(Origin::Jmeter) {
        // JMeter marks what it ends for a failure. It also ends each thread's last transaction with the run.
        unfinished = unfinished.saturating_sub(executions.failed);
        let ended_with_run = unfinished.min(users);
        started -= ended_with_run;
        unfinished -= ended_with_run;
    }
    if unfinished > 0 {
        notes.push(format!("{reason}; an execution that ends early has not passed"));
    }
    let passed_or_failed = started - executions.inconclusive - executions.errors;
    let fewest_failed = (executions.failed + findings.untied_failures.fewest).min(passed_or_failed);
    let most_failed = (executions.failed + findings.untied_failures.most + unfinished)
        .max(findings.failed_parts())
        .min(passed_or_failed);
    let unsure = most_failed - fewest_failed + executions.inconclusive;
    if unsure > 0 {
        let unsure = counted(unsure, "execution");
        notes.push(format!("up to {unsure} may or may not have passed, and count as not passed"));
    }
    Trials {
        started,
        met: passed_or_failed - most_failed,
        unsure: unsure + executions.errors,
        unstarted: findings.failed_setups(),
    }
}

fn time_limit(findings: &Findings, index: usize, stalls: &Stalls, confidence: &Probability) -> Check {
    let range = &findings.load.workload.limits[index];
    let (unit, times) = findings.times(index);
    let limit = Limit::on_time(&findings.load.machine.model, range);
    let omitted = stalls.against(range, times);
    let mut check = match &range.share {
        None => limits::average(limit, range, times, omitted, confidence),
        Some(share) => {
            let unsure = if unit == Unit::Sample { near_limit(findings, times, to_f64(&range.high)) } else { 0 };
            let trials = Trials {
                started: times.count,
                met: times.inside - unsure,
                unsure,
                unstarted: omitted.count.ceil() as u64,
            };
            limits::share(limit, share, trials, confidence)
        }
    };
    retries::doubt_single_tries(&mut check, findings, range, unit);
    Check { percentiles: times.percentiles(), ..check }
}

/// How many requests that seem to be in time may be late with their own redirects, which k6 does not tell apart.
///
/// For any x, such a request has a redirect that took over x, or is so near the limit that redirects of x suffice.
fn near_limit(findings: &Findings, times: &Times, high: f64) -> u64 {
    let mut slower = findings.redirects.count;
    let mut fewest = slower.min(times.inside);
    for redirect in findings.redirects.bins() {
        slower -= redirect.count;
        let from = high - redirect.high * findings.redirects_each as f64;
        let near: u64 = times.bins().filter(|bin| bin.high > from && bin.low < high).map(|bin| bin.count).sum();
        fewest = fewest.min(near + slower);
    }
    fewest
}

/// What helps to read the verdict.
fn remarks(findings: &Findings, scale: &Scale, checks: &[Check], confidence: &Probability) -> Vec<String> {
    let mut notes = Vec::new();
    if findings.failed_setups() > findings.setup_errors {
        let rounds = counted(findings.failed_setups(), "round");
        notes.push(format!("the dependability counts {rounds} that failed in the set-up as not passed"));
    }
    for check in checks.iter().filter(|check| check.limit.range.is_some() && check.doubt.is_none()) {
        if check.unstarted > 0 {
            let executions = counted(check.unstarted, "execution");
            notes.push(format!("`{}` counts {executions} that a stall kept from starting as late", check.limit));
        }
    }
    for check in checks.iter().filter(|check| check.limit.share == Some(1.0) && check.verdict == Verdict::Pass) {
        let bound = percent_down(check.bound.unwrap_or(0.0), 3);
        notes.push(format!(
            "`{}` holds for this run alone, since no sample shows 100%; at {confidence} confidence it shows {bound}",
            check.limit
        ));
    }
    notes.extend(retries::remarks(findings));
    let users = findings.load.users(scale);
    if findings.executions().times.count > 0
        && findings.origin == Some(Origin::Script)
        && (findings.users.len() as u64) < users
    {
        let absent = counted(users - findings.users.len() as u64, "user");
        notes.push(format!("there is no record of {absent}, so the file of a worker may be missing"));
    }
    if let Some(Estimated { uses, .. }) = findings.load.estimated() {
        let rounds = counted(uses, "simulated round");
        notes.push(format!("the workload has too many states, so its mix in the model is estimated from {rounds}"));
    }
    if findings.execution_unit() == Unit::Iteration {
        notes.push("an execution is taken to be an iteration of k6, whose time includes any `sleep`".into());
    }
    notes
}

/// What is missing from the records of our scripts.
fn gaps(findings: &Findings) -> Vec<String> {
    let mut gaps = Vec::new();
    let cut_off = findings.users.values().filter(|user| !user.ended).count() as u64;
    if cut_off > 0 {
        let users = counted(cut_off, "user");
        gaps.push(format!("the records of {users} are cut off: the run was stopped, or an execution never ended"));
    }
    let with_gap = findings.users.values().filter(|user| user.has_gap).count() as u64;
    if with_gap > 0 {
        gaps.push(format!("the records of {} have lines missing", counted(with_gap, "user")));
    }
    gaps
}

fn step_mix(findings: &Findings) -> Vec<StepMix> {
    let model = &*findings.load.machine.model;
    let executions = findings.executions().times.count;
    let row = |visits: &Visits| {
        let step = &model.steps[visits.step];
        let tally = findings.tally(visits.step);
        StepMix {
            use_case: model.flows[step.flow].name.clone(),
            actor: model.actors[step.actor].name.clone(),
            text: step.text.clone(),
            count: tally.count,
            failed: tally.failed,
            average: (tally.count > 0).then(|| tally.seconds / tally.count as f64),
            per_execution: (executions > 0).then(|| tally.count as f64 / executions as f64),
            expected: visits.per_execution,
        }
    };
    findings.load.timed_steps().map(row).collect()
}
