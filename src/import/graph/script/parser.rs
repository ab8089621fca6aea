//! Reads a script. A statement that it cannot read is passed over, and what that may assign becomes unknown.

use std::sync::LazyLock;

use regex_lite::Regex;

use super::{Action, Expr, Symbols, binary};
use crate::import::pattern;

/// The parts of one statement. Later passes recurse over them.
const MAX_PARTS: usize = 400;
/// From the loosest binding.
const LEVELS: [&[&str]; 9] = [
    &["||"],
    &["&&"],
    &["|"],
    &["&"],
    &["==", "===", "!=", "!=="],
    &["<", "<=", ">", ">=", "in", "instanceof"],
    &["+", "-"],
    &["*", "/", "%"],
    &["^"],
];
const ASSIGNMENTS: [&str; 16] =
    ["=", "+=", "-=", "*=", "/=", "%=", "|=", "&=", "^=", "**=", "<<=", ">>=", ">>>=", "&&=", "||=", "??="];
const INCREMENTS: [&str; 2] = ["++", "--"];

pub(super) fn parse(symbols: &mut Symbols, model: usize, script: &str) -> Vec<Action> {
    static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
        let names = r"[A-Za-z_$\x{80}-\x{10ffff}][\w$.\x{80}-\x{10ffff}]*";
        pattern(&format!(
            r#"(?s)//[^\n]*|/\*.*?\*/|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?\w*|{names}|[=!]==|(?:\*\*|<<|>>>?|&&|\|\||\?\?|[-+*/%=!<>|&^])=|&&|\|\||\+\+|--|\S"#
        ))
    });
    let script = script.replace(|c: char| c.is_whitespace() && c != '\n', " ");
    let tokens = TOKEN.find_iter(&script).map(|token| token.as_str());
    let tokens = tokens.filter(|token| !token.starts_with("//") && !token.starts_with("/*")).collect();
    let mut parser = Parser { symbols, model, script: &script, tokens, at: 0, parts: 0, actions: vec![] };
    while parser.at < parser.tokens.len() {
        let start = parser.at;
        let done = parser.actions.len();
        parser.parts = 0;
        if parser.statement().is_none() {
            parser.actions.truncate(done);
            parser.skip_statement(start);
        }
    }
    parser.actions
}

struct Parser<'s> {
    symbols: &'s mut Symbols,
    model: usize,
    script: &'s str,
    tokens: Vec<&'s str>,
    at: usize,
    parts: usize,
    /// Assignments land here as they are read, also from inside an expression.
    actions: Vec<Action>,
}

fn is_name(token: &str) -> bool {
    token.starts_with(|c: char| c.is_alphabetic() || c == '_' || c == '$')
}

/// Whether these actions may change a variable that `expr` reads.
fn changes(actions: &[Action], expr: &Expr) -> bool {
    actions.iter().any(|action| match action {
        Action::Set(variable, _) => expr.any(&|part| *part == Expr::Variable(*variable)),
        Action::If(_, then, otherwise) => changes(then, expr) || changes(otherwise, expr),
        Action::Value(_) => false,
    })
}

/// A number, unless it is octal or the like.
fn number(token: &str) -> Option<f64> {
    match token.as_bytes() {
        [b'0', b'x' | b'X', ..] => u32::from_str_radix(&token[2..], 16).ok().map(f64::from),
        [b'0', b'0'..=b'9', ..] => None,
        _ => token.parse().ok(),
    }
}

impl Parser<'_> {
    /// Whether a line break comes before the next token. It ends a statement that `++` would go on with.
    fn is_on_new_line(&self) -> bool {
        let offset = |token: &str| token.as_ptr().addr() - self.script.as_ptr().addr();
        self.tokens
            .get(self.at)
            .is_some_and(|next| self.script[offset(self.tokens[self.at - 1])..offset(next)].contains('\n'))
    }

    fn take(&mut self, among: &[&'static str]) -> Option<&'static str> {
        let found = among.iter().find(|wanted| self.tokens.get(self.at) == Some(wanted))?;
        self.at += 1;
        Some(found)
    }

    /// Counts a part of the statement, and fails past the limit.
    fn count_part(&mut self) -> Option<()> {
        self.parts += 1;
        (self.parts <= MAX_PARTS).then_some(())
    }

    fn variable(&mut self, name: &str) -> usize {
        let key = match name.strip_prefix("global.") {
            Some(global) => (None, global.into()),
            None => (Some(self.model), name.into()),
        };
        self.symbols.variables.insert_full(key).0
    }

    /// Passes over a statement, and forgets each variable that it may assign.
    fn skip_statement(&mut self, start: usize) {
        let mut depth = 0;
        self.at = start;
        self.actions.push(Action::Value(Expr::Unknown));
        while let Some(&token) = self.tokens.get(self.at) {
            let assigns = |at: usize, signs: &[&str]| self.tokens.get(at).is_some_and(|sign| signs.contains(sign));
            let counts = assigns(self.at + 1, &INCREMENTS) || assigns(self.at.wrapping_sub(1), &INCREMENTS);
            if is_name(token) && (counts || assigns(self.at + 1, &ASSIGNMENTS)) {
                let variable = self.variable(token);
                self.actions.push(Action::Set(variable, Expr::Unknown));
            }
            self.at += 1;
            depth += i32::from(matches!(token, "(" | "[" | "{")) - i32::from(matches!(token, ")" | "]" | "}"));
            let goes_on = self.tokens.get(self.at).is_some_and(|next| matches!(*next, "else" | "catch" | "finally"));
            if depth <= 0 && matches!(token, ";" | "}") && !goes_on {
                break;
            }
        }
    }

    /// Reads something that happens only under a condition, and gives its assignments apart.
    fn with_effects<T>(&mut self, read: impl FnOnce(&mut Self) -> Option<T>) -> Option<(T, Vec<Action>)> {
        let before = self.actions.len();
        Some((read(self)?, self.actions.split_off(before)))
    }

    fn branch(&mut self, condition: &Expr, then: Vec<Action>, otherwise: Vec<Action>) {
        if !then.is_empty() || !otherwise.is_empty() {
            self.actions.push(Action::If(condition.clone(), then, otherwise));
        }
    }

    fn statement(&mut self) -> Option<()> {
        self.count_part()?;
        match self
            .take(&[";", ",", "{", "if", "var", "let", "const", "for", "while", "do", "function", "switch", "try"])
        {
            Some(";" | ",") => {}
            Some("var" | "let" | "const") => self.statement()?,
            Some("{") => {
                while self.take(&["}"]).is_none() {
                    // Its variable would be another than the one of that name outside.
                    if self.take(&["let", "const"]).is_some() {
                        return None;
                    }
                    self.statement()?;
                }
            }
            Some("if") => {
                let condition = self.operand()?;
                let ((), then) = self.with_effects(Self::body)?;
                let otherwise = if self.take(&["else"]).is_some() { self.with_effects(Self::body)?.1 } else { vec![] };
                self.branch(&condition, then, otherwise);
            }
            Some(_) => return None,
            None => {
                let before = self.actions.len();
                let value = self.expression()?;
                if self.actions.len() == before {
                    self.actions.push(Action::Value(value));
                }
                self.take(&[";"]);
            }
        }
        Some(())
    }

    /// What an `if` or an `else` governs: one statement, in which commas may join several assignments.
    fn body(&mut self) -> Option<()> {
        self.statement()?;
        while self.take(&[","]).is_some() {
            self.statement()?;
        }
        Some(())
    }

    fn expression(&mut self) -> Option<Expr> {
        let left = self.level(0)?;
        if self.take(&["?"]).is_some() {
            let (then, if_so) = self.with_effects(Self::expression)?;
            self.take(&[":"])?;
            let (otherwise, if_not) = self.with_effects(Self::expression)?;
            let is_stale = changes(&if_so, &left) || changes(&if_not, &left);
            self.branch(&left, if_so, if_not);
            return Some(if is_stale { Expr::Unknown } else { Expr::Choose(Box::new([left, then, otherwise])) });
        }
        let Some(sign) = self.take(&ASSIGNMENTS) else { return Some(left) };
        let Expr::Variable(variable) = left else { return None };
        let (right, effects) = self.with_effects(Self::expression)?;
        let value = match sign {
            "=" => right,
            "+=" | "-=" | "*=" | "/=" | "%=" | "|=" | "&=" if !changes(&effects, &left) => {
                binary(&sign[..1], left.clone(), right)
            }
            _ => Expr::Unknown,
        };
        self.actions.extend(effects);
        self.actions.push(Action::Set(variable, value));
        Some(left)
    }

    fn level(&mut self, level: usize) -> Option<Expr> {
        let Some(signs) = LEVELS.get(level) else { return self.unary() };
        let mut left = self.level(level + 1)?;
        while let Some(sign) = self.take(signs) {
            // A power binds from the right.
            let right_level = if sign == "^" { level } else { level + 1 };
            let (right, effects) = self.with_effects(|parser| parser.level(right_level))?;
            // A value is computed after all the assignments inside it, so it may not read a variable before one.
            let is_stale = changes(&effects, &left);
            match sign {
                "||" => self.branch(&left, vec![], effects),
                "&&" => self.branch(&left, effects, vec![]),
                _ => self.actions.extend(effects),
            }
            left = if is_stale { Expr::Unknown } else { binary(sign, left, right) };
        }
        Some(left)
    }

    fn unary(&mut self) -> Option<Expr> {
        self.count_part()?;
        let Some(sign) = self.take(&["!", "-", "+", "++", "--"]) else {
            let operand = self.operand()?;
            if self.is_on_new_line() {
                return Some(operand);
            }
            let Some(sign) = self.take(&INCREMENTS) else { return Some(operand) };
            // `n++` has the value from before the assignment.
            return Some(binary(
                if sign == "++" { "-" } else { "+" },
                self.increment(sign, operand)?,
                Expr::Number(1.0),
            ));
        };
        match (sign, self.unary()?) {
            ("!", operand) => Some(Expr::Not(Box::new(operand))),
            ("-", Expr::Number(number)) => Some(Expr::Number(-number)),
            ("-", operand) => Some(binary("-", Expr::Number(0.0), operand)),
            ("+", operand) => Some(binary("+", Expr::Number(0.0), operand)),
            (_, operand) => self.increment(sign, operand),
        }
    }

    fn increment(&mut self, sign: &'static str, operand: Expr) -> Option<Expr> {
        let Expr::Variable(variable) = operand else { return None };
        self.actions.push(Action::Set(variable, binary(&sign[..1], operand.clone(), Expr::Number(1.0))));
        Some(operand)
    }

    fn operand(&mut self) -> Option<Expr> {
        let token = *self.tokens.get(self.at)?;
        self.at += 1;
        let operand = match token {
            "(" => {
                let inner = self.expression()?;
                self.take(&[")"])?;
                inner
            }
            "true" | "false" | "True" | "False" => Expr::Bool(token.eq_ignore_ascii_case("true")),
            "null" => Expr::Null,
            "undefined" => Expr::Undefined,
            "new" | "typeof" | "void" | "delete" => self.unary().map(|_| Expr::Unknown)?,
            "[" => self.list("]").map(|_| Expr::Unknown)?,
            _ if token.len() > 1 && token.starts_with(['"', '\'']) => {
                let text = token[1..token.len() - 1].replace("\\'", "'").replace("\\\"", "\"");
                Expr::Text(self.symbols.texts.insert_full(text).0)
            }
            _ if is_name(token) && self.take(&["("]).is_some() => Expr::Call(token.into(), self.list(")")?),
            _ if is_name(token) => Expr::Variable(self.variable(token)),
            _ => Expr::Number(number(token)?),
        };
        match self.take(&["[", "."]) {
            Some("[") => self.list("]").map(|_| Expr::Unknown),
            Some(_) => self.unary().map(|_| Expr::Unknown),
            None => Some(operand),
        }
    }

    fn list(&mut self, close: &'static str) -> Option<Vec<Expr>> {
        let mut items = Vec::new();
        while self.take(&[close]).is_none() {
            let (item, effects) = self.with_effects(Self::expression)?;
            let is_stale = items.iter().any(|earlier| changes(&effects, earlier));
            self.actions.extend(effects);
            items.push(if is_stale { Expr::Unknown } else { item });
            self.take(&[","]);
        }
        Some(items)
    }
}
