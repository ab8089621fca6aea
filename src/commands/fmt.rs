//! `fmt`: lays models out in the one standard way. A file that is refused does not keep the others from it.

use std::path::{Path, PathBuf};

use serde::Serialize;

use super::{Error, Host, Outcome, Status, with_threads};
use crate::base::diagnostic::Diagnostic;
use crate::base::display::counted;
use crate::base::files;
use crate::report::{Message, Text};
use crate::study::Diagnostics;
use crate::syntax;

#[derive(clap::Args, Clone, Debug)]
pub struct Request {
    /// The .usage files, which are rewritten in place
    #[arg(required = true, value_name = "FILE")]
    pub files: Vec<PathBuf>,
    /// Write nothing: name the files that would change, and exit with status 1 if there is one
    #[arg(long)]
    pub check: bool,
}

#[derive(Serialize)]
pub struct Answer {
    pub files: Vec<(PathBuf, Layout)>,
}

#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Layout {
    Standard,
    /// It was only checked, and this is the first line that would change.
    DiffersAt(usize),
    Rewritten,
    Refused(#[serde(skip)] Diagnostics),
}

pub fn fmt(request: &Request, host: &mut dyn Host) -> Result<Answer, Error> {
    with_threads(|| {
        let mut files = Vec::new();
        for path in &request.files {
            files.push((path.clone(), format(path, request.check, host).unwrap_or_else(Layout::Refused)));
        }
        Ok(Answer { files })
    })
}

fn format(path: &Path, only_check: bool, host: &dyn Host) -> Result<Layout, Diagnostics> {
    let document = host.document(path)?;
    let old = document.sources.text(0);
    let new = match syntax::format_file(&document, 0) {
        Ok(new) => new,
        Err(diagnostics) => return Err(Diagnostics { sources: document.sources, diagnostics, summary: None }),
    };
    if old == new {
        return Ok(Layout::Standard);
    }
    if only_check {
        let lines = old.split_inclusive('\n').zip(new.split_inclusive('\n'));
        return Ok(Layout::DiffersAt(lines.take_while(|(old, new)| old == new).count() + 1));
    }
    files::rewrite_text(path, &new).map_err(|error| files::unwritable(path, &error))?;
    Ok(Layout::Rewritten)
}

impl Answer {
    fn refused(&self) -> usize {
        self.files.iter().filter(|(_, layout)| matches!(layout, Layout::Refused(_))).count()
    }
}

impl Outcome for Answer {
    fn text(&self) -> Text {
        let mut text = Text::default();
        for (path, layout) in &self.files {
            match layout {
                Layout::Standard => {}
                Layout::DiffersAt(line) => text.verbatim(format!("{}:{line}: the layout differs", path.display())),
                Layout::Rewritten => text.message(Message::Status(format!("Formatted {}", path.display()))),
                Layout::Refused(errors) => text.message(Message::Errors(errors.clone())),
            }
        }
        if self.refused() > 0 {
            let error = format!("{} could not be formatted", counted(self.refused() as u64, "file"));
            text.message(Message::Errors(Diagnostic::general(error).into()));
        }
        text
    }

    fn status(&self) -> Status {
        if self.refused() > 0 {
            return Status::BadInput;
        }
        Status::done_if(!self.files.iter().any(|(_, layout)| matches!(layout, Layout::DiffersAt(_))))
    }
}
