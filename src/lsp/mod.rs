//! A language server. It only carries messages and converts positions: [`crate::ide`] works out the answers.
//!
//! Requests are answered from the text as it is typed. What takes running the model is worked out on another thread,
//! which the next change cancels.

mod buffers;
mod features;
mod params;
mod positions;
mod review;
mod uris;

use std::sync::{Mutex, PoisonError, mpsc};
use std::time::Duration;

use buffers::Buffers;
use features::Query;
use gen_lsp_types::{
    CompletionOptions, InitializeResult, RenameOptions, ServerCapabilities, ServerInfo, TextDocumentSyncKind,
    TextDocumentSyncOptions,
};
use lsp_server::{Connection, ErrorCode, Message, Notification, ProtocolError, Request, Response};
use params::{Client, Params};
use review::{Reviewer, Reviews};
use serde::Serialize;
use serde_json::Value;

use crate::base::job;
use crate::ide::EditError;

/// How long the client is quiet before the disk is looked at. Not every client watches files, and few watch sheets.
const QUIET: Duration = Duration::from_millis(500);

/// Serves one client until it leaves. Gives whether it asked for the shutdown.
pub fn serve(connection: Connection) -> Result<bool, ProtocolError> {
    let (id, params) = connection.initialize_start()?;
    connection.initialize_finish(id, to_json(introduction()))?;
    let client = Client::new(&params);
    // The client may have gone, which the loop below finds out.
    let send = |message: Message| drop(connection.sender.send(message));
    let reviews = Mutex::new(Reviews::default());
    std::thread::scope(|scope| {
        let (orders, inbox) = mpsc::channel::<Vec<_>>();
        let mut reviewer = Reviewer::new(&reviews, &send, client);
        job::spawn(scope, move || {
            for models in inbox {
                reviewer.review(&models);
            }
        });
        let mut buffers = Buffers::default();
        loop {
            let has_changed = match connection.receiver.recv_timeout(QUIET) {
                Ok(Message::Request(request)) if connection.handle_shutdown(&request)? => return Ok(true),
                Ok(Message::Request(request)) => {
                    send(respond(request, &buffers, &reviews, client).into());
                    false
                }
                Ok(Message::Notification(Notification { method, .. })) if method == "exit" => break,
                Ok(Message::Notification(Notification { method, params })) => {
                    buffers.notice(&method, Params::new(params))
                }
                Ok(Message::Response(_)) => false,
                Err(silence) if silence.is_timeout() => buffers.notice_disk(),
                Err(_) => break,
            };
            if has_changed {
                // Without the reviewer, requests are still answered.
                let _ = orders.send(buffers.models().to_vec());
            }
        }
        Ok(false)
    })
}

/// Plays a session without a connection or a timer, and gives all that the server says.
///
/// Each change is reviewed before the next message is read, up to `max_states`. The handshake may be left out.
#[cfg(feature = "internals")]
pub fn replay(messages: impl IntoIterator<Item = Message>, max_states: usize) -> Vec<Message> {
    let said = Mutex::new(Vec::new());
    let send = |message: Message| said.lock().unwrap_or_else(PoisonError::into_inner).push(message);
    let reviews = Mutex::new(Reviews::default());
    let mut reviewer = Reviewer::new(&reviews, &send, Client::default());
    reviewer.max_states = max_states;
    reviewer.patience = None;
    let mut buffers = Buffers::default();
    for message in messages {
        match message {
            Message::Request(Request { id, method, params }) if method == "initialize" => {
                reviewer.client = Client::new(&params);
                send(Response::new_ok(id, introduction()).into());
            }
            Message::Request(Request { id, method, .. }) if method == "shutdown" => {
                send(Response::new_ok(id, ()).into());
                break;
            }
            Message::Request(request) => send(respond(request, &buffers, &reviews, reviewer.client).into()),
            Message::Notification(Notification { method, .. }) if method == "exit" => break,
            Message::Notification(Notification { method, params }) => {
                if buffers.notice(&method, Params::new(params)) {
                    reviewer.review(buffers.models());
                }
            }
            Message::Response(_) => {}
        }
    }
    said.into_inner().unwrap_or_else(PoisonError::into_inner)
}

fn introduction() -> InitializeResult {
    let sync = TextDocumentSyncOptions {
        open_close: Some(true),
        change: Some(TextDocumentSyncKind::Full),
        save: Some(true.into()),
        ..Default::default()
    };
    let completion = CompletionOptions { trigger_characters: Some(vec!["{".into(), " ".into()]), ..Default::default() };
    let capabilities = ServerCapabilities {
        text_document_sync: Some(sync.into()),
        completion_provider: Some(completion),
        hover_provider: Some(true.into()),
        inlay_hint_provider: Some(true.into()),
        definition_provider: Some(true.into()),
        references_provider: Some(true.into()),
        rename_provider: Some(RenameOptions { prepare_provider: Some(true), ..Default::default() }.into()),
        document_symbol_provider: Some(true.into()),
        document_formatting_provider: Some(true.into()),
        ..Default::default()
    };
    let about = ServerInfo { name: "usecast".into(), version: Some(env!("CARGO_PKG_VERSION").into()) };
    InitializeResult { capabilities, server_info: Some(about) }
}

fn respond(
    Request { id, method, params }: Request,
    buffers: &Buffers,
    reviews: &Mutex<Reviews>,
    client: Client,
) -> Response {
    let feature: fn(&Query) -> Result<Value, EditError> = match method.strip_prefix("textDocument/") {
        Some("completion") => |query| Ok(to_json(query.completion())),
        Some("hover") => |query| Ok(to_json(query.hover())),
        Some("inlayHint") => |query| Ok(to_json(query.hints())),
        Some("definition") => |query| Ok(to_json(query.definition())),
        Some("references") => |query| Ok(to_json(query.references())),
        Some("prepareRename") => |query| Ok(to_json(query.prepare_rename())),
        Some("rename") => |query| query.rename().map(to_json),
        Some("documentSymbol") => |query| Ok(to_json(query.symbols())),
        Some("formatting") => |query| Ok(to_json(query.formatting())),
        _ => return Response::new_err(id, ErrorCode::MethodNotFound as i32, format!("`{method}` is not supported")),
    };
    let params = Params::new(params);
    let Some((model, file)) = params.text_document.uri.as_deref().and_then(|uri| buffers.find(uri)) else {
        return Response::new_ok(id, Value::Null);
    };
    let notes = reviews.lock().unwrap_or_else(PoisonError::into_inner).notes(model);
    match feature(&Query { model, file, params: &params, notes: &notes, client }) {
        Ok(result) => Response::new_ok(id, result),
        Err(why) => Response::new_err(id, ErrorCode::RequestFailed as i32, why.to_string()),
    }
}

fn to_json(answer: impl Serialize) -> Value {
    serde_json::to_value(answer).expect("the protocol's types are JSON")
}
