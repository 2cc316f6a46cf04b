use std::borrow::Cow;
use std::sync::Arc;

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;
use serde::{Deserialize, Serialize};

use super::{Censoring, Lines, moment, notation};
use crate::work::{Diagnostic, Error, Result, significant};

/// The code of missing text.
pub(super) const MISSING: u32 = u32::MAX;

/// A named column. Clones share their values.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Column {
    pub name: String,
    pub values: Values,
    /// One mark a row, if any value is only known to lie below or above the number held.
    pub censoring: Option<Arc<Vec<Censoring>>>,
    /// Holds a parameter that is searched on a log scale.
    pub log: bool,
    /// The range of the parameter that it holds.
    pub bounds: Option<[f64; 2]>,
    /// Neighbouring rows were averaged, so their noise is correlated.
    pub smoothed: bool,
    /// Holds the estimates of a parameter, in a table of fits.
    pub parameter: bool,
    /// Its text is labels, even where it looks like numbers.
    pub verbatim: bool,
    /// It was written with decimal commas, and so is its name if that is a number.
    pub decimal_comma: bool,
    /// From a row of units or from the header, without brackets: `min`, `mm:ss`.
    pub unit: Option<Arc<str>>,
    /// Where its text was read, for messages about it.
    pub lines: Option<Arc<Lines>>,
    /// Quotes two labels that may or may not be the same.
    pub doubt: Option<Arc<str>>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Values {
    /// `NaN` is missing.
    Numbers(#[serde(with = "super::packed")] Arc<Vec<f64>>),
    /// 1, 0 or `NaN`, exported as `true` and `false`.
    Flags(#[serde(with = "super::packed")] Arc<Vec<f64>>),
    /// A code past the last level is missing.
    Text { codes: Arc<Vec<u32>>, levels: Arc<Vec<String>> },
}

impl Default for Values {
    fn default() -> Self {
        Values::Numbers(Arc::default())
    }
}

impl Column {
    pub fn new(name: impl Into<String>, values: Values) -> Self {
        Column { name: name.into(), values, ..Column::default() }
    }

    pub fn of_numbers(name: impl Into<String>, numbers: impl IntoIterator<Item = f64>) -> Self {
        Column::new(name, Values::Numbers(Arc::new(numbers.into_iter().collect())))
    }

    pub fn of_flags(name: impl Into<String>, flags: impl IntoIterator<Item = Option<bool>>) -> Self {
        let numbers = flags.into_iter().map(|flag| flag.map_or(f64::NAN, f64::from));
        Column::new(name, Values::Flags(Arc::new(numbers.collect())))
    }

    /// Empty text is missing, and the rest is held [composed](notation::composed).
    pub fn of_text<S: AsRef<str>>(name: impl Into<String>, texts: impl IntoIterator<Item = S>) -> Self {
        let mut levels = IndexSet::<String, FxBuildHasher>::default();
        let code = |text: S| match text.as_ref() {
            "" => MISSING,
            text => levels.get_index_of(text).unwrap_or_else(|| levels.insert_full(notation::composed(text)).0) as u32,
        };
        let codes = Arc::new(texts.into_iter().map(code).collect());
        Column::new(name, Values::Text { codes, levels: Arc::new(levels.into_iter().collect()) })
    }

    /// For an axis: `Time (h)`, or just the name.
    pub fn caption(&self) -> String {
        let is_named = |unit: &str| self.name.ends_with([')', ']']) || unit.contains(':') && self.name.contains(unit);
        match self.unit.as_deref().filter(|unit| !is_named(unit)) {
            Some(unit) => format!("{} ({unit})", self.name),
            None => self.name.clone(),
        }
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

    pub fn is_text(&self) -> bool {
        matches!(self.values, Values::Text { .. })
    }

    pub fn is_missing(&self, row: usize) -> bool {
        match &self.values {
            Values::Numbers(numbers) | Values::Flags(numbers) => numbers[row].is_nan(),
            Values::Text { codes, levels } => codes[row] as usize >= levels.len(),
        }
    }

    pub fn censoring_at(&self, row: usize) -> Censoring {
        self.censoring.as_ref().map_or(Censoring::Exact, |marks| marks[row])
    }

    /// The values as numbers, `NaN` where missing. Stray text is an error that quotes it.
    ///
    /// A censored value gives its limit: see `censoring`.
    pub fn numbers(&self) -> Result<Arc<Vec<f64>>> {
        let (codes, levels) = match &self.values {
            Values::Numbers(numbers) | Values::Flags(numbers) => return Ok(numbers.clone()),
            Values::Text { codes, levels } => (codes, levels),
        };
        let parsed: Vec<Option<f64>> = levels.iter().map(|level| level.parse().ok()).collect();
        let number = |&code: &u32| parsed.get(code as usize).copied().unwrap_or(Some(f64::NAN));
        codes.iter().map(number).collect::<Option<Vec<f64>>>().map(Arc::new).ok_or_else(|| self.stray_text())
    }

    fn stray_text(&self) -> Error {
        let labels = || (0..self.len()).filter_map(|row| Some((row, self.label(row)?)));
        let stray = labels().find(|(_, text)| notation::measurement(text).is_none());
        let (row, text) = stray.or_else(|| labels().find(|(_, text)| text.parse::<f64>().is_err())).unwrap_or_default();
        let (name, place) = (&self.name, self.place(row));
        let hint = if text.contains(',') && notation::measurement(&text.replace(',', "")).is_some() {
            "say what its comma is: `decimal = \",\"` for a decimal mark, `decimal = \".\"` if it marks thousands"
        } else if text.starts_with('=') {
            "it is a formula without a saved value; open the file in a spreadsheet program, and save it"
        } else if moment::is_moment(&text) {
            "`days`, `hours` and `minutes` in `derive` turn dates and clock times into numbers"
        } else {
            "correct it, or leave the cell empty if the value is missing"
        };
        Diagnostic::new(format!("`{text}` in column `{name}` is not a number ({place})")).hint(hint).into()
    }

    pub(super) fn place(&self, row: usize) -> String {
        Lines::place(self.lines.as_deref(), row)
    }

    /// A value for people to read: empty if missing, whole numbers in full, others to `digits` significant digits.
    ///
    /// Text is as the user wrote it, so a terminal needs `printable`.
    pub fn display(&self, row: usize, digits: usize) -> String {
        let round =
            |x: f64| if x.fract() == 0.0 && x.abs() < 1e12 { (x + 0.0).to_string() } else { significant(x, digits) };
        self.spelled(row, round).into_owned()
    }

    /// A value with every digit, as a file holds it; empty if missing.
    pub(super) fn written(&self, row: usize) -> Cow<'_, str> {
        self.spelled(row, notation::exact)
    }

    fn spelled(&self, row: usize, number: impl Fn(f64) -> String) -> Cow<'_, str> {
        match &self.values {
            Values::Numbers(numbers) if !numbers[row].is_nan() => {
                let mut text = number(numbers[row]);
                text.insert_str(0, self.censoring_at(row).sign());
                text.into()
            }
            _ => self.label(row).unwrap_or_default(),
        }
    }

    /// The same values as text that stays text.
    pub(super) fn as_labels(&self) -> Column {
        let labels = Column::of_text("", (0..self.len()).map(|row| self.written(row)));
        Column { values: labels.values, censoring: None, verbatim: true, ..self.clone() }
    }

    /// Whether two of its labels would be one as numbers.
    pub fn has_twin_labels(&self) -> bool {
        let Values::Text { levels, .. } = &self.values else { return false };
        self.verbatim && notation::twin_spellings(levels.iter().map(String::as_str)).is_some()
    }

    /// The same column as numbers or flags, if all the text that it still holds is that. Labels become numbers only
    /// to hold a censored value, which text cannot.
    pub(super) fn retyped(self) -> Column {
        let Values::Text { codes, levels } = &self.values else { return self };
        let mut used = vec![false; levels.len()];
        codes.iter().filter(|&&code| code != MISSING).for_each(|&code| used[code as usize] = true);
        if !used.contains(&true) {
            return self;
        }
        let parse_all = |parse: fn(&str) -> Option<(f64, Censoring)>| -> Option<Vec<_>> {
            let unused = Some((f64::NAN, Censoring::Exact));
            levels.iter().zip(&used).map(|(level, &used)| if used { parse(level) } else { unused }).collect()
        };
        let numbers = parse_all(|text| notation::measurement(text).filter(|_| !notation::is_long_identifier(text)));
        let are_flags = numbers.is_none();
        let flags = || parse_all(|text| Some((notation::flag(text)?.into(), Censoring::Exact)));
        let Some(parsed) = numbers.or_else(flags) else { return self };
        let censored = parsed.iter().any(|cell| cell.1 != Censoring::Exact);
        let held = levels.iter().zip(&used).filter(|(_, used)| **used).map(|(level, _)| level.as_str());
        if self.verbatim && !censored || notation::are_labels(held) {
            return Column { verbatim: true, ..self };
        }

        let cells =
            || codes.iter().map(|&code| parsed.get(code as usize).copied().unwrap_or((f64::NAN, Censoring::Exact)));
        let numbers = Arc::new(cells().map(|cell| cell.0).collect());
        let censoring = censored.then(|| Arc::new(cells().map(|cell| cell.1).collect()));
        let values = if are_flags { Values::Flags(numbers) } else { Values::Numbers(numbers) };
        Column { values, censoring, verbatim: false, lines: None, doubt: None, ..self }
    }

    /// A value as it names a group or a level; `None` if it is missing.
    pub fn label(&self, row: usize) -> Option<Cow<'_, str>> {
        match &self.values {
            Values::Text { codes, levels } => levels.get(codes[row] as usize).map(|level| level.into()),
            Values::Numbers(numbers) | Values::Flags(numbers) if numbers[row].is_nan() => None,
            Values::Numbers(numbers) => Some((numbers[row] + 0.0).to_string().into()),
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
        let censoring = self.censoring.as_ref().map(|marks| pick(marks, rows));
        let censoring = censoring.filter(|marks| marks.iter().any(|&mark| mark != Censoring::Exact));
        let lines = self.lines.as_ref().map(|lines| Arc::new(lines.take(rows)));
        Column { values, censoring, lines, ..self.clone() }
    }
}
