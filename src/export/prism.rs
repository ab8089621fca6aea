//! The PRISM language: a DTMC with a label and a reward for each step, use case, named state and requirement.
//!
//! Its rewards and labels are on states, and the chain's marks on arcs. So `e` remembers what the latest arc passed.

use std::collections::BTreeMap;
use std::io::{self, Write};

use indexmap::{IndexMap, IndexSet};

use super::{View, one_line, probability};
use crate::chain::EXIT;
use crate::machine::Mark;
use crate::model::{FlowId, Model};

pub(super) fn write(view: &View, out: &mut dyn Write) -> io::Result<()> {
    let View { model, chain, .. } = view;
    let mut events = IndexSet::from([vec![]]);
    let event = |movement: &crate::chain::Move| {
        let counted = |mark: &&Mark| matches!(mark, Mark::Enter(_) | Mark::State(_) | Mark::Requirement(_));
        let mut marks: Vec<_> = chain.paths[movement.path as usize].iter().filter(counted).copied().collect();
        if let Some(label) = movement.label {
            marks.push(Mark::Step(chain.labels[label].step));
        }
        marks.sort();
        events.insert_full(marks).0
    };
    let event_of: Vec<_> = chain.moves.iter().map(event).collect();
    let exit = chain.states();
    writeln!(out, "// The usage chain of {}.", one_line(&model.name))?;
    view.write_remarks("", out)?;
    writeln!(out, "//   R{{\"steps\"}}=? [ F \"exit\" ]     the mean length of a use")?;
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
    for (event, marks) in events.iter().enumerate() {
        if marks.iter().any(|mark| matches!(mark, Mark::Step(_))) {
            writeln!(out, "  e={event} : 1;")?;
        }
    }
    writeln!(out, "endrewards")?;
    write_labels(model, &events, out)
}

/// A label and a reward for each mark. An event is the marks that one arc passes.
fn write_labels(model: &Model, events: &IndexSet<Vec<Mark>>, out: &mut dyn Write) -> io::Result<()> {
    // For each mark, how often each event passes it.
    let mut passed = BTreeMap::<Mark, BTreeMap<usize, usize>>::new();
    for (event, marks) in events.iter().enumerate() {
        for &mark in marks {
            *passed.entry(mark).or_default().entry(event).or_default() += 1;
        }
    }
    for (mark, events) in passed {
        let Some((name, meaning)) = describe(model, mark) else { continue };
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
        _ => return None,
    })
}
