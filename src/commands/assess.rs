//! `assess`: what suites and their results prove.

use std::path::{Path, PathBuf};

use serde::Serialize;

use super::options::{AssessmentOptions, ModelOptions, OtherWeights, refuse_overwrite};
use super::run::FailurePage;
use super::{Error, Host, Outcome, Status, notes, unless_closed, with_threads};
use crate::assess::{self, Assessment, ClaimRequest, FailureGroup, Inputs, ResultSet, Reweighed, Tally};
use crate::base::diagnostic::Diagnostic;
use crate::base::files::{self, Draft};
use crate::base::job::Job;
use crate::chain::StepChain;
use crate::machine::Machine;
use crate::overwrite::{Overwrite, Successor};
use crate::report::{Message, Text, claim, reweighed};
use crate::sample;
use crate::stats::Probability;
use crate::study::Study;
use crate::suite::Origin;

#[derive(clap::Args, Clone, Debug)]
pub struct Request {
    /// Suites and results in any order: those of `run`, JUnit XML, or a tester's sheet. The model may be among them
    #[arg(required = true, value_name = "FILE")]
    pub files: Vec<PathBuf>,
    /// The reliability to show [default: the plan's]
    #[arg(long, value_name = "R")]
    pub reliability: Option<Probability>,
    /// The confidence of the claim [default: the plan's]
    #[arg(long, value_name = "C")]
    pub confidence: Option<Probability>,
    #[command(flatten)]
    pub assessment: AssessmentOptions,
    #[command(flatten)]
    pub weights: OtherWeights,
    /// Also write the verdicts: as JUnit XML (.xml) or as UTP test logs (.uml)
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
    #[command(flatten)]
    pub overwrite: Overwrite,
    /// The format of -o [default: by its extension]
    #[arg(long, value_name = "F", requires = "output")]
    pub format: Option<LogFormat>,
}

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
pub enum LogFormat {
    Junit,
    Utp,
}

#[derive(Serialize)]
pub struct Answer {
    #[serde(flatten)]
    pub assessment: Assessment,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub other_weights: Option<Reweighed>,
    /// Only `run` writes them.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub bug_reports: Vec<FailurePage>,
    #[serde(skip)]
    pub(super) result_set: ResultSet,
    /// For each failure, the place of its step in the model, if the model was given.
    #[serde(skip)]
    pub(super) places: Vec<Option<String>>,
}

pub fn assess(request: &Request, host: &mut dyn Host) -> Result<Answer, Error> {
    with_threads(|| {
        refuse_overwrite(request.output.as_deref(), &request.files)?;
        let mut log = None;
        if let Some(path) = &request.output {
            log = Some((path, log_format(request.format, path)?));
            request.overwrite.check(path, Successor::Other)?;
        }
        let mut inputs = Inputs::sort(&request.files)?;
        if let (Some(model), Some(_)) = (&inputs.model, &request.output) {
            refuse_overwrite(request.output.as_deref(), ModelOptions::default().study(model, host)?.inputs())?;
        }
        request.assessment.vouch_for(&mut inputs)?;
        let claim = request.assessment.claim_request(request.reliability.as_ref(), request.confidence.as_ref());
        let job = ModelOptions::default().job(host);
        let mut answer = Answer::new(&mut inputs, &claim, &job, host)?;
        answer.other_weights = request.weights.claim(&answer.assessment, inputs.model.as_deref(), &job, host)?;
        if let Some((path, format)) = log {
            unless_closed(answer.write_log(path, format, request.overwrite))?;
            host.status(format!("wrote {}", path.display()));
        }
        Ok(answer)
    })
}

fn log_format(given: Option<LogFormat>, path: &Path) -> Result<LogFormat, Error> {
    match (given, files::extension(path).as_deref()) {
        (Some(format), _) => Ok(format),
        (None, Some("xml")) => Ok(LogFormat::Junit),
        (None, Some("uml" | "xmi")) => Ok(LogFormat::Utp),
        (None, _) => Err(Error::new(format!(
            "the name `{}` must end in .xml for JUnit, or .uml for UTP; `usecast report --results` writes a page",
            path.display()
        ))),
    }
}

impl Answer {
    /// Reads the results, and assesses them.
    pub(super) fn new(inputs: &mut Inputs, claim: &ClaimRequest, job: &Job, host: &dyn Host) -> Result<Answer, Error> {
        let mut result_set = inputs.result_set(job)?;
        if !inputs.has_results() {
            return Err(Error::with_help(
                "these files hold tests, and no results",
                "add the JUnit XML of your runner, or the sheet that was filled in",
            ));
        }
        let mut tally = Tally::new(&result_set, claim.sequential);
        inputs.list_records(&mut result_set, job, |result_set, test| {
            tally.add(result_set, test.suite, test.number, test.record, test.is_located)
        })?;
        let header = &result_set.suites[0].header;
        let model = inputs.model.as_ref().map(|path| model_of(path, &header.model, host)).transpose()?;
        // A large model's chain is not stored with its suite.
        let mut step_chain = None;
        if let Some((study, machine)) = &model
            && claim.by_step
            && header.chain.is_none()
        {
            let (chain, _) = study.chain(&study.machine(&machine.binding.for_figures())?, job)?;
            step_chain = Some(StepChain::new(&chain, job)?);
        }
        // Only a plan in hours has stored the time of a use.
        if let Some((study, machine)) = &model
            && claim.mtbf.is_some()
        {
            let time = sample::field_time(machine, None, job).map_err(|error| study.reject(error))?;
            for suite in &mut result_set.suites {
                suite.header.time = Some(time);
            }
        }
        let assessment = Assessment::new(&result_set, &tally, claim, step_chain.as_ref(), job)?;
        let study = model.map(|(study, _)| study);
        let places = assessment.failures.iter().map(|group| place_of(group, study.as_ref()?)).collect();
        Ok(Answer { assessment, other_weights: None, bug_reports: vec![], result_set, places })
    }

    fn write_log(&self, path: &Path, format: LogFormat, overwrite: Overwrite) -> Result<(), Error> {
        match format {
            LogFormat::Junit => {
                let unwritable = Error::unwritable(path);
                let mut draft = Draft::create(path).map_err(&unwritable)?;
                let claim = claim::properties(&self.assessment);
                assess::junit_log(&self.result_set, &self.assessment, &claim, &mut draft).map_err(&unwritable)?;
                draft.commit().map_err(&unwritable)
            }
            LogFormat::Utp => {
                let suites = &self.result_set.suites;
                let verdicts = suites.iter().flat_map(assess::logged_tests);
                let verdicts = verdicts.map(|test| (test.id, test.verdict.name(), test.message));
                crate::emit::utp_log(&suites[0].header, self.assessment.build.as_deref(), verdicts, path, overwrite)?;
                Ok(())
            }
        }
    }
}

/// The model in this file, bound as the results say. It must be the one that they are about.
fn model_of(path: &Path, origin: &Origin, host: &dyn Host) -> Result<(Study, Machine), Error> {
    let options = ModelOptions::default().like(origin);
    let study = options.study(path, host)?;
    let machine = study.machine(&options.binding())?;
    if machine.digest() != origin.digest {
        let path = path.display();
        let message = format!("these tests come from another model than `{path}`, or from another version of it");
        let digests = format!("their digest is {}, and its is {}", origin.digest, machine.digest());
        return Err(Diagnostic::general(message).note("note", digests).into());
    }
    Ok((study, machine))
}

/// Where the step of a failure stands in the model.
fn place_of(group: &FailureGroup, study: &Study) -> Option<String> {
    let model = &study.model;
    let name = group.step.as_ref()?;
    let use_case = group.use_case.as_ref()?;
    let mut steps = model.steps.iter_enumerated();
    let (_, step) =
        steps.find(|(id, step)| model.step_name(*id) == *name && model.flows[step.flow].name == *use_case)?;
    Some(study.sources().place(step.span))
}

impl Outcome for Answer {
    fn text(&self) -> Text {
        let mut text = claim::text(&self.assessment);
        claim::add_failures(&mut text, &self.assessment, &self.places);
        if let Some(claim) = &self.other_weights {
            text.blocks.splice(..0, reweighed::text(claim, &self.assessment).blocks);
        }
        text
    }

    fn messages(&self) -> Vec<Message> {
        let mut messages = notes(&self.assessment.notes);
        if !self.assessment.failures.is_empty() {
            messages.push(Message::Note(format!("after a fix, {}", claim::NEW_SEED)));
        }
        messages.extend(FailurePage::summary(&self.bug_reports).map(Message::Status));
        messages
    }

    fn status(&self) -> Status {
        Status::done_if(self.assessment.is_good() && self.other_weights.as_ref().is_none_or(Reweighed::is_good))
    }
}
