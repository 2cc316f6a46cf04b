//! From a problem's files to model text and a table.

use std::sync::Arc;

use itertools::Itertools;

use super::columns::Draft;
use super::conditions::Conditions;
use super::design::Design;
use super::experiments::Experiments;
use super::index::{Index, Listed, Version};
use super::measurements::{self, Measurement};
use super::observables::{self, Observable};
use super::tsv::{ById, TsvFile, by_id};
use super::{mapping, parameters};
use crate::import::math::Math;
use crate::import::sbml;
use crate::import::source::Source;
use crate::import::system::Quantity;
use crate::import::translate::Translation;
use crate::table::{Column, Table};
use crate::work::{Diagnostic, Result};

pub struct Problem {
    pub model: Translation,
    /// One row a measurement, in the order of the files.
    pub table: Table,
    /// Experiments; in version 1, distinct pairs of a condition and its pre-equilibration.
    pub conditions: usize,
    /// What the problem's version calls one of them.
    pub noun: &'static str,
}

/// Gives a file's bytes.
type Read<'a> = &'a dyn Fn(&str) -> Result<Arc<Vec<u8>>>;

/// Reads the YAML file at `path` and all that it lists, without translating them.
pub fn petab_files(path: &str, read: Read) -> Result<()> {
    Index::read(&Source::new(path, &read(path)?))?.all().try_for_each(|file| source(file, read).map(drop))
}

pub fn petab(path: &str, read: Read) -> Result<Problem> {
    let index = Index::read(&Source::new(path, &read(path)?))?;
    let read_all = |files: &[Listed], required: &[&str]| -> Result<Vec<TsvFile>> {
        files.iter().map(|file| TsvFile::read(source(file, read)?, required)).collect()
    };
    let (version, is_first) = (index.version, index.version == Version::One);
    let parameter_files = read_all(&index.parameters, &parameters::REQUIRED)?;
    let condition_files =
        read_all(&index.conditions, if is_first { &Conditions::REQUIRED } else { &Experiments::CHANGES })?;
    let experiment_files = read_all(&index.experiments, &Experiments::PERIODS)?;
    let observable_files = read_all(&index.observables, &observables::REQUIRED)?;
    let measurement_files = read_all(&index.measurements, measurements::required(version))?;
    let mapping_files = read_all(&index.mappings, &mapping::REQUIRED)?;

    let parameters = by_id(&parameter_files, "parameterId")?;
    let observables = by_id(&observable_files, "observableId")?;
    let measurements = measurements::read(&measurement_files, &observables, index.model_id.as_deref())?;
    let design: Box<dyn Design> = match version {
        Version::One => Box::new(Conditions::read(&condition_files, &measurements)?),
        Version::Two => Box::new(Experiments::read(&condition_files, &experiment_files, &measurements)?),
    };

    let system = sbml::read(&source(&index.model, read)?, &design.changed())?;
    let mut draft = Draft { system, ..Draft::default() };
    if !is_first {
        let all = [&parameter_files, &observable_files, &measurement_files].into_iter().flatten();
        draft.system.warnings.extend(all.flat_map(outdated_columns));
    }
    mapping::apply(&mut draft.system, &mapping_files)?;
    parameters::apply(&mut draft, &parameters, version)?;
    for target in design.targets()? {
        target.admit(&mut draft, &parameters, &observables)?;
    }
    let noun = if is_first { "condition" } else { "experiment" };
    let observed = add_measurements(&mut draft, &measurements, &observables, &*design, noun)?;
    design.apply(&mut draft)?;
    for observable in observed {
        draft.system.observations[&observable.column] = observable.distribution(&mut draft, version)?;
    }
    let conditions = design.index().iter().unique().count();
    Ok(Problem { model: draft.system.translate()?, table: draft.table, conditions, noun })
}

fn source(file: &Listed, read: Read) -> Result<Source> {
    let bytes = read(&file.path).map_err(|error| match error.diagnostics() {
        [first, ..] => Diagnostic { place: file.mention.place.clone(), ..first.clone() }.into(),
        [] => error,
    })?;
    Ok(Source::new(&file.path, &bytes))
}

/// Version 2 allows any further column and gives it no meaning, but these were meant to have one.
fn outdated_columns(file: &TsvFile) -> impl Iterator<Item = String> {
    let outdated = [
        ("observableTransformation", "noiseDistribution"),
        ("objectivePriorType", "priorDistribution"),
        ("simulationConditionId", "experimentId"),
        ("preequilibrationConditionId", "experimentId"),
    ];
    let is_used = |old: &str| file.rows().any(|row| row.get(old).is_some_and(|cell| cell != "lin"));
    let used = outdated.into_iter().filter(move |(old, _)| is_used(old));
    used.map(|(old, new)| format!("column `{old}` is not read: PEtab 2 has `{new}` in its place"))
}

/// Adds the columns for experiment, time and each observable, which so get the first choice of names.
fn add_measurements<'a>(
    draft: &mut Draft,
    all: &'a [Measurement],
    observables: &ById<'a>,
    design: &dyn Design,
    noun: &str,
) -> Result<Vec<Observable<'a>>> {
    let mut observed = Vec::new();
    for (number, row) in observables.values().enumerate() {
        let Some(observable) = Observable::new(*row, number, all)? else { continue };
        draft.system.observations.insert(observable.column.clone(), Math::Number(0.0));
        draft.add_column(Column::of_numbers(&observable.column, observable.values()))?;
        observed.push(observable);
    }
    let labels = Column::of_text(draft.system.add(noun, Quantity::Column), design.labels());
    let time = Column::of_numbers("t", all.iter().map(|measurement| measurement.time));
    draft.table =
        Table::new([labels.take(design.index()), time].into_iter().chain(draft.table.columns().iter().cloned()));
    Ok(observed)
}
