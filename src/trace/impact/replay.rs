//! Plays saved tests on the new model, with their concrete values, to see which of them still hold.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;
use serde_json::Value as Json;

use crate::base::diagnostic::Diagnostic;
use crate::machine::{Machine, log_sum};
use crate::model::StepId;
use crate::sample::{Dice, Given, Live, Purpose, Way, catalog};
use crate::suite::{Catalog, Step, StepIndex, Test};
use crate::trace::tracer::match_steps;

#[derive(Clone, Debug, PartialEq)]
pub enum Fate {
    /// No use of the new model takes these steps with these values.
    Impossible(String),
    /// One does, but the test would now be written otherwise, or stands for other requirements.
    Changed(String),
    Untouched {
        reweighted: bool,
    },
}

/// The tests' ids.
#[derive(Debug, Default, Serialize)]
pub struct SavedTests {
    pub impossible: Vec<String>,
    pub changed: Vec<String>,
    pub untouched: Vec<String>,
    /// How many of the untouched have another probability now.
    pub reweighted: u64,
    /// The impossible and the changed, by the first cause in each.
    pub causes: BTreeMap<String, Vec<String>>,
}

impl SavedTests {
    pub fn add(&mut self, id: &str, fate: Fate) {
        let (list, cause) = match fate {
            Fate::Impossible(cause) => (&mut self.impossible, Some(format!("impossible: {cause}"))),
            Fate::Changed(cause) => (&mut self.changed, Some(format!("changed: {cause}"))),
            Fate::Untouched { reweighted } => {
                self.reweighted += u64::from(reweighted);
                (&mut self.untouched, None)
            }
        };
        list.push(id.into());
        for cause in cause.into_iter() {
            self.causes.entry(cause).or_default().push(id.into());
        }
    }
}

pub struct Replayer<'a> {
    machine: &'a Machine,
    start: Live<'a>,
    index: StepIndex<'a>,
    /// For each of the suite's steps, the new model's.
    steps: Vec<Option<StepId>>,
    /// The requirements that are gone or reworded.
    altered: BTreeSet<&'a str>,
    /// Those that the change touches.
    touched: &'a BTreeSet<String>,
    same_defaults: bool,
}

impl<'a> Replayer<'a> {
    /// `saved` is the suite's.
    pub fn new(machine: &'a Machine, saved: &'a Catalog, touched: &'a BTreeSet<String>) -> Result<Self, Diagnostic> {
        let now = catalog(machine);
        let kept: BTreeSet<_> = now.requirements.iter().map(|it| (&it.id, &it.text)).collect();
        Ok(Replayer {
            machine,
            start: Live::new(machine, Dice::new(0, 0, Purpose::Detour))?,
            index: StepIndex::new(saved),
            steps: match_steps(&saved.steps, &now.steps).into_iter().map(|step| step.map(StepId::new)).collect(),
            altered: saved
                .requirements
                .iter()
                .filter(|it| !kept.contains(&(&it.id, &it.text)))
                .map(|it| &*it.id)
                .collect(),
            touched,
            same_defaults: saved.defaults == now.defaults,
        })
    }

    fn kind(&self, step: &Step) -> Option<StepId> {
        self.steps[self.index.of(step)? as usize]
    }

    pub fn fate(&self, test: &Test) -> Result<Fate, Diagnostic> {
        let (mut live, mut log, mut changed) = (self.start.clone(), 0.0, None);
        for step in &test.steps {
            let named = |fault: &str| format!("`{}: {}` {fault}", step.actor, step.text);
            let Some(kind) = self.kind(step) else { return Ok(Fate::Impossible(named("is no longer in the model"))) };
            // Any wildcard admits this.
            let shown: Vec<_> = step.args.iter().map(|it| it.value.clone().or(Some(Json::Bool(true)))).collect();
            let ways = |shown, strict| live.ways(|it| (it == kind).then_some(Given { label: None, shown, strict }));
            let mut fitting = ways(Some(&shown), true)?;
            let mut fault = None;
            if fitting.is_empty() {
                fitting = ways(Some(&shown), false)?;
                if fitting.is_empty() || !step.is_observation() {
                    let fault =
                        if fitting.is_empty() { "can no longer come there" } else { "can no longer have these values" };
                    return Ok(Fate::Impossible(named(fault)));
                }
                fault = Some("expects other values");
            }
            // Two partitions may hold one value.
            let alike =
                |way: &Way| way.step.args.iter().map(|it| &it.partition).eq(step.args.iter().map(|it| &it.partition));
            if fitting.iter().any(alike) {
                fitting.retain(alike);
            }
            fault = fault.or(fitting.iter().map(|way| difference(step, &way.step)).min().flatten());
            if changed.is_none() {
                let silent = !step.is_observation() || step.optional;
                let allowed = step.alternatives.iter().chain(step.is_observation().then_some(step));
                let same_choice = live.silence().is_some() == silent && self.allows_just(&live, allowed)?;
                changed = fault.or((!same_choice).then_some("has other alternatives beside it")).map(named);
            }
            log += log_sum(fitting.iter().map(|way| way.log));
            live.take(fitting)?;
        }
        if live.log_end() == f64::NEG_INFINITY {
            return Ok(Fate::Impossible("a use can no longer end where the test does".into()));
        }
        if changed.is_none() && !self.allows_just(&live, test.alternatives.iter())? {
            changed = Some("the system may say other things at its end".into());
        }
        log += live.log_end();
        live.finish();
        let covered = live.requirements.iter().map(|&id| self.machine.model.requirements[id].id.as_str());
        // Where steps leave the path open, a requirement is not surely covered, though nothing has changed.
        let lost =
            test.requirements.iter().find(|id| self.touched.contains(&***id) && covered.clone().all(|it| it != &***id));
        let gained = covered.into_iter().find(|id| !test.requirements.iter().any(|it| it == id));
        let altered = test.requirements.iter().find(|id| self.altered.contains(&***id));
        let changed = changed
            .or(altered.map(|id| format!("requirement {id} is reworded or gone")))
            .or(lost.map(|id| format!("it may no longer cover {id}")))
            .or(gained.map(|id| format!("it now covers {id}")))
            .or((!self.same_defaults).then(|| "the defaults differ".into()));
        Ok(changed.map_or(Fate::Untouched { reweighted: (log - test.log_probability).abs() > 1e-9 }, Fate::Changed))
    }

    /// Whether these are the steps that the system may take now.
    fn allows_just<'s>(&self, live: &Live, saved: impl Iterator<Item = &'s Step<'s>>) -> Result<bool, Diagnostic> {
        let now: BTreeSet<_> = live.expected()?.iter().map(|way| Some(way.label.step)).collect();
        Ok(now == saved.map(|step| self.kind(step)).collect())
    }
}

fn difference(saved: &Step, now: &Step) -> Option<&'static str> {
    let values = |step: &Step| {
        step.args
            .iter()
            .map(|it| (it.name.to_string(), it.partition.as_deref().map(String::from), it.wildcard))
            .collect::<Vec<_>>()
    };
    let differences = [
        (saved.text != now.text || saved.use_case != now.use_case, "is reworded"),
        (saved.actor != now.actor || saved.to != now.to, "has another actor"),
        (saved.within != now.within, "has another timer"),
        (values(saved) != values(now), "has values of another kind"),
    ];
    differences.into_iter().find(|(differs, _)| *differs).map(|(_, fault)| fault)
}
