//! The report on a product line: how the use of its products differs.

use std::collections::HashMap;

use indexmap::IndexMap;
use serde_json::json;

use super::pictures::{self, Over};
use super::variability::{census, findings, picture, size, variants};
use super::{Cell, Page, Table, answers};
use crate::analysis::{Analysis, Figure, Outlook, Usage};
use crate::base::diagnostic::Diagnostic;
use crate::base::display::{counted, list, number, shell_word};
use crate::base::job::Job;
use crate::family::Space;
use crate::machine::Binding;
use crate::plot::{Picture, PlotError};
use crate::study::{Diagnostics, Study};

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

impl FamilyReport {
    /// `arguments` are the model and its options, as the commands that the page suggests should give them.
    pub fn new(
        study: &Study,
        binding: &Binding,
        plan: &Outlook,
        arguments: &str,
        job: &Job,
    ) -> Result<Self, Diagnostics> {
        let (model, reject) = (&*study.model, |error: Diagnostic| study.reject([error]));
        let (family, mut page) = (&model.family, Page::default());
        let space = Space::new(family).map_err(reject)?;
        let named = !family.products.is_empty();
        let products = if named { family.products.clone() } else { space.pairwise(&[], job).map_err(reject)?.products };
        let (mut series, mut first) = (Vec::new(), None);
        for (product, number) in products.iter().zip(1..) {
            let mut analyze = || -> Result<Analysis, Diagnostics> {
                let machine = study.machine(&binding.of(family, product))?;
                let (chain, _) = study.chain(&machine, job)?;
                first.get_or_insert_with(|| (crate::sample::origin(&machine), study.warnings(&machine, None)));
                Ok(Analysis::new(&machine, &Usage::solve(&chain, Analysis::has_row, job).map_err(reject)?))
            };
            let analysis = analyze().map_err(|Diagnostics { diagnostics, .. }| {
                study.reject(
                    diagnostics.into_iter().map(|error| error.context("product", &product.name)).collect::<Vec<_>>(),
                )
            })?;
            series.push((if named { product.name.clone() } else { format!("Product {number}") }, analysis));
        }
        let (origin, warnings) = first.unzip();
        let plans: Vec<_> = series.iter().map(|(_, analysis)| plan.clone().with_usage(analysis)).collect();
        let rows = products.iter().zip(&series).zip(&plans).map(|((product, (name, analysis)), plan)| {
            let has = Cell::from(variants(family, product).join(", "));
            vec![name.into(), has, Cell::number(analysis.length.mean), Cell::number(plan.expected_steps)]
        });
        let overview = Table::new("The products", &["Product", "Variants", "Steps a use", "Steps in its plan"], rows);

        let which = if named {
            counted(products.len() as u64, "named product")
        } else {
            format!("a pairwise set of {}", products.len())
        };
        let line = format!("The line has {}; this compares {which}. {}", size(&space), findings(&space).join(" "));
        let mut by_length: Vec<_> =
            series.iter().map(|(name, analysis)| (analysis.length.mean.estimate(), name)).collect();
        by_length.sort_by(|a, b| a.0.total_cmp(&b.0));
        let [(least, shortest), (most, longest)] =
            [0, by_length.len() - 1].map(|at| (number(by_length[at].0), by_length[at].1));
        let (length, used) = if least == most {
            (least.clone(), format!("A use takes {least} steps on average in each of them."))
        } else {
            (
                format!("{least} to {most}"),
                format!("On average a use takes from {least} steps in {shortest} to {most} in {longest}."),
            )
        };
        let claim = format!(
            "{} That is for each product: the tests of one show nothing about another.",
            answers::claim_sentence(plan)
        );
        let risks = series.iter().zip(&plans).filter_map(|((name, analysis), plan)| {
            let reached: HashMap<_, _> =
                analysis.requirements.iter().map(|row| (&row.id, row.figures.visits.estimate() > 0.0)).collect();
            let missed: Vec<_> = plan.at_risk().map(|one| &one.id).filter(|id| reached[id]).collect();
            (!missed.is_empty()).then(|| format!("{} in {name}", list(missed, "and")))
        });
        let shown = &series[..series.len().min(SIDE_BY_SIDE)];
        let mut draw = |name: &str, picture: Result<Picture, PlotError>| {
            Ok(page.picture(name, &picture.map_err(|error| reject(error.into()))?))
        };
        let drawn: Result<_, Diagnostics> = [("usage-use-cases", Over::UseCases), ("usage", Over::Steps)]
            .into_iter()
            .map(|(name, over)| draw(name, pictures::usage(shown, over)))
            .collect::<Result<Vec<_>, _>>();
        let context = json!({
            "title": model.name,
            "origin": origin.map(|origin| json!({"profile": origin.profile, "settings": origin.settings})),
            "tool": crate::suite::TOOL,
            "headlines": [size(&space), format!("{length} steps a use"), format!("{} a product", counted(plan.tests, "test"))],
            "line": line, "used": used, "claim": claim,
            "risks": risks.collect::<Vec<_>>(),
            "withheld": series.iter().flat_map(|(name, analysis)| analysis.withheld.iter().map(move |why| format!("{name}: {why}"))).collect::<Vec<_>>(),
            "hidden": series.len() - shown.len(),
            "variability": draw("variability", picture(&model.name, &space))?,
            "shares": drawn?,
            "overview": overview,
            "tables": comparisons(shown),
            "arguments": arguments,
            "product": shell_word(&binding.of(family, &products[0]).product.unwrap_or_default()),
            "target": format!("--reliability {} --confidence {}{}", plan.reliability, plan.confidence, if plan.failures > 0 { format!(" --failures {}", plan.failures) } else { String::new() }),
        });
        page.render("family.html", &context).map_err(reject)?;
        let mut document = census(&model.name, &space);
        let compared = series
            .iter()
            .zip(&plans)
            .map(|((name, analysis), plan)| json!({"name": name, "analysis": analysis, "plan": plan}));
        document["compared"] = compared.collect();
        page.files.push(("products.json".into(), format!("{document:#}\n").into_bytes()));
        Ok(FamilyReport { page, summary: vec![line, used, claim], overview, warnings: warnings.unwrap_or_default() })
    }
}

/// The chance that a use has each use case, requirement and step, with a column for each product.
fn comparisons(series: &[(String, Analysis)]) -> [Table; 3] {
    type Rows = Vec<(Vec<String>, Option<Figure>)>;
    let table = |title: &str, heads: &[&str], rows_of: &dyn Fn(&Analysis) -> Rows| {
        let mut rows: IndexMap<Vec<String>, Vec<Cell>> = IndexMap::new();
        for (column, (_, analysis)) in series.iter().enumerate() {
            for (names, figure) in rows_of(analysis) {
                let cells = rows.entry(names).or_insert_with(|| vec![Cell::with(0.0, "–".into()); series.len()]);
                if figure.is_some_and(|figure| figure.known() != Some(0.0)) {
                    cells[column] = Cell::percent(figure);
                }
            }
        }
        let heads: Vec<&str> = heads.iter().copied().chain(series.iter().map(|(name, _)| name.as_str())).collect();
        Table::new(
            title,
            &heads,
            rows.into_iter().map(|(names, cells)| names.into_iter().map(Cell::from).chain(cells).collect()),
        )
    };
    [
        table("Use cases", &["Use case"], &|analysis| {
            analysis.use_cases.iter().map(|row| (vec![row.name.clone()], row.figures.occurrence)).collect()
        }),
        table("Steps", &["Use case", "Step"], &|analysis| {
            let names =
                |row: &crate::analysis::StepRow| vec![row.use_case.clone(), format!("{}: {}", row.actor, row.text)];
            analysis.steps.iter().map(|row| (names(row), row.figures.occurrence)).collect()
        }),
        table("Requirements", &["Requirement", "Text"], &|analysis| {
            analysis
                .requirements
                .iter()
                .map(|row| (vec![row.id.clone(), row.text.clone()], row.figures.occurrence))
                .collect()
        }),
    ]
}
