//! The `profile` cell.

mod groups;
mod report;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::fit::open;
use super::settings::checked_levels;
use super::{Cell, Context, Grid, Names, Needs, Output, Role, Value};
use crate::infer::fit::{Fit, Optimum, Spread, Threshold};
use crate::infer::likelihood::{Formulas, Quantity, SPIKE};
use crate::infer::profile::{Detail, Profile, Request, profiles};
use crate::table::Column;
use crate::work::{Diagnostic, Error, Result, Work};

const BESIDE_SPIKE: &str = "near the estimate the noise of a few rows can shrink to nothing, so the likelihood has no maximum unless the noise parameters are fixed or bounded";

/// How far each parameter can move before the fit gets worse, with all the others re-optimised.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ProfileCell {
    /// The fit; by default the nearest above.
    fit: Option<String>,
    /// Parameters, derived quantities or expressions; by default every estimated parameter.
    of: Option<Names>,
    /// Confidence levels; by default [0.95].
    levels: Option<Vec<f64>>,
    /// Where the deviance threshold comes from.
    #[serde(default)]
    threshold: Threshold,
    /// By name, more values at which to draw a profile.
    grid: Option<Grid>,
}

/// What later cells take from a profile.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Profiled {
    pub fit: String,
    /// The groups in which it found a better optimum than the fit did.
    pub better: Vec<(usize, Optimum)>,
}

/// The settings, checked and compiled.
struct Asked {
    /// `None` stands for every estimated parameter.
    formulas: Option<Formulas>,
    /// As the user ordered them.
    levels: Vec<f64>,
    threshold: Threshold,
    grid: Vec<Column>,
}

/// The profiles of one fit.
struct Traced {
    fit: Fit,
    quantities: Vec<Quantity>,
    /// Empty if there can be no intervals.
    profiles: Vec<Profile>,
    /// For each level.
    thresholds: Vec<f64>,
    without_intervals: Option<&'static str>,
    /// The log-likelihood gained over the fit's optimum.
    gained: f64,
}

impl Traced {
    /// Each end that was found, with its quantity's name.
    fn ends(&self) -> impl Iterator<Item = (&str, &[f64])> {
        self.quantities.iter().zip(&self.profiles).flat_map(|(quantity, profile)| {
            let ends = profile.intervals.iter().flat_map(|interval| &interval.ends).filter(|end| end.is_reached());
            ends.map(|end| (quantity.name.as_str(), &end.x[..]))
        })
    }
}

impl Asked {
    fn trace(
        &self,
        mut fit: Fit,
        detail: Detail,
        spread: Spread,
        work: &Work,
        preview: &(dyn Fn(&Traced) + Sync),
    ) -> Result<Traced> {
        let (problem, x) = (&fit.problem, fit.position());
        let quantities = match &self.formulas {
            Some(formulas) => formulas.quantities(problem)?,
            None => (0..problem.free.len()).map(|i| Quantity::parameter(problem, i)).collect(),
        };
        if quantities.is_empty() {
            return Err(Error::new("there is nothing to profile: the fit estimates no parameter"));
        }
        let quantities =
            quantities.into_iter().map(|q| q.checked(problem, &x, &work.cancel)).collect::<Result<Vec<_>>>()?;
        let thresholds: Vec<f64> = self.levels.iter().map(|&level| fit.threshold(self.threshold, level, 1)).collect();
        let mut ascending = thresholds.clone();
        ascending.sort_by(f64::total_cmp);
        ascending.dedup();
        let grids = self.grids(&quantities)?;
        let requests = quantities.iter().zip(&grids);
        let requests: Vec<_> =
            requests.map(|(quantity, grid)| Request { quantity, thresholds: &ascending, grid, detail }).collect();

        let before = fit.best().cost;
        let traced = |fit: &Fit, profiles: &[Profile], without_intervals| Traced {
            fit: fit.clone(),
            quantities: quantities.clone(),
            profiles: profiles.to_vec(),
            thresholds: thresholds.clone(),
            without_intervals,
            gained: before - fit.best().cost,
        };
        if let Some(why) = fit.without_intervals(&work.cancel)? {
            return Ok(traced(&fit, &[], Some(why)));
        }
        let regular = fit.optima.clone();
        let done = profiles(&mut fit, &requests, spread, work, &|fit, done| preview(&traced(fit, done, None)))?;
        // A better optimum may be a perfect fit.
        let why = if fit.best().cost < before { fit.without_intervals(&work.cancel)? } else { None };
        if why == Some(SPIKE) {
            return Ok(traced(&Fit { optima: regular, ..fit }, &[], Some(BESIDE_SPIKE)));
        }
        Ok(traced(&fit, if why.is_none() { &done } else { &[] }, why))
    }

    /// For each quantity, on its search scale.
    fn grids(&self, quantities: &[Quantity]) -> Result<Vec<Vec<f64>>> {
        let mut grids = vec![Vec::new(); quantities.len()];
        for column in &self.grid {
            let names = quantities.iter().map(|quantity| quantity.name.as_str());
            let Some(k) = names.clone().position(|name| name == column.name) else {
                let fault = Diagnostic::new(format!("`grid` names `{}`, which is not profiled here", column.name));
                return Err(fault.suggest(&column.name, names).into());
            };
            let values = column.numbers()?;
            grids[k] = values.iter().map(|&value| quantities[k].searched(value)).filter(|v| v.is_finite()).collect();
        }
        Ok(grids)
    }
}

impl Cell for ProfileCell {
    const NAME: &'static str = "profile";

    fn declare(&self, needs: &mut dyn Needs) -> Result<()> {
        needs.input("fit", self.fit.as_deref(), Role::Fit)
    }

    fn run(&self, context: &dyn Context) -> Result<Output> {
        let levels = checked_levels(self.levels.as_deref())?;
        let opened = open(context)?;
        let formulas = self.of.as_ref().map(|of| opened.study.formulas(of.as_slice())).transpose()?;
        let grid = self.grid.as_ref().map_or(Ok(Vec::new()), Grid::axes)?;
        let asked = Asked { formulas, levels, threshold: self.threshold, grid };
        let (output, better) = if opened.is_grouped() {
            groups::each(&opened, &asked, context.work())?
        } else {
            let report = |traced: &Traced| report::single(traced, &asked.levels, &context.work().cancel);
            let preview = |traced: &Traced| context.preview(&|| report(traced).unwrap_or_default());
            let traced = asked.trace(opened.fit(0)?, Detail::Curve, Spread::Alone, context.work(), &preview)?;
            let mut output = report(&traced)?;
            output.warnings.extend(super::fit::warning_at_ends(&traced.fit, traced.ends(), &context.work().cancel)?);
            (output, Vec::from_iter((traced.gained > 0.0).then(|| (0, traced.fit.best().clone()))))
        };
        Ok(Output { value: Value::Profile(Profiled { fit: opened.id, better }), ..output })
    }
}
