//! What a product line allows, as sentences, a table, a picture and JSON.

use serde_json::{Value, json};

use super::{Cell, Table};
use crate::base::display::{counted, list, whole};
use crate::family::Space;
use crate::model::{Family, Feature, Product, VariantId};
use crate::plot::{self, Picture, PlotError, RowKind, VariabilityRow, VariabilityRule};

pub fn variants<'f>(family: &'f Family, product: &Product) -> Vec<&'f str> {
    family.variants.iter().zip(&product.has).filter(|(_, has)| **has).map(|(name, _)| name.as_str()).collect()
}

/// `12 valid products`.
pub fn size(space: &Space) -> String {
    let count = space.count().to_string();
    format!("{} valid product{}", whole(&count), if count == "1" { "" } else { "s" })
}

/// What `products --json` prints.
pub fn census(model: &str, space: &Space) -> Value {
    let family = space.family;
    let [dead, mandatory] =
        space.dead_and_mandatory().map(|ids| ids.iter().map(|&id| &family.variants[id]).collect::<Vec<_>>());
    let variations = family.variations.iter().map(|one| {
        json!({"name": one.name, "least": one.least, "most": one.most, "variants": family.variants[one.variants.range()].raw})
    });
    let products = family.products.iter().map(|one| json!({"name": one.name, "variants": variants(family, one)}));
    json!({
        "model": model,
        "count": space.count().to_string(),
        "variations": variations.collect::<Vec<_>>(),
        "rules": family.rules.iter().map(|rule| family.rule_text(rule)).collect::<Vec<_>>(),
        "products": products.collect::<Vec<_>>(),
        "dead": dead,
        "mandatory": mandatory,
        "unused": unused(space),
    })
}

/// The variants that a valid product can have and no named one has.
fn unused<'f>(space: &Space<'f>) -> Vec<&'f str> {
    let ([dead, _], Family { variants, products, .. }) = (space.dead_and_mandatory(), space.family);
    let is_unused =
        |id: &VariantId| !products.is_empty() && !dead.contains(id) && products.iter().all(|one| !one.has[*id]);
    variants.keys().filter(is_unused).map(|id| variants[id].as_str()).collect()
}

/// A sentence each on the dead, the mandatory and the unused variants.
pub fn findings(space: &Space) -> Vec<String> {
    let names = |ids: Vec<VariantId>| ids.into_iter().map(|id| space.family.variants[id].as_str()).collect::<Vec<_>>();
    let [dead, mandatory] = space.dead_and_mandatory().map(names);
    let mut sentences = Vec::new();
    if dead.is_empty() && mandatory.is_empty() {
        sentences.push("No variant is dead or mandatory.".into());
    }
    let kinds = [
        ("Dead, in no valid product", dead),
        ("Mandatory, in every product", mandatory),
        ("In no named product", unused(space)),
    ];
    let found = kinds.into_iter().filter(|(_, names)| !names.is_empty());
    sentences.extend(found.map(|(kind, names)| format!("{kind}: {}.", list(names, "and"))));
    sentences
}

pub fn variations(family: &Family) -> Table {
    let rows = family.variations.iter().map(|one| {
        let takes =
            if one.least == one.most { one.least.to_string() } else { format!("{} to {}", one.least, one.most) };
        vec![Cell::from(&one.name), takes.into(), family.variants[one.variants.range()].join(", ").into()]
    });
    Table::new("Variation points", &["Name", "Takes", "Of"], rows)
}

pub fn picture(model: &str, space: &Space) -> Result<Picture, PlotError> {
    let (family, agreed) = (space.family, space.agreed(&space.valid));
    let (mut rows, mut features) = (Vec::new(), Vec::new());
    for (id, one) in family.variations.iter_enumerated() {
        let kind = |variant: VariantId| {
            agreed[variant].map_or(RowKind::Optional, |has| if has { RowKind::Mandatory } else { RowKind::Dead })
        };
        let point = (Feature::Variation(id), RowKind::Point { least: one.least, most: one.most });
        for (feature, kind) in
            [point].into_iter().chain(one.variants.clone().map(|id| (Feature::Variant(id), kind(id))))
        {
            let mut remarks: Vec<_> =
                (kind == RowKind::Dead).then(|| "dead: no valid product has it".to_string()).into_iter().collect();
            for (verb, excludes) in [("requires", false), ("excludes", true)] {
                let rules = family.rules.iter().filter(|rule| rule.left == feature && rule.excludes == excludes);
                let others: Vec<_> = rules.map(|rule| family.feature_name(rule.right)).collect();
                remarks.extend((!others.is_empty()).then(|| format!("{verb} {}", list(others, "and"))));
            }
            rows.push(VariabilityRow { name: family.feature_name(feature).into(), kind, remark: remarks.join("; ") });
            features.push(feature);
        }
    }
    let row = |feature| features.iter().position(|known| *known == feature).unwrap_or_default();
    let rules = family.rules.iter().map(|rule| VariabilityRule {
        from: row(rule.left),
        to: row(rule.right),
        excludes: rule.excludes,
    });
    let counts = [
        (family.variations.len(), "variation point"),
        (family.variants.len(), "variant"),
        (family.rules.len(), "rule"),
    ];
    plot::variability(&plot::Variability {
        title: format!("{model}: variability"),
        subtitle: format!("{} allow {}", list(counts.map(|(n, noun)| counted(n as u64, noun)), "and"), size(space)),
        rows,
        rules: rules.collect(),
    })
}
