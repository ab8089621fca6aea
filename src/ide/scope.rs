//! What may be named at a place in a model: the values that the holes of a template, and the fields of a form, offer.

use std::collections::HashSet;

use super::names::{Kind, Names};
use super::{At, numbering, structure};
use crate::syntax::{Declaration, Document, Flow, GIVEN, SYSTEM, SourceRows, StatementKind, name_key};

#[derive(Clone, Debug, Default)]
pub struct Scope {
    /// The likeliest first, then `System` and `Given`.
    pub actors: Vec<String>,
    /// Those that can be included here without recursion.
    pub use_cases: Vec<String>,
    pub requirements: Vec<String>,
    pub params: Vec<String>,
    pub variables: Vec<String>,
    /// Every name that an expression may hold.
    pub words: Vec<String>,
    /// Pools and classes.
    pub types: Vec<String>,
    pub variations: Vec<String>,
    pub variants: Vec<String>,
    /// The numbers of this flow, each with its statement.
    pub numbers: Vec<(String, String)>,
    pub states: Vec<String>,
    /// For each number, the name that its next extension would have.
    pub extensions: Vec<String>,
    /// Each declared name, in lower case.
    pub taken: HashSet<String>,
    pub has_session: bool,
    pub in_loop: bool,
    pub in_extension: bool,
}

impl Scope {
    pub fn new(document: &Document, at: Option<At>) -> Scope {
        let (mut scope, mut flows, mut variations) = (Scope::default(), vec![], vec![]);
        for declaration in document.declarations() {
            match declaration {
                Declaration::Actor { name, .. } => scope.actors.push(name.text.clone()),
                Declaration::Requirement { id, .. } => scope.requirements.push(id.text.clone()),
                Declaration::Param(param) => scope.params.push(param.name.text.clone()),
                Declaration::Data(variable) => scope.variables.push(variable.name.text.clone()),
                Declaration::Pool(pool) => scope.types.push(pool.name.text.clone()),
                Declaration::Class(class) => scope.types.push(class.name.text.clone()),
                Declaration::Variation(variation) => variations.push(variation),
                Declaration::Profile(profile) => drop(scope.taken.insert(profile.name.text.to_lowercase())),
                Declaration::Flow(flow) => flows.push(&**flow),
                _ => {}
            }
        }
        scope.actors.extend([SYSTEM.into(), GIVEN.into()]);
        scope.has_session = flows.iter().any(|flow| flow.name.is_none());
        scope.variations = variations.iter().map(|variation| variation.name.text.clone()).collect();
        let outline = at.map(|(file, row)| (SourceRows::new(document, file), row));
        let here = outline.as_ref().map(|(outline, row)| outline.rows[outline.root(*row)].span);
        let vary = outline.as_ref().and_then(|(outline, row)| {
            outline.upward(*row).find(|&row| outline.rows[row].keyword == "vary").map(|row| outline.value(row, "name"))
        });
        let varied = variations.iter().filter(|variation| vary.is_none_or(|name| name == variation.name.text));
        scope.variants = varied.flat_map(|variation| &variation.variants).map(|name| name.text.clone()).collect();
        let mut listed = HashSet::new();
        for mention in Names::new(document).mentions.into_iter().filter(|mention| mention.declares) {
            let name = document.sources.slice(mention.span).to_string();
            match mention.kind {
                Kind::Local(flow) if Some(flow) == here => scope.variables.insert(0, name.clone()),
                Kind::State(flow) if Some(flow) == here => scope.states.push(name.clone()),
                _ => {}
            }
            scope.taken.insert(name.to_lowercase());
            let is_word =
                matches!(mention.kind, Kind::Global | Kind::Attribute) || here.map(Kind::Local) == Some(mention.kind);
            scope.words.extend((is_word && listed.insert(name.clone())).then_some(name));
        }
        scope.use_cases = includable(&flows, flows.iter().find(|flow| Some(flow.span) == here).copied());
        if let Some((outline, row)) = &outline {
            scope.within(outline, *row);
        }
        scope
    }

    fn within(&mut self, outline: &SourceRows, row: usize) {
        let (flow, under) =
            (outline.root(row), |keyword| outline.upward(row).any(|row| outline.rows[row].keyword == keyword));
        (self.in_loop, self.in_extension) = (under("repeat"), under("extension"));
        for (row, number) in numbering::numbers(outline, flow) {
            self.numbers.push((number.into(), outline.slice(outline.rows[row].span).into()));
            self.extensions.push(format!("{number}{}", numbering::free_letter(outline, flow, number)));
        }
        // The likeliest to act next is whoever acts or is addressed here, and then whoever acts first in the flow.
        let acted = [structure::head(outline, row)].into_iter().chain(outline.extent(flow));
        let mut acted = acted.map(|row| outline.value(row, "actor").trim_start_matches("System to "));
        let declared = &self.actors[..self.actors.len() - 2];
        if let Some(last) = acted.find_map(|actor| declared.iter().position(|known| known == actor)) {
            self.actors[..=last].rotate_right(1);
        }
    }

    /// The statements that go elsewhere from here, apart from `goto`, each with what it does.
    pub fn leaves(in_loop: bool, in_extension: bool) -> Vec<(&'static str, &'static str)> {
        let all = [
            ("break", "leave the loop", in_loop),
            ("resume", "carry on where this extension began", in_extension),
            ("abandon", "end the use case without its goal", true),
            ("return", "end the use case with its goal met", true),
            ("quit", "end the whole use", true),
        ];
        all.into_iter().filter(|(.., valid)| *valid).map(|(keyword, meaning, _)| (keyword, meaning)).collect()
    }

    /// What may stand between braces in a step's text.
    pub fn placeholders(&self) -> Vec<String> {
        let draws = self.types.iter().map(|name| format!("{} from {name}", name.to_lowercase()));
        draws.chain(self.variables.iter().cloned()).chain(["n from 1..9".into(), "answer = ?".into()]).collect()
    }
}

/// The use cases that do not include `here`, directly or not. Those that nothing includes yet come first.
fn includable(flows: &[&Flow], here: Option<&Flow>) -> Vec<String> {
    let key = |flow: &Flow| flow.name.as_ref().map(|name| name_key(&name.text));
    let mut calls = Vec::new();
    for flow in flows {
        for statement in flow.statements() {
            if let StatementKind::Do(name) | StatementKind::Try(name) = &statement.kind {
                calls.push((key(flow), name_key(&name.text)));
            }
        }
    }
    let (mut callers, mut open): (HashSet<String>, Vec<String>) =
        (HashSet::new(), here.and_then(key).into_iter().collect());
    while let Some(name) = open.pop() {
        if callers.insert(name.clone()) {
            open.extend(calls.iter().filter(|(_, called)| *called == name).filter_map(|(caller, _)| caller.clone()));
        }
    }
    let called: HashSet<&String> = calls.iter().map(|(_, called)| called).collect();
    let names = flows.iter().filter_map(|flow| Some(flow.name.as_ref()?.text.clone()));
    let mut names: Vec<String> = names.filter(|name| !callers.contains(&name_key(name))).collect();
    names.sort_by_key(|name| called.contains(&name_key(name)));
    names
}
