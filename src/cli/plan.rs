//! `usecast plan`.

use std::path::PathBuf;

use super::console::{Console, Failure};
use super::options::{ClaimOptions, Compiled, ModelOptions};
use super::sample::MethodOptions;
use super::{Outcome, Status};
use crate::analysis::{Analysis, Outlook, Usage};
use crate::assess::Grouping;
use crate::base::display::{counted, list, shell_word};
use crate::machine::Mark;
use crate::report::{claim_sentence, pass_sentence, tables};
use crate::sample::{Generator, Request};
use crate::stats::Probability;

const EXAMPLES: &str = "Examples:
  usecast plan --reliability 99.9%
  usecast plan pump.usage --reliability 99.9% --confidence 99% --failures 1
  usecast plan atm.usage --reliability 99% --through ATM-2";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The .usage file; with it, the plan tells what the tests cost and what they miss
    model: Option<PathBuf>,
    /// The part of all uses that must succeed, as 0.999 or 99.9%
    #[arg(long, value_name = "R")]
    reliability: Probability,
    #[command(flatten)]
    claim: ClaimOptions,
    #[command(flatten)]
    method: MethodOptions,
    /// Add what the tests will show of each profile, or each use case
    #[arg(long, value_name = "WHAT", value_delimiter = ',', conflicts_with_all = ["assume", "sequential"])]
    by: Vec<Grouping>,
    /// Print one JSON document in place of the text
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    options: ModelOptions,
}

impl Args {
    pub fn run(self, console: &Console) -> Outcome {
        let mut outlook = if self.method.sequential {
            self.claim.sequential(&self.reliability, self.claim.failures.unwrap_or(0))?
        } else {
            self.claim.outlook(&self.reliability)?
        };
        let mut own_choices = vec![];
        match &self.model {
            Some(path) => {
                (outlook, own_choices) = self.with_model(
                    outlook,
                    &self.options.compile(self.options.study(path)?, &self.options.binding(), console)?,
                    console,
                )?
            }
            None if self.method.through.is_some()
                || !self.method.assume.is_empty()
                || !self.by.is_empty()
                || self.options.binds() =>
            {
                return Err(Failure::new("these options need a model: give its .usage file"));
            }
            None => {}
        }
        if self.json {
            console.json(&outlook)?;
        } else {
            console.say(claim_sentence(&outlook))?;
            pass_sentence(&outlook).iter().try_for_each(|sentence| console.say(format!("\n{sentence}")))?;
            tables::plan(&outlook).iter().try_for_each(|table| console.table(table))?;
        }
        let missed: Vec<&str> =
            outlook.at_risk().map(|requirement| requirement.id.as_str()).filter(|_| outlook.about.is_none()).collect();
        if let Some(first) = missed.first() {
            let advice =
                format!("add tests for each, as with `generate --through {} --most-likely 5`", shell_word(first));
            console.remark(
                "warning",
                format!(
                    "these {} may well never reach {}; {advice}",
                    counted(outlook.tests, "test"),
                    list(missed, "or")
                ),
            );
        }
        if !own_choices.is_empty() {
            console.remark(
                "note",
                format!(
                    "the system makes choices of its own ({}), so this claim needs `usecast run`, not a saved suite",
                    list(own_choices, "and")
                ),
            );
        }
        Ok(Status::Done)
    }

    /// The plan with what the model tells of it, and the places of the system's own choices.
    fn with_model(
        &self,
        mut outlook: Outlook,
        Compiled { study, machine, chain, job, .. }: &Compiled,
        console: &Console,
    ) -> Result<(Outlook, Vec<String>), Failure> {
        let request = Request {
            sampling: self.method.sampling(&self.reliability, &self.claim)?,
            seed: 0,
            through: self.method.element(&study.model)?,
            shard: None,
        };
        let generator = Generator::new(machine, Some(chain), &request, job).map_err(|error| study.reject(error))?;
        for note in &generator.notes {
            console.remark("warning", note);
        }
        let wanted = |mark| {
            matches!(mark, Mark::Requirement(_) | Mark::Profile(_))
                || (matches!(mark, Mark::Enter(_)) && !self.by.is_empty())
        };
        let usage = Usage::solve(generator.restricted().unwrap_or(chain), wanted, job)?;
        let analysis = Analysis::new(machine, &usage);
        outlook.about =
            generator.header.through.as_ref().map(|through| format!("uses that pass through {}", through.name));
        outlook = match &generator.header.strata {
            Some(strata) => {
                let mut test_source = generator.test_source()?;
                let certain = strata.masses.iter().zip(1..).map(|(mass, number)| {
                    test_source.test(number).map(|test| (*mass, test.steps.len(), test.requirements))
                });
                outlook.stratified(
                    &analysis,
                    &certain.collect::<Result<Vec<_>, _>>()?,
                    generator.tests,
                    strata.assumes.statements(),
                )
            }
            None => outlook.with_usage(&analysis),
        };
        for by in &self.by {
            let model = &study.model;
            let parts: Vec<(String, Mark)> = match by {
                Grouping::Profile => (0..)
                    .zip(&machine.bound_profiles)
                    .filter_map(|(id, instance)| {
                        Some((format!("uses of profile {}", model.profiles[instance.profile?].name), Mark::Profile(id)))
                    })
                    .collect(),
                Grouping::UseCase => analysis
                    .use_cases
                    .iter()
                    .map(|row| (format!("uses that run {}", row.name), row.figures.mark))
                    .collect(),
            };
            for (about, mark) in parts.into_iter() {
                outlook.add_part(about, usage.occurrence(mark).map_or(0.0, |found| found.estimate()))
            }
        }
        Ok((
            outlook,
            generator
                .own_choices
                .lines(&study.model)
                .into_iter()
                .take(8)
                .map(|line| study.sources().place(line))
                .collect(),
        ))
    }
}
