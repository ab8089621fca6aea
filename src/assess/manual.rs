//! Reads the sheet that a manual tester filled in.
//!
//! A test has one row or a row for each step. It has passed only if its last step says so and no row says worse.

use std::collections::BTreeMap;
use std::path::Path;

use super::junit::ids;
use super::result_set::{Detail, ResultSet};
use crate::base::diagnostic::Diagnostic;
use crate::base::display::{count, counted};
use crate::base::sheet::{self, Header, Row, SheetError};
use crate::suite::Verdict;

const WORDS: [(Verdict, &[&str]); 4] = [
    (Verdict::Pass, &["pass", "passed", "ok", "success", "✓", "✔", "✅"]),
    (Verdict::Fail, &["fail", "failed", "failure", "not ok", "nok", "✗", "✘", "❌"]),
    (Verdict::Inconclusive, &["inconclusive", "blocked", "skip", "skipped", "not run", "n/a"]),
    (Verdict::Error, &["error", "errored"]),
];

const HEADINGS: [&str; 3] = ["verdict", "result", "status"];

struct Columns {
    id: usize,
    verdict: usize,
    /// The verdicts of further rounds, such as `verdict 2`. They can only make a test worse.
    rounds: Vec<usize>,
    /// Other columns that are named like a verdict's, and may hold any text.
    remarks: Vec<usize>,
    step: Option<usize>,
    note: Option<usize>,
    build: Option<usize>,
    /// The model's own texts that read like a failure, such as a requirement called `FAIL`.
    innocent: Vec<String>,
}

enum Stop {
    Sheet(SheetError),
    ResultSet(Diagnostic),
}

impl From<SheetError> for Stop {
    fn from(error: SheetError) -> Stop {
        Stop::Sheet(error)
    }
}

fn columns(header: &Header, innocent: &[String]) -> Option<Columns> {
    let (id, verdict) = header.column(&["id", "test id", "test"]).zip(header.column(&HEADINGS))?;
    let (mut rounds, mut remarks) = (vec![], vec![]);
    for (column, name) in header.names.iter().enumerate().filter(|(column, _)| *column != verdict) {
        let name = name.to_lowercase();
        let word = name.trim_end_matches(|c: char| !c.is_alphabetic());
        let is_numbered = HEADINGS.contains(&word) && name.contains(|c: char| c.is_ascii_digit());
        if is_numbered || word.eq_ignore_ascii_case(&header.names[verdict]) {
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
        innocent: innocent.into(),
    })
}

fn meaning(text: &str) -> Option<Verdict> {
    if text.is_empty() {
        return None;
    }
    let word = crate::syntax::tidy_name(text).to_lowercase();
    let word = word.trim_end_matches(['.', '!', '\u{fe0f}']);
    WORDS.iter().find(|(_, words)| words.contains(&word)).map(|(verdict, _)| *verdict)
}

fn verdict(row: &Row, column: usize) -> Result<Option<Verdict>, SheetError> {
    let text = row.text(column)?;
    let found = meaning(text);
    if found.is_none() && !crate::syntax::tidy_name(text).is_empty() {
        let word = crate::syntax::tidy_name(text).to_lowercase();
        return Err(row.error(format!("`{word}` is no verdict; write pass, fail, inconclusive or error")));
    }
    Ok(found)
}

/// The verdict that free text opens with, as in `failed: the door stays shut`.
fn opening(text: &str) -> Option<Verdict> {
    let clause = text.split([':', ',', ';', '(', '–']).next().unwrap_or_default();
    meaning(clause.split(" -").next().unwrap_or_default().trim())
}

fn says_fail(text: &str) -> bool {
    // Most cells are too long for any such word.
    text.len() <= "failure!".len() && meaning(text) == Some(Verdict::Fail)
}

/// What a row says besides its verdict.
fn further(columns: &Columns, row: &Row) -> Vec<Verdict> {
    let spilled = row.header.names.len()..row.width();
    let cells = columns.rounds.iter().chain(&columns.remarks).copied().chain(spilled);
    let mut found: Vec<Verdict> = cells.filter_map(|column| opening(&row.remark(column))).collect();
    // A cell that says only `fail` is a verdict wherever it was typed.
    let mut others = (0..row.width()).filter(|&column| column != columns.verdict).map(|column| row.remark(column));
    if !found.contains(&Verdict::Fail)
        && others.any(|cell| says_fail(&cell) && !columns.innocent.iter().any(|own| *own == cell))
    {
        found.push(Verdict::Fail);
    }
    found
}

/// The figure of a line of totals such as `Failed: 2`, in one cell or two.
fn total_of_failures(row: &Row) -> Option<u64> {
    let line = (0..row.width()).map(|column| row.remark(column)).collect::<Vec<_>>().join(" ");
    let (label, figure) = line.trim().rsplit_once([' ', ':'])?;
    let word = label.split([' ', ':']).rfind(|word| !word.is_empty())?.to_lowercase();
    figure.parse().ok().filter(|_| ["fail", "failed", "failures", "errors"].contains(&&*word))
}

/// Refuses a row that has a verdict, and no test to give it to. A heading that comes again on each page has none.
fn check_stray(columns: &Columns, row: &Row) -> Result<(), SheetError> {
    let (written, said) = (row.remark(columns.id), row.remark(columns.verdict));
    // Text with a figure in it is a summary, such as `failed: 0 of 6`.
    let remark = opening(&said).filter(|_| !said.contains(|c: char| c.is_ascii_digit()));
    if meaning(&said).is_none() && further(columns, row).into_iter().chain(remark).all(|found| found < Verdict::Fail) {
        return Ok(());
    }
    Err(row.error(match (&*written, &*said) {
        ("", "") => "a verdict has no test's id beside it".into(),
        ("", _) => format!("the verdict `{said}` has no test's id beside it"),
        _ => format!("`{written}` belongs to no suite: an id is like T000001-9f3a1c"),
    }))
}

pub fn read(path: &Path, result_set: &mut ResultSet) -> Result<(), Diagnostic> {
    let file = path.display().to_string();
    let mut innocent = Vec::new();
    for catalog in result_set.suites.iter().map(|suite| &suite.header.catalog) {
        let texts = catalog.requirements.iter().map(|it| &it.id).chain(catalog.steps.iter().map(|it| &it.text));
        innocent.extend(texts.filter(|text| says_fail(text)).cloned());
    }
    // For each test, its last step so far, and whether that says pass.
    let mut last = BTreeMap::<String, (Option<usize>, bool)>::new();
    // The test and the step of the row before.
    let (mut current, mut before): (Option<String>, _) = (None, None);
    // The failures and errors of the rows, and the largest total of them with its row.
    let (mut failures, mut total) = (0, (0, 0));
    let each = |columns: &Columns, row: &Row| -> Result<(), Stop> {
        let written = row.remark(columns.id);
        let step = columns
            .step
            .and_then(|column| row.number(column).ok().flatten())
            .and_then(|step| usize::try_from(step.to_integer()).ok());
        let mut named = ids(&written);
        if named.len() > 1 {
            return Err(row.error(format!("`{written}` names several tests; give each a row of its own")).into());
        }
        // A merged cell has its id on the first row alone. Where the steps start again, another test has lost its id.
        if !written.is_empty() || step <= before {
            current = named.pop();
        }
        before = step;
        let Some(id) = &current else {
            match total_of_failures(row).filter(|_| !written.is_empty() || step.is_none()) {
                Some(figure) => total = total.max((figure, row.number)),
                None => check_stray(columns, row)?,
            }
            return Ok(());
        };
        for &column in &columns.rounds {
            verdict(row, column)?;
        }
        let verdict = verdict(row, columns.verdict)?;
        if let Some(build) = columns.build.map(|column| row.remark(column)).filter(|build| !build.is_empty()) {
            result_set.add_build(build.into(), &file).map_err(Stop::ResultSet)?;
        }
        result_set.named(id, &file).map_err(Stop::ResultSet)?;
        for verdict in verdict.into_iter().chain(further(columns, row)).filter(|verdict| *verdict != Verdict::Pass) {
            failures += u64::from(verdict >= Verdict::Fail);
            let note = columns
                .note
                .map(|column| row.remark(column))
                .filter(|note| !note.is_empty() && *note != crate::suite::VERDICT_NEEDED);
            result_set.outcome(id, &file).map_err(Stop::ResultSet)?.add(
                verdict,
                Detail { message: note.map_or_else(|| format!("marked so in {file}"), String::from), position: step },
            );
        }
        let known = last.entry(id.clone()).or_default();
        if step >= known.0 {
            *known = (step, verdict == Some(Verdict::Pass) || (step.is_some() && step == known.0 && known.1));
        }
        Ok(())
    };
    sheet::read(path, |header| columns(header, &innocent), each).map_err(|stop| match stop {
        Stop::ResultSet(error) => error,
        Stop::Sheet(SheetError::NoHeader) => Diagnostic::general(format!("`{file}` is no suite, and holds no results"))
            .help("results are those of `usecast run`, JUnit XML, or a sheet with the columns `id` and `verdict`"),
        Stop::Sheet(error) => Diagnostic::general(format!("cannot read `{file}`: {error}")),
    })?;
    if let (figure, row) = total
        && figure > failures
    {
        let (counts, found) = (counted(figure, "failure"), count(failures));
        let error = Diagnostic::general(format!("row {row} of `{file}` counts {counts}, but its tests have {found}"));
        return Err(error.help("give the whole sheet, with no row filtered out, or correct the total"));
    }
    let mut open = 0;
    for (id, (step, passed)) in last {
        let outcome = if passed { result_set.outcome(&id, &file)? } else { result_set.named(&id, &file)? };
        if passed {
            outcome.passed_to =
                if outcome.passed() { outcome.passed_to.zip(step).map(|(a, b)| a.max(b)) } else { step };
            outcome.add(Verdict::Pass, Detail::default());
        }
        open += u64::from(outcome.verdict().is_none());
    }
    result_set.notes.extend((open > 0).then(|| {
        format!("in `{file}`, the last row of {} has no verdict, so they have no result", counted(open, "test"))
    }));
    Ok(())
}
