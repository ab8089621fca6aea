//! `usecast export`.

use std::io::{self, BufWriter, Write};
use std::path::PathBuf;

use super::console::{Console, Failure};
use super::options::{ModelOptions, refuse_overwrite};
use super::{Outcome, Status};
use crate::base::diagnostic::Diagnostic;
use crate::base::display::counted;
use crate::base::files::Draft;
use crate::export::{self, ExportError, Format};
use crate::overwrite::{Overwrite, Successor};

#[derive(clap::Args)]
#[command(after_help = "Example:\n  usecast export atm.usage --format prism -o atm.pm")]
pub struct Args {
    /// The .usage file
    model: PathBuf,
    /// The format [default: by the extension of -o]
    #[arg(long, value_name = "F", ignore_case = true)]
    format: Option<Format>,
    /// The file to write [default: standard output]
    #[arg(short, long, value_name = "PATH")]
    output: Option<PathBuf>,
    #[command(flatten)]
    overwrite: Overwrite,
    #[command(flatten)]
    options: ModelOptions,
}

impl Args {
    pub fn run(self, console: &Console) -> Outcome {
        let format = self.format.or_else(|| Format::from_path(self.output.as_ref()?)).ok_or_else(|| {
            Diagnostic::general("the format is not known").help("add --format prism, dot, csv, graphwalker or tml")
        })?;
        let study = self.options.study(&self.model)?;
        refuse_overwrite(self.output.as_deref(), study.paths())?;
        if let Some(path) = &self.output {
            self.overwrite.check(path, Successor::Other)?;
        }
        let compiled = self.options.compile(study, &self.options.binding(), console)?;
        let write = |out: &mut dyn Write, failed: &dyn Fn(io::Error) -> Failure| {
            export::write(format, &compiled.study.model, &compiled.chain, &compiled.job, out).map_err(|error| {
                match error {
                    ExportError::Io(error) => failed(error),
                    ExportError::TooLarge(error) => error.into(),
                }
            })
        };
        console.hide_progress();
        let caveat = if let Some(path) = &self.output {
            let failed = Failure::file("write", path);
            let mut draft = Draft::create(path).map_err(&failed)?;
            let caveat = write(&mut draft, &failed)?;
            draft.commit().map_err(&failed)?;
            console.tell(format!(
                "Wrote {}: a chain of {}.",
                path.display(),
                counted(compiled.chain.states() as u64 + 1, "state")
            ));
            caveat
        } else {
            let mut out = BufWriter::new(io::stdout().lock());
            let caveat = write(&mut out, &Failure::from)?;
            out.flush()?;
            caveat
        };
        for caveat in caveat.iter() {
            console.remark("note", caveat);
        }
        Ok(Status::Done)
    }
}
