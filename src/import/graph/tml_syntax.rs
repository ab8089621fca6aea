//! TML's text: models, their states and arcs, and the constraints and labels around them.

use std::sync::LazyLock;

use regex_lite::Regex;

use crate::base::diagnostic::{Diagnostic, Span};
use crate::import::Outcome;

/// A constraint or a label.
#[derive(Clone)]
pub struct Remark {
    /// The distribution or the automation that it belongs to. It is empty for the default.
    pub key: String,
    pub text: String,
    pub span: Span,
}

#[derive(Clone)]
pub struct Name {
    pub text: String,
    pub span: Span,
}

pub struct Model {
    pub name: Name,
    pub constraints: Vec<Remark>,
    pub states: Vec<State>,
    pub source: Option<String>,
    pub sink: Option<String>,
    /// Every label but those of arcs.
    pub labels: Vec<Remark>,
}

pub struct State {
    pub name: Name,
    pub constraints: Vec<Remark>,
    pub arcs: Vec<Arc>,
}

pub struct Arc {
    pub constraints: Vec<Remark>,
    pub stimulus: String,
    pub labels: Vec<Remark>,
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
    remark: Remark,
}

fn tokens(file: u32, text: &str) -> Outcome<Vec<Token>> {
    static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = r#"(?s)//[^\n]*|/\*.*?\*/|(?:([\w.]+(?:\s*,\s*[\w.]+)*)\s*:\s*)?(?:\(\$(.*?)\$\)|\{\$(.*?)\$\}|\|\$([^\n]*))|\[((?:\\.|[^\]\\\n])*)\]|"((?:\\.|[^"\\\n])*)"|“([^”\n]*)”|([\w\x{c0}-\x{1fff}\x{3040}-\x{d7ff}.-]+)|[^\s\x{a0}\x{feff};]"#;
        Regex::new(pattern).expect("the pattern is fixed")
    });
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
        let mut escaped = false;
        let unescaped =
            |c: &char| (escaped = *c == '\\' && !escaped && matches!(kind, Kind::State | Kind::Stimulus), !escaped).1;
        let text: String = inside.trim().chars().filter(unescaped).collect();
        for key in found.get(1).map_or("", |keys| keys.as_str()).split(',') {
            tokens.push(Token { kind, remark: Remark { key: key.trim().into(), text: text.clone(), span } });
        }
    }
    Ok(tokens)
}

pub fn parse(file: u32, text: &str) -> Outcome<Vec<Model>> {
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
    fn take(&mut self, kind: Kind) -> Option<Remark> {
        let token = self.tokens.get(self.at).filter(|token| token.kind == kind)?;
        self.at += 1;
        Some(token.remark.clone())
    }

    fn all(&mut self, kind: Kind) -> Vec<Remark> {
        std::iter::from_fn(|| self.take(kind)).collect()
    }

    fn keyword(&mut self, word: &str) -> bool {
        let found = self
            .tokens
            .get(self.at)
            .is_some_and(|token| token.kind == Kind::Word && token.remark.text.eq_ignore_ascii_case(word));
        self.at += usize::from(found);
        found
    }

    fn name(&mut self, kind: Kind) -> Option<Name> {
        self.take(kind).map(|Remark { text, span, .. }| Name { text: crate::syntax::tidy_name(&text), span })
    }

    fn expected(&self, what: &str) -> Diagnostic {
        Diagnostic::error(
            self.tokens.get(self.at).map_or(self.end, |token| token.remark.span),
            format!("expected {what} here"),
        )
    }

    fn state(&mut self) -> Outcome<Name> {
        self.name(Kind::State).ok_or_else(|| self.expected("a state in square brackets"))
    }

    fn model(&mut self) -> Outcome<Model> {
        let constraints = self.all(Kind::Constraint);
        let name = self.keyword("model").then(|| self.name(Kind::Word).or_else(|| self.name(Kind::Stimulus))).flatten();
        let name = name.ok_or_else(|| self.expected("`model` and its name"))?;
        let mut model = Model { name, constraints, states: vec![], source: None, sink: None, labels: vec![] };
        loop {
            model.labels.extend(self.all(Kind::Label));
            let mut constraints = self.all(Kind::Constraint);
            if self.keyword("end") {
                return Ok(model);
            }
            let (source, sink) = (self.keyword("source"), self.keyword("sink"));
            constraints.extend(self.all(Kind::Constraint));
            if let Some(name) = self.name(Kind::State) {
                model.source = source.then(|| name.text.clone()).or(model.source);
                model.sink = sink.then(|| name.text.clone()).or(model.sink);
                model.states.push(State { name, constraints, arcs: vec![] });
            } else if let Some((stimulus, state)) = self.take(Kind::Stimulus).zip(model.states.last_mut()) {
                state.arcs.push(self.arc(constraints, stimulus.text)?);
            } else {
                return Err(self.expected("a state in square brackets, a stimulus in quotes after it, or `end`"));
            }
        }
    }

    fn arc(&mut self, constraints: Vec<Remark>, stimulus: String) -> Outcome<Arc> {
        let mut labels = self.all(Kind::Label);
        let (included, mut cases) = (self.name(Kind::Word), Vec::new());
        labels.extend(self.all(Kind::Label));
        let destination = if included.is_some() && self.keyword("select") {
            while let Some(last) = self.take(Kind::Stimulus) {
                cases.push((last.text, self.state()?));
            }
            let otherwise =
                if self.keyword("default") { Some(self.state()?) } else { cases.pop().map(|(_, state)| state) };
            otherwise
                .filter(|_| self.keyword("end"))
                .ok_or_else(|| self.expected("the cases of `select`, and its `end`"))?
        } else {
            self.state()?
        };
        labels.extend(self.all(Kind::Label));
        Ok(Arc { constraints, stimulus, labels, included, cases, destination })
    }
}
