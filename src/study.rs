//! A model that has been read and checked, with its sources at hand for the messages of later stages.

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use crate::chain::{Chain, Findings};
use crate::diagnostic::{Diagnostic, Sources};
use crate::figures::list;
use crate::job::Job;
use crate::machine::{Binding, Machine};
use crate::model::{self, Checked, Model};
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
pub struct Rejection {
    pub sources: Sources,
    pub diagnostics: Vec<Diagnostic>,
    /// A last line, after several messages.
    pub summary: Option<String>,
}

/// What running a model under all its profiles and products found.
#[derive(Clone, Debug, Default)]
pub struct Review {
    pub diagnostics: Vec<Diagnostic>,
    /// Of the largest chain.
    pub states: usize,
}

impl Study {
    /// Reads a model, with `param=value` settings that beat its own.
    pub fn open(path: &Path, settings: &[String]) -> Result<Study, Rejection> {
        let mut document = Document::open(path)?;
        settings.iter().for_each(|setting| document.set(setting));
        Study::new(document)
    }

    /// Reads a model from text.
    pub fn parse(text: &str) -> Result<Study, Rejection> {
        Study::new(Document::parse(Path::new("model.usage"), text))
    }

    pub fn new(document: Document) -> Result<Study, Rejection> {
        let Checked { model, diagnostics } = model::check(&document);
        match model {
            Some(model) => Ok(Study { document, model: Arc::new(model), warnings: diagnostics }),
            None => Err(Rejection {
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
    pub fn reject(&self, errors: impl Into<Vec<Diagnostic>>) -> Rejection {
        Rejection { sources: self.sources().clone(), diagnostics: errors.into(), summary: None }
    }

    pub fn machine(&self, binding: &Binding) -> Result<Machine, Rejection> {
        Machine::new(self.model.clone(), binding.clone()).map_err(|errors| self.reject(errors))
    }

    pub fn chain(&self, machine: &Machine, job: &Job) -> Result<(Chain, Findings), Rejection> {
        Chain::build(machine, job).map_err(|unbuilt| self.reject(unbuilt))
    }

    /// The warnings for one machine, with what exploring it found, if it was explored.
    pub fn warnings(&self, machine: &Machine, findings: Option<&Findings>) -> Vec<Diagnostic> {
        let mut warnings = [&self.warnings[..], &machine.warnings].concat();
        if let Some(findings) = findings {
            warnings.extend(findings.boosted(&self.model));
            // What this one does not reach, another may.
            if self.cases(&Binding::default()).len() == 1
                && machine.binding.profile.is_none()
                && machine.binding.product.is_none()
            {
                warnings.extend(findings.unreached(&self.model));
            }
        }
        unsilenced(&self.document, warnings)
    }

    /// Every error and warning, under each profile, named product and workload that `binding` leaves open.
    pub fn review(&self, binding: &Binding, job: &Job) -> Review {
        let (mut diagnostics, mut findings, mut states) = (self.warnings.clone(), Findings::default(), 0);
        let cases = self.cases(binding);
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
            diagnostics.extend(findings.unreached(&self.model));
        }
        diagnostics.extend(errors.into_iter().map(|(error, products)| match products.len() {
            0 => error,
            1 => error.context("product", products[0]),
            _ => error.context("products", list(products, "and")),
        }));
        Review { diagnostics: unsilenced(&self.document, diagnostics), states }
    }

    fn cases(&self, binding: &Binding) -> Vec<Binding> {
        let model = &*self.model;
        let named = model.family.products.iter().map(|product| Some(product.name.clone()));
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

impl Rejection {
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

impl From<Diagnostic> for Rejection {
    /// For an error that has no place.
    fn from(error: Diagnostic) -> Self {
        Rejection { diagnostics: vec![error], ..Rejection::default() }
    }
}

impl fmt::Display for Rejection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.render(false))
    }
}

impl std::error::Error for Rejection {}
