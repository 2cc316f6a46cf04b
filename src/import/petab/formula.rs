//! The formulas in a problem's tables.

use indexmap::IndexMap;

use super::columns::Draft;
use super::grammar::parse;
use super::tsv::Row;
use crate::import::math::Math;
use crate::import::system::System;
use crate::work::Result;

/// Its names are spelled as in model text, and not yet checked.
pub fn read(system: &System, row: Row, column: &str) -> Result<Math> {
    Ok(parse(row.text(column)?, system).map_err(|message| row.fault(column, message))?)
}

/// A formula that has no names of its own.
pub fn read_checked(system: &System, row: Row, column: &str) -> Result<Math> {
    let math = read(system, row, column)?;
    check_names(system, &math, row, column, &IndexMap::new()).map(|()| math)
}

/// Such a formula, to be read while a run is under way.
pub fn read_known(draft: &Draft, row: Row, column: &str) -> Result<Math> {
    Ok(read_checked(&draft.system, row, column)?.with(|name| draft.current.get(name)))
}

/// `own` are the names that only this formula has.
pub fn check_names(system: &System, math: &Math, row: Row, column: &str, own: &IndexMap<String, Math>) -> Result<()> {
    let known = &system.quantities;
    let Some(name) = math.names().find(|name| !(own.contains_key(*name) || known.contains_key(*name))) else {
        return Ok(());
    };
    let fault = row.fault(column, format!("`{name}` is neither in the model nor in the parameter table"));
    Err(fault.suggest(name, known.keys().chain(own.keys()).map(String::as_str)).into())
}
