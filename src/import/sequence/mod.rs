//! Sequence diagrams. Each notation is read into a [`Diagram`], and one translation makes use cases of them.

mod activations;
mod calls;
mod fragments;
mod label;
mod markup;
mod ordering;
pub(super) mod plantuml;
mod preprocess;
mod sides;
mod specification;
mod translate;
pub(super) mod uml;
mod xmi;

use super::model_text::{ModelText, Timers};
use super::values::Piece;
use super::{Outcome, Reading};
use crate::base::diagnostic::Span;
use crate::base::input::Input;
use crate::syntax::Severity;

struct Diagram {
    name: String,
    span: Span,
    lifelines: Vec<Lifeline>,
    events: Vec<Event>,
}

#[derive(Clone, Default)]
struct Lifeline {
    name: String,
    class: Option<String>,
    alias: Option<String>,
    /// The box that it is drawn in.
    group: Option<String>,
    /// What the diagram itself says that it is.
    side: Option<Side>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Side {
    Actor,
    System,
}

enum Event {
    Message(Message),
    Fragment(Fragment),
    /// A `ref`, by the name of the other diagram.
    Use(String, Span),
    Heading(String),
    /// Requirements, each with its text.
    Covers(Vec<(String, String)>),
    /// A test finishes here.
    Finish,
}

#[derive(Clone, Default)]
struct Message {
    span: Span,
    /// A lifeline, or none for the edge of the diagram.
    from: Option<usize>,
    to: Option<usize>,
    label: Label,
    reply: bool,
    calls: Vec<String>,
    timers: Timers,
    severity: Option<Severity>,
}

#[derive(Clone, Default)]
struct Label {
    pieces: Vec<Piece>,
    /// The words before the arguments.
    operation: String,
    /// Whether it is written as a call, or names an operation of the model.
    is_call: bool,
}

struct Fragment {
    span: Span,
    /// As UML names it, or [`VARIATION_POINT`].
    operator: String,
    /// Of a variation point.
    name: String,
    operands: Vec<Operand>,
}

const VARIATION_POINT: &str = "VariationPoint";

#[derive(Default)]
struct Operand {
    guard: String,
    /// The least and the most rounds of a loop, where they are given apart from the guard.
    rounds: Option<(u64, Option<u64>)>,
    events: Vec<Event>,
}

/// Shows `visit` every event in order, nested ones too.
fn walk<'e>(events: &'e [Event], visit: &mut impl FnMut(&'e Event)) {
    for event in events {
        visit(event);
        if let Event::Fragment(fragment) = event {
            for operand in &fragment.operands {
                walk(&operand.events, visit);
            }
        }
    }
}

impl Diagram {
    fn messages(&self) -> Vec<&Message> {
        let mut messages = Vec::new();
        walk(&self.events, &mut |event| {
            if let Event::Message(message) = event {
                messages.push(message);
            }
        });
        messages
    }
}

/// The diagrams of one file, or of several.
#[derive(Default)]
pub(super) struct Diagrams {
    all: Vec<Diagram>,
    /// Where a file names the whole model.
    model_name: Option<String>,
}

impl Diagrams {
    pub(super) fn append(&mut self, other: Diagrams) {
        self.all.extend(other.all);
        if self.model_name.is_none() {
            self.model_name = other.model_name;
        }
    }

    /// The `first` input names the model if nothing else does.
    pub(super) fn translate(self, first: Input, reading: &mut Reading) -> Outcome<ModelText> {
        let name = self.model_name.unwrap_or_else(|| match &self.all[..] {
            [only] => only.name.clone(),
            _ => first.stem(),
        });
        translate::model(&name, &self.all, reading)
    }
}
