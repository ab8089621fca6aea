//! The report on a product line: how the use of its products differs.

use indexmap::IndexMap;
use serde_json::{Value, json};

use super::pictures::{self, Over};
use super::series::Series;
use super::variability::{self, LineSummary};
use super::{Cell, Page, Table, sentences};
use crate::analysis::{Analysis, Estimated, Figure, Outlook};
use crate::base::diagnostic::Diagnostic;
use crate::base::display::{counted, list, shell_word};
use crate::base::job::Job;
use crate::estimate::{Method, Survey};
use crate::family::Space;
use crate::machine::Binding;
use crate::model::Product;
use crate::sample;
use crate::study::{Diagnostics, Study};
use crate::suite::TOOL;

/// The products that the page sets side by side. Its first table and its JSON have them all.
const SIDE_BY_SIDE: usize = 8;

pub struct FamilyReport {
    pub page: Page,
    pub summary: Vec<String>,
    /// A row for each product.
    pub overview: Table,
    /// Those that reading the model found.
    pub warnings: Vec<Diagnostic>,
}

/// The products that are compared: the named ones, or else a pairwise set. The lists go in step.
struct Compared {
    products: Vec<Product>,
    series: Vec<Series>,
    plans: Vec<Outlook>,
    /// The profile and the settings, which all have in common.
    origin: Value,
    warnings: Vec<Diagnostic>,
}

impl Compared {
    fn new(
        study: &Study,
        space: &Space,
        binding: &Binding,
        plan: &Outlook,
        method: Method,
        job: &Job,
    ) -> Result<Self, Diagnostics> {
        let family = &study.model.family;
        let are_named = !family.products.is_empty();
        let products = if are_named {
            family.products.clone()
        } else {
            space.pairwise(&[], job).map_err(|error| study.reject(error))?.products
        };
        let mut series = Vec::new();
        let mut origin = Value::Null;
        let mut warnings = Vec::new();
        let mut job = job.clone();
        for (product, number) in products.iter().zip(1..) {
            let in_product = |found: Diagnostics| {
                let errors = found.diagnostics.into_iter().map(|error| error.context("product", &product.name));
                study.reject(errors.collect::<Vec<_>>())
            };
            let survey = Survey::new(study, &binding.of(family, product), method, &job).map_err(in_product)?;
            let analysis = survey.analyze(study, Analysis::has_row).map_err(in_product)?;
            // Where one product does not fit, the others are solved only if they are small.
            if survey.chain.is_none() {
                job.max_states = job.max_states.min(Job::QUICK_STATE_LIMIT);
            }
            if number == 1 {
                let first = sample::origin(&survey.machine);
                origin = json!({"profile": first.profile, "settings": first.settings});
                warnings = study.warnings(&survey.machine, None);
            }
            let name = if are_named { product.name.clone() } else { format!("Product {number}") };
            series.push(Series { name, analysis });
        }
        let plans = series.iter().map(|one| plan.clone().with_usage(&one.analysis)).collect();
        Ok(Compared { products, series, plans, origin, warnings })
    }

    fn overview(&self, study: &Study) -> Table {
        let rows = self.products.iter().zip(&self.series).zip(&self.plans).map(|((product, series), plan)| {
            vec![
                Cell::from(&series.name),
                Cell::from(variability::variants(&study.model.family, product).join(", ")),
                Cell::number(series.analysis.length.mean),
                Cell::number((plan.expected_steps, plan.expected_steps_interval)),
            ]
        });
        Table::new("The products", &["Product", "Variants", "Steps a use", "Steps in its plan"], rows)
    }

    /// The range of the mean lengths, and a sentence on it.
    fn lengths(&self) -> (String, String) {
        let mean = |series: &Series| series.analysis.length.mean.estimate();
        let mut by_length: Vec<&Series> = self.series.iter().collect();
        by_length.sort_by(|a, b| mean(a).total_cmp(&mean(b)));
        let shortest = by_length[0];
        let longest = by_length[by_length.len() - 1];
        let [least, most] = [shortest, longest].map(|series| sentences::amount(series.analysis.length.mean));
        if least == most {
            return (least, format!("A use takes {most} steps on average in each of them."));
        }
        let sentence =
            format!("On average a use takes from {least} steps in {} to {most} in {}.", shortest.name, longest.name);
        (format!("{least} to {most}"), sentence)
    }

    /// For each product, the requirements that it has and its tests may well miss.
    fn risks(&self) -> Vec<String> {
        let mut risks = Vec::new();
        for (Series { name, analysis }, plan) in self.series.iter().zip(&self.plans) {
            let is_reached = |id: &&String| {
                analysis.requirements.iter().any(|row| row.id == **id && row.figures.visits.bounds()[1] > 0.0)
            };
            let missed: Vec<_> = plan.at_risk().map(|requirement| &requirement.id).filter(is_reached).collect();
            if !missed.is_empty() {
                risks.push(format!("{} in {name}", list(missed, "and")));
            }
        }
        risks
    }

    /// What `products.json` holds.
    fn document(&self, summary: &LineSummary) -> Value {
        let mut document = json!(summary);
        let each = self.series.iter().zip(&self.plans);
        document["compared"] =
            each.map(|(one, plan)| json!({"name": one.name, "analysis": one.analysis, "plan": plan})).collect();
        document
    }

    fn withheld(&self) -> Vec<String> {
        let reasons =
            |one: &Series| Vec::from_iter(one.analysis.withheld.iter().map(|why| format!("{}: {why}", one.name)));
        self.series.iter().flat_map(reasons).collect()
    }
}

impl FamilyReport {
    /// `arguments` are the model and its options, as the commands that the page suggests should give them.
    pub fn new(
        study: &Study,
        binding: &Binding,
        plan: &Outlook,
        arguments: &str,
        method: Method,
        job: &Job,
    ) -> Result<Self, Diagnostics> {
        let model = &study.model;
        let space = Space::new(&model.family).map_err(|error| study.reject(error))?;
        let compared = Compared::new(study, &space, binding, plan, method, job)?;
        let estimated = Estimated::weakest(compared.series.iter().map(|one| one.analysis.estimated));
        let summary = LineSummary::new(&model.name, &space);
        let which = if model.family.products.is_empty() {
            format!("a pairwise set of {}", compared.products.len())
        } else {
            counted(compared.products.len() as u64, "named product")
        };
        let line = format!("The line has {}; this compares {which}. {}", summary.size(), summary.findings().join(" "));
        let (length, used) = compared.lengths();
        let claim =
            format!("{} That is for each product: the tests of one show nothing about another.", sentences::plan(plan));
        let mut target = format!("--reliability {} --confidence {}", plan.reliability, plan.confidence);
        if plan.failures > 0 {
            target += &format!(" --failures {}", plan.failures);
        }

        let mut page = Page::default();
        let shown = &compared.series[..compared.series.len().min(SIDE_BY_SIDE)];
        let shares = [
            page.picture("usage-use-cases", &pictures::usage(shown, Over::UseCases).map_err(Diagnostic::from)?),
            page.picture("usage", &pictures::usage(shown, Over::Steps).map_err(Diagnostic::from)?),
        ];
        let variability = variability::picture(&model.name, &space).map_err(Diagnostic::from)?;
        let overview = compared.overview(study);
        let tests = counted(plan.tests, "test");
        let context = json!({
            "title": model.name,
            "origin": compared.origin,
            "tool": TOOL,
            "headlines": [summary.size(), format!("{length} steps a use"), format!("{tests} a product")],
            "estimated": estimated.map(sentences::estimates),
            "line": line,
            "used": used,
            "claim": claim,
            "risks": compared.risks(),
            "withheld": compared.withheld(),
            "hidden": compared.series.len() - shown.len(),
            "variability": page.picture("variability", &variability),
            "shares": shares,
            "overview": overview,
            "tables": comparisons(shown),
            "arguments": arguments,
            "product": shell_word(&binding.of(&model.family, &compared.products[0]).product.unwrap_or_default()),
            "target": target,
        });
        page.render("family.html", &context)?;
        page.add_file("products.json", format!("{:#}\n", compared.document(&summary)));
        let summary = [line, used, claim].into_iter().chain(estimated.map(sentences::estimates)).collect();
        Ok(FamilyReport { page, summary, overview, warnings: compared.warnings })
    }
}

/// The cells that name a row, and the chance that a use has it.
type Occurrence = (Vec<String>, Option<Figure>);

/// The chance that a use has each use case, step and requirement, with a column for each product.
fn comparisons(series: &[Series]) -> [Table; 3] {
    let use_cases = |analysis: &Analysis| {
        analysis.use_cases.iter().map(|row| (vec![row.name.clone()], row.figures.occurrence)).collect()
    };
    let steps = |analysis: &Analysis| {
        let rows = analysis.steps.iter();
        rows.map(|row| (vec![row.use_case.clone(), format!("{}: {}", row.actor, row.text)], row.figures.occurrence))
            .collect()
    };
    let requirements = |analysis: &Analysis| {
        let rows = analysis.requirements.iter();
        rows.map(|row| (vec![row.id.clone(), row.text.clone()], row.figures.occurrence)).collect()
    };
    [
        comparison("Use cases", &["Use case"], series, use_cases),
        comparison("Steps", &["Use case", "Step"], series, steps),
        comparison("Requirements", &["Requirement", "Text"], series, requirements),
    ]
}

fn comparison(title: &str, heads: &[&str], series: &[Series], rows_of: fn(&Analysis) -> Vec<Occurrence>) -> Table {
    let mut rows: IndexMap<Vec<String>, Vec<Cell>> = IndexMap::new();
    for (column, one) in series.iter().enumerate() {
        for (names, figure) in rows_of(&one.analysis) {
            let cells = rows.entry(names).or_insert_with(|| vec![Cell::with(0.0, "–".into()); series.len()]);
            if figure.is_some_and(|figure| figure.known() != Some(0.0)) {
                cells[column] = Cell::percent(figure);
            }
        }
    }
    let heads: Vec<&str> = heads.iter().copied().chain(series.iter().map(|one| one.name.as_str())).collect();
    let rows = rows.into_iter().map(|(names, cells)| names.into_iter().map(Cell::from).chain(cells).collect());
    Table::new(title, &heads, rows)
}
