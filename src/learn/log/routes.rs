//! Which requests of a file of bindings a line of a log can be, and the values that it holds.
//!
//! The closest fit wins: `/issues/new` before `/issues/{number}`, and `/issues?state=open` before `/issues`.

use std::borrow::Cow;
use std::collections::BTreeMap;

use percent_encoding::percent_decode_str;
use rustc_hash::FxHashMap;
use serde_json::Value;

use super::rename::gaps;
use crate::http::{Binding, Bound, as_text};
use crate::suite::{GIVEN, Piece, SYSTEM, pieces, reported_names};
use crate::syntax::name_key;

/// The placeholders whose value is the same throughout a use, and in no other.
const NAMES_OF_USES: [&str; 2] = ["unique", "test"];
/// The segments that a base URL's path is looked for in.
const MAX_BASE: usize = 8;

/// Why a request is sent. A step goes by its place in the catalog.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    Stimulus(u32),
    /// A `Given`, or a System step's own request. Only tests send these.
    OfTest(u32),
    Before(u32),
    /// With its place in the reset.
    Reset(usize),
    Login,
    Document,
}

/// A text with placeholders.
#[derive(Debug)]
struct Pattern {
    /// The text around them.
    parts: Vec<String>,
    names: Vec<String>,
}

type Found<'r> = Vec<(&'r str, String)>;

impl Pattern {
    fn new(text: &str, decode: fn(&str) -> Cow<'_, str>) -> Pattern {
        let mut pattern = Pattern { parts: vec![String::new()], names: Vec::new() };
        for piece in pieces(text) {
            match piece {
                Piece::Text(text) => pattern.parts[pattern.names.len()] += &*decode(text),
                Piece::Placeholder(name) => {
                    pattern.names.push(name.into());
                    pattern.parts.push(String::new());
                }
            }
        }
        pattern
    }

    fn read(&self, text: &str) -> Option<Found<'_>> {
        if self.names.is_empty() {
            return (self.parts[0] == text).then(Vec::new);
        }
        let values = gaps(&self.parts, text)?.into_iter().map(String::from);
        Some(self.names.iter().map(String::as_str).zip(values).collect())
    }

    /// How much of it is written out.
    fn length(&self) -> usize {
        self.parts.iter().map(String::len).sum()
    }
}

fn as_it_is(text: &str) -> Cow<'_, str> {
    text.into()
}

fn in_path(text: &str) -> Cow<'_, str> {
    percent_decode_str(text).decode_utf8_lossy()
}

fn in_query(text: &str) -> Cow<'_, str> {
    in_path(&text.replace('+', " ")).into_owned().into()
}

fn segments(path: &str) -> impl Iterator<Item = &str> {
    path.split('/').filter(|segment| !segment.is_empty())
}

fn pairs(query: &str) -> impl Iterator<Item = (&str, &str)> {
    query.split('&').filter(|pair| !pair.is_empty()).map(|pair| pair.split_once('=').unwrap_or((pair, "")))
}

/// A request as a log has it.
pub(super) struct Target<'l> {
    pub method: &'l str,
    pub path: &'l str,
    segments: Vec<Cow<'l, str>>,
    query: Vec<(Cow<'l, str>, Cow<'l, str>)>,
}

impl<'l> Target<'l> {
    /// From `METHOD path?query`.
    pub(super) fn new(line: &'l str) -> Target<'l> {
        let (method, target) = line.split_once(' ').unwrap_or_default();
        let (path, query) = target.split_once('?').unwrap_or((target, ""));
        let query = pairs(query).map(|(name, value)| (in_query(name), in_query(value))).collect();
        Target { method, path, segments: segments(path).map(in_path).collect(), query }
    }
}

#[derive(Debug)]
struct Route {
    role: Role,
    method: String,
    /// As the bindings have it, so it holds no value.
    written: String,
    segments: Vec<Pattern>,
    query: Vec<(String, Pattern)>,
    /// The names of its step's values.
    parameters: Vec<String>,
    follows_redirects: bool,
}

/// What is written out in a path, then the fields of a query that are there, and then what is written out in those.
type Closeness = (usize, isize, usize);

impl Route {
    /// There is none for a link that the service gave, which may be any path.
    fn new(role: Role, binding: &Binding) -> Option<Route> {
        let (method, target) = binding.line().filter(|(_, target)| target.starts_with('/'))?;
        let (path, query) = target.split_once('?').unwrap_or((target, ""));
        let mut query: Vec<_> =
            pairs(query).map(|(name, value)| (in_query(name).into_owned(), Pattern::new(value, in_query))).collect();
        for (name, value) in &binding.query {
            let items = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
            query.extend(items.iter().map(|item| (name.clone(), Pattern::new(&as_text(item), as_it_is))));
        }
        Some(Route {
            role,
            method: method.into(),
            written: format!("{method} {target}"),
            segments: segments(path).map(|segment| Pattern::new(segment, in_path)).collect(),
            query,
            parameters: Vec::new(),
            follows_redirects: binding.follows_redirects(),
        })
    }

    /// `base` counts the segments before its own. A field of the query that it does not name is passed over.
    fn fit(&self, target: &Target, base: usize) -> Option<(Closeness, Found<'_>)> {
        if self.method != target.method || base + self.segments.len() != target.segments.len() {
            return None;
        }
        let mut found = Vec::new();
        for (pattern, segment) in self.segments.iter().zip(&target.segments[base..]) {
            found.extend(pattern.read(segment)?);
        }
        let mut closeness = (self.segments.iter().map(Pattern::length).sum(), 0, 0);
        for (name, pattern) in &self.query {
            let given = target.query.iter().filter(|(known, _)| known == name);
            let mut readings = given.filter_map(|(_, value)| pattern.read(value));
            match (readings.next(), readings.next()) {
                // Null and an empty list are left out.
                (None, _) if pattern.length() == 0 && pattern.names.len() == 1 => closeness.1 -= 1,
                (None, _) => return None,
                (Some(values), more) => {
                    found.extend(values.into_iter().filter(|_| more.is_none()));
                    (closeness.1, closeness.2) = (closeness.1 + 1, closeness.2 + pattern.length());
                }
            }
        }
        Some((closeness, found))
    }
}

/// What a request is by the bindings.
#[derive(Debug, Default)]
pub(super) struct Reading<'r> {
    /// It has none if it is not in the bindings.
    pub roles: Vec<Role>,
    /// The steps among them, each with its values as the model calls them.
    pub steps: Vec<(Role, Vec<Option<String>>)>,
    pub written: &'r str,
    /// The name of its use.
    pub of_use: Option<String>,
    pub follows_redirects: bool,
}

/// Every request of a file of bindings.
#[derive(Debug)]
pub struct Routes {
    all: Vec<Route>,
    /// For a placeholder's name, each of the model's values with what the service calls it.
    values: FxHashMap<String, Vec<(String, Pattern)>>,
    /// The path of the base URL, if the user has given it.
    pub base: Option<String>,
    /// Whether the user says that tests sent these requests.
    pub are_of_tests: bool,
}

impl Routes {
    pub fn new(bound: &Bound) -> Routes {
        let bindings = &bound.bindings;
        let mut all = Vec::new();
        for (step, place) in bound.catalog.steps.iter().zip(0..) {
            let Some(binding) = bound.binding(place) else { continue };
            let is_of_test = step.actor == SYSTEM || step.actor == GIVEN;
            let role = if is_of_test { Role::OfTest(place) } else { Role::Stimulus(place) };
            let names = reported_names(step.parameters.iter().map(|parameter| parameter.name.as_str()));
            let parameters = names.into_iter().map(Cow::into_owned).collect();
            all.extend(Route::new(role, binding).map(|route| Route { parameters, ..route }));
            all.extend(binding.before.iter().filter_map(|it| Route::new(Role::Before(place), it.get_ref())));
        }
        all.extend(bindings.reset.iter().zip(0..).filter_map(|(it, at)| Route::new(Role::Reset(at), it.get_ref())));
        let logins = bindings.all_credentials().flat_map(|(_, credentials)| &credentials.login);
        all.extend(logins.filter_map(|it| Route::new(Role::Login, it.get_ref())));
        if let Some(path) = bindings.openapi.as_ref().and_then(|document| document.served.as_ref()) {
            let request = format!("GET {path}").try_into().ok();
            all.extend(Route::new(Role::Document, &Binding { request, ..Binding::default() }));
        }
        let entry = |(key, value): (&String, &Value)| (key.clone(), Pattern::new(&as_text(value), as_it_is));
        let values = bindings.values.iter();
        let values = values.map(|(name, table)| (name.get_ref().clone(), table.iter().map(entry).collect())).collect();
        Routes { all, values, base: None, are_of_tests: false }
    }

    /// That of each request.
    pub(super) fn roles(&self) -> impl Iterator<Item = Role> {
        self.all.iter().map(|route| route.role)
    }

    /// The segments of the base URL's path. Unless it is given, it is the one under which the requests fit best.
    pub(super) fn base_of<'l>(&self, sample: impl Iterator<Item = Target<'l>>) -> Vec<String> {
        if let Some(base) = &self.base {
            return segments(base).map(|segment| in_path(segment).into_owned()).collect();
        }
        let mut scores = BTreeMap::<Vec<String>, usize>::new();
        for target in sample {
            for base in 0..=target.segments.len().min(MAX_BASE) {
                let fits = self.all.iter().filter_map(|route| route.fit(&target, base));
                // A route with nothing written out fits the end of any path.
                if let Some(score) = fits.map(|((path, ..), _)| path + usize::from(base == 0)).max() {
                    let path = target.segments[..base].iter().map(|segment| segment.to_string()).collect();
                    *scores.entry(path).or_default() += score;
                }
            }
        }
        let best = scores.into_iter().rev().filter(|(_, score)| *score > 0).max_by_key(|(_, score)| *score);
        best.map(|(base, _)| base).unwrap_or_default()
    }

    pub(super) fn read(&self, target: &Target, base: &[String]) -> Reading<'_> {
        let mut reading = Reading::default();
        if !is_under(target, base) {
            return reading;
        }
        let fits: Vec<_> = self.all.iter().filter_map(|route| Some((route, route.fit(target, base.len())?))).collect();
        let closest = fits.iter().map(|(_, (closeness, _))| *closeness).max();
        for (route, (_, found)) in fits.into_iter().filter(|(_, (closeness, _))| Some(*closeness) == closest) {
            let found: Found = found.into_iter().flat_map(|(name, value)| self.for_model(name, value)).collect();
            let value = |name: &str| found.iter().find(|(known, _)| *known == name).map(|(_, value)| name_key(value));
            if matches!(route.role, Role::Stimulus(_) | Role::OfTest(_)) {
                if reading.steps.is_empty() {
                    reading.written = &route.written;
                }
                reading.steps.push((route.role, route.parameters.iter().map(|name| value(name)).collect()));
            }
            let mut names = NAMES_OF_USES.into_iter().filter(|name| route.parameters.iter().all(|own| own != name));
            reading.of_use = reading.of_use.take().or_else(|| names.find_map(value));
            reading.follows_redirects |= route.follows_redirects;
            reading.roles.push(route.role);
        }
        reading
    }

    /// A value as the model calls it, and any that the service's name for it holds.
    fn for_model<'r>(&'r self, name: &'r str, value: String) -> Found<'r> {
        let table = self.values.get(name).into_iter().flatten();
        let fits = table.filter_map(|(key, pattern)| Some((pattern.length(), key, pattern.read(&value)?)));
        match fits.max_by_key(|(length, ..)| *length) {
            Some((_, key, within)) => [(name, key.clone())].into_iter().chain(within).collect(),
            None => vec![(name, value)],
        }
    }

    /// A request that is in no binding, without whatever may be a value or a secret.
    pub(super) fn masked(&self, target: &Target, base: &[String]) -> String {
        let skipped = if is_under(target, base) { base.len() } else { 0 };
        let mut shown = masked_path(&target.segments[..skipped]);
        let mut alike: Vec<&Route> = self.all.iter().collect();
        for (at, segment) in target.segments[skipped..].iter().enumerate() {
            alike.retain(|route| route.segments.get(at).is_some_and(|pattern| pattern.read(segment).is_some()));
            let is_written = alike.iter().any(|route| route.segments[at].names.is_empty());
            let is_plain = is_written || (alike.is_empty() && is_word(segment));
            shown.extend(["/", if is_plain { &**segment } else { "*" }]);
        }
        let query = if target.query.is_empty() { "" } else { "?*" };
        format!("{} {}{query}", target.method, if shown.is_empty() { "/" } else { &shown })
    }
}

fn is_under(target: &Target, base: &[String]) -> bool {
    target.segments.len() >= base.len() && base.iter().zip(&target.segments).all(|(own, segment)| own == segment)
}

/// Whether it is short words in lower case, or a version such as `v1`. A token is neither.
fn is_word(segment: &str) -> bool {
    let is_version = |word: &str| matches!(word.as_bytes(), [b'v', digit] if digit.is_ascii_digit());
    let is_plain = |word: &str| word.len() < 14 && word.bytes().all(|byte| byte.is_ascii_lowercase());
    segment.len() < 20 && segment.split(['-', '_', '.']).all(|word| is_plain(word) || is_version(word))
}

pub(super) fn masked_path(segments: &[impl AsRef<str>]) -> String {
    segments.iter().map(AsRef::as_ref).flat_map(|it| ["/", if is_word(it) { it } else { "*" }]).collect()
}
