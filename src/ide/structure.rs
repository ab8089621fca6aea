//! Adding, moving and deleting rows. Each keeps a model that parses parseable, and all its comments.

use std::collections::BTreeSet;
use std::ops::Range;

use super::numbering::{self, NEW, NEW_INNER, extension_name, extensions, members, renumber};
use super::scope::Scope;
use super::templates::{Place, TEMPLATES};
use super::{At, Edited, patch};
use crate::base::diagnostic::Span;
use crate::base::display::list;
use crate::syntax::{Document, Row, SourceRows};

/// The usual order of declarations.
const ORDER: [&str; 17] = [
    "model",
    "include",
    "variation",
    "rule",
    "product",
    "requirement",
    "actor",
    "class",
    "param",
    "profile",
    "data",
    "invariant",
    "pool",
    "default",
    "use",
    "session",
    "workload",
];

/// Whether a row may stand between a step and its `id`, `calls` or `within`.
fn trails(row: &Row) -> bool {
    row.is_detail() || matches!(row.keyword, "set" | "covers")
}

/// The rows that move with a statement: its block, or what hangs under it.
fn unit(outline: &SourceRows, row: usize) -> Range<usize> {
    let first = &outline.rows[row];
    if first.next > row + 1 || !(first.keyword == "step" || trails(first) && first.number.is_some()) {
        return outline.extent(row);
    }
    let run: Vec<_> = outline.rows[row + 1..].iter().take_while(|next| trails(next)).collect();
    let hanging = run.iter().take_while(|next| next.number.is_none()).count();
    let details = run.iter().rposition(|next| next.is_detail() && first.keyword == "step").map_or(0, |last| last + 1);
    row..row + 1 + hanging.max(details)
}

/// The statement that a row hangs under, or else the row itself.
pub fn head(outline: &SourceRows, row: usize) -> usize {
    let start = (0..=row).rev().find(|&earlier| !trails(&outline.rows[earlier])).unwrap_or(row);
    let holds = |first: &usize| outline.rows[*first].next == first + 1 && unit(outline, *first).contains(&row);
    (start..row).find(holds).unwrap_or(row)
}

/// Whether a template can be added at a row. This is asked of every row, so it spares the search for the place.
pub fn fits(outline: &SourceRows, row: usize, place: Place) -> bool {
    let scenario = outline.scenario(row);
    let in_flow = outline.rows[outline.root(row)].is_flow();
    match place {
        Place::Statement => in_flow,
        Place::Extension => {
            let in_range = outline.rows[scenario].divides && extension_name(outline, scenario).0.contains('-');
            in_flow && outline.rows[head(outline, row)].is_statement() && !in_range
        }
        _ => position(outline, row, place).is_some(),
    }
}

/// The row after which a template goes that is added at `row`, if it can be added there.
fn position(outline: &SourceRows, row: usize, place: Place) -> Option<usize> {
    let (rows, root) = (&outline.rows, outline.root(row));
    let last_field = || outline.children(root).take_while(|&child| rows[child].is_field()).last().unwrap_or(root);
    let last_inside = |block: usize| {
        outline
            .children(block)
            .filter(|&child| rows[child].keyword != "end")
            .last()
            .map_or(block, |child| rows[child].next - 1)
    };
    let main_end = || extensions(outline, root).first().map_or_else(|| last_inside(root), |first| first - 1);
    let step = head(outline, row);
    match place {
        Place::Entry(block) => {
            (rows[root].keyword == block).then(|| if rows[row].keyword == "entry" { row } else { last_inside(root) })
        }
        _ if !rows[root].is_flow() => None,
        Place::Top => None,
        Place::Field => (row == root || rows[row].is_field()).then(last_field),
        Place::Statement => Some(match rows[row].keyword {
            _ if row == root || rows[row].keyword == "end" && rows[row].parent == Some(root) => main_end(),
            _ if rows[row].is_field() => last_field(),
            // Nothing after a jump would ever run.
            "goto" | "break" | "return" | "abandon" | "quit" | "resume" => row - 1,
            "vary" => (row + 1).min(rows[row].next - 1),
            _ if rows[row].opens() || rows[row].divides => row,
            _ => unit(outline, step).end - 1,
        }),
        Place::Detail(keyword) => {
            let twice = keyword != "calls" && unit(outline, step).any(|other| rows[other].keyword == keyword);
            let timed = keyword != "within" || outline.value(step, "actor").to_lowercase().starts_with("system");
            (rows[step].keyword == "step" && timed && !twice).then_some(step)
        }
        Place::Part(keyword, is_last) => {
            let block = outline.upward(row).find(|&outer| rows[outer].keyword == keyword)?;
            let otherwise = |&part: &usize| rows[part].keyword == "else" && outline.value(part, "condition").is_empty();
            match outline.children(block).find(otherwise) {
                Some(otherwise) => (!is_last).then_some(otherwise - 1),
                None => Some(last_inside(block)),
            }
        }
        Place::Extension => {
            let numbers = numbering::numbers(outline, root);
            let later =
                |&other: &usize| members(outline, &numbers, &extension_name(outline, other).0).first() > Some(&step);
            fits(outline, row, place).then(|| {
                extensions(outline, root).into_iter().find(later).map_or_else(|| last_inside(root), |next| next - 1)
            })
        }
    }
}

pub fn insert(document: &Document, outline: &SourceRows, at: Option<At>, id: &str) -> Result<Edited, String> {
    let template = TEMPLATES.iter().find(|template| template.id == id).ok_or("there is no such template")?;
    let (rows, file) = (&outline.rows, at.map_or(0, |(file, _)| file));
    let unfit = || format!("“{}” cannot be added here", template.label);
    let mut scope = Scope::new(document, at);
    if template.place == Place::Top {
        let rank = |keyword: &str| ORDER.iter().position(|known| keyword.starts_with(known));
        let earlier = outline.declarations().filter(|&row| rank(rows[row].keyword) <= rank(template.text));
        let before = earlier.max_by_key(|&row| rank(rows[row].keyword));
        let text = template.filled(&scope).ok_or_else(unfit)?;
        let alike = before.is_some_and(|row| text.starts_with(rows[row].keyword) && !rows[row].is_flow());
        let gap = if alike || outline.lines.is_empty() { "" } else { "\n" };
        let after = before.map(|row| rows[row].next - 1);
        let first = after.map_or(rows.len(), |row| row + 1);
        let patched = patch::apply(document, vec![patch::after(outline, file, after, &format!("{gap}{text}"))]);
        return finish(document, patched, (file, first), text.lines().filter(|line| !line.is_empty()).count(), None);
    }
    let row = at.ok_or_else(unfit)?.1;
    let (root, after) = (outline.root(row), position(outline, row, template.place).ok_or_else(unfit)?);
    let fresh = |row: usize| if outline.scenario(row) == root { NEW } else { NEW_INNER };
    let (mut patches, mut lead) = (vec![], String::new());
    if template.place == Place::Extension {
        let step = head(outline, row);
        let number = rows[step].number.as_ref().map_or(fresh(step), |number| &number.text);
        if rows[step].number.is_none() {
            patches.push((Span { end: rows[step].span.start, ..rows[step].span }, format!("{number}. ")));
        }
        scope.extensions = vec![format!("{number}{}", numbering::free_letter(outline, root, number))];
        lead.extend(extensions(outline, root).is_empty().then_some('\n'));
    } else if template.numbered {
        let holder = match &rows[after] {
            last if last.opens() || last.divides => Some(after),
            last if last.keyword == "end" => last.parent.and_then(|block| rows[block].parent),
            last => last.parent,
        };
        let statements = || {
            holder.into_iter().flat_map(|holder| outline.children(holder)).filter(|&other| rows[other].is_statement())
        };
        let starts = holder == Some(root) && rows[root].keyword == "use" && statements().next().is_none();
        if starts || statements().any(|other| rows[other].number.is_some()) {
            lead = format!("{}. ", fresh(after));
        }
    }
    let text = lead + &template.filled(&scope).ok_or_else(unfit)?;
    patches.push(patch::after(outline, file, Some(after), &text));
    let flow = (text.contains(NEW) || text.contains(NEW_INNER)).then_some(root);
    finish(document, patch::apply(document, patches), (file, after + 1), text.trim_start().lines().count(), flow)
}

/// Renumbers a flow and indents the `placed` rows from `at` on.
fn finish(before: &Document, after: Document, at: At, placed: usize, flow: Option<usize>) -> Result<Edited, String> {
    let (file, row) = at;
    if before.errors.is_empty()
        && let Some(error) = after.errors.first()
    {
        return Err(format!("that would break the model: {}", error.message()));
    }
    let exists = |row: &usize| after.files.get(file as usize).is_some_and(|file| *row < file.roles.len());
    let focus = Some(row).filter(exists).map(|row| (file, row));
    let after = match flow.filter(exists) {
        Some(flow) => renumber(&after, file, flow),
        None => after,
    };
    Ok(Edited { document: patch::settle(before, after, file, row..row + placed), focus, notice: None })
}

/// The rows that move with `row`, and those that they change places with.
pub fn neighbours(outline: &SourceRows, row: usize, down: bool) -> Option<(Range<usize>, Range<usize>)> {
    let (rows, this) = (&outline.rows, &outline.rows[row]);
    if !this.is_statement() {
        let alike = |&other: &usize| rows[other].parent == this.parent && rows[other].keyword == this.keyword;
        let other = if down { (this.next..rows.len()).find(alike) } else { (0..row).rfind(alike) };
        let fixed = this.is_detail() || matches!(this.keyword, "end" | "else" | "include");
        return other.filter(|_| !fixed).map(|other| (outline.extent(row), outline.extent(other)));
    }
    let moved = unit(outline, row);
    let next = if down { moved.end } else { row.checked_sub(1)? };
    let other = rows.get(next)?;
    let closes_flow = other.keyword == "end" && other.parent == Some(outline.root(row));
    let passed = match other.keyword {
        _ if other.parent.is_none() || other.is_field() || closes_flow => return None,
        "extension" => return None,
        "vary" if down => next..(next + 2).min(other.next),
        "variant" if !down && rows[next - 1].keyword == "vary" => next - 1..row,
        _ if other.opens() || other.divides || trails(this) && this.number.is_none() => next..next + 1,
        _ if down => unit(outline, next),
        _ => head(outline, next)..row,
    };
    Some((moved, passed))
}

/// A statement moves past the next one, and into and out of blocks. Anything else moves past the next of its kind.
pub fn shift(document: &Document, outline: &SourceRows, (file, row): At, down: bool) -> Result<Edited, String> {
    let (moved, passed) = neighbours(outline, row, down).ok_or("it can move no further")?;
    let lines = |rows: &Range<usize>| {
        let (first, last) = (outline.rows[rows.start].line, outline.rows[rows.end - 1].line);
        let is_comment = |line: &&crate::syntax::Line| line.code.range().is_empty() && line.comment.is_some();
        let above = outline.lines[..first].iter().rev().take_while(is_comment).count();
        let span = outline.lines[first - above].span.to(outline.lines[last].span);
        Span { end: span.end - outline.line_break(last).len() as u32, ..span }
    };
    let (one, other) = (lines(&moved), lines(&passed));
    let swapped = patch::apply(document, vec![(one, outline.slice(other).into()), (other, outline.slice(one).into())]);
    let now = if down { passed.end - moved.len() } else { passed.start };
    let root = outline.root(row);
    let numbered = root != row && moved.clone().any(|row| outline.rows[row].number.is_some());
    finish(document, swapped, (file, now), moved.len(), numbered.then_some(root))
}

/// A statement takes its extensions with it, and a `goto` to it goes to the next number instead.
pub fn delete(document: &Document, outline: &SourceRows, (file, row): At) -> Result<Edited, String> {
    let (rows, root) = (&outline.rows, outline.root(row));
    if rows[row].keyword == "end" && rows[row].parent.is_some_and(|block| rows[block].next == row + 1) {
        return Err("an `end` goes with its block: delete the block's first line".into());
    }
    let mut gone: BTreeSet<usize> = outline.extent(row).collect();
    gone.extend(unit(outline, row).filter(|&other| rows[row].keyword == "step" && rows[other].is_detail()));
    let numbers = numbering::numbers(outline, root);
    let (mut patches, mut orphans, mut redirected) = (vec![], vec![], BTreeSet::new());
    let applies = |extension: usize| members(outline, &numbers, &extension_name(outline, extension).0);
    while let Some(orphan) = extensions(outline, root).into_iter().find(|other| {
        !gone.contains(other)
            && !applies(*other).is_empty()
            && applies(*other).iter().all(|member| gone.contains(member))
    }) {
        gone.extend(outline.extent(orphan));
        orphans.push(outline.value(orphan, "name"));
    }
    for jump in outline.extent(root).filter(|jump| !gone.contains(jump)) {
        let target = numbering::target(outline, jump);
        let lost = numbers.iter().find(|(to, number)| gone.contains(to) && target.as_deref() == Some(number));
        if let Some(&(lost, number)) = lost {
            let follows =
                |to: usize| to > lost && !gone.contains(&to) && outline.scenario(to) == outline.scenario(lost);
            let next = numbers.iter().find(|(to, _)| follows(*to));
            patches.push((rows[jump].span, next.map_or("return".into(), |(_, number)| format!("goto {number}"))));
            let now = if next.is_some() { "goes to the next numbered step" } else { "returns" };
            redirected.insert(format!("What went to {number} now {now}."));
        }
    }
    patches.extend(gone.iter().map(|&row| patch::without(outline, row)));
    let inside = outline.lines[rows[row].line..rows[rows[row].next - 1].line].iter();
    let blank = inside.filter(|line| line.code.range().is_empty() && line.comment.is_none());
    patches.extend(blank.map(|line| (line.span, String::new())));
    let flow = (root != row && numbers.iter().any(|(row, _)| gone.contains(row))).then_some(root);
    let before = row.saturating_sub(1 + gone.range(..row).count());
    let edited = finish(document, patch::apply(document, patches), (file, before), 0, flow)?;
    let orphans = (!orphans.is_empty()).then(|| format!("Extension {} went with it.", list(orphans, "and")));
    let notice =
        Some(orphans.into_iter().chain(redirected).collect::<Vec<_>>().join(" ")).filter(|text| !text.is_empty());
    Ok(Edited { notice, focus: edited.focus.filter(|_| root != row), ..edited })
}
