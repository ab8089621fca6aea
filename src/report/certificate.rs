//! The report on results: the page for a release meeting or an auditor.

use serde_json::json;

use super::{Page, circumstances, claim, pictures, reweighed};
use crate::assess::{Assessment, Claim, FailureGroup, Method, ResultSet, Reweighed, Standing, SuiteResults};
use crate::base::diagnostic::Diagnostic;
use crate::base::display::{counted, time_span_exactly};
use crate::plot::{self, Picture};
use crate::sample;
use crate::stats::{self, sequential};
use crate::suite::{SampleTarget, TOOL, severe_step};

/// The points of the curve of the bound, beside those at failures.
const POINTS: u64 = 200;

const FAILURES_BESIDE: &str = "Tests outside the random sample failed, ended in error, or miss a target of their own. \
    They do not move this bound, but a failure is a known fault.";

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
    /// For each bug report beside the page: its file, its tests and its title.
    pub bug_reports: Vec<[String; 3]>,
    /// What will stand before the names of its files, where it is one build of several.
    pub prefix: String,
    /// The claim for other weights, if those options ask for one.
    pub other_weights: Option<Reweighed>,
}

/// The class that colours a claim.
pub(super) fn mood(assessment: &Assessment) -> &'static str {
    match assessment.headline.claim {
        Some(Standing::Shown) if assessment.is_good() => "good",
        Some(Standing::Refuted) => "bad",
        _ => "",
    }
}

pub fn certificate(assessment: &Assessment, result_set: &ResultSet, recipe: &Recipe) -> Result<Page, Diagnostic> {
    let mut page = Page::default();
    let headline = &assessment.headline;
    let sample = assessment.sample.map(|sample| &result_set.suites[sample]);
    let mut growth_chart = None;
    let mut acceptance_chart = None;
    if let Some(sample) = sample
        && headline.lower_bound.is_some()
        && headline.method != Method::Stratified
    {
        growth_chart = Some(page.picture("bound", &growth(sample, headline)?));
        acceptance_chart = acceptance(sample, headline)?.map(|picture| page.picture("acceptance", &picture));
    }
    let timeout =
        result_set.timeout.map_or(String::new(), |seconds| format!(" --timeout {}", time_span_exactly(seconds)));
    let replay = |group: &FailureGroup| {
        let (suite, number) = result_set.locate(&group.example, "").ok()?;
        let header = &result_set.suites[suite].header;
        // `run` draws only random tests again.
        header.plan.as_ref()?;
        let options = sample::options(header);
        Some(format!("usecast run {} {options} --adapter COMMAND{timeout} --test {number}", recipe.arguments))
    };
    let failures = assessment.failures.iter().zip(&recipe.places).map(|(group, place)| {
        json!({
            "title": claim::failure_title(group),
            "tests": counted(group.tests, "test"),
            "group": group,
            "place": place,
            "replay": replay(group),
        })
    });
    let is_marred = headline.claim == Some(Standing::Shown) && !assessment.is_good();
    let context = json!({
        "title": assessment.model.name,
        "origin": assessment.model,
        "tool": TOOL,
        "headline": claim::headline(assessment),
        "cautions": claim::cautions(assessment),
        "mood": mood(assessment),
        "beside": is_marred.then_some(FAILURES_BESIDE),
        "evidence": claim::evidence(assessment).join(" "),
        "assessment": assessment,
        "meta": circumstances::items(&assessment.meta),
        "coverage": claim::coverage(assessment),
        "growth": growth_chart,
        "chart": acceptance_chart,
        "is_fixed": headline.method == Method::Fixed,
        "tables": claim::tables(assessment),
        "failures": failures.collect::<Vec<_>>(),
        "bug_reports": recipe.bug_reports,
        "new_seed": format!("After a fix, {}.", claim::NEW_SEED),
        "sample": sample.map(|sample| sample::options(&sample.header)),
        "arguments": recipe.arguments,
        "assess": recipe.assess,
        "other_weights": recipe.other_weights.as_ref().map(|claim| reweighed::section(claim, assessment)),
        "prefix": recipe.prefix,
        "live": recipe.live,
        "timeout": timeout,
    });
    page.render("certificate.html", &context)?;
    page.add_file("assessment.json", format!("{:#}\n", document(assessment, recipe.other_weights.as_ref())));
    Ok(page)
}

/// As `assess --json` prints it.
pub(super) fn document(assessment: &Assessment, other_weights: Option<&Reweighed>) -> serde_json::Value {
    let mut document = json!(assessment);
    if let Some(claim) = other_weights {
        document["other_weights"] = json!(claim);
    }
    document
}

/// The numbers of the counted tests that have a result and did not pass, and how far the results go without a gap.
fn course(suite: &SuiteResults, claim: &Claim) -> (Vec<u64>, u64) {
    let finished = suite.finished().min(claim.tests);
    let not_passed = suite.outcomes.range(..=finished).filter(|(_, outcome)| !outcome.passed());
    (not_passed.map(|(number, _)| *number).collect(), finished)
}

fn growth(suite: &SuiteResults, claim: &Claim) -> Result<Picture, Diagnostic> {
    let (failures, finished) = course(suite, claim);
    let at_failures = failures.iter().take(POINTS as usize).flat_map(|&number| [number - 1, number]);
    let counts: std::collections::BTreeSet<u64> = (1..=POINTS)
        .map(|point| (finished * point * point).div_ceil(POINTS * POINTS))
        .chain(at_failures)
        .filter(|&tests| tests > 0)
        .collect();
    let mut points: Vec<(u64, f64)> = counts
        .into_iter()
        .map(|tests| (tests, claim.bound_after(failures.partition_point(|&number| number <= tests) as u64, tests)))
        .collect();
    // The tests without a result count against the last point.
    if let Some(bound) = claim.lower_bound
        && finished < claim.tests
    {
        points.push((claim.tests, bound));
    }
    let severity = claim.condition.as_ref().and_then(|condition| condition.severity);
    Ok(plot::growth(&plot::Growth {
        title: "The bound as the tests accumulate".into(),
        subtitle: format!(
            "The lower bound on {} at {} confidence, in the order of the tests",
            severity.map_or("reliability".into(), |it| format!("uses with no failure at {},", severe_step(it))),
            claim.confidence
        ),
        points,
        failures,
        target: claim.reliability.as_ref().map(stats::Probability::value),
    })?)
}

/// Only a sequential plan has this chart.
fn acceptance(suite: &SuiteResults, claim: &Claim) -> Result<Option<Picture>, Diagnostic> {
    let (Some(reliability), Method::Sequential) = (&claim.reliability, claim.method) else { return Ok(None) };
    let (failures, tests) = course(suite, claim);
    let most_failures = (failures.len() as u64 + 2).clamp(3, 200);
    let in_sample = match claim.condition.as_ref().map(|condition| condition.sample_target(reliability)) {
        None => reliability.clone(),
        Some(SampleTarget::Reliability(in_sample)) => in_sample,
        Some(SampleTarget::Met | SampleTarget::Missed) => return Ok(None),
    };
    let Ok(accept_at) = sequential::accept_at(&in_sample, &claim.confidence, most_failures) else { return Ok(None) };
    Ok(Some(pictures::acceptance(reliability, &claim.confidence, accept_at, tests, failures)?))
}
