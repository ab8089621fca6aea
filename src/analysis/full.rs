//! The figures with which a modeller validates a model.

use serde::Serialize;

use super::{ChoiceRow, DataRow, Figure, LengthDistribution, Usage, choices, data};
use crate::base::diagnostic::{Diagnostic, Sources};
use crate::chain::{Arc, StateId};
use crate::machine::Machine;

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

impl Full {
    pub(super) fn new(
        machine: &Machine,
        sources: &Sources,
        usage: &Usage,
        horizon: Option<usize>,
    ) -> Result<Full, Diagnostic> {
        let job = usage.solver.job;
        Ok(Full {
            length_distribution: LengthDistribution::new(usage.chain, horizon, job)?,
            entropy: entropy(usage),
            choices: choices::choices(&machine.model, sources, usage),
            data: data::steady_state(machine, job)?,
        })
    }
}

/// H = Σ visits(s)·H(arcs from s).
fn entropy(usage: &Usage) -> Entropy {
    let surprise = |state: StateId, arc: &Arc| match arc.probability {
        0.0 => 0.0,
        // The logarithm of a near certainty is known better from all that it leaves.
        0.6.. => {
            let others = usage.chain.from(state).iter().map(|other| other.probability).filter(|&other| other < 0.6);
            -(-others.sum::<f64>()).ln_1p()
        }
        probability => -probability.ln(),
    };
    let bits =
        usage.expected(0..usage.chain.states() as StateId, |state, arc| surprise(state, arc) / std::f64::consts::LN_2);
    let paths = bits.value.exp2();
    let error = if usage.iterative { paths * (bits.error.exp2() - 1.0) } else { 0.0 };
    Entropy { bits, typical_paths: Figure::within(paths, error) }
}
