//! Which weights and params move a figure most.

use std::collections::HashMap;

use serde::Serialize;

use super::derivatives::{Input, elasticities};
use super::figure::most_used_first;
use super::{Element, Figure, Usage};
use crate::base::diagnostic::{Diagnostic, Sources, Span};
use crate::base::number;
use crate::machine::{Machine, Mark};
use crate::model::{ChoiceKind, FlowId, Model};
use crate::syntax::tidy_name;

/// The figure whose sensitivity is wanted.
#[derive(Clone, Debug)]
pub enum Measure {
    Length,
    Visits(Element),
    Occurrence(Element),
    Share(Element),
    Success(Element),
}

#[derive(Clone, Debug, Serialize)]
pub struct Sensitivity {
    pub figure: String,
    pub value: f64,
    /// The strongest first.
    pub influences: Vec<Influence>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Influence {
    /// `param`, `weight`, `rate`, `partition` or `profile`.
    pub kind: &'static str,
    pub name: String,
    pub written: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<usize>,
    /// d ln J / d ln x: the percent by which the figure moves when this is one percent higher.
    pub elasticity: f64,
}

impl Measure {
    /// Reads `length`, or `visits:`, `occurrence:`, `share:` or `success:` and a name. A name alone is its visits.
    pub fn find(model: &Model, text: &str) -> Result<Measure, Diagnostic> {
        let (kind, name) = text.split_once(':').unwrap_or((text, ""));
        let element = || Element::find(model, name);
        let measure = match kind.trim().to_lowercase().as_str() {
            "length" if name.is_empty() => Measure::Length,
            "visits" => Measure::Visits(element()?),
            "occurrence" => Measure::Occurrence(element()?),
            "share" => Measure::Share(element()?),
            "success" => Measure::Success(element()?),
            _ => Measure::Visits(Element::find(model, text)?),
        };
        match &measure {
            Measure::Success(of) if !matches!(of.marks[0], Mark::Enter(_)) => {
                Err(Diagnostic::general(format!("only a use case has a success, and this is {}", of.name)))
            }
            Measure::Share(of) if matches!(of.marks[0], Mark::Requirement(_)) => {
                Err(Diagnostic::general("a requirement has no share").help("ask for its `visits:` or `occurrence:`"))
            }
            _ => Ok(measure),
        }
    }

    fn name(&self) -> String {
        match self {
            Measure::Length => "the mean length".into(),
            Measure::Visits(of) => format!("the visits of {}", of.name),
            Measure::Occurrence(of) => format!("the occurrence of {}", of.name),
            Measure::Share(of) => format!("the share of {}", of.name),
            Measure::Success(of) => format!("the success of {}", of.name),
        }
    }

    /// The marks that its numerator counts, and those of its denominator if it is a ratio.
    fn counts(&self, model: &Model) -> (Vec<Mark>, Vec<Mark>) {
        let steps = |flow: Option<FlowId>| {
            model
                .steps
                .iter_enumerated()
                .filter(|(_, step)| flow.is_none_or(|flow| step.flow == flow))
                .map(|(id, _)| Mark::Step(id))
                .collect()
        };
        match (self, self.marks()) {
            (Measure::Length, _) => (steps(None), vec![]),
            (Measure::Share(_), [Mark::Enter(flow)]) => (steps(Some(*flow)), steps(None)),
            (Measure::Share(_), marks @ [Mark::State(_), ..]) => {
                (marks.to_vec(), model.states.keys().map(Mark::State).collect())
            }
            (Measure::Share(_), marks) => (marks.to_vec(), steps(None)),
            (Measure::Success(_), marks @ [Mark::Enter(flow)]) => (vec![Mark::Goal(*flow)], marks.to_vec()),
            (_, marks) => (marks.to_vec(), vec![]),
        }
    }

    fn marks(&self) -> &[Mark] {
        match self {
            Measure::Length => &[],
            Measure::Visits(of) | Measure::Occurrence(of) | Measure::Share(of) | Measure::Success(of) => &of.marks,
        }
    }
}

impl Sensitivity {
    pub fn new(
        machine: &Machine,
        sources: &Sources,
        usage: &Usage,
        measure: &Measure,
    ) -> Result<Sensitivity, Diagnostic> {
        let model = &*machine.model;
        let (numerator, denominator) = measure.counts(model);
        let (mut value, mut slopes) =
            elasticities(machine, usage, &numerator, matches!(measure, Measure::Occurrence(_)))?;
        if value == 0.0 {
            return Err(Diagnostic::general(format!(
                "{} is 0, and no small change of a weight moves it",
                measure.name()
            )));
        }
        if !denominator.is_empty() {
            let (whole, whole_slopes) = elasticities(machine, usage, &denominator, false)?;
            value /= whole;
            for (input, slope) in whole_slopes {
                *slopes.entry(input).or_default() -= slope;
            }
        }
        let weights = weight_names(model);
        let influences = slopes
            .into_iter()
            .filter_map(|(input, elasticity)| Influence::new(machine, sources, &weights, input, elasticity));
        let influences = most_used_first(influences, |influence| Figure::exact(influence.elasticity.abs()));
        Ok(Sensitivity { figure: measure.name(), value, influences })
    }
}

/// The kind and the name of each weight, by where it is written.
type WeightNames = HashMap<Span, (&'static str, String)>;

fn weight_names(model: &Model) -> WeightNames {
    let mut names = WeightNames::new();
    for branch in &model.branches {
        if let Some((_, span)) = branch.weight {
            let flow = &model.flows[model.choices[branch.choice].flow];
            let name = match model.choices[branch.choice].kind {
                ChoiceKind::Interrupts => ("weight", format!("{}: interrupts", branch.name)),
                ChoiceKind::Rates => ("rate", format!("{}: interrupts", branch.name)),
                _ => ("weight", format!("{}: {}", flow.name, branch.name)),
            };
            names.insert(span, name);
        }
    }
    for pool in &model.pools {
        for partition in &pool.partitions {
            if let Some(weight) = &partition.weight {
                names.insert(weight.span, ("partition", format!("{}.{}", pool.name, model.symbols[partition.symbol])));
            }
        }
    }
    names
}

impl Influence {
    /// There is none for an input that the author did not write.
    fn new(
        machine: &Machine,
        sources: &Sources,
        weights: &WeightNames,
        input: Input,
        elasticity: f64,
    ) -> Option<Influence> {
        let model = &*machine.model;
        // What is left where the terms cancel is rounding.
        let elasticity = if elasticity.abs() < 1e-11 { 0.0 } else { elasticity };
        Some(match input {
            Input::Param(id) => {
                let definitions = machine.bound_profiles.iter().map(|profile| profile.definitions[id].span);
                let mut values: Vec<String> = definitions.map(|span| tidy_name(sources.slice(span))).collect();
                values.dedup();
                let param = &model.params[id];
                let line = Some(sources.line(param.span));
                Influence { kind: "param", name: param.name.clone(), written: values.join(", "), line, elasticity }
            }
            Input::Weight(span) => {
                let (kind, name) = weights.get(&span)?.clone();
                let written = sources.slice(span).to_string();
                Influence { kind, name, written, line: Some(sources.line(span)), elasticity }
            }
            Input::Profile(index) => {
                let bound_profile = &machine.bound_profiles[index as usize];
                let name = model.profiles[bound_profile.profile?].name.clone();
                let written = number::show_percent(&bound_profile.share);
                Influence { kind: "profile", name, written, line: None, elasticity }
            }
        })
    }
}
