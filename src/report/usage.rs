//! The report on a model: how it is used, how many tests, and which first.

use serde::Serialize;
use serde_json::json;

use super::pictures::{self, Over};
use super::{Cell, Page, Table, answers, tables};
use crate::analysis::{Analysis, Measure, Outlook, Sensitivity, Usage};
use crate::base::diagnostic::Diagnostic;
use crate::base::display::{count, counted, list, number, percent};
use crate::base::job::Job;
use crate::chain::Chain;
use crate::machine::Machine;
use crate::plot;
use crate::sample::{Generator, Ranking, Request, SamplingPlan, Wanted};
use crate::study::{Diagnostics, Study};
use crate::suite::{Header, Test, Trailer};

/// The scenarios that the curve of their mass follows.
const CURVE: usize = 1000;
/// The tests that the page shows, and the steps that it shows of each.
const SHOWN_TESTS: usize = 50;
const SHOWN_STEPS: usize = 200;

/// What a report is for.
pub struct Target {
    pub plan: Outlook,
    /// How many of the most likely scenarios its suite holds.
    pub scenarios: usize,
    pub seed: u64,
    /// The model and its options, as the commands that the page suggests should give them.
    pub arguments: String,
}

pub struct UsageReport<'m> {
    pub page: Page,
    pub header: Header,
    pub tests: Vec<Test<'m>>,
    pub trailer: Trailer,
    /// The three answers, a paragraph each.
    pub summary: Vec<String>,
}

#[derive(Serialize)]
struct Scenario {
    id: String,
    probability: String,
    steps: String,
    /// What sets it apart from the likeliest.
    gist: String,
    covers: String,
    diagram: String,
    script: Vec<ScriptRow>,
    hidden: usize,
}

#[derive(Serialize)]
struct ScriptRow {
    observation: bool,
    text: String,
    covers: String,
}

impl<'m> UsageReport<'m> {
    pub fn new(
        study: &Study,
        machine: &'m Machine,
        chain: &'m Chain,
        warnings: &[Diagnostic],
        target: Target,
        job: &'m Job,
    ) -> Result<Self, Diagnostics> {
        let others = pictures::profiles(study, &machine.binding, job)?;
        // A model can be too large to draw and still deserve its report.
        let graph = pictures::graph(study, &machine.binding, job).map_err(|why| list(why.diagnostics, "and"));
        let build = || -> Result<Self, Diagnostic> {
            let (name, mut page) = (&study.model.name, Page::default());
            let usage = Usage::solve(chain, Analysis::has_row, job)?;
            let mut analysis = Analysis::new(machine, &usage);
            analysis.complete(machine, study.sources(), &usage, None)?;
            let sensitivity = Sensitivity::new(machine, study.sources(), &usage, &Measure::Length)
                .ok()
                .filter(|found| !found.influences.is_empty());
            let plan = target.plan.with_usage(&analysis);
            let ranking = Ranking::new(chain, Wanted::Count(CURVE.max(target.scenarios)), false, job)?;
            let sampling = SamplingPlan::MostLikely { wanted: Wanted::Count(target.scenarios), by_flow: false };
            let generator = Generator::new(
                machine,
                Some(chain),
                &Request { sampling, seed: target.seed, through: None, shard: None },
                job,
            )?;
            let mut tests = Vec::new();
            let (trailer, _) = generator.stream(|test| -> Result<(), Diagnostic> {
                tests.push(test.clone());
                Ok(())
            })?;

            let series: Vec<_> =
                [(pictures::series_name(machine), analysis.clone())].into_iter().chain(others).collect();
            let kinds = [
                ("usage-use-cases", Over::UseCases, analysis.use_cases.len()),
                ("usage", Over::Steps, 2),
                ("usage-states", Over::States, analysis.states.len()),
            ];
            let mut shares = Vec::new();
            for (file, over, rows) in kinds {
                shares.push(if rows > 1 {
                    page.picture(file, &pictures::usage(&series, over)?)
                } else {
                    String::new()
                });
            }
            let full = analysis.full.as_ref().ok_or_else(|| Diagnostic::general("the analysis is incomplete"))?;
            let pictures = json!({
                "shares": shares,
                "length": page.picture("length", &pictures::length(name, &full.length_distribution, analysis.length.mean)?),
                "tests": page.picture("tests", &pictures::tests(&plan)?),
                "mass": page.picture("mass", &pictures::mass(name, &ranking)?),
                "graph": graph.as_ref().ok().map(|graph| page.picture("graph", graph)),
                "data": (!full.data.is_empty()).then(|| pictures::data(name, &full.data)).transpose()?.map(|data| page.picture("data", &data)),
                "tornado": sensitivity.as_ref().map(pictures::tornado).transpose()?.map(|tornado| page.picture("sensitivity", &tornado)),
            });

            let first = format!(
                "Start with the {}, which make up {} of all use; the likeliest alone is {}. They find the faults that users would meet first, but are no random sample and do not count toward the claim.",
                if tests.len() == 1 {
                    "one scenario".into()
                } else {
                    format!("{} most likely scenarios", count(tests.len() as u64))
                },
                answers::mass(&ranking, tests.len()),
                percent(ranking.log(0).exp()),
            );
            let (used, mut claim, risk) =
                (answers::usage_sentences(&analysis), answers::claim_sentence(&plan), answers::risk_sentence(&plan));
            if study.model.checks_nothing() {
                claim += &format!(" But {}; write what the system must answer.", crate::sample::CHECKS_NOTHING);
            }
            let own_choices: Vec<String> = generator
                .own_choices
                .lines(&study.model)
                .into_iter()
                .map(|line| study.sources().line(line).to_string())
                .collect();
            let scenarios: Vec<Scenario> =
                tests.iter().take(SHOWN_TESTS).map(|test| scenario(test, &tests[0])).collect::<Result<_, _>>()?;
            let context = json!({
                "title": name,
                "origin": generator.header.model,
                "tool": generator.header.tool,
                "headlines": [format!("{} steps a use", number(analysis.length.mean.estimate())), counted(plan.tests, "test"), format!("{} of use in {}", answers::mass(&ranking, tests.len()), counted(tests.len() as u64, "test"))],
                "used": used, "claim": claim, "risk": risk, "first": first,
                "passing": answers::pass_sentence(&plan),
                "reliability": plan.reliability.to_string(),
                "confidence": plan.confidence.to_string(),
                "failures": plan.failures,
                "arguments": target.arguments,
                "missed": plan.at_risk().next().map(|requirement| crate::base::display::shell_word(&requirement.id)),
                "own_choices": (!own_choices.is_empty()).then(|| format!("{} {}", if own_choices.len() == 1 { "line" } else { "lines" }, list(own_choices, "and"))),
                "notes": generator.notes.iter().chain(&analysis.withheld).collect::<Vec<_>>(),
                "pictures": pictures,
                "no_graph": graph.as_ref().err(),
                "legend": tables::LEGEND,
                "usage": tables::usage(&analysis),
                "full": tables::full(&analysis),
                "entropy": answers::entropy_sentence(&analysis),
                "sensitivity": sensitivity.as_ref().map(tables::sensitivity),
                "targets": targets(&plan, &analysis),
                "requirements": tables::requirements_in_plan(&plan),
                "scenarios": scenarios,
                "coverage": crate::emit::coverage_summary(&trailer),
                "chain": format!("{} and {}, solved by {}", counted(analysis.chain.states as u64, "state"), counted(analysis.chain.arcs as u64, "arc"), analysis.chain.method),
                "warnings": warnings.iter().map(|warning| json!({"line": warning.span().map(|span| study.sources().line(span)), "text": warning.message()})).collect::<Vec<_>>(),
            });
            page.render("usage.html", &context)?;
            let mut document = json!(analysis);
            (document["plan"], document["sensitivity"]) = (json!(plan), json!(sensitivity));
            page.files.push(("analysis.json".into(), format!("{document:#}\n").into_bytes()));
            let summary = vec![used.join(" "), [claim].into_iter().chain(risk).collect::<Vec<_>>().join(" "), first];
            Ok(UsageReport { page, header: generator.header, tests, trailer, summary })
        };
        build().map_err(|error| study.reject(error))
    }
}

/// The plan beside those for the usual targets.
fn targets(plan: &Outlook, analysis: &Analysis) -> Table {
    let usual = ["0.9", "0.99", "0.999", "0.9999"].into_iter().filter_map(|text| text.parse().ok());
    let reliabilities: std::collections::BTreeSet<_> = usual.chain([plan.reliability.clone()]).collect();
    let rows = reliabilities.into_iter().filter_map(|reliability| {
        let [none, one, two] =
            [0, 1, 2].map(|more| Outlook::new(reliability.clone(), plan.confidence.clone(), plan.failures + more).ok());
        let none = none?.with_usage(analysis);
        Some(vec![
            Cell::with(reliability.value(), reliability.to_string()),
            Cell::count(none.tests),
            Cell::number(none.expected_steps),
            Cell::count(one?.tests),
            Cell::count(two?.tests),
        ])
    });
    let allowing = [1, 2].map(|more| format!("Tests with {} allowed", counted(plan.failures + more, "failure")));
    Table::new(
        format!("Other targets, at {} confidence", plan.confidence),
        &["Reliability", "Tests", "Expected steps", &allowing[0], &allowing[1]],
        rows,
    )
    .note("The number of tests and of failures allowed must be chosen before the first test runs.")
}

fn scenario(test: &Test, likeliest: &Test) -> Result<Scenario, Diagnostic> {
    let differs = |(index, step): &(usize, &crate::suite::Step)| {
        let kind = |step: &crate::suite::Step| {
            (
                step.text.to_string(),
                step.args
                    .iter()
                    .map(|arg| arg.partition.clone().map_or(arg.to_string(), String::from))
                    .collect::<Vec<_>>(),
            )
        };
        likeliest.steps.get(*index).is_none_or(|usual| kind(usual) != kind(step))
    };
    let mut own = test.steps.iter().enumerate().skip_while(|step| !differs(step)).map(|(_, step)| step).peekable();
    let steps: Vec<_> = if own.peek().is_some() { own.collect() } else { test.steps.iter().collect() };
    let telling =
        steps.iter().filter(|step| !step.is_observation() || !step.covers.is_empty() || !step.alternatives.is_empty());
    let mut gist: Vec<String> = telling.map(|step| step.sentence()).take(7).collect();
    if gist.len() == 7 {
        gist[6] = "…".into();
    }
    let row = |step: &crate::suite::Step| ScriptRow {
        observation: step.is_observation(),
        text: crate::emit::instruction(step),
        covers: step.covers.join(", "),
    };
    Ok(Scenario {
        id: test.id.clone(),
        probability: percent(test.probability),
        steps: counted(test.steps.len() as u64, "step"),
        gist: format!("{}{}", if steps.len() < test.steps.len() { "… " } else { "" }, gist.join(" → ")),
        covers: test.requirements.join(", "),
        diagram: plot::sequence(test)?.svg().into(),
        script: test.steps.iter().take(SHOWN_STEPS).map(row).collect(),
        hidden: test.steps.len().saturating_sub(SHOWN_STEPS),
    })
}
