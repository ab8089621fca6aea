//! The figures with which a modeller validates a model.

use serde::Serialize;

use super::{ChoiceRow, DataRow, Figure, Frequencies, LengthDistribution, Usage, choices, data};
use crate::base::diagnostic::{Diagnostic, Sources};
use crate::chain::StateId;
use crate::machine::{self, Machine};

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
    #[serde(flatten, serialize_with = "super::keyed::bits")]
    pub bits: Figure,
    /// 2 to the power of the bits. It is null over 1e308.
    #[serde(flatten, serialize_with = "super::keyed::typical_paths")]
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
        // The lengths take as long as all the rest, and use one core.
        std::thread::scope(|scope| {
            let lengths = scope.spawn(|| LengthDistribution::new(usage.chain, horizon, job));
            Ok(Full {
                entropy: entropy(usage),
                choices: choices::choices(&machine.model, sources, &Frequencies::solved(machine, usage)),
                data: data::steady_state(machine, usage)?,
                length_distribution: crate::base::job::join(lengths)?,
            })
        })
    }
}

/// H = Σ visits(s)·H(arcs from s).
fn entropy(usage: &Usage) -> Entropy {
    let chain = usage.chain;
    let nats = |state: StateId| {
        let arcs = chain.from(state).iter();
        let left_out: f64 = arcs.clone().map(|arc| chain.probability(arc) * chain.entropy_left_out(arc)).sum();
        machine::entropy(arcs.map(|arc| chain.probability(arc))) + left_out
    };
    let bits = usage.expected_of(0..chain.states() as StateId, |state| nats(state) / std::f64::consts::LN_2);
    let paths = bits.value.exp2();
    let error = if usage.iterative { paths * (bits.error.exp2() - 1.0) } else { 0.0 };
    Entropy { bits, typical_paths: Figure::within(paths, error) }
}
