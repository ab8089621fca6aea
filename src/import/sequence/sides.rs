//! Which lifelines are the system under test, and which the test plays.

use indexmap::{IndexMap, IndexSet};

use super::{Diagram, Lifeline, Message, Side};
use crate::base::diagnostic::Diagnostic;
use crate::base::display::list;
use crate::import::{Outcome, Reading};

impl Lifeline {
    fn names(&self) -> impl Iterator<Item = &str> {
        [Some(&self.name), self.alias.as_ref(), self.class.as_ref(), self.group.as_ref()]
            .into_iter()
            .flatten()
            .map(|name| &**name)
    }

    fn answers_to(&self, wanted: &str) -> bool {
        self.names().any(|name| name.to_lowercase() == wanted.trim().to_lowercase())
    }
}

/// The side of each lifeline of each diagram. `included` marks the diagrams that another refers to.
pub(super) fn assign(diagrams: &[Diagram], included: &[bool], reading: &mut Reading) -> Outcome<Vec<Vec<Side>>> {
    let system = &reading.options.system;
    check_named(diagrams, system)?;
    let mut sides = vec![vec![]; diagrams.len()];
    let mut settled: IndexMap<&str, Side> = IndexMap::new();
    let mut reasons: IndexMap<String, IndexSet<&str>> = IndexMap::new();
    // The larger diagrams come first, so that their parts can follow them.
    let mut order: Vec<_> = (0..diagrams.len()).collect();
    order.sort_by_key(|&index| included[index]);
    for index in order {
        let lifelines = &diagrams[index].lifelines;
        let named = |lifeline: &Lifeline| system.iter().any(|wanted| lifeline.answers_to(wanted));
        // A part of a larger diagram keeps that one's sides.
        let inherited = included[index] && lifelines.iter().any(|lifeline| settled.contains_key(&*lifeline.name));
        let (is_system, reason): (Vec<bool>, _) = if lifelines.iter().any(named) || (inherited && !system.is_empty()) {
            (lifelines.iter().map(named).collect(), None)
        } else if inherited {
            let side = |lifeline: &Lifeline| settled.get(&*lifeline.name).copied().or(lifeline.side);
            (lifelines.iter().map(|lifeline| side(lifeline) != Some(Side::Actor)).collect(), None)
        } else {
            let Guess { is_system, reason } = guess(&diagrams[index]);
            (is_system, Some(reason))
        };
        sides[index] = is_system.iter().map(|&is| if is { Side::System } else { Side::Actor }).collect();
        for (lifeline, &side) in lifelines.iter().zip(&sides[index]) {
            settled.entry(&lifeline.name).or_insert(side);
            if side == Side::System
                && let Some(reason) = &reason
            {
                reasons.entry(reason.clone()).or_default().insert(&lifeline.name);
            }
        }
    }
    for (reason, names) in reasons {
        let names = list(names.iter().map(|name| format!("`{name}`")), "and");
        reading.decide(format!("the system under test is {names}, since {reason}; --system chooses otherwise"));
    }
    Ok(sides)
}

/// Refuses a name of `--system` that no lifeline has.
fn check_named(diagrams: &[Diagram], system: &[String]) -> Outcome<()> {
    let all = || diagrams.iter().flat_map(|diagram| &diagram.lifelines);
    if let Some(unknown) = system.iter().find(|wanted| !all().any(|lifeline| lifeline.answers_to(wanted))) {
        let known: IndexSet<_> = all().map(|lifeline| format!("`{}`", lifeline.name)).collect();
        let error = Diagnostic::general(format!("there is no lifeline `{unknown}` (--system)"));
        return Err(error.suggest(
            unknown,
            all().flat_map(Lifeline::names),
            format!("choose among {}", list(known, "and")),
        ));
    }
    Ok(())
}

/// Which lifelines a rule takes for the system, and why.
struct Guess {
    is_system: Vec<bool>,
    reason: String,
}

impl Guess {
    fn new(lifelines: &[Lifeline], is_system: impl Fn(&Lifeline) -> bool, reason: &str) -> Guess {
        Guess { is_system: lifelines.iter().map(is_system).collect(), reason: reason.into() }
    }

    fn is_crossed_by(&self, message: &Message) -> bool {
        let inside = |end: Option<usize>| end.is_some_and(|lifeline| self.is_system[lifeline]);
        inside(message.from) != inside(message.to)
    }
}

/// By the first rule under which some message crosses the system's border.
fn guess(diagram: &Diagram) -> Guess {
    let lifelines = &diagram.lifelines;
    let messages = diagram.messages();
    let is_no_actor = |lifeline: &Lifeline| lifeline.side != Some(Side::Actor);
    let is_named_so = |one: &Lifeline| is_no_actor(one) && (one.answers_to("system") || one.answers_to("sut"));
    let mut guesses = vec![
        Guess::new(lifelines, |lifeline| lifeline.side == Some(Side::System), "it is marked «SUT»"),
        Guess::new(lifelines, is_named_so, "that is its name"),
    ];
    if !lifelines.iter().all(is_no_actor) {
        guesses.push(Guess::new(lifelines, is_no_actor, "the other lifelines are actors"));
    }
    if messages.first().is_some_and(|first| first.from.is_none()) {
        guesses.push(Guess::new(lifelines, is_no_actor, "the first message comes from outside"));
    }
    if let Some(first) = messages.iter().filter(|message| message.from != message.to).find_map(|message| message.from) {
        let first = &lifelines[first];
        let reason = format!("`{}` sends the first message", first.name);
        let in_its_box = |other: &Lifeline| first.group.is_some() && other.group == first.group;
        guesses.push(Guess::new(lifelines, |other| other.name != first.name && !in_its_box(other), &reason));
        guesses.push(Guess::new(lifelines, |other| other.name != first.name, &reason));
    }
    let crossed = guesses.into_iter().find(|guess| messages.iter().any(|message| guess.is_crossed_by(message)));
    crossed.unwrap_or_else(|| Guess::new(lifelines, is_no_actor, "nothing else is drawn"))
}
