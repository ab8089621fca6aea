//! Lays a table out for a terminal: text wraps, and numbers never do.

use comfy_table::{CellAlignment, ColumnConstraint, ContentArrangement, LineStyle, TableStyle};

use crate::report::Table;

pub(super) fn lay_out(table: &Table, width: usize) -> String {
    let mut out = comfy_table::Table::new();
    out.load_style(TableStyle::new().header_separator(LineStyle::none().fill('─')));
    out.set_content_arrangement(ContentArrangement::Dynamic).set_width(width as u16);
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
