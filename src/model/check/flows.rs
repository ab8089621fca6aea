//! Use cases and the session: their statements, and the names and numbers that those refer to.

use std::collections::HashMap;

use super::names::{self, Table};
use super::types::Type;
use super::{Checker, structure};
use crate::base::diagnostic::{Diagnostic, Span};
use crate::base::ids::IdRange;
use crate::model::{
    Block, Branch, BranchInfo, Choice, ChoiceId, ChoiceKind, Domain, ExprKind, Extension, Feature, Flow, FlowId, Leave,
    NamedState, SESSION, Site, Statement, StatementKind, VariableId, statements,
};
use crate::syntax::{self, Declaration, Name, StatementKind as Written};

/// What is known of a flow before its statements are checked.
pub struct FlowScope<'d> {
    pub flow: FlowId,
    /// Every statement, by its index.
    pub statements: Vec<&'d syntax::Statement>,
    pub numbers: Table<usize>,
    states: Table<usize>,
    /// For a statement's index, the extensions instead of it and those after it.
    pub sites: HashMap<usize, [Option<Site>; 2]>,
    /// The index of the statement to be checked next.
    next: usize,
    loops: usize,
    /// How many choices have been passed, by which one is named that has no number or state.
    unnamed: usize,
    in_extension: bool,
    /// The latest `state` passed, after which choices are named.
    state: Option<&'d str>,
}

impl<'d> Checker<'d> {
    pub(super) fn define_flows(&mut self) {
        let flows = self
            .document
            .declarations()
            .filter_map(|found| if let Declaration::Flow(flow) = found { Some(&**flow) } else { None });
        let written: Vec<&syntax::Flow> = flows.collect();
        let mut session = None;
        for (id, flow) in (0..).map(FlowId::new).zip(&written) {
            let declared = match &flow.name {
                Some(name) if name.text == SESSION => {
                    Err(Diagnostic::error(name.span, "a use case cannot be called `session`")
                        .help("choose another name"))
                }
                Some(name) => self.use_cases.declare("use case", name, id),
                None => session
                    .replace(id)
                    .map_or(Ok(()), |first| Err(names::duplicate("the session", flow.span, written[first].span))),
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
        self.model.entry = session.unwrap_or_default();
        let guarded: Vec<bool> = written.iter().map(|flow| !flow.preconditions.is_empty()).collect();
        for (id, flow) in written.iter().enumerate() {
            self.define_flow(flow, FlowId::new(id));
            self.check_shape(flow, &guarded);
        }
        self.check_recursion();
        self.check_entry(session.is_some());
    }

    fn define_flow(&mut self, written: &'d syntax::Flow, flow: FlowId) {
        let mut outline = self.outline(written, flow);
        self.flow = Some(flow);
        let locals: Vec<VariableId> = written.locals.iter().map(|local| self.declare_variable(local)).collect();
        for (local, variable) in written.locals.iter().zip(locals) {
            self.define_variable(local, variable);
        }
        self.declare_draws(&outline.statements);

        // A precondition is asked before the use case starts, so no local is in its sight.
        let locals = std::mem::take(&mut self.locals);
        self.no_outcome = Some("a precondition is asked before its use case starts");
        self.model.flows[flow].preconditions =
            written.preconditions.iter().map(|condition| self.expect(condition, &Type::Bool)).collect();
        self.locals = locals;
        let includes = outline
            .statements
            .iter()
            .any(|statement| matches!(statement.kind, Written::Do(_) | Written::Try(_) | Written::Invalid));
        self.no_outcome = (!includes).then_some("this flow includes no use case");
        self.model.flows[flow].postconditions =
            written.postconditions.iter().map(|condition| self.expect(condition, &Type::Bool)).collect();

        let sites = self.place_extensions(written, &mut outline);
        self.model.flows[flow].body = self.block(&written.body, &mut outline);
        outline.in_extension = true;
        for (extension, sites) in written.extensions.iter().zip(sites) {
            let branch = self.branch(&extension.branch, &mut outline);
            self.check_extension(extension, &branch, &sites, &outline);
            let resumes =
                statements(&branch.body).any(|statement| matches!(statement.kind, StatementKind::Leave(Leave::Resume)));
            let taken_at = resumes.then(|| {
                self.add_variable(&extension.name.text, Some(Domain::Site(sites.len())), extension.branch.span)
            });
            self.model.flows[flow].extensions.push(Extension { branch, taken_at });
        }
        self.model.flows[flow].size = outline.statements.len();
        (self.flow, self.no_outcome, self.locals) = (None, None, Table::default());
    }

    fn outline(&mut self, written: &'d syntax::Flow, flow: FlowId) -> FlowScope<'d> {
        let (mut numbers, mut states) = (Table::default(), Table::default());
        let statements: Vec<_> = written.statements().collect();
        for (index, statement) in statements.iter().enumerate() {
            let numbered = statement.number.as_ref().map_or(Ok(()), |number| numbers.declare("number", number, index));
            self.accept(numbered);
            if let Written::State(name) = &statement.kind {
                let declared = states.declare("state", name, index);
                self.accept(declared);
            }
        }
        FlowScope {
            flow,
            statements,
            numbers,
            states,
            sites: HashMap::new(),
            next: 0,
            loops: 0,
            unnamed: 0,
            in_extension: false,
            state: None,
        }
    }

    pub(super) fn use_case(&mut self, name: &Name) -> Option<FlowId> {
        let found = self.use_cases.find("use case", name, format!("declare it with `use case {}`", name.text));
        self.accept(found)
    }

    fn block(&mut self, written: &'d syntax::Block, outline: &mut FlowScope<'d>) -> Block {
        let statement = |written: &'d syntax::Statement| {
            let index = outline.next;
            outline.next += 1;
            let [instead, after] = outline.sites.remove(&index).unwrap_or_default();
            // What is broken stands as a statement that does nothing.
            let kind = self.statement(written, outline).unwrap_or(StatementKind::Covers(vec![]));
            Statement { index, kind, instead, after, span: written.span }
        };
        written.iter().map(statement).collect()
    }

    fn statement(&mut self, written: &'d syntax::Statement, outline: &mut FlowScope<'d>) -> Option<StatementKind> {
        Some(match &written.kind {
            Written::Step(step) => StatementKind::Step(self.step(step, written.span, outline.flow)?),
            Written::Set(both) => self.assignment(both),
            Written::If { arms, otherwise } => StatementKind::If {
                arms: arms
                    .iter()
                    .map(|(condition, body)| (self.expect(condition, &Type::Bool), self.block(body, outline)))
                    .collect(),
                otherwise: self.block(otherwise, outline),
            },
            Written::Either(branches) => self.choose(written, ChoiceKind::Either, branches.iter().collect(), outline),
            Written::Maybe(branch) => self.choose(written, ChoiceKind::Either, vec![branch], outline),
            Written::Vary { variation, parts } => self.vary(written, variation, parts, outline),
            Written::Repeat(body) => {
                outline.loops += 1;
                let body = self.block(body, outline);
                outline.loops -= 1;
                StatementKind::Repeat(body)
            }
            Written::Do(name) => StatementKind::Call { flow: self.use_case(name)?, tries: false },
            Written::Try(name) => StatementKind::Call { flow: self.use_case(name)?, tries: true },
            Written::State(name) => {
                outline.state = Some(&name.text);
                let state =
                    self.model.states.push_and_get_key(NamedState { flow: outline.flow, name: name.text.clone() });
                StatementKind::State(state)
            }
            Written::Goto(name) => StatementKind::Goto(self.accept(self.destination(name, outline))?),
            Written::Covers(ids) => {
                let find = |id: &Name| {
                    self.accept(self.requirements.find(
                        "requirement",
                        id,
                        format!("declare it: `requirement {}: text`", id.text),
                    ))
                };
                let mut covered: Vec<_> = ids.iter().filter_map(find).collect();
                covered.sort_unstable();
                covered.dedup();
                StatementKind::Covers(covered)
            }
            Written::Leave(leave) => {
                let error = |message: &str| Diagnostic::error(written.span, message);
                match leave {
                    Leave::Break if outline.loops == 0 => {
                        self.report(error("this `break` is in no `repeat`").help("use `goto`, `return` or `abandon`"))
                    }
                    Leave::Resume if !outline.in_extension => {
                        self.report(error("this `resume` is in no extension").help("use `goto`, or remove it"))
                    }
                    _ => {}
                }
                StatementKind::Leave(*leave)
            }
            Written::Invalid => return None,
        })
    }

    fn destination(&self, name: &Name, outline: &FlowScope) -> Result<usize, Diagnostic> {
        let number = outline.numbers.get(&name.text.trim_end_matches('.').to_lowercase());
        number.or_else(|| outline.states.get(&name.text)).ok_or_else(|| {
            let flow = &self.model.flows[outline.flow].name;
            let error = Diagnostic::error(name.span, format!("`{flow}` has no state or number `{}`", name.text));
            let known = || outline.states.names().chain(outline.numbers.names());
            let advice = match known().next() {
                Some(_) => format!("a `goto` stays in its flow, which has {}", names::among(known())),
                None => "number the statement to go to, or put a `state` before it".into(),
            };
            error.suggest(&name.text, outline.states.names(), advice)
        })
    }

    fn assignment(&mut self, [target, value]: &[syntax::Expr; 2]) -> StatementKind {
        let (target, mut wanted) = self.infer(target);
        if wanted != Type::Unknown && !matches!(target.kind, ExprKind::Variable(_) | ExprKind::Attribute(..)) {
            let text = self.source(target.span);
            let what = self.meaning(&text).map_or("no variable", |(meaning, _)| meaning.noun());
            let error = Diagnostic::error(target.span, format!("`{text}` is {what}, and cannot be set"));
            self.report(error.help("what changes during a use is declared with `data` or `local`"));
            wanted = Type::Unknown;
        }
        StatementKind::Set { target, value: self.expect(value, &wanted) }
    }

    fn branch(&mut self, written: &'d syntax::Branch, outline: &mut FlowScope<'d>) -> Branch {
        let weight = written.weight.as_ref().map(|weight| self.expect(weight, &Type::Number));
        let guard = written.guard.as_ref().map(|guard| self.expect(guard, &Type::Bool));
        Branch { weight, guard, variant: None, body: self.block(&written.body, outline) }
    }

    fn choose(
        &mut self,
        statement: &syntax::Statement,
        kind: ChoiceKind,
        written: Vec<&'d syntax::Branch>,
        outline: &mut FlowScope<'d>,
    ) -> StatementKind {
        let name = match (&statement.number, outline.state) {
            (Some(number), _) => format!("at {}", number.text),
            (None, Some(state)) => format!("in {state}"),
            (None, None) => format!("choice {}", outline.unnamed + 1),
        };
        outline.unnamed += 1;
        let skips = matches!(statement.kind, Written::Maybe(_));
        let choice = self.add_choice(outline.flow, kind, name, statement.span, &written, skips.then_some("skipped"));
        let mut branches: Vec<Branch> = written.into_iter().map(|branch| self.branch(branch, outline)).collect();
        branches.extend(skips.then(Branch::default));
        StatementKind::Choose { choice, branches }
    }

    fn vary(
        &mut self,
        statement: &syntax::Statement,
        name: &Name,
        parts: &'d [(Name, syntax::Branch)],
        outline: &mut FlowScope<'d>,
    ) -> StatementKind {
        let variation = self
            .feature("variation", name, |feature| if let Feature::Variation(id) = feature { Some(id) } else { None });
        let mut chosen = self.choose(
            statement,
            ChoiceKind::Vary(variation.unwrap_or_default()),
            parts.iter().map(|(_, part)| part).collect(),
            outline,
        );
        if let (Some(variation), StatementKind::Choose { choice, branches }) = (variation, &mut chosen) {
            let (own, mut seen) = (self.model.family.variations[variation].variants.clone(), Table::default());
            for (((variant, _), branch), id) in
                parts.iter().zip(branches).zip(self.model.choices[*choice].branches.clone())
            {
                let declared = seen.declare("the part for", variant, ());
                self.accept(declared);
                let fits =
                    |feature| if let Feature::Variant(id) = feature { own.contains(id).then_some(id) } else { None };
                branch.variant = self.feature(&format!("`{}` variant", name.text), variant, fits);
                self.model.branches[id].name = variant.text.clone();
            }
        }
        chosen
    }

    /// `implicit` names the branch that has no line, if there is one.
    pub(super) fn add_choice(
        &mut self,
        flow: FlowId,
        kind: ChoiceKind,
        name: String,
        span: Span,
        written: &[&syntax::Branch],
        implicit: Option<&str>,
    ) -> ChoiceId {
        let (choice, first) = (self.model.choices.next_key(), self.model.branches.next_key());
        for branch in written {
            let title = branch.title.as_ref().map(|title| title.text.clone());
            let telling = |statement: &&syntax::Statement| !matches!(statement.kind, Written::Covers(_));
            let name = title.clone().unwrap_or_else(|| match branch.body.iter().find(telling) {
                Some(syntax::Statement { kind: Written::Step(step), .. }) => step.text.clone(),
                Some(statement) => self.source(statement.span),
                None => "nothing".into(),
            });
            let weight = branch.weight.as_ref().map(|weight| (self.source(weight.span), weight.span));
            let guard = branch.guard.as_ref().map(|guard| self.source(guard.span));
            self.model.branches.push(BranchInfo {
                choice,
                name,
                title,
                weight,
                guard,
                implicit: false,
                span: branch.span,
            });
        }
        let implicit = implicit.map(|name| BranchInfo {
            choice,
            name: name.into(),
            title: None,
            weight: None,
            guard: None,
            implicit: true,
            span,
        });
        self.model.branches.extend(implicit);
        let percentages = structure::percentages(written.iter().map(|branch| branch.weight.as_ref())).is_some();
        self.model.choices.push(Choice {
            flow,
            kind,
            name,
            branches: IdRange { start: first, end: self.model.branches.next_key() },
            percentages,
            span,
        });
        choice
    }
}
