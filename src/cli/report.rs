//! `usecast report`.

use std::path::{Path, PathBuf};

use super::options::{ClaimOptions, Compiled, ModelOptions, positive};
use super::{Console, Failure, Outcome, Status};
use crate::emit::{self, Destination, Format};
use crate::files::Folder;
use crate::report::{Page, Target, UsageReport};
use crate::stats::Probability;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  usecast report atm.usage --reliability 99.9% -o report")]
pub struct Args {
    /// The .usage file
    model: PathBuf,
    /// The folder to write
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    /// The part of all uses that must succeed [default: 99.9%]
    #[arg(long, value_name = "R")]
    reliability: Option<Probability>,
    #[command(flatten)]
    claim: ClaimOptions,
    /// How many scenarios the suite holds
    #[arg(long, value_name = "K", default_value_t = 20, value_parser = positive::<u16>)]
    most_likely: u16,
    /// The seed of their concrete data
    #[arg(long, value_name = "S", default_value_t = 0)]
    seed: u64,
    #[command(flatten)]
    options: ModelOptions,
}

impl Args {
    pub fn run(self, console: &Console) -> Outcome {
        let usual = "99.9%".parse().map_err(|error| Failure::new(format!("{error}")))?;
        let plan = self.claim.outlook(self.reliability.as_ref().unwrap_or(&usual))?;
        let study = self.options.study(&self.model)?;
        if self.options.product.is_none() && !study.model.family.variations.is_empty() {
            return super::family::report(&study, &plan, &self.model, &self.options, &self.output, console);
        }
        let Compiled { study, machine, chain, warnings, job } =
            &self.options.compile(study, &self.options.binding(), console)?;
        // The page is forwarded, so it names the model's file and not the folders above it.
        let arguments = self.options.arguments(Path::new(self.model.file_name().unwrap_or_default()));
        let target = Target { plan, scenarios: self.most_likely.into(), seed: self.seed, arguments };
        let report = UsageReport::new(study, machine, chain, warnings, target, job)?;
        publish(&report.page, &self.output, |folder| {
            [(Format::Jsonl, "suite.jsonl"), (Format::Utp, "suite.uml")].into_iter().try_for_each(|(format, name)| {
                let mut emitter = emit::open(
                    format,
                    &report.header,
                    Destination::Path(folder.join(name)),
                    &emit::Options::default(),
                )?;
                report.tests.iter().try_for_each(|test| emitter.test(test))?;
                Ok(emitter.finish(&report.trailer).map(drop)?)
            })
        })?;
        report.summary.iter().try_for_each(|answer| console.say(format!("{answer}\n")))?;
        console.print(format!("The report is {}", self.output.join("index.html").display()))?;
        Ok(Status::Done)
    }
}

/// Writes a page, its files and what `more` adds, all or none.
pub fn publish(page: &Page, output: &Path, more: impl FnOnce(&Path) -> Result<(), Failure>) -> Result<(), Failure> {
    let unwritable = Failure::file("write", output);
    let folder = Folder::create(output).map_err(&unwritable)?;
    let mut files = page
        .files
        .iter()
        .map(|(name, bytes)| (name.as_str(), bytes.as_slice()))
        .chain([("index.html", page.html.as_bytes())]);
    files.try_for_each(|(name, bytes)| std::fs::write(folder.path().join(name), bytes)).map_err(&unwritable)?;
    more(folder.path())?;
    folder.commit().map_err(&unwritable)
}
