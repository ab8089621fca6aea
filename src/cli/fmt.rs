//! `usecast fmt`.

use std::path::{Path, PathBuf};

use super::console::{Console, Failure};
use super::{Outcome, Status};
use crate::base::display::counted;
use crate::base::files;
use crate::study::Diagnostics;
use crate::syntax::{self, Document};

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  usecast fmt atm.usage\n  usecast fmt --check models/*.usage")]
pub struct Args {
    /// The .usage files, which are rewritten in place
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Write nothing: name the files that would change, and exit with status 1 if there is one
    #[arg(long)]
    check: bool,
}

impl Args {
    pub fn run(self, console: &Console) -> Outcome {
        let (mut changed, mut refused) = (0, 0);
        for path in &self.files {
            match self.format(path) {
                Ok(None) => {}
                Ok(Some(line)) if self.check => {
                    changed += 1;
                    console.print(format!("{}:{line}: the layout differs", path.display()))?;
                }
                Ok(Some(_)) => console.tell(format!("Formatted {}", path.display())),
                Err(failure) => {
                    refused += 1;
                    console.fail(failure);
                }
            }
        }
        match refused {
            0 => Ok(if changed > 0 { Status::Negative } else { Status::Done }),
            _ => Err(Failure::new(format!("{} could not be formatted", counted(refused, "file")))),
        }
    }

    /// Gives the first line that differs, if one does.
    fn format(&self, path: &Path) -> Result<Option<usize>, Failure> {
        let document = Document::open(path)?;
        let reject = |diagnostics| Diagnostics { sources: document.sources.clone(), diagnostics, summary: None };
        let (old, new) = (document.sources.text(0), syntax::format_file(&document, 0).map_err(reject)?);
        if old == new {
            return Ok(None);
        }
        if !self.check {
            files::rewrite_text(path, &new).map_err(Failure::file("write", path))?;
        }
        let pairs = old.split_inclusive('\n').zip(new.split_inclusive('\n'));
        Ok(Some(pairs.take_while(|(old, new)| old == new).count() + 1))
    }
}
