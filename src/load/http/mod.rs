//! HTTP bindings as plain data for a script, which then needs no step definitions.
//!
//! All that can be worked out before the run is worked out here, so that neither runtime parses anything of the file.

mod compiler;
mod paths;
mod patterns;
mod templates;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::Duration;

use compiler::Compiler;
use serde_json::{Value as Json, json};

use super::engine::Engine;
use super::plan::{Load, Plan};
use crate::base::diagnostic::Diagnostic;
use crate::base::files;
use crate::base::number::to_f64;
use crate::http::{Bindings, Bound};
use crate::model::Statement;
use crate::run::BaseUrl;
use crate::study::Diagnostics;
use crate::suite::{SYSTEM, placeholders, reported_names};

/// The service that a script puts under load.
pub struct Target {
    pub(super) data: Json,
    /// The variables of the environment that the script reads.
    pub(super) secrets: BTreeSet<String>,
    /// The file of the certificates to trust.
    pub(super) ca: Option<PathBuf>,
    pub warnings: Vec<String>,
}

impl Target {
    /// Only the steps that a workload may take need a binding.
    pub fn new(
        plan: &Plan,
        path: &Path,
        base: &BaseUrl,
        timeout: Duration,
        engine: Engine,
    ) -> Result<Target, Diagnostics> {
        let catalog = crate::sample::catalog(&plan.loads[0].machine);
        let mut bound = Bound::new(Bindings::read(path, plan.sources.clone())?, &catalog, None)?;
        let (mut flows, mut taken) = (Vec::new(), BTreeSet::new());
        for load in &plan.loads {
            bound = Bound::new(bound.bindings, &catalog, Some(&load.machine))?;
            flows.push(flow(&bound, load));
            taken.extend(bound.steps());
        }
        let bindings = &bound.bindings;
        let mut compiler = Compiler::new(bindings, engine);
        let step = |place: u32| {
            let (step, binding) = (&catalog.steps[place as usize], compiler.step(bound.binding(place)?));
            let key = format!("{}: {}: {}", step.use_case, step.actor, step.text);
            Some(
                json!({"place": place, "key": key, "text": step.text, "names": names(&step.text), "to": step.to, "binding": binding}),
            )
        };
        let steps: Json = taken.into_iter().filter_map(step).collect();
        let default = |(text, binding)| json!({"place": null, "text": text, "names": names(text), "binding": compiler.step(binding)});
        let defaults: Json = bound.defaults().map(default).collect();
        let mut data = compiler.file();
        let secrets = compiler.finish()?;
        let ca = bindings.ca.as_deref().map(certificates).transpose()?;
        let origin = base.as_str().split('/').take(3).collect::<Vec<_>>().join("/");
        for (key, value) in [
            ("base", json!(base.as_str())),
            ("origin", json!(origin)),
            ("agent", json!(concat!("usecast/", env!("CARGO_PKG_VERSION")))),
            ("timeout", json!(timeout.as_secs_f64())),
            ("ca", json!(ca)),
            ("secrets", json!(secrets)),
            ("steps", steps),
            ("defaults", defaults),
            ("flows", json!(flows)),
        ] {
            data[key] = value;
        }
        let unchecked = bindings.openapi.iter().map(|_| "a load script checks no OpenAPI schema; `run --http` does");
        let warnings = unchecked.map(String::from).chain(bound.warnings()).collect();
        Ok(Target { data, secrets, ca: bindings.ca.clone(), warnings })
    }
}

fn names(text: &str) -> Json {
    reported_names(placeholders(text)).iter().map(|name| json!(name)).collect()
}

/// For each step of a workload: the answers that may come right after it, the longest of their timers, and the answers
/// that one response may be after it.
fn flow(bound: &Bound, load: &Load) -> Json {
    let mut timers = BTreeMap::<u32, f64>::new();
    for step in load.machine.model.statements().filter_map(Statement::step) {
        let longest = timers.entry(step.kind.raw()).or_default();
        let own = step.attributes.within.iter().chain(&step.attributes.eventually);
        *longest = own.map(to_f64).fold(*longest, f64::max);
    }
    let is_answer = |place: u32| bound.catalog.steps[place as usize].actor == SYSTEM;
    let row = |place: u32| {
        let answers: Vec<u32> = bound.answers_after(place).collect();
        let timer = answers.iter().filter_map(|answer| timers.get(answer).copied()).fold(0.0, f64::max);
        let leads_to: Vec<u32> = if is_answer(place) && !answers.is_empty() {
            bound.steps().filter(|&later| bound.leads_to(place, later)).collect()
        } else {
            vec![]
        };
        (place.to_string(), json!({"answers": answers, "timer": timer, "leads_to": leads_to}))
    };
    Json::Object(bound.steps().map(row).collect())
}

/// Only the certificates are copied: a file in PEM may hold a private key too.
fn certificates(path: &Path) -> Result<String, Diagnostic> {
    const BEGIN: &str = "-----BEGIN CERTIFICATE-----";
    const END: &str = "-----END CERTIFICATE-----";
    let text = files::read_text(path).map_err(|error| files::unreadable(path, files::explain(&error)))?;
    let bodies = text.split(BEGIN).skip(1).filter_map(|rest| rest.split_once(END));
    let pem: String = bodies.flat_map(|(body, _)| [BEGIN, body, END, "\n"]).collect();
    if pem.is_empty() {
        return Err(files::unreadable(path, "it has no certificate in PEM"));
    }
    Ok(pem)
}
