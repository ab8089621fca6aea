//! The one rule for replacing a file: work that cannot be made again is kept, unless the user says `--overwrite`.
//!
//! A file is known by its content, and only what is known to be usecast's own output may go. So a kind of file that
//! nobody thought of is safe.

mod contents;
mod failures;
mod report;

use std::path::{Path, PathBuf};

use contents::Contents;
pub use failures::{FailureFolder, Spared};
pub use report::{INDEX, replace_report};

use crate::base::diagnostic::Diagnostic;
use crate::base::files;
use crate::suite::Header;

/// Whether the user has allowed any file to be replaced.
#[derive(Clone, Copy, Debug, Default, clap::Args)]
pub struct Overwrite {
    /// Replace results, a filled-in sheet, a model, a planned sample, or a file that usecast did not write
    #[arg(long = "overwrite")]
    pub allowed: bool,
}

/// What is to take a file's place. Nothing is lost where that is what it holds already.
#[derive(Clone, Copy)]
pub enum Successor<'a> {
    Suite(&'a Header),
    Text(&'a str),
    Other,
}

/// A file that is kept, and what it holds.
#[derive(Debug, thiserror::Error)]
#[error("`{}` {holds}, and would be replaced", .path.display())]
pub struct Kept {
    path: PathBuf,
    holds: &'static str,
}

impl From<Kept> for Diagnostic {
    fn from(kept: Kept) -> Diagnostic {
        Diagnostic::general(kept.to_string()).help("give -o another name, or add --overwrite")
    }
}

impl Overwrite {
    pub fn check(self, path: &Path, successor: Successor) -> Result<(), Kept> {
        // A device or a pipe holds nothing.
        let holds_anything = std::fs::metadata(path).is_ok_and(|found| found.is_file() && found.len() > 0);
        if self.allowed || !holds_anything {
            return Ok(());
        }
        if let Successor::Text(new) = successor
            && files::read_text(path).is_ok_and(|old| old == new)
        {
            return Ok(());
        }
        let holds = match (Contents::of(path), successor) {
            (Contents::Output, _) => return Ok(()),
            (Contents::PlannedSample(old), Successor::Suite(new)) if is_same_sample(&old, new) => return Ok(()),
            (Contents::PlannedSample(_), _) => "holds a planned sample, which its results need",
            (Contents::Results, _) => "holds results",
            (Contents::FilledSheet, _) => "is a sheet that has been filled in",
            (Contents::Model, _) => "holds a model",
            (Contents::Foreign, _) => "is not a file that usecast can make again",
        };
        Err(Kept { path: path.into(), holds })
    }
}

fn is_same_sample(old: &Header, new: &Header) -> bool {
    old.model.digest == new.model.digest
        && old.seed == new.seed
        && old.tag == new.tag
        && old.plan == new.plan
        && old.shard == new.shard
}

/// Not even `--overwrite` replaces a file that the command reads.
pub fn input_refusal(path: &Path) -> Diagnostic {
    Diagnostic::general(format!("`{}` is read by this command, and would be overwritten", path.display()))
        .help("give -o another name")
}
