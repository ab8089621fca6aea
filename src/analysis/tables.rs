//! The usage distribution, in the model's own terms. This is what `analyze --json` prints.

use serde::Serialize;

use super::figure::{ACCURACY, most_used_first};
use super::first_occurrence::steps_before;
use super::{ChainSize, Count, Estimated, Figure, FirstOccurrence, Frequencies, Frequency, Full, Usage};
use crate::base::diagnostic::{Diagnostic, Sources};
use crate::machine::{Machine, Mark};
use crate::model::{Model, Severity};

/// Each table has its most used row first.
#[derive(Clone, Debug, Serialize)]
pub struct Analysis {
    pub model: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub profile: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub product: Option<String>,
    /// There is none where the figures were solved from the chain.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub estimated: Option<Estimated>,
    pub chain: ChainSize,
    pub length: Length,
    /// What a use takes in the field and costs in a test, where the model says.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub time: Option<Time>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cost: Option<Time>,
    /// The worst first. Each counts the steps of that severity or worse.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub severities: Vec<SeverityRow>,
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
pub struct Length {
    #[serde(flatten, serialize_with = "super::keyed::mean")]
    pub mean: Figure,
    #[serde(flatten, serialize_with = "super::keyed::variance")]
    pub variance: Figure,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error_bound: Option<f64>,
}

#[derive(Clone, Copy, Debug, Serialize)]
pub struct Time {
    /// In seconds a use.
    #[serde(flatten, serialize_with = "super::keyed::mean")]
    pub mean: Figure,
    /// A step's or a use case's part of all the time.
    #[serde(flatten, serialize_with = "super::keyed::share", skip_serializing_if = "Option::is_none")]
    pub share: Option<Figure>,
}

impl Time {
    /// There is none unless the model has times.
    fn new(usage: &Frequencies, count: Count, has_time: bool) -> Option<Time> {
        let Frequency { visits, part, .. } = usage.of(count);
        has_time.then(|| Time { mean: visits, share: (![Count::Time, Count::Cost].contains(&count)).then_some(part) })
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct SeverityRow {
    pub name: Severity,
    #[serde(flatten)]
    pub figures: Figures,
}

/// The figures that every table has.
#[derive(Clone, Debug, Serialize)]
pub struct Figures {
    #[serde(skip)]
    pub mark: Mark,
    /// The expected number in a use.
    #[serde(flatten, serialize_with = "super::keyed::visits")]
    pub visits: Figure,
    /// The probability of at least one in a use.
    #[serde(flatten, serialize_with = "super::keyed::occurrence", skip_serializing_if = "Option::is_none")]
    pub occurrence: Option<Figure>,
    /// Its part of the steady state of use after use.
    #[serde(flatten, serialize_with = "super::keyed::share", skip_serializing_if = "Option::is_none")]
    pub share: Option<Figure>,
    /// The part of a use case's runs that meet its goal.
    #[serde(flatten, serialize_with = "super::keyed::success", skip_serializing_if = "Option::is_none")]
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
    /// The worst of its lines.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub severity: Option<Severity>,
    /// Whether some line of it has a lesser one.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub severity_varies: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub time: Option<Time>,
    #[serde(flatten)]
    pub figures: Figures,
}

#[derive(Clone, Debug, Serialize)]
pub struct UseCaseRow {
    pub name: String,
    /// That of its own steps.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub time: Option<Time>,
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
    fn new(usage: &Frequencies, mark: Mark, share: Option<Figure>, success: Option<Figure>) -> Figures {
        let Frequency { visits, occurrence, .. } = usage.of_mark(mark);
        let occurrence = occurrence.filter(|_| usage.has_occurrence);
        let figures = Figures { mark, visits, occurrence, share, success, error_bound: None, first: None };
        Figures { error_bound: error_bound(usage, figures.all()), ..figures }
    }

    fn all(&self) -> impl Iterator<Item = Figure> + use<> {
        [Some(self.visits), self.occurrence, self.share, self.success].into_iter().flatten()
    }
}

impl Analysis {
    /// Whether the tables have a row for this kind of mark.
    pub fn has_row(mark: Mark) -> bool {
        matches!(mark, Mark::Step(_) | Mark::Enter(_) | Mark::State(_) | Mark::Requirement(_) | Mark::Severity(_))
    }

    pub fn new(machine: &Machine, usage: &Usage) -> Analysis {
        Analysis::of(machine, &Frequencies::solved(machine, usage))
    }

    pub fn of(machine: &Machine, usage: &Frequencies) -> Analysis {
        let model = &*machine.model;
        let mut analysis = Analysis {
            model: model.name.clone(),
            profile: machine.profile_name().map(String::from),
            product: machine.product_name().map(String::from),
            estimated: usage.estimated,
            chain: usage.chain.clone(),
            length: Length {
                mean: usage.mean,
                variance: usage.variance,
                error_bound: error_bound(usage, [usage.mean, usage.variance].into_iter()),
            },
            time: Time::new(usage, Count::Time, model.has_time()),
            cost: Time::new(usage, Count::Cost, model.has_time()),
            severities: reached(usage, Severity::ALL.into_iter(), Mark::Severity)
                .map(|(name, mark)| SeverityRow { name, figures: Figures::new(usage, mark, None, None) })
                .collect(),
            steps: step_rows(model, usage),
            use_cases: use_case_rows(model, usage),
            states: state_rows(model, usage),
            requirements: requirement_rows(model, usage),
            withheld: vec![],
            full: None,
        };
        let all: Vec<Figure> = analysis
            .rows()
            .flat_map(|row| row.all())
            .chain([usage.variance, usage.of(Count::Time).visits, usage.of(Count::Cost).visits])
            .filter(|figure| figure.interval.is_none())
            .collect();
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
        let severities = self.severities.iter_mut().map(|row| &mut row.figures);
        steps
            .chain(use_cases)
            .chain(states)
            .chain(severities)
            .chain(self.requirements.iter_mut().map(|row| &mut row.figures))
    }
}

fn step_rows(model: &Model, usage: &Frequencies) -> Vec<StepRow> {
    let (has_time, severities) = (model.has_time(), model.severities());
    let varying = model.steps_varying_in(|step| step.attributes.severity);
    let rows = reached(usage, model.steps.keys(), Mark::Step).map(|(id, mark)| {
        let step = &model.steps[id];
        StepRow {
            use_case: model.flows[step.flow].name.clone(),
            actor: model.actors[step.actor].name.clone(),
            text: step.text.clone(),
            severity: severities[id],
            severity_varies: varying.contains(&id),
            time: Time::new(usage, Count::Takes(id), has_time),
            figures: Figures::new(usage, mark, Some(usage.of_mark(mark).part), None),
        }
    });
    most_used_first(rows, |row| row.figures.visits)
}

/// A use case's share is that of its own steps, without those of the use cases that it includes.
fn use_case_rows(model: &Model, usage: &Frequencies) -> Vec<UseCaseRow> {
    let has_time = model.has_time();
    let rows = reached(usage, model.flows.keys(), Mark::Enter).map(|(id, mark)| {
        let share = usage.of(Count::OwnSteps(id)).part;
        let success = usage.of_mark(Mark::Goal(id)).part;
        UseCaseRow {
            name: model.flows[id].name.clone(),
            time: Time::new(usage, Count::OwnTime(id), has_time),
            figures: Figures::new(usage, mark, Some(share), Some(success)),
        }
    });
    most_used_first(rows, |row| row.figures.share.unwrap_or_default())
}

fn state_rows(model: &Model, usage: &Frequencies) -> Vec<StateRow> {
    let rows = reached(usage, model.states.keys(), Mark::State).map(|(id, mark)| StateRow {
        use_case: model.flows[model.states[id].flow].name.clone(),
        name: model.states[id].name.clone(),
        figures: Figures::new(usage, mark, Some(usage.of_mark(mark).part), None),
    });
    most_used_first(rows, |row| row.figures.visits)
}

/// A requirement has its row even if no use reaches it.
fn requirement_rows(model: &Model, usage: &Frequencies) -> Vec<RequirementRow> {
    let rows = model.requirements.iter_enumerated().map(|(id, requirement)| RequirementRow {
        id: requirement.id.clone(),
        text: requirement.text.clone(),
        figures: Figures::new(usage, Mark::Requirement(id), None, None),
    });
    most_used_first(rows, |row| row.figures.visits)
}

/// After iteration, the largest relative error of those figures that are not withheld.
fn error_bound(usage: &Frequencies, figures: impl Iterator<Item = Figure>) -> Option<f64> {
    if !usage.is_iterative() {
        return None;
    }
    Some(figures.filter(|figure| figure.known().is_some()).map(Figure::relative_error).fold(0.0, f64::max))
}

/// Those of the ids whose mark some use may pass.
fn reached<I: Copy>(
    usage: &Frequencies,
    ids: impl Iterator<Item = I>,
    mark: fn(I) -> Mark,
) -> impl Iterator<Item = (I, Mark)> {
    ids.map(move |id| (id, mark(id))).filter(|(_, mark)| usage.may_reach(*mark))
}
