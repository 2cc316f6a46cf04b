//! Which rows of a table are observations, where dosing records stand among them.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::Binding;
use super::columns::Columns;
use super::lookup::fault;
use super::records::{Record, or_zero};
use crate::model::{Parameter, Slot, Variable};
use crate::work::{Error, Result};

impl Binding {
    /// For each row of the first table, whether it is a dose, has an `EVID` other than 0, or an `MDV` of 1. Empty for a
    /// model without `doses`. `AMT` counts only in the records' own file, since elsewhere it may be a covariate.
    pub fn unobserved(&self) -> Result<Vec<bool>> {
        let (Some((index, side)), Some(columns)) = (self.sides.of_doses(), self.tables.first()) else {
            return Ok(Vec::new());
        };
        let data = &columns.table;
        let (kinds, missing) = (or_zero(data, "EVID")?, or_zero(data, "MDV")?);
        if let Some(row) = missing.iter().position(|code| !matches!(code, 0.0 | 1.0)) {
            let (place, code) = (data.place(row), missing[row]);
            return Err(Error::new(format!("{place}: `MDV` is {code}, and the codes are 0 and 1")));
        }
        let is_own = side.is_interleaved || *data == side.table;
        let (amounts, coded) = (if is_own { or_zero(data, "AMT")? } else { Vec::new() }, data.find("EVID"));
        let is_dose = |row: usize| {
            amounts.get(row).is_some_and(|&amount| amount > 0.0) && coded.is_none_or(|kind| kind.is_missing(row))
        };
        let unobserved =
            Vec::from_iter((0..data.rows()).map(|row| kinds[row] != 0.0 || missing[row] == 1.0 || is_dose(row)));
        let has_subjects = is_own || self.plan.model.effects.iter().any(|effect| effect.per == side.keys);
        let (model, conditions) = (&self.plan.model, &self.plan.conditions);
        // Rows from elsewhere may ask for one subject under several conditions, though not with several sets of effects.
        let numbers = if is_own { &conditions.columns[..] } else { &[] };
        let with_levels = |&slot: &usize| match model.slots[slot] {
            Slot::Declared(p) if is_own || p >= model.first_effect() => Some((slot, &model.parameters[p])),
            _ => None,
        };
        let levelled =
            conditions.slots.iter().filter_map(with_levels).filter(|each| !each.1.per.is_empty()).collect_vec();
        if has_subjects && !(numbers.is_empty() && levelled.is_empty()) {
            self.refuse_changing_conditions(columns, index, (numbers, &levelled), &unobserved)?;
        }
        Ok(unobserved)
    }

    /// A condition holds all through a row's solve, so one that changes between resets would rewrite the subject's past.
    fn refuse_changing_conditions(
        &self,
        columns: &Columns,
        side: usize,
        (numbers, levelled): (&[usize], &[(usize, &Parameter)]),
        unobserved: &[bool],
    ) -> Result<()> {
        let (model, table, times) = (&self.plan.model, &columns.table, columns.values(Variable::Time));
        let (doses, mut resets, mut first_rows) = (&self.sides.all[side], FxHashMap::default(), FxHashMap::default());
        let is_used =
            |&row: &usize| !unobserved[row] && (0..self.table_of.len()).any(|readout| self.is_complete(readout, row));
        for row in (0..times.len()).filter(is_used) {
            let subject = columns.label(side, row);
            let own: &Vec<Record> = resets.entry(subject).or_insert_with(|| {
                let records = doses.event_rows(subject).unwrap_or_default().records;
                records.into_iter().filter(|record| record.resets).collect()
            });
            let line = table.origin(row).map_or(u32::MAX, |origin| origin.line);
            let line_of = |reset: &Record| doses.table.origin(reset.row).map_or(0, |origin| origin.line);
            let passed = own.iter().filter(|reset| (reset.time, line_of(reset)) <= (times[row], line)).count();
            let first = *first_rows.entry((subject, passed)).or_insert(row);
            let change_in = |name: &str| {
                format!(
                    "`{name}` changes between {} and {}, which share their doses",
                    table.place(first),
                    table.place(row)
                )
            };
            let differs = |(slot, _): &&(usize, &Parameter)| {
                columns.slots[*slot].as_ref().is_some_and(|levels| levels.codes[row] != levels.codes[first])
            };
            if let Some((_, parameter)) = levelled.iter().find(differs) {
                let hint = format!(
                    "a state cannot carry over from one level to the next; if nothing does, begin each with `EVID` 4, \
                     or write `per {}` in the `doses` line",
                    parameter.per.join(", ")
                );
                return Err(model.fault(change_in(&parameter.name), &parameter.span).hint(hint).into());
            }
            let changes = |&&column: &&usize| {
                let values = columns.values(Variable::Column(column));
                (values[row] - values[first]).abs() > 0.0
            };
            if let Some(column) = numbers.iter().find(changes).map(|&column| &model.columns[column]) {
                let (name, records) = (&column.name, &doses.name);
                let per = if doses.keys.is_empty() { String::new() } else { format!(" per {}", doses.keys.join(", ")) };
                let follow = format!(
                    "to follow it in time, write `input now(t) = {records}.{name} step{per}`, and read `now(t)`"
                );
                return Err(fault(change_in(name), &column.place)
                    .hint(follow)
                    .hint("if nothing carries over from one occasion to the next, add the occasion's column to `per`")
                    .into());
            }
        }
        Ok(())
    }
}
