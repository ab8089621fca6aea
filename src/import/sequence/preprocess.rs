//! PlantUML's preprocessor, as far as sequence diagrams lean on it: comments, local includes, constants, procedures
//! and conditions. An include from the network or the standard library is never fetched.

use std::sync::LazyLock;

use regex_lite::Regex;
use rustc_hash::FxHashMap;

use crate::base::diagnostic::{Diagnostic, Span};
use crate::base::input::Input;
use crate::import::{Outcome, Reading, pattern};

const MAX_DEPTH: usize = 32;
/// The text that includes, constants and procedures may add.
const MAX_BYTES: usize = 32 << 20;

#[derive(Clone)]
pub(super) struct Line {
    pub text: String,
    pub span: Span,
}

#[derive(Clone)]
struct Procedure {
    /// Each with its default.
    parameters: Vec<(String, String)>,
    body: Vec<Line>,
}

/// An `!if` that is open.
struct Condition {
    /// Whether the present branch is read.
    holds: bool,
    /// Whether this or an earlier branch is.
    has_held: bool,
}

#[derive(Default)]
pub(super) struct Preprocessor {
    constants: FxHashMap<String, String>,
    procedures: FxHashMap<String, Procedure>,
    pub lines: Vec<Line>,
    /// The bytes that count toward [`MAX_BYTES`].
    spent: usize,
}

/// The lines of a file without comments, each with its continuations.
pub(super) fn lines(file: u32, text: &str) -> Vec<Line> {
    let mut lines = Vec::<Line>::new();
    let mut at = 0;
    let mut in_comment = false;
    let mut is_continuation = false;
    for whole in text.split_inclusive('\n') {
        let start = (at + whole.len() - whole.trim_start().len()) as u32;
        let span = Span { file, start, end: start + whole.trim().len() as u32 };
        at += whole.len();
        // Text that was copied from a terminal holds the codes of its colours.
        let whole = anstream::adapter::strip_str(whole)
            .to_string()
            .replace(|c: char| c.is_whitespace() || c == '\u{200b}', " ");
        let mut code = without_comments(whole.trim(), &mut in_comment);
        let goes_on = code.ends_with('\\') && !code.ends_with("\\\\");
        if goes_on {
            code.pop();
        }
        if is_continuation && let Some(last) = lines.last_mut() {
            last.text += &code;
        } else if !code.trim().is_empty() {
            lines.push(Line { text: code.trim_start().into(), span });
        }
        is_continuation = goes_on;
    }
    lines
}

/// `in_comment` tells whether a comment of several lines is open, before this line and then after it.
fn without_comments(mut rest: &str, in_comment: &mut bool) -> String {
    let mut code = String::new();
    loop {
        if *in_comment {
            let Some((_, after)) = rest.split_once("'/") else { return code };
            *in_comment = false;
            rest = after;
        }
        if rest.starts_with('\'') {
            return code;
        }
        match rest.split_once("/'") {
            // Within a line, `'/'` is text and opens no comment.
            Some((before, after)) if before.is_empty() || after.contains("'/") => {
                code += before;
                *in_comment = true;
                rest = after;
            }
            _ => return code + rest,
        }
    }
}

fn unquoted(text: &str) -> &str {
    text.trim().trim_matches(['"', '\''])
}

/// Replaces whole words. It gives up past the limit, which the caller then reports.
fn substitute(text: &str, values: &FxHashMap<String, String>) -> String {
    static WORD: LazyLock<Regex> = LazyLock::new(|| pattern(r"\\n|\$?\w+"));
    if values.is_empty() {
        return text.into();
    }
    let mut added = 0;
    let replace = |found: &regex_lite::Captures| {
        let value = values.get(&found[0]).filter(|_| added <= MAX_BYTES).map_or(&found[0], |value| value);
        added += value.len();
        value.to_string()
    };
    WORD.replace_all(text, replace).into()
}

/// `name(a, "b, c")` as its name and arguments.
fn call(text: &str) -> Option<(&str, Vec<&str>)> {
    static ARGUMENT: LazyLock<Regex> = LazyLock::new(|| pattern(r#"(?:"[^"]*"|[^,"])+"#));
    let (name, rest) = text.split_once('(')?;
    let inside = rest.trim_end().strip_suffix(')')?;
    Some((name.trim(), ARGUMENT.find_iter(inside).map(|found| found.as_str().trim()).collect()))
}

/// Cuts a directive after its first word.
fn first_word(text: &str) -> (&str, &str) {
    text.split_at(text.find([' ', '\t', '(']).unwrap_or(text.len()))
}

impl Preprocessor {
    /// `depth` counts the includes and procedures that these lines come from.
    pub(super) fn run(&mut self, lines: &[Line], input: Input, depth: usize, reading: &mut Reading) -> Outcome<()> {
        let mut conditions: Vec<Condition> = Vec::new();
        let mut rest = lines.iter();
        while let Some(line) = rest.next() {
            if depth > 0 {
                self.spent += line.text.len();
            }
            if depth > MAX_DEPTH || self.spent > MAX_BYTES {
                let error = Diagnostic::error(line.span, "includes, constants or procedures expand without end here");
                return Err(error.note("limit", format!("{MAX_DEPTH} deep, and {} MB", MAX_BYTES >> 20)));
            }
            let is_read = conditions.iter().all(|condition| condition.holds);
            let Some(directive) = line.text.strip_prefix('!') else {
                if is_read {
                    self.expand(line, input, depth, reading)?;
                }
                continue;
            };
            let directive = directive.trim().trim_start_matches("unquoted ").trim_start_matches("final ");
            let (word, after) = first_word(directive);
            let after = after.trim();
            match word {
                "if" | "ifdef" | "ifndef" => {
                    let holds = is_read && self.holds(word, after, line.span, reading);
                    conditions.push(Condition { holds, has_held: holds });
                }
                "else" | "elseif" => {
                    if let Some(Condition { holds, has_held }) = conditions.last_mut() {
                        *holds = !*has_held && (word == "else" || self.holds("if", after, line.span, reading));
                        *has_held |= *holds;
                    }
                }
                "endif" => {
                    conditions.pop();
                }
                _ if !is_read => {}
                "function" if after.contains("!return") => {}
                "procedure" | "definelong" | "function" => {
                    let closes = |line: &Line| line.text.replace(' ', "").starts_with(&format!("!end{word}"));
                    let body = rest.by_ref().take_while(|line| !closes(line)).cloned().collect();
                    self.define(after, body);
                }
                "define" => self.define_in_line(after, line.span),
                "undef" => {
                    self.constants.remove(after);
                }
                "include" | "include_once" | "include_many" | "includeurl" | "includesub" => {
                    self.include(&substitute(unquoted(after), &self.constants), line.span, input, depth, reading)?;
                }
                "while" | "foreach" => reading.lose(line.span, format!("the lines under `!{word}` are read once")),
                _ => self.assign(directive),
            }
        }
        Ok(())
    }

    /// `NAME value`, or `NAME(a, b) text`.
    fn define_in_line(&mut self, text: &str, span: Span) {
        let (name, value) = first_word(text);
        if value.starts_with('(')
            && let Some(close) = text.find(')')
        {
            self.define(&text[..=close], vec![Line { text: text[close + 1..].trim().into(), span }]);
        } else {
            self.set(name, value.trim());
        }
    }

    /// `$name = value`, or `$name ?= value` for one that has none yet. Any other directive is passed over.
    fn assign(&mut self, directive: &str) {
        let Some((name, value)) = directive.split_once('=') else { return };
        let bare = name.trim_end_matches('?').split_whitespace().last().unwrap_or_default();
        if !(name.ends_with('?') && self.constants.contains_key(bare)) {
            self.set(bare, unquoted(value));
        }
    }

    fn set(&mut self, name: &str, value: &str) {
        let value = substitute(value, &self.constants);
        self.spent += value.len();
        self.constants.insert(name.into(), value);
    }

    fn define(&mut self, head: &str, body: Vec<Line>) {
        let (name, parameters) = call(head).unwrap_or((head, vec![]));
        let parameter = |text: &str| match text.split_once('=') {
            Some((name, default)) => (name.trim().into(), unquoted(default).into()),
            None => (text.into(), String::new()),
        };
        self.procedures
            .insert(name.into(), Procedure { parameters: parameters.into_iter().map(parameter).collect(), body });
    }

    fn holds(&self, word: &str, condition: &str, span: Span, reading: &mut Reading) -> bool {
        if word != "if" {
            return (self.constants.contains_key(condition) || self.procedures.contains_key(condition))
                == (word == "ifdef");
        }
        let condition = substitute(condition.trim_start_matches('(').trim_end_matches(')'), &self.constants);
        let compared = |sign| condition.split_once(sign).map(|(left, right)| unquoted(left) == unquoted(right));
        let simple = match &*condition {
            text if text.contains(['&', '|', '%', '$']) => None,
            "true" | "1" => Some(true),
            "false" | "0" => Some(false),
            _ => compared("==").or_else(|| compared("!=").map(|equal| !equal)),
        };
        simple.unwrap_or_else(|| {
            reading.lose(span, "this condition is not understood, and is taken to hold");
            true
        })
    }

    fn expand(&mut self, line: &Line, input: Input, depth: usize, reading: &mut Reading) -> Outcome<()> {
        let text = substitute(line.text.trim_end(), &self.constants);
        self.spent += text.len().saturating_sub(line.text.len());
        let (name, arguments) = call(&text).unwrap_or((&text, vec![]));
        let Some(Procedure { parameters, body }) = self.procedures.get(name) else {
            self.lines.push(Line { text: text.trim().into(), span: line.span });
            return Ok(());
        };
        let mut values: FxHashMap<_, _> = parameters.iter().cloned().collect();
        for (argument, (parameter, _)) in arguments.iter().zip(parameters) {
            let named = argument.split_once('=').filter(|(name, _)| values.contains_key(name.trim()));
            let (name, value) = named.unwrap_or((parameter, argument));
            values.insert(name.trim().into(), unquoted(value).into());
        }
        let fill = |inner: &Line| Line { text: substitute(&inner.text, &values).replace("##", ""), span: line.span };
        self.run(&body.iter().map(fill).collect::<Vec<_>>(), input, depth + 1, reading)
    }

    fn include(&mut self, name: &str, span: Span, from: Input, depth: usize, reading: &mut Reading) -> Outcome<()> {
        let (file, part) = name.split_once('!').map_or((name, None), |(file, part)| (file, Some(part)));
        let path = from.path.with_file_name("").join(file);
        let Some(input) = from.included(&path) else {
            let cause = if name.starts_with('<') || name.contains("://") {
                "only local files are"
            } else {
                "there is no such file"
            };
            reading.lose(span, format!("`{name}` is not included: {cause}"));
            return Ok(());
        };
        let (file, text) = reading.text(input)?;
        let mut included = lines(file, &text);
        if let Some(part) = part {
            let mut inside = false;
            included.retain(|line| {
                inside |= [format!("!startsub {part}"), format!("@startuml(id={part})")].contains(&line.text);
                inside &= !matches!(&*line.text, "!endsub" | "@enduml");
                inside
            });
            if included.is_empty() {
                reading.lose(span, format!("`{name}` is not included: the file has no such part"));
            }
        }
        included.retain(|line| !line.text.starts_with("@startuml") && !line.text.starts_with("@enduml"));
        self.run(&included, input, depth + 1, reading)
    }
}
