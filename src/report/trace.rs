//! A trace as tables and as a page.
//!
//! The page holds the whole graph as data and lays out one part at a time, so its number of elements does not grow
//! with the number of tests.

use std::collections::HashMap;

use serde_json::{Value, json};

use super::{Cell, Page, Table};
use crate::base::diagnostic::Diagnostic;
use crate::base::display::{count, counted, percent, spelled_out};
use crate::suite::{TOOL, Verdict};
use crate::trace::{GapKind, Kind, Matrix, PartId, RequirementRow, Trace, Way};

/// The first of some names, and how many more there are.
pub fn some(names: &[impl AsRef<str>], most: usize) -> String {
    let shown = names.iter().take(most).map(AsRef::as_ref).collect::<Vec<_>>().join(", ");
    match names.len().saturating_sub(most) {
        0 => shown,
        more => format!("{shown} and {} more", count(more as u64)),
    }
}

fn verdict(trace: &Trace, row: &RequirementRow) -> &'static str {
    row.verdict.map_or(if trace.has_results { "none" } else { "" }, Verdict::name)
}

/// Whether its failures are all of tests that do not say where they stopped.
fn failed_somewhere(row: &RequirementRow) -> bool {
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
pub fn tables(trace: &Trace, matrix: &Matrix) -> [Table; 2] {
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
            row.probability.map(Cell::percent).unwrap_or_default(),
            if trace.has_tests { Cell::count(row.tests.len() as u64) } else { Cell::default() },
            [verdict(trace, row), if failed_somewhere(row) { "\n(step unknown)" } else { "" }].concat().into(),
        ]
    });
    let failures = matrix.failures.iter().map(|row| {
        let step = row.step.unwrap_or("at no known step");
        vec![
            [step, &lines("at", row.place.as_slice()), &lines("design", &row.design)].concat().into(),
            if row.requirements.is_empty() { "none".into() } else { row.requirements.join(", ").into() },
            Cell::count(row.tests.len() as u64),
            row.tests[0].into(),
        ]
    });
    let note = [
        (trace.has_model, "Uses: the chance that a use covers it."),
        (
            trace.has_results,
            "Verdict: the worst that its tests say of it. A failure blames only the requirements of its step.",
        ),
    ];
    let note: Vec<&str> = note.into_iter().filter(|(shown, _)| *shown).map(|(_, note)| note).collect();
    [
        Table::new("Requirements", &["ID", "Text, steps and design", "Uses", "Tests", "Verdict"], requirements)
            .note(note.join("\n")),
        Table::new("Where tests failed", &["Step", "Requirements", "Tests", "First"], failures),
    ]
}

/// Each kind of gap that there is, with its parts.
pub fn gaps(matrix: &Matrix) -> Vec<(GapKind, Vec<PartId>)> {
    let groups = matrix.gaps.chunk_by(|a, b| a.kind == b.kind);
    groups.map(|group| (group[0].kind, group.iter().map(|gap| gap.part).collect())).collect()
}

/// The page, with the name that it has in a report.
pub fn file(trace: &Trace) -> Result<(String, Vec<u8>), Diagnostic> {
    let matrix = trace.matrix();
    let link = |id: PartId| json!({"id": id.index(), "name": trace[id].name});
    let links = |ids: &[PartId]| ids.iter().copied().map(link).collect::<Vec<_>>();
    let requirements = matrix.requirements.iter().map(|row| {
        let steps = trace.linked(row.part, Way::Derived, Kind::Step);
        json!({
            "link": link(row.part), "text": row.text, "source": links(&trace.links(row.part, Way::Referenced)),
            "probability": row.probability, "uses": row.probability.map(percent),
            "design": links(&trace.design(&steps)), "steps": links(&steps),
            "tests": row.tests.len(), "count": count(row.tests.len() as u64),
            "verdict": verdict(trace, row), "verdicts": row.verdicts.summary(), "somewhere": failed_somewhere(row),
        })
    });
    let failed: HashMap<&str, _> = trace.failures.iter().map(|failure| (&*trace[failure.test].name, failure)).collect();
    let failures = matrix.failures.iter().map(|row| {
        let first = failed[row.tests[0]];
        json!({
            "step": links(first.step.as_slice()), "place": row.place, "requirements": links(&first.requirements),
            "design": links(&trace.design(&first.exchange)), "count": count(row.tests.len() as u64),
            "first": link(first.test), "message": row.message,
        })
    });
    let groups = [
        ("Sources", Kind::Source),
        ("Use cases", Kind::UseCase),
        ("Actors", Kind::Actor),
        ("Classes", Kind::Class),
        ("Operations", Kind::Operation),
    ];
    let context = json!({
        "title": trace.origin.name, "origin": trace.origin, "tool": TOOL, "notes": trace.notes,
        "summary": summary(trace, &matrix), "has_tests": trace.has_tests, "has_results": trace.has_results,
        "requirements": requirements.collect::<Vec<_>>(), "failures": failures.collect::<Vec<_>>(),
        "gaps": gaps(&matrix).iter().map(|(kind, parts)| json!([kind.title(), links(parts)])).collect::<Vec<_>>(),
        "groups": groups.map(|(title, kind)| json!([title, links(&trace.all(kind).collect::<Vec<_>>())])),
        "data": data(trace),
    });
    let mut page = Page::default();
    page.render("trace.html", &context)?;
    Ok(("trace.html".into(), page.html.into()))
}

/// The graph as `trace.js` reads it. Each link is written once, at the end that has few.
fn data(trace: &Trace) -> String {
    let indices = |ids: &[PartId]| ids.iter().map(|id| id.index()).collect::<Vec<_>>();
    let mut designs = HashMap::new();
    let parts = trace.parts().map(|id| {
        let part = &trace[id];
        let place = part.place.clone().filter(|_| part.kind != Kind::Executable);
        let uses = part.probability.map(|probability| format!("{} of uses", percent(probability)));
        let failure = trace.failure(id);
        let culprits = failure.map_or(vec![], |failure| {
            let design = designs.entry(&failure.exchange).or_insert_with(|| trace.design(&failure.exchange));
            [failure.step.as_slice(), &failure.requirements, design].concat()
        });
        let row: Value = json!([
            part.kind as u8,
            spelled_out(&part.name),
            spelled_out(failure.map_or(&part.text, |failure| &failure.message)),
            place.into_iter().chain(uses).collect::<Vec<_>>().join(" · "),
            part.verdict.map_or("", Verdict::name),
            indices(&trace.links(id, Way::Referenced)),
            indices(&culprits),
        ]);
        row.to_string()
    });
    // Without `<`, no text can end the element that holds it.
    format!("[{},[{}]]", json!(Kind::NAMES), parts.collect::<Vec<_>>().join(",\n")).replace('<', "\\u003c")
}
