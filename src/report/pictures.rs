//! What each picture shows, from the figures.

use indexmap::IndexMap;

use super::flow;
use super::series::Series;
use crate::analysis::{Analysis, DataRow, Estimated, Figure, Frequencies, LengthDistribution, Outlook, Sensitivity};
use crate::base::diagnostic::Diagnostic;
use crate::base::display::{counted, number};
use crate::estimate::Survey;
use crate::machine::Binding;
use crate::model::SESSION;
use crate::plot::{self, Picture, PlotError};
use crate::sample::Ranking;
use crate::stats::{self, Probability};
use crate::study::{Diagnostics, Study};

/// What a distribution is over.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Over {
    Steps,
    UseCases,
    States,
}

/// A bar's label, and the detail under it.
type Bar = (String, String);

fn shares(analysis: &Analysis, over: Over) -> Vec<(Bar, Option<Figure>)> {
    // One flow need not be named.
    let flow = |name: &String| if analysis.use_cases.is_empty() { String::new() } else { name.clone() };
    let mut shares = Vec::new();
    match over {
        Over::Steps => {
            for row in &analysis.steps {
                shares.push(((format!("{}: {}", row.actor, row.text), flow(&row.use_case)), row.figures.share));
            }
        }
        Over::States => {
            for row in &analysis.states {
                shares.push(((row.name.clone(), flow(&row.use_case)), row.figures.share));
            }
        }
        Over::UseCases => {
            for row in &analysis.use_cases {
                shares.push(((row.name.clone(), String::new()), row.figures.share));
            }
            let own = analysis.steps.iter().filter(|row| row.use_case == SESSION);
            let own: Vec<Figure> = own.filter_map(|row| row.figures.share).collect();
            if !own.is_empty() {
                shares.push((("The session's own steps".into(), String::new()), Some(own.into_iter().sum())));
            }
        }
    }
    shares
}

/// The rows are in the order of the first series.
pub fn usage(series: &[Series], over: Over) -> Result<Picture, PlotError> {
    let mut rows: IndexMap<Bar, Vec<Figure>> = IndexMap::new();
    for (index, one) in series.iter().enumerate() {
        for (bar, share) in shares(&one.analysis, over) {
            let values = rows.entry(bar).or_insert_with(|| vec![Figure::default(); series.len()]);
            values[index] = share.unwrap_or(Figure::exact(f64::NAN));
        }
    }
    let (what, axis) = match over {
        Over::Steps => ("step", "Share of all steps"),
        Over::UseCases => ("use case", "Share of all steps"),
        Over::States => ("state", "Share of all visits to states"),
    };
    plot::shares(&plot::Shares {
        title: format!("{}: usage by {what}", series[0].analysis.model),
        subtitle: noting("The steady state of use after use", series.iter().map(|one| one.analysis.estimated)),
        axis: axis.into(),
        series: series.iter().map(|one| one.name.clone()).collect(),
        rows: rows.into_iter().map(|(bar, shares)| share_row(bar, &shares)).collect(),
    })
}

fn share_row((label, detail): Bar, shares: &[Figure]) -> plot::ShareRow {
    let value = |share: &Figure| if share.is_withheld() { f64::NAN } else { share.estimate() };
    let intervals = shares.iter().map(|share| share.interval()).collect();
    plot::ShareRow { label, detail, values: shares.iter().map(value).collect(), intervals }
}

/// A subtitle, with what any estimates rest on.
fn noting(subtitle: &str, sources: impl Iterator<Item = Option<Estimated>>) -> String {
    match Estimated::weakest(sources) {
        Some(estimated) => format!("{subtitle}. {}", whiskers(estimated.uses)),
        None => subtitle.into(),
    }
}

fn whiskers(uses: u64) -> String {
    format!("Whiskers are the 95% intervals of estimates from {}.", counted(uses, "simulated use"))
}

/// Each variable's commonest values.
pub fn data(model: &str, data: &[DataRow]) -> Result<Picture, PlotError> {
    // Shares of several variables have no total, so no row is left for the picture to sum up.
    let which = if data.len() > 20 {
        format!("the first 20 of {} variables, by their", data.len())
    } else {
        "each variable, by its".into()
    };
    let data = &data[..data.len().min(20)];
    let each = 40 / data.len().max(1);
    let rows = data.iter().flat_map(|variable| {
        let mut shares: Vec<f64> = variable.values.iter().map(|value| value.share.estimate()).collect();
        shares.sort_by(|a, b| b.total_cmp(a));
        let least = shares.get(each - 1).copied().unwrap_or(0.0);
        variable
            .values
            .iter()
            .filter(move |value| value.share.estimate() >= least)
            .take(each)
            .map(|value| share_row((format!("{} = {}", variable.name, value.value), String::new()), &[value.share]))
    });
    plot::shares(&plot::Shares {
        title: format!("{model}: the data"),
        subtitle: noting(
            &format!("The steady state of {which} commonest values"),
            data.iter().map(|row| row.estimated),
        ),
        axis: "Share of all steps".into(),
        series: vec![String::new()],
        rows: rows.collect(),
    })
}

pub fn length(model: &str, lengths: &LengthDistribution, mean: Figure) -> Result<Picture, PlotError> {
    let marked =
        lengths.quantiles.iter().enumerate().filter(|(_, quantile)| [0.5, 0.9, 0.99].contains(&quantile.level));
    let (places, quantiles): (Vec<usize>, _) =
        marked.filter_map(|(place, quantile)| Some((place, (quantile.level, quantile.steps?)))).unzip();
    let mut data = plot::Lengths {
        title: format!("{model}: the length of a use"),
        probabilities: lengths.probabilities.clone(),
        beyond: lengths.beyond,
        mean: mean.estimate(),
        quantiles,
        estimate: None,
    };
    if let Some(intervals) = &lengths.intervals {
        let uses = intervals.uses;
        let interval = |bar: f64| stats::proportion_interval((bar * uses as f64).round() as u64, uses);
        data.estimate = Some(plot::LengthsEstimate {
            note: whiskers(uses),
            bars: data.bars().into_iter().map(interval).collect(),
            beyond: intervals.beyond_interval,
            mean: mean.bounds(),
            quantiles: places.into_iter().map(|place| intervals.quantiles_interval[place]).collect(),
        });
    }
    plot::lengths(&data)
}

/// Tests needed from one nine to one past the target, at the usual confidences and the plan's.
pub fn tests(plan: &Outlook) -> Result<Picture, PlotError> {
    let theta = plan.reliability.complement().value();
    // The curves have a point at each eighth of a nine.
    let nines = -theta.log10();
    let first = (nines * 8.0).floor().min(8.0) as i32;
    let last = (nines + 1.0).ceil().max(5.0) as i32 * 8;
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
pub fn graph(study: &Study, survey: &Survey) -> Result<Picture, Diagnostics> {
    let binding = Binding { traced: true, ..survey.machine.binding.clone() };
    let traced = Survey::new(study, &binding, survey.method.rough(), &survey.job)?;
    flows(study, &traced.measure(study, |_| false)?.frequencies)
}

/// Likewise, from the figures of a traced machine.
pub(super) fn flows(study: &Study, usage: &Frequencies) -> Result<Picture, Diagnostics> {
    Ok(plot::flow_graph(&flow::graph(&study.model, usage)).map_err(Diagnostic::from)?)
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
        "For a reliability of {reliability} at {confidence} confidence; \
        testing may stop as soon as it enters the accepted region"
    );
    plot::acceptance(&plot::Acceptance { title: "The sequential plan".into(), subtitle, accept_at, tests, failures })
}
