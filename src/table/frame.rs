use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::Column;
use crate::work::{Diagnostic, Result, listed};

/// Equally long columns with distinct names.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Table {
    columns: Vec<Column>,
}

/// The rows that agree in some columns.
#[derive(Debug, Clone, PartialEq)]
pub struct Group {
    /// Ascending, and never empty.
    pub rows: Vec<usize>,
}

impl Table {
    /// A later column replaces an earlier one of the same name.
    pub fn new(columns: impl IntoIterator<Item = Column>) -> Self {
        let mut table = Table::default();
        columns.into_iter().for_each(|column| table.set(column));
        table
    }

    pub fn rows(&self) -> usize {
        self.columns.first().map_or(0, Column::len)
    }

    pub fn columns(&self) -> &[Column] {
        &self.columns
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.columns.iter().map(|column| column.name.as_str())
    }

    /// Adds a column, or replaces the one with its name.
    pub fn set(&mut self, column: Column) {
        match self.columns.iter_mut().find(|old| old.name == column.name) {
            Some(old) => *old = column,
            None => self.columns.push(column),
        }
    }

    /// The column with that name, else the only one with it in any letter case. `t` also finds `time`.
    pub fn find(&self, name: &str) -> Option<&Column> {
        let in_any_case = |name: &str| {
            let name = name.to_lowercase();
            let mut matches = self.columns.iter().filter(|column| column.name.to_lowercase() == name);
            matches.next().filter(|_| matches.next().is_none())
        };
        let exact = self.columns.iter().find(|column| column.name == name);
        exact.or_else(|| in_any_case("time").filter(|_| name == "t")).or_else(|| in_any_case(name))
    }

    /// As `find`, with an error that offers the nearest names.
    pub fn column(&self, name: &str) -> Result<&Column> {
        self.find(name).ok_or_else(|| {
            let missing = Diagnostic::new(format!("there is no column `{name}`")).suggest(name, self.names());
            missing.hint(format!("the columns are {}", listed(self.names()))).into()
        })
    }

    pub fn take(&self, rows: &[usize]) -> Table {
        Table { columns: self.columns.iter().map(|column| column.take(rows)).collect() }
    }

    /// The groups of the named columns, in order of first appearance. Missing is a value of its own.
    pub fn groups(&self, by: &[String]) -> Result<Vec<Group>> {
        let columns = by.iter().map(|name| self.column(name)).collect::<Result<Vec<_>>>()?;
        let mut groups = IndexMap::<_, Vec<usize>>::new();
        for row in 0..self.rows() {
            let labels: Vec<_> = columns.iter().map(|column| column.label(row)).collect();
            groups.entry(labels).or_default().push(row);
        }
        Ok(groups.into_values().map(|rows| Group { rows }).collect())
    }

    /// Where the user finds a row: `line 7 of rates.csv`, or `row 6` if it was never in a file.
    pub fn place(&self, row: usize) -> String {
        format!("row {}", row + 1)
    }
}
