//! A small set of valid products in which any two variants are, each, in and out in every way that the rules allow.
//!
//! Products are built greedily, a variant at a time, as in Cohen's AETG. The set is small, not the smallest.

use fixedbitset::FixedBitSet;

use super::{Products, Space};
use crate::base::diagnostic::Diagnostic;
use crate::base::display::count;
use crate::base::job::Job;
use crate::model::{Product, VariantId};

const MAX_VARIANTS: usize = 2_000;

pub struct Pairwise {
    pub products: Vec<Product>,
    /// How many pairs some valid product has.
    pub pairs: usize,
}

/// A variant that is in or out. It is twice the variant's number, and one more if it is in.
type Literal = usize;

fn variant_of(literal: Literal) -> VariantId {
    VariantId::new(literal / 2)
}

fn is_in(literal: Literal) -> bool {
    literal % 2 == 1
}

fn literals(product: &Product) -> impl Iterator<Item = Literal> + Clone {
    product.has.iter().enumerate().map(|(variant, &has)| 2 * variant + usize::from(has))
}

fn members(product: &Product) -> FixedBitSet {
    let mut set = FixedBitSet::with_capacity(2 * product.has.len());
    set.extend(literals(product));
    set
}

/// Takes a product's pairs out of those that are wanted.
fn cross_off(wanted: &mut [FixedBitSet], product: &Product) {
    let members = members(product);
    for literal in members.ones() {
        wanted[literal].difference_with(&members);
    }
}

impl Space<'_> {
    /// The products that cover, together with those `given`, every valid pair.
    pub fn pairwise(&self, given: &[Product], job: &Job) -> Result<Pairwise, Diagnostic> {
        let size = self.family.variants.len();
        if size > MAX_VARIANTS {
            let size = count(size as u64);
            let limit = count(MAX_VARIANTS as u64);
            return Err(Diagnostic::general(format!("the model has {size} variants, and {limit} can be paired")));
        }
        job.progress.begin("pairing the variants", None);
        // A literal is its own partner, so that a line with one variant is covered too.
        let mut valid = vec![FixedBitSet::with_capacity(2 * size); 2 * size];
        for (literal, partners) in valid.iter_mut().enumerate() {
            let products = self.with_literal(&self.valid, literal);
            if !products.is_false() {
                let agreed = self.agreed(&products);
                partners.extend((0..2 * size).filter(|&other| agreed[variant_of(other)] != Some(!is_in(other))));
            }
            job.progress.advance(1)?;
        }
        let pairs = valid.iter().enumerate().map(|(literal, partners)| partners.count_ones(..literal)).sum();
        for product in given {
            cross_off(&mut valid, product);
        }
        let mut wanted = valid.clone();
        let mut products = Vec::new();
        while wanted.iter().any(|partners| !partners.is_clear()) {
            let product = self.best_product(&wanted);
            cross_off(&mut wanted, &product);
            products.push(product);
            job.progress.advance(1)?;
        }
        // Later products can make an earlier one needless.
        for index in (0..products.len()).rev() {
            let product = products.remove(index);
            let mut alone = valid.clone();
            for other in &products {
                cross_off(&mut alone, other);
            }
            if alone.iter().any(|partners| !partners.is_clear()) {
                products.insert(index, product);
            }
        }
        Ok(Pairwise { products, pairs })
    }

    fn with_literal(&self, products: &Products, literal: Literal) -> Products {
        self.select(products, variant_of(literal), is_in(literal))
    }

    /// A valid product with many of the wanted pairs, and one at least.
    fn best_product(&self, wanted: &[FixedBitSet]) -> Product {
        // Few products have both of two variants, so those pairs decide how many it takes.
        let worth = |one: Literal, other: Literal| 1 << (2 * (one % 2 + other % 2));
        let prospects: Vec<usize> = wanted
            .iter()
            .enumerate()
            .map(|(one, partners)| partners.ones().map(|other| worth(one, other)).sum())
            .collect();
        let mut products = self.valid.clone();
        let mut gains = vec![0usize; wanted.len()];
        let mut decided = vec![None; wanted.len() / 2];
        loop {
            for (variant, value) in self.agreed(&products).into_iter().enumerate() {
                if decided[variant].is_none()
                    && let Some(has) = value
                {
                    let literal = 2 * variant + usize::from(has);
                    for other in wanted[literal].ones() {
                        gains[other] += worth(literal, other);
                    }
                    decided[variant] = value;
                }
            }
            let open = (0..wanted.len()).rev().filter(|literal| decided[literal / 2].is_none());
            match open.max_by_key(|&literal| (gains[literal], prospects[literal])) {
                Some(literal) => products = self.with_literal(&products, literal),
                None => return self.family.unnamed(decided.into_iter().flatten().collect()),
            }
        }
    }
}
