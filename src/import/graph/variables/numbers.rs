//! Where JavaScript's arithmetic is not the language's: the sign of a remainder, and the rounding of fractions.

use super::Variables;
use super::kinds::Kind;
use crate::import::graph::script::Expr;

impl Variables {
    /// Bounds on a value, by those that the variables took in all walks.
    pub(super) fn range(&self, expr: &Expr) -> [f64; 2] {
        let hull = |values: &[f64]| [f64::min, f64::max].map(|pick| values.iter().copied().fold(values[0], pick));
        let parts: Vec<_> = expr.parts().iter().map(|part| self.range(part)).collect();
        match (expr, &parts[..]) {
            (Expr::Number(number), _) => [*number; 2],
            (Expr::Variable(index), _) => match self.all[*index].constant {
                Some(constant) => [constant; 2],
                None => [self.all[*index].least as f64, self.all[*index].greatest as f64],
            },
            _ if self.kind(expr) == Kind::Bool => [0.0, 1.0],
            (Expr::Binary("+", _), &[[a, b], [c, d]]) => [a + c, b + d],
            (Expr::Binary("-", _), &[[a, b], [c, d]]) => [a - d, b - c],
            (Expr::Binary("*", _), &[[a, b], [c, d]]) => hull(&[a * c, a * d, b * c, b * d]),
            (Expr::Binary("/", _), &[[a, b], [c, d]]) if c > 0.0 => hull(&[a / c, a / d, b / c, b / d]),
            (Expr::Binary("%", _), &[[a, b], _]) => hull(&[a, b, 0.0]),
            (Expr::Call(name, _), &[[a, b]]) if name == "Math.abs" => [0.0, b.max(-a)],
            (Expr::Call(name, _), &[[a, b]]) if name == "Math.floor" => [a.floor(), b.floor()],
            (Expr::Call(name, _), &[[a, b], [c, d]]) if name == "Math.max" => [a.max(c), b.max(d)],
            (Expr::Call(..) | Expr::Choose(_) | Expr::Binary("&&" | "||", _), &[.., [a, b], [c, d]]) => {
                hull(&[a, b, c, d])
            }
            _ => [f64::MIN, f64::MAX],
        }
    }

    /// Whether it computes with a value that a float may have rounded, as `n * 0.1` does.
    pub(super) fn rounds(&self, expr: &Expr) -> bool {
        let is_rounded = |part: &Expr| {
            self.kind(part) == Kind::Real && self.fixed(part).is_none_or(|value| (value * 1024.0).fract() != 0.0)
        };
        expr.any(&|part| {
            matches!(part, Expr::Binary("+" | "-" | "*" | "/" | "%", _)) && part.parts().iter().any(is_rounded)
        })
    }
}
