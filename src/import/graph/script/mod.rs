//! The little JavaScript of guards and actions, and the arithmetic of TML. It is parsed, and never handed to an engine.
//!
//! What is beyond it becomes [`Expr::Unknown`], so that a reader can tell exactly which variables it cannot follow.

mod parser;

use indexmap::IndexSet;

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Expr {
    Number(f64),
    Bool(bool),
    /// Its index among the texts.
    Text(usize),
    Null,
    Undefined,
    Variable(usize),
    Not(Box<Expr>),
    Binary(&'static str, Box<[Expr; 2]>),
    /// The three operands of `?:`.
    Choose(Box<[Expr; 3]>),
    Call(String, Vec<Expr>),
    Unknown,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Action {
    Set(usize, Expr),
    If(Expr, Vec<Action>, Vec<Action>),
    /// An expression that assigns nothing, or [`Expr::Unknown`] for a statement that cannot be read.
    Value(Expr),
}

pub(super) fn binary(operator: &'static str, left: Expr, right: Expr) -> Expr {
    Expr::Binary(operator, Box::new([left, right]))
}

impl Expr {
    pub(super) fn parts(&self) -> &[Expr] {
        match self {
            Expr::Not(inner) => std::slice::from_ref(inner),
            Expr::Binary(_, parts) => &parts[..],
            Expr::Choose(parts) => &parts[..],
            Expr::Call(_, parts) => parts,
            _ => &[],
        }
    }

    pub(super) fn each(&self, visit: &mut impl FnMut(&Expr)) {
        visit(self);
        for part in self.parts() {
            part.each(visit);
        }
    }

    /// Whether `test` holds of it or of a part at any depth.
    pub(super) fn any(&self, test: &impl Fn(&Expr) -> bool) -> bool {
        test(self) || self.parts().iter().any(|part| part.any(test))
    }

    /// The variables that it reads, each as often as it is named.
    pub(super) fn variables(&self) -> Vec<usize> {
        let mut variables = Vec::new();
        self.each(&mut |part| {
            if let Expr::Variable(variable) = part {
                variables.push(*variable);
            }
        });
        variables
    }

    /// Its value, where true is 1 and a text is its index. What is unknown is NaN.
    pub(super) fn value(&self, variable: &impl Fn(usize) -> f64) -> f64 {
        let part = |index: usize| self.parts().get(index).map_or(f64::NAN, |part| part.value(variable));
        let all = || self.parts().iter().map(|part| part.value(variable));
        match self {
            Expr::Number(number) => *number,
            Expr::Bool(truth) => f64::from(*truth),
            Expr::Text(text) => *text as f64,
            Expr::Null | Expr::Undefined => 0.0,
            Expr::Variable(index) => variable(*index),
            Expr::Not(_) => f64::from(part(0) == 0.0),
            Expr::Choose(_) => part(if part(0) != 0.0 { 1 } else { 2 }),
            Expr::Binary(operator, _) => match (*operator, part(0), part(1)) {
                ("||", 0.0, b) => b,
                ("||", a, _) | ("&&", a @ 0.0, _) => a,
                ("&&", _, b) => b,
                ("|", a, b) => f64::from(a as i32 | b as i32),
                ("&", a, b) => f64::from(a as i32 & b as i32),
                ("==" | "===", a, b) => f64::from(a == b),
                ("!=" | "!==", a, b) => f64::from(a != b),
                ("<", a, b) => f64::from(a < b),
                ("<=", a, b) => f64::from(a <= b),
                (">", a, b) => f64::from(a > b),
                (">=", a, b) => f64::from(a >= b),
                ("+", a, b) => a + b,
                ("-", a, b) => a - b,
                ("*", a, b) => a * b,
                ("/", a, b) => a / b,
                ("%", a, b) => a % b,
                // Only TML gets here. In JavaScript it is no power, and is not followed.
                ("^", a, b) => a.powf(b),
                _ => f64::NAN,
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
pub(super) struct Symbols {
    /// Each with its model, or none if it is global.
    pub variables: IndexSet<(Option<usize>, String)>,
    /// The first is the empty text, which is false. The model has it for `null` too.
    pub texts: IndexSet<String>,
}

impl Default for Symbols {
    fn default() -> Self {
        Symbols { variables: IndexSet::new(), texts: IndexSet::from([String::new()]) }
    }
}

impl Symbols {
    pub(super) fn name(&self, variable: usize) -> &str {
        &self.variables[variable].1
    }

    /// The statements of a script of this model.
    pub(super) fn actions(&mut self, model: usize, script: &str) -> Vec<Action> {
        parser::parse(self, model, script)
    }

    /// A guard, unless it is empty. One that assigns is unknown.
    pub(super) fn guard(&mut self, model: usize, script: &str) -> Option<Expr> {
        match &self.actions(model, script)[..] {
            [] => None,
            [Action::Value(guard)] => Some(guard.clone()),
            _ => Some(Expr::Unknown),
        }
    }
}
