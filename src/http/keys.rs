//! Checks that each binding has the keys that its kind takes, and that its placeholders name something.

use std::collections::BTreeSet;

use super::bindings::{Binding, Bindings};
use crate::base::diagnostic::{Diagnostic, Span};
use crate::suite::{Catalog, placeholders, reported_names};

/// The names that have a value in every request.
const BUILT_IN: [&str; 5] = ["unique", "test", "lane", "takes", "null"];

/// What holds for a file whichever steps it binds.
pub(super) fn check_file(bindings: &Bindings, catalog: &Catalog) -> Vec<Diagnostic> {
    let mut errors = Vec::new();
    let mut shown: BTreeSet<String> = BTreeSet::new();
    for step in &catalog.steps {
        shown.extend(reported_names(placeholders(&step.text)).into_iter().map(String::from));
    }
    for name in bindings.values.keys().filter(|name| !shown.contains(name.get_ref())) {
        let error = Diagnostic::error(bindings.span(name), format!("no step has a placeholder `{name}`"));
        errors.push(error.suggest(
            name.get_ref(),
            shown.iter().map(String::as_str),
            "name the placeholder, and not its pool",
        ));
    }
    let kept = bindings.all().flat_map(|(_, binding)| binding.keep.keys().chain(binding.secret.keys()));
    let known: BTreeSet<&str> = shown.iter().chain(kept).map(String::as_str).chain(BUILT_IN).collect();
    for (span, name) in bindings.placeholders() {
        if !known.contains(name) && name.strip_prefix("env.").is_none_or(str::is_empty) {
            let advice = "name a step's placeholder, what `keep` keeps, or `env.NAME`; a brace that is text is doubled";
            let error = Diagnostic::error(span, format!("nothing gives `{{{name}}}` a value"));
            errors.push(error.suggest(name, known.iter().copied(), advice));
        }
    }
    let played = catalog.actors.iter().map(|actor| actor.name.as_str());
    let named: BTreeSet<&str> = bindings.all().filter_map(|(_, binding)| binding.actor.as_deref()).collect();
    for name in bindings.actors.keys() {
        if !named.contains(name.get_ref().as_str()) && !played.clone().any(|actor| actor == name.get_ref()) {
            let error = Diagnostic::error(bindings.span(name), format!("no request is sent as `{name}`"));
            errors.push(error.suggest(
                name.get_ref(),
                played.clone(),
                "name an actor of the model, or use it in an `as`",
            ));
        }
    }
    let actors = played.chain(bindings.actors.keys().map(|name| name.get_ref().as_str()));
    for (span, binding) in bindings.all() {
        errors.extend(check_request(binding, span));
        if let Some(name) = binding.actor.as_ref().filter(|name| !actors.clone().any(|actor| actor == *name)) {
            let error = Diagnostic::error(span, format!("there is no actor `{name}`"));
            errors.push(error.suggest(name, actors.clone(), "give it credentials under `[actors.NAME]`"));
        }
    }
    for (span, binding) in bindings.preparations() {
        if binding.line().is_none() || !binding.before.is_empty() || !binding.args.is_empty() {
            errors.push(Diagnostic::error(
                span,
                "a request that prepares needs a `request`, and has no `before` or `args`",
            ));
        }
    }
    for (span, credentials) in bindings.all_credentials() {
        if credentials.lanes.keys().any(|lane| lane.parse::<u8>().is_err()) {
            errors.push(Diagnostic::error(span, "a lane goes by its number, as in `[actors.Buyer.lanes.2]`"));
        }
    }
    if bindings.openapi.as_ref().is_some_and(|document| document.file.is_some() == document.served.is_some()) {
        errors.push(Diagnostic::general("`openapi` needs either a `file`, or the path at which it is `served`"));
    }
    errors
}

fn check_request(binding: &Binding, span: Span) -> Option<Diagnostic> {
    let bodies = [binding.json.is_some(), binding.form.is_some(), binding.body.is_some()];
    let message = if bodies.into_iter().filter(|&is_given| is_given).count() > 1 {
        "a request has one body: `json`, `form` or `body`"
    } else if binding.line().is_none() && !binding.asks_alike(&Binding::default()) {
        "this has parts of a request, and no `request` to send them with"
    } else {
        return None;
    };
    Some(Diagnostic::error(span, message))
}

pub(super) fn check_stimulus(binding: &Binding, span: Span) -> Option<Diagnostic> {
    if binding.request.is_none() {
        let error = Diagnostic::error(span, "this step is unbound: it has no `request`");
        return Some(error.help("write `request = \"GET /path\"`, or `request = \"none\"` if it sends nothing"));
    }
    (binding.has_conditions() || !binding.args.is_empty()).then(|| {
        Diagnostic::error(span, "an actor's step checks nothing but its `status`")
            .help("put `where`, `has`, `lacks`, `contains` and `args` under the System step that answers")
    })
}

/// `text` is that of its step.
pub(super) fn check_answer(binding: &Binding, text: &str, span: Span) -> Option<Diagnostic> {
    if binding.status.is_none() && !binding.has_conditions() && binding.args.is_empty() {
        let error = Diagnostic::error(span, "this step is unbound: nothing says how to recognise it");
        return Some(error.help("write its `status`, such as `status = 200`"));
    }
    if !binding.before.is_empty() {
        return Some(Diagnostic::error(span, "only an actor's step has requests `before` it"));
    }
    let names = reported_names(placeholders(text));
    if let Some(name) = binding.args.keys().find(|name| !names.iter().any(|known| known == *name)) {
        let error = Diagnostic::error(span, format!("this step has no placeholder `{name}`"));
        return Some(error.suggest(name, names.iter().map(|name| &**name), "to use a value later, `keep` it"));
    }
    // A value that the request or a condition holds is checked by that.
    let used: Vec<&str> = binding.telling_texts().into_iter().flat_map(placeholders).collect();
    let name = names.iter().find(|name| !binding.args.contains_key(&***name) && !used.contains(&&***name))?;
    let error = Diagnostic::error(span, format!("nothing says where `{name}` is in the response"));
    Some(error.help(format!("write `args.{name} = \"$.{name}\"`, with its JSONPath")))
}
