//! `check`: every error and warning in a model. A model with errors still gets an answer, which lists them.

use std::path::PathBuf;

use serde::Serialize;

use super::options::ModelOptions;
use super::{Error, Host, Outcome, Status, with_threads};
use crate::base::diagnostic::{Diagnostic, Sources};
use crate::base::display::{counts, list};
use crate::model::Model;
use crate::report::{Message, Text};
use crate::study::{CheckReport, Diagnostics};
use crate::trace::Design;

#[derive(clap::Args, Clone, Debug)]
pub struct Request {
    /// The .usage file
    pub model: PathBuf,
    /// Exit with status 2 on a warning too
    #[arg(long)]
    pub deny_warnings: bool,
    /// Check `as` and `calls` against this UML model; may be repeated
    #[arg(long, value_name = "FILE.uml")]
    pub design: Vec<PathBuf>,
    #[command(flatten)]
    pub options: ModelOptions,
}

#[derive(Serialize)]
pub struct Answer {
    pub ok: bool,
    pub pairwise_products: usize,
    pub diagnostics: Vec<Entry>,
    #[serde(skip)]
    found: Diagnostics,
    /// The line for a model that is sound.
    #[serde(skip)]
    summary: String,
}

#[derive(Serialize)]
pub struct Entry {
    pub severity: &'static str,
    pub code: Option<&'static str>,
    pub message: String,
    pub file: Option<String>,
    pub line: Option<usize>,
    pub column: Option<usize>,
    pub rendered: String,
}

impl Entry {
    fn new(found: &Diagnostic, sources: &Sources) -> Entry {
        Entry {
            severity: if found.is_error() { "error" } else { "warning" },
            code: found.lint().map(|lint| lint.code()),
            message: found.message().into(),
            file: found.span().map(|span| sources.name(span.file).into()),
            line: found.span().map(|span| sources.line(span)),
            column: found.span().map(|span| sources.column(span)),
            rendered: found.render(sources, false),
        }
    }
}

pub fn check(request: &Request, host: &mut dyn Host) -> Result<Answer, Error> {
    with_threads(|| {
        let design = Design::read(&request.design)?;
        let study = match request.options.study(&request.model, host) {
            Ok(study) => study,
            Err(found) => return Ok(Answer::new(request, found, "", 0)),
        };
        let mut report = study.check(&request.options.binding(), &request.options.job(host));
        if let Some(design) = design {
            report.diagnostics.extend(design.check(&study));
        }
        let size = size(&study.model, &report);
        Ok(Answer::new(request, study.reject(report.diagnostics), &size, report.pairwise))
    })
}

fn size(model: &Model, report: &CheckReport) -> String {
    let parts = counts([
        (model.flows.iter().filter(|flow| !flow.is_session).count(), "use case"),
        (model.steps.len(), "step"),
        (model.requirements.len(), "requirement"),
        (model.family.products.len(), "product"),
        (report.pairwise, "pairwise product"),
        (report.states, "state"),
    ]);
    parts.join(", ")
}

impl Answer {
    fn new(request: &Request, mut found: Diagnostics, size: &str, pairwise_products: usize) -> Answer {
        let file = request.model.display();
        let errors = found.diagnostics.iter().filter(|found| found.is_error()).count();
        let warnings = found.diagnostics.len() - errors;
        let tally = list(counts([(errors, "error"), (warnings, "warning")]), "and");
        let ok = errors == 0 && !(request.deny_warnings && warnings > 0);
        if !ok && errors == 0 {
            found.summary = Some(format!("{file} has {tally} (--deny-warnings)"));
        } else if !ok && errors + warnings > 1 {
            found.summary = Some(format!("{file} has {tally}"));
        }
        Answer {
            ok,
            pairwise_products,
            diagnostics: found.diagnostics.iter().map(|one| Entry::new(one, &found.sources)).collect(),
            summary: format!("{file}: {size}; {}.", if warnings == 0 { "no errors or warnings" } else { &tally }),
            found,
        }
    }
}

impl Outcome for Answer {
    fn text(&self) -> Text {
        let mut text = Text::default();
        if !self.ok {
            return text;
        }
        if !self.diagnostics.is_empty() {
            text.message(Message::Warnings(self.found.clone()));
        }
        text.verbatim(&self.summary);
        if self.pairwise_products > 0 {
            let note = "no product is named, so the set that `usecast products --pairwise` lists was checked; \
                another product may still have a fault";
            text.message(Message::Note(note.into()));
        }
        text
    }

    fn messages(&self) -> Vec<Message> {
        if self.ok { vec![] } else { vec![Message::Errors(self.found.clone())] }
    }

    fn status(&self) -> Status {
        if self.ok { Status::Done } else { Status::BadInput }
    }
}
