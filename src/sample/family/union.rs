//! The model rewritten so that one machine can walk the uses of all products.
//!
//! What a branch or a use case asks of the variants alone is taken out and kept as a condition on its mark. Each
//! `vary`, and each `if` on variants alone, gets a hidden step before and after it, at which a walk stops.
//! Variants that remain, as in a weight or beside data, are `read`: each way to decide them needs its own machine.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use fixedbitset::FixedBitSet;
use num_traits::CheckedAdd;

use crate::base::diagnostic::Span;
use crate::base::ids::IdRange;
use crate::base::number::Number;
use crate::family::Condition;
use crate::machine::{Machine, Mark};
use crate::model::{
    Block, Branch, BranchId, BranchInfo, Choice, ChoiceKind, Domain, Expr, ExprKind, Extension, Flow, FlowId,
    GIVEN_ACTOR, Model, Product, Statement, StatementKind, Step, StepId, StepKind, Values, VariantId, Variation,
    begins_with, statements,
};

pub struct Union {
    pub model: Arc<Model>,
    /// What a product must have to pass a mark.
    pub conditions: HashMap<Mark, Condition>,
    pub forks: Vec<Fork>,
    pub read: Vec<VariantId>,
    /// The first of the hidden steps, and of the hidden branches.
    hidden: (StepId, BranchId),
}

/// A statement at which products part.
pub struct Fork {
    pub name: String,
    /// The mark that each operand begins with, and its name.
    pub ways: Vec<(Mark, String)>,
    /// The steps that an operand can hold. The first other one ends it.
    pub inside: FixedBitSet,
}

impl Union {
    /// `machine` is that of any product. It gives the values of the params that no variant changes.
    pub fn new(machine: &Machine) -> Union {
        let original = &*machine.model;
        let mut model = original.clone();
        // A hidden step may stand where these do not hold, and they rule out no use of a sound product.
        model.invariants.clear();
        model.flows.iter_mut().for_each(|flow| flow.postconditions.clear());
        model.family.products.clear();
        let mut rewriter =
            Rewriter { original, model, conditions: HashMap::new(), forks: vec![], rigid: rigid(machine) };
        original.flows.keys().for_each(|flow| rewriter.flow(flow));
        let Rewriter { model, conditions, mut forks, .. } = rewriter;
        let hidden = (original.steps.next_key(), original.branches.next_key());
        for flow in &model.flows {
            for statement in flow.statements() {
                if let StatementKind::If { otherwise, .. } = &statement.kind
                    && let [first, body, _] = &otherwise[..]
                    && let StatementKind::Step(Step { kind, .. }) = first.kind
                    && kind >= hidden.0
                {
                    let inside = &mut forks[(kind.index() - hidden.0.index()) / 2].inside;
                    *inside = steps_within(&model, flow, body);
                    inside.remove_range(kind.index()..kind.index() + 2);
                }
            }
        }
        Union { read: variants_read(&model), model: Arc::new(model), conditions, forks, hidden }
    }

    pub fn hides(&self, mark: Mark) -> bool {
        match mark {
            Mark::Step(step) => step >= self.hidden.0,
            Mark::Branch(branch) => branch >= self.hidden.1,
            _ => false,
        }
    }

    /// The fork that begins with this step.
    pub fn fork_at(&self, step: StepId) -> Option<usize> {
        step.index().checked_sub(self.hidden.0.index()).filter(|offset| offset % 2 == 0).map(|offset| offset / 2)
    }

    pub fn allows(&self, product: &Product, mark: Mark) -> bool {
        self.conditions.get(&mark).is_none_or(|condition| condition.holds(&self.model.family, product))
    }
}

/// The choices in which enabling one branch could disable another, by leaving it nothing of 100%.
fn rigid(machine: &Machine) -> Vec<bool> {
    let (model, written) = (&*machine.model, machine.model.branches_as_written());
    let starves = |choice: &Choice, bound_profile: &crate::machine::BoundProfile| {
        let weights: Vec<_> = choice.branches.clone().map(|branch| written[branch]?.weight.as_ref()).collect();
        let fixed = |weight: &Expr| {
            let (mut open, mut seen) = (vec![weight], BTreeSet::new());
            while let Some(expr) = open.pop() {
                if expr.parts().any(|part| matches!(part.kind, ExprKind::Variant(_))) {
                    return None;
                }
                open.extend(expr.params().filter(|&param| seen.insert(param)).map(|id| &bound_profile.definitions[id]));
            }
            weight.reads(model).next().is_none().then(|| bound_profile.constant(model, weight).ok())?
        };
        let total =
            weights.iter().flatten().try_fold(Number::from(0), |total, weight| total.checked_add(&fixed(weight)?));
        weights.iter().any(Option::is_none) && total.is_none_or(|total| total >= 1.into())
    };
    model
        .choices
        .iter()
        .map(|choice| machine.bound_profiles.iter().any(|bound_profile| starves(choice, bound_profile)))
        .collect()
}

struct Rewriter<'m> {
    original: &'m Model,
    model: Model,
    conditions: HashMap<Mark, Condition>,
    forks: Vec<Fork>,
    rigid: Vec<bool>,
}

impl Rewriter<'_> {
    fn flow(&mut self, id: FlowId) {
        let (original, mut flow) = (self.original, self.model.flows[id].clone());
        let written = original.branches_as_written();
        // Taking a condition out of these would change which other branches can be taken.
        let stays = |branch: BranchId| {
            let choice = original.branches[branch].choice;
            let certain = written[branch].is_some_and(|branch| branch.guard.is_some() && branch.weight.is_none());
            self.rigid[choice] || (certain && original.choices[choice].kind == ChoiceKind::Extensions)
        };
        let begins = |branch: BranchId| written[branch].and_then(|branch| begins_with(&branch.body));
        let mut conditions = Vec::new();
        if !flow.is_session && !original.branches.keys().any(|branch| begins(branch) == Some(id) && stays(branch)) {
            let (asked, rest): (Vec<_>, Vec<_>) =
                flow.preconditions.iter().map(|condition| Condition::split(&original.family, condition)).unzip();
            flow.preconditions = rest.into_iter().flatten().collect();
            conditions.push((Mark::Enter(id), Condition::all(asked)));
        }
        let mut branches = vec![Vec::new(); flow.extensions.len()];
        for site in flow.statements().flat_map(|statement| statement.instead.iter().chain(&statement.after)) {
            let ids = original.choices[site.choice].branches.clone();
            site.extensions.iter().zip(ids).for_each(|(&index, id)| branches[index].push(id));
        }
        for (Extension { branch, .. }, ids) in flow.extensions.iter_mut().zip(branches) {
            if let Some(guard) = branch.guard.as_ref().filter(|_| !ids.iter().any(|&id| stays(id))) {
                let (asked, rest) = Condition::split(&original.family, guard);
                conditions.extend(ids.into_iter().map(|id| (Mark::Branch(id), asked.clone())));
                branch.guard = rest;
            }
        }
        self.conditions.extend(conditions);
        self.block(id, &mut flow.body);
        flow.extensions.iter_mut().for_each(|extension| self.block(id, &mut extension.branch.body));
        self.model.flows[id] = Flow { size: self.model.flows[id].size, ..flow };
    }

    fn block(&mut self, flow: FlowId, block: &mut Block) {
        for statement in block.iter_mut() {
            self.statement(flow, statement);
        }
    }

    fn statement(&mut self, flow: FlowId, statement: &mut Statement) {
        let (original, span) = (self.original, statement.span);
        let family = &original.family;
        match &mut statement.kind {
            StatementKind::Repeat(body) => self.block(flow, body),
            StatementKind::Choose { choice, branches } => {
                let (choice, mut ways, mut any) = (*choice, Vec::new(), Vec::new());
                for (branch, id) in branches.iter_mut().zip(original.choices[choice].branches.clone()) {
                    self.block(flow, &mut branch.body);
                    let (mark, variant) = (Mark::Branch(id), branch.variant.map(|id| &family.variants[id]));
                    let mut asked: Vec<_> = variant.map(|name| Condition::Has(name.clone())).into_iter().collect();
                    ways.extend(variant.map(|name| (mark, name.clone())));
                    any.extend(asked.clone());
                    if !self.rigid[choice] {
                        let parted = branch.guard.as_ref().map(|guard| Condition::split(family, guard));
                        let (condition, rest) = parted.unwrap_or_default();
                        (branch.variant, branch.guard) = (None, rest);
                        asked.push(condition);
                    }
                    self.conditions.insert(mark, Condition::all(asked));
                }
                if let ChoiceKind::Vary(variation) = original.choices[choice].kind {
                    let (vary, any) = (self.fresh(flow, statement.kind.clone(), span), Condition::any(any));
                    let arms = vec![(any.negated(), vec![]), (any, vec![vary])];
                    let (body, hidden) = self.choose(flow, arms, span);
                    ways.push(hidden[0].clone());
                    statement.kind = self.fork(flow, family.variations[variation].name.clone(), ways, body);
                }
            }
            StatementKind::If { arms, otherwise } => {
                arms.iter_mut().map(|(_, body)| body).chain([&mut *otherwise]).for_each(|body| self.block(flow, body));
                let asked: Option<Vec<_>> =
                    arms.iter().map(|(condition, _)| Condition::of(family, condition)).collect();
                let Some(asked) = asked else { return };
                let named: Vec<_> = asked.iter().flat_map(Condition::literals).map(|(name, _)| name).collect();
                let is_named = |one: &&Variation| one.variants.clone().any(|id| named.contains(&&*family.variants[id]));
                let names: Vec<_> = family.variations.iter().filter(is_named).map(|one| one.name.as_str()).collect();
                let only_now = |arm: usize| {
                    Condition::all(
                        asked.get(arm).cloned().into_iter().chain(asked[..arm].iter().map(Condition::negated)),
                    )
                };
                let bodies = arms.drain(..).map(|(_, body)| body).chain([std::mem::take(otherwise)]);
                let arms = bodies.enumerate().map(|(arm, body)| (only_now(arm), body)).collect();
                let (body, ways) = self.choose(flow, arms, span);
                statement.kind = self.fork(flow, names.join(", "), ways, body);
            }
            _ => {}
        }
    }

    fn fresh(&mut self, flow: FlowId, kind: StatementKind, span: Span) -> Statement {
        self.model.flows[flow].size += 1;
        Statement { index: self.model.flows[flow].size - 1, kind, instead: None, after: None, span }
    }

    /// A hidden choice with a branch for each condition.
    fn choose(&mut self, flow: FlowId, arms: Vec<(Condition, Block)>, span: Span) -> (Statement, Vec<(Mark, String)>) {
        let (choice, first) = (self.model.choices.next_key(), self.model.branches.next_key());
        let (kind, ids) = (ChoiceKind::Either, IdRange::new(first, arms.len()));
        self.model.choices.push(Choice { flow, kind, name: String::new(), branches: ids, percentages: false, span });
        let (mut ways, mut branches) = (Vec::new(), Vec::new());
        for (condition, body) in arms {
            let (mark, name) = (Mark::Branch(self.model.branches.next_key()), condition.to_string());
            ways.push((mark, name.clone()));
            self.model.branches.push(BranchInfo {
                choice,
                name,
                title: None,
                weight: None,
                guard: None,
                implicit: true,
                span,
            });
            self.conditions.insert(mark, condition);
            branches.push(Branch { body, ..Branch::default() });
        }
        (self.fresh(flow, StatementKind::Choose { choice, branches }, span), ways)
    }

    /// One statement that holds `body` between its two hidden steps, so that numbers and extensions stay in place.
    fn fork(&mut self, flow: FlowId, name: String, ways: Vec<(Mark, String)>, body: Statement) -> StatementKind {
        let span = body.span;
        let [before, after] = [(); 2].map(|()| {
            let (kind, text, actor) = (self.model.steps.next_key(), name.clone(), GIVEN_ACTOR);
            self.model.steps.push(StepKind {
                flow,
                actor,
                text,
                to: None,
                id: None,
                calls: vec![],
                parameters: vec![],
                span,
            });
            self.fresh(flow, StatementKind::Step(Step { kind, placeholders: vec![], within: None }), span)
        });
        self.forks.push(Fork { name, ways, inside: FixedBitSet::new() });
        StatementKind::If { arms: vec![], otherwise: vec![before, body, after] }
    }
}

/// The steps of a statement, of the extensions within it and of the use cases that they include.
fn steps_within(model: &Model, flow: &Flow, statement: &Statement) -> FixedBitSet {
    let mut steps = FixedBitSet::with_capacity(model.steps.len());
    let (mut open, mut seen) = (vec![(flow, std::slice::from_ref(statement))], BTreeSet::new());
    while let Some((flow, block)) = open.pop() {
        for statement in statements(block).filter(|statement| seen.insert(std::ptr::from_ref(*statement))) {
            let extensions = statement.instead.iter().chain(&statement.after).flat_map(|site| &site.extensions);
            open.extend(extensions.map(|&index| (flow, &flow.extensions[index].branch.body[..])));
            match statement.kind {
                StatementKind::Step(Step { kind, .. }) => steps.insert(kind.index()),
                StatementKind::Call { flow, .. } => open.push((&model.flows[flow], &model.flows[flow].body)),
                _ => {}
            }
        }
    }
    steps
}

fn variants_read(model: &Model) -> Vec<VariantId> {
    let settings = model.profiles.iter().flat_map(|profile| &profile.settings).chain(&model.settings);
    let mut exprs: Vec<&Expr> = settings.map(|setting| &setting.value).collect();
    exprs.extend(model.params.iter().map(|param| &param.value));
    for variable in &model.variables {
        exprs.extend(&variable.initial);
        if let Domain::Range(low, high) = &variable.domain {
            exprs.extend([low, high]);
        }
    }
    for partition in model.pools.iter().flat_map(|pool| &pool.partitions) {
        exprs.extend(&partition.weight);
        if let Values::Drawn(_, arguments) = &partition.values {
            exprs.extend(arguments);
        }
    }
    let branches: Vec<&Branch> = model.branches_as_written().into_iter().flatten().collect();
    exprs.extend(branches.iter().flat_map(|branch| branch.weight.iter().chain(&branch.guard)));
    exprs.extend(model.flows.iter().flat_map(|flow| &flow.preconditions));
    for statement in model.flows.iter().flat_map(Flow::statements) {
        match &statement.kind {
            StatementKind::Step(step) => {
                exprs.extend(step.placeholders.iter().flat_map(|one| one.source.expressions()))
            }
            StatementKind::Set { target, value } => exprs.extend([target, value]),
            StatementKind::If { arms, .. } => exprs.extend(arms.iter().map(|(condition, _)| condition)),
            _ => {}
        }
    }
    let variant = |part: &Expr| if let ExprKind::Variant(id) = part.kind { Some(id) } else { None };
    let read = exprs.into_iter().flat_map(Expr::parts).filter_map(variant);
    read.chain(branches.iter().filter_map(|branch| branch.variant)).collect::<BTreeSet<_>>().into_iter().collect()
}
