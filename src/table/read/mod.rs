//! Files as tables.
//!
//! Text and sheets take one path, and each of its rules is in one file:
//!
//! | File | Decides |
//! | --- | --- |
//! | `text`, `workbook` | How the file is cut into `records` of cells |
//! | `boundary`, `splitter` | Where one table ends and the next starts |
//! | `header`, `tiers` | Which of a table's first rows name its columns |
//! | `choice` | Which of the tables is meant |
//! | `cells`, `numerals` | Whether a column is numbers or labels |
//! | `footer` | Which last rows only summarise the others |
//!
//! Parquet and Arrow files say all that themselves: `parquet` and `ipc` decode them, and `arrow` casts their types.

mod arrow;
mod body;
mod boundary;
mod build;
mod cells;
mod choice;
mod columnar;
mod footer;
mod header;
mod ipc;
mod names;
pub(super) mod numerals;
mod parquet;
mod records;
mod splitter;
mod text;
mod tiers;
mod workbook;

use std::borrow::Cow;
use std::hash::BuildHasher;
use std::io::Read;
use std::sync::Arc;

use flate2::read::MultiGzDecoder;
use rustc_hash::FxBuildHasher;

use super::image;
use super::reading::{MOST_BYTES, ReadOptions, Reading, is_gzip, unreadable};
use crate::work::{Diagnostic, Error, Result};

/// Reads a file of any kind that fitbook knows, told by its content. `name` is for messages.
pub fn read(name: &str, bytes: &[u8], options: &ReadOptions) -> Result<Reading> {
    let is_image = image::is_image(bytes);
    let bytes: &[u8] = &if is_image { bytes.into() } else { unpack(name, bytes)? };
    let (is_workbook, columnar) = (bytes.starts_with(b"PK\x03\x04"), columnar::decoder(bytes));
    let has_lines = !is_image && columnar.is_none();
    for (key, is_given, applies, kind) in [
        ("mask", options.mask.is_some(), is_image, "NIfTI images"),
        ("sheet", options.sheet.is_some(), is_workbook, "xlsx workbooks"),
        ("table", options.table.is_some(), has_lines, "texts and workbooks"),
        ("rows", options.rows.is_some(), has_lines, "texts and workbooks"),
    ] {
        if is_given && !applies {
            return Err(Error::new(format!("`{key}` is for {kind}, and {name} is not one")));
        }
    }
    let mut reading = if is_image {
        image::read(name, bytes, options)
    } else if is_workbook {
        workbook::read(name, bytes, options)
    } else if let Some(decode) = columnar {
        columnar::read(name, bytes, decode, options)
    } else if bytes.starts_with(b"\xd0\xcf\x11\xe0") {
        let old = Diagnostic::new(format!("{name} is an old or password-protected workbook"));
        Err(old.hint("save it as xlsx or CSV, without a password").into())
    } else if bytes.starts_with(b"FEA1\0") {
        let old = Diagnostic::new(format!("{name} is in version 1 of the Feather format"));
        Err(old.hint("save it as version 2, or as Parquet").into())
    } else {
        text::read(name, bytes, options)
    }?;
    if let Some(lines) = &mut reading.table.lines {
        let part = (&options.sheet, &options.table, options.skip, options.rows);
        Arc::make_mut(lines).set_digest(FxBuildHasher.hash_one((part, bytes)));
    }
    for name in options.labels {
        let labels = reading.table.column(name)?.as_labels();
        reading.table.set(labels);
    }
    Ok(reading)
}

fn unpack<'a>(name: &str, bytes: &'a [u8]) -> Result<Cow<'a, [u8]>> {
    if !is_gzip(bytes) {
        return Ok(bytes.into());
    }
    let mut unpacked = Vec::new();
    MultiGzDecoder::new(bytes).take(MOST_BYTES + 1).read_to_end(&mut unpacked).map_err(unreadable(name))?;
    if unpacked.len() as u64 > MOST_BYTES {
        return Err(Error::new(format!("{name} unpacks to more than {} GiB, the limit", MOST_BYTES >> 30)));
    }
    Ok(unpacked.into())
}
