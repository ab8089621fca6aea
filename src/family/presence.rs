//! Which products can have each use case, step and requirement, read from the text without running it.
//!
//! It follows `vary`, what guards, conditions and preconditions ask of the variants alone, `do` and `goto`.
//! Data may rule out more.

use super::space::MAX_VARIANTS;
use super::{Condition, Products, Space};
use crate::base::ids::TiVec;
use crate::model::{Block, Branch, BranchId, Expr, FlowId, Model, Product, RequirementId, Site, StatementKind, StepId};

pub struct Presence {
    pub flows: TiVec<FlowId, Products>,
    pub steps: TiVec<StepId, Products>,
    pub requirements: TiVec<RequirementId, Products>,
    pub branches: TiVec<BranchId, Products>,
}

struct Reading<'a> {
    model: &'a Model,
    space: &'a Space<'a>,
    found: Presence,
    /// For each flow, the products that jump to each statement.
    jumps: Vec<Vec<Products>>,
    /// For each flow, the products that take each extension.
    extensions: Vec<Vec<Products>>,
    grown: bool,
}

impl Presence {
    /// The sets may hold products that are not valid.
    pub fn new(model: &Model, space: &Space) -> Presence {
        Presence::among(model, space, space.set_of(&Condition::default()))
    }

    fn among(model: &Model, space: &Space, products: Products) -> Presence {
        let none = |size| vec![space.set_of(&Condition::any([])); size];
        let found = Presence {
            flows: none(model.flows.len()).into(),
            steps: none(model.steps.len()).into(),
            requirements: none(model.requirements.len()).into(),
            branches: none(model.branches.len()).into(),
        };
        let jumps = model.flows.iter().map(|flow| none(flow.size)).collect();
        let extensions = model.flows.iter().map(|flow| none(flow.extensions.len())).collect();
        let mut reading = Reading { model, space, found, jumps, extensions, grown: true };
        reading.found.flows[model.entry] = products;
        while std::mem::take(&mut reading.grown) {
            for (id, flow) in model.flows.iter_enumerated() {
                reading.block(id, &flow.body, reading.found.flows[id].clone());
                for (index, extension) in flow.extensions.iter().enumerate() {
                    reading.block(id, &extension.branch.body, reading.extensions[id][index].clone());
                }
            }
        }
        reading.found
    }

    /// For each step, branch and requirement, whether this product cannot have it. It is empty without variants.
    pub fn lacking(model: &Model, product: &Product) -> [Vec<bool>; 3] {
        if !(1..=MAX_VARIANTS).contains(&product.has.len()) {
            return Default::default();
        }
        let space = Space::unruled(&model.family);
        let own = space.set_of(&space.like(product, &product.has.keys().collect::<Vec<_>>()));
        let Presence { steps, branches, requirements, .. } = Presence::among(model, &space, own);
        let mut lacking =
            [steps.raw, branches.raw, requirements.raw].map(|sets| Vec::from_iter(sets.iter().map(Products::is_false)));
        // A requirement that no product covers is a gap in each of them, not another product's.
        if lacking[2].contains(&true) {
            for (lacks, anywhere) in lacking[2].iter_mut().zip(Presence::new(model, &space).requirements) {
                *lacks &= !anywhere.is_false();
            }
        }
        lacking
    }
}

/// Adds products to a set, and says whether any was new.
fn add(set: &mut Products, more: &Products) -> bool {
    let union = set.or(more);
    std::mem::replace(set, union) != *set
}

impl Reading<'_> {
    fn allowed(&self, here: &Products, guard: &Expr) -> Products {
        here.and(&self.space.set_of(&Condition::split(&self.model.family, guard).0))
    }

    fn branch(&mut self, id: BranchId, branch: &Branch, here: &Products) -> Products {
        let taken = branch.variant.map_or_else(|| here.clone(), |variant| self.space.select(here, variant, true));
        let taken = branch.guard.iter().fold(taken, |taken, guard| self.allowed(&taken, guard));
        add(&mut self.found.branches[id], &taken);
        taken
    }

    fn block(&mut self, flow: FlowId, block: &Block, mut here: Products) {
        let model = self.model;
        for statement in block {
            here = here.or(&self.jumps[flow][statement.index]);
            for Site { choice, extensions } in statement.instead.iter().chain(&statement.after) {
                add(&mut self.found.branches[model.choices[*choice].branches.last_id()], &here);
                for (id, &index) in model.choices[*choice].branches.clone().zip(extensions) {
                    let taken = self.branch(id, &model.flows[flow].extensions[index].branch, &here);
                    self.grown |= add(&mut self.extensions[flow][index], &taken);
                }
            }
            match &statement.kind {
                StatementKind::Step(step) => drop(add(&mut self.found.steps[step.kind], &here)),
                StatementKind::Covers(ids) => {
                    for &id in ids.iter() {
                        self.grown |= add(&mut self.found.requirements[id], &here);
                    }
                }
                StatementKind::Call { flow: called, .. } => {
                    let conditions = model.flows[*called].preconditions.iter();
                    let entering =
                        conditions.fold(here.clone(), |entering, condition| self.allowed(&entering, condition));
                    self.grown |= add(&mut self.found.flows[*called], &entering);
                }
                StatementKind::Goto(target) => self.grown |= add(&mut self.jumps[flow][*target], &here),
                StatementKind::If { arms, otherwise } => {
                    let mut rest = here.clone();
                    for (condition, body) in arms {
                        self.block(flow, body, self.allowed(&rest, condition));
                        if let Some(condition) = Condition::of(&model.family, condition) {
                            rest = rest.and_not(&self.space.set_of(&condition));
                        }
                    }
                    self.block(flow, otherwise, rest);
                }
                StatementKind::Choose { choice, branches } => {
                    for (id, branch) in model.choices[*choice].branches.clone().zip(branches) {
                        let taken = self.branch(id, branch, &here);
                        self.block(flow, &branch.body, taken);
                    }
                }
                StatementKind::Repeat(body) => self.block(flow, body, here.clone()),
                StatementKind::Set { .. } | StatementKind::State(_) | StatementKind::Leave(_) => {}
            }
        }
    }
}
