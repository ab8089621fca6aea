//! Changing one part of a row. The change must read back as that part, so no value can become other code or a comment.

use super::names::Names;
use super::{At, Edited, numbering, patch};
use crate::base::diagnostic::Span;
use crate::syntax::{Document, SourceRows};

/// The lines at the head of a use case, in their order, with the part that each holds.
pub const HEADINGS: [(&str, &str); 4] =
    [("goal", "text"), ("trigger", "text"), ("precondition", "condition"), ("postcondition", "condition")];

/// Whether a part is left out, with what leads to it, when it is empty.
pub fn is_optional(keyword: &str, field: &str) -> bool {
    matches!(field, "weight" | "guard" | "title" | "initial" | "class" | "source" | "after" | "takes")
        || keyword == "else"
}

pub fn set(
    document: &Document,
    outline: &SourceRows,
    (file, row): At,
    field: &str,
    value: &str,
) -> Result<Edited, String> {
    let value = value.replace(char::is_control, " ");
    let (keyword, mut value) = (outline.rows[row].keyword, value.trim().to_string());
    if outline.rows[row].is_flow()
        && let Some(rank) = HEADINGS.iter().position(|(heading, _)| *heading == field)
    {
        return heading(document, outline, (file, row), rank, &value);
    }
    let slot = outline.slots(row).into_iter().find(|slot| slot.name == field).ok_or("that line has no such part")?;
    let renumbers = (keyword, field) == ("extension", "name");
    if renumbers {
        let (anchor, letter) = numbering::extension_name(outline, row);
        value += &if anchor == value { letter } else { numbering::free_letter(outline, outline.root(row), &value) };
    } else if field == "source" && !value.is_empty() {
        value = format!("\"{value}\"");
    }
    let mut patches = match (slot.led, value.is_empty()) {
        (_, true) if is_optional(keyword, field) => vec![(Span { start: slot.from, ..slot.span }, String::new())],
        (true, _) if !slot.span.range().is_empty() => vec![(slot.span, value.clone())],
        _ => vec![(Span { start: slot.from, ..slot.span }, format!("{}{value}", slot.lead))],
    };
    if field == "name" && !renumbers {
        let names = Names::new(document);
        if let Some(declared) = names.mentions.iter().find(|mention| mention.declares && mention.span == slot.span) {
            patches = names.rename(document, declared, &value)?;
        }
    }
    let patched = patch::apply(document, patches);
    let patched = reads_back(patched, (file, row), outline.rows.len(), field, &value)?;
    if !matches!(field, "jump" | "how" | "line") && patched.files[file as usize].roles[row].keyword != keyword {
        return Err(format!("with “{value}” this would be another kind of line"));
    }
    Ok(if renumbers { numbering::renumber(&patched, file, outline.root(row)) } else { patched }.into())
}

fn reads_back(patched: Document, (file, row): At, rows: usize, field: &str, value: &str) -> Result<Document, String> {
    let whole = patched.files.get(file as usize).is_some_and(|file| file.roles.len() == rows);
    if whole && SourceRows::new(&patched, file).value(row, field) == value {
        return Ok(patched);
    }
    Err(match ["//", ":", "="].into_iter().find(|sign| value.contains(sign)) {
        Some("//") => "`//` after a space would start a comment".into(),
        Some(sign) => format!("this cannot hold `{sign}`"),
        None if value.is_empty() => "this cannot be empty".into(),
        None => format!("“{value}” does not fit here"),
    })
}

/// A heading's line exists only while it says something.
fn heading(
    document: &Document,
    outline: &SourceRows,
    (file, flow): At,
    rank: usize,
    value: &str,
) -> Result<Edited, String> {
    let (keyword, field) = HEADINGS[rank];
    let among =
        |headings: &[(&str, &str)], row: usize| headings.iter().any(|(known, _)| *known == outline.rows[row].keyword);
    match outline.children(flow).find(|&row| outline.rows[row].keyword == keyword) {
        Some(row) if value.is_empty() => {
            let patched = patch::apply(document, vec![patch::without(outline, row)]);
            Ok(patch::settle(document, patched, file, 0..0).into())
        }
        Some(row) => set(document, outline, (file, row), field, value),
        None if value.is_empty() => Ok(document.clone().into()),
        None => {
            let after = outline.children(flow).take_while(|&row| among(&HEADINGS[..rank], row)).last().unwrap_or(flow);
            let first = !outline.children(flow).any(|row| outline.rows[row].is_field());
            let tight = outline
                .rows
                .get(flow + 1)
                .is_some_and(|next| next.line == outline.rows[flow].line + 1 && next.is_statement());
            let line = format!("  {keyword}: {value}{}", if first && tight { "\n" } else { "" });
            let patched = patch::apply(document, vec![patch::after(outline, file, Some(after), &line)]);
            reads_back(patched, (file, after + 1), outline.rows.len() + 1, field, value).map(Edited::from)
        }
    }
}
