//! Parameters and derived quantities that have one value for each level of a column.

use indexmap::IndexMap;
use itertools::Itertools;

use super::lookup::{find_all, label_of, placed};
use crate::model::{Model, NodeId, Parameter, Reads, Slot};
use crate::solve::ingredients::Ingredients;
use crate::table::Table;
use crate::work::{Error, Result};

/// The labels of the named columns among `rows`, each with its first row, in that order.
fn levels(table: &Table, names: &[String], rows: &[usize]) -> Result<IndexMap<String, usize>> {
    let columns = find_all(table, names)?;
    let mut found = IndexMap::new();
    for &row in if names.is_empty() { &rows[..rows.len().min(1)] } else { rows } {
        if let Some(label) = label_of(&columns, row) {
            found.entry(label).or_insert(row);
        }
    }
    Ok(found)
}

/// The model's parameters, with one for each level that `rows` have where it says `per`.
pub fn parameters(model: &Model, table: &Table, rows: &[usize]) -> Result<Vec<Parameter>> {
    let mut all = Vec::new();
    for declared in &model.parameters {
        if declared.per.is_empty() {
            all.push(declared.clone());
            continue;
        }
        let levels = levels(table, &declared.per, rows).map_err(|error| placed(error, &model.place(&declared.span)))?;
        all.extend(
            levels.keys().map(|level| Parameter { name: format!("{}[{level}]", declared.name), ..declared.clone() }),
        );
    }
    Ok(all)
}

/// One value of a derived quantity.
#[derive(Debug, Clone, PartialEq)]
pub struct Instance {
    /// What follows the quantity's name: `[treated]`, or nothing.
    pub suffix: String,
    /// A row at which the expression has this value.
    pub row: usize,
}

/// The values that an expression has as a derived quantity: one, or one for each level of the `per`
/// parameters in it. The error says why it is no derived quantity.
pub fn instances(model: &Model, node: NodeId, table: &Table, rows: &[usize]) -> Result<Vec<Instance>> {
    let reads = model.graph.reads(node);
    let solves = reads.any(Reads::HISTORY);
    if reads.any(Reads::TIME | Reads::STATE | Reads::COORDINATE | Reads::EVENT_COLUMN) {
        return Err(Error::new("it changes with time or place; `value(expression, time)` fixes the time"));
    }
    if !solves && !reads.any(Reads::PARAMETER) {
        return Err(Error::new("it depends on no parameter"));
    }
    let roots: Vec<NodeId> = if solves { model.dynamics().into_iter().chain([node]).collect() } else { vec![node] };
    let ingredients = Ingredients::of(&model.graph, &roots);
    let is_chosen = |&slot: &usize| matches!(model.slots[slot], Slot::Chosen(..));
    if !solves && (reads.any(Reads::COLUMN) || ingredients.slots.iter().any(is_chosen)) {
        return Err(Error::new("it reads a column, so it differs from row to row"));
    }
    let own = |&slot: &usize| if is_chosen(&slot) { &[] } else { model.slot_keys(slot) };
    let per: Vec<String> = ingredients.slots.iter().flat_map(own).unique().cloned().collect();
    let mut shared = if solves { ingredients.condition_names(model) } else { ingredients.keys(model).collect() };
    shared.extend(per.iter().map(String::as_str));
    let distinct = levels(table, &shared.into_iter().map(str::to_owned).collect::<Vec<_>>(), rows)?;
    let found = levels(table, &per, &distinct.values().copied().collect::<Vec<_>>())?;
    if found.len() < distinct.len() {
        return Err(Error::new("the rows have different conditions, so it has no single value"));
    }
    let suffix = |level: String| if per.is_empty() { level } else { format!("[{level}]") };
    Ok(found.into_iter().map(|(level, row)| Instance { suffix: suffix(level), row }).collect())
}
