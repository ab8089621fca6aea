//! What the tests of a suite take, of all that the model holds.

use fixedbitset::FixedBitSet;

use crate::machine::{Label, Mark, Value};
use crate::model::Model;
use crate::suite::{Coverage, Tally};

pub struct Covered {
    steps: FixedBitSet,
    branches: FixedBitSet,
    requirements: FixedBitSet,
    /// For each pool, its symbols.
    partitions: Vec<FixedBitSet>,
}

impl Covered {
    pub fn new(model: &Model) -> Covered {
        let [steps, branches, requirements] =
            [model.steps.len(), model.branches.len(), model.requirements.len()].map(FixedBitSet::with_capacity);
        Covered { steps, branches, requirements, partitions: vec![FixedBitSet::new(); model.pools.len()] }
    }

    pub fn add(&mut self, marks: &[Mark], labels: &[Label]) {
        for mark in marks {
            match *mark {
                Mark::Step(step) => self.steps.insert(step as usize),
                Mark::Branch(branch) => self.branches.insert(branch as usize),
                Mark::Requirement(requirement) => self.requirements.insert(requirement as usize),
                _ => {}
            }
        }
        for value in labels.iter().flat_map(|label| &label.values) {
            if let Value::Partition { pool, symbol } = *value {
                self.partitions[pool as usize].grow_and_insert(symbol as usize);
            }
        }
    }

    pub fn statement(&self, model: &Model, mass: Option<f64>) -> Coverage {
        let step = |id: usize| format!("{}: {}", model.flows[model.steps[id].flow].name, model.step_name(id));
        let partitions = model.pools.iter().zip(&self.partitions).flat_map(|(pool, covered)| {
            pool.partitions.iter().map(move |partition| {
                (!covered.contains(partition.symbol))
                    .then(|| format!("{}.{}", pool.name, model.symbols[partition.symbol]))
            })
        });
        let of = |covered: &FixedBitSet, name: &dyn Fn(usize) -> String| {
            (0..covered.len()).map(|id| (!covered.contains(id)).then(|| name(id))).collect::<Tally>()
        };
        Coverage {
            steps: of(&self.steps, &step),
            branches: of(&self.branches, &|id| model.branch_name(id)),
            partitions: partitions.collect(),
            requirements: of(&self.requirements, &|id| model.requirements[id].id.clone()),
            mass,
        }
    }
}
