//! Which rows belong together: a step and the lines that hang under it count as one statement.

use std::ops::Range;

use crate::syntax::SourceRows;

/// The rows that move with a statement: its block, or what hangs under it.
pub(super) fn unit(source: &SourceRows, row: usize) -> Range<usize> {
    let first = &source.rows[row];
    let can_hold = first.is_step() || first.trails_step() && first.number.is_some();
    if first.next > row + 1 || !can_hold {
        return source.extent(row);
    }
    let trailing: Vec<_> = source.rows[row + 1..].iter().take_while(|next| next.trails_step()).collect();
    let hanging = trailing.iter().take_while(|next| next.number.is_none()).count();
    // A step keeps its details, even those after a numbered line.
    let details = trailing.iter().rposition(|next| next.is_detail() && first.is_step()).map_or(0, |last| last + 1);
    row..row + 1 + hanging.max(details)
}

/// The statement that a row hangs under, or else the row itself.
pub(super) fn head(source: &SourceRows, row: usize) -> usize {
    let start = (0..=row).rev().find(|&earlier| !source.rows[earlier].trails_step()).unwrap_or(row);
    let holds = |&first: &usize| source.rows[first].next == first + 1 && unit(source, first).contains(&row);
    (start..row).find(holds).unwrap_or(row)
}
