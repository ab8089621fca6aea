//! `usecast learn`.

mod first;
mod learned;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use jiff::tz::Offset;

use super::console::{Console, Failure};
use super::options::{ModelOptions, refuse_overwrite};
use super::{Outcome, Status};
use crate::base::diagnostic::Diagnostic;
use crate::base::display::list;
use crate::base::{files, number};
use crate::learn::log::{DateOrder, Format, Log, Reading, Renaming, TimeUnit};
use crate::learn::{self, MAX_ORDER, Matching, Revision, Thresholds, UnloggedSteps};
use crate::machine::Machine;
use crate::overwrite::{Overwrite, Successor};
use crate::stats::Probability;
use crate::study::Study;
use crate::syntax::tidy_name;

#[derive(clap::Args)]
#[command(
    override_usage = "usecast learn [OPTIONS] [MODEL] <LOG>...",
    after_help = "Examples:\n  usecast learn atm.usage sessions.csv -o atm.usage\n  \
    usecast learn atm.usage last-week.csv --check\n  usecast learn access.log --group '/books/*' -o site.usage"
)]
pub struct Args {
    /// A .usage file whose weights to learn, and the logs. With logs alone, a first model is made
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// The model to write, which may be MODEL itself [default: nothing is written]
    #[arg(short, long, value_name = "MODEL")]
    output: Option<PathBuf>,
    #[command(flatten)]
    overwrite: Overwrite,
    /// Put the weights into a profile of this name, and keep the model's own
    #[arg(long, value_name = "NAME")]
    as_profile: Option<String>,
    /// Change nothing, and exit with status 1 if usage has drifted from the model
    #[arg(long, conflicts_with_all = ["output", "as_profile"])]
    check: bool,
    /// How many events a state of a first model remembers [default: 1]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(1..=MAX_ORDER as i64))]
    order: Option<u8>,
    /// Print one JSON document, with every row
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    logs: LogOptions,
    #[command(flatten)]
    replay: ReplayOptions,
    #[command(flatten)]
    options: ModelOptions,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Logs")]
struct LogOptions {
    /// The format [default: by the content; `sequences` must be named]
    #[arg(long, value_name = "F", ignore_case = true)]
    format: Option<Format>,
    /// The column or key that tells sessions apart; in an access log, the number of the client's field
    #[arg(long, value_name = "NAME")]
    case: Option<String>,
    /// The column or key that says what happened
    #[arg(long, value_name = "NAME")]
    activity: Option<String>,
    /// The column or key that orders the events of a session
    #[arg(long, value_name = "NAME")]
    time: Option<String>,
    /// The column or key that names each session's profile
    #[arg(long, value_name = "NAME")]
    profile_column: Option<String>,
    /// How to read 01/02/03, where no other date tells
    #[arg(long, value_name = "ORDER")]
    dates: Option<DateOrder>,
    /// How times are written, as for strftime
    #[arg(long, value_name = "FORMAT")]
    time_format: Option<String>,
    /// What times count that are plain numbers, where they do not tell
    #[arg(long, value_name = "UNIT", conflicts_with = "time_format")]
    time_unit: Option<TimeUnit>,
    /// The offset of the times that have none, such as +01:00, where others have one
    #[arg(long, value_name = "OFFSET", value_parser = offset, allow_hyphen_values = true)]
    utc_offset: Option<Offset>,
    /// The pause that ends a session, such as 90s, 20min or 2h [default: 30min in an access log]
    #[arg(long, value_name = "TIME", value_parser = seconds)]
    idle: Option<f64>,
    /// A table of `event` and `step` that renames events; `*` stands for any text
    #[arg(long, value_name = "FILE", alias = "mapping")]
    map: Option<PathBuf>,
    /// Make one activity of all that fit, as in '/books/*'; may be repeated
    #[arg(long, value_name = "[NAME=]PATTERN")]
    group: Vec<String>,
    /// Leave out the events that fit; may be repeated
    #[arg(long, value_name = "PATTERN")]
    ignore: Vec<String>,
    /// Keep assets, robots, and events whose lifecycle is not `complete`
    #[arg(long)]
    keep_all: bool,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Weights")]
struct ReplayOptions {
    /// An actor or a step that the log does not record; may be repeated
    #[arg(long, value_name = "NAME")]
    hide: Vec<String>,
    /// Take every step that the log never shows as not recorded
    #[arg(long)]
    hide_unseen: bool,
    /// Take an actor that the log never shows as idle, not as unrecorded
    #[arg(long, conflicts_with = "hide_unseen")]
    all_recorded: bool,
    /// Pass over events that match no step
    #[arg(long)]
    skip_unknown: bool,
    /// The confidence of the intervals
    #[arg(long, value_name = "C", default_value = "95%")]
    confidence: Probability,
    /// Leave a weight as it is if its choice was met less often
    #[arg(long, value_name = "N", default_value_t = Thresholds::default().min_visits as u32)]
    min_visits: u32,
    /// The relative change of a weight that --check lets pass
    #[arg(long, value_name = "P", default_value = "5%", value_parser = share)]
    tolerance: f64,
    /// The share of unexplained sessions that --check lets pass
    #[arg(long, value_name = "P", default_value = "1%", value_parser = share)]
    max_unexplained: f64,
}

fn seconds(text: &str) -> Result<f64, String> {
    let span = text.parse::<jiff::SignedDuration>().ok().filter(jiff::SignedDuration::is_positive);
    span.map(|span| span.as_secs_f64()).ok_or("write a time with its unit, such as 90s, 20min or 2h".into())
}

fn offset(text: &str) -> Result<Offset, String> {
    let parts = jiff::fmt::strtime::parse("%:z", text).ok();
    parts.and_then(|parts| parts.offset()).ok_or("write hours and minutes with a sign, such as +01:00 or -05:00".into())
}

fn share(text: &str) -> Result<f64, String> {
    let share = number::parse(text).map(|share| number::to_f64(&share)).filter(|share| (0.0..=1.0).contains(share));
    share.ok_or("write a share from 0 to 100%, such as 0.02 or 2%".into())
}

fn is_model(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("usage"))
}

impl LogOptions {
    fn reading(&self) -> Result<Reading, Failure> {
        if self.idle.is_some() && self.time_unit == Some(TimeUnit::Position) {
            return Err(Failure::new("--idle measures pauses, and positions have none"));
        }
        let mut renaming = Renaming::default();
        self.ignore.iter().for_each(|pattern| renaming.ignore(pattern));
        self.map.iter().try_for_each(|path| renaming.map(path))?;
        self.group.iter().for_each(|group| renaming.group(group));
        Ok(Reading {
            format: self.format,
            case: self.case.clone(),
            activity: self.activity.clone(),
            time: self.time.clone(),
            profile: self.profile_column.clone(),
            dates: self.dates,
            time_format: self.time_format.clone(),
            time_unit: self.time_unit,
            utc_offset: self.utc_offset,
            idle: self.idle,
            keep_all: self.keep_all,
            renaming,
        })
    }
}

impl Args {
    pub fn run(self, console: &Console) -> Outcome {
        let (models, logs): (Vec<_>, Vec<_>) = self.files.iter().cloned().partition(|path| is_model(path));
        let refuse =
            |message: &str| Err(Diagnostic::general(message).help("write `usecast learn MODEL.usage LOG…`").into());
        refuse_overwrite(self.output.as_deref(), logs.iter().chain(&self.logs.map).map(PathBuf::as_path))?;
        let ModelOptions { profile, product, settings, .. } = &self.options;
        let needs_model = self.check
            || [&self.as_profile, profile, product].iter().any(|option| option.is_some())
            || !(settings.is_empty() && self.replay.hide.is_empty());
        match &models[..] {
            _ if logs.is_empty() => refuse("there is no log to learn from"),
            [] if needs_model => refuse("these options need a model, and no file's name ends in .usage"),
            [] => first::run(&self, &logs, console),
            [_] if self.order.is_some() => refuse("--order shapes a first model, but a model is given"),
            [model] => {
                let study = self.options.study(model)?;
                self.weigh(&study, &logs, console).map_err(|failure| match failure {
                    // The revised model brings its own text.
                    Failure::Rejected(rejection) if rejection.summary.is_some() => rejection.into(),
                    other => other.within(&study),
                })
            }
            _ => refuse("weights are learned for one model at a time"),
        }
    }

    /// For --as-profile, one profile explains all sessions: the one of that name, or else the model's own params.
    fn machine(&self, study: &Study) -> Result<Machine, Failure> {
        let mut binding = self.options.binding();
        let Some(name) = &self.as_profile else { return Ok(study.machine(&binding)?) };
        let trial = Study::parse(&format!("actor A\nsession\nA: a\nend\nprofile {name}\nend\n"));
        if !trial.is_ok_and(|trial| trial.model.profiles.first().is_some_and(|read| read.name == tidy_name(name))) {
            let error = Diagnostic::general(format!("`{name}` cannot be a profile's name"));
            return Err(error.help("leave out colons, `//` and a closing percentage").into());
        }
        if study.model.profile(name).is_ok() && binding.profile.replace(name.clone()).is_some() {
            return Err(Failure::new(format!("the profile `{name}` exists, so it cannot start from --profile")));
        }
        let mut model = (*study.model).clone();
        model.profiles.iter_mut().for_each(|profile| profile.share = None);
        Ok(Machine::new(Arc::new(model), binding).map_err(|errors| study.reject(errors))?)
    }

    fn weigh(&self, study: &Study, logs: &[PathBuf], console: &Console) -> Outcome {
        refuse_overwrite(self.output.as_deref(), study.paths().skip(1))?;
        let (machine, job, options) = (self.machine(study)?, self.options.job(console), &self.replay);
        let reading = self.logs.reading()?;
        Matching::verify(&study.model, &reading.renaming.steps)?;
        let log = Log::read(logs, &reading, &console.progress)?;
        let unlogged =
            UnloggedSteps { named: options.hide.clone(), unseen: options.hide_unseen, nothing: options.all_recorded };
        let matching = Matching::new(&machine, &log, &unlogged, options.skip_unknown)?;
        let thresholds = Thresholds {
            confidence: options.confidence.value(),
            min_visits: options.min_visits.into(),
            tolerance: options.tolerance,
        };
        let learned = learn::learn(study, &machine, &log, &matching, &thresholds, &job)?;
        let mut written = Vec::new();
        if let Some(output) = &self.output {
            let revision = match &self.as_profile {
                Some(name) => {
                    Revision::as_profile(study, &learned.estimates, &tidy_name(name), machine.bound_profiles[0].profile)
                }
                None => Revision::in_place(study, &learned.estimates),
            };
            revision.verify(self.options.product.clone(), &job)?;
            written = write_all(revision.files(output), study, self.overwrite)?;
        }
        let report = learned::Report { study, log: &log, matching: &matching, learned: &learned, options };
        let drift = report.drift();
        if self.json {
            console.json(&report.json(&written))?;
        } else {
            report.print(self.check, console)?;
            console.say(match (&drift[..], &written[..]) {
                ([], _) if self.check => "\nNo drift: the log agrees with the model.".into(),
                _ if self.check => format!("\nUsage has drifted: {}.", list(&drift, "and")),
                (_, []) => "\nNothing was written; -o MODEL writes the new weights.".into(),
                _ => format!("\nWrote {}.", list(written.iter().map(|path| path.display()), "and")),
            })?;
        }
        Ok(if self.check && !drift.is_empty() { Status::Negative } else { Status::Done })
    }
}

/// No file takes its name before all are written.
fn write_all(texts: Vec<(PathBuf, String)>, study: &Study, overwrite: Overwrite) -> Result<Vec<PathBuf>, Failure> {
    use std::io::Write;
    let in_place = study.paths().next() == Some(&texts[0].0);
    let mut drafts = Vec::new();
    for (path, text) in &texts {
        refuse_overwrite(Some(path), study.paths().filter(|_| !in_place))?;
        // In place, the model's own text is kept, with the new weights in it.
        if !in_place {
            overwrite.check(path, Successor::Text(text))?;
        }
        let mut draft = files::Draft::create(path).map_err(Failure::file("write", path))?;
        draft.write_all(text.as_bytes()).map_err(Failure::file("write", path))?;
        drafts.push((draft, path));
    }
    drafts.into_iter().try_for_each(|(draft, path)| draft.commit().map_err(Failure::file("write", path)))?;
    Ok(texts.into_iter().map(|(path, _)| path).collect())
}

/// A table for the terminal keeps to its first rows.
fn shortened(mut table: crate::report::Table, rows: usize) -> crate::report::Table {
    if table.rows.len() > rows {
        let more = crate::base::display::count((table.rows.len() - rows) as u64);
        table.note = format!("… and {more} more; --json has them all.\n{}", table.note);
        table.rows.truncate(rows);
    }
    table
}
