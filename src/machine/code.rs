//! Expressions compiled for speed.
//!
//! Nearly every guard compares a variable with a constant, and nearly every assignment adds one to it. Those
//! forms run on machine words. Whatever else, and whatever goes wrong, is left to the exact evaluator.

use super::evaluate::{Data, UNSET, Undefined, evaluate, holds};
use crate::base::number::Number;
use crate::model::{Expr, ExprKind, Model, Operator};

#[derive(Debug)]
pub struct Code {
    pub expr: Expr,
    quick: Quick,
}

#[derive(Debug)]
enum Quick {
    Constant(i64),
    /// A variable plus a constant.
    Offset(usize, i64),
    /// Whether a variable lies in a range, or outside it.
    Within {
        slot: usize,
        low: i64,
        high: i64,
        outside: bool,
    },
    /// Of two variables.
    Product(usize, usize),
    /// A long sum is one loop, and not a call for each term.
    Sum(Vec<Quick>),
    Not(Box<Quick>),
    Binary(Operator, Box<[Quick; 2]>),
    If(Box<[Quick; 3]>),
    /// It is left to the exact evaluator.
    Exact,
}

impl Code {
    pub fn new(expr: Expr) -> Code {
        Code { quick: compile(&expr), expr }
    }

    /// The value, if it is a whole number that the quick forms can give.
    #[inline]
    pub fn quick(&self, data: &Data) -> Option<i64> {
        self.quick.run(&data.values.raw)
    }

    #[inline]
    pub fn value(&self, model: &Model, data: &Data) -> Result<Number, Undefined> {
        match self.quick(data) {
            Some(value) => Ok(i128::from(value).into()),
            None => evaluate(model, &self.expr, data),
        }
    }

    #[inline]
    pub fn holds(&self, model: &Model, data: &Data) -> Result<bool, Undefined> {
        match self.quick(data) {
            Some(value) => Ok(value != 0),
            None => holds(model, &self.expr, data),
        }
    }
}

fn compile(expr: &Expr) -> Quick {
    use Operator::*;
    match &expr.kind {
        // Leaving out the extremes lets a bound move by one.
        ExprKind::Constant(value) if value.is_integer() && value.numer().abs() < i64::MAX.into() => {
            Quick::Constant(*value.numer() as i64)
        }
        ExprKind::Variable(slot) => Quick::Offset(slot.index(), 0),
        // False and true are 0 and 1.
        ExprKind::Count(terms) | ExprKind::Sum(terms) => Quick::Sum(terms.iter().map(compile).collect()),
        ExprKind::Not(inner) => Quick::Not(Box::new(compile(inner))),
        ExprKind::If(parts) => Quick::If(Box::new(parts.each_ref().map(compile))),
        ExprKind::Binary(operator, both) => match both.each_ref().map(compile) {
            [Quick::Offset(slot, 0), Quick::Constant(c)]
                if !matches!(operator, And | Or | Multiply | Divide | Div | Mod | Min | Max) =>
            {
                let within = |low, high| Quick::Within { slot, low, high, outside: *operator == NotEqual };
                match operator {
                    Add => Quick::Offset(slot, c),
                    Subtract => Quick::Offset(slot, -c),
                    Less => within(i64::MIN, c - 1),
                    LessOrEqual => within(i64::MIN, c),
                    Greater => within(c + 1, i64::MAX),
                    GreaterOrEqual => within(c, i64::MAX),
                    _ => within(c, c),
                }
            }
            [Quick::Offset(left, 0), Quick::Offset(right, 0)] if *operator == Multiply => Quick::Product(left, right),
            [Quick::Sum(mut terms), last] if *operator == Add => {
                terms.push(last);
                Quick::Sum(terms)
            }
            both if *operator == Add => Quick::Sum(both.into()),
            both => Quick::Binary(*operator, Box::new(both)),
        },
        _ => Quick::Exact,
    }
}

impl Quick {
    #[inline(always)]
    fn run(&self, values: &[i64]) -> Option<i64> {
        let read = |slot: usize| Some(values[slot]).filter(|&value| value != UNSET);
        match *self {
            Quick::Constant(value) => Some(value),
            Quick::Offset(slot, offset) => read(slot)?.checked_add(offset),
            Quick::Within { slot, low, high, outside } => Some(((low..=high).contains(&read(slot)?) != outside).into()),
            Quick::Product(left, right) => read(left)?.checked_mul(read(right)?),
            _ => self.run_compound(values),
        }
    }

    fn run_compound(&self, values: &[i64]) -> Option<i64> {
        use Operator::*;
        match self {
            Quick::Sum(terms) => terms.iter().try_fold(0i64, |sum, term| sum.checked_add(term.run(values)?)),
            Quick::Not(inner) => Some((inner.run(values)? == 0).into()),
            Quick::If(parts) => {
                let [condition, then, otherwise] = &**parts;
                if condition.run(values)? != 0 { then.run(values) } else { otherwise.run(values) }
            }
            Quick::Binary(operator, both) => {
                let left = both[0].run(values)?;
                let right = || both[1].run(values);
                match operator {
                    And => Some((left != 0 && right()? != 0).into()),
                    Or => Some((left != 0 || right()? != 0).into()),
                    Equal => Some((left == right()?).into()),
                    NotEqual => Some((left != right()?).into()),
                    Less => Some((left < right()?).into()),
                    LessOrEqual => Some((left <= right()?).into()),
                    Greater => Some((left > right()?).into()),
                    GreaterOrEqual => Some((left >= right()?).into()),
                    Subtract => left.checked_sub(right()?),
                    Multiply => left.checked_mul(right()?),
                    Min => Some(left.min(right()?)),
                    Max => Some(left.max(right()?)),
                    Div => right().filter(|&divisor| divisor > 0).map(|divisor| left.div_euclid(divisor)),
                    Mod => right().filter(|&divisor| divisor > 0).map(|divisor| left.rem_euclid(divisor)),
                    Add | Divide => None,
                }
            }
            _ => None,
        }
    }
}
