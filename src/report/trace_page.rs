//! A trace as a page.
//!
//! The page holds the whole graph as data and lays out one part at a time, so its number of elements does not grow
//! with the number of tests.

use std::collections::HashMap;

use serde_json::{Value, json};

use super::trace::{failed_somewhere, gaps, severity, summary, uses, verdict};
use super::{Page, claim};
use crate::base::diagnostic::Diagnostic;
use crate::base::display::{count, spelled_out};
use crate::suite::{TOOL, Verdict};
use crate::trace::{Kind, PartId, Trace, Way};

/// What the page is called in a report.
pub const NAME: &str = "trace.html";

pub fn html(trace: &Trace) -> Result<String, Diagnostic> {
    let matrix = trace.matrix();
    let link = |id: PartId| json!({"id": id.index(), "name": trace[id].name, "severity": trace[id].severity});
    let links = |ids: &[PartId]| ids.iter().copied().map(link).collect::<Vec<_>>();
    let requirements = matrix.requirements.iter().map(|row| {
        let steps = trace.linked(row.part, Way::Derived, Kind::Step);
        json!({
            "link": link(row.part), "text": row.text, "source": links(&trace.links(row.part, Way::Referenced)),
            "severity": row.severity,
            "probability": row.probability, "uses": uses(&trace[row.part]).map(|uses| uses.text),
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
            "severity": claim::severity(row.severity, row.step.is_some()),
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
        "has_severities": matrix.has_severities() || matrix.failures.iter().any(|row| row.severity.is_some()),
        "requirements": requirements.collect::<Vec<_>>(), "failures": failures.collect::<Vec<_>>(),
        "gaps": gaps(&matrix).iter().map(|(kind, parts)| json!([kind.title(), links(parts)])).collect::<Vec<_>>(),
        "groups": groups.map(|(title, kind)| json!([title, links(&trace.all(kind).collect::<Vec<_>>())])),
        "data": data(trace),
    });
    let mut page = Page::default();
    page.render("trace.html", &context)?;
    Ok(page.html)
}

/// The graph as `trace.js` reads it. Each link is written once, at the end that has few.
fn data(trace: &Trace) -> String {
    let indices = |ids: &[PartId]| ids.iter().map(|id| id.index()).collect::<Vec<_>>();
    let mut designs = HashMap::new();
    let parts = trace.parts().map(|id| {
        let part = &trace[id];
        let place = part.place.clone().filter(|_| part.kind != Kind::Executable);
        let uses = uses(part).map(|uses| format!("{} of uses", uses.text));
        let failure = trace.failure(id);
        let culprits = failure.map_or(vec![], |failure| {
            let design = designs.entry(&failure.exchange).or_insert_with(|| trace.design(&failure.exchange));
            [failure.step.as_slice(), &failure.requirements, design].concat()
        });
        let row: Value = json!([
            part.kind as u8,
            spelled_out(&part.name),
            spelled_out(failure.map_or(&part.text, |failure| &failure.message)),
            place.into_iter().chain(severity(trace, id)).chain(uses).collect::<Vec<_>>().join(" · "),
            part.verdict.map_or("", Verdict::name),
            indices(&trace.links(id, Way::Referenced)),
            indices(&culprits),
        ]);
        row.to_string()
    });
    // Without `<`, no text can end the element that holds it.
    format!("[{},[{}]]", json!(Kind::NAMES), parts.collect::<Vec<_>>().join(",\n")).replace('<', "\\u003c")
}
