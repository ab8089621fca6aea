//! PlantUML's preprocessor, as far as sequence diagrams lean on it: comments, local includes, constants, procedures
//! and conditions. An include from the network or the standard library is never fetched.

use std::path::Path;
use std::sync::LazyLock;

use regex_lite::Regex;
use rustc_hash::FxHashMap;

use super::label::pattern;
use crate::base::diagnostic::{Diagnostic, Span};
use crate::import::{Outcome, Reading};

const MAX_DEPTH: usize = 32;
/// The text that includes, constants and procedures may add.
const MAX_BYTES: usize = 32 << 20;

#[derive(Clone)]
pub struct Line {
    pub text: String,
    pub span: Span,
}

#[derive(Clone)]
struct Procedure {
    /// Each with its default.
    parameters: Vec<(String, String)>,
    body: Vec<Line>,
}

#[derive(Default)]
pub struct Preprocessor {
    constants: FxHashMap<String, String>,
    procedures: FxHashMap<String, Procedure>,
    pub lines: Vec<Line>,
    spent: usize,
}

/// The lines of a file without comments, each with its continuations.
pub fn lines(file: u32, text: &str) -> Vec<Line> {
    let (mut lines, mut at, mut commented, mut continued) = (Vec::<Line>::new(), 0, false, false);
    for whole in text.split_inclusive('\n') {
        let start = (at + whole.len() - whole.trim_start().len()) as u32;
        let span = Span { file, start, end: start + whole.trim().len() as u32 };
        at += whole.len();
        // Text that was copied from a terminal holds the codes of its colours.
        let whole = anstream::adapter::strip_str(whole)
            .to_string()
            .replace(|c: char| c.is_whitespace() || c == '\u{200b}', " ");
        let (mut rest, mut code) = (whole.trim(), String::new());
        while commented || !rest.starts_with('\'') {
            // Within a line, `'/'` is text and opens no comment.
            let opens = |(before, after): &(&str, &str)| commented || before.is_empty() || after.contains("'/");
            let Some((before, after)) = rest.split_once(if commented { "'/" } else { "/'" }).filter(opens) else {
                break;
            };
            code += if commented { "" } else { before };
            (rest, commented) = (after, !commented);
        }
        code += if commented || rest.starts_with('\'') { "" } else { rest };
        let joined = std::mem::replace(&mut continued, code.ends_with('\\') && !code.ends_with("\\\\"));
        code.truncate(code.len() - usize::from(continued));
        match lines.last_mut().filter(|_| joined) {
            Some(last) => last.text += &code,
            None if code.trim().is_empty() => {}
            None => lines.push(Line { text: code.trim_start().into(), span }),
        }
    }
    lines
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

impl Preprocessor {
    pub fn run(&mut self, lines: &[Line], path: &Path, depth: usize, reading: &mut Reading) -> Outcome<()> {
        // For each open `!if`: whether this branch is read, and whether one has been.
        let mut conditions: Vec<(bool, bool)> = Vec::new();
        let mut rest = lines.iter();
        while let Some(line) = rest.next() {
            self.spent += line.text.len() * usize::from(depth > 0);
            if depth > MAX_DEPTH || self.spent > MAX_BYTES {
                let error = Diagnostic::error(line.span, "includes, constants or procedures expand without end here");
                return Err(error.note("limit", format!("{MAX_DEPTH} deep, and {} MB", MAX_BYTES >> 20)));
            }
            let directive = line
                .text
                .strip_prefix('!')
                .map(|text| text.trim().trim_start_matches("unquoted ").trim_start_matches("final "));
            let (word, after) =
                directive.map_or(("", ""), |text| text.split_at(text.find([' ', '\t', '(']).unwrap_or(text.len())));
            let after = after.trim();
            match word {
                "if" | "ifdef" | "ifndef" => {
                    let holds = conditions.iter().all(|open| open.0) && self.holds(word, after, line.span, reading);
                    conditions.push((holds, holds));
                }
                "else" | "elseif" => {
                    if let Some((open, taken)) = conditions.last_mut() {
                        *open = !*taken && (word == "else" || self.holds("if", after, line.span, reading));
                        *taken |= *open;
                    }
                }
                "endif" => drop(conditions.pop()),
                _ if conditions.iter().any(|open| !open.0) => {}
                _ if directive.is_none() => self.expand(line, path, depth, reading)?,
                "function" if after.contains("!return") => {}
                "procedure" | "definelong" | "function" => {
                    let closes = |line: &Line| line.text.replace(' ', "").starts_with(&format!("!end{word}"));
                    let body = rest.by_ref().take_while(|line| !closes(line)).cloned().collect();
                    self.define(after, body);
                }
                "define" => match after.split_at(after.find([' ', '\t', '(']).unwrap_or(after.len())) {
                    (_, value) if let Some(close) = after.find(')').filter(|_| value.starts_with('(')) => {
                        self.define(
                            &after[..=close],
                            vec![Line { text: after[close + 1..].trim().into(), span: line.span }],
                        );
                    }
                    (name, value) => self.set(name, value.trim()),
                },
                "undef" => drop(self.constants.remove(after)),
                "include" | "include_once" | "include_many" | "includeurl" | "includesub" => {
                    self.include(&substitute(unquoted(after), &self.constants), line.span, path, depth, reading)?;
                }
                "while" | "foreach" => reading.lose(line.span, format!("the lines under `!{word}` are read once")),
                _ => {
                    if let Some((name, value)) = directive.and_then(|text| text.split_once('=')) {
                        let bare = name.trim_end_matches('?').split_whitespace().last().unwrap_or_default();
                        if !(name.ends_with('?') && self.constants.contains_key(bare)) {
                            self.set(bare, unquoted(value));
                        }
                    }
                }
            }
        }
        Ok(())
    }

    fn set(&mut self, name: &str, value: &str) {
        let value = substitute(value, &self.constants);
        self.spent += value.len();
        self.constants.insert(name.into(), value);
    }

    fn define(&mut self, head: &str, body: Vec<Line>) {
        let (name, parameters) = call(head).unwrap_or((head, vec![]));
        let parameter = |text: &str| {
            text.split_once('=')
                .map_or((text.into(), String::new()), |(name, default)| (name.trim().into(), unquoted(default).into()))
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

    fn expand(&mut self, line: &Line, path: &Path, depth: usize, reading: &mut Reading) -> Outcome<()> {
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
        self.run(&body.iter().map(fill).collect::<Vec<_>>(), path, depth + 1, reading)
    }

    fn include(&mut self, name: &str, span: Span, from: &Path, depth: usize, reading: &mut Reading) -> Outcome<()> {
        let (file, part) = name.split_once('!').map_or((name, None), |(file, part)| (file, Some(part)));
        let path = from.with_file_name("").join(file);
        if !path.is_file() {
            let cause = if name.starts_with('<') || name.contains("://") {
                "only local files are"
            } else {
                "there is no such file"
            };
            reading.lose(span, format!("`{name}` is not included: {cause}"));
            return Ok(());
        }
        let (file, text) = reading.text(&path)?;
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
        self.run(&included, &path, depth + 1, reading)
    }
}
