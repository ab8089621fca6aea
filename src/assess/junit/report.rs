//! One report, read as a stream of suites and cases.

use quick_xml::events::{BytesStart, Event};
use rustc_hash::FxHashSet;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::case::{Case, verdict_of};
use super::stream::XmlStream;
use super::totals::{Cases, Gap, Totals};
use crate::assess::circumstances::PREFIX;
use crate::assess::logs::{META_GAP, WITHHELD};
use crate::assess::result_set::ResultSet;
use crate::base::diagnostic::Diagnostic;
use crate::base::display::counted;
use crate::suite::Verdict;

/// How much of a verdict's text is kept, in bytes.
const MAX_MESSAGE: usize = 2000;

pub(super) fn is_root(name: &str) -> bool {
    name.starts_with("testsuite") || name == "testcase"
}

/// Enters the verdicts of a report whose root has just opened. Gives what its cases add up to.
pub(super) fn read(xml: &mut XmlStream, root: &BytesStart, result_set: &mut ResultSet) -> Result<Cases, Diagnostic> {
    let mut report = Report::default();
    let mut buffer = Vec::new();
    report.open(xml, root, result_set)?;
    loop {
        match xml.next(&mut buffer)? {
            Event::Start(element) => report.open(xml, &element, result_set)?,
            Event::End(element) => report.close(element.local_name().as_ref(), &xml.file, result_set)?,
            Event::Text(text) => report.text(&text),
            Event::CData(text) => report.text(&text),
            Event::GeneralRef(name) if report.in_verdict.is_some() => {
                report.text(&quick_xml::escape::unescape(&format!("&{};", &*name)).unwrap_or_default())
            }
            Event::Eof if report.depth > 0 => return Err(xml.cut_off()),
            Event::Eof => break,
            _ => {}
        }
    }
    if !report.has_cases {
        result_set.notes.push(format!("`{}` holds no test case", xml.file));
    }
    if report.repeats > 0 {
        result_set.notes.push(format!(
            "`{}` repeats {}, and a repeated test is no pass: some runners record a failed attempt as one that \
             passed; turn retries off, and run each test once",
            xml.file,
            counted(report.repeats, "result")
        ));
    }
    Ok(report.whole.cases)
}

#[derive(Default)]
struct Suite {
    name: String,
    /// Whether it is a `<testsuite>`, and not a list of them.
    is_single: bool,
    totals: Totals,
    cases: Cases,
    /// Cases repeat each other only within one scope.
    scope: u64,
}

#[derive(Default)]
struct Report {
    /// Stands for the file, around the suites that are open.
    whole: Suite,
    suites: Vec<Suite>,
    cases: Vec<Case>,
    depth: usize,
    /// The depth of the verdict whose text is being read.
    in_verdict: Option<usize>,
    /// A hash of each case's scope and names.
    seen: FxHashSet<u64>,
    scopes: u64,
    repeats: u64,
    has_cases: bool,
}

impl Report {
    /// The innermost that is open.
    fn suite(&mut self) -> &mut Suite {
        self.suites.last_mut().unwrap_or(&mut self.whole)
    }

    fn open(&mut self, xml: &XmlStream, element: &BytesStart, result_set: &mut ResultSet) -> Result<(), Diagnostic> {
        self.depth += 1;
        let attribute = |name: &str| xml.attribute(element, name);
        match (element.local_name().as_ref(), self.cases.last_mut()) {
            (root, _) if self.depth == 1 && !is_root(root) => {
                return Err(xml.damaged(format!("its root is <{root}>, not <testsuite>")));
            }
            (tag, None) if tag.starts_with("testsuite") => {
                let name = attribute("name")?;
                let totals = Totals::of(xml, element)?;
                // A suite with totals vouches for its own cases, as a file does. Each project of Jest's is one.
                self.scopes += 1;
                let scope = match totals.tests {
                    Some(_) => self.scopes,
                    None => hash(self.suite().scope, &[&name, &attribute("hostname")?]),
                };
                self.suites.push(Suite { name, is_single: tag == "testsuite", totals, scope, cases: Cases::default() });
            }
            ("testcase", _) => self.cases.push(Case::open(xml, element)?),
            ("property", case) => match (attribute("name")?.to_ascii_lowercase().as_str(), case) {
                ("build", _) => result_set.add_build(&attribute("value")?, &xml.file)?,
                (WITHHELD, _) => result_set.inherited_reasons.push(attribute("value")?),
                (META_GAP, _) => result_set.circumstances.add_gap(&attribute("value")?),
                (name, _) if name.starts_with(PREFIX) => {
                    result_set.add_meta(&name[PREFIX.len()..], &attribute("value")?, &xml.file)?
                }
                (name, Some(case)) => case.property(name, &attribute("value")?),
                _ => {}
            },
            (tag, Some(case)) => {
                if let Some(verdict) = verdict_of(tag) {
                    let message = attribute("message")?;
                    self.in_verdict = if message.is_empty() { Some(self.depth) } else { None };
                    case.mark(verdict, message);
                }
            }
            // A suite's own set-up or tear-down.
            (tag, None) => {
                if let Some(verdict @ (Verdict::Fail | Verdict::Error)) = verdict_of(tag) {
                    result_set.others.not_passed.push((format!("a test suite of {}", xml.file), verdict));
                    self.suite().cases.failures += 1;
                }
            }
        }
        Ok(())
    }

    fn text(&mut self, text: &str) {
        let Some(case) = self.cases.last_mut() else { return };
        if self.in_verdict.is_none() {
            case.output(text);
        } else if let Some(mark) = case.marks.last_mut()
            && mark.message.len() < MAX_MESSAGE
        {
            mark.message += text;
        }
    }

    fn close(&mut self, tag: &str, file: &str, result_set: &mut ResultSet) -> Result<(), Diagnostic> {
        if self.in_verdict.is_some_and(|depth| depth >= self.depth) {
            self.in_verdict = None;
        }
        self.depth = self.depth.saturating_sub(1);
        if tag == "testcase"
            && let Some(case) = self.cases.pop()
        {
            return self.close_case(case, file, result_set);
        }
        if tag.starts_with("testsuite")
            && self.cases.is_empty()
            && let Some(suite) = self.suites.pop()
        {
            return self.close_suite(suite, file, result_set);
        }
        Ok(())
    }

    fn close_case(&mut self, mut case: Case, file: &str, result_set: &mut ResultSet) -> Result<(), Diagnostic> {
        self.has_cases = true;
        if let Some(outer) = self.cases.last_mut() {
            outer.include(&case);
            return if case.ids.is_empty() { Ok(()) } else { case.enter(file, result_set) };
        }
        let has_id = !case.ids.is_empty();
        let is_marked = case.is_marked();
        if case.name.is_empty() && case.class.is_empty() && !is_marked {
            // This is all that pytest writes of the test that it was stopped in.
            result_set.others.not_passed.push((format!("a test that {file} breaks off in"), Verdict::Error));
            return Ok(());
        }
        // Hand-written tests may share a name, so one that passed is no repeat.
        let scope = self.suite().scope;
        let is_repeat = (has_id || is_marked) && !self.seen.insert(hash(scope, &[&case.file, &case.class, &case.name]));
        if is_repeat && !is_marked {
            self.repeats += 1;
            case.suspect(Verdict::Inconclusive, "its report repeats it, so an attempt may have failed");
        }
        // Totals need not count a repeat.
        let is_plain = !is_repeat && !is_marked;
        self.suite().cases.add(&Cases {
            plain: is_plain.into(),
            marked: (!is_repeat && is_marked).into(),
            failures: case.count(|verdict| verdict != Verdict::Inconclusive),
            skips: case.count(|verdict| verdict == Verdict::Inconclusive),
            passes: (is_plain && has_id).into(),
        });
        case.enter(file, result_set)
    }

    fn close_suite(&mut self, suite: Suite, file: &str, result_set: &mut ResultSet) -> Result<(), Diagnostic> {
        let Suite { name, totals, mut cases, .. } = suite;
        // Among hand-written tests a gap has no bearing on the claim. It is closed here, so that the outer totals agree.
        while let Some(gap) = totals.gap(&cases) {
            if cases.passes > 0 {
                return Err(gap.refusal(&cases, &name, file));
            }
            match gap {
                Gap::Failures(missing) => {
                    cases.failures += missing;
                    result_set.others.not_passed.push((format!("the test suite `{name}` of {file}"), Verdict::Error));
                }
                Gap::Passes(extra) => {
                    cases.plain -= extra;
                    result_set.others.passed = result_set.others.passed.saturating_sub(extra);
                    let uncounted = (format!("a test that {file} does not count"), Verdict::Inconclusive);
                    result_set.others.not_passed.extend(std::iter::repeat_n(uncounted, extra as usize));
                }
            }
        }
        let outer = self.suite();
        if outer.is_single && totals.tests.is_some() {
            // Node counts an inner suite as one test, where others count its cases.
            cases.plain = 0;
            cases.marked = 0;
        }
        outer.cases.add(&cases);
        Ok(())
    }
}

fn hash(seed: u64, names: &[&str]) -> u64 {
    let mut hash = seed;
    for name in names {
        hash = xxh3_64_with_seed(name.as_bytes(), hash);
    }
    hash
}
