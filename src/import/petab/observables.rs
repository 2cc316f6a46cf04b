//! The observable table: one observation for each observable that was measured.

use indexmap::IndexMap;

use super::columns::{Cells, Draft};
use super::formula;
use super::measurements::{Measurement, Measurements};
use super::sheet::Row;
use crate::import::math::Math;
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
    pub fn new(row: Row<'a>, number: usize, all: &'a Measurements) -> Result<Option<Self>> {
        let measurements: Vec<_> = all.rows.iter().filter(|measurement| measurement.observable == number).collect();
        if measurements.is_empty() {
            return Ok(None);
        }
        let mut own = 0..measurements.len();
        let place = |measurement: &Measurement| (measurement.observable == number).then(|| own.next()).flatten();
        let index = all.rows.iter().map(place).map(|place| place.unwrap_or(measurements.len())).collect();
        Ok(Some(Observable { row, column: row.id("observableId")?, measurements, index }))
    }

    pub fn values(&self) -> impl Iterator<Item = f64> {
        self.index.iter().map(|&at| self.measurements.get(at).map_or(f64::NAN, |measurement| measurement.value))
    }

    /// Its family, with the arguments.
    pub fn distribution(&self, draft: &mut Draft) -> Result<Math> {
        let mut centre = formula::read(&draft.system, self.row, "observableFormula")?;
        let mut spread = formula::read(&draft.system, self.row, "noiseFormula")?;
        let mut meanings = IndexMap::new();
        for kind in ["observableParameter", "noiseParameter"] {
            meanings.extend(self.placeholders(draft, kind, [&centre, &spread])?);
        }
        self.resolve(draft, &mut centre, "observableFormula", &meanings)?;
        let id = self.row.id("observableId")?;
        if !draft.system.quantities.contains_key(&id) {
            meanings.insert(id, centre.clone());
        }
        self.resolve(draft, &mut spread, "noiseFormula", &meanings)?;

        let family = self.row.one_of("noiseDistribution", &["normal", "laplace"])?;
        let transformation = self.row.one_of("observableTransformation", &["lin", "log", "log10"])?;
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

    /// What each `KINDn_ID` in the formulas stands for, by the measurements' column `KINDs`.
    fn placeholders(&self, draft: &mut Draft, kind: &str, formulas: [&Math; 2]) -> Result<Vec<(String, Math)>> {
        let (id, column) = (self.row.text("observableId")?, format!("{kind}s"));
        let number = |name: &str| name.strip_prefix(kind)?.strip_suffix(id)?.strip_suffix('_')?.parse::<usize>().ok();
        let wanted = formulas.into_iter().flat_map(Math::names).filter_map(number).max().unwrap_or(0);
        let mut rows = Vec::new();
        for Measurement { row, .. } in &self.measurements {
            let texts: Vec<&str> = row.get(&column).into_iter().flat_map(|cell| cell.split(';')).collect();
            if texts.len() != wanted {
                let (wanted, given) = (count(wanted, "placeholder"), texts.len());
                let message = format!("`{id}` has {wanted} for `{column}`, but this row gives {given}");
                return Err(row.fault(&column, message).into());
            }
            rows.push(
                texts.into_iter().map(|text| draft.value(*row, &column, text.trim())).collect::<Result<Vec<_>>>()?,
            );
        }
        let meaning = |at: usize| {
            let name = format!("{kind}{}_{id}", at + 1);
            let values = rows.iter().map(|values| Some(values[at].clone())).chain([None]).collect();
            let formula = draft.formula_for(&name, false, Cells { values, index: &self.index })?;
            Ok((name, formula))
        };
        (0..wanted).map(meaning).collect()
    }

    fn resolve(
        &self,
        draft: &Draft,
        formula: &mut Math,
        column: &str,
        meanings: &IndexMap<String, Math>,
    ) -> Result<()> {
        let known = &draft.system.quantities;
        if let Some(name) = formula.names().find(|name| !(meanings.contains_key(*name) || known.contains_key(*name))) {
            let fault = self.row.fault(column, format!("`{name}` is neither in the model nor in the parameter table"));
            return Err(fault.suggest(name, known.keys().chain(meanings.keys()).map(String::as_str)).into());
        }
        formula.replace(&mut |part| if let Math::Name(name) = part { meanings.get(name).cloned() } else { None });
        Ok(())
    }
}
