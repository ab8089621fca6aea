//! A row cut into the parts that a person fills in, such as a branch's weight, guard and title.
//!
//! The cuts are at the signs and keywords between the parts, so they hold while a part is half typed.

use super::cursor::Cursor;
use super::declarations::{share_start, split_actor};
use super::text::{before_comment, before_quote, is_blank, quoted};
use super::{Keyword, LineKind, Slots, SourceRows};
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
    /// What is still to be cut.
    left: Cursor<'t>,
    /// Where the last part ended.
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
        let rest = self.left.rest();
        let compares =
            |at: usize| sign == '=' && (rest[..at].ends_with(['=', '!', '<', '>']) || rest[at + 1..].starts_with('='));
        // An `if` may stand before the sign, in a target or a bound.
        let alone = before_quote(rest).match_indices(sign).map(|(at, _)| at).find(|&at| !compares(at));
        self.tail(alone.or(rest.find(sign)), 1)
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

    /// `weight when guard: title`, after whatever `head` cuts off the start.
    fn branch(&mut self, head: impl FnOnce(&mut Self)) {
        let title = self.after_sign(':');
        head(self);
        self.weight_and_guard();
        self.put("title", ": ", title);
    }

    fn weight_and_guard(&mut self) {
        let start = self.left.span().start;
        let mut scan = self.left;
        while !scan.is_done() && !scan.at_keyword("when") {
            scan.take(scan.word().len().max(scan.rest().chars().next().map_or(1, char::len_utf8)));
        }
        let when = if scan.is_done() { None } else { Some((scan.span().start - start) as usize) };
        let guard = self.tail(when, "when".len());
        self.rest("weight", " ");
        self.put("guard", " when ", guard);
    }

    /// Any of its parts may be the first, so the colon leads to none of them.
    fn interrupt(&mut self) {
        if self.left.rest().starts_with(':') {
            self.end = self.left.take(1).end;
        }
        let every = self.optional_word("every");
        self.put("every", " ", every);
        self.weight_and_guard();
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
        let mut source = None;
        if self.left.keyword("from") {
            let length = quoted(self.left.rest()).and_then(Result::ok).map_or(0, |(_, length)| length);
            source = Some(self.left.split(length));
        }
        self.put("source", " from ", source);
        let text = self.after_sign(':').map(|mut text| text.split(before_comment(text.rest()).len()));
        self.put("text", ": ", text);
    }

    fn creation(&mut self) {
        self.word("collection", " ");
        let target = self.optional_word("as").map(|_| self.left);
        self.put("target", " as ", target);
    }

    /// `name middle: values`.
    fn partition_like(&mut self, lead: &'static str, middle: &'static str) {
        let values = self.after_sign(':');
        self.word("name", lead);
        self.rest(middle, " ");
        self.put("values", ": ", values);
    }

    fn after_colon(&mut self, name: &'static str) {
        let value = self.after_sign(':');
        self.put(name, ": ", value);
    }

    /// Splits off this word, if it comes next.
    fn optional_word(&mut self, word: &str) -> Option<Cursor<'t>> {
        if self.left.at_keyword(word) { Some(self.left.split(word.len())) } else { None }
    }

    fn pass_word(&mut self) {
        self.end = self.left.take(self.left.word().len()).end;
    }

    fn keyword_line(&mut self, slots: Slots) {
        if !matches!(slots, Slots::Jump | Slots::Inclusion) {
            self.pass_word();
        }
        match slots {
            Slots::None => {}
            Slots::Name => self.rest("name", " "),
            Slots::Values | Slots::Quoted | Slots::List => self.rest("values", " "),
            Slots::Condition => {
                self.left.sign(":");
                self.rest("condition", " ");
            }
            Slots::ColonText => self.after_colon("text"),
            Slots::ColonCondition => self.after_colon("condition"),
            Slots::ColonName => self.after_colon("name"),
            Slots::Interrupt => self.interrupt(),
            Slots::Assignment => self.pair(("name", " "), '=', ("value", " = ")),
            Slots::Variable => self.variable(" "),
            Slots::NamedValues => self.pair(("name", " "), ':', ("values", ": ")),
            Slots::Branch => self.branch(|_| {}),
            Slots::NamedBranch => self.branch(|cutter| cutter.word("name", " ")),
            Slots::Extension => self.branch(|cutter| {
                cutter.word("name", " ");
                let after = cutter.optional_word("after");
                cutter.put("after", " ", after);
            }),
            Slots::Jump => self.rest("jump", ""),
            Slots::Inclusion => {
                let inputs = self.after_sign(':');
                self.word("how", "");
                self.rest("name", " ");
                self.put("inputs", ": ", inputs);
            }
            Slots::Creation => self.creation(),
            Slots::Actor => {
                let (name, class) = split_actor(self.left);
                self.put("name", " ", Some(name));
                self.put("class", " as ", class);
            }
            Slots::Default => self.pair(("verdict", " "), ':', ("text", ": ")),
            Slots::Else => {
                let condition = self.optional_word("if").map(|_| self.left);
                self.put("condition", " if ", condition);
            }
            Slots::Profile => {
                let share = self.tail(share_start(self.left.rest()), 0);
                self.rest("name", " ");
                self.put("weight", " ", share);
            }
            Slots::Requirement => self.requirement(),
            Slots::UseCase => {
                if self.left.at_keyword("case") {
                    self.pass_word();
                }
                self.rest("name", " ");
            }
            Slots::Variation => self.partition_like(" ", "takes"),
        }
    }

    fn entry(&mut self, block: Option<Keyword>) {
        match block {
            Some(Keyword::Profile) => self.pair(("name", ""), '=', ("value", " = ")),
            Some(Keyword::Class) => self.variable(""),
            Some(Keyword::Pool) => self.partition_like("", "weight"),
            _ => self.rest("line", ""),
        }
    }
}

impl SourceRows<'_> {
    /// The parts of a row, in the order in which they are written.
    pub fn slots(&self, index: usize) -> Vec<Slot> {
        let row = &self.rows[index];
        let mut cutter = Cutter { left: Cursor::new(self.text, row.span), end: row.span.start, slots: vec![] };
        match row.kind {
            LineKind::Keyword(keyword) => cutter.keyword_line(keyword.info().slots),
            LineKind::Step => cutter.pair(("actor", ""), ':', ("text", ": ")),
            LineKind::Entry => cutter.entry(row.parent.and_then(|parent| self.rows[parent].keyword())),
            LineKind::Unknown => cutter.rest("line", ""),
        }
        cutter.slots
    }

    /// The value of a row's part. It is empty if the row has none.
    pub fn value(&self, row: usize, name: &str) -> &str {
        self.slots(row).iter().find(|slot| slot.name == name).map_or("", |slot| self.slice(slot.span))
    }
}
