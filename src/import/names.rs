//! Any foreign text, made into a name or a text that the language reads back as one.

use heck::ToUpperCamelCase;
use rustc_hash::FxHashMap;

use crate::base::names::FreshNames;
use crate::syntax::{is_unfit_for_actor, is_unfit_for_identifier, name_key, tidy_name};

/// One line, in which nothing starts a comment.
pub(super) fn text(raw: &str) -> String {
    let unseen = |c: char| {
        c.is_control() || matches!(c, '\u{feff}' | '\u{200b}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    // Without its first character, the code of a terminal's colour would be left as text.
    let raw = if raw.contains('\u{1b}') { &anstream::adapter::strip_str(raw).to_string() } else { raw };
    // A comment starts at `//` after a space or at the start, so the second slash becomes one that only looks like it.
    format!(" {}", tidy_name(&raw.replace(unseen, " "))).replace(" //", " /\u{2215}")[1..].to_string()
}

/// As [`text`], without a colon, and `fallback` if nothing is left.
pub(super) fn name(raw: &str, fallback: &str) -> String {
    let name = text(&raw.trim_matches([':', ' ']).replace(": ", " - ").replace(':', " "));
    if name.is_empty() { fallback.into() } else { name }
}

/// A requirement's ID, or one half of `Class.operation`.
pub(super) fn token(raw: &str) -> String {
    let words = text(&raw.replace([',', ':'], " "));
    if words.is_empty() { "unnamed".into() } else { words.replace(' ', "_") }
}

pub(super) fn is_identifier(word: &str) -> bool {
    word.starts_with(|c| c == '_' || unicode_ident::is_xid_start(c)) && word.chars().all(unicode_ident::is_xid_continue)
}

/// The text itself if it is an identifier, else its words with underscores between.
pub(super) fn identifier(raw: &str) -> String {
    let raw = tidy_name(raw);
    let words = raw.split(|c| !unicode_ident::is_xid_continue(c)).filter(|word| !word.is_empty());
    match words.collect::<Vec<_>>().join("_") {
        joined if joined.is_empty() => "unnamed".into(),
        joined if is_unfit_for_identifier(&joined) => joined + "_",
        joined if is_identifier(&joined) => joined,
        joined => format!("_{joined}"),
    }
}

pub(super) fn type_name(raw: &str) -> String {
    let is_ready = is_identifier(raw) && !raw.starts_with(char::is_lowercase);
    identifier(&if is_ready { raw.into() } else { raw.to_upper_camel_case() })
}

/// A value of a pool.
pub(super) fn quoted(raw: &str) -> String {
    let line = raw.replace(|c: char| c.is_control(), " ");
    match (line.contains('"'), line.contains('\'')) {
        (true, false) => format!("'{line}'"),
        _ => format!("\"{}\"", line.replace('"', "”")),
    }
}

/// A remark with a capital and a full stop.
pub(super) fn sentence(remark: &str) -> String {
    let mut rest = remark.chars();
    rest.next().into_iter().flat_map(char::to_uppercase).chain(rest).chain(['.']).collect()
}

/// Names of one kind, none of which is given to two things.
pub(crate) struct Names {
    fresh: FreshNames,
    /// By the kind of thing, and what the input calls it.
    given: FxHashMap<(&'static str, String), String>,
}

impl Default for Names {
    fn default() -> Self {
        Names { fresh: FreshNames::compared_by(name_key), given: FxHashMap::default() }
    }
}

impl Names {
    /// `wanted`, or that with the first number that makes it new.
    pub(crate) fn fresh(&mut self, wanted: &str, separator: &str) -> String {
        self.fresh.fresh(wanted, separator)
    }

    /// Keeps a name for a use of its own.
    pub(crate) fn reserve(&mut self, name: &str) {
        self.fresh.reserve(name);
    }

    /// The identifier of the thing of this `kind` that is called `raw`: the same each time, and no other thing's.
    pub(crate) fn identifier(&mut self, kind: &'static str, raw: &str) -> String {
        self.remembered(kind, raw, &identifier(raw), "_")
    }

    pub(crate) fn actor(&mut self, raw: &str) -> String {
        // `1. Clerk` would be a numbered statement, and `Clerk as Admin` an actor with a class.
        let mut wanted = name(raw, "User");
        if wanted.starts_with(|c: char| c.is_ascii_digit() || c == '*') {
            wanted = wanted.replacen('.', "_", 1);
        }
        let mut words: Vec<_> = wanted.split(' ').map(String::from).collect();
        if let [.., word, _] = &mut words[..]
            && word.eq_ignore_ascii_case("as")
        {
            *word = format!("({word})");
        }
        if is_unfit_for_actor(&words[0]) && (words.len() == 1 || words[1].eq_ignore_ascii_case("to")) {
            words.insert(0, "Other".into());
        }
        self.remembered("actor", raw, &words.join(" "), " ")
    }

    fn remembered(&mut self, kind: &'static str, raw: &str, wanted: &str, separator: &str) -> String {
        self.given.entry((kind, raw.into())).or_insert_with(|| self.fresh.fresh(wanted, separator)).clone()
    }
}
