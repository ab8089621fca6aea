//! Text that is safe in XML, measured in the embedded font and wrapped to fit.

use std::sync::LazyLock;

use ab_glyph::{Font, FontRef};

use super::palette::{Colour, INK, MUTED};

static REGULAR: LazyLock<FontRef<'static>> = LazyLock::new(|| face(dejavu::sans::regular()));
static BOLD: LazyLock<FontRef<'static>> = LazyLock::new(|| face(dejavu::sans::bold()));

fn face(data: &'static [u8]) -> FontRef<'static> {
    FontRef::try_from_slice(data).expect("the embedded font is well formed")
}

/// No label has room for more characters, and marks of no width must not make wrapping slow.
const MAX_CHARS: usize = 1000;

/// Whether the embedded font can draw this character.
pub(super) fn is_embedded(c: char) -> bool {
    REGULAR.glyph_id(c).0 != 0
}

#[derive(Clone, Copy)]
pub(super) struct Style {
    pub size: f64,
    pub bold: bool,
    pub colour: Colour,
}

pub(super) const TITLE: Style = Style { size: 17.0, bold: true, colour: INK };
pub(super) const BODY: Style = Style { size: 12.0, bold: false, colour: INK };
pub(super) const LABEL: Style = Style { size: 11.0, bold: false, colour: INK };
pub(super) const SMALL: Style = Style { size: 10.0, bold: false, colour: MUTED };

/// Lines that are ready to draw. Empty text has no line and takes no room.
#[derive(Clone)]
pub(super) struct Text {
    pub lines: Vec<String>,
    pub style: Style,
    pub width: f64,
    pub height: f64,
}

impl Style {
    pub(super) const fn coloured(self, colour: Colour) -> Self {
        Self { colour, ..self }
    }

    pub(super) const fn bold(self) -> Self {
        Self { bold: true, ..self }
    }

    pub(super) fn line_height(self) -> f64 {
        (self.size * 1.3).round()
    }

    fn advance(self, c: char) -> f64 {
        // The regular face stands in where the bold one lacks a character.
        let faces = [if self.bold { &*BOLD } else { &*REGULAR }, &*REGULAR];
        let ems = match faces.into_iter().find(|face| face.glyph_id(c).0 != 0) {
            Some(face) => face.h_advance_unscaled(face.glyph_id(c)) / face.units_per_em().unwrap_or(1.0),
            // Emoji are wider than ideographs.
            None if ('\u{1F000}'..'\u{20000}').contains(&c) => 1.3,
            None => 1.0,
        };
        f64::from(ems) * self.size
    }

    /// One whole line, for text of our own that is known to be short.
    pub(super) fn line(self, text: &str) -> Text {
        self.wrap(text, f64::INFINITY, 1)
    }

    /// At most `max_lines` lines no wider than `width`, ending in an ellipsis if there was more.
    pub(super) fn wrap(self, text: &str, width: f64, max_lines: usize) -> Text {
        let chars = clean(text);
        let mut rest = chars.as_slice();
        let mut lines: Vec<String> = Vec::new();
        while !rest.is_empty() {
            let mut end = self.fitting(rest, width);
            if end < rest.len() && lines.len() + 1 >= max_lines {
                let kept: String = rest[..self.fitting(rest, width - self.advance('…'))].iter().collect();
                lines.push(format!("{}…", kept.trim_end()));
                break;
            }
            if end < rest.len() {
                // A space early in the line would waste it, as in scripts that have few spaces.
                end = rest[..=end].iter().rposition(|&c| c == ' ').filter(|&space| space > end / 4).unwrap_or(end);
            }
            lines.push(rest[..end].iter().collect());
            rest = rest[end..].strip_prefix(&[' ']).unwrap_or(&rest[end..]);
        }
        let width = lines.iter().map(|line| line.chars().map(|c| self.advance(c)).sum()).fold(0.0, f64::max);
        Text { height: lines.len() as f64 * self.line_height(), lines, style: self, width }
    }

    /// One line if that is at most `snug` wide, else the narrowest two lines up to `width` that keep words whole.
    pub(super) fn compact(self, text: &str, snug: f64, width: f64) -> Text {
        let whole = self.line(text);
        if whole.lines.is_empty() || whole.width <= snug {
            return whole;
        }
        let line = &whole.lines[0];
        let widths = (0..).map(|step| whole.width / 2.0 + f64::from(step) * 6.0);
        for tried in widths.take_while(|&tried| tried < width) {
            let wrapped = self.wrap(line, tried, 2);
            if wrapped.lines.join(" ") == *line {
                return wrapped;
            }
        }
        self.wrap(line, width, 2)
    }

    /// How many characters fit: one at least, so that wrapping always advances.
    fn fitting(self, chars: &[char], width: f64) -> usize {
        let mut used = 0.0;
        let mut count = 0;
        for &c in chars {
            used += self.advance(c);
            if used <= width {
                count += 1;
            } else {
                break;
            }
        }
        count.max(1)
    }
}

/// Collapses white space as SVG does, and replaces what XML forbids.
fn clean(text: &str) -> Vec<char> {
    let forbidden = |c: char| c.is_control() || matches!(c, '\u{FFFE}' | '\u{FFFF}');
    let spaced = text.split_whitespace().flat_map(|word| std::iter::once(' ').chain(word.chars())).skip(1);
    spaced.take(MAX_CHARS).map(|c| if forbidden(c) { char::REPLACEMENT_CHARACTER } else { c }).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_wraps_at_spaces_and_then_ends_in_an_ellipsis() {
        // In DejaVu Sans a digit is 0.636 em wide and a space 0.318, so 60 px at 12 px hold seven digits and a space.
        for (text, lines) in [
            ("", vec![]),
            (" 123\n\t4567 ", vec!["123 4567"]),
            ("1234 5678", vec!["1234", "5678"]),
            ("123456789", vec!["1234567", "89"]),
            ("1234 5678 12345", vec!["1234", "5678 1…"]),
            ("顧客が暗証番号", vec!["顧客が暗証", "番号"]),
            ("\0\u{FFFE}", vec!["\u{FFFD}\u{FFFD}"]),
        ] {
            assert_eq!(BODY.wrap(text, 60.0, 2).lines, lines);
        }
    }
}
