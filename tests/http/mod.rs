//! HTTP bindings, against services on loopback that each test sets up.

mod checks;
mod requests;
mod schemas;
mod verdicts;

use std::sync::{Arc, Mutex};

use serde_json::Value;

use crate::support::*;

#[derive(Clone, Debug)]
pub(crate) struct Seen {
    /// The method and the target.
    pub line: String,
    headers: Vec<(String, String)>,
    pub body: String,
}

impl Seen {
    pub(crate) fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|(known, _)| known.eq_ignore_ascii_case(name)).map(|(_, value)| value.as_str())
    }
}

/// A status, headers as lines, and a body.
pub(crate) type Reply = (u16, String, String);

pub(crate) fn json(status: u16, body: impl ToString) -> Reply {
    (status, "Content-Type: application/json".into(), body.to_string())
}

pub(crate) struct Service {
    pub url: String,
    server: Arc<tiny_http::Server>,
    seen: Arc<Mutex<Vec<Seen>>>,
}

impl Service {
    pub(crate) fn new(mut answer: impl FnMut(&Seen) -> Reply + Send + 'static) -> Service {
        let server = Arc::new(tiny_http::Server::http("127.0.0.1:0").unwrap());
        let service = Service { url: format!("http://{}", server.server_addr()), server, seen: Arc::default() };
        let (server, all) = (service.server.clone(), service.seen.clone());
        std::thread::spawn(move || {
            for mut request in server.incoming_requests() {
                let headers = request.headers().iter().map(|it| (it.field.to_string(), it.value.to_string())).collect();
                let line = format!("{} {}", request.method(), request.url());
                let seen = Seen { line, headers, body: std::io::read_to_string(request.as_reader()).unwrap() };
                all.lock().unwrap().push(seen.clone());
                let (status, headers, body) = answer(&seen);
                let mut response = tiny_http::Response::from_string(body).with_status_code(status);
                for header in headers.lines() {
                    response.add_header(header.parse::<tiny_http::Header>().unwrap());
                }
                let _ = request.respond(response);
            }
        });
        service
    }

    pub(crate) fn seen(&self) -> Vec<Seen> {
        self.seen.lock().unwrap().clone()
    }

    pub(crate) fn lines(&self) -> Vec<String> {
        self.seen().into_iter().map(|seen| seen.line).collect()
    }

    pub(crate) fn run(&self, options: &str) -> String {
        format!("run m.usage --http b.toml --base-url {} --seed 1 -o r.jsonl {options}", self.url)
    }
}

impl Drop for Service {
    fn drop(&mut self) {
        self.server.unblock();
    }
}

/// `flow` is the body of a session, with any declarations before a line `--`.
pub(crate) fn desk(flow: &str, bindings: &str) -> Desk {
    let desk = Desk::new();
    let (declarations, flow) = flow.split_once("\n--\n").unwrap_or(("", flow));
    desk.write("m.usage", format!("actor U\n{declarations}\nsession\n{flow}\nend\n"));
    desk.write("b.toml", bindings);
    desk
}

fn records(desk: &Desk) -> Vec<Value> {
    let lines = desk.read("r.jsonl");
    lines
        .lines()
        .map(|line| serde_json::from_str::<Value>(line).unwrap())
        .filter(|it| it["verdict"].is_string())
        .collect()
}

/// The verdict of one test, and its message.
#[track_caller]
fn outcome(flow: &str, bindings: &str, service: &Service) -> (String, String) {
    let desk = desk(flow, bindings);
    let done = desk.run(&service.run("--random 1"));
    assert!(done.status < 2, "{}", done.err);
    let record = &records(&desk)[0];
    (record["verdict"].as_str().unwrap().into(), record["message"].as_str().unwrap_or_default().into())
}

#[track_caller]
fn assert_outcome(flow: &str, bindings: &str, service: &Service, verdict: &str, words: &str) {
    let found = outcome(flow, bindings, service);
    assert!(found.0 == verdict && found.1.contains(words), "{found:?}\n{:?}", service.lines());
}
