//! Mermaid: Markdown with a diagram for each test. A `.mmd` file can hold only one, so there the tests share it.

use std::path::PathBuf;

use super::{Diagrams, Notation, Oversized, lifelines};
use crate::base::display::count;
use crate::emit::catalog::Cast;
use crate::emit::wording::{self, one_line};
use crate::emit::{EmitError, Emitter, Output};
use crate::suite::{Header, Test};

/// Mermaid's default `maxTextSize`, in UTF-16 units. For a longer diagram it draws only an error.
const MAX_TEXT: usize = 50_000;
const FENCE: &str = "```mermaid\n";

struct Mermaid {
    /// The `.mmd` file, and the length of its one diagram so far.
    shared: Option<(PathBuf, usize)>,
    too_long: Oversized,
}

pub fn open(header: &Header, mut out: Output) -> Result<Box<dyn Emitter>, EmitError> {
    let cast = Cast::new(&header.catalog);
    let single = out.path().filter(|path| path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("mmd")));
    let top = match single {
        None => format!("# {}\n\n{}\n", prose(&header.model.name), prose(&wording::provenance(header))),
        Some(_) => opening(&cast.names.iter().map(String::as_str).enumerate().collect::<Vec<_>>()),
    };
    let notation = Mermaid { shared: single.map(|path| (path.into(), length(&top))), too_long: Oversized::default() };
    out.put(top)?;
    Ok(Box::new(Diagrams { notation, cast, out }))
}

impl Notation for Mermaid {
    const ARROWS: [&str; 2] = ["->>", "-->>"];

    fn entity(c: char) -> String {
        format!("#{};", c as u32)
    }

    fn begin(&mut self, test: &Test, actors: &[(usize, &str)]) -> String {
        let facts = wording::facts(test);
        if self.shared.is_none() {
            format!("\n## {}\n\n{}\n\n{FENCE}{}", prose(&test.id), prose(&facts), opening(actors))
        } else {
            format!("\n  note over A0,S: {}\n", Self::escape(&format!("{}, {facts}", test.id)))
        }
    }

    fn measure(&mut self, test: &Test, diagram: &str) -> Result<(), EmitError> {
        let Some((path, so_far)) = &mut self.shared else {
            if diagram.len() > MAX_TEXT && diagram.split_once(FENCE).is_some_and(|(_, code)| length(code) > MAX_TEXT) {
                self.too_long.add(test);
            }
            return Ok(());
        };
        *so_far += length(diagram);
        if *so_far > MAX_TEXT {
            let reason = format!(
                "the tests share one diagram, and {}, which it passes at {}; write a .md file, which has a diagram for each test",
                limit(),
                one_line(&test.id)
            );
            return Err(EmitError::Refused { path: path.clone(), reason });
        }
        Ok(())
    }

    fn warnings(&self) -> Vec<String> {
        Vec::from_iter(self.too_long.warning(&limit(), "raise `maxTextSize` in its configuration"))
    }

    fn variation_point(variation: &str, variant: &str) -> String {
        format!("  alt «VariationPoint» {variation}<br>«Variant» {variant}\n")
    }

    fn end(&self) -> &'static str {
        if self.shared.is_none() { "```\n" } else { "" }
    }
}

fn length(text: &str) -> usize {
    text.encode_utf16().count()
}

fn limit() -> String {
    format!("Mermaid draws no diagram of over {} characters", count(MAX_TEXT as u64))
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
