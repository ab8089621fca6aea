//! The set of valid products, and the questions that are put to it.

use biodivine_lib_bdd::{Bdd, BddNode, BddPointer, BddVariable, BddVariableSet, op_function};
use num_bigint::BigUint;

use super::{Condition, order};
use crate::base::diagnostic::Diagnostic;
use crate::base::display::count;
use crate::base::ids::TiVec;
use crate::model::{Family, Feature, Product, Rule, VariantId, Variation};

pub(super) const MAX_VARIANTS: usize = 10_000;
const MAX_NODES: usize = 2_000_000;

/// A set of products.
pub type Products = Bdd;

pub struct Space<'f> {
    pub family: &'f Family,
    /// It is never empty.
    pub valid: Products,
    variables: BddVariableSet,
    /// Each variant's place in the diagram.
    places: TiVec<VariantId, BddVariable>,
}

impl<'f> Space<'f> {
    /// Fails if no product is valid, or if the rules are too entangled to count by.
    pub fn new(family: &'f Family) -> Result<Self, Diagnostic> {
        let size = family.variants.len();
        if size > MAX_VARIANTS {
            let size = count(size as u64);
            let limit = count(MAX_VARIANTS as u64);
            return Err(Diagnostic::general(format!("the model has {size} variants, and {limit} can be counted")));
        }
        let mut space = Space::unconstrained(family);
        let rules: Vec<&Rule> = family.rules.iter().collect();
        let mut attempt = |order: &[VariantId], limit| {
            for (place, &id) in order.iter().enumerate() {
                space.places[id] = BddVariable::from_index(place);
            }
            space.obeying(&rules, limit)
        };
        // The first orders cost nothing to find, and are given up early.
        let written: Vec<VariantId> = family.variants.keys().collect();
        let greedy = order::greedy(family);
        let valid = attempt(&written, MAX_NODES / 1000)
            .or_else(|| attempt(&greedy, MAX_NODES / 50))
            .or_else(|| attempt(&written, MAX_NODES / 50))
            .or_else(|| attempt(&order::annealed(family, &greedy), MAX_NODES));
        space.valid = valid.ok_or_else(|| {
            Diagnostic::general("the rules tie so many variations together that the products cannot be counted")
                .note("note", format!("their decision diagram has more than {} nodes", count(MAX_NODES as u64)))
                .help("name the products that matter; `check` and `--product` need no count")
        })?;
        if space.valid.is_false() { Err(space.contradiction(rules)) } else { Ok(space) }
    }

    /// Every choice of variants, as if there were no rules or cardinalities.
    pub(super) fn unconstrained(family: &'f Family) -> Self {
        let variables = BddVariableSet::new_anonymous(family.variants.len() as u16);
        Space { family, valid: variables.mk_true(), places: variables.variables().into(), variables }
    }

    /// The products that keep the cardinalities and these rules, unless their diagram grows past the limit.
    fn obeying(&self, rules: &[&Rule], limit: usize) -> Option<Products> {
        let cardinalities = self.family.variations.iter().map(|variation| self.cardinality(variation));
        let rules = rules.iter().map(|rule| {
            let right = self.feature(rule.right);
            self.feature(rule.left).imp(&if rule.excludes { right.not() } else { right })
        });
        let mut parts: Vec<Products> = cardinalities.chain(rules).collect();
        // Neighbours are joined first, so that the whole is walked only a few times.
        parts.sort_by_cached_key(|part| part.support_set().into_iter().max());
        parts.push(self.variables.mk_true());
        while parts.len() > 1 {
            let both =
                |pair: &[Bdd]| Bdd::binary_op_with_limit(limit, &pair[0], &pair[pair.len() - 1], op_function::and);
            parts = parts.chunks(2).map(both).collect::<Option<_>>()?;
        }
        parts.pop()
    }

    /// A lattice with a node for each variant and each number taken before it.
    fn cardinality(&self, Variation { variants, least, most, .. }: &Variation) -> Products {
        let mut places = variants.clone().map(|id| self.places[id]).collect::<Vec<_>>();
        places.sort();
        let size = self.variables.num_vars();
        let mut nodes = vec![BddNode::mk_zero(size), BddNode::mk_one(size)];
        // With no upper bound, all numbers from the lower one on are alike.
        let top = if *most == places.len() { *least } else { most + 1 };
        let mut below: Vec<_> =
            (0..=top).map(|taken| BddPointer::from_bool((*least..=*most).contains(&taken))).collect();
        for (before, &place) in places.iter().enumerate().rev() {
            let mut node = |taken: usize| {
                nodes.push(BddNode::mk_node(place, below[taken], below[top.min(taken + 1)]));
                BddPointer::from_index(nodes.len() - 1)
            };
            below = (0..=top.min(before)).map(&mut node).collect();
        }
        // Any operation gives it the reduced form.
        Bdd::from_nodes(&nodes).expect("each node points to later variants").and(&self.variables.mk_true())
    }

    fn feature(&self, feature: Feature) -> Products {
        let variants = self.family.variants_of(feature);
        variants.fold(self.variables.mk_false(), |any, id| any.or(&self.variables.mk_var(self.places[id])))
    }

    /// Names rules that leave no product, none of which can be spared.
    fn contradiction(&self, mut rules: Vec<&Rule>) -> Diagnostic {
        for index in (0..rules.len()).rev() {
            let rule = rules.remove(index);
            if !self.obeying(&rules, MAX_NODES).is_some_and(|valid| valid.is_false()) {
                rules.insert(index, rule);
            }
        }
        // Cardinalities alone can always be kept, so a rule is left.
        let (last, others) = rules.split_last().expect("a rule causes it");
        let error = Diagnostic::error(last.span, "this product line has no valid product");
        let mut error =
            error.label(if others.is_empty() { "none can keep this rule" } else { "none can keep this rule too" });
        for rule in others {
            error = error.related(rule.span, "beside this one");
        }
        error.help("drop a rule, or make a variation optional with `0..n`")
    }

    pub fn count(&self) -> BigUint {
        self.valid.exact_cardinality()
    }

    /// For each variant, its value if all of these products agree on it. There must be one at least.
    pub fn agreed(&self, products: &Products) -> TiVec<VariantId, Option<bool>> {
        let clause = products.necessary_clause().unwrap_or_default();
        self.places.iter().map(|&place| clause.get_value(place)).collect()
    }

    /// The variants that no valid product has, and those that every one has.
    pub fn dead_and_mandatory(&self) -> [Vec<VariantId>; 2] {
        let agreed = self.agreed(&self.valid);
        [false, true].map(|value| self.family.variants.keys().filter(|&id| agreed[id] == Some(value)).collect())
    }

    pub fn select(&self, products: &Products, variant: VariantId, has: bool) -> Products {
        products.var_select(self.places[variant], has)
    }

    /// All choices of variants, valid or not, for which this holds.
    pub fn set_of(&self, condition: &Condition) -> Products {
        let none = self.variables.mk_false();
        let all = self.variables.mk_true();
        match condition {
            Condition::Has(name) => match self.family.variants.position(|known| known == name) {
                Some(id) => self.variables.mk_var(self.places[id]),
                None => none,
            },
            Condition::Not(inner) => self.set_of(inner).not(),
            Condition::All(terms) => terms.iter().fold(all, |set, term| set.and(&self.set_of(term))),
            Condition::Any(terms) => terms.iter().fold(none, |set, term| set.or(&self.set_of(term))),
        }
    }

    /// One of these products, with few variants.
    pub fn example(&self, products: &Products) -> Option<Product> {
        let values = products.most_negative_valuation()?;
        Some(self.family.unnamed(self.places.iter().map(|&place| values.value(place)).collect()))
    }

    /// That a product agrees with this one on these variants.
    pub fn like(&self, product: &Product, variants: &[VariantId]) -> Condition {
        let literal = |&id: &VariantId| {
            let has = Condition::Has(self.family.variants[id].clone());
            if product.has[id] { has } else { has.negated() }
        };
        Condition::all(variants.iter().map(literal))
    }

    /// A valid product for each way to decide these variants, unless there are more ways than `limit`.
    pub fn ways(&self, variants: &[VariantId], limit: usize) -> Option<Vec<Product>> {
        let mut ways = vec![self.valid.clone()];
        for &id in variants {
            let halves = ways.iter().flat_map(|way| [true, false].map(|has| self.select(way, id, has)));
            ways = halves.filter(|half| !half.is_false()).collect();
            if ways.len() > limit {
                return None;
            }
        }
        ways.iter().map(|way| self.example(way)).collect()
    }

    /// A short condition that, among the products `within`, holds for just those of `set`.
    pub fn describe(&self, set: &Products, within: &Products) -> Condition {
        let support = set.support_set();
        let outside = within.and_not(set);
        let mut left = within.and(set);
        let mut terms = Vec::new();
        while let Some(product) = self.example(&left) {
            let mut named: Vec<_> =
                self.family.variants.keys().filter(|&id| support.contains(&self.places[id])).collect();
            // What a product has reads better than what it lacks, so that is given up last.
            named.sort_by_key(|&id| !product.has[id]);
            for index in (0..named.len()).rev() {
                let id = named.remove(index);
                if !outside.and(&self.set_of(&self.like(&product, &named))).is_false() {
                    named.insert(index, id);
                }
            }
            let term = self.like(&product, &named);
            left = left.and_not(&self.set_of(&term));
            terms.push(term);
        }
        terms.reverse();
        Condition::any(terms)
    }
}
