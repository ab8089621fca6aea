//! Serves the page and its requests, on loopback.
//!
//! Every path starts with a random token, the `Host` must be the server's own address, and a request that changes or
//! reads the model must come from the server's own origin. No request names a file.

use std::io::{self, Read};
use std::net::{Ipv4Addr, SocketAddr};

use include_dir::{Dir, include_dir};
use sha2::{Digest, Sha256};
use socket2::{Domain, Socket, Type};
use tiny_http::{Header, Method, Request, Response, Server};

use crate::base::job::{self, Job};
use crate::ide::{EditSession, Workspace};
use crate::machine::Binding;
use crate::syntax;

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
    session: EditSession,
}

struct Reply {
    status: u16,
    content_type: &'static str,
    body: Vec<u8>,
}

fn refusal(status: u16, why: &str) -> Reply {
    Reply { status, content_type: "text/plain; charset=utf-8", body: why.into() }
}

fn content_type(name: &str) -> &'static str {
    match name.rsplit_once('.') {
        Some((_, "js")) => "text/javascript",
        Some((_, "css")) => "text/css",
        _ => "text/html; charset=utf-8",
    }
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
        Ok(Editor { server, address, token, session: EditSession::new(workspace, binding, settings, limits) })
    }

    pub fn url(&self) -> String {
        format!("http://{}/{}/", self.address, self.token)
    }

    /// Serves until the program ends. Each request has a thread, so an edit never waits for an analysis.
    pub fn serve(&self) {
        std::thread::scope(|scope| {
            for request in self.server.incoming_requests() {
                job::spawn(scope, move || self.respond(request));
            }
        })
    }

    fn respond(&self, mut request: Request) {
        let Reply { status, content_type, body } = self.reply(&mut request);
        let mut response = Response::from_data(body).with_status_code(status).with_chunked_threshold(usize::MAX);
        for (name, value) in HEADERS.into_iter().chain([("Content-Type", content_type)]) {
            if let Ok(header) = Header::from_bytes(name, value) {
                response.add_header(header);
            }
        }
        // A page that has gone needs no answer.
        let _ = request.respond(response);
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
                Reply { status: 200, content_type: content_type(name), body: file.contents().into() }
            }
            None if is_post && path == "api" => {
                let body = io::BufReader::new(request.as_reader().take(2 * syntax::MAX_BYTES));
                match self.session.respond(body) {
                    Ok(answer) => {
                        Reply { status: 200, content_type: "application/json", body: answer.to_string().into() }
                    }
                    Err(error) => refusal(400, &error.to_string()),
                }
            }
            _ => refusal(404, "The editor has no such page."),
        }
    }
}
