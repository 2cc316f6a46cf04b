//! Delimited and aligned text.

use std::borrow::Cow;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8};

use super::build::{Origin, build};
use super::header::{Layout, is_value};
use super::records::{Record, Records, Separator, TextRecords};
use super::{ReadOptions, Reading};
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
    let separator = match options.separator.as_deref().or(declared) {
        Some(separator) => named_separator(separator)?,
        None => find_separator(|separator| records(separator).sample(), options.skip.is_some())?,
    };
    let mut reading = build(Origin { name, separator: Some(separator) }, &mut records(separator), options)?;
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
        let unknown = Diagnostic::new(format!("{name} is not text, an xlsx workbook, Parquet or a NIfTI-1 image"));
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
    if is_one_column(&sample(Separator::None)?) {
        return Ok(Separator::None);
    }
    let mut best = (None, Separator::None);
    let mut fault = None;
    for separator in SEPARATORS {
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

/// Greater is better; `None` if the separator makes no table of the text.
fn merit(sample: &[Record], separator: Separator, header_is_first: bool) -> Option<([bool; 3], usize)> {
    let layout = Layout::find(sample, Some(separator), header_is_first)?;
    let body: Vec<_> = sample[layout.body..].iter().filter(|record| !record.is_comment()).collect();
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
    (is_split && (is_delimited || in_values > 0)).then_some((marks, in_values))
}
