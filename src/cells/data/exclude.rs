//! Points that are left out, each with its reason.
//!
//! A point is named by the values in its row, so sorting the file or adding to it cannot move an exclusion to another.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;

use super::excluded::{REASON, VALUE};
use crate::table::{Column, Table, Values};
use crate::work::{Diagnostic, Result, listed};

/// Numbers the excluded rows by their entry, on their way through the cell.
pub const ENTRY: &str = "excluded entry";

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Exclusion {
    /// The row's values by column, as many as tell it from the others.
    row: IndexMap<String, Held>,
    /// The one column whose value is left out; by default the whole row is.
    column: Option<String>,
    reason: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected a number, or text in quotes")]
enum Held {
    Number(f64),
    /// Empty where the value is missing.
    Text(String),
}

impl Held {
    fn is_in(&self, column: &Column, row: usize) -> bool {
        match (self, &column.values) {
            (Held::Number(number), Values::Numbers(numbers)) => numbers[row] == *number,
            (Held::Number(number), _) => column.label(row).is_some_and(|label| label.parse() == Ok(*number)),
            (Held::Text(text), _) => column.label(row).unwrap_or_default() == *text || column.display(row, 15) == *text,
        }
    }
}

impl Exclusion {
    fn described(&self) -> String {
        listed(self.row.iter().map(|(name, value)| match value {
            Held::Number(number) => format!("{name} = {number}"),
            Held::Text(text) => format!("{name} = \"{text}\""),
        }))
    }

    /// The rows with its values, which must be alike in all their others too.
    fn rows(&self, table: &Table) -> Result<Vec<usize>> {
        let mut rows: Vec<usize> = (0..table.rows()).collect();
        for (name, value) in &self.row {
            let column = column_for_exclude(table, name)?;
            rows.retain(|&row| value.is_in(column, row));
        }
        let differ = |row: &&usize| table.columns().iter().any(|column| column.label(**row) != column.label(rows[0]));
        let Some(&other) = rows.iter().find(differ) else { return Ok(rows) };
        let fault = Diagnostic::new(format!("`exclude` fits several rows that differ: {}", self.described()));
        let places = format!("see {} and {}", table.place(rows[0]), table.place(other));
        Err(fault.hint(format!("{places}; name more columns in `row`")).into())
    }
}

fn column_for_exclude<'a>(table: &'a Table, name: &str) -> Result<&'a Column> {
    table.find(name).ok_or_else(|| {
        let fault = Diagnostic::new(format!("`exclude` names `{name}`, which is not a column before `derive`"));
        fault.suggest(name, table.names()).hint(format!("the columns are {}", listed(table.names()))).into()
    })
}

/// A table, parted by `exclude`.
pub struct Parted {
    pub kept: Table,
    /// Where each kept row was.
    pub rows: Vec<usize>,
    /// The columns in which single values are now missing.
    pub blanked: Vec<String>,
    /// With the columns [`VALUE`], [`REASON`] and [`ENTRY`].
    pub excluded: Table,
}

/// What an entry of `exclude` leaves out.
struct Taken<'a> {
    row: usize,
    /// `None` for the whole row.
    column: Option<&'a str>,
    entry: usize,
}

/// `None` if no entry finds a row. Of several rows that are alike, each entry takes one.
pub fn part(table: &Table, exclusions: &[Exclusion], warnings: &mut Vec<String>) -> Result<Option<Parted>> {
    let mut taken: Vec<Taken> = Vec::new();
    for (entry, exclusion) in exclusions.iter().enumerate() {
        let column = exclusion.column.as_ref().map(|name| column_for_exclude(table, name)).transpose()?;
        let column = column.map(|column| column.name.as_str());
        let is_free = |&row: &usize| taken.iter().all(|t| t.row != row || (t.column.is_some() && t.column != column));
        match exclusion.rows(table)?.into_iter().find(is_free) {
            Some(row) => taken.push(Taken { row, column, entry }),
            None => {
                warnings.push(format!("`exclude` finds no row with {}, so it leaves none out", exclusion.described()))
            }
        }
    }
    if taken.is_empty() {
        return Ok(None);
    }
    let mut excluded = table.filtered(&taken.iter().map(|taken| taken.row).collect::<Vec<_>>());
    excluded.set(Column::of_text(VALUE, taken.iter().map(|taken| taken.column.unwrap_or_default())));
    excluded.set(Column::of_text(REASON, taken.iter().map(|taken| &exclusions[taken.entry].reason)));
    excluded.set(Column::of_numbers(ENTRY, taken.iter().map(|taken| taken.entry as f64)));

    let all_but = |column: Option<&str>| {
        let mut rows: Vec<_> = (0..table.rows()).map(Some).collect();
        taken.iter().filter(|taken| taken.column == column).for_each(|taken| rows[taken.row] = None);
        rows.into_iter()
    };
    let (mut kept, mut blanked) = (table.clone(), Vec::new());
    for column in table.columns().iter().filter(|column| taken.iter().any(|taken| taken.column == Some(&column.name))) {
        let picks: Vec<_> = all_but(Some(&column.name)).map(|row| row.unwrap_or(table.rows())).collect();
        let parts = [column.clone(), Column::of_numbers(&column.name, [f64::NAN])].map(|part| Table::new([part]));
        let Column { values, censoring, .. } = Table::stack(&parts)?.take(&picks).columns()[0].clone();
        kept.set(Column { values, censoring, ..column.clone() });
        blanked.push(column.name.clone());
    }
    let rows: Vec<_> = all_but(None).flatten().collect();
    Ok(Some(Parted { kept: kept.filtered(&rows), rows, blanked, excluded }))
}
