//! Mermaid: Markdown with a diagram for each test. A `.mmd` file can hold only one, so there the tests share it.

use super::{Diagrams, Notation, lifelines};
use crate::emit::catalog::Cast;
use crate::emit::wording::{self, one_line};
use crate::emit::{EmitError, Emitter, Output};
use crate::suite::{Header, Test};

struct Mermaid {
    markdown: bool,
}

pub fn open(header: &Header, mut out: Output) -> Result<Box<dyn Emitter>, EmitError> {
    let cast = Cast::new(&header.catalog);
    let markdown =
        !out.path().and_then(|path| path.extension()).is_some_and(|ending| ending.eq_ignore_ascii_case("mmd"));
    out.put(match markdown {
        true => format!("# {}\n\n{}\n", prose(&header.model.name), prose(&wording::provenance(header))),
        false => opening(&cast.names.iter().map(String::as_str).enumerate().collect::<Vec<_>>()),
    })?;
    Ok(Box::new(Diagrams { notation: Mermaid { markdown }, cast, out }))
}

impl Notation for Mermaid {
    const ARROWS: [&str; 2] = ["->>", "-->>"];

    fn entity(c: char) -> String {
        format!("#{};", c as u32)
    }

    fn begin(&mut self, test: &Test, actors: &[(usize, &str)]) -> String {
        let facts = wording::facts(test);
        match self.markdown {
            true => format!("\n## {}\n\n{}\n\n```mermaid\n{}", prose(&test.id), prose(&facts), opening(actors)),
            false => format!("\n  note over A0,S: {}\n", Self::escape(&format!("{}, {facts}", test.id))),
        }
    }

    fn variation_point(variation: &str, variant: &str) -> String {
        format!("  alt «VariationPoint» {variation}<br>«Variant» {variant}\n")
    }

    fn end(&self) -> &'static str {
        if self.markdown { "```\n" } else { "" }
    }
}

fn opening(actors: &[(usize, &str)]) -> String {
    let declare = |actor, name: &str| format!("  actor A{actor} as {}\n", Mermaid::escape(name));
    format!("sequenceDiagram\n{}", lifelines(actors, "  participant S as System\n", declare))
}

/// Text in Markdown, where a backslash makes any punctuation literal.
fn prose(text: &str) -> String {
    let is_markup = |c: char| c.is_ascii_punctuation() && !",.-%=".contains(c);
    one_line(text).chars().flat_map(|c| is_markup(c).then_some('\\').into_iter().chain([c])).collect()
}
