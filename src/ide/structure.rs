//! Adding, moving and deleting rows. Each keeps a model that parses parseable, and all its comments.

use std::collections::BTreeSet;
use std::ops::Range;

use super::numbering::{self, NEW, NEW_INNER, extension_name, extensions, members, renumber};
use super::placement::insert_after;
use super::scope::Scope;
use super::templates::{Position, TEMPLATES, Template};
use super::units::{head, unit};
use super::{At, EditError, Edited, inputs, patch};
use crate::base::diagnostic::Span;
use crate::base::display::{counted, list};
use crate::syntax::{Document, Keyword, Line, Patch, Place, SourceRows};

pub(super) fn insert(document: &Document, source: &SourceRows, at: Option<At>, id: &str) -> Result<Edited, EditError> {
    let template = TEMPLATES.iter().find(|template| template.id == id).ok_or(EditError::NoSuchTemplate)?;
    let unfit = || EditError::UnfitTemplate(template.label);
    let mut scope = Scope::new(document, at);
    if template.position == Position::Top {
        let text = template.filled(&scope).ok_or_else(unfit)?;
        return declare(document, source, at.map_or(0, |(file, _)| file), template, &text);
    }
    let (file, row) = at.ok_or_else(unfit)?;
    let root = source.root(row);
    let after = insert_after(source, row, template).ok_or_else(unfit)?;
    let new_number = |row: usize| if source.scenario(row) == root { NEW } else { NEW_INNER };
    let mut patches = Vec::new();
    let mut text = String::new();
    if template.position == Position::Extension {
        let step = head(source, row);
        let extended = &source.rows[step];
        let number = extended.number.as_ref().map_or(new_number(step), |number| &number.text);
        if extended.number.is_none() {
            patches.push((Span { end: extended.span.start, ..extended.span }, format!("{number}. ")));
        }
        scope.extensions = vec![format!("{number}{}", numbering::free_letter(source, root, number))];
        if extensions(source, root).is_empty() {
            text.push('\n');
        }
    } else if template.numbered && source.parent_after(after).is_some_and(|block| is_numbered(source, block)) {
        text = format!("{}. ", new_number(after));
    }
    text += &template.filled(&scope).ok_or_else(unfit)?;
    patches.push(patch::after(source, file, Some(after), &text));
    let renumbered = (text.contains(NEW) || text.contains(NEW_INNER)).then_some(root);
    finish(document, document.patched(&patches), (file, after + 1), text.trim_start().lines().count(), renumbered)
}

/// Whether a new statement of this block gets a number. The first of a use case does.
fn is_numbered(source: &SourceRows, block: usize) -> bool {
    let mut statements = source.children(block).filter(|&row| source.rows[row].is_statement()).peekable();
    if statements.peek().is_none() {
        return source.rows[block].is(Keyword::UseCase) && source.rows[block].parent.is_none();
    }
    statements.any(|row| source.rows[row].number.is_some())
}

/// Adds a declaration after the last that usually comes before it.
fn declare(
    document: &Document,
    source: &SourceRows,
    file: u32,
    template: &Template,
    text: &str,
) -> Result<Edited, EditError> {
    let rank = |keyword: Option<Keyword>| match keyword?.place() {
        Place::Declaration { rank, .. } => Some(rank),
        _ => None,
    };
    let rows = &source.rows;
    let earlier = source.declarations().filter(|&row| rank(rows[row].keyword()) <= rank(template.keyword));
    let before = earlier.max_by_key(|&row| rank(rows[row].keyword()));
    let is_alike = before.is_some_and(|row| text.starts_with(rows[row].kind.name()) && !rows[row].is_flow());
    let gap = if is_alike || source.lines.is_empty() { "" } else { "\n" };
    let after = before.map(|row| rows[row].next - 1);
    let first = after.map_or(rows.len(), |row| row + 1);
    let patched = document.patched(&[patch::after(source, file, after, &format!("{gap}{text}"))]);
    finish(document, patched, (file, first), text.lines().filter(|line| !line.is_empty()).count(), None)
}

/// Renumbers a flow and indents the `placed` rows from `at` on.
fn finish(before: &Document, after: Document, at: At, placed: usize, flow: Option<usize>) -> Result<Edited, EditError> {
    let (file, row) = at;
    if before.errors.is_empty()
        && let Some(error) = after.errors.first()
    {
        return Err(EditError::BreaksModel(error.message().into()));
    }
    let exists = |row: &usize| after.files.get(file as usize).is_some_and(|file| *row < file.roles.len());
    let focus = exists(&row).then_some(at);
    let after = match flow.filter(exists) {
        Some(flow) => renumber(&after, file, flow),
        None => after,
    };
    Ok(Edited { document: patch::settle(before, after, file, row..row + placed), focus, notice: None })
}

/// Two runs of rows that change places.
pub(super) struct Swap {
    moved: Range<usize>,
    passed: Range<usize>,
}

/// What moving a row would swap, if it can move.
pub(super) fn swap(source: &SourceRows, row: usize, down: bool) -> Option<Swap> {
    let rows = &source.rows;
    let this = &rows[row];
    if !this.is_statement() {
        if this.is_detail() || matches!(this.keyword(), Some(Keyword::End | Keyword::Else | Keyword::Include)) {
            return None;
        }
        let alike = |&other: &usize| rows[other].parent == this.parent && rows[other].kind == this.kind;
        let other = if down { (this.next..rows.len()).find(alike) } else { (0..row).rfind(alike) }?;
        return Some(Swap { moved: source.extent(row), passed: source.extent(other) });
    }
    let moved = unit(source, row);
    let next = if down { moved.end } else { row.checked_sub(1)? };
    let other = rows.get(next)?;
    let closes_flow = other.is(Keyword::End) && other.parent == Some(source.root(row));
    if other.parent.is_none() || other.is_field() || other.is(Keyword::Extension) || closes_flow {
        return None;
    }
    let met = if down { Some(next) } else { other.parent.filter(|_| other.is(Keyword::End)) };
    let can_be_lane = this.is(Keyword::Do) && this.number.is_none();
    let passed = if let Some(lanes) = met.filter(|&block| rows[block].is(Keyword::Parallel) && !can_be_lane) {
        source.extent(lanes)
    } else if down && other.is(Keyword::Vary) {
        // A `vary` and its first variant are passed together, since nothing may stand between them.
        next..(next + 2).min(other.next)
    } else if !down && other.is(Keyword::Variant) && rows[next - 1].is(Keyword::Vary) {
        next - 1..row
    } else if other.opens() || other.divides || this.trails_step() && this.number.is_none() {
        next..next + 1
    } else if down {
        unit(source, next)
    } else {
        head(source, next)..row
    };
    Some(Swap { moved, passed })
}

/// A statement moves past the next one, and into and out of blocks. Anything else moves past the next of its kind.
pub(super) fn shift(
    document: &Document,
    source: &SourceRows,
    (file, row): At,
    down: bool,
) -> Result<Edited, EditError> {
    let Swap { moved, passed } = swap(source, row, down).ok_or(EditError::CannotMove)?;
    let one = with_comments(source, &moved);
    let other = with_comments(source, &passed);
    let swapped = document.patched(&[(one, source.slice(other).into()), (other, source.slice(one).into())]);
    let now = if down { passed.end - moved.len() } else { passed.start };
    let root = source.root(row);
    let numbered = root != row && moved.clone().any(|row| source.rows[row].number.is_some());
    finish(document, swapped, (file, now), moved.len(), numbered.then_some(root))
}

/// The lines of some rows, with the comments just above them and without the last line break.
fn with_comments(source: &SourceRows, rows: &Range<usize>) -> Span {
    let first = source.rows[rows.start].line;
    let last = source.rows[rows.end - 1].line;
    let is_comment = |line: &&Line| line.code.range().is_empty() && line.comment.is_some();
    let above = source.lines[..first].iter().rev().take_while(is_comment).count();
    let span = source.lines[first - above].span.to(source.lines[last].span);
    Span { end: span.end - source.line_break(last).len() as u32, ..span }
}

/// A statement takes its extensions with it, and a `goto` to it goes to the next number instead.
///
/// An input takes the values with it that it was given, and `interrupts:` the lines that say more of it.
pub(super) fn delete(document: &Document, source: &SourceRows, (file, row): At) -> Result<Edited, EditError> {
    let rows = &source.rows;
    let root = source.root(row);
    if rows[row].is(Keyword::End) && rows[row].parent.is_some_and(|block| rows[block].next == row + 1) {
        return Err(EditError::DeletesEnd);
    }
    let mut gone: BTreeSet<usize> = source.extent(row).collect();
    if rows[row].is_step() {
        gone.extend(unit(source, row).filter(|&other| rows[other].is_detail()));
    }
    let mut sentences = Vec::new();
    if rows[row].is(Keyword::Interrupts) {
        let says_more = |&other: &usize| matches!(rows[other].keyword(), Some(Keyword::Priority | Keyword::During));
        gone.extend(source.extent(root).filter(says_more));
        sentences.push("The use case now runs only where it is included.".into());
    }
    let numbers = numbering::numbers(source, root);
    let mut orphans = Vec::new();
    while let Some(orphan) = find_orphan(source, root, &numbers, &gone) {
        gone.extend(source.extent(orphan));
        orphans.push(source.value(orphan, "name"));
    }
    let (mut patches, redirections) = redirect_jumps(source, root, &numbers, &gone);
    patches.extend(gone.iter().map(|&row| patch::without(source, row)));
    if rows[row].is(Keyword::Input) {
        let given = inputs::no_longer_given(document, source.value(root, "name"), source.value(row, "name"));
        if !given.is_empty() {
            sentences.push(format!("Its value was taken out of {}.", counted(given.len() as u64, "inclusion")));
        }
        patches.extend(given);
    }
    let inside = source.lines[rows[row].line..rows[rows[row].next - 1].line].iter();
    let blank = inside.filter(|line| line.code.range().is_empty() && line.comment.is_none());
    patches.extend(blank.map(|line| (line.span, String::new())));

    let renumbered = (root != row && numbers.iter().any(|(row, _)| gone.contains(row))).then_some(root);
    let before = row.saturating_sub(1 + gone.range(..row).count());
    let edited = finish(document, document.patched(&patches), (file, before), 0, renumbered)?;
    if !orphans.is_empty() {
        sentences.push(format!("Extension {} went with it.", list(orphans, "and")));
    }
    sentences.extend(redirections);
    let notice = (!sentences.is_empty()).then(|| sentences.join(" "));
    Ok(Edited { notice, focus: edited.focus.filter(|_| root != row), ..edited })
}

/// The patches for each `goto` to a statement that is gone, and the sentences that tell of them.
fn redirect_jumps(
    source: &SourceRows,
    flow: usize,
    numbers: &[(usize, &str)],
    gone: &BTreeSet<usize>,
) -> (Vec<Patch>, BTreeSet<String>) {
    let mut patches = Vec::new();
    let mut redirections = BTreeSet::new();
    for jump in source.extent(flow).filter(|jump| !gone.contains(jump)) {
        let Some(target) = numbering::target(source, jump) else { continue };
        let Some(&(lost, _)) = numbers.iter().find(|(to, number)| gone.contains(to) && target == *number) else {
            continue;
        };
        let follows = |to: usize| to > lost && !gone.contains(&to) && source.scenario(to) == source.scenario(lost);
        let (statement, effect) = match numbers.iter().find(|(to, _)| follows(*to)) {
            Some((_, next)) => (format!("goto {next}"), "goes to the next numbered step"),
            None => ("return".into(), "returns"),
        };
        patches.push((source.rows[jump].span, statement));
        redirections.insert(format!("What went to {target} now {effect}."));
    }
    (patches, redirections)
}

/// An extension that is still there, though all of its statements are gone.
fn find_orphan(source: &SourceRows, flow: usize, numbers: &[(usize, &str)], gone: &BTreeSet<usize>) -> Option<usize> {
    extensions(source, flow).into_iter().filter(|extension| !gone.contains(extension)).find(|&extension| {
        let extended = members(source, numbers, &extension_name(source, extension).anchor);
        !extended.is_empty() && extended.iter().all(|member| gone.contains(member))
    })
}
