//! Tables as CSV and JSON.

use std::borrow::Cow;
use std::io;

use serde_json::Value;

use super::{Censoring, Column, Table, Values};

impl Table {
    /// CSV that reads back exactly, and in which a spreadsheet finds no formula.
    pub fn write_csv(&self, out: &mut dyn io::Write) -> io::Result<()> {
        let mut csv = csv::WriterBuilder::new().comment(Some(b'#')).from_writer(out);
        csv.write_record(self.names().map(|name| guarded(name).into_owned()))?;
        for row in 0..self.rows() {
            // Readers skip an empty row.
            let is_empty = self.columns.iter().all(|column| column.is_missing(row));
            for column in &self.columns {
                let text = if is_empty { "NA".into() } else { column.written(row) };
                csv.write_field(if column.is_text() { guarded(&text) } else { Cow::Borrowed(&*text) }.as_bytes())?;
            }
            csv.write_record(None::<&[u8]>)?;
        }
        csv.flush()
    }

    /// An object of columns that stop at `most_rows`. What is missing or not finite is `null`, and a censored value
    /// is text: `"<0.05"`.
    pub fn to_json(&self, most_rows: usize) -> Value {
        let rows = self.rows().min(most_rows);
        let values = |column: &Column| (0..rows).map(|row| json_value(column, row)).collect();
        Value::Object(self.columns.iter().map(|column| (column.name.clone(), values(column))).collect())
    }
}

fn json_value(column: &Column, row: usize) -> Value {
    match &column.values {
        _ if column.is_missing(row) => Value::Null,
        Values::Flags(flags) => (flags[row] != 0.0).into(),
        Values::Numbers(numbers) if column.censoring_at(row) == Censoring::Exact => match numbers[row] {
            number if number.fract() == 0.0 && number.abs() < 1e15 => (number as i64).into(),
            number => number.into(),
        },
        _ => column.written(row).into(),
    }
}

/// A spreadsheet may start a cell after any of these, whatever separator the file has.
const CELL_ENDS: [char; 4] = [';', '\t', '\n', '\r'];

fn looks_like_formula(text: &str) -> bool {
    text.trim_start_matches(['\'', '"', ' ']).starts_with(['=', '+', '-', '@'])
}

/// Puts an apostrophe before what a spreadsheet would take for a formula.
fn guarded(text: &str) -> Cow<'_, str> {
    if !text.split(CELL_ENDS).any(looks_like_formula) {
        return text.into();
    }
    text.split_inclusive(CELL_ENDS).flat_map(|part| [if looks_like_formula(part) { "'" } else { "" }, part]).collect()
}

/// Undoes `guarded`.
pub(super) fn unguarded(text: &str) -> Cow<'_, str> {
    if !text.contains('\'') {
        return text.into();
    }
    let parts = text.split_inclusive(CELL_ENDS);
    parts.map(|part| part.strip_prefix('\'').filter(|rest| looks_like_formula(rest)).unwrap_or(part)).collect()
}
