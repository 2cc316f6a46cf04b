//! Files as tables.

mod build;
mod cells;
mod first;
mod footer;
mod header;
mod numerals;
mod parquet;
mod records;
mod text;
mod workbook;

use std::borrow::Cow;
use std::io::Read;

use flate2::read::MultiGzDecoder;

use super::{Table, image};
use crate::work::{Cancel, Diagnostic, Error, Result};

/// The largest file that is read, also once unpacked.
pub const MOST_BYTES: u64 = 8 << 30;

/// What the user says about a file, in place of what the reader would work out.
#[derive(Debug, Clone, Default)]
pub struct ReadOptions<'a> {
    pub sheet: Option<String>,
    pub separator: Option<String>,
    pub decimal: Option<String>,
    pub encoding: Option<String>,
    /// Lines above the header.
    pub skip: Option<usize>,
    /// The name and bytes of an image that picks the voxels of another.
    pub mask: Option<(&'a str, &'a [u8])>,
    pub cancel: Cancel,
}

/// A table, and how it was got from its file.
#[derive(Debug, Clone, Default)]
pub struct Reading {
    pub table: Table,
    /// What the reader worked out or passed over.
    pub notes: Vec<String>,
    /// What it could have got wrong.
    pub warnings: Vec<String>,
}

/// Reads a file of any kind that fitbook knows, told by its content. `name` is for messages.
pub fn read(name: &str, bytes: &[u8], options: &ReadOptions) -> Result<Reading> {
    let (is_workbook, is_image) = (|bytes: &[u8]| bytes.starts_with(b"PK\x03\x04"), image::is_image(bytes));
    if options.mask.is_some() && !is_image {
        return Err(Error::new(format!("`mask` is for NIfTI images, and {name} is not one")));
    }
    if is_image {
        return image::read(name, bytes, options);
    }
    let bytes = &unpack(name, bytes)?;
    if is_workbook(bytes) {
        workbook::read(name, bytes, options)
    } else if options.sheet.is_some() {
        Err(Error::new(format!("`sheet` is for xlsx workbooks, and {name} is not one")))
    } else if bytes.starts_with(b"PAR1") && bytes.get(4).is_some_and(u8::is_ascii_control) {
        parquet::read(name, bytes, options)
    } else if bytes.starts_with(b"\xd0\xcf\x11\xe0") {
        let old = Diagnostic::new(format!("{name} is an old or password-protected workbook"));
        Err(old.hint("save it as xlsx or CSV, without a password").into())
    } else {
        text::read(name, bytes, options)
    }
}

pub(super) fn is_gzip(bytes: &[u8]) -> bool {
    bytes.starts_with(b"\x1f\x8b")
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

pub(super) fn unreadable<E: std::fmt::Display>(name: &str) -> impl Fn(E) -> Error {
    move |cause| Error::new(format!("cannot read {name}: {cause}"))
}
