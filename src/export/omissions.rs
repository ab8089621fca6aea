//! What a model with data says, and its chain does not.

use crate::base::diagnostic::Sources;
use crate::base::display::{first_of, list};
use crate::model::Model;

/// How many places are named.
const PLACES_SHOWN: usize = 5;

/// A clause for each kind of omission that the model has. With `sources`, they name its lines.
pub(super) fn omissions(model: &Model, sources: Option<&Sources>) -> Vec<String> {
    let mut omissions = Vec::new();
    let collections: Vec<_> = model.collections().map(|(id, _)| format!("`{}`", model.classes[id].name)).collect();
    if !collections.is_empty() {
        omissions.push(format!(
            "the chain does not tell the objects of {} apart, so a walk through it does not say which one a step is about",
            list(collections, "or")
        ));
    }
    let steps = model.statements().filter(|statement| statement.step().is_some_and(|step| step.needs_newer_suite()));
    let mut spans: Vec<_> = steps.map(|statement| statement.span).collect();
    spans.sort();
    if !spans.is_empty() {
        let mut omission = "the chain is no test: its steps have no carried values, ranges, lists or waits".to_string();
        if let Some(sources) = sources {
            let places: Vec<_> = spans.iter().map(|&span| sources.place(span)).collect();
            omission += &format!(", such as those at {}; `generate` keeps them", first_of(&places, PLACES_SHOWN));
        }
        omissions.push(omission);
    }
    omissions
}
