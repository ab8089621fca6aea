//! An assessment in plain words and tables, for the terminal and the page alike.

use super::statement::{Subject, Wording, assuming};
use super::{Cell, Table, Text, circumstances};
use crate::assess::{
    Assessment, ByStep, Claim, Counts, FALSE_ALARM, FailureGroup, Method, Mtbf, RigFaults, Standing, Withheld,
};
use crate::base::display::{count, counted, list, number, percent, percent_down, time_span_down};
use crate::suite::{Attempt, Origin, Severity, severe_step};

/// The latest of the earlier attempts that are told of in words.
const ATTEMPTS: usize = 5;
/// The failures that are spelled out, and the last steps that are shown of each.
const FAILURES: usize = 3;
const FAILURE_STEPS: usize = 20;

/// The claim, what it rests on, and the tables.
pub fn text(assessment: &Assessment) -> Text {
    let mut text = Text::default();
    text.say(headline(assessment));
    text.say_apart(evidence(assessment).join(" "));
    if !assessment.meta.is_empty() {
        text.say_apart(circumstances::sentence(&assessment.meta));
    }
    for caution in cautions(assessment) {
        text.say_apart(caution);
    }
    if let Some(sentence) = further_assumptions(assessment) {
        text.say_apart(sentence);
    }
    text.say_apart(coverage(assessment));
    text.tables(tables(assessment));
    text
}

fn further_assumptions(assessment: &Assessment) -> Option<String> {
    // The first three are those of every claim.
    Some(&assessment.assumptions[3..]).filter(|further| !further.is_empty()).map(assuming)
}

/// The claim for a log of the tests, where they alone would suggest another.
pub fn properties(assessment: &Assessment) -> Vec<(&'static str, String)> {
    let Claim { condition, mtbf, .. } = &assessment.headline;
    if condition.is_none() && mtbf.is_none() {
        return vec![];
    }
    let assumes = further_assumptions(assessment).unwrap_or_default();
    vec![("claim", headline(assessment)), ("claim-basis", evidence(assessment).join(" ")), ("claim-assumes", assumes)]
}

fn severity_of(claim: &Claim) -> Option<Severity> {
    claim.condition.as_ref()?.severity
}

fn subject(claim: &Claim) -> Subject<'_> {
    Subject { uses: claim.uses(), condition: claim.condition.as_ref() }
}

/// Spells out the first failures. `places` has the place of each in the model, where that is known.
pub fn add_failures(text: &mut Text, assessment: &Assessment, places: &[Option<String>]) {
    for (group, place) in assessment.failures.iter().zip(places).take(FAILURES) {
        let place = place.as_ref().map_or(String::new(), |place| format!(" ({place})"));
        let tests = counted(group.tests, "test");
        text.say_apart(format!("{tests} failed {}{place}. The shortest, {}:", failure_title(group), group.example));
        let mut lines = group.trace[group.trace.len().saturating_sub(FAILURE_STEPS)..].to_vec();
        lines.push(group.message.clone());
        text.verbatim(textwrap::indent(&lines.join("\n"), "  "));
    }
}

/// The claim in one sentence, with what it is about.
pub fn headline(assessment: &Assessment) -> String {
    format!("{} ({}).", standing(&assessment.headline), bound_to(&assessment.model, assessment.build.as_deref()))
}

/// The model, how it was bound, and the build.
pub fn bound_to(Origin { name, profile, product, settings, .. }: &Origin, build: Option<&str>) -> String {
    let mut about = vec![format!("model {name}")];
    if let Some(profile) = profile {
        about.push(format!("profile {profile}"));
    }
    if let Some(product) = product {
        about.push(format!("product {product}"));
    }
    about.extend(settings.iter().map(|(param, value)| format!("{param}={value}")));
    about.push(build_name(build));
    about.join("; ")
}

fn build_name(build: Option<&str>) -> String {
    build.map_or("build not named".into(), |build| format!("build {build}"))
}

/// The reason that stands in the place of the claim's sentence. A refutation stands whatever is withheld.
fn leading_reason(claim: &Claim) -> Option<&Withheld> {
    claim.withheld.first().filter(|_| claim.claim != Some(Standing::Refuted))
}

fn standing(claim: &Claim) -> String {
    if let Some(withheld) = leading_reason(claim) {
        return format!("{}: {}", if claim.claim.is_some() { "Not shown" } else { "No bound" }, withheld.reason);
    }
    let confidence = &claim.confidence;
    let wording = Wording::new(subject(claim), claim.mtbf, claim.reliability.as_ref(), claim.lower_bound);
    let says = |figure: &str| wording.says(figure);
    let (kind, below) =
        if claim.mtbf.is_some() { ("a time between failures", "under") } else { ("a reliability", "fewer than") };
    let assuming = if claim.method == Method::Stratified { " under its assumptions" } else { "" };
    match (claim.claim.zip(wording.target.as_ref()), &wording.bound) {
        (Some((Standing::NotShown, target)), None) => format!(
            "Not shown: none of these results is from a random sample, so they say nothing of {kind} of {target}"
        ),
        (None, None) => "None of these results is from a random sample, so they give no bound on reliability".into(),
        (None, Some(bound)) => {
            format!("With {confidence} confidence, {}{assuming}", says(&format!("at least {bound}")))
        }
        (Some((Standing::Shown, target)), _) => {
            format!("Shown{assuming}: with {confidence} confidence, {}", says(&format!("at least {target}")))
        }
        (Some((Standing::NotShown, target)), _) if claim.verdicts.missing > 0 => {
            let scope =
                severity_of(claim).map(|it| format!(", for failures at {},", severe_step(it))).unwrap_or_default();
            let failed =
                if claim.failed > 0 { format!("{} failed and ", counted(claim.failed, "test")) } else { String::new() };
            format!(
                "Not shown: {kind} of {target}{scope} is unproven, since {failed}{} of the {} planned have no result",
                count(claim.verdicts.missing),
                count(claim.tests)
            )
        }
        (Some((Standing::NotShown, target)), Some(bound)) => format!(
            "Not shown: with {confidence} confidence, these tests show only that {}{assuming}, not {target}",
            says(bound)
        ),
        (Some((Standing::Refuted, target)), _) => {
            format!("Refuted{assuming}: with {confidence} confidence, {}", says(&format!("{below} {target}")))
        }
    }
}

fn verdicts(counts: &Counts) -> String {
    let all = [
        (counts.pass, "passed"),
        (counts.fail, "failed"),
        (counts.error, "ended in error"),
        (counts.inconclusive, "ended inconclusive or skipped"),
        (counts.missing, "had no result"),
    ];
    list(all.into_iter().filter(|(tests, _)| *tests > 0).map(|(tests, what)| format!("{} {what}", count(tests))), "and")
}

/// What the claim rests on, and what stands beside it.
pub fn evidence(assessment: &Assessment) -> Vec<String> {
    let claim = &assessment.headline;
    let mut sentences = Vec::new();
    if let Some(certain) = assessment.certain.as_ref().filter(|certain| certain.total() > 0) {
        let scenarios = counted(certain.total(), "likeliest scenario");
        sentences.push(format!("Of the {scenarios} run once each, {}.", verdicts(certain)));
    }
    if claim.tests > 0 {
        let first = if claim.method == Method::Sequential { "the first " } else { "" };
        sentences.push(format!("Of {first}{}, {}.", counted(claim.tests, "random test"), verdicts(&claim.verdicts)));
    }
    sentences.extend(subject(claim).basis());
    if claim.not_passed > claim.failed && claim.withheld.is_empty() {
        sentences.push(format!(
            "Every test that did not pass counts against the bound: {} in all.",
            count(claim.not_passed)
        ));
    }
    if let Some(bound) = claim.lower_bound {
        let method = match claim.method {
            Method::Fixed => "exact, one-sided Clopper-Pearson",
            Method::Sequential => "sequential, so it holds wherever testing stops",
            Method::Stratified => "stratified",
        };
        let what =
            if severity_of(claim).is_some() { "the part of all uses with no such failure" } else { "reliability" };
        sentences.push(format!("The lower bound on {what} is {} ({method}).", percent_down(bound, 4)));
    }
    if let Some(Mtbf { lower_bound: Some(bound), time, .. }) = claim.mtbf {
        sentences.push(format!(
            "{} That leaves at least {} between such uses.",
            subject(claim).in_hours(time),
            time_span_down(bound)
        ));
    }
    if claim.uses() != "uses" {
        sentences.push("It says nothing about the other uses.".into());
    }
    if assessment.outside.total() > 0 {
        sentences.push(format!(
            "Of {} outside the sample, {}.",
            counted(assessment.outside.total(), "test"),
            verdicts(&assessment.outside)
        ));
    }
    sentences
}

/// Paragraphs on what stands against a claim, and on the runs that these results replaced.
pub fn cautions(assessment: &Assessment) -> Vec<String> {
    let headline = &assessment.headline;
    let mut paragraphs = Vec::new();
    let in_headline = leading_reason(headline);
    for withheld in std::iter::once(headline).chain(&assessment.parts).flat_map(|claim| &claim.withheld) {
        let paragraph = if in_headline.is_some_and(|told| told.reason == withheld.reason) {
            withheld.remedy.clone()
        } else {
            format!("No bound is given, because {}. {}", withheld.reason, withheld.remedy)
        };
        if !paragraphs.contains(&paragraph) {
            paragraphs.push(paragraph);
        }
    }
    let attempts = &assessment.earlier_attempts;
    if !attempts.is_empty() {
        let older = attempts.len().saturating_sub(ATTEMPTS);
        let mut told: Vec<String> = attempts[older..].iter().rev().map(attempt).collect();
        if older > 0 {
            told.push(format!("--json lists {} more", count(older as u64)));
        }
        let replaced = counted(attempts.len() as u64, "earlier attempt");
        paragraphs.push(format!("These results replace {replaced}: {}.", told.join("; ")));
    }
    paragraphs.extend(assessment.rig_faults.map(rig_faults));
    paragraphs
}

fn rig_faults(RigFaults { faults, tests, passed }: RigFaults) -> String {
    let (faults, tests) = (counted(faults, "rig fault"), counted(tests, "test"));
    let told = format!("The adapter told of {faults} at the start of {tests}");
    if passed == 0 {
        return format!("{told}, of which none passed.");
    }
    format!("{told}, of which {} passed on a later try. This assumes that {}.", count(passed), RigFaults::ASSUMPTION)
}

fn attempt(Attempt { date, build, seed, tests, not_passed, chose_otherwise, .. }: &Attempt) -> String {
    let build = build_name(build.as_deref());
    let choices = if *chose_otherwise { ", but the system chose otherwise than the weights" } else { "" };
    format!(
        "on {date} ({build}, seed {seed}), {} of {} passed{choices}",
        count(tests.saturating_sub(*not_passed)),
        counted(*tests, "test")
    )
}

/// What holds after a fix.
pub const NEW_SEED: &str = "a claim needs a new run with another `--build` and a new seed: \
    these tests are no longer a random sample of the fixed system's use";

pub fn coverage(assessment: &Assessment) -> String {
    let steps = &assessment.coverage.steps;
    let requirements = &assessment.coverage.requirements;
    let mut sentence =
        format!("The tests took {} of {}", count(steps.covered as u64), counted(steps.total as u64, "step"));
    if requirements.total > 0 {
        sentence += &format!(
            ", and those that passed cover {} of {}",
            count(requirements.covered as u64),
            counted(requirements.total as u64, "requirement")
        );
    }
    if requirements.missed.is_empty() {
        return sentence + ".";
    }
    let mut missed: Vec<&str> = requirements.missed.iter().take(12).map(String::as_str).collect();
    if missed.len() < requirements.missed.len() {
        missed.push("more");
    }
    format!("{sentence}; nothing is shown about {}.", list(missed, "or"))
}

pub fn failure_title(group: &FailureGroup) -> String {
    let place = match (&group.step, &group.use_case) {
        (Some(step), Some(use_case)) => format!("at “{step}” in {use_case}"),
        _ => "at a step that the results do not name".into(),
    };
    match group.severity {
        Some(_) => format!("{place}, severity {}", severity(group.severity, group.step.is_some())),
        None => place,
    }
}

/// That of a failure. Where its step is not known, only the worst that it can be is.
pub(super) fn severity(severity: Option<Severity>, has_step: bool) -> String {
    let bound = if has_step { "" } else { "up to " };
    severity.map_or(String::new(), |severity| format!("{bound}{}", severity.name()))
}

pub fn tables(assessment: &Assessment) -> Vec<Table> {
    let troubles = assessment.troubles.iter().map(|(reason, tests)| vec![reason.into(), Cell::count(*tests)]);
    let troubles = Table::new("Errors and inconclusive tests", &["Reason", "Tests"], troubles);
    let mut tables = vec![failures(assessment), troubles, parts(assessment), own_choices(assessment)];
    if let Some(found) = &assessment.by_step {
        tables.push(by_step(found));
    }
    tables
}

fn failures(assessment: &Assessment) -> Table {
    let rows = assessment.failures.iter().map(|group| {
        vec![
            severity(group.severity, group.step.is_some()).into(),
            group.step.as_deref().unwrap_or("(not known)").into(),
            group.use_case.as_deref().unwrap_or_default().into(),
            group.usage.map_or_else(Cell::default, Cell::percent),
            Cell::count(group.tests),
            Cell::from(&group.example),
        ]
    });
    let mut note = "Uses affected: the part of all uses that take the step.".to_string();
    if assessment.failures.iter().any(|group| group.severity.is_some()) {
        note.insert_str(0, "Severity: the worst among the steps that the system owed there.\n");
    }
    Table::new("Failures by step", &["Severity", "Step", "Use case", "Uses affected", "Tests", "Shortest"], rows)
        .note(note)
}

fn parts(assessment: &Assessment) -> Table {
    let rows = assessment.parts.iter().map(|part| {
        let bound = match part.lower_bound {
            Some(bound) => Cell::with(bound, percent_down(bound, 3)),
            None => Cell::with(0.0, "none".into()),
        };
        let standing = match part.claim {
            Some(Standing::Shown) => "shown",
            Some(Standing::NotShown) => "not shown",
            Some(Standing::Refuted) => "refuted",
            None => "",
        };
        let mut about = part.about.clone().unwrap_or_else(|| "uses".into());
        if part.condition.as_ref().is_some_and(|condition| !condition.known.is_empty()) {
            about += ", with known faults as failures";
        }
        vec![about.into(), Cell::count(part.tests), Cell::count(part.not_passed), bound, standing.into()]
    });
    Table::new("Claims about a part of all use", &["About", "Tests", "Not passed", "Lower bound", "Claim"], rows)
        .note("Each holds on its own at the confidence, not all at once.")
}

fn own_choices(assessment: &Assessment) -> Table {
    let mut rows = Vec::new();
    for (choice, number) in assessment.choices.iter().zip(1..) {
        let name = format!("{number}{}", if choice.differs { " (!)" } else { "" });
        let counts = &choice.counts;
        for ((option, expected), observed) in counts.options.iter().zip(&counts.expected).zip(&counts.observed) {
            rows.push(vec![Cell::from(&name), option.into(), Cell::number(*expected), Cell::count(*observed)]);
        }
    }
    let note = if assessment.choices.iter().any(|choice| choice.differs) {
        let runs = count((1.0 / FALSE_ALARM).round() as u64);
        format!("(!) A system that chooses by the model's weights is this far from them in at most 1 of {runs} runs.")
    } else {
        "The counts agree with the model's weights, as far as these tests can tell.".into()
    };
    Table::new("The system's own choices", &["Choice", "The system", "Expected", "Observed"], rows).grouped().note(note)
}

fn by_step(found: &ByStep) -> Table {
    let rows = found.steps.iter().map(|step| {
        let reliability = Cell::with(step.reliability, percent_down(step.reliability, 2));
        vec![
            format!("{}: {}", step.actor, step.text).into(),
            Cell::count(step.passed),
            Cell::count(step.failed),
            reliability,
            Cell::percent(step.risk),
        ]
    });
    let [low, high] = found.interval.map(percent);
    let kullback = match found.kullback.discriminant {
        Some(bits) => format!("{} bits a step", number(bits)),
        None => format!(
            "infinite, since {} never came in a test ({} bits a step with half a visit added to each)",
            counted(found.kullback.untaken_pairs, "allowed pair"),
            number(found.kullback.smoothed)
        ),
    };
    let title = "Where the risk lies (a diagnostic, never the claim)";
    Table::new(title, &["Step", "Passed", "Failed", "Posterior", "Risk"], rows).note(format!(
        "By Miller's model a use succeeds with a chance of {} (90% interval {low} to {high}). It assumes that {}.\n\
        The Kullback discriminant of the tests' order of steps from the model's is {kullback}.",
        percent_down(found.single_use_reliability, 3),
        list(found.assumptions, "and that"),
    ))
}
