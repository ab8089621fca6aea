//! `usecast report`.

use std::path::{Path, PathBuf};

use super::assess::QuestionOptions;
use super::console::{Console, Failure};
use super::options::{ClaimOptions, Compiled, ModelOptions, positive};
use super::{Outcome, Status};
use crate::assess::Inputs;
use crate::base::display::shell_word;
use crate::base::files::Folder;
use crate::emit::{self, Destination, Format};
use crate::overwrite::{INDEX, Overwrite, replace_report};
use crate::report::{Page, Recipe, Target, UsageReport, certificate, trace};
use crate::stats::Probability;
use crate::trace::Tracer;

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  usecast report atm.usage --reliability 99.9% -o report\n  usecast report atm.usage --results results.jsonl -o release"
)]
pub struct Args {
    /// The .usage file
    #[arg(required_unless_present = "results")]
    model: Option<PathBuf>,
    /// Report on these suites and results, as `assess` takes them: the claim, what it assumes, and the failures
    #[arg(long, value_name = "FILE", num_args = 1..)]
    results: Vec<PathBuf>,
    /// Report on these results of a load test, as `arbitrate` takes them
    #[arg(long, value_name = "FILE", num_args = 1.., conflicts_with_all = ["results", "reliability", "failures"])]
    load: Vec<PathBuf>,
    /// The folder to write
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    #[command(flatten)]
    overwrite: Overwrite,
    /// The part of all uses that must succeed [default: 99.9%, or with --results the plan's]
    #[arg(long, value_name = "R")]
    reliability: Option<Probability>,
    /// The confidence of the claim [default: 95%, or with --results the plan's]
    #[arg(long, value_name = "C")]
    confidence: Option<Probability>,
    /// The failures that the plan allows [default: 0]
    #[arg(long, value_name = "F", conflicts_with = "results")]
    failures: Option<u64>,
    /// How many scenarios the suite holds
    #[arg(long, value_name = "K", default_value_t = 20, value_parser = positive::<u16>)]
    most_likely: u16,
    /// The seed of their concrete data
    #[arg(long, value_name = "S", default_value_t = 0)]
    seed: u64,
    #[command(flatten)]
    question: QuestionOptions,
    #[command(flatten)]
    options: ModelOptions,
}

impl Args {
    pub fn run(self, console: &Console) -> Outcome {
        match &self.model {
            Some(model) if !self.load.is_empty() => super::arbitrate::report(
                model,
                &self.load,
                &self.folder(),
                self.confidence.clone(),
                &self.options,
                console,
            ),
            Some(model) if self.results.is_empty() => self.on_model(model, console),
            _ => self.on_results(console),
        }
    }

    fn folder(&self) -> ReportFolder<'_> {
        let inputs = if self.load.is_empty() { &self.results } else { &self.load };
        ReportFolder { path: &self.output, overwrite: self.overwrite, inputs }
    }

    fn on_results(&self, console: &Console) -> Outcome {
        let mut inputs = Inputs::sort(&self.results)?;
        inputs.model = self.model.clone().or(inputs.model);
        let target = (self.reliability.clone(), self.confidence.clone());
        let assessed = self.question.assess(&mut inputs, target, &self.options, console)?;
        let made_with = self.options.like(&assessed.assessment.model);
        let given = super::trace::bound_like(&self.options, Some(&assessed.assessment.model));
        let digest = |model: &PathBuf| Ok::<_, Failure>(given.study(model)?.machine(&given.binding())?.digest());
        if self.options.binds()
            && inputs.model.as_ref().map(digest).transpose()?.as_ref() != Some(&assessed.assessment.model.digest)
        {
            return Err(Failure::new(
                "the results have their own profile, product and settings, and these are others; leave them out",
            ));
        }
        let name = |path: &Path| shell_word(&path.file_name().unwrap_or_default().to_string_lossy());
        let targets = [("--reliability", &self.reliability), ("--confidence", &self.confidence)]
            .into_iter()
            .filter_map(|(option, given)| Some(format!("{option} {}", given.as_ref()?)));
        let assess: Vec<String> =
            self.results.iter().map(|path| name(path)).chain(targets).chain(self.question.arguments()).collect();
        let arguments = made_with.arguments(Path::new(
            inputs.model.as_ref().and_then(|model| model.file_name()).unwrap_or("MODEL".as_ref()),
        ));
        let places = assessed.places().into_iter().map(|place| place.map(|place| name(Path::new(&place)))).collect();
        let recipe = Recipe { arguments, assess: assess.join(" "), live: !inputs.runs.is_empty(), places };
        let mut page = certificate(&assessed.assessment, &assessed.result_set, &recipe)?;
        page.files.push(trace::file(&super::trace::follow(inputs, &made_with, (None, None), console)?)?);
        self.folder().publish(&page, |_| Ok(()))?;
        let status = assessed.print(false, false, console)?;
        console.print(format!("\nThe report is {}", self.folder().index().display()))?;
        Ok(status)
    }

    fn on_model(&self, model: &Path, console: &Console) -> Outcome {
        if !self.question.arguments().is_empty() {
            return Err(Failure::new("the options of an assessment need --results"));
        }
        let or = |given: &Option<Probability>, usual: &str| {
            given.clone().map_or_else(|| usual.parse(), Ok).map_err(|error| Failure::new(error.to_string()))
        };
        let plan = ClaimOptions { confidence: or(&self.confidence, "95%")?, failures: self.failures }
            .outlook(&or(&self.reliability, "99.9%")?)?;
        let study = self.options.study(model)?;
        if self.options.product.is_none() && !study.model.family.variations.is_empty() {
            return super::family::report(&study, &plan, model, &self.options, &self.folder(), console);
        }
        let Compiled { study, machine, chain, warnings, job } =
            &self.options.compile(study, &self.options.binding(), console)?;
        // The page is forwarded, so it names the model's file and not the folders above it.
        let arguments = self.options.arguments(Path::new(model.file_name().unwrap_or_default()));
        let target = Target { plan, scenarios: self.most_likely.into(), seed: self.seed, arguments };
        let mut report = UsageReport::new(study, machine, chain, warnings, target, job)?;
        let mut tracer = Tracer::of_model(machine, study.sources());
        tracer.weigh(chain, job)?;
        tracer.add_saved(&report.header, &report.tests, "suite.jsonl")?;
        report.page.files.push(trace::file(&tracer.finish())?);
        self.folder().publish(&report.page, |folder| {
            [(Format::Jsonl, "suite.jsonl"), (Format::Utp, "suite.uml")].into_iter().try_for_each(|(format, name)| {
                let mut emitter = emit::open(
                    format,
                    &report.header,
                    Destination::Path(folder.join(name), self.overwrite),
                    &emit::Options::default(),
                )?;
                report.tests.iter().try_for_each(|test| emitter.test(test))?;
                Ok(emitter.finish(&report.trailer).map(drop)?)
            })
        })?;
        report.summary.iter().try_for_each(|answer| console.say(format!("{answer}\n")))?;
        console.print(format!("The report is {}", self.folder().index().display()))?;
        Ok(Status::Done)
    }
}

/// Where a report goes.
pub struct ReportFolder<'a> {
    pub path: &'a Path,
    pub overwrite: Overwrite,
    /// The files of results that the command reads.
    pub inputs: &'a [PathBuf],
}

impl ReportFolder<'_> {
    /// Writes a page, its files and what `more` adds, all or none.
    pub fn publish(&self, page: &Page, more: impl FnOnce(&Path) -> Result<(), Failure>) -> Result<(), Failure> {
        let unwritable = Failure::file("write", self.path);
        let folder = Folder::create(self.path).map_err(&unwritable)?;
        std::fs::write(folder.path().join(INDEX), &page.html).map_err(&unwritable)?;
        for (name, bytes) in &page.files {
            std::fs::write(folder.path().join(name), bytes).map_err(&unwritable)?;
        }
        more(folder.path())?;
        Ok(replace_report(folder, self.path, self.inputs, self.overwrite)?)
    }

    pub fn index(&self) -> PathBuf {
        self.path.join(INDEX)
    }
}
