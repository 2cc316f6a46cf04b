//! How variables depend on each other, apart from their own distributions.

use std::f64::consts::FRAC_2_PI;

use nalgebra::DMatrix;
use rand::Rng;
use rand_distr::Open01;
use serde::{Deserialize, Serialize};

use super::Archimedean;
use super::elliptical::Elliptical;
use crate::work::Random;

/// Shares are kept this far from 0 and 1, where densities and quantiles are infinite.
const LEAST_SHARE: f64 = 1e-15;

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Family {
    Gaussian,
    T,
    Clayton,
    Gumbel,
    Frank,
}

impl Family {
    pub const ALL: [Family; 5] = [Family::Gaussian, Family::T, Family::Clayton, Family::Gumbel, Family::Frank];

    pub fn name(self) -> &'static str {
        ["gaussian", "t", "clayton", "gumbel", "frank"][self as usize]
    }
}

/// A distribution of shares: each variable's position in its marginal.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub enum Copula {
    Elliptical(Elliptical),
    Pair(Archimedean),
    /// One of a pair, given the other's share.
    Half(Archimedean, f64),
}

pub(super) fn inside(share: f64) -> f64 {
    share.clamp(LEAST_SHARE, 1.0 - LEAST_SHARE)
}

impl Copula {
    /// The Gaussian copula if `df` is infinite, and otherwise the t. `None` if the matrix is singular.
    pub fn elliptical(correlation: &DMatrix<f64>, df: f64) -> Option<Copula> {
        Elliptical::new(correlation, df).map(Copula::Elliptical)
    }

    /// The shares must lie strictly between 0 and 1.
    pub fn log_density(&self, shares: &[f64]) -> f64 {
        match self {
            Copula::Elliptical(copula) => copula.log_density(shares),
            Copula::Pair(copula) => copula.log_density(shares[0], shares[1]),
            Copula::Half(copula, given) => copula.log_density(*given, shares[0]),
        }
    }

    pub fn draw(&self, random: &mut Random) -> Vec<f64> {
        let shares = match self {
            Copula::Elliptical(copula) => copula.draw(random),
            Copula::Pair(copula) => {
                let first = random.sample(Open01);
                vec![first, copula.quantile_given(first, random.sample(Open01))]
            }
            Copula::Half(copula, given) => vec![copula.quantile_given(*given, random.sample(Open01))],
        };
        shares.into_iter().map(inside).collect()
    }

    /// The distribution of the variables `kept`, given the shares of some others.
    pub(super) fn conditional(&self, kept: &[usize], given: &[(usize, f64)]) -> Option<Copula> {
        match (self, kept, given) {
            (Copula::Elliptical(copula), ..) => copula.conditional(kept, given).map(Copula::Elliptical),
            (Copula::Pair(copula), [_], [(_, share)]) => Some(Copula::Half(*copula, *share)),
            (Copula::Pair(_), [_], []) => Copula::elliptical(&DMatrix::identity(1, 1), f64::INFINITY),
            _ => Some(self.clone()),
        }
    }

    /// Kendall's tau of each pair.
    pub fn kendall(&self) -> DMatrix<f64> {
        match self {
            Copula::Elliptical(_) => self.correlation().map(|correlation| FRAC_2_PI * correlation.asin()),
            Copula::Pair(copula) => DMatrix::from_fn(2, 2, |i, j| if i == j { 1.0 } else { copula.kendall() }),
            Copula::Half(..) => DMatrix::identity(1, 1),
        }
    }

    /// For a family that has none, that of the Gaussian copula with the same Kendall's tau.
    pub fn correlation(&self) -> DMatrix<f64> {
        let Copula::Elliptical(copula) = self else {
            return self.kendall().map(|tau| (tau / FRAC_2_PI).sin());
        };
        let scatter = copula.scatter();
        scatter.map_with_location(
            |i, j, entry| if i == j { 1.0 } else { entry / (scatter[(i, i)] * scatter[(j, j)]).sqrt() },
        )
    }

    /// The t copula's `df`, or a pair's `theta`.
    pub fn shape_parameter(&self) -> Option<(&'static str, f64)> {
        match self {
            Copula::Elliptical(copula) => copula.df().is_finite().then(|| ("df", copula.df())),
            Copula::Pair(copula) | Copula::Half(copula, _) => Some(("theta", copula.theta())),
        }
    }
}
