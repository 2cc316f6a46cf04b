//! Edits of TOML that keep the comments.

use toml::Value;
use toml_edit::{Array, InlineTable, Item, TableLike};

use crate::work::{Error, Result};

/// Sets a key, or with a longer path an entry of a table in it. `None` removes it.
pub fn set_in(table: &mut dyn TableLike, path: &[&str], value: Option<&Value>) -> Result<()> {
    match (path, value) {
        ([], _) => {}
        ([key], None) => drop(table.remove(key)),
        ([key], Some(value)) => match table.get_mut(key) {
            Some(old) => update(old, value)?,
            None => drop(table.insert(key, Item::Value(written(value)?))),
        },
        ([key, rest @ ..], _) => {
            let item = table.entry(key).or_insert(Item::Value(InlineTable::new().into()));
            let inner = item.as_table_like_mut().ok_or_else(|| Error::new(format!("`{key}` is not a table")))?;
            let before = inner.len();
            set_in(inner, rest, value)?;
            let after = inner.len();
            if after == 0 {
                table.remove(key);
            } else if let Some(inline) = item.as_inline_table_mut().filter(|_| after != before)
                && !inline.to_string().contains('\n')
            {
                inline.fmt();
            }
        }
    }
    Ok(())
}

/// A table or a list with comments in it changes only where it differs. Anything else is written anew.
fn update(old: &mut Item, new: &Value) -> Result<()> {
    let is_kept = !old.is_value() || old.as_value().is_some_and(|value| bare(value).contains('#'));
    match (&mut *old, new) {
        (Item::Table(_) | Item::Value(toml_edit::Value::InlineTable(_)), Value::Table(new)) if is_kept => {
            return update_table(old, new);
        }
        (Item::Value(toml_edit::Value::Array(list)), Value::Array(new)) if is_kept => {
            while list.len() > new.len() {
                let differs = |(old, new)| bare(old).parse().as_ref() != Ok(new);
                let gone = list.iter().zip(new).position(differs).unwrap_or(new.len());
                remove_item(list, gone);
            }
            for item in &new[list.len()..] {
                push_item(list, written(item)?);
            }
        }
        (Item::ArrayOfTables(tables), Value::Array(new)) if !new.is_empty() && new.iter().all(Value::is_table) => {
            (new.len()..tables.len()).rev().for_each(|index| drop(tables.remove(index)));
            (tables.len()..new.len()).for_each(|_| tables.push(toml_edit::Table::new()));
        }
        _ => {
            let mut value = written(new)?;
            *value.decor_mut() = old.as_value().map(|old| old.decor().clone()).unwrap_or_default();
            *old = Item::Value(value);
            return Ok(());
        }
    }
    new.as_array().into_iter().flatten().enumerate().try_for_each(|(index, item)| update(&mut old[index], item))
}

fn update_table(old: &mut Item, new: &toml::Table) -> Result<()> {
    let Some(table) = old.as_table_like_mut() else { return Ok(()) };
    let gone = Vec::from_iter(table.iter().map(|entry| entry.0.to_owned()).filter(|key| !new.contains_key(key)));
    gone.iter().for_each(|key| drop(table.remove(key)));
    new.iter().try_for_each(|(key, value)| set_in(table, &[key], Some(value)))?;
    // The order matters, as in `derive`.
    let place = |key: &str| new.keys().position(|own| own == key);
    if let Some(table) = old.as_table_mut() {
        table.sort_values_by(|one, _, other, _| place(one).cmp(&place(other)));
    } else if let Some(table) = old.as_inline_table_mut() {
        table.sort_values_by(|one, _, other, _| place(one).cmp(&place(other)));
    }
    Ok(())
}

/// Without the blanks and comments around it.
fn bare(value: &toml_edit::Value) -> String {
    value.clone().decorated("", "").to_string()
}

/// Adds an item on a line of its own.
pub fn push_item(list: &mut Array, item: toml_edit::Value) {
    // A comment after the last item is kept in what trails the list.
    let trailing = list.trailing().as_str().unwrap_or_default().trim_end().to_owned();
    list.push_formatted(item.decorated(format!("{trailing}\n  "), ""));
    list.set_trailing("\n");
    list.set_trailing_comma(true);
}

/// The comments before an item, of which the first ends the line above, pass to what follows it.
pub fn remove_item(list: &mut Array, index: usize) {
    let before = |item: &toml_edit::Value| item.decor().prefix().and_then(|text| text.as_str()).map(str::to_owned);
    let Some(comments) = before(&list.remove(index)).filter(|text| text.contains('#')) else { return };
    let joined = |rest: &str| format!("{}\n{}", comments.trim_end(), rest.trim_start_matches(['\r', '\n']));
    match list.get_mut(index) {
        Some(next) => {
            let prefix = joined(&before(next).unwrap_or_default());
            next.decor_mut().set_prefix(prefix);
        }
        None => list.set_trailing(joined(list.trailing().as_str().unwrap_or_default())),
    }
}

/// A value as people write it: on one line, or between triple quotes if it is text of several lines.
pub fn written(value: &Value) -> Result<toml_edit::Value> {
    value.to_string().parse().map_err(|error: toml_edit::TomlError| Error::new(error.message()))
}
