//! Diagrams into use cases: a message across the system's border is a step, and one inside it is a call.

use indexmap::{IndexMap, IndexSet};
use petgraph::graphmap::DiGraphMap;
use petgraph::visit::DfsPostOrder;
use rustc_hash::FxHashMap;

use super::{Diagram, Event, Message, Side, calls, cast, walk};
use crate::base::diagnostic::{Diagnostic, Span};
use crate::base::display::{counted, list};
use crate::import::model_text::{Block, ModelText, Statement, Step, either, line};
use crate::import::names::{self, Names};
use crate::import::{Options, Outcome, Reading};
use crate::syntax::{GIVEN, SYSTEM};

/// Statements, and what a walk through them can do.
#[derive(Default)]
pub struct Part {
    pub block: Block,
    pub has_steps: bool,
    /// Every walk that gets to its end has taken a step.
    pub always_steps: bool,
    /// Some walk jumps out of it.
    pub leaves: bool,
}

impl Part {
    pub fn append(&mut self, next: Part) {
        self.block.extend(next.block);
        self.has_steps |= next.has_steps;
        self.always_steps |= next.always_steps;
        self.leaves |= next.leaves;
    }
}

/// What the use cases of one model share.
pub struct Shared<'r> {
    pub outline: ModelText,
    pub reading: &'r mut Reading,
    /// Each variation's variants.
    pub variations: IndexMap<String, IndexSet<String>>,
    /// Whether there is a System step.
    observes: bool,
    by_name: FxHashMap<String, usize>,
    /// Of each diagram that is done: its use case if it has steps, and whether it always takes one.
    done: FxHashMap<usize, Option<(String, bool)>>,
}

/// The writer of one use case.
pub struct Translator<'t, 'r> {
    pub shared: &'t mut Shared<'r>,
    diagram: &'t Diagram,
    sides: &'t [Side],
    /// The actor whom the system answers unless a step says otherwise.
    primary: Option<usize>,
    pub locals: Block,
    pub drawn: IndexSet<String>,
    pub loops: usize,
    addressees: FxHashMap<String, Option<usize>>,
    /// The latest request between each two lifelines, which an arrow without words answers.
    pub requests: FxHashMap<[Option<usize>; 2], &'t str>,
}

fn key(name: &str) -> String {
    let name = name.trim().trim_start_matches("sd ");
    name.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

pub fn outline(name: &str, diagrams: &[Diagram], options: &Options, reading: &mut Reading) -> Outcome<ModelText> {
    let by_name: FxHashMap<_, _> =
        diagrams.iter().enumerate().rev().map(|(index, one)| (key(&one.name), index)).collect();
    let mut references = DiGraphMap::<usize, ()>::new();
    for (index, diagram) in diagrams.iter().enumerate() {
        references.add_node(index);
        walk(&diagram.events, &mut |event| {
            if let Event::Use(name, _) = event
                && let Some(&other) = by_name.get(&key(name)).filter(|&&other| other != index)
            {
                references.add_edge(index, other, ());
            }
        });
    }
    let is_included = |index| references.neighbors_directed(index, petgraph::Incoming).next().is_some();
    let included: Vec<_> = (0..diagrams.len()).map(is_included).collect();
    let sides = cast::sides(diagrams, &included, &options.system, reading)?;

    let (outline, done) = (ModelText::new(name), FxHashMap::default());
    let mut shared = Shared { outline, reading, variations: IndexMap::new(), observes: false, by_name, done };
    let (mut use_cases, mut blocks, mut entries) = (Names::default(), Vec::new(), Vec::new());
    use_cases.fresh("session".into(), ' ');
    let names: Vec<_> =
        diagrams.iter().map(|one| use_cases.fresh(names::name(&one.name, "Interaction"), ' ')).collect();
    let mut roots: Vec<_> = (0..diagrams.len()).collect();
    roots.sort_by_key(|&index| included[index]);
    // What a diagram refers to is written before it.
    let mut search = DfsPostOrder::empty(&references);
    for root in roots {
        let is_entry = !shared.done.contains_key(&root);
        search.move_to(root);
        while let Some(index) = search.next(&references) {
            let part = use_case(&mut shared, &diagrams[index], &sides[index]);
            shared
                .done
                .insert(index, part.has_steps.then(|| (names[index].clone(), part.always_steps && !part.leaves)));
            if part.has_steps {
                blocks.push((index, (format!("use case {}", names[index]), part.block)))
            } else {
                shared.reading.lose(diagrams[index].span, format!("`{}` is left out: it has no step", names[index]))
            }
        }
        entries.extend(shared.done[&root].as_ref().filter(|_| is_entry).map(|(name, _)| line(format!("do {name}"))));
    }
    if blocks.is_empty() {
        let error = Diagnostic::error(diagrams[0].span, "no message passes between an actor and the system");
        return Err(if diagrams.iter().any(|diagram| diagram.messages().iter().any(|one| one.from != one.to)) {
            error.help("name the lifelines under test with --system, and leave at least one out")
        } else {
            error.help("a step needs a message between two lifelines, and there is none")
        });
    }
    blocks.sort_by_key(|(index, _)| *index);
    shared.outline.blocks.extend(blocks.into_iter().map(|(_, block)| block));
    if entries.len() > 1 {
        shared.reading.decide(format!("a use runs one of the {} diagrams, each as likely as the next", entries.len()));
        entries = vec![either(entries.into_iter().map(|entry| (String::new(), vec![entry])))];
    }
    if shared.outline.blocks.len() > 1 {
        shared.outline.blocks.push(("session".into(), entries));
    }
    shared.declare_variations();
    if !shared.observes {
        shared
            .reading
            .decide("the system never answers, so the tests check nothing; fewer lifelines in --system show more");
    }
    let empty: Vec<_> =
        shared.outline.pools.iter().filter(|(_, values)| values.is_empty()).map(|(name, _)| name).collect();
    if !empty.is_empty() {
        let (count, names) =
            (counted(empty.len() as u64, "pool"), list(empty.iter().map(|name| format!("`{name}`")), "and"));
        shared.reading.decide(format!("the diagrams give no values for {count}, to be filled in: {names}"));
    }
    Ok(shared.outline)
}

fn use_case(shared: &mut Shared, diagram: &Diagram, sides: &[Side]) -> Part {
    let acts = |lifeline: &usize| sides[*lifeline] == Side::Actor && diagram.lifelines[*lifeline].name != GIVEN;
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

impl<'t> Translator<'t, '_> {
    pub fn events(&mut self, events: &'t [Event]) -> Part {
        let mut part = Part::default();
        for event in events {
            match event {
                Event::Message(message) => {
                    self.message(message, &mut part);
                    part.block.extend(self.calls(message).map(|call| Statement::Call(call, message.span)));
                }
                Event::Fragment(fragment) => part.append(self.fragment(fragment)),
                Event::Use(name, span) => part.append(self.reference(name, *span)),
                Event::Heading(text) => part.block.push(Statement::Comment(text.clone())),
                Event::Covers(covered) => {
                    let ids: Vec<_> =
                        covered.iter().map(|(id, text)| self.shared.outline.requirement(id, text)).collect();
                    part.block.extend(self.shared.outline.covers(&ids));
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
            Some(Some(Some((name, always_steps)))) => {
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

    fn calls(&self, message: &Message) -> impl Iterator<Item = String> {
        let Message { from, to, label, reply, .. } = message;
        let is_call = !label.operation.is_empty() && !reply && (self.is_system(*from) || label.is_call);
        let own = to.filter(|_| is_call && self.is_system(*to)).map(|receiver| {
            let receiver = &self.diagram.lifelines[receiver];
            let class = names::type_name(receiver.class.as_ref().unwrap_or(&receiver.name));
            format!("{class}.{}", names::identifier(&label.operation))
        });
        message.calls.iter().cloned().chain(own)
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
                let (from, to) = (self.name(*from), self.name(*to));
                let words = format!("`{}` from `{from}` to `{to}`", label.operation);
                self.shared.reading.lose(message.span, format!("{words} is left out: the system takes no part in it"));
                part.block.push(Statement::Comment(format!("{from} to {to}: {}", label.operation)));
            }
            return;
        }
        let outline = &mut self.shared.outline;
        // An actor chooses afresh, and the system gives back what it was given.
        let mut fresh = IndexSet::new();
        let drawn = if by_system { &mut self.drawn } else { &mut fresh };
        let mut text = outline.step_text(&label.for_step(by_system), by_system, drawn);
        self.drawn.extend(fresh);
        if text.is_empty() {
            let request = answered.map(|request| names::text(&request.replace(['{', '}'], "")));
            text = request.map_or("sends a message".into(), |request| format!("answers {request}"));
        }
        let mut step = Step { actor: SYSTEM.into(), text, ..Step::default() };
        let party = self.name(if by_system { *to } else { *from });
        let actor = if party == GIVEN { GIVEN.into() } else { self.shared.outline.actor(party) };
        if by_system {
            self.shared.observes = true;
            // Two steps may not differ in their addressee alone.
            let shape = step.text.split(['{', '}']).enumerate();
            let shape = shape
                .map(|(index, part)| if index % 2 == 0 { part } else { part.split(' ').next().unwrap_or(part) })
                .collect();
            if *self.addressees.entry(shape).or_insert(*to) != *to {
                step.text += &format!(" (to {})", actor.replace(['{', '}'], ""));
            }
            step.to = (*to != self.primary && party != GIVEN).then_some(actor);
            step.within = message.within.clone();
        } else {
            step.actor = actor;
        }
        part.append(Part { block: vec![Statement::Step(step)], has_steps: true, always_steps: true, leaves: false });
    }
}
