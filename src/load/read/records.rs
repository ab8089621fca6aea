//! The records of our scripts. A user's are numbered and end in a last one, so none is lost or repeated unseen.

use std::borrow::Cow;
use std::collections::hash_map::Entry;

use serde::Deserialize;

use super::Reader;
use super::values::{moment, nanos};
use crate::load::evidence::{Findings, Origin, SetupPart, Unit, User};
use crate::load::times::{Interval, NANOS_PER_MILLI};
use crate::load::{ReadError, Scale};
use crate::model::ThinkTime;
use crate::suite::{SYSTEM, Severity, Verdict};

/// The milliseconds of each round that a script may take for its own work, and its engine to wake it.
const OWN_WORK: f64 = 10.0;

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Kind {
    Start,
    Execution,
    /// A round that ended before its execution.
    Setup,
    End,
}

#[derive(Deserialize)]
pub(super) struct Record<'a> {
    #[serde(rename = "usecast")]
    kind: Kind,
    #[serde(borrow)]
    workload: Cow<'a, str>,
    user: u64,
    at: i64,
    /// From 0. The last record has the number of rounds.
    round: Option<u64>,
    ms: Option<f64>,
    /// What `reset` and the set-up took.
    setup_ms: Option<f64>,
    /// The think time that was drawn after the round.
    think_ms: Option<f64>,
    verdict: Option<Verdict>,
    message: Option<String>,
    severity: Option<Severity>,
    #[serde(borrow, default)]
    steps: Vec<Step<'a>>,
    digest: Option<String>,
    /// The model's name, which may have come from a file that has another now.
    model: Option<String>,
    seed: Option<String>,
    scale: Option<String>,
    time_scale: Option<String>,
}

#[derive(Deserialize)]
struct Step<'a> {
    #[serde(borrow)]
    step: Cow<'a, str>,
    ms: f64,
    #[serde(default)]
    setup: bool,
    #[serde(default)]
    failed: bool,
    #[serde(default)]
    asked_again: u32,
}

fn required<T>(field: Option<T>, name: &'static str) -> Result<T, ReadError> {
    field.ok_or(ReadError::MissingField(name))
}

impl Reader<'_, '_> {
    pub(super) fn record(&mut self, record: Record) -> Result<(), ReadError> {
        let workload = self.evidence.workloads.iter().position(|findings| findings.load.name == record.workload);
        let workload = workload.ok_or_else(|| ReadError::UnknownWorkload(record.workload.to_string()))?;
        if record.kind == Kind::Start {
            self.check_run(workload, &record)?;
        }
        let setup_time = self.setup_time(workload, &record)?;
        let findings = &mut self.evidence.workloads[workload];
        findings.set_origin(Origin::Script)?;
        let start = moment(record.at)?;
        let time = nanos(record.ms.unwrap_or(0.0))?;
        track_user(findings, &record, Interval::starting(start, time))?;
        if record.kind == Kind::Start {
            return Ok(());
        }
        account_for_pause(findings, &record, setup_time)?;
        if record.kind == Kind::End {
            return Ok(());
        }

        let (Some(mut verdict), Some(_)) = (record.verdict, record.ms) else { return Err(ReadError::MissingOutcome) };
        for step in &record.steps {
            let id = self.labels.keys.get(&*step.step).ok_or_else(|| ReadError::UnknownStep(step.step.to_string()))?;
            if step.failed {
                verdict = verdict.max(Verdict::Fail);
            }
            if !step.setup {
                findings.add_step(Unit::Sample, &[*id], nanos(step.ms)?, step.failed);
            }
            if !step.setup && step.asked_again > 0 {
                *findings.asked_again.entry(*id).or_default() += u64::from(step.asked_again);
            }
        }
        findings.rounds += 1;
        let setups = findings.setups_mut(Unit::Sample, SetupPart::UseCase);
        setups.times.add(setup_time);
        if record.kind == Kind::Execution {
            findings.add_execution(Unit::Sample, start, time, verdict);
        } else {
            setups.failed += u64::from(verdict != Verdict::Pass);
            findings.setup_errors += u64::from(verdict == Verdict::Error);
        }
        let place = if record.kind == Kind::Setup { "in the set-up: " } else { "" };
        let message = record.message.map(|message| format!("{place}{message}"));
        match (record.severity.filter(|_| verdict == Verdict::Fail), message) {
            (Some(severity), message) => {
                let message = message.as_deref().unwrap_or("no reason is given");
                findings.severe_messages.entry(severity).or_default().add(message);
            }
            (None, Some(message)) => findings.messages.add(&message),
            (None, None) => {}
        }
        Ok(())
    }

    /// In nanoseconds. A record that does not give it has the times of the set-up's steps.
    fn setup_time(&self, workload: usize, record: &Record) -> Result<u64, ReadError> {
        if let Some(ms) = record.setup_ms {
            return nanos(ms);
        }
        if record.kind == Kind::Setup
            && let Some(ms) = record.ms
        {
            return nanos(ms);
        }
        let model = &*self.evidence.workloads[workload].load.machine.model;
        let mut total = 0.0;
        let mut stimulus = 0.0;
        for step in record.steps.iter().filter(|step| step.setup) {
            let actor = self.labels.keys.get(&*step.step).map(|&id| model.steps[id].actor);
            // A System step's time includes that of the actor's step before it.
            if actor.is_some_and(|actor| model.actors[actor].name == SYSTEM) {
                total += f64::max(0.0, step.ms - stimulus);
                stimulus = 0.0;
            } else {
                total += step.ms;
                stimulus = step.ms;
            }
        }
        nanos(total)
    }

    /// Makes sure that a user ran this model, in the same run as the others.
    fn check_run(&mut self, workload: usize, start: &Record) -> Result<(), ReadError> {
        let load = self.evidence.workloads[workload].load;
        let digest = required(start.digest.as_ref(), "digest")?;
        if *digest != load.digest && start.model.as_ref().is_none_or(|name| *digest != load.digest_as(name)) {
            return Err(ReadError::OtherModel);
        }

        let factor =
            |text: &Option<String>, name| Scale::factor(required(text.as_deref(), name)?).map_err(ReadError::BadScale);
        let scale = Scale { users: factor(&start.scale, "scale")?, time: factor(&start.time_scale, "time_scale")? };
        let expected = *self.evidence.scale.get_or_insert(scale);
        if scale != expected {
            return Err(ReadError::OtherScale { found: scale.describe(), expected: expected.describe() });
        }
        if matches!(load.workload.think_time, ThinkTime::Fixed(_)) {
            self.evidence.workloads[workload].fixed_think_ms = Some(load.think_time(&scale) * 1000.0);
        }

        let seed = required(start.seed.as_ref(), "seed")?;
        let expected = self.evidence.seed.get_or_insert_with(|| seed.clone());
        if seed != expected {
            return Err(ReadError::OtherSeed { found: seed.clone(), expected: expected.clone() });
        }
        Ok(())
    }
}

/// Keeps track of a user's rounds. One that is repeated is an error, and one that is missing leaves a gap.
fn track_user(findings: &mut Findings, record: &Record, interval: Interval) -> Result<(), ReadError> {
    let is_start = record.kind == Kind::Start;
    let user = match findings.users.entry(record.user) {
        Entry::Occupied(_) if is_start => {
            return Err(ReadError::RepeatedStart { user: record.user, workload: record.workload.to_string() });
        }
        Entry::Occupied(user) => user.into_mut(),
        Entry::Vacant(place) => place.insert(User {
            from: interval.from,
            to: interval.to,
            next_round: 0,
            ended: false,
            has_gap: !is_start,
            paused_at: interval.from as f64,
            think_ms: Some(0.0),
        }),
    };
    if is_start {
        return Ok(());
    }
    let round = required(record.round, "round")?;
    if user.ended || round < user.next_round {
        return Err(ReadError::RepeatedRound { user: record.user, workload: record.workload.to_string(), round });
    }
    user.has_gap |= round > user.next_round;
    user.to = user.to.max(interval.to);
    user.next_round = round.saturating_add(1);
    user.ended = record.kind == Kind::End;
    Ok(())
}

/// Accounts for the time since the user's last record: its think time, and no more than [`OWN_WORK`] besides.
fn account_for_pause(findings: &mut Findings, record: &Record, setup_nanos: u64) -> Result<(), ReadError> {
    let Some(user) = findings.users.get_mut(&record.user) else { return Ok(()) };
    // An execution is stamped with the end of its set-up.
    let setup = if record.kind == Kind::Execution { setup_nanos as f64 / NANOS_PER_MILLI as f64 } else { 0.0 };
    let pause = (record.at as f64 - setup - user.paused_at).max(0.0);
    let mut think = user.think_ms.unwrap_or(0.0);
    if record.kind == Kind::End {
        // The end of the run cuts the last think time short.
        think = think.min(pause);
    }
    findings.pause_seconds += (think + (pause - think).clamp(0.0, OWN_WORK)) / 1000.0;
    findings.unknown_think_times += u64::from(user.think_ms.is_none());
    if let Some(think) = record.think_ms
        && think < 0.0
    {
        return Err(ReadError::BadThinkTime(think));
    }
    user.paused_at = record.at as f64 + record.ms.unwrap_or(0.0);
    user.think_ms = record.think_ms.or(findings.fixed_think_ms);
    Ok(())
}
