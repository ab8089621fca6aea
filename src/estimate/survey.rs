//! Decides between solving and simulating, and gives the same kinds of figure either way.

use super::{Effort, Simulation, Unsliced};
use crate::analysis::{self, Analysis, DataRow, Frequencies, Full, LengthDistribution, Usage};
use crate::base::diagnostic::Diagnostic;
use crate::base::job::Job;
use crate::chain::Chain;
use crate::machine::{Binding, Machine, Mark};
use crate::study::{Diagnostics, Study};

/// Past this, the marks and slots of tracing slow all else down, and the flow graph is seldom small enough to draw.
const TRACED_STATEMENTS: usize = 1000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Solving {
    /// A model whose chain does not fit is refused.
    Always,
    WhereItFits,
    Never,
}

/// How figures are to be found.
#[derive(Clone, Copy, Debug)]
pub struct Method {
    pub solving: Solving,
    pub effort: Effort,
    pub seed: u64,
}

impl Default for Method {
    fn default() -> Self {
        Method { solving: Solving::WhereItFits, effort: Effort::FULL, seed: 0 }
    }
}

impl Method {
    /// With less effort, unless the number of uses is given.
    pub fn rough(self) -> Method {
        if matches!(self.effort, Effort::Uses(_)) { self } else { Method { effort: Effort::ROUGH, ..self } }
    }
}

/// A model that is bound for its figures.
pub struct Survey {
    /// It is sliced.
    pub machine: Machine,
    pub chain: Option<Chain>,
    pub warnings: Vec<Diagnostic>,
    /// It never solves if there is no chain, so a survey of the same model with this method does not try again.
    pub method: Method,
    pub job: Job,
}

/// A survey's figures, and what more can be had from.
pub struct Measured<'s> {
    survey: &'s Survey,
    pub frequencies: Frequencies,
    source: Source<'s>,
}

enum Source<'s> {
    Solved(Box<Usage<'s>>),
    Simulated(Simulation),
}

impl Survey {
    pub fn new(study: &Study, binding: &Binding, method: Method, job: &Job) -> Result<Survey, Diagnostics> {
        Survey::of(study, study.machine(&binding.for_figures())?, method, job)
    }

    fn of(study: &Study, machine: Machine, mut method: Method, job: &Job) -> Result<Survey, Diagnostics> {
        let explored = match method.solving {
            Solving::Always => Some(study.chain(&machine, job)?),
            Solving::WhereItFits => study.chain_within_limit(&machine, job)?,
            Solving::Never => None,
        };
        let (chain, findings) = explored.unzip();
        if chain.is_none() {
            method.solving = Solving::Never;
        }
        let warnings = study.warnings(&machine, findings.as_ref());
        Ok(Survey { machine, chain, warnings, method, job: job.clone() })
    }

    /// Likewise, and traced if its chain fits and gets no more states by that. One solve then gives the flow graph too.
    pub fn with_flows(study: &Study, binding: &Binding, method: Method, job: &Job) -> Result<Survey, Diagnostics> {
        let machine = study.machine(&binding.for_figures())?;
        let is_free = !machine.shares_inclusions() && study.model.statements().count() <= TRACED_STATEMENTS;
        if !is_free || method.solving == Solving::Never {
            return Survey::of(study, machine, method, job);
        }
        let traced = Survey::new(study, &Binding { traced: true, ..binding.clone() }, method, job)?;
        Ok(if traced.chain.is_some() { traced } else { Survey { machine, ..traced } })
    }

    /// `occurrence` picks the marks whose probability of occurrence is wanted, which is the costly part of solving.
    pub fn measure(
        &self,
        study: &Study,
        occurrence: impl Fn(Mark) -> bool + Sync,
    ) -> Result<Measured<'_>, Diagnostics> {
        let solved = self.chain.as_ref().map(|chain| study.solve(chain, &occurrence, &self.job));
        let simulate = || Simulation::new(&self.machine, self.method.effort, self.method.seed, &self.job);
        let simulation = match solved {
            Some(Ok(usage)) => {
                let frequencies = Frequencies::solved(&self.machine, &usage);
                return Ok(Measured { survey: self, frequencies, source: Source::Solved(Box::new(usage)) });
            }
            Some(Err(refusal)) if self.method.solving == Solving::Always => return Err(refusal),
            // A chain may fit and still be too large to solve. If its uses are too long as well, the solver knows why.
            Some(Err(refusal)) => simulate().map_err(|_| refusal)?,
            None => simulate().map_err(|error| study.reject(error))?,
        };
        let frequencies = simulation.frequencies(&self.machine, occurrence);
        Ok(Measured { survey: self, frequencies, source: Source::Simulated(simulation) })
    }

    /// Likewise, in the model's terms.
    pub fn analyze(&self, study: &Study, occurrence: impl Fn(Mark) -> bool + Sync) -> Result<Analysis, Diagnostics> {
        Ok(self.measure(study, occurrence)?.analysis())
    }

    /// The model with all its data. Its chain is built if it has at most so many states.
    pub fn unsliced(&self, study: &Study, max_states: usize) -> Result<Unsliced<'_>, Diagnostics> {
        let machine = self.machine.whole();
        let mut own = None;
        if self.machine.is_sliced() && self.chain.is_some() {
            let job = Job { max_states: max_states.min(self.job.max_states), ..self.job.clone() };
            own = study.chain_within_limit(machine, &Chain::worth_trying(machine, &job))?.map(|(chain, _)| chain);
        }
        Ok(Unsliced { machine, shared: self.chain.as_ref().filter(|_| !self.machine.is_sliced()), own })
    }

    /// The steady state of each variable.
    pub fn data(&self, study: &Study) -> Result<Vec<DataRow>, Diagnostics> {
        let solved = self.chain.as_ref().map(|_| self.measure(study, |_| false)).transpose()?;
        let Some(usage) = solved.as_ref().and_then(Measured::usage) else {
            return Ok(self.simulate_data().map_err(|error| study.reject(error))?.data(&self.machine));
        };
        let mut rows = analysis::steady_state(&self.machine, usage).map_err(|error| study.reject(error))?;
        self.fill_in(&mut rows);
        Ok(rows)
    }

    fn simulate_data(&self) -> Result<Simulation, Diagnostic> {
        let Method { effort, seed, .. } = self.method.rough();
        Simulation::with_data(&self.machine, effort, seed, &self.job)
    }

    /// Estimates each variable whose own chain did not fit. Where that fails too, it stays withheld.
    fn fill_in(&self, rows: &mut [DataRow]) {
        if self.method.solving != Solving::Always
            && rows.iter().any(|row| row.withheld.is_some())
            && let Ok(simulation) = self.simulate_data()
        {
            let estimates = simulation.data(&self.machine);
            for (row, estimate) in rows.iter_mut().zip(estimates).filter(|(row, _)| row.withheld.is_some()) {
                *row = estimate;
            }
        }
    }
}

impl<'s> Measured<'s> {
    pub fn analysis(&self) -> Analysis {
        Analysis::of(&self.survey.machine, &self.frequencies)
    }

    /// Gives up the memory of the solution.
    pub fn into_frequencies(self) -> Frequencies {
        self.frequencies
    }

    /// The solved chain, unless the figures are estimates.
    pub fn usage(&self) -> Option<&Usage<'s>> {
        if let Source::Solved(usage) = &self.source { Some(usage) } else { None }
    }

    pub fn lengths(&self, horizon: Option<usize>) -> Result<LengthDistribution, Diagnostic> {
        match &self.source {
            Source::Solved(usage) => LengthDistribution::new(usage.chain, horizon, &self.survey.job),
            Source::Simulated(simulation) => Ok(LengthDistribution::of_sample(&simulation.lengths, horizon)),
        }
    }

    /// The analysis, with the figures of `analyze --full`.
    pub fn full_analysis(&self, study: &Study, horizon: Option<usize>) -> Result<Analysis, Diagnostics> {
        let mut analysis = self.analysis();
        let machine = &self.survey.machine;
        match &self.source {
            Source::Solved(usage) => {
                analysis.complete(machine, study.sources(), usage, horizon).map_err(|error| study.reject(error))?;
                if let Some(full) = &mut analysis.full {
                    self.survey.fill_in(&mut full.data);
                }
            }
            Source::Simulated(simulation) => {
                for row in analysis.rows().filter(|row| self.frequencies.may_reach(row.mark)) {
                    row.first = Some(simulation.first_occurrence(row.mark));
                }
                let with_data = self.survey.simulate_data().map_err(|error| study.reject(error))?;
                analysis.full = Some(Full {
                    length_distribution: self.lengths(horizon)?,
                    entropy: with_data.entropy(),
                    choices: analysis::choices(&machine.model, study.sources(), &self.frequencies),
                    data: with_data.data(machine),
                });
            }
        }
        Ok(analysis)
    }
}
