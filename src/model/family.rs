//! A product line: what may vary, the rules, and the named products.

use super::{VariantId, VariationId};
use crate::base::diagnostic::{Diagnostic, Span};
use crate::base::display::list;
use crate::base::ids::{IdRange, TiVec, ti_vec};
use crate::syntax::name_key;

#[derive(Clone, Debug, Default)]
pub struct Family {
    pub variations: TiVec<VariationId, Variation>,
    pub variants: TiVec<VariantId, String>,
    pub rules: Vec<Rule>,
    pub products: Vec<Product>,
}

#[derive(Clone, Debug)]
pub struct Variation {
    pub name: String,
    pub variants: IdRange<VariantId>,
    pub least: usize,
    pub most: usize,
    pub span: Span,
}

/// A side of a rule. A variation holds if the product has any of its variants.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Feature {
    Variant(VariantId),
    Variation(VariationId),
}

#[derive(Clone, Debug)]
pub struct Rule {
    pub left: Feature,
    /// Otherwise it requires.
    pub excludes: bool,
    pub right: Feature,
    pub span: Span,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Product {
    pub name: String,
    /// For each variant, whether the product has it.
    pub has: TiVec<VariantId, bool>,
    pub span: Option<Span>,
}

impl Family {
    pub fn variants_of(&self, feature: Feature) -> IdRange<VariantId> {
        match feature {
            Feature::Variant(variant) => IdRange::new(variant, 1),
            Feature::Variation(variation) => self.variations[variation].variants.clone(),
        }
    }

    pub fn feature_name(&self, feature: Feature) -> &str {
        match feature {
            Feature::Variant(variant) => &self.variants[variant],
            Feature::Variation(variation) => &self.variations[variation].name,
        }
    }

    pub fn rule_text(&self, rule: &Rule) -> String {
        let verb = if rule.excludes { "excludes" } else { "requires" };
        format!("{} {verb} {}", self.feature_name(rule.left), self.feature_name(rule.right))
    }

    /// An error for each cardinality and rule that a product breaks.
    pub fn objections(&self, product: &Product) -> Vec<Diagnostic> {
        let error = |message: String, cause: Span, label: &str| match product.span {
            Some(span) => Diagnostic::error(span, message).related(cause, label),
            None => Diagnostic::error(cause, message).label(label),
        };
        let mut errors = Vec::new();
        for Variation { name, variants, least, most, span } in &self.variations {
            let count = product.has[variants.range()].iter().filter(|&&has| has).count();
            if !(*least..=*most).contains(&count) {
                let takes = if least == most { format!("exactly {least}") } else { format!("{least} to {most}") };
                let message =
                    format!("product `{}` has {count} variants of `{name}`, and must have {takes}", product.name);
                errors.push(
                    error(message, *span, "")
                        .help(format!("choose {takes} of {}", list(&self.variants[variants.range()], "and"))),
                );
            }
        }
        let holds = |feature| product.has[self.variants_of(feature).range()].contains(&true);
        for rule in self.rules.iter().filter(|rule| holds(rule.left) && holds(rule.right) == rule.excludes) {
            let message = format!("product `{}` breaks the rule `{}`", product.name, self.rule_text(rule));
            let left = self.feature_name(rule.left);
            let right = self.feature_name(rule.right);
            let verb = if rule.excludes { "drop" } else { "add" };
            errors.push(error(message, rule.span, "the rule").help(format!("{verb} `{right}`, or drop `{left}`")));
        }
        errors
    }

    /// The product with this name, or with the variants in this list.
    pub fn product(&self, wanted: &str) -> Result<Product, Vec<Diagnostic>> {
        if let Some(named) = self.products.iter().find(|product| name_key(&product.name) == name_key(wanted)) {
            return Ok(named.clone());
        }
        let mut has = ti_vec![false; self.variants.len()];
        for name in wanted.split(',').map(name_key).filter(|name| !name.is_empty()) {
            let Some(variant) = self.variants.position(|variant| *variant == name) else {
                let names = self.products.iter().map(|product| &product.name).chain(&self.variants).map(String::as_str);
                return Err(vec![Diagnostic::general(format!("there is no product or variant `{name}`")).suggest(
                    &name,
                    names,
                    self.advice(),
                )]);
            };
            has[variant] = true;
        }
        let product = self.unnamed(has);
        let errors = self.objections(&product);
        if errors.is_empty() { Ok(product) } else { Err(errors) }
    }

    /// A product that is called by the list of its variants.
    pub fn unnamed(&self, has: TiVec<VariantId, bool>) -> Product {
        let names: Vec<&str> =
            self.variants.iter().zip(&has).filter(|(_, has)| **has).map(|(name, _)| name.as_str()).collect();
        Product { name: names.join(", "), has, span: None }
    }

    /// How to say which product is meant.
    pub fn advice(&self) -> String {
        let names = self.products.iter().map(|product| format!("\"{}\"", product.name));
        match (self.variations.len(), self.products.len()) {
            (0, _) => "this model has no variations".into(),
            (_, 0) => "give --product a list of variants, with commas between".into(),
            _ => format!("give --product {}, or a list of variants", list(names, "or")),
        }
    }
}
