//! Web servers' access logs, in the common and combined formats of Apache and nginx.
//!
//! A client is an address with its user agent. An activity is a method and a path, without its query.

use std::path::Path;

use super::gather::{Gatherer, Time};
use super::{LogError, clock, for_each_line};

/// The pause that ends a session, in seconds, as web analytics has it.
const IDLE: f64 = 30.0 * 60.0;

/// What a browser fetches unasked.
const ASSETS: [&str; 24] = [
    "avif",
    "bmp",
    "css",
    "cur",
    "eot",
    "gif",
    "ico",
    "jpeg",
    "jpg",
    "js",
    "less",
    "map",
    "mjs",
    "otf",
    "png",
    "scss",
    "svg",
    "swf",
    "ttf",
    "wasm",
    "webmanifest",
    "webp",
    "woff",
    "woff2",
];
const ROBOTS: [&str; 5] = ["bot", "crawl", "spider", "slurp", "probe"];

pub struct Request<'l> {
    address: &'l str,
    time: Time,
    line: &'l str,
    agent: &'l str,
}

impl<'l> Request<'l> {
    pub fn parse(line: &'l str) -> Option<Request<'l>> {
        let (who, rest) = line.split_once(" [")?;
        let (time, rest) = rest.split_once("] \"")?;
        let (request, rest) = rest.split_once("\" ")?;
        let mut who = who.split(' ');
        Some(Request {
            // A virtual host may stand before the usual three fields.
            address: if who.clone().count() == 4 { who.nth(1) } else { who.next() }?,
            time: clock::parse("%d/%b/%Y:%H:%M:%S%.f %z", time)?,
            line: request,
            agent: rest.split('"').nth(3).unwrap_or_default(),
        })
    }

    fn target(&self) -> Option<(&str, &str)> {
        let mut words = self.line.split(' ');
        let (method, target) = (words.next()?, words.next()?.split(['?', '#', ';']).next()?);
        let through_proxy = target.split_once("://").filter(|_| !target.starts_with('/'));
        let path = through_proxy.map_or(target, |(_, rest)| rest.find('/').map_or("/", |slash| &rest[slash..]));
        (path.starts_with('/') && method.bytes().all(|byte| byte.is_ascii_uppercase())).then_some((method, path))
    }
}

fn is_asset(path: &str) -> bool {
    path.rsplit_once('.').is_some_and(|(_, ending)| ASSETS.iter().any(|asset| ending.eq_ignore_ascii_case(asset)))
}

/// A number, a UUID or a hash names a thing, not a page.
fn is_identifier(segment: &str) -> bool {
    let digits = segment.bytes().filter(u8::is_ascii_digit).count();
    let hexadecimal = segment.len() >= 16 && segment.bytes().all(|byte| byte.is_ascii_hexdigit() || byte == b'-');
    digits > 0 && (digits == segment.len() || hexadecimal)
}

pub fn read(path: &Path, gatherer: &mut Gatherer) -> Result<(), LogError> {
    let (idle, sifting) = (*gatherer.idle.get_or_insert(IDLE), !gatherer.reading.keep_all);
    let minutes = crate::figures::number(idle / 60.0);
    gatherer.notes.insert(format!("A session is the requests of one client, up to a pause of {minutes} min (--idle)."));
    for_each_line(path, |_, line| {
        let line = String::from_utf8_lossy(line);
        let request = Request::parse(&line);
        let Some((request, (method, path))) = request.as_ref().and_then(|request| Some((request, request.target()?)))
        else {
            gatherer.leave_out("line", "with no request in the common or combined format");
            return Ok(());
        };
        let agent = request.agent.to_ascii_lowercase();
        if sifting && is_asset(path) {
            gatherer.leave_out("request", "for images, styles, scripts and fonts (--keep-all keeps them)");
        } else if sifting && (path == "/robots.txt" || ROBOTS.iter().any(|word| agent.contains(word))) {
            gatherer.leave_out("request", "by robots (--keep-all keeps them)");
        } else {
            // A user agent is long, and only tells clients apart.
            let tag = xxhash_rust::xxh3::xxh3_64(agent.as_bytes()) as u32;
            let case = gatherer.case(&format!("{} #{tag:08x}", request.address));
            let whole = format!("{method} {path}");
            let named = gatherer.reading.renaming.apply(whole.clone()).is_none_or(|name| name != whole);
            let segments = path.split('/').map(|segment| if !named && is_identifier(segment) { "*" } else { segment });
            gatherer.add(case, &format!("{method} {}", segments.collect::<Vec<_>>().join("/")), request.time)?;
        }
        Ok(())
    })
}
