//! Mermaid: Markdown with a diagram for each test. A `.mmd` file can hold only one, so there the tests share it.

use std::path::PathBuf;

use super::{Notation, diagrams, push_code, push_lifelines, title};
use crate::base::display::{count, push_whole};
use crate::emit::cast::Party;
use crate::emit::catalog::Actors;
use crate::emit::wording::{self, Time, one_line, written};
use crate::emit::{EmitError, Emitter, Options, Output, Oversized};
use crate::suite::{Header, Test};

/// Mermaid's default `maxTextSize`, in UTF-16 units. For a longer diagram it draws only an error.
const MAX_TEXT: usize = 50_000;
const FENCE: &str = "```mermaid\n";

#[derive(Clone)]
struct Mermaid {
    shared: Option<SharedDiagram>,
}

/// The one diagram of a `.mmd` file.
#[derive(Clone)]
struct SharedDiagram {
    path: PathBuf,
    length: usize,
}

pub(crate) fn open(header: &Header, mut out: Output, _: &Options) -> Result<Box<dyn Emitter>, EmitError> {
    let actors = Actors::new(&header.catalog);
    let single = out.path().filter(|path| path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("mmd")));
    let top = match single {
        None => format!("# {}\n\n{}\n", prose(&header.model.name), prose(&wording::provenance(header))),
        Some(_) => {
            let parties = (0..).map(|actor| Party { actor, lane: None });
            written(|out| push_opening(out, &Vec::from_iter(parties.zip(actors.names.iter().cloned()))))
        }
    };
    let shared = single.map(|path| SharedDiagram { path: path.into(), length: length(&top) });
    out.put(top)?;
    Ok(diagrams(Mermaid { shared }, actors, out))
}

impl Notation for Mermaid {
    const STIMULUS_ARROW: &str = "->>";
    const OBSERVATION_ARROW: &str = "-->>";

    fn push_entity(out: &mut String, c: u8) {
        out.push('#');
        push_whole(out, c.into(), 0, ' ');
        out.push(';');
    }

    fn begin(&self, out: &mut String, test: &Test, present: &[(Party, String)]) {
        if self.shared.is_none() {
            out.extend(["\n## ", &prose(&test.id), "\n\n", &prose(&wording::facts(test)), "\n\n", FENCE]);
            push_opening(out, present);
        } else {
            // The opening has no lanes. Mermaid takes a lifeline that is declared again for the same.
            for (party, name) in present.iter().filter(|(party, _)| party.lane.is_some()) {
                push_actor(out, *party, name);
            }
            // A note does not grow with its text, and a test's time would push the id out of the picture.
            let separator = if Time::of_test(test).is_some() { "<br>" } else { ", " };
            out.extend(["\n  note over A0,S: ", &Self::escape(&title(test)).replace(", ", separator), "\n"]);
        }
    }

    fn interrupt(name: &str) -> String {
        format!("  rect rgba(230, 159, 0, 0.15)\n  note over S: interrupt {name}\n")
    }

    fn keeps_tests_apart(&self) -> bool {
        self.shared.is_none()
    }

    fn measure(&mut self, test: &Test, diagram: &str, [too_long, _]: &mut [Oversized; 2]) -> Result<(), EmitError> {
        let Some(shared) = &mut self.shared else {
            if diagram.len() > MAX_TEXT && diagram.split_once(FENCE).is_some_and(|(_, code)| length(code) > MAX_TEXT) {
                too_long.add(test);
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

    fn warnings([too_long, _]: &[Oversized; 2]) -> Vec<String> {
        Vec::from_iter(too_long.warning(&limit(), "raise `maxTextSize` in its configuration"))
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

fn push_opening(out: &mut String, present: &[(Party, String)]) {
    out.push_str("sequenceDiagram\n");
    push_lifelines(out, present, "  participant S as System\n", push_actor);
}

fn push_actor(out: &mut String, party: Party, name: &str) {
    out.push_str("  actor ");
    push_code(out, party);
    out.push_str(" as ");
    Mermaid::push_escaped(out, name);
    out.push('\n');
}

/// Text in Markdown, where a backslash makes any punctuation literal.
fn prose(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for c in one_line(text).chars() {
        if c.is_ascii_punctuation() && !",.-%=".contains(c) {
            escaped.push('\\');
        }
        escaped.push(c);
    }
    escaped
}
