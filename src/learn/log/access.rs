//! Web servers' access logs, in the common and combined formats of Apache and nginx.
//!
//! A client is an address with its user agent. An activity is a method and a path, without its query.

use std::borrow::Cow;

use super::assets::{self, is_asset};
use super::builder::LogBuilder;
use super::clients::{self, Fields, Line};
use super::clock::{self, Stamp};
use super::requests::Hit;
use super::{LogError, Renaming, for_each_line, uncoloured};
use crate::base::input::Input;

/// The pause that ends a session, in seconds, as web analytics has it.
const IDLE: f64 = 30.0 * 60.0;

const ROBOTS: [&str; 5] = ["bot", "crawl", "spider", "slurp", "probe"];

struct Request<'l> {
    /// What stands before the time, and after the request.
    before: &'l str,
    after: &'l str,
    time: &'l str,
    text: &'l str,
    method: &'l str,
    path: &'l str,
}

impl<'l> Request<'l> {
    fn parse(line: &'l str) -> Option<Request<'l>> {
        let (head, rest) = line.split_once("] \"")?;
        let (before, time) = head.rsplit_once('[')?;
        let (text, after) = rest.split_once("\" ")?;
        let (method, path) = target(text)?;
        Some(Request { before, after, time, text, method, path })
    }

    fn line(&self) -> Line<'l> {
        let mut fields = Fields::new();
        clients::split(self.before, &mut fields);
        let time = fields.len();
        fields.extend_from_slice(&[self.time, self.text]);
        clients::split(self.after, &mut fields);
        let agent = (time + 2..fields.len()).filter(|&index| fields[index].starts_with('"')).nth(1);
        Line { fields, time, agent }
    }
}

/// The method and the path of a request line.
fn target(request: &str) -> Option<(&str, &str)> {
    let mut words = request.split(' ');
    let method = words.next()?;
    let target = words.next()?.split(['?', '#', ';']).next()?;
    // A request through a proxy names a whole URL.
    let path = match target.split_once("://") {
        Some((_, rest)) if !target.starts_with('/') => rest.find('/').map_or("/", |slash| &rest[slash..]),
        _ => target,
    };
    (path.starts_with('/') && method.bytes().all(|byte| byte.is_ascii_uppercase())).then_some((method, path))
}

pub(super) fn is_request(line: &str) -> bool {
    Request::parse(&uncoloured(line)).is_some()
}

/// A number, a UUID or a hash names a thing, not a page.
fn is_identifier(segment: &str) -> bool {
    let hexadecimal = segment.len() >= 16 && segment.bytes().all(|byte| byte.is_ascii_hexdigit() || byte == b'-');
    (hexadecimal || segment.bytes().all(|byte| byte.is_ascii_digit()))
        && segment.bytes().any(|byte| byte.is_ascii_digit())
}

pub(super) fn read(input: Input, builder: &mut LogBuilder) -> Result<(), LogError> {
    let idle = *builder.idle.get_or_insert(IDLE);
    let filters = !builder.options.keep_all;
    let minutes = crate::base::display::number(idle / 60.0);
    let has_routes = builder.options.routes.is_some();
    if !has_routes {
        let note = format!("A session is the requests of one client, up to a pause of {minutes} min (--idle).");
        builder.notes.insert(note);
    }
    if let Some(case) = &builder.options.case {
        builder.clients.state(case)?;
    }
    let mut reader =
        Reader { filters, agent: Agent::new(""), latest: None, has_usual_times: false, name: String::new() };
    for_each_line(input, |_, line| {
        let line = str::from_utf8(line).map_or_else(|_| String::from_utf8_lossy(line), Cow::Borrowed);
        match Request::parse(&uncoloured(&line)) {
            None => builder.leave_out("line", "with no request in the common or combined format"),
            // A binding may name one.
            Some(request) if filters && !has_routes && is_asset(request.path) => {
                builder.leave_out("request", assets::LEFT_OUT);
            }
            Some(request) => reader.add(&request, builder)?,
        }
        Ok(())
    })
}

struct Agent {
    text: String,
    /// What stands for it in a case's name. A user agent is long, and only tells clients apart.
    tag: String,
    is_robot: bool,
}

impl Agent {
    fn new(text: &str) -> Agent {
        let lower = text.to_ascii_lowercase();
        let tag = format!(" #{:08x}", xxhash_rust::xxh3::xxh3_64(lower.as_bytes()) as u32);
        Agent { text: text.into(), tag, is_robot: ROBOTS.iter().any(|word| lower.contains(word)) }
    }
}

/// Requests come in bursts, so it keeps what it has made of the latest time and user agent.
struct Reader {
    /// Whether assets and robots are left out.
    filters: bool,
    agent: Agent,
    latest: Option<(String, Stamp)>,
    has_usual_times: bool,
    /// The latest activity's.
    name: String,
}

impl Reader {
    fn add(&mut self, request: &Request, builder: &mut LogBuilder) -> Result<(), LogError> {
        let line = request.line();
        // A later line may be cut off, and then has its client in the usual field.
        if self.latest.is_none() {
            builder.clients.verify(&line)?;
        }
        let agent = line.agent.map_or("", |index| line.fields[index].trim_matches('"'));
        if self.agent.text != agent {
            self.agent = Agent::new(agent);
        }
        if self.filters && (self.agent.is_robot || request.path == "/robots.txt") {
            builder.leave_out("request", "by robots (--keep-all keeps them)");
            return Ok(());
        }
        let Some(client) = builder.clients.of(&line) else {
            builder.leave_out("request", "with no client (--case names its field)");
            return Ok(());
        };
        let Some(stamp) = self.stamp(request.time, builder)? else {
            builder.leave_out("request", "with a time of another form than the others");
            return Ok(());
        };
        let client = [client, &self.agent.tag].concat();
        if builder.options.routes.is_some() {
            return self.hold(request, &line, &client, stamp, builder);
        }
        let case = builder.case(&client);
        self.name_activity(request, &builder.options.renaming);
        builder.add(case, &self.name, stamp)
    }

    /// Keeps a request whole, for the bindings to say what it is.
    fn hold(
        &mut self,
        request: &Request,
        line: &Line,
        client: &str,
        stamp: Stamp,
        builder: &mut LogBuilder,
    ) -> Result<(), LogError> {
        let target = request.text.split(' ').nth(1).and_then(|target| target.split('#').next());
        let query = target.and_then(|target| target.split_once('?')).unwrap_or_default().1;
        self.name.clear();
        self.name.extend([request.method, " ", request.path, "?", query]);
        let user = line.fields[..line.time].last().filter(|user| line.time >= 3 && !matches!(**user, "-" | "\"\""));
        let requests = &mut builder.requests;
        let hit = Hit {
            client: requests.names.intern(client),
            user: user.map(|user| requests.names.intern(user)),
            line: requests.lines.intern(&self.name),
            status: line.fields.get(line.time + 2).and_then(|status| status.parse().ok()),
            is_by_usecast: self.agent.text.starts_with("usecast/"),
            stamp,
        };
        builder.hold(hit)
    }

    fn stamp(&mut self, time: &str, builder: &mut LogBuilder) -> Result<Option<Stamp>, LogError> {
        if let Some((_, stamp)) = self.latest.as_ref().filter(|(latest, _)| latest == time) {
            return Ok(Some(*stamp));
        }
        let usual = clock::parse("%d/%b/%Y:%H:%M:%S%.f %z", time);
        self.has_usual_times |= usual.is_some();
        let stamp = match usual {
            Some(stamp) => stamp,
            None if self.has_usual_times => return Ok(None),
            None => builder.clock.read(time)?,
        };
        self.latest = Some((time.into(), stamp));
        Ok(Some(stamp))
    }

    /// A path keeps its identifiers only if the user has a name for it as it is.
    fn name_activity(&mut self, Request { method, path, .. }: &Request, renaming: &Renaming) {
        self.name.clear();
        self.name.extend([method, " ", path]);
        if path.split('/').any(is_identifier) && renaming.apply(self.name.clone()).is_some_and(|name| name == self.name)
        {
            self.name.truncate(method.len() + 1);
            for segment in path.split('/').skip(1) {
                self.name.extend(["/", if is_identifier(segment) { "*" } else { segment }]);
            }
        }
    }
}
