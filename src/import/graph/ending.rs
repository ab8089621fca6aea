//! Where a use ends, for a model that only says how to walk.

use std::collections::BTreeSet;

use indexmap::IndexSet;

use super::Graph;
use super::explore::Walks;
use super::variables::Variables;
use super::write::{Ending, STOP, Writer};
use crate::analysis::Usage;
use crate::base::display::{self, list};
use crate::base::number;
use crate::import::model_text::{ModelText, remarked};
use crate::import::{Outcome, Reading};
use crate::machine::Binding;
use crate::study::Study;

const DEFAULT_LENGTH: u64 = 100;
const TRIALS: usize = 12;
/// The unreached nodes that a note names.
const NAMED: usize = 8;

/// Decides how uses end, says so, and writes the session.
pub(super) fn finish(
    mut output: ModelText,
    graph: &Graph,
    variables: &Variables,
    walks: &Walks,
    reading: &mut Reading,
) -> Outcome<ModelText> {
    let mut ending = Ending::default();
    for name in &reading.options.end_at {
        ending.at.extend(graph.find(name, "--end-at")?);
    }
    let reached = walks.nodes();
    let ends: Vec<_> =
        reached.iter().copied().filter(|&node| graph.nodes[node].is_end() || ending.at.contains(&node)).collect();
    let mut ways = Vec::new();
    if !ends.is_empty() {
        ways.push(format!("at {}", any_of(graph, &ends)));
    }
    let mut length = reading.options.mean_length;
    let mut advice = String::new();
    if length.is_none() && ending.at.is_empty() && (ends.is_empty() || !walks.all_end(None)) {
        let first = graph.entry.target;
        if walks.all_end(Some(first)) {
            ending.at.insert(first);
            ways.push(format!("on coming back to `{}`", graph.nodes[first].name));
        } else {
            length = Some(DEFAULT_LENGTH);
            advice = format!(", since some walks can neither end nor come back to `{}`", graph.nodes[first].name);
        }
        advice += "; --end-at and --mean-length choose otherwise";
    }
    ending.by_chance = length.is_some();
    let flow = Writer { graph, variables, ending: &ending, output: &mut output, leave: "quit" }.flow();
    output.blocks.push(("session".into(), flow));
    if let Some(length) = length {
        let mean = calibrate(&mut output, graph, length as f64, reading).unwrap_or(length as f64);
        let mut shown = display::count(length);
        if (mean / length as f64 - 1.0).abs() > 1e-3 {
            reading.lose(None, format!("no chance to stop gives this model a mean length of {shown}"));
            shown = display::number(mean);
        }
        ways.push(format!("by chance, after {shown} steps on average"));
    }
    reading.decide(format!("a use ends {}{advice}", ways.join(", or ")));
    note_unreached(graph, &reached, reading);
    Ok(output)
}

fn any_of(graph: &Graph, nodes: &[usize]) -> String {
    let names: IndexSet<_> = nodes.iter().map(|&node| format!("`{}`", graph.nodes[node].name)).collect();
    list(names, "or")
}

fn note_unreached(graph: &Graph, reached: &BTreeSet<usize>, reading: &mut Reading) {
    let unreached: Vec<_> = (0..graph.nodes.len()).filter(|node| !reached.contains(node)).collect();
    if unreached.len() > NAMED {
        let more = unreached.len() - NAMED;
        reading.decide(format!("no walk reaches {}, nor {more} more", any_of(graph, &unreached[..NAMED])));
    } else if !unreached.is_empty() {
        reading.decide(format!("no walk reaches {}", any_of(graph, &unreached)));
    }
}

/// Declares the chance to stop that gives the `wanted` mean length, and gives the mean that it has.
///
/// Where every round takes r steps, the mean is linear in the rounds, 1/stop. Ends, jumps and unnamed elements bend
/// that line, so it is followed by secants through the model's own analysis.
fn calibrate(output: &mut ModelText, graph: &Graph, wanted: f64, reading: &Reading) -> Option<f64> {
    let first = &graph.nodes[graph.entry.target];
    let opening = [&graph.entry.visit, &first.visit].iter().filter(|visit| !visit.is_silent()).count().max(1) as f64;
    let per_round = if graph.nodes.iter().all(|node| node.visit.is_silent()) { 1.0 } else { 2.0 };
    let guess = ((wanted - opening) / per_round + 1.0).max(1.0);
    output.declarations.insert(0, vec![]);

    let mut rounds = guess;
    let mut mean = try_rounds(output, rounds, reading)?;
    let mut slope = per_round;
    for _ in 0..TRIALS {
        let next_rounds = (rounds + (wanted - mean) / slope).max(1.0);
        if (mean / wanted - 1.0).abs() < 1e-8 || next_rounds >= 1e15 || next_rounds == rounds {
            break;
        }
        let next_mean = try_rounds(output, next_rounds, reading)?;
        slope = (next_mean - mean) / (next_rounds - rounds);
        rounds = next_rounds;
        mean = next_mean;
    }
    if (mean / wanted - 1.0).abs() < 1e-3 { Some(mean) } else { try_rounds(output, guess, reading) }
}

/// Declares one stop in so many rounds, and gives the model's mean length if it can be solved.
fn try_rounds(output: &mut ModelText, rounds: f64, reading: &Reading) -> Option<f64> {
    let rounds = number::show(&number::parse(&format!("{rounds:.8e}"))?);
    output.declarations[0] =
        vec![remarked(&format!("param {STOP} = 1 / {rounds}"), "the chance that a use ends at a state")];
    if !reading.may_solve {
        return None;
    }
    let study = Study::parse(&output.to_string()).ok()?;
    let (chain, _) = study.chain(&study.machine(&Binding::default()).ok()?, reading.job).ok()?;
    Some(Usage::solve(&chain, |_| false, reading.job).ok()?.mean.estimate())
}
