//! PlantUML: one file with a diagram for each test, which is rendered to a picture named by the test's id.

use super::{Diagrams, Notation, Oversized, lifelines};
use crate::base::display::count;
use crate::emit::catalog::Actors;
use crate::emit::{EmitError, Emitter, Options, Output, wording};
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

#[derive(Default)]
struct Plantuml {
    too_wordy: Oversized,
    too_large: Oversized,
}

pub(crate) fn open(header: &Header, out: Output, _: &Options) -> Result<Box<dyn Emitter>, EmitError> {
    Ok(Box::new(Diagrams { notation: Plantuml::default(), actors: Actors::new(&header.catalog), out }))
}

impl Notation for Plantuml {
    const STIMULUS_ARROW: &str = "->";
    const OBSERVATION_ARROW: &str = "-->";

    fn entity(c: char) -> String {
        format!("<U+{:04X}>", c as u32)
    }

    fn begin(&mut self, test: &Test, present: &[(usize, &str)]) -> String {
        let picture = test.id.replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "_");
        let title = Self::escape(&format!("{}, {}", test.id, wording::facts(test)));
        let declare = |actor, name: &str| format!("  actor \"{}\" as A{actor}\n", Self::escape(name));
        let lifelines = lifelines(present, "  participant System as S\n", declare);
        format!("@startuml {picture}\n  title {title}\n  hide footbox\n{lifelines}")
    }

    fn measure(&mut self, test: &Test, diagram: &str) -> Result<(), EmitError> {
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
            self.too_wordy.add(test);
        } else if height.max(width) > MAX_PIXELS {
            self.too_large.add(test);
        }
        Ok(())
    }

    fn warnings(&self) -> Vec<String> {
        let wordy =
            format!("PlantUML draws no diagram with a message of over {} characters", count(MAX_MESSAGE as u64));
        let large = format!("PlantUML cuts a PNG off at {} pixels", count(MAX_PIXELS as u64));
        let warnings = [
            self.too_wordy.warning(&wordy, "shorten the step or its value, or write mermaid"),
            self.too_large.warning(&large, "draw with -tsvg, or raise PLANTUML_LIMIT_SIZE"),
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
