//! `usecast lsp`: serves a client on the standard streams.

use lsp_server::Connection;

use crate::commands::{Error, Status};

pub(super) fn serve() -> Result<Status, Error> {
    let (connection, streams) = Connection::stdio();
    let is_orderly = crate::lsp::serve(connection).map_err(|error| Error::new(error.to_string()))?;
    streams.join().map_err(|error| Error::new(format!("the client's message cannot be read: {error}")))?;
    Ok(if is_orderly { Status::Done } else { Status::Negative })
}
