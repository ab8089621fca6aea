//! Runs the cases of a check, each in full where its chain fits, and else as far as a few seconds allow.

use serde::Serialize;

use super::Study;
use super::probe::{self, Probe};
use crate::base::diagnostic::Diagnostic;
use crate::base::display::{count, counted};
use crate::base::job::Job;
use crate::chain::{BuildError, Chain, Findings};
use crate::machine::{Binding, Machine, Outline, Walk};

/// The states that all the cases may take together once one of them has not fitted, and the least for each.
const SHARED_STATES: usize = 2_000_000;
const LEAST_STATES: usize = 2000;

/// How far a check looked into the cases that it could not run in full.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Extent {
    /// Those cases. A case is the population or a profile, for a product, or a workload.
    pub cases: usize,
    pub of_cases: usize,
    /// Explored breadth first, in all of them together.
    pub states: u64,
    pub uses: u64,
    pub steps: u64,
    pub longest_use: u64,
}

impl Extent {
    pub fn sentence(&self) -> String {
        let uses = format!("{} of up to {}", counted(self.uses, "random use"), counted(self.longest_use, "step"));
        let cases = match self.of_cases {
            1 => String::new(),
            all => format!(", in {} of {} cases", count(self.cases as u64), count(all as u64)),
        };
        let states = counted(self.states, "state");
        format!("There are too many states to check them all{cases}. The check covered the first {states}, and {uses}.")
    }
}

pub(super) struct Search<'s> {
    study: &'s Study,
    job: Job,
    /// Whether a chain that does not fit is an error.
    is_exact: bool,
    /// For the random uses of all cases.
    effort: u64,
    /// What uses were seen to do.
    pub seen: Findings,
    /// That, and all that they are not proven never to do.
    pub possible: Findings,
    pub warnings: Vec<Diagnostic>,
    /// Of the largest chain that fits.
    pub states: usize,
    /// The first case that does not fit, or else the one with that chain.
    pub largest: Option<Binding>,
    pub extent: Extent,
}

impl<'s> Search<'s> {
    pub(super) fn new(study: &'s Study, cases: usize, is_exact: bool, job: &Job) -> Self {
        Search {
            study,
            job: job.clone(),
            is_exact,
            effort: probe::effort(job),
            seen: Findings::default(),
            possible: Findings::default(),
            warnings: Vec::new(),
            states: 0,
            largest: None,
            extent: Extent { of_cases: cases, ..Extent::default() },
        }
    }

    /// Runs one case, or gives its errors.
    pub(super) fn run(&mut self, case: &Binding) -> Result<(), Vec<Diagnostic>> {
        let machine = self.machine(&case.for_figures())?;
        self.warnings.extend(machine.warnings.iter().cloned());
        let (found, errors) = match Chain::build(&machine, &self.job) {
            Ok((chain, found)) => {
                if case.workload.is_none() && chain.states() >= self.states {
                    self.states = chain.states() + 1;
                    self.note_largest(case);
                }
                (found, vec![])
            }
            Err(BuildError::TooLarge(explored)) if !self.is_exact => {
                self.note_largest(case);
                self.extent.cases += 1;
                self.extent.states += explored.states as u64;
                self.probe(&machine, explored.findings)?
            }
            Err(error) => return Err(error.into()),
        };
        // What only a workload reaches, no use does.
        if case.workload.is_none() {
            self.possible.reached.extend(&found.reached);
            self.seen.merge(found);
        }
        if !errors.is_empty() {
            return Err(errors);
        }
        if machine.may_read_unset_carried() { self.require_presence(case) } else { Ok(()) }
    }

    /// Looks for a carried variable that is read before it has a value, which no state of the chain knows.
    fn require_presence(&mut self, case: &Binding) -> Result<(), Vec<Diagnostic>> {
        let machine = self.machine(&Binding { keeps_presence: true, ..case.for_figures() })?;
        match Chain::build(&machine, &self.job) {
            Ok(_) => Ok(()),
            Err(BuildError::TooLarge(_)) if !self.is_exact => {
                let effort = self.effort.div_ceil(self.extent.of_cases as u64);
                let probe = Probe::new(machine.whole(), effort, &self.job, |_| {})?;
                let errors: Vec<_> = probe.diagnostics().filter(Diagnostic::is_error).collect();
                if errors.is_empty() { Ok(()) } else { Err(errors) }
            }
            Err(error) => Err(error.into()),
        }
    }

    /// Adds what the uses of a further case may reach, and tells whether that is known.
    pub(super) fn widen(&mut self, case: &Binding) -> bool {
        let Ok(machine) = self.machine(&case.for_figures()) else { return false };
        match Chain::build(&machine, &self.job) {
            Ok(_) | Err(BuildError::TooLarge(_)) if case.workload.is_some() => {}
            Ok((_, found)) => self.possible.merge(found),
            Err(BuildError::TooLarge(_)) => {
                self.job.max_states = self.job.max_states.min(LEAST_STATES);
                self.allow_for(&machine);
            }
            Err(BuildError::Errors(_)) => return false,
        }
        true
    }

    fn note_largest(&mut self, case: &Binding) {
        if self.extent.cases == 0 {
            self.largest = Some(case.clone());
        }
    }

    fn machine(&self, case: &Binding) -> Result<Machine, Vec<Diagnostic>> {
        self.study.machine(case).map_err(|found| found.diagnostics)
    }

    /// Adds to `found` what random uses reach, and gives the errors that they meet.
    fn probe(&mut self, sliced: &Machine, mut found: Findings) -> Result<(Findings, Vec<Diagnostic>), Vec<Diagnostic>> {
        let cases = self.extent.of_cases;
        self.job.max_states = self.job.max_states.min((SHARED_STATES / cases).max(LEAST_STATES));
        // It is not sliced, so that the steps to an error show all their values.
        let machine = sliced.whole();
        let probe = Probe::new(machine, self.effort.div_ceil(cases as u64), &self.job, |_| {})?;
        self.extent.uses += probe.uses;
        self.extent.steps += probe.steps;
        self.extent.longest_use = self.extent.longest_use.max(probe.longest);
        found.reached.extend(&probe.reached);
        if machine.binding.workload.is_none() {
            self.allow_for(machine);
        }
        let (errors, warnings): (Vec<_>, Vec<_>) = probe.diagnostics().partition(Diagnostic::is_error);
        self.warnings.extend(warnings);
        Ok((found, errors))
    }

    /// Takes as possible all that the shape of the program does not rule out.
    fn allow_for(&mut self, machine: &Machine) {
        // The initial values count too: a variable that nothing sets keeps a guard false.
        let mut walk = Walk::new(machine);
        if walk.settle().is_err() {
            walk = Walk::new(machine);
        }
        self.possible.reached.extend(Outline::after(machine, walk.node, &walk.data).marks().chain(walk.marks));
    }
}
