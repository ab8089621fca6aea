//! `usecast edit`.

use std::path::PathBuf;

use super::console::{Console, Failure};
use super::options::ModelOptions;
use super::{Outcome, Status};
use crate::base::files;
use crate::editor::Editor;
use crate::ide::Workspace;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  usecast new shop\n  usecast edit shop.usage")]
pub struct Args {
    /// The .usage file
    model: PathBuf,
    /// The port on 127.0.0.1 [default: any that is free]
    #[arg(long, value_name = "N")]
    port: Option<u16>,
    #[command(flatten)]
    options: ModelOptions,
}

impl Args {
    pub fn run(self, console: &Console) -> Outcome {
        let workspace = Workspace::open(&self.model).map_err(|error| {
            if self.model.exists() { error } else { error.help("start a model with `usecast new NAME`") }
        })?;
        let (options, port) = (&self.options, self.port.unwrap_or(0));
        let editor =
            Editor::bind(workspace, port, options.binding(), options.settings.clone(), options.job(console))
                .map_err(|error| Failure::new(format!("cannot listen on port {port}: {}", files::explain(&error))))?;
        console.tell(format!(
            "Open this address to edit {}. Save there before you press Ctrl+C here.",
            self.model.display()
        ));
        console.print(editor.url())?;
        editor.serve();
        Ok(Status::Done)
    }
}
