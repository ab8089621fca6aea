//! Variability, which UTP lacks: a profile of our own, the variation points, and the marks on what varies.

use indexmap::IndexSet;

use super::document::Parts;
use super::profile::{Profile, Stereotype};
use super::uml;
use crate::emit::EmitError;
use crate::suite::{Condition, Header, ProductLine, Test, Variability};

pub(super) const PROFILE: Profile = Profile {
    name: "variability",
    uri: "urn:usecast:variability:1",
    enumerations: &[],
    stereotypes: &[
        Stereotype::on("VariationPoint", &["CombinedFragment", "Class", "Interface", "Operation"])
            .with(&[("min", "Integer"), ("max", "Integer")]),
        Stereotype::on("Variant", &["InteractionOperand", "Class", "Operation", "Property"])
            .with(&[("condition", "String")]),
        Stereotype::on("VariantTrace", &["Dependency"]),
    ],
};

pub(super) const VARIATION_POINT: &str = "variability:VariationPoint";
pub(super) const VARIANT: &str = "variability:Variant";

/// The variants, in the order of their identifiers.
pub(super) struct Variants(IndexSet<String>);

impl Variants {
    /// Writes the variation points with their variants and rules.
    pub(super) fn write(line: &ProductLine, parts: &mut Parts) -> Self {
        let mut names = IndexSet::new();
        parts.body.begin_packaged("Package", "variations", "Variability");
        for (n, rule) in line.rules.iter().enumerate() {
            uml::comment(&mut parts.body, &format!("rule{n}"), rule);
        }
        for (n, variation) in line.variations.iter().enumerate() {
            let id = format!("variation{n}");
            let least = variation.least.to_string();
            let most = variation.most.to_string();
            parts.body.begin_packaged("Class", &id, &variation.name);
            parts.apply(VARIATION_POINT, "Class", &id, &[("min", &least), ("max", &most)]);
            for name in &variation.variants {
                let id = format!("variant{}", names.insert_full(name.clone()).0);
                parts.body.element("nestedClassifier", "Class", &id, name, &[]);
                parts.apply(VARIANT, "Class", &id, &[]);
            }
            parts.body.close();
        }
        parts.body.close();
        Self(names)
    }

    /// Marks a test case, and traces each variant that it exercises to it.
    pub(super) fn trace(
        &self,
        test: &Test,
        family: &Variability,
        case: &str,
        parts: &mut Parts,
    ) -> Result<(), EmitError> {
        let has_fragments = test.outline().len() > test.steps.len();
        if has_fragments {
            parts.apply(VARIATION_POINT, "Operation", case, &[]);
        }
        if !family.only_for.is_always() {
            mark(parts, "Operation", case, &family.only_for);
        }
        for name in family.variants.iter().collect::<IndexSet<_>>() {
            let unlisted = || EmitError::Unlisted(format!("the variant `{}`", name.escape_debug()));
            let variant = format!("variant{}", self.0.get_index_of(name).ok_or_else(unlisted)?);
            parts.depend("variability:VariantTrace", &format!("{name} is tested by {}", test.id), &variant, case);
        }
        Ok(())
    }
}

/// Marks an element that only some products have.
pub(super) fn mark(parts: &mut Parts, base: &str, id: &str, condition: &Condition) {
    parts.apply(VARIANT, base, id, &[("condition", &condition.to_string())]);
}

/// An interface is a variation point if one of its operations is a variant.
pub(super) fn mark_architecture(header: &Header, line: &ProductLine, parts: &mut Parts) {
    let variable = &line.variable;
    let catalog = &header.catalog;
    for (n, condition) in listed(&variable.actors, &catalog.actors) {
        mark(parts, "Class", &format!("actor{n}"), condition);
        mark(parts, "Property", &format!("actor{n}.part"), condition);
    }
    for (n, condition) in listed(&variable.requirements, &catalog.requirements) {
        mark(parts, "Class", &format!("requirement{n}"), condition);
    }
    for (n, condition) in listed(&variable.use_cases, &catalog.use_cases) {
        mark(parts, "Class", &format!("goal{n}"), condition);
        if !catalog.use_cases[*n].inputs.is_empty() {
            mark(parts, "Operation", &format!("inputs{n}"), condition);
        }
    }
    for (n, condition) in listed(&variable.steps, &catalog.steps) {
        mark(parts, "Operation", &format!("step{n}"), condition);
    }
    for (n, condition) in listed(&variable.pools, &catalog.pools) {
        mark(parts, "Class", &format!("pool{n}"), condition);
        mark(parts, "Property", &format!("pool{n}.part"), condition);
    }
    let mut interfaces = IndexSet::new();
    let owners: Vec<_> =
        catalog.steps.iter().map(|step| interfaces.insert_full((&step.use_case, &step.actor)).0).collect();
    for interface in variable.steps.iter().filter_map(|(n, _)| owners.get(*n)).collect::<IndexSet<_>>() {
        parts.apply(VARIATION_POINT, "Interface", &format!("interface{interface}"), &[]);
    }
}

/// The conditions of those elements that the catalogue lists. A damaged header may have others.
fn listed<'a, T>(
    conditions: &'a [(usize, Condition)],
    elements: &'a [T],
) -> impl Iterator<Item = &'a (usize, Condition)> {
    conditions.iter().filter(|(n, _)| *n < elements.len())
}
