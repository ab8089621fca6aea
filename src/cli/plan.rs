//! `usecast plan`.

use std::path::PathBuf;

use super::options::{ClaimOptions, Compiled, ModelOptions};
use super::{Console, Outcome, Status};
use crate::analysis::{Analysis, Outlook, Usage};
use crate::chain::OwnChoices;
use crate::figures::{counted, list, shell_word};
use crate::machine::Mark;
use crate::report::{claim_sentence, pass_sentence, tables};
use crate::stats::Probability;

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  usecast plan --reliability 99.9%\n  usecast plan pump.usage --reliability 99.9% --confidence 99% --failures 1"
)]
pub struct Args {
    /// The .usage file; with it, the plan tells what the tests cost and what they miss
    model: Option<PathBuf>,
    /// The part of all uses that must succeed, as 0.999 or 99.9%
    #[arg(long, value_name = "R")]
    reliability: Probability,
    #[command(flatten)]
    claim: ClaimOptions,
    /// Print one JSON document in place of the text
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    options: ModelOptions,
}

impl Args {
    pub fn run(self, console: &Console) -> Outcome {
        let (mut outlook, mut own_choices) = (self.claim.outlook(&self.reliability)?, vec![]);
        if let Some(path) = &self.model {
            let Compiled { study, machine, chain, job, .. } =
                &self.options.compile(self.options.study(path)?, &self.options.binding(), console)?;
            let usage = Usage::solve(chain, |mark| matches!(mark, Mark::Requirement(_)), job)?;
            outlook = outlook.with_usage(&Analysis::new(machine, &usage));
            own_choices = OwnChoices::find(chain, &study.model, job)
                .lines(&study.model)
                .into_iter()
                .map(|line| study.sources().place(line))
                .collect();
        }
        if self.json {
            console.json(&outlook)?;
        } else {
            console.say(claim_sentence(&outlook))?;
            console.say(format!("\n{}", pass_sentence(&outlook)))?;
            console.table(&tables::requirements_in_plan(&outlook))?;
        }
        warn_of_misses(&outlook, console);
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
}

pub fn warn_of_misses(outlook: &Outlook, console: &Console) {
    let missed: Vec<&str> = outlook.at_risk().map(|requirement| requirement.id.as_str()).collect();
    if let Some(first) = missed.first() {
        let advice = format!("add tests for each, as with `generate --through {} --most-likely 5`", shell_word(first));
        console.remark(
            "warning",
            format!("these {} may well never reach {}; {advice}", counted(outlook.tests, "test"), list(missed, "or")),
        );
    }
}
