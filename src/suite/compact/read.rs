//! Reads a test's line if its fields stand in order with no space between. Its text is borrowed from the line.
//!
//! A test is read over an earlier one, whose memory it uses again. The types are taken apart field by field, so that
//! none keeps its old value.

use std::borrow::Cow;

use serde::de::DeserializeOwned;
use serde_json::Value;

use super::plain_length;
use crate::suite::{Argument, Step, Test};

/// Reads the test that `text` begins with, and gives the length of its line.
///
/// It gives nothing, and spoils `test`, if the line is laid out otherwise, is damaged, or holds a family's test.
pub(in crate::suite) fn read_test<'t>(text: &'t str, test: &mut Test<'t>) -> Option<usize> {
    let Test {
        id,
        key,
        probability,
        log_probability,
        profile,
        requirements,
        goals,
        steps,
        alternatives,
        family,
        resolves,
    } = test;
    let mut line = Line(text);
    (*line.after("{\"id\":")?.text()?).clone_into(id);
    (*line.after(",\"key\":")?.text()?).clone_into(key);
    *probability = line.after(",\"probability\":")?.float()?;
    *log_probability = line.after(",\"log_probability\":")?.float()?;
    line.optional(",\"profile\":", profile, Line::text)?;
    line.list_if_any(",\"requirements\":[", requirements, Line::name)?;
    line.list_if_any(",\"goals\":[", goals, Line::name)?;
    line.after(",\"steps\":[")?.list(steps, Line::step)?;
    line.list_if_any(",\"alternatives\":[", alternatives, Line::alternative)?;
    *family = None;
    line.optional(",\"resolves\":", resolves, |line| line.text().map(String::from))?;
    (line.skip("}\n") || line.skip("}\r\n")).then(|| text.len() - line.0.len())
}

/// What is left to read.
struct Line<'t>(&'t str);

impl<'t> Line<'t> {
    fn step(&mut self, step: &mut Step<'t>) -> Option<()> {
        self.step_with(step, Line::alternative)
    }

    /// An alternative has none of its own, so no line nests deeply.
    fn alternative(&mut self, step: &mut Step<'t>) -> Option<()> {
        self.step_with(step, |_, _| None)
    }

    #[inline(always)]
    fn step_with(
        &mut self,
        step: &mut Step<'t>,
        alternative: impl Fn(&mut Self, &mut Step<'t>) -> Option<()>,
    ) -> Option<()> {
        let Step {
            use_case,
            actor,
            text,
            args,
            to,
            id,
            within,
            not_before,
            eventually,
            takes,
            costs,
            severity,
            lane,
            interrupt,
            covers,
            alternatives,
            optional,
        } = step;
        self.after("{\"use_case\":")?.name(use_case)?;
        self.after(",\"actor\":")?.name(actor)?;
        self.after(",\"text\":")?.name(text)?;
        self.after(",\"args\":[")?.list(args, Line::argument)?;
        self.optional(",\"to\":", to, Line::text)?;
        self.optional(",\"id\":", id, Line::text)?;
        self.optional(",\"within\":", within, Line::float)?;
        self.optional(",\"not_before\":", not_before, Line::float)?;
        self.optional(",\"eventually\":", eventually, Line::float)?;
        self.optional(",\"takes\":", takes, Line::float)?;
        self.optional(",\"costs\":", costs, Line::float)?;
        self.optional(",\"severity\":", severity, Line::scalar)?;
        self.optional(",\"lane\":", lane, Line::scalar)?;
        self.optional(",\"interrupt\":", interrupt, Line::text)?;
        self.list_if_any(",\"covers\":[", covers, Line::name)?;
        self.list_if_any(",\"alternatives\":[", alternatives, alternative)?;
        *optional = self.skip(",\"optional\":true");
        self.after("}").map(drop)
    }

    fn argument(&mut self, argument: &mut Argument<'t>) -> Option<()> {
        let Argument { name, partition, value, wildcard, formula, accepts, into, carried } = argument;
        self.after("{\"name\":")?.name(name)?;
        self.optional(",\"partition\":", partition, Line::text)?;
        self.optional(",\"value\":", value, Line::value)?;
        self.optional(",\"wildcard\":", wildcard, Line::scalar)?;
        self.optional(",\"formula\":", formula, Line::nested)?;
        self.optional(",\"accepts\":", accepts, Line::nested)?;
        self.optional(",\"into\":", into, Line::text)?;
        *carried = self.skip(",\"carried\":true");
        self.after("}").map(drop)
    }

    #[inline(always)]
    fn skip(&mut self, literal: &str) -> bool {
        self.0.strip_prefix(literal).map(|rest| self.0 = rest).is_some()
    }

    #[inline(always)]
    fn after(&mut self, literal: &str) -> Option<&mut Self> {
        self.skip(literal).then_some(self)
    }

    #[inline(always)]
    fn optional<T>(&mut self, lead: &str, field: &mut Option<T>, read: impl Fn(&mut Self) -> Option<T>) -> Option<()> {
        if self.skip(lead) {
            *field = Some(read(self)?);
        } else if field.is_some() {
            *field = None;
        }
        Some(())
    }

    /// From after its opening bracket.
    #[inline(always)]
    fn list<T: Default>(&mut self, items: &mut Vec<T>, read: impl Fn(&mut Self, &mut T) -> Option<()>) -> Option<()> {
        let mut count = 0;
        while !self.skip("]") {
            if count > 0 {
                self.after(",")?;
            }
            if count == items.len() {
                items.resize_with(count + 1, T::default);
            }
            read(self, &mut items[count])?;
            count += 1;
        }
        if count < items.len() {
            items.truncate(count);
        }
        Some(())
    }

    #[inline(always)]
    fn list_if_any<T: Default>(
        &mut self,
        lead: &str,
        items: &mut Vec<T>,
        read: impl Fn(&mut Self, &mut T) -> Option<()>,
    ) -> Option<()> {
        if self.skip(lead) {
            return self.list(items, read);
        }
        if !items.is_empty() {
            items.clear();
        }
        Some(())
    }

    #[inline(always)]
    fn name(&mut self, name: &mut Cow<'t, str>) -> Option<()> {
        match self.plain_text() {
            Some(plain) => *name = plain.into(),
            None => *name = self.escaped_text()?.into(),
        }
        Some(())
    }

    #[inline(always)]
    fn text(&mut self) -> Option<Cow<'t, str>> {
        self.plain_text().map(Cow::Borrowed).or_else(|| self.escaped_text().map(Cow::Owned))
    }

    /// A string without escapes. Nothing is taken if there is none.
    #[inline(always)]
    fn plain_text(&mut self) -> Option<&'t str> {
        let inside = self.0.strip_prefix('"')?;
        let (plain, rest) = inside.split_at_checked(plain_length(inside.as_bytes()))?;
        self.0 = rest.strip_prefix('"')?;
        Some(plain)
    }

    #[cold]
    fn escaped_text(&mut self) -> Option<String> {
        self.0.strip_prefix('"')?;
        let mut texts = serde_json::Deserializer::from_str(self.0).into_iter();
        let text = texts.next()?.ok()?;
        self.0 = self.0.get(texts.byte_offset()..)?;
        Some(text)
    }

    fn value(&mut self) -> Option<Value> {
        match self.0.as_bytes().first()? {
            b'"' => Some(self.text()?.into()),
            b'[' => self.nested(),
            _ => self.scalar(),
        }
    }

    /// Any value, which serde finds the end of.
    fn nested<T: DeserializeOwned>(&mut self) -> Option<T> {
        let mut values = serde_json::Deserializer::from_str(self.0).into_iter();
        let value = values.next()?.ok()?;
        self.0 = &self.0[values.byte_offset()..];
        Some(value)
    }

    /// Both round correctly, and the standard library is the quicker. It reads more than JSON allows.
    fn float(&mut self) -> Option<f64> {
        let sign = usize::from(self.0.starts_with('-'));
        let digits = |from: usize| self.0.as_bytes()[from..].iter().take_while(|byte| byte.is_ascii_digit()).count();
        let point = sign + digits(sign);
        if (point == sign + 1 || (point == sign + 2 && self.0.as_bytes()[sign] != b'0'))
            && self.0[point..].starts_with('.')
            && let places @ 1.. = digits(point + 1)
            && let (number, rest) = self.0.split_at(point + 1 + places)
            && rest.starts_with(',')
        {
            self.0 = rest;
            return number.parse().ok();
        }
        self.scalar()
    }

    /// A value that holds no comma, brace or bracket.
    fn scalar<T: DeserializeOwned>(&mut self) -> Option<T> {
        let length = self.0.bytes().position(|byte| matches!(byte, b',' | b'}' | b'[' | b'\n'))?;
        let (scalar, rest) = self.0.split_at(length);
        self.0 = rest;
        serde_json::from_str(scalar).ok()
    }
}
