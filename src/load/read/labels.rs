//! What the labels of another tool's samples name, and whether its samples have been seen before.

use std::hash::{BuildHasher, DefaultHasher, Hash, Hasher};

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use crate::load::evidence::{Evidence, Unit};
use crate::load::times::Moment;
use crate::model::StepId;
use crate::syntax::name_key;

/// The samples at the start of a file that it is known by.
const OPENING: usize = 32;

#[derive(Default)]
pub struct Meaning {
    pub workload: Option<usize>,
    /// For each workload that has steps of this name, which.
    pub steps: Vec<(usize, Vec<StepId>)>,
    /// Each workload whose set-up has this name in it, and whether that is a step's or a use case's.
    pub setups: Vec<(usize, bool)>,
}

pub struct Labels {
    /// Under each name as the model spells it, and in lower case.
    meanings: FxHashMap<String, Meaning>,
    nothing: Meaning,
    /// Every step of the model, by the key that our records give it.
    pub keys: FxHashMap<String, StepId>,
}

fn folded(label: &str) -> String {
    name_key(label).to_lowercase()
}

impl Labels {
    pub fn new(evidence: &Evidence) -> Labels {
        let model = &*evidence.workloads[0].load.machine.model;
        let key = |step: StepId| format!("{}: {}", model.flows[model.steps[step].flow].name, model.step_name(step));
        let mut meanings = FxHashMap::<String, Meaning>::default();
        for (index, found) in evidence.workloads.iter().enumerate() {
            meanings.entry(found.load.name.clone()).or_default().workload = Some(index);
            meanings.entry(folded(&found.load.name)).or_default().workload.get_or_insert(index);
            for &flow in &found.load.workload.setup {
                let name = &model.flows[flow].name;
                for name in [folded(name), name.clone()] {
                    meanings.entry(name).or_default().add_setup(index, false);
                }
            }
            for visits in &found.load.steps {
                let (step, kind) = (visits.step, &model.steps[visits.step]);
                let names = [kind.text.clone(), model.step_name(step), key(step)].into_iter().chain(kind.id.clone());
                for name in names.flat_map(|name| [folded(&name), name]) {
                    let meaning = meanings.entry(name).or_default();
                    if !visits.timed {
                        meaning.add_setup(index, true);
                        continue;
                    }
                    let steps = &mut meaning.steps;
                    match steps.last_mut() {
                        Some((workload, known)) if *workload == index => known.push(step),
                        _ => steps.push((index, vec![step])),
                    }
                }
            }
        }
        let keys = model.steps.keys().map(|step| (key(step), step)).collect();
        Labels { meanings, nothing: Meaning::default(), keys }
    }

    pub fn meaning(&self, label: &str) -> &Meaning {
        if label.is_empty() {
            return &self.nothing;
        }
        self.meanings.get(label).or_else(|| self.meanings.get(&folded(label))).unwrap_or(&self.nothing)
    }
}

impl Meaning {
    pub fn is_nothing(&self) -> bool {
        self.workload.is_none() && self.steps.is_empty() && self.setups.is_empty()
    }

    fn add_setup(&mut self, workload: usize, is_step: bool) {
        if self.setups.iter().all(|(known, _)| *known != workload) {
            self.setups.push((workload, is_step));
        }
    }

    /// The set-ups that a sample is of. A label that also names a workload or a timed step needs a `runner` to be one.
    pub fn setups_of(&self, runner: Option<usize>) -> impl Iterator<Item = (usize, bool)> {
        self.setups.iter().copied().filter(move |&(workload, _)| match runner {
            Some(runner) => {
                let is_timed = self.workload == Some(runner) || self.steps.iter().any(|(other, _)| *other == runner);
                workload == runner && !is_timed
            }
            None => self.workload.is_none() && self.steps.is_empty(),
        })
    }

    /// Counts a sample in the set-ups that it is of, and tells whether there were any.
    pub fn count_setup(
        &self,
        evidence: &mut Evidence,
        runner: Option<usize>,
        unit: Unit,
        nanos: u64,
        failed: bool,
    ) -> bool {
        let mut is_setup = false;
        for (workload, is_step) in self.setups_of(runner) {
            let setups = evidence.workloads[workload].setup(unit, is_step);
            setups.times.add(nanos);
            setups.failed += u64::from(failed);
            is_setup = true;
        }
        is_setup
    }

    /// Counts a sample of this step in the workload that ran it or, if that is not known, in each that has the step.
    pub fn count_step(&self, evidence: &mut Evidence, runner: Option<usize>, unit: Unit, nanos: u64, failed: bool) {
        for (workload, steps) in self.steps.iter().filter(|(workload, _)| runner.is_none_or(|known| known == *workload))
        {
            let found = &mut evidence.workloads[*workload];
            found.step(unit, steps, nanos, failed);
            if runner.is_none() && self.steps.len() > 1 {
                found.note(
                    "a step that several workloads have counts in each; name the thread group or scenario for one",
                );
            }
        }
    }
}

/// The samples in a row that two files may not share.
const STRETCH: u32 = 16;
/// The first stretches of a file are all remembered, and of the later ones a part.
const REMEMBERED: usize = 4096;
const ONE_IN: u64 = 64;
const REPEATED: &str = "it repeats samples that were read already; give each result once";

/// Another tool numbers nothing, so a copy shows only by its samples: it begins with the same, or has a stretch of them.
#[derive(Default)]
pub struct Openings {
    seen: FxHashSet<u64>,
    hasher: DefaultHasher,
    samples: usize,
    /// The hash and the time of the first sample, and the latest time since.
    first: Option<(u64, Moment)>,
    latest: Moment,
    /// A hash of the latest samples, and those that are remembered of this file and of the earlier ones.
    stretch: u64,
    stretches: Vec<u64>,
    earlier: FxHashSet<u64>,
}

impl Openings {
    pub fn add(&mut self, at: Moment, sample: impl Hash) -> Result<(), String> {
        let hash = FxBuildHasher.hash_one((at, sample));
        // Each sample is shifted out again as the stretch moves on.
        self.stretch = (self.stretch << (u64::BITS / STRETCH)).wrapping_add(hash);
        if self.earlier.contains(&self.stretch) && self.stretches.len() >= STRETCH as usize {
            return Err(REPEATED.into());
        }
        if self.stretches.len() < REMEMBERED || (self.stretch >> 32).is_multiple_of(ONE_IN) {
            self.stretches.push(self.stretch);
        }
        // The first sample again, after later ones, is where a second copy was appended.
        if self.first == Some((hash, at)) && self.latest > at + 1000 {
            self.close()?;
        }
        self.first.get_or_insert((hash, at));
        self.latest = self.latest.max(at);
        if self.samples < OPENING {
            self.samples += 1;
            hash.hash(&mut self.hasher);
        }
        Ok(())
    }

    pub fn close(&mut self) -> Result<(), String> {
        let is_new = self.samples == 0 || self.seen.insert(self.hasher.finish());
        let Openings { seen, mut earlier, stretches, .. } = std::mem::take(self);
        earlier.extend(stretches);
        *self = Openings { seen, earlier, ..Openings::default() };
        if is_new { Ok(()) } else { Err(REPEATED.into()) }
    }
}
