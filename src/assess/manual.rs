//! Reads the sheet that a manual tester filled in.
//!
//! A test has one row or a row for each step. It has passed only if its last step says so and no row says worse.

use std::collections::BTreeMap;

use super::circumstances::PREFIX;
use super::ids::ids_in;
use super::outcome::Detail;
use super::result_set::ResultSet;
use crate::base::diagnostic::Diagnostic;
use crate::base::display::{count, counted};
use crate::base::files;
use crate::base::input::Input;
use crate::base::sheet::{Header, Row, SheetError};
use crate::suite::{VERDICT_NEEDED, Verdict};
use crate::syntax::tidy_name;

const WORDS: [(Verdict, &[&str]); 4] = [
    (Verdict::Pass, &["pass", "passed", "ok", "success", "✓", "✔", "✅"]),
    (Verdict::Fail, &["fail", "failed", "failure", "not ok", "nok", "✗", "✘", "❌"]),
    (Verdict::Inconclusive, &["inconclusive", "blocked", "skip", "skipped", "not run", "n/a"]),
    (Verdict::Error, &["error", "errored"]),
];

const HEADINGS: [&str; 3] = ["verdict", "result", "status"];
/// The headings that record a circumstance as they are. Any other needs [`PREFIX`].
const CIRCUMSTANCES: [&str; 4] = ["rig", "operator", "tester", "firmware"];

pub(super) struct Columns {
    id: usize,
    verdict: usize,
    /// The verdicts of further rounds, such as `verdict 2`. They can only make a test worse.
    rounds: Vec<usize>,
    /// Other columns that are named like a verdict's, and may hold any text.
    remarks: Vec<usize>,
    step: Option<usize>,
    note: Option<usize>,
    build: Option<usize>,
    /// Each with its key.
    meta: Vec<(usize, String)>,
}

/// Why a sheet is refused.
#[derive(Debug)]
pub(super) enum Refusal {
    Unreadable(SheetError),
    /// Its results do not fit the suites, or the other results.
    Mismatch(Diagnostic),
}

impl From<SheetError> for Refusal {
    fn from(error: SheetError) -> Refusal {
        Refusal::Unreadable(error)
    }
}

impl From<Diagnostic> for Refusal {
    fn from(error: Diagnostic) -> Refusal {
        Refusal::Mismatch(error)
    }
}

/// The verdict that a cell names, if it holds nothing else.
fn meaning(text: &str) -> Option<Verdict> {
    if text.is_empty() {
        return None;
    }
    let word = tidy_name(text).to_lowercase();
    let word = word.trim_end_matches(['.', '!', '\u{fe0f}']);
    WORDS.iter().find(|(_, words)| words.contains(&word)).map(|(verdict, _)| *verdict)
}

/// For a cell that must be empty or name a verdict.
fn verdict_in(row: &Row, column: usize) -> Result<Option<Verdict>, SheetError> {
    let text = row.text(column)?;
    let found = meaning(text);
    if found.is_none() && !tidy_name(text).is_empty() {
        let word = tidy_name(text).to_lowercase();
        return Err(row.error(format!("`{word}` is no verdict; write pass, fail, inconclusive or error")));
    }
    Ok(found)
}

/// The verdict that free text opens with, as in `failed: the door stays shut`.
fn opening_verdict(text: &str) -> Option<Verdict> {
    let clause = text.split([':', ',', ';', '(', '–']).next().unwrap_or_default();
    meaning(clause.split(" -").next().unwrap_or_default().trim())
}

fn says_fail(text: &str) -> bool {
    // Most cells are too long for any such word.
    text.len() <= "failure!".len() && meaning(text) == Some(Verdict::Fail)
}

/// The figure of a line of totals such as `Failed: 2`, in one cell or two.
fn total_of_failures(row: &Row) -> Option<u64> {
    let line = (0..row.width()).map(|column| row.remark(column)).collect::<Vec<_>>().join(" ");
    let (label, figure) = line.trim().rsplit_once([' ', ':'])?;
    let word = label.split([' ', ':']).rfind(|word| !word.is_empty())?.to_lowercase();
    if !["fail", "failed", "failures", "errors"].contains(&&*word) {
        return None;
    }
    figure.parse().ok()
}

pub fn read(input: Input, result_set: &mut ResultSet) -> Result<(), Diagnostic> {
    let file = input.path.display().to_string();
    let mut reader = SheetReader::new(&file, result_set);
    match input.read_sheet(SheetReader::columns, |columns, row| reader.add_row(columns, row)) {
        Ok(()) => reader.finish(),
        Err(Refusal::Mismatch(error)) => Err(error),
        Err(Refusal::Unreadable(SheetError::NoHeader)) => {
            Err(Diagnostic::general(format!("`{file}` is no suite, and holds no results"))
                .help("results are those of `usecast run`, JUnit XML, or a sheet with the columns `id` and `verdict`"))
        }
        Err(Refusal::Unreadable(error)) => Err(files::unreadable(input.path, error)),
    }
}

/// Enters the rows of one sheet, wherever they come from. No test passes before [`SheetReader::finish`].
pub(super) struct SheetReader<'a> {
    file: &'a str,
    result_set: &'a mut ResultSet,
    /// The model's own texts that read like a failure, such as a requirement called `FAIL`.
    model_texts: Vec<String>,
    /// By each test's id.
    last_steps: BTreeMap<String, LastStep>,
    /// The test that the row before belongs to.
    current_test: Option<String>,
    previous_step: Option<usize>,
    /// The failures and errors of the rows.
    failures: u64,
    /// The largest that the sheet states.
    total: Total,
}

/// The furthest step of a test so far.
#[derive(Default)]
struct LastStep {
    number: Option<usize>,
    says_pass: bool,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Total {
    failures: u64,
    row: u64,
}

impl<'a> SheetReader<'a> {
    pub(super) fn new(file: &'a str, result_set: &'a mut ResultSet) -> Self {
        let mut model_texts = Vec::new();
        for catalog in result_set.suites.iter().map(|suite| &suite.header.catalog) {
            let ids = catalog.requirements.iter().map(|requirement| &requirement.id);
            let texts = catalog.steps.iter().map(|step| &step.text);
            model_texts.extend(ids.chain(texts).filter(|text| says_fail(text)).cloned());
        }
        SheetReader {
            file,
            result_set,
            model_texts,
            last_steps: BTreeMap::new(),
            current_test: None,
            previous_step: None,
            failures: 0,
            total: Total::default(),
        }
    }

    /// There are none unless these headings have an id and a verdict.
    pub(super) fn columns(header: &Header) -> Option<Columns> {
        let id = header.column(&["id", "test id", "test"])?;
        let verdict = header.column(&HEADINGS)?;
        let mut rounds = Vec::new();
        let mut remarks = Vec::new();
        let mut meta = Vec::new();
        for (column, name) in header.names.iter().enumerate().filter(|(column, _)| *column != verdict) {
            let name = name.to_lowercase();
            let word = name.trim_end_matches(|c: char| !c.is_alphabetic());
            let is_numbered = HEADINGS.contains(&word) && name.contains(|c: char| c.is_ascii_digit());
            if let Some(key) = name.strip_prefix(PREFIX).or(CIRCUMSTANCES.into_iter().find(|key| *key == word)) {
                meta.push((column, key.into()));
            } else if is_numbered || word.eq_ignore_ascii_case(&header.names[verdict]) {
                rounds.push(column);
            } else if name.contains("verdict") || HEADINGS.iter().any(|heading| name.starts_with(heading)) {
                remarks.push(column);
            }
        }
        Some(Columns {
            id,
            verdict,
            rounds,
            remarks,
            step: header.column(&["step"]),
            note: header.column(&["note", "notes", "comment"]),
            build: header.column(&["build"]),
            meta,
        })
    }

    pub(super) fn add_row(&mut self, columns: &Columns, row: &Row) -> Result<(), Refusal> {
        let id_cell = row.remark(columns.id);
        let step = step_number(columns, row);
        let mut named = ids_in(&id_cell);
        if named.len() > 1 {
            return Err(row.error(format!("`{id_cell}` names several tests; give each a row of its own")).into());
        }
        // A merged cell has its id on the first row alone. Where the steps start again, another test has lost its id.
        if !id_cell.is_empty() || step <= self.previous_step {
            self.current_test = named.pop();
        }
        self.previous_step = step;
        if let Some(id) = self.current_test.clone() {
            return self.add_test_row(id, step, columns, row);
        }
        let is_step_without_id = id_cell.is_empty() && step.is_some();
        match total_of_failures(row) {
            Some(failures) if !is_step_without_id => self.total = self.total.max(Total { failures, row: row.number }),
            _ => self.check_stray(columns, row)?,
        }
        Ok(())
    }

    fn add_test_row(&mut self, id: String, step: Option<usize>, columns: &Columns, row: &Row) -> Result<(), Refusal> {
        for &column in &columns.rounds {
            verdict_in(row, column)?;
        }
        let stated = verdict_in(row, columns.verdict)?;
        if let Some(column) = columns.build {
            self.result_set.add_build(&row.remark(column), self.file)?;
        }
        for (column, key) in &columns.meta {
            self.result_set.add_meta(key, &row.remark(*column), self.file)?;
        }
        self.result_set.named(&id, self.file)?;
        for verdict in stated.into_iter().chain(self.further_verdicts(columns, row)) {
            if verdict == Verdict::Pass {
                continue;
            }
            if verdict >= Verdict::Fail {
                self.failures += 1;
            }
            let message = match columns.note.map(|column| row.remark(column)) {
                Some(note) if !note.is_empty() && note != VERDICT_NEEDED => note.into(),
                _ => format!("marked so in {}", self.file),
            };
            self.result_set.outcome(&id, self.file)?.add(verdict, Detail { message, position: step });
        }
        let last = self.last_steps.entry(id).or_default();
        if step >= last.number {
            // A numbered step may have several rows, and any of them may say pass.
            let has_passed = step.is_some() && step == last.number && last.says_pass;
            *last = LastStep { number: step, says_pass: has_passed || stated == Some(Verdict::Pass) };
        }
        Ok(())
    }

    /// What a row says outside its column of verdicts.
    fn further_verdicts(&self, columns: &Columns, row: &Row) -> Vec<Verdict> {
        let without_heading = row.header.names.len()..row.width();
        let cells = columns.rounds.iter().chain(&columns.remarks).copied().chain(without_heading);
        let mut found: Vec<Verdict> = cells.filter_map(|column| opening_verdict(&row.remark(column))).collect();
        // A cell that says only `fail` is a verdict wherever it was typed.
        let is_failure = |cell: &str| says_fail(cell) && !self.model_texts.iter().any(|text| text == cell);
        let mut other_columns = (0..row.width()).filter(|&column| column != columns.verdict);
        if !found.contains(&Verdict::Fail) && other_columns.any(|column| is_failure(&row.remark(column))) {
            found.push(Verdict::Fail);
        }
        found
    }

    /// Refuses a row that has a verdict, and no test to give it to. A heading that comes again on each page has none.
    fn check_stray(&self, columns: &Columns, row: &Row) -> Result<(), SheetError> {
        let id_cell = row.remark(columns.id);
        let verdict_cell = row.remark(columns.verdict);
        let mut remarks = self.further_verdicts(columns, row);
        // Text with a figure in it is a summary, such as `failed: 0 of 6`.
        if !verdict_cell.contains(|c: char| c.is_ascii_digit()) {
            remarks.extend(opening_verdict(&verdict_cell));
        }
        if meaning(&verdict_cell).is_none() && remarks.iter().all(|&verdict| verdict < Verdict::Fail) {
            return Ok(());
        }
        Err(row.error(match (&*id_cell, &*verdict_cell) {
            ("", "") => "a verdict has no test's id beside it".into(),
            ("", _) => format!("the verdict `{verdict_cell}` has no test's id beside it"),
            _ => format!("`{id_cell}` belongs to no suite: an id is like T000001-9f3a1c"),
        }))
    }

    /// Holds the sheet's total against its rows, and passes the tests whose last step says so.
    pub(super) fn finish(self) -> Result<(), Diagnostic> {
        let SheetReader { file, result_set, last_steps, failures, total, .. } = self;
        if total.failures > failures {
            let stated = counted(total.failures, "failure");
            let message =
                format!("row {} of `{file}` counts {stated}, but its tests have {}", total.row, count(failures));
            return Err(Diagnostic::general(message)
                .help("give the whole sheet, with no row filtered out, or correct the total"));
        }
        let mut without_result = 0;
        for (id, last) in last_steps {
            if last.says_pass {
                let outcome = result_set.outcome(&id, file)?;
                outcome.passed_to = match (outcome.passed_to, last.number) {
                    _ if !outcome.passed() => last.number,
                    (Some(earlier), Some(now)) => Some(earlier.max(now)),
                    // A pass with no step is one of the whole test.
                    _ => None,
                };
                outcome.add(Verdict::Pass, Detail::default());
            } else if result_set.named(&id, file)?.verdict().is_none() {
                without_result += 1;
            }
        }
        if without_result > 0 {
            let tests = counted(without_result, "test");
            result_set
                .notes
                .push(format!("in `{file}`, the last row of {tests} has no verdict, so they have no result"));
        }
        Ok(())
    }
}

fn step_number(columns: &Columns, row: &Row) -> Option<usize> {
    let number = row.number(columns.step?).ok()??;
    usize::try_from(number.to_integer()).ok()
}
