//! The summaries that Failsafe and TestNG leave beside their reports.
//!
//! A second run can replace a report, and a crash can leave none. Only the summary then tells of the failure.

use quick_xml::events::{BytesStart, Event};

use super::stream::XmlStream;
use super::totals::Cases;
use crate::assess::result_set::ResultSet;
use crate::base::diagnostic::Diagnostic;
use crate::base::display::{count, counted};
use crate::suite::Verdict;

const TESTNG: &str = "testng-results";

pub(super) fn is_root(name: &str) -> bool {
    name == "failsafe-summary" || name == TESTNG
}

pub(super) struct Summary {
    file: String,
    /// The tests that ran, if it says.
    completed: Option<u64>,
    /// With errors and flakes.
    failures: u64,
}

impl Summary {
    /// Reads a file whose root has just opened. A run that crashed or ran out of time is an error in the result set.
    pub(super) fn read(
        xml: &mut XmlStream,
        root: &BytesStart,
        result_set: &mut ResultSet,
    ) -> Result<Summary, Diagnostic> {
        let mut summary = Summary { file: xml.file.clone(), completed: None, failures: 0 };
        if root.local_name().as_ref() == TESTNG {
            summary.failures = number(xml, &xml.attribute(root, "failed")?)?;
            return Ok(summary);
        }
        let mut broke_off = xml.attribute(root, "timeout")? == "true";
        let mut buffer = Vec::new();
        let mut text = String::new();
        loop {
            match xml.next(&mut buffer)? {
                Event::Start(_) => text.clear(),
                Event::Text(more) => text += &more,
                Event::CData(more) => text += &more,
                Event::End(element) => match element.local_name().as_ref() {
                    "completed" => summary.completed = Some(number(xml, &text)?),
                    "failures" | "errors" | "flakes" => summary.failures += number(xml, &text)?,
                    "failureMessage" => broke_off |= !text.trim().is_empty(),
                    name if is_root(name) => break,
                    _ => {}
                },
                Event::Eof => return Err(xml.cut_off()),
                _ => {}
            }
        }
        if broke_off {
            result_set.notes.push(format!("`{}` says that the run crashed or ran out of time", xml.file));
            result_set.others.not_passed.push((format!("the run of {}", xml.file), Verdict::Error));
        }
        Ok(summary)
    }
}

fn number(xml: &XmlStream, text: &str) -> Result<u64, Diagnostic> {
    match text.trim() {
        "" => Ok(0),
        text => text.parse::<u32>().map(u64::from).map_err(|_| xml.damaged(format!("`{text}` is no count"))),
    }
}

/// Holds the summaries of one folder against the cases of its reports.
pub(super) fn check(summaries: &[Summary], cases: &Cases) -> Result<(), Diagnostic> {
    let help = "empty the folder, run the tests again, and give the whole folder";
    if let Some(Summary { file, failures, .. }) = summaries.iter().find(|summary| summary.failures > cases.failures) {
        let counts = counted(*failures, "failure");
        let found = count(cases.failures);
        let error = Diagnostic::general(format!("`{file}` counts {counts}, but the reports beside it have {found}"));
        return Err(error.note("note", "a report is missing, or a later run replaced it").help(help));
    }
    // Each of Failsafe's executions may have a summary of its own.
    let completed: u64 = summaries.iter().filter_map(|summary| summary.completed).sum();
    if let Some(Summary { file, .. }) = summaries.iter().find(|summary| summary.completed.is_some())
        && completed < cases.passes
    {
        let counts = counted(completed, "test");
        let found = count(cases.passes);
        let error = Diagnostic::general(format!("`{file}` counts {counts}, but the reports beside it pass {found}"));
        return Err(error.note("note", "a report is left over from an earlier run").help(help));
    }
    Ok(())
}
