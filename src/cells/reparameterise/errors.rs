//! Takes away the standard errors that a reduction has only seemed to narrow.

use crate::cells::{Block, Output};
use crate::table::{Column, Table};

/// An error may shrink by this factor for the degrees of freedom that the reduction frees.
const HARMLESS: f64 = 0.8;

/// Of the derived quantities that the dropped directions move: those whose error in the `original` fit is clearly larger.
pub fn withhold(original: &Output, reduced: &mut Output) {
    let mut moved = Vec::new();
    for (name, estimate) in reduced.fields.get_mut("derived").and_then(|all| all.as_object_mut()).into_iter().flatten()
    {
        let before = ["parameters", "derived"].iter().find_map(|part| original.fields[part].get(name));
        let Some((before, after)) = before.zip(estimate["stderr"].as_f64()) else { continue };
        if before["stderr"].as_f64().is_none_or(|before| after < HARMLESS * before) {
            estimate["stderr"] = serde_json::Value::Null;
            moved.push(name.clone());
        }
    }
    let shown =
        reduced.summary.iter_mut().filter_map(|block| if let Block::Table(table) = block { Some(table) } else { None });
    shown
        .chain(reduced.tables.get_mut("estimates"))
        .filter(|_| !moved.is_empty())
        .for_each(|table| blank(table, &moved));
}

fn blank(table: &mut Table, moved: &[String]) {
    let errors = table.find("stderr").and_then(|column| column.numbers().ok());
    let (Some(names), Some(errors)) = (table.find("name").cloned(), errors) else { return };
    let is_moved = |row: usize| names.label(row).is_some_and(|name| moved.iter().any(|own| *own == name));
    table.set(Column::of_numbers(
        "stderr",
        (0..errors.len()).map(|row| if is_moved(row) { f64::NAN } else { errors[row] }),
    ));
    if let Some(notes) = table.find("note").cloned() {
        let note = |row: usize| if is_moved(row) { "partly held".into() } else { notes.label(row).unwrap_or_default() };
        table.set(Column::of_text("note", (0..errors.len()).map(note)));
    }
}
