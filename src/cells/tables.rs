//! The tables that a model reads, and `tables`, which puts others in their place.

use indexmap::{IndexMap, IndexSet};
use schemars::JsonSchema;
use serde::Deserialize;

use super::columns::is_constant;
use super::{Context, Needs, Role};
use crate::model::{Model, Trigger, tables_named};
use crate::table::Table;
use crate::work::{Diagnostic, Result};

/// For the name of a table in the model's text, the id of the cell that takes its place.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct Replacements(IndexMap<String, String>);

/// The tables that a model's inputs and events name.
pub fn input_tables(context: &dyn Context, model: &str) -> Result<IndexMap<String, Table>> {
    tables_named(model).into_iter().map(|name| input_table(context, &name).map(|table| (name, table))).collect()
}

fn input_table(context: &dyn Context, name: &str) -> Result<Table> {
    context.table(name).map_err(|_| {
        let fault = Diagnostic::new(format!("the model reads the table `{name}`, and no cell above it has one"));
        fault.hint(format!("give a data cell above the model the id `{name}`")).into()
    })
}

/// For each line of the model that reads this table, the columns after `per`.
fn keys<'m>(model: &'m mut Model, name: &'m str) -> impl Iterator<Item = &'m mut Vec<String>> {
    let of_inputs = model.inputs.iter_mut().filter(move |input| input.table == name).map(|input| &mut input.per);
    of_inputs.chain(model.events.iter_mut().filter_map(move |event| match &mut event.trigger {
        Trigger::At { table: Some(table), per, .. } if table == name => Some(per),
        _ => None,
    }))
}

impl Replacements {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn declare(&self, needs: &mut dyn Needs) -> Result<()> {
        self.0.values().try_for_each(|id| needs.input("tables", Some(id), Role::Data))
    }

    /// The tables that the model is to read. A replacement that lacks a column after `per` is for all rows, so the
    /// model forgets that column.
    pub fn apply(&self, context: &dyn Context, model: &mut Model) -> Result<IndexMap<String, Table>> {
        let names = tables_named(&model.text);
        if let Some(stray) = self.0.keys().find(|name| !names.contains(name)) {
            let fault = Diagnostic::new(format!("`tables` replaces `{stray}`, and the model reads no such table"));
            return Err(fault.suggest(stray, names.iter().map(String::as_str)).into());
        }
        let table = |name: String| {
            let Some(id) = self.0.get(&name) else { return input_table(context, &name).map(|table| (name, table)) };
            let table = context.table(id)?;
            keys(model, &name).for_each(|per| per.retain(|key| table.find(key).is_some()));
            Ok((name, table))
        };
        names.into_iter().map(table).collect()
    }

    /// The `rows`, once for each subject of the replacements unless they name subjects themselves, and with those
    /// columns of the replacements that the model reads and that hold one value for each subject.
    pub fn complete(&self, rows: &Table, model: &mut Model, tables: &IndexMap<String, Table>) -> Result<Table> {
        let mut rows = rows.clone();
        for name in self.0.keys() {
            let (table, per) =
                (&tables[name], IndexSet::<String>::from_iter(keys(model, name).flat_map(|per| per.clone())));
            if per.iter().any(|key| rows.find(key).is_some()) {
                continue;
            }
            let subjects = table.groups(&Vec::from_iter(per.iter().cloned()))?;
            let read = model.columns.iter().filter(|column| rows.find(&column.name).is_none());
            let mut columns =
                Vec::from_iter(per.iter().chain(read.map(|column| &column.name)).filter_map(|name| table.find(name)));
            let time = table.find("t").map(|column| &column.name);
            columns.retain(|column| {
                let is_even = |rows: &[usize]| !column.is_missing(rows[0]) && is_constant(column, rows);
                Some(&column.name) != time && subjects.iter().all(|subject| is_even(&subject.rows))
            });
            let firsts = Vec::from_iter(subjects.iter().map(|subject| subject.rows[0]));
            let added = Table::new(columns.into_iter().map(|column| column.take(&firsts)));
            if added.rows() > 0 {
                rows = if rows.rows() == 0 { added } else { rows.cross(&added)? };
            }
        }
        Ok(rows)
    }
}
