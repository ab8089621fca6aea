//! The arbiters. A partial one judges all the executions of a workload together, and the global one takes the worst.

use std::path::PathBuf;

use num_traits::ToPrimitive;
use serde::Serialize;

use super::concurrency::{ENOUGH, Shown, apart};
use super::course::cut_short;
use super::evidence::{Evidence, Findings, Origin, Unit};
use super::limits::{self, Check, Limit, Trials};
use super::pace::{Pace, SETUP_TIME};
use super::plan::{Plan, Scale};
use super::stalls::Stalls;
use super::think::Thinking;
use super::times::{Slice, Times};
use crate::base::diagnostic::Diagnostic;
use crate::base::display::{count, counted, list, percent_down};
use crate::base::job::Job;
use crate::base::number::to_f64;
use crate::stats::Probability;
use crate::suite::Verdict;

/// The slices of a run that a picture shows.
const DRAWN: usize = 120;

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
    /// The share of the planned users' time in which they kept their pace, and the executions that the rest would hold.
    pub offered: f64,
    pub unstarted: u64,
    pub average: Option<f64>,
    pub checks: Vec<Check>,
    /// Whether the load or the results fall short, so that the checks say only how things stand so far.
    #[serde(skip)]
    pub is_provisional: bool,
    /// What keeps it from passing, other than a limit that it fails.
    pub reasons: Vec<String>,
    pub notes: Vec<String>,
    /// The commonest messages of what did not pass, each with its count.
    pub failures: Vec<(String, u64)>,
    pub steps: Vec<StepMix>,
    #[serde(skip)]
    pub slices: Vec<Slice>,
    #[serde(skip)]
    pub presence: Vec<(i64, f64)>,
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
    pub expected: f64,
}

/// Reads results and judges them.
pub fn arbitrate(plan: &Plan, results: &[PathBuf], terms: &Terms, job: &Job) -> Result<Arbitration, Diagnostic> {
    let mut evidence = Evidence::new(plan, terms.scale);
    super::read::all(results, terms.stamps_at_end, &mut evidence, job)?;
    let scale = evidence.scale.unwrap_or(Scale::FULL);
    evidence.doubts.extend(apart(&evidence.workloads, &scale));
    let workloads: Vec<_> =
        evidence.workloads.iter().map(|found| rule(found, &scale, terms, &evidence.doubts)).collect();
    let mut notes = evidence.notes;
    if evidence.strangers.total > 0 {
        let ranked = evidence.strangers.ranked();
        let shown = ranked.iter().take(5).map(|(label, _)| format!("`{}`", label.lines().next().unwrap_or_default()));
        let labels = list(shown.chain((ranked.len() > 5).then(|| "others".into())), "and");
        let samples = counted(evidence.strangers.total, "sample");
        let failed = match evidence.failed_strangers {
            0 => String::new(),
            failed => format!(", of which {} failed", count(failed)),
        };
        notes.push(format!("not judged, since no workload or step has the label: {samples} of {labels}{failed}"));
    }
    let verdict = workloads.iter().map(|ruling| ruling.verdict).max().unwrap_or(Verdict::Inconclusive);
    let confidence = terms.confidence.clone();
    Ok(Arbitration { verdict, rehearsal: scale.is_rehearsal(), scale, confidence, workloads, notes })
}

fn rule(found: &Findings, scale: &Scale, terms: &Terms, doubts: &[String]) -> PartialVerdict {
    let (load, executions, mut notes) = (found.load, found.executions().1, found.notes.clone());
    let (total, failed_setups) = (executions.times.count, found.failed_setups());
    let thinking = Thinking::new(load, scale);
    let shown = Shown::new(found, scale, &thinking);
    let stalls = Stalls::new(found, scale, terms.setup_time.unwrap_or(SETUP_TIME));
    let pace = Pace::new(found, scale, &shown, &thinking, &stalls, terms.setup_time);

    let (outcomes, share) = (outcomes(found, shown.presence.peak(), &mut notes), &load.workload.dependability);
    let mut checks = vec![limits::share(Limit::dependability(share), share, outcomes, &terms.confidence)];
    for index in 0..load.workload.limits.len() {
        checks.push(time_limit(found, index, &stalls, &terms.confidence));
    }
    let mut verdict = checks.iter().map(|check| check.verdict).max().unwrap_or(Verdict::Inconclusive);

    // Results that are not of the planned load show nothing. A system that thinned the load itself can still fail.
    let shortfall = shown.shortfall(found, scale).or_else(|| pace.shortfall());
    let mut objections = Vec::from_iter(pace.objection().filter(|_| shortfall.is_none()));
    if (total as f64) < ENOUGH * (total + failed_setups) as f64 && failed_setups > found.setup_errors {
        let rounds = counted(failed_setups, "round");
        objections
            .push(format!("{rounds} failed in the set-up; that leaves under 90% of the rounds with an execution"));
    }
    let mut reasons = Vec::from_iter(shortfall);
    reasons.extend(gaps(found).into_iter().chain(found.doubts.iter().chain(doubts).cloned()));
    if !reasons.is_empty() {
        verdict = Verdict::Inconclusive;
    } else if !objections.is_empty() {
        verdict = verdict.max(Verdict::Inconclusive);
    }
    reasons.extend(objections);
    let errors = executions.verdicts[Verdict::Error as usize] + found.setup_errors;
    if errors > 0 {
        verdict = Verdict::Error;
        reasons.insert(0, format!("the step definitions could not play {}", counted(errors, "round")));
    }
    let is_provisional = !reasons.is_empty();
    for check in checks.iter().filter(|_| total > 0 && errors == 0) {
        reasons.extend(check.doubt.as_ref().map(|doubt| format!("`{}` {doubt}", check.limit)));
    }
    if !is_provisional && pace.offered() < ENOUGH {
        notes.push("the load was under 90%, but so few think times can be that long by chance".into());
    }
    notes.extend(remarks(found, scale, &checks, &terms.confidence));

    let mut timeline = executions.timeline.clone();
    timeline.shrink_to(DRAWN);
    PartialVerdict {
        name: load.name.clone(),
        verdict,
        executions: total,
        passed: outcomes.met,
        failed: outcomes.started - outcomes.met - outcomes.unsure,
        failed_setups,
        users: shown.presence.peak(),
        planned_users: load.users(scale),
        duration: shown.duration,
        planned_duration: scale.seconds(&load.workload.duration),
        offered: pace.offered(),
        unstarted: pace.unstarted(),
        average: executions.times.average().and_then(|average| average.to_f64()),
        checks,
        is_provisional,
        reasons,
        notes,
        failures: found.messages.ranked().into_iter().take(5).map(|(text, count)| (text.into(), count)).collect(),
        steps: mix(found, total),
        slices: timeline.slices().copied().collect(),
        presence: shown.presence.0,
        percentiles: executions.times.percentiles(),
    }
}

/// The executions that are known to have passed, and those that are not known to have failed either.
fn outcomes(found: &Findings, users: u64, notes: &mut Vec<String>) -> Trials {
    let executions = found.executions().1;
    let [_, inconclusive, failed, errors] = executions.verdicts;
    let (mut started, short) = (executions.times.count, cut_short(found));
    let (least, mut most) = (failed + found.loose_failures.0, failed + found.loose_failures.1);
    let mut unfinished = short.executions;
    if found.origin == Some(Origin::Jmeter) {
        // JMeter marks what it ends for a failure. It also ends each thread's last transaction with the run.
        unfinished = unfinished.saturating_sub(failed);
        let last = unfinished.min(users);
        (started, unfinished) = (started - last, unfinished - last);
    }
    if unfinished > 0 {
        notes.push(format!("{}; an execution that ends early has not passed", short.sign));
    }
    most = (most + unfinished).max(found.failed_parts());
    let room = started - inconclusive - errors;
    let (least, most) = (least.min(room), most.min(room));
    let unsure = most - least + inconclusive;
    if unsure > 0 {
        notes.push(format!(
            "up to {} may or may not have passed, and count as not passed",
            counted(unsure, "execution")
        ));
    }
    Trials { started, met: room - most, unsure: unsure + errors, unstarted: found.failed_setups() }
}

fn time_limit(found: &Findings, index: usize, stalls: &Stalls, confidence: &Probability) -> Check {
    let (range, (unit, times)) = (&found.load.workload.limits[index], found.times(index));
    let (limit, omitted) = (Limit::on_time(&found.load.machine.model, range), stalls.against(range, times));
    let check = match &range.share {
        None => limits::average(limit, range, times, omitted, confidence),
        Some(share) => {
            let unsure = if unit == Unit::Sample { near_limit(found, times, to_f64(&range.high)) } else { 0 };
            let (met, unstarted) = (times.inside - unsure, omitted.count.ceil() as u64);
            limits::share(limit, share, Trials { started: times.count, met, unsure, unstarted }, confidence)
        }
    };
    Check { percentiles: times.percentiles(), ..check }
}

/// How many requests that seem to be in time may be late with their own redirects, which k6 does not tell apart.
///
/// For any x, such a request has a redirect that took over x, or is so near the limit that redirects of x suffice.
fn near_limit(found: &Findings, times: &Times, high: f64) -> u64 {
    let mut slower = found.redirects.count;
    let mut fewest = slower.min(times.inside);
    for redirect in found.redirects.bins() {
        slower -= redirect.count;
        let from = high - redirect.high * found.redirects_each as f64;
        let near: u64 = times.bins().filter(|bin| bin.high > from && bin.low < high).map(|bin| bin.count).sum();
        fewest = fewest.min(near + slower);
    }
    fewest
}

/// What helps to read the verdict.
fn remarks(found: &Findings, scale: &Scale, checks: &[Check], confidence: &Probability) -> Vec<String> {
    let (mut notes, (unit, executions), users) = (Vec::new(), found.executions(), found.load.users(scale));
    if found.failed_setups() > found.setup_errors {
        let rounds = counted(found.failed_setups(), "round");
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
    if executions.times.count > 0 && found.origin == Some(Origin::Script) && (found.users.len() as u64) < users {
        let absent = counted(users - found.users.len() as u64, "user");
        notes.push(format!("there is no record of {absent}, so the file of a worker may be missing"));
    }
    if unit == Unit::Iteration {
        notes.push("an execution is taken to be an iteration of k6, whose time includes any `sleep`".into());
    }
    notes
}

/// What is missing from the records of our scripts.
fn gaps(found: &Findings) -> Vec<String> {
    let users = |is_so: fn(&super::evidence::User) -> bool, what: &str| {
        let affected = found.users.values().filter(|user| is_so(user)).count() as u64;
        (affected > 0).then(|| format!("the records of {} {what}", counted(affected, "user")))
    };
    let cut_off = users(|user| !user.ended, "are cut off: the run was stopped, or an execution never ended");
    cut_off.into_iter().chain(users(|user| user.has_gap, "have lines missing")).collect()
}

fn mix(found: &Findings, executions: u64) -> Vec<StepMix> {
    let model = &*found.load.machine.model;
    let row = |visits: &super::plan::Visits| {
        let (step, tally) = (&model.steps[visits.step], found.tally(visits.step));
        StepMix {
            use_case: model.flows[step.flow].name.clone(),
            actor: model.actors[step.actor].name.clone(),
            text: step.text.clone(),
            count: tally.count,
            failed: tally.failed,
            average: (tally.count > 0).then(|| tally.seconds / tally.count as f64),
            per_execution: (executions > 0).then(|| tally.count as f64 / executions as f64),
            expected: visits.per_round / found.load.reached,
        }
    };
    found.load.timed_steps().map(row).collect()
}
