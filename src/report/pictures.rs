//! What each picture shows, from the figures.

use indexmap::IndexMap;

use crate::analysis::{Analysis, DataRow, Figure, LengthDistribution, Outlook, Sensitivity, Usage};
use crate::base::diagnostic::Diagnostic;
use crate::base::display::{counted, number};
use crate::base::job::Job;
use crate::machine::{Binding, Machine};
use crate::plot::{self, Picture, PlotError};
use crate::sample::Ranking;
use crate::stats::{self, Probability};
use crate::study::{Diagnostics, Study};

/// The profiles that one picture sets side by side.
const MAX_PROFILES: usize = 6;

/// What a distribution is over.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Over {
    Steps,
    UseCases,
    States,
}

/// What a binding's usage is called beside others.
pub fn series_name(machine: &Machine) -> String {
    let name = match (machine.profile_name(), machine.bound_profiles[0].profile) {
        (Some(profile), _) => profile,
        (None, Some(_)) => "Population",
        (None, None) => "As modelled",
    };
    if machine.binding.uniform { format!("{name}, uniform") } else { name.into() }
}

/// The steady state under another binding.
pub fn series(study: &Study, binding: &Binding, job: &Job) -> Result<(String, Analysis), Diagnostics> {
    let machine = study.machine(binding)?;
    let (chain, _) = study.chain(&machine, job)?;
    let usage = Usage::solve(&chain, |_| false, job).map_err(|error| study.reject(error))?;
    Ok((series_name(&machine), Analysis::new(&machine, &usage)))
}

/// The steady state under each profile, unless the binding names one.
pub fn profiles(study: &Study, binding: &Binding, job: &Job) -> Result<Vec<(String, Analysis)>, Diagnostics> {
    let profiles = study.model.profiles.iter().filter(|_| binding.profile.is_none()).take(MAX_PROFILES);
    profiles
        .map(|profile| series(study, &Binding { profile: Some(profile.name.clone()), ..binding.clone() }, job))
        .collect()
}

/// The rows are in the order of the first series.
pub fn usage(series: &[(String, Analysis)], over: Over) -> Result<Picture, PlotError> {
    let mut rows: IndexMap<(String, String), Vec<f64>> = IndexMap::new();
    for (index, (_, analysis)) in series.iter().enumerate() {
        let flow = |name: &String| if analysis.use_cases.is_empty() { String::new() } else { name.clone() };
        let shares: Vec<_> = match over {
            Over::Steps => analysis
                .steps
                .iter()
                .map(|row| ((format!("{}: {}", row.actor, row.text), flow(&row.use_case)), row.figures.share))
                .collect(),
            Over::States => {
                analysis.states.iter().map(|row| ((row.name.clone(), flow(&row.use_case)), row.figures.share)).collect()
            }
            Over::UseCases => {
                let own = analysis
                    .steps
                    .iter()
                    .filter(|row| row.use_case == crate::model::SESSION)
                    .filter_map(|row| row.figures.share)
                    .reduce(|a, b| [a, b].into_iter().sum());
                let session = own.map(|share| (("The session's own steps".into(), String::new()), Some(share)));
                analysis
                    .use_cases
                    .iter()
                    .map(|row| ((row.name.clone(), String::new()), row.figures.share))
                    .chain(session)
                    .collect()
            }
        };
        for (names, share) in shares {
            rows.entry(names).or_insert_with(|| vec![0.0; series.len()])[index] =
                share.and_then(Figure::known).unwrap_or(f64::NAN);
        }
    }
    let (what, axis) = match over {
        Over::Steps => ("step", "Share of all steps"),
        Over::UseCases => ("use case", "Share of all steps"),
        Over::States => ("state", "Share of all visits to states"),
    };
    plot::shares(&plot::Shares {
        title: format!("{}: usage by {what}", series[0].1.model),
        subtitle: "The steady state of use after use".into(),
        axis: axis.into(),
        series: series.iter().map(|(name, _)| name.clone()).collect(),
        rows: rows.into_iter().map(|((label, detail), values)| plot::ShareRow { label, detail, values }).collect(),
    })
}

/// Each variable's commonest values.
pub fn data(model: &str, data: &[DataRow]) -> Result<Picture, PlotError> {
    let each = (40 / data.len().max(1)).max(2);
    let rows = data.iter().flat_map(|variable| {
        let mut shares: Vec<f64> = variable.values.iter().map(|value| value.share.estimate()).collect();
        shares.sort_by(|a, b| b.total_cmp(a));
        let least = shares.get(each - 1).copied().unwrap_or(0.0);
        variable.values.iter().filter(move |value| value.share.estimate() >= least).take(each).map(|value| {
            plot::ShareRow {
                label: format!("{} = {}", variable.name, value.value),
                detail: String::new(),
                values: vec![value.share.known().unwrap_or(f64::NAN)],
            }
        })
    });
    plot::shares(&plot::Shares {
        title: format!("{model}: the data"),
        subtitle: "The steady state of each variable, by its commonest values".into(),
        axis: "Share of all steps".into(),
        series: vec![String::new()],
        rows: rows.collect(),
    })
}

pub fn length(model: &str, lengths: &LengthDistribution, mean: Figure) -> Result<Picture, PlotError> {
    let marked = lengths.quantiles.iter().filter(|quantile| [0.5, 0.9, 0.99].contains(&quantile.level));
    plot::lengths(&plot::Lengths {
        title: format!("{model}: the length of a use"),
        probabilities: lengths.probabilities.clone(),
        beyond: lengths.beyond,
        mean: mean.estimate(),
        quantiles: marked.filter_map(|quantile| Some((quantile.level, quantile.steps?))).collect(),
    })
}

/// Tests needed from one nine to one past the target, at the usual confidences and the plan's.
pub fn tests(plan: &Outlook) -> Result<Picture, PlotError> {
    let theta = plan.reliability.complement().value();
    let (first, last) =
        ((-theta.log10() * 8.0).floor().min(8.0) as i32, (-theta.log10() + 1.0).ceil().max(5.0) as i32 * 8);
    let mut confidences: Vec<Probability> =
        ["0.8", "0.95", "0.99"].iter().filter_map(|text| text.parse().ok()).chain([plan.confidence.clone()]).collect();
    confidences.sort();
    confidences.dedup();
    let point = |confidence: &Probability, eighths: i32| {
        let theta: Probability = format!("{:.6e}", 10f64.powf(f64::from(-eighths) / 8.0)).parse().ok()?;
        Some((theta.value(), stats::tests_needed(&theta.complement(), confidence, plan.failures).ok()? as f64))
    };
    let curve = |confidence: &Probability| {
        (format!("{confidence} confidence"), (first..=last).filter_map(|eighths| point(confidence, eighths)).collect())
    };
    plot::effort(&plot::Effort {
        title: "Tests needed".into(),
        subtitle: format!(
            "Random tests that show a reliability, with {} allowed",
            if plan.failures == 0 { "no failure".into() } else { counted(plan.failures, "failure") }
        ),
        curves: confidences.iter().rev().map(curve).collect(),
        mark: Some((theta, plan.tests as f64, format!("{} for {}", counted(plan.tests, "test"), plan.reliability))),
    })
}

pub fn mass(model: &str, ranking: &Ranking) -> Result<Picture, PlotError> {
    let cumulative = ranking.logs().scan(0.0, |mass, log| {
        *mass += log.exp();
        Some(f64::min(*mass, 1.0))
    });
    let subtitle = if ranking.proven {
        "The part of all use that they make up"
    } else {
        "The part of all use that they make up; their order is unproven"
    };
    plot::mass(&plot::Mass {
        title: format!("{model}: the most likely scenarios"),
        subtitle: subtitle.into(),
        cumulative: cumulative.collect(),
    })
}

pub fn tornado(sensitivity: &Sensitivity) -> Result<Picture, PlotError> {
    let rows = sensitivity.influences.iter().filter(|influence| influence.elasticity != 0.0).map(|influence| {
        plot::TornadoRow {
            label: influence.name.clone(),
            detail: format!("{} {}", influence.kind, influence.written)
                + &influence.line.map_or(String::new(), |line| format!(", line {line}")),
            lower: -0.1 * influence.elasticity,
            higher: 0.1 * influence.elasticity,
        }
    });
    plot::tornado(&plot::Tornado {
        title: format!("What moves {}", sensitivity.figure),
        subtitle: format!(
            "It is {} now. Each weight or param is changed alone, and the effect is to first order",
            number(sensitivity.value)
        ),
        axis: "Change of the figure".into(),
        rows: rows.collect(),
    })
}

/// The flows with their effective probabilities.
pub fn graph(study: &Study, binding: &Binding, job: &Job) -> Result<Picture, Diagnostics> {
    let machine = study.machine(&Binding { traced: true, ..binding.clone() })?;
    let (chain, _) = study.chain(&machine, job)?;
    let draw = || -> Result<Picture, Diagnostic> {
        Ok(plot::flow_graph(&super::flow::graph(&study.model, &Usage::solve(&chain, |_| false, job)?))?)
    };
    draw().map_err(|error| study.reject(error))
}

/// The accept-and-continue chart, with a campaign's course if it has `tests`.
pub fn acceptance(
    reliability: &Probability,
    confidence: &Probability,
    accept_at: Vec<u64>,
    tests: u64,
    failures: Vec<u64>,
) -> Result<Picture, PlotError> {
    let subtitle = format!(
        "For a reliability of {reliability} at {confidence} confidence; testing may stop as soon as it enters the accepted region"
    );
    plot::acceptance(&plot::Acceptance { title: "The sequential plan".into(), subtitle, accept_at, tests, failures })
}
