//! Where a use ends, for a model that only says how to walk.

use std::collections::BTreeSet;

use super::Graph;
use super::explore::Walks;
use super::variables::Variables;
use super::write::Writer;
use crate::analysis::Usage;
use crate::base::display::{self, list};
use crate::base::job::Job;
use crate::import::model_text::{ModelText, remarked};
use crate::import::{Options, Outcome, Reading};
use crate::machine::Binding;
use crate::study::Study;

/// The param that holds the chance to stop.
pub const STOP: &str = "stop";
const DEFAULT_LENGTH: u64 = 100;
const TRIALS: usize = 12;

/// A use also ends at any node that nothing leaves.
#[derive(Default)]
pub struct Ending {
    /// At the first node, it ends on coming back.
    pub at: BTreeSet<usize>,
    pub by_chance: bool,
}

/// Decides how uses end, says so, and writes the session.
pub fn finish(
    mut outline: ModelText,
    (graph, variables, walks): (&Graph, &Variables, &Walks),
    options: &Options,
    job: &Job,
    reading: &mut Reading,
) -> Outcome<ModelText> {
    let named = |nodes: &mut dyn Iterator<Item = usize>| {
        list(nodes.map(|node| format!("`{}`", graph.nodes[node].name)).collect::<indexmap::IndexSet<_>>(), "or")
    };
    let (mut ending, mut length, first) = (Ending::default(), options.mean_length, graph.entry.target);
    for name in &options.end_at {
        ending.at.extend(graph.find(name, "--end-at")?);
    }
    let reached = walks.nodes();
    let ends: Vec<_> =
        reached.iter().copied().filter(|&node| graph.nodes[node].is_end() || ending.at.contains(&node)).collect();
    let mut ways: Vec<_> =
        (!ends.is_empty()).then(|| format!("at {}", named(&mut ends.iter().copied()))).into_iter().collect();
    let mut advice = String::new();
    if length.is_none() && ending.at.is_empty() && (ends.is_empty() || !walks.all_end(None)) {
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
    let flow = Writer { graph, variables, ending: &ending, outline: &mut outline, leave: "quit" }.flow();
    outline.blocks.push(("session".into(), flow));
    if let Some(length) = length {
        let mean = calibrate(&mut outline, graph, length as f64, job).unwrap_or(length as f64);
        let missed = (mean / length as f64 - 1.0).abs() > 1e-3;
        let shown = if missed { display::number(mean) } else { display::count(length) };
        ways.push(format!("by chance, after {shown} steps on average"));
        if missed {
            reading
                .lose(None, format!("no chance to stop gives this model a mean length of {}", display::count(length)));
        }
    }
    reading.decide(format!("a use ends {}{advice}", ways.join(", or ")));
    let unreached: Vec<_> = (0..graph.nodes.len()).filter(|node| !reached.contains(node)).collect();
    if !unreached.is_empty() {
        let more = if unreached.len() > 8 { format!(", nor {} more", unreached.len() - 8) } else { String::new() };
        reading.decide(format!("no walk reaches {}{more}", named(&mut unreached.into_iter().take(8))));
    }
    Ok(outline)
}

/// Declares the chance to stop that gives the `wanted` mean length, and gives the mean that it has.
///
/// Where every round takes r steps, the mean is linear in the rounds, 1/stop. Ends, jumps and unnamed elements bend
/// that line, so it is followed by secants through the model's own analysis.
fn calibrate(outline: &mut ModelText, graph: &Graph, wanted: f64, job: &Job) -> Option<f64> {
    let first = &graph.nodes[graph.entry.target];
    let opening = [&graph.entry.visit, &first.visit].iter().filter(|visit| visit.step.is_some()).count().max(1) as f64;
    let per_round = if graph.nodes.iter().any(|node| node.visit.step.is_some()) { 2.0 } else { 1.0 };
    outline.declarations.insert(0, vec![]);
    let mut mean = |rounds: f64| {
        let rounds = crate::base::number::show(&crate::base::number::parse(&format!("{rounds:.8e}"))?);
        outline.declarations[0] =
            vec![remarked(&format!("param {STOP} = 1 / {rounds}"), "the chance that a use ends at a state")];
        let study = Study::parse(&outline.to_string()).ok()?;
        let (chain, _) = study.chain(&study.machine(&Binding::default()).ok()?, job).ok()?;
        Some(Usage::solve(&chain, |_| false, job).ok()?.mean.estimate())
    };
    let guess = ((wanted - opening) / per_round + 1.0).max(1.0);
    let (mut rounds, mut found, mut slope) = (guess, mean(guess)?, per_round);
    for _ in 0..TRIALS {
        let next = (rounds + (wanted - found) / slope).max(1.0);
        if (found / wanted - 1.0).abs() < 1e-8 || next >= 1e15 || next == rounds {
            break;
        }
        let before = std::mem::replace(&mut found, mean(next)?);
        (slope, rounds) = ((found - before) / (next - rounds), next);
    }
    if (found / wanted - 1.0).abs() < 1e-3 { Some(found) } else { mean(guess) }
}
