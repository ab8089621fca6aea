//! Changing one part of a row. The change must read back as that part, so no value can become other code or a comment.

use super::names::Names;
use super::{At, EditError, Edited, inputs, numbering, patch};
use crate::base::diagnostic::Span;
use crate::syntax::{Document, Keyword, Patch, Row, Slot, Slots, SourceRows};

/// The name of a heading's one part.
pub(super) fn heading_slot(heading: Keyword) -> &'static str {
    if heading.info().slots == Slots::ColonCondition { "condition" } else { "text" }
}

/// Whether a part is left out, with what leads to it, when it is empty.
pub(super) fn is_optional(row: &Row, field: &str) -> bool {
    matches!(
        field,
        "weight" | "guard" | "title" | "initial" | "class" | "source" | "after" | "takes" | "inputs" | "every"
    ) || row.is(Keyword::Else)
}

pub(super) fn set(
    document: &Document,
    source: &SourceRows,
    at: At,
    field: &str,
    value: &str,
) -> Result<Edited, EditError> {
    let (file, index) = at;
    let row = &source.rows[index];
    let mut value = value.replace(char::is_control, " ").trim().to_string();
    if row.is_flow()
        && let Some(heading) = Keyword::headings().find(|heading| heading.spelling() == field)
    {
        return set_heading(document, source, at, heading, &value);
    }
    let slot = source.slots(index).into_iter().find(|slot| slot.name == field).ok_or(EditError::NoSuchSlot)?;
    let moves_extension = row.is(Keyword::Extension) && field == "name";
    if moves_extension {
        let old = numbering::extension_name(source, index);
        value +=
            &if old.anchor == value { old.letter } else { numbering::free_letter(source, source.root(index), &value) };
    } else if field == "source" && !value.is_empty() {
        value = format!("\"{value}\"");
    }
    let with_lead = Span { start: slot.from, ..slot.span };
    let mut patches = if value.is_empty() && is_optional(row, field) {
        vec![(with_lead, String::new())]
    } else if slot.led && !slot.span.range().is_empty() {
        vec![(slot.span, value.clone())]
    } else {
        vec![(with_lead, format!("{}{value}", slot.lead))]
    };
    if field == "every" && slot.led == value.is_empty() {
        patches = vec![other_way_to_come(source, index, slot, &value)];
    }
    if matches!(field, "name" | "target") && !moves_extension {
        let names = Names::new(document);
        let declared = names.mentions.iter().find(|mention| mention.declares && mention.span == slot.span);
        match declared.map(|declared| names.rename(declared, &value)) {
            Some(Ok(renamed)) => patches = renamed,
            // A new object may also go to a variable that exists, or to an attribute.
            Some(Err(refusal)) if field == "name" => return Err(refusal),
            _ => {}
        }
    }
    if row.slot_layout() == Some(Slots::Inclusion)
        && field == "name"
        && let Some(given) = inputs::for_other_use_case(document, slot.span, &value)
    {
        let rest = Span { start: slot.span.end, ..row.span };
        patches.push((rest, if given.is_empty() { given } else { format!(": {given}") }));
    }
    let mut patched = document.patched(&patches);
    check_reads_back(&patched, at, source.rows.len(), field, &value)?;
    let holds_keyword = matches!(field, "jump" | "how" | "line");
    if !holds_keyword && patched.files[file as usize].roles[index].kind != row.kind {
        return Err(EditError::ChangesKind(value));
    }
    if moves_extension {
        patched = numbering::renumber(&patched, file, source.root(index));
    }
    Ok(patched.into())
}

/// A chance is no time, so an interrupt that gains or loses its `every` gets a new weight too.
fn other_way_to_come(source: &SourceRows, index: usize, every: Slot, value: &str) -> Patch {
    let weight = source.slots(index).into_iter().find(|slot| slot.name == "weight").unwrap_or(every);
    let text = if value.is_empty() { " 1%".into() } else { format!(" {value} 8h") };
    (Span { start: every.from, ..weight.span }, text)
}

/// Checks that the file has so many rows, and that this row's field has this value.
fn check_reads_back(
    patched: &Document,
    (file, row): At,
    rows: usize,
    field: &str,
    value: &str,
) -> Result<(), EditError> {
    let has_all_rows = patched.files.get(file as usize).is_some_and(|file| file.roles.len() == rows);
    if has_all_rows && SourceRows::new(patched, file).value(row, field) == value {
        return Ok(());
    }
    Err(match ["//", ":", "="].into_iter().find(|sign| value.contains(sign)) {
        Some("//") => EditError::StartsComment,
        Some(sign) => EditError::HoldsSign(sign),
        None if value.is_empty() => EditError::Empty,
        None => EditError::UnfitValue(value.into()),
    })
}

/// A heading's line exists only while it says something.
fn set_heading(
    document: &Document,
    source: &SourceRows,
    (file, flow): At,
    heading: Keyword,
    value: &str,
) -> Result<Edited, EditError> {
    let rows = &source.rows;
    let field = heading_slot(heading);
    match source.children(flow).find(|&row| rows[row].is(heading)) {
        Some(row) if value.is_empty() => {
            let patched = document.patched(&[patch::without(source, row)]);
            Ok(patch::settle(document, patched, file, 0..0).into())
        }
        Some(row) => set(document, source, (file, row), field, value),
        None if value.is_empty() => Ok(document.clone().into()),
        None => {
            let is_earlier = |&row: &usize| {
                Keyword::headings().take_while(|&other| other != heading).any(|other| rows[row].is(other))
            };
            let after = source.children(flow).take_while(is_earlier).last().unwrap_or(flow);
            // A blank line sets the first field apart from the statements.
            let is_first = !source.children(flow).any(|row| rows[row].is_field());
            let is_tight =
                rows.get(flow + 1).is_some_and(|next| next.line == rows[flow].line + 1 && next.is_statement());
            let line = format!("  {}: {value}{}", heading.spelling(), if is_first && is_tight { "\n" } else { "" });
            let patched = document.patched(&[patch::after(source, file, Some(after), &line)]);
            check_reads_back(&patched, (file, after + 1), rows.len() + 1, field, value)?;
            Ok(patched.into())
        }
    }
}
