//! What the tests of a suite take, of all that the model holds.

use fixedbitset::FixedBitSet;

use crate::base::ids::{Id, TiSlice, TiVec, ti_vec};
use crate::family::Presence;
use crate::machine::{Label, Mark, Value};
use crate::model::{Model, PoolId, Product, StepId};
use crate::suite::{Coverage, Tally};

pub struct Covered {
    steps: FixedBitSet,
    branches: FixedBitSet,
    requirements: FixedBitSet,
    /// For each pool, its symbols.
    partitions: TiVec<PoolId, FixedBitSet>,
}

impl Covered {
    pub fn new(model: &Model) -> Covered {
        Covered {
            steps: FixedBitSet::with_capacity(model.steps.len()),
            branches: FixedBitSet::with_capacity(model.branches.len()),
            requirements: FixedBitSet::with_capacity(model.requirements.len()),
            partitions: ti_vec![FixedBitSet::new(); model.pools.len()],
        }
    }

    pub fn add(&mut self, marks: &[Mark], labels: &[Label]) {
        for mark in marks {
            match *mark {
                Mark::Step(step) => self.steps.insert(step.index()),
                Mark::Branch(branch) => self.branches.insert(branch.index()),
                Mark::Requirement(requirement) => self.requirements.insert(requirement.index()),
                _ => {}
            }
        }
        for value in labels.iter().flat_map(|label| &label.values) {
            if let Value::Partition { pool, symbol } = *value {
                self.partitions[pool].grow_and_insert(symbol.index());
            }
        }
    }

    pub fn unite(&mut self, other: &Covered) {
        self.steps.union_with(&other.steps);
        self.branches.union_with(&other.branches);
        self.requirements.union_with(&other.requirements);
        for (own, other) in self.partitions.iter_mut().zip(&other.partitions) {
            own.union_with(other);
        }
    }

    /// What the product cannot have is not counted.
    pub fn coverage(&self, model: &Model, product: Option<&Product>, mass: Option<f64>) -> Coverage {
        let step = |id: StepId| format!("{}: {}", model.flows[model.steps[id].flow].name, model.step_name(id));
        let partitions = model.pools.iter().zip(&self.partitions).flat_map(|(pool, covered)| {
            pool.partitions.iter().map(move |partition| {
                (!covered.contains(partition.symbol.index()))
                    .then(|| format!("{}.{}", pool.name, model.symbols[partition.symbol]))
            })
        });
        let lacking = product.map(|product| Presence::lacking(model, product)).unwrap_or_default();
        Coverage {
            steps: tally(&self.steps, &lacking.steps, step),
            branches: tally(&self.branches, &lacking.branches, |id| model.branch_name(id)),
            partitions: partitions.collect(),
            requirements: tally(&self.requirements, &lacking.requirements, |id| model.requirements[id].id.clone()),
            mass,
        }
    }
}

/// Counts what is covered, and names what is missed.
fn tally<I: Id>(covered: &FixedBitSet, lacking: &TiSlice<I, bool>, name: impl Fn(I) -> String) -> Tally {
    let counted = (0..covered.len()).filter(|&index| covered.contains(index) || lacking.raw.get(index) != Some(&true));
    counted.map(|index| if covered.contains(index) { None } else { Some(name(index.into())) }).collect()
}
