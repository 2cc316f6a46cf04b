//! Tables and columns, end to end.

use std::sync::Arc;

use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use super::size::check_size;
use super::{Censoring, Column, Lines, Reading, Table, Values};
use crate::work::{Result, free_name};

impl Table {
    /// The rows of each table in turn. A column that a table lacks is missing in its rows.
    pub fn stack(tables: &[Table]) -> Result<Table> {
        let mut parts = IndexMap::<&str, Vec<Option<&Column>>>::new();
        for (index, table) in tables.iter().enumerate() {
            for column in &table.columns {
                let is_its_twin = |(name, taken): &(&&str, &Vec<Option<&Column>>)| {
                    taken[index].is_none() && are_alike(name, &column.name) && table.names().all(|own| own != **name)
                };
                let is_new = !column.parameter && !parts.contains_key(column.name.as_str());
                let twin = is_new.then(|| parts.iter().find(is_its_twin).map(|(name, _)| *name)).flatten();
                parts.entry(twin.unwrap_or(&column.name)).or_insert_with(|| vec![None; tables.len()])[index] =
                    Some(column);
            }
        }
        check_size(tables.iter().map(Table::rows).sum(), parts.len())?;
        let stacked = |(name, columns): (&str, Vec<Option<&Column>>)| {
            concatenate(name, &tables.iter().zip(columns).collect::<Vec<_>>())
        };
        let geometry = tables.first().and_then(|first| first.geometry.clone());
        Ok(Table {
            columns: parts.into_iter().map(stacked).collect(),
            lines: joined_lines(tables.iter().map(|table| table.lines.as_deref())),
            geometry: geometry.filter(|_| tables.iter().all(|table| table.geometry == tables[0].geometry)),
        })
    }

    /// As `stack`, with a first column `label` that names each row's table (`label_2` if that name is taken).
    pub fn stack_labelled(label: &str, mut tables: Vec<(String, Table)>) -> Result<Reading> {
        let warnings = Vec::from_iter(clash_of_units(&tables));
        let is_taken = |name: &str| tables.iter().any(|(_, table)| table.names().any(|other| other == name));
        let label = free_name(label, "_", is_taken);
        for (name, table) in &mut tables {
            let rows = table.rows();
            table.lines.get_or_insert_with(|| Arc::new(Lines::counted(&format!("`{name}`"), rows)));
            let values = Values::Text { codes: Arc::new(vec![0; rows]), levels: Arc::new(vec![name.clone()]) };
            table.columns.insert(0, Column::new(&label, values));
        }
        let table = Table::stack(&tables.into_iter().map(|(_, table)| table).collect::<Vec<_>>())?;
        Ok(Reading { table, warnings, notes: Vec::new() })
    }
}

/// A warning about the first column that two tables give different units. Two channels may well do so.
pub fn clash_of_units(tables: &[(String, Table)]) -> Option<String> {
    let mut firsts = FxHashMap::default();
    let mut columns = tables.iter().flat_map(|(name, table)| table.columns.iter().map(move |column| (name, column)));
    columns.find_map(|(table, Column { name, unit, .. })| {
        let unit = unit.as_deref()?;
        let (first, first_unit) = *firsts.entry(name.to_lowercase()).or_insert((table, unit));
        (first != table && first_unit != unit).then(|| {
            format!("column `{name}` has the unit `{first_unit}` in {first} and `{unit}` in {table}; none is converted")
        })
    })
}

/// Whether two files mean the same by these names. Single letters differ by their case, as `t` and `T` do.
pub(super) fn are_alike(a: &str, b: &str) -> bool {
    let is_time = |name: &str| name == "t" || name.eq_ignore_ascii_case("time");
    a == b || (a.len() > 1 && a.eq_ignore_ascii_case(b)) || (is_time(a) && is_time(b))
}

/// One column of a table after another; `None` stands for a column of missing values.
pub(super) fn concatenate(name: &str, parts: &[(&Table, Option<&Column>)]) -> Column {
    let present = || parts.iter().filter_map(|part| part.1);
    let cells = || parts.iter().flat_map(|&(table, column)| (0..table.rows()).map(move |row| (column, row)));
    let unit = present().next().and_then(|first| first.unit.clone());
    let unit = unit.filter(|unit| present().all(|column| column.unit.as_ref() == Some(unit)));
    if present().any(Column::is_text) {
        let texts = cells().map(|(column, row)| column.map(|column| column.written(row)).unwrap_or_default());
        let lines =
            parts.iter().map(|(table, column)| column.and_then(|c| c.lines.as_deref()).or(table.lines.as_deref()));
        let verbatim = present().any(|column| column.verbatim);
        return Column { lines: joined_lines(lines), unit, verbatim, ..Column::of_text(name, texts) };
    }
    let mut numbers = Vec::with_capacity(parts.iter().map(|part| part.0.rows()).sum());
    for (table, column) in parts {
        match column.map(|column| &column.values) {
            Some(Values::Numbers(part) | Values::Flags(part)) => numbers.extend_from_slice(part),
            _ => numbers.resize(numbers.len() + table.rows(), f64::NAN),
        }
    }
    let is_flags = |column: &Column| matches!(column.values, Values::Flags(_));
    let are_flags =
        present().any(is_flags) && present().all(|c| is_flags(c) || (0..c.len()).all(|row| c.is_missing(row)));
    let marks = || cells().map(|(column, row)| column.map_or(Censoring::Exact, |c| c.censoring_at(row))).collect();
    Column {
        censoring: present().any(|column| column.censoring.is_some()).then(|| Arc::new(marks())),
        unit,
        log: present().all(|column| column.log),
        bounds: present().map(|column| column.bounds).reduce(hull).flatten(),
        smoothed: present().any(|column| column.smoothed),
        parameter: present().all(|column| column.parameter),
        ..Column::new(name, if are_flags { Values::Flags(numbers.into()) } else { Values::Numbers(numbers.into()) })
    }
}

fn hull(one: Option<[f64; 2]>, other: Option<[f64; 2]>) -> Option<[f64; 2]> {
    one.zip(other).map(|(one, other)| [one[0].min(other[0]), one[1].max(other[1])])
}

fn joined_lines<'a>(parts: impl Iterator<Item = Option<&'a Lines>>) -> Option<Arc<Lines>> {
    let mut all = Lines::default();
    for part in parts {
        all.append(part?);
    }
    Some(Arc::new(all))
}
