//! Text cut into rows of cells.

use crate::table::reading::unreadable;
use crate::work::{Diagnostic, Result};

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Separator {
    Byte(u8),
    /// At least so many blanks.
    Blanks(usize),
    /// Each line is one cell.
    None,
}

/// The text or sheet that records come from.
#[derive(Clone, Copy, Default)]
pub struct Origin<'a> {
    pub name: &'a str,
    /// `None` for a sheet of a workbook.
    pub separator: Option<Separator>,
    /// A sheet's records hold only these of its columns.
    pub used_columns: &'a [u32],
}

impl Origin<'_> {
    pub fn unit(&self) -> &'static str {
        if self.separator.is_some() { "line" } else { "row" }
    }

    pub fn place(&self, line: usize) -> String {
        format!("{} {line} of {}", self.unit(), self.name)
    }

    /// Where the user sees a record's cell, counting from 1.
    pub fn position(&self, index: usize) -> usize {
        1 + self.used_columns.get(index).map_or(index, |&column| column as usize)
    }
}

/// One row of a file, before its meaning is known.
#[derive(Debug, Clone, Default)]
pub struct Record {
    pub line: usize,
    pub fields: csv::StringRecord,
    /// The first character of its line.
    pub lead: u8,
    /// Empty lines lie between it and the one before.
    pub after_gap: bool,
    /// Blanks separate its cells, so an empty one leaves no trace.
    pub is_aligned: bool,
}

impl Record {
    /// Without blanks around it. A cell past the end is empty.
    pub fn cell(&self, index: usize) -> &str {
        self.fields.get(index).map_or("", tidy)
    }

    pub fn cells(&self) -> impl Iterator<Item = &str> {
        self.fields.iter().map(tidy)
    }

    pub fn filled(&self) -> impl Iterator<Item = &str> {
        self.cells().filter(|cell| !cell.is_empty())
    }

    /// How many cells there are, up to the last that holds something.
    pub fn extent(&self) -> usize {
        (0..self.fields.len()).rfind(|&index| !self.cell(index).is_empty()).map_or(0, |last| last + 1)
    }

    /// Whether its first two cells do, which makes it a row and no remark or title.
    #[inline]
    pub fn starts_with_digits(&self) -> bool {
        let is_digit = |cell: &[u8]| matches!(cell, [b'0'..=b'9', ..] | [b'-', b'0'..=b'9', ..]);
        let fields = self.fields.as_byte_record();
        fields.get(1).is_some_and(is_digit) && is_digit(&fields[0])
    }

    /// A remark, or the fence around a table that was copied from Markdown. `#N/A` and `#12` are values.
    pub fn is_comment(&self) -> bool {
        match self.lead {
            b'#' => self.cell(0).strip_prefix('#').is_some_and(|rest| {
                rest.starts_with([' ', '#']) || rest.is_empty() || self.fields.len() == 1 && !rest.contains('/')
            }),
            b'`' => self.cell(0).starts_with("```"),
            _ => false,
        }
    }
}

#[inline]
fn tidy(field: &str) -> &str {
    match field.as_bytes() {
        [b'!'..=b'~', .., b'!'..=b'~'] | [b'!'..=b'~'] => field,
        // The CSV parser sees no quote that follows a blank.
        [b' ', ..] => field.trim().strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).unwrap_or(field).trim(),
        _ => field.trim_matches(|c: char| c.is_whitespace() || matches!(c, '\u{feff}' | '\u{200b}')),
    }
}

/// Rows that hold something, one after another.
pub trait Records {
    /// False at the end.
    fn next(&mut self, record: &mut Record) -> Result<bool>;
}

pub struct TextRecords<'a> {
    name: &'a str,
    text: &'a str,
    separator: Separator,
    csv: csv::Reader<&'a [u8]>,
    /// In bytes: the end of the last record.
    offset: usize,
    /// The line at `offset`.
    line: usize,
}

impl<'a> TextRecords<'a> {
    /// The records below the first `skip` lines.
    pub fn new(name: &'a str, mut text: &'a str, separator: Separator, skip: usize) -> Self {
        let mut line = 1;
        while line <= skip && !text.is_empty() {
            let rest = text.find(['\r', '\n']).map_or("", |end| &text[end..]);
            text = rest.strip_prefix("\r\n").or(rest.get(1..)).unwrap_or_default();
            line += 1;
        }
        let delimiter = if let Separator::Byte(byte) = separator { byte } else { 0 };
        let mut csv = csv::ReaderBuilder::new();
        csv.has_headers(false).flexible(true).delimiter(delimiter).quoting(!matches!(separator, Separator::Blanks(_)));
        TextRecords { name, text, separator, csv: csv.from_reader(text.as_bytes()), offset: 0, line }
    }

    /// The parser lets a quote run on over any number of lines, which would swallow their rows unseen.
    fn check_quotes(&self, record: &Record, raw: &[u8]) -> Result<()> {
        let Separator::Byte(separator) = self.separator else { return Ok(()) };
        let is_open = raw.iter().filter(|&&byte| byte == b'"').count() % 2 == 1;
        let holds_rows = |field: &str| {
            // Between two lone quotes, such as ditto marks, lie the end of one row and the start of the next.
            let (edges, separator) = (['\r', '\n', char::from(separator)], char::from(separator));
            let is_between_cells = field.starts_with(edges) && field.ends_with(edges) && field.contains(separator);
            (is_between_cells || is_open) && field.contains(['\r', '\n'])
        };
        if !record.fields.iter().any(holds_rows) {
            return Ok(());
        }
        let open = Diagnostic::new(format!("a quote on line {} of {} is not closed", record.line, self.name));
        Err(open.hint("close it or remove it; in place of a ditto mark, write the value").into())
    }
}

impl Records for TextRecords<'_> {
    fn next(&mut self, record: &mut Record) -> Result<bool> {
        record.after_gap = false;
        while self.csv.read_record(&mut record.fields).map_err(unreadable(self.name))? {
            let bytes = self.text.as_bytes();
            let is_break = |byte: &&u8| matches!(byte, b'\r' | b'\n');
            let all = &bytes[self.offset..self.csv.position().byte() as usize];
            let (before, rest) = all.split_at(all.iter().take_while(is_break).count());
            let raw = &rest[..rest.len() - rest.iter().rev().take_while(is_break).count()];
            let (breaks_before, breaks_inside) = (line_breaks(before), line_breaks(raw));
            record.line = self.line + breaks_before;
            record.lead = raw.trim_ascii_start().first().copied().unwrap_or_default();
            record.after_gap |= breaks_before > 1;
            self.line = record.line + breaks_inside;
            self.offset += before.len() + raw.len();
            if breaks_inside > 0 {
                self.check_quotes(record, raw)?;
            }
            if let Separator::Blanks(least) = self.separator {
                split_at_blanks(&self.text[self.offset - raw.len()..self.offset], least, &mut record.fields);
                record.is_aligned = true;
            }
            if record.starts_with_digits() || record.filled().next().is_some() {
                return Ok(true);
            }
            record.after_gap = true;
        }
        Ok(false)
    }
}

fn line_breaks(bytes: &[u8]) -> usize {
    if bytes == b"\n" || bytes.iter().fold(u8::MAX, |least, &byte| least.min(byte)) > b'\r' {
        return usize::from(bytes == b"\n");
    }
    let count = |wanted: u8| bytes.iter().filter(|&&byte| byte == wanted).count();
    match count(b'\n') {
        0 => count(b'\r'),
        feeds => feeds,
    }
}

fn split_at_blanks(line: &str, least: usize, fields: &mut csv::StringRecord) {
    fields.clear();
    let mut rest = line.trim();
    while !rest.is_empty() {
        let bytes = rest.as_bytes();
        let ends = |&at: &usize| bytes[at] == b'\t' || bytes[at..].iter().take(least).all(|&byte| byte == b' ');
        let quoted = rest.strip_prefix('"').and_then(|inner| inner.split_once('"'));
        let (field, after) =
            quoted.unwrap_or_else(|| rest.split_at((0..bytes.len()).find(ends).unwrap_or(bytes.len())));
        fields.push_field(field);
        rest = after.trim_start();
    }
}
