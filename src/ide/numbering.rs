//! Numbers a flow's statements in order, and makes its extensions and `goto`s follow.

use std::collections::{HashMap, HashSet};

use crate::syntax::{Document, Keyword, SourceRows};

/// The numbers of a statement that has just been given one, in the main scenario and in an extension.
pub(super) const NEW: &str = "0000";
pub(super) const NEW_INNER: &str = "0new0";

/// The two parts of a name such as `3-6a`.
pub(super) struct ExtensionName {
    /// The statements that it applies to.
    pub anchor: String,
    pub letter: String,
}

pub(super) fn extension_name(source: &SourceRows, row: usize) -> ExtensionName {
    let name = source.value(row, "name").trim_end_matches('.').to_ascii_lowercase().replace('–', "-");
    let (anchor, letter) = name.split_at(name.trim_end_matches(|c: char| c.is_ascii_alphabetic()).len());
    ExtensionName { anchor: anchor.into(), letter: letter.into() }
}

pub(super) fn extensions(source: &SourceRows, flow: usize) -> Vec<usize> {
    source.children(flow).filter(|&row| source.rows[row].is(Keyword::Extension)).collect()
}

/// The first letter that no other extension of these statements has.
pub(super) fn free_letter(source: &SourceRows, flow: usize, anchor: &str) -> String {
    let names: Vec<_> = extensions(source, flow).into_iter().map(|row| extension_name(source, row)).collect();
    let mut letters = (1..).flat_map(|times| ('a'..='z').map(move |letter| letter.to_string().repeat(times)));
    letters.find(|letter| !names.iter().any(|name| name.anchor == anchor && name.letter == *letter)).unwrap_or_default()
}

/// Each numbered row of a flow, with its number.
pub(super) fn numbers<'o>(source: &'o SourceRows, flow: usize) -> Vec<(usize, &'o str)> {
    source.extent(flow).filter_map(|row| Some((row, source.rows[row].number.as_ref()?.text.as_str()))).collect()
}

/// The rows that an extension applies to.
pub(super) fn members(source: &SourceRows, numbers: &[(usize, &str)], anchor: &str) -> Vec<usize> {
    let row_of = |wanted: &str| numbers.iter().find(|(_, number)| *number == wanted).map(|(row, _)| *row);
    let inside = |(row, number): &&(usize, &str)| match anchor.split_once('-') {
        None if anchor == "*" => source.rows[source.scenario(*row)].is_flow(),
        None => *number == anchor,
        Some((from, to)) => match [from, to, *number].map(str::parse::<u64>) {
            [Ok(from), Ok(to), Ok(number)] => (from..=to).contains(&number),
            _ => matches!((row_of(from), row_of(to)), (Some(from), Some(to)) if (from..=to).contains(row)),
        },
    };
    numbers.iter().filter(inside).map(|(row, _)| *row).collect()
}

/// The number or the state that a `goto` names.
pub(super) fn target(source: &SourceRows, row: usize) -> Option<String> {
    if !source.rows[row].is(Keyword::Goto) {
        return None;
    }
    let (_, target) = source.slice(source.rows[row].span).split_once(char::is_whitespace)?;
    Some(target.trim().trim_end_matches('.').to_lowercase())
}

/// The old numbers are still on their lines, and tell which statement is which.
pub(super) fn renumber(document: &Document, file: u32, flow: usize) -> Document {
    let source = &SourceRows::new(document, file);
    let numbers = numbers(source, flow);
    let is_plain = |number: &str| number.bytes().all(|byte| byte.is_ascii_digit());
    let plain = numbers.iter().filter(|(row, number)| is_plain(number) || source.scenario(*row) == flow);
    let mut new: HashMap<usize, String> = plain.zip(1..).map(|((row, _), count)| (*row, format!("{count}"))).collect();
    let mut patches = Vec::new();
    let mut names = HashSet::new();
    let mut waiting = extensions(source, flow);
    // An extension of an extension's statement can be named only after that one.
    while !waiting.is_empty() {
        let applies = |row: usize| members(source, &numbers, &extension_name(source, row).anchor);
        let ready = waiting.iter().position(|&row| applies(row).iter().all(|member| new.contains_key(member)));
        let row = waiting.remove(ready.unwrap_or(0));
        let ExtensionName { anchor: old, mut letter } = extension_name(source, row);
        let now: Vec<_> = applies(row).iter().filter_map(|member| new.get(member)).collect();
        let anchor = match (now.first(), now.last()) {
            (Some(first), Some(last)) if old.contains('-') => format!("{first}-{last}"),
            (Some(only), _) if old != "*" => only.to_string(),
            _ => old.clone(),
        };
        // Two ranges can shrink to the same one.
        while !names.insert(format!("{anchor}{letter}")) && anchor != old {
            letter.push('a');
        }
        if anchor != old {
            patches.push((source.slots(row)[0].span, format!("{anchor}{letter}")));
        }
        let own = numbers.iter().filter(|(inner, number)| source.extent(row).contains(inner) && !is_plain(number));
        for (&(inner, number), count) in own.zip(1..) {
            // No extension can name a number with a dash, so one without a dash keeps its form.
            let kept = anchor.contains('-') && !number.contains('-') && number != NEW_INNER;
            new.insert(inner, if kept { number.into() } else { format!("{anchor}{letter}{count}") });
        }
    }
    let mut changed: HashMap<&str, &String> = HashMap::new();
    for (row, old) in numbers.iter().rev().filter(|(row, old)| new[row] != *old) {
        changed.insert(old, &new[row]);
        if let Some(number) = &source.rows[*row].number {
            patches.push((number.span, new[row].clone()));
        }
    }
    for row in source.extent(flow) {
        if let Some(number) = target(source, row).and_then(|old| changed.get(old.as_str())) {
            patches.push((source.rows[row].span, format!("goto {number}")));
        }
    }
    document.patched(&patches)
}
