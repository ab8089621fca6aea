//! What kind of wrong answer ended a test, in words that are the same for each test which meets that fault.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::base::display::{is_disruptive, list, spell_out};
use crate::suite::{Catalog, Step};

/// The characters of a text that are searched, and of a cause that are kept.
const SEARCHED: usize = 1000;
const KEPT: usize = 120;
/// What stands for a value that varies from test to test.
const BLANK: char = '…';
/// The words after which three digits are the status of a response.
const BEFORE_STATUS: [&str; 6] = ["status", "http", "response", "answers", "code", "error"];

/// What the judge found.
#[derive(Debug)]
pub(super) struct Finding {
    pub wrong: Wrong,
    pub contrast: Contrast,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Contrast {
    pub expected: String,
    pub seen: String,
}

#[derive(Debug)]
pub(super) enum Wrong {
    Silence,
    /// What is no allowed step: its text, and the names of its values.
    Answer(String, Vec<String>),
    /// An allowed step, with these values wrong.
    Values(Vec<String>),
    Late,
    Early,
}

/// The cause of a test that came to these steps. Without a finding, the first line of its `message` tells.
pub(super) fn cause(wrong: Option<&Wrong>, message: &str, steps: &[&Step], catalog: &Catalog) -> String {
    let is_of_model = |text: &str| catalog.steps.iter().any(|step| step.text == text);
    let general = |text: &str| without_values(text, &own_values(steps));
    let cause = match wrong {
        None => general(message),
        Some(Wrong::Silence) => "said nothing".into(),
        Some(Wrong::Answer(text, _)) if is_of_model(text) => format!("said \"{text}\""),
        Some(Wrong::Answer(text, names)) if names.is_empty() => format!("said \"{}\"", general(text)),
        Some(Wrong::Answer(text, names)) => format!("said \"{}\" with {}", general(text), general(&list(names, "and"))),
        Some(Wrong::Values(names)) if names.is_empty() => "gave a wrong value".into(),
        Some(Wrong::Values(names)) => format!("gave a wrong value for {}", list(names, "and")),
        Some(Wrong::Late) => "came too late".into(),
        Some(Wrong::Early) => "came too early".into(),
    };
    spell_out(&cause.chars().take(KEPT).collect::<String>(), is_disruptive).into()
}

/// The texts that a system may echo: all data of the test, and the names in its last stimulus. The longest come first.
fn own_values<'s>(steps: &[&'s Step]) -> Vec<&'s str> {
    let stimulus = steps.iter().rev().find(|step| !step.is_observation());
    let data = steps.iter().flat_map(|step| &step.args).filter(|arg| arg.partition.is_some() || arg.carried);
    let args = data.chain(stimulus.into_iter().flat_map(|step| &step.args));
    let mut texts: Vec<&str> = args.filter_map(|arg| arg.value.as_ref().and_then(Value::as_str)).collect();
    texts.retain(|text| text.contains(char::is_alphabetic));
    texts.sort_by_key(|text| (std::cmp::Reverse(text.len()), *text));
    texts.dedup();
    texts
}

/// The first line of a text, with a blank for each of these values and for each word that has a digit.
pub(super) fn without_values(text: &str, values: &[&str]) -> String {
    let mut line: String = text.trim_start().lines().next().unwrap_or_default().chars().take(SEARCHED).collect();
    for value in values {
        line = without_word(&line, value);
    }
    let is_in_word = |c: char| c.is_alphanumeric() || matches!(c, '-' | '_' | BLANK);
    let characters: Vec<char> = line.chars().collect();
    let pieces: Vec<String> =
        characters.chunk_by(|a, b| is_in_word(*a) == is_in_word(*b)).map(String::from_iter).collect();
    let mut general = String::new();
    for (place, piece) in pieces.iter().enumerate() {
        if !piece.contains(|c: char| c.is_ascii_digit() || c == BLANK) || is_status(&pieces, place) {
            general += piece;
            continue;
        }
        // A list, a fraction or a date is one blank, however long it is.
        let before = general.trim_end_matches([' ', ',', '.', ':', '\'', '"']);
        if before.ends_with(BLANK) {
            general.truncate(before.len());
        } else {
            general.push(BLANK);
        }
    }
    general.trim_end().chars().take(KEPT).collect()
}

fn without_word(line: &str, word: &str) -> String {
    let (mut general, mut copied) = (String::new(), 0);
    for (start, _) in line.match_indices(word) {
        let end = start + word.len();
        if !line[..start].ends_with(char::is_alphanumeric) && !line[end..].starts_with(char::is_alphanumeric) {
            general += &line[copied..start];
            general.push(BLANK);
            copied = end;
        }
    }
    general + &line[copied..]
}

/// Whether it reads like `status 500` or `404 Not Found`. Such a number tells faults apart.
fn is_status(pieces: &[String], place: usize) -> bool {
    let is_named = place >= 2 && BEFORE_STATUS.iter().any(|word| pieces[place - 2].to_lowercase().ends_with(word));
    let has_reason = matches!(&pieces[place + 1..], [gap, word, ..] if gap == " " && is_capitalised(word));
    pieces[place].len() == 3 && matches!(pieces[place].parse(), Ok(100..600u16)) && (is_named || has_reason)
}

/// A currency is all in capitals.
fn is_capitalised(word: &str) -> bool {
    word == "OK" || word.starts_with(|c: char| c.is_ascii_uppercase()) && word.contains(|c: char| c.is_lowercase())
}
