//! Mermaid: Markdown with a diagram for each test. A `.mmd` file can hold only one, so there the tests share it.

use std::path::PathBuf;

use super::{Diagrams, Notation, Oversized, lifelines};
use crate::base::display::count;
use crate::emit::catalog::Actors;
use crate::emit::wording::{self, one_line};
use crate::emit::{EmitError, Emitter, Options, Output};
use crate::suite::{Header, Test};

/// Mermaid's default `maxTextSize`, in UTF-16 units. For a longer diagram it draws only an error.
const MAX_TEXT: usize = 50_000;
const FENCE: &str = "```mermaid\n";

struct Mermaid {
    shared: Option<SharedDiagram>,
    too_long: Oversized,
}

/// The one diagram of a `.mmd` file.
struct SharedDiagram {
    path: PathBuf,
    length: usize,
}

pub(crate) fn open(header: &Header, mut out: Output, _: &Options) -> Result<Box<dyn Emitter>, EmitError> {
    let actors = Actors::new(&header.catalog);
    let single = out.path().filter(|path| path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("mmd")));
    let top = match single {
        None => format!("# {}\n\n{}\n", prose(&header.model.name), prose(&wording::provenance(header))),
        Some(_) => opening(&actors.names.iter().map(String::as_str).enumerate().collect::<Vec<_>>()),
    };
    let shared = single.map(|path| SharedDiagram { path: path.into(), length: length(&top) });
    let notation = Mermaid { shared, too_long: Oversized::default() };
    out.put(top)?;
    Ok(Box::new(Diagrams { notation, actors, out }))
}

impl Notation for Mermaid {
    const STIMULUS_ARROW: &str = "->>";
    const OBSERVATION_ARROW: &str = "-->>";

    fn entity(c: char) -> String {
        format!("#{};", c as u32)
    }

    fn begin(&mut self, test: &Test, present: &[(usize, &str)]) -> String {
        let facts = wording::facts(test);
        if self.shared.is_none() {
            format!("\n## {}\n\n{}\n\n{FENCE}{}", prose(&test.id), prose(&facts), opening(present))
        } else {
            format!("\n  note over A0,S: {}\n", Self::escape(&format!("{}, {facts}", test.id)))
        }
    }

    fn measure(&mut self, test: &Test, diagram: &str) -> Result<(), EmitError> {
        let Some(shared) = &mut self.shared else {
            if diagram.len() > MAX_TEXT && diagram.split_once(FENCE).is_some_and(|(_, code)| length(code) > MAX_TEXT) {
                self.too_long.add(test);
            }
            return Ok(());
        };
        shared.length += length(diagram);
        if shared.length > MAX_TEXT {
            let reason = format!(
                "the tests share one diagram, and {}, which it passes at {}; write a .md file, which has a diagram for each test",
                limit(),
                one_line(&test.id)
            );
            return Err(EmitError::Refused { path: shared.path.clone(), reason });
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

fn opening(present: &[(usize, &str)]) -> String {
    let declare = |actor, name: &str| format!("  actor A{actor} as {}\n", Mermaid::escape(name));
    format!("sequenceDiagram\n{}", lifelines(present, "  participant S as System\n", declare))
}

/// Text in Markdown, where a backslash makes any punctuation literal.
fn prose(text: &str) -> String {
    let mut escaped = String::new();
    for c in one_line(text).chars() {
        if c.is_ascii_punctuation() && !",.-%=".contains(c) {
            escaped.push('\\');
        }
        escaped.push(c);
    }
    escaped
}
