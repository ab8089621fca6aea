//! `analyze`: how the system will be used.

use std::path::PathBuf;

use serde::{Serialize, Serializer};

use super::options::{EstimateOptions, ModelOptions, horizon};
use super::{Error, Host, Outcome, notes, with_threads};
use crate::analysis::{self, Analysis, ChainState, ChainStateRow, Comparison, Estimated, Measure, Sensitivity};
use crate::base::diagnostic::Sources;
use crate::chain::Chain;
use crate::machine::{Binding, Machine};
use crate::report::series::{self, Series};
use crate::report::{Message, Text, sentences, tables};

#[derive(clap::Args, Clone, Debug)]
pub struct Request {
    /// The .usage file
    pub model: PathBuf,
    /// Leave out the probabilities of occurrence, which take most of the time on a large model
    #[arg(long, conflicts_with = "full")]
    pub no_occurrence: bool,
    /// Add the quantiles of the length, the waits for each step, the entropy, the choices and the data
    #[arg(long)]
    pub full: bool,
    /// Follow the length of a use up to this many steps [default: until 0.05% of uses are left]
    #[arg(long, value_name = "STEPS", requires = "full", value_parser = horizon)]
    pub horizon: Option<usize>,
    /// Show one table alone
    #[arg(long, value_name = "WHAT")]
    pub by: Option<By>,
    /// Show which weights and params move a figure most: `length` (the default), or `visits:`, `occurrence:`, `share:`
    /// or `success:` and a requirement, use case, state or step
    #[arg(long, value_name = "FIGURE", num_args = 0..=1, default_missing_value = "length", conflicts_with = "uniform")]
    pub sensitivity: Option<String>,
    /// Ignore all weights: every branch that can be taken is as likely as any other
    #[arg(long)]
    pub uniform: bool,
    /// Set the shares of the steps beside those under this profile
    #[arg(long, value_name = "PROFILE")]
    pub compare: Option<String>,
    #[command(flatten)]
    pub options: ModelOptions,
    #[command(flatten)]
    pub estimates: EstimateOptions,
}

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum By {
    #[value(alias = "use-cases")]
    UseCase,
    #[value(alias = "steps")]
    Step,
    #[value(alias = "states")]
    State,
    #[value(alias = "requirements")]
    Requirement,
    /// The time that each step and use case takes in the field
    Time,
    #[value(alias = "severities")]
    Severity,
    /// Every state of the chain, with its data
    ChainState,
}

#[derive(Serialize)]
pub struct Answer {
    #[serde(flatten)]
    pub analysis: Analysis,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sensitivity: Option<Sensitivity>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub comparison: Option<Comparison>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub chain_states: Option<ChainStates>,
    #[serde(skip)]
    title: String,
    #[serde(skip)]
    by: Option<By>,
}

/// Its rows are made as they are written.
pub struct ChainStates {
    states: Vec<ChainState>,
    machine: Machine,
    chain: Chain,
    sources: Sources,
}

impl ChainStates {
    pub fn rows(&self) -> impl ExactSizeIterator<Item = ChainStateRow> {
        let tally = crate::model::Tally::new(&self.machine.model);
        self.states.iter().map(move |state| state.row(&self.machine, &tally, &self.chain, &self.sources))
    }
}

impl Serialize for ChainStates {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.rows())
    }
}

pub fn analyze(request: &Request, host: &mut dyn Host) -> Result<Answer, Error> {
    with_threads(|| {
        let options = &request.options;
        let study = options.study(&request.model, host)?;
        let measure = request.sensitivity.as_ref().map(|figure| Measure::find(&study.model, figure)).transpose()?;
        let binding = Binding { uniform: request.uniform, ..options.binding() };
        let lists_states = request.by == Some(By::ChainState);
        let survey = match (&measure, lists_states) {
            (Some(_), _) => request.estimates.solved("sensitivity", &study, &binding, options, host)?,
            (_, true) => request.estimates.solved("the states of the chain", &study, &binding, options, host)?,
            _ => request.estimates.survey(&study, &binding, options, host)?,
        };
        let machine = &survey.machine;
        let measured = survey.measure(&study, |mark| !request.no_occurrence && Analysis::has_row(mark))?;

        let analysis =
            if request.full { measured.full_analysis(&study, request.horizon)? } else { measured.analysis() };
        let sensitivity = measure.zip(measured.usage());
        let sensitivity = sensitivity
            .map(|(measure, usage)| Sensitivity::new(machine, study.sources(), usage, &measure))
            .transpose()?;
        let states = measured.usage().filter(|_| lists_states).map(analysis::chain_states);
        drop(measured);
        let mut comparison = None;
        if let Some(profile) = &request.compare {
            let other =
                Series::beside(&study, &survey, &Binding { profile: Some(profile.clone()), ..options.binding() })?;
            comparison = Some(Comparison::new([(series::name(machine), &analysis), (other.name, &other.analysis)]));
        }

        let mut title = analysis.model.clone();
        if let Some(product) = &analysis.product {
            title += &format!(", {product}");
        }
        if analysis.profile.is_some() || request.uniform {
            title += &format!(", {}", series::name(machine));
        }
        let (machine, sources) = (survey.machine, study.document.sources);
        let chain_states =
            states.zip(survey.chain).map(|(states, chain)| ChainStates { states, machine, chain, sources });
        Ok(Answer { analysis, sensitivity, comparison, chain_states, title, by: request.by })
    })
}

impl Outcome for Answer {
    fn text(&self) -> Text {
        let analysis = &self.analysis;
        let mut text = Text::default();
        text.say(&self.title);
        text.say(sentences::length(analysis));
        let estimated =
            Estimated::weakest([analysis.estimated, self.comparison.as_ref().and_then(|other| other.estimated)]);
        let more = [
            sentences::time(analysis),
            sentences::error_bound(analysis),
            sentences::entropy(analysis),
            estimated.map(sentences::estimates),
        ];
        for sentence in more.into_iter().flatten() {
            text.say(sentence);
        }
        let asks_for_other_tables = self.sensitivity.is_some() || self.comparison.is_some();
        let usual = match self.by {
            Some(By::UseCase) => vec![tables::use_cases(analysis)],
            Some(By::Step) => vec![tables::steps(analysis)],
            Some(By::State) => vec![tables::states(analysis)],
            Some(By::Requirement) => vec![tables::requirements(analysis)],
            Some(By::Time) => vec![tables::times(analysis)],
            Some(By::Severity) => vec![tables::severities(analysis)],
            Some(By::ChainState) => vec![],
            None if asks_for_other_tables && analysis.full.is_none() => vec![],
            None => tables::usage(analysis),
        };
        if !usual.is_empty() {
            text.tables(usual);
            text.say_apart(tables::LEGEND);
        }
        text.tables(tables::full(analysis));
        text.tables(self.sensitivity.as_ref().map(tables::sensitivity));
        text.tables(self.comparison.as_ref().map(tables::comparison));
        if let Some(states) = &self.chain_states {
            text.table(tables::chain_states(states.rows()));
        }
        text
    }

    fn messages(&self) -> Vec<Message> {
        notes(&self.analysis.withheld)
    }
}
