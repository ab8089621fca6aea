//! Expressions over data, as formulas on whole numbers.
//!
//! The model's arithmetic is exact, and a guard must not turn on a float's last digit. So each expression becomes a
//! numerator and a denominator, and a script never meets a fraction before it shows one or weighs by it.

use num_integer::Integer;
use serde_json::{Value as Json, json};

use crate::base::diagnostic::Diagnostic;
use crate::base::number::to_f64;
use crate::machine::{Terms, Weights};
use crate::model::{Expr, ExprKind, Model, Operator, VariableId};

/// The largest whole number that JavaScript holds exactly.
pub(super) const LARGEST: i64 = (1 << 53) - 1;
/// The parts of a denominator. Each division by data within another can double them.
const MAX_PARTS: usize = 10_000;
/// The key of nothing in a script's memory.
pub(super) const NO_KEY: i64 = -1;

/// The denominator is above 0.
#[derive(Clone)]
struct Ratio {
    above: Json,
    below: Json,
}

impl Ratio {
    fn whole(above: Json) -> Ratio {
        Ratio { above, below: 1.into() }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Whole<'m>(pub &'m Model);

impl Whole<'_> {
    /// Where a script keeps a variable's value. The keys before those hold the concrete values of pool variables.
    pub(super) fn key(self, variable: VariableId) -> i64 {
        (self.0.variables.len() + variable.index()) as i64
    }

    /// For what must be whole, as a condition, a bound and a variable's value must.
    pub(super) fn whole(self, expr: &Expr) -> Result<Json, Diagnostic> {
        let Ratio { above, below } = self.ratio(expr)?;
        Ok(if below == 1 { above } else { json!(["exactly", above, below]) })
    }

    /// For what is shown, or is a weight.
    pub(super) fn number(self, expr: &Expr) -> Result<Json, Diagnostic> {
        if let Some(constant) = expr.as_constant().filter(|constant| !constant.is_integer()) {
            return Ok(to_f64(&constant).into());
        }
        let Ratio { above, below } = self.ratio(expr)?;
        Ok(if below == 1 { above } else { json!(["/", above, below]) })
    }

    /// For what is carried on, and must not be rounded.
    pub(super) fn fraction(self, expr: &Expr) -> Result<Json, Diagnostic> {
        let Ratio { above, below } = self.ratio(expr)?;
        Ok(if below == 1 { above } else { json!(["exact", "divide", above, below]) })
    }

    /// For each branch, its probability; or else a formula for its weight, or null if it has a share of the rest.
    pub(super) fn shares(self, weights: &Weights) -> Result<Vec<Json>, Diagnostic> {
        self.shares_by(weights, |weight| self.number(weight))
    }

    /// Likewise, with the formula that `written` gives for each weight.
    pub(super) fn shares_by(
        self,
        weights: &Weights,
        written: impl Fn(&Expr) -> Result<Json, Diagnostic>,
    ) -> Result<Vec<Json>, Diagnostic> {
        if let Some(chances) = weights.constant() {
            return Ok(chances.iter().map(|&chance| chance.into()).collect());
        }
        let share = |Terms { guard, precondition, weight }: &Terms| {
            let mut share = weight.as_ref().map_or(Ok(Json::Null), |weight| written(&weight.expr))?;
            // A weight of 0 disables the branch, even where its conditions have no value.
            if share != 0 {
                for condition in precondition.iter().map(|(_, condition)| condition).chain(guard) {
                    share = json!(["if", self.whole(&condition.expr)?, share, 0]);
                }
            }
            Ok(share)
        };
        weights.terms.iter().map(share).collect()
    }

    /// The `key` of the variable that an expression stands for, if it is no more than that.
    pub(super) fn place(self, expr: &Expr, key: &dyn Fn(VariableId) -> i64) -> Result<Json, Diagnostic> {
        Ok(match &expr.kind {
            ExprKind::Variable(variable) => key(*variable).into(),
            ExprKind::Attribute(object, attribute) => {
                let attribute = &self.0.attributes[*attribute];
                let objects = self.0.classes[attribute.class].objects.iter().zip(&attribute.variables);
                let keys = objects.map(|(object, &variable)| (object.value().to_string(), key(variable).into()));
                json!(["of", self.whole(object)?, Json::Object(keys.collect())])
            }
            ExprKind::If(parts) => {
                json!(["if", self.whole(&parts[0])?, self.place(&parts[1], key)?, self.place(&parts[2], key)?])
            }
            _ => NO_KEY.into(),
        })
    }

    fn ratio(self, expr: &Expr) -> Result<Ratio, Diagnostic> {
        let signed = |operation: &str, inner: &Expr| {
            self.ratio(inner).map(|Ratio { above, below }| Ratio { above: json!([operation, above]), below })
        };
        let ratio = match &expr.kind {
            ExprKind::Constant(constant) => {
                let [above, below] = [constant.numer(), constant.denom()].map(|part| fitting(*part, expr));
                Ratio { above: above?, below: below? }
            }
            ExprKind::Variable(_) | ExprKind::Attribute(..) => {
                Ratio::whole(json!(["read", self.place(expr, &|variable| self.key(variable))?]))
            }
            ExprKind::Not(inner) => Ratio::whole(json!(["not", self.whole(inner)?])),
            ExprKind::Negate(inner) => signed("negate", inner)?,
            ExprKind::Abs(inner) => signed("abs", inner)?,
            ExprKind::Binary(operator, both) => binary(*operator, self.ratio(&both[0])?, self.ratio(&both[1])?),
            ExprKind::In(first, rest) => self.membership(self.ratio(first)?, rest)?,
            ExprKind::If(parts) => either(self.whole(&parts[0])?, self.ratio(&parts[1])?, self.ratio(&parts[2])?),
            ExprKind::Count(conditions) => {
                let mut formula = vec![json!("plus"), 0.into()];
                for condition in conditions {
                    formula.push(self.whole(condition)?);
                }
                Ratio::whole(formula.into())
            }
            ExprKind::Sum(terms) => {
                let add = |sum, term| self.ratio(term).map(|term| binary(Operator::Add, sum, term));
                terms.iter().try_fold(Ratio::whole(0.into()), add)?
            }
            ExprKind::Text(_) | ExprKind::Carried(_) | ExprKind::Named(..) | ExprKind::Join(_) | ExprKind::List(_) => {
                unreachable!("nothing finite reads a carried value")
            }
            ExprKind::Value(_) | ExprKind::Param(_) | ExprKind::Variant(_) => {
                return Err(Diagnostic::error(expr.span, "a load script cannot choose an object by a concrete value")
                    .help("choose by the partition, and use `value` only for the number"));
            }
        };
        if parts(&ratio.below) > MAX_PARTS {
            let error = Diagnostic::error(expr.span, "this divides by data too often for a load script");
            return Err(error.help("divide with `div`, or work a part of it out with `set` first"));
        }
        Ok(ratio)
    }

    fn membership(self, first: Ratio, rest: &[Expr]) -> Result<Ratio, Diagnostic> {
        let rest: Vec<Ratio> = rest.iter().map(|item| self.ratio(item)).collect::<Result<_, _>>()?;
        if first.below == 1 && rest.iter().all(|item| item.below == 1) {
            let operands = [first].into_iter().chain(rest).map(|operand| operand.above);
            return Ok(Ratio::whole([json!("in")].into_iter().chain(operands).collect()));
        }
        let equalities = rest.into_iter().map(|item| binary(Operator::Equal, first.clone(), item));
        Ok(equalities.fold(Ratio::whole(0.into()), |any, equal| binary(Operator::Or, any, equal)))
    }
}

fn fitting(whole: i128, expr: &Expr) -> Result<Json, Diagnostic> {
    i64::try_from(whole).ok().filter(|whole| (-LARGEST..=LARGEST).contains(whole)).map(Json::from).ok_or_else(|| {
        Diagnostic::error(expr.span, "this number has more than the 53 bits that a load script computes with")
            .help("use fewer digits")
    })
}

fn parts(formula: &Json) -> usize {
    formula.as_array().map_or(1, |operands| operands.iter().map(parts).sum())
}

fn binary(operator: Operator, left: Ratio, right: Ratio) -> Ratio {
    use Operator::*;
    if operator == Multiply {
        return Ratio { above: times(left.above, right.above), below: times(left.below, right.below) };
    }
    let ([left, right], below) = aligned(left, right);
    match operator {
        Add => Ratio { above: plus(left, right), below },
        Subtract => Ratio { above: plus(left, json!(["negate", right])), below },
        Min | Max => Ratio { above: json!([operator.sign(), left, right]), below },
        Mod => Ratio { above: json!(["remainder", left, right]), below },
        Div => Ratio::whole(json!(["quotient", left, right])),
        Divide if right.as_i64().is_some_and(|divisor| divisor > 0) => Ratio { above: left, below: right },
        Divide => Ratio { above: times(left, json!(["sign", right])), below: json!(["abs", right]) },
        _ => Ratio::whole(json!([operator.sign(), left, right])),
    }
}

/// Only the arm that is chosen may be worked out.
fn either(condition: Json, then: Ratio, otherwise: Ratio) -> Ratio {
    if then.below.is_number() && otherwise.below.is_number() {
        let ([then, otherwise], below) = aligned(then, otherwise);
        return Ratio { above: json!(["if", condition, then, otherwise]), below };
    }
    let above = json!(["if", condition, then.above, otherwise.above]);
    Ratio { above, below: json!(["if", condition, then.below, otherwise.below]) }
}

/// The two numerators over one denominator.
fn aligned(left: Ratio, right: Ratio) -> ([Json; 2], Json) {
    let (for_left, for_right) = match (left.below.as_i64(), right.below.as_i64()) {
        (Some(one), Some(other)) => ((other / one.gcd(&other)).into(), (one / one.gcd(&other)).into()),
        _ => (right.below, left.below.clone()),
    };
    let below = times(left.below, for_left.clone());
    ([times(left.above, for_left), times(right.above, for_right)], below)
}

fn times(left: Json, right: Json) -> Json {
    let product = left.as_i64().zip(right.as_i64()).and_then(|(left, right)| left.checked_mul(right));
    match product {
        Some(product) if (-LARGEST..=LARGEST).contains(&product) => product.into(),
        _ if left == 1 => right,
        _ if right == 1 => left,
        _ => json!(["times", left, right]),
    }
}

/// A long sum stays flat, since a script's stack is shallow.
fn plus(left: Json, right: Json) -> Json {
    match left {
        Json::Array(mut sum) if sum[0] == "plus" => {
            sum.push(right);
            sum.into()
        }
        _ => json!(["plus", left, right]),
    }
}
