//! The observable table: one observation for each observable that was measured.

use indexmap::IndexMap;

use super::columns::Draft;
use super::formula;
use super::index::Version;
use super::measurements::Measurement;
use super::tsv::Row;
use crate::import::math::{Math, identifier};
use crate::import::system::Quantity;
use crate::model::Binary;
use crate::work::{Result, count};

pub const REQUIRED: [&str; 3] = ["observableId", "observableFormula", "noiseFormula"];

/// One observable, and its measurements.
pub struct Observable<'a> {
    pub row: Row<'a>,
    pub column: String,
    measurements: Vec<&'a Measurement<'a>>,
    /// For each of the table's rows, its place among `measurements`; one past them for other observables' rows.
    index: Vec<usize>,
}

impl<'a> Observable<'a> {
    /// `None` if it was never measured.
    pub fn new(row: Row<'a>, number: usize, all: &'a [Measurement]) -> Result<Option<Self>> {
        let measurements: Vec<_> = all.iter().filter(|measurement| measurement.observable == number).collect();
        if measurements.is_empty() {
            return Ok(None);
        }
        let mut own = 0..measurements.len();
        let place = |measurement: &Measurement| (measurement.observable == number).then(|| own.next()).flatten();
        let index = all.iter().map(place).map(|place| place.unwrap_or(measurements.len())).collect();
        Ok(Some(Observable { row, column: row.id("observableId")?, measurements, index }))
    }

    pub fn values(&self) -> impl Iterator<Item = f64> {
        self.index.iter().map(|&at| self.measurements.get(at).map_or(f64::NAN, |measurement| measurement.value))
    }

    /// Its family, with the arguments.
    pub fn distribution(&self, draft: &mut Draft, version: Version) -> Result<Math> {
        let centre = formula::read(&draft.system, self.row, "observableFormula")?;
        let spread = formula::read(&draft.system, self.row, "noiseFormula")?;
        let mut meanings = IndexMap::new();
        for kind in ["observable", "noise"] {
            let names = match version {
                Version::One => self.numbered_placeholders(kind, [&centre, &spread])?,
                Version::Two => self.declared_placeholders(draft, kind)?,
            };
            meanings.extend(self.placeholders(draft, kind, names)?);
        }
        let centre = self.resolve(draft, centre, "observableFormula", &meanings)?;
        if !draft.system.quantities.contains_key(&self.column) {
            meanings.insert(self.column.clone(), centre.clone());
        }
        let mut spread = self.resolve(draft, spread, "noiseFormula", &meanings)?;

        let (family, transformation) = match version {
            Version::One => (
                self.row.one_of("noiseDistribution", &["normal", "laplace"])?,
                self.row.one_of("observableTransformation", &["lin", "log", "log10"])?,
            ),
            Version::Two => {
                let family =
                    self.row.one_of("noiseDistribution", &["normal", "laplace", "log-normal", "log-laplace"])?;
                family.strip_prefix("log-").map_or((family, "lin"), |family| (family, "log"))
            }
        };
        if transformation == "lin" {
            return Ok(Math::call(family, vec![centre, spread]));
        }
        if let Some(measurement) = self.measurements.iter().find(|measurement| measurement.value <= 0.0) {
            let message = format!("`{}` is compared on a log scale, so its measurements must be positive", self.column);
            return Err(measurement.row.fault("measurement", message).into());
        }
        if transformation == "log10" {
            spread = spread.join(Binary::Multiply, Math::call("log", vec![Math::Number(10.0)]));
        }
        Ok(Math::call(&format!("log{family}"), vec![centre, spread]))
    }

    /// `KINDParameter1_ID` and so on, as far as the formulas count.
    fn numbered_placeholders(&self, kind: &str, formulas: [&Math; 2]) -> Result<Vec<String>> {
        let (id, stem) = (self.row.text("observableId")?, format!("{kind}Parameter"));
        let number = |name: &str| name.strip_prefix(&stem)?.strip_suffix(id)?.strip_suffix('_')?.parse::<u16>().ok();
        let last = formulas.into_iter().flat_map(Math::names).filter_map(number).max().unwrap_or(0);
        Ok((1..=last).map(|number| format!("{stem}{number}_{id}")).collect())
    }

    fn declared_placeholders(&self, draft: &Draft, kind: &str) -> Result<Vec<String>> {
        let (column, mut names) = (format!("{kind}Placeholders"), Vec::new());
        for text in self.row.list(&column) {
            let fault = |problem: &str| self.row.fault(&column, format!("the placeholder `{text}` {problem}"));
            let name = identifier(text).ok_or_else(|| fault("is not a valid id"))?;
            // A column may be another observable's placeholder of that name.
            let is_column = matches!(draft.system.quantities.get(&name), Some(Quantity::Column));
            let is_quantity = draft.system.quantities.contains_key(&name) && !is_column;
            let is_repeated =
                names.contains(&name) || (kind == "noise" && self.row.list("observablePlaceholders").contains(&text));
            if is_quantity || is_repeated || draft.conditioned.contains(&name) {
                return Err(fault("has another meaning already").into());
            }
            names.push(name);
        }
        Ok(names)
    }

    /// What each placeholder stands for, by the measurements' column `KINDParameters`.
    fn placeholders(&self, draft: &mut Draft, kind: &str, names: Vec<String>) -> Result<Vec<(String, Math)>> {
        let (id, column) = (self.row.text("observableId")?, format!("{kind}Parameters"));
        let mut rows = Vec::new();
        for Measurement { row, .. } in &self.measurements {
            let texts = row.list(&column);
            if texts.len() != names.len() {
                let (wanted, given) = (count(names.len(), "placeholder"), texts.len());
                let message = format!("`{id}` has {wanted} for `{column}`, but this row gives {given}");
                return Err(row.fault(&column, message).into());
            }
            rows.push(texts.into_iter().map(|text| draft.value(*row, &column, text)).collect::<Result<Vec<_>>>()?);
        }
        let meaning = |(at, name): (usize, String)| {
            let values: Vec<_> = rows.iter().map(|values| Some(values[at].clone())).chain([None]).collect();
            let formula = draft.formula_for(&name, false, &values, &self.index)?;
            Ok((name, formula))
        };
        names.into_iter().enumerate().map(meaning).collect()
    }

    fn resolve(&self, draft: &Draft, math: Math, column: &str, meanings: &IndexMap<String, Math>) -> Result<Math> {
        formula::check_names(&draft.system, &math, self.row, column, meanings)?;
        Ok(math.with(|name| meanings.get(name).or(draft.current.get(name))))
    }
}
