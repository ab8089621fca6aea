//! The page on a load test.

use serde::Serialize;

use super::arbitration::{checks, failures, load_sentence, mix, verdict_sentence};
use super::{Page, Table};
use crate::base::diagnostic::Diagnostic;
use crate::base::display::{count, counted};
use crate::load::{Arbitration, Check, Criterion, PartialVerdict, Plan, Slice};
use crate::plot::{self, Curves, Goal, ShareRow, Shares};
use crate::sample;
use crate::suite::{TOOL, Verdict};

#[derive(Serialize)]
struct Section<'a> {
    workload: &'a PartialVerdict,
    load: String,
    tables: [Table; 3],
    pictures: Vec<String>,
}

/// The page, with its pictures and `verdict.json` beside it.
pub fn load_page(plan: &Plan, arbitration: &Arbitration) -> Result<Page, Diagnostic> {
    let mut page = Page::default();
    let mut sections = Vec::new();
    for (workload, number) in arbitration.workloads.iter().zip(1..) {
        let mut pictures = Vec::new();
        if workload.executions > 0 {
            let [times, users] = over_time(workload);
            for (name, curves) in [("times", times), ("users", users), ("percentiles", percentiles(workload))] {
                pictures.push(page.picture(&format!("load-{number}-{name}"), &plot::curves(&curves)?));
            }
            if let Some(shares) = step_shares(workload) {
                pictures.push(page.picture(&format!("load-{number}-mix"), &plot::shares(&shares)?));
            }
        }
        let tables = [checks(workload, &arbitration.confidence), failures(workload), mix(workload)];
        sections.push(Section { workload, load: load_sentence(workload), tables, pictures });
    }
    let json = serde_json::to_vec_pretty(arbitration).map_err(|error| Diagnostic::general(error.to_string()))?;
    page.add_file("verdict.json", json);
    let context = serde_json::json!({
        "title": plan.model().name,
        "origin": sample::origin(&plan.loads[0].machine),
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
fn over_time(workload: &PartialVerdict) -> [Curves; 2] {
    let starts =
        workload.slices.iter().map(|slice| slice.first).chain(workload.concurrency.iter().map(|change| change.0));
    let first = starts.clone().min().unwrap_or(0);
    let last = starts.max().unwrap_or(0);
    let (x_scale, x_unit) = unit((last - first) as f64 / 1000.0);
    let (y_scale, y_unit) = unit(workload.slices.iter().map(|slice| slice.most).fold(0.0, f64::max));
    let x = |moment: i64| (moment - first) as f64 / 1000.0 / x_scale;
    let curve =
        |y: fn(&Slice) -> f64| workload.slices.iter().map(|slice| (x(slice.first), y(slice) / y_scale)).collect();
    let average =
        workload.checks.iter().find(|check| check.limit.criterion == Criterion::Average && check.limit.step.is_none());
    let times = Curves {
        title: format!("Response times of {}", workload.name),
        subtitle: "Of the executions that began in each stretch of the run".into(),
        x_axis: format!("Time into the run, in {x_unit}"),
        y_axis: format!("Response time, in {y_unit}"),
        curves: vec![
            ("Average".into(), curve(|slice| slice.sum / slice.count as f64)),
            ("Slowest".into(), curve(|slice| slice.most)),
        ],
        level: average.and_then(|check| Some((format!("Limit, {}", check.limit), check.limit.range?[1] / y_scale))),
        failures: workload.slices.iter().filter(|slice| slice.failed > 0).map(|slice| x(slice.first)).collect(),
        ..Curves::default()
    };
    let mut stairs = Vec::new();
    let mut users_before = 0.0;
    for &(moment, users) in &workload.concurrency {
        stairs.extend([(x(moment), users_before), (x(moment), users)]);
        users_before = users;
    }
    let users = Curves {
        title: format!("Users of {}", workload.name),
        x_axis: times.x_axis.clone(),
        y_axis: "Users".into(),
        curves: vec![("At work".into(), stairs)],
        level: Some((format!("Planned, {}", count(workload.planned_users)), workload.planned_users as f64)),
        ..Curves::default()
    };
    [times, users]
}

fn percentiles(workload: &PartialVerdict) -> Curves {
    let mut curves = vec![("Whole executions".to_string(), &workload.percentiles)];
    for (check, step) in workload.checks.iter().filter_map(|check| Some((check, check.limit.step.as_ref()?))) {
        if !check.percentiles.is_empty() && curves.iter().all(|(name, _)| name != step) {
            curves.push((step.clone(), &check.percentiles));
        }
    }
    let limits = || workload.checks.iter().filter_map(|check| Some((check, check.limit.range?[1], check.limit.share?)));
    let longest = curves.iter().filter_map(|(_, points)| points.last()).map(|point| point.0);
    let (x_scale, name) = unit(longest.chain(limits().map(|limit| limit.1)).fold(0.0, f64::max));
    let scaled = |points: &Vec<(f64, f64)>| points.iter().map(|(seconds, share)| (seconds / x_scale, *share)).collect();
    let goal = |(check, high, share): (&Check, f64, f64)| Goal {
        label: format!("{} ({})", check.limit, check.verdict.name()),
        at: (high / x_scale, share),
        met: check.verdict == Verdict::Pass,
    };
    Curves {
        title: format!("Percentiles of {}", workload.name),
        subtitle: "The curves are drawn to within 2% of a time. The verdicts rest on exact counts.".into(),
        x_axis: format!("Response time, in {name}"),
        y_axis: "Share that took no longer".into(),
        shares: true,
        curves: curves.into_iter().map(|(name, points)| (name, scaled(points))).collect(),
        goals: limits().map(goal).collect(),
        ..Curves::default()
    }
}

fn step_shares(workload: &PartialVerdict) -> Option<Shares> {
    let taken: u64 = workload.steps.iter().map(|step| step.count).sum();
    if taken == 0 {
        return None;
    }
    let expected: f64 = workload.steps.iter().map(|step| step.expected.estimate()).sum();
    let rows = workload.steps.iter().map(|step| ShareRow {
        label: format!("{}: {}", step.actor, step.text),
        detail: step.use_case.clone(),
        values: vec![step.count as f64 / taken as f64, step.expected.estimate() / expected],
        intervals: vec![None, step.expected.interval().map(|ends| ends.map(|end| end / expected))],
    });
    Some(Shares {
        title: format!("The mix of steps in {}", workload.name),
        subtitle: format!("{}, set-up left out", counted(taken, "step")),
        axis: "Share of all steps".into(),
        series: vec!["Observed".into(), "In the model".into()],
        rows: rows.collect(),
    })
}
