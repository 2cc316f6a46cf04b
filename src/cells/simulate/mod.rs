//! The `simulate` cell.

mod draw;
mod fields;
mod figures;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

pub use fields::Fields;

use super::fit::{declare_numbers, open, resolve_all};
use super::tables::Replacements;
use super::{Cell, Context, Grid, Names, Needs, Number, Output, Role};
use crate::infer::simulate::{Simulation, Unsettled, Values, draw_scores, of_one_subject};
use crate::model::Model;
use crate::table::{Column, Table};
use crate::work::{Diagnostic, Error, Result, count, significant};
use draw::Draw;

/// Data as the model would give them: each observed column filled in, with noise or without.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SimulateCell {
    /// The model cell; by default the model of `fit`, or else the nearest above.
    model: Option<String>,
    /// A fit whose estimates to use in place of the start values.
    fit: Option<String>,
    /// Parameter values by name. A value may be a fit's estimate: "first.k".
    #[serde(default)]
    values: IndexMap<String, Number>,
    /// The cell with the rows; without `grid`, by default the nearest above.
    data: Option<String>,
    /// The rows, as lists or ranges by name. A name may be a parameter's.
    grid: Option<Grid>,
    /// Repeats the rows for `n` random settings of columns or parameters: { n = 50, dose = "uniform(1, 10)" }.
    draw: Option<Draw>,
    /// Other tables in the place of those that the model reads, such as a new regimen: { records = "planned" }.
    #[serde(default)]
    tables: Replacements,
    /// Whether to add noise; by default true.
    noise: Option<bool>,
    /// States, definitions or expressions to add as columns.
    keep: Option<Names>,
}

impl SimulateCell {
    /// The rows, and those of their columns that the settings made.
    fn rows(&self, context: &dyn Context) -> Result<(Table, Vec<String>)> {
        let given = match (&self.grid, context.inputs("data").first()) {
            (Some(grid), _) => Some(grid.table()?),
            (_, Some(id)) => Some(context.table(id)?),
            _ => None,
        };
        let made = given.iter().filter(|_| self.grid.is_some()).flat_map(Table::names);
        let mut made: Vec<String> = made.map(str::to_owned).collect();
        made.extend(self.draw.iter().flat_map(Draw::names).cloned());
        let table = match (given, &self.draw) {
            (given, Some(draw)) => draw.repeat(given.as_ref(), context.work().seed.named("draw"))?,
            (Some(given), None) => given,
            (None, None) => {
                let hint = "name a table in `data`, or add `grid = { t = { from = 0, to = 10, n = 11 } }`";
                return Err(Diagnostic::new("there are no rows to simulate").hint(hint).into());
            }
        };
        if table.rows() == 0 { Err(Error::new("the data have no rows")) } else { Ok((table, made)) }
    }
}

impl Cell for SimulateCell {
    const NAME: &'static str = "simulate";
    const SERVES_AS: &'static [Role] = &[Role::Data];

    fn declare(&self, needs: &mut dyn Needs) -> Result<()> {
        if self.data.is_some() && self.grid.is_some() {
            let fault = Diagnostic::new("the rows come from `data` or from `grid`, not from both");
            return Err(fault.hint("to repeat a table over a grid, use `cross` in a data cell").into());
        }
        if self.fit.is_some() {
            needs.input("fit", self.fit.as_deref(), Role::Fit)?;
        }
        if self.model.is_some() || self.fit.is_none() {
            needs.input("model", self.model.as_deref(), Role::Model)?;
        }
        if self.grid.is_none() {
            needs.optional(self.data.as_deref(), Role::Data)?;
        }
        self.tables.declare(needs)?;
        declare_numbers(needs, self.values.values())
    }

    fn run(&self, context: &dyn Context) -> Result<Output> {
        let fit = self.fit.as_ref().map(|_| open(context)).transpose()?;
        let text = match &fit {
            Some(fits) if self.model.is_none() => fits.study.model.text.to_string(),
            _ => context.model()?,
        };
        let (mut model, work) = (of_one_subject(&Model::parse(&text)?)?, context.work());
        let tables = self.tables.apply(context, &mut model)?;
        let (mut table, made) = self.rows(context)?;
        table = self.tables.complete(&table, &mut model, &tables)?;
        if let Some(fit) = fit.as_ref().filter(|fit| fit.study.by.iter().any(|name| table.find(name).is_none())) {
            table = table.cross(&fit.labels()?)?;
        }
        let mut values = Values::new(&model, &table, &made, resolve_all(context, &self.values)?, fit.as_ref())?;
        let apart = Vec::from_iter(values.keys().map(str::to_owned));
        values.scores = Table::new(draw_scores(&model, &table, &made, &apart, work.seed.named("effects"))?);
        let levels = values.scores.names().map(|name| values.scores.groups(&[name.to_owned()]).map(|all| all.len()));
        let subjects = levels.collect::<Result<Vec<_>>>()?.into_iter().min();
        let subjects = subjects.map_or(String::new(), |subjects| format!(" of {}", count(subjects, "new subject")));
        let unread = model.parameters.iter().map(|parameter| &parameter.name);
        let mut warnings: Vec<String> = unread
            .filter(|&name| !apart.contains(name) && table.names().any(|column| column == name))
            .map(|name| format!("the data's column `{name}` is not read, since the model declares that parameter"))
            .collect();
        let (keep, noise) = (Names::of(&self.keep), self.noise.unwrap_or(true));
        let mut simulation = Simulation::new(model, table, tables, values, keep, noise)?;
        let (solved, unsettled) = simulation.solve(work)?;
        let mut series = simulation.series(&solved, &mut work.seed.named("noise").random())?;

        let mut table = simulation.table.clone();
        for each in &series {
            let name = table.find(&each.name).filter(|_| each.is_observed).map_or(&each.name, |known| &known.name);
            table.set(Column::of_numbers(name.clone(), each.drawn.as_ref().unwrap_or(&each.centres).iter().copied()));
        }
        series.retain(|each| !simulation.is_effect(each));
        let mut figures = vec![figures::rows(&simulation, &solved.plan, &series)?];
        if let Some((row, values)) = simulation.first_solved(&solved)? {
            figures.extend(Fields { scenario: simulation.scenario(), values: &values, row }.figures(&work.cancel)?);
        }
        figures.retain(|figure| !figure.panels.is_empty());

        let rows = count(table.rows(), "row");
        let is_noisy = series.iter().any(|each| each.drawn.is_some());
        let noisy = if is_noisy { "with" } else { "without" };
        let grid = solved.nodes.as_ref().map_or(String::new(), |nodes| format!(", on a grid of {nodes}"));
        let mut fields = json!({ "rows": table.rows() });
        if let Some(nodes) = &solved.nodes {
            fields["nodes"] = json!(nodes);
        }
        let observed = (0..table.rows()).filter(|&row| simulation.is_observed(row));
        let empty = observed.filter(|&row| series.iter().all(|each| each.centres[row].is_nan())).count();
        if empty > 0 {
            warnings.insert(0, format!("left {} empty, for lack of a value that the model reads", count(empty, "row")));
        }
        warnings.extend(unsettled.map(|unsettled| match unsettled {
            Unsettled::Grid(moved, nodes) => format!("the results still moved by {}% when the grid was refined to {nodes}; for a finer one, add `nodes` to the `space` line", significant(100.0 * moved, 2)),
            Unsettled::Tolerance(place) => format!("from {place} on, the results still moved when the tolerance was tightened to {:e}; either they are a difference so small that only rounding is left of it, or the model is chaotic and they are one of its possible paths", solved.tolerance),
        }));
        Ok(Output {
            verdict: format!("Simulated {rows}{subjects} {noisy} noise{grid}."),
            badge: rows,
            warnings,
            method: super::methods::simulation(&solved.plan, solved.tolerance, is_noisy),
            fields,
            figures,
            ..Output::of_table(table)
        })
    }
}
