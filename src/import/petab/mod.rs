//! PEtab 1.0 (Schmiester et al. 2021): an SBML model with tables of parameters, conditions, observables and
//! measurements.

mod columns;
mod conditions;
mod formula;
mod index;
mod measurements;
mod observables;
mod parameters;
mod sheet;

use std::sync::Arc;

use indexmap::IndexMap;

use super::math::Math;
use super::source::Source;
use super::system::Quantity;
use super::{Translation, sbml};
use crate::table::{Column, Table};
use crate::work::{Diagnostic, Result};
use columns::Draft;
use index::{Index, Listed};
use measurements::Measurements;
use observables::Observable;
use sheet::{ById, Sheet, by_id};

pub struct Problem {
    pub model: Translation,
    /// One row a measurement, in the order of the files.
    pub table: Table,
    /// Distinct pairs of a condition and its pre-equilibration.
    pub conditions: usize,
}

/// Gives a file's bytes.
type Read<'a> = &'a dyn Fn(&str) -> Result<Arc<Vec<u8>>>;

/// Reads the YAML file at `path` and all that it lists, without translating them.
pub fn petab_files(path: &str, read: Read) -> Result<()> {
    Index::read(&Source::new(path, &read(path)?))?.all().try_for_each(|file| bytes_of(file, read).map(drop))
}

pub fn petab(path: &str, read: Read) -> Result<Problem> {
    let index = Index::read(&Source::new(path, &read(path)?))?;
    let source = |file: &Listed| bytes_of(file, read).map(|bytes| Source::new(&file.path, &bytes));
    let sheets = |files: &[Listed], required: &[&str]| -> Result<Vec<Sheet>> {
        files.iter().map(|file| Sheet::read(source(file)?, required)).collect()
    };
    let mut system = sbml::read(&source(&index.model)?)?;
    let parameter_sheets = sheets(&index.parameters, &parameters::REQUIRED)?;
    let condition_sheets = sheets(&index.conditions, &conditions::REQUIRED)?;
    let observable_sheets = sheets(&index.observables, &observables::REQUIRED)?;
    let measurement_sheets = sheets(&index.measurements, &measurements::REQUIRED)?;

    let parameters = by_id(&parameter_sheets, "parameterId")?;
    let conditions = by_id(&condition_sheets, "conditionId")?;
    let observables = by_id(&observable_sheets, "observableId")?;
    let measurements = Measurements::read(&measurement_sheets, &observables, &conditions)?;
    parameters::apply(&mut system, &parameters)?;
    let targets = conditions::targets(&mut system, &condition_sheets, &parameters, &observables)?;

    let mut draft = Draft { system, table: Table::default(), conditioned: targets.keys().cloned().collect() };
    let observed = add_measurements(&mut draft, &measurements, &observables, &conditions)?;
    conditions::apply(&mut draft, &targets, &conditions, &measurements)?;
    for observable in observed {
        draft.system.observations[&observable.column] = observable.distribution(&mut draft)?;
    }
    Ok(Problem { model: draft.system.translate()?, table: draft.table, conditions: measurements.experiments.len() })
}

fn bytes_of(file: &Listed, read: Read) -> Result<Arc<Vec<u8>>> {
    read(&file.path).map_err(|error| match error.diagnostics() {
        [first, ..] => Diagnostic { place: file.mention.place.clone(), ..first.clone() }.into(),
        [] => error,
    })
}

/// Adds the columns for condition, time and each observable, which so get the first choice of names.
fn add_measurements<'a>(
    draft: &mut Draft,
    all: &'a Measurements,
    observables: &ById<'a>,
    conditions: &ById,
) -> Result<Vec<Observable<'a>>> {
    let mut observed = Vec::new();
    for (number, row) in observables.values().enumerate() {
        let Some(observable) = Observable::new(*row, number, all)? else { continue };
        draft.system.observations.insert(observable.column.clone(), Math::Number(0.0));
        draft.add_column(Column::of_numbers(&observable.column, observable.values()))?;
        observed.push(observable);
    }
    let id = |condition: usize| conditions.get_index(condition).map_or("", |entry| entry.0);
    let mut uses: IndexMap<usize, usize> = IndexMap::new();
    all.experiments.iter().for_each(|experiment| *uses.entry(experiment.during).or_default() += 1);
    let labels = all.experiments.iter().map(|experiment| match experiment.before {
        Some(before) if uses[&experiment.during] > 1 => format!("{} after {}", id(experiment.during), id(before)),
        _ => id(experiment.during).to_owned(),
    });
    let experiments: Vec<usize> = all.rows.iter().map(|measurement| measurement.experiment).collect();
    let condition = Column::of_text(draft.system.add("condition", Quantity::Column), labels).take(&experiments);
    let time = Column::of_numbers("t", all.rows.iter().map(|measurement| measurement.time));
    draft.table = Table::new([condition, time].into_iter().chain(draft.table.columns().iter().cloned()));
    Ok(observed)
}
