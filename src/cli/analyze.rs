//! `usecast analyze`.

use std::cell::RefCell;
use std::path::PathBuf;

use serde::Serialize;

use super::console::{Console, Failure};
use super::options::{Compiled, ModelOptions, positive};
use super::{Outcome, Status};
use crate::analysis::{self, Analysis, ChainStateRow, Comparison, Measure, Sensitivity, Usage};
use crate::base::display::{counted, number};
use crate::machine::Binding;
use crate::report::{Cell, Table, entropy_sentence, pictures, tables};

/// The states of the chain that a table lists.
const LISTED_STATES: usize = 1000;

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  usecast analyze atm.usage\n  usecast analyze atm.usage --full --sensitivity occurrence:ATM-2"
)]
pub struct Args {
    /// The .usage file
    model: PathBuf,
    /// Print one JSON document in place of the tables
    #[arg(long)]
    json: bool,
    /// Leave out the probabilities of occurrence, which take most of the time on a large model
    #[arg(long, conflicts_with = "full")]
    no_occurrence: bool,
    /// Add the quantiles of the length, the waits for each step, the entropy, the choices and the data
    #[arg(long)]
    full: bool,
    /// Follow the length of a use up to this many steps [default: until 0.05% of uses are left]
    #[arg(long, value_name = "STEPS", requires = "full", value_parser = horizon)]
    horizon: Option<usize>,
    /// Show one table alone
    #[arg(long, value_name = "WHAT")]
    by: Option<By>,
    #[arg(long, value_name = "FIGURE", num_args = 0..=1, default_missing_value = "length", conflicts_with = "uniform", help = SENSITIVITY)]
    sensitivity: Option<String>,
    /// Ignore all weights: every branch that can be taken is as likely as any other
    #[arg(long)]
    uniform: bool,
    /// Set the shares of the steps beside those under this profile
    #[arg(long, value_name = "PROFILE")]
    compare: Option<String>,
    #[command(flatten)]
    options: ModelOptions,
}

pub const SENSITIVITY: &str = "Show which weights and params move a figure most: `length` (the default), or `visits:`, \
    `occurrence:`, `share:` or `success:` and a requirement, use case, state or step";

pub fn horizon(text: &str) -> Result<usize, String> {
    positive(text).and_then(|steps| {
        if steps > 10_000_000 { Err("the horizon may be 10,000,000 steps at most".into()) } else { Ok(steps) }
    })
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum By {
    #[value(alias = "use-cases")]
    UseCase,
    #[value(alias = "steps")]
    Step,
    #[value(alias = "states")]
    State,
    #[value(alias = "requirements")]
    Requirement,
    /// Every state of the chain, with its data
    ChainState,
}

#[derive(Serialize)]
struct Document<'a> {
    #[serde(flatten)]
    analysis: &'a Analysis,
    #[serde(skip_serializing_if = "Option::is_none")]
    sensitivity: Option<Sensitivity>,
    #[serde(skip_serializing_if = "Option::is_none")]
    comparison: Option<Comparison>,
    #[serde(skip_serializing_if = "Option::is_none")]
    chain_states: Option<Streamed<'a>>,
}

/// Rows that are written as they are made, since there may be millions.
struct Streamed<'a>(RefCell<Box<dyn Iterator<Item = ChainStateRow> + 'a>>);

impl Serialize for Streamed<'_> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(&mut *self.0.borrow_mut())
    }
}

impl Args {
    pub fn run(self, console: &Console) -> Outcome {
        let (study, binding) =
            (self.options.study(&self.model)?, Binding { uniform: self.uniform, ..self.options.binding() });
        let measure = self.sensitivity.as_ref().map(|figure| Measure::find(&study.model, figure)).transpose()?;
        let Compiled { study, machine, chain, job, .. } = &self.options.compile(study, &binding, console)?;
        let usage = Usage::solve(chain, |mark| !self.no_occurrence && Analysis::has_row(mark), job)?;
        let mut analysis = Analysis::new(machine, &usage);
        if self.full {
            analysis.complete(machine, study.sources(), &usage, self.horizon)?;
        }
        let sensitivity =
            measure.map(|measure| Sensitivity::new(machine, study.sources(), &usage, &measure)).transpose()?;
        let other = self.compare.as_ref().map(|profile| {
            pictures::series(study, &Binding { profile: Some(profile.clone()), ..self.options.binding() }, job)
        });
        let comparison = other
            .transpose()?
            .map(|(name, other)| Comparison::new([(pictures::series_name(machine), &analysis), (name, &other)]));
        let states = (self.by == Some(By::ChainState))
            .then(|| Streamed(RefCell::new(Box::new(analysis::chain_states(machine, study.sources(), &usage)))));
        let document = Document { analysis: &analysis, sensitivity, comparison, chain_states: states };
        if self.json {
            console.json(&document)
        } else {
            self.print(document, &pictures::series_name(machine), console)
        }?;
        analysis.withheld.iter().for_each(|why| console.remark("note", why));
        Ok(Status::Done)
    }

    fn print(
        &self,
        Document { analysis, sensitivity, comparison, chain_states }: Document,
        series: &str,
        console: &Console,
    ) -> Result<(), Failure> {
        let bound = [analysis.product.as_deref(), (analysis.profile.is_some() || self.uniform).then_some(series)];
        console
            .say(bound.into_iter().flatten().fold(analysis.model.clone(), |title, part| format!("{title}, {part}")))?;
        let spread = analysis.length.variance.known().map_or("withheld".into(), |variance| number(variance.sqrt()));
        console.say(format!(
            "A use takes {} steps on average (standard deviation {spread}).",
            number(analysis.length.mean.estimate())
        ))?;
        let mut rows = analysis.clone();
        if let Some(bound) = rows.rows().filter_map(|row| row.error_bound).reduce(f64::max) {
            console.say(format!(
                "Its {} were solved by iterating; each figure is right to {bound:.0e} of itself.",
                counted(analysis.chain.states as u64, "state")
            ))?;
        }
        entropy_sentence(analysis).iter().try_for_each(|sentence| console.say(sentence))?;
        let asked_for_more = sensitivity.is_some() || comparison.is_some();
        let usual = [By::UseCase, By::Step, By::State, By::Requirement].into_iter().zip(tables::usage(analysis));
        let shown: Vec<Table> = usual
            .filter(|(kind, _)| self.by.map_or(self.full || !asked_for_more, |by| by == *kind))
            .map(|(_, table)| table)
            .collect();
        shown.iter().try_for_each(|table| console.table(table))?;
        if !shown.is_empty() {
            console.say(format!("\n{}", tables::LEGEND))?;
        }
        let more = sensitivity.iter().map(tables::sensitivity).chain(comparison.iter().map(tables::comparison));
        let states = chain_states.map(|states| state_table(states.0.into_inner(), analysis.chain.states - 2));
        tables::full(analysis).into_iter().chain(more).chain(states).try_for_each(|table| console.table(&table))
    }
}

fn state_table(states: impl Iterator<Item = ChainStateRow>, all: usize) -> Table {
    let rows = states.take(LISTED_STATES).map(|state| {
        let data: Vec<String> = state
            .profile
            .into_iter()
            .chain(state.data.iter().map(|(name, value)| format!("{name} = {value}")))
            .collect();
        vec![
            Cell::count(state.line as u64),
            state.at.into(),
            data.join(", ").into(),
            Cell::number(state.visits),
            Cell::percent(state.share),
        ]
    });
    let cut = if all > LISTED_STATES {
        format!(" These are the most visited of {}; --json has them all.", counted(all as u64, "state"))
    } else {
        String::new()
    };
    Table::new("States of the chain", &["Line", "Before", "Data that still matters", "Visits", "Share"], rows)
        .note(format!("Share: the part of all steps that are taken from it.{cut}"))
}
