//! PEtab's tables as text, with the place of every cell.

use csv::StringRecord;
use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;

use crate::import::math::identifier;
use crate::import::source::Source;
use crate::work::{Diagnostic, Result, count};

pub struct TsvFile {
    source: Source,
    columns: IndexSet<String>,
    header: StringRecord,
    records: Vec<StringRecord>,
}

#[derive(Clone, Copy)]
pub struct Row<'a> {
    file: &'a TsvFile,
    record: &'a StringRecord,
}

impl TsvFile {
    pub fn read(source: Source, required: &[&str]) -> Result<TsvFile> {
        let mut builder = csv::ReaderBuilder::new();
        let reader = builder.delimiter(b'\t').has_headers(false).flexible(true).from_reader(source.text.as_bytes());
        let records = reader.into_records().collect::<Result<Vec<_>, _>>();
        let mut records = records.map_err(|error| Diagnostic::new(format!("cannot read {}: {error}", source.name)))?;
        records.retain(|record| !record.as_slice().trim().is_empty());
        if records.is_empty() {
            return Err(Diagnostic::new(format!("{} is empty", source.name)).into());
        }
        let header = records.remove(0);
        let names: Vec<String> = header.iter().map(|name| name.trim().to_owned()).collect();
        let names = &names[..names.iter().rposition(|name| !name.is_empty()).map_or(0, |last| last + 1)];
        let file = TsvFile { source, columns: names.iter().cloned().collect(), header, records };
        if let Some(name) = names.iter().duplicates().next() {
            return Err(file.header().fault(name, format!("there are two columns `{name}`")).into());
        }
        if let Some(name) = required.iter().find(|name| !file.columns.contains(**name)) {
            let fault = file.header().fault(name, format!("this table has no column `{name}`"));
            let fault = if names.len() == 1 { fault.hint("PEtab separates columns by tabs") } else { fault };
            return Err(fault.suggest(name, file.columns()).into());
        }
        let overflows = |row: &Row| row.record.iter().skip(names.len()).any(|cell| !cell.trim().is_empty());
        if let Some(row) = file.rows().find(overflows) {
            let (cells, columns) = (count(row.record.len(), "cell"), count(names.len(), "column"));
            return Err(row.fault("", format!("this row has {cells}, but the table has {columns}")).into());
        }
        Ok(file)
    }

    pub fn columns(&self) -> impl Iterator<Item = &str> {
        self.columns.iter().map(String::as_str)
    }

    pub fn header(&self) -> Row<'_> {
        Row { file: self, record: &self.header }
    }

    pub fn rows(&self) -> impl Iterator<Item = Row<'_>> {
        self.records.iter().map(|record| Row { file: self, record })
    }
}

impl<'a> Row<'a> {
    /// `None` if the cell is empty or `NaN`, or the table has no such column.
    pub fn get(self, column: &str) -> Option<&'a str> {
        let text = self.record.get(self.file.columns.get_index_of(column)?)?.trim();
        Some(text).filter(|text| !(text.is_empty() || text.eq_ignore_ascii_case("nan")))
    }

    pub fn text(self, column: &str) -> Result<&'a str> {
        Ok(self.get(column).ok_or_else(|| self.fault(column, format!("this row has no `{column}`")))?)
    }

    /// The items of a cell, between its semicolons.
    pub fn list(self, column: &str) -> Vec<&'a str> {
        self.get(column).into_iter().flat_map(|cell| cell.split(';')).map(str::trim).collect()
    }

    /// As model text spells it.
    pub fn id(self, column: &str) -> Result<String> {
        let text = self.text(column)?;
        Ok(identifier(text).ok_or_else(|| self.fault(column, format!("`{text}` is not a valid id")))?)
    }

    pub fn number(self, column: &str) -> Result<f64> {
        let text = self.text(column)?;
        let number = text.parse().ok().filter(|number: &f64| !number.is_nan());
        Ok(number.ok_or_else(|| self.fault(column, format!("`{text}` in column `{column}` is not a number")))?)
    }

    /// Where among the ids of another table the one in this cell is.
    pub fn find<T>(self, column: &str, known: &IndexMap<&str, T>, table: &str) -> Result<usize> {
        let id = self.text(column)?;
        let unknown =
            || self.fault(column, format!("the {table} table has no `{id}`")).suggest(id, known.keys().copied());
        Ok(known.get_index_of(id).ok_or_else(unknown)?)
    }

    /// The cell's text if it is one of `options`, and the first of them if it is empty.
    pub fn one_of(self, column: &str, options: &[&'static str]) -> Result<&'static str> {
        let text = self.get(column).unwrap_or(options[0]);
        let unknown = || {
            let fault = self.fault(column, format!("`{text}` is no `{column}` of this version of PEtab"));
            fault.hint(format!("write one of {}", options.join(", ")))
        };
        Ok(options.iter().find(|option| **option == text).ok_or_else(unknown)?)
    }

    /// Points at the cell, or at the row if it has none in that column.
    pub fn fault(self, column: &str, message: impl Into<String>) -> Diagnostic {
        let source = &self.file.source;
        let after_previous = source.text.floor_char_boundary(self.record.position().map_or(0, |at| at.byte() as usize));
        let line =
            source.line_from(source.text.len() - source.text[after_previous..].trim_start_matches(['\r', '\n']).len());
        let cells: Vec<usize> = source.text[line.clone()].split('\t').map(str::len).collect();
        let span = self.file.columns.get_index_of(column).filter(|&index| index < cells.len()).map(|index| {
            let start = line.start + cells[..index].iter().sum::<usize>() + index;
            start..start + cells[index]
        });
        source.fault(message, span.unwrap_or(line))
    }
}

pub type ById<'a> = IndexMap<&'a str, Row<'a>>;

/// The rows of several files of a kind, by the id in a column.
pub fn by_id<'a>(files: &'a [TsvFile], column: &str) -> Result<ById<'a>> {
    let mut rows = IndexMap::new();
    for row in files.iter().flat_map(TsvFile::rows) {
        let id = row.text(column)?;
        // Files that are used together may repeat a row, but not contradict it.
        let differs = |first: &Row| row.file.columns().chain(first.file.columns()).any(|c| row.get(c) != first.get(c));
        if rows.insert(id, row).as_ref().is_some_and(differs) {
            return Err(row.fault(column, format!("`{id}` is listed twice, with different values")).into());
        }
    }
    Ok(rows)
}
