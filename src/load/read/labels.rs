//! What the labels of another tool's samples name: a workload, a step, a set-up, or several of these.
//!
//! A sample's owner is the workload that its thread group or scenario is named for, if there is one.

use rustc_hash::FxHashMap;

use crate::load::evidence::{Evidence, SetupPart, Unit};
use crate::load::plan::Load;
use crate::model::{Model, StepId};
use crate::syntax::name_key;

/// All that one label names.
#[derive(Default)]
pub(super) struct Meaning {
    pub workload: Option<usize>,
    /// One for each workload that has timed steps of this name.
    pub steps: Vec<NamedSteps>,
    /// One for each workload whose set-up has this name in it.
    pub setups: Vec<NamedSetup>,
}

pub(super) struct NamedSteps {
    pub workload: usize,
    steps: Vec<StepId>,
}

#[derive(Clone, Copy)]
pub(super) struct NamedSetup {
    pub workload: usize,
    pub part: SetupPart,
}

#[derive(Default)]
pub(super) struct Labels {
    /// Under each name as the model spells it, and in lower case.
    meanings: FxHashMap<String, Meaning>,
    nothing: Meaning,
    /// Every step of the model, by the key that our records give it.
    pub keys: FxHashMap<String, StepId>,
}

fn folded(label: &str) -> String {
    name_key(label).to_lowercase()
}

fn step_key(model: &Model, step: StepId) -> String {
    format!("{}: {}", model.flows[model.steps[step].flow].name, model.step_name(step))
}

/// The labels that a script may give a step.
fn step_labels(model: &Model, step: StepId) -> Vec<String> {
    let mut labels = vec![model.steps[step].text.clone(), model.step_name(step), step_key(model, step)];
    if let Some(id) = &model.steps[step].id {
        labels.push(id.clone());
    }
    labels
}

impl Labels {
    pub(super) fn new(evidence: &Evidence) -> Labels {
        let model = &*evidence.workloads[0].load.machine.model;
        let keys = model.steps.keys().map(|step| (step_key(model, step), step)).collect();
        let mut labels = Labels { keys, ..Labels::default() };
        for (workload, findings) in evidence.workloads.iter().enumerate() {
            labels.add_workload(workload, findings.load, model);
        }
        labels
    }

    fn add_workload(&mut self, workload: usize, load: &Load, model: &Model) {
        // The exact name wins over another workload's name in lower case.
        self.entry(load.name.clone()).workload = Some(workload);
        self.entry(folded(&load.name)).workload.get_or_insert(workload);
        for &flow in &load.workload.setup {
            let name = &model.flows[flow].name;
            for spelling in [folded(name), name.clone()] {
                self.entry(spelling).add_setup(workload, SetupPart::UseCase);
            }
        }
        for visits in &load.steps {
            for label in step_labels(model, visits.step) {
                for spelling in [folded(&label), label] {
                    if visits.timed {
                        self.entry(spelling).add_step(workload, visits.step);
                    } else {
                        self.entry(spelling).add_setup(workload, SetupPart::Step);
                    }
                }
            }
        }
    }

    fn entry(&mut self, label: String) -> &mut Meaning {
        self.meanings.entry(label).or_default()
    }

    pub(super) fn meaning(&self, label: &str) -> &Meaning {
        if label.is_empty() {
            return &self.nothing;
        }
        self.meanings.get(label).or_else(|| self.meanings.get(&folded(label))).unwrap_or(&self.nothing)
    }
}

impl Meaning {
    pub(super) fn is_nothing(&self) -> bool {
        self.workload.is_none() && self.steps.is_empty() && self.setups.is_empty()
    }

    fn add_step(&mut self, workload: usize, step: StepId) {
        match self.steps.last_mut() {
            Some(named) if named.workload == workload => named.steps.push(step),
            _ => self.steps.push(NamedSteps { workload, steps: vec![step] }),
        }
    }

    fn add_setup(&mut self, workload: usize, part: SetupPart) {
        if self.setups.iter().all(|setup| setup.workload != workload) {
            self.setups.push(NamedSetup { workload, part });
        }
    }

    fn is_timed_in(&self, workload: usize) -> bool {
        self.workload == Some(workload) || self.steps.iter().any(|named| named.workload == workload)
    }

    /// The set-ups that a sample is of. A label that also names a workload or a timed step needs an `owner` to be one.
    pub(super) fn setups_of(&self, owner: Option<usize>) -> impl Iterator<Item = NamedSetup> {
        self.setups.iter().copied().filter(move |setup| match owner {
            Some(owner) => setup.workload == owner && !self.is_timed_in(owner),
            None => self.workload.is_none() && self.steps.is_empty(),
        })
    }

    /// Counts a sample in the set-ups that it is of, and tells whether there were any.
    pub(super) fn count_setup(
        &self,
        evidence: &mut Evidence,
        owner: Option<usize>,
        unit: Unit,
        nanos: u64,
        failed: bool,
    ) -> bool {
        let mut is_setup = false;
        for setup in self.setups_of(owner) {
            let setups = evidence.workloads[setup.workload].setups_mut(unit, setup.part);
            setups.times.add(nanos);
            setups.failed += u64::from(failed);
            is_setup = true;
        }
        is_setup
    }

    /// Counts a sample of this step in the workload that ran it or, if that is not known, in each that has the step.
    pub(super) fn count_step(
        &self,
        evidence: &mut Evidence,
        owner: Option<usize>,
        unit: Unit,
        nanos: u64,
        failed: bool,
    ) {
        for named in &self.steps {
            if owner.is_some_and(|owner| owner != named.workload) {
                continue;
            }
            let findings = &mut evidence.workloads[named.workload];
            findings.add_step(unit, &named.steps, nanos, failed);
            if owner.is_none() && self.steps.len() > 1 {
                findings.note(
                    "a step that several workloads have counts in each; name the thread group or scenario for one",
                );
            }
        }
    }
}
