//! How logs are read, and how they are replayed on a model.

use std::path::PathBuf;

use jiff::SignedDuration;
use jiff::tz::Offset;

use crate::base::number;
use crate::commands::Error;
use crate::commands::options::CONFIDENCE;
use crate::learn::Thresholds;
use crate::learn::log::{DateOrder, Format, ReadOptions, Renaming, TimeUnit};
use crate::run::BaseUrl;
use crate::stats::Probability;

#[derive(clap::Args, Clone, Debug)]
#[command(next_help_heading = "Logs")]
pub struct LogOptions {
    /// The format [default: by the content; `sequences` must be named]
    #[arg(long, value_name = "F", ignore_case = true)]
    pub format: Option<Format>,
    /// The column or key that tells sessions apart; in an access log, the number of the client's field
    #[arg(long, value_name = "NAME")]
    pub case: Option<String>,
    /// The column or key that says what happened
    #[arg(long, value_name = "NAME")]
    pub activity: Option<String>,
    /// The column or key that orders the events of a session
    #[arg(long, value_name = "NAME")]
    pub time: Option<String>,
    /// The column or key that names each session's profile
    #[arg(long, value_name = "NAME")]
    pub profile_column: Option<String>,
    /// How to read 01/02/03, where no other date tells
    #[arg(long, value_name = "ORDER")]
    pub dates: Option<DateOrder>,
    /// How times are written, as for strftime
    #[arg(long, value_name = "FORMAT")]
    pub time_format: Option<String>,
    /// What times count that are plain numbers, where they do not tell
    #[arg(long, value_name = "UNIT", conflicts_with = "time_format")]
    pub time_unit: Option<TimeUnit>,
    /// The offset of the times that have none, such as +01:00, where others have one
    #[arg(long, value_name = "OFFSET", value_parser = offset, allow_hyphen_values = true)]
    pub utc_offset: Option<Offset>,
    /// The pause that ends a session, such as 90s, 20min or 2h [default: 30min in an access log]
    #[arg(long, value_name = "TIME", value_parser = pause)]
    pub idle: Option<f64>,
    /// The file that says what each step is in HTTP, by which an access log is read
    #[arg(long, value_name = "BINDINGS", conflicts_with_all = ["map", "group", "activity", "time", "profile_column"])]
    pub http: Option<PathBuf>,
    /// The URL whose path stands before those of --http. Nothing is sent [default: the path that fits the log]
    #[arg(long, value_name = "URL", requires = "http")]
    pub base_url: Option<BaseUrl>,
    /// A table of `event` and `step` that renames events; `*` stands for any text
    #[arg(long, value_name = "FILE", alias = "mapping")]
    pub map: Option<PathBuf>,
    /// Make one activity of all that fit, as in '/books/*'; may be repeated
    #[arg(long, value_name = "[NAME=]PATTERN")]
    pub group: Vec<String>,
    /// Leave out the events that fit; may be repeated
    #[arg(long, value_name = "PATTERN")]
    pub ignore: Vec<String>,
    /// Keep assets, robots, and events whose lifecycle is not `complete`
    #[arg(long)]
    pub keep_all: bool,
}

#[derive(clap::Args, Clone, Debug)]
#[command(next_help_heading = "Weights")]
pub struct ReplayOptions {
    /// An actor or a step that the log does not record; may be repeated
    #[arg(long, value_name = "NAME")]
    pub hide: Vec<String>,
    /// Take every step that the log never shows as not recorded
    #[arg(long)]
    pub hide_unseen: bool,
    /// Take an actor that the log never shows as idle, not as unrecorded; with --http, take the log as one of tests
    #[arg(long, conflicts_with = "hide_unseen")]
    pub all_recorded: bool,
    /// Pass over events that match no step
    #[arg(long)]
    pub skip_unknown: bool,
    /// The confidence of the intervals
    #[arg(long, value_name = "C", default_value = CONFIDENCE)]
    pub confidence: Probability,
    /// Leave a weight as it is if its choice was met less often
    #[arg(long, value_name = "N", default_value_t = Thresholds::default().min_visits as u32)]
    pub min_visits: u32,
    /// The relative change of a weight that --check lets pass
    #[arg(long, value_name = "P", default_value = "5%", value_parser = share)]
    pub tolerance: f64,
    /// The share of unexplained sessions that --check lets pass
    #[arg(long, value_name = "P", default_value = "1%", value_parser = share)]
    pub max_unexplained: f64,
}

fn pause(text: &str) -> Result<f64, &'static str> {
    match text.parse::<SignedDuration>() {
        Ok(pause) if pause.is_positive() => Ok(pause.as_secs_f64()),
        _ => Err("write a time with its unit, such as 90s, 20min or 2h"),
    }
}

fn offset(text: &str) -> Result<Offset, &'static str> {
    let parts = jiff::fmt::strtime::parse("%:z", text).ok();
    parts.and_then(|parts| parts.offset()).ok_or("write hours and minutes with a sign, such as +01:00 or -05:00")
}

fn share(text: &str) -> Result<f64, &'static str> {
    let share = number::parse(text).map(|share| number::to_f64(&share));
    share.filter(|share| (0.0..=1.0).contains(share)).ok_or("write a share from 0 to 100%, such as 0.02 or 2%")
}

impl LogOptions {
    pub(super) fn reading(&self, keeps_gaps: bool) -> Result<ReadOptions, Error> {
        if self.idle.is_some() && self.time_unit == Some(TimeUnit::Position) {
            return Err(Error::new("--idle measures pauses, and positions have none"));
        }
        if self.http.is_some() && self.format.is_some_and(|format| format != Format::Access) {
            return Err(Error::with_help("--http reads access logs alone", "leave out --format, or use --map"));
        }
        let mut renaming = Renaming::default();
        for pattern in &self.ignore {
            renaming.ignore(pattern);
        }
        if let Some(path) = &self.map {
            renaming.map(path)?;
        }
        for group in &self.group {
            renaming.group(group);
        }
        Ok(ReadOptions {
            format: self.format.or(self.http.as_ref().map(|_| Format::Access)),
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
            keeps_gaps,
            renaming,
            routes: None,
        })
    }
}
