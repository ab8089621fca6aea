//! Numbers a flow's statements in order, and makes its extensions and `goto`s follow.

use std::collections::{HashMap, HashSet};

use crate::syntax::{Document, Keyword, Patch, SourceRows};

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
    let old = numbers(source, flow);
    let in_main_count = old.iter().filter(|(row, number)| is_plain(number) || source.scenario(*row) == flow);
    let new = in_main_count.zip(1..).map(|((row, _), count)| (*row, format!("{count}"))).collect();
    let mut renumbering = Renumbering { source, old, new, extension_names: HashSet::new(), patches: Vec::new() };
    let mut waiting = extensions(source, flow);
    while !waiting.is_empty() {
        let ready = waiting.iter().position(|&row| renumbering.can_name(row));
        renumbering.name_extension(waiting.remove(ready.unwrap_or(0)));
    }
    document.patched(&renumbering.finish(flow))
}

fn is_plain(number: &str) -> bool {
    number.bytes().all(|byte| byte.is_ascii_digit())
}

struct Renumbering<'s> {
    source: &'s SourceRows<'s>,
    old: Vec<(usize, &'s str)>,
    /// The new number of each row, as far as it is known.
    new: HashMap<usize, String>,
    extension_names: HashSet<String>,
    patches: Vec<Patch>,
}

impl Renumbering<'_> {
    fn extended_by(&self, extension: usize) -> Vec<usize> {
        members(self.source, &self.old, &extension_name(self.source, extension).anchor)
    }

    /// An extension of an extension's statement can be named only after that one.
    fn can_name(&self, extension: usize) -> bool {
        self.extended_by(extension).iter().all(|member| self.new.contains_key(member))
    }

    /// Names it after its statements' new numbers, and numbers its own statements after it.
    fn name_extension(&mut self, extension: usize) {
        let ExtensionName { anchor: old_anchor, mut letter } = extension_name(self.source, extension);
        let extended: Vec<_> = self.extended_by(extension).iter().filter_map(|member| self.new.get(member)).collect();
        let anchor = match (extended.first(), extended.last()) {
            (Some(first), Some(last)) if old_anchor.contains('-') => format!("{first}-{last}"),
            (Some(only), _) if old_anchor != "*" => only.to_string(),
            _ => old_anchor.clone(),
        };
        // Two ranges can shrink to the same one.
        while !self.extension_names.insert(format!("{anchor}{letter}")) && anchor != old_anchor {
            letter.push('a');
        }
        if anchor != old_anchor {
            self.patches.push((self.source.slots(extension)[0].span, format!("{anchor}{letter}")));
        }
        let extent = self.source.extent(extension);
        let own = self.old.iter().filter(|(row, number)| extent.contains(row) && !is_plain(number));
        for (&(row, number), count) in own.zip(1..) {
            // No extension can name a number with a dash, so one without a dash keeps its form.
            let is_kept = anchor.contains('-') && !number.contains('-') && number != NEW_INNER;
            self.new.insert(row, if is_kept { number.into() } else { format!("{anchor}{letter}{count}") });
        }
    }

    /// Adds the patches for the numbers that have changed, and for each `goto` to one.
    fn finish(self, flow: usize) -> Vec<Patch> {
        let Renumbering { source, old, new, mut patches, .. } = self;
        let mut changed: HashMap<&str, &String> = HashMap::new();
        for (row, old) in old.iter().rev().filter(|(row, old)| new[row] != *old) {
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
        patches
    }
}
