//! The declarations of a file.

use super::blocks::{Head, Parser};
use super::cursor::{Cursor, Parsed};
use super::dispatch::{Reader, reader};
use super::expressions::{expression, invalid, whole_expression};
use super::text::{before_comment, before_quote, is_blank, tidy_name, tidy_text};
use super::{
    Assignment, Class, Declaration, Domain, Expr, Keyword, LineKind, Literal, Name, Partition, Pool, Profile, Values,
    Variable,
};
use crate::base::diagnostic::Diagnostic;
use crate::base::number;

impl<'t> Parser<'t> {
    pub(super) fn top_level(&mut self) {
        // Lines outside any block mostly have one cause, so a run of them is one error.
        let mut astray = false;
        while let Some(head) = self.peek() {
            self.take(&head);
            if let Some(Reader::Declaration(read)) = head.kind.keyword().map(reader) {
                self.unnumbered(&head);
                let declaration = read(self, &head);
                self.declarations.extend(declaration);
                astray = false;
            } else if !astray {
                self.errors.push(stray(&head, &self.text[head.span.range()]));
                astray = true;
            }
        }
    }

    pub(super) fn model_name(&mut self, head: &Head) -> Option<Declaration> {
        self.last_name(head.cursor, "the model's name").map(Declaration::Model)
    }

    pub(super) fn include(&mut self) -> Option<Declaration> {
        let cursor = self.after_keyword();
        self.recover(included_path(cursor)).map(Declaration::Include)
    }

    pub(super) fn param(&mut self, head: &Head) -> Option<Declaration> {
        let param = self.assignment(head.cursor);
        self.recover(param).map(Declaration::Param)
    }

    pub(super) fn default_rule(&mut self, head: &Head) -> Option<Declaration> {
        self.recover(default(head.cursor))
    }

    /// What follows the keyword of the line that was taken last, where quoted values may hold `//`.
    fn after_keyword(&mut self) -> Cursor<'t> {
        let mut cursor = self.with_quotes();
        cursor.take(cursor.word().len());
        cursor
    }

    pub(super) fn actor(&mut self, head: &Head) -> Option<Declaration> {
        let (name, class) = split_actor(head.cursor);
        let class = class.and_then(|class| self.last_name(class, "a design class"));
        Some(Declaration::Actor { name: self.last_name(name, "an actor's name")?, class })
    }

    pub(super) fn requirement(&mut self, head: &Head) -> Option<Declaration> {
        let mut cursor = self.after_keyword();
        let id = self.recover(cursor.token("the requirement's ID"))?;
        let parsed = source_and_text(cursor)
            .map_err(|error| error.help("write `requirement ID: text`, with no space in the ID"));
        let (source, text) =
            self.recover(parsed).unwrap_or((None, Name { text: String::new(), span: head.cursor.span() }));
        Some(Declaration::Requirement { id, source, text })
    }

    /// `name = expression`.
    fn assignment(&mut self, mut cursor: Cursor) -> Parsed<Assignment> {
        let name = cursor.identifier("a name")?;
        let equals = cursor
            .expect_sign("=")
            .map_err(|error| error.help(format!("write `{} = value`; a name is one word", name.text)));
        let value = self.recover(equals).map_or(invalid(cursor.span()), |()| self.last_expression(cursor));
        Ok(Assignment { name, value })
    }

    pub(super) fn declared_variable(&mut self, head: &Head) -> Option<Variable> {
        let cursor = self.quoting(head);
        self.variable(cursor)
    }

    /// `name: TYPE [= expression]`.
    fn variable(&mut self, mut cursor: Cursor) -> Option<Variable> {
        let name = self.recover(cursor.identifier("a variable's name"))?;
        let domain = cursor.expect_sign(":").and_then(|()| domain(&mut cursor));
        let domain = domain.and_then(|domain| {
            if cursor.is_done() || cursor.rest().starts_with('=') { Ok(domain) } else { Err(cursor.expected("`=`")) }
        });
        let forms = format!("write a type, as in `{0}: bool`, `{0}: 0..9 = 0` or `{0}: low | high`", name.text);
        let Some(domain) = self.recover(domain.map_err(|error| error.help(forms))) else {
            return Some(Variable { name, domain: Domain::Invalid, initial: None });
        };
        let initial = if cursor.sign("=") { Some(self.last_expression(cursor)) } else { None };
        Some(Variable { name, domain, initial })
    }

    /// Reads each line of a block that holds no statements. Its entries may be named like keywords.
    pub(super) fn entries(&mut self, head: &Head, name: &str, mut entry: impl FnMut(&mut Self, Cursor<'t>)) {
        self.open(head, name);
        while let Some(line) = self.peek() {
            let is_entry = line.cursor.rest().starts_with(|c: char| c == ':' || c == '=' || c.is_ascii_digit());
            let exact = self.text[line.span.range()].to_ascii_lowercase().starts_with(line.kind.name());
            if !is_entry && exact && (line.kind.is(Keyword::End) || self.leaves_block(&line)) {
                break;
            }
            self.pass(LineKind::Entry);
            let cursor = self.with_quotes();
            entry(self, cursor);
        }
        self.close();
    }

    pub(super) fn pool(&mut self, head: &Head) -> Option<Pool> {
        let mut cursor = head.cursor;
        let name = self.recover(cursor.identifier("the pool's name"));
        if name.is_some() {
            self.recover(cursor.finish().map_err(|error| error.help("a pool's name is one word")));
        }
        let errors = self.errors.len();
        let mut partitions = Vec::new();
        self.entries(head, &tidy_name(&self.text[head.span.range()]), |parser, line| {
            partitions.extend(parser.partition(line))
        });
        Some(Pool { name: name?, partitions, damaged: self.errors.len() > errors })
    }

    pub(super) fn class(&mut self, head: &Head) -> Option<Class> {
        let mut cursor = head.cursor;
        let name = self.recover(cursor.identifier("the class's name"));
        let forms = "write `class Name: object, object`, or `class Name: up to 3` for objects that come and go";
        let members = name.as_ref().and_then(|_| self.recover(members(cursor).map_err(|error| error.help(forms))));
        let (objects, capacity) = members.unwrap_or_default();
        let mut attributes = Vec::new();
        let title = format!("class {}", name.clone().unwrap_or_default().text);
        self.entries(head, &title, |parser, line| attributes.extend(parser.variable(line)));
        Some(Class { name: name?, objects, capacity, attributes })
    }

    fn partition(&mut self, mut cursor: Cursor) -> Option<Partition> {
        let form = "a line of a pool is written `name weight: values`, as in `small 70%: 10, 20`";
        let name = self.recover(cursor.identifier("a partition's name").map_err(|error| error.help(form)))?;
        let mut weight = None;
        let values = weight_and_values(cursor, &mut weight).map_err(|error| error.note("note", form));
        Some(Partition { name, values: self.recover(values).unwrap_or(Values::Invalid), weight })
    }

    pub(super) fn profile(&mut self, head: &Head) -> Option<Profile> {
        let mut cursor = head.cursor;
        let name = cursor.split(share_start(cursor.rest()).unwrap_or(cursor.rest().len()));
        let name = self.last_name(name, "a profile's name");
        let mut share = None;
        if !cursor.is_done() {
            share = number::parse(cursor.rest()).map(|share| (share, cursor.span()));
            if share.is_none() {
                let error = Diagnostic::error(cursor.span(), "expected a share");
                self.errors.push(error.help("write it with a decimal point, like `12.5%`"));
            }
        }
        let mut settings = Vec::new();
        self.entries(head, &tidy_name(&self.text[head.span.range()]), |parser, line| {
            let setting = parser.assignment(line);
            settings.extend(parser.recover(setting));
        });
        Some(Profile { name: name?, share, settings })
    }
}

/// `: object, object`, or `: up to capacity`.
fn members(mut cursor: Cursor) -> Parsed<(Vec<Name>, Option<Expr>)> {
    cursor.expect_sign(":")?;
    let mut collection = cursor;
    if collection.keyword("up") && collection.keyword("to") {
        return Ok((vec![], Some(whole_expression(&mut collection)?)));
    }
    let objects = cursor.list(|cursor| cursor.identifier("an object"))?;
    cursor.finish().map(|()| (objects, None))
}

fn stray(head: &Head, text: &str) -> Diagnostic {
    let error = |message: &str| Diagnostic::error(head.span, message);
    match head.kind {
        LineKind::Keyword(Keyword::End) => {
            error("this `end` closes nothing").help("remove it; an extension has no `end` of its own")
        }
        LineKind::Unknown => error("this line is no declaration").help(
            "a model is made of `actor`, `requirement`, `param`, `data`, `pool`, `use case`, `session` and `profile`",
        ),
        LineKind::Keyword(Keyword::Extension) => error("this extension stands outside any use case")
            .help("extensions come before their use case's `end`, and have no `end` of their own"),
        LineKind::Step if ["var ", "let ", "variable "].iter().any(|word| text.to_lowercase().starts_with(word)) => {
            error("this line is no declaration").help("a variable is declared with `data`, like `data tries: 0..3 = 0`")
        }
        _ => error("this line stands outside any use case")
            .help("put it in a `use case` or the `session`, or look above for an `end` too many"),
    }
}

/// Cuts `NAME [as DesignClass]` in two.
pub(super) fn split_actor(mut cursor: Cursor) -> (Cursor, Option<Cursor>) {
    let rest = cursor.rest();
    let before_class = rest.trim_end_matches(|c| !is_blank(c)).trim_end_matches(is_blank);
    let name = before_class.trim_end_matches(|c| !is_blank(c));
    if name.is_empty() || !before_class[name.len()..].eq_ignore_ascii_case("as") {
        return (cursor, None);
    }
    let name = cursor.split(name.len());
    cursor.keyword("as");
    (name, Some(cursor))
}

/// Where the share starts in `NAME 12%`, if the text ends with one.
pub(super) fn share_start(text: &str) -> Option<usize> {
    let through_digits = text.strip_suffix('%')?.trim_end_matches(is_blank);
    let name = through_digits.trim_end_matches(|c| !is_blank(c));
    (!name.is_empty()).then_some(name.len())
}

pub(super) fn included_path(mut cursor: Cursor) -> Parsed<Name> {
    let path = cursor.quoted().unwrap_or_else(|| Err(cursor.expected("a file's name in quotes")))?;
    cursor.finish()?;
    Ok(path)
}

/// `[from "source"]: text`. Quotes protect a `//` in the source alone.
fn source_and_text(mut cursor: Cursor) -> Parsed<(Option<Name>, Name)> {
    let mut source = None;
    if cursor.keyword("from") {
        let name = cursor.quoted().unwrap_or_else(|| Err(cursor.expected("a document's name in quotes")))?;
        source = Some(Name { text: tidy_text(&name.text), ..name });
    }
    cursor.expect_sign(":")?;
    Ok((source, cursor.split(before_comment(cursor.rest()).len()).text()))
}

/// `[weight]: values`. A weight that was read is kept even if the values are faulty.
fn weight_and_values(mut cursor: Cursor, weight: &mut Option<Expr>) -> Parsed<Values> {
    if !cursor.rest().starts_with(':') {
        *weight = Some(expression(&mut cursor)?);
    }
    cursor.expect_sign(":")?;
    let values = values(&mut cursor)?;
    cursor.finish()?;
    Ok(values)
}

fn default(mut cursor: Cursor) -> Parsed<Declaration> {
    let ignore = cursor.keyword("ignore");
    if !ignore && !cursor.keyword("inconclusive") {
        return Err(cursor.expected("`ignore` or `inconclusive`"));
    }
    cursor.expect_sign(":")?;
    if cursor.is_done() {
        Err(cursor.expected("what the system says"))
    } else {
        Ok(Declaration::Default { ignore, text: cursor.text() })
    }
}

fn domain(cursor: &mut Cursor) -> Parsed<Domain> {
    if before_quote(cursor.rest()).contains("..") {
        let low = expression(cursor)?;
        cursor.expect_sign("..")?;
        return Ok(Domain::Range(low, expression(cursor)?));
    }
    let mut names = vec![cursor.identifier("a type")?];
    while cursor.sign("|") {
        names.push(cursor.identifier("an alternative")?);
    }
    Ok(match names.as_slice() {
        [name] if name.text.eq_ignore_ascii_case("bool") => Domain::Bool,
        [name] => Domain::Named(name.clone()),
        _ => Domain::Alternatives(names),
    })
}

fn values(cursor: &mut Cursor) -> Parsed<Values> {
    let mut call = *cursor;
    if let Ok(name) = call.identifier("")
        && call.sign("(")
    {
        let mut text = |what: &str, sign: &str| {
            let text = call.quoted().unwrap_or_else(|| Err(call.expected(&format!("{what} in quotes"))))?;
            call.expect_sign(sign).map(|()| text)
        };
        let values = match name.text.to_ascii_lowercase().as_str() {
            "unique" => Values::Unique(text("a prefix", ")")?),
            "pattern" => Values::Pattern(text("a regular expression", ")")?),
            "column" => {
                let file = text("a sheet's name", ",")?;
                Values::Column { file, heading: text("a column's heading", ")")?, values: vec![] }
            }
            _ => {
                let arguments = call.list(expression)?;
                call.expect_sign(")")?;
                Values::Distribution { name, arguments }
            }
        };
        *cursor = call;
        return Ok(values);
    }
    cursor.list(literal).map(Values::Listed)
}

fn literal(cursor: &mut Cursor) -> Parsed<Literal> {
    if let Some(text) = cursor.quoted() {
        return text.map(|text| Literal::Text(text.text));
    }
    if cursor.keyword("null") {
        return Ok(Literal::Null);
    }
    let negative = cursor.sign("-") || cursor.sign("−");
    let start = cursor.span();
    let digits = cursor.rest().as_bytes();
    let missing = cursor.expected("a number, text in quotes or `null`");
    let (value, _) = cursor.number().ok_or(missing)??;
    // `1,000` and `0042` would silently be other values than were meant.
    if matches!(digits, [b'0', b'0'..=b'9', ..]) {
        let error = Diagnostic::error(cursor.since(start), "this number starts with a zero");
        return Err(error.help("put a code in quotes to keep its zeros, and write thousands without a separator"));
    }
    Ok(Literal::Number(if negative { -value } else { value }))
}
