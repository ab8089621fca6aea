//! The report on results: the page for a release meeting or an auditor.

use serde_json::json;

use super::{Page, claim};
use crate::assess::{Assessment, Claim, Method, ResultSet, Standing, SuiteResults, below};
use crate::base::diagnostic::Diagnostic;
use crate::base::display::{counted, time_span_exactly};
use crate::plot::{self, Picture};
use crate::stats::{self, sequential};
use crate::suite::TOOL;

/// The points of the curve of the bound, beside those at failures.
const POINTS: u64 = 200;

/// How the reader can get the same again.
pub struct Recipe {
    /// The model and its options.
    pub arguments: String,
    /// The files and options of the assessment.
    pub assess: String,
    /// Whether the tests were run live.
    pub live: bool,
    /// For each failure, the place of its step in the model, if the model was given.
    pub places: Vec<Option<String>>,
}

pub fn certificate(assessment: &Assessment, result_set: &ResultSet, recipe: &Recipe) -> Result<Page, Diagnostic> {
    let (mut page, headline) = (Page::default(), &assessment.headline);
    let suite = assessment
        .sample
        .map(|sample| &result_set.suites[sample])
        .filter(|_| headline.lower_bound.is_some() && headline.method != Method::Stratified);
    let growth = suite.map(|suite| growth(suite, headline)).transpose()?.map(|picture| page.picture("bound", &picture));
    let chart = suite
        .and_then(|suite| acceptance(suite, headline))
        .transpose()?
        .map(|picture| page.picture("acceptance", &picture));
    let timeout =
        result_set.timeout.map_or(String::new(), |seconds| format!(" --timeout {}", time_span_exactly(seconds)));
    let options = |header| crate::sample::options(header);
    let failures = assessment.failures.iter().enumerate().map(|(index, group)| {
        let replay = result_set.locate(&group.example, "").ok().filter(|(suite, _)| result_set.suites[*suite].header.plan.is_some());
        let replay = replay.map(|(suite, number)| format!("usecast run {} {} --adapter COMMAND{timeout} --test {number}", recipe.arguments, options(&result_set.suites[suite].header)));
        json!({"title": claim::failure_title(group), "tests": counted(group.tests, "test"), "group": group, "place": recipe.places.get(index), "replay": replay})
    });
    let context = json!({
        "title": assessment.model.name,
        "origin": assessment.model,
        "tool": TOOL,
        "headline": claim::headline(assessment),
        "cautions": claim::cautions(assessment),
        "mood": match headline.claim {
            Some(Standing::Shown) if assessment.is_good() => "good",
            Some(Standing::Refuted) => "bad",
            _ => "",
        },
        "beside": (headline.claim == Some(Standing::Shown) && !assessment.is_good()).then_some("Tests outside the random sample failed, ended in error, or miss a target of their own. They do not move this bound, but a failure is a known fault."),
        "evidence": claim::evidence(assessment).join(" "),
        "assessment": assessment,
        "coverage": claim::coverage(assessment),
        "growth": growth,
        "chart": chart,
        "is_fixed": headline.method == Method::Fixed,
        "tables": claim::tables(assessment),
        "failures": failures.collect::<Vec<_>>(),
        "new_seed": claim::NEW_SEED,
        "sample": assessment.sample.map(|sample| options(&result_set.suites[sample].header)),
        "arguments": recipe.arguments,
        "assess": recipe.assess,
        "live": recipe.live,
        "timeout": timeout,
    });
    page.render("certificate.html", &context)?;
    page.files.push(("assessment.json".into(), format!("{:#}\n", json!(assessment)).into_bytes()));
    Ok(page)
}

/// The numbers of the counted tests that have a result and did not pass, and how far the results go without a gap.
fn course(suite: &SuiteResults, claim: &Claim) -> (Vec<u64>, u64) {
    let finished = suite.finished().min(claim.tests);
    (
        suite.outcomes.range(..=finished).filter(|(_, outcome)| !outcome.passed()).map(|(number, _)| *number).collect(),
        finished,
    )
}

fn growth(suite: &SuiteResults, claim: &Claim) -> Result<Picture, Diagnostic> {
    let ((failures, finished), alpha) = (course(suite, claim), claim.confidence.complement().value());
    let upper = if claim.method == Method::Sequential { sequential::upper_bound } else { stats::upper_bound };
    let at_failures = failures.iter().take(POINTS as usize).flat_map(|&number| [number - 1, number]);
    let counts: std::collections::BTreeSet<u64> = (1..=POINTS)
        .map(|point| (finished * point * point).div_ceil(POINTS * POINTS))
        .chain(at_failures)
        .filter(|&tests| tests > 0)
        .collect();
    let mut points: Vec<(u64, f64)> = counts
        .into_iter()
        .map(|tests| (tests, below(upper(failures.partition_point(|&number| number <= tests) as u64, tests, alpha))))
        .collect();
    // The tests without a result count against the last point.
    points.extend(claim.lower_bound.filter(|_| finished < claim.tests).map(|bound| (claim.tests, bound)));
    Ok(plot::growth(&plot::Growth {
        title: "The bound as the tests accumulate".into(),
        subtitle: format!(
            "The lower bound on reliability at {} confidence, in the order of the tests",
            claim.confidence
        ),
        points,
        failures,
        target: claim.reliability.as_ref().map(stats::Probability::value),
    })?)
}

fn acceptance(suite: &SuiteResults, claim: &Claim) -> Option<Result<Picture, Diagnostic>> {
    let (reliability, (failures, tests)) =
        (claim.reliability.as_ref().filter(|_| claim.method == Method::Sequential)?, course(suite, claim));
    let accept_at =
        sequential::accept_at(reliability, &claim.confidence, (failures.len() as u64 + 2).clamp(3, 200)).ok()?;
    Some(
        super::pictures::acceptance(reliability, &claim.confidence, accept_at, tests, failures)
            .map_err(Diagnostic::from),
    )
}
