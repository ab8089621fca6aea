//! `check`: every error and warning in a model. A model with errors still gets an answer, which lists them.

use std::path::{Path, PathBuf};

use serde::Serialize;

use super::options::ModelOptions;
use super::{Error, Host, Outcome, Status, with_threads};
use crate::base::diagnostic::{Diagnostic, Sources, Span};
use crate::base::display::{counts, first_of, list};
use crate::http::{Bindings, Bound, OpenApi, Schemas};
use crate::machine::Machine;
use crate::model::Model;
use crate::report::{self, Message, Text};
use crate::sample;
use crate::study::size::{Line, Size};
use crate::study::{CheckReport, Diagnostics, Extent, Study};
use crate::trace::Design;

#[derive(clap::Args, Clone, Debug)]
pub struct Request {
    /// The .usage file
    pub model: PathBuf,
    /// Exit with status 2 on a warning too
    #[arg(long)]
    pub deny_warnings: bool,
    /// Refuse a model with too many states to check them all
    #[arg(long, conflicts_with = "explain_size")]
    pub exact: bool,
    /// Name what multiplies the states, and what to write in its place
    #[arg(long)]
    pub explain_size: bool,
    /// Check `as` and `calls` against this UML model; may be repeated
    #[arg(long, value_name = "FILE.uml")]
    pub design: Vec<PathBuf>,
    /// Check these HTTP bindings too: name each step that is unbound or ambiguous
    #[arg(long, value_name = "BINDINGS")]
    pub http: Option<PathBuf>,
    #[command(flatten)]
    pub options: ModelOptions,
}

#[derive(Serialize)]
pub struct Answer {
    /// Whether no error was found. That proves there is none only if the check is also `complete`.
    pub ok: bool,
    /// Whether every state was checked.
    pub complete: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub partial: Option<Partial>,
    pub pairwise_products: usize,
    pub diagnostics: Vec<Entry>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub size: Option<Size>,
    #[serde(skip)]
    file: String,
    #[serde(skip)]
    found: Diagnostics,
    /// The line for a model that is sound.
    #[serde(skip)]
    summary: String,
}

/// How far the check looked into a model that has too many states.
#[derive(Serialize)]
pub struct Partial {
    #[serde(flatten)]
    pub extent: Extent,
    /// The parts that no use was seen to reach, though one may.
    pub unseen: Vec<Line>,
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
    pub fn new(found: &Diagnostic, sources: &Sources) -> Entry {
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
            Err(found) => return Ok(Answer::new(request, found, "", &CheckReport::default(), 0)),
        };
        let (binding, job) = (request.options.binding(), request.options.job(host));
        let mut report = if request.exact { study.check_exactly(&binding, &job) } else { study.check(&binding, &job) };
        if let Some(design) = design {
            report.diagnostics.extend(design.check(&study));
        }
        let mut found = study.reject(report.diagnostics.clone());
        let is_sound = !report.diagnostics.iter().any(Diagnostic::is_error);
        let mut of_bindings = Vec::new();
        if let Some(path) = request.http.as_ref().filter(|_| is_sound) {
            match check_bindings(path, &study, &study.machine(&binding)?) {
                Ok(warnings) => of_bindings = warnings,
                Err(unbound) => {
                    found.diagnostics.extend(unbound.diagnostics);
                    found.sources = if unbound.sources.is_empty() { found.sources } else { unbound.sources };
                }
            }
        }
        let mut answer = Answer::new(request, found, &size(&study.model, &report), &report, of_bindings.len());
        for warning in of_bindings {
            host.warn(warning);
        }
        if let Some(case) = report.largest.as_ref().filter(|_| request.explain_size && is_sound) {
            answer.size = Some(study.explain_size(case, &job)?);
        }
        Ok(answer)
    })
}

/// It gives their warnings. A document that the service itself serves is not fetched.
fn check_bindings(path: &Path, study: &Study, machine: &Machine) -> Result<Vec<String>, Diagnostics> {
    let catalog = sample::catalog(machine);
    let bound = Bound::new(Bindings::read(path, study.sources().clone())?, &catalog, Some(machine))?;
    let mut warnings = bound.warnings();
    if let Some(file) = bound.bindings.openapi.as_ref().and_then(|document| document.file.as_ref()) {
        warnings.extend(Schemas::new(&OpenApi::read(file)?, &bound.bindings)?.warning());
    }
    Ok(warnings)
}

fn size(model: &Model, report: &CheckReport) -> String {
    let parts = counts([
        (model.flows.iter().filter(|flow| !flow.is_session).count(), "use case"),
        (model.steps.len(), "step"),
        (model.requirements.len(), "requirement"),
        (model.family.products.len(), "product"),
        (report.pairwise, "pairwise product"),
        (if report.partial.is_some() { 0 } else { report.states }, "state"),
    ]);
    parts.join(", ")
}

impl Answer {
    /// So many warnings have been `told` already.
    fn new(request: &Request, mut found: Diagnostics, size: &str, report: &CheckReport, told: usize) -> Answer {
        let bindings = request.http.iter().map(|path| format!(" with {}", path.display()));
        let file = format!("{}{}", request.model.display(), String::from_iter(bindings));
        let errors = found.diagnostics.iter().filter(|found| found.is_error()).count();
        let warnings = found.diagnostics.len() - errors + told;
        let tally = list(counts([(errors, "error"), (warnings, "warning")]), "and");
        let ok = errors == 0 && !(request.deny_warnings && warnings > 0);
        if !ok && errors == 0 {
            found.summary = Some(format!("{file} has {tally} (--deny-warnings)"));
        } else if !ok && errors + warnings > 1 {
            found.summary = Some(format!("{file} has {tally}"));
        }
        let line = |&span: &Span| Line::new(&found.sources, span);
        let unseen: Vec<_> = report.unseen.iter().map(line).collect();
        let outcome = if warnings == 0 { "no errors or warnings" } else { &tally };
        let so_far = if report.partial.is_some() { " in the part that was checked" } else { "" };
        Answer {
            ok,
            complete: errors == 0 && report.partial.is_none(),
            partial: report.partial.clone().map(|extent| Partial { extent, unseen }),
            pairwise_products: report.pairwise,
            size: None,
            file: request.model.display().to_string(),
            diagnostics: found.diagnostics.iter().map(|one| Entry::new(one, &found.sources)).collect(),
            summary: format!("{file}: {size}; {outcome}{so_far}."),
            found,
        }
    }

    fn summarize(&self, text: &mut Text) {
        if !self.diagnostics.is_empty() {
            text.message(Message::Warnings(self.found.clone()));
        }
        text.verbatim(&self.summary);
        if let Some(Partial { extent, unseen }) = &self.partial {
            let hint = if self.size.is_none() { " --explain-size says what to shrink." } else { "" };
            text.say(format!("{} An error may lie beyond them.{hint}", extent.sentence()));
            if !unseen.is_empty() {
                let lines: Vec<_> = unseen.iter().map(|line| line.seen_from(&self.file)).collect();
                text.say(format!("No use was seen to reach {}, though one may.", first_of(&lines, 10)));
            }
        }
        if self.pairwise_products > 0 {
            let note = "no product is named, so the set that `usecast products --pairwise` lists was checked; \
                another product may still have a fault";
            text.message(Message::Note(note.into()));
        }
    }
}

impl Outcome for Answer {
    fn text(&self) -> Text {
        let mut text = Text::default();
        if self.ok {
            self.summarize(&mut text);
        }
        if let Some(size) = &self.size {
            report::size::explain(size, &self.file, &mut text);
        }
        text
    }

    fn messages(&self) -> Vec<Message> {
        if self.ok {
            return vec![];
        }
        let extent = self.partial.iter().map(|partial| Message::Status(partial.extent.sentence()));
        [Message::Errors(self.found.clone())].into_iter().chain(extent).collect()
    }

    fn status(&self) -> Status {
        if self.ok { Status::Done } else { Status::BadInput }
    }
}
