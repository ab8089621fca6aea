//! A transition matrix or an edge list, as probabilities or counts. Each transition is a step.

use std::path::Path;

use indexmap::IndexSet;

use super::ending::{self, STOP};
use super::explore::Walks;
use super::variables::Variables;
use super::{Arc, Graph, Node, USER, Visit, passage, weights};
use crate::base::diagnostic::Diagnostic;
use crate::base::display::list;
use crate::base::job::Job;
use crate::base::number;
use crate::base::sheet::{self, Header, Row, SheetError};
use crate::import::model_text::ModelText;
use crate::import::{Options, Outcome, Reading, names, stem, unreadable};

const FROM: [&str; 9] =
    ["from", "source", "from state", "source state", "current state", "src", "origin", "state", "prev"];
const TO: [&str; 10] =
    ["to", "target", "to state", "target state", "next state", "destination", "dest", "dst", "next", "curr"];
const PROBABILITY: [&str; 7] = ["probability", "prob", "p", "transition probability", "percent", "percentage", "share"];
const COUNT: [&str; 7] = ["count", "counts", "frequency", "freq", "n", "weight", "value"];
const STEP: [&str; 7] = ["step", "stimulus", "action", "event", "label", "input", "activity"];
const STARTS: [&str; 5] = ["start", "enter", "begin", "entry", "init"];
const ENDS: [&str; 2] = ["exit", "end"];
/// A row of probabilities may miss 1 by this much, as rounding does.
const ROUNDING: f64 = 0.01 + 1e-9;

/// What the header says that the numbers are.
#[derive(Clone, Copy, PartialEq)]
enum Unit {
    Unsaid,
    Probability,
    Count,
}

struct Table {
    states: IndexSet<String>,
    /// Each with its source and its row.
    arcs: Vec<(usize, u64, Arc)>,
    unit: Unit,
}

/// A cell without the apostrophe that keeps a spreadsheet from running it.
fn unguarded(cell: &str) -> &str {
    cell.strip_prefix('\'').filter(|rest| rest.starts_with(['=', '+', '-', '@'])).unwrap_or(cell)
}

fn amount(row: &Row, column: usize) -> Result<Option<f64>, SheetError> {
    let text = row.text(column)?;
    // A probability may be too small for the language's exact numbers.
    let tiny = text.parse::<f64>().ok().filter(|x| (0.0..1e-9).contains(x));
    match if tiny.is_some() || matches!(text, "-" | "–") {
        tiny
    } else {
        row.number(column)?.map(|x| number::to_f64(&x))
    } {
        Some(x) if x < 0.0 => Err(row.error(format!("`{text}` is negative"))),
        amount => Ok(amount),
    }
}

impl Table {
    fn add(&mut self, from: &str, to: &str, row: u64, weight: Option<f64>, visit: Option<Visit>) {
        let [source, target] = [from, to].map(|name| self.states.insert_full(names::text(unguarded(name))).0);
        let visit = visit.unwrap_or_else(|| Visit::new(USER, &passage(&self.states[source], &self.states[target])));
        if weight != Some(0.0) {
            self.arcs.push((source, row, Arc { weight, visit, target, ..Arc::default() }));
        }
    }

    fn edge_list(&mut self, path: &Path) -> Result<(), SheetError> {
        sheet::read(
            path,
            |header: &Header| header.column(&FROM).zip(header.column(&TO)),
            |&(from, to), row| {
                let cell =
                    |names: &[&str]| row.header.column(names).map(|column| row.text(column).map(unguarded)).transpose();
                let (probability, count) = (row.header.column(&PROBABILITY), row.header.column(&COUNT));
                self.unit = if probability.is_some() { Unit::Probability } else { Unit::Count };
                let (source, target) = (row.text(from)?, row.text(to)?);
                if source.is_empty() || target.is_empty() {
                    let is_total = [source, target].iter().any(|name| is_total(name));
                    return if is_total { Ok(()) } else { Err(row.error("a transition needs both of its states")) };
                }
                let weight = match probability.or(count) {
                    Some(column) => amount(row, column)?,
                    None => Some(1.0),
                };
                let actor = cell(&["actor"])?.filter(|actor| !actor.is_empty()).unwrap_or(USER);
                let covers = cell(&["covers", "requirements"])?
                    .unwrap_or_default()
                    .split([',', ' '])
                    .filter(|id| !id.is_empty());
                let visit = cell(&STEP)?
                    .map(|text| Visit { covers: covers.map(String::from).collect(), ..Visit::new(actor, text) });
                self.add(source, target, row.number, weight, visit);
                Ok(())
            },
        )
    }

    fn matrix(&mut self, path: &Path) -> Result<(), SheetError> {
        let recognise = |header: &Header| {
            let names = &header.names[..header.names.iter().rposition(|name| !name.is_empty())? + 1];
            let is_name = |name: &String| !name.is_empty() && !name.contains([';', '\t']);
            (names.len() > 2 && names[1..].iter().all(is_name) && !names[0].contains(';')).then(|| names.to_vec())
        };
        let (mut head, mut rows) = (Vec::new(), Vec::new());
        sheet::read(path, recognise, |names, row| {
            if head.is_empty() {
                head.clone_from(names);
            }
            let width = (0..row.width()).rfind(|&column| !row.remark(column).is_empty()).map_or(0, |last| last + 1);
            let label = row.text(0)?.to_string();
            let is_remark = width == 1 && !head.contains(&label) && amount(row, 0).is_err();
            if *names == head && !is_total(&label) && !is_remark {
                let amounts = (1..width).map(|column| amount(row, column)).collect::<Result<Vec<_>, _>>()?;
                rows.push((row.number, label, amount(row, 0).ok().flatten(), amounts));
            }
            Ok::<_, SheetError>(())
        })?;
        // Without labels down the side the first cell is a number too, and without any so is the first row.
        let numbers: Option<Vec<_>> =
            head.iter().map(|cell| number::parse(&cell.replace(',', ".")).map(|x| number::to_f64(&x))).collect();
        let widest = rows.iter().map(|row| row.3.len()).max().unwrap_or(0);
        let unlabelled = head.first().is_some_and(|corner| !corner.is_empty())
            && widest < head.len()
            && rows.iter().all(|row| row.2.is_some())
            && (numbers.is_some() || rows.iter().any(|row| !head.contains(&row.1)));
        if let Some(first) = numbers.filter(|_| unlabelled && rows.len() + 1 == head.len()) {
            rows.insert(
                0,
                (rows[0].0 - 1, String::new(), Some(first[0]), first[1..].iter().copied().map(Some).collect()),
            );
            head = (1..=head.len()).map(|state| format!("S{state}")).collect();
        }
        let columns = &head[usize::from(!unlabelled && widest < head.len() && !head.is_empty())..];
        let mut seen = IndexSet::new();
        for (index, (number, label, first, amounts)) in rows.iter().enumerate() {
            let error = |cause: String| SheetError::Cell { row: *number, cause };
            let from = if unlabelled {
                columns.get(index).ok_or_else(|| error("there are more rows than states".into()))?
            } else {
                label
            };
            let from =
                columns.iter().find(|name| name.eq_ignore_ascii_case(from) && !columns.contains(from)).unwrap_or(from);
            if from.is_empty() || !seen.insert(from) || amounts.len() > columns.len() {
                return Err(error("a row needs a state's name of its own, and a heading over each number".into()));
            }
            self.states.insert(names::text(unguarded(from)));
            let cells = unlabelled.then_some(first).into_iter().chain(amounts);
            for (to, weight) in
                columns.iter().zip(cells).filter(|(to, weight)| !is_total(to) && weight.is_some_and(|x| x > 0.0))
            {
                self.add(from, to, *number, *weight, None);
            }
        }
        Ok(())
    }
}

fn is_total(name: &str) -> bool {
    ["total", "sum", "totals", "row total", "grand total"].contains(&&*name.to_lowercase())
}

pub fn import(path: &Path, options: &Options, job: &Job, reading: &mut Reading) -> Outcome<ModelText> {
    reading.inputs.push(path.into());
    let mut table = Table { states: IndexSet::new(), arcs: vec![], unit: Unit::Unsaid };
    let read = match table.edge_list(path) {
        Err(SheetError::NoHeader) => table.matrix(path),
        read => read,
    };
    let forms = "an edge list has the columns `from`, `to` and `probability` or `count`; a matrix has the states along its top and side";
    read.map_err(|error| match error {
        SheetError::Io(_) | SheetError::Workbook(_) => unreadable(path, &error.to_string()),
        _ => unreadable(path, &error.to_string()).help(forms),
    })?;
    if table.arcs.is_empty() {
        return Err(unreadable(path, "it holds no transition").help(forms));
    }
    let mut spellings = rustc_hash::FxHashMap::default();
    for name in &table.states {
        if let Some(other) = spellings.insert(name.to_lowercase(), name) {
            reading.decide(format!("`{other}` and `{name}` are two states"));
        }
    }
    let mut graph = Graph::of(table.states);
    let mut rows = vec![0; graph.nodes.len()];
    let mut merged = indexmap::IndexMap::<_, Arc>::new();
    for (source, row, arc) in table.arcs.into_iter().rev() {
        rows[source] = row;
        let key = (source, arc.target, arc.visit.step.clone(), arc.visit.covers.clone(), arc.weight.is_some());
        let before = merged.swap_remove(&key).and_then(|same| same.weight).unwrap_or(0.0);
        merged.insert(key, Arc { weight: arc.weight.map(|weight| weight + before), ..arc });
    }
    merged.into_iter().rev().for_each(|((source, ..), arc)| graph.nodes[source].arcs.push(arc));
    check_sums(&mut graph, &rows, if options.counts { None } else { Some(table.unit) }, path, reading)?;
    frame(&mut graph, options, reading)?;
    graph.voice_circles(reading);

    let (mut outline, mut variables) = (ModelText::new(&stem(path)), Variables::default());
    outline.identifiers.fresh(STOP.into(), '_');
    let walks = Walks::explore(&graph, &mut variables, job)?;
    ending::finish(outline, (&graph, &variables, &walks), options, job, reading)
}

/// Tells probabilities from counts, and names each row of probabilities that does not total 1. No `unit` means counts.
fn check_sums(graph: &mut Graph, rows: &[u64], unit: Option<Unit>, path: &Path, reading: &mut Reading) -> Outcome<()> {
    let sum = |node: &Node| node.arcs.iter().filter_map(|arc| arc.weight).sum::<f64>();
    let amounts = || graph.arcs().filter_map(|arc| arc.weight);
    let near = |whole: f64| {
        graph.nodes.iter().filter(|node| !node.is_end() && (sum(node) / whole - 1.0).abs() <= ROUNDING).count()
    };
    let busy = graph.nodes.iter().filter(|node| !node.is_end()).count();
    let (whole_numbers, small) = (amounts().all(|x| x.fract() == 0.0), amounts().all(|x| x <= 1.0));
    let in_percent = !small && near(100.0) * 2 > busy;
    let are_counts = match unit {
        Some(Unit::Probability) => false,
        Some(Unit::Count) => whole_numbers || !small && !in_percent,
        Some(Unit::Unsaid) => whole_numbers && !(in_percent && near(100.0) == busy),
        None => true,
    };
    let (whole, mut faults) = (if in_percent { 100.0 } else { 1.0 }, Vec::new());
    for (node, row) in graph.nodes.iter_mut().zip(rows).filter(|(node, _)| !node.is_end()) {
        let (total, has_rest) = (sum(node), node.arcs.iter().any(|arc| arc.weight.is_none()));
        let said = format!("row {row} (`{}`) totals {}, not {whole}", node.name, number::show(&weights::exact(total)));
        let excess = total / whole - 1.0;
        match are_counts {
            true if has_rest && total > 0.0 => {
                faults.push(format!("row {row} (`{}`) has a transition without a count", node.name))
            }
            true => {}
            false if has_rest && excess > 0.0 || !has_rest && excess.abs() > ROUNDING => faults.push(said),
            false if !has_rest && excess.abs() > 1e-9 => reading.lose(None, format!("{said}, and is divided by that")),
            false => {}
        }
        node.arcs
            .iter_mut()
            .filter(|_| !are_counts)
            .for_each(|arc| arc.weight = arc.weight.map(|weight| weight / whole));
    }
    if !faults.is_empty() {
        let more = (faults.len() > 20).then(|| format!("{} more rows", faults.len() - 20));
        let error = Diagnostic::general(format!(
            "in `{}`, {}",
            path.display(),
            list(faults.into_iter().take(20).chain(more), "and")
        ));
        return Err(error.help("correct the numbers, or add --counts to divide each row by its sum"));
    }
    reading.decide(format!(
        "the numbers are {}",
        if are_counts {
            "counts"
        } else if in_percent {
            "percentages"
        } else {
            "probabilities"
        }
    ));
    Ok(())
}

/// Chooses the first state, and opens the ends that the table closes with a loop.
fn frame(graph: &mut Graph, options: &Options, reading: &mut Reading) -> Outcome<()> {
    let called = |node: &Node, names: &[&str]| {
        names.contains(&node.name.to_lowercase().trim_matches(|c: char| !c.is_alphanumeric()))
    };
    let entered: IndexSet<_> = graph
        .nodes
        .iter()
        .enumerate()
        .flat_map(|(from, node)| node.arcs.iter().map(|arc| arc.target).filter(move |&to| to != from))
        .collect();
    let busy = || (0..graph.nodes.len()).filter(|&node| !graph.nodes[node].is_end());
    let (first, reason) = match &options.start {
        Some(name) => (graph.find(name, "--start")?[0], "as --start says"),
        None => (busy().find(|&node| called(&graph.nodes[node], &STARTS)).map(|node| (node, "by its name")))
            .or_else(|| {
                busy()
                    .find(|node| !entered.contains(node))
                    .map(|node| (node, "which nothing leads to; --start chooses otherwise"))
            })
            .unwrap_or((busy().next().unwrap_or_default(), "the first state; --start chooses otherwise")),
    };
    graph.entry.target = first;
    reading.decide(format!("a use begins at `{}`, {reason}", graph.nodes[first].name));
    for (index, node) in graph.nodes.iter_mut().enumerate().filter(|(index, _)| *index != first) {
        let only_to = |target: usize| node.arcs.iter().all(|arc| arc.target == target);
        if only_to(index) || only_to(first) && called(node, &ENDS) {
            node.arcs.clear();
        }
    }
    Ok(())
}
