//! What a model with data says, and its chain does not.

use super::Format;
use crate::base::diagnostic::Sources;
use crate::base::display::{first_of, list};
use crate::model::{Model, Step};

/// How many places are named.
const PLACES_SHOWN: usize = 5;

/// A clause for each kind of omission that the model has. With `sources`, they name its lines.
pub(super) fn omissions(format: Format, model: &Model, sources: Option<&Sources>) -> Vec<String> {
    let mut omissions = Vec::new();
    let collections: Vec<_> = model.collections().map(|(id, _)| format!("`{}`", model.classes[id].name)).collect();
    if !collections.is_empty() {
        omissions.push(format!(
            "the chain does not tell the objects of {} apart, so a walk through it does not say which one a step is about",
            list(collections, "or")
        ));
    }
    let mut add = |is_lost: fn(&Step) -> bool, omission: &str, keeper: &str| {
        let steps = model.statements().filter(|statement| statement.step().is_some_and(is_lost));
        let mut spans: Vec<_> = steps.map(|statement| statement.span).collect();
        spans.sort();
        if !spans.is_empty() {
            let mut omission = omission.to_string();
            if let Some(sources) = sources {
                let places: Vec<_> = spans.iter().map(|&span| sources.place(span)).collect();
                omission += &format!(", such as those at {}; {keeper} keeps them", first_of(&places, PLACES_SHOWN));
            }
            omissions.push(omission);
        }
    };
    let no_test = "the chain is no test: its steps have no carried values, ranges, lists or waits";
    add(Step::needs_newer_suite, no_test, "`generate`");
    if format == Format::Tml {
        let is_lost = |step: &Step| step.times().next().is_some() || step.attributes.severity.is_some();
        add(is_lost, "in TML, steps have no times or severities", "every other format");
    }
    omissions
}
