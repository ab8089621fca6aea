//! The usage chain in other tools' formats.
//!
//! Every format holds the whole chain of one profile and product, with probabilities to a float's full precision. An
//! arc without a step stays one, or is folded exactly into its neighbours, so another tool finds the same figures.
//! No label has a value, so none names an object: in this chain, that of a collection is only a place in an order.

mod dot;
mod edges;
mod graphwalker;
mod omissions;
mod prism;
mod tml;

use std::io::{self, Write};
use std::path::Path;

use rustc_hash::FxHashMap;

use crate::base::diagnostic::{Diagnostic, Sources};
use crate::base::ids::TiVec;
use crate::base::job::Job;
use crate::chain::{Arc, Chain, EXIT, START, StateId};
use crate::machine::Mark;
use crate::model::{Model, StepId};
use omissions::omissions;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    /// A DTMC for the PRISM and Storm model checkers
    Prism,
    /// A drawing for Graphviz
    Dot,
    /// An edge list
    Csv,
    /// GraphWalker's JSON
    Graphwalker,
    /// The Model Language of usage chains
    Tml,
}

impl Format {
    pub fn from_path(path: &Path) -> Option<Format> {
        match &*crate::base::files::extension(path)? {
            "pm" | "prism" => Some(Format::Prism),
            "dot" | "gv" => Some(Format::Dot),
            "csv" => Some(Format::Csv),
            "json" => Some(Format::Graphwalker),
            "tml" => Some(Format::Tml),
            _ => None,
        }
    }
}

#[derive(Debug, thiserror::Error)]
pub enum ExportError {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error("{}", .0.message())]
    TooLarge(Diagnostic),
}

/// Writes the chain, and gives what its reader should know.
pub fn write(
    format: Format,
    model: &Model,
    chain: &Chain,
    job: &Job,
    out: &mut dyn Write,
) -> Result<Option<&'static str>, ExportError> {
    let view = View::new(model, chain);
    match format {
        Format::Prism => prism::write(&view, out)?,
        Format::Dot => dot::write(&view, out)?,
        Format::Csv => edges::write(&view, out)?,
        Format::Graphwalker => graphwalker::write(&view, out)?,
        Format::Tml => tml::write(&view, job, out)?,
    }
    Ok((format == Format::Graphwalker).then_some(graphwalker::CAVEAT))
}

/// What every format leaves out of this model, with the lines that say it.
pub fn left_out(model: &Model, sources: &Sources) -> Vec<String> {
    omissions(model, Some(sources))
}

/// A chain with names for its parts.
struct View<'v> {
    model: &'v Model,
    chain: &'v Chain,
    steps: TiVec<StepId, StepName>,
}

struct StepName {
    /// Such as `System to Bank`.
    actor: String,
    /// No other step of that actor has it.
    text: String,
}

/// Arcs that differ only in their values and in the branches behind them, as one.
struct Transition<'v> {
    target: StateId,
    step: Option<StepId>,
    covers: Vec<&'v str>,
    probability: f64,
}

impl<'v> View<'v> {
    fn new(model: &'v Model, chain: &'v Chain) -> Self {
        let mut alike = FxHashMap::<_, usize>::default();
        for step in &model.steps {
            *alike.entry((step.actor, &step.text)).or_default() += 1;
        }
        let name = |step: &crate::model::StepKind| {
            let to = step.to.map(|to| format!(" to {}", model.actors[to].name)).unwrap_or_default();
            let flow = model.flows[step.flow].name.replace('{', "{{").replace('}', "}}");
            let text = if alike[&(step.actor, &step.text)] > 1 {
                format!("{} ({flow})", step.text)
            } else {
                step.text.clone()
            };
            StepName { actor: format!("{}{to}", model.actors[step.actor].name), text }
        };
        View { model, chain, steps: model.steps.iter().map(name).collect() }
    }

    /// What is left out, for whoever has only the file.
    fn remarks(&self) -> Vec<String> {
        omissions(self.model, None).iter().map(|omission| format!("Note: {}.", one_line(omission))).collect()
    }

    /// The remarks as comments, which PRISM, TML and DOT write alike.
    fn write_remarks(&self, indent: &str, out: &mut dyn Write) -> io::Result<()> {
        self.remarks().iter().try_for_each(|remark| writeln!(out, "{indent}// {remark}"))
    }

    fn states(&self) -> std::ops::Range<StateId> {
        0..self.chain.states() as StateId
    }

    fn step(&self, arc: &Arc) -> Option<StepId> {
        self.chain.label(arc).map(|label| self.chain.labels[label].step)
    }

    fn transitions(&self, state: StateId) -> Vec<Transition<'v>> {
        let mut merged = indexmap::IndexMap::<_, f64>::new();
        for arc in self.chain.from(state) {
            let covered = |mark: &Mark| {
                if let Mark::Requirement(id) = mark { Some(&*self.model.requirements[*id].id) } else { None }
            };
            let covers: Vec<_> = self.chain.marks(arc).iter().filter_map(covered).collect();
            *merged.entry((arc.target, self.step(arc), covers)).or_default() += self.chain.probability(arc);
        }
        merged
            .into_iter()
            .map(|((target, step, covers), probability)| Transition { target, step, covers, probability })
            .collect()
    }
}

fn state_name(state: StateId) -> String {
    match state {
        START => "Enter".into(),
        EXIT => "Exit".into(),
        _ => format!("S{state}"),
    }
}

/// The shortest digits that give the float back. A sum that rounding lifted over one is one.
fn probability(p: f64) -> String {
    format!("{:?}", p.min(1.0)).trim_end_matches(".0").into()
}

/// A model's text on one line, whatever a reader takes for a line break.
fn one_line(text: &str) -> String {
    text.replace(|c: char| c.is_control() || matches!(c, '\u{2028}' | '\u{2029}'), " ")
}
