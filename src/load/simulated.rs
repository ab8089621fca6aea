//! The figures of a workload whose chain does not fit, from simulated rounds.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use crate::analysis::{Count, Estimated, Figure, Frequencies};
use crate::base::diagnostic::Diagnostic;
use crate::base::job::Job;
use crate::estimate::{Effort, Method, Simulation};
use crate::machine::{Machine, Mark, Op, Outline, Walk};
use crate::model::{Flow, Model, StepId};
use crate::sample::{Dice, Purpose};

/// The executions whose steps are kept, and the steps of all those.
const KEPT_EXECUTIONS: usize = 5000;
const KEPT_STEPS: usize = 500_000;

pub(super) struct Simulated {
    pub estimated: Estimated,
    /// The chance that a round comes to its execution.
    pub reached: Figure,
    /// For each step that the set-up may take, and then each that may be timed, how often a round takes it.
    pub visits: BTreeMap<(bool, StepId), Figure>,
    /// The steps of some of the executions.
    executions: BTreeSet<Vec<StepId>>,
}

impl Simulated {
    pub(super) fn new(machine: &Machine, method: Method, job: &Job) -> Result<Simulated, Diagnostic> {
        let simulation = Simulation::new(machine, method.effort, method.seed, job)?;
        let all = simulation.frequencies(machine, |mark| mark == Mark::Execution);
        let (steps, may_quit) = phases(machine);
        let is_in_both = |step| steps.contains(&(false, step)) && steps.contains(&(true, step));
        let is_shared = steps.iter().any(|&(_, step)| is_in_both(step));
        let setup = is_shared.then(|| setup_alone(machine, simulation.uses, method.seed, job)).transpose()?;
        let visits = steps.iter().map(|&(is_timed, step)| {
            let figure = match &setup {
                Some(setup) if is_in_both(step) && is_timed => less(visits(&all, step), visits(setup, step)),
                Some(setup) if is_in_both(step) => visits(setup, step),
                _ => visits(&all, step),
            };
            ((is_timed, step), figure)
        });
        let seen = all.rows.get(&Count::Mark(Mark::Execution)).and_then(|row| row.occurrence).unwrap_or_default();
        Ok(Simulated {
            estimated: simulation.estimated(),
            reached: if may_quit { seen } else { Figure::exact(1.0) },
            visits: visits.collect(),
            executions: executions(machine, simulation.uses, method.seed)?,
        })
    }

    /// The fewest counted steps that an execution was seen to take. None can need more, and one may need fewer.
    pub(super) fn fewest_taken(&self, is_counted: impl Fn(StepId) -> bool) -> u64 {
        let taken = self.executions.iter().map(|steps| steps.iter().filter(|&&step| is_counted(step)).count());
        taken.min().unwrap_or(0) as u64
    }
}

fn visits(frequencies: &Frequencies, step: StepId) -> Figure {
    frequencies.rows.get(&Count::Mark(Mark::Step(step))).map_or_else(Figure::default, |row| row.visits)
}

fn less(all: Figure, part: Figure) -> Figure {
    let ([low, high], [least, most]) = (all.bounds(), part.bounds());
    Figure::estimated((all.estimate() - part.estimate()).max(0.0), [(low - most).max(0.0), (high - least).max(0.0)])
}

/// The steps that a round may take, each with whether it is timed there; and whether its set-up may quit.
fn phases(machine: &Machine) -> (BTreeSet<(bool, StepId)>, bool) {
    let outline = Outline::of(machine);
    let (mut steps, mut may_quit) = (BTreeSet::new(), false);
    let mut open = vec![(false, machine.start())];
    let mut seen = BTreeSet::new();
    while let Some((is_timed, node)) = open.pop() {
        if !seen.insert((is_timed, node)) {
            continue;
        }
        may_quit |= !is_timed && matches!(machine.node(node).op, Op::End);
        for (mark, next) in outline.ways(node) {
            if let Some(Mark::Step(step)) = mark {
                steps.insert((is_timed, step));
            }
            open.push((is_timed || mark == Some(Mark::Execution), next));
        }
    }
    (steps, may_quit)
}

/// A simulation counts a step wherever it is taken. So the set-up is simulated again, before an empty execution.
fn setup_alone(machine: &Machine, uses: u64, seed: u64, job: &Job) -> Result<Frequencies, Diagnostic> {
    let mut model = Model { invariants: vec![], ..(*machine.model).clone() };
    let nothing = model.flows.push_and_get_key(Flow { is_session: true, ..Flow::default() });
    for workload in &mut model.workloads {
        workload.flow = nothing;
    }
    let machine = Machine::new(Arc::new(model), machine.binding.clone()).map_err(|mut errors| errors.remove(0))?;
    Ok(Simulation::new(&machine, Effort::Uses(uses), seed, job)?.frequencies(&machine, |_| false))
}

/// Walks the first of the simulated rounds again, for the steps of their executions.
fn executions(machine: &Machine, uses: u64, seed: u64) -> Result<BTreeSet<Vec<StepId>>, Diagnostic> {
    let mut executions = Vec::new();
    let mut kept_steps = 0;
    for number in 1..=uses {
        let (mut walk, mut dice) = (Walk::new(machine), Dice::new(seed, number, Purpose::Path));
        while let Some(step) = walk.next_step(&mut dice)? {
            walk.take_step(step, &mut dice, |_, _, _| Ok(()))?;
        }
        let Some(start) = walk.marks.iter().position(|mark| *mark == Mark::Execution) else { continue };
        let step = |mark: &Mark| if let Mark::Step(step) = *mark { Some(step) } else { None };
        let steps: Vec<_> = walk.marks[start..].iter().filter_map(step).collect();
        kept_steps += steps.len();
        executions.push(steps);
        if executions.len() == KEPT_EXECUTIONS || kept_steps > KEPT_STEPS {
            break;
        }
    }
    Ok(executions.into_iter().collect())
}
