//! The ways of using a number that need fewer values than it takes.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use super::readers::Readers;
use crate::base::number::Number;
use crate::model::{Expr, ExprKind, Operator, Source, VariableId};

/// The least value of each class but the first, if all that decides by a variable compares it with constants.
pub(super) fn thresholds(readers: &Readers, variable: VariableId) -> Option<BTreeSet<i64>> {
    let uses = &readers.of[variable];
    if uses.feeds.iter().any(|&(fed, _)| fed != variable && !readers.deciders(fed).is_empty()) {
        return None;
    }
    let is_it = |expr: &Expr| readers.is(expr, variable);
    let mut cuts = BTreeSet::new();
    for (_, expr) in &uses.deciding {
        let mut compared = 0;
        for found in expr.parts().filter_map(|part| cuts_of(part, is_it)) {
            compared += 1;
            cuts.extend(found);
        }
        if compared < expr.parts().filter(|part| is_it(part)).count() {
            return None;
        }
    }
    Some(cuts)
}

/// Where one comparison of the variable with constants changes its answer.
fn cuts_of(comparison: &Expr, is_it: impl Fn(&Expr) -> bool) -> Option<Vec<i64>> {
    use Operator::*;
    let whole = |number: Number| i64::try_from(number.to_integer()).ok();
    let at = |constant: &Expr| whole(constant.as_constant()?.ceil());
    let above = |constant: &Expr| whole(constant.as_constant()?.floor())?.checked_add(1);
    match &comparison.kind {
        ExprKind::In(first, rest) if is_it(first) => rest.iter().flat_map(|item| [at(item), above(item)]).collect(),
        ExprKind::Binary(operator, both) => {
            let side = both.iter().position(is_it)?;
            let constant = &both[1 - side];
            match (operator, side) {
                (Less | GreaterOrEqual, 0) | (Greater | LessOrEqual, 1) => Some(vec![at(constant)?]),
                (Less | GreaterOrEqual | Greater | LessOrEqual, _) => Some(vec![above(constant)?]),
                (Equal | NotEqual, _) => Some(vec![at(constant)?, above(constant)?]),
                _ => None,
            }
        }
        _ => None,
    }
}

/// The one constant range that a variable is drawn from, if nothing else gives it a value but constants.
pub(super) fn drawn_range(readers: &Readers, variable: VariableId) -> Option<RangeInclusive<i64>> {
    let uses = &readers.of[variable];
    let whole = |bound: &Expr| i64::try_from(bound.as_constant()?.to_integer()).ok();
    let mut ranges = uses.draws.iter().map(|(source, _)| match source {
        Source::Range { low, high, .. } => Some(whole(low)?..=whole(high)?),
        _ => None,
    });
    let range = ranges.next()??;
    let is_only_drawn = uses.sets.iter().all(|value| value.as_constant().is_some());
    (is_only_drawn && ranges.all(|other| other.as_ref() == Some(&range))).then_some(range)
}

/// The most that is added to a variable at once, if it only ever counts up or is set to a constant.
pub(super) fn increment(readers: &Readers, variable: VariableId) -> Option<i64> {
    let uses = &readers.of[variable];
    let counting = uses.sets.iter().filter(|value| value.as_constant().is_none());
    let added: Vec<i64> = counting.map(|value| added(readers, value, variable)).collect::<Option<_>>()?;
    added.into_iter().max().filter(|_| uses.draws.is_empty())
}

/// The c of `x + c` or of `min(x + c, limit)`.
fn added(readers: &Readers, value: &Expr, variable: VariableId) -> Option<i64> {
    let ExprKind::Binary(operator, both) = &value.kind else { return None };
    let side = both.iter().position(|operand| operand.as_constant().is_some())?;
    let (constant, other) = (both[side].as_constant()?, &both[1 - side]);
    match operator {
        Operator::Min => added(readers, other, variable),
        Operator::Add if readers.is(other, variable) => {
            i64::try_from(constant.to_integer()).ok().filter(|added| *added > 0)
        }
        _ => None,
    }
}
