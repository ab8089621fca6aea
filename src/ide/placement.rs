//! Where a template goes when it is added at a row, and whether it can be.

use super::numbering::{self, extension_name, extensions, members};
use super::templates::{Position, Template};
use super::units::{head, unit};
use crate::syntax::{Keyword, Slots, SourceRows};

/// Whether a template can be added at a row. This is asked of every row, so it avoids the search for the place.
pub(super) fn fits(source: &SourceRows, row: usize, template: &Template) -> bool {
    let in_flow = source.rows[source.root(row)].is_flow();
    match template.position {
        Position::Statement => in_flow && (template.keyword == Some(Keyword::Do) || !holds_lanes(source, row)),
        Position::Extension => {
            let scenario = source.scenario(row);
            let in_range = source.rows[scenario].divides && extension_name(source, scenario).anchor.contains('-');
            in_flow && source.rows[head(source, row)].is_statement() && !in_range && !is_lane(source, row)
        }
        _ => insert_after(source, row, template).is_some(),
    }
}

/// Whether a row stands in a `parallel`.
pub(super) fn is_lane(source: &SourceRows, row: usize) -> bool {
    let row = &source.rows[row];
    row.is_statement() && row.parent.is_some_and(|block| source.rows[block].is(Keyword::Parallel))
}

/// Whether a statement after this row would be a lane.
fn holds_lanes(source: &SourceRows, row: usize) -> bool {
    source.parent_after(row).is_some_and(|block| source.rows[block].is(Keyword::Parallel))
}

/// The row after which a template goes that is added at `row`, if it can be added there.
pub(super) fn insert_after(source: &SourceRows, row: usize, template: &Template) -> Option<usize> {
    let rows = &source.rows;
    let root = source.root(row);
    match template.position {
        Position::Entry(block) if rows[root].is(block) => {
            Some(if rows[row].is_entry() { row } else { last_inside(source, root) })
        }
        Position::Entry(_) | Position::Top => None,
        _ if !rows[root].is_flow() => None,
        Position::Field => (row == root || rows[row].is_field()).then(|| last_field(source, root)),
        Position::Statement => fits(source, row, template).then(|| for_statement(source, row)),
        Position::Detail(keyword) => for_detail(source, row, keyword),
        Position::Part { block, is_last } => {
            let block = source.enclosing(row, block)?;
            let is_plain_else =
                |&part: &usize| rows[part].is(Keyword::Else) && source.value(part, "condition").is_empty();
            match source.children(block).find(is_plain_else) {
                Some(_) if is_last => None,
                Some(plain_else) => Some(plain_else - 1),
                None => Some(last_inside(source, block)),
            }
        }
        Position::Extension => fits(source, row, template).then(|| for_extension(source, row)),
    }
}

fn for_statement(source: &SourceRows, index: usize) -> usize {
    let row = &source.rows[index];
    let flow = source.root(index);
    if index == flow || row.is(Keyword::End) && row.parent == Some(flow) {
        // The end of the main scenario.
        extensions(source, flow).first().map_or_else(|| last_inside(source, flow), |first| first - 1)
    } else if row.is_field() {
        last_field(source, flow)
    } else if row.slot_layout() == Some(Slots::Jump) {
        // Nothing after a jump would ever run.
        index - 1
    } else if row.is(Keyword::Vary) {
        // No statement stands before the first variant.
        (index + 1).min(row.next - 1)
    } else if row.opens() || row.divides {
        index
    } else {
        unit(source, head(source, index)).end - 1
    }
}

fn for_detail(source: &SourceRows, row: usize, keyword: Keyword) -> Option<usize> {
    let step = head(source, row);
    let is_repeated = keyword != Keyword::Calls && unit(source, step).any(|other| source.rows[other].is(keyword));
    (takes_detail(source, row, keyword) && !is_repeated).then_some(step)
}

/// Whether a row is, or hangs under, a step that can have this detail. Only the system is judged.
pub(super) fn takes_detail(source: &SourceRows, row: usize, keyword: Keyword) -> bool {
    let step = head(source, row);
    let judges = matches!(keyword, Keyword::Within | Keyword::Eventually | Keyword::Severity);
    source.rows[step].is_step() && (!judges || source.value(step, "actor").to_lowercase().starts_with("system"))
}

/// Extensions stand in the order of their statements.
fn for_extension(source: &SourceRows, row: usize) -> usize {
    let flow = source.root(row);
    let step = head(source, row);
    let numbers = numbering::numbers(source, flow);
    let is_later =
        |&other: &usize| members(source, &numbers, &extension_name(source, other).anchor).first() > Some(&step);
    extensions(source, flow).into_iter().find(is_later).map_or_else(|| last_inside(source, flow), |next| next - 1)
}

fn last_field(source: &SourceRows, flow: usize) -> usize {
    source.children(flow).take_while(|&child| source.rows[child].is_field()).last().unwrap_or(flow)
}

/// The last row before a block's `end`.
fn last_inside(source: &SourceRows, block: usize) -> usize {
    let last = source.children(block).filter(|&child| !source.rows[child].is(Keyword::End)).last();
    last.map_or(block, |child| source.rows[child].next - 1)
}
