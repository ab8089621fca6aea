//! What may be named at a place in a model: the values that the holes of a template, and the fields of a form, offer.

use std::collections::HashSet;

use super::names::{Kind, Names};
use super::strands::{Inclusions, key_of};
use super::types::Types;
use super::{At, inputs, numbering, units};
use crate::base::diagnostic::Span;
use crate::syntax::{
    CARRIED_TYPES, Declaration, Document, Flow, GIVEN, Keyword, Place, SYSTEM, SourceRows, Variation, name_key,
};

#[derive(Clone, Debug, Default)]
pub struct Scope {
    /// The likeliest first, then `System` and `Given`.
    pub actors: Vec<String>,
    /// Those that can be included here without recursion.
    pub use_cases: Vec<String>,
    /// The same, each with a value for every input that needs one.
    pub inclusions: Vec<String>,
    /// Those of them that need none, so that a workload can run them.
    pub standalone: Vec<String>,
    /// The use cases that can be a lane here, and the same with their inputs. There are none in a lane or an interrupt.
    pub lanes: Vec<String>,
    pub lane_inclusions: Vec<String>,
    /// Every use case but this one.
    pub others: Vec<String>,
    /// The names of their inputs that are not among the `words`.
    pub inputs: Vec<String>,
    pub typed: Types,
    pub requirements: Vec<String>,
    pub params: Vec<String>,
    pub variables: Vec<String>,
    /// Every name that an expression may hold.
    pub words: Vec<String>,
    /// Those of them that are no variable of this flow.
    pub globals: Vec<String>,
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
    /// The keywords at the head of this flow.
    pub fields: Vec<Keyword>,
    /// The keywords of the row and of those that it stands under.
    pub enclosing: Vec<Keyword>,
}

impl Scope {
    pub fn new(document: &Document, at: Option<At>) -> Scope {
        let mut scope = Scope::default();
        let mut flows = Vec::new();
        let mut variations = Vec::new();
        for declaration in document.declarations() {
            match declaration {
                Declaration::Actor { name, .. } => scope.actors.push(name.text.clone()),
                Declaration::Requirement { id, .. } => scope.requirements.push(id.text.clone()),
                Declaration::Param(param) => scope.params.push(param.name.text.clone()),
                Declaration::Data(variable) => scope.variables.push(variable.name.text.clone()),
                Declaration::Pool(pool) => scope.types.push(pool.name.text.clone()),
                Declaration::Class(class) => scope.types.push(class.name.text.clone()),
                Declaration::Variation(variation) => variations.push(variation),
                Declaration::Profile(profile) => {
                    scope.taken.insert(profile.name.text.to_lowercase());
                }
                Declaration::Flow(flow) => flows.push(&**flow),
                _ => {}
            }
        }
        scope.actors.extend([SYSTEM.into(), GIVEN.into()]);
        scope.has_session = flows.iter().any(|flow| flow.name.is_none());
        scope.variations = variations.iter().map(|variation| variation.name.text.clone()).collect();
        scope.variants = variants(variations.iter().copied());
        let mut here = None;
        if let Some((file, row)) = at {
            let source = SourceRows::new(document, file);
            here = Some(source.rows[source.root(row)].span);
            if let Some(vary) = source.enclosing(row, Keyword::Vary) {
                let varied = source.value(vary, "name");
                scope.variants = variants(variations.into_iter().filter(|variation| variation.name.text == varied));
            }
            scope.add_surroundings(&source, row);
        }
        scope.add_declared_names(document, here);
        let flow = flows.iter().find(|flow| Some(flow.span) == here).copied();
        scope.typed = Types::new(document, flow);
        scope.add_use_cases(document, &flows, flow);
        scope
    }

    /// Those that nothing includes yet come first. Interrupts come last, since they need no inclusion.
    fn add_use_cases(&mut self, document: &Document, flows: &[&Flow], here: Option<&Flow>) {
        let graph = Inclusions::new(flows);
        let own = here.and_then(key_of);
        let (callers, called, with_lanes) =
            (graph.leading_to(Vec::from_iter(own.clone())), graph.included(), graph.with_lanes());
        let is_strand = graph.any_is_strand(&callers);
        let mut named: Vec<_> = flows.iter().filter_map(|&flow| Some((&flow.name.as_ref()?.text, flow))).collect();
        self.others = named.iter().filter(|(_, flow)| key_of(flow) != own).map(|(name, _)| (*name).clone()).collect();
        named.retain(|(name, _)| !callers.contains(&name_key(name)));
        named.sort_by_key(|(name, flow)| (flow.interrupts.is_some(), called.contains(&name_key(name))));
        for (name, included) in named {
            let given = inputs::to_give(document, included, &[], &self.typed);
            let inclusion = if given.is_empty() { name.clone() } else { format!("{name}: {given}") };
            if given.is_empty() {
                self.standalone.push(name.clone());
            }
            let has_lanes = with_lanes.contains(&name_key(name));
            if !has_lanes && !is_strand {
                self.lanes.push(name.clone());
                self.lane_inclusions.push(inclusion.clone());
            }
            if !(has_lanes && (is_strand || self.enclosing.contains(&Keyword::Parallel))) {
                self.inclusions.push(inclusion);
                self.use_cases.push(name.clone());
                self.inputs.extend(included.inputs.iter().map(|input| input.name.text.clone()));
            }
        }
        self.inputs.retain(|input| !self.words.contains(input));
        self.inputs.sort();
        self.inputs.dedup();
    }

    /// `here` is the first line of the flow whose locals and states count.
    fn add_declared_names(&mut self, document: &Document, here: Option<Span>) {
        let mut listed = HashSet::new();
        for mention in Names::new(document).mentions.into_iter().filter(|mention| mention.declares) {
            let name = document.sources.slice(mention.span).to_string();
            match mention.kind {
                Kind::Local(flow) if Some(flow) == here => self.variables.insert(0, name.clone()),
                Kind::State(flow) if Some(flow) == here => self.states.push(name.clone()),
                _ => {}
            }
            self.taken.insert(name.to_lowercase());
            let is_word =
                matches!(mention.kind, Kind::Global | Kind::Attribute) || here.map(Kind::Local) == Some(mention.kind);
            if is_word && listed.insert(name.clone()) {
                self.globals.extend((!matches!(mention.kind, Kind::Local(_))).then(|| name.clone()));
                self.words.push(name);
            }
        }
    }

    fn add_surroundings(&mut self, source: &SourceRows, row: usize) {
        let flow = source.root(row);
        self.enclosing = source.upward(row).filter_map(|outer| source.rows[outer].keyword()).collect();
        let fields = source.children(flow).map(|child| &source.rows[child]).filter(|child| child.is_field());
        self.fields = fields.filter_map(|field| field.keyword()).collect();
        for (row, number) in numbering::numbers(source, flow) {
            self.numbers.push((number.into(), source.slice(source.rows[row].span).into()));
            self.extensions.push(format!("{number}{}", numbering::free_letter(source, flow, number)));
        }
        // The likeliest to act next is whoever acts or is addressed here, and then whoever acts first in the flow.
        let acted = [units::head(source, row)].into_iter().chain(source.extent(flow));
        let mut acted = acted.map(|row| source.value(row, "actor").trim_start_matches("System to "));
        let declared = self.declared_actors();
        if let Some(last) = acted.find_map(|actor| declared.iter().position(|known| known == actor)) {
            self.actors[..=last].rotate_right(1);
        }
    }

    /// The actors without `System` and `Given`.
    pub fn declared_actors(&self) -> &[String] {
        &self.actors[..self.actors.len() - 2]
    }

    /// What may stand between braces in a step's text.
    pub fn placeholders(&self) -> Vec<String> {
        let draws = self.types.iter().map(|name| format!("{} from {name}", name.to_lowercase()));
        let capture = |place: String| format!("{} into {place}", place.rsplit('.').next().unwrap_or_default());
        let captures = self.typed.carried_places().into_iter().map(capture);
        let lists = self.typed.classes().into_iter().filter_map(|class| {
            let attribute = self.typed.attributes(Some(&class), std::iter::empty()).into_iter().next()?;
            Some(format!("all = list(x.{attribute} for x in {class})"))
        });
        let others = ["n from 1..9", "answer = ?", "n in 1..9", "n = 5 ± 1"].map(String::from);
        draws.chain(self.variables.iter().cloned()).chain(captures).chain(lists).chain(others).collect()
    }

    /// What may stand for a variable's type, ranges and alternatives aside.
    pub fn type_names(&self) -> Vec<String> {
        let built_in = ["bool"].into_iter().chain(CARRIED_TYPES).map(String::from);
        self.types.iter().cloned().chain(built_in.filter(|name| !self.types.contains(name))).collect()
    }
}

/// The exits that are valid inside these blocks.
pub(super) fn exits(enclosing: &[Keyword]) -> impl Iterator<Item = Keyword> {
    Keyword::ALL.iter().copied().filter(|keyword| match keyword.place() {
        Place::Exit { inside } => inside.is_none_or(|block| enclosing.contains(&block)),
        _ => false,
    })
}

fn variants<'v>(variations: impl Iterator<Item = &'v Variation>) -> Vec<String> {
    variations.flat_map(|variation| &variation.variants).map(|name| name.text.clone()).collect()
}
