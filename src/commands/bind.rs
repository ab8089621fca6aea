//! `bind`: a first file of HTTP bindings for a model.

use std::path::{Path, PathBuf};

use serde::Serialize;

use super::options::{ModelOptions, refuse_overwrite};
use super::{Error, Host, Outcome, with_threads};
use crate::base::display::{counted, shell_word};
use crate::base::files;
use crate::http::{self, Drafted, OpenApi};
use crate::overwrite::{Overwrite, Successor};
use crate::report::{Message, Text};
use crate::sample;

#[derive(clap::Args, Clone, Debug)]
pub struct Request {
    /// The .usage file
    pub model: PathBuf,
    /// Propose an operation of this document for each step: Swagger 2 or OpenAPI 3, as JSON or YAML
    #[arg(long, value_name = "FILE")]
    pub openapi: Option<PathBuf>,
    /// The file to write [default: standard output]
    #[arg(short, long, value_name = "BINDINGS")]
    pub output: Option<PathBuf>,
    #[command(flatten)]
    pub overwrite: Overwrite,
    #[command(flatten)]
    pub options: ModelOptions,
}

#[derive(Serialize)]
pub struct Answer {
    pub written: Option<PathBuf>,
    pub steps: usize,
    /// Those for which the document suggested something.
    pub proposed: usize,
    #[serde(skip)]
    model: String,
}

pub fn bind(request: &Request, host: &mut dyn Host) -> Result<Answer, Error> {
    with_threads(|| {
        let Request { model, openapi, output, options, .. } = request;
        let study = options.study(model, host)?;
        refuse_overwrite(output.as_deref(), study.inputs().chain(openapi.as_deref()))?;
        let machine = study.machine(&options.binding())?;
        let document = openapi.as_deref().map(OpenApi::read).transpose()?;
        let file = openapi.as_deref().map(|path| seen_from(output.as_deref(), path));
        let Drafted { text, steps, proposed } =
            http::draft(&machine, &sample::catalog(&machine), document.as_ref().zip(file.as_deref()));
        if let Some(path) = output {
            request.overwrite.check(path, Successor::Text(&text))?;
            files::write(path, text).map_err(Error::unwritable(path))?;
        } else {
            host.output().write_all(text.as_bytes())?;
        }
        Ok(Answer { written: output.clone(), steps, proposed, model: options.arguments(model) })
    })
}

/// Bindings name a file from their own folder.
fn seen_from(bindings: Option<&Path>, file: &Path) -> String {
    let folder = bindings.and_then(Path::parent).filter(|folder| *folder != Path::new("")).unwrap_or(".".as_ref());
    let [bindings, file] = [folder, file].map(files::identity);
    let shared = bindings.ancestors().zip(0..).find_map(|(folder, up)| Some((file.strip_prefix(folder).ok()?, up)));
    shared.map_or(file.display().to_string(), |(rest, up)| format!("{}{}", "../".repeat(up), rest.display()))
}

impl Outcome for Answer {
    fn text(&self) -> Text {
        let mut text = Text::default();
        if let Some(path) = self.written.as_ref().map(|path| path.display().to_string()) {
            let guessed = match self.proposed {
                0 => String::new(),
                proposed => format!(" {proposed} of them are guessed from their words, so read each."),
            };
            let steps = counted(self.steps as u64, "step");
            let check = format!("usecast check {} --http {}", self.model, shell_word(&path));
            text.message(Message::Status(format!("Wrote {path}, with {steps}.{guessed} Next:\n  {check}")));
        }
        text
    }
}
