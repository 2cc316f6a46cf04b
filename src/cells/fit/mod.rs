//! The `fit` cell, and how other cells get at a fit.

mod advice;
mod figures;
mod groups;
mod maps;
mod open;
mod report;
mod subjects;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;

pub use advice::{conditional_warning, grid_warning, loose_warning, without_spread};
pub use open::{declare_numbers, open, resolve_all};

use super::data::excluded;
use super::{Cell, Context, Fitted, Names, Needs, Number, Output, Recipe, Role, Value, methods};
use crate::infer::discretisation::{GridCheck, estimate};
use crate::infer::estimation::Estimation;
use crate::infer::fit::{Method, Search};
use crate::infer::likelihood::Setup;
use crate::work::{Diagnostic, Error, Result};

/// More starts than this are surely a slip.
const MOST_STARTS: usize = 1_000_000;

/// Maximum-likelihood estimates of a model's parameters, with standard errors.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct FitCell {
    /// The model cell; by default the nearest above.
    model: Option<String>,
    /// The cell with the data; by default the nearest above.
    data: Option<String>,
    /// Start values by name, in place of the model's. A value may be another fit's estimate: "first.k".
    #[serde(default)]
    start: IndexMap<String, Number>,
    /// Parameters to hold at a value, by name.
    #[serde(default)]
    fix: IndexMap<String, Number>,
    /// Lower and upper bounds by name, in place of the model's.
    #[serde(default)]
    bounds: IndexMap<String, [f64; 2]>,
    /// How many searches; by default as many as the problem turns out to need. 1 searches only from the start values.
    starts: Option<usize>,
    /// How to search.
    #[serde(default)]
    method: Method,
    /// Columns whose groups are each fitted on their own.
    by: Option<Names>,
    /// The solver's relative tolerance.
    tolerance: Option<f64>,
}

/// All that a `fit` cell yields.
pub fn output(
    recipe: Recipe,
    estimation: Estimation,
    grid: Option<GridCheck>,
    context: &dyn Context,
) -> Result<Output> {
    let (fits, excluded, cancel) = (&estimation.fits, recipe.excluded(context), &context.work().cancel);
    let mut output = match &estimation.diagnoses[0] {
        Ok(diagnosis) if !fits.is_grouped() => {
            report::single(fits, diagnosis, recipe.search.method, &excluded, cancel)?
        }
        _ => groups::each(&estimation, &excluded, cancel)?,
    };
    output.verdict += &excluded::sentence(&excluded);
    output.method = methods::fit(&estimation, recipe.search.method)
        + &subjects::method(&fits.study)
        + &excluded::sentence(&excluded);
    if let Some(grid) = grid {
        output.fields["nodes"] = serde_json::json!(grid.nodes);
        output.verdict.extend(grid.was_chosen.then(|| format!(" The grid was refined to {}.", grid.nodes)));
        output.warnings.extend(advice::coarse_grid(fits, &grid)?);
    }
    // A grid that was chosen stands in the model's text, so every later cell works on it too.
    let recipe = Recipe { model: fits.study.model.text.to_string(), ..recipe };
    Ok(Output { value: Value::Fit(Fitted { recipe, groups: estimation.fits.groups, reduced_from: None }), ..output })
}

impl Cell for FitCell {
    const NAME: &'static str = "fit";
    const SERVES_AS: &'static [Role] = &[Role::Fit];

    fn declare(&self, needs: &mut dyn Needs) -> Result<()> {
        needs.input("model", self.model.as_deref(), Role::Model)?;
        needs.input("data", self.data.as_deref(), Role::Data)?;
        declare_numbers(needs, self.start.values().chain(self.fix.values()))
    }

    fn refresh(&self, context: &dyn Context, mut cached: Output) -> Result<Output> {
        if let Value::Fit(Fitted { recipe, .. }) = &mut cached.value {
            recipe.data = context.input("data")?;
            recipe.respell(context.model()?)?;
        }
        Ok(cached)
    }

    fn run(&self, context: &dyn Context) -> Result<Output> {
        if self.starts.is_some_and(|starts| !(1..=MOST_STARTS).contains(&starts)) {
            let fault = Diagnostic::new(format!("`starts` must be between 1 and {MOST_STARTS}"));
            return Err(fault.hint("`method = \"none\"` evaluates the start values without a search").into());
        }
        if self.tolerance.is_some_and(|tolerance| !(1e-14..=0.1).contains(&tolerance)) {
            return Err(Error::new("`tolerance` must be between 1e-14 and 0.1"));
        }
        let model = context.model()?;
        let setup = Setup {
            start: resolve_all(context, &self.start)?,
            fix: resolve_all(context, &self.fix)?,
            bounds: self.bounds.clone(),
            tolerance: self.tolerance,
        };
        let search = Search { method: self.method, starts: self.starts };
        let recipe = Recipe {
            model,
            data: context.input("data")?,
            by: Names::of(&self.by).to_vec(),
            setup,
            search,
            held: None,
            flat: None,
        };
        let (estimation, grid) = estimate(recipe.study(context)?, search, context.work())?;
        output(recipe, estimation, grid, context)
    }
}
