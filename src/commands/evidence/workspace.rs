//! The temporary folder that evidence lies in. No model reaches out of it, and no message names it.

use std::io::Write;
use std::path::{MAIN_SEPARATOR, Path, PathBuf};
use std::sync::Arc;

use crate::audit::layout::{PAGES, README, stays_within};
use crate::audit::{Contents, StatedClaim};
use crate::base::diagnostic::Diagnostic;
use crate::base::files::{self, Folder};
use crate::base::job::Progress;
use crate::commands::results_report::{Files, Question, ResultsReport};
use crate::commands::{Error, Host, assess};
use crate::overwrite::INDEX;
use crate::report::{Message, claim, reweighed};
use crate::syntax::{Document, SourceError, read_source};

/// A folder that only this user can read. It goes when it is dropped, or on an interrupt.
pub(super) fn temporary_folder() -> Result<Folder, Error> {
    let parent = std::env::temp_dir();
    let folder = Folder::create(&parent).map_err(Error::unwritable(&parent))?;
    #[cfg(unix)]
    std::fs::set_permissions(folder.path(), std::os::unix::fs::PermissionsExt::from_mode(0o700))
        .map_err(Error::unwritable(&parent))?;
    Ok(folder)
}

/// A host for the work within that folder.
pub(super) struct Workspace<'w> {
    pub root: &'w Path,
    pub host: &'w mut dyn Host,
}

impl Workspace<'_> {
    pub(super) fn paths(&self, names: &[String]) -> Vec<PathBuf> {
        names.iter().map(|name| self.root.join(name)).collect()
    }

    pub(super) fn report(&self, contents: &Contents, question: &Question) -> Result<ResultsReport, Error> {
        let (model, results) = (self.root.join(&contents.model), self.paths(&contents.files));
        ResultsReport::new(&Files { model: Some(&model), results: &results, root: Some(self.root) }, question, self)
    }

    /// The error, with each file named as the archive names it.
    pub(super) fn reworded(&self, mut error: Error) -> Error {
        if let Error::Rejected(found) = &mut error {
            let folder = format!("{}{MAIN_SEPARATOR}", self.root.display());
            found.sources.omit(&folder);
            for diagnostic in &mut found.diagnostics {
                diagnostic.omit(&folder);
            }
        }
        error
    }
}

impl Host for Workspace<'_> {
    fn progress(&self) -> Arc<Progress> {
        self.host.progress()
    }

    fn output(&mut self) -> Box<dyn Write + Send> {
        self.host.output()
    }

    /// A model's warnings were for whoever drew its tests.
    fn tell(&mut self, message: Message) {
        if !matches!(message, Message::Warnings(_)) {
            self.host.tell(message);
        }
    }

    fn document(&self, path: &Path) -> Result<Document, Diagnostic> {
        let read =
            |path: &Path| if stays_within(path, self.root) { read_source(path) } else { Err(SourceError::NotPacked) };
        let text = read(path).map_err(|cause| files::unreadable(path, cause))?;
        Ok(Document::parse_with(path, text, read))
    }
}

/// One for each build.
pub(super) fn stated_claims(report: &ResultsReport) -> Vec<StatedClaim> {
    let stated = |assess::Answer { assessment, other_weights, .. }: &assess::Answer| {
        let other = other_weights.iter().map(|claim| reweighed::headline(claim, assessment));
        let sentences: Vec<String> = other.chain([claim::headline(assessment)]).collect();
        StatedClaim::new(sentences.join(" "), assessment, other_weights.as_ref())
    };
    report.builds.iter().map(stated).collect()
}

/// The files for people, each by its name in the archive.
pub(super) fn pages(report: &ResultsReport) -> Vec<(String, &[u8])> {
    let beside = report.page.files.iter().map(|(name, content)| (name.as_str(), &content[..]));
    let pages = beside.chain([(INDEX, report.page.html.as_bytes())]);
    let readme = (README.into(), &include_bytes!("README.txt")[..]);
    pages.map(|(name, content)| (format!("{PAGES}/{name}"), content)).chain([readme]).collect()
}
