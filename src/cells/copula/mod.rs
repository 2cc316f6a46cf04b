//! The `copula` cell.

mod bounds;
mod figures;
mod report;
mod rows;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Cell, Context, Names, Needs, Output, Role, Value};
use crate::density::{self, Family};
use crate::table::{Column, Table};
use crate::work::{Error, Result};
pub(super) use figures::{STEPS, axis};
pub(super) use rows::exact_numbers;

const MOST_DRAWN_VALUES: usize = 100_000_000;

/// The joint distribution of some columns, such as the estimates from many fits: smooth marginals and a copula.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CopulaCell {
    /// The cell with the rows; by default the nearest data above.
    data: Option<String>,
    /// The columns; by default the parameters of a table of fits.
    of: Option<Names>,
    /// Columns whose marginals are smoothed on a log scale; by default the `log` parameters.
    log: Option<Names>,
    /// The ranges of columns: `{ share = [0, 1] }`; by default a parameter's bounds, or what the rows suggest.
    #[serde(default)]
    bounds: IndexMap<String, [f64; 2]>,
    /// `auto` takes the family with the least AIC, or a mixture where the rows bend or cluster. Clayton, Gumbel and
    /// Frank are for pairs.
    #[serde(default)]
    family: Family,
    /// The share of rows that is held out, to validate the fit; by default 0.2.
    test: Option<f64>,
    /// How many draws from the fitted distribution make the table; by default 2000.
    samples: Option<usize>,
}

impl Cell for CopulaCell {
    const NAME: &'static str = "copula";
    const SERVES_AS: &'static [Role] = &[Role::Copula];

    fn declare(&self, needs: &mut dyn Needs) -> Result<()> {
        needs.input("data", self.data.as_deref(), Role::Data)
    }

    fn run(&self, context: &dyn Context) -> Result<Output> {
        let work = context.work();
        let table = context.table(self.data.as_ref().unwrap_or(&context.input("data")?))?;
        let mut warnings = Vec::new();
        let (mut training, used) = rows::variables(&table, self.of.as_ref(), self.log.as_ref(), &mut warnings)?;
        let guessed = bounds::settle(&mut training, &self.bounds, &|row| table.place(used[row]))?;
        let samples = self.samples.unwrap_or(2000);
        let most = MOST_DRAWN_VALUES / training.len();
        if !(1..=most).contains(&samples) {
            return Err(Error::new(format!("`samples` is from 1 to {most}, not {samples}")));
        }
        let held_out = rows::hold_out(&mut training, self.test.unwrap_or(0.2), work.seed, &mut warnings)?;
        let fitted = density::fit(&training, held_out.as_deref().unwrap_or_default(), self.family, work)?;
        let validate = |held_out: &Vec<_>| density::validate(&fitted, held_out, work);
        let validation = held_out.as_ref().map(validate).transpose()?;
        let draws = fitted.joint.sample(samples, work)?;

        let mut output = report::describe(&fitted, &training, validation.as_ref());
        output.verdict += &guessed;
        output.figures = figures::all(&fitted.joint, &training, held_out.as_deref(), &draws);
        output.warnings.splice(0..0, warnings);
        let column = |(variable, draws): (&density::Variable, Vec<f64>)| Column {
            log: variable.log,
            parameter: true,
            bounds: Some(variable.bounds),
            ..Column::of_numbers(&variable.name, draws)
        };
        output.tables.insert("table".to_owned(), Table::new(training.iter().zip(draws).map(column)));
        output.value = Value::Copula(fitted.joint);
        Ok(output)
    }
}
