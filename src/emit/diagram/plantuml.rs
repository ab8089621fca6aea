//! PlantUML: one file with a diagram for each test, which is rendered to a picture named by the test's id.

use super::{Notation, diagrams, push_code, push_lifelines, title};
use crate::base::display::count;
use crate::emit::cast::Party;
use crate::emit::catalog::Actors;
use crate::emit::{EmitError, Emitter, Options, Output, Oversized};
use crate::suite::{Header, Test};

/// PlantUML takes a longer line for no message, and the diagram for one of another kind.
const MAX_MESSAGE: usize = 2000;
/// Its default `PLANTUML_LIMIT_SIZE`, at which it cuts a PNG off without a warning.
const MAX_PIXELS: usize = 4096;
/// About the pixels of the title and the lifelines' heads, of a message, a note, a fragment's line and a character.
const MARGIN: usize = 150;
const MESSAGE: usize = 30;
const NOTE: usize = 36;
const FRAME: usize = 16;
const CHARACTER: usize = 7;

#[derive(Clone)]
struct Plantuml;

pub(crate) fn open(header: &Header, out: Output, _: &Options) -> Result<Box<dyn Emitter>, EmitError> {
    Ok(diagrams(Plantuml, Actors::new(&header.catalog), out))
}

impl Notation for Plantuml {
    const STIMULUS_ARROW: &str = "->";
    const OBSERVATION_ARROW: &str = "-->";

    fn push_entity(out: &mut String, c: u8) {
        let hex = |digit: u8| char::from(b"0123456789ABCDEF"[usize::from(digit)]);
        out.push_str("<U+00");
        out.extend([hex(c >> 4), hex(c & 15), '>']);
    }

    fn begin(&self, out: &mut String, test: &Test, present: &[(Party, String)]) {
        out.push_str("@startuml ");
        out.extend(test.id.chars().map(|c| if c.is_ascii_alphanumeric() || c == '-' { c } else { '_' }));
        out.push_str("\n  title ");
        Self::push_escaped(out, &title(test));
        out.push_str("\n  hide footbox\n");
        push_lifelines(out, present, "  participant System as S\n", |out, party, name| {
            out.push_str("  actor \"");
            Self::push_escaped(out, name);
            out.push_str("\" as ");
            push_code(out, party);
            out.push('\n');
        });
    }

    fn interrupt(name: &str) -> String {
        format!("  group interrupt [{name}]\n")
    }

    fn keeps_tests_apart(&self) -> bool {
        true
    }

    fn measure(&mut self, test: &Test, diagram: &str, oversized: &mut [Oversized; 2]) -> Result<(), EmitError> {
        let [too_wordy, too_large] = oversized;
        if is_surely_small(diagram) {
            return Ok(());
        }
        let mut height = MARGIN;
        let mut width = 0;
        let mut longest_message = 0;
        for line in diagram.lines().map(str::trim_start) {
            let word = line.split(' ').next().unwrap_or_default();
            let is_message = word.starts_with(['A', 'S']);
            height += match word {
                _ if is_message => MESSAGE,
                "note" => NOTE,
                "break" | "group" | "else" | "end" => FRAME,
                _ => 0,
            };
            // Counting costs more than writing, and a short line is within both limits.
            if line.len() * CHARACTER + MARGIN > MAX_PIXELS {
                let length = line.encode_utf16().count();
                // An entity is drawn as one character.
                let drawn = length - line.matches("<U+").count() * "U+0000>".len();
                width = width.max(drawn * CHARACTER + MARGIN);
                if is_message {
                    longest_message = longest_message.max(length);
                }
            }
        }
        if longest_message > MAX_MESSAGE {
            too_wordy.add(test);
        } else if height.max(width) > MAX_PIXELS {
            too_large.add(test);
        }
        Ok(())
    }

    fn warnings([too_wordy, too_large]: &[Oversized; 2]) -> Vec<String> {
        let wordy =
            format!("PlantUML draws no diagram with a message of over {} characters", count(MAX_MESSAGE as u64));
        let large = format!("PlantUML cuts a PNG off at {} pixels", count(MAX_PIXELS as u64));
        let warnings = [
            too_wordy.warning(&wordy, "shorten the step or its value, or write mermaid"),
            too_large.warning(&large, "draw with -tsvg, or raise PLANTUML_LIMIT_SIZE"),
        ];
        warnings.into_iter().flatten().collect()
    }

    fn variation_point(variation: &str, variant: &str) -> String {
        format!("  group «VariationPoint» {variation} [«Variant» {variant}]\n")
    }

    fn end(&self) -> &'static str {
        "@enduml\n\n"
    }
}

/// A quick test that most diagrams pass: they have few lines, and none is long.
fn is_surely_small(diagram: &str) -> bool {
    // A line that is too wide holds a whole block.
    const BLOCK: usize = 128;
    let mut lines = 0;
    for block in diagram.as_bytes().chunks(BLOCK) {
        let breaks = block.iter().fold(0u8, |breaks, &byte| breaks + u8::from(byte == b'\n'));
        if breaks == 0 {
            return false;
        }
        lines += usize::from(breaks);
    }
    MARGIN + lines * NOTE <= MAX_PIXELS
}
