//! Serves the page and its requests, on loopback.
//!
//! Every path starts with a random token, the `Host` must be the server's own address, and a request that changes or
//! reads the model must come from the server's own origin. No request names a file.

use std::io::{self, Read};
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::{Mutex, MutexGuard, PoisonError};

use include_dir::{Dir, include_dir};
use serde::Deserialize;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use socket2::{Domain, Socket, Type};
use tiny_http::{Header, Method, Request, Response, Server};

use crate::base::job::{self, Job};
use crate::ide::form::Form;
use crate::ide::live::{self, Question};
use crate::ide::workspace::Conflict;
use crate::ide::{Edit, Workspace};
use crate::machine::Binding;
use crate::study::Study;
use crate::{model, syntax};

static PAGE: Dir = include_dir!("$CARGO_MANIFEST_DIR/src/editor/page");

const HEADERS: [(&str, &str); 5] = [
    (
        "Content-Security-Policy",
        "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; \
         base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    ),
    ("X-Content-Type-Options", "nosniff"),
    ("Referrer-Policy", "same-origin"),
    ("Cross-Origin-Resource-Policy", "same-origin"),
    ("Cache-Control", "no-store"),
];

pub struct Editor {
    server: Server,
    address: SocketAddr,
    token: String,
    workspace: Mutex<Workspace>,
    /// What the figures start from.
    binding: Binding,
    settings: Vec<String>,
    limits: Job,
}

#[derive(Deserialize)]
#[serde(tag = "ask", rename_all = "lowercase")]
enum Ask {
    View,
    /// Whether anything has changed, on disk or in another window.
    Poll,
    Edit {
        edit: Edit,
        gesture: Option<String>,
    },
    Source {
        file: u32,
        text: String,
        gesture: Option<String>,
    },
    Undo,
    Redo,
    Save {
        /// The versions on disk that the user chose to write over, as a poll gave them.
        #[serde(default)]
        over: Vec<Conflict>,
    },
    Revert,
    Figures {
        question: Question,
    },
    /// The errors and warnings of every profile, product and workload.
    Review,
}

#[derive(Deserialize)]
struct Message {
    #[serde(flatten)]
    ask: Ask,
    /// The key of the page that is open.
    #[serde(default)]
    page: String,
    /// The revision that the user had in view. A change is made only to that one.
    revision: Option<u64>,
}

/// A status, and a body with its type.
type Reply = (u16, &'static str, Vec<u8>);

fn refusal(status: u16, why: &str) -> Reply {
    (status, "text/plain; charset=utf-8", why.into())
}

impl Editor {
    /// Port 0 takes any that is free.
    pub fn bind(
        workspace: Workspace,
        port: u16,
        binding: Binding,
        settings: Vec<String>,
        limits: Job,
    ) -> io::Result<Editor> {
        let socket = Socket::new(Domain::IPV4, Type::STREAM, None)?;
        // A reply's head and body are written apart, and the body would wait 40 ms for an acknowledgement.
        socket.set_tcp_nodelay(true)?;
        socket.set_reuse_address(cfg!(unix))?;
        socket.bind(&SocketAddr::from((Ipv4Addr::LOCALHOST, port)).into())?;
        socket.listen(128)?;
        let listener = std::net::TcpListener::from(socket);
        let address = listener.local_addr()?;
        let server = Server::from_listener(listener, None).map_err(io::Error::other)?;
        let token = format!("{:032x}", rand::random::<u128>());
        Ok(Editor { server, address, token, workspace: Mutex::new(workspace), binding, settings, limits })
    }

    pub fn url(&self) -> String {
        format!("http://{}/{}/", self.address, self.token)
    }

    /// Serves until the program ends. Each request has a thread, so an edit never waits for an analysis.
    pub fn serve(&self) {
        std::thread::scope(|scope| {
            for mut request in self.server.incoming_requests() {
                job::spawn(scope, move || {
                    let (status, kind, body) = self.reply(&mut request);
                    let mut response =
                        Response::from_data(body).with_status_code(status).with_chunked_threshold(usize::MAX);
                    let headers = HEADERS.into_iter().chain([("Content-Type", kind)]);
                    headers
                        .flat_map(|(name, value)| Header::from_bytes(name, value))
                        .for_each(|header| response.add_header(header));
                    // A page that has gone needs no answer.
                    let _ = request.respond(response);
                });
            }
        })
    }

    fn reply(&self, request: &mut Request) -> Reply {
        let header =
            |name| request.headers().iter().find(|header| header.field.equiv(name)).map(|header| header.value.as_str());
        let hosts = [self.address.to_string(), format!("localhost:{}", self.address.port())];
        let Some(host) = header("Host").filter(|host| hosts.iter().any(|own| own == host)) else {
            return refusal(403, "This is not the editor's address.");
        };
        let is_post = *request.method() == Method::Post;
        if header("Origin").map_or(is_post, |origin| origin != format!("http://{host}")) {
            return refusal(403, "The editor answers its own page alone.");
        }
        let (token, path) = request.url().trim_start_matches('/').split_once('/').unwrap_or_default();
        // Comparing hashes takes a time that says nothing about the token.
        if Sha256::digest(token) != Sha256::digest(&self.token) {
            return refusal(403, "Open the whole address that `usecast edit` printed.");
        }
        let name = if path.is_empty() { "index.html" } else { path };
        match PAGE.files().find(|file| file.path().as_os_str() == name) {
            Some(file) if *request.method() == Method::Get => {
                let kinds = [(".js", "text/javascript"), (".css", "text/css")];
                let kind = kinds.iter().find(|(end, _)| name.ends_with(end));
                (200, kind.map_or("text/html; charset=utf-8", |(_, kind)| kind), file.contents().into())
            }
            None if is_post && path == "api" => {
                let body = io::BufReader::new(request.as_reader().take(2 * syntax::MAX_BYTES));
                match serde_json::from_reader(body) {
                    Ok(message) => (200, "application/json", self.answer(message).to_string().into()),
                    Err(error) => refusal(400, &error.to_string()),
                }
            }
            _ => refusal(404, "The editor has no such page."),
        }
    }

    fn workspace(&self) -> MutexGuard<'_, Workspace> {
        self.workspace.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn answer(&self, Message { ask, page, revision }: Message) -> Value {
        let mut workspace = self.workspace();
        let is_stale = revision != Some(workspace.revision);
        let reads_disk = matches!(ask, Ask::View | Ask::Save { .. } | Ask::Revert);
        let nothing = |()| (None, None);
        let done = match ask {
            Ask::Figures { question } => return self.figures(workspace, Some(question)),
            Ask::Review => return self.figures(workspace, None),
            Ask::Poll => {
                return json!({
                    "conflicts": workspace.refresh(), "revision": workspace.revision,
                    "saved": workspace.is_saved(),
                });
            }
            Ask::View => {
                workspace.refresh();
                Ok((None, None))
            }
            // A whole text has no bearing on the other files.
            Ask::Source { file, text, gesture }
                if !is_stale || revision.is_some_and(|since| workspace.is_unchanged(file, since)) =>
            {
                workspace.replace(file, &text, gesture).map(nothing)
            }
            Ask::Save { .. } if is_stale => Err("the model changed elsewhere meanwhile, so nothing was saved".into()),
            Ask::Edit { edit, gesture } if !is_stale => workspace.edit(&edit, gesture),
            Ask::Save { over } => workspace.save(&over).map(nothing),
            Ask::Undo | Ask::Redo if !is_stale => {
                workspace.travel(matches!(ask, Ask::Redo));
                Ok((None, None))
            }
            Ask::Revert if !is_stale => {
                workspace.revert();
                Ok((None, None))
            }
            Ask::Edit { .. } | Ask::Source { .. } | Ask::Undo | Ask::Redo | Ask::Revert => {
                Err("the model changed elsewhere meanwhile, so this edit was not made".into())
            }
        };
        let (document, (focus, notice)) = (&workspace.document, done.clone().unwrap_or_default());
        let form = Form::new(document);
        let mut view = form.view(focus.and_then(|at| form.page_of(at)).unwrap_or(&page));
        let file = |file: u32| json!({"name": document.sources.name(file), "text": document.sources.text(file)});
        let mut errors = model::check(document).diagnostics;
        errors.retain(|found| found.is_error());
        view["files"] = (0..document.files.len() as u32).map(file).collect();
        json!({
            "model": view, "revision": workspace.revision, "saved": workspace.is_saved(), "history": workspace.history(),
            "elsewhere": is_stale || (reads_disk && revision != Some(workspace.revision)),
            "focus": focus, "notice": notice, "refused": done.err(), "problems": form.problems(&errors),
            "profile": self.binding.profile, "product": self.binding.product,
        })
    }

    /// The work is done on a copy, so the next edit can come in and cancel it.
    fn figures(&self, workspace: MutexGuard<Workspace>, question: Option<Question>) -> Value {
        let (mut document, revision) = (workspace.document.clone(), workspace.revision);
        let job = Job { progress: workspace.progress.clone(), ..self.limits.clone() };
        drop(workspace);
        self.settings.iter().for_each(|setting| document.set(setting));
        let form = Form::new(&document);
        let (figures, notes, found) = match (Study::new(document.clone()), question) {
            (Err(rejection), _) => (Value::Null, vec![], rejection.diagnostics),
            (Ok(study), None) => (Value::Null, vec![], study.review(&Binding::default(), &job).diagnostics),
            (Ok(study), Some(question)) => match live::answer(&study, &question, &job) {
                Ok(answer) => (answer.figures, answer.notes, answer.warnings),
                Err(errors) => (Value::Null, vec![], errors),
            },
        };
        let note = |note: &live::Note| {
            json!({
                "at": form.row_of(note.span), "branch": note.is_branch,
                "short": note.short, "long": note.long,
            })
        };
        match job.progress.advance(0) {
            Err(_) => json!({"revision": revision, "cancelled": true}),
            Ok(()) => json!({
                "revision": revision, "figures": figures, "problems": form.problems(&found),
                "notes": notes.iter().map(note).collect::<Vec<_>>(),
            }),
        }
    }
}
