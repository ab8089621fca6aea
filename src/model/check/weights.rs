//! Whether weights that are written as percentages make a whole.

use num_traits::CheckedAdd;

use crate::base::number::{self, Number};
use crate::syntax::{Expr, ExprKind};

/// The weights, if every one is there and written as a percentage.
pub(super) fn percentages<'e>(weights: impl Iterator<Item = Option<&'e Expr>>) -> Option<Vec<Number>> {
    let mut shares = Vec::new();
    for weight in weights {
        let ExprKind::Number { value, percent: true } = weight?.kind else { return None };
        shares.push(value);
    }
    Some(shares)
}

/// The total of these percentages, if it misses 100% by more than one point.
pub(super) fn misses_whole(shares: impl IntoIterator<Item = Number>) -> Option<String> {
    let mut shares = shares.into_iter();
    let mut total = shares.next()?;
    for share in shares {
        total = total.checked_add(&share)?;
    }
    let near_whole = Number::new(99, 100)..=Number::new(101, 100);
    (!near_whole.contains(&total)).then(|| number::show_percent(&total))
}
