//! Guesses which operation of an OpenAPI document a step is, and where its values go, from their words alone.

use std::collections::BTreeSet;

use heck::ToSnakeCase;
use serde_json::Value;

use super::openapi::{OpenApi, Operation, entries, items, json_schema};
use crate::suite::{Piece, StepKind, pieces, placeholders};

const FILLERS: &str = "a an the it its of to in on for with and or that as is by at from all api v1 v2 v3 their one";
/// The verbs, as stems, that each method stands for.
const VERBS: [(&str, &str); 5] = [
    ("get", "get view read look list search brows show fetch find check download see ask"),
    ("post", "creat add open submit send writ post mak regist sign log upload plac book pay start comment order"),
    ("patch", "edit updat chang renam clos reopen assign set modify mark"),
    ("put", "edit updat chang replac set star follow watch sav"),
    ("delete", "delet remov cancel drop unstar unfollow unwatch clear"),
];
/// What a System step that tells of an error says, as stems, with the statuses that it may be.
const REFUSALS: [(&str, &[&str]); 5] = [
    ("found missing unknown gon such", &["404", "410"]),
    ("already taken duplicat conflict exist", &["409", "422", "400"]),
    ("deny deni forbid forbidden permission allow", &["403", "401"]),
    ("password unauthoriz credential", &["401", "403"]),
    ("refus reject invalid error fail cannot", &["422", "400", "409", "403"]),
];
/// An operation that fits a step worse than this is not proposed.
const LEAST_SCORE: f64 = 4.0;
/// How deep a response is searched for a value.
const DEPTH: usize = 3;

type Words = BTreeSet<String>;

fn stem(word: &str) -> String {
    let word = word.strip_suffix("ies").map_or(word.into(), |root| format!("{root}y"));
    let endings = ["ing", "ed", "es", "s", "e"].into_iter();
    let root = endings.filter_map(|ending| word.strip_suffix(ending)).find(|root| root.len() > 2).unwrap_or(&word);
    // Documents abbreviate the first, and models do not.
    match root {
        "repository" => "repo",
        "starr" => "star",
        other => other,
    }
    .into()
}

fn words(text: &str) -> Words {
    let snake = text.to_snake_case();
    snake.split('_').filter(|word| !word.is_empty() && !FILLERS.split(' ').any(|it| it == *word)).map(stem).collect()
}

fn plain_words(text: &str) -> Words {
    pieces(text).flat_map(|piece| if let Piece::Text(text) = piece { words(text) } else { Words::new() }).collect()
}

fn has_any(words: &Words, stems: &str) -> bool {
    stems.split(' ').any(|it| words.contains(it))
}

/// Whether a placeholder and a field may be the same thing: all the words of one are the other's.
pub(super) fn is_alike(placeholder: &str, field: &str) -> bool {
    let same = |name: &str| match name {
        "index" | "no" => "number".into(),
        "text" | "content" => "body".into(),
        other => other.to_string(),
    };
    let [ours, theirs]: [Words; 2] =
        [placeholder, field].map(|name| words(name).iter().map(|word| same(word)).collect());
    !ours.is_empty() && !theirs.is_empty() && (ours.is_subset(&theirs) || theirs.is_subset(&ours))
}

/// An operation, by its words.
struct Described<'d> {
    operation: Operation<'d>,
    /// Those of each segment of its path that is no parameter. The last names what it works on.
    segments: Vec<Words>,
    summary: Words,
    fields: Vec<&'d str>,
}

pub(super) struct Proposer<'d>(Vec<Described<'d>>);

impl<'d> Proposer<'d> {
    pub(super) fn new(document: &'d OpenApi) -> Self {
        let described = |operation: Operation<'d>| {
            let texts = ["operationId", "summary"].into_iter().filter_map(|key| operation.fields[key].as_str());
            Described {
                operation,
                segments: operation.path.split('/').map(plain_words).filter(|words| !words.is_empty()).collect(),
                summary: texts.flat_map(words).collect(),
                fields: inputs(operation).into_iter().map(|input| input.name).collect(),
            }
        };
        Proposer(document.operations().map(described).collect())
    }

    /// The operations that a step may be, the likeliest first.
    pub(super) fn operations_for(&self, step: &StepKind) -> Vec<Operation<'d>> {
        let own = plain_words(&step.text);
        let all = &own | &words(&step.use_case);
        let verb = words(step.text.split(' ').next().unwrap_or_default());
        let related = self
            .0
            .iter()
            .filter(|it| it.segments.iter().chain([&it.summary]).any(|it| !it.is_disjoint(&(&all - &verb))));
        let mut scored: Vec<_> = related.map(|it| (it.score(step, &verb, &own, &all), it.operation)).collect();
        scored.sort_by(|a, b| b.0.total_cmp(&a.0));
        scored.into_iter().take_while(|(score, _)| *score > LEAST_SCORE).map(|(_, operation)| operation).collect()
    }
}

impl Described<'_> {
    /// `all` has the words of the step's use case too. What it works on counts most, and then its method.
    fn score(&self, step: &StepKind, verb: &Words, own: &Words, all: &Words) -> f64 {
        let Operation { method, path, .. } = self.operation;
        let either = |holds: bool, gain: f64, loss: f64| if holds { gain } else { -loss };
        let mut score = -0.3 * path.matches('{').count() as f64;
        if let Some((resource, above)) = self.segments.split_last() {
            score += if resource.is_subset(own) { 4.0 } else { either(!resource.is_disjoint(all), 2.0, 1.0) };
            score += above.iter().map(|words| either(!words.is_disjoint(all), 1.0, 0.7)).sum::<f64>();
        }
        let methods = Vec::from_iter(VERBS.iter().filter(|(_, verbs)| has_any(verb, verbs)).map(|(method, _)| *method));
        if !methods.is_empty() {
            score += either(methods.contains(&method), 3.0, 2.0);
        }
        // A list is of a collection, and a look is at one thing.
        if method == "get" && has_any(verb, "list search brows find") == path.ends_with('}') {
            score -= 2.0;
        }
        let has_field = |name: &str| self.fields.iter().any(|field| is_alike(name, field));
        score += placeholders(&step.text).map(|name| either(has_field(name), 1.0, 1.0)).sum::<f64>();
        score += 0.3 * own.difference(verb).filter(|word| has_field(word)).count() as f64;
        score + 2.0 * self.summary.intersection(all).count() as f64 / self.summary.len().max(1) as f64
    }
}

/// A value that a request may have.
pub(super) struct Input<'d> {
    /// The key of a binding that it goes under, or `path`.
    pub place: &'static str,
    pub name: &'d str,
    pub is_required: bool,
}

pub(super) fn inputs(operation: Operation<'_>) -> Vec<Input<'_>> {
    let document = operation.document;
    let body = document.resolve(&operation.fields["requestBody"]);
    let mut bodies = Vec::from_iter(json_schema(body).map(|schema| ("json", schema)));
    if bodies.is_empty() {
        bodies
            .extend(body["content"]["application/x-www-form-urlencoded"].get("schema").map(|schema| ("form", schema)));
    }
    let mut all = Vec::new();
    for parameter in operation.parameters() {
        let place = match parameter["in"].as_str() {
            Some("path") => "path",
            Some("query") => "query",
            Some("header") => "headers",
            Some("formData") => "form",
            Some("body") => {
                bodies.extend(json_schema(parameter).map(|schema| ("json", schema)));
                continue;
            }
            _ => continue,
        };
        all.extend(parameter["name"].as_str().map(|name| Input {
            place,
            name,
            is_required: parameter["required"] == true,
        }));
    }
    for (place, schema) in bodies {
        for part in parts(document, schema) {
            let is_required = |name: &str| items(&part["required"]).any(|required| required == name);
            all.extend(entries(&part["properties"]).map(|(name, _)| Input {
                place,
                name,
                is_required: is_required(name),
            }));
        }
    }
    all
}

/// A schema, and those that it is all of.
fn parts<'d>(document: &'d OpenApi, schema: &'d Value) -> impl Iterator<Item = &'d Value> {
    let schema = document.resolve(schema);
    std::iter::once(schema).chain(items(&schema["allOf"]).map(|part| document.resolve(part)))
}

/// The response of an operation that a System step may be, by its status.
pub(super) fn response_for<'d>(operation: Operation<'d>, text: &str) -> Option<(&'d str, &'d Value)> {
    let own = plain_words(text);
    let with = |status: &&str| operation.responses().find(|(key, _)| key == status);
    let mut refusals = REFUSALS.iter().filter(|(stems, _)| has_any(&own, stems)).peekable();
    if refusals.peek().is_some() {
        return refusals.flat_map(|(_, statuses)| *statuses).find_map(with);
    }
    operation.responses().find(|(key, _)| key.starts_with('2'))
}

/// The JSONPath of the nearest field in a response that a placeholder may be.
pub(super) fn path_to(document: &OpenApi, response: &Value, placeholder: &str) -> Option<String> {
    let mut level = vec![("$".to_string(), json_schema(response)?)];
    for _ in 0..DEPTH {
        let mut fields = Vec::new();
        for (path, schema) in level {
            let (path, schema) = match document.resolve(schema).get("items") {
                Some(item) => (format!("{path}[*]"), item),
                None => (path, schema),
            };
            let own = parts(document, schema).flat_map(|part| entries(&part["properties"]));
            let plain = own.filter(|(name, _)| name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_'));
            fields.extend(plain.map(|(name, schema)| (name, format!("{path}.{name}"), schema)));
        }
        let alike = fields.iter().filter(|(name, ..)| is_alike(placeholder, name));
        if let Some((_, path, _)) = alike.min_by_key(|(name, ..)| name.len().abs_diff(placeholder.len())) {
            return Some(path.clone());
        }
        level = fields.into_iter().map(|(_, path, schema)| (path, schema)).collect();
    }
    None
}
