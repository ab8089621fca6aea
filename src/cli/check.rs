//! `usecast check`.

use std::path::PathBuf;

use serde_json::json;

use super::console::{Console, Failure};
use super::options::ModelOptions;
use super::{Outcome, Status};
use crate::base::diagnostic::Diagnostic;
use crate::base::display::{counted, list};
use crate::study::{CheckReport, Diagnostics, Study};

#[derive(clap::Args)]
#[command(after_help = "Example:\n  usecast check atm.usage --deny-warnings")]
pub struct Args {
    /// The .usage file
    model: PathBuf,
    /// Exit with status 2 on a warning too
    #[arg(long)]
    deny_warnings: bool,
    /// Check `as` and `calls` against this UML model; may be repeated
    #[arg(long, value_name = "FILE.uml")]
    design: Vec<PathBuf>,
    /// Print the messages as one JSON document
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    options: ModelOptions,
}

impl Args {
    pub fn run(self, console: &Console) -> Outcome {
        let study = Study::open(&self.model, &self.options.settings);
        let design = crate::trace::Design::read(&self.design)?;
        let reviewed = study.map(|study| (study.review(&self.options.binding(), &self.options.job(console)), study));
        let pairwise = reviewed.as_ref().map_or(0, |(review, _)| review.pairwise);
        let (found, summary) = match reviewed {
            Ok((mut review, study)) => {
                review.diagnostics.extend(design.iter().flat_map(|design| design.check(&study)));
                (study.reject(&review.diagnostics[..]), summary(&study, &review))
            }
            Err(rejection) => (rejection, String::new()),
        };
        let errors = found.diagnostics.iter().filter(|found| found.is_error()).count() as u64;
        let warnings = found.diagnostics.len() as u64 - errors;
        let sound = errors == 0 && !(self.deny_warnings && warnings > 0);
        let tally = list(
            [(errors, "error"), (warnings, "warning")]
                .into_iter()
                .filter(|(count, _)| *count > 0)
                .map(|(count, noun)| counted(count, noun)),
            "and",
        );
        if self.json {
            console.json(&json!({"ok": sound, "pairwise_products": pairwise, "diagnostics": found.diagnostics.iter().map(|one| as_json(one, &found)).collect::<Vec<_>>()}))?;
        }
        if !sound {
            let mut found = found;
            if errors + warnings > 1 || errors == 0 {
                found.summary = Some(format!(
                    "{} has {tally}{}",
                    self.model.display(),
                    if errors == 0 { " (--deny-warnings)" } else { "" }
                ));
            }
            return Err(Failure::Rejected(found));
        }
        if !self.json {
            console.show(&found);
            console.print(format!(
                "{}: {summary}; {}.",
                self.model.display(),
                if warnings == 0 { "no errors or warnings".into() } else { tally }
            ))?;
            if pairwise > 0 {
                console.remark("note", "no product is named, so the set that `usecast products --pairwise` lists was checked; another product may still have a fault");
            }
        }
        Ok(Status::Done)
    }
}

fn summary(study: &Study, review: &CheckReport) -> String {
    let model = &study.model;
    let use_cases = model.flows.iter().filter(|flow| !flow.is_session).count();
    let counts = [
        (use_cases, "use case"),
        (model.steps.len(), "step"),
        (model.requirements.len(), "requirement"),
        (model.family.products.len(), "product"),
        (review.pairwise, "pairwise product"),
        (review.states, "state"),
    ];
    counts
        .into_iter()
        .filter(|(count, _)| *count > 0)
        .map(|(count, noun)| counted(count as u64, noun))
        .collect::<Vec<_>>()
        .join(", ")
}

fn as_json(found: &Diagnostic, all: &Diagnostics) -> serde_json::Value {
    json!({
        "severity": if found.is_error() { "error" } else { "warning" },
        "code": found.lint().map(|lint| lint.code()),
        "message": found.message(),
        "file": found.span().map(|span| all.sources.name(span.file)),
        "line": found.span().map(|span| all.sources.line(span)),
        "column": found.span().map(|span| all.sources.column(span)),
        "rendered": found.render(&all.sources, false),
    })
}
