//! The rows below one header, as text and then as typed columns.

use std::sync::Arc;

use itertools::Itertools;
use rayon::prelude::*;

use super::cells::{Cells, ambiguous_mark, decimal_marks, typed};
use super::choice::Block;
use super::footer;
use super::header::{is_value, is_word};
use super::names::{distinct, unit_in};
use super::numerals::DecimalMark;
use super::records::{Origin, Record, Separator};
use crate::table::size::check_size;
use crate::table::write::unguarded;
use crate::table::{Column, Lines, ReadOptions, Reading, Table};
use crate::work::{Diagnostic, Error, Result, count};

/// What a table's first rows say of it.
#[derive(Clone, Default)]
pub struct Head {
    /// As written: some may be empty or alike.
    pub names: Vec<String>,
    pub units: Option<Record>,
    pub notes: Vec<String>,
    pub warnings: Vec<String>,
}

/// The line of the first of some records, and how many there are.
type Tally = Option<(usize, usize)>;

#[derive(Default)]
pub struct Body<'a> {
    origin: Origin<'a>,
    pub head: Arc<Head>,
    titles: Vec<Record>,
    first_line: usize,
    columns: Vec<Cells>,
    lines: Lines,
    pub rows: usize,
    /// Lines of one cell that no fuller row has followed yet. A run that was stopped leaves its last times so.
    lone: Vec<Record>,
    short: Tally,
    passed_over: Tally,
    /// Only the table that is read must be sound.
    fault: Option<Error>,
}

fn add(tally: &mut Tally, line: usize) {
    tally.get_or_insert((line, 0)).1 += 1;
}

impl<'a> Body<'a> {
    pub fn new(origin: Origin<'a>, head: Arc<Head>, titles: Vec<Record>, first_line: usize) -> Self {
        let (columns, lines) = (vec![Cells::default(); head.names.len()], Lines::new(origin.unit(), origin.name));
        Body { origin, head, titles, first_line, columns, lines, ..Body::default() }
    }

    pub fn pass_over(&mut self, record: &Record) {
        add(&mut self.passed_over, record.line);
        if self.rows == 0 && record.filled().count() == 1 {
            self.titles.push(record.clone());
        }
    }

    pub fn push(&mut self, record: &Record) {
        let has_named_rest = || self.head.names.iter().skip(1).any(|name| !name.is_empty());
        // Where every line is padded, only a time of zero shows that a row is not merely without its readings.
        let is_zero_time = |cell: &str| cell.contains(':') && cell.bytes().all(|byte| matches!(byte, b'0' | b':'));
        let is_lone_time = || record.filled().all(is_zero_time) && record.filled().count() == 1;
        let is_lone = !record.starts_with_digits() && (record.fields.len() == 1 || is_lone_time());
        if is_lone && self.rows > 0 && has_named_rest() {
            return self.lone.push(record.clone());
        }
        std::mem::take(&mut self.lone).iter().for_each(|lone| self.push_row(lone));
        self.push_row(record);
    }

    fn push_row(&mut self, record: &Record) {
        let (cells, width) = (record.fields.len(), self.columns.len());
        if cells > width && record.extent() > width || cells < width && record.is_aligned {
            self.fault = self.fault.take().or_else(|| Some(self.uneven(record)));
        } else if cells < width && !self.head.names[cells..].iter().all(String::is_empty) {
            add(&mut self.short, record.line);
        }
        for (index, column) in self.columns.iter_mut().enumerate() {
            column.push(record.cell(index));
        }
        self.lines.push(record.line);
        self.rows += 1;
    }

    fn uneven(&self, record: &Record) -> Error {
        let (place, cells) = (self.origin.place(record.line), count(record.extent(), "cell"));
        let hint = match self.origin.separator {
            _ if record.is_aligned => "write `NA` for a missing value, and put text with blanks in quotes",
            Some(Separator::Byte(b',')) => "put a value that has a comma in quotes",
            _ => "give every column a name",
        };
        let fault = Diagnostic::new(format!("{place} has {cells}, but the header has {}", self.columns.len()));
        let from_here = format!("`skip = {}` takes this line for the header", record.line - 1);
        let hints = match self.rows {
            0 => format!("`separator` says what is between the cells, and {from_here}"),
            rows => format!("if the table ends above it, `rows = {rows}` reads so far; {from_here}"),
        };
        fault.hint(hint).hint(hints).into()
    }

    /// From the first rows.
    pub fn outline(&self) -> Block {
        const LOOKED_AT: usize = 50;
        let rows = self.rows.min(LOOKED_AT);
        let held = |cells: &Cells, test: fn(&str) -> bool| cells.iter().take(rows).filter(|cell| test(cell)).count();
        let filled = |cells: &Cells| held(cells, |cell| !cell.is_empty());
        let used = || self.head.names.iter().zip(&self.columns).filter(|(_, cells)| filled(cells) > 0);
        let is_numeric = |cells: &Cells| held(cells, is_value) > held(cells, is_word) * 3 / 2;
        let is_time = |name: &str, cells: &Cells| {
            let is_named = name == "t" || name.to_lowercase().starts_with("time");
            is_numeric(cells) && (is_named || 2 * held(cells, |cell| cell.contains(':')) > rows)
        };
        let text = |title: &Record| title.filled().join(" ").trim_start_matches(['#', ' ']).to_owned();
        let has_named_rows = used().next().is_some_and(|(_, cells)| !is_numeric(cells));
        let width = used().map(|(_, cells)| filled(cells)).sum::<usize>() / rows.max(1);
        Block {
            titles: self.titles.iter().map(text).collect(),
            label: self.titles.iter().rfind(|title| title.filled().count() == 1).map(text),
            names: self.head.names.clone(),
            place: format!("{} {}", self.origin.unit(), self.first_line),
            rows: self.rows,
            width,
            is_ragged: used().skip(1).any(|(name, _)| name.is_empty() || is_value(name))
                || self.columns.iter().map(filled).skip_while(|&cells| cells == 0).nth(1) == Some(0),
            is_numeric: used().any(|(_, cells)| is_numeric(cells)),
            has_named_rows,
            is_timed: !(has_named_rows && width <= 2) && used().take(3).any(|(name, cells)| is_time(name, cells)),
        }
    }

    pub fn finish(self, options: &ReadOptions) -> Result<Reading> {
        let Body { origin, head, columns, lines, rows, lone, short, passed_over, fault, .. } = self;
        fault.map_or(Ok(()), Err)?;
        check_size(rows, columns.len())?;
        let mut reading = Reading { notes: head.notes.clone(), warnings: head.warnings.clone(), ..Reading::default() };
        if let Some((line, n)) = passed_over {
            let place = origin.place(line);
            reading.notes.push(format!("Remarks and repeated headers were passed over: {n}, from {place} on."));
        }
        if let Some(Record { line, .. }) = lone.first() {
            let (lines, place) = (count(lone.len(), "line"), origin.place(*line));
            reading.warnings.push(format!("the table ends above {place}; the rest is {lines} of one cell"));
        }
        let lines = Arc::new(lines);
        let columns = typed_columns(origin, &head, columns, &lines, options, &mut reading.warnings)?;
        reading.table = Table { columns, lines: Some(lines), geometry: None };
        footer::remove(&mut reading);
        if let Some((line, n)) = short.filter(|&(_, n)| n > rows - reading.table.rows()) {
            let (rows, place) = (count(n, "row"), origin.place(line));
            let warning = format!("{rows} with too few cells, from {place} on: the last columns are missing there");
            reading.warnings.push(warning);
        }
        Ok(reading)
    }
}

/// Leaves out the columns that have neither a name nor values.
fn typed_columns(
    origin: Origin,
    head: &Head,
    columns: Vec<Cells>,
    lines: &Arc<Lines>,
    options: &ReadOptions,
    warnings: &mut Vec<String>,
) -> Result<Vec<Column>> {
    let on_one_line = |name: &String| unguarded(name).split(['\r', '\n']).filter(|part| !part.is_empty()).join(" ");
    let written: Vec<_> = head.names.iter().map(on_one_line).collect();
    let names = distinct(&written, |index| format!("column{}", origin.position(index)), origin.name, warnings);
    let labels =
        Table::new(names.iter().filter(|_| !options.labels.is_empty()).map(|name| Column::of_numbers(name, [])));
    let labels: Vec<_> = options.labels.iter().filter_map(|name| Some(&labels.find(name)?.name)).collect();
    let decimal_marks = decimal_marks(&columns, origin, options.decimal.as_deref())?;
    let typed = columns.into_par_iter().zip(names).enumerate().filter_map(|(index, (cells, name))| {
        if written[index].is_empty() && cells.are_empty() || options.cancel.is_requested() {
            return None;
        }
        let below =
            head.units.as_ref().map(|units| units.cell(index)).filter(|unit| unit.contains(|c| !"-–:=".contains(c)));
        let unit = below.map(|unit| unit_in(unit).unwrap_or(unit)).or(unit_in(&written[index])).map(Arc::from);
        if labels.contains(&&name) {
            return Some((Column { unit, ..cells.as_labels(name, lines) }, None));
        }
        let (column, of_labels) = typed(name, &cells, decimal_marks[index], lines);
        let of_marks =
            options.decimal.is_none().then(|| ambiguous_mark(&cells, decimal_marks[index], origin, lines)).flatten();
        let decimal_comma = decimal_marks[index] == DecimalMark::Comma;
        Some((Column { unit, decimal_comma, ..column }, of_marks.or(of_labels)))
    });
    let (columns, doubts): (Vec<_>, Vec<_>) = typed.collect::<Vec<_>>().into_iter().unzip();
    options.cancel.check()?;
    warnings.extend(doubts.into_iter().flatten().take(3));
    Ok(columns)
}
