//! Sends requests to one origin, and to no other: it uses no proxy, and follows no redirect that leads away.

use std::io::Read;
use std::net::{SocketAddr, TcpStream};
use std::path::Path;
use std::str::FromStr;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use cookie_store::CookieStore;
use ureq::config::Config;
use ureq::http::{self, HeaderMap, HeaderValue, Uri, header};
use ureq::tls::{PemItem, RootCerts, TlsConfig, parse_pem};
use ureq::unversioned::resolver::{DefaultResolver, ResolvedSocketAddrs, Resolver};
use ureq::unversioned::transport::{DefaultConnector, NextTimeout};
use ureq::{Agent, AsSendBody};
use url::Url;

use crate::base::diagnostic::Diagnostic;
use crate::base::files;
use crate::http::Response;

const MAX_BODY: u64 = 32 << 20;
const MAX_REDIRECTS: usize = 10;

/// An `http` or `https` address, with any path that all requests lie below.
#[derive(Clone, Debug)]
pub struct BaseUrl(Url);

impl FromStr for BaseUrl {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<BaseUrl, Self::Err> {
        let url = Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let url = url.ok_or("write it like http://localhost:3000")?;
        if url.query().or(url.fragment()).is_some() {
            return Err("it has no `?` or `#`; give a query to each request in the bindings");
        }
        Ok(BaseUrl(url))
    }
}

impl BaseUrl {
    pub fn as_str(&self) -> &str {
        self.0.as_str().trim_end_matches('/')
    }

    pub fn path(&self) -> &str {
        self.0.path()
    }

    /// They would be printed with every command that replays a test.
    pub fn has_credentials(&self) -> bool {
        !self.0.username().is_empty() || self.0.password().is_some()
    }

    /// A link that the service gave, if it stays within the origin.
    pub(super) fn join(&self, link: &str) -> Result<String, String> {
        within(&self.0, link).map(String::from).ok_or_else(|| format!("`{link}` is not at {}", self.as_str()))
    }
}

fn within(from: &Url, link: &str) -> Option<Url> {
    let mut url =
        from.join(link).ok().filter(|url| url.origin() == from.origin() && url.authority() == from.authority())?;
    url.set_fragment(None);
    Some(url)
}

#[derive(Clone)]
pub(super) struct Outgoing {
    pub method: String,
    pub url: String,
    pub headers: HeaderMap,
    pub body: Option<String>,
}

pub(super) struct Arrived {
    pub response: Response,
    /// Where the last redirect led, if any was followed.
    pub redirected_to: Option<String>,
}

#[derive(Debug, thiserror::Error)]
pub(super) enum Undelivered {
    #[error("no whole response came within {0:?} (--timeout)")]
    TimedOut(Duration),
    #[error("the response has over {} MB", MAX_BODY >> 20)]
    TooLarge,
    #[error("it was redirected more than {MAX_REDIRECTS} times")]
    Circling,
    #[error("{0}")]
    Other(ureq::Error),
}

pub(super) struct Wire {
    pub base: BaseUrl,
    config: Config,
    agent: Agent,
}

/// Looks the host up once. The usual resolver starts a thread for each request that has a time limit.
#[derive(Debug, Default)]
struct Remembered(OnceLock<Vec<SocketAddr>>);

impl Resolver for Remembered {
    fn resolve(&self, uri: &Uri, config: &Config, timeout: NextTimeout) -> Result<ResolvedSocketAddrs, ureq::Error> {
        let Some(known) = self.0.get() else {
            let found = DefaultResolver::default().resolve(uri, config, timeout)?;
            self.0.get_or_init(|| found.to_vec());
            return Ok(found);
        };
        let mut addresses = self.empty();
        for &address in known {
            addresses.push(address);
        }
        Ok(addresses)
    }
}

impl Wire {
    /// It trusts the certificates in `ca`, or else those that the system does.
    pub(super) fn new(base: BaseUrl, ca: Option<&Path>) -> Result<Wire, Diagnostic> {
        let roots = ca.map(certificates).transpose()?.unwrap_or(RootCerts::PlatformVerifier);
        #[allow(
            deprecated,
            reason = "the other provider adds minutes to a build, for key exchanges that no server needs"
        )]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let config = Config::builder()
            .proxy(None)
            .max_redirects(0)
            .http_status_as_error(false)
            .allow_non_standard_methods(true)
            .user_agent(concat!("usecast/", env!("CARGO_PKG_VERSION")))
            .tls_config(TlsConfig::builder().root_certs(roots).unversioned_rustls_crypto_provider(provider).build())
            .build();
        Ok(Wire::with(base, config))
    }

    fn with(base: BaseUrl, config: Config) -> Wire {
        let agent = Agent::with_parts(config.clone(), DefaultConnector::new(), Remembered::default());
        Wire { base, config, agent }
    }

    /// The same, with connections of its own.
    pub(super) fn fork(&self) -> Wire {
        Wire::with(self.base.clone(), self.config.clone())
    }

    /// Fails unless something listens at the address. It sends no request.
    pub(super) fn probe(&self, timeout: Duration) -> Result<(), Diagnostic> {
        let connect = || {
            let mut tries =
                self.base.0.socket_addrs(|| None)?.into_iter().map(|it| TcpStream::connect_timeout(&it, timeout));
            let first = tries.next().unwrap_or(Err(std::io::ErrorKind::NotFound.into()));
            first.or_else(|error| tries.find(Result::is_ok).unwrap_or(Err(error)))
        };
        connect().map(drop).map_err(|error| {
            Diagnostic::general(format!("cannot reach {}: {error}", self.base.as_str()))
                .help("start the service, or mend --base-url")
        })
    }

    /// The `timeout` is for the whole, with every redirect.
    pub(super) fn send(
        &self,
        request: &Outgoing,
        jar: &mut CookieStore,
        follows_redirects: bool,
        timeout: Duration,
    ) -> Result<Arrived, Undelivered> {
        let began = Instant::now();
        let mut redirected: Option<Outgoing> = None;
        for _ in 0..=MAX_REDIRECTS {
            let sent = redirected.as_ref().unwrap_or(request);
            let response =
                self.send_once(sent, jar, timeout.saturating_sub(began.elapsed())).map_err(|error| match error {
                    Undelivered::Other(ureq::Error::Timeout(_)) => Undelivered::TimedOut(timeout),
                    other => other,
                })?;
            match follows_redirects.then(|| redirection(sent, &response)).flatten() {
                Some(next) => redirected = Some(next),
                None => return Ok(Arrived { response, redirected_to: redirected.map(|last| last.url) }),
            }
        }
        Err(Undelivered::Circling)
    }

    fn send_once(&self, request: &Outgoing, jar: &mut CookieStore, timeout: Duration) -> Result<Response, Undelivered> {
        let url = || Url::parse(&request.url).ok();
        let mut headers = request.headers.clone();
        if let Some(url) = jar.iter_any().next().and_then(|_| url()) {
            let kept = jar.get_request_values(&url).map(|(name, value)| format!("{name}={value}"));
            let written = headers.get(header::COOKIE).map(|it| String::from_utf8_lossy(it.as_bytes()).into_owned());
            let cookies = Vec::from_iter(written.into_iter().chain(kept)).join("; ");
            headers
                .extend(HeaderValue::try_from(cookies).ok().filter(|it| !it.is_empty()).map(|it| (header::COOKIE, it)));
        }
        let mut head = http::Request::builder().method(request.method.as_str()).uri(&request.url);
        if let Some(all) = head.headers_mut() {
            *all = headers;
        }
        // Without a length, some servers refuse these.
        let empty = matches!(request.method.as_str(), "POST" | "PUT" | "PATCH").then_some("");
        let sent = match request.body.as_deref().or(empty) {
            Some(body) => self.run(head, body, timeout),
            None => self.run(head, (), timeout),
        };
        let (head, body) = sent.map_err(Undelivered::Other)?.into_parts();
        let mut bytes = Vec::new();
        body.into_reader().take(MAX_BODY + 1).read_to_end(&mut bytes).map_err(|it| Undelivered::Other(it.into()))?;
        if bytes.len() as u64 > MAX_BODY {
            return Err(Undelivered::TooLarge);
        }
        for cookie in head.headers.get_all(header::SET_COOKIE) {
            // One that a browser would refuse is not kept.
            let _ = url().map(|url| jar.parse(&String::from_utf8_lossy(cookie.as_bytes()), &url));
        }
        Ok(Response::new(head.status.as_u16(), head.headers, bytes))
    }

    fn run(
        &self,
        head: http::request::Builder,
        body: impl AsSendBody,
        timeout: Duration,
    ) -> Result<http::Response<ureq::Body>, ureq::Error> {
        self.agent.run(self.agent.configure_request(head.body(body)?).timeout_global(Some(timeout)).build())
    }
}

/// The request that a response asks for, if it redirects within the origin.
fn redirection(sent: &Outgoing, response: &Response) -> Option<Outgoing> {
    let becomes_get = match response.status {
        301 | 302 => sent.method == "POST",
        303 => sent.method != "HEAD",
        307 | 308 => false,
        _ => return None,
    };
    let url = within(&Url::parse(&sent.url).ok()?, &response.header("location")?)?;
    let mut next = Outgoing { url: url.into(), ..sent.clone() };
    if becomes_get {
        (next.method, next.body) = ("GET".into(), None);
        next.headers.remove(header::CONTENT_TYPE);
    }
    Some(next)
}

fn certificates(path: &Path) -> Result<RootCerts, Diagnostic> {
    let pem = std::fs::read(path).map_err(|error| files::unreadable(path, files::explain(&error)))?;
    let items =
        parse_pem(&pem).filter_map(|item| if let Ok(PemItem::Certificate(it)) = item { Some(it) } else { None });
    let all = Vec::from_iter(items);
    if all.is_empty() {
        Err(files::unreadable(path, "it has no certificate in PEM"))
    } else {
        Ok(RootCerts::new_with_certs(&all))
    }
}
