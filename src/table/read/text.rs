//! Delimited and aligned text.

use std::borrow::Cow;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8};

use super::boundary::first_block;
use super::build::build;
use super::header::{Layout, is_value, without_unread};
use super::records::{Origin, Record, Separator, TextRecords};
use super::splitter::Splitter;
use crate::table::{ReadOptions, Reading};
use crate::work::{Diagnostic, Error, Result};

/// In order of preference.
const SEPARATORS: [Separator; 6] = [
    Separator::Byte(b'\t'),
    Separator::Byte(b';'),
    Separator::Byte(b','),
    Separator::Byte(b'|'),
    Separator::Blanks(1),
    Separator::Blanks(2),
];

pub fn read(name: &str, bytes: &[u8], options: &ReadOptions) -> Result<Reading> {
    let (text, encoding) = decode(name, bytes, options.encoding.as_deref())?;
    // Excel's own way to name the separator.
    let declared = text.trim_start_matches('"').strip_prefix("sep=").and_then(|rest| rest.get(..1));
    let skip = options.skip.unwrap_or(declared.map_or(0, |_| 1));
    let records = |separator| TextRecords::new(name, &text, separator, skip);
    let sample = |separator| Splitter::new(&mut records(separator)).sample().map(<[Record]>::to_vec);
    let separator = match options.separator.as_deref().or(declared) {
        Some(separator) => named_separator(separator)?,
        None => find_separator(sample, options.skip.is_some())?,
    };
    let mut reading =
        build(Origin { name, separator: Some(separator), used_columns: &[] }, &mut records(separator), options)?;
    if separator == Separator::None && reading.table.columns().iter().any(|column| column.is_text()) {
        reading.warnings.extend(unread_table(name, &sample(separator)?));
    }
    if encoding != UTF_8 {
        reading.notes.push(format!("The text was read as {}.", encoding.name()));
    }
    Ok(reading)
}

fn decode<'a>(name: &str, bytes: &'a [u8], label: Option<&str>) -> Result<(Cow<'a, str>, &'static Encoding)> {
    let encoding = match label {
        Some(label) => Encoding::for_label(label.as_bytes()).ok_or_else(|| {
            Diagnostic::new(format!("`{label}` is not an encoding")).hint("try `utf-8`, `utf-16` or `windows-1252`")
        })?,
        None if str::from_utf8(bytes).is_ok() => UTF_8,
        None => {
            let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
            detector.feed(bytes, true);
            // Without a Western country to go by, a lone `µM` passes for Chinese.
            detector.guess(Some(b"uk"), Utf8Detection::Deny)
        }
    };
    let (text, encoding, _) = encoding.decode(bytes);
    if text.contains('\0') {
        let unknown =
            Diagnostic::new(format!("{name} is not text, an xlsx workbook, Parquet, Arrow or a NIfTI-1 image"));
        return Err(unknown.hint("if it is text, name its encoding: `encoding = \"utf-16\"`").into());
    }
    Ok((text, encoding))
}

fn named_separator(name: &str) -> Result<Separator> {
    match name.as_bytes() {
        b" " | b"space" => Ok(Separator::Blanks(1)),
        b"\t" | b"\\t" | b"tab" => Ok(Separator::Byte(b'\t')),
        &[byte] if byte.is_ascii_punctuation() && byte != b'"' => Ok(Separator::Byte(byte)),
        _ => Err(Error::new(format!("`separator` is one mark such as `;`, or `tab` or `space`, not `{name}`"))),
    }
}

/// The separator under which the text is most like a table.
fn find_separator(sample: impl Fn(Separator) -> Result<Vec<Record>>, header_is_first: bool) -> Result<Separator> {
    let lines = sample(Separator::None)?;
    if is_one_column(&lines) {
        return Ok(Separator::None);
    }
    let mut best: (Option<Merit>, _) = (None, Separator::None);
    let mut fault = None;
    for separator in SEPARATORS {
        // Commas are always tried, since that finds an open quote.
        let may_win = match separator {
            Separator::Byte(mark) => {
                mark == b',' || lines.iter().any(|line| line.fields.as_slice().as_bytes().contains(&mark))
            }
            _ => best.0.is_none_or(|(marks, _)| marks != [true; 3]),
        };
        if !may_win {
            continue;
        }
        match sample(separator).map(|sample| merit(&sample, separator, header_is_first)) {
            Ok(merit) if merit > best.0 => best = (merit, separator),
            Ok(_) => {}
            Err(error) => fault = fault.or(Some(error)),
        }
    }
    match (best.1, fault) {
        (Separator::None | Separator::Blanks(_), Some(fault)) => Err(fault),
        (separator, _) => Ok(separator),
    }
}

/// A name over values, whose commas and blanks are then part of them: `1,5` and `31 Jan 2024`.
fn is_one_column(lines: &[Record]) -> bool {
    let mut lines = lines.iter().filter(|line| !line.is_comment()).map(|line| line.cell(0));
    let Some(name) = lines.next() else { return true };
    let is_split_like_name = |line: &str| line.contains(' ') && name.contains(' ');
    !name.contains(['\t', ';', ',', '|']) && lines.all(|line| is_value(line) && !is_split_like_name(line))
}

/// For text that no separator made a table of: the keys that would read its longest run of evenly split lines.
fn unread_table(name: &str, lines: &[Record]) -> Option<String> {
    let longest_run = |(mark, separator): (char, &'static str)| {
        let cells = |line: &Record| line.cell(0).split(mark).count();
        let runs =
            lines.chunk_by(|one, next| cells(one) == cells(next)).filter(|run| cells(&run[0]) > 1 && run.len() > 1);
        runs.map(|run| (run.len(), separator, run[0].line)).max()
    };
    let (_, separator, line) = [('\t', "tab"), (';', ";"), (',', ",")].into_iter().filter_map(longest_run).max()?;
    if lines.iter().all(|record| record.lead == b'"') {
        return Some(format!("{name} was read as one column of text, since each whole line is in quotes; remove them"));
    }
    let keys = format!("`separator = \"{separator}\"` and `skip = {}`", line - 1);
    Some(format!("{name} was read as one column of text; if line {line} is a table's header, {keys} read it"))
}

/// The marks of a table, and how much of the text is in its values. Greater is better.
type Merit = ([bool; 3], usize);

/// `None` if the separator makes no table of the text. Blocks with few of the values have no say.
fn merit(mut sample: &[Record], separator: Separator, header_is_first: bool) -> Option<Merit> {
    let mut blocks = Vec::new();
    while !sample.is_empty() && (blocks.is_empty() || !header_is_first) {
        let block = sample.split_off(..first_block(sample))?;
        blocks.extend(block_merit(block, separator, header_is_first));
    }
    let most = blocks.iter().map(|block| block.1).max()?;
    let marks = blocks.iter().filter(|block| 4 * block.1 >= most).filter_map(|block| block.0).max()?;
    Some((marks, blocks.iter().map(|block| block.1).sum()))
}

/// The marks of a table, if it is one, and how much of its text is in values.
fn block_merit(sample: &[Record], separator: Separator, header_is_first: bool) -> Option<(Option<[bool; 3]>, usize)> {
    let layout = Layout::find(sample, Some(separator), header_is_first.then_some(0))?;
    let body: Vec<_> = sample[layout.head.end..].iter().filter(|record| !record.is_comment()).collect();
    let body = without_unread(&body);
    let is_delimited = matches!(separator, Separator::Byte(_));
    let width = layout.names.len();
    let share = |test: &dyn Fn(&Record) -> bool| 2 * body.iter().filter(|record| test(record)).count() >= body.len();
    let is_split = width > 1 && share(&|record| record.fields.len() > 1);
    let is_even = share(&|record| if is_delimited { record.extent() <= width } else { record.extent() == width });
    let in_values = body.iter().flat_map(|record| record.cells()).filter(|cell| is_value(cell));
    let in_values: usize = in_values.map(|cell| cell.len() + 1).sum();
    // A row of data that is split at its decimal comma can pass for a header, but starts with a number.
    let is_named = layout.has_header && !layout.names.first().is_some_and(|first| is_value(first));
    let marks = [is_even, is_named, is_delimited];
    Some(((is_split && (is_delimited || in_values > 0)).then_some(marks), in_values))
}
