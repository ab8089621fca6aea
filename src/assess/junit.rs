//! Reads JUnit XML as its producers write it. Suites may nest, and a retry that passes hides nothing.

use std::collections::HashSet;
use std::io::BufRead;
use std::sync::LazyLock;

use quick_xml::events::{BytesStart, Event};
use regex_lite::Regex;

use super::ledger::{Detail, Ledger};
use crate::diagnostic::Diagnostic;
use crate::figures::counted;
use crate::suite::Verdict;

/// A name that must be an identifier has an underscore for the dash.
static ID: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?i)T(\d{6,})[-_]([0-9a-f]{6})").expect("the pattern is valid"));
/// How the generated tests say where they stopped.
static POSITION: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\b(?:step (\d+)|after the last step):").expect("the pattern is valid"));

/// The ids of tests in a text, as they are written in a suite.
pub fn ids(text: &str) -> Vec<String> {
    let mut ids: Vec<String> =
        ID.captures_iter(text).map(|found| format!("T{}-{}", &found[1], found[2].to_ascii_lowercase())).collect();
    ids.dedup();
    ids
}

#[derive(Default)]
struct Case {
    name: String,
    ids: Vec<String>,
    /// Its file, or else its class, and its own name.
    place: (String, String),
    /// Each with its message.
    verdicts: Vec<(Verdict, String)>,
}

/// What the name of an element, or the value of a `status`, says of a test.
fn verdict_of(word: &str) -> Option<Verdict> {
    match word.to_ascii_lowercase().as_str() {
        "failure" | "failed" | "fail" | "flakyfailure" | "rerunfailure" | "rerun" | "flaky" => Some(Verdict::Fail),
        "error" | "errored" | "broken" | "flakyerror" | "rerunerror" | "hook_error" => Some(Verdict::Error),
        "skipped" | "skip" | "ignored" | "disabled" | "notrun" | "untested" | "undefined" | "pending"
        | "suppressed" | "aborted" => Some(Verdict::Inconclusive),
        _ => None,
    }
}

pub fn read(input: impl BufRead, file: &str, ledger: &mut Ledger) -> Result<(), Diagnostic> {
    let (mut reader, mut buffer) = (quick_xml::Reader::from_reader(input), Vec::new());
    reader.config_mut().expand_empty_elements = true;
    let damaged = |cause: String| Diagnostic::general(format!("cannot read `{file}` as JUnit XML: {cause}"));
    // The test cases that are open, and the depth of the verdict whose text is being read.
    let (mut open, mut depth, mut in_verdict, mut cases) = (Vec::<Case>::new(), 0usize, None, 0);
    let (mut passed, mut repeated) = (HashSet::new(), 0);
    // The failures and errors that its totals count, less those that a test case has.
    let mut unmarked = 0usize;
    loop {
        buffer.clear();
        let event = reader
            .read_event_into(&mut buffer)
            .map_err(|error| damaged(format!("at byte {}, {error}", reader.error_position())))?;
        let text = match event {
            Event::Start(element) => {
                depth += 1;
                let attribute = |name: &str| attribute(&element, name).map_err(&damaged);
                match (element.local_name().as_ref(), open.last_mut()) {
                    (root, _) if depth == 1 && !root.starts_with("testsuite") && root != "testcase" => {
                        return Err(damaged(format!("its root is <{root}>, not <testsuite>")));
                    }
                    ("testsuite", _) if depth <= 2 => {
                        unmarked += [attribute("failures")?, attribute("errors")?]
                            .iter()
                            .filter_map(|count| count.parse::<u32>().ok())
                            .map(|count| count as usize)
                            .sum::<usize>();
                    }
                    ("testcase", _) => open.push(case(attribute)?),
                    ("property", case) => match (attribute("name")?.to_ascii_lowercase().as_str(), case) {
                        ("build", _) => ledger.add_build(Some(attribute("value")?), file)?,
                        ("flaky", Some(case)) if attribute("value")?.eq_ignore_ascii_case("true") => {
                            case.verdicts.push((Verdict::Fail, "marked as flaky".into()))
                        }
                        _ => {}
                    },
                    (name, Some(case)) => {
                        if let Some(verdict) = verdict_of(name) {
                            case.verdicts.push((verdict, attribute("message")?));
                            in_verdict = case.verdicts.last().filter(|(_, message)| message.is_empty()).map(|_| depth);
                        }
                    }
                    // A suite's own set-up or tear-down.
                    (name, None) => ledger.others.1.extend(
                        verdict_of(name)
                            .filter(|verdict| *verdict >= Verdict::Fail)
                            .map(|verdict| (format!("a test suite of {file}"), verdict)),
                    ),
                }
                continue;
            }
            Event::End(element) => {
                in_verdict = in_verdict.filter(|&at| at < depth);
                depth = depth.saturating_sub(1);
                if let Some(case) = open.pop_if(|_| element.local_name().as_ref() == "testcase") {
                    cases += 1;
                    unmarked = unmarked.saturating_sub(case.verdicts.len());
                    // A case within a test's own is a step of it.
                    if let Some(outer) = open.last_mut() {
                        outer.verdicts.extend(case.verdicts.iter().cloned());
                        if case.ids.is_empty() {
                            continue;
                        }
                    }
                    repeated += u64::from(
                        case.verdicts.is_empty()
                            && !case.ids.is_empty()
                            && !passed.insert(xxhash_rust::xxh3::xxh3_64(case.name.as_bytes())),
                    );
                    enter(case, file, ledger)?;
                }
                continue;
            }
            _ if in_verdict.is_none() && !matches!(event, Event::Eof) => continue,
            Event::Text(text) => text.to_string(),
            Event::CData(text) => text.to_string(),
            Event::GeneralRef(name) => {
                quick_xml::escape::unescape(&format!("&{};", &*name)).map(String::from).unwrap_or_default()
            }
            Event::Eof if depth > 0 => return Err(damaged("it is cut off".into())),
            Event::Eof => break,
            _ => continue,
        };
        open.last_mut()
            .and_then(|case| case.verdicts.last_mut())
            .filter(|(_, message)| message.len() < 2000)
            .into_iter()
            .for_each(|(_, message)| *message += &text);
    }
    if cases == 0 {
        ledger.notes.push(format!("`{file}` holds no test case"));
    }
    if unmarked > 0 {
        let missing = counted(unmarked as u64, "failure");
        ledger.notes.push(format!(
            "the totals of `{file}` count {missing} that none of its test cases has; make sure that the report is whole"
        ));
    }
    if repeated > 0 {
        let advice = "some runners record a failed attempt that they retry as one that passed, so turn retries off";
        ledger
            .notes
            .push(format!("`{file}` repeats {}, which add nothing; {advice}", counted(repeated, "passing result")));
    }
    Ok(())
}

fn attribute(element: &BytesStart, name: &str) -> Result<String, String> {
    let found = element.try_get_attribute(name).map_err(|error| error.to_string())?;
    found.map_or(Ok(String::new()), |found| {
        quick_xml::escape::unescape(&found.value).map(String::from).map_err(|error| error.to_string())
    })
}

fn case(attribute: impl Fn(&str) -> Result<String, Diagnostic>) -> Result<Case, Diagnostic> {
    let (name, class) = (attribute("name")?, attribute("classname")?);
    let mut case = Case {
        ids: Some(ids(&name)).filter(|ids| !ids.is_empty()).unwrap_or_else(|| ids(&class)),
        name: format!("{class} {name}").trim().into(),
        place: (Some(attribute("file")?).filter(|file| !file.is_empty()).unwrap_or(class), name),
        verdicts: vec![],
    };
    for status in [attribute("status")?, attribute("result")?] {
        let fine = ["", "passed", "pass", "run", "completed", "success", "successful", "ok"]
            .iter()
            .any(|word| status.eq_ignore_ascii_case(word));
        // A status that is not known to mean a pass is none.
        case.verdicts.extend(
            (!fine)
                .then(|| (verdict_of(&status).unwrap_or(Verdict::Inconclusive), format!("its status is `{status}`"))),
        );
    }
    for mark in ["flaky", "failures", "errors", "skipped", "ignored", "disabled"] {
        let value = attribute(mark)?;
        if value.eq_ignore_ascii_case("true") || value.parse::<u64>().is_ok_and(|count| count > 0) {
            case.verdicts
                .extend(verdict_of(mark.trim_end_matches('s')).map(|verdict| (verdict, format!("marked as {mark}"))));
        }
    }
    Ok(case)
}

fn enter(Case { name, ids, place, mut verdicts }: Case, file: &str, ledger: &mut Ledger) -> Result<(), Diagnostic> {
    if ids.is_empty() {
        match verdicts.iter().map(|(verdict, _)| *verdict).max_by_key(|verdict| (*verdict == Verdict::Fail, *verdict)) {
            Some(verdict) => ledger.others.1.push((name, verdict)),
            None => ledger.others.0 += 1,
        }
    }
    verdicts.extend(verdicts.is_empty().then(|| (Verdict::Pass, String::new())));
    for id in &ids {
        if let Some(known) = ledger.executables.as_mut().map(|all| all.entry(id.clone()).or_default()) {
            let file = if place.0.is_empty() { file } else { &place.0 }.into();
            let executable = super::Executable { file, name: place.1.clone() };
            known.extend((!known.contains(&executable)).then_some(executable));
        }
        let outcome = ledger.outcome(id, file)?;
        // An element says more than a status, which comes first.
        for (verdict, message) in verdicts.iter().rev() {
            let position = POSITION
                .captures(message)
                .map(|found| found.get(1).and_then(|number| number.as_str().parse().ok()).unwrap_or(usize::MAX));
            outcome
                .add(*verdict, Detail { message: message.trim().lines().next().unwrap_or_default().into(), position });
        }
    }
    Ok(())
}
