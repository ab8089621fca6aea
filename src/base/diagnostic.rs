//! Errors and warnings about a model: the place, the value and a way out.

use std::fmt;
use std::ops::Range;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};

use super::display::printable;

/// A run of bytes in one of the [`Sources`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Span {
    pub file: u32,
    pub start: u32,
    pub end: u32,
}

impl Span {
    pub fn to(self, last: Span) -> Span {
        Span { end: last.end, ..self }
    }

    pub fn contains(self, inner: Span) -> bool {
        self.file == inner.file && self.start <= inner.start && inner.end <= self.end
    }

    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

/// The texts that a model was read from.
#[derive(Clone, Debug, Default)]
pub struct Sources {
    files: Vec<Source>,
}

#[derive(Clone, Debug)]
struct Source {
    name: String,
    text: String,
    line_starts: Vec<usize>,
}

impl Sources {
    /// Adds a text, and gives the number by which spans name it.
    pub fn add(&mut self, name: impl Into<String>, text: impl Into<String>) -> u32 {
        let text = text.into();
        let line_starts = std::iter::once(0).chain(text.match_indices('\n').map(|(at, _)| at + 1)).collect();
        self.files.push(Source { name: name.into(), text, line_starts });
        self.files.len() as u32 - 1
    }

    pub fn is_empty(&self) -> bool {
        self.files.is_empty()
    }

    /// Takes a folder out of every name.
    pub fn omit(&mut self, folder: &str) {
        for source in &mut self.files {
            source.name = source.name.replace(folder, "");
        }
    }

    pub fn text(&self, file: u32) -> &str {
        &self.files[file as usize].text
    }

    pub fn name(&self, file: u32) -> &str {
        &self.files[file as usize].name
    }

    pub fn slice(&self, span: Span) -> &str {
        &self.text(span.file)[span.range()]
    }

    /// The line on which a span starts, counted from 1.
    pub fn line(&self, span: Span) -> usize {
        self.files[span.file as usize].line_starts.partition_point(|&start| start <= span.start as usize)
    }

    /// `file:line:column`.
    pub fn place(&self, span: Span) -> String {
        format!("{}:{}:{}", self.name(span.file), self.line(span), self.column(span))
    }

    /// The character at which a span starts in its line, counted from 1.
    pub fn column(&self, span: Span) -> usize {
        self.text(span.file)[self.line_range(span).start..span.start as usize].chars().count() + 1
    }

    fn line_range(&self, span: Span) -> Range<usize> {
        let source = &self.files[span.file as usize];
        let line = self.line(span);
        source.line_starts[line - 1]..source.line_starts.get(line).copied().unwrap_or(source.text.len())
    }

    fn snippet<'a>(
        &'a self,
        span: Span,
        kind: AnnotationKind,
        label: &'a str,
    ) -> Snippet<'a, annotate_snippets::Annotation<'a>> {
        // The line alone keeps many messages about a long file linear in time.
        let line = self.line_range(span);
        let text = self.text(span.file)[line.clone()].trim_end_matches(['\r', '\n']);
        let within = |at: u32| (at as usize - line.start).min(text.len());
        let mark = kind.span(within(span.start)..within(span.end)).label((!label.is_empty()).then_some(label));
        Snippet::source(text).line_start(self.line(span)).path(self.name(span.file)).annotation(mark)
    }
}

/// A kind of warning, which `// allow CODE` silences on its line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lint {
    Unreached,
    BoostedBranch,
    WeightsTotal,
    BareExtension,
    AnsweredStep,
    Fallthrough,
    SimilarName,
    PlainWords,
    Uninterrupted,
    Unrated,
    Unended,
}

impl Lint {
    pub fn code(self) -> &'static str {
        match self {
            Self::Unreached => "unreached",
            Self::BoostedBranch => "boosted-branch",
            Self::WeightsTotal => "weights-total",
            Self::BareExtension => "bare-extension",
            Self::AnsweredStep => "answered-step",
            Self::Fallthrough => "fallthrough",
            Self::SimilarName => "similar-name",
            Self::PlainWords => "plain-words",
            Self::Uninterrupted => "uninterrupted",
            Self::Unrated => "unrated",
            Self::Unended => "unended",
        }
    }
}

/// One error or warning. It is boxed, so that a `Result` that may hold one stays small.
#[derive(Clone, Debug, PartialEq)]
pub struct Diagnostic(Box<Details>);

#[derive(Clone, Debug, PartialEq)]
struct Details {
    lint: Option<Lint>,
    message: String,
    span: Option<Span>,
    label: String,
    related: Vec<(Span, String)>,
    notes: Vec<(&'static str, String)>,
}

impl Diagnostic {
    pub fn error(span: Span, message: impl Into<String>) -> Self {
        let mut error = Self::general(message);
        error.0.span = Some(span);
        error
    }

    /// An error that has no place in a source.
    pub fn general(message: impl Into<String>) -> Self {
        let message = message.into();
        Self(Box::new(Details {
            lint: None,
            message,
            span: None,
            label: String::new(),
            related: vec![],
            notes: vec![],
        }))
    }

    pub fn warning(lint: Lint, span: Span, message: impl Into<String>) -> Self {
        let mut warning = Self::error(span, message);
        warning.0.lint = Some(lint);
        warning
    }

    /// The words under the marked source.
    pub fn label(mut self, label: impl Into<String>) -> Self {
        self.0.label = label.into();
        self
    }

    /// Another place that has a part in it.
    pub fn related(mut self, span: Span, label: impl Into<String>) -> Self {
        self.0.related.push((span, label.into()));
        self
    }

    pub fn note(mut self, heading: &'static str, text: impl Into<String>) -> Self {
        self.0.notes.push((heading, text.into()));
        self
    }

    /// A note on the circumstances, which stands before the advice.
    pub fn context(mut self, heading: &'static str, text: impl Into<String>) -> Self {
        let advice = self.0.notes.iter().position(|(heading, _)| *heading == "help").unwrap_or(self.0.notes.len());
        self.0.notes.insert(advice, (heading, text.into()));
        self
    }

    pub fn help(self, text: impl Into<String>) -> Self {
        self.note("help", text)
    }

    /// Suggests the candidate nearest to `name`, or else gives the advice.
    pub fn suggest<'a>(
        self,
        name: &str,
        candidates: impl IntoIterator<Item = &'a str>,
        advice: impl Into<String>,
    ) -> Self {
        match nearest(name, candidates) {
            Some(meant) => self.help(format!("did you mean `{meant}`?")),
            None => self.help(advice),
        }
    }

    /// Takes a folder out of every name of a file that it quotes.
    pub fn omit(&mut self, folder: &str) {
        let Details { message, notes, .. } = &mut *self.0;
        for text in notes.iter_mut().map(|(_, text)| text).chain([message]) {
            *text = text.replace(folder, "");
        }
    }

    pub fn is_error(&self) -> bool {
        self.0.lint.is_none()
    }

    pub fn lint(&self) -> Option<Lint> {
        self.0.lint
    }

    pub fn span(&self) -> Option<Span> {
        self.0.span
    }

    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// The label and the notes, a line each, for where no source is shown with them.
    pub fn explanation(&self) -> Vec<String> {
        let label = Some(self.0.label.clone()).filter(|label| !label.is_empty());
        label.into_iter().chain(self.0.notes.iter().map(|(heading, text)| format!("{heading}: {text}"))).collect()
    }

    /// The message as a terminal shows it.
    pub fn render(&self, sources: &Sources, colour: bool) -> String {
        let Details { lint, message, span, label, related, notes } = &*self.0;
        let title = match lint {
            Some(lint) => Level::WARNING.primary_title(message).id(lint.code()),
            None => Level::ERROR.primary_title(message),
        };
        let silence = lint.map(|lint| ("note", format!("`// allow {}` on that line silences this", lint.code())));
        // Notes go in verbatim, and they quote the model.
        let notes = notes
            .iter()
            .chain(&silence)
            .map(|(heading, text)| Level::NOTE.with_name(*heading).message(printable(text)));
        let at_hand = |span: &Span| (span.file as usize) < sources.files.len();
        let group = Group::with_title(title)
            .elements(span.filter(at_hand).map(|span| sources.snippet(span, AnnotationKind::Primary, label)))
            .elements(
                related
                    .iter()
                    .filter(|(span, _)| at_hand(span))
                    .map(|(span, label)| sources.snippet(*span, AnnotationKind::Context, label)),
            )
            .elements(notes);
        if colour { Renderer::styled() } else { Renderer::plain() }.render(&[group])
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.message())
    }
}

impl std::error::Error for Diagnostic {}

impl From<Diagnostic> for Vec<Diagnostic> {
    fn from(only: Diagnostic) -> Self {
        vec![only]
    }
}

/// The candidate that `name` is most likely a slip for.
pub fn nearest<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let name = name.to_lowercase();
    let length = name.chars().count();
    let allowed = (length / 3).clamp(usize::from(length > 1), 4);
    let close = candidates
        .into_iter()
        .filter(|candidate| length < 200 && candidate.chars().count().abs_diff(length) <= allowed);
    let scored = close.map(|candidate| (strsim::osa_distance(&name, &candidate.to_lowercase()), candidate));
    scored.min().filter(|(distance, _)| *distance <= allowed).map(|(_, candidate)| candidate)
}
