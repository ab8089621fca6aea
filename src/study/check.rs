//! Runs a model in every case: under each profile, product and workload.

use std::collections::HashSet;

use super::Study;
use super::diagnostics::unsilenced;
use super::search::{Extent, Search};
use crate::base::diagnostic::{Diagnostic, Span};
use crate::base::display::list;
use crate::base::job::Job;
use crate::chain::Findings;
use crate::family::{Presence, Space};
use crate::machine::{Binding, Mark};
use crate::model::Product;

/// What running a model under all its profiles and products found.
#[derive(Clone, Debug, Default)]
pub struct CheckReport {
    pub diagnostics: Vec<Diagnostic>,
    /// Of the largest chain that fits.
    pub states: usize,
    /// The case with the most states, as far as that is known.
    pub largest: Option<Binding>,
    /// How many products of a pairwise set were checked, for want of named ones.
    pub pairwise: usize,
    /// There is one if a chain did not fit. The model may then have errors that were not found.
    pub partial: Option<Extent>,
    /// The parts that no use was seen to reach, though one may.
    pub unseen: Vec<Span>,
}

/// An error, and the products that have it.
struct SharedError {
    error: Diagnostic,
    products: Vec<String>,
}

impl SharedError {
    fn with_products(self, is_pairwise: bool) -> Diagnostic {
        match &self.products[..] {
            [] => self.error,
            [product] => self.error.context("product", product),
            [first, others @ ..] if is_pairwise => {
                self.error.context("product", format!("{first} (and {} more of the pairwise set)", others.len()))
            }
            products => self.error.context("products", list(products, "and")),
        }
    }
}

impl Study {
    /// Every error and warning, under each profile, named product and workload that `binding` leaves open.
    /// A product line that names no product is checked by a pairwise set.
    ///
    /// Where a chain does not fit, the report says how far the check looked.
    pub fn check(&self, binding: &Binding, job: &Job) -> CheckReport {
        self.check_cases(binding, false, job)
    }

    /// Likewise, but a chain that does not fit is an error.
    pub fn check_exactly(&self, binding: &Binding, job: &Job) -> CheckReport {
        self.check_cases(binding, true, job)
    }

    fn check_cases(&self, binding: &Binding, is_exact: bool, job: &Job) -> CheckReport {
        let family = &self.model.family;
        let is_pairwise = binding.product.is_none() && family.products.is_empty() && !family.variations.is_empty();
        let mut pairwise = Vec::new();
        if is_pairwise {
            match Space::new(family).and_then(|space| space.pairwise(&[], job)) {
                Ok(set) => pairwise = set.products,
                Err(error) => return CheckReport { diagnostics: vec![error], ..CheckReport::default() },
            }
        }
        let cases = self.cases(binding, if is_pairwise { &pairwise } else { &family.products });
        let mut search = Search::new(self, cases.len(), is_exact, job);
        let mut errors = Vec::new();
        for case in &cases {
            for error in search.run(case).err().into_iter().flatten() {
                self.add_error(&mut errors, error, case);
            }
        }
        let mut diagnostics = [&self.warnings[..], &search.warnings].concat();
        diagnostics.extend(search.seen.boosted(&self.model));
        let unseen = if errors.is_empty() { self.unseen(&search) } else { vec![] };
        if errors.is_empty() && binding.profile.is_none() && binding.product.is_none() {
            diagnostics.extend(self.unreached(&mut search, job));
        }
        diagnostics.extend(errors.into_iter().map(|error| error.with_products(is_pairwise)));
        CheckReport {
            diagnostics: unsilenced(&self.document, diagnostics),
            states: search.states,
            largest: search.largest,
            pairwise: pairwise.len(),
            partial: (search.extent.cases > 0).then_some(search.extent),
            unseen,
        }
    }

    /// Where the warnings of unreached parts would stand, if what was not seen were proven not to happen.
    fn unseen(&self, search: &Search) -> Vec<Span> {
        let places = |findings: &Findings| -> Vec<Span> {
            unsilenced(&self.document, findings.unreached(&self.model)).iter().filter_map(Diagnostic::span).collect()
        };
        if search.extent.cases == 0 {
            return vec![];
        }
        let proven: HashSet<Span> = places(&search.possible).into_iter().collect();
        places(&search.seen).into_iter().filter(|span| !proven.contains(span)).collect()
    }

    /// Errors at one place are one error, whichever cases have them.
    fn add_error(&self, errors: &mut Vec<SharedError>, mut error: Diagnostic, case: &Binding) {
        if let Some(workload) = case.workload {
            error = error.context("workload", &self.model.flows[self.model.workloads[workload].flow].name);
        }
        let Some(known) = errors.iter_mut().find(|known| known.error.span() == error.span()) else {
            errors.push(SharedError { error, products: Vec::from_iter(case.product.clone()) });
            return;
        };
        if let Some(product) = &case.product
            && !known.products.contains(product)
        {
            known.products.push(product.clone());
        }
    }

    /// What no use can reach. In a product line, products that have no name may reach more, so some are tried.
    fn unreached(&self, search: &mut Search, job: &Job) -> Vec<Diagnostic> {
        let family = &self.model.family;
        let unreached = |search: &Search| unsilenced(&self.document, search.possible.unreached(&self.model));
        if family.variations.is_empty() || unreached(search).is_empty() {
            return unreached(search);
        }
        // What cannot be searched may be reached, so nothing is said of it.
        let Ok(space) = Space::new(family) else { return vec![] };
        let Ok(pairwise) = space.pairwise(&family.products, job) else { return vec![] };
        let mut tried = HashSet::new();
        let mut explore = |product: Product, search: &mut Search| {
            if !unreached(search).is_empty() && tried.insert(product.has.clone()) {
                self.cases(&Binding::default(), &[product]).iter().all(|case| search.widen(case))
            } else {
                true
            }
        };
        for product in pairwise.products {
            if !explore(product, search) {
                return vec![];
            }
        }
        // Then a product that has it, for each part that is still not reached.
        let presence = Presence::new(&self.model, &space);
        let steps = presence.steps.iter_enumerated().map(|(id, set)| (Mark::Step(id), set));
        let branches = presence.branches.iter_enumerated().map(|(id, set)| (Mark::Branch(id), set));
        let requirements = presence.requirements.iter_enumerated().map(|(id, set)| (Mark::Requirement(id), set));
        for (mark, products) in steps.chain(branches).chain(requirements) {
            if !search.possible.reached.contains(&mark)
                && let Some(product) = space.example(&space.valid.and(products))
                && !explore(product, search)
            {
                return vec![];
            }
        }
        unreached(search)
    }

    /// For each product: the population, each profile that has no part in it, and each workload.
    pub(super) fn cases(&self, binding: &Binding, products: &[Product]) -> Vec<Binding> {
        let model = &*self.model;
        let products = if binding.product.is_some() || products.is_empty() {
            vec![binding.product.clone()]
        } else {
            products.iter().map(|product| binding.of(&model.family, product).product).collect()
        };
        let mut cases = Vec::new();
        for product in products {
            let case = Binding { product, ..binding.clone() };
            cases.push(case.clone());
            for profile in &model.profiles {
                if binding.profile.is_none() && profile.share.is_none_or(|share| share == 0.into()) {
                    cases.push(Binding { profile: Some(profile.name.clone()), ..case.clone() });
                }
            }
            for workload in 0..model.workloads.len() {
                cases.push(Binding { workload: Some(workload), ..case.clone() });
            }
        }
        cases
    }
}
