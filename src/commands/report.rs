//! `report`: one page on a model, on a product line, on results or on a load test.

use std::path::{Path, PathBuf};

use serde::Serialize;

use super::evidence::{Evidence, pack};
use super::load::{RoundOptions, ScaleOptions};
use super::options::{
    AssessmentOptions, CONFIDENCE, ClaimOptions, EstimateOptions, ModelOptions, OtherWeights, RELIABILITY,
    ReportFolder, positive,
};
use super::results_report::{Files, Question, ResultsReport};
use super::trace::weigh;
use super::{Error, Host, Outcome, Status, arbitrate, with_threads};
use crate::analysis::Outlook;
use crate::emit::{self, Destination, Format};
use crate::estimate::Survey;
use crate::overwrite::{FailureFolder, Overwrite};
use crate::report::{FamilyReport, Table, Target, Text, UsageReport, trace_page};
use crate::stats::Probability;
use crate::study::Study;
use crate::trace::Tracer;

#[derive(clap::Args, Clone, Debug)]
pub struct Request {
    /// The .usage file
    #[arg(required_unless_present = "results")]
    pub model: Option<PathBuf>,
    /// Report on these suites and results, as `assess` takes them: the claim, what it assumes, and the failures.
    /// Several builds are set side by side, the oldest first
    #[arg(long, value_name = "FILE", num_args = 1..)]
    pub results: Vec<PathBuf>,
    /// Report on these results of a load test, as `arbitrate` takes them
    #[arg(long, value_name = "FILE", num_args = 1.., conflicts_with_all = ["results", "reliability", "failures"])]
    pub load: Vec<PathBuf>,
    /// The folder to write
    #[arg(short, long, value_name = "DIR", required_unless_present = "evidence")]
    pub output: Option<PathBuf>,
    /// Pack the model, the plan, the tests, the results and the pages, for `usecast verify`
    #[arg(long, value_name = "FILE.zip", requires = "results", conflicts_with = "load")]
    pub evidence: Option<PathBuf>,
    #[command(flatten)]
    pub overwrite: Overwrite,
    /// The part of all uses that must succeed [default: 99.9%, or with --results the plan's]
    #[arg(long, value_name = "R")]
    pub reliability: Option<Probability>,
    /// The confidence of the claim [default: 95%, or with --results the plan's]
    #[arg(long, value_name = "C")]
    pub confidence: Option<Probability>,
    /// The failures that the plan allows [default: 0]
    #[arg(long, value_name = "F", conflicts_with = "results")]
    pub failures: Option<u64>,
    /// How many scenarios the suite holds
    #[arg(long, value_name = "K", default_value_t = 20, value_parser = positive::<u16>)]
    pub most_likely: u16,
    #[command(flatten)]
    pub assessment: AssessmentOptions,
    #[command(flatten)]
    pub weights: OtherWeights,
    #[command(flatten)]
    pub options: ModelOptions,
    #[command(flatten)]
    pub estimates: EstimateOptions,
}

#[derive(Serialize)]
#[serde(untagged)]
pub enum Answer {
    Model { page: PathBuf, summary: Vec<String> },
    Family { page: PathBuf, summary: Vec<String>, overview: Table },
    Results { page: Option<PathBuf>, evidence: Option<PathBuf>, sha256: Option<String>, report: Box<ResultsReport> },
    Load(Box<arbitrate::Answer>),
}

pub fn report(request: &Request, host: &mut dyn Host) -> Result<Answer, Error> {
    with_threads(|| match &request.model {
        Some(model) if !request.load.is_empty() => on_load(request, model, host),
        Some(model) if request.results.is_empty() => on_model(request, model, host),
        _ => on_results(request, host),
    })
}

impl Request {
    fn folder(&self) -> Result<ReportFolder<'_>, Error> {
        let path = self.output.as_deref().ok_or_else(|| Error::new("say with -o where the report goes"))?;
        Ok(ReportFolder { path, overwrite: self.overwrite, inputs: &self.results })
    }
}

fn given_or(given: Option<&Probability>, usual: &str) -> Result<Probability, Error> {
    match given {
        Some(given) => Ok(given.clone()),
        None => usual.parse::<Probability>().map_err(|error| Error::new(error.to_string())),
    }
}

/// A page is forwarded, so it names a file and not the folders above it.
fn file_name(path: &Path) -> &Path {
    Path::new(path.file_name().unwrap_or_default())
}

fn on_load(request: &Request, model: &Path, host: &mut dyn Host) -> Result<Answer, Error> {
    let request = arbitrate::Request {
        model: model.into(),
        results: request.load.clone(),
        output: request.output.clone(),
        overwrite: request.overwrite,
        scale: ScaleOptions::default(),
        confidence: given_or(request.confidence.as_ref(), CONFIDENCE)?,
        setup_time: None,
        stamps_at_end: false,
        estimates: RoundOptions { exact: request.estimates.exact, uses: request.estimates.uses },
        options: request.options.clone(),
    };
    Ok(Answer::Load(Box::new(arbitrate(&request, host)?)))
}

fn on_model(request: &Request, model: &Path, host: &mut dyn Host) -> Result<Answer, Error> {
    if !request.assessment.arguments().is_empty() || !request.weights.arguments().is_empty() {
        return Err(Error::new("the options of an assessment need --results"));
    }
    let confidence = given_or(request.confidence.as_ref(), CONFIDENCE)?;
    let reliability = given_or(request.reliability.as_ref(), RELIABILITY)?;
    let plan = ClaimOptions { confidence, failures: request.failures }.fixed(&reliability)?;
    let study = request.options.study(model, host)?;
    let arguments = request.options.arguments(file_name(model));
    if request.options.product.is_none() && !study.model.family.variations.is_empty() {
        return on_family(request, &study, &plan, &arguments, host);
    }

    let job = request.options.job(host);
    let survey = Survey::with_flows(&study, &request.options.binding(), request.estimates.method(), &job)?;
    host.model_warnings(&study, &survey.warnings);
    let unsliced = survey.unsliced(&study, usize::MAX)?;
    let target = Target { plan, scenarios: request.most_likely.into(), seed: request.estimates.seed, arguments };
    let mut report = UsageReport::new(&study, &survey, &unsliced, target)?;
    let mut tracer = Tracer::of_model(unsliced.machine, study.sources());
    weigh(&mut tracer, &report.frequencies);
    tracer.add_saved(&report.header, &report.tests, "suite.jsonl")?;
    report.page.add_file(trace_page::NAME, trace_page::html(&tracer.finish())?);
    let page = request.folder()?.publish_with(&report.page, |folder| {
        for (format, name) in [(Format::Jsonl, "suite.jsonl"), (Format::Utp, "suite.uml")] {
            let destination = Destination::Path(folder.join(name), request.overwrite);
            let mut emitter = emit::open(format, &report.header, destination, &emit::Options::default())?;
            for test in &report.tests {
                emitter.test(test)?;
            }
            emitter.finish(&report.trailer)?;
        }
        Ok(())
    })?;
    Ok(Answer::Model { page, summary: report.summary })
}

fn on_family(
    request: &Request,
    study: &Study,
    plan: &Outlook,
    arguments: &str,
    host: &mut dyn Host,
) -> Result<Answer, Error> {
    let (method, job) = (request.estimates.method(), request.options.job(host));
    let report = FamilyReport::new(study, &request.options.binding(), plan, arguments, method, &job)?;
    host.model_warnings(study, &report.warnings);
    let page = request.folder()?.publish(&report.page)?;
    Ok(Answer::Family { page, summary: report.summary, overview: report.overview })
}

fn on_results(request: &Request, host: &mut dyn Host) -> Result<Answer, Error> {
    let question = Question {
        reliability: request.reliability.clone(),
        confidence: request.confidence.clone(),
        assessment: request.assessment.clone(),
        weights: request.weights.clone(),
        options: request.options.clone(),
        estimates: request.estimates.clone(),
    };
    let (model, results) = (request.model.as_deref(), &request.results[..]);
    let (report, evidence) = match &request.evidence {
        Some(path) => pack(model, results, &question, path, request.overwrite, host)
            .map(|(report, packed)| (report, Some(packed)))?,
        None => (ResultsReport::new(&Files { model, results, root: None }, &question, host)?, None),
    };
    for results in results {
        let folder = FailureFolder::beside(results);
        if folder.is_stale(results) {
            let (folder, results) = (folder.path.display(), results.display());
            host.note(format!("`{folder}` is damaged, or not about `{results}` as that is now, so it is left out"));
        }
    }
    let page = request.output.is_some().then(|| request.folder()?.publish(&report.page)).transpose()?;
    let sha256 = evidence.map(Evidence::commit).transpose()?;
    Ok(Answer::Results { page, evidence: request.evidence.clone(), sha256, report: Box::new(report) })
}

impl Outcome for Answer {
    fn text(&self) -> Text {
        let mut text = Text::default();
        match self {
            Answer::Model { page, summary } => {
                for paragraph in summary {
                    text.say(format!("{paragraph}\n"));
                }
                text.verbatim(format!("The report is {}", page.display()));
            }
            Answer::Family { page, summary, overview } => {
                text.say(summary.join("\n\n"));
                text.table(overview.clone());
                text.verbatim(format!("\nThe report is {}", page.display()));
            }
            Answer::Results { page, evidence, sha256, report } => {
                text = report.text();
                for message in report.messages() {
                    text.message(message);
                }
                if let Some(page) = page {
                    text.verbatim(format!("\nThe report is {}", page.display()));
                }
                if let (Some(evidence), Some(sha256)) = (evidence, sha256) {
                    text.verbatim(format!("\nThe evidence is {}\nSHA-256: {sha256}", evidence.display()));
                    text.say("It is not signed. Keep this hash in another place, for `usecast verify --hash`.");
                }
            }
            Answer::Load(answer) => text = answer.text(),
        }
        text
    }

    fn status(&self) -> Status {
        match self {
            Answer::Model { .. } | Answer::Family { .. } => Status::Done,
            Answer::Results { report, .. } => report.status(),
            Answer::Load(answer) => answer.status(),
        }
    }
}
