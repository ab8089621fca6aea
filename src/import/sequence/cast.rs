//! Which lifelines are the system under test, and which the test plays.

use indexmap::{IndexMap, IndexSet};

use super::{Diagram, Lifeline, Side};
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
pub fn sides(
    diagrams: &[Diagram],
    included: &[bool],
    system: &[String],
    reading: &mut Reading,
) -> Outcome<Vec<Vec<Side>>> {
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
    let mut sides = vec![vec![]; diagrams.len()];
    let mut settled: IndexMap<&str, Side> = IndexMap::new();
    let mut reasons: IndexMap<String, IndexSet<&str>> = IndexMap::new();
    let mut order: Vec<_> = (0..diagrams.len()).collect();
    order.sort_by_key(|&index| included[index]);
    for index in order {
        let lifelines = &diagrams[index].lifelines;
        let named = |lifeline: &Lifeline| system.iter().any(|wanted| lifeline.answers_to(wanted));
        // A part of a larger diagram keeps that one's cast.
        let inherited = included[index] && lifelines.iter().any(|lifeline| settled.contains_key(&*lifeline.name));
        let (is_system, reason): (Vec<bool>, _) = if lifelines.iter().any(named) || (inherited && !system.is_empty()) {
            (lifelines.iter().map(named).collect(), None)
        } else if inherited {
            let side = |lifeline: &Lifeline| settled.get(&*lifeline.name).copied().or(lifeline.side);
            (lifelines.iter().map(|lifeline| side(lifeline) != Some(Side::Actor)).collect(), None)
        } else {
            let (is_system, reason) = choose(&diagrams[index]);
            (is_system, Some(reason))
        };
        sides[index] = is_system.iter().map(|&is| if is { Side::System } else { Side::Actor }).collect();
        for (lifeline, &side) in lifelines.iter().zip(&sides[index]) {
            settled.entry(&lifeline.name).or_insert(side);
            if let Some(reason) = reason.as_ref().filter(|_| side == Side::System) {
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

/// The first rule under which some message crosses the system's border.
fn choose(diagram: &Diagram) -> (Vec<bool>, String) {
    let (lifelines, messages) = (&diagram.lifelines, diagram.messages());
    let those = |test: &dyn Fn(&Lifeline) -> bool| lifelines.iter().map(test).collect::<Vec<_>>();
    let is_actor = |lifeline: &Lifeline| lifeline.side == Some(Side::Actor);
    let mut rules = vec![
        (those(&|lifeline| lifeline.side == Some(Side::System)), "it is marked «SUT»".to_string()),
        (
            those(&|one| !is_actor(one) && (one.answers_to("system") || one.answers_to("sut"))),
            "that is its name".into(),
        ),
    ];
    if lifelines.iter().any(is_actor) {
        rules.push((those(&|lifeline| !is_actor(lifeline)), "the other lifelines are actors".into()));
    }
    if messages.first().is_some_and(|first| first.from.is_none()) {
        rules.push((those(&|lifeline| !is_actor(lifeline)), "the first message comes from outside".into()));
    }
    let first = messages.iter().find_map(|message| message.from.filter(|_| message.from != message.to));
    if let Some(first) = first.map(|first| &lifelines[first]) {
        let reason = format!("`{}` sends the first message", first.name);
        let beside = |other: &Lifeline| first.group.is_some() && other.group == first.group;
        rules.push((those(&|other| other.name != first.name && !beside(other)), reason.clone()));
        rules.push((those(&|other| other.name != first.name), reason));
    }
    let crossed = |(is_system, _): &(Vec<bool>, String)| {
        let inside = |end: Option<usize>| end.is_some_and(|lifeline| is_system[lifeline]);
        messages.iter().any(|message| inside(message.from) != inside(message.to))
    };
    rules
        .into_iter()
        .find(crossed)
        .unwrap_or_else(|| (those(&|lifeline| !is_actor(lifeline)), "nothing else is drawn".into()))
}
