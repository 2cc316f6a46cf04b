//! Faults of a model that show only beside its data: a mistyped name passes for a column until then.

use std::ops::Range;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::cells::Output;
use crate::model::Model;
use crate::table::Table;
use crate::work::{Diagnostic, Place};

/// By the id of the model cell.
pub type Faults = FxHashMap<String, Vec<Diagnostic>>;

#[derive(Default)]
pub struct Checks {
    pub faults: Faults,
    pub(super) is_due: bool,
    pub(super) is_running: bool,
}

/// A model cell, and what its readers pair it with or hold against it.
pub(super) struct Case {
    pub id: String,
    pub model: Arc<Output>,
    pub tables: Vec<Table>,
    pub complaints: Vec<Diagnostic>,
}

impl Case {
    pub fn faults(self) -> Option<(String, Vec<Diagnostic>)> {
        let model =
            self.model.value.model_text().filter(|_| !self.tables.is_empty()).and_then(|t| Model::parse(t).ok());
        let mut unknown = model.iter().flat_map(|model| self.tables.iter().map(|table| unknown_names(model, table)));
        let faults = unknown.find(|unknown| !unknown.is_empty()).unwrap_or(self.complaints);
        (!faults.is_empty()).then_some((self.id, faults))
    }
}

pub(super) fn unknown_names(model: &Model, table: &Table) -> Vec<Diagnostic> {
    let fault = |column: &crate::model::Column| {
        let message = format!("`{}` is neither declared nor a column", column.name);
        let diagnostic = Diagnostic { place: Some(column.place.clone()), ..Diagnostic::new(message) };
        diagnostic.suggest(&column.name, table.names().chain(model.declared_names()))
    };
    let mut unknown: Vec<_> = model.columns.iter().filter(|column| table.find(&column.name).is_none()).collect();
    unknown.sort_by_cached_key(|column| column.place.span.start);
    unknown.into_iter().map(fault).collect()
}

/// The line among these that a fault is about, and the bytes in it. The check saw an earlier text, or a longer one.
pub fn locate<'a>(fault: &Diagnostic, lines: impl Iterator<Item = &'a str>) -> Option<(usize, Range<usize>)> {
    let Place { text, span, .. } = fault.place.as_ref()?;
    let before = text.get(..span.start)?;
    let start = before.rfind('\n').map_or(0, |end| end + 1);
    let line = text[start..].split('\n').next()?;
    let number = before.matches('\n').count();
    let (row, _) = lines.enumerate().filter(|(_, typed)| *typed == line).min_by_key(|(row, _)| row.abs_diff(number))?;
    Some((row, span.start - start..(span.end - start).min(line.len())))
}
