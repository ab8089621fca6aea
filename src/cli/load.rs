//! `usecast load`.

use std::path::PathBuf;

use super::console::Console;
use super::options::ModelOptions;
use super::{Outcome, Status};
use crate::base::display::time_span;
use crate::base::number::{self, Number};
use crate::load::{Engine, Forecast, Plan, Scale, write_script};
use crate::overwrite::Overwrite;
use crate::report::load::{forecast_sentence, needs, rates, rehearsal_sentence, too_small};
use crate::stats::Probability;

pub const CONFIDENCE: &str = "95%";

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  usecast load bookstore.usage\n  \
    usecast load bookstore.usage --format k6 -o load --scale 2% --time-scale 1/60")]
pub struct Args {
    /// The .usage file
    model: PathBuf,
    /// The engine to write a script for [default: print the traffic to expect]
    #[arg(long, value_name = "F", ignore_case = true, requires = "output")]
    format: Option<Engine>,
    /// The folder of the script and its step definitions
    #[arg(short, long, value_name = "DIR", requires = "format")]
    output: Option<PathBuf>,
    #[command(flatten)]
    overwrite: Overwrite,
    #[command(flatten)]
    scale: ScaleOptions,
    /// The seed of the users' draws [default: one is drawn and printed]
    #[arg(long, value_name = "S", requires = "format")]
    seed: Option<u64>,
    /// What an execution with its set-up is expected to take, such as 200ms
    #[arg(long, value_name = "T", default_value = "0s", value_parser = seconds, conflicts_with = "format")]
    response_time: f64,
    /// The confidence at which `arbitrate` is to show each limit
    #[arg(long, value_name = "C", default_value = CONFIDENCE)]
    confidence: Probability,
    /// Print one JSON document in place of the text
    #[arg(long, conflicts_with = "format")]
    json: bool,
    #[command(flatten)]
    options: ModelOptions,
}

#[derive(clap::Args)]
pub struct ScaleOptions {
    /// For a rehearsal: this part of the users, such as 0.1, 10% or 1/10
    #[arg(long, value_name = "PART", value_parser = Scale::factor)]
    scale: Option<Number>,
    /// For a rehearsal: this part of the duration, ramp-up, start delay and think time
    #[arg(long, value_name = "PART", value_parser = Scale::factor)]
    time_scale: Option<Number>,
}

impl ScaleOptions {
    pub fn given(&self) -> Option<Scale> {
        let [users, time] = [self.scale, self.time_scale].map(|factor| factor.unwrap_or(Number::ONE));
        self.scale.or(self.time_scale).map(|_| Scale { users, time })
    }
}

pub fn seconds(text: &str) -> Result<f64, String> {
    let read =
        |(unit, seconds): (&str, f64)| Some(number::to_f64(&number::parse(text.strip_suffix(unit)?.trim())?) * seconds);
    let time = [("ms", 0.001), ("s", 1.0), ("min", 60.0), ("h", 3600.0)].into_iter().find_map(read);
    time.filter(|time| *time >= 0.0).ok_or_else(|| "write a time with its unit, such as 250ms or 2s".into())
}

impl Args {
    pub fn run(self, console: &Console) -> Outcome {
        let study = self.options.study(&self.model)?;
        let plan = Plan::new(&study, &self.options.binding(), &self.options.job(console))?;
        let scale = self.scale.given().unwrap_or(Scale::FULL);
        let forecast = |load| Forecast::new(load, &scale, self.response_time, &self.confidence);
        let workloads: Vec<_> = plan.loads.iter().map(forecast).collect();
        let warnings: Vec<_> = workloads.iter().flat_map(|forecast| too_small(forecast, &self.confidence)).collect();
        for warning in warnings {
            console.remark("warning", warning);
        }
        if let Some((engine, folder)) = self.format.zip(self.output) {
            let seed = self.seed.unwrap_or_else(|| rand::random::<u32>().into());
            let notes = write_script(&plan, engine, &scale, seed, self.options.max_steps, &folder, self.overwrite);
            let notes = notes.map_err(|error| study.reject([error]))?;
            console.hide_progress();
            let seed = self.seed.is_none().then(|| format!("seed {seed}"));
            rehearsal_sentence(&scale).into_iter().chain(seed).chain(notes).for_each(|note| console.tell(note));
            return Ok(Status::Done);
        }
        if self.json {
            console.json(&serde_json::json!({
                "scale": number::to_f64(&scale.users),
                "time_scale": number::to_f64(&scale.time),
                "response_time": self.response_time,
                "confidence": self.confidence,
                "workloads": workloads,
            }))?;
            return Ok(Status::Done);
        }
        rehearsal_sentence(&scale).into_iter().try_for_each(|sentence| console.say(sentence + "\n"))?;
        for forecast in &workloads {
            console.say(forecast_sentence(forecast))?;
            console.table(&rates(forecast))?;
            console.table(&needs(forecast, &self.confidence))?;
            console.print("")?;
        }
        let time = time_span(self.response_time);
        console
            .say(format!("This takes each execution to last {time} (--response-time). A slower system gets fewer."))?;
        Ok(Status::Done)
    }
}
