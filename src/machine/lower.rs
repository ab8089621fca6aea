//! Turns flows into nodes: the meaning of each statement, of extensions and of including a use case.

use num_traits::Zero;

use super::weights::Terms;
use super::{
    Assignment, Binding, BoundProfile, Choose, Mark, Node, NodeId, Op, Place, Points, StepOp, Weights, code, liveness,
};
use crate::base::diagnostic::{Diagnostic, Span};
use crate::base::ids::TiVec;
use crate::base::number;
use crate::model::{
    Branch, Choice, Expr, ExprKind, Extension, Flow, FlowId, Leave, Model, Operator, Placeholder, Site, Statement,
    StatementKind, VariableId, Workload, begins_with,
};

/// How large a model may grow, in nodes and parts of expressions, when its inclusions are written out.
const MAX_SIZE: usize = 10_000_000;

/// A use case to be written out at one place that includes it.
struct Inclusion {
    flow: FlowId,
    entry: NodeId,
    on_goal: NodeId,
    on_abandon: NodeId,
    span: Span,
}

/// The nodes that the statements of one inclusion jump to.
struct Frame<'m> {
    id: FlowId,
    flow: &'m Flow,
    /// Statement `i` is reached at `statements + i`, and extension `e` begins at `extensions + e`.
    statements: NodeId,
    extensions: NodeId,
    /// For each extension, where it carries on from each place that it can be taken.
    sites: Vec<Vec<NodeId>>,
    goal: NodeId,
    abandon: NodeId,
    quit: NodeId,
    loop_exit: NodeId,
    resume: NodeId,
}

struct Lowering<'m> {
    model: &'m Model,
    binding: &'m Binding,
    bound_profile: &'m BoundProfile,
    number: u32,
    points: Points,
    nodes: TiVec<NodeId, Node>,
    size: usize,
    pending: Vec<Inclusion>,
    end: NodeId,
}

/// The program, and the node at which it starts.
pub fn lower(
    model: &Model,
    binding: &Binding,
    bound_profiles: &[BoundProfile],
) -> Result<(TiVec<NodeId, Node>, NodeId), Diagnostic> {
    let points = Points::new(model);
    let mut lowering = Lowering {
        model,
        binding,
        bound_profile: &bound_profiles[0],
        number: 0,
        points,
        nodes: TiVec::new(),
        size: 0,
        pending: vec![],
        end: NodeId::default(),
    };
    let span = model.flows[model.entry].span;
    let mut profiles = Vec::new();
    for (number, bound_profile) in bound_profiles.iter().enumerate() {
        (lowering.bound_profile, lowering.number) = (bound_profile, number as u32);
        let weight = Some(code::Code::new(Expr::constant(bound_profile.share, span)));
        profiles.push((Terms { weight, ..Terms::default() }, (Mark::Profile(number as u32), lowering.one_use()?)));
    }
    let first = lowering.choose(profiles, span);
    let start = lowering.add(Op::Jump(first), span);
    let mut nodes = lowering.nodes;
    liveness::skip_jumps(&mut nodes);
    liveness::find_nested_choices(&mut nodes, start);
    Ok((nodes, start))
}

impl<'m> Lowering<'m> {
    fn add(&mut self, op: Op, span: Span) -> NodeId {
        self.size += 1;
        self.nodes.push_and_get_key(Node { op, span, bound_profile: self.number })
    }

    /// The first of `count` nodes whose work is known only later.
    fn reserve(&mut self, count: usize, span: Span) -> NodeId {
        let first = self.nodes.next_key();
        for _ in 0..count {
            self.add(Op::RunOff, span);
        }
        first
    }

    fn fill(&mut self, node: NodeId, op: Op, span: Span) {
        self.nodes[node] = Node { op, span, bound_profile: self.number };
    }

    fn bind(&mut self, expr: &Expr) -> Expr {
        self.size += expr.parts().count();
        self.bound_profile.bind(self.model, expr)
    }

    fn code(&mut self, expr: &Expr) -> code::Code {
        code::Code::new(self.bind(expr))
    }

    fn one_use(&mut self) -> Result<NodeId, Diagnostic> {
        let model = self.model;
        self.end = self.add(Op::End, model.flows[model.entry].span);
        let mut next = self.end;
        match self.binding.workload.map(|workload| &model.workloads[workload]) {
            None => next = self.include(model.entry, next, next, model.flows[model.entry].span),
            Some(Workload { flow, setup, span, .. }) => {
                next = self.include(*flow, next, next, *span);
                next = self.add(Op::Mark(Mark::Execution, next), *span);
                next = setup.iter().rev().fold(next, |next, &flow| self.include(flow, next, next, *span));
            }
        }
        next =
            self.initialize(model.variables.keys().filter(|&variable| model.variables[variable].flow.is_none()), next);
        while let Some(inclusion) = self.pending.pop() {
            if self.size > MAX_SIZE {
                let error = Diagnostic::error(
                    inclusion.span,
                    "the model grows too large when each use case is written out where it is included",
                );
                return Err(error
                    .label("the limit is passed here")
                    .help("include a use case from fewer places, for instance in a `repeat`"));
            }
            self.write_out(inclusion);
        }
        Ok(next)
    }

    fn initialize(&mut self, variables: impl Iterator<Item = VariableId>, next: NodeId) -> NodeId {
        variables.fold(next, |next, variable| {
            self.add(
                Op::Reset { variable, value: self.bound_profile.initial[variable], next },
                self.model.variables[variable].span,
            )
        })
    }

    fn include(&mut self, flow: FlowId, on_goal: NodeId, on_abandon: NodeId, span: Span) -> NodeId {
        let entry = self.reserve(1, span);
        self.pending.push(Inclusion { flow, entry, on_goal, on_abandon, span });
        entry
    }

    fn write_out(&mut self, Inclusion { flow: id, entry, on_goal, on_abandon, span }: Inclusion) {
        let flow = &self.model.flows[id];
        let counted = |this: &mut Self, mark: Mark, next| {
            if flow.is_session { next } else { this.add(Op::Mark(mark, next), flow.span) }
        };
        let goal = counted(self, Mark::Goal(id), on_goal);
        let goal = self.require(id, false, goal, flow.span);
        let [goal, abandon, quit] = [(Place::Goal, goal), (Place::Abandon, on_abandon), (Place::Quit, self.end)]
            .map(|(place, next)| self.trace(id, place, next));
        let (statements, extensions) =
            (self.reserve(flow.size, flow.span), self.reserve(flow.extensions.len(), flow.span));
        let sites = vec![vec![]; flow.extensions.len()];
        let mut frame =
            Frame { id, flow, statements, extensions, sites, goal, abandon, quit, loop_exit: goal, resume: goal };

        let mut next = self.block(&flow.body, goal, &mut frame);
        let resumes = self.reserve(flow.extensions.len(), flow.span);
        for (index, extension) in flow.extensions.iter().enumerate() {
            frame.resume = resumes.plus(index);
            let span = extension.branch.body.last().map_or(flow.span, |last| last.span);
            let run_off = self.add(Op::RunOff, span);
            let first = self.block(&extension.branch.body, run_off, &mut frame);
            self.fill(extensions.plus(index), Op::Jump(first), span);
        }
        for (index, (extension, sites)) in flow.extensions.iter().zip(frame.sites).enumerate() {
            if let Some(taken_at) = extension.taken_at {
                self.fill(
                    resumes.plus(index),
                    Op::Resume { taken_at, sites: sites.into() },
                    self.model.variables[taken_at].span,
                );
            }
        }
        if self.binding.traced {
            let start = self.points.point(id, Place::Start);
            next = self.add(
                Op::Reset { variable: self.model.variables.next_key().plus(id.index()), value: start.0.into(), next },
                flow.span,
            );
        }
        next = self.initialize(flow.locals.iter().copied(), next);
        next = counted(self, Mark::Enter(id), next);
        next = self.require(id, true, next, span);
        self.fill(entry, Op::Jump(next), span);
    }

    fn require(&mut self, flow: FlowId, before: bool, next: NodeId, span: Span) -> NodeId {
        let Flow { preconditions, postconditions, .. } = &self.model.flows[flow];
        if before { preconditions } else { postconditions }.iter().rev().fold(next, |next, condition| {
            let condition = Box::new(self.code(condition));
            self.add(Op::Require { condition, flow, before, next }, span)
        })
    }

    fn trace(&mut self, flow: FlowId, place: Place, next: NodeId) -> NodeId {
        let op = Op::Trace {
            slot: self.model.variables.next_key().plus(flow.index()),
            point: self.points.point(flow, place),
            next,
        };
        if self.binding.traced { self.add(op, self.model.flows[flow].span) } else { next }
    }

    fn block(&mut self, block: &[Statement], mut next: NodeId, frame: &mut Frame<'m>) -> NodeId {
        // The use case that the block begins with from this statement on.
        let mut begins = None;
        for statement in block.iter().rev() {
            if !matches!(statement.kind, StatementKind::Covers(_) | StatementKind::State(_)) {
                begins = begins_with(std::slice::from_ref(statement));
            }
            let finished = statement
                .after
                .as_ref()
                .map_or(next, |site| self.extensions(site, Place::After(statement.index), next, None, frame));
            let mut entry = self.statement(statement, finished, frame);
            if matches!(
                statement.kind,
                StatementKind::Step(_)
                    | StatementKind::State(_)
                    | StatementKind::Call { .. }
                    | StatementKind::Choose { .. }
            ) {
                entry = self.trace(frame.id, Place::Statement(statement.index), entry);
            }
            let entry = statement
                .instead
                .as_ref()
                .map_or(entry, |site| self.extensions(site, Place::Before(statement.index), entry, begins, frame));
            next = frame.statements.plus(statement.index);
            self.fill(next, Op::Jump(entry), statement.span);
        }
        next
    }

    fn statement(&mut self, Statement { kind, span, .. }: &Statement, next: NodeId, frame: &mut Frame<'m>) -> NodeId {
        let span = *span;
        match kind {
            StatementKind::Step(step) => {
                let placeholders = step.placeholders.iter().map(|placeholder| self.placeholder(placeholder)).collect();
                let next = self.add(
                    Op::Step(Box::new(StepOp {
                        kind: step.kind,
                        placeholders,
                        within: step.within.as_ref().map(number::to_f64),
                        next,
                    })),
                    span,
                );
                self.binding.watched.map_or(next, |variable| self.add(Op::Watch { variable, next }, span))
            }
            StatementKind::Set { target, value } => {
                let set = Box::new(Assignment { target: self.bind(target), value: self.code(value) });
                self.add(Op::Set { set, next }, span)
            }
            StatementKind::If { arms, otherwise } => {
                let otherwise = self.block(otherwise, next, frame);
                arms.iter().rev().fold(otherwise, |otherwise, (condition, body)| {
                    let (condition, then) = (self.code(condition), self.block(body, next, frame));
                    self.decide(condition, then, otherwise)
                })
            }
            StatementKind::Choose { choice, branches } => {
                let mut options = Vec::new();
                for (branch, id) in branches.iter().zip(self.model.choices[*choice].branches.clone()) {
                    // A `goto` may lead into a part that the product lacks, so it is written out too.
                    let first = self.block(&branch.body, next, frame);
                    if branch.variant.is_none_or(|variant| self.bound_profile.variants[variant]) {
                        options.push((self.terms(branch), (Mark::Branch(id), first)));
                    }
                }
                if options.is_empty() { next } else { self.choose(options, span) }
            }
            StatementKind::Repeat(body) => {
                let (round, outer) = (self.reserve(1, span), std::mem::replace(&mut frame.loop_exit, next));
                let first = self.block(body, round, frame);
                frame.loop_exit = outer;
                self.fill(round, Op::Jump(first), span);
                round
            }
            StatementKind::Call { flow, tries } => {
                let mut outcome = |value| {
                    frame.flow.succeeded.map_or(next, |variable| self.add(Op::Reset { variable, value, next }, span))
                };
                let on_goal = outcome(1);
                let on_abandon = if *tries || frame.flow.is_session { outcome(0) } else { frame.abandon };
                self.include(*flow, on_goal, on_abandon, span)
            }
            StatementKind::State(state) => self.add(Op::Mark(Mark::State(*state), next), span),
            StatementKind::Covers(requirements) => {
                requirements.iter().rev().fold(next, |next, &id| self.add(Op::Mark(Mark::Requirement(id), next), span))
            }
            StatementKind::Goto(index) => frame.statements.plus(*index),
            StatementKind::Leave(Leave::Break) => frame.loop_exit,
            StatementKind::Leave(Leave::Return) => frame.goal,
            StatementKind::Leave(Leave::Abandon) => frame.abandon,
            StatementKind::Leave(Leave::Quit) => frame.quit,
            StatementKind::Leave(Leave::Resume) => frame.resume,
        }
    }

    fn placeholder(&mut self, Placeholder { source, span }: &Placeholder) -> Placeholder {
        let mut source = source.clone();
        source.expressions_mut().for_each(|expr| *expr = self.bind(expr));
        Placeholder { source, span: *span }
    }

    fn decide(&mut self, condition: code::Code, then: NodeId, otherwise: NodeId) -> NodeId {
        let span = condition.expr.span;
        match condition.expr.as_constant() {
            Some(value) if value.is_zero() => otherwise,
            Some(_) => then,
            None => self.add(Op::If { condition: Box::new(condition), then, otherwise }, span),
        }
    }

    fn terms(&mut self, branch: &Branch) -> Terms {
        let (guard, weight) = (
            branch.guard.as_ref().map(|guard| self.code(guard)),
            branch.weight.as_ref().map(|weight| self.code(weight)),
        );
        Terms { guard, weight, precondition: self.precondition(begins_with(&branch.body)) }
    }

    fn precondition(&mut self, flow: Option<FlowId>) -> Option<(FlowId, code::Code)> {
        let both = |left: Expr, right: Expr| Expr {
            span: left.span,
            kind: ExprKind::Binary(Operator::And, Box::new([left, right])),
        };
        let all = self.model.flows[flow?].preconditions.iter().cloned().reduce(both)?;
        Some((flow?, self.code(&all)))
    }

    fn choose(&mut self, options: Vec<(Terms, (Mark, NodeId))>, span: Span) -> NodeId {
        let (terms, branches): (Vec<_>, Vec<_>) = options.into_iter().unzip();
        let weights = Weights::new(terms, self.binding.uniform);
        let possible = weights
            .written
            .iter()
            .filter(|_| !weights.guarded)
            .flatten()
            .zip(&branches)
            .filter(|(chance, _)| **chance > 0.0);
        match possible.map(|(_, branch)| *branch).collect::<Vec<_>>()[..] {
            [(mark, next)] => self.add(Op::Mark(mark, next), span),
            _ => self.add(Op::Choose(Box::new(Choose { weights, branches, nested: false })), span),
        }
    }

    /// Considers the extensions of a site. `begins` is the use case that carrying on begins with.
    fn extensions(
        &mut self,
        site: &Site,
        place: Place,
        carry_on: NodeId,
        begins: Option<FlowId>,
        frame: &mut Frame<'m>,
    ) -> NodeId {
        let Choice { branches, span, .. } = &self.model.choices[site.choice];
        let (mut certain, mut weighed) = (Vec::new(), Vec::new());
        for (&index, id) in site.extensions.iter().zip(branches.clone()) {
            let Extension { branch, taken_at } = &frame.flow.extensions[index];
            let mut first = frame.extensions.plus(index);
            if let Some(variable) = *taken_at {
                first = self.add(Op::Reset { variable, value: frame.sites[index].len() as i64, next: first }, *span);
                frame.sites[index].push(carry_on);
            }
            let list = if branch.guard.is_some() && branch.weight.is_none() { &mut certain } else { &mut weighed };
            list.push((self.terms(branch), (Mark::Branch(id), first)));
        }
        // With nothing else to take, a false precondition is reported where it stands.
        let precondition = self.precondition(begins.filter(|_| !weighed.is_empty()));
        weighed.push((Terms { precondition, ..Terms::default() }, (Mark::Branch(branches.last_id()), carry_on)));
        let by_chance = self.choose(weighed, *span);
        let first = certain.into_iter().rev().fold(by_chance, |otherwise, (terms, (mark, first))| {
            let taken = self.add(Op::Mark(mark, first), *span);
            let conditions = terms.precondition.map(|(_, condition)| condition).into_iter().chain(terms.guard);
            conditions.fold(taken, |then, condition| self.decide(condition, then, otherwise))
        });
        self.trace(frame.id, place, first)
    }
}
