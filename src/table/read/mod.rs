//! Files as tables.

use std::sync::Arc;

use super::write::unguarded;
use super::{Column, Lines, Table, notation};
use crate::work::{Error, Result};

/// What the user says about a file, in place of what the reader would work out.
#[derive(Debug, Clone, Default)]
pub struct ReadOptions {
    pub sheet: Option<String>,
    pub separator: Option<String>,
    pub decimal: Option<String>,
    pub encoding: Option<String>,
    /// Lines above the header.
    pub skip: Option<usize>,
}

/// A table, and how it was got from its file.
#[derive(Debug, Clone)]
pub struct Reading {
    pub table: Table,
    /// What the reader worked out or passed over.
    pub notes: Vec<String>,
}

/// Reads a file of any kind that fitbook knows. `name` is for messages.
pub fn read(name: &str, bytes: &[u8], _: &ReadOptions) -> Result<Reading> {
    let (text, ..) = encoding_rs::UTF_8.decode(bytes);
    let separator = if text.lines().next().is_some_and(|line| line.contains('\t')) { b'\t' } else { b',' };
    let mut reader = csv::ReaderBuilder::new().delimiter(separator).trim(csv::Trim::All).from_reader(text.as_bytes());
    let unreadable = |error: csv::Error| Error::new(format!("cannot read {name}: {error}"));
    let names = reader.headers().map_err(unreadable)?.clone();
    let records = reader.records().collect::<Result<Vec<_>, _>>().map_err(unreadable)?;
    let mut lines = Lines::new("line", name);
    records.iter().filter_map(|record| record.position()).for_each(|position| lines.push(position.line() as usize));
    let lines = Some(Arc::new(lines));
    let column = |(index, name)| {
        let cells = records
            .iter()
            .map(|record| unguarded(if notation::is_missing(&record[index]) { "" } else { &record[index] }));
        Column { lines: lines.clone(), ..Column::of_text(unguarded(name), cells) }.settled()
    };
    let table = Table::new(names.iter().enumerate().map(column));
    Ok(Reading { table: Table { lines, ..table }, notes: Vec::new() })
}
