//! A GraphWalker model as its file states it, whether that is JSON or GraphML. Scripts are still text here.

use super::RawStep;
use crate::base::diagnostic::{Diagnostic, Span};
use crate::import::Outcome;

#[derive(Default)]
pub(crate) struct Model {
    pub name: String,
    /// The id of the first element.
    pub start: Option<String>,
    pub generator: String,
    pub actions: Vec<String>,
    pub vertices: Vec<Element>,
    pub edges: Vec<Element>,
}

impl Model {
    pub(crate) fn elements(&self) -> impl Iterator<Item = &Element> {
        self.vertices.iter().chain(&self.edges)
    }
}

/// A vertex or an edge.
#[derive(Default)]
pub(crate) struct Element {
    pub span: Span,
    pub id: String,
    pub name: String,
    /// Its step, where the file gives more than a name.
    pub(super) step: Option<RawStep>,
    pub blocked: bool,
    pub actions: Vec<String>,
    pub requirements: Vec<String>,
    pub shared: Option<String>,
    pub source: Option<String>,
    pub target: String,
    pub guard: String,
    /// 0 stands for none.
    pub weight: f64,
}

pub(crate) fn parse_weight(written: Option<String>, span: Span) -> Outcome<f64> {
    let Some(written) = written else { return Ok(0.0) };
    match written.parse::<f64>() {
        Ok(weight) if weight.is_finite() && weight >= 0.0 => Ok(weight),
        _ => Err(Diagnostic::error(span, format!("`{written}` is no weight")).help("write a probability such as 0.3")),
    }
}
