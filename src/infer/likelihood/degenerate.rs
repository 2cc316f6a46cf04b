//! Fits that have no intervals: they leave no noise to estimate, or are no maximum.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::noise::Noise;
use super::problem::Problem;
use crate::model::Family;
use crate::numeric::replaced;
use crate::optimise::Accuracy;
use crate::table::Censoring;
use crate::work::{Cancel, Result};

/// A spread this far below both its value and the other rows' residuals has collapsed.
const COLLAPSED: f64 = 1e-7;
/// A variance above this share of the data's sum of squares is more than any solver's error.
const NOISY: f64 = 1e-11;

/// Why the data cannot say how uncertain the estimates are.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Degenerate {
    Saturated,
    Perfect,
    /// The likelihood grows without limit, as the noise of a few rows shrinks to nothing.
    Spike,
    /// The estimate is an ordinary optimum, but a profile from it leads to a spike.
    BesideSpike,
    /// The estimate, or a profile from it, runs into an end at which a prior's density is infinite.
    Pole,
    /// The derivatives of the model cannot be computed at the estimate, or right beside it.
    NoInformation,
}

impl fmt::Display for Degenerate {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Saturated => "there are no more observations than parameters, so none is left to estimate the noise",
            Self::NoInformation => "the Fisher information cannot be computed at the estimate",
            Self::Perfect => "the fit is perfect, so the estimated noise is only rounding error",
            Self::Pole => "a prior's density is infinite at an end that the data allow, so there is no best fit; sample the posterior instead",
            Self::Spike => "the fit is perfect at some rows and their estimated noise shrinks to nothing, so the likelihood has no maximum",
            Self::BesideSpike => "near the estimate the noise of a few rows can shrink to nothing, so the likelihood has no maximum unless the noise parameters are fixed or bounded",
        })
    }
}

impl Problem {
    /// Whether a position is at a [spike](Degenerate::Spike) or a [pole](Degenerate::Pole).
    pub fn is_spike(&self, x: &[f64], cancel: &Cancel) -> bool {
        // Scales with a closed form belong to whole sets of rows, and a search cannot single out a few.
        let may_have =
            self.noises() > self.scales.len() || self.priors().any(|(_, prior)| prior.poles().next().is_some());
        let why = || self.degeneracy(&self.values(x), &|| self.free.len(), cancel);
        may_have && matches!(why(), Ok(Some(Degenerate::Spike | Degenerate::Pole)))
    }

    /// Whether the cost falls all the way from here to a [pole](Degenerate::Pole), or no number lies between.
    pub fn is_at_pole(&self, x: &[f64], cancel: &Cancel) -> bool {
        self.priors().any(|(i, prior)| {
            let (here, coordinate) = (prior.variable(self.own(i, x[i])), &self.coordinates[i]);
            prior.poles().any(|pole| {
                let place = |share: f64| coordinate.at(prior.own(pole + share * (here - pole)));
                let cost = |share: f64| self.likelihood(cancel).cost(&replaced(x, i, place(share)), Accuracy::Full);
                let is_there = (here - pole).abs() <= (1e-9 * pole).max(1e-290);
                (coordinate.lower..=coordinate.upper).contains(&place(1e-6))
                    && (is_there || [1.0, 0.5, 1e-3, 1e-6].map(cost).is_sorted_by(|far, near| near < far))
            })
        })
    }

    /// As `degeneracy`, at the end of a search. The scale of plain least squares settles that without a solve.
    pub fn degeneracy_at_optimum(&self, values: &[f64], rank: usize, cancel: &Cancel) -> Result<Option<Degenerate>> {
        let size = || self.observed_values(0).map(|y| y * y).sum::<f64>() + 1e-100;
        let squares = self.residual_squares(&self.position(values)).filter(|_| self.n > self.free.len());
        if squares.is_some_and(|squares| squares > NOISY * size() * self.n as f64) {
            return Ok(self.is_at_pole(&self.position(values), cancel).then_some(Degenerate::Pole));
        }
        self.degeneracy(values, &|| rank, cancel)
    }

    /// `rank` gives the count of parameters that are not redundant.
    pub fn degeneracy(&self, values: &[f64], rank: &dyn Fn() -> usize, cancel: &Cancel) -> Result<Option<Degenerate>> {
        let noises = self.noises();
        if self.is_at_pole(&self.position(values), cancel) {
            return Ok(Some(Degenerate::Pole));
        } else if noises == 0 {
            return Ok(None);
        } else if self.n + noises <= self.free.len() && self.n + noises <= rank() {
            return Ok(Some(Degenerate::Saturated));
        }
        let mut simulator = self.simulator(&self.experiment, cancel);
        // A solver is mostly far better than a loose tolerance, so that does not make real noise count as none.
        let rounding = (10.0 * simulator.precision()).min(1e-6);
        let mut misfits = vec![Misfit { squares: 0.0, size: 0.0, least_spread: f64::INFINITY }; self.rows.len()];
        simulator.run(values, false, &mut |block| {
            let (family, misfit) = (self.family(block.readout), &mut misfits[block.readout]);
            if !may_vanish(family) {
                return;
            }
            let observed = &self.observed[block.readout].columns[0];
            for ((&row, &first), &second) in block.rows.iter().zip(block.values(0)).zip(block.values(1)) {
                let (y, centre) = (observed[row], Noise::new(family, &[first, second]).centre(0));
                let spread = if family.has_scale() { second } else { f64::INFINITY };
                misfit.squares += (y - centre).powi(2);
                misfit.size += y * y;
                let spread = if family.is_logarithmic() { spread * y } else { spread };
                // A tail's probability is 1 at most, and makes no spike.
                let is_exact = self.observed[block.readout].censoring_at(row) == Censoring::Exact;
                if is_exact && (spread <= rounding.max(COLLAPSED) * y.abs() || (y == 0.0 && centre == 0.0)) {
                    misfit.least_spread = misfit.least_spread.min(spread);
                }
            }
        })?;
        let judge = |(observation, misfit): (usize, &Misfit)| {
            let negligible = rounding * rounding * misfit.size + 1e-150;
            let why = if misfit.squares <= negligible {
                Degenerate::Perfect
            } else if misfit.least_spread.powi(2) <= negligible.max(COLLAPSED * COLLAPSED * misfit.squares) {
                Degenerate::Spike
            } else {
                return None;
            };
            let is_observed = !self.rows[observation].is_empty();
            (may_vanish(self.family(observation)) && is_observed && self.estimates_spread(observation)).then_some(why)
        };
        Ok(misfits.iter().enumerate().find_map(judge))
    }
}

/// Whether a family's noise can shrink to nothing, wherever its centre is.
fn may_vanish(family: Family) -> bool {
    family.has_scale() || matches!(family, Family::Gamma | Family::Beta)
}

/// Of one observation's rows.
#[derive(Clone)]
struct Misfit {
    squares: f64,
    /// The sum of the squared values.
    size: f64,
    /// Among the rows that are fitted exactly.
    least_spread: f64,
}
