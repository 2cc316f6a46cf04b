use super::index::Version;
use super::tsv::{ById, Row, TsvFile};
use crate::work::{Error, Result};

pub fn required(version: Version) -> &'static [&'static str] {
    match version {
        Version::One => &["observableId", "simulationConditionId", "time", "measurement"],
        Version::Two => &["observableId", "time", "measurement"],
    }
}

pub struct Measurement<'a> {
    pub row: Row<'a>,
    pub observable: usize,
    pub time: f64,
    pub value: f64,
}

impl Measurement<'_> {
    pub fn check_not_before(&self, start: f64) -> Result<()> {
        if self.time < start {
            let message = format!("this time is before the simulation starts, at {start}");
            return Err(self.row.fault("time", message).into());
        }
        Ok(())
    }
}

/// `model` is the id that version 2 gives the problem's model.
pub fn read<'a>(files: &'a [TsvFile], observables: &ById, model: Option<&str>) -> Result<Vec<Measurement<'a>>> {
    let mut all = Vec::new();
    for row in files.iter().flat_map(TsvFile::rows) {
        let (time, value) = (row.number("time")?, row.number("measurement")?);
        if value.is_infinite() {
            return Err(row.fault("measurement", "a measurement must be finite").into());
        }
        if let Some((named, model)) = row.get("modelId").zip(model).filter(|(named, model)| named != model) {
            return Err(row.fault("modelId", format!("the problem's model is `{model}`, not `{named}`")).into());
        }
        all.push(Measurement { row, observable: row.find("observableId", observables, "observable")?, time, value });
    }
    if all.is_empty() { Err(Error::new("the problem has no measurements")) } else { Ok(all) }
}
