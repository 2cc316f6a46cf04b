//! Totals and closing words below the data.

use super::Reading;
use crate::table::{Column, Table, Values, notation};

/// Footers longer than this are left for the user to see.
const LONGEST: usize = 8;

pub fn remove(reading: &mut Reading) {
    let table = &reading.table;
    let Some((labels, others)) =
        table.columns.split_first().filter(|(first, others)| first.is_text() && !others.is_empty())
    else {
        return;
    };
    let is_word = |row: usize| labels.label(row).is_some_and(|label| notation::measurement(&label).is_none());
    let rows = table.rows();
    let is_footer = |data: usize| {
        let are_numbers_above = || !(0..data).any(is_word);
        (data..rows).all(|row| {
            let is_bare = others.iter().all(|column| column.is_missing(row));
            is_word(row) && if is_bare { are_numbers_above() } else { summarises(table, data, row) }
        })
    };
    if let Some(data) = (rows.saturating_sub(LONGEST).max(2)..rows).find(|&data| is_footer(data)) {
        let (label, place) = (labels.display(data, 6), table.place(data));
        reading.warnings.push(format!("the footer that starts with `{label}` on {place} was passed over"));
        reading.table = table.filtered(&(0..data).collect::<Vec<_>>());
    }
}

/// Whether a row is labelled as the total or mean of the first `data` rows, and really is that.
fn summarises(table: &Table, data: usize, row: usize) -> bool {
    let label = table.columns[0].display(row, 6).to_lowercase();
    let is_mean = match label.trim_end_matches(':') {
        "total" | "totals" | "sum" | "grand total" => false,
        "mean" | "average" => true,
        _ => return false,
    };
    let agrees = |column: &Column| {
        let Values::Numbers(numbers) = &column.values else { return false };
        let present = || numbers[..data].iter().filter(|number| !number.is_nan());
        let summary = present().sum::<f64>() / if is_mean { present().count() as f64 } else { 1.0 };
        (numbers[row] - summary).abs() <= 0.005 * summary.abs()
    };
    table.columns[1..].iter().filter(|column| !column.is_missing(row)).all(agrees)
}
