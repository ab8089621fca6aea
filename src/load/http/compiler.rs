//! Turns each table of the bindings into data, and refuses what a script could not do as `run` does.

use std::collections::BTreeSet;

use indexmap::IndexMap;
use serde_json::{Value as Json, json};
use toml::Spanned;
use ureq::http::HeaderName;

use super::paths::segments;
use super::patterns::portable;
use super::templates::{target, text, value};
use crate::base::diagnostic::{Diagnostic, Span};
use crate::http::{Basic, Binding, Bindings, Credentials, Pick, Place, Take, escape, is_safe};
use crate::load::engine::Engine;
use crate::study::Diagnostics;

pub(super) struct Compiler<'b> {
    bindings: &'b Bindings,
    engine: Engine,
    /// That of the table that is being compiled.
    span: Option<Span>,
    /// The tables of steps that no workload takes are left out, with their secrets.
    compiled: Vec<&'b Binding>,
    /// Where any of those keeps a secret from.
    secret_places: Vec<Json>,
    errors: Vec<Diagnostic>,
}

impl<'b> Compiler<'b> {
    pub(super) fn new(bindings: &'b Bindings, engine: Engine) -> Self {
        Compiler { bindings, engine, span: None, compiled: vec![], secret_places: vec![], errors: vec![] }
    }

    /// Gives the variables of the environment that the script needs.
    pub(super) fn finish(mut self) -> Result<BTreeSet<String>, Diagnostics> {
        if !self.errors.is_empty() {
            self.errors.sort_by_key(Diagnostic::span);
            self.errors.dedup_by(|a, b| (a.span(), a.message()) == (b.span(), b.message()));
            return Err(self.bindings.reject(self.errors));
        }
        let is_left_out = |binding: &Binding| self.compiled.iter().all(|&it| !std::ptr::eq(it, binding));
        let left_out: Vec<Span> = self.bindings.all().filter(|(_, it)| is_left_out(it)).map(|(span, _)| span).collect();
        let used = self.bindings.placeholders().into_iter().filter(|(span, _)| !left_out.contains(span));
        Ok(used.filter_map(|(_, name)| name.strip_prefix("env.")).map(String::from).collect())
    }

    /// All but the steps, which must have been compiled.
    pub(super) fn file(&mut self) -> Json {
        let bindings = self.bindings;
        self.span = None;
        let headers = self.headers(&bindings.headers);
        let mut actors = Vec::new();
        for (name, credentials) in &bindings.actors {
            // The first that fits is taken, so the lanes go first.
            let lanes = credentials.lanes.iter().map(|(lane, own)| (lane.parse::<u8>().ok(), own));
            for (lane, own) in lanes.chain([(None, credentials)]) {
                self.span = Some(bindings.span(name));
                actors.push(self.actor(name.get_ref(), lane, own));
            }
        }
        let names = |table: &IndexMap<String, Json>| table.iter().map(|(key, it)| json!([key, value(it)])).collect();
        let values: Vec<(&String, Json)> =
            bindings.values.iter().map(|(name, it)| (name.get_ref(), names(it))).collect();
        let reset = self.preparations(&bindings.reset);
        json!({
            "headers": headers, "reset": reset, "actors": actors, "values": values, "secret_places": self.secret_places,
        })
    }

    fn actor(&mut self, name: &str, lane: Option<u8>, own: &'b Credentials) -> Json {
        json!({
            "name": name,
            "lane": lane,
            "basic": own.basic.as_ref().map(basic),
            "bearer": own.bearer.as_deref().map(text),
            "headers": self.headers(&own.headers),
            "per": text(own.per.as_deref().unwrap_or_default()),
            "login": self.preparations(&own.login),
        })
    }

    fn preparations(&mut self, all: &'b [Spanned<Binding>]) -> Json {
        all.iter().map(|it| self.binding(it.get_ref(), Some(self.bindings.span(it)))).collect()
    }

    pub(super) fn step(&mut self, binding: &'b Binding) -> Json {
        let steps = &self.bindings.steps;
        let span = steps.iter().find(|(_, it)| std::ptr::eq(*it, binding)).map(|(key, _)| self.bindings.span(key));
        // Steps that send the same have the same number here.
        let asks = steps.values().position(|other| other.asks_alike(binding));
        let mut data = self.binding(binding, span);
        data["asks"] = json!(asks);
        data["before"] = self.preparations(&binding.before);
        data
    }

    fn binding(&mut self, binding: &'b Binding, span: Option<Span>) -> Json {
        self.span = span;
        self.compiled.push(binding);
        for (name, pick) in &binding.secret {
            let place = json!([name, self.pick(pick)]);
            self.secret_places.push(place);
        }
        let kept = binding.keep.iter().chain(&binding.secret);
        let keep: Json =
            kept.map(|(name, it)| json!([name, self.pick(it), binding.secret.contains_key(name)])).collect();
        let equals: Json = binding.equals.iter().map(|(pick, it)| json!([self.pick(pick), value(it)])).collect();
        let wanted = binding.has.iter().map(|pick| (pick, true)).chain(binding.lacks.iter().map(|pick| (pick, false)));
        let has: Json = wanted.map(|(pick, is_wanted)| json!([self.pick(pick), is_wanted])).collect();
        let args: Json = binding.args.iter().map(|(name, pick)| json!([name, self.pick(pick)])).collect();
        json!({
            "request": self.request(binding),
            "as": binding.actor,
            "statuses": statuses(binding),
            "where": equals,
            "has": has,
            "contains": binding.contains.as_deref().map(text),
            "args": args,
            "keep": keep,
        })
    }

    fn request(&mut self, binding: &Binding) -> Option<Json> {
        let (method, written) = binding.line()?;
        let is_link = !written.starts_with('/');
        Some(json!({
            "line": format!("{method} {written}"),
            "method": method,
            "is_safe": is_safe(method),
            "is_link": is_link,
            "target": if is_link { text(written) } else { target(written) },
            "segments": Vec::from_iter(written.split('?').next().unwrap_or_default().split('/')),
            "query": fields(&binding.query),
            "headers": self.headers(&binding.headers),
            "json": binding.json.as_ref().map(value),
            "form": binding.form.as_ref().map(fields),
            "body": binding.body.as_deref().map(text),
            "basic": binding.basic.as_ref().map(basic),
            "bearer": binding.bearer.as_deref().map(text),
            "redirects": binding.follows_redirects(),
        }))
    }

    fn headers(&mut self, written: &IndexMap<String, String>) -> Json {
        for name in written.keys().filter(|name| HeaderName::try_from(name.as_str()).is_err()) {
            let message = format!("`{name}` is no header's name");
            self.errors.push(match self.span {
                Some(span) => Diagnostic::error(span, message),
                None => Diagnostic::general(format!("in `[headers]`, {message}")),
            });
        }
        written.iter().map(|(name, it)| json!([name.to_ascii_lowercase(), text(it)])).collect()
    }

    fn pick(&mut self, pick: &Pick) -> Json {
        let engine = self.engine;
        let place = match &pick.place {
            Place::Status => Ok(json!({"take": "status"})),
            Place::Header(name, regex) => {
                let pattern = regex.as_ref().map(|regex| portable(regex.as_str(), engine)).transpose();
                pattern.map(|pattern| json!({"take": "header", "name": name.to_ascii_lowercase(), "pattern": pattern}))
            }
            Place::Text(regex) => portable(regex.as_str(), engine).map(|it| json!({"take": "text", "pattern": it})),
            Place::Json { take, path, list, .. } => {
                let take = match take {
                    Take::First => "first",
                    Take::All => "all",
                    Take::Count => "count",
                };
                segments(path).map(|path| json!({"take": take, "path": path, "needs_list": list.is_some()}))
            }
        };
        let mut data = place.unwrap_or_else(|what| {
            let message = format!("a load script cannot read `{}`, which has {what}", pick.written);
            let error = Diagnostic::error(self.line_of(&pick.written), message);
            self.errors
                .push(error.help("write the place more plainly, or leave out --http and write step definitions"));
            Json::Null
        });
        data["written"] = json!(pick.written);
        data
    }

    /// Where a place is first written from the current table on. If TOML escapes a part of it, that is the table.
    fn line_of(&self, written: &str) -> Span {
        let table = self.span.unwrap_or_default();
        let found = self.bindings.sources.text(table.file)[table.start as usize..].find(written);
        let start = found.map(|offset| table.start + offset as u32);
        start.map_or(table, |start| Span { start, end: start + written.len() as u32, ..table })
    }
}

fn basic(Basic { user, password }: &Basic) -> Json {
    json!([text(user), text(password)])
}

fn fields(written: &IndexMap<String, Json>) -> Json {
    written.iter().map(|(name, it)| json!([escape(name), value(it)])).collect()
}

/// The lowest and the highest of each run of them.
fn statuses(binding: &Binding) -> Vec<[u16; 2]> {
    let accepted: Vec<u16> = (100..600).filter(|&status| binding.accepts_status(status)).collect();
    accepted.chunk_by(|one, next| one + 1 == *next).map(|run| [run[0], run[run.len() - 1]]).collect()
}
