//! The arbiters. A partial one judges all the executions of a workload together, and the global one takes the worst.
//!
//! Shares and averages are compared as fractions, so a figure exactly at its limit meets it.

use std::path::PathBuf;

use num_rational::BigRational;
use num_traits::{ToPrimitive, Zero};
use serde::Serialize;

use super::evidence::{Evidence, Executions, Findings, Origin, Unit};
use super::plan::{Plan, Scale, exact};
use super::presence::{ENOUGH, Shown};
use super::times::{Slice, Times};
use crate::diagnostic::Diagnostic;
use crate::figures::{counted, list};
use crate::job::Job;
use crate::model::{Model, TimeLimit};
use crate::number::{Number, to_f64};
use crate::suite::Verdict;

/// The slices of a run that a picture shows.
const DRAWN: usize = 120;

fn verdict_of(holds: bool) -> Verdict {
    if holds { Verdict::Pass } else { Verdict::Fail }
}

#[derive(Debug, Serialize)]
pub struct Arbitration {
    pub verdict: Verdict,
    pub rehearsal: bool,
    #[serde(flatten)]
    pub scale: Scale,
    pub workloads: Vec<Ruling>,
    pub notes: Vec<String>,
}

/// The finding of one partial arbiter. Times are in seconds.
#[derive(Debug, Serialize)]
pub struct Ruling {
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
    pub average: Option<f64>,
    pub checks: Vec<Check>,
    /// Why the checks alone do not decide the verdict.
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

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Criterion {
    Dependability,
    Average,
    Percentage,
}

#[derive(Debug, Serialize)]
pub struct Check {
    pub criterion: Criterion,
    /// The text of the step that is timed, unless the whole execution is.
    pub step: Option<String>,
    pub share: Option<f64>,
    pub range: Option<[f64; 2]>,
    pub count: u64,
    /// How many passed, or lay in the range.
    pub met: Option<u64>,
    /// A share, or the average.
    pub observed: Option<f64>,
    /// How many more met it than had to, or the seconds from the average to the nearer limit. A miss is negative.
    pub margin: Option<f64>,
    pub verdict: Verdict,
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

/// Reads results and judges them. `scale` is for those that do not say their own.
pub fn arbitrate(plan: &Plan, results: &[PathBuf], scale: Option<Scale>, job: &Job) -> Result<Arbitration, Diagnostic> {
    let mut evidence = Evidence::new(plan, scale);
    super::read::all(results, &mut evidence, job)?;
    let scale = evidence.scale.unwrap_or(Scale::FULL);
    let workloads: Vec<_> = evidence.workloads.iter().map(|found| rule(found, &scale, &evidence.doubts)).collect();
    let mut notes = evidence.notes;
    if evidence.strangers.total > 0 {
        let ranked = evidence.strangers.ranked();
        let shown = ranked.iter().take(5).map(|(label, _)| format!("`{}`", label.lines().next().unwrap_or_default()));
        let labels = list(shown.chain((ranked.len() > 5).then(|| "others".into())), "and");
        let samples = counted(evidence.strangers.total, "sample");
        notes.push(format!("not judged, since no workload or step has the label: {samples} of {labels}"));
    }
    let verdict = workloads.iter().map(|ruling| ruling.verdict).max().unwrap_or(Verdict::Inconclusive);
    Ok(Arbitration { verdict, rehearsal: scale.is_rehearsal(), scale, workloads, notes })
}

fn rule(found: &Findings, scale: &Scale, doubts: &[String]) -> Ruling {
    let (load, (unit, executions)) = (found.load, found.executions());
    let (model, total) = (&*load.machine.model, executions.times.count);
    let (failed, undecided) = outcomes(found, executions);
    let passed = total - failed - undecided;
    let mut checks = vec![dependability(&load.workload.dependability, total, passed, undecided)];
    checks.extend(load.workload.limits.iter().enumerate().map(|(index, limit)| {
        let times = if limit.steps.is_empty() { &executions.limits[index] } else { &found.step_limits[index] };
        time_limit(model, limit, times)
    }));
    let shown = Shown::new(found, executions, scale);
    let mut reasons: Vec<_> = shown.shortfall(found, total, scale).into_iter().collect();
    reasons.extend(gaps(found).into_iter().chain(found.doubts.iter().chain(doubts).cloned()));
    let worst = checks.iter().map(|check| check.verdict).max().filter(|_| reasons.is_empty());
    let mut verdict = worst.unwrap_or(Verdict::Inconclusive);

    let mut notes = found.notes.clone();
    if found.failed_setups > found.setup_errors {
        let setups = format!("{} failed in the set-up, which is not judged", counted(found.failed_setups, "round"));
        if (total as f64) < ENOUGH * (total + found.failed_setups) as f64 {
            verdict = verdict.max(Verdict::Inconclusive);
            reasons.push(format!("{setups}; that leaves under 90% of the rounds with an execution"));
        } else {
            notes.push(setups);
        }
    }
    let errors = executions.verdicts[Verdict::Error as usize] + found.setup_errors;
    if errors > 0 {
        verdict = Verdict::Error;
        reasons.insert(0, format!("the step definitions could not play {}", counted(errors, "round")));
    }
    if undecided > errors {
        notes.push(format!(
            "up to {} may or may not have passed, and count as not passed",
            counted(undecided, "execution")
        ));
    }
    if total > 0 && found.origin == Some(Origin::Script) && found.users.len() < load.users(scale) as usize {
        let absent = counted(load.users(scale) - found.users.len() as u64, "user");
        notes.push(format!("there is no record of {absent}, so the file of a worker may be missing"));
    }
    if unit == Unit::Iteration {
        notes.push("an execution is taken to be an iteration of k6, whose time includes any `sleep`".into());
    }
    let mut timeline = executions.timeline.clone();
    timeline.shrink_to(DRAWN);
    Ruling {
        name: load.name.clone(),
        verdict,
        executions: total,
        passed,
        failed,
        failed_setups: found.failed_setups,
        users: shown.presence.peak(),
        planned_users: load.users(scale),
        duration: shown.duration,
        planned_duration: scale.seconds(&load.workload.duration),
        average: executions.times.average().and_then(|average| average.to_f64()),
        checks,
        reasons,
        notes,
        failures: found.messages.ranked().into_iter().take(5).map(|(text, count)| (text.into(), count)).collect(),
        steps: mix(found, total),
        slices: timeline.slices().copied().collect(),
        presence: shown.presence.0,
        percentiles: executions.times.percentiles(),
    }
}

/// The executions that are known to have failed, and the others that are not known to have passed.
fn outcomes(found: &Findings, executions: &Executions) -> (u64, u64) {
    let [_, inconclusive, failed, errors] = executions.verdicts;
    let room = executions.times.count - inconclusive - errors;
    let (least, most) = found.loose_failures;
    // Another tool may log a step as failed, and yet the execution around it as passed.
    let in_steps = found.steps.iter().map(|step| step.failed).max().unwrap_or(0);
    let (least, most) = ((failed + least).min(room), (failed + most).max(in_steps).min(room));
    (least, most - least + inconclusive + errors)
}

fn share_check(criterion: Criterion, share: &Number, count: u64, met: u64) -> Check {
    let needed = (exact(share) * exact(&i128::from(count).into())).ceil().to_u64().unwrap_or(count);
    Check {
        criterion,
        step: None,
        share: Some(to_f64(share)),
        range: None,
        count,
        met: Some(met),
        observed: (count > 0).then(|| met as f64 / count as f64),
        margin: (count > 0).then_some(met as f64 - needed as f64),
        verdict: if count == 0 { Verdict::Inconclusive } else { verdict_of(met >= needed) },
        percentiles: vec![],
    }
}

fn dependability(share: &Number, count: u64, passed: u64, undecided: u64) -> Check {
    let check = share_check(Criterion::Dependability, share, count, passed);
    let could_pass = check.margin.is_some_and(|margin| margin < 0.0 && margin + undecided as f64 >= 0.0);
    Check { verdict: if could_pass { Verdict::Inconclusive } else { check.verdict }, ..check }
}

fn time_limit(model: &Model, limit: &TimeLimit, times: &Times) -> Check {
    let check = Check {
        step: limit.steps.first().map(|&step| model.steps[step].text.clone()),
        range: Some([to_f64(&limit.low), to_f64(&limit.high)]),
        percentiles: times.percentiles(),
        ..share_check(Criterion::Percentage, &limit.share.unwrap_or_default(), times.count, times.inside)
    };
    if limit.share.is_some() {
        return check;
    }
    // No time is below 0, so that end leaves no margin worth telling.
    let margin = |average: BigRational| match (exact(&limit.high) - &average, average - exact(&limit.low)) {
        (above, _) if limit.low.is_zero() => above,
        (above, below) => above.min(below),
    };
    let margin = times.average().map(margin);
    Check {
        criterion: Criterion::Average,
        share: None,
        met: None,
        observed: times.average().and_then(|average| average.to_f64()),
        margin: margin.as_ref().and_then(BigRational::to_f64),
        verdict: margin.map_or(Verdict::Inconclusive, |margin| verdict_of(margin >= BigRational::zero())),
        ..check
    }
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
        let (step, tally) = (&model.steps[visits.step], found.steps[visits.step]);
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
