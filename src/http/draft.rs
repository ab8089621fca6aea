//! A first file of bindings: a table for each step, with what an OpenAPI document suggests for it.
//!
//! What is not proposed stays a comment, so that `check` names the step until someone has bound it.

use std::collections::{BTreeMap, BTreeSet};

use toml_writer::{ToTomlKey, ToTomlValue};

use super::bound::{heading, name_of};
use super::openapi::{OpenApi, Operation};
use super::proposal::{Proposer, inputs, is_alike, path_to, response_for};
use super::succession::succession;
use crate::base::display::printable;
use crate::machine::Machine;
use crate::suite::{Catalog, GIVEN, SYSTEM, StepKind, placeholders, reported_names};

/// The operations that are named beside the one that is proposed.
const RUNNERS_UP: usize = 2;

const OPENING: &str = "# What each step is in HTTP. `usecast check MODEL --http FILE` names what is still missing.
";
const RESET: &str = "
# Sent before each test. `{unique}` is new each time, and `{env.NAME}` is a secret.
# [[reset]]
# request = \"POST /users\"
# json = { name = \"{unique}\" }
# secret.token = \"$.token\"
";

pub struct Drafted {
    pub text: String,
    pub steps: usize,
    pub proposed: usize,
}

/// With a document, `file` is its path as the bindings are to have it.
pub fn draft(machine: &Machine, catalog: &Catalog, document: Option<(&OpenApi, &str)>) -> Drafted {
    let mut text = OPENING.to_string();
    if let Some((_, file)) = document {
        text += &format!("\nopenapi.file = {}\n", file.to_toml_value());
    }
    text += RESET;
    for actor in catalog.actors.iter().filter(|actor| actor.name != GIVEN) {
        text += &format!("\n# [actors.{}]\n# bearer = \"{{token}}\"\n", actor.name.to_toml_key());
    }
    let next = succession(machine);
    let proposer = document.map(|(document, _)| Proposer::new(document));
    let step = |place: u32| &catalog.steps[place as usize];
    let stimuli = next.keys().filter(|&&place| step(place).actor != SYSTEM);
    let ranked: BTreeMap<u32, Vec<Operation>> =
        stimuli.filter_map(|&place| Some((place, proposer.as_ref()?.operations_for(step(place))))).collect();
    // An answer is looked for in the responses to the first stimulus that it may follow.
    let mut answered = BTreeMap::new();
    for (&stimulus, operation) in ranked.iter().filter_map(|(place, all)| Some((place, all.first()?))) {
        let mut open = vec![stimulus];
        while let Some(before) = open.pop() {
            for &answer in next.get(&before).into_iter().flat_map(|next| &next.answers) {
                if let std::collections::btree_map::Entry::Vacant(entry) = answered.entry(answer) {
                    entry.insert(*operation);
                    open.push(answer);
                }
            }
        }
    }
    let known: Vec<&str> = catalog.steps.iter().flat_map(|step| placeholders(&step.text)).collect();
    let (mut seen, mut use_case, mut proposed) = (BTreeSet::new(), "", 0);
    for &place in next.keys().filter(|&&place| seen.insert(name_of(step(place)))) {
        let step = step(place);
        if std::mem::replace(&mut use_case, &step.use_case) != step.use_case {
            text += &format!("\n# {}\n", printable(use_case));
        }
        let lines = if step.actor == SYSTEM {
            answer(step, answered.get(&place).copied())
        } else {
            request(step, ranked.get(&place).map_or(&[], Vec::as_slice), &known)
        };
        proposed += usize::from(lines.iter().any(|line| !line.starts_with('#')));
        text += &format!("\n{}\n{}\n", heading(&name_of(step)), lines.join("\n"));
    }
    Drafted { text, steps: seen.len(), proposed }
}

fn describe(operation: Operation) -> String {
    let summary = operation.fields["summary"]
        .as_str()
        .map(|summary| format!(" ({})", summary.lines().next().unwrap_or_default()));
    printable(&format!("{} {}{}", operation.method.to_uppercase(), operation.path, summary.unwrap_or_default()))
}

/// `known` are the placeholders of all steps, since a path may hold an earlier step's value.
fn request(step: &StepKind, ranked: &[Operation], known: &[&str]) -> Vec<String> {
    let own: Vec<&str> = placeholders(&step.text).collect();
    let Some(&operation) = ranked.first() else {
        let fields = own.iter().map(|name| format!("# json.{} = \"{{{name}}}\"", name.to_toml_key()));
        return std::iter::once("# request = \"POST /path\"".into()).chain(fields).collect();
    };
    let mut target = format!("{}{}", operation.document.base_path(), operation.path);
    let (mut fields, mut placed) = (Vec::new(), BTreeSet::new());
    let mut all = inputs(operation);
    // A value goes to one place: the path if it can, and else the field that is named most like it.
    all.sort_by_key(|input| (input.place != "path", !own.contains(&input.name), !input.is_required));
    for input in all {
        let earlier = known.iter().filter(|_| input.place == "path");
        let mut alike =
            own.iter().filter(|name| !placed.contains(*name)).chain(earlier).filter(|name| is_alike(name, input.name));
        let key = format!("{}.{}", input.place, input.name.to_toml_key());
        match (alike.next(), input.place) {
            (Some(name), place) => {
                placed.insert(name);
                if place == "path" {
                    target = target.replace(&format!("{{{}}}", input.name), &format!("{{{name}}}"));
                } else {
                    fields.push(format!("{key} = \"{{{name}}}\""));
                }
            }
            (None, "path") => {}
            (None, _) => fields.extend(input.is_required.then(|| format!("# {key} = \"\"  # It is required."))),
        }
    }
    let mut lines = vec![format!("# Proposed: {}", describe(operation))];
    lines.extend(ranked.iter().skip(1).take(RUNNERS_UP).map(|&other| format!("# Or: {}", describe(other))));
    lines.push(format!("request = {}", format!("{} {target}", operation.method.to_uppercase()).to_toml_value()));
    lines.extend(fields);
    lines.extend(
        own.iter().filter(|name| !placed.contains(name)).map(|name| format!("# No place was found for {{{name}}}.")),
    );
    lines
}

fn answer(step: &StepKind, operation: Option<Operation>) -> Vec<String> {
    let found = operation.and_then(|operation| Some((operation, response_for(operation, &step.text)?)));
    let mut lines = match found {
        Some((operation, (status, _))) => {
            let status =
                status.parse::<u16>().map_or(status.to_lowercase().to_toml_value(), |status| status.to_string());
            vec![format!("# Proposed as the answer to {}", describe(operation)), format!("status = {status}")]
        }
        None => vec!["# status = 200".into()],
    };
    for name in reported_names(placeholders(&step.text)) {
        let key = format!("args.{}", name.to_toml_key());
        lines.push(match found.and_then(|(operation, (_, response))| path_to(operation.document, response, &name)) {
            Some(path) => format!("{key} = {}", path.to_toml_value()),
            None => format!("# {key} = \"$.{name}\""),
        });
    }
    lines
}
