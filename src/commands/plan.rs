//! `plan`: how many tests a reliability target takes, and what they will miss.

use std::path::{Path, PathBuf};

use serde::Serialize;

use super::generate::places_of;
use super::options::{ClaimOptions, EstimateOptions, MethodOptions, ModelOptions};
use super::{Error, Host, Outcome, with_threads};
use crate::analysis::{Analysis, CertainTest, Frequencies, Outlook};
use crate::assess::Grouping;
use crate::base::display::{counted, list, shell_word};
use crate::base::job::Job;
use crate::machine::{Machine, Mark};
use crate::report::{Message, Text, sentences, tables};
use crate::sample::{self, Generator};
use crate::stats::Probability;

#[derive(clap::Args, Clone, Debug)]
pub struct Request {
    /// The .usage file; with it, the plan tells what the tests cost and what they miss
    pub model: Option<PathBuf>,
    /// The part of all uses that must succeed, as 0.999 or 99.9%
    #[arg(long, value_name = "R")]
    pub reliability: Probability,
    #[command(flatten)]
    pub claim: ClaimOptions,
    #[command(flatten)]
    pub method: MethodOptions,
    /// Add what the tests will show of each profile, or each use case
    #[arg(long, value_name = "WHAT", value_delimiter = ',', conflicts_with_all = ["assume", "sequential"])]
    pub by: Vec<Grouping>,
    #[command(flatten)]
    pub options: ModelOptions,
    #[command(flatten)]
    pub estimates: EstimateOptions,
}

#[derive(Serialize)]
pub struct Answer {
    #[serde(flatten)]
    pub outlook: Outlook,
    /// Where the system makes choices of its own.
    #[serde(skip)]
    own_choices: Option<String>,
}

pub fn plan(request: &Request, host: &mut dyn Host) -> Result<Answer, Error> {
    with_threads(|| {
        let Request { reliability, claim, method, .. } = request;
        let outlook = if method.sequential { claim.sequential(reliability, 0)? } else { claim.fixed(reliability)? };
        if let Some(model) = &request.model {
            return with_model(request, model, outlook, host);
        }
        if method.through.is_some() || !method.assume.is_empty() || !request.by.is_empty() || request.options.binds() {
            return Err(Error::new("these options need a model: give its .usage file"));
        }
        Ok(Answer { outlook, own_choices: None })
    })
}

fn with_model(request: &Request, model: &Path, mut outlook: Outlook, host: &mut dyn Host) -> Result<Answer, Error> {
    let study = request.options.study(model, host)?;
    let (options, binding) = (&request.options, request.options.binding());
    let MethodOptions { through, assume, .. } = &request.method;
    let needs_mass = through.is_some() || !assume.is_empty();
    let survey = if needs_mass {
        request.estimates.solved("the mass that --through or --assume rests on", &study, &binding, options, host)?
    } else {
        request.estimates.survey(&study, &binding, options, host)?
    };
    // A plain plan looks in the chain only for the system's own choices.
    let unsliced = survey.unsliced(&study, if needs_mass { usize::MAX } else { Job::QUICK_STATE_LIMIT })?;
    let (machine, job) = (unsliced.machine, &survey.job);
    let wanted = sample::Request {
        sampling: request.method.sampling(&request.reliability, &request.claim)?,
        seed: 0,
        through: request.method.element(&study.model)?,
        shard: None,
    };
    let generator = Generator::new(machine, unsliced.chain(), &wanted, job).map_err(|error| study.reject(error))?;
    for note in &generator.notes {
        host.warn(note);
    }
    let needs_occurrence = |mark| match mark {
        Mark::Requirement(_) | Mark::Profile(_) => true,
        Mark::Enter(_) => !request.by.is_empty(),
        _ => false,
    };
    let usage = match generator.restricted() {
        Some(chain) => Frequencies::solved(machine, &study.solve(chain, needs_occurrence, job)?),
        None => survey.measure(&study, needs_occurrence)?.into_frequencies(),
    };
    let analysis = Analysis::of(machine, &usage);
    outlook.about = generator.header.through.as_ref().map(|through| format!("uses that pass through {}", through.name));
    outlook = match &generator.header.strata {
        Some(strata) => {
            let mut source = generator.test_source()?;
            let mut certain = Vec::new();
            for (mass, number) in strata.masses.iter().zip(1..) {
                let test = source.test(number)?;
                certain.push(CertainTest { mass: *mass, steps: test.steps.len(), requirements: test.requirements });
            }
            outlook.with_strata(&analysis, &certain, generator.tests, strata.assumes.statements())
        }
        None => outlook.with_usage(&analysis),
    };
    for grouping in &request.by {
        for (about, mark) in parts(*grouping, machine, &analysis) {
            outlook.add_part(about, usage.of_mark(mark).occurrence.unwrap_or_default());
        }
    }
    let own_choices = unsliced.own_choices(&generator, usage.mean.estimate(), job);
    Ok(Answer { outlook, own_choices: places_of(&own_choices, &study) })
}

/// Each part of all use: what it is called, and the mark that its uses pass.
fn parts(grouping: Grouping, machine: &Machine, analysis: &Analysis) -> Vec<(String, Mark)> {
    let mut parts = Vec::new();
    match grouping {
        Grouping::Profile => {
            for (bound, number) in machine.bound_profiles.iter().zip(0..) {
                if let Some(profile) = bound.profile {
                    let name = &machine.model.profiles[profile].name;
                    parts.push((format!("uses of profile {name}"), Mark::Profile(number)));
                }
            }
        }
        Grouping::UseCase => {
            for row in &analysis.use_cases {
                parts.push((format!("uses that run {}", row.name), row.figures.mark));
            }
        }
    }
    parts
}

impl Outcome for Answer {
    fn text(&self) -> Text {
        let mut text = Text::default();
        text.say(sentences::plan(&self.outlook));
        if let Some(sentence) = sentences::chance_to_pass(&self.outlook) {
            text.say_apart(sentence);
        }
        if let Some(estimated) = self.outlook.estimated {
            text.say_apart(sentences::estimates(estimated) + " The number of tests is exact.");
        }
        text.tables(tables::plan(&self.outlook));
        text
    }

    fn messages(&self) -> Vec<Message> {
        let mut messages = Vec::new();
        let missed: Vec<&str> = self.outlook.at_risk().map(|requirement| requirement.id.as_str()).collect();
        if self.outlook.about.is_none() && !missed.is_empty() {
            // To draw through a requirement takes the chain.
            let how = match self.outlook.estimated {
                Some(_) => "--cover requirements".into(),
                None => format!("--through {} --most-likely 5", shell_word(missed[0])),
            };
            messages.push(Message::Warning(format!(
                "these {} may well never reach {}; add tests for each, as with `generate {how}`",
                counted(self.outlook.tests, "test"),
                list(&missed, "or"),
            )));
        }
        if let Some(places) = &self.own_choices {
            messages.push(Message::Note(format!(
                "the system makes choices of its own ({places}), so this claim needs `usecast run`, not a saved suite"
            )));
        }
        messages
    }
}
