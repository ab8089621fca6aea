//! `impact`: what a change to a model or a requirement means for its tests and its claim.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde::{Serialize, Serializer};
use serde_json::json;

use super::options::{EstimateOptions, ModelOptions, build_name};
use super::trace::{build_trace, is_requirement, no_probabilities};
use super::{Error, Host, Outcome, Status, notes, with_threads};
use crate::analysis::Estimated;
use crate::assess::{Inputs, ResultSet};
use crate::base::diagnostic::Diagnostic;
use crate::base::display::counted;
use crate::base::job::Job;
use crate::estimate::Survey;
use crate::machine::Machine;
use crate::report::{self, Message, Text};
use crate::study::Study;
use crate::study::is_model_file;
use crate::suite::Header;
use crate::trace::impact::{Change, Changes, EarlierClaim, Replayer, SavedTests, Shift, Standing};
use crate::trace::{Kind, PartId, Trace, Tracer, Way};

#[derive(clap::Args, Clone, Debug)]
pub struct Request {
    /// The old model and the new one or, with --requirement, one model; then any saved suite
    #[arg(required = true, value_name = "FILE")]
    pub files: Vec<PathBuf>,
    /// Say what a change to this requirement would touch
    #[arg(long, value_name = "ID")]
    pub requirement: Option<String>,
    /// The build that any results among the files are of
    #[arg(long, value_name = "NAME", value_parser = build_name)]
    pub build: Option<String>,
    #[command(flatten)]
    pub options: ModelOptions,
    #[command(flatten)]
    pub estimates: EstimateOptions,
}

#[derive(Serialize)]
#[serde(untagged)]
pub enum Answer {
    OfRequirement(Box<RequirementImpact>),
    OfVersions(Box<VersionImpact>),
}

pub struct RequirementImpact {
    pub trace: Trace,
    pub requirement: PartId,
    pub steps: Vec<PartId>,
    pub design: Vec<PartId>,
    pub tests: Vec<PartId>,
}

#[derive(Serialize)]
pub struct VersionImpact {
    pub changes: Vec<Change>,
    pub requirements: BTreeSet<String>,
    pub design: BTreeSet<String>,
    pub usage: Option<Shift>,
    /// Why there is none.
    #[serde(skip)]
    no_usage: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub estimated: Option<Estimated>,
    pub tests: Option<SavedTests>,
    pub claim: EarlierClaim,
    /// The tests of live runs, which cannot be replayed.
    #[serde(skip)]
    live: u64,
}

pub fn impact(request: &Request, host: &mut dyn Host) -> Result<Answer, Error> {
    let has_no_model = |files: &[PathBuf]| !files.iter().any(|file| is_model_file(file));
    with_threads(|| match (&request.requirement, &request.files[..]) {
        (Some(id), [model, suites @ ..]) if has_no_model(suites) => of_requirement(request, id, model, suites, host),
        (None, [old, new, suites @ ..]) if has_no_model(suites) => of_versions(request, old, new, suites, host),
        _ => Err(Error::with_help(
            "this needs two models, or one model and --requirement",
            "write `usecast impact OLD NEW [SUITE]`, or `usecast impact MODEL --requirement ID [SUITE]`",
        )),
    })
}

fn inputs(request: &Request, files: &[PathBuf]) -> Result<Inputs, Error> {
    let mut inputs = Inputs::sort(files)?;
    inputs.build = request.build.clone();
    Ok(inputs)
}

fn of_requirement(
    request: &Request,
    id: &str,
    model: &Path,
    suites: &[PathBuf],
    host: &dyn Host,
) -> Result<Answer, Error> {
    let mut inputs = inputs(request, suites)?;
    inputs.model = Some(model.into());
    let trace = build_trace(inputs, &request.options, request.estimates.method(), None, None, host)?;
    let known: Vec<_> = trace.all(Kind::Requirement).collect();
    let Some(&requirement) = known.iter().find(|&&part| trace[part].name == id) else {
        let error = Diagnostic::general(format!("there is no requirement `{id}`"));
        return Err(error.suggest(id, trace.names(&known), "`usecast trace` lists them").into());
    };
    let steps = trace.linked(requirement, Way::Derived, Kind::Step);
    let tests = trace.linked(requirement, Way::Derived, Kind::Test);
    let design = trace.design(&steps);
    Ok(Answer::OfRequirement(Box::new(RequirementImpact { trace, requirement, steps, design, tests })))
}

fn of_versions(
    request: &Request,
    old: &Path,
    new: &Path,
    suites: &[PathBuf],
    host: &dyn Host,
) -> Result<Answer, Error> {
    let inputs = inputs(request, suites)?;
    let job = request.options.job(host);
    let mut result_set = if suites.is_empty() { None } else { Some(inputs.result_set(&job)?) };
    let headers: Vec<Header> =
        result_set.iter().flat_map(|set| &set.suites).map(|suite| suite.header.clone()).collect();
    let options = request.options.or_like(headers.first().map(|header| &header.model));
    let old = options.study(old, host)?;
    // Two versions lie in two files, whose names are no part of them.
    let new = ModelOptions { name: Some(old.document.stem.clone()), ..options.clone() }.study(new, host)?;
    let old_machine = old.machine(&options.binding())?;
    let new_machine = new.machine(&options.binding())?;
    let machines = [&old_machine, &new_machine];

    let old_trace = Tracer::of_model(&old_machine, old.sources()).finish();
    let new_trace = Tracer::of_model(&new_machine, new.sources()).finish();
    let changes = Changes::between(machines, [old.sources(), new.sources()], [&old_trace, &new_trace]);
    let analyze = |study: &Study| -> Result<_, Error> {
        let survey = Survey::new(study, &options.binding(), request.estimates.method(), &job)?;
        Ok(match survey.analyze(study, is_requirement) {
            Ok(analysis) => Ok(analysis),
            Err(refusal) => Err(no_probabilities(refusal, &survey)?),
        })
    };
    let (usage, no_usage) = match (analyze(&old)?, analyze(&new)?) {
        (Ok(old), Ok(new)) => (Some(Shift::between(machines, [old, new])), None),
        (Err(why), _) | (_, Err(why)) => (None, Some(why)),
    };
    let estimated = usage.as_ref().and_then(|shift| shift.steps.estimated);
    // Of several suites, the one whose claim fares worst decides.
    let judge = |header| EarlierClaim::judge(&old_machine, &new_machine, &changes, header);
    let claims = headers.iter().map(Some).map(judge);
    let worst = claims.max_by_key(|claim| (claim.standing != Standing::NoClaim, claim.standing as u8));
    let claim = worst.unwrap_or_else(|| judge(None));
    let mut tests = None;
    let mut live = 0;
    if let Some(result_set) = &mut result_set {
        let saved;
        (saved, live) = replay(&inputs, result_set, &new, &new_machine, &changes, &job)?;
        tests = Some(saved);
    }
    let Changes { all, requirements, design, .. } = changes;
    let impact = VersionImpact { changes: all, requirements, design, usage, no_usage, estimated, tests, claim, live };
    Ok(Answer::OfVersions(Box::new(impact)))
}

/// What becomes of the saved tests in the new model, and how many tests were not saved.
fn replay(
    inputs: &Inputs,
    result_set: &mut ResultSet,
    study: &Study,
    machine: &Machine,
    changes: &Changes,
    job: &Job,
) -> Result<(SavedTests, u64), Error> {
    let catalog = result_set.suites[0].header.catalog.clone();
    let replayer = Replayer::new(machine, &catalog, &changes.requirements).map_err(|error| study.reject(error))?;
    let mut saved = SavedTests::default();
    let mut live = 0;
    let mut first_error = None;
    inputs.list_tests(result_set, job, |_, listed| match listed.script {
        None => live += 1,
        Some(test) => match replayer.replay(test) {
            Ok(validity) => saved.add(&test.id, validity),
            Err(error) => first_error = first_error.take().or(Some(error)),
        },
    })?;
    match first_error {
        Some(error) => Err(study.reject(error).into()),
        None => Ok((saved, live)),
    }
}

impl Serialize for RequirementImpact {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let trace = &self.trace;
        let mut document = json!({
            "requirement": trace[self.requirement],
            "steps": trace.names(&self.steps),
            "design": trace.names(&self.design),
            "tests": trace.names(&self.tests),
            "notes": trace.notes,
        });
        if let Some(estimated) = trace.estimated {
            document["estimated"] = json!(estimated);
        }
        document.serialize(serializer)
    }
}

impl Outcome for Answer {
    fn text(&self) -> Text {
        let mut text = Text::default();
        match self {
            Answer::OfRequirement(impact) => {
                let RequirementImpact { trace, requirement, steps, design, tests } = &**impact;
                report::impact::add_requirement(&mut text, trace, *requirement, steps, design, tests);
            }
            Answer::OfVersions(impact) => {
                report::impact::add_changes(&mut text, &impact.changes, &impact.requirements, &impact.design);
                if let Some(shift) = impact.usage.as_ref().filter(|_| !impact.changes.is_empty()) {
                    report::impact::add_shift(&mut text, shift);
                }
                if let Some(tests) = &impact.tests {
                    report::impact::add_tests(&mut text, tests);
                }
                text.say_apart(impact.claim.reason);
            }
        }
        text
    }

    fn messages(&self) -> Vec<Message> {
        let impact = match self {
            Answer::OfRequirement(impact) => return notes(&impact.trace.notes),
            Answer::OfVersions(impact) => impact,
        };
        let mut messages = notes(impact.no_usage.as_slice());
        if impact.live > 0 {
            let tests = counted(impact.live, "test");
            messages.push(Message::Note(format!("a live run saves no values, so {tests} could not be replayed")));
        }
        messages
    }

    fn status(&self) -> Status {
        let Answer::OfVersions(impact) = self else { return Status::Done };
        let claim_stands = matches!(impact.claim.standing, Standing::Applies | Standing::NoClaim);
        Status::done_if(impact.tests.as_ref().is_none_or(|tests| tests.causes.is_empty() && claim_stands))
    }
}
