//! Tables of dosing records, and the library's models for them.

use crate::model::Model;
use crate::model::syntax::quoted_if_needed;
use crate::table::{Survey, Table};

/// Whether a table has the columns that a `doses` line needs.
pub fn is_records(table: &Table) -> bool {
    table.find("t").is_some() && table.find("AMT").is_some_and(|amounts| !amounts.is_text())
}

/// The column that tells subjects apart: `ID`, or else the first label that has a dose in each of its levels.
pub fn subjects(table: &Table) -> Option<String> {
    let amounts = table.find("AMT")?.numbers().ok()?;
    let is_dosed = |name: &String| {
        let groups = table.groups(std::slice::from_ref(name));
        groups.is_ok_and(|groups| groups.iter().all(|group| group.rows.iter().any(|&row| amounts[row] > 0.0)))
    };
    table.find("ID").map(|column| column.name.clone()).or_else(|| Survey::of(table).ids.into_iter().find(is_dosed))
}

/// A model's `doses` line for the table of cell `id`.
pub fn doses_line(model: &Model, id: &str, table: &Table) -> Option<String> {
    let routes = model.dosing.as_ref()?.routes.iter();
    let into = Vec::from_iter(routes.map(|route| model.states[route.state].name.as_str())).join(", ");
    let per = subjects(table).map_or(String::new(), |name| format!(" per {}", quoted_if_needed(&name)));
    Some(format!("doses {} into {into}{per}\n", quoted_if_needed(id)))
}
