//! A product line as an orthogonal variability model, after Pohl, Böckle and van der Linden.
//!
//! Each variation point and variant has a row of its own, so that a rule is a bracket that crosses no label.

use super::canvas::{Align, Canvas, Point, Rect};
use super::page::{Key, MARGIN, Page, WIDTH};
use super::palette::{BLUE, BORDER, GRID, INK, LINE, MUTED, RED, WHITE, tint};
use super::text::{BODY, LABEL, SMALL, Style, Text};
use super::{Picture, PlotError};

const NAME_WIDTH: f64 = 190.0;
const REMARK_WIDTH: f64 = 330.0;
/// Where the triangles' middles and the variants' left edges lie.
const POINTS: f64 = MARGIN + 58.0;
const VARIANTS: f64 = POINTS + 110.0;
const LANE: f64 = 14.0;
/// The room of one rule's end at the side of a box.
const PORT: f64 = 8.0;

#[derive(Clone, Debug, Default)]
pub struct Variability {
    pub title: String,
    pub subtitle: String,
    /// Each variation point, and after it its variants.
    pub rows: Vec<VariabilityRow>,
    pub rules: Vec<VariabilityRule>,
}

#[derive(Clone, Debug)]
pub struct VariabilityRow {
    pub name: String,
    pub kind: RowKind,
    /// Said at the end of the row. It may be empty.
    pub remark: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RowKind {
    /// A variation point, of whose variants a product takes so many.
    Point {
        least: usize,
        most: usize,
    },
    Optional,
    Mandatory,
    Dead,
}

impl RowKind {
    fn is_point(self) -> bool {
        matches!(self, RowKind::Point { .. })
    }
}

/// Between two rows.
#[derive(Clone, Copy, Debug)]
pub struct VariabilityRule {
    pub from: usize,
    pub to: usize,
    pub excludes: bool,
}

/// A row as it is drawn. Rules end at `right`, around `middle`.
struct Placed {
    name: Text,
    remark: Text,
    middle: f64,
    height: f64,
    right: f64,
}

/// Where one end of a rule meets its row. A row's ports are sorted by these fields, so that its brackets nest.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Port {
    leads_down: bool,
    /// The rule's lane, negated if it leads down: the outermost brackets end nearest to the middle of the row.
    nesting: isize,
    rule: usize,
    is_target: bool,
}

/// The two ends of a rule's bracket.
#[derive(Clone, Copy, Default)]
struct Ends {
    from: Point,
    to: Point,
}

pub fn variability(data: &Variability) -> Result<Picture, PlotError> {
    let rules: Vec<_> = data.rules.iter().filter(|rule| rule.from.max(rule.to) < data.rows.len()).collect();
    let lanes = lanes(&rules);
    let names: Vec<_> = data.rows.iter().map(|row| style(row.kind).wrap(&row.name, NAME_WIDTH, 2)).collect();
    let boxes = VARIANTS + names.iter().map(|name| name.width).fold(70.0, f64::max) + 44.0;
    let remarks = boxes + 44.0 + LANE * lanes.iter().max().map_or(0.0, |&last| last as f64 + 1.0);
    let mut page = Page::with_width(&data.title, &data.subtitle, WIDTH.max(remarks + REMARK_WIDTH + MARGIN));
    if data.rows.is_empty() {
        return page.empty();
    }
    page.legend([
        (Key::Dashed(LINE), "a product may have it"),
        (Key::Line(INK), "every product has it"),
        (Key::Dashed(BLUE), "requires"),
        (Key::Dashed(RED), "excludes"),
    ]);

    let ports = ports(data.rows.len(), &rules, &lanes);
    let mut placed = Vec::new();
    for ((row, name), ports) in data.rows.iter().zip(names).zip(&ports) {
        let remark = LABEL.coloured(MUTED).wrap(&row.remark, REMARK_WIDTH, 3);
        let is_point = row.kind.is_point();
        let least = if is_point { 44.0 } else { name.height + 10.0 };
        let height = least.max(remark.height).max(PORT * (ports.len() + 1) as f64);
        let right = if is_point { POINTS + 38.0 + name.width } else { boxes };
        if is_point && !placed.is_empty() {
            page.y += 16.0;
        }
        placed.push(Placed { name, remark, middle: page.y + height / 2.0, height, right });
        page.y += height + if is_point { 20.0 } else { 8.0 };
    }

    let starts: Vec<_> = (0..data.rows.len()).filter(|&row| data.rows[row].kind.is_point()).collect();
    for (index, &start) in starts.iter().enumerate() {
        let end = starts.get(index + 1).copied().unwrap_or(placed.len());
        point(&mut page.canvas, &data.rows[start..end], &placed[start..end]);
    }
    for row in &placed {
        page.canvas.text_beside(&row.remark, (remarks, row.middle), Align::Left);
    }
    let ends = ends(rules.len(), &placed, &ports);
    for ((rule, ends), lane) in rules.iter().zip(ends).zip(lanes) {
        bracket(&mut page.canvas, ends, boxes + 30.0 + LANE * lane as f64, rule.excludes);
    }
    page.footnote(
        "A triangle is a variation point. The range at its arc says how many of its variants a product takes.",
    );
    page.finish()
}

/// The ports of each row, from top to bottom.
fn ports(rows: usize, rules: &[&VariabilityRule], lanes: &[usize]) -> Vec<Vec<Port>> {
    let mut ports = vec![Vec::new(); rows];
    for (index, rule) in rules.iter().enumerate() {
        let lane = lanes[index] as isize;
        let port = |leads_down, is_target| Port {
            leads_down,
            nesting: if leads_down { -lane } else { lane },
            rule: index,
            is_target,
        };
        ports[rule.from].push(port(rule.to >= rule.from, false));
        ports[rule.to].push(port(rule.from >= rule.to, true));
    }
    for of_row in &mut ports {
        of_row.sort_unstable();
    }
    ports
}

/// The ends of each rule, with each row's ports spread around its middle.
fn ends(rules: usize, placed: &[Placed], ports: &[Vec<Port>]) -> Vec<Ends> {
    let mut ends = vec![Ends::default(); rules];
    for (row, ports) in placed.iter().zip(ports) {
        for (place, port) in ports.iter().enumerate() {
            let at = (row.right, row.middle + PORT * (place as f64 - (ports.len() - 1) as f64 / 2.0));
            if port.is_target {
                ends[port.rule].to = at;
            } else {
                ends[port.rule].from = at;
            }
        }
    }
    ends
}

fn style(kind: RowKind) -> Style {
    match kind {
        RowKind::Point { .. } => BODY.bold(),
        RowKind::Dead => BODY.coloured(MUTED),
        _ => BODY,
    }
}

/// A lane for each rule, the short ones innermost.
fn lanes(rules: &[&VariabilityRule]) -> Vec<usize> {
    let span = |index: usize| (rules[index].from.min(rules[index].to), rules[index].from.max(rules[index].to));
    let mut order: Vec<usize> = (0..rules.len()).collect();
    order.sort_by_key(|&index| span(index).1 - span(index).0);
    let mut lanes = vec![0; rules.len()];
    // For each lane, the spans of rows that its rules take.
    let mut held: Vec<Vec<(usize, usize)>> = Vec::new();
    for index in order {
        let (top, bottom) = span(index);
        let free = held.iter().position(|lane| lane.iter().all(|&(from, to)| to < top || bottom < from));
        lanes[index] = free.unwrap_or(held.len());
        held.resize(held.len().max(lanes[index] + 1), vec![]);
        held[lanes[index]].push((top, bottom));
    }
    lanes
}

/// A variation point, which is the first of the rows, and its variants.
fn point(canvas: &mut Canvas, rows: &[VariabilityRow], placed: &[Placed]) {
    let RowKind::Point { least, most } = rows[0].kind else { return };
    let head = &placed[0];
    let foot = (POINTS, head.middle + 20.0);
    let mut angles = Vec::new();
    for (row, at) in rows.iter().zip(placed).skip(1) {
        // Far variants hang from a common stem, or their lines would be one smear.
        let bend = (POINTS, foot.1.max(at.middle - 150.0));
        let frame = Rect::new((VARIANTS, at.middle - at.height / 2.0), at.right - VARIANTS, at.height);
        match row.kind {
            RowKind::Mandatory => canvas.path(vec![bend, (VARIANTS, at.middle)], INK, 1.6),
            _ => canvas.dashed(bend, (VARIANTS, at.middle), LINE, 1.3),
        }
        canvas.path(vec![foot, bend], LINE, 1.3);
        angles.push((at.middle - foot.1).atan2(if bend == foot { VARIANTS - POINTS } else { 0.0 }));
        let (fill, border) = if row.kind == RowKind::Dead { (GRID, BORDER) } else { (tint(BLUE, 0.08), LINE) };
        canvas.outlined(frame.rounded(2.0), fill, border, 1.0);
        let corner = vec![(frame.left, frame.top), (frame.left + 23.0, frame.top), (frame.left, frame.top + 23.0)];
        canvas.polygon(corner, if row.kind == RowKind::Dead { LINE } else { BLUE });
        canvas.text(&SMALL.coloured(WHITE).bold().line("V"), (frame.left + 2.5, frame.top + 0.5), Align::Left);
        canvas.text_beside(&at.name, (frame.left + 30.0, at.middle), Align::Left);
    }
    if let Some(first) = angles.first()
        && let Some(last) = angles.last()
    {
        let angle = |step: i32| first - 0.15 + (last - first + 0.3) * f64::from(step) / 12.0;
        let arc = (0..=12).map(|step| (foot.0 + 38.0 * angle(step).cos(), foot.1 + 38.0 * angle(step).sin()));
        canvas.path(arc.collect(), INK, 1.2);
    }
    canvas.text(&LABEL.line(&format!("[{least}..{most}]")), (foot.0 - 8.0, foot.1 + 14.0), Align::Right);
    let triangle = vec![(POINTS, head.middle - 22.0), (POINTS + 27.0, foot.1), (POINTS - 27.0, foot.1)];
    canvas.outlined(triangle, tint(BLUE, 0.18), INK, 1.3);
    canvas.text(&SMALL.coloured(INK).bold().line("VP"), (POINTS, head.middle + 2.0), Align::Centre);
    canvas.text_beside(&head.name, (POINTS + 32.0, head.middle), Align::Left);
}

/// `requires` points at what is required, and `excludes` both ways.
fn bracket(canvas: &mut Canvas, Ends { from, to }: Ends, lane: f64, excludes: bool) {
    let colour = if excludes { RED } else { BLUE };
    for corners in [from, (lane, from.1), (lane, to.1), to].windows(2) {
        canvas.dashed(corners[0], corners[1], colour, 1.4);
    }
    canvas.arrowhead(to, (-1.0, 0.0), 7.0, colour);
    if excludes {
        canvas.arrowhead(from, (-1.0, 0.0), 7.0, colour);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_name_is_drawn_whole_and_apart() {
        let kinds = [RowKind::Point { least: 0, most: 120 }, RowKind::Mandatory, RowKind::Dead, RowKind::Optional];
        let row = |n: usize| VariabilityRow {
            name: format!("<name_{n}&>"),
            kind: kinds[if n < 8 { n % 4 } else { 3 }],
            remark: "requires something else, ".repeat(n % 9),
        };
        let rules = (0..40).map(|n| VariabilityRule { from: n % 3, to: n * 7 % 30, excludes: n % 2 == 0 }).collect();
        let data = Variability { rows: (0..30).map(row).collect(), rules, ..Variability::default() };
        let texts = crate::plot::tests::check(variability(&data));
        assert!(data.rows.iter().all(|row| texts.contains(&row.name)), "{texts:?}");
    }
}
