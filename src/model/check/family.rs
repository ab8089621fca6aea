//! Variations, rules and products.

use super::Checker;
use super::names::{self, Meaning, Table};
use crate::base::ids::IdRange;
use crate::model::{Feature, Product, Rule, Variation};
use crate::syntax::{self, Declaration, Name};

impl Checker<'_> {
    pub(super) fn declare_variations(&mut self) {
        for declaration in self.document.declarations() {
            let Declaration::Variation(syntax::Variation { name, takes: (least, most), variants }) = declaration else {
                continue;
            };
            let first = self.model.family.variants.next_key();
            self.declare_value(name, Meaning::Feature(Feature::Variation(self.model.family.variations.next_key())));
            for (index, variant) in variants.iter().enumerate() {
                self.declare_value(variant, Meaning::Feature(Feature::Variant(first.plus(index))));
                self.model.family.variants.push(variant.text.clone());
            }
            let variants = IdRange::new(first, variants.len());
            self.model.family.variations.push(Variation {
                name: name.text.clone(),
                variants,
                least: *least,
                most: *most,
                span: name.span,
            });
        }
    }

    /// The variant or variation of this name, among those that `fits` allows.
    pub(super) fn feature<T>(&mut self, kind: &str, name: &Name, fits: impl Fn(Feature) -> Option<T>) -> Option<T> {
        let fitting = |meaning| if let Meaning::Feature(feature) = meaning { fits(feature) } else { None };
        let found = self.globals.get(&name.text).and_then(fitting);
        if found.is_none() && !name.text.is_empty() {
            let names: Vec<&str> =
                self.globals.iter().filter(|(_, meaning)| fitting(*meaning).is_some()).map(|(name, _)| name).collect();
            let advice = if names.is_empty() {
                "declare it with `variation`".into()
            } else {
                format!("choose from {}", names::among(names.clone()))
            };
            self.report(names::unknown(kind, name).suggest(&name.text, names, advice));
        }
        found
    }

    pub(super) fn define_products(&mut self) {
        for declaration in self.document.declarations() {
            let Declaration::Rule(rule) = declaration else { continue };
            if let [Some(left), Some(right)] =
                [&rule.left, &rule.right].map(|side| self.feature("variant or variation", side, Some))
            {
                self.model.family.rules.push(Rule { left, excludes: rule.excludes, right, span: rule.span });
            }
        }
        let mut names = Table::default();
        for declaration in self.document.declarations() {
            let Declaration::Product { name, variants } = declaration else { continue };
            self.check_unique(&mut names, "product", name);
            let variant = |feature| if let Feature::Variant(variant) = feature { Some(variant) } else { None };
            let found: Vec<_> = variants.iter().map(|name| self.feature("variant", name, variant)).collect();
            if !found.contains(&None) {
                let has = self.model.family.variants.keys().map(|variant| found.contains(&Some(variant))).collect();
                let product = Product { name: name.text.clone(), has, span: Some(name.span) };
                self.diagnostics.extend(self.model.family.objections(&product));
                self.model.family.products.push(product);
            }
        }
    }
}
