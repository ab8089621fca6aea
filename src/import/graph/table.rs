//! A transition matrix or an edge list, as probabilities or counts. Each transition is a step.

use std::path::Path;

use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxHashMap;

use super::explore::Walks;
use super::table_rows::{Table, Transition, Unit};
use super::variables::Variables;
use super::write::STOP;
use super::{Arc, Graph, Node, ending, weights};
use crate::base::diagnostic::Diagnostic;
use crate::base::display::list;
use crate::base::input::Input;
use crate::base::number;
use crate::base::sheet::SheetError;
use crate::import::model_text::ModelText;
use crate::import::{Outcome, Reading, unreadable};

const STARTS: [&str; 5] = ["start", "enter", "begin", "entry", "init"];
const ENDS: [&str; 2] = ["exit", "end"];
/// A row of probabilities may miss 1 by this much, as rounding does.
const ROUNDING: f64 = 0.01 + 1e-9;
/// The faulty rows that an error names.
const NAMED: usize = 20;
const FORMS: &str = "an edge list has the columns `from`, `to` and `probability` or `count`; \
    a matrix has the states along its top and side";

pub(in crate::import) fn read(input: Input, reading: &mut Reading) -> Outcome<ModelText> {
    let path = input.path;
    reading.inputs.push(path.into());
    let table = Table::read(input).map_err(|error| match error {
        SheetError::Io(_) | SheetError::Workbook(_) => unreadable(path, error),
        _ => unreadable(path, error).help(FORMS),
    })?;
    if table.transitions.is_empty() {
        return Err(unreadable(path, "it holds no transition").help(FORMS));
    }
    let mut spellings = FxHashMap::default();
    for name in &table.states {
        if let Some(other) = spellings.insert(name.to_lowercase(), name) {
            reading.decide(format!("`{other}` and `{name}` are two states"));
        }
    }
    let mut graph = Graph::of(table.states);
    let rows = add_arcs(&mut graph, table.transitions);
    let scale = if reading.options.counts { Scale::Counts } else { Scale::guess(&graph, table.unit) };
    check_sums(&mut graph, &rows, scale, path, reading)?;
    choose_start(&mut graph, reading)?;
    open_ends(&mut graph);
    graph.name_silent_cycles(reading);

    let mut output = ModelText::new(&input.stem());
    output.identifiers.reserve(STOP);
    let mut variables = Variables::default();
    let walks = Walks::explore(&graph, &mut variables, reading.job)?;
    ending::finish(output, &graph, &variables, &walks, reading)
}

/// Transitions that differ only in their number become one arc. Gives the first row of each node.
fn add_arcs(graph: &mut Graph, transitions: Vec<Transition>) -> Vec<u64> {
    let mut rows = vec![0; graph.nodes.len()];
    let mut merged = IndexMap::<_, Arc>::new();
    for Transition { source, row, arc } in transitions.into_iter().rev() {
        rows[source] = row;
        let key = (source, arc.target, arc.visit.step.clone(), arc.visit.covers.clone(), arc.weight.is_some());
        let before = merged.swap_remove(&key).and_then(|same| same.weight).unwrap_or(0.0);
        merged.insert(key, Arc { weight: arc.weight.map(|weight| weight + before), ..arc });
    }
    for ((source, ..), arc) in merged.into_iter().rev() {
        graph.nodes[source].arcs.push(arc);
    }
    rows
}

fn total(node: &Node) -> f64 {
    node.arcs.iter().filter_map(|arc| arc.weight).sum()
}

/// What the numbers are taken to be.
#[derive(Clone, Copy, PartialEq)]
enum Scale {
    Counts,
    Percentages,
    Probabilities,
}

impl Scale {
    fn guess(graph: &Graph, unit: Unit) -> Scale {
        let totals: Vec<_> = graph.nodes.iter().filter(|node| !node.is_end()).map(total).collect();
        let near_100 = totals.iter().filter(|&total| (total / 100.0 - 1.0).abs() <= ROUNDING).count();
        let amounts = || graph.arcs().filter_map(|arc| arc.weight);
        let whole_numbers = amounts().all(|x| x.fract() == 0.0);
        let small = amounts().all(|x| x <= 1.0);
        let in_percent = !small && near_100 * 2 > totals.len();
        let are_counts = match unit {
            Unit::Probability => false,
            Unit::Count => whole_numbers || (!small && !in_percent),
            Unit::Unsaid => whole_numbers && !(in_percent && near_100 == totals.len()),
        };
        if are_counts {
            Scale::Counts
        } else if in_percent {
            Scale::Percentages
        } else {
            Scale::Probabilities
        }
    }
}

/// Names each row of probabilities that does not total 1, and makes probabilities of percentages.
fn check_sums(graph: &mut Graph, rows: &[u64], scale: Scale, path: &Path, reading: &mut Reading) -> Outcome<()> {
    let whole = if scale == Scale::Percentages { 100.0 } else { 1.0 };
    let mut faults = Vec::new();
    for (node, row) in graph.nodes.iter_mut().zip(rows).filter(|(node, _)| !node.is_end()) {
        let total = total(node);
        let has_rest = node.arcs.iter().any(|arc| arc.weight.is_none());
        if scale == Scale::Counts {
            if has_rest && total > 0.0 {
                faults.push(format!("row {row} (`{}`) has a transition without a count", node.name));
            }
            continue;
        }
        let fault = format!("row {row} (`{}`) totals {}, not {whole}", node.name, number::show(&weights::exact(total)));
        let excess = total / whole - 1.0;
        let is_wrong = if has_rest { excess > 0.0 } else { excess.abs() > ROUNDING };
        if is_wrong {
            faults.push(fault);
        } else if !has_rest && excess.abs() > 1e-9 {
            reading.lose(None, format!("{fault}, and is divided by that"));
        }
        for arc in &mut node.arcs {
            arc.weight = arc.weight.map(|weight| weight / whole);
        }
    }
    if faults.len() > NAMED {
        let more = faults.split_off(NAMED).len();
        faults.push(format!("{more} more rows"));
    }
    if !faults.is_empty() {
        let error = Diagnostic::general(format!("in `{}`, {}", path.display(), list(faults, "and")));
        return Err(error.help("correct the numbers, or add --counts to divide each row by its sum"));
    }
    reading.decide(match scale {
        Scale::Counts => "the numbers are counts",
        Scale::Percentages => "the numbers are percentages",
        Scale::Probabilities => "the numbers are probabilities",
    });
    Ok(())
}

fn is_called(node: &Node, names: &[&str]) -> bool {
    names.contains(&node.name.to_lowercase().trim_matches(|c: char| !c.is_alphanumeric()))
}

fn choose_start(graph: &mut Graph, reading: &mut Reading) -> Outcome<()> {
    let mut entered = IndexSet::new();
    for (from, node) in graph.nodes.iter().enumerate() {
        entered.extend(node.arcs.iter().map(|arc| arc.target).filter(|&to| to != from));
    }
    let candidates = || (0..graph.nodes.len()).filter(|&node| !graph.nodes[node].is_end());
    let (first, reason) = if let Some(name) = &reading.options.start {
        (graph.find(name, "--start")?[0], "as --start says")
    } else if let Some(node) = candidates().find(|&node| is_called(&graph.nodes[node], &STARTS)) {
        (node, "by its name")
    } else if let Some(node) = candidates().find(|node| !entered.contains(node)) {
        (node, "which nothing leads to; --start chooses otherwise")
    } else {
        (candidates().next().unwrap_or_default(), "the first state; --start chooses otherwise")
    };
    graph.entry.target = first;
    reading.decide(format!("a use begins at `{}`, {reason}", graph.nodes[first].name));
    Ok(())
}

/// A table closes its ends with a loop, or with an arc back to the start. Those arcs are removed.
fn open_ends(graph: &mut Graph) {
    let first = graph.entry.target;
    for (index, node) in graph.nodes.iter_mut().enumerate().filter(|(index, _)| *index != first) {
        let only_to = |target: usize| node.arcs.iter().all(|arc| arc.target == target);
        if only_to(index) || (only_to(first) && is_called(node, &ENDS)) {
            node.arcs.clear();
        }
    }
}
