//! `usecast arbitrate`.

use std::path::{Path, PathBuf};

use super::console::{Console, Failure};
use super::load::{CONFIDENCE, ScaleOptions, seconds};
use super::options::{ModelOptions, refuse_overwrite};
use super::report::ReportFolder;
use super::{Outcome, Status};
use crate::load::{self, Arbitration, Plan, Terms};
use crate::overwrite::Overwrite;
use crate::report::load::{checks, failures, load_sentence, page, verdict_sentence};
use crate::stats::Probability;
use crate::suite::Verdict;

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  usecast arbitrate bookstore.usage records/*.jsonl -o report\n  \
    usecast arbitrate bookstore.usage results.jtl --json\n\nExit status: 0 pass, 1 any other verdict, 2 bad input.")]
pub struct Args {
    /// The .usage file
    model: PathBuf,
    /// The records of a load script, k6's CSV or JSON, or JMeter's JTL; or a folder of them
    #[arg(required = true)]
    results: Vec<PathBuf>,
    /// Also write the findings as a page, into this folder
    #[arg(short, long, value_name = "DIR")]
    output: Option<PathBuf>,
    #[command(flatten)]
    overwrite: Overwrite,
    #[command(flatten)]
    scale: ScaleOptions,
    /// The confidence at which each limit must be shown
    #[arg(long, value_name = "C", default_value = CONFIDENCE)]
    confidence: Probability,
    /// What a set-up may take, and is taken to where the results do not time it [default: up to 1s]
    #[arg(long, value_name = "T", value_parser = seconds)]
    setup_time: Option<f64>,
    /// JMeter stamped each sample with its end (sampleresult.timestamp.start=false)
    #[arg(long)]
    stamps_at_end: bool,
    /// Print one JSON document in place of the text
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    options: ModelOptions,
}

impl Args {
    pub fn run(self, console: &Console) -> Outcome {
        let Args { model, results, output, json, options, .. } = &self;
        let output = output.as_ref().map(|path| ReportFolder { path, overwrite: self.overwrite, inputs: results });
        let terms = Terms {
            scale: self.scale.given(),
            confidence: self.confidence.clone(),
            setup_time: self.setup_time,
            stamps_at_end: self.stamps_at_end,
        };
        let arbitration = judge(model, results, output.as_ref(), &terms, options, console)?;
        if *json {
            console.json(&arbitration)?;
        } else {
            tell(&arbitration, output.as_ref(), console)?;
        }
        Ok(status(&arbitration))
    }
}

/// What `report --load` does.
pub fn report(
    model: &Path,
    results: &[PathBuf],
    output: &ReportFolder,
    confidence: Option<Probability>,
    options: &ModelOptions,
    console: &Console,
) -> Outcome {
    let confidence =
        confidence.map_or_else(|| CONFIDENCE.parse(), Ok).map_err(|error| Failure::new(error.to_string()))?;
    let terms = Terms { scale: None, confidence, setup_time: None, stamps_at_end: false };
    let arbitration = judge(model, results, Some(output), &terms, options, console)?;
    tell(&arbitration, Some(output), console)?;
    Ok(status(&arbitration))
}

fn status(arbitration: &Arbitration) -> Status {
    if arbitration.verdict == Verdict::Pass { Status::Done } else { Status::Negative }
}

fn judge(
    model: &Path,
    results: &[PathBuf],
    output: Option<&ReportFolder>,
    terms: &Terms,
    options: &ModelOptions,
    console: &Console,
) -> Result<Arbitration, Failure> {
    let (study, job) = (options.study(model)?, options.job(console));
    let plan = Plan::new(&study, &options.binding(), &job)?;
    // The page would be taken for results the next time.
    refuse_overwrite(output.map(|output| output.path), results.iter().map(PathBuf::as_path))?;
    let results = results.iter().map(|path| files_in(path)).collect::<Result<Vec<_>, _>>()?.concat();
    let arbitration = load::arbitrate(&plan, &results, terms, &job)?;
    if let Some(output) = output {
        output.publish(&page(&plan, &arbitration)?, |_| Ok(()))?;
    }
    Ok(arbitration)
}

/// A file, or those in a folder that are not hidden.
fn files_in(path: &Path) -> Result<Vec<PathBuf>, Failure> {
    if !path.is_dir() {
        return Ok(vec![path.into()]);
    }
    let entries = std::fs::read_dir(path).and_then(Iterator::collect::<Result<Vec<_>, _>>);
    let entries = entries.map_err(Failure::file("read", path))?.into_iter();
    let visible = entries.filter(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."));
    let mut files: Vec<_> = visible.map(|entry| entry.path()).filter(|file| file.is_file()).collect();
    files.sort();
    if files.is_empty() {
        Err(Failure::new(format!("the folder `{}` has no files", path.display())))
    } else {
        Ok(files)
    }
}

fn tell(arbitration: &Arbitration, output: Option<&ReportFolder>, console: &Console) -> Result<(), Failure> {
    for ruling in &arbitration.workloads {
        console.say(format!("{}: {}. {}", ruling.name, ruling.verdict.name(), load_sentence(ruling)))?;
        ruling.reasons.iter().try_for_each(|reason| console.say(format!("Why: {reason}.")))?;
        ruling.notes.iter().try_for_each(|note| console.say(format!("Note: {note}.")))?;
        console.table(&checks(ruling, &arbitration.confidence))?;
        console.table(&failures(ruling))?;
        console.print("")?;
    }
    arbitration.notes.iter().try_for_each(|note| console.say(format!("Note: {note}.\n")))?;
    console.say(format!("Verdict: {}. {}", arbitration.verdict.name(), verdict_sentence(arbitration)))?;
    output.into_iter().try_for_each(|folder| console.print(format!("The report is {}", folder.index().display())))
}
