//! Predictions from the rows of a `sample` cell.

use std::collections::HashMap;

use itertools::Itertools;

use super::report;
use super::rows::{Question, Rows};
use crate::cells::groups::some_fits;
use crate::cells::{Context, Fitted, Output, Value};
use crate::infer::groups::{Fits, key};
use crate::infer::predict::{Options, quantile_bands};
use crate::model::{Model, Parameter};
use crate::solve::parameters;
use crate::table::Table;
use crate::work::{Diagnostic, Error, Result, Work, count, percent};

/// A table of draws, with the fit that they are of.
pub struct Sample {
    id: String,
    pub fits: Fits,
    table: Table,
    /// The rows of the table that each group has.
    rows_of: HashMap<Vec<Option<String>>, Vec<usize>>,
    /// What the fit's data cell left out.
    pub excluded: Table,
    is_unsound: bool,
}

impl Sample {
    pub fn read(context: &dyn Context) -> Result<Sample> {
        let id = context.input("sample")?;
        let output = context.output(&id)?;
        let Value::Sample { fit } = &output.value else {
            return Err(Error::new(format!("cell `{id}` holds no sample")));
        };
        let fitted = Fitted::read(context, fit)?;
        let excluded = fitted.recipe.excluded(context);
        let (fits, table) = (fitted.open(context)?, context.table(&id)?);
        let rows_of = (0..table.rows()).into_group_map_by(|&row| key(&table, &fits.study.by, row));
        Ok(Sample { id, fits, table, rows_of, excluded, is_unsound: output.unsound })
    }

    /// Quantiles over at most `options.samples` evenly spaced draws. For rows that name fitted subjects, the question
    /// is put to the conditional model. `ask` puts it to another.
    pub fn predict(
        &self,
        question: &Question,
        ask: &(dyn Fn(&Model) -> Result<Question> + Sync),
        names_subjects: bool,
        options: &Options,
        work: &Work,
    ) -> Result<Output> {
        let (study, given) = (&self.fits.study, question.given.by_group(&self.fits)?);
        let mut output = some_fits(&self.fits, &Vec::from_iter(given.keys().copied()), work, &|group, fit, work| {
            let (problem, model) = (&fit.problem, question.targets.plan.model());
            let all = self.rows_of.get(&key(&study.table, &study.by, self.fits.rows[group].rows[0]));
            let all = all.ok_or_else(|| Error::new(format!("`{}` has no draws of this group", self.id)))?;
            let n = options.samples.min(all.len());
            let chosen = Vec::from_iter((0..n).map(|k| all[k * all.len() / n]));
            let rows = Rows::new(question, &given[&group], Some(problem))?;
            rows.check_draws(n)?;

            let mut known = problem.parameters.clone();
            let mut draws = vec![fit.best().values.clone(); n];
            for &parameter in &problem.free {
                let values = self.column(&known[parameter], &chosen)?;
                draws.iter_mut().zip(values).for_each(|(all, own)| all[parameter] = own);
            }
            let mut only_effects = model.clone();
            only_effects.parameters.drain(..model.first_effect());
            for effect in parameters(&only_effects, &rows.table, &Vec::from_iter(0..rows.table.rows()))? {
                let values = self.column(&effect, &chosen)?;
                draws.iter_mut().zip(values).for_each(|(all, own)| all.push(own));
                known.push(effect);
            }

            let (sites, wanted) = (rows.sites()?, Vec::from_iter(0..rows.table.rows()));
            let bands = quantile_bands(&known, &draws, &sites, &wanted, options, work)?;
            let each = match names_subjects {
                _ if model.effects.is_empty() => "",
                false => ", for a typical subject",
                true => ", with each subject's own effects",
            };
            let (draws, options) = (count(n, "draw"), Options { samples: n, ..*options });
            let source = format!("{draws} of `{}`{each}", self.id);
            let moved =
                self.fits.conditional_bands(problem, &|full| rows.sites_for(&ask(full)?), &bands.0, &work.cancel)?;
            let mut output = report::of_draws(&rows, bands, &options, &source)?;
            if let Some(moved) = moved {
                report::mark_conditional(&mut output, &moved);
            }
            // A paper has no cells to name.
            let level = percent(options.level);
            let method = format!("The band holds the central {level} of the predictions from {draws}{each}.");
            Ok(Output { method, ..output })
        })?;
        if self.is_unsound {
            let warning =
                format!("some or all draws of `{}` cannot be trusted, and so neither can their band", self.id);
            output.warnings.insert(0, warning);
        }
        Ok(Output { unsound: output.unsound || self.is_unsound, ..output })
    }

    fn column(&self, parameter: &Parameter, rows: &[usize]) -> Result<Vec<f64>> {
        let Some(column) = self.table.columns().iter().find(|column| column.name == parameter.name) else {
            let fault = Diagnostic::new(format!("`{}` has no draws of `{}`", self.id, parameter.name));
            return Err(fault.hint("a posterior has the effects of fitted subjects").into());
        };
        let numbers = column.numbers()?;
        Ok(rows.iter().map(|&row| numbers[row]).collect())
    }
}
