//! The PRISM language: a DTMC with a label and a reward for each step, use case, named state and requirement.
//!
//! Lanes and severities have them too, and time and cost are rewards in seconds.
//! Its rewards and labels are on states, and the chain's marks on arcs. So `e` remembers what the latest arc passed.

use std::collections::BTreeMap;
use std::io::{self, Write};

use indexmap::{IndexMap, IndexSet};

use super::{View, one_line, probability};
use crate::chain::EXIT;
use crate::machine::Mark;
use crate::model::{FlowId, Model};

/// What one arc passes.
#[derive(Default, PartialEq, Eq, Hash)]
struct Event {
    marks: Vec<Mark>,
    /// That of its step, or 0.
    lane: u8,
}

pub(super) fn write(view: &View, out: &mut dyn Write) -> io::Result<()> {
    let View { model, chain, .. } = view;
    let mut events = IndexSet::from([Event::default()]);
    let event = |movement: &crate::chain::Move| {
        let counted = |mark: &&Mark| {
            use Mark::*;
            matches!(mark, Enter(_) | State(_) | Requirement(_) | Severity(_) | Takes(_) | Costs(_))
        };
        let mut marks: Vec<_> = chain.paths[movement.path as usize].iter().filter(counted).copied().collect();
        if let Some(label) = movement.label {
            marks.push(Mark::Step(chain.labels[label].step));
        }
        marks.sort();
        events.insert_full(Event { marks, lane: movement.label.map_or(0, |label| chain.labels[label].lane) }).0
    };
    let event_of: Vec<_> = chain.moves.iter().map(event).collect();
    let exit = chain.states();
    writeln!(out, "// The usage chain of {}.", one_line(&model.name))?;
    view.write_remarks("", out)?;
    writeln!(out, "//   R{{\"steps\"}}=? [ F \"exit\" ]     the mean length of a use")?;
    if model.has_time() {
        writeln!(out, "//   R{{\"time\"}}=? [ F \"exit\" ]      its mean time, in seconds")?;
    }
    writeln!(out, "//   R{{\"step_1\"}}=? [ F \"exit\" ]    a step's visits")?;
    writeln!(out, "//   P=? [ F \"step_1\" ]              its occurrence\ndtmc\n\nmodule usage")?;
    writeln!(out, "  s : [0..{exit}] init 0; // the state")?;
    writeln!(out, "  e : [0..{}] init 0; // what the latest arc passed\n", events.len())?;
    for state in view.states() {
        let mut merged = IndexMap::<_, f64>::new();
        for arc in chain.from(state) {
            let target = if arc.target == EXIT { exit } else { arc.target as usize };
            *merged.entry((target, event_of[chain.move_of(arc)])).or_default() += chain.probability(arc);
        }
        let updates: Vec<_> =
            merged.into_iter().map(|((s, e), p)| format!("{}:(s'={s})&(e'={e})", probability(p))).collect();
        writeln!(out, "  [] s={state} -> {};", updates.join(" + "))?;
    }
    writeln!(out, "  [] s={exit} -> (e'=0);\nendmodule\n\nlabel \"exit\" = s={exit} & e=0;\n\nrewards \"steps\"")?;
    for (event, Event { marks, .. }) in events.iter().enumerate() {
        if marks.iter().any(|mark| matches!(mark, Mark::Step(_))) {
            writeln!(out, "  e={event} : 1;")?;
        }
    }
    writeln!(out, "endrewards")?;
    if model.has_time() {
        write_seconds("time", |mark| if let Mark::Takes(time) = mark { time.get() } else { 0.0 }, &events, out)?;
        write_seconds("cost", |mark| if let Mark::Costs(time) = mark { time.get() } else { 0.0 }, &events, out)?;
    }
    write_labels(model, &events, out)
}

fn write_seconds(name: &str, of: fn(Mark) -> f64, events: &IndexSet<Event>, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "\nrewards \"{name}\"")?;
    for (event, Event { marks, .. }) in events.iter().enumerate() {
        let seconds: f64 = marks.iter().copied().map(of).sum();
        // The first keeps the structure from being empty.
        if seconds > 0.0 || event == 0 {
            writeln!(out, "  e={event} : {:?};", seconds.abs())?;
        }
    }
    writeln!(out, "endrewards")
}

/// A label and a reward for each mark, and for each lane.
fn write_labels(model: &Model, events: &IndexSet<Event>, out: &mut dyn Write) -> io::Result<()> {
    // For each mark, how often each event passes it.
    let mut passed = BTreeMap::<Mark, BTreeMap<usize, usize>>::new();
    let mut lanes = BTreeMap::<u8, BTreeMap<usize, usize>>::new();
    for (event, Event { marks, lane }) in events.iter().enumerate() {
        if *lane > 0 {
            lanes.entry(*lane).or_default().insert(event, 1);
        }
        for &mark in marks {
            *passed.entry(mark).or_default().entry(event).or_default() += 1;
        }
    }
    let marks = passed.into_iter().filter_map(|(mark, events)| Some((describe(model, mark)?, events)));
    let lanes =
        lanes.into_iter().map(|(lane, events)| ((format!("lane_{lane}"), format!("a step in lane {lane}")), events));
    for ((name, meaning), events) in marks.chain(lanes) {
        let any: Vec<_> = events.keys().map(|event| format!("e={event}")).collect();
        let each: Vec<_> = events.iter().map(|(event, times)| format!("e={event} : {times};")).collect();
        writeln!(out, "\n// {}\nlabel \"{name}\" = {};", one_line(&meaning), any.join(" | "))?;
        writeln!(out, "rewards \"{name}\" {} endrewards", each.join(" "))?;
    }
    Ok(())
}

/// The name of a mark's label, and what it means.
fn describe(model: &Model, mark: Mark) -> Option<(String, String)> {
    let flow = |flow: FlowId| &model.flows[flow].name;
    let name = |kind: &str, index: usize| format!("{kind}_{}", index + 1);
    Some(match mark {
        Mark::Step(id) => {
            (name("step", id.index()), format!("{}: {}", flow(model.steps[id].flow), model.step_name(id)))
        }
        Mark::Enter(id) => (name("use_case", id.index()), flow(id).clone()),
        Mark::State(id) => {
            (name("state", id.index()), format!("{}: {}", flow(model.states[id].flow), model.states[id].name))
        }
        Mark::Requirement(id) => (name("requirement", id.index()), model.requirements[id].id.clone()),
        Mark::Severity(level) => (level.name().into(), format!("a step of severity {} or worse", level.name())),
        _ => return None,
    })
}
