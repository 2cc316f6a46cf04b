//! Tables in aligned columns. Only the rows and columns in sight are ever read.

use std::ops::Range;

use ratatui::style::Style;

use super::text::{Lines, Styled, message, plain, styled};
use crate::table::{Column, Table};
use crate::tui::theme::Theme;
use crate::work::count;

const GAP: usize = 2;

/// The name and then the values, all equally wide: text to the left, numbers to the right.
pub fn column_cells(column: &Column, rows: Range<usize>, digits: usize, widest: usize) -> Vec<Styled> {
    let values = rows.map(|row| plain(&column.display(row, digits)));
    let cells: Vec<_> = std::iter::once(styled(&column.name, Style::new().bold())).chain(values).collect();
    let width = cells.iter().map(Styled::width).max().unwrap_or(0).min(widest);
    let align = |cell: Styled| match column.is_text() {
        true => cell.padded(width),
        false => Styled::default().spread(plain(" "), cell.clipped(width), width),
    };
    cells.into_iter().map(align).collect()
}

/// As many of the columns as fit, and the first in any case.
pub fn fitting(columns: impl Iterator<Item = Vec<Styled>>, width: usize) -> Vec<Vec<Styled>> {
    let mut used = 0;
    let fits = |cells: &Vec<Styled>| {
        let is_first = used == 0;
        used += cells[0].width() + GAP;
        is_first || used <= width + GAP
    };
    columns.take_while(fits).collect()
}

pub fn joined(columns: Vec<Vec<Styled>>) -> Lines {
    let mut columns = columns.into_iter();
    let first = columns.next().unwrap_or_default();
    let join = |rows: Vec<Styled>, cells: Vec<Styled>| {
        rows.into_iter().zip(cells).map(|(row, cell)| row.and(&" ".repeat(GAP), Style::new()).then(cell)).collect()
    };
    columns.fold(first, join).into_iter().map(Styled::line).collect()
}

/// The first rows, and a line on what is left out.
pub fn summary(table: &Table, most_rows: usize, theme: &Theme, width: usize) -> Lines {
    let rows = if table.rows() <= most_rows + 1 { table.rows() } else { most_rows };
    let columns = fitting(table.columns().iter().map(|column| column_cells(column, 0..rows, 4, width * 2 / 3)), width);
    let left_out = [(table.rows() - rows, "more row"), (table.columns().len() - columns.len(), "more column")];
    let left_out: Vec<_> = left_out.into_iter().filter(|&(n, _)| n > 0).map(|(n, noun)| count(n, noun)).collect();
    let mut lines = joined(columns);
    if !left_out.is_empty() {
        lines.push(message(&format!("… {}", left_out.join(", ")), theme.faint, theme).line());
    }
    lines
}
