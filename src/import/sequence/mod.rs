//! Sequence diagrams. Each notation is read into a [`Diagram`], and one translation makes use cases of them.

mod activations;
mod calls;
mod cast;
mod fragments;
mod label;
mod plantuml;
mod preprocess;
mod translate;
mod uml;
mod xmi;

use std::path::Path;

use super::model_text::ModelText;
use super::values::Piece;
use super::{Format, Options, Outcome, Reading};
use crate::base::diagnostic::Span;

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
    within: Option<String>,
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
            fragment.operands.iter().for_each(|operand| walk(&operand.events, visit));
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

pub(super) fn import(inputs: &[(&Path, Format)], options: &Options, reading: &mut Reading) -> Outcome<ModelText> {
    let (mut diagrams, mut name) = (Vec::new(), None);
    for &(path, format) in inputs {
        match format {
            Format::Uml => name = name.or(uml::read(path, &mut diagrams, reading)?),
            _ => plantuml::read(path, &mut diagrams, reading)?,
        }
    }
    let name = name.unwrap_or_else(|| match &diagrams[..] {
        [only] => only.name.clone(),
        _ => super::stem(inputs[0].0),
    });
    translate::outline(&name, &diagrams, options, reading)
}
