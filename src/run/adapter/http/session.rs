//! One test's dealings with the service: the values that it knows, and a client for each actor and lane.

use std::rc::Rc;
use std::time::Duration;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use cookie_store::CookieStore;
use indexmap::IndexMap;
use rustc_hash::FxHashMap;
use serde_json::Value;
use ureq::http::{HeaderMap, HeaderName, HeaderValue, header};

use super::secrets::Secrets;
use super::service::Service;
use super::transcript::{Exchange, Transcript};
use super::wire::{Arrived, Outgoing, Undelivered, Wire};
use crate::http::{Basic, Binding, Credentials, Response, Values, as_text, fill, fill_json, fill_target, form_of};
use crate::run::adapter::AdapterError;
use crate::suite::{Step, Verdict, reported_names};

/// A shorter value that no step has kept as a secret is a setting, and would be found in every text.
const SHORTEST_SECRET: usize = 8;

/// The values of a step, each by the name under which it is reported. There is none for a wildcard.
pub(super) type Own = Vec<(String, Option<Value>)>;

/// Whose a request is.
#[derive(Clone, Copy)]
pub(super) struct Sender<'a> {
    /// A request of the reset may be no one's.
    pub actor: Option<&'a str>,
    pub lane: u8,
    pub own: &'a Own,
    /// The place of its client, once that is known.
    pub client: Option<usize>,
}

#[derive(Default)]
struct Client {
    jar: CookieStore,
    /// What its login has kept.
    kept: FxHashMap<String, Value>,
    /// Until then its credentials, which the login may give, are not sent.
    is_logged_in: bool,
}

pub(super) struct Session<'a> {
    pub service: &'a Service<'a>,
    wire: Wire,
    pub secrets: Secrets,
    pub transcript: Transcript,
    /// For each name, its value in each lane that has given it one, the latest last.
    known: FxHashMap<String, Vec<(u8, Value)>>,
    /// By the actor, the lane and any `per`.
    clients: IndexMap<(String, u8, String), Client>,
    test: String,
    unique: String,
    pub takes: f64,
}

pub(super) fn reported(verdict: Verdict, message: String) -> AdapterError {
    AdapterError::Reported { verdict, message }
}

impl<'a> Session<'a> {
    pub(super) fn new(service: &'a Service<'a>) -> Self {
        let (secrets, transcript, known, clients) = Default::default();
        let (test, unique) = Default::default();
        Session { service, wire: service.wire.fork(), secrets, transcript, known, clients, test, unique, takes: 0.0 }
    }

    pub(super) fn begin(&mut self, test: &str) {
        (self.secrets, self.transcript, self.known, self.clients, self.takes) = Default::default();
        for (name, secret) in &self.service.environment {
            self.secrets.add(name, secret);
        }
        // A test that is replayed or shrunk meets a service that has seen it before, so no seed may give this.
        (self.test, self.unique) = (test.into(), format!("u{:011x}", rand::random::<u64>() >> 20));
    }

    pub(super) fn error(&self, message: &str) -> AdapterError {
        reported(Verdict::Error, self.secrets.conceal(message))
    }

    pub(super) fn remember(&mut self, lane: u8, name: &str, value: Option<Value>) {
        let by_lane = self.known.entry(name.into()).or_default();
        by_lane.retain(|(other, _)| *other != lane);
        by_lane.extend(value.map(|value| (lane, value)));
    }

    /// A step's values, as the service calls them.
    pub(super) fn own(&self, step: &Step) -> Result<Own, String> {
        let names = reported_names(step.args.iter().map(|arg| &*arg.name));
        let lane = step.lane.unwrap_or(0);
        let named = |(name, arg): (std::borrow::Cow<str>, &crate::suite::Argument)| {
            let value = arg
                .value
                .as_ref()
                .map(|value| self.for_service(&name, &self.secrets.reveal(value), lane))
                .transpose()?;
            Ok((name.into_owned(), value))
        };
        names.into_iter().zip(&step.args).map(named).collect()
    }

    fn for_service(&self, name: &str, value: &Value, lane: u8) -> Result<Value, String> {
        let Some(table) = self.service.bound.bindings.values.get(name) else { return Ok(value.clone()) };
        if let Value::Array(items) = value {
            return items.iter().map(|item| self.for_service(name, item, lane)).collect();
        }
        let sender = Sender { actor: None, lane, own: &vec![], client: None };
        table.get(&*as_text(value)).map_or(Ok(value.clone()), |it| fill_json(it, &|name| self.value(sender, name)))
    }

    /// The model's name for what the service calls so.
    pub(super) fn for_model(&self, name: &str, value: Value, lane: u8) -> Value {
        let Some(table) = self.service.bound.bindings.values.get(name) else { return value };
        if let Value::Array(items) = value {
            return items.into_iter().map(|item| self.for_model(name, item, lane)).collect();
        }
        let of_key = |key: &str| self.for_service(name, &key.into(), lane).ok();
        match table.keys().find(|key| of_key(key).is_some_and(|it| as_text(&it) == as_text(&value))) {
            Some(key) => serde_json::from_str(key).unwrap_or_else(|_| key.as_str().into()),
            // The model's own word for a value that has another must not pass for it.
            None if table.contains_key(&*as_text(&value)) => {
                format!("{} (not in [values.{name}])", as_text(&value)).into()
            }
            None => value,
        }
    }

    /// The step's own value with this name; else the login's; else the latest of its lane, outside lanes, or anywhere.
    pub(super) fn value(&self, sender: Sender, name: &str) -> Result<Value, String> {
        let missing = || format!("`{{{name}}}` has no value here");
        if let Some((_, own)) = sender.own.iter().find(|(known, _)| known == name) {
            return own.clone().ok_or_else(missing);
        }
        let by_lane = self.known.get(name).map_or(&[][..], Vec::as_slice);
        let in_lane = |lane: u8| by_lane.iter().find(|(other, _)| *other == lane);
        let earlier =
            || in_lane(sender.lane).or(in_lane(0)).or(by_lane.last().filter(|_| sender.lane == 0)).map(|(_, it)| it);
        if let Some(value) = sender.client.and_then(|client| self.clients[client].kept.get(name)).or_else(earlier) {
            return Ok(value.clone());
        }
        Ok(match name {
            "unique" => self.unique.as_str().into(),
            "test" => self.test.as_str().into(),
            "lane" => sender.lane.into(),
            "takes" if self.takes.fract() == 0.0 => (self.takes as u64).into(),
            "takes" => self.takes.into(),
            "null" => Value::Null,
            _ => name
                .strip_prefix("env.")
                .and_then(|it| self.service.environment.get(it))
                .ok_or_else(missing)?
                .as_str()
                .into(),
        })
    }

    /// Gives a sender the client that a binding's request goes out by, which logs in if it is new.
    pub(super) fn enter<'s>(&mut self, binding: &'s Binding, sender: Sender<'s>) -> Result<Sender<'s>, AdapterError> {
        let actor = binding.actor.as_deref().or(sender.actor);
        let credentials = self.credentials(actor, sender.lane);
        let per = credentials.and_then(|it| it.per.as_ref()).map(|per| fill(per, &|name| self.value(sender, name)));
        let key = (
            actor.unwrap_or_default().into(),
            sender.lane,
            per.transpose().map_err(|why| self.error(&why))?.unwrap_or_default(),
        );
        let is_new = !self.clients.contains_key(&key);
        let entry = self.clients.entry(key);
        let client = entry.index();
        entry.or_default();
        let sender = Sender { actor, client: Some(client), ..sender };
        if is_new {
            for login in credentials.iter().flat_map(|it| &it.login) {
                self.prepare(login.get_ref(), sender, "the login", true)?;
            }
            self.clients[client].is_logged_in = true;
        }
        Ok(sender)
    }

    fn credentials(&self, actor: Option<&str>, lane: u8) -> Option<&'a Credentials> {
        self.service.bound.bindings.credentials(actor?, lane)
    }

    /// Sends a request that must succeed. What that of a login keeps is its client's alone.
    pub(super) fn prepare(
        &mut self,
        binding: &Binding,
        owner: Sender,
        what: &str,
        is_login: bool,
    ) -> Result<(), AdapterError> {
        let sender = self.enter(binding, owner)?;
        let arrived = self.send(binding, sender, Duration::ZERO)?;
        let (method, target) = binding.line().unwrap_or_default();
        let failed = |session: &Self, why: String| session.error(&format!("{what} failed: {method} {target} {why}"));
        let difference = arrived.response.differs_from(binding, &|name| self.value(sender, name), &[]);
        if let Some(difference) = difference.map_err(|why| self.error(&why))? {
            let place = difference.map(|(place, found)| format!(", with {place} = {found}")).unwrap_or_default();
            return Err(failed(self, format!("was answered {}{place}", arrived.response.status_line())));
        }
        match self.keep(binding, sender, &arrived.response, owner.client.filter(|_| is_login))? {
            Some(place) => Err(failed(self, format!("gave no `{place}`"))),
            None => Ok(()),
        }
    }

    /// Keeps what a binding says to, for a lane or for one client. It gives a place that has nothing, if there is one.
    pub(super) fn keep(
        &mut self,
        binding: &Binding,
        sender: Sender,
        response: &Response,
        client: Option<usize>,
    ) -> Result<Option<String>, AdapterError> {
        let mut empty = None;
        for (name, pick) in binding.keep.iter().chain(&binding.secret) {
            let found = pick.find_typed(response, &|name| self.value(sender, name)).map_err(|why| self.error(&why))?;
            empty = empty.or(found.is_none().then(|| pick.written.clone()));
            if let Some(secret) = found.as_ref().filter(|_| binding.secret.contains_key(name)) {
                self.secrets.add(&name.to_uppercase(), &as_text(secret));
            }
            match client {
                Some(client) => self.clients[client].kept.extend(found.map(|value| (name.clone(), value))),
                None => self.remember(sender.lane, name, found),
            }
        }
        Ok(empty)
    }

    /// `timer` is the longest that the model allows for the response.
    pub(super) fn send(
        &mut self,
        binding: &Binding,
        sender: Sender,
        timer: Duration,
    ) -> Result<Rc<Arrived>, AdapterError> {
        let (method, target) = binding.line().unwrap_or_default();
        let composed = self.compose(binding, sender);
        let (request, basic) =
            composed.map_err(|why| self.error(&format!("{method} {target} cannot be sent: {why}")))?;
        if let Some(basic) = &basic {
            self.secrets.add("CREDENTIALS", &BASE64_STANDARD.encode(basic));
        }
        let jar = &mut self.clients[sender.client.unwrap_or_default()].jar;
        let (follows_redirects, has_cookies) = (binding.follows_redirects(), jar.iter_any().next().is_some());
        let arrived =
            self.wire.send(&request, jar, follows_redirects, self.service.timeout.saturating_add(timer)).map(Rc::new);
        for cookie in jar.iter_any().filter(|cookie| cookie.value().len() >= SHORTEST_SECRET) {
            self.secrets.add(&cookie.name().to_uppercase(), cookie.value());
        }
        if let Ok(arrived) = &arrived {
            self.note_secrets(&arrived.response, sender);
        }
        self.transcript.add(Exchange {
            request,
            basic,
            follows_redirects,
            has_cookies,
            arrived: arrived.as_ref().ok().cloned(),
        });
        arrived.map_err(|why| {
            // Where the model sets no time, the system has broken no rule of it.
            let is_late = matches!(why, Undelivered::TimedOut(_)) && !timer.is_zero();
            let verdict = if is_late || matches!(why, Undelivered::Circling) { Verdict::Fail } else { Verdict::Error };
            reported(verdict, self.secrets.conceal(&format!("{method} {target} got no answer: {why}")))
        })
    }

    /// A response that fails may hold a secret too, before any step has kept it.
    fn note_secrets(&mut self, response: &Response, sender: Sender) {
        for (name, pick) in &self.service.secret_places {
            let found = pick.find(response, &|name| self.value(sender, name)).ok().flatten();
            if let Some(secret) =
                found.as_ref().and_then(Value::as_str).filter(|secret| secret.len() >= SHORTEST_SECRET)
            {
                self.secrets.add(&name.to_uppercase(), secret);
            }
        }
    }

    /// It gives any user and password too.
    fn compose(&self, binding: &Binding, sender: Sender) -> Result<(Outgoing, Option<String>), String> {
        let values: Values = &|name| self.value(sender, name);
        let (method, target) = binding.line().unwrap_or_default();
        let mut url = if target.starts_with('/') {
            format!("{}{}", self.wire.base.as_str(), fill_target(target, values)?)
        } else {
            self.wire
                .base
                .join(&Some(fill(target, values)?).filter(|link| !link.is_empty()).ok_or("the link is empty")?)?
        };
        let query = form_of(&binding.query, values)?;
        if !query.is_empty() {
            url = format!("{url}{}{query}", if url.contains('?') { '&' } else { '?' });
        }
        let (body, media_type) = match (&binding.json, &binding.form) {
            (Some(json), _) => (Some(fill_json(json, values)?.to_string()), "application/json"),
            (_, Some(form)) => (Some(form_of(form, values)?), "application/x-www-form-urlencoded"),
            _ => (binding.body.as_ref().map(|body| fill(body, values)).transpose()?, "text/plain; charset=utf-8"),
        };
        let mut headers = HeaderMap::new();
        let is_logged_in = sender.client.is_some_and(|client| self.clients[client].is_logged_in);
        let credentials = self.credentials(sender.actor, sender.lane).filter(|_| is_logged_in);
        add_headers(&mut headers, &self.service.bound.bindings.headers, values)?;
        if binding.form.is_some() || body.is_some() && !headers.contains_key(header::CONTENT_TYPE) {
            headers.insert(header::CONTENT_TYPE, HeaderValue::from_static(media_type));
        }
        let (basic, bearer) = match credentials.filter(|_| binding.basic.is_none() && binding.bearer.is_none()) {
            Some(actor) => (&actor.basic, &actor.bearer),
            None => (&binding.basic, &binding.bearer),
        };
        let both = |Basic { user, password }: &Basic| {
            Ok::<_, String>(format!("{}:{}", fill(user, values)?, fill(password, values)?))
        };
        let basic = basic.as_ref().map(both).transpose()?;
        let bearer =
            bearer.as_ref().map(|token| fill(token, values)).transpose()?.map(|token| format!("Bearer {token}"));
        if let Some(text) = basic.as_ref().map(|both| format!("Basic {}", BASE64_STANDARD.encode(both))).or(bearer) {
            headers.insert(header::AUTHORIZATION, header_value("Authorization", text)?);
        }
        for written in credentials.map(|actor| &actor.headers).into_iter().chain([&binding.headers]) {
            add_headers(&mut headers, written, values)?;
        }
        Ok((Outgoing { method: method.into(), url, headers, body }, basic))
    }
}

fn add_headers(headers: &mut HeaderMap, written: &IndexMap<String, String>, values: Values) -> Result<(), String> {
    for (name, template) in written {
        let key = HeaderName::try_from(name).map_err(|_| format!("`{name}` is no header's name"))?;
        headers.insert(key, header_value(name, fill(template, values)?)?);
    }
    Ok(())
}

fn header_value(name: &str, text: String) -> Result<HeaderValue, String> {
    HeaderValue::try_from(text)
        .map_err(|_| format!("the header `{name}` would hold a line break, or a character that is not ASCII"))
}
