//! Reads the words, numbers and signs of one line. Whether a word is a keyword is the caller's to say.

use num_traits::{CheckedMul, Zero};

use super::Name;
use super::text::{is_blank, quoted, tidy_name, tidy_text};
use crate::base::diagnostic::{Diagnostic, Span};
use crate::base::number::{self, Number, TIME_UNITS};

pub(super) type Parsed<T> = Result<T, Diagnostic>;

#[derive(Clone, Copy)]
pub(super) struct Cursor<'t> {
    text: &'t str,
    /// What is left to read. It never starts or ends with a space.
    left: Span,
    /// Where the last thing read ended.
    read: u32,
}

impl<'t> Cursor<'t> {
    pub(super) fn new(text: &'t str, span: Span) -> Self {
        let end = span.start + text[span.range()].trim_end_matches(is_blank).len() as u32;
        let mut cursor = Cursor { text, left: Span { end, ..span }, read: span.start };
        cursor.take(0);
        cursor
    }

    pub(super) fn rest(&self) -> &'t str {
        &self.text[self.left.range()]
    }

    pub(super) fn span(&self) -> Span {
        self.left
    }

    pub(super) fn is_done(&self) -> bool {
        self.rest().is_empty()
    }

    /// From the start of `first` to the end of the last thing read.
    pub(super) fn since(&self, first: Span) -> Span {
        Span { end: self.read.max(first.start), ..first }
    }

    /// Passes over `length` bytes and the space after them.
    pub(super) fn take(&mut self, length: usize) -> Span {
        let taken = Span { end: self.left.start + length as u32, ..self.left };
        let after = self.rest()[length..].trim_start_matches(is_blank);
        self.left.start = self.left.end - after.len() as u32;
        self.read = taken.end;
        taken
    }

    /// Splits off the next `length` bytes, to be read on their own.
    pub(super) fn split(&mut self, length: usize) -> Cursor<'t> {
        Cursor::new(self.text, self.take(length))
    }

    /// Splits off what stands before the first colon, and passes the colon.
    pub(super) fn before_colon(&mut self) -> Option<Cursor<'t>> {
        let head = self.split(self.rest().find(':')?);
        self.take(1);
        Some(head)
    }

    /// The identifier that comes next, or nothing.
    pub(super) fn word(&self) -> &'t str {
        let rest = self.rest();
        if !rest.starts_with(|c| c == '_' || unicode_ident::is_xid_start(c)) {
            return "";
        }
        &rest[..rest.find(|c| !unicode_ident::is_xid_continue(c)).unwrap_or(rest.len())]
    }

    pub(super) fn at_keyword(&self, keyword: &str) -> bool {
        self.word().eq_ignore_ascii_case(keyword)
    }

    /// Passes over this word if it comes next, and says whether it did.
    pub(super) fn keyword(&mut self, keyword: &str) -> bool {
        let found = self.at_keyword(keyword);
        if found {
            self.take(keyword.len());
        }
        found
    }

    /// Passes over this sign if it comes next, and says whether it did.
    pub(super) fn sign(&mut self, sign: &str) -> bool {
        let found = self.rest().starts_with(sign);
        if found {
            self.take(sign.len());
        }
        found
    }

    pub(super) fn expect_sign(&mut self, sign: &str) -> Parsed<()> {
        if self.sign(sign) { Ok(()) } else { Err(self.expected(&format!("`{sign}`"))) }
    }

    pub(super) fn expect_keyword(&mut self, keyword: &str) -> Parsed<()> {
        if self.keyword(keyword) { Ok(()) } else { Err(self.expected(&format!("`{keyword}`"))) }
    }

    pub(super) fn identifier(&mut self, what: &str) -> Parsed<Name> {
        match self.word() {
            "" => Err(self.expected(what)),
            word => Ok(Name { text: tidy_text(word), span: self.take(word.len()) }),
        }
    }

    /// All that is left, as a name.
    pub(super) fn name(&mut self, what: &str) -> Parsed<Name> {
        if self.is_done() {
            return Err(self.expected(what));
        }
        match self.rest().find(':') {
            Some(at) => {
                self.take(at);
                Err(Diagnostic::error(self.take(1), format!("{what} cannot hold a colon")).help("remove the colon"))
            }
            None => Ok(Name { text: tidy_name(self.rest()), span: self.take(self.rest().len()) }),
        }
    }

    /// All that is left, as free text.
    pub(super) fn text(&mut self) -> Name {
        Name { text: tidy_text(self.rest()), span: self.take(self.rest().len()) }
    }

    /// Text up to the next space, comma or colon.
    pub(super) fn token(&mut self, what: &str) -> Parsed<Name> {
        let rest = self.rest();
        match rest.find(|c| is_blank(c) || c == ',' || c == ':').unwrap_or(rest.len()) {
            0 => Err(self.expected(what)),
            length => Ok(Name { text: tidy_text(&rest[..length]), span: self.take(length) }),
        }
    }

    pub(super) fn quoted(&mut self) -> Option<Parsed<Name>> {
        let rest = self.rest();
        Some(match quoted(rest)? {
            Ok((inside, length)) => Ok(Name { text: rest[inside].to_string(), span: self.take(length) }),
            Err(()) => {
                Err(Diagnostic::error(self.left, "this quote is never closed").help("end the value with a quote"))
            }
        })
    }

    /// A number without a sign, and whether it is written as a percentage.
    pub(super) fn number(&mut self) -> Option<Parsed<(Number, bool)>> {
        let bytes = self.rest().as_bytes();
        let digits =
            |from: usize| from + bytes[from.min(bytes.len())..].iter().take_while(|b| b.is_ascii_digit()).count();
        let mut end = digits(0);
        if bytes.get(end) == Some(&b'.') && digits(end + 1) > end + 1 {
            end = digits(end + 1);
        }
        if end == 0 {
            return None;
        }
        if matches!(bytes.get(end), Some(b'e' | b'E')) {
            let start = end + 1 + usize::from(matches!(bytes.get(end + 1), Some(b'+' | b'-')));
            if digits(start) > start {
                end = digits(start);
            }
        }
        let first = self.take(end);
        let percent = self.sign("%");
        let span = self.since(first);
        Some(number::parse(&self.text[span.range()]).map(|value| (value, percent)).ok_or_else(|| {
            Diagnostic::error(span, "this number needs more than 127 bits")
                .help("keep it between 1e-38 and 1e38, with at most 38 digits")
        }))
    }

    /// A statement's number, such as `3.` or `*a1.`, without its full stop.
    pub(super) fn statement_number(&mut self) -> Option<Name> {
        let rest = self.rest();
        let length = rest.find(|c: char| !(c.is_ascii_alphanumeric() || c == '*' || c == '-'))?;
        let after = rest[length..].strip_prefix('.')?;
        let is_number = rest.starts_with(|c: char| c.is_ascii_digit() || c == '*')
            && rest[..length].ends_with(|c: char| c.is_ascii_digit())
            && after.chars().next().is_none_or(|c| is_blank(c) || c.is_alphabetic());
        if !is_number {
            return None;
        }
        let number = Name { text: rest[..length].to_ascii_lowercase(), span: self.take(length) };
        self.take(1);
        Some(number)
    }

    /// A time such as `250ms`, in seconds. Zero needs no unit.
    pub(super) fn duration(&mut self) -> Parsed<Number> {
        let start = self.span();
        let amount = self.number().transpose()?.filter(|(_, percent)| !percent);
        let seconds = match amount {
            Some((amount, _)) => self.in_seconds(amount, start)?.or(amount.is_zero().then_some(amount)),
            None => None,
        };
        seconds.ok_or_else(|| {
            Diagnostic::error(start, "expected a duration").help("write it like `250ms`, `5s`, `10min` or `1h`")
        })
    }

    /// The seconds in an amount that began at `start`, if a unit of time comes next.
    pub(super) fn in_seconds(&mut self, amount: Number, start: Span) -> Parsed<Option<Number>> {
        let Some((_, unit)) = TIME_UNITS.iter().find(|(unit, _)| self.keyword(unit)) else { return Ok(None) };
        let too_long = || Diagnostic::error(self.since(start), "this time needs more than 127 bits");
        amount.checked_mul(unit).map(Some).ok_or_else(too_long)
    }

    /// One or more of something, with commas between.
    pub(super) fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.sign(",") {
            items.push(item(self)?);
        }
        Ok(items)
    }

    pub(super) fn finish(&self) -> Parsed<()> {
        if self.is_done() { Ok(()) } else { Err(self.expected("the end of the line")) }
    }

    pub(super) fn expected(&self, what: &str) -> Diagnostic {
        let rest = self.rest();
        let Some(first) = rest.chars().next() else {
            return Diagnostic::error(
                Span { start: self.read, end: self.read, ..self.left },
                format!("expected {what} here"),
            );
        };
        let length = self.word().len().max(first.len_utf8());
        let error =
            Diagnostic::error(self.clone().take(length), format!("expected {what}, found `{}`", &rest[..length]));
        let after_digit = self.text[..self.left.start as usize].ends_with(|c: char| c.is_ascii_digit());
        match first {
            ',' if after_digit && rest[1..].starts_with(|c: char| c.is_ascii_digit()) => {
                error.help("write a decimal with a point, and no separator for thousands: `0.5`, `1000`")
            }
            '=' if !what.contains('=') => error.help("compare with `==`"),
            '&' => error.help("write `and`"),
            '|' => error.help("write `or`"),
            '!' => error.help("write `not`"),
            '%' => error.help("`%` follows a number; for a remainder write `mod`"),
            '#' | '/' => error.help("a comment starts with a space and `//`"),
            _ => error,
        }
    }
}
