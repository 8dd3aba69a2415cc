//! Borderless tables for a terminal.

use std::io;

use comfy_table::{ColumnConstraint, ContentArrangement, Table, Width};

/// The blanks between two columns.
const GAP: u16 = 2;
/// The limits within which wrapped text stays readable.
const NARROWEST: u16 = 60;
const WIDEST: u16 = 120;
/// A cell of this length holds an interval such as `10.21 to 10.52`.
const LONGEST_UNWRAPPED_CELL: usize = 14;
/// The width in a file or a pipe.
const DEFAULT_WIDTH: u16 = 110;

/// Columns are wrapped to fit the terminal. A header of empty names is left out.
pub fn table<const N: usize>(header: [&str; N], rows: impl Iterator<Item = [String; N]>) -> String {
    grid(&header.map(str::to_owned), rows.map(Vec::from).collect())
}

/// The same, for a number of columns that is known only at run time.
pub fn grid(header: &[String], rows: Vec<Vec<String>>) -> String {
    grid_of_width(header, rows, width())
}

fn grid_of_width(header: &[String], rows: Vec<Vec<String>>, width: u16) -> String {
    let beside_first = least_width_beside_first(header, &rows);
    let mut table = Table::new();
    if header.iter().any(|name| !name.is_empty()) {
        table.set_header(header);
    }
    table
        .load_style(comfy_table::presets::NOTHING)
        .add_rows(rows)
        .set_content_arrangement(ContentArrangement::Dynamic)
        .set_width(width);
    for column in table.column_iter_mut() {
        column.set_padding((0, GAP));
    }
    // The first column holds names, which people copy and search for, so it is the last to be wrapped.
    if header.len() > 1
        && let Some(&longest_name) = table.column_max_content_widths().first()
        && let Some(first) = table.column_mut(0)
    {
        let room = width
            .saturating_sub(beside_first)
            .clamp(width / 3, width * 2 / 3);
        let fixed = longest_name.saturating_add(GAP).min(room);
        first.set_constraint(ColumnConstraint::Absolute(Width::Fixed(fixed)));
    }
    table.trim_fmt() + "\n"
}

/// What the other columns need so that no word or short phrase of theirs is split.
fn least_width_beside_first(header: &[String], rows: &[Vec<String>]) -> u16 {
    let mut width = 0;
    for (column, name) in header.iter().enumerate().skip(1) {
        let cells = rows.iter().filter_map(|row| row.get(column)).chain([name]);
        let longest = cells.map(|cell| cell.chars().count()).max().unwrap_or(0);
        width += longest.min(LONGEST_UNWRAPPED_CELL) + usize::from(GAP);
    }
    u16::try_from(width).unwrap_or(u16::MAX)
}

/// The width to wrap text to.
pub fn width() -> u16 {
    match rustix::termios::tcgetwinsize(io::stdout()) {
        Ok(size) if size.ws_col > 0 => size.ws_col.clamp(NARROWEST, WIDEST),
        _ => DEFAULT_WIDTH,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_name_is_wrapped_before_the_figures_beside_it() {
        let name = "FACTOR=value ".repeat(12);
        let row = [&name, "1.35x", "1.21 to 1.52", "faster"].map(str::to_owned);
        let header = ["Variant", "Speedup", "95% interval", "Verdict"];
        let text = grid_of_width(&header.map(str::to_owned), vec![row.into()], NARROWEST);
        assert!(text.contains("1.35x    1.21 to 1.52  faster"), "{text}");
    }
}
