//! The usage distribution, in the model's own terms. This is what `analyze --json` prints.

use serde::Serialize;

use super::figure::{ACCURACY, most_used_first};
use super::first_occurrence::steps_before;
use super::{Figure, FirstOccurrence, Full, Usage};
use crate::base::diagnostic::{Diagnostic, Sources};
use crate::base::ids::{TiVec, ti_vec};
use crate::machine::{Machine, Mark};
use crate::model::{FlowId, Model};

/// Each table has its most used row first.
#[derive(Clone, Debug, Serialize)]
pub struct Analysis {
    pub model: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub profile: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub product: Option<String>,
    pub chain: ChainSize,
    pub length: Length,
    pub steps: Vec<StepRow>,
    pub use_cases: Vec<UseCaseRow>,
    pub states: Vec<StateRow>,
    pub requirements: Vec<RequirementRow>,
    /// Why any figure is null.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub withheld: Vec<String>,
    #[serde(flatten)]
    pub full: Option<Full>,
}

#[derive(Clone, Debug, Serialize)]
pub struct ChainSize {
    pub states: usize,
    pub arcs: usize,
    /// `elimination` or `iteration`.
    pub method: &'static str,
}

#[derive(Clone, Debug, Serialize)]
pub struct Length {
    pub mean: Figure,
    pub variance: Figure,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error_bound: Option<f64>,
}

/// The figures that every table has.
#[derive(Clone, Debug, Serialize)]
pub struct Figures {
    #[serde(skip)]
    pub mark: Mark,
    /// The expected number in a use.
    pub visits: Figure,
    /// The probability of at least one in a use.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub occurrence: Option<Figure>,
    /// Its part of the steady state of use after use.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub share: Option<Figure>,
    /// The part of a use case's runs that meet its goal.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub success: Option<Figure>,
    /// After iteration, the largest relative error that a figure given in this row can have.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error_bound: Option<f64>,
    #[serde(flatten)]
    pub first: Option<FirstOccurrence>,
}

#[derive(Clone, Debug, Serialize)]
pub struct StepRow {
    pub use_case: String,
    pub actor: String,
    pub text: String,
    #[serde(flatten)]
    pub figures: Figures,
}

#[derive(Clone, Debug, Serialize)]
pub struct UseCaseRow {
    pub name: String,
    #[serde(flatten)]
    pub figures: Figures,
}

#[derive(Clone, Debug, Serialize)]
pub struct StateRow {
    pub use_case: String,
    pub name: String,
    #[serde(flatten)]
    pub figures: Figures,
}

#[derive(Clone, Debug, Serialize)]
pub struct RequirementRow {
    pub id: String,
    pub text: String,
    #[serde(flatten)]
    pub figures: Figures,
}

impl Figures {
    fn new(usage: &Usage, mark: Mark, share: Option<Figure>, success: Option<Figure>) -> Figures {
        let occurrence = if usage.occurrences.is_empty() { None } else { usage.occurrence(mark) };
        let figures =
            Figures { mark, visits: usage.count(mark), occurrence, share, success, error_bound: None, first: None };
        Figures { error_bound: error_bound(usage, figures.all()), ..figures }
    }

    fn all(&self) -> impl Iterator<Item = Figure> + use<> {
        [Some(self.visits), self.occurrence, self.share, self.success].into_iter().flatten()
    }
}

impl Analysis {
    /// Whether the tables have a row for this kind of mark.
    pub fn has_row(mark: Mark) -> bool {
        matches!(mark, Mark::Step(_) | Mark::Enter(_) | Mark::State(_) | Mark::Requirement(_))
    }

    pub fn new(machine: &Machine, usage: &Usage) -> Analysis {
        let model = &*machine.model;
        let method = if usage.iterative { "iteration" } else { "elimination" };
        let mut analysis = Analysis {
            model: model.name.clone(),
            profile: machine.profile_name().map(String::from),
            product: machine.product_name().map(String::from),
            chain: ChainSize { states: usage.chain.states() + 1, arcs: usage.chain.arcs().len(), method },
            length: Length {
                mean: usage.mean,
                variance: usage.variance,
                error_bound: error_bound(usage, [usage.mean, usage.variance].into_iter()),
            },
            steps: step_rows(model, usage),
            use_cases: use_case_rows(model, usage),
            states: state_rows(model, usage),
            requirements: requirement_rows(model, usage),
            withheld: vec![],
            full: None,
        };
        let all: Vec<Figure> = analysis.rows().flat_map(|row| row.all()).chain([usage.variance]).collect();
        if all.iter().any(|figure| figure.value.is_finite() && figure.known().is_none()) {
            analysis.withheld.push(format!("the model is too large to solve exactly, and iterating could not bound a withheld figure to {ACCURACY:e} of itself"));
        }
        if all.iter().any(|figure| !figure.value.is_finite()) {
            analysis
                .withheld
                .push("a withheld figure is over 1e308, or is the ratio of two that are under 1e-308".into());
        }
        analysis
    }

    /// Adds the figures of `analyze --full`.
    pub fn complete(
        &mut self,
        machine: &Machine,
        sources: &Sources,
        usage: &Usage,
        horizon: Option<usize>,
    ) -> Result<(), Diagnostic> {
        let rows: Vec<(Figure, &mut Figures)> =
            self.rows().filter(|row| usage.reaches(row.mark)).filter_map(|row| Some((row.occurrence?, row))).collect();
        let marks: Vec<Mark> = rows.iter().map(|(_, row)| row.mark).collect();
        for ((occurrence, row), steps) in rows.into_iter().zip(steps_before(usage, &marks)?) {
            row.first = Some(FirstOccurrence::new(occurrence, steps));
        }
        self.full = Some(Full::new(machine, sources, usage, horizon)?);
        Ok(())
    }

    /// The figures of every row of every table.
    pub fn rows(&mut self) -> impl Iterator<Item = &mut Figures> {
        let steps = self.steps.iter_mut().map(|row| &mut row.figures);
        let use_cases = self.use_cases.iter_mut().map(|row| &mut row.figures);
        let states = self.states.iter_mut().map(|row| &mut row.figures);
        steps.chain(use_cases).chain(states).chain(self.requirements.iter_mut().map(|row| &mut row.figures))
    }
}

fn step_rows(model: &Model, usage: &Usage) -> Vec<StepRow> {
    let rows = reached(usage, model.steps.keys(), Mark::Step).map(|(id, mark)| {
        let step = &model.steps[id];
        StepRow {
            use_case: model.flows[step.flow].name.clone(),
            actor: model.actors[step.actor].name.clone(),
            text: step.text.clone(),
            figures: Figures::new(usage, mark, Some(usage.count(mark).part_of(usage.mean)), None),
        }
    });
    most_used_first(rows, |row| row.figures.visits)
}

/// A use case's share is that of its own steps, without those of the use cases that it includes.
fn use_case_rows(model: &Model, usage: &Usage) -> Vec<UseCaseRow> {
    let mut own_steps: TiVec<FlowId, Figure> = ti_vec![Figure::default(); model.flows.len()];
    for (id, mark) in reached(usage, model.steps.keys(), Mark::Step) {
        own_steps[model.steps[id].flow] += usage.count(mark);
    }
    let rows = reached(usage, model.flows.keys(), Mark::Enter).map(|(id, mark)| {
        let share = own_steps[id].part_of(usage.mean);
        let success = usage.count(Mark::Goal(id)).part_of(usage.count(mark));
        UseCaseRow {
            name: model.flows[id].name.clone(),
            figures: Figures::new(usage, mark, Some(share), Some(success)),
        }
    });
    most_used_first(rows, |row| row.figures.share.unwrap_or_default())
}

fn state_rows(model: &Model, usage: &Usage) -> Vec<StateRow> {
    let states = || reached(usage, model.states.keys(), Mark::State);
    let all_visits: Figure = states().map(|(_, mark)| usage.count(mark)).sum();
    let rows = states().map(|(id, mark)| StateRow {
        use_case: model.flows[model.states[id].flow].name.clone(),
        name: model.states[id].name.clone(),
        figures: Figures::new(usage, mark, Some(usage.count(mark).part_of(all_visits)), None),
    });
    most_used_first(rows, |row| row.figures.visits)
}

/// A requirement has its row even if no use reaches it.
fn requirement_rows(model: &Model, usage: &Usage) -> Vec<RequirementRow> {
    let rows = model.requirements.iter_enumerated().map(|(id, requirement)| RequirementRow {
        id: requirement.id.clone(),
        text: requirement.text.clone(),
        figures: Figures::new(usage, Mark::Requirement(id), None, None),
    });
    most_used_first(rows, |row| row.figures.visits)
}

/// After iteration, the largest relative error of those figures that are not withheld.
fn error_bound(usage: &Usage, figures: impl Iterator<Item = Figure>) -> Option<f64> {
    if !usage.iterative {
        return None;
    }
    Some(figures.filter(|figure| figure.known().is_some()).map(Figure::relative_error).fold(0.0, f64::max))
}

/// Those of the ids whose mark some use passes.
fn reached<I: Copy>(
    usage: &Usage,
    ids: impl Iterator<Item = I>,
    mark: fn(I) -> Mark,
) -> impl Iterator<Item = (I, Mark)> {
    ids.map(move |id| (id, mark(id))).filter(|(_, mark)| usage.reaches(*mark))
}
