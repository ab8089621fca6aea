//! What the operators give on exact numbers.

use num_traits::{CheckedAdd, CheckedDiv, CheckedMul, CheckedSub};

use crate::base::number::Number;
use crate::syntax::Operator;

impl Operator {
    pub fn divides(self) -> bool {
        matches!(self, Operator::Divide | Operator::Div | Operator::Mod)
    }

    /// Gives nothing past 127 bits, or for a divisor of zero.
    #[inline]
    pub fn apply(self, left: Number, right: Number) -> Option<Number> {
        use Operator::*;
        let truth = |holds: bool| Some(Number::from(i128::from(holds)));
        // Whole numbers need no common divisor, which is slow at this width.
        let whole = left.is_integer() && right.is_integer();
        let a = *left.numer();
        let b = *right.numer();
        let result = match self {
            Divide | Div | Mod if b == 0 => None,
            Equal => truth(left == right),
            NotEqual => truth(left != right),
            Less => truth(left < right),
            LessOrEqual => truth(left <= right),
            Greater => truth(left > right),
            GreaterOrEqual => truth(left >= right),
            And => truth(a != 0 && b != 0),
            Or => truth(a != 0 || b != 0),
            Min => Some(left.min(right)),
            Max => Some(left.max(right)),
            Add if whole => i128::checked_add(a, b).map(Number::from),
            Subtract if whole => i128::checked_sub(a, b).map(Number::from),
            Multiply if whole => i128::checked_mul(a, b).map(Number::from),
            Add => left.checked_add(&right),
            Subtract => left.checked_sub(&right),
            Multiply => left.checked_mul(&right),
            Divide => left.checked_div(&right),
            Div if whole => Some(if b > 0 { a.div_euclid(b) } else { (-a).div_euclid(-b) }.into()),
            Div => left.checked_div(&right).map(|quotient| quotient.numer().div_euclid(*quotient.denom()).into()),
            Mod => Subtract.apply(left, Multiply.apply(right, Div.apply(left, right)?)?),
        };
        // The least 128-bit number has no negative, so it counts as too large.
        result.filter(|result| *result.numer() != i128::MIN)
    }
}
