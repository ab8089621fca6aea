//! `export`: the usage chain for another tool.

use std::io::{self, BufWriter, Write};
use std::path::PathBuf;

use serde::Serialize;

use super::options::{ModelOptions, refuse_overwrite};
use super::{Error, Host, Outcome, with_threads};
use crate::base::display::counted;
use crate::base::files::Draft;
use crate::export::{self, ExportError, Format};
use crate::overwrite::{Overwrite, Successor};
use crate::report::{Message, Text};
use crate::study::Compiled;

#[derive(clap::Args, Clone, Debug)]
pub struct Request {
    /// The .usage file
    pub model: PathBuf,
    /// The format [default: by the extension of -o]
    #[arg(long, value_name = "F", ignore_case = true)]
    pub format: Option<Format>,
    /// The file to write [default: standard output]
    #[arg(short, long, value_name = "PATH")]
    pub output: Option<PathBuf>,
    #[command(flatten)]
    pub overwrite: Overwrite,
    #[command(flatten)]
    pub options: ModelOptions,
}

#[derive(Serialize)]
pub struct Answer {
    pub written: Option<PathBuf>,
    pub states: usize,
    /// What the format cannot hold.
    pub caveat: Option<String>,
    /// What the model says, and this export does not.
    pub left_out: Vec<String>,
}

pub fn export(request: &Request, host: &mut dyn Host) -> Result<Answer, Error> {
    with_threads(|| {
        let Request { model, output, options, .. } = request;
        let Some(format) = request.format.or_else(|| Format::from_path(output.as_ref()?)) else {
            return Err(Error::with_help(
                "the format is not known",
                "add --format prism, dot, csv, graphwalker or tml",
            ));
        };
        let study = options.study(model, host)?;
        refuse_overwrite(output.as_deref(), study.inputs())?;
        if let Some(path) = output {
            request.overwrite.check(path, Successor::Other)?;
        }
        let Compiled { machine, chain, .. } = options.compile(&study, &options.binding().for_figures(), host)?;
        let job = options.job(host);
        let write = |out: &mut dyn Write, unwritable: &dyn Fn(io::Error) -> Error| {
            export::write(format, &machine.model, &chain, &job, out).map_err(|error| match error {
                ExportError::Io(error) => unwritable(error),
                ExportError::TooLarge(error) => error.into(),
            })
        };
        let caveat;
        if let Some(path) = output {
            let unwritable = Error::unwritable(path);
            let mut draft = Draft::create(path).map_err(&unwritable)?;
            caveat = write(&mut draft, &unwritable)?;
            draft.commit().map_err(&unwritable)?;
        } else {
            let mut out = BufWriter::new(host.output());
            caveat = write(&mut out, &Error::from)?;
            out.flush()?;
        }
        let left_out = export::left_out(format, &machine.model, study.sources());
        Ok(Answer { written: output.clone(), states: chain.states() + 1, caveat: caveat.map(String::from), left_out })
    })
}

impl Outcome for Answer {
    fn text(&self) -> Text {
        let mut text = Text::default();
        if let Some(path) = &self.written {
            let size = counted(self.states as u64, "state");
            text.message(Message::Status(format!("Wrote {}: a chain of {size}.", path.display())));
        }
        text
    }

    fn messages(&self) -> Vec<Message> {
        self.caveat.iter().chain(&self.left_out).cloned().map(Message::Note).collect()
    }
}
