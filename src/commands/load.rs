//! `load`: the workloads as a load test, or the traffic to expect of them.

use std::path::PathBuf;
use std::time::Duration;

use serde::Serialize;

use super::options::{CONFIDENCE, EstimateOptions, ModelOptions, seconds, uses};
use super::run::{TIMEOUT, refuse_credentials, timeout};
use super::{Error, Host, Outcome, with_threads};
use crate::analysis::Estimated;
use crate::base::display::time_span;
use crate::base::number::{self, Number};
use crate::estimate::Method;
use crate::load::{Engine, Forecast, Plan, Scale, Script, Target, write_script};
use crate::overwrite::Overwrite;
use crate::report::{Message, Text, forecast, sentences};
use crate::run::BaseUrl;
use crate::stats::Probability;

#[derive(clap::Args, Clone, Debug)]
pub struct Request {
    /// The .usage file
    pub model: PathBuf,
    /// The engine to write a script for [default: print the traffic to expect]
    #[arg(long, value_name = "F", ignore_case = true, requires = "output")]
    pub format: Option<Engine>,
    /// The folder of the script and its step definitions
    #[arg(short, long, value_name = "DIR", requires = "format")]
    pub output: Option<PathBuf>,
    /// In place of step definitions, the file that says what each step is in HTTP
    #[arg(long, value_name = "BINDINGS", requires_all = ["base_url", "format"])]
    pub http: Option<PathBuf>,
    /// Where the service of --http is. No request goes to another origin
    #[arg(long, value_name = "URL", requires = "http")]
    pub base_url: Option<BaseUrl>,
    /// How long a response may take, beyond any timer [default: 30s]
    #[arg(long, value_name = "TIME", value_parser = timeout, requires = "http")]
    pub timeout: Option<Duration>,
    #[command(flatten)]
    pub overwrite: Overwrite,
    #[command(flatten)]
    pub scale: ScaleOptions,
    /// The seed of the users' draws [default: one is drawn and printed]
    #[arg(long, value_name = "S", requires = "format")]
    pub seed: Option<u64>,
    /// What an execution with its set-up is expected to take, such as 200ms
    #[arg(long, value_name = "T", default_value = "0s", value_parser = seconds, conflicts_with = "format")]
    pub response_time: f64,
    /// The confidence at which `arbitrate` is to show each limit
    #[arg(long, value_name = "C", default_value = CONFIDENCE)]
    pub confidence: Probability,
    #[command(flatten)]
    pub options: ModelOptions,
    #[command(flatten)]
    pub estimates: RoundOptions,
}

#[derive(clap::Args, Clone, Debug, Default)]
#[command(next_help_heading = "Estimates")]
pub struct RoundOptions {
    /// Refuse a workload whose chain does not fit, and estimate nothing
    #[arg(long, conflicts_with = "uses")]
    pub exact: bool,
    /// How many rounds an estimate simulates [default: enough to give their mean length to 0.5%, within seconds]
    #[arg(long, value_name = "N", value_parser = uses)]
    pub uses: Option<u64>,
}

impl RoundOptions {
    pub(super) fn method(&self) -> Method {
        EstimateOptions { exact: self.exact, uses: self.uses, ..EstimateOptions::default() }.method()
    }
}

#[derive(clap::Args, Clone, Debug, Default)]
pub struct ScaleOptions {
    /// For a rehearsal: this part of the users, such as 0.1, 10% or 1/10
    #[arg(long, value_name = "PART", value_parser = Scale::factor)]
    pub scale: Option<Number>,
    /// For a rehearsal: this part of the duration, ramp-up, start delay and think time
    #[arg(long, value_name = "PART", value_parser = Scale::factor)]
    pub time_scale: Option<Number>,
}

impl ScaleOptions {
    pub(super) fn given(&self) -> Option<Scale> {
        if self.scale.is_none() && self.time_scale.is_none() {
            return None;
        }
        Some(Scale { users: self.scale.unwrap_or(Number::ONE), time: self.time_scale.unwrap_or(Number::ONE) })
    }
}

#[derive(Serialize)]
pub struct Answer {
    pub scale: f64,
    pub time_scale: f64,
    pub response_time: f64,
    pub confidence: Probability,
    pub workloads: Vec<Forecast>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub estimated: Option<Estimated>,
    #[serde(skip)]
    rehearsal: Option<String>,
    /// What there is to say of the script, if one was written.
    #[serde(skip)]
    script_notes: Option<Vec<String>>,
}

pub fn load(request: &Request, host: &mut dyn Host) -> Result<Answer, Error> {
    with_threads(|| {
        let Request { options, confidence, response_time, .. } = request;
        let study = options.study(&request.model, host)?;
        let job = options.job(host);
        let plan = Plan::new(request.estimates.method(), &study, &options.binding(), &job)?;
        let scale = request.scale.given().unwrap_or(Scale::FULL);
        let workloads: Vec<_> =
            plan.loads.iter().map(|load| Forecast::new(load, &scale, *response_time, confidence)).collect();
        for warning in workloads.iter().flat_map(|workload| forecast::too_small(workload, confidence)) {
            host.warn(warning);
        }
        for note in workloads.iter().filter_map(forecast::unchecked) {
            host.note(note);
        }
        let mut script_notes = None;
        if let (Some(engine), Some(folder)) = (request.format, &request.output) {
            let seed = request.seed.unwrap_or_else(|| rand::random::<u32>().into());
            let target = target(request, &plan, engine, host)?;
            let script = Script { engine, target: target.as_ref(), scale: &scale, seed };
            let written = write_script(&plan, &script, &job, folder, request.overwrite);
            let mut notes = written.map_err(|error| study.reject(error))?;
            if request.seed.is_none() {
                notes.insert(0, format!("seed {seed}"));
            }
            script_notes = Some(notes);
        }
        Ok(Answer {
            scale: number::to_f64(&scale.users),
            time_scale: number::to_f64(&scale.time),
            response_time: *response_time,
            confidence: confidence.clone(),
            estimated: Estimated::weakest(workloads.iter().map(|workload| workload.estimated)),
            workloads,
            rehearsal: forecast::rehearsal(&scale),
            script_notes,
        })
    })
}

fn target(request: &Request, plan: &Plan, engine: Engine, host: &mut dyn Host) -> Result<Option<Target>, Error> {
    let Some((path, base)) = request.http.as_ref().zip(request.base_url.as_ref()) else { return Ok(None) };
    refuse_credentials(base)?;
    let target = Target::new(plan, path, base, request.timeout.unwrap_or(TIMEOUT), engine)?;
    for warning in &target.warnings {
        host.warn(warning);
    }
    Ok(Some(target))
}

impl Outcome for Answer {
    fn text(&self) -> Text {
        let mut text = Text::default();
        if let Some(notes) = &self.script_notes {
            for note in self.rehearsal.iter().chain(notes) {
                text.message(Message::Status(note.clone()));
            }
            return text;
        }
        if let Some(rehearsal) = &self.rehearsal {
            text.say(format!("{rehearsal}\n"));
        }
        for workload in &self.workloads {
            text.say(forecast::sentence(workload));
            text.table(forecast::rates(workload));
            text.table(forecast::needs(workload, &self.confidence));
            text.verbatim("");
        }
        if let Some(estimated) = self.estimated {
            text.say(sentences::estimates(estimated));
        }
        let time = time_span(self.response_time);
        text.say(format!("This takes each execution to last {time} (--response-time). A slower system gets fewer."));
        text
    }
}
