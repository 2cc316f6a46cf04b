//! From rows of cells to a table of typed columns.

use std::sync::Arc;

use indexmap::IndexSet;
use rayon::prelude::*;

use super::cells::{Cells, doubt, merged_labels, notations, typed};
use super::first::FirstTable;
use super::header::{Layout, is_unit};
use super::records::{Record, Records, Separator};
use super::{ReadOptions, Reading, footer};
use crate::table::frame::{check_size, free_name};
use crate::table::write::unguarded;
use crate::table::{Lines, Table};
use crate::work::{Diagnostic, Error, Result, count, listed};

#[derive(Clone, Copy)]
pub struct Origin<'a> {
    pub name: &'a str,
    /// `None` for a sheet of a workbook.
    pub separator: Option<Separator>,
}

impl Origin<'_> {
    fn unit(&self) -> &'static str {
        if self.separator.is_some() { "line" } else { "row" }
    }

    fn place(&self, record: &Record) -> String {
        format!("{} {} of {}", self.unit(), record.line, self.name)
    }
}

struct Body<'a> {
    origin: Origin<'a>,
    names: &'a [String],
    columns: Vec<Cells>,
    lines: Lines,
    rows: usize,
    /// The first of each, and how many there are.
    short: Option<(String, usize)>,
    passed_over: Option<(String, usize)>,
}

pub fn build(origin: Origin, records: &mut dyn Records, options: &ReadOptions) -> Result<Reading> {
    let sample = records.sample()?;
    let layout = Layout::find(&sample, origin.separator, options.skip.is_some());
    let layout = layout.ok_or_else(|| match options.skip {
        Some(skip @ 1..) => {
            Error::new(format!("{} has nothing below the {}", origin.name, count(skip, "skipped line")))
        }
        _ => Error::new(format!("{} is empty", origin.name)),
    })?;
    check_size(0, layout.names.len())?;

    let (columns, lines) = (vec![Cells::default(); layout.names.len()], Lines::new(origin.unit(), origin.name));
    let mut body = Body { origin, names: &layout.names, columns, lines, rows: 0, short: None, passed_over: None };
    let mut rows = FirstTable::new(sample[layout.body..].to_vec(), records, &layout.names);
    while let Some(record) = rows.next_row()? {
        body.push(record)?;
        if body.rows.is_multiple_of(4096) {
            options.cancel.check()?;
            check_size(body.rows, body.columns.len())?;
        }
    }
    let mut reading = Reading::default();
    reading.warnings.extend(rows.second.map(|header| {
        format!(
            "another table starts on {}, and was not read; `skip = {}` reads it",
            origin.place(&header),
            header.line - 1
        )
    }));
    describe(&layout, &sample, origin, &mut reading);
    body.finish(options, reading)
}

fn describe(layout: &Layout, sample: &[Record], origin: Origin, reading: &mut Reading) {
    let above = sample[layout.above.clone()].iter().filter(|record| !record.is_comment()).count();
    if !layout.has_header {
        let first = origin.place(&sample[layout.units.start]);
        let hint = "`rename` names them, and `skip` marks a header";
        reading.warnings.push(format!("{first} holds only values, so the columns are numbered; {hint}"));
    } else if above > 0 {
        reading.notes.push(format!("The header is on {} {}.", origin.unit(), sample[layout.above.end].line));
    }
    if layout.has_row_names {
        reading.warnings.push(format!(
            "the header of {} is one name short, so the first column is taken for row names",
            origin.name
        ));
    }
    for row in &sample[layout.units.clone()] {
        let (place, units) = (origin.place(row), listed(row.filled()));
        if row.filled().any(is_unit) {
            reading.notes.push(format!("The units below the header are {units}."));
        } else {
            reading.warnings.push(format!("{place} holds no numbers and was taken for units: {units}"));
        }
    }
}

impl Body<'_> {
    fn push(&mut self, record: &Record) -> Result<()> {
        let width = self.names.len();
        let tally =
            |tally: &mut Option<(String, usize)>| tally.get_or_insert_with(|| (self.origin.place(record), 0)).1 += 1;
        let repeats_header = || width > 1 && record.cells().eq(self.names.iter().map(String::as_str));
        if record.is_comment() || repeats_header() {
            tally(&mut self.passed_over);
            return Ok(());
        }
        let cells = record.fields.len();
        if cells > width && record.extent() > width || cells < width && record.is_aligned {
            let (place, cells) = (self.origin.place(record), count(record.extent(), "cell"));
            let hint = match self.origin.separator {
                _ if record.is_aligned => "write `NA` for a missing value, and put text with blanks in quotes",
                Some(Separator::Byte(b',')) => "put a value that has a comma in quotes",
                _ => "give every column a name",
            };
            let uneven = Diagnostic::new(format!("{place} has {cells}, but the header has {width}"));
            return Err(uneven.hint(hint).hint("`separator` and `skip` override what the reader works out").into());
        }
        if cells < width && self.origin.separator.is_some() && !self.names[cells..].iter().all(String::is_empty) {
            tally(&mut self.short);
        }
        for (index, column) in self.columns.iter_mut().enumerate() {
            column.push(record.cell(index));
        }
        self.lines.push(record.line);
        self.rows += 1;
        Ok(())
    }

    fn finish(self, options: &ReadOptions, mut reading: Reading) -> Result<Reading> {
        let Body { origin, names, columns, lines, rows, short, passed_over } = self;
        if let Some((place, n)) = passed_over {
            reading.notes.push(format!("Remarks and repeated headers were passed over: {n}, from {place} on."));
        }
        let notations = notations(&columns, origin, options.decimal.as_deref())?;
        let names = distinct(names, &columns, origin, &mut reading.warnings);
        let lines = Arc::new(lines);
        let named: Vec<_> = names.into_iter().zip(columns).zip(notations).collect();
        let typed = named.into_par_iter().filter_map(|((name, cells), notation)| {
            let name = name.filter(|_| !options.cancel.is_requested())?;
            let doubt = options.decimal.is_none().then(|| doubt(&cells, notation, origin, &lines)).flatten();
            let column = typed(name, &cells, notation, rows, &lines);
            let doubt = doubt.or_else(|| merged_labels(&column.name, &cells).filter(|_| !column.is_text()));
            Some((column, doubt))
        });
        let (columns, doubts): (Vec<_>, Vec<_>) = typed.collect::<Vec<_>>().into_iter().unzip();
        options.cancel.check()?;
        reading.warnings.extend(doubts.into_iter().flatten().next());
        reading.table = Table { columns, lines: Some(lines), geometry: None };
        footer::remove(&mut reading);
        if let Some((place, n)) = short.filter(|&(_, n)| n > rows - reading.table.rows()) {
            reading.warnings.push(format!(
                "{} with too few cells, from {place} on: the last columns are missing there",
                count(n, "row")
            ));
        }
        Ok(reading)
    }
}

/// A name for each column, or none for one that has neither a name nor values.
fn distinct(written: &[String], columns: &[Cells], origin: Origin, warnings: &mut Vec<String>) -> Vec<Option<String>> {
    let written: Vec<_> = written
        .iter()
        .map(|name| unguarded(name).split(['\r', '\n']).filter(|part| !part.is_empty()).collect::<Vec<_>>().join(" "))
        .collect();
    let mut taken: IndexSet<String> = written.iter().cloned().collect();
    let mut seen = IndexSet::new();
    let mut renamed = Vec::new();
    let mut name = |index: usize| {
        let name = &written[index];
        let base = match name.as_str() {
            "" if columns[index].are_empty() => return None,
            "" => format!("column{}", index + 1),
            _ if seen.insert(name) => return Some(name.clone()),
            _ => name.clone(),
        };
        let free = free_name(&base, |name| taken.contains(name));
        taken.insert(free.clone());
        renamed.extend(Some(free.clone()).filter(|_| !name.is_empty()));
        Some(free)
    };
    let names = (0..written.len()).map(&mut name).collect();
    if !renamed.is_empty() {
        warnings.push(format!("{} repeats a column's name; the later ones are now {}", origin.name, listed(renamed)));
    }
    names
}
