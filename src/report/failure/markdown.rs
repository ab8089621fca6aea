//! Text from outside, within Markdown. It is always code, which no reader takes for markup.

use crate::base::display::{count, is_disruptive, spell_out};

/// The characters of a line that are shown.
const WIDTH: usize = 2000;

/// A fence that is longer than any row of backticks in the text.
fn fence(text: &str, least: usize) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    "`".repeat(least.max(longest + 1))
}

fn clipped(line: &str) -> String {
    let kept: String = line.chars().take(WIDTH).collect();
    let more =
        if kept.len() < line.len() { format!(" … ({} bytes in all)", count(line.len() as u64)) } else { "".into() };
    spell_out(&kept, |c| is_disruptive(c) && c != '\t').into_owned() + &more
}

/// Within a line.
pub(super) fn code(text: &str) -> String {
    let text = clipped(text);
    let fence = fence(&text, 1);
    let gap = if fence.len() > 1 || text.is_empty() { " " } else { "" };
    format!("{fence}{gap}{text}{gap}{fence}")
}

/// On lines of its own.
pub(super) fn block<'l>(language: &str, lines: impl IntoIterator<Item = &'l str>) -> String {
    fenced(language, &lines.into_iter().map(clipped).collect::<Vec<_>>().join("\n"))
}

/// One that is to be pasted, so none of it may be cut or changed.
pub(super) fn command(text: &str) -> Option<String> {
    let is_shown_as_it_is = !text.contains(|c| is_disruptive(c) && !matches!(c, '\n' | '\t'));
    (is_shown_as_it_is && text.len() <= 5 * WIDTH).then(|| fenced("sh", text.trim_end()))
}

fn fenced(language: &str, text: &str) -> String {
    let fence = fence(text, 3);
    format!("{fence}{language}\n{text}\n{fence}")
}
