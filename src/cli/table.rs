//! Lays a table out for a terminal: text wraps, and numbers never do.

use comfy_table::{CellAlignment, ColumnConstraint, ContentArrangement, LineStyle, TableStyle};

use unicode_width::UnicodeWidthStr;

use crate::report::Table;

/// Text is wrapped no narrower than this.
const NARROWEST: usize = 16;

/// Figures with intervals can leave text no room. Such a table is better wider than the terminal.
fn least_width(table: &Table) -> usize {
    let needed = |index: usize| {
        let widest = table.rows.iter().map(|row| row[index].text.width()).max().unwrap_or(0);
        2 + if table.columns[index].numeric { widest } else { widest.min(NARROWEST) }
    };
    (0..table.columns.len()).map(needed).sum::<usize>().saturating_sub(2)
}

pub(super) fn lay_out(table: &Table, width: usize) -> String {
    let mut out = comfy_table::Table::new();
    out.load_style(TableStyle::new().header_separator(LineStyle::none().fill('─')));
    out.set_content_arrangement(ContentArrangement::Dynamic).set_width(width.max(least_width(table)) as u16);
    out.set_header(table.columns.iter().map(|column| &column.name));
    for (index, row) in table.rows.iter().enumerate() {
        // A first cell that repeats the one above heads a group, and is said once.
        let repeats =
            index > 0 && !table.columns[0].numeric && table.grouped && table.rows[index - 1][0].text == row[0].text;
        out.add_row(
            row.iter().enumerate().map(|(column, cell)| if repeats && column == 0 { "" } else { cell.text.as_str() }),
        );
    }
    for (index, (laid, column)) in out.column_iter_mut().zip(&table.columns).enumerate() {
        laid.set_padding((if index == 0 { 0 } else { 2 }, 0));
        if column.numeric {
            laid.set_cell_alignment(CellAlignment::Right);
            if column.name.len() <= 14 {
                laid.set_constraint(ColumnConstraint::ContentWidth);
            }
        }
    }
    out.trim_fmt()
}
