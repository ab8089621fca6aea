//! An argument in words. What stands in angle brackets describes a value, and is not the value itself.

use std::fmt::Write;

use bigdecimal::BigDecimal;
use serde_json::Value;

use super::letters::Letters;
use super::quoting;
use crate::base::display::{list, push_whole};
use crate::suite::{Accepts, Argument, Formula, Operation, Reference, Wildcard};

const THEN: &str = " followed by ";

/// Words the arguments of one step.
#[derive(Clone, Copy)]
pub(super) struct Values<'l> {
    pub letters: &'l Letters,
    /// The number of the step, or of the one that it is an alternative to.
    pub number: usize,
    /// A test ends at an alternative, so nothing of one is noted.
    pub is_alternative: bool,
}

enum Words {
    /// A number, a name or quoted text.
    Literal(String),
    Letter(String),
    Phrase(String),
}

impl Words {
    fn whole(self) -> String {
        let (Words::Literal(words) | Words::Letter(words) | Words::Phrase(words)) = self;
        words
    }

    /// As a part of a longer phrase.
    fn part(self) -> String {
        match self {
            Words::Phrase(words) => format!("({words})"),
            other => other.whole(),
        }
    }
}

impl Values<'_> {
    /// Appends the argument at `place`. A letter needs no brackets where it `stands_apart` from the text around it.
    pub(super) fn push(&self, out: &mut String, argument: &Argument, place: usize, stands_apart: bool) {
        if argument.accepts.is_none() && argument.into.is_none() {
            match &argument.value {
                Some(Value::Number(number)) => {
                    return match number.as_u64() {
                        Some(whole) => push_whole(out, whole, 0, ' '),
                        None => _ = write!(out, "{number}"),
                    };
                }
                Some(Value::String(name)) if is_name(argument) => return out.push_str(name),
                Some(Value::String(text)) if quoting::is_plain(text) => return out.extend(["\"", text, "\""]),
                None if argument.formula.is_none() => {
                    return out.extend(["<any ", &argument.name, or_none(argument), ">"]);
                }
                _ => {}
            }
        }
        match self.noted(argument, place) {
            Words::Literal(words) => out.push_str(&words),
            Words::Letter(letter) if stands_apart => out.push_str(&letter),
            Words::Letter(words) | Words::Phrase(words) => out.extend(["<", &words, ">"]),
        }
    }

    fn noted(&self, argument: &Argument, place: usize) -> Words {
        let expected = self.expected(argument);
        let Some(letter) = self.letters.at(self.number, place).filter(|_| !self.is_alternative) else {
            return expected;
        };
        let note = format!("note the {} as {letter}", argument.name);
        let takes_any = argument.wildcard == Some(Wildcard::Any) && argument.accepts.is_none();
        Words::Phrase(if takes_any { note } else { format!("{}; {note}", expected.whole()) })
    }

    fn expected(&self, argument: &Argument) -> Words {
        let name = &argument.name;
        let exact = match (&argument.value, &argument.formula) {
            (Some(Value::String(name)), _) if is_name(argument) => Words::Literal(name.clone()),
            (Some(value), _) => constant(value),
            (None, Some(formula)) => self.formula(formula),
            (None, None) => Words::Phrase(format!("any {name}{}", or_none(argument))),
        };
        let part = |formula| self.formula(formula).part();
        Words::Phrase(match argument.accepts.as_deref() {
            None => return exact,
            Some(Accepts::Between([low, high])) => {
                format!("any {name} from {} to {}{}", part(low), part(high), or_none(argument))
            }
            Some(Accepts::Absolute(tolerance)) => format!("{}, give or take {}", exact.whole(), part(tolerance)),
            Some(Accepts::Relative(share)) => {
                let share = percent(share).unwrap_or_else(|| format!("that times {}", part(share)));
                format!("{}, give or take {share}", exact.whole())
            }
        })
    }

    fn formula(&self, formula: &Formula) -> Words {
        let (op, of) = match formula {
            Formula::Constant(value) => return constant(value),
            Formula::Said(said) => return self.said(said),
            Formula::Apply { op, of } => (op, of),
        };
        let parts: Vec<String> = of.iter().map(|operand| self.formula(operand).part()).collect();
        Words::Phrase(match op {
            Operation::Add => parts.join(" + "),
            Operation::Subtract => parts.join(" - "),
            Operation::Multiply => parts.join(" * "),
            Operation::Divide => parts.join(" / "),
            Operation::Div => parts.into_iter().reduce(|a, b| format!("{a} / {b} rounded down")).unwrap_or_default(),
            Operation::Mod => parts.join(" modulo "),
            Operation::Min => format!("the least of {}", list(parts, "and")),
            Operation::Max => format!("the greatest of {}", list(parts, "and")),
            Operation::Negate => format!("minus {}", parts.concat()),
            Operation::Abs => format!("{} without its sign", parts.concat()),
            Operation::Join => parts.join(THEN),
            Operation::List => items(parts),
        })
    }

    fn said(&self, said: &Reference) -> Words {
        if self.is_alternative && said.step == self.number {
            return Words::Phrase(format!("its {}", said.arg));
        }
        match self.letters.of(said) {
            Some(letter) => Words::Letter(letter.into()),
            None => Words::Phrase(format!("the {} of step {}", said.arg, said.step)),
        }
    }
}

/// Whether text that is its value is a name of the model, and so has no quotes.
fn is_name(argument: &Argument) -> bool {
    !argument.carried && argument.partition.is_none()
}

fn or_none(argument: &Argument) -> &'static str {
    if argument.wildcard == Some(Wildcard::AnyOrNone) { " or none" } else { "" }
}

fn constant(value: &Value) -> Words {
    match value {
        Value::Array(values) => Words::Phrase(items(values.iter().map(|value| constant(value).part()).collect())),
        Value::String(text) => match &quoting::parts(text)[..] {
            [quoted] if quoted.starts_with(['"', '«']) => Words::Literal(quoted.clone()),
            parts => Words::Phrase(parts.join(THEN)),
        },
        other => Words::Literal(other.to_string()),
    }
}

fn items(items: Vec<String>) -> String {
    match &items[..] {
        [] => "an empty list".into(),
        [item] => format!("a list of only {item}"),
        _ => format!("{}, in any order", list(items, "and")),
    }
}

/// A fixed share, with all its digits.
fn percent(share: &Formula) -> Option<String> {
    let Formula::Constant(Value::Number(share)) = share else { return None };
    let percent = share.to_string().parse::<BigDecimal>().ok()? * BigDecimal::from(100);
    Some(format!("{}%", percent.normalized().to_plain_string()))
}
