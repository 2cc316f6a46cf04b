//! The mapping table, which gives ids to things that have none that PEtab accepts.

use super::tsv::{TsvFile, by_id};
use crate::import::math::identifier;
use crate::import::system::System;
use crate::work::Result;

pub const REQUIRED: [&str; 2] = ["petabEntityId", "modelEntityId"];

/// Renames each mapped quantity, so that results have the problem's own ids.
pub fn apply(system: &mut System, files: &[TsvFile]) -> Result<()> {
    for row in by_id(files, "petabEntityId")?.into_values() {
        // A row without a model's id only gives a name to show.
        let Some(entity) = row.get("modelEntityId") else { continue };
        let path: Option<Vec<String>> = entity.split('.').map(identifier).collect();
        let path = path.unwrap_or_default().join(".");
        let (old, new) = (system.locals.get(&path).cloned().unwrap_or(path), row.id("petabEntityId")?);
        if !system.quantities.contains_key(&old) {
            let known = system.quantities.keys().chain(system.locals.keys()).map(String::as_str);
            let unknown = row.fault("modelEntityId", format!("the model has no `{entity}`"));
            return Err(unknown.suggest(entity, known).into());
        }
        if old != new && system.is_taken(&new) {
            return Err(row.fault("petabEntityId", format!("`{new}` is something else in the model")).into());
        }
        system.rename(&old, &new);
    }
    Ok(())
}
