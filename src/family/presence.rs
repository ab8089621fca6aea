//! Which products can have each use case, step and requirement, read from the text without running it.
//!
//! It follows `vary`, what guards, conditions and preconditions ask of the variants alone, `do` and `goto`.
//! Data may rule out more.

use super::space::MAX_VARIANTS;
use super::{Condition, Products, Space};
use crate::base::ids::TiVec;
use crate::model::{
    Block, Branch, BranchId, Expr, FlowId, Interrupt, Model, Product, RequirementId, Site, StatementKind, StepId,
};

pub struct Presence {
    pub flows: TiVec<FlowId, Products>,
    pub steps: TiVec<StepId, Products>,
    pub requirements: TiVec<RequirementId, Products>,
    pub branches: TiVec<BranchId, Products>,
}

/// What one product cannot have. Each table is empty where nothing varies.
#[derive(Default)]
pub struct Lacking {
    pub steps: TiVec<StepId, bool>,
    pub branches: TiVec<BranchId, bool>,
    pub requirements: TiVec<RequirementId, bool>,
}

/// Passes sets of products along the flows, again and again until no set grows.
struct Propagation<'a> {
    model: &'a Model,
    space: &'a Space<'a>,
    found: Presence,
    /// For each flow, the products that jump to each statement.
    jumps: TiVec<FlowId, Vec<Products>>,
    /// For each flow, the products that take each extension.
    extensions: TiVec<FlowId, Vec<Products>>,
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
        let mut propagation = Propagation { model, space, found, jumps, extensions, grown: true };
        propagation.found.flows[model.entry] = products;
        while std::mem::take(&mut propagation.grown) {
            for (id, flow) in model.flows.iter_enumerated() {
                propagation.block(id, &flow.body, propagation.found.flows[id].clone());
                for (index, extension) in flow.extensions.iter().enumerate() {
                    propagation.block(id, &extension.branch.body, propagation.extensions[id][index].clone());
                }
            }
        }
        propagation.found
    }

    pub fn lacking(model: &Model, product: &Product) -> Lacking {
        if !(1..=MAX_VARIANTS).contains(&product.has.len()) {
            return Lacking::default();
        }
        let space = Space::unconstrained(&model.family);
        let own = space.set_of(&space.like(product, &product.has.keys().collect::<Vec<_>>()));
        let Presence { steps, branches, requirements, .. } = Presence::among(model, &space, own);
        let mut lacking = Lacking {
            steps: steps.iter().map(Products::is_false).collect(),
            branches: branches.iter().map(Products::is_false).collect(),
            requirements: requirements.iter().map(Products::is_false).collect(),
        };
        // A requirement that no product covers is a gap in each of them, not another product's.
        if lacking.requirements.contains(&true) {
            for (lacks, anywhere) in lacking.requirements.iter_mut().zip(Presence::new(model, &space).requirements) {
                *lacks &= !anywhere.is_false();
            }
        }
        lacking
    }
}

/// Adds products to a set, and says whether any was new.
fn add(set: &mut Products, more: &Products) -> bool {
    let union = set.or(more);
    let has_grown = union != *set;
    *set = union;
    has_grown
}

impl Propagation<'_> {
    fn allowed(&self, here: &Products, guard: &Expr) -> Products {
        here.and(&self.space.set_of(&Condition::split(&self.model.family, guard).0))
    }

    fn branch(&mut self, id: BranchId, branch: &Branch, here: &Products) -> Products {
        let mut taken = match branch.variant {
            Some(variant) => self.space.select(here, variant, true),
            None => here.clone(),
        };
        if let Some(guard) = &branch.guard {
            taken = self.allowed(&taken, guard);
        }
        add(&mut self.found.branches[id], &taken);
        taken
    }

    fn enter(&mut self, flow: FlowId, mut entering: Products) {
        for condition in &self.model.flows[flow].preconditions {
            entering = self.allowed(&entering, condition);
        }
        self.grown |= add(&mut self.found.flows[flow], &entering);
    }

    /// A product that has none of an interrupt's `during:` use cases lacks it too.
    fn interrupt(&mut self, interrupt: &Interrupt, here: &Products) {
        let scopes = interrupt.during.iter().map(|&flow| self.found.flows[flow].clone());
        let here = scopes.reduce(|any, set| any.or(&set)).map_or_else(|| here.clone(), |scope| here.and(&scope));
        let choice = &self.model.choices[self.model.branches[interrupt.id].choice];
        add(&mut self.found.branches[choice.branches.last_id()], &here);
        let taken = self.branch(interrupt.id, &interrupt.branch, &here);
        self.enter(interrupt.flow, taken);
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
                StatementKind::Step(step) => {
                    add(&mut self.found.steps[step.kind], &here);
                    let may_come =
                        |it: &&Interrupt| model.is_stimulus(step.kind) && (!it.is_rate || step.takes.is_some());
                    for interrupt in model.interrupts.iter().filter(may_come) {
                        self.interrupt(interrupt, &here);
                    }
                }
                StatementKind::Covers(ids) => {
                    for &id in ids {
                        self.grown |= add(&mut self.found.requirements[id], &here);
                    }
                }
                StatementKind::Call { flow: called, .. } => self.enter(*called, here.clone()),
                StatementKind::Parallel { choice, lanes } => {
                    for id in model.choices[*choice].branches.clone() {
                        add(&mut self.found.branches[id], &here);
                    }
                    self.block(flow, lanes, here.clone());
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
                StatementKind::Set { .. }
                | StatementKind::New { .. }
                | StatementKind::Delete { .. }
                | StatementKind::State(_)
                | StatementKind::Leave(_) => {}
            }
        }
    }
}
