//! The condition table: constants and initial values for each experiment, and pre-equilibration.

use indexmap::IndexMap;

use super::columns::{Cells, Draft};
use super::measurements::Measurements;
use super::sheet::{ById, Row, Sheet};
use crate::import::math::{Math, identifier};
use crate::import::system::{Quantity, Settling, System};
use crate::work::Result;

pub const REQUIRED: [&str; 1] = ["conditionId"];

/// What one experiment's conditions say about one quantity.
struct Setting {
    settles: bool,
    before: Option<Math>,
    during: Option<Math>,
}

/// Each quantity that the tables set, and its column there.
pub fn targets<'a>(
    system: &mut System,
    sheets: &'a [Sheet],
    parameters: &ById,
    observables: &ById,
) -> Result<IndexMap<String, &'a str>> {
    let mut targets = IndexMap::new();
    for sheet in sheets {
        for column in sheet.columns().filter(|column| !matches!(*column, "conditionId" | "conditionName")) {
            let fault = |message: &str| sheet.header().fault(column, format!("`{column}` {message}"));
            let id = identifier(column).ok_or_else(|| fault("is not a valid id"))?;
            if parameters.contains_key(column) {
                return Err(fault("is set both here and in the parameter table").into());
            }
            match system.quantities.get(&id) {
                Some(Quantity::Rule(_) | Quantity::Reaction { .. }) => {
                    return Err(fault("is defined by a rule or a reaction, so a condition cannot set it").into());
                }
                Some(_) => {}
                None if observables.values().any(|row| mentions(*row, column)) => {
                    system.quantities.insert(id.clone(), Quantity::Unset(fault("has no value in some condition")));
                }
                None => {
                    let fault = fault("is no parameter, species or compartment of the model");
                    return Err(fault.suggest(column, system.quantities.keys().map(String::as_str)).into());
                }
            }
            targets.insert(id, column);
        }
    }
    Ok(targets)
}

/// An observable's formulas may bring in a parameter that the model lacks.
fn mentions(observable: Row, id: &str) -> bool {
    let formulas = ["observableFormula", "noiseFormula"].into_iter().filter_map(|column| observable.get(column));
    formulas.flat_map(|formula| formula.split(|c: char| c != '_' && !c.is_alphanumeric())).any(|word| word == id)
}

pub fn apply(draft: &mut Draft, targets: &IndexMap<String, &str>, conditions: &ById, all: &Measurements) -> Result<()> {
    let index: Vec<usize> = all.rows.iter().map(|measurement| measurement.experiment).collect();
    let mut phases = Phases { draft, index: &index, settling: Settling::default(), flag: None };
    for (id, column) in targets {
        let cell = |condition: usize| {
            let row = conditions[condition];
            row.get(column).map(|text| phases.draft.value(row, column, text)).transpose()
        };
        let mut settings = Vec::new();
        for experiment in &all.experiments {
            let before = experiment.before.map(cell).transpose()?;
            settings.push(Setting {
                settles: before.is_some(),
                before: before.flatten(),
                during: cell(experiment.during)?,
            });
        }
        match phases.draft.system.quantities[id] {
            Quantity::State { .. } | Quantity::Concentration { .. } => phases.set_state(id, &settings)?,
            _ => phases.set_constant(id, &settings)?,
        }
    }
    let settles = || all.experiments.iter().map(|experiment| experiment.before.is_some());
    if settles().any(|settles| settles) {
        let flags = settles().map(|settles| Some(Math::Number(settles.into())));
        let test = phases.formula("preequilibrated", false, flags.collect())?;
        let test = Some(test).filter(|test| *test != Math::Number(1.0));
        draft.system.settling = Some(Settling { test, ..phases.settling });
    }
    Ok(())
}

struct Phases<'a> {
    draft: &'a mut Draft,
    index: &'a [usize],
    settling: Settling,
    /// A constant that is 1 while settling, once one is needed.
    flag: Option<String>,
}

impl Phases<'_> {
    fn formula(&mut self, name: &str, is_own: bool, values: Vec<Option<Math>>) -> Result<Math> {
        self.draft.formula_for(name, is_own, Cells { values, index: self.index })
    }

    fn set_state(&mut self, id: &str, settings: &[Setting]) -> Result<()> {
        let system = &self.draft.system;
        let state = system.assignment(id, Math::Number(0.0)).0;
        let Quantity::State { initial, .. } = &system.quantities[&state] else { return Ok(()) };
        let or = |cell: Option<&Math>, unset: &Math| {
            Some(cell.map_or(unset.clone(), |v| system.assignment(id, v.clone()).1))
        };
        let initials =
            settings.iter().map(|s| or(if s.settles { &s.before } else { &s.during }.as_ref(), initial)).collect();
        let kept = Math::name(&state);
        let resets = settings.iter().map(|s| or(s.during.as_ref(), &kept).filter(|_| s.settles)).collect();

        let value = self.formula(&format!("{id}_initial"), false, initials)?;
        if let Quantity::State { initial, .. } = &mut self.draft.system.quantities[&state] {
            *initial = value;
        }
        if settings.iter().any(|setting| setting.settles && setting.during.is_some()) {
            let reset = self.formula(&format!("{id}_reset"), false, filled(resets))?;
            self.settling.resets.push((state, reset));
        }
        Ok(())
    }

    fn set_constant(&mut self, id: &str, settings: &[Setting]) -> Result<()> {
        let system = &mut self.draft.system;
        let default = match &system.quantities[id] {
            Quantity::Constant(value) => value.clone(),
            Quantity::Unset(fault) => Math::Name(system.add(&format!("{id}_default"), Quantity::Unset(fault.clone()))),
            _ => return Ok(()),
        };
        // An empty cell leaves a species as it settled, but returns a parameter to the model's value.
        let is_species = system.species.contains(id);
        let or_default = |cell: Option<&Math>| cell.unwrap_or(&default).clone();
        let during =
            settings.iter().map(|s| Some(or_default(s.during.as_ref().or(s.before.as_ref().filter(|_| is_species)))));
        let during: Vec<_> = during.collect();
        let before: Vec<_> = settings.iter().map(|s| s.settles.then(|| or_default(s.before.as_ref()))).collect();

        let differs = before.iter().zip(&during).any(|(before, during)| before.is_some() && before != during);
        let all_plain = before.iter().flatten().all(|value| self.draft.is_plain(value));
        let mut value = self.formula(id, all_plain || !differs, during)?;
        if differs {
            let before = self.formula(&format!("{id}_before"), false, filled(before))?;
            match all_plain {
                true => self.settling.overrides.push((id.to_owned(), before)),
                // A formula may read what other overrides change, which the right side of an override does not see.
                false => value = Math::choice(self.while_settling(), before, value),
            }
        }
        self.draft.system.quantities[id] =
            if value == Math::name(id) { Quantity::Column } else { Quantity::Constant(value) };
        Ok(())
    }

    fn while_settling(&mut self) -> Math {
        Math::name(self.flag.get_or_insert_with(|| {
            let flag = self.draft.system.add("settling", Quantity::Constant(Math::Number(0.0)));
            self.settling.overrides.push((flag.clone(), Math::Number(1.0)));
            flag
        }))
    }
}

/// Experiments without pre-equilibration repeat another's value: a row with an empty condition would be left out.
fn filled(values: Vec<Option<Math>>) -> Vec<Option<Math>> {
    let filler = values.iter().flatten().next().cloned();
    values.into_iter().map(|value| value.or_else(|| filler.clone())).collect()
}
