//! Residuals that allow for what a subject's rows have in common.

use nalgebra::{DMatrix, DVector};

use super::individuals::Individuals;
use crate::infer::likelihood::problem::Problem;
use crate::infer::likelihood::rows::Residuals;
use crate::work::{Cancel, Result};

/// The step for differences, in spreads of an effect.
const STEP: f64 = 1e-3;

impl Problem {
    /// `fitted` comes from each level's own effects, at their mode.
    ///
    /// `standardised` is the error in predicting a row from the subject's rows before it, over its standard deviation,
    /// with the model linearised at the mode: the conditional weighted residual of Hooker, Staatz and Karlsson (2007),
    /// by a Kalman filter. Residuals from the subject's own curve would be too small, since that was fitted to them.
    pub fn individual_residuals(
        &self,
        values: &[f64],
        individuals: &Individuals,
        cancel: &Cancel,
    ) -> Result<Vec<Residuals>> {
        let (conditional, at_mode) = (self.conditional()?, individuals.after(values, |level| &level.mode));
        let mut residuals = conditional.residuals(&at_mode, cancel)?;
        let (Some(population), laws, effects) = (&self.population, self.laws(values)?, &self.study.model.effects)
        else {
            return Ok(residuals);
        };
        // The residuals of the fitted values themselves show how far a step in an effect moves each, in its noise.
        let exact = conditional.without_noise(&at_mode, cancel)?;
        let (base, n) = (exact.residuals(&at_mode, cancel)?, effects.len());
        let mut moved = vec![Vec::new(); n];
        for (effect, &place) in population.places.iter().enumerate() {
            let ([tier, k], mut stepped) = (individuals.find(effect), individuals.clone());
            for (level, (law, ..)) in stepped.levels.iter_mut().zip(&laws).filter(|(level, _)| level.tier == tier) {
                let normal = effects[effect].normal(level.mode[k]) + STEP * law.at.loadings.row(k).norm();
                level.mode[k] = effects[effect].own(normal)[0];
            }
            moved[place] = exact.residuals(&stepped.after(values, |level| &level.mode), cancel)?;
        }
        // The state is the effects' distance from their mode, in spreads.
        let (mut mean, mut covariance) = (DVector::zeros(n), DMatrix::zeros(n, n));
        for (level, (law, ..)) in individuals.levels.iter().zip(&laws) {
            let (tier, mut loadings) = (&population.tiers[level.tier], law.at.loadings.clone());
            let (at, own) = (tier.offset, tier.effects.len());
            for (k, &effect) in tier.effects.iter().enumerate() {
                let spread = loadings.row(k).norm();
                let per_spread = if spread > 1e-9 * law.at.location[k].abs() { spread.recip() } else { 0.0 };
                mean[at + k] = (law.at.location[k] - effects[effect].normal(level.mode[k])) * per_spread;
                loadings.row_mut(k).scale_mut(per_spread);
            }
            covariance.rows_mut(at, n - at).fill(0.0);
            covariance.columns_mut(at, n - at).fill(0.0);
            covariance.view_mut((at, at), (own, own)).copy_from(&(&loadings * loadings.transpose()));
            for &row in level.rows.iter().filter(|_| at + own == n) {
                for (column, Residuals { rows, .. }) in residuals.iter_mut().enumerate() {
                    let Ok(r) = rows.binary_search_by_key(&row, |residual| residual.row) else { continue };
                    let of = |all: &[Residuals]| all[column].rows[r].standardised;
                    let slopes = DVector::from_fn(n, |place, _| (of(&base) - of(&moved[place])) / STEP);
                    let (shared, error) = (&covariance * &slopes, rows[r].standardised - slopes.dot(&mean));
                    let variance = 1.0 + slopes.dot(&shared);
                    if rows[r].is_exact && (error + variance).is_finite() {
                        rows[r].standardised = error / variance.sqrt();
                        mean += &shared * (error / variance);
                        covariance -= &shared * shared.transpose() / variance;
                    }
                }
            }
        }
        Ok(residuals)
    }
}
