//! The figures with which a modeller validates a model.

use serde::Serialize;

use super::{Analysis, ChoiceRow, DataRow, Figure, Figures, LengthDistribution, Usage, choices, data};
use crate::base::diagnostic::{Diagnostic, Sources};
use crate::chain::{Arc, START, StateId};
use crate::machine::{Machine, Mark};
use crate::solve::Passage;

#[derive(Clone, Debug, Serialize)]
pub struct Full {
    pub length_distribution: LengthDistribution,
    pub entropy: Entropy,
    pub choices: Vec<ChoiceRow>,
    pub data: Vec<DataRow>,
}

/// Of a use's path: the branches that it takes, and the partitions that it draws.
#[derive(Clone, Debug, Serialize)]
pub struct Entropy {
    pub bits: Figure,
    /// 2 to the power of the bits. It is null over 1e308.
    pub typical_paths: Figure,
}

/// The wait for something, over use after use. Each includes the use or step in which it comes.
#[derive(Clone, Debug, Serialize)]
pub struct FirstOccurrence {
    pub uses_until_first: Figure,
    pub steps_until_first: Figure,
}

impl Analysis {
    /// Adds the figures of `analyze --full`.
    pub fn complete(
        &mut self,
        machine: &Machine,
        sources: &Sources,
        usage: &Usage,
        horizon: Option<usize>,
    ) -> Result<(), Diagnostic> {
        let (chain, job) = (usage.chain, usage.solver.job);
        let rows: Vec<(Figure, &mut Figures)> = self
            .rows()
            .filter_map(|row| Some((row.occurrence?, row)))
            .filter(|(_, row)| usage.reaches(row.mark))
            .collect();
        let marks: Vec<Mark> = rows.iter().map(|(_, row)| row.mark).collect();
        // Uses are independent, so the wait is the steps of one use up to any first occurrence, over the chance of one.
        for ((occurrence, row), steps) in rows.into_iter().zip(steps_before(usage, &marks)?) {
            row.first = Some(FirstOccurrence {
                uses_until_first: Figure::exact(1.0).over(occurrence),
                steps_until_first: steps.over(occurrence),
            });
        }
        self.full = Some(Full {
            length_distribution: LengthDistribution::new(chain, horizon, job)?,
            entropy: entropy(usage),
            choices: choices::choices(&machine.model, sources, usage),
            data: data::steady_state(machine, job)?,
        });
        Ok(())
    }
}

/// For each mark, the steps of a use up to and including its first pass.
fn steps_before(usage: &Usage, marks: &[Mark]) -> Result<Vec<Figure>, Diagnostic> {
    let (chain, solver) = (usage.chain, &usage.solver);
    let cost =
        || marks.len() as f64 * (0..chain.components()).map(|component| solver.cost(component, true)).sum::<f64>();
    if let Some(passages) = usage.passages(marks, cost) {
        return Ok(passages.iter().map(|passage| Figure::exact(passage.steps)).collect());
    }
    solver.job.progress.begin("finding the waits for first occurrences", Some((marks.len() * chain.states()) as u64));
    solver.each(marks, |&mark| {
        let before =
            solver.rewards(0..chain.components(), &[mark], |arc| Passage::steps_along(chain.marks(arc), mark))?;
        Ok(Figure { value: before.values[START as usize], error: usage.error_of(&before) })
    })
}

/// H = Σ visits(s)·H(arcs from s).
fn entropy(usage: &Usage) -> Entropy {
    let surprise = |state: StateId, arc: &Arc| match arc.probability {
        0.0 => 0.0,
        // The logarithm of a near certainty is known better from all that it leaves.
        0.6.. => {
            -(-usage.chain.from(state).iter().map(|other| other.probability).filter(|&other| other < 0.6).sum::<f64>())
                .ln_1p()
        }
        probability => -probability.ln(),
    };
    let bits =
        usage.expected(0..usage.chain.states() as StateId, |state, arc| surprise(state, arc) / std::f64::consts::LN_2);
    let paths = bits.value.exp2();
    Entropy {
        bits,
        typical_paths: Figure {
            value: paths,
            error: if usage.iterative { paths * (bits.error.exp2() - 1.0) } else { 0.0 },
        },
    }
}
