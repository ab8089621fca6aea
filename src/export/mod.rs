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

use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::base::diagnostic::{Diagnostic, Sources};
use crate::base::job::Job;
use crate::chain::{Arc, Chain, EXIT, START, StateId};
use crate::emit::{Time, push_lane};
use crate::machine::{Label, Mark, Seconds};
use crate::model::{Model, Severity, StepId};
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
    let view = View::new(format, model, chain);
    match format {
        Format::Prism => prism::write(&view, out)?,
        Format::Dot => dot::write(&view, out)?,
        Format::Csv => edges::write(&view, out)?,
        Format::Graphwalker => graphwalker::write(&view, out)?,
        Format::Tml => tml::write(&view, job, out)?,
    }
    Ok((format == Format::Graphwalker).then_some(graphwalker::CAVEAT))
}

/// What a format leaves out of this model, with the lines that say it.
pub fn left_out(format: Format, model: &Model, sources: &Sources) -> Vec<String> {
    omissions(format, model, Some(sources))
}

/// A chain with names for its parts.
struct View<'v> {
    format: Format,
    model: &'v Model,
    chain: &'v Chain,
    /// A step is another in each lane. Lane 0 is none.
    steps: IndexMap<(StepId, u8), StepName, FxBuildHasher>,
}

struct StepName {
    step: StepId,
    lane: Option<u8>,
    /// Such as `System to Bank`.
    actor: String,
    /// No other step of that actor has it.
    text: String,
}

/// Arcs that differ only in their values and in the branches behind them, as one.
#[derive(PartialEq, Eq, Hash)]
struct Transition<'v> {
    target: StateId,
    /// Its place in [`View::steps`].
    step: Option<usize>,
    covers: Vec<&'v str>,
    takes: Option<Seconds>,
    costs: Option<Seconds>,
    severity: Option<Severity>,
}

impl Transition<'_> {
    fn time(&self) -> Option<Time> {
        Some(Time { takes: self.takes?.get(), costs: self.costs?.get() })
    }
}

impl<'v> View<'v> {
    fn new(format: Format, model: &'v Model, chain: &'v Chain) -> Self {
        let mut alike = FxHashMap::<_, usize>::default();
        for step in &model.steps {
            *alike.entry((step.actor, &step.text)).or_default() += 1;
        }
        let name = |(id, lane): (StepId, u8)| {
            let (step, lane) = (&model.steps[id], Some(lane).filter(|&lane| lane > 0));
            let to = step.to.map(|to| format!(" to {}", model.actors[to].name)).unwrap_or_default();
            let flow = model.flows[step.flow].name.replace('{', "{{").replace('}', "}}");
            let mut text = if alike[&(step.actor, &step.text)] > 1 {
                format!("{} ({flow})", step.text)
            } else {
                step.text.clone()
            };
            push_lane(&mut text, lane);
            StepName { step: id, lane, actor: format!("{}{to}", model.actors[step.actor].name), text }
        };
        let in_lanes = chain.labels.iter().map(|label| (label.step, label.lane));
        let keys: IndexSet<_> = model.steps.keys().map(|step| (step, 0)).chain(in_lanes).collect();
        View { format, model, chain, steps: keys.into_iter().map(|key| (key, name(key))).collect() }
    }

    /// What is left out, for whoever has only the file.
    fn remarks(&self) -> Vec<String> {
        omissions(self.format, self.model, None)
            .iter()
            .map(|omission| format!("Note: {}.", one_line(omission)))
            .collect()
    }

    /// The remarks as comments, which PRISM, TML and DOT write alike.
    fn write_remarks(&self, indent: &str, out: &mut dyn Write) -> io::Result<()> {
        self.remarks().iter().try_for_each(|remark| writeln!(out, "{indent}// {remark}"))
    }

    fn states(&self) -> std::ops::Range<StateId> {
        0..self.chain.states() as StateId
    }

    /// The place of its step in `steps`.
    fn step(&self, label: &Label) -> usize {
        self.steps.get_index_of(&(label.step, label.lane)).expect("every label of the chain has a name")
    }

    fn transition(&self, arc: &Arc) -> Transition<'v> {
        let step = self.chain.label(arc).map(|label| self.step(&self.chain.labels[label]));
        let mut transition =
            Transition { target: arc.target, step, covers: vec![], takes: None, costs: None, severity: None };
        for mark in self.chain.marks(arc) {
            match *mark {
                Mark::Requirement(id) => transition.covers.push(&self.model.requirements[id].id),
                Mark::Takes(seconds) => transition.takes = Some(seconds),
                Mark::Costs(seconds) => transition.costs = Some(seconds),
                Mark::Severity(severity) => transition.severity = transition.severity.max(Some(severity)),
                _ => {}
            }
        }
        transition
    }

    /// Each with its probability.
    fn transitions(&self, state: StateId) -> Vec<(Transition<'v>, f64)> {
        let mut merged = IndexMap::<_, f64>::new();
        for arc in self.chain.from(state) {
            *merged.entry(self.transition(arc)).or_default() += self.chain.probability(arc);
        }
        merged.into_iter().collect()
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
