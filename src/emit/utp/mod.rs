//! The UML Testing Profile 1.2, as Eclipse UML2 XMI: a suite becomes a test context, and a test a test case.
//!
//! `docs/reference/utp.md` has the mapping. Identifiers are made of numbers, never of model text.

mod architecture;
mod defaults;
mod document;
mod domain;
mod interaction;
mod log;
mod profile;
mod stereotypes;
mod timers;
mod turns;
mod uml;
mod usage;
mod values;
mod variability;
mod workloads;

use super::catalog::check_fields;
use super::output::Output;
use super::{EmitError, Emitter, Options};
use crate::suite::{Header, Test, Trailer};
use architecture::Architecture;
use document::Document;

pub use log::utp_log;

struct Utp {
    document: Document,
    architecture: Architecture,
    tests: u64,
}

pub(super) fn open(header: &Header, out: Output, options: &Options) -> Result<Box<dyn Emitter>, EmitError> {
    let mut profiles = vec![&stereotypes::UTP];
    if !header.catalog.workloads.is_empty() {
        profiles.push(&workloads::PROFILE);
    }
    if header.family.is_some() {
        profiles.push(&variability::PROFILE);
    }
    if usage::is_needed(&header.catalog) {
        profiles.push(&usage::PROFILE);
    }
    let mut document = Document::open(header, "tests", out, &profiles)?;
    let architecture = Architecture::write(header, options, &mut document.parts);
    workloads::write(&header.catalog, &mut document.parts);
    document.flush()?;
    Ok(Box::new(Utp { document, architecture, tests: 0 }))
}

impl Emitter for Utp {
    fn test(&mut self, test: &Test) -> Result<(), EmitError> {
        check_fields(&self.architecture.catalog.step_fields, test)?;
        self.tests += 1;
        interaction::write(test, self.tests, &mut self.architecture, &mut self.document.parts)?;
        self.document.flush()
    }

    fn finish(mut self: Box<Self>, trailer: &Trailer) -> Result<Vec<String>, EmitError> {
        uml::comment(&mut self.document.parts.body, "coverage", &super::coverage_summary(trailer));
        self.document.finish(trailer.tests)
    }
}
