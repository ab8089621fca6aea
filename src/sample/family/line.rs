//! What a suite's header says of the product line, and the model that is read back from it.

use std::path::Path;

use crate::base::diagnostic::Diagnostic;
use crate::base::fingerprint::fingerprint;
use crate::base::number;
use crate::family::{Condition, Presence, Products, Space};
use crate::model::{Model, StepKind};
use crate::study::Study;
use crate::suite::{Catalog, Column, Header, ProductLine, VariableParts, VariationPoint};
use crate::syntax::{Declaration, Document, Literal, Values};

/// Unlike the digest of one product, it holds the named products, since the tests are drawn from them.
pub(super) fn digest(model: &Model, profile: Option<&str>) -> String {
    let products: Vec<_> = model.family.products.iter().map(|product| (&product.name, &product.has)).collect();
    fingerprint(&(model, profile, products), 16)
}

pub(super) fn describe(study: &Study, space: &Space, catalog: &Catalog, selection: String) -> ProductLine {
    let family = &study.model.family;
    let document = &study.document;
    let variations = family.variations.iter().map(|variation| VariationPoint {
        name: variation.name.clone(),
        least: variation.least,
        most: variation.most,
        variants: family.variants[variation.variants.range()].raw.to_vec(),
    });
    let setting = |index| document.sources.text((document.files.len() + index) as u32).to_string();
    ProductLine {
        selection,
        variations: variations.collect(),
        rules: family.rules.iter().map(|rule| family.rule_text(rule)).collect(),
        products: family.products.iter().map(|product| product.name.clone()).collect(),
        variable: variable_parts(&study.model, space, catalog),
        source: source(document),
        settings: (0..document.settings.len()).map(setting).collect(),
        columns: columns(document),
    }
}

fn columns(document: &Document) -> Vec<Column> {
    let mut columns = Vec::new();
    for declaration in document.declarations() {
        let Declaration::Pool(pool) = declaration else { continue };
        for partition in &pool.partitions {
            let Values::Column { values, .. } = &partition.values else { continue };
            let cells = values.iter().map(|value| match value {
                Literal::Number(value) => number::show(value),
                Literal::Text(text) => text.clone(),
                Literal::Null => String::new(),
            });
            // A column is all numbers or all text.
            let kind = if matches!(values[..], [Literal::Number(_), ..]) { Column::Numbers } else { Column::Texts };
            columns.push(kind(cells.collect()));
        }
    }
    columns
}

fn fill_columns(document: &mut Document, columns: &[Column]) {
    let mut columns = columns.iter();
    for declaration in document.files.iter_mut().flat_map(|file| &mut file.declarations) {
        let Declaration::Pool(pool) = declaration else { continue };
        for partition in &mut pool.partitions {
            let Values::Column { values, .. } = &mut partition.values else { continue };
            *values = match columns.next() {
                Some(Column::Numbers(cells)) => {
                    cells.iter().filter_map(|cell| number::parse(cell)).map(Literal::Number).collect()
                }
                Some(Column::Texts(cells)) => cells.iter().cloned().map(Literal::Text).collect(),
                None => vec![],
            };
        }
    }
}

/// The code of all files as one. The header has the model's name.
fn source(document: &Document) -> Vec<String> {
    let mut source = Vec::new();
    for file in &document.files {
        let dropped = |declaration: &Declaration| match declaration {
            Declaration::Include(name) | Declaration::Model(name) => Some(name.span.start),
            _ => None,
        };
        let dropped: Vec<u32> = file.declarations.iter().filter_map(dropped).collect();
        let kept =
            file.lines.iter().filter(|line| !dropped.iter().any(|at| (line.span.start..line.span.end).contains(at)));
        source.extend(kept.map(|line| document.sources.slice(line.code).to_string()).filter(|code| !code.is_empty()));
    }
    source
}

/// The model that a family suite was made from.
pub fn stored_model(header: &Header, line: &ProductLine) -> Result<Study, Diagnostic> {
    // A suite holds its whole model, and must not make us read any other file.
    let mut document = Document::alone(Path::new("the suite's model"), line.source.join("\n"));
    document.stem = header.model.name.clone();
    fill_columns(&mut document, &line.columns);
    for setting in &line.settings {
        document.set(setting);
    }
    if let Ok(study) = Study::new(document)
        && digest(&study.model, header.model.profile.as_deref()) == header.model.digest
    {
        return Ok(study);
    }
    Err(Diagnostic::general("the model that this suite holds does not match its digest")
        .help("it was edited, or written by another version of usecast; generate it again"))
}

fn variable_parts(model: &Model, space: &Space, catalog: &Catalog) -> VariableParts {
    let presence = Presence::new(model, space);
    let variable = |sets: &mut dyn Iterator<Item = Products>| -> Vec<(usize, Condition)> {
        let conditions = sets.map(|set| space.describe(&set, &space.valid));
        conditions.enumerate().filter(|(_, condition)| !condition.is_always()).collect()
    };
    let with_step = |uses: &dyn Fn(&StepKind) -> bool| {
        let sets = model.steps.iter().zip(&presence.steps).filter(|(step, _)| uses(step)).map(|(_, set)| set.clone());
        // What no step uses does not vary.
        sets.reduce(|any, set| any.or(&set)).unwrap_or_else(|| space.set_of(&Condition::default()))
    };
    let actor =
        |name: &str| with_step(&|step| step.to.iter().chain([&step.actor]).any(|&id| model.actors[id].name == name));
    let pool = |id| with_step(&|step| step.parameters.iter().any(|(_, pool)| *pool == Some(id)));
    let use_cases = model.flows.iter().zip(&presence.flows).filter(|(flow, _)| !flow.is_session);
    VariableParts {
        actors: variable(&mut catalog.actors.iter().map(|one| actor(&one.name))),
        requirements: variable(&mut presence.requirements.iter().cloned()),
        use_cases: variable(&mut use_cases.map(|(_, set)| set.clone())),
        steps: variable(&mut presence.steps.iter().cloned()),
        pools: variable(&mut model.pools.keys().map(pool)),
    }
}
