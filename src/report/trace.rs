//! A trace in words and tables: the whole of it, or a walk from one part.

use std::cmp::Reverse;

use serde_json::{Value, json};

use super::{Cell, Table, Text, claim};
use crate::base::display::{count, counted, first_of};
use crate::suite::{Severity, Verdict};
use crate::trace::{Failure, GapKind, Kind, Matrix, Part, PartId, RequirementRow, Trace, Way};

/// The tests, and the steps with no requirement, that are named.
const SHOWN: usize = 5;

pub fn text(trace: &Trace) -> Text {
    let matrix = trace.matrix();
    let mut text = Text::default();
    text.say(summary(trace, &matrix));
    text.tables(tables(trace, &matrix));
    for (kind, parts) in gaps(&matrix) {
        let names: Vec<String> = parts.iter().map(|&part| with_severity(&trace[part])).collect();
        text.verbatim(format!("\n{} ({})", kind.title(), count(names.len() as u64)));
        if kind != GapKind::StepWithoutRequirement {
            text.item(names.join(", "));
            continue;
        }
        for name in names.iter().take(SHOWN) {
            text.item(name);
        }
        if names.len() > SHOWN {
            text.item(format!("and {} more; --json lists them all", count((names.len() - SHOWN) as u64)));
        }
    }
    text
}

/// Its name, and any severity.
fn with_severity(part: &Part) -> String {
    part.severity.map_or_else(|| part.name.clone(), |severity| format!("{} ({})", part.name, severity.name()))
}

/// A part's severity in words, if it has one.
pub(super) fn severity(trace: &Trace, id: PartId) -> Option<String> {
    let has_step = trace.failure(id).is_none_or(|failure| failure.step.is_some());
    trace[id].severity.map(|severity| format!("severity {}", claim::severity(Some(severity), has_step)))
}

/// The part of all uses that pass it, if anything is known of that.
pub(super) fn uses(part: &Part) -> Option<Cell> {
    let chance = (part.probability, part.probability_interval);
    (chance != (None, None)).then(|| Cell::percent(chance))
}

pub(super) fn verdict(trace: &Trace, row: &RequirementRow) -> &'static str {
    row.verdict.map_or(if trace.has_results { "none" } else { "" }, Verdict::name)
}

/// Whether its failures are all of tests that do not say where they stopped.
pub(super) fn failed_somewhere(row: &RequirementRow) -> bool {
    row.verdicts.fail > 0 && row.failed_here == 0
}

pub fn summary(trace: &Trace, matrix: &Matrix) -> String {
    let rows = &matrix.requirements;
    let mut text = counted(rows.len() as u64, "requirement");
    if trace.has_tests {
        let tests: Vec<PartId> = trace.all(Kind::Test).collect();
        let reached = rows.iter().filter(|row| !row.tests.is_empty()).count() as u64;
        text += &format!(", {} of them reached by {}", count(reached), counted(tests.len() as u64, "test"));
        if trace.has_results {
            text += &format!(" ({})", trace.verdicts(&tests).summary());
        }
    }
    text + "."
}

/// For a terminal, where a requirement's text, steps and design share a column.
fn tables(trace: &Trace, matrix: &Matrix) -> [Table; 2] {
    let lines = |word: &str, names: &[&str]| names.iter().map(|name| format!("\n{word} {name}")).collect::<String>();
    let requirements = matrix.requirements.iter().map(|row| {
        vec![
            row.id.into(),
            [
                row.text,
                &lines("from", row.source.as_slice()),
                &lines("step", &row.steps),
                &lines("design", &row.design),
            ]
            .concat()
            .into(),
            row.severity.map_or("", Severity::name).into(),
            uses(&trace[row.part]).unwrap_or_default(),
            if trace.has_tests { Cell::count(row.tests.len() as u64) } else { Cell::default() },
            [verdict(trace, row), if failed_somewhere(row) { "\n(step unknown)" } else { "" }].concat().into(),
        ]
    });
    let failures = matrix.failures.iter().map(|row| {
        let step = row.step.unwrap_or("at no known step");
        vec![
            claim::severity(row.severity, row.step.is_some()).into(),
            [step, &lines("at", row.place.as_slice()), &lines("design", &row.design)].concat().into(),
            if row.requirements.is_empty() { "none".into() } else { row.requirements.join(", ").into() },
            Cell::count(row.tests.len() as u64),
            row.tests[0].into(),
        ]
    });
    let mut note = Vec::new();
    if matrix.requirements.iter().any(|row| row.severity.is_some()) {
        note.push("Severity: the worst of its steps.");
    }
    if trace.has_model {
        note.push("Uses: the chance that a use covers it.");
    }
    if trace.has_results {
        note.push("Verdict: the worst that its tests say of it. A failure blames only the requirements of its step.");
    }
    [
        Table::new(
            "Requirements",
            &["ID", "Text, steps and design", "Severity", "Uses", "Tests", "Verdict"],
            requirements,
        )
        .note(note.join("\n")),
        Table::new("Where tests failed", &["Severity", "Step", "Requirements", "Tests", "First"], failures),
    ]
}

/// Each kind of gap that there is, with its parts.
pub fn gaps(matrix: &Matrix) -> Vec<(GapKind, Vec<PartId>)> {
    let groups = matrix.gaps.chunk_by(|a, b| a.kind == b.kind);
    groups.map(|group| (group[0].kind, group.iter().map(|gap| gap.part).collect())).collect()
}

/// What a part comes from and leads to, and where it failed if it is a test that did.
pub struct Walk<'t> {
    trace: &'t Trace,
    start: PartId,
    back: Vec<PartId>,
    forward: Vec<PartId>,
    failure: Option<&'t Failure>,
}

impl<'t> Walk<'t> {
    pub fn new(trace: &'t Trace, start: PartId) -> Self {
        let test = if trace[start].kind == Kind::Executable { trace.links(start, Way::Referenced)[0] } else { start };
        Walk {
            trace,
            start,
            back: trace.walk(start, Way::Referenced),
            forward: trace.walk(start, Way::Derived),
            failure: trace.failure(test),
        }
    }

    pub fn document(&self) -> Value {
        let trace = self.trace;
        let parts = |ids: &[PartId]| ids.iter().map(|&id| &trace[id]).collect::<Vec<_>>();
        let failure = self.failure.map(|failure| {
            json!({
                "step": failure.step.map(|step| &trace[step].name),
                "severity": trace[failure.test].severity,
                "message": failure.message,
                "requirements": trace.names(&failure.requirements),
                "design": trace.names(&trace.design(&failure.exchange)),
            })
        });
        let mut document = json!({
            "from": trace[self.start],
            "failure": failure,
            "back": parts(&self.back),
            "forward": parts(&self.forward),
            "notes": trace.notes,
        });
        if let Some(estimated) = trace.estimated {
            document["estimated"] = json!(estimated);
        }
        document
    }

    pub fn text(&self) -> Text {
        let trace = self.trace;
        let mut text = Text::default();
        text.say(describe(trace, self.start));
        if let Some(failure) = self.failure {
            text.verbatim("\nWhere it failed");
            text.item(&failure.message);
            let design = trace.design(&failure.exchange);
            add_parts(&mut text, trace, &[failure.step.as_slice(), &failure.requirements, &design].concat());
            if failure.step.is_none() {
                text.item("Its result names no step of this model.");
            } else if failure.requirements.is_empty() {
                text.item("That step shows no requirement in this test.");
            }
        }
        for (title, parts) in [("Comes from", &self.back), ("Leads to", &self.forward)] {
            if !parts.is_empty() {
                text.verbatim(format!("\n{title}"));
                add_parts(&mut text, trace, parts);
            }
        }
        text
    }
}

fn describe(trace: &Trace, id: PartId) -> String {
    let part = &trace[id];
    let mut description = format!("{} {}", part.kind.name(), part.name);
    if !part.text.is_empty() {
        description += &format!(": {}", part.text);
    }
    let facts = [
        part.verdict.map(|verdict| verdict.name().into()),
        severity(trace, id),
        uses(part).map(|uses| format!("{} of uses", uses.text)),
        part.place.clone().filter(|_| part.kind != Kind::Executable),
    ];
    let facts: Vec<String> = facts.into_iter().flatten().collect();
    if !facts.is_empty() {
        description += &format!(" ({})", facts.join(", "));
    }
    description
}

/// An item for each part of the model, and one for all tests, those that did not pass first.
pub(super) fn add_parts(text: &mut Text, trace: &Trace, parts: &[PartId]) {
    for group in parts.chunk_by(|&a, &b| trace[a].kind == trace[b].kind) {
        let kind = trace[group[0]].kind;
        if kind < Kind::Test || group.len() == 1 {
            for &id in group {
                text.item(describe(trace, id));
            }
            continue;
        }
        let mut tests = group.to_vec();
        tests.sort_by_key(|&id| {
            Reverse((trace[id].verdict == Some(Verdict::Fail), trace[id].verdict, trace[id].severity))
        });
        let verdicts =
            if trace.has_results { format!(" ({})", trace.verdicts(group).summary()) } else { String::new() };
        let names = first_of(&trace.names(&tests), if kind == Kind::Test { SHOWN } else { 1 });
        text.item(format!("{} {}s{verdicts}: {names}", count(group.len() as u64), kind.name()));
    }
}
