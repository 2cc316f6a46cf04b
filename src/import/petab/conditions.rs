//! Version 1: a condition table with a column for each target, and a pair of conditions for each measurement.

use indexmap::IndexSet;
use itertools::Itertools;

use super::columns::Draft;
use super::design::{Design, Target};
use super::measurements::Measurement;
use super::phases::{Phases, Setting};
use super::tsv::{ById, TsvFile, by_id};
use crate::import::math::identifier;
use crate::work::Result;

/// Indices into the conditions.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Pair {
    before: Option<usize>,
    during: usize,
}

pub struct Conditions<'a> {
    files: &'a [TsvFile],
    rows: ById<'a>,
    pairs: IndexSet<Pair>,
    index: Vec<usize>,
}

impl<'a> Conditions<'a> {
    pub const REQUIRED: [&'static str; 1] = ["conditionId"];

    pub fn read(files: &'a [TsvFile], measurements: &[Measurement]) -> Result<Self> {
        let (rows, mut pairs, mut index) = (by_id(files, "conditionId")?, IndexSet::new(), Vec::new());
        for measurement in measurements {
            const BEFORE: &str = "preequilibrationConditionId";
            let find = |column| measurement.row.find(column, &rows, "condition");
            let before = measurement.row.get(BEFORE).map(|_| find(BEFORE)).transpose()?;
            index.push(pairs.insert_full(Pair { before, during: find("simulationConditionId")? }).0);
            measurement.check_not_before(0.0)?;
        }
        Ok(Conditions { files, rows, pairs, index })
    }
}

impl Design for Conditions<'_> {
    fn index(&self) -> &[usize] {
        &self.index
    }

    fn labels(&self) -> Vec<String> {
        let id = |condition: usize| self.rows.get_index(condition).map_or("", |entry| entry.0);
        let uses = self.pairs.iter().counts_by(|pair| pair.during);
        let label = |pair: &Pair| match pair.before {
            Some(before) if uses[&pair.during] > 1 => format!("{} after {}", id(pair.during), id(before)),
            _ => id(pair.during).to_owned(),
        };
        self.pairs.iter().map(label).collect()
    }

    fn targets(&self) -> Result<Vec<Target<'_>>> {
        let cells = self.files.iter().flat_map(|file| file.columns().map(|column| (file.header(), column)));
        let targets = cells.filter(|(_, column)| !matches!(*column, "conditionId" | "conditionName"));
        Ok(targets.map(|(row, column)| Target { id: column, row, column }).collect())
    }

    fn apply(&self, draft: &mut Draft) -> Result<()> {
        let mut phases = Phases::new(draft, &self.index, self.pairs.iter().map(|pair| pair.before.is_some()).collect());
        let mut resets: Vec<_> = self.pairs.iter().map(|pair| pair.before.map(|_| Vec::new())).collect();
        for column in IndexSet::<&str>::from_iter(self.targets()?.iter().map(|target| target.column)) {
            let id = identifier(column).unwrap_or_default();
            let cell = |condition: usize| {
                let row = self.rows[condition];
                row.get(column).map(|text| phases.draft.value(row, column, text)).transpose()
            };
            let setting =
                |pair: &Pair| Ok(Setting { before: pair.before.map_or(Ok(None), cell)?, during: cell(pair.during)? });
            let settings: Vec<Setting> = self.pairs.iter().map(setting).collect::<Result<_>>()?;
            if !phases.is_state(&id) {
                // An empty cell leaves a species as it settled, but returns a parameter to the model's value.
                let is_species = phases.draft.system.species.contains(&id);
                phases.set_constant(&id, &settings, is_species)?;
                continue;
            }
            phases.set_initial(&id, &settings)?;
            for (resets, setting) in resets.iter_mut().zip(settings) {
                if let (Some(resets), Some(value)) = (resets, setting.during) {
                    resets.push(phases.draft.system.assignment(&id, value));
                }
            }
        }
        phases.finish(&resets)
    }
}
