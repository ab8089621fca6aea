//! `usecast edit`: serves the editor until it is interrupted.

use std::path::PathBuf;

use super::console::Console;
use crate::base::files;
use crate::commands::options::ModelOptions;
use crate::commands::{Error, Host, Status};
use crate::editor::Editor;
use crate::ide::Workspace;
use crate::report::Message;

#[derive(clap::Args)]
pub struct Arguments {
    /// The .usage file
    model: PathBuf,
    /// The port on 127.0.0.1 [default: any that is free]
    #[arg(long, value_name = "N")]
    port: Option<u16>,
    #[command(flatten)]
    options: ModelOptions,
}

pub(super) fn serve(Arguments { model, port, options }: Arguments, console: &mut Console) -> Result<Status, Error> {
    let workspace = match Workspace::open(&model) {
        Err(error) if !model.exists() => return Err(error.help("start a model with `usecast new NAME`").into()),
        opened => opened?,
    };
    let port = port.unwrap_or(0);
    let editor = Editor::bind(workspace, port, options.binding(), options.settings.clone(), options.job(console))
        .map_err(|error| Error::new(format!("cannot listen on port {port}: {}", files::explain(&error))))?;
    let advice = format!("Open this address to edit {}. Save there before you press Ctrl+C here.", model.display());
    console.tell(Message::Status(advice));
    console.print(&editor.url())?;
    editor.serve();
    Ok(Status::Done)
}
