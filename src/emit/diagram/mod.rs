//! Sequence diagrams: an actor becomes a lifeline, a step a numbered message, and the system's own choice a `break`.
//!
//! PlantUML and Mermaid share that notation, and differ in what surrounds it and in how text is escaped.

pub(super) mod mermaid;
pub(super) mod plantuml;

use super::catalog::Actors;
use super::output::Output;
use super::wording::{self, one_line};
use super::{EmitError, Emitter, variants};
use crate::base::display::counted;
use crate::suite::{Event, Step, Test, Trailer};

trait Notation: Send {
    const STIMULUS_ARROW: &str;
    const OBSERVATION_ARROW: &str;

    /// A character that must not be read as markup.
    fn entity(c: char) -> String;

    /// Everything before the first message. The system is `S`, and actor `n` is `An`.
    fn begin(&mut self, test: &Test, present: &[(usize, &str)]) -> String;

    fn end(&self) -> &'static str;

    /// Holds a test's whole diagram against what the tool can draw.
    fn measure(&mut self, test: &Test, diagram: &str) -> Result<(), EmitError>;

    /// What the user should know of the diagrams that are past a limit.
    fn warnings(&self) -> Vec<String>;

    /// Opens a fragment and its first operand. Both names are escaped.
    fn variation_point(variation: &str, variant: &str) -> String;

    /// Leaves letters and harmless punctuation readable in the source, and escapes all else.
    fn escape(text: &str) -> String {
        let text: Vec<char> = one_line(text).chars().collect();
        let inside_word = |at: usize| {
            at > 0 && text[at - 1].is_alphanumeric() && text.get(at + 1).is_some_and(|c| c.is_alphanumeric())
        };
        let escaped = text.iter().enumerate().map(|(at, &c)| match c {
            ' ' | ',' | '?' | '(' | ')' => c.into(),
            '.' if at > 0 && text[at - 1] != '.' => c.into(),
            '-' | '/' | '\'' | '_' if inside_word(at) => c.into(),
            _ if c.is_ascii_punctuation() => Self::entity(c),
            _ => c.into(),
        });
        escaped.collect()
    }
}

struct Diagrams<N> {
    notation: N,
    actors: Actors,
    out: Output,
}

impl<N: Notation> Diagrams<N> {
    fn message(&self, step: &Step, user: usize, label: &str) -> Result<String, EmitError> {
        let actor = self.actors.party(step, user)?;
        let label = N::escape(label);
        if step.is_observation() {
            Ok(format!("  S {} A{actor}: {label}\n", N::OBSERVATION_ARROW))
        } else {
            Ok(format!("  A{actor} {} S: {label}\n", N::STIMULUS_ARROW))
        }
    }

    /// A `break` for each thing that the system may rightly say instead.
    fn add_breaks(&self, diagram: &mut String, alternatives: &[Step], user: usize) -> Result<(), EmitError> {
        for step in alternatives {
            *diagram += &format!("  break inconclusive\n  {}  end\n", self.message(step, user, &wording::timed(step))?);
        }
        Ok(())
    }

    fn add_step(&self, diagram: &mut String, step: &Step, number: usize, user: usize) -> Result<(), EmitError> {
        self.add_breaks(diagram, &step.alternatives, user)?;
        if step.optional {
            *diagram += "  break inconclusive\n    note over S: says nothing\n  end\n";
        }
        *diagram += &self.message(step, user, &format!("{number}. {}", wording::timed(step)))?;
        if !step.covers.is_empty() {
            *diagram += &format!("  note over S: covers {}\n", N::escape(&step.covers.join(", ")));
        }
        Ok(())
    }
}

impl<N: Notation> Emitter for Diagrams<N> {
    fn test(&mut self, test: &Test) -> Result<(), EmitError> {
        let user = self.actors.user(&test.steps);
        let present = self.actors.present(&test.steps, &test.alternatives, user)?;
        let present: Vec<_> = present.iter().map(|&actor| (actor, &*self.actors.names[actor])).collect();
        let mut diagram = self.notation.begin(test, &present);
        let events = test.outline();
        for (place, event) in events.iter().enumerate() {
            match *event {
                Event::Step(step, number) => self.add_step(&mut diagram, step, number, user)?,
                Event::Operand(fragment, index) => {
                    let operand = N::escape(&variants::operand(&fragment.operands[index]));
                    diagram += &match index {
                        0 => N::variation_point(&N::escape(&fragment.variation), &operand),
                        _ => format!("  else «Variant» {operand}\n"),
                    };
                    let is_empty = matches!(events[place + 1], Event::Operand(_, 1..) | Event::End);
                    if is_empty {
                        diagram += "  note over S: no step\n";
                    }
                }
                Event::End => diagram += "  end\n",
            }
        }
        self.add_breaks(&mut diagram, &test.alternatives, user)?;
        self.notation.measure(test, &diagram)?;
        self.out.put(diagram + self.notation.end())
    }

    fn finish(self: Box<Self>, trailer: &Trailer) -> Result<Vec<String>, EmitError> {
        let mut notes = self.out.finish(trailer.tests)?;
        notes.extend(self.notation.warnings());
        Ok(notes)
    }
}

/// The tests whose diagrams are past some limit.
#[derive(Default)]
struct Oversized {
    first: Option<String>,
    count: u64,
}

impl Oversized {
    fn add(&mut self, test: &Test) {
        self.first.get_or_insert_with(|| test.id.to_string());
        self.count += 1;
    }

    fn warning(&self, limit: &str, advice: &str) -> Option<String> {
        let first = one_line(self.first.as_ref()?);
        let tests = counted(self.count, "test");
        Some(format!("warning: {limit}, which affects {tests}, first {first}; {advice}"))
    }
}

/// The lifelines from left to right: the user, the system, and whoever else takes part.
fn lifelines(present: &[(usize, &str)], system: &str, declare: impl Fn(usize, &str) -> String) -> String {
    let mut lines: Vec<_> = present.iter().map(|&(actor, name)| declare(actor, name)).collect();
    lines.insert(1, system.into());
    lines.concat()
}
