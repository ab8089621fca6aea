//! TML's text: models, their states and arcs, and the constraints and labels around them.

use std::sync::LazyLock;

use regex_lite::Regex;

use crate::base::diagnostic::{Diagnostic, Span};
use crate::import::{Outcome, pattern};

/// A constraint or a label.
#[derive(Clone)]
pub(super) struct Annotation {
    /// The distribution or the automation that it belongs to. It is empty for the default.
    pub key: String,
    pub text: String,
    pub span: Span,
}

#[derive(Clone)]
pub(super) struct Name {
    pub text: String,
    pub span: Span,
}

pub(super) struct Model {
    pub name: Name,
    pub constraints: Vec<Annotation>,
    pub states: Vec<State>,
    pub source: Option<String>,
    pub sink: Option<String>,
    /// Every label but those of arcs.
    pub labels: Vec<Annotation>,
}

impl Model {
    pub(super) fn arcs(&self) -> impl Iterator<Item = &Arc> {
        self.states.iter().flat_map(|state| &state.arcs)
    }
}

pub(super) struct State {
    pub name: Name,
    pub constraints: Vec<Annotation>,
    pub arcs: Vec<Arc>,
}

pub(super) struct Arc {
    pub constraints: Vec<Annotation>,
    pub stimulus: String,
    pub labels: Vec<Annotation>,
    /// The model that runs before the destination.
    pub included: Option<Name>,
    /// Destinations by that model's last stimulus.
    pub cases: Vec<(String, Name)>,
    pub destination: Name,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Constraint,
    Label,
    State,
    Stimulus,
    Word,
}

struct Token {
    kind: Kind,
    content: Annotation,
}

fn tokens(file: u32, text: &str) -> Outcome<Vec<Token>> {
    static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r#"(?s)//[^\n]*|/\*.*?\*/|(?:([\w.]+(?:\s*,\s*[\w.]+)*)\s*:\s*)?(?:\(\$(.*?)\$\)|\{\$(.*?)\$\}|\|\$([^\n]*))|\[((?:\\.|[^\]\\\n])*)\]|"((?:\\.|[^"\\\n])*)"|“([^”\n]*)”|([\w\x{c0}-\x{1fff}\x{3040}-\x{d7ff}.-]+)|[^\s\x{a0}\x{feff};]"#,
        )
    });
    /// For each group of the pattern after the first, which holds the keys.
    const KINDS: [Kind; 7] =
        [Kind::Constraint, Kind::Label, Kind::Label, Kind::State, Kind::Stimulus, Kind::Stimulus, Kind::Word];
    let mut tokens = Vec::new();
    for found in TOKEN.captures_iter(text) {
        let Some(whole) =
            found.get(0).filter(|whole| !whole.as_str().starts_with("//") && !whole.as_str().starts_with("/*"))
        else {
            continue;
        };
        let span = Span { file, start: whole.start() as u32, end: whole.end() as u32 };
        let Some((kind, inside)) =
            KINDS.into_iter().zip(found.iter().skip(2)).find_map(|(kind, inside)| Some((kind, inside?.as_str())))
        else {
            let cause = if "([{\"/".contains(whole.as_str()) { "is never closed" } else { "has no meaning in TML" };
            return Err(Diagnostic::error(span, format!("this `{}` {cause}", whole.as_str())));
        };
        let text = match kind {
            Kind::State | Kind::Stimulus => unescaped(inside.trim()),
            _ => inside.trim().into(),
        };
        for key in found.get(1).map_or("", |keys| keys.as_str()).split(',') {
            tokens.push(Token { kind, content: Annotation { key: key.trim().into(), text: text.clone(), span } });
        }
    }
    Ok(tokens)
}

/// Drops each backslash, and keeps the character after it.
fn unescaped(text: &str) -> String {
    let mut plain = String::new();
    let mut chars = text.chars();
    while let Some(c) = chars.next() {
        plain.extend(if c == '\\' { chars.next() } else { Some(c) });
    }
    plain
}

/// The models of a file. There is at least one.
pub(super) fn parse(file: u32, text: &str) -> Outcome<Vec<Model>> {
    let end = text.trim_end().len() as u32;
    let mut parser = Parser { tokens: tokens(file, text)?, at: 0, end: Span { file, start: end, end } };
    let mut models = vec![parser.model()?];
    while parser.at < parser.tokens.len() {
        models.push(parser.model()?);
    }
    Ok(models)
}

struct Parser {
    tokens: Vec<Token>,
    at: usize,
    end: Span,
}

impl Parser {
    fn take(&mut self, kind: Kind) -> Option<Annotation> {
        let token = self.tokens.get(self.at).filter(|token| token.kind == kind)?;
        self.at += 1;
        Some(token.content.clone())
    }

    fn all(&mut self, kind: Kind) -> Vec<Annotation> {
        std::iter::from_fn(|| self.take(kind)).collect()
    }

    fn keyword(&mut self, word: &str) -> bool {
        let found = self
            .tokens
            .get(self.at)
            .is_some_and(|token| token.kind == Kind::Word && token.content.text.eq_ignore_ascii_case(word));
        if found {
            self.at += 1;
        }
        found
    }

    fn name(&mut self, kind: Kind) -> Option<Name> {
        self.take(kind).map(|Annotation { text, span, .. }| Name { text: crate::syntax::tidy_name(&text), span })
    }

    fn expected(&self, what: &str) -> Diagnostic {
        Diagnostic::error(
            self.tokens.get(self.at).map_or(self.end, |token| token.content.span),
            format!("expected {what} here"),
        )
    }

    fn state(&mut self) -> Outcome<Name> {
        self.name(Kind::State).ok_or_else(|| self.expected("a state in square brackets"))
    }

    fn model(&mut self) -> Outcome<Model> {
        let constraints = self.all(Kind::Constraint);
        let name =
            if self.keyword("model") { self.name(Kind::Word).or_else(|| self.name(Kind::Stimulus)) } else { None };
        let name = name.ok_or_else(|| self.expected("`model` and its name"))?;
        let mut model = Model { name, constraints, states: vec![], source: None, sink: None, labels: vec![] };
        loop {
            model.labels.extend(self.all(Kind::Label));
            let mut constraints = self.all(Kind::Constraint);
            if self.keyword("end") {
                return Ok(model);
            }
            let is_source = self.keyword("source");
            let is_sink = self.keyword("sink");
            constraints.extend(self.all(Kind::Constraint));
            if let Some(name) = self.name(Kind::State) {
                if is_source {
                    model.source = Some(name.text.clone());
                }
                if is_sink {
                    model.sink = Some(name.text.clone());
                }
                model.states.push(State { name, constraints, arcs: vec![] });
            } else if let Some(stimulus) = self.take(Kind::Stimulus)
                && let Some(state) = model.states.last_mut()
            {
                state.arcs.push(self.arc(constraints, stimulus.text)?);
            } else {
                return Err(self.expected("a state in square brackets, a stimulus in quotes after it, or `end`"));
            }
        }
    }

    fn arc(&mut self, constraints: Vec<Annotation>, stimulus: String) -> Outcome<Arc> {
        let mut labels = self.all(Kind::Label);
        let included = self.name(Kind::Word);
        let mut cases = Vec::new();
        labels.extend(self.all(Kind::Label));
        let destination = if included.is_some() && self.keyword("select") {
            while let Some(last) = self.take(Kind::Stimulus) {
                cases.push((last.text, self.state()?));
            }
            let otherwise =
                if self.keyword("default") { Some(self.state()?) } else { cases.pop().map(|(_, state)| state) };
            match otherwise {
                Some(state) if self.keyword("end") => state,
                _ => return Err(self.expected("the cases of `select`, and its `end`")),
            }
        } else {
            self.state()?
        };
        labels.extend(self.all(Kind::Label));
        Ok(Arc { constraints, stimulus, labels, included, cases, destination })
    }
}
