//! Where a suite or a report goes.

use std::path::{Path, PathBuf};

use crate::base::files::Folder;
use crate::commands::{Error, Host};
use crate::emit::{self, Destination, Emitter, Format};
use crate::overwrite::{self, INDEX, Overwrite, replace_report};
use crate::report::Page;
use crate::suite::{Header, Trailer};

/// Refuses to write over a file that the command reads.
pub fn refuse_overwrite(
    output: Option<&Path>,
    inputs: impl IntoIterator<Item = impl AsRef<Path>>,
) -> Result<(), Error> {
    let Some(Ok(target)) = output.map(Path::canonicalize) else { return Ok(()) };
    for input in inputs {
        if input.as_ref().canonicalize().is_ok_and(|input| input == target) {
            return Err(overwrite::input_refusal(input.as_ref()).into());
        }
    }
    Ok(())
}

#[derive(clap::Args, Clone, Debug)]
#[command(next_help_heading = "Output")]
pub struct SuiteOutput {
    /// The format [default: by the extension of -o, else text]
    #[arg(long, value_name = "F", ignore_case = true)]
    pub format: Option<Format>,
    /// The file to write, or the folder of executable tests [default: standard output]
    #[arg(short, long, value_name = "PATH")]
    pub output: Option<PathBuf>,
    #[command(flatten)]
    pub overwrite: Overwrite,
    /// The coding rule of a UTP model
    #[arg(long, value_name = "RULE", default_value = "JSON")]
    pub coding: String,
}

impl SuiteOutput {
    pub fn format(&self) -> Result<Format, Error> {
        match (self.format, &self.output) {
            (Some(format), _) => Ok(format),
            (None, None) => Ok(Format::Text),
            (None, Some(path)) => Format::from_path(path).ok_or_else(|| {
                Error::with_help(
                    format!("the name `{}` does not tell the format", path.display()),
                    "add --format, or end it in .jsonl, .txt, .uml, .puml, .md, .csv or .xlsx",
                )
            }),
        }
    }

    pub fn open(&self, header: &Header, host: &mut dyn Host) -> Result<Box<dyn Emitter>, Error> {
        let destination = match &self.output {
            Some(path) => Destination::Path(path.clone(), self.overwrite),
            None => Destination::Stream(host.output()),
        };
        Ok(emit::open(self.format()?, header, destination, &emit::Options { coding: self.coding.clone() })?)
    }

    /// Completes the output. What the suite covers is said once: by the text itself, or else here.
    pub fn finish(&self, emitter: Box<dyn Emitter>, trailer: &Trailer, host: &mut dyn Host) -> Result<(), Error> {
        let notes = emitter.finish(trailer)?;
        if self.output.is_some() {
            host.status(emit::coverage_summary(trailer));
        }
        for note in notes {
            host.status(note);
        }
        Ok(())
    }
}

/// Where a report goes.
pub struct ReportFolder<'a> {
    pub path: &'a Path,
    pub overwrite: Overwrite,
    /// The files of results that the command reads.
    pub inputs: &'a [PathBuf],
}

impl ReportFolder<'_> {
    /// Writes a page and its files, all or none, and gives the page's path.
    pub fn publish(&self, page: &Page) -> Result<PathBuf, Error> {
        self.publish_with(page, |_| Ok(()))
    }

    /// Likewise, with the files that `more` writes into the folder that it is given.
    pub fn publish_with(&self, page: &Page, more: impl FnOnce(&Path) -> Result<(), Error>) -> Result<PathBuf, Error> {
        let unwritable = Error::unwritable(self.path);
        let folder = Folder::create(self.path).map_err(&unwritable)?;
        std::fs::write(folder.path().join(INDEX), &page.html).map_err(&unwritable)?;
        for (name, bytes) in &page.files {
            std::fs::write(folder.path().join(name), bytes).map_err(&unwritable)?;
        }
        more(folder.path())?;
        replace_report(folder, self.path, self.inputs, self.overwrite)?;
        Ok(self.path.join(INDEX))
    }
}
