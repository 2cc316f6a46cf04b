//! What differs between measurements becomes a column; what does not goes into the text.

use rustc_hash::{FxHashMap, FxHashSet};

use super::tsv::Row;
use crate::import::math::{Math, identifier};
use crate::import::system::{Quantity, System};
use crate::model::{Binary, literal};
use crate::table::{Column, Table};
use crate::work::{Error, Result};

const MOST_CELLS: usize = 200_000_000;

/// The model and the table, as they grow together.
#[derive(Default)]
pub struct Draft {
    pub system: System,
    pub table: Table,
    /// What the condition table sets, which is therefore no plain parameter.
    pub conditioned: FxHashSet<String>,
    /// For each id of the parameter table that changes during a run, the state that starts from it.
    pub current: FxHashMap<String, Math>,
}

impl Draft {
    /// A cell's number or parameter.
    pub fn value(&self, row: Row, column: &str, text: &str) -> Result<Math> {
        let id = identifier(text).filter(|id| self.system.quantities.contains_key(id));
        match (id, text.parse::<f64>()) {
            (Some(id), _) => Ok(Math::Name(id)),
            (None, Ok(number)) if !number.is_nan() => Ok(Math::Number(number)),
            _ => {
                let message = format!("`{text}` is neither a number nor in the model or the parameter table");
                Err(row.fault(column, message).suggest(text, self.system.quantities.keys().map(String::as_str)).into())
            }
        }
    }

    /// Whether `chosen` can stand for it.
    pub fn is_plain(&self, value: &Math) -> bool {
        let Math::Name(name) = value else { return matches!(value, Math::Number(_)) };
        let quantity = self.system.quantities.get(name).filter(|_| !self.conditioned.contains(name));
        matches!(quantity, Some(Quantity::Estimated(_) | Quantity::Constant(Math::Number(_))))
    }

    pub fn add_column(&mut self, column: Column) -> Result<()> {
        if (self.table.columns().len() + 1) * column.len() > MOST_CELLS {
            return Err(Error::new(format!("the problem's table would have more than {MOST_CELLS} cells")));
        }
        self.table.set(column);
        Ok(())
    }

    /// A formula that gives each row its value, reading new columns named after `name`.
    /// They may take that very name only if it `is_own`: that of the quantity that they are for.
    /// `index` has each row's place among the `values`.
    pub fn formula_for(&mut self, name: &str, is_own: bool, values: &[Option<Math>], index: &[usize]) -> Result<Math> {
        let mut given = values.iter().flatten();
        let first = given.next().cloned().unwrap_or(Math::Number(0.0));
        if given.all(|value| *value == first) {
            return Ok(first);
        }
        let mut formulas: Vec<&Math> = Vec::new();
        for value in values.iter().flatten().filter(|value| !self.is_plain(value)) {
            if !formulas.contains(&value) {
                formulas.push(value);
            }
        }
        if formulas.is_empty() {
            return self.plain_column(name, is_own, values, index);
        }
        let case = |value: &Math| formulas.iter().position(|formula| *formula == value).map_or(0, |at| at + 1);
        let cases: Vec<_> = values.iter().map(|value| value.as_ref().map(|v| Math::Number(case(v) as f64))).collect();
        let case_column = self.plain_column(&format!("{name}_case"), false, &cases, index)?;
        // Rows with a formula repeat another's cell: a row with an empty one would be left out.
        let filler = values.iter().flatten().find(|value| case(value) == 0).unwrap_or(&Math::Number(0.0));
        let plain = values.iter().map(|value| value.as_ref().map(|v| if case(v) == 0 { v } else { filler }.clone()));
        let plain = self.formula_for(&format!("{name}_given"), false, &plain.collect::<Vec<_>>(), index)?;
        Ok(formulas.into_iter().enumerate().rev().fold(plain, |otherwise, (at, formula)| {
            let is_case = case_column.clone().join(Binary::Equal, Math::Number((at + 1) as f64));
            Math::choice(is_case, formula.clone(), otherwise)
        }))
    }

    fn plain_column(&mut self, wanted: &str, is_own: bool, values: &[Option<Math>], index: &[usize]) -> Result<Math> {
        let name = match is_own && self.table.names().all(|name| name != wanted) {
            true => wanted.to_owned(),
            false => self.system.add(wanted, Quantity::Column),
        };
        // A cell names only estimated parameters, so it holds a constant's number.
        let number = |value: &Option<Math>| match value {
            Some(Math::Name(name)) if let Quantity::Constant(Math::Number(number)) = self.system.quantities[name] => {
                Some(number)
            }
            Some(Math::Number(number)) => Some(*number),
            Some(_) => None,
            None => Some(f64::NAN),
        };
        if let Some(numbers) = values.iter().map(number).collect::<Option<Vec<f64>>>() {
            self.add_column(Column::of_numbers(&name, numbers).take(index))?;
            return Ok(Math::Name(name));
        }
        let text = |value: &Option<Math>| Some(number(value).map_or(value.as_ref()?.to_string(), literal));
        let texts = values.iter().map(|value| text(value).unwrap_or_default());
        self.add_column(Column::of_text(&name, texts).take(index))?;
        Ok(Math::call("chosen", vec![Math::Name(name)]))
    }
}
