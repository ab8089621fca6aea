//! The course of a search where there is no chain. A step is taken on the machine only once the search comes to it.
//!
//! What is too much to follow is left out with a bound on it, so no probability is ever short of a path.

use std::rc::Rc;

use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxBuildHasher;

use super::ceiling::Ceiling;
use super::course::{Continuation, Course, Extension};
use super::fits::{Draw, Fit, Fitter, Sight};
use crate::base::diagnostic::Diagnostic;
use crate::base::job::Job;
use crate::chain::NextStep;
use crate::machine::{Label, Machine, Mark, StepOp, Walk, log_sum};
use crate::model::StepId;

/// The uses that are ranked: those that pass one of `marks`, or all if it is empty.
#[derive(Clone, Debug, Default)]
pub(super) struct Passing {
    pub marks: Vec<Mark>,
    /// The logarithm of their part of all use.
    pub log: f64,
}

/// The states that stand at one kind of step, packed. All the labels that it can show share them.
pub(super) struct Standing {
    keys: Vec<u64>,
    /// Whether each has passed what it must, and the logarithm of its probability.
    weights: Vec<(bool, f64)>,
}

pub(super) struct MachineCourse<'m> {
    machine: &'m Machine,
    passing: &'m Passing,
    fitter: Fitter<'m>,
    ceiling: Ceiling,
    by_flow: bool,
    /// The most labels of one step that are tried from one state.
    most_labels: usize,
    /// What each sight stands for. In a flow the labels have no values.
    pub labels: IndexSet<Label, FxBuildHasher>,
}

impl<'m> MachineCourse<'m> {
    /// It is for finding `scenarios` at most.
    pub(super) fn new(
        machine: &'m Machine,
        passing: &'m Passing,
        by_flow: bool,
        scenarios: usize,
        job: &Job,
    ) -> Result<Self, Diagnostic> {
        Ok(MachineCourse {
            machine,
            passing,
            fitter: Fitter::new(machine, &passing.marks),
            ceiling: Ceiling::new(machine, &passing.marks, by_flow, job)?,
            by_flow,
            most_labels: scenarios.clamp(2_000, 100_000),
            labels: IndexSet::default(),
        })
    }

    fn unpack(&self, standing: &Standing) -> Vec<Fit<'m>> {
        let packing = self.machine.packing();
        let fit = |(key, &(has_passed, log))| {
            let mut walk = Walk::new(self.machine);
            walk.node = packing.unpack(key, &mut walk.data);
            Fit::new(walk, has_passed, log)
        };
        standing.keys.chunks_exact(packing.width()).zip(&standing.weights).map(fit).collect()
    }

    /// The logarithm of a state's probability times a bound on any one way from after its step to the end.
    fn log_beyond(&self, fit: &Fit, step: &StepOp) -> f64 {
        let passes = fit.has_passed || self.passing.marks.contains(&Mark::Step(step.kind));
        fit.log + self.ceiling.log(step.next, passes)
    }

    /// Adds the ways on by one kind of step in one lane, and gives the logarithm of a bound on any that it leaves out.
    fn add_step(
        &mut self,
        fits: &[(Fit, &StepOp)],
        continuations: &mut Vec<Continuation<Option<Rc<Standing>>>>,
    ) -> Result<f64, Diagnostic> {
        let beyond: Vec<f64> = fits.iter().map(|(fit, step)| self.log_beyond(fit, step)).collect();
        if beyond.iter().all(|&log| log == f64::NEG_INFINITY) {
            return Ok(f64::NEG_INFINITY);
        }
        // Each label, with the logarithm of its chance from each state.
        let mut labels = IndexMap::<Label, Vec<f64>, FxBuildHasher>::default();
        let mut omitted = Vec::new();
        if self.by_flow {
            labels.insert(fits[0].1.label(), vec![0.0; fits.len()]);
        } else {
            for (index, (fit, step)) in fits.iter().enumerate() {
                let (draws, log_omitted) = Draw::likeliest(&fit.walk, step, self.most_labels)?;
                omitted.push(log_omitted);
                for draw in draws {
                    labels.entry(draw.label).or_insert_with(|| vec![f64::NEG_INFINITY; fits.len()])[index] = draw.log;
                }
                if labels.len() * fits.len() > 10 * Self::MAX_EFFORT {
                    return Ok(log_sum(beyond.into_iter()));
                }
            }
        }
        let mut standing = Standing { keys: vec![], weights: vec![] };
        for (fit, _) in fits {
            fit.walk.pack(&mut standing.keys);
            standing.weights.push((fit.has_passed, fit.log));
        }
        let standing = Rc::new(standing);
        self.fitter.effort += labels.len() * fits.len();
        for (label, mut logs) in labels {
            // A label that one state has listed may be among those that another left out.
            for (index, (fit, step)) in fits.iter().enumerate() {
                if logs[index] == f64::NEG_INFINITY && omitted[index] > f64::NEG_INFINITY {
                    logs[index] = Draw::of(&fit.walk, step, &label)?.map_or(f64::NEG_INFINITY, |draw| draw.log);
                }
            }
            let log = log_sum(logs.iter().zip(fits).map(|(log, (fit, _))| log + fit.log));
            let log_onward = log_sum(logs.iter().zip(&beyond).map(|(log, beyond)| log + beyond)) - log;
            if log_onward > f64::NEG_INFINITY {
                let sight = self.labels.insert_full(label).0 as u32;
                continuations.push(Continuation { sight, log, log_onward, states: Some(standing.clone()) });
            }
        }
        Ok(log_sum(omitted.iter().zip(&beyond).map(|(omitted, beyond)| omitted + beyond)))
    }
}

impl Course for MachineCourse<'_> {
    /// The states from which the sequence's last step is taken. The empty sequence and an ended one have none.
    type States = Option<Rc<Standing>>;

    const IS_WHOLE: bool = false;
    const MAX_EFFORT: usize = 1_000_000;
    const MAX_HELD: usize = 1_000_000;
    const STATE_BYTES: usize = 200;

    fn is_tight(&self) -> bool {
        false
    }

    fn held(states: &Self::States) -> usize {
        states.as_ref().map_or(1, |standing| standing.weights.len())
    }

    fn start(&self) -> Continuation<Self::States> {
        let log_onward = self.ceiling.log(self.machine.start(), self.passing.marks.is_empty());
        Continuation { sight: 0, log: -self.passing.log, log_onward, states: None }
    }

    fn extend(
        &mut self,
        states: &Self::States,
        sight: u32,
        each: impl FnMut(Continuation<Self::States>),
    ) -> Result<Extension, Diagnostic> {
        self.fitter.effort = 0;
        let fits = match states {
            None => self.fitter.spread(vec![self.fitter.start()])?,
            Some(standing) => {
                let label = &self.labels[sight as usize];
                let sight = if self.by_flow { Sight::Flow(label) } else { Sight::Label(label) };
                self.fitter.after(self.unpack(standing), sight)?
            }
        };
        let Some(fits) = fits else { return Ok(Extension { effort: Self::MAX_EFFORT / 4, log_omitted: 0.0 }) };
        let mut by_step = IndexMap::<(StepId, u8), Vec<(Fit, &StepOp)>, FxBuildHasher>::default();
        let mut ends = Vec::new();
        for fit in fits {
            match fit.walk.step() {
                Some(step) => by_step.entry((step.kind, step.attributes.lane)).or_default().push((fit, step)),
                None => ends.extend(fit.has_passed.then_some(fit.log)),
            }
        }
        let mut continuations = Vec::new();
        let mut log_omitted = f64::NEG_INFINITY;
        for fits in by_step.values() {
            log_omitted = log_omitted.max(self.add_step(fits, &mut continuations)?);
        }
        if !ends.is_empty() {
            let log = log_sum(ends.into_iter());
            continuations.push(Continuation { sight: NextStep::END, log, log_onward: 0.0, states: None });
        }
        continuations.into_iter().rev().for_each(each);
        Ok(Extension { effort: self.fitter.effort, log_omitted })
    }
}
