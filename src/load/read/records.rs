//! The records of our scripts. A user's are numbered and end in a last one, so none is lost or repeated unseen.

use std::borrow::Cow;
use std::collections::hash_map::Entry;

use serde::Deserialize;

use super::{Reader, moment, nanos};
use crate::load::Scale;
use crate::load::evidence::{Findings, Origin, Unit, User};
use crate::load::times::NANOS_PER_MILLI;
use crate::model::ThinkTime;
use crate::suite::{SYSTEM, Verdict};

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
pub struct Record<'a> {
    usecast: Kind,
    #[serde(borrow)]
    workload: Cow<'a, str>,
    user: u64,
    at: i64,
    /// From 0. The last record has the number of rounds.
    round: Option<u64>,
    ms: Option<f64>,
    /// What `reset` and the set-up took, and the think time that was drawn after the round.
    setup_ms: Option<f64>,
    think_ms: Option<f64>,
    verdict: Option<Verdict>,
    message: Option<String>,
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
}

fn needed<T>(field: Option<T>, name: &str) -> Result<T, String> {
    field.ok_or_else(|| format!("the record has no `{name}`"))
}

impl Reader<'_, '_> {
    pub(super) fn record(&mut self, record: Record) -> Result<(), String> {
        let index = self.evidence.workloads.iter().position(|found| found.load.name == record.workload);
        let index = index.ok_or_else(|| format!("the model has no workload `{}`", record.workload))?;
        if record.usecast == Kind::Start {
            self.check_run(index, &record)?;
        }
        let setup = self.setup_time(index, &record)?;
        let found = &mut self.evidence.workloads[index];
        found.claim(Origin::Script)?;
        let (at, time) = (moment(record.at)?, nanos(record.ms.unwrap_or(0.0))?);
        follow(found, &record, at, at + (time / NANOS_PER_MILLI) as i64)?;
        account(found, &record, setup)?;
        if matches!(record.usecast, Kind::Start | Kind::End) {
            return Ok(());
        }
        let mut verdict = needed(record.verdict.zip(record.ms), "verdict` or no `ms")?.0;
        for step in &record.steps {
            let id =
                self.labels.keys.get(&*step.step).ok_or_else(|| format!("the model has no step `{}`", step.step))?;
            if step.failed {
                verdict = verdict.max(Verdict::Fail);
            }
            if !step.setup {
                found.step(Unit::Sample, &[*id], nanos(step.ms)?, step.failed);
            }
        }
        found.rounds += 1;
        let setups = found.setup(Unit::Sample, false);
        setups.times.add(setup);
        if record.usecast == Kind::Execution {
            found.execution(Unit::Sample, at, time, verdict);
        } else {
            setups.failed += u64::from(verdict != Verdict::Pass);
            found.setup_errors += u64::from(verdict == Verdict::Error);
        }
        match record.message {
            Some(message) if record.usecast == Kind::Setup => found.messages.add(&format!("in the set-up: {message}")),
            Some(message) => found.messages.add(&message),
            None => {}
        }
        Ok(())
    }

    /// In nanoseconds. A record that does not give it has the times of the set-up's steps.
    fn setup_time(&self, index: usize, record: &Record) -> Result<u64, String> {
        if let Some(ms) = record.setup_ms.or(record.ms.filter(|_| record.usecast == Kind::Setup)) {
            return nanos(ms);
        }
        let model = &*self.evidence.workloads[index].load.machine.model;
        let (mut total, mut stimulus) = (0.0, 0.0);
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
    fn check_run(&mut self, index: usize, start: &Record) -> Result<(), String> {
        let (digest, load) = (needed(start.digest.as_ref(), "digest")?, self.evidence.workloads[index].load);
        if *digest != load.digest && start.model.as_ref().is_none_or(|name| *digest != load.digest_as(name)) {
            return Err("these records are of another model, set-up or think time; \
                give the model, --profile, --product and --set that `load` had"
                .into());
        }
        let factor = |text: &Option<String>, name| Scale::factor(needed(text.as_deref(), name)?);
        let scale = Scale { users: factor(&start.scale, "scale")?, time: factor(&start.time_scale, "time_scale")? };
        let known = *self.evidence.scale.get_or_insert(scale);
        if known != scale {
            return Err(format!("these records are of {}, not of {}", scale.describe(), known.describe()));
        }
        let found = &mut self.evidence.workloads[index];
        if matches!(found.load.workload.think_time, ThinkTime::Fixed(_)) {
            found.fixed_think = Some(found.load.think_time(&scale) * 1000.0);
        }
        let seed = needed(start.seed.as_ref(), "seed")?;
        match self.evidence.seed.get_or_insert_with(|| seed.clone()) {
            known if known == seed => Ok(()),
            known => Err(format!("these records have the seed {seed}, and others {known}; judge one run at a time")),
        }
    }
}

/// Keeps track of a user's rounds.
fn follow(found: &mut Findings, record: &Record, from: i64, to: i64) -> Result<(), String> {
    let repeated = |what: &str| {
        let who = format!("user {} of `{}`", record.user, record.workload);
        format!("{who} {what}: the results are repeated, out of order, or of several runs")
    };
    let is_start = record.usecast == Kind::Start;
    let user = match found.users.entry(record.user) {
        Entry::Occupied(_) if is_start => return Err(repeated("starts a second time")),
        Entry::Occupied(user) => user.into_mut(),
        Entry::Vacant(place) => place.insert(User {
            from,
            to,
            next_round: 0,
            ended: false,
            has_gap: !is_start,
            rested_from: from as f64,
            think: Some(0.0),
        }),
    };
    if !is_start {
        let round = needed(record.round, "round")?;
        if user.ended || round < user.next_round {
            return Err(repeated(&format!("comes back to round {round}")));
        }
        user.has_gap |= round > user.next_round;
        (user.to, user.next_round, user.ended) =
            (user.to.max(to), round.saturating_add(1), record.usecast == Kind::End);
    }
    Ok(())
}

/// Accounts for the time since the user's last record: its think time, and no more than [`OWN_WORK`] besides.
fn account(found: &mut Findings, record: &Record, setup: u64) -> Result<(), String> {
    let Some(user) = found.users.get_mut(&record.user).filter(|_| record.usecast != Kind::Start) else { return Ok(()) };
    // An execution is stamped with the end of its set-up.
    let before = if record.usecast == Kind::Execution { setup as f64 / NANOS_PER_MILLI as f64 } else { 0.0 };
    let rest = (record.at as f64 - before - user.rested_from).max(0.0);
    let mut think = user.think.unwrap_or(0.0);
    if record.usecast == Kind::End {
        think = think.min(rest);
    }
    found.between += (think + (rest - think).clamp(0.0, OWN_WORK)) / 1000.0;
    found.unknown_thinks += u64::from(user.think.is_none());
    if let Some(think) = record.think_ms.filter(|think| *think < 0.0) {
        return Err(format!("{think} ms is no think time"));
    }
    user.rested_from = record.at as f64 + record.ms.unwrap_or(0.0);
    user.think = record.think_ms.or(found.fixed_think);
    Ok(())
}
