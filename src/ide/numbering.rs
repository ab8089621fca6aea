//! Numbers a flow's statements in order, and makes its extensions and `goto`s follow.

use std::collections::{HashMap, HashSet};

use super::patch::{self, Patch};
use crate::syntax::{Document, SourceRows};

/// The numbers of a statement that has just been given one, in the main scenario and in an extension.
pub const NEW: &str = "0000";
pub const NEW_INNER: &str = "0new0";

/// An extension's name as its statements, such as `3-6`, and its letter.
pub fn extension_name(outline: &SourceRows, row: usize) -> (String, String) {
    let name = outline.value(row, "name").trim_end_matches('.').to_ascii_lowercase().replace('–', "-");
    let (anchor, letter) = name.split_at(name.trim_end_matches(|c: char| c.is_ascii_alphabetic()).len());
    (anchor.into(), letter.into())
}

pub fn extensions(outline: &SourceRows, flow: usize) -> Vec<usize> {
    outline.children(flow).filter(|&row| outline.rows[row].keyword == "extension").collect()
}

/// The first letter that no other extension of these statements has.
pub fn free_letter(outline: &SourceRows, flow: usize, anchor: &str) -> String {
    let names: Vec<_> = extensions(outline, flow).into_iter().map(|row| extension_name(outline, row)).collect();
    let mut letters = (1..).flat_map(|times| ('a'..='z').map(move |letter| letter.to_string().repeat(times)));
    letters.find(|letter| !names.contains(&(anchor.into(), letter.clone()))).unwrap_or_default()
}

/// Each numbered row of a flow, with its number.
pub fn numbers<'o>(outline: &'o SourceRows, flow: usize) -> Vec<(usize, &'o str)> {
    outline.extent(flow).filter_map(|row| Some((row, outline.rows[row].number.as_ref()?.text.as_str()))).collect()
}

/// The rows that an extension applies to.
pub fn members(outline: &SourceRows, numbers: &[(usize, &str)], anchor: &str) -> Vec<usize> {
    let row_of = |wanted: &str| numbers.iter().find(|(_, number)| *number == wanted).map(|(row, _)| *row);
    let inside = |(row, number): &&(usize, &str)| match anchor.split_once('-') {
        None if anchor == "*" => outline.rows[outline.scenario(*row)].is_flow(),
        None => *number == anchor,
        Some((from, to)) => match [from, to, *number].map(str::parse::<u64>) {
            [Ok(from), Ok(to), Ok(number)] => (from..=to).contains(&number),
            _ => row_of(from).zip(row_of(to)).is_some_and(|(from, to)| (from..=to).contains(row)),
        },
    };
    numbers.iter().filter(inside).map(|(row, _)| *row).collect()
}

/// The number or the state that a `goto` names.
pub fn target(outline: &SourceRows, row: usize) -> Option<String> {
    let text = outline.slice(outline.rows[row].span).split_once(char::is_whitespace)?.1;
    (outline.rows[row].keyword == "goto").then(|| text.trim().trim_end_matches('.').to_lowercase())
}

/// The old numbers are still on their lines, and tell which statement is which.
pub fn renumber(document: &Document, file: u32, flow: usize) -> Document {
    let outline = &SourceRows::new(document, file);
    let numbers = numbers(outline, flow);
    let is_plain = |number: &str| number.bytes().all(|byte| byte.is_ascii_digit());
    let plain = numbers.iter().filter(|(row, number)| is_plain(number) || outline.scenario(*row) == flow);
    let mut new: HashMap<usize, String> = plain.zip(1..).map(|((row, _), count)| (*row, format!("{count}"))).collect();
    let (mut patches, mut names): (Vec<Patch>, _) = (vec![], HashSet::new());
    let mut waiting = extensions(outline, flow);
    // An extension of an extension's statement can be named only after that one.
    while !waiting.is_empty() {
        let applies = |row: usize| members(outline, &numbers, &extension_name(outline, row).0);
        let ready = waiting.iter().position(|&row| applies(row).iter().all(|member| new.contains_key(member)));
        let row = waiting.remove(ready.unwrap_or(0));
        let (old, mut letter) = extension_name(outline, row);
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
            patches.push((outline.slots(row)[0].span, format!("{anchor}{letter}")));
        }
        let own = numbers.iter().filter(|(inner, number)| outline.extent(row).contains(inner) && !is_plain(number));
        for (&(inner, number), count) in own.zip(1..) {
            // No extension can name a number with a dash, so one without a dash keeps its form.
            let kept = anchor.contains('-') && !number.contains('-') && number != NEW_INNER;
            new.insert(inner, if kept { number.into() } else { format!("{anchor}{letter}{count}") });
        }
    }
    let mut changed: HashMap<&str, &String> = HashMap::new();
    for (row, old) in numbers.iter().rev().filter(|(row, old)| new[row] != *old) {
        changed.insert(old, &new[row]);
        patches.extend(outline.rows[*row].number.as_ref().map(|number| (number.span, new[row].clone())));
    }
    for row in outline.extent(flow) {
        if let Some(number) = target(outline, row).and_then(|old| changed.get(old.as_str())) {
            patches.push((outline.rows[row].span, format!("goto {number}")));
        }
    }
    patch::apply(document, patches)
}
