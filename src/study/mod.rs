//! A checked model with its sources: what commands, the editor and the library bind, explore and solve.
//!
//! Every error that leaves here has the text that it points into.

mod check;
mod diagnostics;
mod probe;
mod search;
pub mod size;

use std::path::Path;
use std::sync::Arc;

use crate::analysis::Usage;
use crate::base::diagnostic::{Diagnostic, Sources};
use crate::base::files;
use crate::base::job::Job;
use crate::chain::{BuildError, Chain, Findings};
use crate::machine::{Binding, Machine, Mark};
use crate::model::{self, Checked, Model};
use crate::syntax::Document;
use diagnostics::unsilenced;

pub use check::CheckReport;
pub use diagnostics::Diagnostics;
pub use search::Extent;

#[derive(Clone, Debug)]
pub struct Study {
    pub document: Document,
    pub model: Arc<Model>,
    /// Those that reading found, silenced or not.
    warnings: Vec<Diagnostic>,
}

/// A model, bound and explored.
pub struct Compiled {
    pub machine: Machine,
    pub chain: Chain,
    pub warnings: Vec<Diagnostic>,
}

impl Study {
    pub fn new(document: Document) -> Result<Study, Diagnostics> {
        let Checked { model, diagnostics } = model::check(&document);
        match model {
            Some(model) => Ok(Study { document, model: Arc::new(model), warnings: diagnostics }),
            None => Err(Diagnostics {
                diagnostics: unsilenced(&document, diagnostics),
                sources: document.sources,
                summary: None,
            }),
        }
    }

    /// Likewise, with `param=value` settings that beat the model's own.
    pub fn with_settings(mut document: Document, settings: &[String]) -> Result<Study, Diagnostics> {
        for setting in settings {
            document.set(setting);
        }
        Study::new(document)
    }

    /// Reads a model from its file.
    pub fn open(path: &Path, settings: &[String]) -> Result<Study, Diagnostics> {
        Study::with_settings(Document::open(path)?, settings)
    }

    /// Reads a model from text.
    pub fn parse(text: &str) -> Result<Study, Diagnostics> {
        Study::new(Document::parse(Path::new("model.usage"), text))
    }

    pub fn sources(&self) -> &Sources {
        &self.document.sources
    }

    /// The files that it was read from.
    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.document.file_numbers().map(|file| Path::new(self.sources().name(file)))
    }

    /// Those, and the sheets that its pools draw from.
    pub fn inputs(&self) -> impl Iterator<Item = &Path> {
        self.paths().chain(self.document.columns.iter().map(|path| path.as_path()))
    }

    /// Gives a later stage's errors the sources to be shown with.
    pub fn reject(&self, errors: impl Into<Vec<Diagnostic>>) -> Diagnostics {
        Diagnostics { sources: self.sources().clone(), diagnostics: errors.into(), summary: None }
    }

    /// Binds the model to a profile, a product and so on.
    pub fn machine(&self, binding: &Binding) -> Result<Machine, Diagnostics> {
        Machine::new(self.model.clone(), binding.clone()).map_err(|errors| self.reject(errors))
    }

    /// Explores a bound model.
    pub fn chain(&self, machine: &Machine, job: &Job) -> Result<(Chain, Findings), Diagnostics> {
        explore(machine, job).map_err(|error| self.reject(error))
    }

    /// Likewise for work that can do without the chain: there is none past the state limit.
    pub fn chain_within_limit(&self, machine: &Machine, job: &Job) -> Result<Option<(Chain, Findings)>, Diagnostics> {
        match explore(machine, job) {
            Ok(explored) => Ok(Some(explored)),
            Err(BuildError::TooLarge(_)) => Ok(None),
            Err(error) => Err(self.reject(error)),
        }
    }

    /// Binds and explores.
    pub fn compile(&self, binding: &Binding, job: &Job) -> Result<Compiled, Diagnostics> {
        let machine = self.machine(binding)?;
        let (chain, findings) = self.chain(&machine, job)?;
        let warnings = self.warnings(&machine, Some(&findings));
        Ok(Compiled { machine, chain, warnings })
    }

    /// Solves a chain. `occurrence` picks the marks whose probability of occurrence is wanted, which is the costly part.
    pub fn solve<'c>(
        &self,
        chain: &'c Chain,
        occurrence: impl Fn(Mark) -> bool + Sync,
        job: &'c Job,
    ) -> Result<Usage<'c>, Diagnostics> {
        Usage::solve(chain, occurrence, job).map_err(|error| self.reject(error))
    }

    /// The warnings for one machine, with what exploring it found, if it was explored.
    pub fn warnings(&self, machine: &Machine, findings: Option<&Findings>) -> Vec<Diagnostic> {
        let mut warnings = [&self.warnings[..], &machine.warnings].concat();
        if let Some(findings) = findings {
            warnings.extend(findings.boosted(&self.model));
            // What this one does not reach, another may.
            let is_only_case = machine.binding.profile.is_none()
                && machine.binding.product.is_none()
                && self.cases(&Binding::default(), &[]).len() == 1;
            if is_only_case {
                warnings.extend(findings.unreached(&self.model));
            }
        }
        unsilenced(&self.document, warnings)
    }
}

/// Builds a chain. No state of that knows whether a carried variable has a value, so where in doubt a second tells.
fn explore(machine: &Machine, job: &Job) -> Result<(Chain, Findings), BuildError> {
    let explored = Chain::build(machine, job);
    if matches!(explored, Err(BuildError::Errors(_)))
        || !machine.may_read_unset_carried()
        || machine.binding.keeps_presence
    {
        return explored;
    }
    let binding = Binding { keeps_presence: true, traced: false, watched: None, ..machine.binding.for_figures() };
    let quick = Job { max_states: job.max_states.min(Job::QUICK_STATE_LIMIT), ..job.clone() };
    match Chain::build(&Machine::new(machine.model.clone(), binding).map_err(BuildError::Errors)?, &quick) {
        Err(errors @ BuildError::Errors(_)) => Err(errors),
        _ => explored,
    }
}

/// Whether a file's name says that it holds a model.
pub fn is_model_file(path: &Path) -> bool {
    files::has_extension(path, "usage")
}
