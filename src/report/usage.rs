//! The report on a model: how it is used, how many tests, and which first.

use serde_json::{Value, json};

use super::pictures::{self, Over};
use super::scenario::Scenario;
use super::series::{self, Series};
use super::{Cell, Page, Table, sentences, tables};
use crate::analysis::{Analysis, Estimated, Frequencies, Measure, Outlook, Sensitivity};
use crate::base::diagnostic::Diagnostic;
use crate::base::display::{count, counted, list, percent, shell_word};
use crate::base::job;
use crate::chain::OwnChoices;
use crate::emit::coverage_summary;
use crate::estimate::{Survey, Unsliced};
use crate::plot::Picture;
use crate::sample::{CHECKS_NOTHING, Generator, Ranking, Request, SamplingPlan, Wanted};
use crate::study::{Diagnostics, Study};
use crate::suite::{Header, Test, Trailer};

/// The scenarios that the curve of their mass follows.
const CURVE: usize = 1000;
/// The tests that the page shows.
const SHOWN_TESTS: usize = 50;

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
    pub frequencies: Frequencies,
}

/// What the page says of the model's use.
struct Figures {
    /// The model's own first, and then that of each profile.
    series: Vec<Series>,
    frequencies: Frequencies,
    sensitivity: Option<Sensitivity>,
    plan: Outlook,
    ranking: Ranking,
    /// A model can be too large to draw and still deserve its report, so this may hold the reason instead.
    graph: Result<Picture, String>,
}

impl Figures {
    fn new(study: &Study, survey: &Survey, unsliced: &Unsliced, target: &Target) -> Result<Figures, Diagnostics> {
        let machine = &survey.machine;
        let measured = survey.measure(study, Analysis::has_row)?;
        let sensitivity = |usage| Sensitivity::new(machine, study.sources(), usage, &Measure::Length).ok();
        let (analysis, sensitivity) = std::thread::scope(|scope| {
            let sensitivity = measured.usage().map(|usage| job::spawn(scope, move || sensitivity(usage)));
            (measured.full_analysis(study, None), sensitivity.and_then(job::join))
        });
        let analysis = analysis?;
        let frequencies = measured.into_frequencies();
        let plan = target.plan.clone().with_usage(&analysis);
        let mut series = vec![Series { name: series::name(machine), analysis }];
        series.extend(series::of_profiles(study, survey)?);
        let graph =
            if machine.binding.traced { pictures::flows(study, &frequencies) } else { pictures::graph(study, survey) };
        let ranking = unsliced.ranking(CURVE.max(target.scenarios), &survey.job);
        Ok(Figures {
            series,
            frequencies,
            sensitivity: sensitivity.filter(|found| !found.influences.is_empty()),
            plan,
            ranking: ranking.map_err(|error| study.reject(error))?,
            graph: graph.map_err(|why| list(why.diagnostics, "and")),
        })
    }

    fn analysis(&self) -> &Analysis {
        &self.series[0].analysis
    }

    /// Adds the pictures to the page's files, and gives their markup.
    fn pictures(&self, page: &mut Page) -> Result<Value, Diagnostic> {
        let analysis = self.analysis();
        let name = &analysis.model;
        let full = analysis.full.as_ref().ok_or_else(|| Diagnostic::general("the analysis is incomplete"))?;
        let mut shares = Vec::new();
        for (file, over, is_telling) in [
            ("usage-use-cases", Over::UseCases, analysis.use_cases.len() > 1),
            ("usage", Over::Steps, true),
            ("usage-states", Over::States, analysis.states.len() > 1),
        ] {
            shares.push(if is_telling {
                page.picture(file, &pictures::usage(&self.series, over)?)
            } else {
                String::new()
            });
        }
        let length = pictures::length(name, &full.length_distribution, analysis.length.mean)?;
        let data = if full.data.is_empty() { None } else { Some(pictures::data(name, &full.data)?) };
        let tornado = self.sensitivity.as_ref().map(pictures::tornado).transpose()?;
        Ok(json!({
            "shares": shares,
            "length": page.picture("length", &length),
            "tests": page.picture("tests", &pictures::tests(&self.plan)?),
            "mass": page.picture("mass", &pictures::mass(name, &self.ranking)?),
            "graph": self.graph.as_ref().ok().map(|graph| page.picture("graph", graph)),
            "data": data.map(|data| page.picture("data", &data)),
            "tornado": tornado.map(|tornado| page.picture("sensitivity", &tornado)),
        }))
    }

    /// Which tests come first, where the suite has so many.
    fn first_tests(&self, tests: usize) -> String {
        let scenarios =
            if tests == 1 { "one scenario".into() } else { format!("{} most likely scenarios", count(tests as u64)) };
        let found = if self.ranking.proven { "" } else { " that a search found" };
        format!(
            "Start with the {scenarios}{found}, which make up {} of all use; the likeliest alone is {}. They find the faults \
            that users would meet first, but are no random sample and do not count toward the claim.",
            sentences::mass(&self.ranking, tests),
            percent(self.ranking.log(0).exp()),
        )
    }

    fn headlines(&self, tests: usize) -> [String; 3] {
        let time = self.analysis().time.filter(|time| time.mean.estimate() > 0.0);
        let time = time.map_or(String::new(), |time| format!(" and {}", Cell::time(time.mean).text));
        [
            format!("{} steps{time} a use", sentences::amount(self.analysis().length.mean)),
            counted(self.plan.tests, "test"),
            format!("{} of use in {}", sentences::mass(&self.ranking, tests), counted(tests as u64, "test")),
        ]
    }

    /// What `analysis.json` holds.
    fn document(&self) -> Value {
        let mut document = json!(self.analysis());
        document["plan"] = json!(self.plan);
        document["sensitivity"] = json!(self.sensitivity);
        document
    }
}

impl<'m> UsageReport<'m> {
    pub fn new(study: &Study, survey: &'m Survey, unsliced: &'m Unsliced, target: Target) -> Result<Self, Diagnostics> {
        let figures = Figures::new(study, survey, unsliced, &target)?;
        UsageReport::with_figures(study, survey, unsliced, figures, &target).map_err(|error| study.reject(error))
    }

    fn with_figures(
        study: &Study,
        Survey { warnings, job, .. }: &'m Survey,
        unsliced: &'m Unsliced,
        figures: Figures,
        target: &Target,
    ) -> Result<Self, Diagnostic> {
        let sampling = SamplingPlan::MostLikely { wanted: Wanted::Count(target.scenarios), by_flow: false };
        let request = Request { sampling, seed: target.seed, through: None, shard: None };
        let generator = Generator::new(unsliced.machine, unsliced.chain(), &request, job)?;
        let mut tests = Vec::new();
        let (trailer, _) = generator.stream(|test| -> Result<(), Diagnostic> {
            tests.push(test.clone());
            Ok(())
        })?;
        let scenarios: Result<Vec<_>, _> =
            tests.iter().take(SHOWN_TESTS).map(|test| Scenario::new(test, &tests[0])).collect();

        let analysis = figures.analysis();
        let plan = &figures.plan;
        let used = sentences::usage(analysis);
        let mut claim = claim(plan, study);
        let own_choices = unsliced.own_choices(&generator, analysis.length.mean.estimate(), job);
        let risk = sentences::risk(plan);
        let first = figures.first_tests(tests.len());
        let warning = |warning: &Diagnostic| json!({"line": warning.span().map(|span| study.sources().line(span)), "text": warning.message()});
        let mut page = Page::default();
        let context = json!({
            "title": study.model.name,
            "origin": generator.header.model,
            "tool": generator.header.tool,
            "headlines": figures.headlines(tests.len()),
            "estimated": analysis.estimated.map(sentences::estimates),
            "used": used,
            "claim": claim,
            "risk": risk,
            "first": first,
            "passing": sentences::chance_to_pass(plan),
            "reliability": plan.reliability.to_string(),
            "confidence": plan.confidence.to_string(),
            "failures": plan.failures,
            "arguments": target.arguments,
            "missed": plan.at_risk().next().map(|requirement| shell_word(&requirement.id)),
            "own_choices": lines_of(&own_choices, study),
            "notes": generator.notes.iter().chain(&analysis.withheld).collect::<Vec<_>>(),
            "pictures": figures.pictures(&mut page)?,
            "no_graph": figures.graph.as_ref().err(),
            "legend": tables::LEGEND,
            "usage": tables::usage(analysis),
            "full": tables::full(analysis),
            "entropy": sentences::entropy(analysis),
            "sensitivity": figures.sensitivity.as_ref().map(tables::sensitivity),
            "targets": targets(plan, analysis),
            "requirements": tables::requirements_in_plan(plan),
            "scenarios": scenarios?,
            "coverage": coverage_summary(&trailer),
            "chain": size_and_method(analysis),
            "warnings": warnings.iter().map(warning).collect::<Vec<_>>(),
        });
        page.render("usage.html", &context)?;
        page.add_file("analysis.json", format!("{:#}\n", figures.document()));
        claim.extend(risk.map(|risk| format!(" {risk}")));
        let summary = [used.join(" "), claim, first].into_iter().chain(analysis.estimated.map(sentences::estimates));
        let summary = summary.collect();
        Ok(UsageReport { page, header: generator.header, tests, trailer, summary, frequencies: figures.frequencies })
    }
}

fn claim(plan: &Outlook, study: &Study) -> String {
    let mut claim = sentences::plan(plan);
    if study.model.checks_nothing() {
        claim += &format!(" But {CHECKS_NOTHING}; write what the system must answer.");
    }
    claim
}

fn size_and_method(analysis: &Analysis) -> String {
    if let Some(Estimated { uses, .. }) = analysis.estimated {
        return format!(
            "The chain was not solved, and {} stand in for it. \
            Which weights move a figure most cannot be estimated, so that is not shown.",
            counted(uses, "simulated use")
        );
    }
    let chain = &analysis.chain;
    let states = counted(chain.states as u64, "state");
    format!("The chain has {states} and {}, solved by {}.", counted(chain.arcs as u64, "arc"), chain.method)
}

fn lines_of(own_choices: &OwnChoices, study: &Study) -> Option<String> {
    let lines: Vec<usize> =
        own_choices.lines(&study.model).into_iter().map(|span| study.sources().line(span)).collect();
    match lines[..] {
        [] => None,
        [line] => Some(format!("line {line}")),
        _ => Some(format!("lines {}", list(lines, "and"))),
    }
}

/// The plan beside those for the usual targets.
fn targets(plan: &Outlook, analysis: &Analysis) -> Table {
    let usual = ["0.9", "0.99", "0.999", "0.9999"].into_iter().filter_map(|text| text.parse().ok());
    let reliabilities: std::collections::BTreeSet<_> = usual.chain([plan.reliability.clone()]).collect();
    let rows = reliabilities.into_iter().filter_map(|reliability| {
        let allowing = |more| Outlook::new(reliability.clone(), plan.confidence.clone(), plan.failures + more).ok();
        let as_planned = allowing(0)?.with_usage(analysis);
        Some(vec![
            Cell::with(reliability.value(), reliability.to_string()),
            Cell::count(as_planned.tests),
            Cell::number((as_planned.expected_steps, as_planned.expected_steps_interval)),
            Cell::count(allowing(1)?.tests),
            Cell::count(allowing(2)?.tests),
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
