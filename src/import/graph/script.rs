//! The little JavaScript of guards and actions, and the arithmetic of TML. It is parsed, and never handed to an engine.
//!
//! What is beyond it becomes [`Expr::Unknown`], so that a reader can tell exactly which variables it cannot follow.

use std::sync::LazyLock;

use indexmap::IndexSet;
use regex_lite::Regex;

/// The parts of one statement. Later passes recurse over them.
const MAX_PARTS: usize = 400;
/// From the loosest binding.
const LEVELS: [&[&str]; 7] = [
    &["||", "|"],
    &["&&", "&"],
    &["==", "===", "!=", "!=="],
    &["<", "<=", ">", ">="],
    &["+", "-"],
    &["*", "/", "%"],
    &["^"],
];
const ASSIGNMENTS: [&str; 8] = ["=", "+=", "-=", "*=", "/=", "%=", "++", "--"];

#[derive(Clone, Debug, PartialEq)]
pub enum Expr {
    Number(f64),
    Bool(bool),
    /// Its index among the texts.
    Text(usize),
    Variable(usize),
    Not(Box<Expr>),
    /// `===`, `|` and the like have their plain spelling.
    Binary(&'static str, Box<[Expr; 2]>),
    Choose(Box<[Expr; 3]>),
    Call(String, Vec<Expr>),
    Unknown,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Action {
    Set(usize, Expr),
    If(Expr, Vec<Action>, Vec<Action>),
    /// An expression that assigns nothing, or [`Expr::Unknown`] for a statement that cannot be read.
    Value(Expr),
}

pub fn binary(operator: &'static str, left: Expr, right: Expr) -> Expr {
    Expr::Binary(operator, Box::new([left, right]))
}

impl Expr {
    pub fn parts(&self) -> &[Expr] {
        match self {
            Expr::Not(inner) => std::slice::from_ref(inner),
            Expr::Binary(_, parts) => &parts[..],
            Expr::Choose(parts) => &parts[..],
            Expr::Call(_, parts) => parts,
            _ => &[],
        }
    }

    pub fn each(&self, visit: &mut impl FnMut(&Expr)) {
        visit(self);
        self.parts().iter().for_each(|part| part.each(visit));
    }

    /// Its value, where true is 1 and a text is its index. What is unknown is NaN.
    pub fn value(&self, variable: &impl Fn(usize) -> f64) -> f64 {
        let part = |index: usize| self.parts().get(index).map_or(f64::NAN, |part| part.value(variable));
        let all = || self.parts().iter().map(|part| part.value(variable));
        match self {
            Expr::Number(number) => *number,
            Expr::Bool(truth) => f64::from(*truth),
            Expr::Text(text) => *text as f64,
            Expr::Variable(index) => variable(*index),
            Expr::Not(_) => f64::from(part(0) == 0.0),
            Expr::Choose(_) => part(if part(0) != 0.0 { 1 } else { 2 }),
            Expr::Binary(operator, _) => match (*operator, part(0), part(1)) {
                ("||", a, b) => f64::from(a != 0.0 || b != 0.0),
                ("&&", a, b) => f64::from(a != 0.0 && b != 0.0),
                ("==", a, b) => f64::from(a == b),
                ("!=", a, b) => f64::from(a != b),
                ("<", a, b) => f64::from(a < b),
                ("<=", a, b) => f64::from(a <= b),
                (">", a, b) => f64::from(a > b),
                (">=", a, b) => f64::from(a >= b),
                ("+", a, b) => a + b,
                ("-", a, b) => a - b,
                ("*", a, b) => a * b,
                ("/", a, b) => a / b,
                ("%", a, b) => a - b * (a / b).floor(),
                (_, a, b) => a.powf(b),
            },
            Expr::Call(name, _) => match &**name {
                "Math.min" => all().fold(f64::INFINITY, f64::min),
                "Math.max" => all().fold(f64::NEG_INFINITY, f64::max),
                "Math.abs" => part(0).abs(),
                "Math.floor" => part(0).floor(),
                _ => f64::NAN,
            },
            Expr::Unknown => f64::NAN,
        }
    }
}

/// The names and texts that scripts mention.
pub struct Symbols {
    /// Each with its model, or none if it is global.
    pub variables: IndexSet<(Option<usize>, String)>,
    /// The first is the empty text, which is false and stands for `null` too.
    pub texts: IndexSet<String>,
}

impl Default for Symbols {
    fn default() -> Self {
        Symbols { variables: IndexSet::new(), texts: IndexSet::from([String::new()]) }
    }
}

impl Symbols {
    /// The statements of a script of this model.
    pub fn actions(&mut self, model: usize, script: &str) -> Vec<Action> {
        static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
            let names = r"[A-Za-z_$\x{80}-\x{10ffff}][\w$.\x{80}-\x{10ffff}]*";
            let pattern = format!(
                r#"(?s)//[^\n]*|/\*.*?\*/|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?|{names}|[=!]==|[-+*/%=!<>]=|&&|\|\||\+\+|--|\S"#
            );
            Regex::new(&pattern).expect("the pattern is fixed")
        });
        let script = script.replace(|c: char| c.is_whitespace() && c != '\n', " ");
        let tokens = TOKEN.find_iter(&script).map(|token| token.as_str());
        let tokens = tokens.filter(|token| !token.starts_with("//") && !token.starts_with("/*")).collect();
        let mut parser = Parser { symbols: self, model, tokens, at: 0, parts: 0, actions: vec![] };
        while parser.at < parser.tokens.len() {
            let (start, done) = (parser.at, parser.actions.len());
            parser.parts = 0;
            if parser.statement().is_none() {
                parser.actions.truncate(done);
                parser.give_up(start);
            }
        }
        parser.actions
    }

    /// A guard, unless it is empty. One that assigns is unknown.
    pub fn guard(&mut self, model: usize, script: &str) -> Option<Expr> {
        match &self.actions(model, script)[..] {
            [] => None,
            [Action::Value(guard)] => Some(guard.clone()),
            _ => Some(Expr::Unknown),
        }
    }
}

struct Parser<'s> {
    symbols: &'s mut Symbols,
    model: usize,
    tokens: Vec<&'s str>,
    at: usize,
    parts: usize,
    /// Assignments land here as they are read, also from inside an expression.
    actions: Vec<Action>,
}

fn is_name(token: &str) -> bool {
    token.starts_with(|c: char| c.is_alphabetic() || c == '_' || c == '$')
}

impl Parser<'_> {
    fn take(&mut self, among: &[&'static str]) -> Option<&'static str> {
        let found = among.iter().find(|wanted| self.tokens.get(self.at) == Some(wanted))?;
        self.at += 1;
        Some(found)
    }

    fn grow(&mut self) -> Option<()> {
        self.parts += 1;
        (self.parts <= MAX_PARTS).then_some(())
    }

    fn variable(&mut self, name: &str) -> usize {
        let key = name.strip_prefix("global.").map_or((Some(self.model), name.into()), |name| (None, name.into()));
        self.symbols.variables.insert_full(key).0
    }

    /// Passes over a statement, and forgets each variable that it may assign.
    fn give_up(&mut self, start: usize) {
        let mut depth = 0;
        self.at = start;
        self.actions.push(Action::Value(Expr::Unknown));
        while let Some(&token) = self.tokens.get(self.at) {
            let assigns = |at: usize, signs: &[&str]| self.tokens.get(at).is_some_and(|sign| signs.contains(sign));
            if is_name(token) && (assigns(self.at + 1, &ASSIGNMENTS) || assigns(self.at.wrapping_sub(1), &["++", "--"]))
            {
                let variable = self.variable(token);
                self.actions.push(Action::Set(variable, Expr::Unknown));
            }
            self.at += 1;
            depth += i32::from(matches!(token, "(" | "[" | "{")) - i32::from(matches!(token, ")" | "]" | "}"));
            if depth <= 0 && matches!(token, ";" | "}") {
                break;
            }
        }
    }

    /// Reads something that happens only under a condition, and gives its assignments apart.
    fn apart<T>(&mut self, read: impl FnOnce(&mut Self) -> Option<T>) -> Option<(T, Vec<Action>)> {
        let before = self.actions.len();
        Some((read(self)?, self.actions.split_off(before)))
    }

    fn branch(&mut self, condition: &Expr, then: Vec<Action>, otherwise: Vec<Action>) {
        if !then.is_empty() || !otherwise.is_empty() {
            self.actions.push(Action::If(condition.clone(), then, otherwise));
        }
    }

    fn statement(&mut self) -> Option<()> {
        self.grow()?;
        match self
            .take(&[";", ",", "{", "if", "var", "let", "const", "for", "while", "do", "function", "switch", "try"])
        {
            Some(";" | ",") => {}
            Some("var" | "let" | "const") => self.statement()?,
            Some("{") => {
                while self.take(&["}"]).is_none() {
                    self.statement()?;
                }
            }
            Some("if") => {
                let condition = self.operand()?;
                let ((), then) = self.apart(Self::statement)?;
                let ((), otherwise) =
                    self.apart(|parser| parser.take(&["else"]).map_or(Some(()), |_| parser.statement()))?;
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

    fn expression(&mut self) -> Option<Expr> {
        let left = self.level(0)?;
        if self.take(&["?"]).is_some() {
            let (then, if_so) = self.apart(Self::expression)?;
            self.take(&[":"])?;
            let (otherwise, if_not) = self.apart(Self::expression)?;
            self.branch(&left, if_so, if_not);
            return Some(Expr::Choose(Box::new([left, then, otherwise])));
        }
        let Some(sign) = self.take(&ASSIGNMENTS[..6]) else { return Some(left) };
        let Expr::Variable(variable) = left else { return None };
        let right = self.expression()?;
        self.actions
            .push(Action::Set(variable, if sign == "=" { right } else { binary(&sign[..1], left.clone(), right) }));
        Some(left)
    }

    fn level(&mut self, level: usize) -> Option<Expr> {
        let Some(signs) = LEVELS.get(level) else { return self.unary() };
        let mut left = self.level(level + 1)?;
        while let Some(sign) = self.take(signs) {
            // A power binds from the right.
            let (right, effects) = self.apart(|parser| parser.level(level + usize::from(sign != "^")))?;
            match level {
                0 => self.branch(&left, vec![], effects),
                1 => self.branch(&left, effects, vec![]),
                _ => self.actions.extend(effects),
            }
            left = binary(if level < 2 { signs[0] } else { &sign[..sign.len().min(2)] }, left, right);
        }
        Some(left)
    }

    fn unary(&mut self) -> Option<Expr> {
        self.grow()?;
        let Some(sign) = self.take(&["!", "-", "+", "++", "--"]) else {
            let operand = self.operand()?;
            let Some(sign) = self.take(&["++", "--"]) else { return Some(operand) };
            return Some(binary(if sign == "++" { "-" } else { "+" }, self.count(sign, operand)?, Expr::Number(1.0)));
        };
        match (sign, self.unary()?) {
            ("!", operand) => Some(Expr::Not(Box::new(operand))),
            ("-", Expr::Number(number)) => Some(Expr::Number(-number)),
            ("-", operand) => Some(binary("-", Expr::Number(0.0), operand)),
            ("+", operand) => Some(operand),
            (_, operand) => self.count(sign, operand),
        }
    }

    fn count(&mut self, sign: &'static str, operand: Expr) -> Option<Expr> {
        let Expr::Variable(variable) = operand else { return None };
        self.actions.push(Action::Set(variable, binary(&sign[..1], operand.clone(), Expr::Number(1.0))));
        Some(operand)
    }

    fn operand(&mut self) -> Option<Expr> {
        let token = *self.tokens.get(self.at)?;
        self.at += 1;
        let operand = match token {
            "(" => self.expression().filter(|_| self.take(&[")"]).is_some())?,
            "true" | "false" | "True" | "False" => Expr::Bool(token.eq_ignore_ascii_case("true")),
            "null" | "undefined" => Expr::Text(0),
            "new" | "typeof" => self.operand().map(|_| Expr::Unknown)?,
            "[" => self.list("]").map(|_| Expr::Unknown)?,
            _ if token.len() > 1 && token.starts_with(['"', '\'']) => {
                Expr::Text(self.symbols.texts.insert_full(token[1..token.len() - 1].into()).0)
            }
            _ if is_name(token) && self.take(&["("]).is_some() => Expr::Call(token.into(), self.list(")")?),
            _ if is_name(token) => Expr::Variable(self.variable(token)),
            _ => Expr::Number(token.parse().ok()?),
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
            items.push(self.expression()?);
            self.take(&[","]);
        }
        Some(items)
    }
}
