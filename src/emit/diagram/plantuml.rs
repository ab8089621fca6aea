//! PlantUML: one file with a diagram for each test, which is rendered to a picture named by the test's id.

use super::{Diagrams, Notation, lifelines};
use crate::emit::catalog::Cast;
use crate::emit::{Emitter, Output, wording};
use crate::suite::{Header, Test};

struct Plantuml;

pub fn open(header: &Header, out: Output) -> Box<dyn Emitter> {
    Box::new(Diagrams { notation: Plantuml, cast: Cast::new(&header.catalog), out })
}

impl Notation for Plantuml {
    const ARROWS: [&str; 2] = ["->", "-->"];

    fn entity(c: char) -> String {
        format!("<U+{:04X}>", c as u32)
    }

    fn begin(&mut self, test: &Test, actors: &[(usize, &str)]) -> String {
        let picture = test.id.replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "_");
        let title = Self::escape(&format!("{}, {}", test.id, wording::facts(test)));
        let declare = |actor, name: &str| format!("  actor \"{}\" as A{actor}\n", Self::escape(name));
        let lifelines = lifelines(actors, "  participant System as S\n", declare);
        format!("@startuml {picture}\n  title {title}\n  hide footbox\n{lifelines}")
    }

    fn variation_point(variation: &str, variant: &str) -> String {
        format!("  group «VariationPoint» {variation} [«Variant» {variant}]\n")
    }

    fn end(&self) -> &'static str {
        "@enduml\n\n"
    }
}
