//! Use cases and the session: their statements, and the names and numbers that those refer to.

use super::flow_scope::FlowScope;
use super::names::{self, Table};
use super::types::Type;
use super::{Checker, Concrete};
use crate::base::diagnostic::Diagnostic;
use crate::base::ids::TiVec;
use crate::model::{
    Block, ChoiceKind, Domain, Expr, ExprKind, Extension, Flow, FlowId, Leave, NamedState, SESSION, Statement,
    StatementKind, VariableId, statements,
};
use crate::syntax::{self, Declaration, Name, StatementKind as Written};

impl<'d> Checker<'d> {
    pub(super) fn define_flows(&mut self) {
        let mut written: TiVec<FlowId, &syntax::Flow> = TiVec::new();
        for declaration in self.document.declarations() {
            if let Declaration::Flow(flow) = declaration {
                written.push(flow);
            }
        }
        let mut session: Option<FlowId> = None;
        for (id, flow) in written.iter_enumerated() {
            let declared = match &flow.name {
                Some(name) if name.text == SESSION => {
                    Err(Diagnostic::error(name.span, "a use case cannot be called `session`")
                        .help("choose another name"))
                }
                Some(name) => self.use_cases.declare("use case", name, id),
                None => match session.replace(id) {
                    Some(first) => Err(names::duplicate("the session", flow.span, written[first].span)),
                    None => Ok(()),
                },
            };
            self.accept(declared);
            let name = flow.name.as_ref().map_or(SESSION.into(), |name| name.text.clone());
            let goal = flow.goal.as_ref().map(|goal| goal.text.clone());
            self.model.flows.push(Flow {
                name,
                is_session: flow.name.is_none(),
                goal,
                span: flow.span,
                ..Flow::default()
            });
        }
        let mut ordinary = written.iter_enumerated().filter(|(_, flow)| flow.interrupts.is_none()).map(|(id, _)| id);
        self.model.entry = session.or(ordinary.next()).unwrap_or_default();
        for (id, flow) in written.iter_enumerated() {
            self.declare_inputs(flow, id);
        }
        self.define_interrupts(&written);
        if written.iter().filter(|flow| flow.interrupts.is_none()).count() == 1 {
            self.require_defaults(self.model.entry, written[self.model.entry].span, "a model without a session");
        }
        let guarded: TiVec<FlowId, bool> = written.iter().map(|flow| !flow.preconditions.is_empty()).collect();
        for (id, flow) in written.iter_enumerated() {
            self.define_flow(flow, id);
            self.check_shape(flow, &guarded);
        }
        self.check_recursion();
        self.check_entry(session.is_some());
        self.define_strands();
    }

    fn define_flow(&mut self, written: &'d syntax::Flow, flow: FlowId) {
        let mut scope = self.flow_scope(written, flow);
        self.flow = Some(flow);
        self.name_inputs(written, flow);
        let inputs = self.locals.clone();
        let locals: Vec<VariableId> = written.locals.iter().map(|local| self.declare_variable(local)).collect();
        for (local, variable) in written.locals.iter().zip(locals) {
            self.define_variable(local, variable);
        }
        self.declare_draws(&scope.statements);

        // A precondition is asked before the use case starts, so no local but an input is in its sight.
        let locals = std::mem::replace(&mut self.locals, inputs);
        self.no_outcome = Some("a precondition is asked before its use case starts");
        self.model.flows[flow].preconditions =
            written.preconditions.iter().map(|condition| self.expect(condition, &Type::Bool)).collect();
        self.locals = locals;
        let includes = scope
            .statements
            .iter()
            .any(|statement| matches!(statement.kind, Written::Do(..) | Written::Try(..) | Written::Invalid));
        self.no_outcome = (!includes).then_some("this flow includes no use case");
        self.model.flows[flow].postconditions =
            written.postconditions.iter().map(|condition| self.expect(condition, &Type::Bool)).collect();

        let sites = self.place_extensions(written, &mut scope);
        self.model.flows[flow].body = self.block(&written.body, &mut scope);
        scope.in_extension = true;
        for (extension, sites) in written.extensions.iter().zip(sites) {
            let branch = self.branch(&extension.branch, &mut scope);
            self.check_extension(extension, &branch, &sites, &scope);
            let resumes =
                statements(&branch.body).any(|statement| matches!(statement.kind, StatementKind::Leave(Leave::Resume)));
            let mut taken_at = None;
            if resumes {
                let places = Domain::Site(sites.len());
                taken_at = Some(self.add_variable(&extension.name.text, Some(places), extension.branch.span));
            }
            self.model.flows[flow].extensions.push(Extension { branch, taken_at });
        }
        self.model.flows[flow].size = scope.statements.len();
        self.flow = None;
        self.no_outcome = None;
        self.locals = Table::default();
    }

    fn flow_scope(&mut self, written: &'d syntax::Flow, flow: FlowId) -> FlowScope<'d> {
        let mut scope = FlowScope { flow, statements: written.statements().collect(), ..FlowScope::default() };
        for (index, statement) in scope.statements.iter().enumerate() {
            if let Some(number) = &statement.number {
                self.accept(scope.numbers.declare("number", number, index));
            }
            if let Written::State(name) = &statement.kind {
                self.accept(scope.states.declare("state", name, index));
            }
        }
        scope
    }

    pub(super) fn use_case(&mut self, name: &Name) -> Option<FlowId> {
        let found = self.use_cases.find("use case", name, format!("declare it with `use case {}`", name.text));
        let called =
            name.text.split_once('(').map(|(called, _)| called.trim()).filter(|it| self.use_cases.get(it).is_some());
        let found = found.map_err(|error| match called {
            Some(called) => {
                names::unknown("use case", name).help(format!("give inputs by name: `{called}: input = value`"))
            }
            None => error,
        });
        self.accept(found)
    }

    pub(super) fn block(&mut self, written: &'d syntax::Block, scope: &mut FlowScope<'d>) -> Block {
        let mut block = Block::with_capacity(written.len());
        for statement in written {
            let index = scope.next;
            scope.next += 1;
            let instead = scope.instead.remove(&index);
            let after = scope.after.remove(&index);
            // What is broken stands as a statement that does nothing.
            let kind = self.statement(statement, scope).unwrap_or(StatementKind::Covers(vec![]));
            block.push(Statement { index, kind, instead, after, span: statement.span });
        }
        block
    }

    fn statement(&mut self, written: &'d syntax::Statement, scope: &mut FlowScope<'d>) -> Option<StatementKind> {
        Some(match &written.kind {
            Written::Step(step) => StatementKind::Step(self.step(step, written.span, scope.flow)?),
            Written::Set { target, value } => self.assignment(target, value),
            Written::If { arms, otherwise } => StatementKind::If {
                arms: arms
                    .iter()
                    .map(|(condition, body)| (self.expect(condition, &Type::Bool), self.block(body, scope)))
                    .collect(),
                otherwise: self.block(otherwise, scope),
            },
            Written::Either(branches) => self.choose(written, ChoiceKind::Either, branches.iter().collect(), scope),
            Written::Maybe(branch) => self.choose(written, ChoiceKind::Either, vec![branch], scope),
            Written::Vary { variation, parts } => self.vary(written, variation, parts, scope),
            Written::Repeat(body) => {
                scope.loops += 1;
                let body = self.block(body, scope);
                scope.loops -= 1;
                StatementKind::Repeat(body)
            }
            Written::Parallel(lanes) => self.parallel(written, lanes, scope),
            Written::Do(name, given) => self.call(name, given, false)?,
            Written::Try(name, given) => self.call(name, given, true)?,
            Written::New { class, target } => self.creation(class, target)?,
            Written::Delete(object) => self.deletion(object)?,
            Written::State(name) => {
                scope.state = Some(&name.text);
                let state =
                    self.model.states.push_and_get_key(NamedState { flow: scope.flow, name: name.text.clone() });
                StatementKind::State(state)
            }
            Written::Goto(name) => StatementKind::Goto(self.accept(self.destination(name, scope))?),
            Written::Covers(ids) => self.covers(ids),
            Written::Leave(leave) => {
                let error = |message: &str| Diagnostic::error(written.span, message);
                match leave {
                    Leave::Break if scope.loops == 0 => {
                        self.report(error("this `break` is in no `repeat`").help("use `goto`, `return` or `abandon`"))
                    }
                    Leave::Resume if !scope.in_extension => {
                        self.report(error("this `resume` is in no extension").help("use `goto`, or remove it"))
                    }
                    _ => {}
                }
                StatementKind::Leave(*leave)
            }
            Written::Invalid => return None,
        })
    }

    fn covers(&mut self, ids: &[Name]) -> StatementKind {
        let mut covered = Vec::new();
        for id in ids {
            let advice = format!("declare it: `requirement {}: text`", id.text);
            covered.extend(self.accept(self.requirements.find("requirement", id, advice)));
        }
        covered.sort_unstable();
        covered.dedup();
        StatementKind::Covers(covered)
    }

    /// The index of the statement that a `goto` names.
    fn destination(&self, name: &Name, scope: &FlowScope) -> Result<usize, Diagnostic> {
        let number = scope.numbers.get(&name.text.trim_end_matches('.').to_lowercase());
        number.or_else(|| scope.states.get(&name.text)).ok_or_else(|| {
            let flow = &self.model.flows[scope.flow].name;
            let error = Diagnostic::error(name.span, format!("`{flow}` has no state or number `{}`", name.text));
            let known = || scope.states.names().chain(scope.numbers.names());
            let advice = match known().next() {
                Some(_) => format!("a `goto` stays in its flow, which has {}", names::among(known())),
                None => "number the statement to go to, or put a `state` before it".into(),
            };
            error.suggest(&name.text, scope.states.names(), advice)
        })
    }

    fn assignment(&mut self, target: &syntax::Expr, value: &syntax::Expr) -> StatementKind {
        let (target, wanted) = self.target(target);
        let value = match target.variables(&self.model).first() {
            Some(&variable) if wanted != Type::Unknown => self.value_for(variable, value),
            _ => self.with_concrete(Concrete::Carried, |checker| checker.infer(value).0),
        };
        StatementKind::Set { target, value }
    }

    /// The variable or attribute that something is assigned to, and what it holds.
    pub(super) fn target(&mut self, written: &syntax::Expr) -> (Expr, Type) {
        let (mut target, holds) = self.infer(written);
        if let ExprKind::Carried(place) = target.kind {
            target = *place;
        }
        if holds == Type::Unknown || matches!(target.kind, ExprKind::Variable(_) | ExprKind::Attribute(..)) {
            return (target, holds);
        }
        let text = self.source(target.span);
        let what = self.meaning(&text).map_or("no variable", |(meaning, _)| meaning.noun());
        let error = Diagnostic::error(target.span, format!("`{text}` is {what}, and cannot be set"));
        self.report(error.help("what changes during a use is declared with `data` or `local`"));
        (target, Type::Unknown)
    }
}
