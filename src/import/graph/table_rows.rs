//! The transitions in the rows of an edge list or a matrix, with their numbers as they are written.

use indexmap::IndexSet;

use super::{Arc, USER, Visit, transition_text};
use crate::base::input::Input;
use crate::base::number;
use crate::base::sheet::{Header, Row, SheetError, unguard_formula};
use crate::import::names;

const FROM: [&str; 9] =
    ["from", "source", "from state", "source state", "current state", "src", "origin", "state", "prev"];
const TO: [&str; 10] =
    ["to", "target", "to state", "target state", "next state", "destination", "dest", "dst", "next", "curr"];
const PROBABILITY: [&str; 7] = ["probability", "prob", "p", "transition probability", "percent", "percentage", "share"];
const COUNT: [&str; 7] = ["count", "counts", "frequency", "freq", "n", "weight", "value"];
const STEP: [&str; 7] = ["step", "stimulus", "action", "event", "label", "input", "activity"];

/// What the header says that the numbers are.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Unit {
    #[default]
    Unsaid,
    Probability,
    Count,
}

pub(super) struct Transition {
    pub source: usize,
    pub row: u64,
    pub arc: Arc,
}

#[derive(Default)]
pub(super) struct Table {
    pub states: IndexSet<String>,
    pub transitions: Vec<Transition>,
    pub unit: Unit,
}

/// A row of a matrix. Only all rows together tell whether the first cell is a label or a number.
struct MatrixRow {
    number: u64,
    label: String,
    first_amount: Option<f64>,
    /// From the second cell on.
    amounts: Vec<Option<f64>>,
}

impl Table {
    pub(super) fn read(input: Input) -> Result<Table, SheetError> {
        let mut table = Table::default();
        let columns = |header: &Header| Some((header.column(&FROM)?, header.column(&TO)?));
        match input.read_sheet(columns, |&(from, to), row| table.add_edge(row, from, to)) {
            Err(SheetError::NoHeader) => table.read_matrix(input)?,
            read => read?,
        }
        Ok(table)
    }

    fn add(&mut self, from: &str, to: &str, row: u64, weight: Option<f64>, visit: Option<Visit>) {
        let [source, target] = [from, to].map(|name| self.states.insert_full(names::text(unguard_formula(name))).0);
        let visit =
            visit.unwrap_or_else(|| Visit::new(USER, &transition_text(&self.states[source], &self.states[target])));
        if weight != Some(0.0) {
            self.transitions.push(Transition { source, row, arc: Arc { weight, visit, target, ..Arc::default() } });
        }
    }

    /// Takes a row of an edge list, whose states are in the columns `from` and `to`.
    fn add_edge(&mut self, row: &Row, from: usize, to: usize) -> Result<(), SheetError> {
        let probability = row.header.column(&PROBABILITY);
        self.unit = if probability.is_some() { Unit::Probability } else { Unit::Count };
        let source = row.text(from)?;
        let target = row.text(to)?;
        if source.is_empty() || target.is_empty() {
            if is_total(source) || is_total(target) {
                return Ok(());
            }
            return Err(row.error("a transition needs both of its states"));
        }
        let weight = match probability.or_else(|| row.header.column(&COUNT)) {
            Some(column) => amount(row, column)?,
            None => Some(1.0),
        };
        let cell =
            |names: &[&str]| row.header.column(names).map(|column| row.text(column).map(unguard_formula)).transpose();
        let actor = cell(&["actor"])?.filter(|actor| !actor.is_empty()).unwrap_or(USER);
        let ids = cell(&["covers", "requirements"])?.unwrap_or_default();
        let covers = ids.split([',', ' ']).filter(|id| !id.is_empty()).map(String::from);
        let visit = cell(&STEP)?.map(|text| Visit { covers: covers.collect(), ..Visit::new(actor, text) });
        self.add(source, target, row.number, weight, visit);
        Ok(())
    }

    fn read_matrix(&mut self, input: Input) -> Result<(), SheetError> {
        let (mut head, mut rows) = matrix_rows(input)?;
        // Without labels down the side the first cell is a number too, and without any so is the first row.
        let head_amounts: Option<Vec<_>> =
            head.iter().map(|cell| number::parse(&cell.replace(',', ".")).map(|x| number::to_f64(&x))).collect();
        let widest = rows.iter().map(|row| row.amounts.len()).max().unwrap_or(0);
        let unlabelled = head.first().is_some_and(|corner| !corner.is_empty())
            && widest < head.len()
            && rows.iter().all(|row| row.first_amount.is_some())
            && (head_amounts.is_some() || rows.iter().any(|row| !head.contains(&row.label)));
        if let Some(amounts) = head_amounts
            && unlabelled
            && rows.len() + 1 == head.len()
        {
            let top = MatrixRow {
                number: rows[0].number - 1,
                label: String::new(),
                first_amount: Some(amounts[0]),
                amounts: amounts[1..].iter().copied().map(Some).collect(),
            };
            rows.insert(0, top);
            head = (1..=head.len()).map(|state| format!("S{state}")).collect();
        }
        let has_corner = !unlabelled && widest < head.len();
        let columns = if has_corner { &head[1..] } else { &head[..] };
        self.add_matrix(columns, &rows, unlabelled)
    }

    /// If the rows are `unlabelled`, they stand in the order of the columns.
    fn add_matrix(&mut self, columns: &[String], rows: &[MatrixRow], unlabelled: bool) -> Result<(), SheetError> {
        let mut seen = IndexSet::new();
        for (index, row) in rows.iter().enumerate() {
            let error = |cause: &str| SheetError::Cell { row: row.number, cause: cause.into() };
            let mut from = &row.label;
            let mut cells = row.amounts.clone();
            if unlabelled {
                from = columns.get(index).ok_or_else(|| error("there are more rows than states"))?;
                cells.insert(0, row.first_amount);
            } else if !columns.contains(from) {
                from = columns.iter().find(|name| name.eq_ignore_ascii_case(from)).unwrap_or(from);
            }
            if from.is_empty() || !seen.insert(from) || row.amounts.len() > columns.len() {
                return Err(error("a row needs a state's name of its own, and a heading over each number"));
            }
            self.states.insert(names::text(unguard_formula(from)));
            for (to, weight) in columns.iter().zip(cells) {
                if weight.is_some_and(|weight| weight > 0.0) && !is_total(to) {
                    self.add(from, to, row.number, weight, None);
                }
            }
        }
        Ok(())
    }
}

/// The headings of the first matrix, and its rows without totals and remarks.
fn matrix_rows(input: Input) -> Result<(Vec<String>, Vec<MatrixRow>), SheetError> {
    let mut head = Vec::new();
    let mut rows = Vec::new();
    input.read_sheet(matrix_headings, |names, row| {
        if head.is_empty() {
            head.clone_from(names);
        }
        let width = (0..row.width()).rfind(|&column| !row.remark(column).is_empty()).map_or(0, |last| last + 1);
        let label = row.text(0)?.to_string();
        let is_remark = width == 1 && !head.contains(&label) && amount(row, 0).is_err();
        if *names == head && !is_total(&label) && !is_remark {
            let amounts = (1..width).map(|column| amount(row, column)).collect::<Result<_, _>>()?;
            rows.push(MatrixRow { number: row.number, label, first_amount: amount(row, 0).ok().flatten(), amounts });
        }
        Ok::<_, SheetError>(())
    })?;
    Ok((head, rows))
}

/// There are none if a cell holds a separator, since the file is then cut at the wrong one.
fn matrix_headings(header: &Header) -> Option<Vec<String>> {
    let last = header.names.iter().rposition(|name| !name.is_empty())?;
    let names = &header.names[..=last];
    let is_name = |name: &String| !name.is_empty() && !name.contains([';', '\t']);
    (names.len() > 2 && names[1..].iter().all(is_name) && !names[0].contains(';')).then(|| names.to_vec())
}

fn amount(row: &Row, column: usize) -> Result<Option<f64>, SheetError> {
    let text = row.text(column)?;
    if matches!(text, "-" | "–") {
        return Ok(None);
    }
    // A probability may be too small for the language's exact numbers.
    if let Ok(tiny) = text.parse::<f64>()
        && (0.0..1e-9).contains(&tiny)
    {
        return Ok(Some(tiny));
    }
    match row.number(column)?.map(|x| number::to_f64(&x)) {
        Some(x) if x < 0.0 => Err(row.error(format!("`{text}` is negative"))),
        amount => Ok(amount),
    }
}

fn is_total(name: &str) -> bool {
    ["total", "sum", "totals", "row total", "grand total"].contains(&&*name.to_lowercase())
}
