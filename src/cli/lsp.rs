//! `usecast lsp`.

use lsp_server::Connection;

use super::console::Failure;
use super::{Outcome, Status};

#[derive(clap::Args)]
#[command(after_help = "Example, as the command that a text editor starts for .usage files:\n  usecast lsp")]
pub struct Args {
    /// Accepted for the clients that pass it: the standard streams are always used
    #[arg(long)]
    stdio: bool,
}

impl Args {
    pub fn run(self) -> Outcome {
        let (connection, streams) = Connection::stdio();
        let orderly = crate::lsp::serve(connection).map_err(|error| Failure::new(error.to_string()))?;
        streams.join().map_err(|error| Failure::new(format!("the client's message cannot be read: {error}")))?;
        Ok(if orderly { Status::Done } else { Status::Negative })
    }
}
