//! A load test put before people: the traffic to expect, the arbiters' findings, and the page that shows them.

use serde::Serialize;

use super::{Cell, Page, Table};
use crate::base::diagnostic::Diagnostic;
use crate::base::display::{count, counted, list, number, percent_down, time_span};
use crate::load::{Arbitration, Check, Criterion, Forecast, PartialVerdict, Plan, Scale};
use crate::plot::{self, Curves, Goal, ShareRow, Shares};
use crate::stats::Probability;
use crate::suite::{TOOL, Verdict};

/// Such as `Search: 500 users for 1h, …`.
pub fn forecast_sentence(forecast: &Forecast) -> String {
    let times = [
        ("a start delay", forecast.start_delay),
        ("a ramp-up", forecast.ramp_up),
        ("a think time", forecast.think_time),
    ];
    let times = times.iter().filter(|(_, seconds)| *seconds > 0.0);
    let times = list(times.map(|(name, seconds)| format!("{name} of {}", time_span(*seconds))), "and");
    let with = if times.is_empty() { times } else { format!(", with {times}") };
    let expect = match forecast.executions.zip(forecast.executions_per_second) {
        Some((all, rate)) => {
            format!("Expect {} executions, {} a second at full load.", number(all.round()), number(rate))
        }
        None => "With no think time its rates depend on the system alone; give --response-time.".into(),
    };
    format!(
        "{}: {} for {}{with}. {expect}",
        forecast.name,
        counted(forecast.users, "user"),
        time_span(forecast.duration)
    )
}

pub fn rates(forecast: &Forecast) -> Table {
    let rows = forecast.steps.iter().map(|step| {
        vec![
            format!("{}{}", step.use_case, if step.setup { " (set-up)" } else { "" }).into(),
            format!("{}: {}", step.actor, step.text).into(),
            Cell::number(step.per_execution),
            step.per_second.map_or_else(Cell::default, Cell::number),
        ]
    });
    Table::new(format!("Steps of {}", forecast.name), &["Use case", "Step", "Per execution", "Per second"], rows)
        .grouped()
}

pub fn needs(forecast: &Forecast, confidence: &Probability) -> Table {
    let rows = forecast.needs.iter().map(|need| vec![need.limit.to_string().into(), Cell::count(need.executions)]);
    let title = format!("What {} takes at {confidence} confidence, if none misses", forecast.name);
    Table::new(title, &["Limit", "Executions"], rows)
}

/// A sentence for each share that the workload cannot show.
pub fn too_small(forecast: &Forecast, confidence: &Probability) -> Vec<String> {
    let (mut sentences, expected) = (Vec::new(), number(forecast.executions.unwrap_or(0.0).round()));
    for need in forecast.out_of_reach() {
        sentences.push(format!(
            "{} is too small to pass: `{}` takes {} at {confidence} confidence, and it gives about {expected}; \
            lengthen its duration",
            forecast.name,
            need.limit,
            counted(need.executions, "execution"),
        ));
    }
    sentences
}

pub fn rehearsal_sentence(scale: &Scale) -> Option<String> {
    scale.is_rehearsal().then(|| format!("This is a rehearsal, with {}.", scale.describe()))
}

pub fn verdict_sentence(arbitration: &Arbitration) -> String {
    let names = |verdict| arbitration.workloads.iter().filter(move |ruling| ruling.verdict == verdict);
    let part = |verdict, one: &str, several: &str| {
        let verb = if names(verdict).count() > 1 { several } else { one };
        names(verdict).next().map(|_| format!("{} {verb}", list(names(verdict).map(|ruling| &ruling.name), "and")))
    };
    let parts = [
        part(Verdict::Error, "could not be played", "could not be played"),
        part(Verdict::Fail, "fails", "fail"),
        part(Verdict::Inconclusive, "is inconclusive", "are inconclusive"),
        part(Verdict::Pass, "passes", "pass"),
    ];
    let rehearsal = rehearsal_sentence(&arbitration.scale);
    let rehearsal = rehearsal.map_or(String::new(), |text| format!(" {text} It shows nothing about the full load."));
    format!("{}.{rehearsal}", parts.into_iter().flatten().collect::<Vec<_>>().join("; "))
}

/// What load there was.
pub fn load_sentence(ruling: &PartialVerdict) -> String {
    format!(
        "{} by {} of {} in {} of {}, at {} of the planned load.",
        counted(ruling.executions, "execution"),
        count(ruling.users),
        counted(ruling.planned_users, "user"),
        time_span(ruling.duration),
        time_span(ruling.planned_duration),
        percent_down(ruling.offered, 1)
    )
}

/// To the four digits that [`time_span`] writes.
fn rounded_up(seconds: f64) -> f64 {
    let unit = match seconds {
        ..=0.0 => return 0.0,
        ..120.0 => 1.0,
        ..7200.0 => 60.0,
        _ => 3600.0,
    };
    let step = unit * 10f64.powi((seconds / unit).log10().floor() as i32 - 3);
    (seconds / step - 1e-9).ceil() * step
}

pub fn checks(ruling: &PartialVerdict, confidence: &Probability) -> Table {
    let rows = ruling.checks.iter().map(|check| {
        let is_time = check.limit.criterion == Criterion::Average;
        let observed = check.observed.map(|x| Cell::with(x, if is_time { time_span(x) } else { percent_down(x, 3) }));
        let margin = check.margin.map(|margin| {
            let size = if is_time { time_span(margin.abs()) } else { count(margin.abs() as u64) };
            let side = match (margin >= 0.0, is_time) {
                (true, _) => "to spare",
                (false, true) => "outside",
                (false, false) => "short",
            };
            Cell::with(margin, format!("{size} {side}"))
        });
        let observed = observed.unwrap_or_else(|| Cell::with(-1.0, "none".into()));
        let bound = check.bound.map(|x| {
            if is_time {
                Cell::with(x, format!("≤ {}", time_span(rounded_up(x))))
            } else {
                Cell::with(x, format!("≥ {}", percent_down(x, 3)))
            }
        });
        vec![
            check.limit.to_string().into(),
            observed,
            bound.unwrap_or_default(),
            Cell::count(check.count),
            margin.unwrap_or_default(),
            check.verdict.name().into(),
        ]
    });
    let verdict = if ruling.is_provisional { "So far" } else { "Verdict" };
    let names = ["Limit", "Observed", "Shown", "Of", "Margin", verdict];
    let title = format!("Limits of {}, at {confidence} confidence", ruling.name);
    Table::new(title, &names, rows.filter(|_| ruling.executions > 0))
}

pub fn failures(ruling: &PartialVerdict) -> Table {
    let rows = ruling.failures.iter().map(|(message, times)| vec![message.into(), Cell::count(*times)]);
    Table::new(format!("What did not pass in {}", ruling.name), &["Message", "Times"], rows)
}

fn mix(ruling: &PartialVerdict) -> Table {
    let is_logged = ruling.steps.iter().any(|step| step.count > 0);
    let rows = ruling.steps.iter().filter(|_| is_logged).map(|step| {
        vec![
            format!("{}: {}", step.actor, step.text).into(),
            Cell::count(step.count),
            step.per_execution.map_or_else(Cell::default, Cell::number),
            Cell::number(step.expected),
            step.average.map_or_else(Cell::default, |seconds| Cell::with(seconds, time_span(seconds))),
            if step.failed > 0 { Cell::count(step.failed) } else { Cell::default() },
        ]
    });
    let names = ["Step", "Taken", "Per execution", "In the model", "Average time", "Failed"];
    let note = "A failure ends an execution, and the system makes its own choices, so either can move the mix.";
    Table::new(format!("Steps of {}", ruling.name), &names, rows).note(note)
}

#[derive(Serialize)]
struct Section<'a> {
    ruling: &'a PartialVerdict,
    load: String,
    tables: [Table; 3],
    pictures: Vec<String>,
}

/// The page, with its pictures and `verdict.json` beside it.
pub fn page(plan: &Plan, arbitration: &Arbitration) -> Result<Page, Diagnostic> {
    let (mut page, mut sections) = (Page::default(), Vec::new());
    for (ruling, index) in arbitration.workloads.iter().zip(1..) {
        let mut pictures = Vec::new();
        if ruling.executions > 0 {
            let [times, users] = over_time(ruling).map(|data| plot::curves(&data));
            let mut drawn =
                vec![("times", times?), ("users", users?), ("percentiles", plot::curves(&percentiles(ruling))?)];
            drawn.extend(step_shares(ruling).map(|data| plot::shares(&data)).transpose()?.map(|mix| ("mix", mix)));
            pictures.extend(drawn.iter().map(|(name, picture)| page.picture(&format!("load-{index}-{name}"), picture)));
        }
        let tables = [checks(ruling, &arbitration.confidence), failures(ruling), mix(ruling)];
        sections.push(Section { ruling, load: load_sentence(ruling), tables, pictures });
    }
    let json = serde_json::to_vec_pretty(arbitration).map_err(|error| Diagnostic::general(error.to_string()))?;
    page.files.push(("verdict.json".into(), json));
    let context = serde_json::json!({
        "title": plan.model().name,
        "origin": crate::sample::origin(&plan.loads[0].machine),
        "tool": TOOL,
        "verdict": arbitration.verdict,
        "rehearsal": arbitration.rehearsal,
        "summary": verdict_sentence(arbitration),
        "confidence": arbitration.confidence.to_string(),
        "notes": arbitration.notes,
        "sections": sections,
    });
    page.render("load.html", &context)?;
    Ok(page)
}

/// A unit that suits times up to so many seconds: its seconds, and its name.
fn unit(longest: f64) -> (f64, &'static str) {
    match longest {
        ..2.0 => (0.001, "milliseconds"),
        ..600.0 => (1.0, "seconds"),
        _ => (60.0, "minutes"),
    }
}

/// The response times, and the users.
fn over_time(ruling: &PartialVerdict) -> [Curves; 2] {
    let starts = ruling.slices.iter().map(|slice| slice.first).chain(ruling.presence.iter().map(|change| change.0));
    let (first, last) = (starts.clone().min().unwrap_or(0), starts.max().unwrap_or(0));
    let (along, x_unit) = unit((last - first) as f64 / 1000.0);
    let (up, y_unit) = unit(ruling.slices.iter().map(|slice| slice.most).fold(0.0, f64::max));
    let x = |moment: i64| (moment - first) as f64 / 1000.0 / along;
    let curve =
        |y: fn(&crate::load::Slice) -> f64| ruling.slices.iter().map(|slice| (x(slice.first), y(slice) / up)).collect();
    let average =
        ruling.checks.iter().find(|check| check.limit.criterion == Criterion::Average && check.limit.step.is_none());
    let times = Curves {
        title: format!("Response times of {}", ruling.name),
        subtitle: "Of the executions that began in each stretch of the run".into(),
        x_axis: format!("Time into the run, in {x_unit}"),
        y_axis: format!("Response time, in {y_unit}"),
        curves: vec![
            ("Average".into(), curve(|slice| slice.sum / slice.count as f64)),
            ("Slowest".into(), curve(|slice| slice.most)),
        ],
        level: average.and_then(|check| Some((format!("Limit, {}", check.limit), check.limit.range?[1] / up))),
        failures: ruling.slices.iter().filter(|slice| slice.failed > 0).map(|slice| x(slice.first)).collect(),
        ..Curves::default()
    };
    let stairs = ruling.presence.iter().scan(0.0, |before, &(moment, users)| {
        Some([(x(moment), std::mem::replace(before, users)), (x(moment), users)])
    });
    let users = Curves {
        title: format!("Users of {}", ruling.name),
        x_axis: times.x_axis.clone(),
        y_axis: "Users".into(),
        curves: vec![("At work".into(), stairs.flatten().collect())],
        level: Some((format!("Planned, {}", count(ruling.planned_users)), ruling.planned_users as f64)),
        ..Curves::default()
    };
    [times, users]
}

fn percentiles(ruling: &PartialVerdict) -> Curves {
    let mut curves = vec![("Whole executions".to_string(), &ruling.percentiles)];
    for (check, step) in ruling.checks.iter().filter_map(|check| Some((check, check.limit.step.as_ref()?))) {
        if !check.percentiles.is_empty() && curves.iter().all(|(name, _)| name != step) {
            curves.push((step.clone(), &check.percentiles));
        }
    }
    let limits = || ruling.checks.iter().filter_map(|check| Some((check, check.limit.range?[1], check.limit.share?)));
    let longest = curves.iter().filter_map(|(_, points)| points.last()).map(|point| point.0);
    let (along, name) = unit(longest.chain(limits().map(|limit| limit.1)).fold(0.0, f64::max));
    let scaled = |points: &Vec<(f64, f64)>| points.iter().map(|(seconds, share)| (seconds / along, *share)).collect();
    let goal = |(check, high, share): (&Check, f64, f64)| Goal {
        label: format!("{} ({})", check.limit, check.verdict.name()),
        at: (high / along, share),
        met: check.verdict == Verdict::Pass,
    };
    Curves {
        title: format!("Percentiles of {}", ruling.name),
        subtitle: "The curves are drawn to within 2% of a time. The verdicts rest on exact counts.".into(),
        x_axis: format!("Response time, in {name}"),
        y_axis: "Share that took no longer".into(),
        shares: true,
        curves: curves.into_iter().map(|(name, points)| (name, scaled(points))).collect(),
        goals: limits().map(goal).collect(),
        ..Curves::default()
    }
}

fn step_shares(ruling: &PartialVerdict) -> Option<Shares> {
    let taken = Some(ruling.steps.iter().map(|step| step.count).sum::<u64>()).filter(|taken| *taken > 0)?;
    let expected: f64 = ruling.steps.iter().map(|step| step.expected).sum();
    let rows = ruling.steps.iter().map(|step| ShareRow {
        label: format!("{}: {}", step.actor, step.text),
        detail: step.use_case.clone(),
        values: vec![step.count as f64 / taken as f64, step.expected / expected],
    });
    Some(Shares {
        title: format!("The mix of steps in {}", ruling.name),
        subtitle: format!("{}, set-up left out", counted(taken, "step")),
        axis: "Share of all steps".into(),
        series: vec!["Observed".into(), "In the model".into()],
        rows: rows.collect(),
    })
}
