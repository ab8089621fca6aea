//! Sequence diagrams: an actor becomes a lifeline, a step a numbered message, and the system's own choice a `break`.
//!
//! In each lane an actor has a lifeline of its own. There is no `par`, which would allow any order of the steps.
//! PlantUML and Mermaid share that notation, and differ in what surrounds it and in how text is escaped.

pub(super) mod mermaid;
pub(super) mod plantuml;

use super::cast::{Cast, Party};
use super::catalog::Actors;
use super::output::Output;
use super::wording::{self, Time, Wording, one_line, written};
use super::{EmitError, Emitter, Oversized, Rendered, Renderer, variants};
use crate::base::display::push_whole;
use crate::suite::{Event, Step, Test, Trailer};

trait Notation: Clone + Send + 'static {
    const STIMULUS_ARROW: &str;
    const OBSERVATION_ARROW: &str;

    /// Appends a character that must not be read as markup.
    fn push_entity(out: &mut String, c: u8);

    /// Appends everything before the first message. The system is `S`, and each party has its [`push_code`].
    fn begin(&self, out: &mut String, test: &Test, present: &[(Party, String)]);

    /// Opens the frame around steps of an interrupt, whose name is escaped.
    fn interrupt(name: &str) -> String;

    fn end(&self) -> &'static str;

    /// Whether each test has a diagram of its own.
    fn keeps_tests_apart(&self) -> bool;

    /// Holds a test's whole diagram against what the tool can draw.
    fn measure(&mut self, test: &Test, diagram: &str, oversized: &mut [Oversized; 2]) -> Result<(), EmitError>;

    /// What the user should know of the diagrams that are past a limit.
    fn warnings(oversized: &[Oversized; 2]) -> Vec<String>;

    /// Opens a fragment and its first operand. Both names are escaped.
    fn variation_point(variation: &str, variant: &str) -> String;

    /// Leaves letters and harmless punctuation readable in the source, and escapes all else.
    fn push_escaped(out: &mut String, text: &str) {
        let is_suspect = |c: u8| IS_SUSPECT[usize::from(c)];
        if !text.bytes().fold(false, |any, c| any | is_suspect(c)) {
            return out.push_str(text);
        }
        let text = one_line(text);
        let mut copied = 0;
        for (at, c) in text.bytes().enumerate().filter(|(_, c)| is_suspect(*c) && c.is_ascii()) {
            let (before, after) = (&text[..at], &text[at + 1..]);
            let is_harmless = match c {
                b'.' => at > 0 && !before.ends_with('.'),
                b'-' | b'/' | b'\'' | b'_' => {
                    before.ends_with(char::is_alphanumeric) && after.starts_with(char::is_alphanumeric)
                }
                _ => false,
            };
            if !is_harmless {
                out.push_str(&text[copied..at]);
                Self::push_entity(out, c);
                copied = at + 1;
            }
        }
        out.push_str(&text[copied..]);
    }

    fn escape(text: &str) -> String {
        written(|out| Self::push_escaped(out, text))
    }
}

/// For each byte, whether it may have to be escaped or spelled out.
const IS_SUSPECT: [bool; 256] = {
    let mut table = [true; 256];
    let mut byte = 0u8;
    while byte.is_ascii() {
        table[byte as usize] = !byte.is_ascii_alphanumeric() && !matches!(byte, b' ' | b',' | b'?' | b'(' | b')');
        byte += 1;
    }
    table
};

#[derive(Clone)]
struct Drawing<N> {
    notation: N,
    actors: Actors,
    diagram: String,
    /// A message's text, before it is escaped.
    label: String,
}

/// What a drawing knows of the test in hand.
struct Scene {
    words: Wording,
    cast: Cast,
}

/// Appends `A0` for the first actor, and `A0L2` for it in the second lane.
fn push_code(out: &mut String, Party { actor, lane }: Party) {
    out.push('A');
    push_whole(out, actor as u64, 0, ' ');
    if let Some(lane) = lane {
        out.push('L');
        push_whole(out, lane.into(), 0, ' ');
    }
}

impl<N: Notation> Drawing<N> {
    /// Begins a message's line.
    fn add_arrow(&mut self, step: &Step, scene: &Scene, number: usize) -> Result<(), EmitError> {
        let party = scene.cast.party(&self.actors, step, number)?;
        let diagram = &mut self.diagram;
        if step.is_observation() {
            diagram.push_str("  S ");
            diagram.push_str(N::OBSERVATION_ARROW);
            diagram.push(' ');
            push_code(diagram, party);
            diagram.push_str(": ");
        } else {
            diagram.push_str("  ");
            push_code(diagram, party);
            diagram.push(' ');
            diagram.push_str(N::STIMULUS_ARROW);
            diagram.push_str(" S: ");
        }
        Ok(())
    }

    /// Ends a line with the text that `push` appends.
    fn add_label(&mut self, push: impl FnOnce(&mut String)) {
        self.label.clear();
        push(&mut self.label);
        N::push_escaped(&mut self.diagram, &self.label);
        self.diagram.push('\n');
    }

    /// A `break` for each thing that the system may rightly say instead of the step with this number.
    fn add_breaks(&mut self, others: &[Step], scene: &Scene, number: usize) -> Result<(), EmitError> {
        for step in others {
            self.diagram += "  break inconclusive\n  ";
            self.add_arrow(step, scene, number)?;
            self.add_label(|label| scene.words.push_timed_alternative(label, step, number));
            self.diagram += "  end\n";
        }
        Ok(())
    }

    fn add_step(&mut self, step: &Step, scene: &Scene, number: usize) -> Result<(), EmitError> {
        self.add_breaks(&step.alternatives, scene, number)?;
        if step.optional {
            self.diagram += "  break inconclusive\n    note over S: says nothing\n  end\n";
        }
        self.add_arrow(step, scene, number)?;
        push_whole(&mut self.diagram, number as u64, 0, ' ');
        self.diagram.push('.');
        self.add_label(|label| {
            label.push(' ');
            scene.words.push_timed(label, step, number);
            if let Some(time) = Time::of_step(step) {
                label.push_str(" (");
                time.push_to(label);
                label.push(')');
            }
        });
        if let Some(severity) = step.severity {
            self.diagram.extend(["  note over S: severity ", severity.name(), "\n"]);
        }
        if !step.covers.is_empty() {
            self.diagram += "  note over S: covers ";
            self.add_label(|label| wording::push_joined(label, &step.covers));
        }
        Ok(())
    }
}

impl<N: Notation> Renderer for Drawing<N> {
    fn render(&mut self, test: &Test, into: &mut Rendered) -> Result<(), EmitError> {
        let scene = Scene { words: Wording::new(test), cast: Cast::new(&self.actors, test)? };
        let present: Vec<_> = scene.cast.present.iter().map(|&party| (party, party.name(&self.actors))).collect();
        self.diagram.clear();
        self.notation.begin(&mut self.diagram, test, &present);
        let events = test.outline();
        for (place, event) in events.iter().enumerate() {
            match *event {
                Event::Step(step, number) => {
                    let is_with = |other: Option<&Event>| other.is_some_and(|other| other.shares_interrupt(step));
                    if let Some(name) = step.interrupt.as_ref().filter(|_| !is_with(events[..place].last())) {
                        self.diagram += &N::interrupt(&N::escape(name));
                    }
                    self.add_step(step, &scene, number)?;
                    if step.interrupt.is_some() && !is_with(events.get(place + 1)) {
                        self.diagram += "  end\n";
                    }
                }
                Event::Operand(fragment, index) => {
                    let operand = N::escape(&variants::operand(&fragment.operands[index]));
                    self.diagram += &match index {
                        0 => N::variation_point(&N::escape(&fragment.variation), &operand),
                        _ => format!("  else «Variant» {operand}\n"),
                    };
                    let is_empty = matches!(events[place + 1], Event::Operand(_, 1..) | Event::End);
                    if is_empty {
                        self.diagram += "  note over S: no step\n";
                    }
                }
                Event::End => self.diagram += "  end\n",
            }
        }
        self.add_breaks(&test.alternatives, &scene, scene.words.end())?;
        self.notation.measure(test, &self.diagram, &mut into.oversized)?;
        into.bytes.extend_from_slice(self.diagram.as_bytes());
        into.bytes.extend_from_slice(self.notation.end().as_bytes());
        Ok(())
    }
}

struct Diagrams<N> {
    drawing: Drawing<N>,
    /// Its bytes are written after each test. What is oversized is kept to the end.
    rendered: Rendered,
    out: Output,
}

fn diagrams(notation: impl Notation, actors: Actors, out: Output) -> Box<dyn Emitter> {
    let drawing = Drawing { notation, actors, diagram: String::new(), label: String::new() };
    Box::new(Diagrams { drawing, rendered: Rendered::default(), out })
}

impl<N: Notation> Emitter for Diagrams<N> {
    fn test(&mut self, test: &Test) -> Result<(), EmitError> {
        self.drawing.render(test, &mut self.rendered)?;
        self.out.drain(&mut self.rendered.bytes)
    }

    fn renderer(&self) -> Option<Box<dyn Renderer>> {
        if self.drawing.notation.keeps_tests_apart() { Some(Box::new(self.drawing.clone())) } else { None }
    }

    fn append(&mut self, rendered: &mut Rendered) -> Result<(), EmitError> {
        for (all, later) in self.rendered.oversized.iter_mut().zip(&mut rendered.oversized) {
            all.append(later);
        }
        self.out.drain(&mut rendered.bytes)
    }

    fn finish(self: Box<Self>, trailer: &Trailer) -> Result<Vec<String>, EmitError> {
        let mut notes = self.out.finish(trailer.tests)?;
        notes.extend(N::warnings(&self.rendered.oversized));
        Ok(notes)
    }
}

/// Appends the lifelines from left to right: the user, the system, and whoever else takes part.
fn push_lifelines(
    out: &mut String,
    present: &[(Party, String)],
    system: &str,
    declare: impl Fn(&mut String, Party, &str),
) {
    for (place, (party, name)) in present.iter().enumerate() {
        declare(out, *party, name);
        if place == 0 {
            out.push_str(system);
        }
    }
}

/// The test's id and its facts.
fn title(test: &Test) -> String {
    let mut title = String::with_capacity(100);
    title.extend([&test.id, ", "]);
    wording::push_facts(&mut title, test);
    title
}
