//! What a data cell leaves out on purpose, as other cells and the workbench see it.

use serde::{Deserialize, Serialize};

use crate::plot::{Mark, NEUTRAL, Panel};
use crate::table::{Column, Table};

/// The name of the data cell's table of excluded rows.
pub const TABLE: &str = "excluded";
/// Its column of reasons.
pub const REASON: &str = "excluded because";
/// Its column that names the one value left out of a row; missing where the whole row is.
pub const VALUE: &str = "excluded value";

/// How a data cell's tables stand to its `exclude`.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Origins {
    /// The columns by which `exclude` can name a row: those before `derive`.
    pub names: Vec<String>,
    /// Those of them that the cell went on to change, as they were.
    pub originals: Table,
    /// For each excluded row, its place in `exclude`; `None` if a cell above excluded it.
    pub entries: Vec<Option<usize>>,
}

/// A data cell's rows after all its steps.
pub(super) struct Reshaped {
    pub table: Table,
    pub excluded: Table,
    pub origins: Origins,
    /// Before `exclude` and `where`.
    pub rows_before: usize,
}

impl Origins {
    /// The columns by which `exclude` can name a row of the cell's table.
    pub fn columns<'a>(&'a self, table: &'a Table) -> impl Iterator<Item = &'a Column> {
        let all = move || self.originals.columns().iter().chain(table.columns());
        self.names.iter().filter_map(move |name| all().find(|column| column.name == *name))
    }
}

/// For a verdict, with a space before it; empty if nothing is excluded.
pub fn sentence(excluded: &Table) -> String {
    match excluded.rows() {
        0 => String::new(),
        1 => " 1 point is excluded.".to_owned(),
        points => format!(" {points} points are excluded."),
    }
}

/// The rows of a table of excluded rows whose value in a column is left out.
pub fn rows(excluded: &Table, column: &str) -> Vec<usize> {
    let (only, column) = (excluded.find(VALUE), excluded.find(column).map(|column| column.name.as_str()));
    let is_left_out = |&row: &usize| only.and_then(|only| only.label(row)).is_none_or(|only| Some(&*only) == column);
    (0..excluded.rows()).filter(is_left_out).collect()
}

/// Those of [`rows`] that agree with other columns, each at a row of its own.
pub fn rows_like<'a>(excluded: &Table, column: &str, labels: impl Iterator<Item = (&'a Column, usize)>) -> Vec<usize> {
    let mut own = rows(excluded, column);
    for (key, at) in labels {
        own.retain(|&row| excluded.find(&key.name).is_some_and(|theirs| theirs.label(row) == key.label(at)));
    }
    own
}

/// The panel of two columns, with a hollow mark for each of these rows that has numbers in both.
pub fn marked(panel: Panel, excluded: &Table, rows: &[usize], [x, y]: [&str; 2]) -> Panel {
    let number = |name: &str, row: usize| excluded.find(name)?.label(row)?.parse().ok();
    let points: Vec<_> = rows.iter().filter_map(|&row| Some([number(x, row)?, number(y, row)?])).collect();
    if points.is_empty() { panel } else { panel.with(NEUTRAL, "excluded", Mark::Hollow(points)) }
}
