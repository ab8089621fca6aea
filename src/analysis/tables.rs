//! The usage distribution, in the model's own terms. This is what `analyze --json` prints.

use std::collections::HashMap;

use serde::Serialize;

use super::figure::ACCURACY;
use super::{Figure, Full, Usage};
use crate::machine::{Machine, Mark};
use crate::model::FlowId;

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
    pub first: Option<super::FirstOccurrence>,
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
        let bound = |figures: &mut dyn Iterator<Item = Figure>| {
            usage.iterative.then(|| {
                figures.filter(|figure| figure.known().is_some()).map(Figure::relative_error).fold(0.0, f64::max)
            })
        };
        let figures = |mark: Mark, share: Option<Figure>, success: Option<Figure>| {
            let occurrence = usage.occurrence(mark).filter(|_| !usage.occurrences.is_empty());
            let figures =
                Figures { mark, visits: usage.count(mark), occurrence, share, success, error_bound: None, first: None };
            Figures { error_bound: bound(&mut figures.all()), ..figures }
        };

        let mut own_steps: HashMap<FlowId, Vec<Figure>> = HashMap::new();
        let steps = reached(usage, model.steps.keys(), Mark::Step).map(|(id, mark)| {
            let step = &model.steps[id];
            own_steps.entry(step.flow).or_default().push(usage.count(mark));
            let (use_case, actor) = (model.flows[step.flow].name.clone(), model.actors[step.actor].name.clone());
            StepRow {
                use_case,
                actor,
                text: step.text.clone(),
                figures: figures(mark, Some(usage.count(mark).part_of(usage.mean)), None),
            }
        });
        let steps = most_used_first(steps, |row| row.figures.visits);
        let use_cases = reached(usage, model.flows.keys(), Mark::Enter).map(|(id, mark)| {
            let share = own_steps.remove(&id).into_iter().flatten().sum::<Figure>().part_of(usage.mean);
            let success = usage.count(Mark::Goal(id)).part_of(usage.count(mark));
            UseCaseRow { name: model.flows[id].name.clone(), figures: figures(mark, Some(share), Some(success)) }
        });
        let all_states: Figure =
            reached(usage, model.states.keys(), Mark::State).map(|(_, mark)| usage.count(mark)).sum();
        let states = reached(usage, model.states.keys(), Mark::State).map(|(id, mark)| {
            let (use_case, name) = (model.flows[model.states[id].flow].name.clone(), model.states[id].name.clone());
            StateRow { use_case, name, figures: figures(mark, Some(usage.count(mark).part_of(all_states)), None) }
        });
        let requirements = model.requirements.iter_enumerated().map(|(id, requirement)| RequirementRow {
            id: requirement.id.clone(),
            text: requirement.text.clone(),
            figures: figures(Mark::Requirement(id), None, None),
        });

        let method = if usage.iterative { "iteration" } else { "elimination" };
        let mut analysis = Analysis {
            model: model.name.clone(),
            profile: machine.profile_name().map(String::from),
            product: machine.product_name().map(String::from),
            chain: ChainSize { states: usage.chain.states() + 1, arcs: usage.chain.arcs().len(), method },
            length: Length {
                mean: usage.mean,
                variance: usage.variance,
                error_bound: bound(&mut [usage.mean, usage.variance].into_iter()),
            },
            steps,
            use_cases: most_used_first(use_cases, |row| row.figures.share.unwrap_or_default()),
            states: most_used_first(states, |row| row.figures.visits),
            requirements: most_used_first(requirements, |row| row.figures.visits),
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

    /// The figures of every row of every table.
    pub fn rows(&mut self) -> impl Iterator<Item = &mut Figures> {
        let steps = self.steps.iter_mut().map(|row| &mut row.figures);
        let use_cases = self.use_cases.iter_mut().map(|row| &mut row.figures);
        let states = self.states.iter_mut().map(|row| &mut row.figures);
        steps.chain(use_cases).chain(states).chain(self.requirements.iter_mut().map(|row| &mut row.figures))
    }
}

/// Rows that differ only by rounding stay in the order of the model.
pub(super) fn most_used_first<T>(rows: impl Iterator<Item = T>, by: impl Fn(&T) -> Figure) -> Vec<T> {
    let mut rows: Vec<T> = rows.collect();
    rows.sort_by_key(|row| std::cmp::Reverse(by(row).value.to_bits().saturating_add(1 << 19) >> 20));
    rows
}

/// Those of the ids whose mark some use passes.
fn reached<I: Copy>(
    usage: &Usage,
    ids: impl Iterator<Item = I>,
    mark: fn(I) -> Mark,
) -> impl Iterator<Item = (I, Mark)> {
    ids.map(move |id| (id, mark(id))).filter(|(_, mark)| usage.reaches(*mark))
}
