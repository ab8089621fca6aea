//! A row cut into the parts that a person fills in, such as a branch's weight, guard and title.
//!
//! The cuts are at the signs and keywords between the parts, so they hold while a part is half typed.

use super::SourceRows;
use super::cursor::Cursor;
use super::declarations::split_actor;
use super::text::{is_blank, quoted};
use crate::base::diagnostic::Span;

#[derive(Clone, Copy, Debug)]
pub struct Slot {
    pub name: &'static str,
    /// What is written between the part before and this one.
    pub lead: &'static str,
    /// Its value. If it has none, this is the place where it would go.
    pub span: Span,
    /// Where the part before it ends.
    pub from: u32,
    /// Whether its lead is written, as in a step whose text is missing.
    pub led: bool,
}

struct Cutter<'t> {
    left: Cursor<'t>,
    end: u32,
    slots: Vec<Slot>,
}

impl<'t> Cutter<'t> {
    fn put(&mut self, name: &'static str, lead: &'static str, value: Option<Cursor>) {
        let nothing = Span { start: self.end, end: self.end, ..self.left.span() };
        let value = value.filter(|value| !value.is_done() || lead.trim() != "");
        let span = value.map_or(nothing, |value| value.span());
        self.slots.push(Slot { name, lead, span, from: self.end, led: value.is_some() });
        self.end = span.end;
    }

    /// Takes what follows `at` and a separator of this length off the end of what is left.
    fn tail(&mut self, at: Option<usize>, separator: usize) -> Option<Cursor<'t>> {
        let mut tail = self.left;
        self.left = tail.split(at?);
        tail.take(separator);
        Some(tail)
    }

    fn after_sign(&mut self, sign: char) -> Option<Cursor<'t>> {
        self.tail(self.left.rest().find(sign), 1)
    }

    fn word(&mut self, name: &'static str, lead: &'static str) {
        let word = self.left.split(self.left.rest().find(is_blank).unwrap_or(self.left.rest().len()));
        self.put(name, lead, Some(word));
    }

    fn rest(&mut self, name: &'static str, lead: &'static str) {
        self.put(name, lead, Some(self.left));
    }

    fn pair(&mut self, first: (&'static str, &'static str), sign: char, second: (&'static str, &'static str)) {
        let tail = self.after_sign(sign);
        self.rest(first.0, first.1);
        self.put(second.0, second.1, tail);
    }

    fn branch(&mut self, keyword: &str) {
        let title = self.after_sign(':');
        if matches!(keyword, "extension" | "variant") {
            self.word("name", " ");
        }
        if keyword == "extension" {
            let after = self.left.at_keyword("after").then(|| self.left.split("after".len()));
            self.put("after", " ", after);
        }
        let (mut scan, start) = (self.left, self.left.span().start);
        while !scan.is_done() && !scan.at_keyword("when") {
            scan.take(scan.word().len().max(scan.rest().chars().next().map_or(1, char::len_utf8)));
        }
        let guard = self.tail((!scan.is_done()).then(|| (scan.span().start - start) as usize), "when".len());
        self.rest("weight", " ");
        self.put("guard", " when ", guard);
        self.put("title", ": ", title);
    }

    fn variable(&mut self, lead: &'static str) {
        let initial = self.after_sign('=');
        self.pair(("name", lead), ':', ("type", ": "));
        self.put("initial", " = ", initial);
    }

    fn requirement(&mut self) {
        let id = self.left.rest().find(|c| is_blank(c) || c == ':').unwrap_or(self.left.rest().len());
        let id = self.left.split(id);
        self.put("name", " ", Some(id));
        let source = self.left.keyword("from").then(|| {
            let length = quoted(self.left.rest()).and_then(Result::ok).map_or(0, |(_, length)| length);
            self.left.split(length)
        });
        self.put("source", " from ", source);
        let text = self.after_sign(':').map(|mut text| {
            let rest = text.rest();
            let comment = rest.match_indices("//").find(|(at, _)| rest[..*at].ends_with(is_blank));
            text.split(comment.map_or(rest.len(), |(at, _)| at))
        });
        self.put("text", ": ", text);
    }
}

impl SourceRows<'_> {
    /// The parts of a row, in the order in which they are written.
    pub fn slots(&self, index: usize) -> Vec<Slot> {
        let row = &self.rows[index];
        let mut cut = Cutter { left: Cursor::new(self.text, row.span), end: row.span.start, slots: vec![] };
        let jumps = matches!(row.keyword, "goto" | "break" | "return" | "abandon" | "quit" | "resume");
        if matches!(row.keyword, "do" | "try") {
            cut.word("how", "");
        } else if !jumps && !matches!(row.keyword, "step" | "entry" | "") {
            cut.end = cut.left.take(cut.left.word().len()).end;
        }
        match (row.keyword, row.parent.map(|parent| self.rows[parent].keyword)) {
            _ if jumps => cut.rest("jump", ""),
            ("step", _) => cut.pair(("actor", ""), ':', ("text", ": ")),
            ("either" | "or" | "maybe" | "variant" | "extension", _) => cut.branch(row.keyword),
            ("set" | "param", _) => cut.pair(("name", " "), '=', ("value", " = ")),
            ("entry", Some("profile")) => cut.pair(("name", ""), '=', ("value", " = ")),
            ("data" | "local", _) => cut.variable(" "),
            ("entry", Some("class")) => cut.variable(""),
            ("entry", Some("pool")) => {
                let values = cut.after_sign(':');
                cut.word("name", "");
                cut.rest("weight", " ");
                cut.put("values", ": ", values);
            }
            ("entry" | "", _) => cut.rest("line", ""),
            ("class" | "product", _) => cut.pair(("name", " "), ':', ("values", ": ")),
            ("variation", _) => {
                let values = cut.after_sign(':');
                cut.word("name", " ");
                cut.rest("takes", " ");
                cut.put("values", ": ", values);
            }
            ("default", _) => cut.pair(("verdict", " "), ':', ("text", ": ")),
            ("requirement", _) => cut.requirement(),
            ("actor", _) => {
                let (name, class) = split_actor(cut.left);
                cut.put("name", " ", Some(name));
                cut.put("class", " as ", class);
            }
            ("profile", _) => {
                let rest = cut.left.rest();
                let digits = rest.strip_suffix('%').map(|rest| rest.trim_end_matches(is_blank));
                let name = digits.map(|rest| rest.trim_end_matches(|c| !is_blank(c)).len()).filter(|&at| at > 0);
                let share = cut.tail(name, 0);
                cut.rest("name", " ");
                cut.put("weight", " ", share);
            }
            ("use", _) => {
                if cut.left.at_keyword("case") {
                    cut.end = cut.left.take("case".len()).end;
                }
                cut.rest("name", " ");
            }
            ("else", _) => {
                let condition = cut.left.keyword("if").then_some(cut.left);
                cut.put("condition", " if ", condition);
            }
            ("goal" | "trigger" | "note", _) => {
                let text = cut.after_sign(':');
                cut.put("text", ": ", text);
            }
            ("precondition" | "postcondition", _) => {
                let condition = cut.after_sign(':');
                cut.put("condition", ": ", condition);
            }
            ("if" | "invariant", _) => {
                cut.left.sign(":");
                cut.rest("condition", " ");
            }
            ("model" | "pool" | "workload" | "state" | "do" | "try" | "vary" | "id", _) => cut.rest("name", " "),
            ("end" | "repeat" | "session", _) => {}
            _ => cut.rest("values", " "),
        }
        cut.slots
    }

    /// The value of a row's part. It is empty if the row has none.
    pub fn value(&self, row: usize, name: &str) -> &str {
        self.slots(row).iter().find(|slot| slot.name == name).map_or("", |slot| self.slice(slot.span))
    }
}
