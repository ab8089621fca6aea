//! `usecast assess`.

use std::path::{Path, PathBuf};

use super::console::{Console, Failure, unless_closed};
use super::options::{ModelOptions, refuse_overwrite};
use super::{Outcome, Status};
use crate::assess::{self, Assessment, ClaimRequest, Grouping, Inputs, Method, ResultSet, Tally};
use crate::base::diagnostic::Diagnostic;
use crate::base::display::{counted, list, shell_word};
use crate::base::files::{self, Draft};
use crate::chain::StepChain;
use crate::model::StepId;
use crate::overwrite::{Overwrite, Successor};
use crate::report::claim;
use crate::stats::Probability;
use crate::study::Study;
use crate::suite::{Assumption, Origin};

/// The failures whose steps are printed.
const SHOWN: usize = 3;

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  usecast assess results.jsonl\n  usecast assess suite.jsonl junit.xml --reliability 99.9%\n  usecast assess results.jsonl -o junit.xml"
)]
pub struct Args {
    /// Suites and results in any order: those of `run`, JUnit XML, or a tester's sheet. The model may be among them
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// The reliability to show [default: the plan's]
    #[arg(long, value_name = "R")]
    reliability: Option<Probability>,
    /// The confidence of the claim [default: the plan's]
    #[arg(long, value_name = "C")]
    confidence: Option<Probability>,
    #[command(flatten)]
    question: QuestionOptions,
    /// Print one JSON document in place of the text
    #[arg(long)]
    json: bool,
    /// Also write the verdicts: as JUnit XML (.xml) or as UTP test logs (.uml)
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    overwrite: Overwrite,
    /// The format of -o [default: by its extension]
    #[arg(long, value_name = "F", requires = "output")]
    format: Option<LogFormat>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum LogFormat {
    Junit,
    Utp,
}

/// What may be asked of results, beyond the claim.
#[derive(clap::Args, Clone, Default)]
#[command(next_help_heading = "Assessment")]
pub struct QuestionOptions {
    /// Use the bound that holds wherever testing stops, on the tests that have finished from the first on
    #[arg(long)]
    pub sequential: bool,
    /// Accept what a stratified suite assumes
    #[arg(long, value_name = "WHAT", value_delimiter = ',', conflicts_with = "sequential")]
    pub assume: Vec<Assumption>,
    /// Make the claim about the uses that pass through this, from a sample that was drawn so
    #[arg(long, value_name = "X")]
    pub through: Option<String>,
    #[command(flatten)]
    pub parts: PartOptions,
    /// The build that all the results are of: runs that name none are then pooled, and those that name another refused
    #[arg(long, value_name = "NAME", value_parser = super::options::build_name)]
    pub build: Option<String>,
    #[arg(skip)]
    pub one_shard: bool,
}

#[derive(clap::Args, Clone, Default)]
pub struct PartOptions {
    /// Add a claim for each profile, or each use case
    #[arg(long, value_name = "WHAT", value_delimiter = ',')]
    pub by: Vec<Grouping>,
    /// Add where the risk lies, by Miller's model, and the Kullback discriminant
    #[arg(long)]
    pub by_step: bool,
}

/// Results, read and assessed.
pub struct Assessed {
    pub result_set: ResultSet,
    pub assessment: Assessment,
    /// The model, if it was given. It is the one that the results are about.
    pub study: Option<Study>,
}

impl QuestionOptions {
    pub fn assess(
        &self,
        inputs: &mut Inputs,
        (reliability, confidence): (Option<Probability>, Option<Probability>),
        limits: &ModelOptions,
        console: &Console,
    ) -> Result<Assessed, Failure> {
        let job = limits.job(console);
        inputs.build = self.build.clone();
        let mut result_set = inputs.result_set(&job)?;
        if !inputs.has_results() {
            return Err(Diagnostic::general("these files hold tests, and no results")
                .help("add the JUnit XML of your runner, or the sheet that was filled in")
                .into());
        }
        let PartOptions { by, by_step } = self.parts.clone();
        let (assume, through) = (self.assume.iter().copied().max(), self.through.clone());
        let question = ClaimRequest {
            reliability,
            confidence,
            sequential: self.sequential,
            assume,
            through,
            by,
            by_step,
            one_shard: self.one_shard,
        };
        let mut tally = Tally::new(&result_set, self.sequential);
        inputs.each_test(&mut result_set, &job, |result_set, suite, number, record, located| {
            tally.add(result_set, suite, number, record, located)
        })?;
        let header = &result_set.suites[0].header;
        let model = inputs.model.as_ref().map(|path| the_model(path, &header.model)).transpose()?;
        let outline = match &model {
            Some((study, machine)) if by_step && header.chain.is_none() => {
                Some(StepChain::new(&study.chain(machine, &job)?.0, &job)?)
            }
            _ => None,
        };
        let assessment = Assessment::new(&result_set, &tally, &question, outline.as_ref(), &job)?;
        Ok(Assessed { result_set, assessment, study: model.map(|(study, _)| study) })
    }

    /// These options, as a shell would take them.
    pub fn arguments(&self) -> Vec<String> {
        let mut words: Vec<String> = [(self.sequential, "--sequential"), (self.parts.by_step, "--by-step")]
            .into_iter()
            .filter(|(given, _)| *given)
            .map(|(_, flag)| flag.into())
            .collect();
        words.extend(self.assume.iter().map(|assumption| format!("--assume {}", assumption.name())));
        words.extend(self.through.iter().map(|name| format!("--through {}", shell_word(name))));
        words.extend(self.parts.by.iter().map(|by| format!("--by {}", ["profile", "use-case"][*by as usize])));
        words.extend(self.build.iter().map(|name| format!("--build {}", shell_word(name))));
        words
    }
}

/// The model in this file, bound as the results say. It must be the one that they are about.
pub fn the_model(path: &Path, origin: &Origin) -> Result<(Study, crate::machine::Machine), Failure> {
    let options = ModelOptions::default().like(origin);
    let study = options.study(path)?;
    let machine = study.machine(&options.binding())?;
    if machine.digest() != origin.digest {
        let error = Diagnostic::general(format!(
            "these tests come from another model than `{}`, or from another version of it",
            path.display()
        ));
        return Err(error
            .note("note", format!("their digest is {}, and its is {}", origin.digest, machine.digest()))
            .into());
    }
    Ok((study, machine))
}

impl Assessed {
    /// Where the step of a failure stands in the model.
    pub fn places(&self) -> Vec<Option<String>> {
        let place = |group: &assess::FailureGroup| {
            let (study, name) = self.study.as_ref().zip(group.step.as_ref())?;
            let is_it = |(id, step): &(StepId, &crate::model::StepKind)| {
                study.model.step_name(*id) == *name
                    && Some(&study.model.flows[step.flow].name) == group.use_case.as_ref()
            };
            study.model.steps.iter_enumerated().find(is_it).map(|(_, step)| study.sources().place(step.span))
        };
        self.assessment.failures.iter().map(place).collect()
    }

    /// `traces` tells whether to spell out the failures, which a run has done already.
    pub fn print(&self, json: bool, traces: bool, console: &Console) -> Outcome {
        let assessment = &self.assessment;
        if json {
            console.json(assessment)?;
        } else {
            console.say(claim::headline(assessment))?;
            console.say(format!("\n{}", claim::evidence(assessment).join(" ")))?;
            for caution in claim::cautions(assessment) {
                console.say(format!("\n{caution}"))?;
            }
            if assessment.headline.method == Method::Stratified {
                console.say(format!("\nIt assumes that {}.", list(&assessment.assumptions[3..], "and that")))?;
            }
            console.say(format!("\n{}", claim::coverage(assessment)))?;
            claim::tables(assessment).iter().try_for_each(|table| console.table(table))?;
            for (group, place) in assessment.failures.iter().zip(self.places()).take(if traces { SHOWN } else { 0 }) {
                console.say(format!(
                    "\n{} failed {}{}. The shortest, {}:",
                    counted(group.tests, "test"),
                    claim::failure_title(group),
                    place.map_or(String::new(), |place| format!(" ({place})")),
                    group.example
                ))?;
                console.print(textwrap::indent(
                    &[&group.trace[group.trace.len().saturating_sub(20)..], std::slice::from_ref(&group.message)]
                        .concat()
                        .join("\n"),
                    "  ",
                ))?;
            }
        }
        assessment.notes.iter().for_each(|note| console.remark("note", note));
        if !assessment.failures.is_empty() {
            console.remark("note", claim::NEW_SEED.replacen("After", "after", 1).trim_end_matches('.'));
        }
        Ok(if assessment.is_good() { Status::Done } else { Status::Negative })
    }
}

impl Args {
    pub fn run(self, console: &Console) -> Outcome {
        refuse_overwrite(self.output.as_deref(), self.files.iter().map(PathBuf::as_path))?;
        let by_extension = |path: &PathBuf| match files::extension(path).as_deref() {
            Some("xml") => Ok(LogFormat::Junit),
            Some("uml" | "xmi") => Ok(LogFormat::Utp),
            _ => Err(Failure::new(format!(
                "the name `{}` must end in .xml for JUnit, or .uml for UTP; `usecast report --results` writes a page",
                path.display()
            ))),
        };
        let format = self.output.as_ref().map(|path| self.format.map_or_else(|| by_extension(path), Ok)).transpose()?;
        if let Some(path) = &self.output {
            self.overwrite.check(path, Successor::Other)?;
        }
        let (mut inputs, target) = (Inputs::sort(&self.files)?, (self.reliability, self.confidence));
        let assessed = self.question.assess(&mut inputs, target, &ModelOptions::default(), console)?;
        if let Some((path, format)) = self.output.as_ref().zip(format) {
            let result_set = &assessed.result_set;
            let written = match format {
                LogFormat::Junit => Draft::create(path)
                    .and_then(|mut draft| {
                        assess::junit_log(result_set, &assessed.assessment, &mut draft).and_then(|()| draft.commit())
                    })
                    .map_err(Failure::file("write", path)),
                LogFormat::Utp => {
                    let verdicts = result_set
                        .suites
                        .iter()
                        .flat_map(assess::verdicts)
                        .map(|(id, verdict, message)| (id, verdict.name(), message));
                    crate::emit::utp_log(
                        &result_set.suites[0].header,
                        assessed.assessment.build.as_deref(),
                        verdicts,
                        path,
                        self.overwrite,
                    )
                    .map(drop)
                    .map_err(Failure::from)
                }
            };
            unless_closed(written)?;
            console.tell(format!("wrote {}", path.display()));
        }
        assessed.print(self.json, true, console)
    }
}
