//! The tables that a model reads, and `tables`, which puts others in their place.

use indexmap::IndexMap;
use itertools::Itertools;
use schemars::JsonSchema;
use serde::Deserialize;

use super::columns::is_constant;
use super::{Context, Needs, Role};
use crate::model::{Model, Trigger, Variable, tables_named};
use crate::table::{Column, Group, Table};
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

    /// The `rows`, once for each subject of the replacements unless they name subjects themselves, and with the
    /// [`covariates`] that the replacements give them.
    pub fn complete(&self, rows: &Table, model: &mut Model, tables: &IndexMap<String, Table>) -> Result<Table> {
        let mut rows = rows.clone();
        for (name, id) in &self.0 {
            let (table, per) = (&tables[name], keys(model, name).flat_map(|per| per.clone()).unique().collect_vec());
            let subjects = covariates(table, &per, model, &rows)?;
            let is_lost = |name: &&str| table.find(name).is_some() && subjects.find(name).or(rows.find(name)).is_none();
            let conditions = model.graph.variables(&model.dynamics()).into_iter();
            let conditions = conditions.filter(|variable| matches!(variable, Variable::Column(_)));
            if let Some(lost) = conditions.map(|variable| model.column_name(variable)).find(is_lost) {
                let fault = Diagnostic::new(format!("`{lost}` must have one value for each subject of `{id}`"));
                let hint = format!("give it in `grid`, or follow it with `input x(t) = {name}.{lost} step`");
                return Err(fault.hint(hint).into());
            }
            rows = match per.iter().filter(|key| rows.find(key).is_some()).count() {
                0 if rows.rows() == 0 => subjects,
                0 if subjects.rows() > 0 => rows.cross(&subjects)?,
                named if named > 0 && named == per.len() => rows.join(&subjects, id, Some(&per))?,
                _ => rows,
            };
        }
        Ok(rows)
    }
}

/// One row for each subject of a table, with the columns that the model reads, that `rows` lack, and that hold one value
/// for each subject. It may be written only once.
pub fn covariates(table: &Table, per: &[String], model: &Model, rows: &Table) -> Result<Table> {
    let (subjects, time) = (table.groups(per)?, table.find("t").map(|column| &column.name));
    let lacking = model.columns.iter().map(|column| &column.name).filter(|name| rows.find(name).is_none());
    let by_subject = |column: &Column| {
        let holder = |subject: &Group| {
            let present = subject.rows.iter().copied().filter(|&row| !column.is_missing(row)).collect_vec();
            present.first().copied().filter(|_| is_constant(column, &present))
        };
        Some(column.take(&subjects.iter().map(holder).collect::<Option<Vec<_>>>()?))
    };
    let columns = lacking.filter_map(|name| table.find(name)).filter(|column| Some(&column.name) != time);
    let firsts = subjects.iter().map(|subject| subject.rows[0]).collect_vec();
    let labels = per.iter().filter_map(|name| table.find(name)).map(|column| column.take(&firsts));
    Ok(Table::new(labels.chain(columns.filter_map(by_subject))))
}
