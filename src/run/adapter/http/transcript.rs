//! The latest exchanges of a test, for the report of its failure.

use std::collections::VecDeque;
use std::fmt::Write;
use std::rc::Rc;

use ureq::http::{HeaderMap, HeaderName, header};

use super::secrets::Secrets;
use super::wire::{Arrived, Outgoing};
use crate::suite::Attachment;

const EXCHANGES: usize = 50;
/// The bytes of a body that are shown: of the last exchange, and of the others.
const LAST_BODY: usize = 32 << 10;
const BODY: usize = 2 << 10;

pub(super) struct Exchange {
    pub request: Outgoing,
    /// The user and the password that its `Authorization` encodes.
    pub basic: Option<String>,
    pub follows_redirects: bool,
    pub has_cookies: bool,
    pub arrived: Option<Rc<Arrived>>,
}

#[derive(Default)]
pub(super) struct Transcript {
    exchanges: VecDeque<Exchange>,
    dropped: usize,
}

impl Transcript {
    pub(super) fn add(&mut self, exchange: Exchange) {
        if self.exchanges.len() == EXCHANGES {
            self.exchanges.pop_front();
            self.dropped += 1;
        }
        self.exchanges.push_back(exchange);
    }

    pub(super) fn attachments(&self, secrets: &Secrets) -> Vec<Attachment> {
        let Some(last) = self.exchanges.back() else { return vec![] };
        let mut text = if self.dropped > 0 {
            format!("({} earlier requests are left out)\n\n", self.dropped)
        } else {
            String::new()
        };
        for exchange in &self.exchanges {
            text += &exchange.show(secrets, if std::ptr::eq(exchange, last) { LAST_BODY } else { BODY });
        }
        let attach = |name: &str, text: String| Attachment { name: name.into(), content: text.into_bytes() };
        vec![attach("exchange.txt", text), attach("curl.sh", last.curl(secrets) + "\n")]
    }
}

/// Whatever it holds lets its holder in, whether or not it is known as a secret.
fn is_credential(name: &HeaderName) -> bool {
    [header::AUTHORIZATION, header::PROXY_AUTHORIZATION, header::COOKIE, header::SET_COOKIE].contains(name)
}

fn fields(headers: &HeaderMap) -> impl Iterator<Item = (&HeaderName, String)> {
    headers.iter().map(|(name, value)| (name, String::from_utf8_lossy(value.as_bytes()).into_owned()))
}

impl Exchange {
    fn show(&self, secrets: &Secrets, most: usize) -> String {
        let Outgoing { method, url, headers, body } = &self.request;
        let mut text = String::new();
        let mut part = |sign: char, first: String, headers: &HeaderMap, body: &str| {
            let _ = writeln!(text, "{sign} {}", secrets.conceal(&first));
            for (name, value) in fields(headers) {
                let value = if is_credential(name) { "(hidden)".into() } else { secrets.conceal(&value) };
                let _ = writeln!(text, "{sign} {name}: {value}");
            }
            // It is cut only once it is concealed, or half a secret could stay.
            let body = secrets.conceal(body);
            let cut = body.floor_char_boundary(most);
            let more = if cut < body.len() { format!(" … ({} bytes in all)", body.len()) } else { String::new() };
            let _ =
                if body.is_empty() { writeln!(text) } else { writeln!(text, "\n{}{more}\n", body[..cut].trim_end()) };
        };
        part('>', format!("{method} {url}"), headers, body.as_deref().unwrap_or_default());
        match self.arrived.as_deref() {
            Some(Arrived { response, redirected_to }) => {
                let from = redirected_to.as_ref().map(|url| format!(" (redirected to {url})")).unwrap_or_default();
                part('<', response.status_line() + &from, &response.headers, &response.text());
            }
            None => part('<', "(no response)".into(), &HeaderMap::new(), ""),
        }
        text
    }

    fn curl(&self, secrets: &Secrets) -> String {
        let Outgoing { method, url, headers, body } = &self.request;
        let mut words = vec!["curl --include --globoff".to_string()];
        match (method.as_str(), body) {
            ("GET", None) | ("POST", Some(_)) => {}
            ("HEAD", _) => words.push("--head".into()),
            _ => words.push(format!("--request {method}")),
        }
        let was_redirected = self.arrived.as_ref().is_some_and(|arrived| arrived.redirected_to.is_some());
        words.extend((self.follows_redirects && was_redirected).then(|| "--location".into()));
        words.extend(self.has_cookies.then(|| "--cookie \"$COOKIES\"".into()));
        for (name, value) in fields(headers) {
            let is_plain = is_credential(name)
                && secrets.conceal(self.basic.as_ref().unwrap_or(&value)) == *self.basic.as_ref().unwrap_or(&value);
            words.push(match self.basic.as_ref().filter(|_| name == header::AUTHORIZATION) {
                Some(basic) if is_plain => {
                    format!("--user {}:\"$PASSWORD\"", secrets.shell_word(basic.split(':').next().unwrap_or_default()))
                }
                Some(basic) => format!("--user {}", secrets.shell_word(basic)),
                None if is_plain => format!("--header \"{name}: ${}\"", name.as_str().to_uppercase().replace('-', "_")),
                None => format!("--header {}", secrets.shell_word(&format!("{name}: {value}"))),
            });
        }
        words.extend(body.iter().map(|body| format!("--data-raw {}", secrets.shell_word(body))));
        words.push(secrets.shell_word(url));
        words.join(" ")
    }
}
