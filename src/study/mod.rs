//! A model that has been read and checked, with its sources at hand for the messages of later stages.

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use crate::base::diagnostic::{Diagnostic, Sources};
use crate::base::display::list;
use crate::base::job::Job;
use crate::chain::{Chain, Findings};
use crate::family::{Presence, Space};
use crate::machine::{Binding, Machine, Mark};
use crate::model::{self, Checked, Model, Product};
use crate::syntax::Document;

#[derive(Clone, Debug)]
pub struct Study {
    pub document: Document,
    pub model: Arc<Model>,
    /// Those that reading found, silenced or not.
    warnings: Vec<Diagnostic>,
}

/// Errors, and any warnings beside them, with the text that they point into.
#[derive(Clone, Debug, Default)]
pub struct Diagnostics {
    pub sources: Sources,
    pub diagnostics: Vec<Diagnostic>,
    /// A last line, after several messages.
    pub summary: Option<String>,
}

/// What running a model under all its profiles and products found.
#[derive(Clone, Debug, Default)]
pub struct CheckReport {
    pub diagnostics: Vec<Diagnostic>,
    /// Of the largest chain.
    pub states: usize,
    /// How many products of a pairwise set were checked, for want of named ones.
    pub pairwise: usize,
}

impl Study {
    /// Reads a model, with `param=value` settings that beat its own.
    pub fn open(path: &Path, settings: &[String]) -> Result<Study, Diagnostics> {
        Study::open_as(path, None, settings)
    }

    /// Likewise, and a model with no `model` line gets this name in place of its file's.
    pub fn open_as(path: &Path, name: Option<&str>, settings: &[String]) -> Result<Study, Diagnostics> {
        let mut document = Document::open(path)?;
        if let Some(name) = name {
            document.stem = name.into();
        }
        for setting in settings.iter() {
            document.set(setting);
        }
        Study::new(document)
    }

    /// Reads a model from text.
    pub fn parse(text: &str) -> Result<Study, Diagnostics> {
        Study::new(Document::parse(Path::new("model.usage"), text))
    }

    pub fn new(document: Document) -> Result<Study, Diagnostics> {
        let Checked { model, diagnostics } = model::check(&document);
        match model {
            Some(model) => Ok(Study { document, model: Arc::new(model), warnings: diagnostics }),
            None => Err(Diagnostics {
                diagnostics: unsilenced(&document, diagnostics),
                sources: document.sources,
                summary: None,
            }),
        }
    }

    pub fn sources(&self) -> &Sources {
        &self.document.sources
    }

    /// The files that it was read from.
    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        (0..self.document.files.len() as u32).map(|file| Path::new(self.sources().name(file)))
    }

    /// Gives a later stage's errors the sources to be shown with.
    pub fn reject(&self, errors: impl Into<Vec<Diagnostic>>) -> Diagnostics {
        Diagnostics { sources: self.sources().clone(), diagnostics: errors.into(), summary: None }
    }

    pub fn machine(&self, binding: &Binding) -> Result<Machine, Diagnostics> {
        Machine::new(self.model.clone(), binding.clone()).map_err(|errors| self.reject(errors))
    }

    pub fn chain(&self, machine: &Machine, job: &Job) -> Result<(Chain, Findings), Diagnostics> {
        Chain::build(machine, job).map_err(|error| self.reject(error))
    }

    /// The warnings for one machine, with what exploring it found, if it was explored.
    pub fn warnings(&self, machine: &Machine, findings: Option<&Findings>) -> Vec<Diagnostic> {
        let mut warnings = [&self.warnings[..], &machine.warnings].concat();
        if let Some(findings) = findings {
            warnings.extend(findings.boosted(&self.model));
            // What this one does not reach, another may.
            if self.cases(&Binding::default(), &[]).len() == 1
                && machine.binding.profile.is_none()
                && machine.binding.product.is_none()
            {
                warnings.extend(findings.unreached(&self.model));
            }
        }
        unsilenced(&self.document, warnings)
    }

    /// Every error and warning, under each profile, named product and workload that `binding` leaves open.
    /// A product line that names no product is checked by a pairwise set.
    pub fn review(&self, binding: &Binding, job: &Job) -> CheckReport {
        let (mut diagnostics, mut findings, mut states) = (self.warnings.clone(), Findings::default(), 0);
        let family = &self.model.family;
        let unnamed = binding.product.is_none() && family.products.is_empty() && !family.variations.is_empty();
        let pairwise = match unnamed.then(|| Space::new(family)?.pairwise(&[], job)).transpose() {
            Ok(set) => set.map(|set| set.products).unwrap_or_default(),
            Err(error) => return CheckReport { diagnostics: vec![error], ..CheckReport::default() },
        };
        let cases = self.cases(binding, if unnamed { &pairwise } else { &family.products });
        // Each error, with the products that have it.
        let mut errors: Vec<(Diagnostic, Vec<&str>)> = Vec::new();
        for case in &cases {
            let explored = Machine::new(self.model.clone(), case.clone()).and_then(|machine| {
                diagnostics.extend(machine.warnings.iter().cloned());
                Chain::build(&machine, job).map_err(Vec::from)
            });
            match explored {
                Ok(_) if case.workload.is_some() => {}
                Ok((chain, found)) => {
                    states = states.max(chain.states() + 1);
                    findings.merge(found);
                }
                Err(found) => {
                    for error in found {
                        let workload =
                            case.workload.map(|workload| &self.model.flows[self.model.workloads[workload].flow].name);
                        let error = workload.into_iter().fold(error, |error, name| error.context("workload", name));
                        let known =
                            errors.iter().position(|(known, _)| known.span() == error.span()).unwrap_or(errors.len());
                        if known == errors.len() {
                            errors.push((error, vec![]));
                        }
                        let products = &mut errors[known].1;
                        products.extend(case.product.as_deref().filter(|product| !products.contains(product)));
                    }
                }
            }
        }
        diagnostics.extend(findings.boosted(&self.model));
        if errors.is_empty() && binding.profile.is_none() && binding.product.is_none() {
            diagnostics.extend(self.unreached(findings, job));
        }
        diagnostics.extend(errors.into_iter().map(|(error, products)| match products.len() {
            0 => error,
            1 => error.context("product", products[0]),
            more if unnamed => {
                error.context("product", format!("{} (and {} more of the pairwise set)", products[0], more - 1))
            }
            _ => error.context("products", list(products, "and")),
        }));
        CheckReport { diagnostics: unsilenced(&self.document, diagnostics), states, pairwise: pairwise.len() }
    }

    /// What no use reaches. In a product line, products that have no name may reach more, so some are tried.
    fn unreached(&self, mut findings: Findings, job: &Job) -> Vec<Diagnostic> {
        let (model, family) = (&*self.model, &self.model.family);
        let unreached = |findings: &Findings| unsilenced(&self.document, findings.unreached(model));
        if family.variations.is_empty() || unreached(&findings).is_empty() {
            return unreached(&findings);
        }
        // What cannot be searched may be reached, so nothing is said of it.
        let Ok(space) = Space::new(family) else { return vec![] };
        let Ok(pairwise) = space.pairwise(&family.products, job) else { return vec![] };
        let presence = Presence::new(model, &space);
        let steps = presence.steps.iter_enumerated().map(|(id, set)| (Mark::Step(id), set));
        let parts = steps
            .chain(presence.branches.iter_enumerated().map(|(id, set)| (Mark::Branch(id), set)))
            .chain(presence.requirements.iter_enumerated().map(|(id, set)| (Mark::Requirement(id), set)));
        let wanted = pairwise.products.into_iter().map(|product| (None, Some(product)));
        let mut tried = std::collections::HashSet::new();
        for (mark, product) in wanted.chain(parts.map(|(mark, set)| (Some(mark), space.example(&space.valid.and(set)))))
        {
            let needed = mark.is_none_or(|mark| !findings.reached.contains(&mark)) && !unreached(&findings).is_empty();
            let product = product.filter(|product| needed && tried.insert(product.has.clone()));
            for case in
                product.iter().flat_map(|product| self.cases(&Binding::default(), std::slice::from_ref(product)))
            {
                match self.machine(&case).and_then(|machine| self.chain(&machine, job)) {
                    Ok(_) if case.workload.is_some() => {}
                    Ok((_, found)) => findings.merge(found),
                    Err(_) => return vec![],
                }
            }
        }
        unreached(&findings)
    }

    fn cases(&self, binding: &Binding, products: &[Product]) -> Vec<Binding> {
        let model = &*self.model;
        let named = products.iter().map(|product| binding.of(&model.family, product).product);
        let products: Vec<_> =
            if binding.product.is_some() || named.len() == 0 { vec![binding.product.clone()] } else { named.collect() };
        let outside = model
            .profiles
            .iter()
            .filter(|profile| binding.profile.is_none() && profile.share.is_none_or(|share| share == 0.into()));
        let profiles: Vec<_> =
            std::iter::once(binding.profile.clone()).chain(outside.map(|profile| Some(profile.name.clone()))).collect();
        let mut cases = Vec::new();
        for product in products {
            let case = Binding { product, ..binding.clone() };
            cases.extend(profiles.iter().map(|profile| Binding { profile: profile.clone(), ..case.clone() }));
            cases.extend(
                (0..model.workloads.len()).map(|workload| Binding { workload: Some(workload), ..case.clone() }),
            );
        }
        cases
    }
}

/// In the order of the files, each once.
fn unsilenced(document: &Document, mut diagnostics: Vec<Diagnostic>) -> Vec<Diagnostic> {
    diagnostics.retain(|found| !found.lint().zip(found.span()).is_some_and(|(lint, span)| document.allows(lint, span)));
    diagnostics.sort_by_key(|found| (found.span(), found.lint().map(|lint| lint.code())));
    diagnostics.dedup_by(|a, b| a.span().is_some() && (a.span(), a.lint()) == (b.span(), b.lint()));
    diagnostics
}

/// The messages that are shown at once. More would only scroll the first away.
const SHOWN: usize = 50;

impl Diagnostics {
    pub fn render(&self, colour: bool) -> String {
        let (errors, warnings): (Vec<_>, Vec<_>) = self.diagnostics.iter().partition(|found| found.is_error());
        let mut shown: Vec<_> = errors.into_iter().chain(warnings).take(SHOWN).collect();
        shown.sort_by_key(|found| found.span());
        let mut messages: Vec<String> = shown.into_iter().map(|found| found.render(&self.sources, colour)).collect();
        if self.diagnostics.len() > SHOWN {
            messages.push(format!("… and {} more", self.diagnostics.len() - SHOWN));
        }
        messages.extend(self.summary.clone());
        messages.join("\n\n")
    }
}

impl From<Diagnostic> for Diagnostics {
    /// For an error that has no place.
    fn from(error: Diagnostic) -> Self {
        Diagnostics { diagnostics: vec![error], ..Diagnostics::default() }
    }
}

impl fmt::Display for Diagnostics {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.render(false))
    }
}

impl std::error::Error for Diagnostics {}
