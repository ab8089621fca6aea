//! Diagrams into use cases: a message across the system's border is a step, and one inside it is a call.

use std::collections::BTreeMap;

use indexmap::{IndexMap, IndexSet};
use petgraph::graphmap::DiGraphMap;
use petgraph::visit::DfsPostOrder;
use rustc_hash::FxHashMap;

use super::{Diagram, Event, Message, Side, calls, sides, walk};
use crate::base::diagnostic::{Diagnostic, Span};
use crate::base::display::{counted, list};
use crate::import::model_text::{Block, ModelText, Statement, Step, Timers, either, line};
use crate::import::names::{self, Names};
use crate::import::{Outcome, Reading};
use crate::syntax::{GIVEN, SYSTEM};

/// Statements, and what a walk through them can do.
#[derive(Default)]
pub(super) struct Part {
    pub block: Block,
    pub has_steps: bool,
    /// Every walk that gets to its end has taken a step.
    pub always_steps: bool,
    /// Some walk jumps out of it.
    pub leaves: bool,
}

impl Part {
    pub(super) fn append(&mut self, next: Part) {
        self.block.extend(next.block);
        self.has_steps |= next.has_steps;
        self.always_steps |= next.always_steps;
        self.leaves |= next.leaves;
    }
}

/// What the use cases of one model share.
pub(super) struct Shared<'s, 'r> {
    pub output: ModelText,
    pub reading: &'s mut Reading<'r>,
    /// Each variation's variants.
    pub variations: IndexMap<String, IndexSet<String>>,
    /// Whether there is a System step.
    observes: bool,
    by_name: FxHashMap<String, usize>,
    /// For each diagram that is done, its use case if it has steps.
    done: FxHashMap<usize, Option<UseCase>>,
}

struct UseCase {
    name: String,
    /// Whether every walk through it takes a step.
    always_steps: bool,
}

/// The writer of one use case.
pub(super) struct Translator<'t, 's, 'r> {
    pub shared: &'t mut Shared<'s, 'r>,
    diagram: &'t Diagram,
    sides: &'t [Side],
    /// The actor whom the system answers unless a step says otherwise.
    primary: Option<usize>,
    pub locals: Block,
    /// The placeholders that surely have a value here.
    pub drawn: IndexSet<String>,
    /// How many loops are open.
    pub loops: usize,
    /// Whom each text of the system went to first.
    addressees: FxHashMap<String, Option<usize>>,
    /// The latest request between each two lifelines, which an arrow without words answers.
    pub requests: FxHashMap<[Option<usize>; 2], &'t str>,
}

/// What a `ref` must have in common with the name of a diagram.
fn key(name: &str) -> String {
    let name = name.trim().trim_start_matches("sd ");
    name.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// An edge leads from each diagram to the others that it refers to.
fn references(diagrams: &[Diagram], by_name: &FxHashMap<String, usize>) -> DiGraphMap<usize, ()> {
    let mut references = DiGraphMap::new();
    for (index, diagram) in diagrams.iter().enumerate() {
        references.add_node(index);
        walk(&diagram.events, &mut |event| {
            if let Event::Use(name, _) = event
                && let Some(&other) = by_name.get(&key(name))
                && other != index
            {
                references.add_edge(index, other, ());
            }
        });
    }
    references
}

pub(super) fn model(name: &str, diagrams: &[Diagram], reading: &mut Reading) -> Outcome<ModelText> {
    // Of two diagrams with one name, a `ref` means the first.
    let by_name = diagrams.iter().enumerate().rev().map(|(index, one)| (key(&one.name), index)).collect();
    let references = references(diagrams, &by_name);
    let is_included = |index| references.neighbors_directed(index, petgraph::Incoming).next().is_some();
    let included: Vec<_> = (0..diagrams.len()).map(is_included).collect();
    let sides = sides::assign(diagrams, &included, reading)?;

    let mut taken = Names::default();
    taken.reserve("session");
    let names: Vec<_> = diagrams.iter().map(|one| taken.fresh(&names::name(&one.name, "Interaction"), " ")).collect();
    let mut shared = Shared {
        output: ModelText::new(name),
        reading,
        variations: IndexMap::new(),
        observes: false,
        by_name,
        done: FxHashMap::default(),
    };
    let mut blocks = BTreeMap::new();
    let mut entries = Block::new();
    let mut roots: Vec<_> = (0..diagrams.len()).collect();
    roots.sort_by_key(|&index| included[index]);
    // What a diagram refers to is translated before it.
    let mut search = DfsPostOrder::empty(&references);
    for root in roots {
        let is_entry = !shared.done.contains_key(&root);
        search.move_to(root);
        while let Some(index) = search.next(&references) {
            let name = &names[index];
            let part = use_case(&mut shared, &diagrams[index], &sides[index]);
            if part.has_steps {
                let always_steps = part.always_steps && !part.leaves;
                shared.done.insert(index, Some(UseCase { name: name.clone(), always_steps }));
                blocks.insert(index, (format!("use case {name}"), part.block));
            } else {
                shared.done.insert(index, None);
                shared.reading.lose(diagrams[index].span, format!("`{name}` is left out: it has no step"));
            }
        }
        if is_entry && let Some(use_case) = &shared.done[&root] {
            entries.push(line(format!("do {}", use_case.name)));
        }
    }
    if blocks.is_empty() {
        return Err(no_steps(diagrams));
    }
    shared.output.blocks.extend(blocks.into_values());
    shared.add_session(entries);
    shared.declare_variations();
    shared.note_gaps();
    Ok(shared.output)
}

fn no_steps(diagrams: &[Diagram]) -> Diagnostic {
    let error = Diagnostic::error(diagrams[0].span, "no message passes between an actor and the system");
    if diagrams.iter().flat_map(Diagram::messages).any(|message| message.from != message.to) {
        error.help("name the lifelines under test with --system, and leave at least one out")
    } else {
        error.help("a step needs a message between two lifelines, and there is none")
    }
}

impl Shared<'_, '_> {
    /// `entries` has a `do` for each use case that no other includes. A single use case needs no session.
    fn add_session(&mut self, mut entries: Block) {
        if entries.len() > 1 {
            self.reading
                .decide(format!("a use runs one of the {} diagrams, each as likely as the next", entries.len()));
            entries = vec![either(entries.into_iter().map(|entry| (String::new(), vec![entry])))];
        }
        if self.output.blocks.len() > 1 {
            self.output.blocks.push(("session".into(), entries));
        }
    }

    /// Says what the model lacks to give useful tests.
    fn note_gaps(&mut self) {
        if !self.observes {
            self.reading
                .decide("the system never answers, so the tests check nothing; fewer lifelines in --system show more");
        }
        let empty = self.output.pools.iter().filter(|(_, values)| values.is_empty());
        let names: Vec<_> = empty.map(|(name, _)| format!("`{name}`")).collect();
        if !names.is_empty() {
            let pools = counted(names.len() as u64, "pool");
            let names = list(names, "and");
            self.reading.decide(format!("the diagrams give no values for {pools}, to be filled in: {names}"));
        }
    }
}

/// A step's text with only the name of each placeholder, which is what tells two steps apart.
fn without_sources(text: &str) -> String {
    let mut shape = String::new();
    for (index, part) in text.split(['{', '}']).enumerate() {
        let is_placeholder = index % 2 == 1;
        shape += if is_placeholder { part.split(' ').next().unwrap_or(part) } else { part };
    }
    shape
}

/// Whether a lifeline is that of set-up. In a test with lanes, each lane has its own.
fn is_given(name: &str) -> bool {
    name.strip_prefix(GIVEN).is_some_and(|rest| rest.is_empty() || rest.starts_with(" (lane "))
}

fn use_case(shared: &mut Shared, diagram: &Diagram, sides: &[Side]) -> Part {
    let acts = |lifeline: &usize| sides[*lifeline] == Side::Actor && !is_given(&diagram.lifelines[*lifeline].name);
    let messages = diagram.messages();
    let primary = messages.iter().find_map(|message| message.from.filter(acts));
    let mut translator = Translator {
        shared,
        diagram,
        sides,
        primary,
        locals: vec![],
        drawn: IndexSet::new(),
        loops: 0,
        addressees: FxHashMap::default(),
        requests: FxHashMap::default(),
    };
    let end = diagram.events.iter().rposition(|event| !matches!(event, Event::Finish)).map_or(0, |last| last + 1);
    let mut part = translator.events(&diagram.events[..end]);
    part.block.splice(..0, translator.locals);
    if part.has_steps {
        calls::attach(&mut part.block, shared.reading);
    }
    part
}

impl<'t> Translator<'t, '_, '_> {
    pub(super) fn events(&mut self, events: &'t [Event]) -> Part {
        let mut part = Part::default();
        for event in events {
            match event {
                Event::Message(message) => {
                    self.message(message, &mut part);
                    part.block.extend(self.calls(message).into_iter().map(|call| Statement::Call(call, message.span)));
                }
                Event::Fragment(fragment) => part.append(self.fragment(fragment)),
                Event::Use(name, span) => part.append(self.reference(name, *span)),
                Event::Heading(text) => part.block.push(Statement::Comment(text.clone())),
                Event::Covers(covered) => {
                    let ids: Vec<_> =
                        covered.iter().map(|(id, text)| self.shared.output.requirement(id, text)).collect();
                    part.block.extend(self.shared.output.covers(&ids));
                }
                Event::Finish => {
                    part.append(Part { block: vec![line("quit")], always_steps: true, leaves: true, has_steps: false });
                    break;
                }
            }
        }
        part
    }

    fn reference(&mut self, name: &str, span: Span) -> Part {
        let cause = match self.shared.by_name.get(&key(name)).map(|index| self.shared.done.get(index)) {
            Some(Some(Some(UseCase { name, always_steps }))) => {
                let block = vec![line(format!("do {name}"))];
                return Part { block, has_steps: true, always_steps: *always_steps, leaves: false };
            }
            Some(Some(None)) => "that diagram has no step",
            Some(None) => "a use case cannot include itself",
            None => "no diagram of that name was given",
        };
        self.shared.reading.lose(span, format!("`ref {name}` is left out: {cause}"));
        Part { block: vec![Statement::Comment(format!("ref {name}"))], ..Part::default() }
    }

    fn name(&self, end: Option<usize>) -> &'t str {
        end.map_or("User", |lifeline| &self.diagram.lifelines[lifeline].name)
    }

    fn is_system(&self, end: Option<usize>) -> bool {
        end.is_some_and(|lifeline| self.sides[lifeline] == Side::System)
    }

    /// The operations that a message names, and its own if it goes to the system.
    fn calls(&self, message: &Message) -> Vec<String> {
        let Message { from, to, label, reply, .. } = message;
        let mut calls = message.calls.clone();
        let is_call = !label.operation.is_empty() && !reply && (self.is_system(*from) || label.is_call);
        if is_call
            && self.is_system(*to)
            && let Some(receiver) = *to
        {
            let receiver = &self.diagram.lifelines[receiver];
            let class = names::type_name(receiver.class.as_ref().unwrap_or(&receiver.name));
            calls.push(format!("{class}.{}", names::identifier(&label.operation)));
        }
        calls
    }

    fn message(&mut self, message: &'t Message, part: &mut Part) {
        let Message { from, to, label, .. } = message;
        let [by_system, to_system] = [from, to].map(|end| self.is_system(*end));
        let answered = self.requests.get(&[*to, *from]).copied();
        let has_words = !label.operation.is_empty();
        if has_words && !message.reply {
            self.requests.insert([*from, *to], &label.operation);
        }
        if by_system == to_system {
            if !by_system && has_words {
                let [from, to] = [from, to].map(|end| self.name(*end));
                let words = format!("`{}` from `{from}` to `{to}`", label.operation);
                self.shared.reading.lose(message.span, format!("{words} is left out: the system takes no part in it"));
                part.block.push(Statement::Comment(format!("{from} to {to}: {}", label.operation)));
            }
            return;
        }
        let output = &mut self.shared.output;
        // An actor chooses afresh, and the system gives back what it was given.
        let mut fresh = IndexSet::new();
        let drawn = if by_system { &mut self.drawn } else { &mut fresh };
        let mut text = output.step_text(&label.for_step(by_system), by_system, drawn);
        self.drawn.extend(fresh);
        if text.is_empty() {
            let request = answered.map(|request| names::text(&request.replace(['{', '}'], "")));
            text = request.map_or("sends a message".into(), |request| format!("answers {request}"));
        }
        let mut step = Step { actor: SYSTEM.into(), text, ..Step::default() };
        let party = self.name(if by_system { *to } else { *from });
        let actor = if is_given(party) { GIVEN.into() } else { self.shared.output.actor(party) };
        if by_system {
            self.shared.observes = true;
            // Two steps may not differ in their addressee alone.
            if *self.addressees.entry(without_sources(&step.text)).or_insert(*to) != *to {
                step.text += &format!(" (to {})", actor.replace(['{', '}'], ""));
            }
            step.to = (*to != self.primary && !is_given(party)).then_some(actor);
            step.timers = message.timers.clone();
            step.severity = message.severity;
        } else {
            let Timers { takes, costs, .. } = message.timers.clone();
            step.timers = Timers { takes, costs, ..Timers::default() };
            step.actor = actor;
        }
        part.append(Part { block: vec![Statement::Step(step)], has_steps: true, always_steps: true, leaves: false });
    }
}
