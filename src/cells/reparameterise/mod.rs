//! The `reparameterise` cell.

mod errors;
mod figures;
mod report;

use schemars::JsonSchema;
use serde::Deserialize;

use super::fit::{Opened, Recipe, open};
use super::{Cell, Context, Needs, Output, Role};
use crate::infer::fit::Search;
use crate::infer::reparameterise::{Basis, Reduction, Request, Scale, reduce};
use crate::work::{Diagnostic, Error, Result};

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
    /// How many directions to keep, the best informed first; by default the rank.
    keep: Option<usize>,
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
        let opened = open(context)?;
        let group = opened.groups.iter().position(|group| !group.optima.is_empty()).unwrap_or(0);
        let request = Request { scale: self.scale, basis: self.basis, drop: self.drop.unwrap_or(0.0), keep: self.keep };
        let reduction = reduce(&opened.fit(group)?, request, context.work())?;
        let mut refit = recipe(&opened, &reduction)?.run(context)?;
        if reduction.kept < reduction.spectrum.names.len() {
            errors::withhold(&*context.output(&opened.id)?, &mut refit);
        }
        Ok(report::of(&opened, &reduction, refit))
    }
}

fn recipe(opened: &Opened, reduction: &Reduction) -> Result<Recipe> {
    let mut recipe = Recipe { model: reduction.model.clone(), setup: reduction.setup.clone(), ..opened.recipe.clone() };
    if !opened.is_grouped() {
        // The fit has searched already. Only its other optima, which profiles follow, need finding again.
        if opened.groups[0].optima.len() == 1 {
            recipe.search = Search { starts: Some(1), ..recipe.search };
        }
    } else if !reduction.is_exact {
        let fault = Diagnostic::new(format!(
            "`{}` has a fit for each group, and this reduction would suit only one",
            opened.id
        ));
        return Err(fault
            .hint("only exact reductions carry over; pick a group with `where` in a data cell, and fit that")
            .into());
    }
    Ok(recipe)
}
