//! `import`: a model from another tool's files.

use std::path::{Path, PathBuf};

use serde::Serialize;

use super::options::{positive, refuse_overwrite};
use super::{Error, Host, Outcome, with_threads};
use crate::base::display::{counted, counts, shell_word};
use crate::base::files;
use crate::base::job::Job;
use crate::import::{self, Format, Note, Options};
use crate::overwrite::{Overwrite, Successor};
use crate::report::{Message, Text};

/// The losses that are shown. More would scroll the decisions away.
const SHOWN: usize = 40;

const GRAPHS: &str = "GraphWalker and tables";

#[derive(clap::Args, Clone, Debug)]
pub struct Request {
    /// Sequence diagrams, a set of GraphWalker models, a TML model or a table
    #[arg(required = true, value_name = "FILE")]
    pub files: Vec<PathBuf>,
    /// The .usage file to write [default: standard output]
    #[arg(short, long, value_name = "MODEL")]
    pub output: Option<PathBuf>,
    #[command(flatten)]
    pub overwrite: Overwrite,
    /// The format [default: by each file's name and content]
    #[arg(long, value_name = "F", ignore_case = true)]
    pub format: Option<Format>,
    /// Refuse a model with more states
    #[arg(long, value_name = "N", default_value_t = Job::MAX_STATES, value_parser = positive::<usize>)]
    pub max_states: usize,
    /// The lifelines, classes or boxes under test
    #[arg(long, value_name = "NAME", num_args = 1.., help_heading = "Sequence diagrams")]
    pub system: Vec<String>,
    /// Where a use begins
    #[arg(long, value_name = "NAME", help_heading = GRAPHS)]
    pub start: Option<String>,
    /// A vertex or state at which a use ends; may be repeated
    #[arg(long, value_name = "VERTEX", help_heading = GRAPHS)]
    pub end_at: Vec<String>,
    /// End a use by chance, after N steps on average
    #[arg(long, value_name = "N", value_parser = positive::<u64>, help_heading = GRAPHS)]
    pub mean_length: Option<u64>,
    /// Where a counter stops that would grow without end
    #[arg(long, value_name = "N", value_parser = positive::<u64>, help_heading = GRAPHS)]
    pub bound: Option<u64>,
    /// Divide each row of a table by its sum, whatever that is
    #[arg(long, help_heading = GRAPHS)]
    pub counts: bool,
}

#[derive(Serialize)]
pub struct Answer {
    pub source: String,
    /// The decisions that were taken, and what was lost.
    pub notes: Vec<Note>,
    /// How many `check` gives.
    pub warnings: usize,
    #[serde(skip)]
    written: Option<PathBuf>,
    #[serde(skip)]
    size: String,
}

pub fn import(request: &Request, host: &mut dyn Host) -> Result<Answer, Error> {
    with_threads(|| {
        let options = Options {
            format: request.format,
            system: request.system.clone(),
            start: request.start.clone(),
            end_at: request.end_at.clone(),
            mean_length: request.mean_length,
            bound: request.bound,
            counts: request.counts,
        };
        let job = Job { max_states: request.max_states, progress: host.progress(), ..Job::default() };
        let output = request.output.as_deref();
        let imported = import::import(&request.files, &options, output.unwrap_or(Path::new("imported.usage")), &job)?;
        refuse_overwrite(output, &imported.inputs)?;
        if let Some(path) = output {
            request.overwrite.check(path, Successor::Text(&imported.source))?;
            files::write(path, &imported.source).map_err(Error::unwritable(path))?;
        }
        let model = &imported.study.model;
        let size = counts([
            (model.flows.iter().filter(|flow| !flow.is_session).count(), "use case"),
            (model.states.len(), "state"),
            (model.steps.len(), "step"),
        ]);
        Ok(Answer {
            source: imported.source,
            notes: imported.notes,
            warnings: imported.warnings.len(),
            written: request.output.clone(),
            size: size.join(", "),
        })
    })
}

impl Outcome for Answer {
    fn text(&self) -> Text {
        let mut text = Text::default();
        if self.written.is_none() {
            text.verbatim(self.source.trim_end());
        }
        let (losses, decisions): (Vec<_>, Vec<_>) = self.notes.iter().partition(|note| note.loss);
        for decision in decisions {
            text.message(Message::Note(decision.text.clone()));
        }
        for loss in losses.iter().take(SHOWN) {
            text.message(Message::Warning(match &loss.place {
                Some(place) => format!("{place}: {}", loss.text),
                None => loss.text.clone(),
            }));
        }
        if losses.len() > SHOWN {
            text.message(Message::Status(format!("… and {} more; --json lists them all", losses.len() - SHOWN)));
        }
        if let Some(path) = &self.written {
            let path = path.display().to_string();
            text.message(Message::Status(format!("Wrote {path}: {}.", self.size)));
            if self.warnings > 0 {
                let warnings = counted(self.warnings as u64, "warning");
                text.message(Message::Status(format!("`usecast check {}` shows {warnings}.", shell_word(&path))));
            }
        }
        text
    }
}
