//! Ties a plan to tables: which column is which, which rows share a solve, and what each of them sees.

mod columns;
mod experiment;
mod levels;
mod sides;

use std::sync::Arc;

pub use columns::column_name;
pub use experiment::{Batch, Condition, Experiment};
pub use levels::{Instance, instances, parameters};
pub use sides::EventRows;

use super::Plan;
use crate::table::Table;
use crate::work::{Error, Result};
use columns::Columns;
use sides::Sides;

/// A plan with its columns found, once for any number of experiments.
pub struct Binding {
    plan: Arc<Plan>,
    sides: Sides,
    tables: Vec<Columns>,
    /// For each readout, its index into `tables`.
    table_of: Vec<usize>,
}

impl Binding {
    /// `tables` has one table for each readout, or one for all. `named` gives the tables that the model
    /// text names; where one of them has a column of `by`, each row sees only its own part of it.
    pub fn new(
        plan: &Arc<Plan>,
        tables: &[&Table],
        named: &dyn Fn(&str) -> Result<Table>,
        by: &[String],
    ) -> Result<Binding> {
        let mut distinct: Vec<&Table> = Vec::new();
        let mut table_of = Vec::new();
        for &table in tables.iter().cycle().take(plan.readouts.len()) {
            distinct.extend((!distinct.iter().any(|known| std::ptr::eq(*known, table))).then_some(table));
            table_of.extend(distinct.iter().position(|known| std::ptr::eq(*known, table)));
        }
        let sides = Sides::new(plan, named, by)?;
        let mut faults = Vec::new();
        let columns = |(index, table): (usize, &&Table)| {
            let readouts: Vec<usize> = (0..table_of.len()).filter(|&readout| table_of[readout] == index).collect();
            Columns::new(plan, &readouts, table, &sides, &mut faults)
        };
        let tables = distinct.iter().enumerate().map(columns).collect();
        if faults.is_empty() {
            Ok(Binding { plan: plan.clone(), sides, tables, table_of })
        } else {
            Err(Error::Failed(faults))
        }
    }

    pub fn plan(&self) -> &Arc<Plan> {
        &self.plan
    }

    /// Whether a row has the time, the predictors and the conditions that a readout needs.
    #[inline]
    pub fn is_complete(&self, readout: usize, row: usize) -> bool {
        self.tables[self.table_of[readout]].is_complete(&self.plan, readout, row)
    }
}
