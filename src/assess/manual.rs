//! Reads the sheet that a manual tester filled in.
//!
//! A test has one row or a row for each step. It has passed only if its last step says so and no row says worse.

use std::collections::BTreeMap;
use std::path::Path;

use super::junit::ids;
use super::ledger::{Detail, Ledger};
use crate::diagnostic::Diagnostic;
use crate::figures::counted;
use crate::sheet::{self, Header, Row, SheetError};
use crate::suite::Verdict;

const WORDS: [(Verdict, &[&str]); 4] = [
    (Verdict::Pass, &["pass", "passed", "ok", "success", "✓", "✔", "✅"]),
    (Verdict::Fail, &["fail", "failed", "failure", "not ok", "nok", "✗", "✘", "❌"]),
    (Verdict::Inconclusive, &["inconclusive", "blocked", "skip", "skipped", "not run", "n/a"]),
    (Verdict::Error, &["error", "errored"]),
];

struct Columns {
    id: usize,
    verdict: usize,
    step: Option<usize>,
    note: Option<usize>,
    build: Option<usize>,
}

enum Stop {
    Sheet(SheetError),
    Ledger(Diagnostic),
}

impl From<SheetError> for Stop {
    fn from(error: SheetError) -> Stop {
        Stop::Sheet(error)
    }
}

fn columns(header: &Header) -> Option<Columns> {
    let (id, verdict) =
        header.column(&["id", "test id", "test"]).zip(header.column(&["verdict", "result", "status"]))?;
    Some(Columns {
        id,
        verdict,
        step: header.column(&["step"]),
        note: header.column(&["note", "notes", "comment"]),
        build: header.column(&["build"]),
    })
}

fn verdict(row: &Row, column: usize) -> Result<Option<Verdict>, SheetError> {
    let word = crate::syntax::tidy_name(row.text(column)?).to_lowercase();
    match WORDS.iter().find(|(_, words)| words.contains(&word.trim_end_matches(['.', '!', '\u{fe0f}']))) {
        None if !word.is_empty() => {
            Err(row.error(format!("`{word}` is no verdict; write pass, fail, inconclusive or error")))
        }
        found => Ok(found.map(|(verdict, _)| *verdict)),
    }
}

pub fn read(path: &Path, ledger: &mut Ledger) -> Result<(), Diagnostic> {
    let file = path.display().to_string();
    // For each test, its last step so far, and whether that says pass.
    let mut last = BTreeMap::<String, (Option<usize>, bool)>::new();
    let mut current: Option<String> = None;
    let each = |columns: &Columns, row: &Row| -> Result<(), Stop> {
        let (written, said) = (row.remark(columns.id), row.remark(columns.verdict));
        let step = columns
            .step
            .and_then(|column| row.number(column).ok().flatten())
            .and_then(|step| usize::try_from(step.to_integer()).ok());
        // A merged cell has its id on the first row alone.
        current = if written.is_empty() && step.is_some() { current.take() } else { ids(&written).pop() };
        let Some(id) = &current else {
            // A heading that comes again on each page, or a line of totals, is no result.
            return match verdict(row, columns.verdict) {
                Ok(Some(_)) if written.is_empty() => {
                    Err(row.error(format!("the verdict `{said}` has no test's id beside it")).into())
                }
                Ok(Some(_)) => {
                    Err(row.error(format!("`{written}` belongs to no suite: an id is like T000001-9f3a1c")).into())
                }
                _ => Ok(()),
            };
        };
        let verdict = verdict(row, columns.verdict)?;
        if let Some(build) = columns.build.map(|column| row.remark(column)).filter(|build| !build.is_empty()) {
            ledger.add_build(Some(build.into()), &file).map_err(Stop::Ledger)?;
        }
        let outcome = ledger.outcome(id, &file).map_err(Stop::Ledger)?;
        if let Some(verdict) = verdict.filter(|verdict| *verdict != Verdict::Pass) {
            let note = columns
                .note
                .map(|column| row.remark(column))
                .filter(|note| !note.is_empty() && *note != crate::emit::VERDICT_NEEDED);
            outcome.add(
                verdict,
                Detail {
                    message: note.map_or_else(|| format!("row {} of {file}", row.number), String::from),
                    position: step,
                },
            );
        }
        let known = last.entry(id.clone()).or_default();
        if step >= known.0 {
            *known = (step, verdict == Some(Verdict::Pass) || (step.is_some() && step == known.0 && known.1));
        }
        Ok(())
    };
    sheet::read(path, columns, each).map_err(|stop| match stop {
        Stop::Ledger(error) => error,
        Stop::Sheet(SheetError::NoHeader) => Diagnostic::general(format!("`{file}` is no suite, and holds no results"))
            .help("results are those of `usecast run`, JUnit XML, or a sheet with the columns `id` and `verdict`"),
        Stop::Sheet(error) => Diagnostic::general(format!("cannot read `{file}`: {error}")),
    })?;
    let mut open = 0;
    for (id, (step, passed)) in last {
        let outcome = ledger.outcome(&id, &file)?;
        if passed {
            outcome.passed_to =
                if outcome.passed() { outcome.passed_to.zip(step).map(|(a, b)| a.max(b)) } else { step };
            outcome.add(Verdict::Pass, Detail::default());
        }
        open += u64::from(outcome.verdict().is_none());
    }
    ledger.notes.extend((open > 0).then(|| {
        format!("in `{file}`, the last row of {} has no verdict, so they have no result", counted(open, "test"))
    }));
    Ok(())
}
