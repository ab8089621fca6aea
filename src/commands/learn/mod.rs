//! `learn`: the weights of a model from logs, or a first model where there is none.

mod first_model;
mod options;
mod weights;

use std::path::PathBuf;

pub use first_model::FirstModelAnswer;
pub use options::{LogOptions, ReplayOptions};
use serde::Serialize;
pub use weights::WeightsAnswer;

use super::options::{ModelOptions, refuse_overwrite};
use super::{Error, Host, Outcome, Status, with_threads};
use crate::base::job::Progress;
use crate::learn::MAX_ORDER;
use crate::learn::log::{Log, ReadOptions};
use crate::overwrite::Overwrite;
use crate::report::Text;
use crate::study::is_model_file;

#[derive(clap::Args, Clone, Debug)]
pub struct Request {
    /// A .usage file whose weights to learn, and the logs. With logs alone, a first model is made
    #[arg(required = true, value_name = "FILE")]
    pub files: Vec<PathBuf>,
    /// The model to write, which may be MODEL itself [default: nothing is written]
    #[arg(short, long, value_name = "MODEL")]
    pub output: Option<PathBuf>,
    #[command(flatten)]
    pub overwrite: Overwrite,
    /// Put the weights into a profile of this name, and keep the model's own
    #[arg(long, value_name = "NAME")]
    pub as_profile: Option<String>,
    /// Change nothing, and exit with status 1 if usage has drifted from the model
    #[arg(long, conflicts_with_all = ["output", "as_profile"])]
    pub check: bool,
    /// Give a `takes` to each step that has none, from the log's time stamps
    #[arg(long, conflicts_with = "check")]
    pub takes: bool,
    /// Leave each `takes` as it is, whatever the time stamps say
    #[arg(long, conflicts_with = "takes")]
    pub keep_takes: bool,
    /// How many events a state of a first model remembers [default: 1]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(1..=MAX_ORDER as i64))]
    pub order: Option<u8>,
    #[command(flatten)]
    pub logs: LogOptions,
    #[command(flatten)]
    pub replay: ReplayOptions,
    #[command(flatten)]
    pub options: ModelOptions,
}

#[derive(Serialize)]
#[serde(untagged)]
pub enum Answer {
    Weights(Box<WeightsAnswer>),
    FirstModel(Box<FirstModelAnswer>),
}

pub fn learn(request: &Request, host: &mut dyn Host) -> Result<Answer, Error> {
    with_threads(|| {
        let (models, logs): (Vec<_>, Vec<_>) = request.files.iter().cloned().partition(|path| is_model_file(path));
        refuse_overwrite(request.output.as_deref(), logs.iter().chain(&request.logs.map).chain(&request.logs.http))?;
        let needs_model = request.check
            || request.as_profile.is_some()
            || request.options.binds()
            || !request.replay.hide.is_empty()
            || request.logs.http.is_some();
        let refuse = |message: &str| Err(Error::with_help(message, "write `usecast learn MODEL.usage LOG…`"));
        match &models[..] {
            _ if logs.is_empty() => refuse("there is no log to learn from"),
            [] if needs_model => refuse("these options need a model, and no file's name ends in .usage"),
            [] => Ok(Answer::FirstModel(Box::new(first_model::learn(request, &logs, host)?))),
            [_] if request.order.is_some() => refuse("--order shapes a first model, but a model is given"),
            [model] => Ok(Answer::Weights(Box::new(weights::learn(request, model, &logs, host)?))),
            _ => refuse("weights are learned for one model at a time"),
        }
    })
}

impl Request {
    fn read(&self, logs: &[PathBuf], reading: &ReadOptions, progress: &Progress) -> Result<Log, Error> {
        let log = Log::read(logs, reading, progress)?;
        if self.takes && !log.has_times() {
            let help = "name the column of times with --time, and give --time-unit if they are plain numbers";
            return Err(Error::with_help("--takes needs the time between events, and the log has none", help));
        }
        Ok(log)
    }
}

impl Outcome for Answer {
    fn text(&self) -> Text {
        match self {
            Answer::Weights(answer) => answer.text(),
            Answer::FirstModel(answer) => answer.text(),
        }
    }

    fn status(&self) -> Status {
        match self {
            Answer::Weights(answer) => answer.status(),
            Answer::FirstModel(_) => Status::Done,
        }
    }
}
