//! What the tests of a suite take, of all that the model holds.

use fixedbitset::FixedBitSet;

use crate::family::Presence;
use crate::machine::{Label, Mark, Value};
use crate::model::{BranchId, Model, Product, RequirementId, StepId};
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

    /// What the product cannot have is not counted.
    pub fn statement(&self, model: &Model, product: Option<&Product>, mass: Option<f64>) -> Coverage {
        let step = |id: StepId| format!("{}: {}", model.flows[model.steps[id].flow].name, model.step_name(id));
        let partitions = model.pools.iter().zip(&self.partitions).flat_map(|(pool, covered)| {
            pool.partitions.iter().map(move |partition| {
                (!covered.contains(partition.symbol.index()))
                    .then(|| format!("{}.{}", pool.name, model.symbols[partition.symbol]))
            })
        });
        let lacking = product.map(|product| Presence::lacking(model, product)).unwrap_or_default();
        let of = |covered: &FixedBitSet, lacking: &[bool], name: &dyn Fn(usize) -> String| {
            let counted = (0..covered.len()).filter(|&id| covered.contains(id) || lacking.get(id) != Some(&true));
            counted.map(|id| (!covered.contains(id)).then(|| name(id))).collect::<Tally>()
        };
        Coverage {
            steps: of(&self.steps, &lacking[0], &|id| step(StepId::new(id))),
            branches: of(&self.branches, &lacking[1], &|id| model.branch_name(BranchId::new(id))),
            partitions: partitions.collect(),
            requirements: of(&self.requirements, &lacking[2], &|id| {
                model.requirements[RequirementId::new(id)].id.clone()
            }),
            mass,
        }
    }
}
