//! `plan`: how many tests a target takes or a budget buys, and what they will miss.

use std::path::{Path, PathBuf};

use serde::Serialize;

use super::budget::Purchase;
use super::generate::places_of;
use super::options::{Aim, ClaimOptions, EstimateOptions, MethodOptions, ModelOptions, long_time};
use super::{Error, Host, Outcome, with_threads};
use crate::analysis::{Analysis, CertainTest, Frequencies, Outlook};
use crate::assess::Grouping;
use crate::base::display::{counted, list, shell_word, time_span_down};
use crate::base::job::Job;
use crate::estimate::Survey;
use crate::machine::{Machine, Mark};
use crate::report::budget::Budget;
use crate::report::statement::{Subject, assuming};
use crate::report::{Message, Text, sentences, tables};
use crate::sample::{self, Generator, SamplingPlan};
use crate::stats::{FieldTime, Probability};
use crate::study::Study;
use crate::suite::{Header, SampleCondition};

#[derive(clap::Args, Clone, Debug)]
#[command(group = clap::ArgGroup::new("aim").required(true).multiple(true).args(["reliability", "mtbf", "budget"]))]
pub struct Request {
    /// The .usage file; with it, the plan tells what the tests cost and what they miss
    pub model: Option<PathBuf>,
    /// The part of all uses that must succeed, as 0.999 or 99.9%
    #[arg(long, value_name = "R", group = "target")]
    pub reliability: Option<Probability>,
    /// The mean time between failing uses to show, such as 1000h
    #[arg(long, value_name = "TIME", value_parser = long_time, group = "target")]
    pub mtbf: Option<f64>,
    /// The test time that there is, such as 40h: what it buys or, with a target, whether it is enough
    #[arg(long, value_name = "TIME", value_parser = long_time)]
    pub budget: Option<f64>,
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
    /// With a severity, the reliability counts only failures at such steps.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub condition: Option<SampleCondition>,
    /// The seconds between failing uses that are to be shown. The reliability is then the one that shows them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mtbf: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub time: Option<FieldTime>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub budget: Option<Budget>,
    /// Beyond those of every claim, and of its strata.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub assumptions: Vec<&'static str>,
    /// Where the system makes choices of its own.
    #[serde(skip)]
    own_choices: Option<String>,
}

pub fn plan(request: &Request, host: &mut dyn Host) -> Result<Answer, Error> {
    with_threads(|| {
        let plain = request.reliability.as_ref().map(|reliability| request.outlook(reliability)).transpose()?;
        if let Some(model) = &request.model {
            return with_model(request, model, host);
        }
        let needs_model =
            request.needs_mass() || request.budget.is_some() || !request.by.is_empty() || request.options.binds();
        match plain {
            Some(outlook) if !needs_model => Ok(Answer::of(outlook)),
            _ => Err(Error::new("these options need a model: give its .usage file")),
        }
    })
}

impl Request {
    fn outlook(&self, reliability: &Probability) -> Result<Outlook, Error> {
        if self.method.sequential { self.claim.sequential(reliability, 0) } else { self.claim.fixed(reliability) }
    }

    /// Whether the claim rests on a figure of the model.
    fn needs_mass(&self) -> bool {
        let method = &self.method;
        method.through.is_some() || !method.assume.is_empty() || method.is_conditional() || self.mtbf.is_some()
    }

    fn sampling(&self) -> Result<SamplingPlan, Error> {
        if self.method.is_conditional() && !self.by.is_empty() {
            return Err(sample::by_conditional().into());
        }
        if self.budget.is_some() && !self.method.assume.is_empty() {
            return Err(Error::with_help(
                "--budget needs tests that are drawn alike, and --assume runs the likeliest first",
                "leave out --budget; the plan gives its test time",
            ));
        }
        match Aim::of(self.reliability.as_ref(), self.mtbf) {
            Some(aim) => self.method.sampling(&aim, &self.claim),
            None => Ok(SamplingPlan::Random(self.claim.of_count(1))),
        }
    }

    fn survey(&self, study: &Study, host: &mut dyn Host) -> Result<Survey, Error> {
        let (options, binding) = (&self.options, self.options.binding());
        let what = match self.mtbf {
            _ if !self.needs_mass() => return self.estimates.survey(study, &binding, options, host),
            Some(_) => "the mean time that --mtbf rests on",
            None if self.method.is_conditional() => "the mass that --severity or --known rests on",
            None => "the mass that --through or --assume rests on",
        };
        self.estimates.solved(what, study, &binding, options, host)
    }

    /// The plan for the header's target, if it has one. Its tests are those that the uses which are drawn must pass.
    fn outlook_of(&self, header: &Header) -> Result<Option<Outlook>, Error> {
        let target = header.plan.as_ref().and_then(|plan| plan.target());
        let Some(((reliability, _), (in_sample, _))) = target.zip(header.sample_target()) else { return Ok(None) };
        Ok(Some(Outlook { reliability, ..self.outlook(&in_sample)? }))
    }
}

impl Answer {
    fn of(outlook: Outlook) -> Answer {
        Answer {
            outlook,
            condition: None,
            mtbf: None,
            time: None,
            budget: None,
            assumptions: vec![],
            own_choices: None,
        }
    }
}

fn with_model(request: &Request, model: &Path, host: &mut dyn Host) -> Result<Answer, Error> {
    let sampling = request.sampling()?;
    let study = request.options.study(model, host)?;
    let wanted = request.method.request(sampling, 0, &study.model)?;
    let survey = request.survey(&study, host)?;
    // A plain plan looks in the chain only for the system's own choices.
    let unsliced = survey.unsliced(&study, if wanted.wants_chain() { usize::MAX } else { Job::QUICK_STATE_LIMIT })?;
    let (machine, job) = (unsliced.machine, &survey.job);
    let generator = Generator::new(machine, unsliced.chain(), &wanted, job).map_err(|error| study.reject(error))?;
    for note in &generator.notes {
        host.warn(note);
    }
    let header = &generator.header;
    let (mut outlook, budget, time) = match (request.outlook_of(header)?, request.budget) {
        (Some(outlook), None) => (outlook, None, header.time),
        (outlook, seconds) => {
            let purchase = Purchase::new(&generator, &survey, &request.claim, seconds.unwrap_or_default(), outlook);
            let Purchase { outlook, budget, time } = purchase.map_err(|error| error.within(&study))?;
            (outlook, Some(budget), time)
        }
    };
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
    outlook.about = header.through.as_ref().map(|through| format!("uses that pass through {}", through.name));
    outlook = with_usage(outlook, &generator, &analysis)?;
    for grouping in &request.by {
        for (about, mark) in parts(*grouping, machine, &analysis) {
            outlook.add_part(about, usage.of_mark(mark).occurrence.unwrap_or_default());
        }
    }
    let own_choices = places_of(&unsliced.own_choices(&generator, usage.mean.estimate(), job), &study);
    let mut assumptions = header.statements(time.is_some(), own_choices.is_some());
    assumptions.retain(|it| outlook.strata.as_ref().is_none_or(|strata| !strata.assumptions.contains(it)));
    let condition = header.condition.clone();
    Ok(Answer { outlook, condition, mtbf: request.mtbf, time, budget, assumptions, own_choices })
}

fn with_usage(outlook: Outlook, generator: &Generator, analysis: &Analysis) -> Result<Outlook, Error> {
    let Some(strata) = &generator.header.strata else { return Ok(outlook.with_usage(analysis)) };
    let mut source = generator.test_source()?;
    let mut certain = Vec::new();
    for (mass, number) in strata.masses.iter().zip(1..) {
        let test = source.test(number)?;
        certain.push(CertainTest {
            mass: *mass,
            steps: test.steps.len(),
            cost: test.cost(),
            requirements: test.requirements,
        });
    }
    Ok(outlook.with_strata(analysis, &certain, generator.tests, strata.assumes.statements()))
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
        let subject =
            Subject { uses: self.outlook.about.as_deref().unwrap_or("uses"), condition: self.condition.as_ref() };
        let claim = match self.mtbf {
            Some(mtbf) => subject.mtbf(&format!("at least {}", time_span_down(mtbf))),
            None => subject.succeed(&format!("at least {}", self.outlook.reliability)),
        };
        let buys = self.budget.as_ref().map_or(String::new(), |budget| budget.buys() + " ");
        text.say(buys + &sentences::plan_for(&self.outlook, &claim));
        if let Some(budget) = &self.budget {
            text.say_apart(budget.risk(self.outlook.tests));
        }
        let mut basis = subject.basis();
        if let Some(time) = self.time {
            basis.push(subject.in_hours(time));
            basis.push(match self.budget.as_ref().and_then(Budget::hours) {
                Some(hours) => format!("The plan then shows that {}.", subject.mtbf(&hours)),
                None => format!("So the plan is for a reliability of {}.", self.outlook.reliability),
            });
        }
        if !basis.is_empty() {
            text.say_apart(basis.join(" "));
        }
        if !self.assumptions.is_empty() {
            text.say_apart(assuming(&self.assumptions));
        }
        if let Some(sentence) = sentences::chance_to_pass(&self.outlook) {
            let scope =
                if self.condition.is_some() { " That counts every failure of the uses that are drawn." } else { "" };
            text.say_apart(sentence + scope);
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
        if self.outlook.about.is_none() && self.condition.is_none() && !missed.is_empty() {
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
