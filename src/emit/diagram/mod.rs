//! Sequence diagrams: an actor becomes a lifeline, a step a numbered message, and the system's own choice a `break`.
//!
//! PlantUML and Mermaid share that notation, and differ in what surrounds it and in how text is escaped.

pub(super) mod mermaid;
pub(super) mod plantuml;

use super::catalog::Cast;
use super::output::Output;
use super::wording::{self, one_line};
use super::{EmitError, Emitter, variants};
use crate::base::display::counted;
use crate::suite::{Event, Step, Test, Trailer};

trait Notation: Send {
    /// The arrows of a stimulus and of an observation.
    const ARROWS: [&str; 2];

    /// A character that must not be read as markup.
    fn entity(c: char) -> String;

    /// Everything before the first message. The system is `S`, and actor `n` is `An`.
    fn begin(&mut self, test: &Test, actors: &[(usize, &str)]) -> String;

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
    cast: Cast,
    out: Output,
}

impl<N: Notation> Diagrams<N> {
    fn message(&self, step: &Step, user: usize, label: &str) -> Result<String, EmitError> {
        let (actor, label, [stimulus, observation]) = (self.cast.party(step, user)?, N::escape(label), N::ARROWS);
        Ok(if step.is_observation() {
            format!("  S {observation} A{actor}: {label}\n")
        } else {
            format!("  A{actor} {stimulus} S: {label}\n")
        })
    }

    fn breaks(&self, alternatives: &[Step], user: usize) -> Result<String, EmitError> {
        let fragment =
            |step| Ok(format!("  break inconclusive\n  {}  end\n", self.message(step, user, &wording::timed(step))?));
        alternatives.iter().map(fragment).collect()
    }
}

impl<N: Notation> Emitter for Diagrams<N> {
    fn test(&mut self, test: &Test) -> Result<(), EmitError> {
        let user = self.cast.user(&test.steps);
        let present = self.cast.present(&test.steps, &test.alternatives, user)?;
        let actors: Vec<_> = present.iter().map(|&actor| (actor, &*self.cast.names[actor])).collect();
        let mut diagram = self.notation.begin(test, &actors);
        let outline = test.outline();
        for (place, event) in outline.iter().enumerate() {
            let (step, number) = match *event {
                Event::Step(step, number) => (step, number),
                Event::Operand(fragment, index) => {
                    let operand = N::escape(&variants::operand(&fragment.operands[index]));
                    diagram += &match index {
                        0 => N::variation_point(&N::escape(&fragment.variation), &operand),
                        _ => format!("  else «Variant» {operand}\n"),
                    };
                    if matches!(outline[place + 1], Event::Operand(_, 1..) | Event::End) {
                        diagram += "  note over S: no step\n";
                    }
                    continue;
                }
                Event::End => {
                    diagram += "  end\n";
                    continue;
                }
            };
            diagram += &self.breaks(&step.alternatives, user)?;
            if step.optional {
                diagram += "  break inconclusive\n    note over S: says nothing\n  end\n";
            }
            diagram += &self.message(step, user, &format!("{number}. {}", wording::timed(step)))?;
            if !step.covers.is_empty() {
                diagram += &format!("  note over S: covers {}\n", N::escape(&step.covers.join(", ")));
            }
        }
        diagram += &self.breaks(&test.alternatives, user)?;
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
        let (tests, first) = (counted(self.count, "test"), one_line(self.first.as_ref()?));
        Some(format!("warning: {limit}, which affects {tests}, first {first}; {advice}"))
    }
}

/// The lifelines from left to right: the user, the system, and whoever else takes part.
fn lifelines(actors: &[(usize, &str)], system: &str, declare: impl Fn(usize, &str) -> String) -> String {
    let mut lines: Vec<_> = actors.iter().map(|&(actor, name)| declare(actor, name)).collect();
    lines.insert(1, system.into());
    lines.concat()
}
