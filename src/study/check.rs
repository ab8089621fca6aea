//! Runs a model in every case: under each profile, product and workload.

use std::collections::HashSet;

use super::Study;
use super::diagnostics::unsilenced;
use crate::base::diagnostic::Diagnostic;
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
    /// Of the largest chain.
    pub states: usize,
    /// How many products of a pairwise set were checked, for want of named ones.
    pub pairwise: usize,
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
    pub fn check(&self, binding: &Binding, job: &Job) -> CheckReport {
        let family = &self.model.family;
        let is_pairwise = binding.product.is_none() && family.products.is_empty() && !family.variations.is_empty();
        let mut pairwise = Vec::new();
        if is_pairwise {
            match Space::new(family).and_then(|space| space.pairwise(&[], job)) {
                Ok(set) => pairwise = set.products,
                Err(error) => return CheckReport { diagnostics: vec![error], ..CheckReport::default() },
            }
        }
        let mut diagnostics = self.warnings.clone();
        let mut findings = Findings::default();
        let mut errors = Vec::new();
        let mut states = 0;
        for case in self.cases(binding, if is_pairwise { &pairwise } else { &family.products }) {
            let explored = self.machine(&case).and_then(|machine| {
                diagnostics.extend(machine.warnings.iter().cloned());
                self.chain(&machine, job)
            });
            match explored {
                // What only a workload reaches, no use does.
                Ok(_) if case.workload.is_some() => {}
                Ok((chain, found)) => {
                    states = states.max(chain.states() + 1);
                    findings.merge(found);
                }
                Err(found) => {
                    for error in found.diagnostics {
                        self.add_error(&mut errors, error, &case);
                    }
                }
            }
        }
        diagnostics.extend(findings.boosted(&self.model));
        if errors.is_empty() && binding.profile.is_none() && binding.product.is_none() {
            diagnostics.extend(self.unreached(findings, job));
        }
        diagnostics.extend(errors.into_iter().map(|error| error.with_products(is_pairwise)));
        CheckReport { diagnostics: unsilenced(&self.document, diagnostics), states, pairwise: pairwise.len() }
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

    /// What no use reaches. In a product line, products that have no name may reach more, so some are tried.
    fn unreached(&self, mut findings: Findings, job: &Job) -> Vec<Diagnostic> {
        let family = &self.model.family;
        let unreached = |findings: &Findings| unsilenced(&self.document, findings.unreached(&self.model));
        if family.variations.is_empty() || unreached(&findings).is_empty() {
            return unreached(&findings);
        }
        // What cannot be searched may be reached, so nothing is said of it.
        let Ok(space) = Space::new(family) else { return vec![] };
        let Ok(pairwise) = space.pairwise(&family.products, job) else { return vec![] };
        let mut tried = HashSet::new();
        let mut explore = |product: Product, findings: &mut Findings| {
            if !unreached(findings).is_empty() && tried.insert(product.has.clone()) {
                self.explore_product(product, findings, job)
            } else {
                true
            }
        };
        for product in pairwise.products {
            if !explore(product, &mut findings) {
                return vec![];
            }
        }
        // Then a product that has it, for each part that is still not reached.
        let presence = Presence::new(&self.model, &space);
        let steps = presence.steps.iter_enumerated().map(|(id, set)| (Mark::Step(id), set));
        let branches = presence.branches.iter_enumerated().map(|(id, set)| (Mark::Branch(id), set));
        let requirements = presence.requirements.iter_enumerated().map(|(id, set)| (Mark::Requirement(id), set));
        for (mark, products) in steps.chain(branches).chain(requirements) {
            if !findings.reached.contains(&mark)
                && let Some(product) = space.example(&space.valid.and(products))
                && !explore(product, &mut findings)
            {
                return vec![];
            }
        }
        unreached(&findings)
    }

    /// Adds what a product's uses reach, and tells whether it could be explored.
    fn explore_product(&self, product: Product, findings: &mut Findings, job: &Job) -> bool {
        for case in self.cases(&Binding::default(), &[product]) {
            match self.machine(&case).and_then(|machine| self.chain(&machine, job)) {
                Ok(_) if case.workload.is_some() => {}
                Ok((_, found)) => findings.merge(found),
                Err(_) => return false,
            }
        }
        true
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
