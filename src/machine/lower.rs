//! Turns flows into nodes: the meaning of each statement, of extensions and of including a use case.
//!
//! Lowering goes backwards: each function is given the node that comes next, and gives the node to enter by.

// A new kind of statement must not compile until it is lowered.
#![warn(clippy::wildcard_enum_match_arm)]

use num_traits::Zero;

use super::code::Code;
use super::inclusion::{Inclusion, Inclusions};
use super::suspension::{Context, Suspensions};
use super::weights::Terms;
use super::{
    Assignment, Binding, BoundProfile, Choose, Mark, Node, NodeId, Op, Place, Points, StepOp, UNSET, Weights, liveness,
    point_slot,
};
use crate::base::diagnostic::{Diagnostic, Span};
use crate::base::ids::TiVec;
use crate::model::{
    Branch, Choice, ChoiceId, Expr, ExprKind, Extension, Flow, FlowId, Leave, Model, Operator, Placeholder,
    SYSTEM_ACTOR, Severity, Site, Statement, StatementKind, Step, StepAttributes, Strand, VariableId, Workload,
    begins_with, opening_conditions,
};

/// How large a model may grow, in nodes and parts of expressions, when its inclusions are written out.
const MAX_SIZE: usize = 10_000_000;

/// The nodes that the statements of one inclusion jump to.
pub(super) struct Frame<'m> {
    id: FlowId,
    pub flow: &'m Flow,
    /// Statement `i` is reached at `statements + i`, and extension `e` begins at `extensions + e`.
    statements: NodeId,
    extensions: NodeId,
    /// For each extension, where it carries on from each place that it can be taken.
    sites: Vec<Vec<NodeId>>,
    goal: NodeId,
    pub abandon: NodeId,
    quit: NodeId,
    loop_exit: NodeId,
    resume: NodeId,
}

/// One branch of a choice that is being built.
pub(super) struct Alternative {
    pub terms: Terms,
    pub mark: Mark,
    pub first: NodeId,
}

pub(super) struct Lowering<'m> {
    pub model: &'m Model,
    pub binding: &'m Binding,
    pub bound_profile: &'m BoundProfile,
    /// The index of that bound profile.
    profile_index: u32,
    points: Points,
    pub nodes: TiVec<NodeId, Node>,
    /// What counts against [`MAX_SIZE`] so far.
    pub size: usize,
    inclusions: Inclusions<'m>,
    pub suspensions: Suspensions,
    /// The first that was met.
    pub error: Option<Diagnostic>,
    end: NodeId,
}

pub(super) struct Program {
    pub nodes: TiVec<NodeId, Node>,
    pub start: NodeId,
    pub shares_inclusions: bool,
}

pub(super) fn lower(model: &Model, binding: &Binding, bound_profiles: &[BoundProfile]) -> Result<Program, Diagnostic> {
    let points = Points::new(model);
    let mut lowering = Lowering {
        model,
        binding,
        bound_profile: &bound_profiles[0],
        profile_index: 0,
        points,
        nodes: TiVec::new(),
        size: 0,
        inclusions: Inclusions::new(model),
        suspensions: Suspensions::default(),
        error: None,
        end: NodeId::default(),
    };
    let span = model.flows[model.entry].span;
    let mut profiles = Vec::new();
    for (index, bound_profile) in (0..).zip(bound_profiles) {
        lowering.bound_profile = bound_profile;
        lowering.profile_index = index;
        let weight = Some(Code::new(Expr::constant(bound_profile.share, span)));
        let terms = Terms { weight, ..Terms::default() };
        profiles.push(Alternative { terms, mark: Mark::Profile(index), first: lowering.one_use()? });
    }
    let first = lowering.choose(profiles, span);
    let start = lowering.add(Op::Jump(first), span);
    let mut nodes = lowering.nodes;
    lowering.suspensions.connect(model, &mut nodes, bound_profiles);
    liveness::skip_jumps(&mut nodes);
    liveness::find_nested_choices(&mut nodes, start);
    Ok(Program { nodes, start, shares_inclusions: lowering.inclusions.any_is_shared })
}

impl<'m> Lowering<'m> {
    pub(super) fn add(&mut self, op: Op, span: Span) -> NodeId {
        self.size += 1;
        let strand = self.context().strand;
        self.nodes.push_and_get_key(Node { op, span, bound_profile: self.profile_index, strand })
    }

    /// The first of `count` nodes whose work is known only later.
    pub(super) fn reserve(&mut self, count: usize, span: Span) -> NodeId {
        let first = self.nodes.next_key();
        for _ in 0..count {
            self.add(Op::RunOff, span);
        }
        first
    }

    pub(super) fn fill(&mut self, node: NodeId, op: Op, span: Span) {
        (self.nodes[node].op, self.nodes[node].span) = (op, span);
    }

    pub(super) fn context(&self) -> &Context {
        self.suspensions.context()
    }

    /// The variable that stands for this one here.
    fn twin(&self, variable: VariableId) -> VariableId {
        self.model.twin(self.context().strand, variable)
    }

    fn rename(&self, expr: &mut Expr) {
        if let ExprKind::Variable(variable) = &mut expr.kind {
            *variable = self.twin(*variable);
        }
        for child in expr.children_mut() {
            self.rename(child);
        }
    }

    pub(super) fn bind(&mut self, expr: &Expr) -> Expr {
        self.size += expr.parts().count();
        let mut bound = self.bound_profile.bind(self.model, expr);
        if self.context().strand != Strand::Main {
            self.rename(&mut bound);
        }
        bound
    }

    pub(super) fn code(&mut self, expr: &Expr) -> Code {
        Code::new(self.bind(expr))
    }

    fn one_use(&mut self) -> Result<NodeId, Diagnostic> {
        let model = self.model;
        self.end = self.add(Op::End, model.flows[model.entry].span);
        let mut next = self.end;
        match self.binding.workload.map(|workload| &model.workloads[workload]) {
            None => next = self.run(model.entry, next, model.flows[model.entry].span),
            Some(Workload { flow, setup, span, .. }) => {
                next = self.run(*flow, next, *span);
                next = self.add(Op::Mark(Mark::Execution, next), *span);
                for &flow in setup.iter().rev() {
                    next = self.run(flow, next, *span);
                }
            }
        }
        next =
            self.initialize(model.variables.keys().filter(|&variable| model.variables[variable].flow.is_none()), next);
        self.inclusions.pending.extend(self.inclusions.latest.drain(..).map(|inclusion| vec![inclusion]));
        while let Some(group) = self.inclusions.pending.pop() {
            if self.size > MAX_SIZE {
                let error = Diagnostic::error(
                    group[0].span,
                    "the model grows too large when each use case is written out where it is included",
                );
                return Err(error
                    .label("the limit is passed here")
                    .help("include a use case from fewer places, for instance in a `repeat`"));
            }
            let first = self.nodes.next_key();
            self.suspensions.enter(model, group[0].context, group[0].flow);
            let copy = self.write_out(group[0]);
            self.inclusions.group(&self.nodes, first);
            for inclusion in &group {
                self.connect(inclusion, copy, group.len() > 1);
            }
        }
        self.suspensions.current = 0;
        self.error.take().map_or(Ok(next), Err)
    }

    fn initialize(&mut self, variables: impl Iterator<Item = VariableId>, mut next: NodeId) -> NodeId {
        for variable in variables {
            let value = self.bound_profile.initial[variable];
            next =
                self.add(Op::Reset { variable: self.twin(variable), value, next }, self.model.variables[variable].span);
        }
        next
    }

    /// Gives the entry of a use case that is written out later, so that deep inclusions need no recursion.
    pub(super) fn include(&mut self, flow: FlowId, on_goal: NodeId, on_abandon: NodeId, span: Span) -> NodeId {
        let entry = self.reserve(1, span);
        self.inclusions.latest.push(Inclusion {
            flow,
            entry,
            on_goal,
            on_abandon,
            context: self.suspensions.current,
            span,
        });
        entry
    }

    /// Includes a flow that no statement does, so its inputs have their defaults.
    fn run(&mut self, flow: FlowId, next: NodeId, span: Span) -> NodeId {
        let entry = self.include(flow, next, next, span);
        self.pass(&self.model.flows[flow].defaults(), entry, span)
    }

    /// Gives inputs their values. No use case includes itself, so none of those reads an input that is being set.
    pub(super) fn pass(&mut self, arguments: &[(VariableId, Expr)], mut next: NodeId, span: Span) -> NodeId {
        for (input, value) in arguments.iter().rev() {
            next = self.assign(&Expr { kind: ExprKind::Variable(*input), span: value.span }, value, next, span);
        }
        next
    }

    fn assign(&mut self, target: &Expr, value: &Expr, next: NodeId, span: Span) -> NodeId {
        let set = Box::new(Assignment { target: self.bind(target), value: self.code(value) });
        self.add(
            if self.model.is_carried_place(target) { Op::Carry { set, next } } else { Op::Set { set, next } },
            span,
        )
    }

    /// Leads an inclusion's entry to the copy of its use case.
    fn connect(&mut self, inclusion: &Inclusion, copy: NodeId, is_shared: bool) {
        let Inclusion { flow, entry, span, .. } = *inclusion;
        let mut next = copy;
        // Marking the way on at once keeps the states of a shared copy from remembering where it was included.
        if self.binding.traced
            && is_shared
            && let Some((slot, point)) = self.inclusions.next_point(&self.nodes, inclusion)
        {
            next = self.add(Op::Reset { variable: slot, value: UNSET, next }, span);
            next = self.add(Op::Trace { slot, point, next }, span);
        }
        next = self.require(flow, true, next, span);
        self.fill(entry, Op::Jump(next), span);
    }

    fn write_out(&mut self, Inclusion { flow: id, on_goal, on_abandon, .. }: Inclusion) -> NodeId {
        let flow = &self.model.flows[id];
        let goal = if flow.is_session { on_goal } else { self.add(Op::Mark(Mark::Goal(id), on_goal), flow.span) };
        let goal = self.require(id, false, goal, flow.span);
        let goal = self.trace(id, Place::Goal, goal);
        let mut frame = Frame {
            id,
            flow,
            goal,
            abandon: self.trace(id, Place::Abandon, on_abandon),
            quit: self.trace(id, Place::Quit, self.end),
            statements: self.reserve(flow.size, flow.span),
            extensions: self.reserve(flow.extensions.len(), flow.span),
            sites: vec![vec![]; flow.extensions.len()],
            loop_exit: goal,
            resume: goal,
        };
        let mut next = self.block(&flow.body, goal, &mut frame);
        self.extension_bodies(frame);
        if self.binding.traced {
            let value = self.points.point(id, Place::Start).0.into();
            next = self
                .add(Op::Reset { variable: point_slot(self.model, self.context().strand, id), value, next }, flow.span);
        }
        // Its inputs come first among its locals, and its caller has set them.
        next = self.initialize(flow.locals[flow.inputs.len()..].iter().copied(), next);
        if !flow.is_session {
            next = self.add(Op::Mark(Mark::Enter(id), next), flow.span);
        }
        next
    }

    fn extension_bodies(&mut self, mut frame: Frame<'m>) {
        let flow = frame.flow;
        let resumes = self.reserve(flow.extensions.len(), flow.span);
        for (index, extension) in flow.extensions.iter().enumerate() {
            frame.resume = resumes.plus(index);
            let span = extension.branch.body.last().map_or(flow.span, |last| last.span);
            let run_off = self.add(Op::RunOff, span);
            let first = self.block(&extension.branch.body, run_off, &mut frame);
            self.fill(frame.extensions.plus(index), Op::Jump(first), span);
        }
        // An extension may be taken within another, so only now are all of its sites known.
        for (index, (extension, sites)) in flow.extensions.iter().zip(frame.sites).enumerate() {
            if let Some(taken_at) = extension.taken_at {
                let resume = Op::Resume { taken_at: self.twin(taken_at), sites: sites.into() };
                self.fill(resumes.plus(index), resume, self.model.variables[taken_at].span);
            }
        }
    }

    /// Checks the flow's preconditions if `before`, and else its postconditions.
    fn require(&mut self, flow: FlowId, before: bool, mut next: NodeId, span: Span) -> NodeId {
        let Flow { preconditions, postconditions, .. } = &self.model.flows[flow];
        let conditions = if before { preconditions } else { postconditions };
        for condition in conditions.iter().rev() {
            let condition = Box::new(self.code(condition));
            next = self.add(Op::Require { condition, flow, before, next }, span);
        }
        next
    }

    pub(super) fn trace(&mut self, flow: FlowId, place: Place, next: NodeId) -> NodeId {
        if !self.binding.traced {
            return next;
        }
        let op = Op::Trace {
            slot: point_slot(self.model, self.context().strand, flow),
            point: self.points.point(flow, place),
            next,
        };
        self.add(op, self.model.flows[flow].span)
    }

    fn block(&mut self, block: &[Statement], mut next: NodeId, frame: &mut Frame<'m>) -> NodeId {
        // The statement that the block begins with from here on, annotations aside.
        let mut begins = &block[..0];
        for statement in block.iter().rev() {
            if !matches!(statement.kind, StatementKind::Covers(_) | StatementKind::State(_)) {
                begins = std::slice::from_ref(statement);
            }
            if let Some(site) = &statement.after {
                next = self.extensions(site, Place::After(statement.index), next, &[], frame);
            }
            let mut entry = self.statement(statement, next, frame);
            if self.model.may_wait(statement) {
                // Its own point comes after the wait, from which a use may never come back.
                if statement.instead.is_none() {
                    entry = self.trace(frame.id, Place::Before(statement.index), entry);
                }
            } else if is_pictured(&statement.kind) {
                entry = self.trace(frame.id, Place::Statement(statement.index), entry);
            }
            if let Some(site) = &statement.instead {
                entry = self.extensions(site, Place::Before(statement.index), entry, begins, frame);
            }
            next = frame.statements.plus(statement.index);
            self.fill(next, Op::Jump(entry), statement.span);
        }
        next
    }

    fn statement(&mut self, statement: &Statement, next: NodeId, frame: &mut Frame<'m>) -> NodeId {
        let span = statement.span;
        match &statement.kind {
            StatementKind::Step(step) if self.model.may_wait(statement) => {
                let stimulus = self.step(step, next, span);
                let stimulus = self.trace(frame.id, Place::Statement(statement.index), stimulus);
                let considered = self.consider_interrupts(step, stimulus, frame, span);
                self.wait_for_turn(considered, span)
            }
            StatementKind::Step(step) => self.step(step, next, span),
            StatementKind::Parallel { choice, lanes } => self.parallel(frame.id, *choice, lanes, next, span),
            StatementKind::Set { target, value } => self.assign(target, value, next, span),
            StatementKind::New { class, target } => {
                let target = Box::new(self.bind(target));
                self.add(Op::New { class: *class, target, next }, span)
            }
            StatementKind::Delete { class, object } => {
                let object = Box::new(self.bind(object));
                self.add(Op::Delete { class: *class, object, next }, span)
            }
            StatementKind::If { arms, otherwise } => {
                let mut entry = self.block(otherwise, next, frame);
                for (condition, body) in arms.iter().rev() {
                    let condition = self.code(condition);
                    let then = self.block(body, next, frame);
                    entry = self.branch_if(condition, then, entry);
                }
                entry
            }
            StatementKind::Choose { choice, branches } => self.either(*choice, branches, next, frame, span),
            StatementKind::Repeat(body) => {
                let round = self.reserve(1, span);
                let outer_exit = std::mem::replace(&mut frame.loop_exit, next);
                let first = self.block(body, round, frame);
                frame.loop_exit = outer_exit;
                self.fill(round, Op::Jump(first), span);
                round
            }
            StatementKind::Call { flow, tries, arguments } => {
                let on_goal = self.set_succeeded(frame.flow, true, next, span);
                let carries_on = *tries || frame.flow.is_session;
                let on_abandon =
                    if carries_on { self.set_succeeded(frame.flow, false, next, span) } else { frame.abandon };
                let entry = self.include(*flow, on_goal, on_abandon, span);
                self.pass(arguments, entry, span)
            }
            StatementKind::State(state) => self.add(Op::Mark(Mark::State(*state), next), span),
            StatementKind::Covers(requirements) => {
                let mut entry = next;
                for &id in requirements.iter().rev() {
                    entry = self.add(Op::Mark(Mark::Requirement(id), entry), span);
                }
                entry
            }
            StatementKind::Goto(index) => frame.statements.plus(*index),
            StatementKind::Leave(Leave::Break) => frame.loop_exit,
            StatementKind::Leave(Leave::Return) => frame.goal,
            StatementKind::Leave(Leave::Abandon) => frame.abandon,
            StatementKind::Leave(Leave::Quit) => frame.quit,
            StatementKind::Leave(Leave::Resume) => frame.resume,
        }
    }

    fn either(&mut self, id: ChoiceId, branches: &[Branch], next: NodeId, frame: &mut Frame<'m>, span: Span) -> NodeId {
        let mut alternatives = Vec::new();
        for (branch, id) in branches.iter().zip(self.model.choices[id].branches.clone()) {
            // A `goto` may lead into a part that the product lacks, so it is written out too.
            let first = self.block(&branch.body, next, frame);
            if branch.variant.is_none_or(|variant| self.bound_profile.variants[variant]) {
                alternatives.push(Alternative { terms: self.terms(branch), mark: Mark::Branch(id), first });
            }
        }
        if alternatives.is_empty() { next } else { self.choose(alternatives, span) }
    }

    fn step(&mut self, step: &Step, mut next: NodeId, span: Span) -> NodeId {
        for severity in Severity::ALL.into_iter().filter(|&severity| Some(severity) <= step.attributes.severity) {
            next = self.add(Op::Mark(Mark::Severity(severity), next), span);
        }
        let time = self.step_time(step);
        if let Some(time) = &time {
            next = self.spend(time, next, span);
        }
        let Context { lane, priority, .. } = *self.context();
        let is_alarm = priority.is_some() && self.model.steps[step.kind].actor == SYSTEM_ACTOR;
        let op = StepOp {
            kind: step.kind,
            label_lane: if is_alarm { 0 } else { lane },
            placeholders: step.placeholders.iter().map(|placeholder| self.placeholder(placeholder)).collect(),
            attributes: StepAttributes { lane, ..step.attributes },
            left_out: vec![],
            time,
            next,
        };
        let node = self.add(Op::Step(Box::new(op)), span);
        match self.binding.watched {
            Some(variable) => self.add(Op::Watch { variable, next: node }, span),
            None => node,
        }
    }

    /// Stores the outcome of a call, if the calling flow has the variable `succeeded`.
    fn set_succeeded(&mut self, caller: &Flow, succeeded: bool, next: NodeId, span: Span) -> NodeId {
        match caller.succeeded {
            Some(variable) => {
                self.add(Op::Reset { variable: self.twin(variable), value: succeeded.into(), next }, span)
            }
            None => next,
        }
    }

    fn placeholder(&mut self, Placeholder { source, span }: &Placeholder) -> Placeholder {
        let mut source = source.clone();
        for expr in source.expressions_mut() {
            *expr = self.bind(expr);
        }
        if let Some(variable) = source.drawn_mut() {
            *variable = self.twin(*variable);
        }
        Placeholder { source, span: *span }
    }

    pub(super) fn branch_if(&mut self, condition: Code, then: NodeId, otherwise: NodeId) -> NodeId {
        let span = condition.expr.span;
        match condition.expr.as_constant() {
            Some(value) if value.is_zero() => otherwise,
            Some(_) => then,
            None => self.add(Op::If { condition: Box::new(condition), then, otherwise }, span),
        }
    }

    fn terms(&mut self, branch: &Branch) -> Terms {
        let guard = branch.guard.as_ref().map(|guard| self.code(guard));
        let weight = branch.weight.as_ref().map(|weight| self.code(weight));
        Terms { guard, weight, precondition: self.precondition(&branch.body) }
    }

    /// That of the use case which a block begins with.
    fn precondition(&mut self, block: &[Statement]) -> Option<(FlowId, Code)> {
        self.all_of(begins_with(block)?, opening_conditions(self.model, block))
    }

    /// A use case's preconditions as one, if it has any.
    pub(super) fn all_of(&mut self, flow: FlowId, conditions: Vec<Expr>) -> Option<(FlowId, Code)> {
        let all = conditions.into_iter().reduce(|left, right| Expr::binary(Operator::And, left, right))?;
        Some((flow, self.code(&all)))
    }

    /// A choice that can go only one way, whatever the data, is just that branch's mark.
    pub(super) fn choose(&mut self, alternatives: Vec<Alternative>, span: Span) -> NodeId {
        let branches: Vec<_> = alternatives.iter().map(|alternative| (alternative.mark, alternative.first)).collect();
        let terms = alternatives.into_iter().map(|alternative| alternative.terms).collect();
        let weights = Weights::new(terms, self.binding.uniform);
        if let Some(written) = weights.constant() {
            let mut possible = branches.iter().zip(written).filter(|(_, chance)| **chance > 0.0);
            if let (Some((&(mark, next), _)), None) = (possible.next(), possible.next()) {
                return self.add(Op::Mark(mark, next), span);
            }
        }
        self.add(Op::Choose(Box::new(Choose { weights, branches, nested: false, exposure: None })), span)
    }

    /// Considers the extensions of a site. `begins` is what carrying on begins with.
    fn extensions(
        &mut self,
        site: &Site,
        place: Place,
        carry_on: NodeId,
        begins: &[Statement],
        frame: &mut Frame<'m>,
    ) -> NodeId {
        let Choice { branches, span, .. } = &self.model.choices[site.choice];
        let mut certain = Vec::new();
        let mut weighed = Vec::new();
        for (&index, id) in site.extensions.iter().zip(branches.clone()) {
            let Extension { branch, taken_at } = &frame.flow.extensions[index];
            let mut first = frame.extensions.plus(index);
            if let Some(variable) = *taken_at {
                first = self.add(
                    Op::Reset { variable: self.twin(variable), value: frame.sites[index].len() as i64, next: first },
                    *span,
                );
                frame.sites[index].push(carry_on);
            }
            let alternative = Alternative { terms: self.terms(branch), mark: Mark::Branch(id), first };
            if branch.guard.is_some() && branch.weight.is_none() {
                certain.push(alternative);
            } else {
                weighed.push(alternative);
            }
        }
        // With nothing else to take, a false precondition is reported where it stands.
        let precondition = if weighed.is_empty() { None } else { self.precondition(begins) };
        let terms = Terms { precondition, ..Terms::default() };
        weighed.push(Alternative { terms, mark: Mark::Branch(branches.last_id()), first: carry_on });
        let entry = self.choose(weighed, *span);
        let entry = self.first_enabled(certain, entry, *span);
        self.trace(frame.id, place, entry)
    }

    /// What has a guard and no weight is taken whenever it can be, the earliest first.
    pub(super) fn first_enabled(&mut self, certain: Vec<Alternative>, mut entry: NodeId, span: Span) -> NodeId {
        for Alternative { terms, mark, first } in certain.into_iter().rev() {
            let otherwise = entry;
            entry = self.add(Op::Mark(mark, first), span);
            if let Some((_, precondition)) = terms.precondition {
                entry = self.branch_if(precondition, entry, otherwise);
            }
            if let Some(guard) = terms.guard {
                entry = self.branch_if(guard, entry, otherwise);
            }
        }
        entry
    }
}

/// Whether a picture of the flow shows this statement.
fn is_pictured(kind: &StatementKind) -> bool {
    match kind {
        StatementKind::Step(_)
        | StatementKind::State(_)
        | StatementKind::Call { .. }
        | StatementKind::Parallel { .. }
        | StatementKind::Choose { .. } => true,
        StatementKind::Set { .. }
        | StatementKind::New { .. }
        | StatementKind::Delete { .. }
        | StatementKind::If { .. }
        | StatementKind::Repeat(_)
        | StatementKind::Covers(_)
        | StatementKind::Goto(_)
        | StatementKind::Leave(_) => false,
    }
}
