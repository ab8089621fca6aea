//! From the syntax tree to the model: names, types, and all else that reading can find.
//!
//! Checking goes on after an error. What is broken has the type `Unknown`, which fits anywhere, so that one mistake
//! gives one message.

mod carried;
mod choices;
mod collections;
mod data;
mod expressions;
mod extensions;
mod family;
mod flow_scope;
mod flows;
mod inputs;
mod interrupts;
mod lanes;
mod names;
mod params;
mod steps;
mod structure;
mod time;
mod types;
mod weights;
mod wording;
mod workloads;

use std::collections::HashMap;

use super::{
    Actor, ActorId, DefaultRule, Domain, FlowId, GIVEN, Model, ParamId, Requirement, RequirementId, SYSTEM, StepId,
    Symbol, VariableId,
};
use crate::base::diagnostic::{Diagnostic, Span};
use crate::base::ids::TiVec;
use crate::syntax::{self, Declaration, Document, Name};
use names::{Meaning, Table};
use types::Type;

pub use params::param_groups;

/// What reading a model found.
pub struct Checked {
    /// There is none if there is an error.
    pub model: Option<Model>,
    pub diagnostics: Vec<Diagnostic>,
}

struct Checker<'d> {
    document: &'d Document,
    model: Model,
    diagnostics: Vec<Diagnostic>,
    actors: Table<ActorId>,
    requirements: Table<RequirementId>,
    use_cases: Table<FlowId>,
    /// Pools and classes.
    domains: Table<Domain>,
    /// What an expression can name anywhere.
    globals: Table<Meaning>,
    /// What it can name in the flow being checked.
    locals: Table<Meaning>,
    /// The candidates of the `count` and `where` being checked, innermost last.
    bound: Vec<(String, Symbol)>,
    /// The flow whose locals are in sight.
    flow: Option<FlowId>,
    /// Why `succeeded` means nothing here, if it does not.
    no_outcome: Option<&'static str>,
    concrete: Concrete,
    /// How many more expression nodes `count` and `where` may unroll to.
    budget: usize,
    param_types: TiVec<ParamId, Type>,
    variable_types: TiVec<VariableId, Type>,
    step_kinds: HashMap<(FlowId, ActorId, String), StepId>,
    step_ids: Table<StepId>,
}

/// Where `value(x)` may stand in the expression that is being checked.
#[derive(Clone, Copy, PartialEq)]
enum Concrete {
    Nowhere,
    /// Anywhere but in a condition, since what is assigned may not be drawn yet.
    Carried,
    /// Anywhere in a placeholder.
    Shown,
}

/// The size to which the expressions of a model may unroll.
const MAX_EXPRESSION_NODES: usize = 5_000_000;

pub fn check(document: &Document) -> Checked {
    let mut checker = Checker {
        document,
        model: Model::default(),
        diagnostics: document.errors.clone(),
        actors: Table::default(),
        requirements: Table::default(),
        use_cases: Table::default(),
        domains: Table::default(),
        globals: Table::default(),
        locals: Table::default(),
        bound: vec![],
        flow: None,
        no_outcome: None,
        concrete: Concrete::Nowhere,
        budget: MAX_EXPRESSION_NODES,
        param_types: TiVec::new(),
        variable_types: TiVec::new(),
        step_kinds: HashMap::new(),
        step_ids: Table::default(),
    };
    checker.declare_front_matter();
    checker.declare_variations();
    let params = checker.declare_params();
    let data = checker.declare_data();
    checker.define_params(&params);
    checker.define_data(&data);
    checker.define_products();
    checker.define_flows();
    checker.define_workloads();
    checker.check_severities();
    let Checker { model, mut diagnostics, .. } = checker;
    // A range of extensions, or an unrolled `count`, can find one fault many times.
    diagnostics.sort_by_key(|diagnostic| diagnostic.span());
    diagnostics.dedup_by(|a, b| a.span() == b.span() && a.is_error() == b.is_error() && a.lint() == b.lint());
    let sound = !diagnostics.iter().any(Diagnostic::is_error);
    Checked { model: sound.then_some(model), diagnostics }
}

impl Checker<'_> {
    fn report(&mut self, diagnostic: Diagnostic) {
        self.diagnostics.push(diagnostic);
    }

    /// Reports the error, if it is one.
    fn accept<T>(&mut self, result: Result<T, Diagnostic>) -> Option<T> {
        result.map_err(|error| self.report(error)).ok()
    }

    /// Adds a name to a table that only looks for repeats, and reports one.
    fn check_unique(&mut self, seen: &mut Table<()>, kind: &str, name: &Name) {
        self.accept(seen.declare(kind, name, ()));
    }

    /// The text at a span, for a message.
    fn source(&self, span: Span) -> String {
        syntax::tidy_name(self.document.sources.slice(span))
    }

    /// The model's name, its actors, requirements and defaults.
    fn declare_front_matter(&mut self) {
        self.model.name = self.document.stem.clone();
        self.model.actors = [SYSTEM, GIVEN]
            .map(|name| Actor { name: name.into(), class: None, span: Span::default() })
            .into_iter()
            .collect();
        let mut named: Option<Span> = None;
        for declaration in self.document.declarations() {
            match declaration {
                // An included file may be a model in its own right, and keeps its name to itself.
                Declaration::Model(name) if name.span.file == 0 => match named.replace(name.span) {
                    Some(first) => self.report(names::duplicate("the model's name", name.span, first)),
                    None => self.model.name = name.text.clone(),
                },
                Declaration::Actor { name, class } => self.declare_actor(name, class.as_ref()),
                Declaration::Requirement { id, source, text } => {
                    let declared = self.requirements.declare("requirement", id, self.model.requirements.next_key());
                    if self.accept(declared).is_some() {
                        let source = source.as_ref().map(|source| source.text.clone());
                        self.model.requirements.push(Requirement {
                            id: id.text.clone(),
                            source,
                            text: text.text.clone(),
                            span: id.span,
                        });
                    }
                }
                Declaration::Default { ignore, text } => {
                    self.model.defaults.push(DefaultRule { ignore: *ignore, text: text.text.clone() })
                }
                _ => {}
            }
        }
    }

    fn declare_actor(&mut self, name: &Name, class: Option<&Name>) {
        let actor = Actor { name: name.text.clone(), class: class.map(|class| class.text.clone()), span: name.span };
        // Declaring `System` adds nothing but its design class.
        let id = [SYSTEM, GIVEN]
            .iter()
            .position(|built_in| *built_in == name.text)
            .map_or(self.model.actors.next_key(), ActorId::new);
        let declared = self.actors.declare("actor", name, id);
        if self.accept(declared).is_none() {
            return;
        }
        match self.model.actors.get_mut(id) {
            Some(built_in) => *built_in = actor,
            None => self.model.actors.push(actor),
        }
    }
}
