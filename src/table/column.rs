use std::borrow::Cow;
use std::sync::Arc;

use indexmap::IndexSet;
use serde::{Deserialize, Serialize};

use crate::work::{Error, Result};

/// A named column. Clones share their values.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Column {
    pub name: String,
    pub values: Values,
    /// One mark a row, if any value is only known to lie below or above the number held.
    pub censoring: Option<Arc<Vec<Censoring>>>,
    /// Holds a parameter that is searched on a log scale.
    pub log: bool,
    /// Neighbouring rows were averaged, so their noise is correlated.
    pub smoothed: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Values {
    /// `NaN` is missing.
    Numbers(Arc<Vec<f64>>),
    /// 1, 0 or `NaN`, exported as `true` and `false`.
    Flags(Arc<Vec<f64>>),
    /// A code past the last level is missing.
    Text { codes: Arc<Vec<u32>>, levels: Arc<Vec<String>> },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Censoring {
    Exact,
    Below,
    Above,
}

impl Column {
    pub fn new(name: impl Into<String>, values: Values) -> Self {
        Column { name: name.into(), values, censoring: None, log: false, smoothed: false }
    }

    pub fn of_numbers(name: impl Into<String>, numbers: impl IntoIterator<Item = f64>) -> Self {
        Column::new(name, Values::Numbers(Arc::new(numbers.into_iter().collect())))
    }

    pub fn of_flags(name: impl Into<String>, flags: impl IntoIterator<Item = Option<bool>>) -> Self {
        let numbers = flags.into_iter().map(|flag| flag.map_or(f64::NAN, f64::from));
        Column::new(name, Values::Flags(Arc::new(numbers.collect())))
    }

    /// Empty text is missing.
    pub fn of_text<S: AsRef<str>>(name: impl Into<String>, texts: impl IntoIterator<Item = S>) -> Self {
        let mut levels = IndexSet::<String>::new();
        let code = |text: S| match text.as_ref() {
            "" => u32::MAX,
            text => levels.get_index_of(text).unwrap_or_else(|| levels.insert_full(text.to_owned()).0) as u32,
        };
        let codes = Arc::new(texts.into_iter().map(code).collect());
        Column::new(name, Values::Text { codes, levels: Arc::new(levels.into_iter().collect()) })
    }

    pub fn len(&self) -> usize {
        match &self.values {
            Values::Numbers(numbers) | Values::Flags(numbers) => numbers.len(),
            Values::Text { codes, .. } => codes.len(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The values as numbers, `NaN` where missing. Stray text is an error that quotes it.
    pub fn numbers(&self) -> Result<Arc<Vec<f64>>> {
        match &self.values {
            Values::Numbers(numbers) | Values::Flags(numbers) => Ok(numbers.clone()),
            Values::Text { .. } => Err(Error::new(format!("column `{}` holds text, not numbers", self.name))),
        }
    }

    /// A value as it names a group or a level; `None` if it is missing.
    pub fn label(&self, row: usize) -> Option<Cow<'_, str>> {
        match &self.values {
            Values::Text { codes, levels } => levels.get(codes[row] as usize).map(|level| level.into()),
            Values::Numbers(numbers) | Values::Flags(numbers) if numbers[row].is_nan() => None,
            Values::Numbers(numbers) => Some(numbers[row].to_string().into()),
            Values::Flags(flags) => Some(if flags[row] == 0.0 { "false" } else { "true" }.into()),
        }
    }

    pub fn take(&self, rows: &[usize]) -> Column {
        fn pick<T: Copy>(all: &[T], rows: &[usize]) -> Arc<Vec<T>> {
            Arc::new(rows.iter().map(|&row| all[row]).collect())
        }
        let values = match &self.values {
            Values::Numbers(numbers) => Values::Numbers(pick(numbers, rows)),
            Values::Flags(flags) => Values::Flags(pick(flags, rows)),
            Values::Text { codes, levels } => Values::Text { codes: pick(codes, rows), levels: levels.clone() },
        };
        Column { values, censoring: self.censoring.as_ref().map(|marks| pick(marks, rows)), ..self.clone() }
    }
}
