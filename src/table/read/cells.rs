//! The text of a column as numbers, flags or labels.

use std::sync::Arc;

use rayon::prelude::*;

use super::numerals::DecimalMark;
use super::records::{Origin, Separator};
use crate::table::write::unguarded;
use crate::table::{Censoring, Column, Lines, notation};
use crate::work::{Error, Result};

/// The cells of one column, each ended by a zero. What they mean is known only once all are seen.
#[derive(Clone, Default)]
pub struct Cells(String);

impl Cells {
    pub fn push(&mut self, cell: &str) {
        self.0.push_str(cell);
        self.0.push('\0');
    }

    pub fn are_empty(&self) -> bool {
        self.iter().all(str::is_empty)
    }

    pub fn as_labels(&self, name: String, lines: &Arc<Lines>) -> Column {
        let label = |cell| if notation::is_missing(cell) { "".into() } else { unguarded(cell) };
        Column { lines: Some(lines.clone()), verbatim: true, ..Column::of_text(name, self.iter().map(label)) }
    }

    pub fn iter(&self) -> impl Iterator<Item = &str> + Clone {
        let mut rest = self.0.as_str();
        // Cells are short, and a search that is set up for each costs more than they do.
        std::iter::from_fn(move || {
            let (cell, after) = rest.split_at(rest.bytes().position(|byte| byte == 0)?);
            rest = &after[1..];
            Some(cell)
        })
    }
}

/// Each column's own cells decide, and where they cannot, the other columns do.
pub fn decimal_marks(columns: &[Cells], origin: Origin, given: Option<&str>) -> Result<Vec<DecimalMark>> {
    let shown: Vec<_> = match given {
        Some(".") => vec![Some(DecimalMark::Point); columns.len()],
        Some(",") => vec![Some(DecimalMark::Comma); columns.len()],
        Some(other) => return Err(Error::new(format!("`decimal` is \".\" or \",\", not `{other}`"))),
        None if columns.iter().all(|cells| !cells.0.contains(',')) => vec![Some(DecimalMark::Point); columns.len()],
        None => columns.par_iter().map(|cells| DecimalMark::shown_by(cells.iter())).collect(),
    };
    let in_file = match DecimalMark::agreed(shown.iter().flatten().copied()) {
        // Beside commas as separators, `1,2` is more likely a list than a number.
        Some(DecimalMark::Comma) if origin.separator == Some(Separator::Byte(b',')) => DecimalMark::Unknown,
        decimal => decimal.unwrap_or(DecimalMark::Unknown),
    };
    let of_column = |shown: Option<DecimalMark>| match shown.unwrap_or(in_file) {
        DecimalMark::Comma if origin.separator.is_none() => DecimalMark::Either,
        decimal => decimal,
    };
    Ok(shown.into_iter().map(of_column).collect())
}

/// A warning about the first value whose mark could mean thousands or decimals, unless it is a plain decimal.
pub fn ambiguous_mark(cells: &Cells, decimal: DecimalMark, origin: Origin, lines: &Lines) -> Option<String> {
    let is_unproven =
        || DecimalMark::shown_by(cells.iter()).is_none() && origin.separator == Some(Separator::Byte(b';'));
    let mark = match decimal {
        DecimalMark::Comma => '.',
        DecimalMark::Point | DecimalMark::Unknown if cells.0.contains(',') => ',',
        DecimalMark::Point | DecimalMark::Unknown if is_unproven() => '.',
        _ => return None,
    };
    let mut cells = Some(cells).filter(|cells| cells.0.contains(mark))?.iter().enumerate();
    let (row, cell) = cells.find(|(_, cell)| cell.contains(mark) && DecimalMark::is_ambiguous(cell))?;
    let (place, number) = (Lines::place(Some(lines), row), decimal.parse(cell)?.0);
    Some(format!("`{cell}` on {place} was read as {number}; `decimal` says which mark is the decimal one"))
}

/// With a warning if two of its cells could be two labels or one number, as `1.1` and `1.10` could.
pub fn typed(name: String, cells: &Cells, decimal: DecimalMark, lines: &Arc<Lines>) -> (Column, Option<String>) {
    const LOOKED_AT: usize = 10_000;
    let present = || cells.iter().filter(|cell| !notation::is_missing(cell));
    // Only a zero at one end can make two spellings of a number.
    let is_padded =
        |cell: &str| cell.len() > 1 && if cell.contains('.') { cell.ends_with('0') } else { cell.starts_with('0') };
    let are_codes = || present().take(LOOKED_AT).all(notation::is_code);
    if decimal != DecimalMark::Comma && are_codes() && present().any(is_padded) && notation::are_labels(present()) {
        return (cells.as_labels(name, lines), None);
    }
    if is_name_of_labels(&name)
        && present().all(|cell| cell.parse::<f64>().is_ok())
        && (notation::twin_spellings(present()).is_some()
            || notation::is_among("id subject", &name) && present().any(|cell| cell.contains('.') && is_padded(cell)))
    {
        return (cells.as_labels(name, lines), None);
    }
    let column = numbers_or_text(name, cells, decimal, lines);
    let twins = notation::twin_spellings(present().take(LOOKED_AT)).filter(|_| !column.is_text());
    let warning = twins.map(|[one, other]| {
        let name = &column.name;
        format!(
            "`{one}` and `{other}` in column `{name}` were read as one number; `labels = [\"{name}\"]` keeps them apart"
        )
    });
    (column, warning)
}

/// `ID`, `Subject`, `plate_id`: what such a column holds is not measured.
fn is_name_of_labels(name: &str) -> bool {
    const WORDS: &str = "id code subject patient animal mouse sample specimen plot site batch strain clone group";
    let last = name.rsplit(|c: char| !c.is_alphabetic()).find(|word| !word.is_empty()).unwrap_or_default();
    last.ends_with("ID") || notation::is_among(WORDS, last)
}

fn numbers_or_text(name: String, cells: &Cells, decimal: DecimalMark, lines: &Arc<Lines>) -> Column {
    let rows = lines.rows();
    let mut numbers = Vec::with_capacity(rows);
    let mut censoring = Vec::new();
    let mut above = ("", Some((f64::NAN, Censoring::Exact)));
    for cell in cells.iter() {
        let parsed = match cell {
            _ if cell == above.0 => above.1,
            _ if notation::is_missing(cell) => Some((f64::NAN, Censoring::Exact)),
            _ => decimal.parse(cell),
        };
        above = (cell, parsed);
        let Some((number, mark)) = parsed.filter(|_| !notation::is_long_identifier(cell)) else {
            drop(numbers);
            return Column { lines: Some(lines.clone()), ..text(name, cells, decimal) }.retyped();
        };
        if mark != Censoring::Exact {
            censoring.resize(rows, Censoring::Exact);
            censoring[numbers.len()] = mark;
        }
        numbers.push(number);
    }
    let censoring = (!censoring.is_empty()).then(|| Arc::new(censoring));
    Column { censoring, ..Column::of_numbers(name, numbers) }
}

/// Numbers among the text get a decimal point, so that they are numbers again once the text is filtered out.
fn text(name: String, cells: &Cells, decimal: DecimalMark) -> Column {
    let spelled = |cell| match decimal.with_point(cell) {
        _ if notation::is_missing(cell) => "".into(),
        Some(number) => number.into(),
        None => unguarded(cell),
    };
    Column::of_text(name, cells.iter().map(spelled))
}
