//! The `reparameterise` cell.

mod figures;
mod report;

use schemars::JsonSchema;
use serde::Deserialize;

use super::{Cell, Context, Fitted, Needs, Output, Recipe, Role, Value, fit};
use crate::infer::discretisation::estimate;
use crate::infer::groups::Fits;
use crate::infer::held::HeldDirections;
use crate::infer::reparameterise::{Basis, Reduction, ReductionOptions, Scale, loglik_lost, reduce, withhold_errors};
use crate::work::{Diagnostic, Error, Result, Work};

/// Finds the combinations of parameters that the data determine, rewrites the model in them, and fits that.
///
/// Other cells take this one as their `fit`, and a model cell can `use` its text. Parameters that only set the noise
/// stay as they are.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ReparameteriseCell {
    /// The fit; by default the nearest above.
    fit: Option<String>,
    /// The scale of the eigenvalues and eigenvectors.
    #[serde(default)]
    scale: Scale,
    /// Which combinations become the new parameters.
    #[serde(default)]
    basis: Basis,
    /// With the basis "eigen": entries of an eigenvector that are smaller than this become 0.
    drop: Option<f64>,
    /// How many directions to keep, the best informed first; by default all that an exact reduction needs.
    keep: Option<usize>,
}

impl ReparameteriseCell {
    fn reduction(&self, fits: &Fits, work: &Work) -> Result<Reduction> {
        let group = fits.groups.iter().position(|group| !group.has_failed()).unwrap_or(0);
        let (scale, basis, drop, keep) = (self.scale, self.basis, self.drop.unwrap_or(0.0), self.keep);
        reduce(&fits.fit(group)?, ReductionOptions { scale, basis, drop, keep }, work)
    }
}

impl Cell for ReparameteriseCell {
    const NAME: &'static str = "reparameterise";
    const SERVES_AS: &'static [Role] = &[Role::Fit];

    fn declare(&self, needs: &mut dyn Needs) -> Result<()> {
        if self.drop.is_some() && self.basis != Basis::Eigen {
            let fault = Diagnostic::new("`drop` thins out eigenvectors, and the basis is \"simple\"");
            return Err(fault.hint("add `basis = \"eigen\"`, or leave `drop` out").into());
        }
        if self.drop.is_some_and(|drop| !(0.0..1.0).contains(&drop)) {
            return Err(Error::new("`drop` must be at least 0 and below 1, since eigenvectors have length 1"));
        }
        needs.input("fit", self.fit.as_deref(), Role::Fit)
    }

    fn run(&self, context: &dyn Context) -> Result<Output> {
        let (id, work) = (context.input("fit")?, context.work());
        let fitted = Fitted::read(context, &id)?;
        let (original, fits) = (fitted.recipe.clone(), fitted.open(context)?);
        let (reduction, source) = (self.reduction(&fits, work)?, original.model.clone());
        if fits.is_grouped() && !reduction.is_exact {
            let fault = format!("`{id}` has a fit for each group, and this reduction would suit only one");
            let hint = "only exact reductions carry over; pick a group with `where` in a data cell, and fit that";
            return Err(Diagnostic::new(fault).hint(hint).into());
        }
        let mut recipe =
            Recipe { model: reduction.model.text.clone(), setup: reduction.model.setup.clone(), ..original };
        // The fit has searched already. Only its other optima, which profiles follow, need finding again.
        if !fits.is_grouped() && fits.groups[0].optima.len() == 1 {
            recipe.search.starts = Some(1);
        }
        let (mut refit, grid) = estimate(recipe.study(context)?, recipe.search, work)?;
        // What two approximate reductions hold together cannot be followed in either full model.
        recipe.held = match (recipe.held, reduction.held_directions.clone()) {
            (Some(_), Some(_)) => Some(HeldDirections::default()),
            (earlier, own) => earlier.or(own),
        };
        recipe.flat = recipe.flat.or(reduction.flat_directions.clone());
        refit.fits.held = recipe.held.clone();
        if reduction.drops_directions() || recipe.held.is_some() {
            withhold_errors(&fits, &mut refit, &work.cancel)?;
        }
        let lost = loglik_lost(&fits, &refit.fits);
        let mut refit = fit::output(recipe, refit, grid, context)?;
        if let Value::Fit(fitted) = &mut refit.value {
            fitted.reduced_from = Some(source);
        }
        Ok(report::extend(fits.is_grouped(), &reduction, lost, refit))
    }

    /// The reduced text keeps the original's comments and layout, so it is written again if those have changed.
    fn refresh(&self, context: &dyn Context, mut cached: Output) -> Result<Output> {
        let original = Fitted::read(context, &context.input("fit")?)?;
        let Value::Fit(Fitted { recipe, reduced_from, .. }) = &mut cached.value else { return Ok(cached) };
        recipe.data.clone_from(&original.recipe.data);
        if reduced_from.replace(original.recipe.model.clone()).as_ref() != Some(&original.recipe.model) {
            let text = self.reduction(&original.open(context)?, context.work())?.model.text;
            recipe.respell(text.clone())?;
            report::respell(&mut cached, &text);
        }
        Ok(cached)
    }
}
