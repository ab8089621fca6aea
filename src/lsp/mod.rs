//! A language server: the editor's comforts for those who write a model as text.
//!
//! Requests are answered from the text as it is typed. What takes running the model is worked out on another thread,
//! which the next change cancels.

mod buffers;
mod completion;
mod features;
mod positions;
mod review;
mod uris;

use std::sync::{Mutex, mpsc};

use buffers::Buffers;
use lsp_server::{Connection, ErrorCode, Message, Notification, ProtocolError, Request, Response};
use review::{Reviewer, Reviews};
use serde_json::{Value, json};

use crate::base::job;

/// Serves one client until it leaves. Gives whether it asked for the shutdown.
pub fn serve(connection: Connection) -> Result<bool, ProtocolError> {
    let (id, client) = connection.initialize_start()?;
    let capabilities = json!({
        "textDocumentSync": {"openClose": true, "change": 1, "save": true},
        "completionProvider": {"triggerCharacters": ["{", " "]},
        "hoverProvider": true, "inlayHintProvider": true, "definitionProvider": true, "referencesProvider": true,
        "renameProvider": {"prepareProvider": true}, "documentSymbolProvider": true, "documentFormattingProvider": true,
    });
    let about = json!({"name": "usecast", "version": env!("CARGO_PKG_VERSION")});
    connection.initialize_finish(id, json!({"capabilities": capabilities, "serverInfo": about}))?;
    let can = |path: &str| client["capabilities"].pointer(path) == Some(&Value::Bool(true));
    let snippets = can("/textDocument/completion/completionItem/snippetSupport");
    // The client may have gone, which the loop below finds out.
    let send = |message: Message| drop(connection.sender.send(message));
    let reviews = Mutex::new(Reviews::default());
    std::thread::scope(|scope| {
        let (orders, inbox) = mpsc::channel();
        let reviewer =
            Reviewer { reviews: &reviews, send: &send, refreshes: can("/workspace/inlayHint/refreshSupport") };
        job::spawn(scope, move || reviewer.run(inbox));
        let mut buffers = Buffers::new(orders);
        for message in &connection.receiver {
            match message {
                Message::Request(request) if connection.handle_shutdown(&request)? => return Ok(true),
                Message::Request(request) => send(respond(request, &buffers, &reviews, snippets).into()),
                Message::Notification(Notification { method, .. }) if method == "exit" => break,
                Message::Notification(Notification { method, params }) => buffers.notice(&method, &params),
                Message::Response(_) => {}
            }
        }
        Ok(false)
    })
}

fn respond(
    Request { id, method, params }: Request,
    buffers: &Buffers,
    reviews: &Mutex<Reviews>,
    snippets: bool,
) -> Response {
    let opened = params["textDocument"]["uri"].as_str().and_then(|uri| buffers.find(uri));
    let feature: fn(&features::Query) -> Result<Value, String> = match method.strip_prefix("textDocument/") {
        Some("completion") => |query| Ok(completion::complete(query)),
        Some("hover") => |query| Ok(query.hover().unwrap_or_default()),
        Some("inlayHint") => |query| Ok(query.hints()),
        Some("definition") => |query| Ok(query.locations(true)),
        Some("references") => |query| Ok(query.locations(false)),
        Some("prepareRename") => |query| Ok(query.prepare_rename().unwrap_or_default()),
        Some("rename") => |query| query.rename(),
        Some("documentSymbol") => |query| Ok(query.symbols()),
        Some("formatting") => |query| Ok(query.formatting().unwrap_or_default()),
        _ => return Response::new_err(id, ErrorCode::MethodNotFound as i32, format!("`{method}` is not supported")),
    };
    let Some((model, file)) = opened else { return Response::new_ok(id, Value::Null) };
    let notes = review::lock(reviews).notes(model);
    match feature(&features::Query { model, file, params: &params, notes: &notes, snippets }) {
        Ok(result) => Response::new_ok(id, result),
        Err(why) => Response::new_err(id, ErrorCode::RequestFailed as i32, why),
    }
}
