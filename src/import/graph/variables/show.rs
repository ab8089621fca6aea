//! Scripts in the language's words. JavaScript's silent conversions between truths and numbers are written out.

use super::bounds::Limit;
use super::kinds::Kind;
use super::{Variable, Variables};
use crate::base::number;
use crate::import::graph::script::{Action, Expr};
use crate::import::graph::{Arc, Node, weights};
use crate::import::model_text::{Block, ModelText, Statement, line};
use crate::import::names;

/// How tightly each form binds.
const CHOICE: u8 = 0;
const OR: u8 = 1;
const AND: u8 = 2;
const NOT: u8 = 3;
const COMPARISON: u8 = 4;
const SUM: u8 = 5;
const PRODUCT: u8 = 6;
const ATOM: u8 = 7;

impl Variables {
    pub(super) fn name(&mut self, output: &mut ModelText) {
        let mut fresh = |raw: &str| output.identifiers.fresh(&names::identifier(raw), "_");
        for variable in self.all.iter_mut().filter(|variable| variable.matters) {
            variable.name = fresh(&variable.written);
        }
        if self.all.iter().any(|variable| variable.matters && variable.kind == Kind::Text) {
            // A domain of texts needs two values.
            if self.texts.len() == 1 {
                self.texts.push("other".into());
            }
            self.texts = self.texts.iter().map(|text| fresh(if text.is_empty() { "empty" } else { text })).collect();
        }
    }

    pub(crate) fn declare(&self, output: &mut ModelText) {
        let mut params = Vec::new();
        let mut data = Vec::new();
        for variable in self.all.iter().filter(|variable| variable.matters) {
            let Variable { name, least, greatest, .. } = variable;
            let value = variable.constant.unwrap_or(variable.initial as f64);
            let (domain, value) = match variable.kind {
                Kind::Bool => ("bool".into(), (value != 0.0).to_string()),
                Kind::Text => (self.texts.join(" | "), self.texts[value as usize].clone()),
                _ => (format!("{least}..{greatest}"), number::show(&weights::exact(value))),
            };
            match variable.constant {
                Some(_) => params.push(format!("param {name} = {value}")),
                None => data.push(format!("data {name}: {domain} = {value}")),
            }
        }
        output.declarations.push([params, data].concat());
    }

    pub(crate) fn condition(&self, expr: &Expr) -> String {
        self.truth(expr, OR)
    }

    /// The condition under which one of these arcs can be taken, unless that is always so.
    pub(crate) fn any_enabled(&self, arcs: &[Arc]) -> Option<String> {
        let guards: Option<indexmap::IndexSet<_>> =
            arcs.iter().map(|arc| Some(self.truth(arc.guard.as_ref()?, AND))).collect();
        guards.map(|guards| Vec::from_iter(guards).join(" or "))
    }

    /// At a shared state, a walk that stays forgets where it jumped from.
    pub(crate) fn on_staying(&self, node: &Node) -> Option<Statement> {
        let origin = self.origin.map(|origin| &self.all[origin]).filter(|origin| origin.matters)?;
        (node.shared && !node.arcs.is_empty()).then(|| line(format!("set {} = 0", origin.name)))
    }

    pub(crate) fn statements(&self, actions: &[Action]) -> Block {
        let mut block = Block::new();
        for action in actions {
            match action {
                Action::Set(index, value) if self.all[*index].is_data() => block.extend(self.assignment(*index, value)),
                Action::If(condition, then, otherwise) => block.extend(self.conditional(condition, then, otherwise)),
                _ => {}
            }
        }
        block
    }

    /// The value is held to each limit that has stopped the variable, unless it plainly cannot pass that one.
    fn assignment(&self, index: usize, value: &Expr) -> Option<Statement> {
        let variable = &self.all[index];
        let (may_fall, may_rise) = match value {
            Expr::Number(number) if (variable.least..=variable.greatest).contains(&(*number as i64)) => (false, false),
            Expr::Binary(sign @ ("+" | "-"), parts)
                if parts[0] == Expr::Variable(index)
                    && let Expr::Number(step) = parts[1] =>
            {
                let rises = (*sign == "+") == (step > 0.0);
                (!rises, rises)
            }
            _ => (true, true),
        };
        let mut text = self.typed(value, variable.kind, CHOICE);
        if may_fall && variable.low.has_stopped {
            text = confined(&text, "max", variable.low.limit)?;
        }
        if may_rise && variable.high.has_stopped {
            text = confined(&text, "min", variable.high.limit)?;
        }
        Some(line(format!("set {} = {text}", variable.name)))
    }

    /// There is none if neither branch does anything that matters.
    fn conditional(&self, condition: &Expr, then: &[Action], otherwise: &[Action]) -> Option<Statement> {
        let then = self.statements(then);
        let otherwise = self.statements(otherwise);
        if then.is_empty() && otherwise.is_empty() {
            return None;
        }
        let mut arms = vec![(format!("if {}", self.condition(condition)), then)];
        if !otherwise.is_empty() {
            arms.push(("else".into(), otherwise));
        }
        Some(Statement::Nest(arms))
    }

    fn truth(&self, expr: &Expr, level: u8) -> String {
        self.typed(expr, Kind::Bool, level)
    }

    /// `expr` as a value of the `wanted` kind, in parentheses if it binds more loosely than `level`.
    fn typed(&self, expr: &Expr, wanted: Kind, level: u8) -> String {
        let (text, binds) = match (self.kind(expr), wanted) {
            (_, Kind::Bool) if let Expr::Binary("&&" | "||", _) = expr => self.plain(expr, Kind::Bool),
            (Kind::Text, Kind::Bool) if let Expr::Null | Expr::Undefined = expr => ("false".into(), ATOM),
            (Kind::Text, Kind::Bool) if let Expr::Text(text) = expr => ((*text != 0).to_string(), ATOM),
            (Kind::Text, Kind::Bool) if let Expr::Choose(_) = expr => self.plain(expr, Kind::Bool),
            (Kind::Text, Kind::Bool) => {
                (format!("{} != {}", self.typed(expr, Kind::Text, SUM), self.texts[0]), COMPARISON)
            }
            (Kind::Whole | Kind::Real, Kind::Bool) => {
                (format!("{} != 0", self.typed(expr, Kind::Real, SUM)), COMPARISON)
            }
            (Kind::Bool, Kind::Whole | Kind::Real) => match expr {
                Expr::Bool(truth) => (u8::from(*truth).to_string(), ATOM),
                _ => (format!("if {} then 1 else 0", self.truth(expr, OR)), CHOICE),
            },
            (kind, _) => self.plain(expr, kind),
        };
        if binds < level { format!("({text})") } else { text }
    }

    /// The text of `expr` with no conversion, and how tightly it binds.
    fn plain(&self, expr: &Expr, kind: Kind) -> (String, u8) {
        let parts = expr.parts();
        let number = |index: usize, level| self.typed(&parts[index], Kind::Real, level);
        match expr {
            Expr::Number(value) => {
                let text = number::show(&weights::exact(*value));
                (text.clone(), if text.contains('/') { PRODUCT } else { ATOM })
            }
            Expr::Bool(truth) => (truth.to_string(), ATOM),
            Expr::Text(text) => (self.texts[*text].clone(), ATOM),
            Expr::Null | Expr::Undefined => (self.texts[0].clone(), ATOM),
            Expr::Variable(index) => (self.all[*index].name.clone(), ATOM),
            Expr::Not(inner) => (format!("not {}", self.truth(inner, ATOM)), NOT),
            Expr::Choose(_) => {
                let [then, otherwise] = [1, 2].map(|index| self.typed(&parts[index], kind, OR));
                (format!("if {} then {then} else {otherwise}", self.truth(&parts[0], OR)), CHOICE)
            }
            Expr::Binary(sign @ ("&&" | "||"), _) if kind != Kind::Bool => {
                let order = if *sign == "||" { [0, 1] } else { [1, 0] };
                let [then, otherwise] = order.map(|index| self.typed(&parts[index], kind, OR));
                (format!("if {} then {then} else {otherwise}", self.truth(&parts[0], OR)), CHOICE)
            }
            Expr::Binary("||" | "|", _) => {
                (format!("{} or {}", self.truth(&parts[0], OR), self.truth(&parts[1], OR)), OR)
            }
            Expr::Binary("&&" | "&", _) => {
                (format!("{} and {}", self.truth(&parts[0], AND), self.truth(&parts[1], AND)), AND)
            }
            Expr::Binary(sign @ ("==" | "!=" | "===" | "!=="), _) => match (self.kind(&parts[0]), &parts[1]) {
                (Kind::Bool, Expr::Bool(truth)) if *truth == sign.starts_with('=') => self.plain(&parts[0], Kind::Bool),
                (Kind::Bool, Expr::Bool(_)) => (format!("not {}", self.truth(&parts[0], ATOM)), NOT),
                (left, right) => {
                    let [left, right] = [0, 1].map(|index| self.typed(&parts[index], left.max(self.kind(right)), SUM));
                    (format!("{left} {} {right}", &sign[..2]), COMPARISON)
                }
            },
            Expr::Binary(sign @ ("+" | "-"), _) => (format!("{} {sign} {}", number(0, SUM), number(1, PRODUCT)), SUM),
            Expr::Binary(sign @ ("*" | "/"), _) => {
                (format!("{} {sign} {}", number(0, PRODUCT), number(1, ATOM)), PRODUCT)
            }
            // JavaScript's remainder has the sign of the dividend, and `mod` that of the divisor.
            Expr::Binary("%", _) => {
                let may_be_negative = |index: usize| self.range(&parts[index])[0] < 0.0;
                let divisor = if may_be_negative(1) { format!("abs({})", number(1, CHOICE)) } else { number(1, ATOM) };
                if may_be_negative(0) {
                    let dividend = number(0, CHOICE);
                    (format!("max({dividend}, 0) mod {divisor} - abs(min({dividend}, 0)) mod {divisor}"), SUM)
                } else {
                    (format!("{} mod {divisor}", number(0, PRODUCT)), PRODUCT)
                }
            }
            Expr::Binary(sign, _) => (format!("{} {sign} {}", number(0, SUM), number(1, SUM)), COMPARISON),
            Expr::Call(name, _) if name == "Math.floor" => (format!("{} div 1", number(0, PRODUCT)), PRODUCT),
            Expr::Call(name, _) => {
                let arguments: Vec<_> = (0..parts.len()).map(|index| number(index, CHOICE)).collect();
                (format!("{}({})", name.trim_start_matches("Math."), arguments.join(", ")), ATOM)
            }
            // Whatever is unknown has been cut out of the scripts by now.
            Expr::Unknown => ("true".into(), ATOM),
        }
    }
}

/// `function` is `max` for a lower limit, and `min` for an upper one.
fn confined(value: &str, function: &str, limit: Limit) -> Option<String> {
    match limit {
        Limit::Wrap(modulus) => Some(format!("({value}) mod {modulus}")),
        limit => Some(format!("{function}({value}, {})", limit.stop()?)),
    }
}
