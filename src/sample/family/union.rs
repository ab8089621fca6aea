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
use crate::base::ids::{IdRange, TiVec};
use crate::base::number::Number;
use crate::family::Condition;
use crate::machine::{BoundProfile, Label, Machine, Mark};
use crate::model::{
    Block, Branch, BranchId, BranchInfo, Choice, ChoiceId, ChoiceKind, Domain, Expr, ExprKind, Extension, Flow, FlowId,
    GIVEN_ACTOR, Model, Product, Statement, StatementKind, Step, StepAttributes, StepId, StepKind, Values, VariantId,
    Variation, begins_with, statements,
};

pub(super) struct Union {
    pub model: Arc<Model>,
    /// What a product must have to pass a mark.
    pub conditions: HashMap<Mark, Condition>,
    pub forks: Vec<Fork>,
    pub read: Vec<VariantId>,
    /// Hidden steps and branches come after the model's own. Each fork has two such steps, in the order of the forks.
    first_hidden_step: StepId,
    first_hidden_branch: BranchId,
}

/// A statement at which products part.
pub(super) struct Fork {
    pub name: String,
    /// The mark that each operand begins with, and its name.
    pub ways: Vec<(Mark, String)>,
    /// The steps of its own lane that an operand can hold. The first other one ends it.
    inside: FixedBitSet,
}

impl Fork {
    /// Whether an operand that begins in `lane` goes on with this step. Other lanes have their turns within it.
    pub(super) fn holds(&self, lane: u8, label: &Label) -> bool {
        lane > 0 && label.lane > 0 && label.lane != lane || self.inside[label.step.index()]
    }
}

impl Union {
    /// `machine` is that of any product. It gives the values of the params that no variant changes.
    pub(super) fn new(machine: &Machine) -> Union {
        let original = &*machine.model;
        let mut model = original.clone();
        // A hidden step may stand where these do not hold, and they rule out no use of a sound product.
        model.invariants.clear();
        for flow in &mut model.flows {
            flow.postconditions.clear();
        }
        model.family.products.clear();
        let mut rewriter = Rewriter {
            original,
            model,
            conditions: HashMap::new(),
            forks: vec![],
            saturated: saturated_choices(machine),
        };
        for flow in original.flows.keys() {
            rewriter.flow(flow);
        }
        let Rewriter { model, conditions, mut forks, .. } = rewriter;
        let first_hidden_step = original.steps.next_key();
        let first_hidden_branch = original.branches.next_key();
        for flow in &model.flows {
            for statement in flow.statements() {
                if let StatementKind::If { otherwise, .. } = &statement.kind
                    && let [first, body, _] = &otherwise[..]
                    && let StatementKind::Step(Step { kind, .. }) = first.kind
                    && kind >= first_hidden_step
                {
                    let inside = &mut forks[(kind.index() - first_hidden_step.index()) / 2].inside;
                    *inside = steps_within(&model, flow, body);
                    inside.remove_range(kind.index()..kind.index() + 2);
                }
            }
        }
        Union {
            read: variants_read(&model),
            model: Arc::new(model),
            conditions,
            forks,
            first_hidden_step,
            first_hidden_branch,
        }
    }

    pub(super) fn hides(&self, mark: Mark) -> bool {
        match mark {
            Mark::Step(step) => step >= self.first_hidden_step,
            Mark::Branch(branch) => branch >= self.first_hidden_branch,
            _ => false,
        }
    }

    /// The fork that begins with this step.
    pub(super) fn fork_at(&self, step: StepId) -> Option<usize> {
        step.index()
            .checked_sub(self.first_hidden_step.index())
            .filter(|offset| offset % 2 == 0)
            .map(|offset| offset / 2)
    }

    pub(super) fn allows(&self, product: &Product, mark: Mark) -> bool {
        self.conditions.get(&mark).is_none_or(|condition| condition.holds(&self.model.family, product))
    }
}

/// The choices in which enabling one branch could disable another, by leaving it nothing of 100%.
fn saturated_choices(machine: &Machine) -> TiVec<ChoiceId, bool> {
    let model = &*machine.model;
    let written = model.branches_as_written();
    let is_saturated = |choice: &Choice| {
        let weights: Vec<_> = choice.branches.clone().map(|branch| written[branch]?.weight.as_ref()).collect();
        let may_leave_nothing = |profile| fixed_total(model, profile, &weights).is_none_or(|total| total >= 1.into());
        weights.iter().any(Option::is_none) && machine.bound_profiles.iter().any(may_leave_nothing)
    };
    model.choices.iter().map(is_saturated).collect()
}

/// The total of the weights that are written, if no data and no variant can change it.
fn fixed_total(model: &Model, bound_profile: &BoundProfile, weights: &[Option<&Expr>]) -> Option<Number> {
    let mut total = Number::from(0);
    for weight in weights.iter().flatten() {
        if depends_on_variants(bound_profile, weight) || weight.reads(model).next().is_some() {
            return None;
        }
        total = total.checked_add(&bound_profile.constant(model, weight).ok()?)?;
    }
    Some(total)
}

/// Whether an expression names a variant, itself or through params.
fn depends_on_variants(bound_profile: &BoundProfile, expr: &Expr) -> bool {
    let mut open = vec![expr];
    let mut seen = BTreeSet::new();
    while let Some(expr) = open.pop() {
        if expr.parts().any(|part| matches!(part.kind, ExprKind::Variant(_))) {
            return true;
        }
        open.extend(expr.params().filter(|&param| seen.insert(param)).map(|id| &bound_profile.definitions[id]));
    }
    false
}

struct Rewriter<'m> {
    original: &'m Model,
    model: Model,
    conditions: HashMap<Mark, Condition>,
    forks: Vec<Fork>,
    saturated: TiVec<ChoiceId, bool>,
}

impl Rewriter<'_> {
    fn flow(&mut self, id: FlowId) {
        let original = self.original;
        let mut flow = self.model.flows[id].clone();
        let written = original.branches_as_written();
        // Taking a condition out of these would change which other branches can be taken.
        let keeps_condition = |branch: BranchId| {
            let choice = original.branches[branch].choice;
            let certain = written[branch].is_some_and(|branch| branch.guard.is_some() && branch.weight.is_none());
            self.saturated[choice] || (certain && original.choices[choice].kind == ChoiceKind::Extensions)
        };
        let begins = |branch: BranchId| written[branch].and_then(|branch| begins_with(&branch.body));
        let mut conditions = Vec::new();
        // The precondition of an interrupt decides whether it comes, and so which others can.
        if !flow.is_session
            && original.interrupt_of(id).is_none()
            && !original.branches.keys().any(|branch| begins(branch) == Some(id) && keeps_condition(branch))
        {
            let (asked, rest): (Vec<_>, Vec<_>) =
                flow.preconditions.iter().map(|condition| Condition::split(&original.family, condition)).unzip();
            flow.preconditions = rest.into_iter().flatten().collect();
            conditions.push((Mark::Enter(id), Condition::all(asked)));
        }
        let mut branches = vec![Vec::new(); flow.extensions.len()];
        for site in flow.statements().flat_map(|statement| statement.instead.iter().chain(&statement.after)) {
            let ids = original.choices[site.choice].branches.clone();
            for (&index, id) in site.extensions.iter().zip(ids) {
                branches[index].push(id);
            }
        }
        for (Extension { branch, .. }, ids) in flow.extensions.iter_mut().zip(branches) {
            if let Some(guard) = &branch.guard
                && !ids.iter().any(|&id| keeps_condition(id))
            {
                let (asked, rest) = Condition::split(&original.family, guard);
                conditions.extend(ids.into_iter().map(|id| (Mark::Branch(id), asked.clone())));
                branch.guard = rest;
            }
        }
        self.conditions.extend(conditions);
        self.block(id, &mut flow.body);
        for extension in &mut flow.extensions {
            self.block(id, &mut extension.branch.body);
        }
        self.model.flows[id] = Flow { size: self.model.flows[id].size, ..flow };
    }

    fn block(&mut self, flow: FlowId, block: &mut Block) {
        for statement in block {
            self.statement(flow, statement);
        }
    }

    fn statement(&mut self, flow: FlowId, statement: &mut Statement) {
        let original = self.original;
        let span = statement.span;
        match &mut statement.kind {
            StatementKind::Repeat(body) => self.block(flow, body),
            StatementKind::Choose { choice, branches } => {
                let choice = *choice;
                let ways = self.branches(flow, choice, branches);
                if let ChoiceKind::Vary(variation) = original.choices[choice].kind {
                    let name = original.family.variations[variation].name.clone();
                    let vary = self.fresh(flow, statement.kind.clone(), span);
                    statement.kind = self.fork_of_vary(flow, name, ways, vary);
                }
            }
            StatementKind::If { arms, otherwise } => {
                for (_, body) in arms.iter_mut() {
                    self.block(flow, body);
                }
                self.block(flow, otherwise);
                let conditions: Option<Vec<_>> =
                    arms.iter().map(|(condition, _)| Condition::of(&original.family, condition)).collect();
                if let Some(conditions) = conditions {
                    let bodies = arms.drain(..).map(|(_, body)| body).chain([std::mem::take(otherwise)]).collect();
                    statement.kind = self.fork_of_if(flow, &conditions, bodies, span);
                }
            }
            _ => {}
        }
    }

    /// Moves what each branch asks of the variants to its mark. Gives the mark and the variant of those that have one.
    fn branches(&mut self, flow: FlowId, choice: ChoiceId, branches: &mut [Branch]) -> Vec<(Mark, String)> {
        let original = self.original;
        let mut ways = Vec::new();
        for (branch, id) in branches.iter_mut().zip(original.choices[choice].branches.clone()) {
            self.block(flow, &mut branch.body);
            let mut asked = Vec::new();
            if let Some(variant) = branch.variant {
                let name = &original.family.variants[variant];
                asked.push(Condition::Has(name.clone()));
                ways.push((Mark::Branch(id), name.clone()));
            }
            if !self.saturated[choice] {
                branch.variant = None;
                if let Some(guard) = &branch.guard {
                    let (condition, rest) = Condition::split(&original.family, guard);
                    asked.push(condition);
                    branch.guard = rest;
                }
            }
            self.conditions.insert(Mark::Branch(id), Condition::all(asked));
        }
        ways
    }

    /// A `vary` gains one more way, for the products that have none of its variants and so skip it.
    fn fork_of_vary(
        &mut self,
        flow: FlowId,
        name: String,
        mut ways: Vec<(Mark, String)>,
        vary: Statement,
    ) -> StatementKind {
        let span = vary.span;
        let any = Condition::any(ways.iter().map(|(_, variant)| Condition::Has(variant.clone())));
        let (body, hidden) = self.choose(flow, vec![(any.negated(), vec![]), (any, vec![vary])], span);
        ways.push(hidden[0].clone());
        self.fork(flow, name, ways, body)
    }

    /// An `if` on variants alone. There is one more body than conditions, for its `else`.
    fn fork_of_if(&mut self, flow: FlowId, conditions: &[Condition], bodies: Vec<Block>, span: Span) -> StatementKind {
        let family = &self.original.family;
        let named: Vec<_> = conditions.iter().flat_map(Condition::literals).map(|(name, _)| name).collect();
        let is_named =
            |variation: &&Variation| variation.variants.clone().any(|id| named.contains(&&*family.variants[id]));
        let names: Vec<_> =
            family.variations.iter().filter(is_named).map(|variation| variation.name.as_str()).collect();
        let mut arms = Vec::new();
        for (arm, body) in bodies.into_iter().enumerate() {
            let none_before = conditions[..arm].iter().map(Condition::negated);
            arms.push((Condition::all(conditions.get(arm).cloned().into_iter().chain(none_before)), body));
        }
        let (body, ways) = self.choose(flow, arms, span);
        self.fork(flow, names.join(", "), ways, body)
    }

    /// A statement with a number of its own.
    fn fresh(&mut self, flow: FlowId, kind: StatementKind, span: Span) -> Statement {
        self.model.flows[flow].size += 1;
        Statement { index: self.model.flows[flow].size - 1, kind, instead: None, after: None, span }
    }

    /// A hidden choice with a branch for each condition.
    fn choose(&mut self, flow: FlowId, arms: Vec<(Condition, Block)>, span: Span) -> (Statement, Vec<(Mark, String)>) {
        let choice = self.model.choices.next_key();
        let first = self.model.branches.next_key();
        let kind = ChoiceKind::Either;
        let ids = IdRange::new(first, arms.len());
        self.model.choices.push(Choice { flow, kind, name: String::new(), branches: ids, percentages: false, span });
        let mut ways = Vec::new();
        let mut branches = Vec::new();
        for (condition, body) in arms {
            let mark = Mark::Branch(self.model.branches.next_key());
            let name = condition.to_string();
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

    fn hidden_step(&mut self, flow: FlowId, text: &str, span: Span) -> Statement {
        let step = StepKind {
            flow,
            actor: GIVEN_ACTOR,
            text: text.into(),
            to: None,
            id: None,
            calls: vec![],
            parameters: vec![],
            span,
        };
        let kind = self.model.steps.push_and_get_key(step);
        self.fresh(
            flow,
            StatementKind::Step(Step {
                kind,
                placeholders: vec![],
                attributes: StepAttributes::default(),
                takes: None,
                costs: None,
            }),
            span,
        )
    }

    /// One statement that holds `body` between its two hidden steps, so that numbers and extensions stay in place.
    fn fork(&mut self, flow: FlowId, name: String, ways: Vec<(Mark, String)>, body: Statement) -> StatementKind {
        let span = body.span;
        let before = self.hidden_step(flow, &name, span);
        let after = self.hidden_step(flow, &name, span);
        self.forks.push(Fork { name, ways, inside: FixedBitSet::new() });
        StatementKind::If { arms: vec![], otherwise: vec![before, body, after] }
    }
}

/// The steps of a statement, of the extensions within it, and of the use cases that they include or that interrupt them.
fn steps_within(model: &Model, flow: &Flow, statement: &Statement) -> FixedBitSet {
    let mut steps = FixedBitSet::with_capacity(model.steps.len());
    let mut open = vec![(flow, std::slice::from_ref(statement))];
    let mut seen = BTreeSet::new();
    while let Some((flow, block)) = open.pop() {
        for statement in statements(block).filter(|statement| seen.insert(std::ptr::from_ref(*statement))) {
            let extensions = statement.sites().flat_map(|site| &site.extensions);
            open.extend(extensions.map(|&index| (flow, &flow.extensions[index].branch.body[..])));
            if let Some(step) = statement.step() {
                steps.insert(step.kind.index());
                let interrupts = model.interrupts.iter().filter(|_| model.is_stimulus(step.kind));
                open.extend(interrupts.map(|it| (&model.flows[it.flow], &model.flows[it.flow].body[..])));
            }
            if let Some(included) = statement.included() {
                open.push((&model.flows[included], &model.flows[included].body));
            }
        }
    }
    steps
}

/// The variants that the rewritten model still names.
fn variants_read(model: &Model) -> Vec<VariantId> {
    let settings = model.profiles.iter().flat_map(|profile| &profile.settings).chain(&model.settings);
    let mut exprs: Vec<&Expr> = settings.map(|setting| &setting.value).collect();
    exprs.extend(model.params.iter().map(|param| &param.value));
    exprs.extend(model.collections().map(|(_, collection)| &collection.capacity));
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
    exprs.extend(branches.iter().flat_map(|branch| branch.expressions()));
    exprs.extend(model.flows.iter().flat_map(|flow| &flow.preconditions));
    exprs.extend(model.statements().flat_map(Statement::expressions));
    let variant = |part: &Expr| if let ExprKind::Variant(id) = part.kind { Some(id) } else { None };
    let read = exprs.into_iter().flat_map(Expr::parts).filter_map(variant);
    read.chain(branches.iter().filter_map(|branch| branch.variant)).collect::<BTreeSet<_>>().into_iter().collect()
}
