//! The edits that put estimates into a model's text. Every other byte stays.

use std::collections::BTreeSet;

use heck::ToSnakeCase;

use super::{Estimate, Owner, Quantity};
use crate::base::diagnostic::Span;
use crate::base::names::FreshNames;
use crate::base::number::{self, Number};
use crate::study::Study;
use crate::syntax::{Declaration, Document, Patch, Profile, name_key};

/// The estimates that change the text. Missing weights come all at once, since one alone would change the others.
fn written(estimates: &[Estimate]) -> impl Iterator<Item = &Estimate> {
    let choice =
        |estimate: &Estimate| if let Owner::Missing(choice) = estimate.unknown.owner { Some(choice) } else { None };
    let opened: BTreeSet<Span> = estimates.iter().filter(|estimate| estimate.changes()).filter_map(choice).collect();
    estimates
        .iter()
        .filter(move |estimate| estimate.changes() || choice(estimate).is_some_and(|at| opened.contains(&at)))
}

/// A missing weight that stays an even share may be a third, which no decimal writes.
fn decimal(estimate: &Estimate, value: Number) -> String {
    let text = estimate.show(&value);
    if text.contains('/') { estimate.show(&((value * 1_000_000).round() / 1_000_000)) } else { text }
}

fn replace(estimate: &Estimate, text: String) -> Patch {
    (estimate.unknown.span, format!("{}{text}", estimate.unknown.lead))
}

pub(super) fn in_place(estimates: &[Estimate]) -> Vec<Patch> {
    let differs =
        |estimate: &&Estimate| estimate.value != estimate.unknown.value || estimate.unknown.span.range().is_empty();
    written(estimates).filter(differs).map(|estimate| replace(estimate, decimal(estimate, estimate.value))).collect()
}

/// Puts the estimates into the profile `name`, which is new or is the one that they were learned under.
///
/// A profile sets only params, so a weight that is a plain number becomes a param with its old value.
pub(super) fn as_profile(study: &Study, estimates: &[Estimate], name: &str, based_on: Option<usize>) -> Vec<Patch> {
    let document = &study.document;
    let sources = study.sources();
    let profiles: Vec<&Profile> = (document.declarations())
        .filter_map(|declaration| if let Declaration::Profile(profile) = declaration { Some(profile) } else { None })
        .collect();
    let base = based_on.map(|profile| profiles[profile]);
    let existing = base.filter(|profile| name_key(&profile.name.text) == name_key(name));
    let mut words = words_of(document);

    let mut edits = Vec::new();
    let mut params = String::new();
    let mut settings = indexmap::IndexMap::new();
    if existing.is_none()
        && let Some(base) = base
    {
        for setting in &base.settings {
            settings.insert(setting.name.text.clone(), sources.slice(setting.value.span).to_string());
        }
    }
    for estimate in written(estimates) {
        let unknown = &estimate.unknown;
        let value = decimal(estimate, estimate.value);
        match unknown.owner {
            Owner::Param(_, Some(_)) if existing.is_some() => edits.push((unknown.span, value)),
            Owner::Param(..) => {
                settings.insert(unknown.name.clone(), value);
            }
            _ => {
                let of = if unknown.quantity == Quantity::Duration { "time " } else { "" };
                let param = param_name(&format!("{of}{}", unknown.place), &unknown.name, &mut words);
                let old = Some(sources.slice(unknown.span).to_string()).filter(|text| !text.is_empty());
                let implied = || if unknown.is_new_time() { "0s".into() } else { number::show(&unknown.value) };
                params += &format!("param {param} = {}\n", old.unwrap_or_else(implied));
                edits.push(replace(estimate, param.clone()));
                settings.insert(param, value);
            }
        }
    }
    let lines: String = settings.iter().map(|(param, value)| format!("  {param} = {value}\n")).collect();
    let mut ending = if params.is_empty() { params } else { format!("\n{params}") };
    match existing.map(|profile| profile.name.span) {
        Some(head) => {
            let line = document.files[head.file as usize].lines.iter().find(|line| line.span.end > head.start);
            edits.push(insertion(document, head.file, line.map_or(head.end, |line| line.span.end), lines));
        }
        None => ending += &format!("\nprofile {name}\n{lines}end\n"),
    }
    if !ending.is_empty() {
        edits.push(insertion(document, 0, sources.text(0).len() as u32, ending));
    }
    edits
}

/// Every word that a model has, none of which a new param may take.
fn words_of(document: &Document) -> FreshNames {
    let mut words = FreshNames::default();
    for file in 0..document.files.len() as u32 {
        for word in document.sources.text(file).split(|c: char| !c.is_alphanumeric() && c != '_') {
            words.reserve(word);
        }
    }
    words
}

/// Puts lines at a place in a file, with that file's line endings.
fn insertion(document: &Document, file: u32, at: u32, lines: String) -> Patch {
    let source = document.sources.text(file);
    let text = if source[..at as usize].ends_with(['\n', '\r']) { lines } else { format!("\n{lines}") };
    let text = if source.contains("\r\n") { text.replace('\n', "\r\n") } else { text };
    (Span { file, start: at, end: at }, text)
}

/// Such as `withdraw_the_line_is_down`. It has an underscore, so it is no keyword.
fn param_name(place: &str, branch: &str, taken: &mut FreshNames) -> String {
    let owner = place.trim_start_matches("pool ").split(',').next().unwrap_or(place);
    let words = format!("{owner} {branch}").replace(|c| !unicode_ident::is_xid_continue(c), " ").to_snake_case();
    let mut name = words.split('_').take(6).collect::<Vec<_>>().join("_");
    if !name.starts_with(unicode_ident::is_xid_start) || !name.contains('_') {
        name = format!("weight_{name}");
    }
    taken.fresh(&name, "_")
}
