//! `usecast import`.

use std::path::{Path, PathBuf};

use serde_json::json;

use super::console::{Console, Failure};
use super::options::{positive, refuse_overwrite};
use super::{Outcome, Status};
use crate::base::display::{counted, shell_word};
use crate::base::files;
use crate::base::job::Job;
use crate::import::{self, Format, Options};
use crate::overwrite::{Overwrite, Successor};

/// The losses that are shown. More would scroll the decisions away.
const SHOWN: usize = 40;

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  usecast import checkout.puml --system Shop -o checkout.usage\n  \
    usecast import login.json --end-at v_LoggedOut -o login.usage\n  usecast import transitions.csv -o site.usage")]
pub struct Args {
    /// Sequence diagrams, a set of GraphWalker models, a TML model or a table
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// The .usage file to write [default: standard output]
    #[arg(short, long, value_name = "MODEL")]
    output: Option<PathBuf>,
    #[command(flatten)]
    overwrite: Overwrite,
    /// The format [default: by each file's name and content]
    #[arg(long, value_name = "F", ignore_case = true)]
    format: Option<Format>,
    /// Print the source, the decisions and the losses as one JSON document
    #[arg(long)]
    json: bool,
    /// Refuse a model with more states
    #[arg(long, value_name = "N", default_value_t = Job::MAX_STATES, value_parser = positive::<usize>)]
    max_states: usize,
    /// The lifelines, classes or boxes under test
    #[arg(long, value_name = "NAME", num_args = 1.., help_heading = "Sequence diagrams")]
    system: Vec<String>,
    /// Where a use begins
    #[arg(long, value_name = "NAME", help_heading = "GraphWalker and tables")]
    start: Option<String>,
    /// A vertex or state at which a use ends; may be repeated
    #[arg(long, value_name = "VERTEX", help_heading = "GraphWalker and tables")]
    end_at: Vec<String>,
    /// End a use by chance, after N steps on average
    #[arg(long, value_name = "N", value_parser = positive::<u64>, help_heading = "GraphWalker and tables")]
    mean_length: Option<u64>,
    /// Where a counter stops that would grow without end
    #[arg(long, value_name = "N", value_parser = positive::<u64>, help_heading = "GraphWalker and tables")]
    bound: Option<u64>,
    /// Divide each row of a table by its sum, whatever that is
    #[arg(long, help_heading = "GraphWalker and tables")]
    counts: bool,
}

impl Args {
    pub fn run(self, console: &Console) -> Outcome {
        let Args {
            files,
            output,
            overwrite,
            format,
            json,
            max_states,
            system,
            start,
            end_at,
            mean_length,
            bound,
            counts,
        } = self;
        let options = Options { format, system, start, end_at, mean_length, bound, counts };
        let job = Job { max_states, progress: console.progress.clone(), ..Job::default() };
        let name = output.as_deref().unwrap_or(Path::new("imported.usage"));
        let imported = import::import(&files, &options, name, &job)?;
        refuse_overwrite(output.as_deref(), imported.inputs.iter().map(PathBuf::as_path))?;
        if let Some(path) = &output {
            overwrite.check(path, Successor::Text(&imported.source))?;
            files::write(path, &imported.source).map_err(Failure::file("write", path))?;
        }
        console.hide_progress();
        if json {
            console.json(
                &json!({"source": imported.source, "notes": imported.notes, "warnings": imported.warnings.len()}),
            )?;
            return Ok(Status::Done);
        }
        if output.is_none() {
            console.print(imported.source.trim_end())?;
        }
        let (losses, decisions): (Vec<_>, Vec<_>) = imported.notes.iter().partition(|note| note.loss);
        for note in decisions.iter() {
            console.remark("note", &note.text);
        }
        for note in losses.iter().take(SHOWN) {
            console.remark("warning", note.place.iter().chain([&note.text]).cloned().collect::<Vec<_>>().join(": "));
        }
        if losses.len() > SHOWN {
            console.tell(format!("… and {} more; --json lists them all", losses.len() - SHOWN));
        }
        if let Some(path) = &output {
            let model = &imported.study.model;
            let use_cases = model.flows.iter().filter(|flow| !flow.is_session).count();
            let counts = [(use_cases, "use case"), (model.states.len(), "state"), (model.steps.len(), "step")];
            let counts: Vec<_> = counts
                .iter()
                .filter(|(count, _)| *count > 0)
                .map(|&(count, noun)| counted(count as u64, noun))
                .collect();
            console.tell(format!("Wrote {}: {}.", path.display(), counts.join(", ")));
            if !imported.warnings.is_empty() {
                let (path, warnings) =
                    (shell_word(&path.display().to_string()), counted(imported.warnings.len() as u64, "warning"));
                console.tell(format!("`usecast check {path}` shows {warnings}."));
            }
        }
        Ok(Status::Done)
    }
}
