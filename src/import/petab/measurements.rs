use indexmap::IndexSet;

use super::sheet::{ById, Row, Sheet};
use crate::work::{Error, Result};

pub const REQUIRED: [&str; 4] = ["observableId", "simulationConditionId", "time", "measurement"];

/// Indices into the conditions.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Experiment {
    pub before: Option<usize>,
    pub during: usize,
}

pub struct Measurement<'a> {
    pub row: Row<'a>,
    pub observable: usize,
    pub experiment: usize,
    pub time: f64,
    pub value: f64,
}

#[derive(Default)]
pub struct Measurements<'a> {
    pub rows: Vec<Measurement<'a>>,
    pub experiments: IndexSet<Experiment>,
}

impl<'a> Measurements<'a> {
    pub fn read(sheets: &'a [Sheet], observables: &ById, conditions: &ById) -> Result<Self> {
        let mut all = Measurements::default();
        for row in sheets.iter().flat_map(Sheet::rows) {
            let find = |column: &str, known: &ById, table: &str| -> Result<usize> {
                let id = row.text(column)?;
                let unknown =
                    || row.fault(column, format!("the {table} table has no `{id}`")).suggest(id, known.keys().copied());
                Ok(known.get_index_of(id).ok_or_else(unknown)?)
            };
            const BEFORE: &str = "preequilibrationConditionId";
            let before = row.get(BEFORE).map(|_| find(BEFORE, conditions, "condition")).transpose()?;
            let experiment = Experiment { before, during: find("simulationConditionId", conditions, "condition")? };
            let (time, value) = (row.number("time")?, row.number("measurement")?);
            if time < 0.0 {
                return Err(row.fault("time", "this time is before the simulation starts, at 0").into());
            }
            if value.is_infinite() {
                return Err(row.fault("measurement", "a measurement must be finite").into());
            }
            let observable = find("observableId", observables, "observable")?;
            let experiment = all.experiments.insert_full(experiment).0;
            all.rows.push(Measurement { row, observable, experiment, time, value });
        }
        if all.rows.is_empty() { Err(Error::new("the problem has no measurements")) } else { Ok(all) }
    }
}
