//! What a product line allows, as sentences, a table, a picture and JSON.

use serde::Serialize;

use super::{Cell, Table};
use crate::base::display::{counted, list, whole};
use crate::family::Space;
use crate::model::{Family, Feature, Product, VariantId};
use crate::plot::{self, Picture, PlotError, RowKind, VariabilityRow, VariabilityRule};

#[derive(Serialize)]
pub struct LineSummary {
    pub model: String,
    /// Of valid products, in digits, since it can be past any number type.
    pub count: String,
    pub variations: Vec<VariationPoint>,
    pub rules: Vec<String>,
    pub products: Vec<NamedProduct>,
    pub dead: Vec<String>,
    pub mandatory: Vec<String>,
    /// The variants that a valid product can have and no named one has.
    pub unused: Vec<String>,
}

#[derive(Serialize)]
pub struct VariationPoint {
    pub name: String,
    pub least: usize,
    pub most: usize,
    pub variants: Vec<String>,
}

#[derive(Serialize)]
pub struct NamedProduct {
    pub name: String,
    pub variants: Vec<String>,
}

impl NamedProduct {
    pub fn new(family: &Family, product: &Product) -> NamedProduct {
        NamedProduct { name: product.name.clone(), variants: variants(family, product) }
    }
}

pub fn variants(family: &Family, product: &Product) -> Vec<String> {
    family.variants.iter_enumerated().filter(|(id, _)| product.has[*id]).map(|(_, name)| name.clone()).collect()
}

impl LineSummary {
    pub fn new(model: &str, space: &Space) -> LineSummary {
        let family = space.family;
        let names = |ids: &[VariantId]| ids.iter().map(|&id| family.variants[id].clone()).collect();
        let [dead, mandatory] = space.dead_and_mandatory();
        let is_unused = |id: &VariantId| {
            !family.products.is_empty() && !dead.contains(id) && family.products.iter().all(|product| !product.has[*id])
        };
        let variations = family.variations.iter().map(|variation| VariationPoint {
            name: variation.name.clone(),
            least: variation.least,
            most: variation.most,
            variants: family.variants[variation.variants.range()].raw.to_vec(),
        });
        LineSummary {
            model: model.into(),
            count: space.count().to_string(),
            variations: variations.collect(),
            rules: family.rules.iter().map(|rule| family.rule_text(rule)).collect(),
            products: family.products.iter().map(|product| NamedProduct::new(family, product)).collect(),
            dead: names(&dead),
            mandatory: names(&mandatory),
            unused: names(&family.variants.keys().filter(is_unused).collect::<Vec<_>>()),
        }
    }

    /// `12 valid products`.
    pub fn size(&self) -> String {
        valid_products(&self.count)
    }

    /// A sentence each on the dead, the mandatory and the unused variants.
    pub fn findings(&self) -> Vec<String> {
        let mut sentences = Vec::new();
        if self.dead.is_empty() && self.mandatory.is_empty() {
            sentences.push("No variant is dead or mandatory.".into());
        }
        for (kind, names) in [
            ("Dead, in no valid product", &self.dead),
            ("Mandatory, in every product", &self.mandatory),
            ("In no named product", &self.unused),
        ] {
            if !names.is_empty() {
                sentences.push(format!("{kind}: {}.", list(names, "and")));
            }
        }
        sentences
    }

    pub fn tables(&self) -> [Table; 2] {
        let variations = self.variations.iter().map(|VariationPoint { name, least, most, variants }| {
            let takes = if least == most { least.to_string() } else { format!("{least} to {most}") };
            vec![name.into(), takes.into(), variants.join(", ").into()]
        });
        let products =
            self.products.iter().map(|product| vec![Cell::from(&product.name), product.variants.join(", ").into()]);
        [
            Table::new("Variation points", &["Name", "Takes", "Of"], variations),
            Table::new("Named products", &["Name", "Variants"], products),
        ]
    }
}

fn valid_products(digits: &str) -> String {
    format!("{} valid product{}", whole(digits), if digits == "1" { "" } else { "s" })
}

/// `products` has the variants of each.
pub fn pairwise(products: &[Vec<String>], pairs: usize) -> Table {
    let rows = products.iter().zip(1..).map(|(variants, number)| {
        let variants = if variants.is_empty() { "no variant".into() } else { variants.join(", ") };
        vec![Cell::count(number), variants.into()]
    });
    let title = format!("A pairwise set of {}", counted(products.len() as u64, "product"));
    Table::new(title, &["#", "Variants"], rows).note(format!(
        "It has all {} that the rules allow, where each of two variants is in or out. `--product` takes a row.",
        counted(pairs as u64, "pair")
    ))
}

fn row(family: &Family, feature: Feature, kind: RowKind) -> VariabilityRow {
    let mut remarks = Vec::new();
    if kind == RowKind::Dead {
        remarks.push("dead: no valid product has it".to_string());
    }
    for (verb, excludes) in [("requires", false), ("excludes", true)] {
        let rules = family.rules.iter().filter(|rule| rule.left == feature && rule.excludes == excludes);
        let others: Vec<_> = rules.map(|rule| family.feature_name(rule.right)).collect();
        if !others.is_empty() {
            remarks.push(format!("{verb} {}", list(others, "and")));
        }
    }
    VariabilityRow { name: family.feature_name(feature).into(), kind, remark: remarks.join("; ") }
}

pub fn picture(model: &str, space: &Space) -> Result<Picture, PlotError> {
    let family = space.family;
    let agreed = space.agreed(&space.valid);
    let mut features = Vec::new();
    for (id, variation) in family.variations.iter_enumerated() {
        features.push((Feature::Variation(id), RowKind::Point { least: variation.least, most: variation.most }));
        for variant in variation.variants.clone() {
            let kind = match agreed[variant] {
                Some(true) => RowKind::Mandatory,
                Some(false) => RowKind::Dead,
                None => RowKind::Optional,
            };
            features.push((Feature::Variant(variant), kind));
        }
    }
    let place = |feature| features.iter().position(|(known, _)| *known == feature).unwrap_or_default();
    let rules = family.rules.iter().map(|rule| VariabilityRule {
        from: place(rule.left),
        to: place(rule.right),
        excludes: rule.excludes,
    });
    let counts = [
        (family.variations.len(), "variation point"),
        (family.variants.len(), "variant"),
        (family.rules.len(), "rule"),
    ];
    let parts = list(counts.map(|(n, noun)| counted(n as u64, noun)), "and");
    plot::variability(&plot::Variability {
        title: format!("{model}: variability"),
        subtitle: format!("{parts} allow {}", valid_products(&space.count().to_string())),
        rows: features.iter().map(|&(feature, kind)| row(family, feature, kind)).collect(),
        rules: rules.collect(),
    })
}
