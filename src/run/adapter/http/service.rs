//! The service under test, as all workers see it: its address, its bindings, its secrets and its schemas.

use std::collections::BTreeMap;
use std::time::Duration;

use ureq::http::HeaderMap;

use super::wire::{BaseUrl, Outgoing, Wire};
use crate::base::diagnostic::Diagnostic;
use crate::http::{Bound, Document, OpenApi, Pick, Schemas};
use crate::study::Diagnostics;

pub struct Service<'c> {
    pub(super) bound: Bound<'c>,
    pub(super) wire: Wire,
    pub(super) schemas: Schemas,
    /// Those that the bindings name.
    pub(super) environment: BTreeMap<String, String>,
    /// Each `secret` of the bindings.
    pub(super) secret_places: Vec<(String, Pick)>,
    /// How long a response may take, beyond any timer.
    pub(super) timeout: Duration,
}

impl<'c> Service<'c> {
    /// It fails if a secret is not set, or if the service cannot be reached: no test is then spent on that.
    pub fn open(bound: Bound<'c>, base: &BaseUrl, timeout: Duration) -> Result<Self, Diagnostics> {
        let bindings = &bound.bindings;
        let mut environment = BTreeMap::new();
        for (span, placeholder) in bindings.placeholders() {
            let Some(name) = placeholder.strip_prefix("env.") else { continue };
            let Some(value) = std::env::var(name).ok().filter(|value| !value.is_empty()) else {
                let error = Diagnostic::error(span, format!("the environment has no `{name}`"));
                return Err(bindings.reject(vec![error.help(format!("export {name}=… before the run"))]));
            };
            environment.insert(name.to_string(), value);
        }
        let wire = Wire::new(base.clone(), bindings.ca.as_deref())?;
        wire.probe(timeout)?;
        let document = match &bindings.openapi {
            Some(Document { file: Some(path), .. }) => Some(OpenApi::read(path)?),
            Some(Document { served: Some(path), .. }) => Some(fetch(&wire, path, timeout)?),
            _ => None,
        };
        let schemas = document.map(|document| Schemas::new(&document, bindings)).transpose()?.unwrap_or_default();
        let secret_places = bindings.all().flat_map(|(_, binding)| binding.secret.clone()).collect();
        Ok(Service { bound, wire, schemas, environment, secret_places, timeout })
    }

    pub fn warnings(&self) -> impl Iterator<Item = String> {
        self.bound.warnings().into_iter().chain(self.schemas.warning())
    }
}

fn fetch(wire: &Wire, path: &str, timeout: Duration) -> Result<OpenApi, Diagnostic> {
    let unfetched = |why: String| Diagnostic::general(format!("cannot fetch the OpenAPI document at `{path}`: {why}"));
    let url = wire.base.join(path).map_err(unfetched)?;
    let request = Outgoing { method: "GET".into(), url, headers: HeaderMap::new(), body: None };
    let arrived =
        wire.send(&request, &mut Default::default(), true, timeout).map_err(|it| unfetched(it.to_string()))?;
    if arrived.response.status != 200 {
        return Err(unfetched(format!("the service answers {}", arrived.response.status_line())));
    }
    OpenApi::parse(&arrived.response.text(), path)
}
