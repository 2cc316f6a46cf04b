//! The steps from a table as it was read to the cell's own. Excluded rows take them too, so that plots can show them.

use super::exclude::{ENTRY, part};
use super::excluded::{self, Origins, REASON, Reshaped, VALUE};
use super::{DataCell, Join, Melt};
use crate::cells::columns::without;
use crate::cells::{Context, Names};
use crate::derive::Scope;
use crate::table::{Column, Table, check_size, clash_of_units};
use crate::work::Result;

/// In place of an entry's number, for a row that a cell above excluded.
const INHERITED: f64 = -1.0;

impl DataCell {
    pub(super) fn reshaped(&self, read: Table, context: &dyn Context, warnings: &mut Vec<String>) -> Result<Reshaped> {
        let whole = self.reshape(read, &[], context, warnings)?;
        let parted = part(&whole, &self.exclude, warnings)?;
        let kept = parted.as_ref().map_or(&whole, |parted| &parted.kept);
        let (table, passed) = self.compute(kept.clone(), context, warnings)?;

        let is_blanked = |name: &String| parted.as_ref().is_some_and(|parted| parted.blanked.contains(name));
        let originals = without(&whole, |column| !self.derive.contains_key(&column.name) && !is_blanked(&column.name));
        let picks = parted.iter().map(|parted| &parted.rows).chain(&passed);
        let originals = picks.fold(originals, |originals, rows| originals.take(rows));

        let left_out: Vec<_> =
            parted.iter().map(|parted| parted.excluded.clone()).chain(self.inherited(context)).collect();
        let excluded = if left_out.is_empty() { Table::default() } else { self.as_if_kept(kept, &left_out, context)? };
        let entries = excluded.find(ENTRY).map(Column::numbers).transpose()?.unwrap_or_default();
        let entries = entries.iter().map(|&entry| (entry != INHERITED).then_some(entry as usize)).collect();
        let is_idle = |column: &Column| column.name == VALUE && (0..column.len()).all(|row| column.is_missing(row));
        Ok(Reshaped {
            table,
            excluded: without(&excluded, |column| column.name == ENTRY || is_idle(column)),
            origins: Origins { names: whole.names().map(str::to_owned).collect(), originals, entries },
            rows_before: whole.rows(),
        })
    }

    /// The rows that the one cell in `from` excludes, reshaped; `None` if they cannot be.
    fn inherited(&self, context: &dyn Context) -> Option<Table> {
        let Some(Names::One(from)) = &self.from else { return None };
        let above = context.table(&format!("{from}.{}", excluded::TABLE)).ok().filter(|_| !from.contains('.'))?;
        let marks: Vec<_> = above.names().filter(|name| [REASON, VALUE].contains(name)).map(str::to_owned).collect();
        let mut table = self.reshape(above, &marks, context, &mut Vec::new()).ok()?;
        table.set(Column::of_numbers(ENTRY, vec![INHERITED; table.rows()]));
        let Some(only) = table.find(VALUE).cloned() else { return Some(table) };
        let renamed = |name: &str| self.rename.get(name).map_or(name, String::as_str).to_owned();
        if let Some(melt) = &self.melt {
            // Of a row that lost one value, only the melted row with that value is excluded.
            let names = table.find(&renamed(melt.name()))?;
            let is_excluded = |&row: &usize| only.label(row).is_none_or(|only| Some(only) == names.label(row));
            let rows: Vec<_> = (0..table.rows()).filter(is_excluded).collect();
            return Some(without(&table.take(&rows), |column| column.name == VALUE));
        }
        table.set(Column::of_text(VALUE, (0..only.len()).map(|row| renamed(&only.label(row).unwrap_or_default()))));
        Some(table)
    }

    /// The excluded rows with the columns that they would derive beside the kept ones, or else without any.
    fn as_if_kept(&self, kept: &Table, excluded: &[Table], context: &dyn Context) -> Result<Table> {
        let excluded = Table::stack(excluded)?;
        if self.derive.is_empty() && self.test.is_none() {
            return Ok(excluded);
        }
        let all =
            Table::stack(&[kept.clone(), excluded.clone()]).and_then(|all| self.compute(all, context, &mut Vec::new()));
        context.work().cancel.check()?;
        let Ok((all, _)) = all else { return Ok(without(&excluded, |column| self.derive.contains_key(&column.name))) };
        let entries = all.column(ENTRY)?;
        let rows = all.take(&(0..all.rows()).filter(|&row| !entries.is_missing(row)).collect::<Vec<_>>());
        let (marks, values): (Vec<_>, Vec<_>) =
            rows.columns().iter().partition(|c| [VALUE, REASON].contains(&&*c.name));
        Ok(Table::new(values.into_iter().chain(marks).cloned()))
    }

    /// `marks` are further columns that `melt` keeps.
    fn reshape(
        &self,
        mut table: Table,
        marks: &[String],
        context: &dyn Context,
        warnings: &mut Vec<String>,
    ) -> Result<Table> {
        if let Some(melt @ Melt { keep, value, .. }) = &self.melt {
            table = table.melt(&[Names::of(keep), marks].concat(), melt.name(), value.as_deref().unwrap_or("value"))?;
        }
        table = table.rename(&self.rename)?;
        if let Some(Join { with, on }) = &self.join {
            let (other, on) = (context.table(with)?, on.as_ref().map(Names::as_slice));
            let names = on.map_or_else(|| other.names().map(str::to_owned).collect(), <[_]>::to_vec);
            let keys = |of: &Table| {
                Table::new(
                    names.iter().filter_map(|name| Some(Column { name: name.clone(), ..of.find(name)?.clone() })),
                )
            };
            warnings
                .extend(clash_of_units(&[("this table".into(), keys(&table)), (format!("`{with}`"), keys(&other))]));
            table = table.join(&other, with, on)?;
        }
        if let Some(grid) = &self.cross {
            let axes = grid.axes()?;
            let rows = axes.iter().fold(table.rows(), |rows, axis| rows.saturating_mul(axis.len()));
            check_size(rows, table.columns().len() + axes.len())?;
            table = table.cross(&grid.table()?)?;
        }
        self.clock.into_iter().for_each(|clock| table.set_clock(clock));
        Ok(table)
    }

    /// Also returns the rows that pass `where`, if there is one.
    fn compute(
        &self,
        mut table: Table,
        context: &dyn Context,
        warnings: &mut Vec<String>,
    ) -> Result<(Table, Option<Vec<usize>>)> {
        let by = Names::of(&self.by);
        let scope = Scope { by, dates: self.dates, work: context.work() };
        for (name, formula) in &self.derive {
            check_size(table.rows(), 1)?;
            let column = scope.derive(&table, name, &formula.text(), warnings)?;
            table.set(column);
        }
        by.iter().try_for_each(|name| table.column(name).map(drop))?;
        let Some(test) = &self.test else { return Ok((table, None)) };
        check_size(table.rows(), 1)?;
        let rows = scope.rows_where(&table, test, warnings)?;
        check_size(rows.len(), table.columns().len())?;
        Ok((table.filtered(&rows), Some(rows)))
    }
}
