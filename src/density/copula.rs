//! How variables depend on each other, apart from their own distributions.

use std::f64::consts::FRAC_2_PI;

use nalgebra::DMatrix;
use rand::Rng;
use rand_distr::Open01;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::archimedean::Archimedean;
use super::elliptical::Elliptical;
use crate::numeric::doubled_ranks;
use crate::work::{Cancel, Random};

/// Shares are kept this far from 0 and 1, where densities and quantiles are infinite.
const LEAST_SHARE: f64 = 1e-15;
/// Tolerances in log-likelihood: for the search for `df`, which differences it, and for a fold of a cross-validation.
const FINE: f64 = 1e-6;
const ROUGH: f64 = 0.05;

#[derive(Debug, Clone, Copy, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Family {
    #[default]
    Auto,
    Gaussian,
    T,
    Clayton,
    Gumbel,
    Frank,
    Mixture,
}

impl Family {
    /// Those that are fitted to ranks.
    pub const PARAMETRIC: [Family; 5] = [Family::Gaussian, Family::T, Family::Clayton, Family::Gumbel, Family::Frank];

    pub fn name(self) -> &'static str {
        ["auto", "gaussian", "t", "clayton", "gumbel", "frank", "mixture"][self as usize]
    }
}

/// A distribution of shares: each variable's position in its marginal.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub enum Copula {
    Elliptical(Elliptical),
    Pair(Archimedean),
    /// One of a pair, given the other's share.
    PairGiven(Archimedean, f64),
}

pub(super) fn clamped_share(share: f64) -> f64 {
    share.clamp(LEAST_SHARE, 1.0 - LEAST_SHARE)
}

/// That of the Gaussian copula with this Kendall's tau.
pub(super) fn correlation_at_tau(tau: f64) -> f64 {
    (tau / FRAC_2_PI).sin()
}

/// Average ranks divided by `n + 1`.
pub(super) fn pseudo_observations(doubled_ranks: &[u32]) -> Vec<f64> {
    doubled_ranks.iter().map(|&rank| f64::from(rank) / (2 * doubled_ranks.len() + 2) as f64).collect()
}

impl Copula {
    /// The copula of a parametric family that maximises the pseudo-likelihood (Genest, Ghoudi and Rivest 1995), and
    /// that maximum. Frank's takes the sign of `tau`. `None` if the shares are perfectly dependent.
    pub(super) fn fit(family: Family, shares: &[Vec<f64>], tau: f64, cancel: &Cancel) -> Option<(Copula, f64)> {
        let elliptical =
            |df| Elliptical::fit(shares, df, FINE, cancel).map(|(fit, loglik)| (Copula::Elliptical(fit), loglik));
        let pair = |of_strength: &dyn Fn(f64) -> Archimedean| {
            let (copula, loglik) = Archimedean::fit(of_strength, shares, cancel);
            Some((Copula::Pair(copula), loglik))
        };
        match family {
            Family::Gaussian => elliptical(Some(f64::INFINITY)),
            Family::T => elliptical(None),
            Family::Clayton => pair(&Archimedean::Clayton),
            Family::Gumbel => pair(&|strength| Archimedean::Gumbel(1.0 + strength)),
            Family::Frank => pair(&|strength| Archimedean::Frank(strength.copysign(tau))),
            Family::Auto | Family::Mixture => None,
        }
    }

    /// This copula of that family, fitted to other columns of values. A t copula keeps its `df`.
    pub(super) fn refit(&self, family: Family, columns: &[Vec<f64>], cancel: &Cancel) -> Option<Copula> {
        let shares: Vec<_> = columns.iter().map(|column| pseudo_observations(&doubled_ranks(column))).collect();
        match self {
            Copula::Elliptical(own) => {
                Some(Copula::Elliptical(Elliptical::fit(&shares, Some(own.df()), ROUGH, cancel)?.0))
            }
            Copula::Pair(own) | Copula::PairGiven(own, _) => Some(Copula::fit(family, &shares, own.theta(), cancel)?.0),
        }
    }

    /// The Gaussian copula if `df` is infinite, and otherwise the t. `None` if the matrix is singular.
    pub fn elliptical(correlation: &DMatrix<f64>, df: f64) -> Option<Copula> {
        Elliptical::new(correlation, df).map(Copula::Elliptical)
    }

    /// The shares must lie strictly between 0 and 1.
    pub fn log_density(&self, shares: &[f64]) -> f64 {
        match self {
            Copula::Elliptical(copula) => copula.log_density(shares),
            Copula::Pair(copula) => copula.log_density(shares[0], shares[1]),
            Copula::PairGiven(copula, given) => copula.log_density(*given, shares[0]),
        }
    }

    pub fn draw(&self, random: &mut Random) -> Vec<f64> {
        let shares = match self {
            Copula::Elliptical(copula) => copula.draw(random),
            Copula::Pair(copula) => {
                let first = random.sample(Open01);
                vec![first, copula.quantile_given(first, random.sample(Open01))]
            }
            Copula::PairGiven(copula, given) => vec![copula.quantile_given(*given, random.sample(Open01))],
        };
        shares.into_iter().map(clamped_share).collect()
    }

    /// The distribution of the variables `kept`, given the shares of some others.
    pub(super) fn conditional(&self, kept: &[usize], given: &[(usize, f64)]) -> Option<Copula> {
        match (self, kept, given) {
            (Copula::Elliptical(copula), ..) => copula.conditional(kept, given).map(Copula::Elliptical),
            (Copula::Pair(copula), [_], [(_, share)]) => Some(Copula::PairGiven(*copula, *share)),
            (Copula::Pair(_), [_], []) => Copula::elliptical(&DMatrix::identity(1, 1), f64::INFINITY),
            _ => Some(self.clone()),
        }
    }

    /// One of about the same shape that reaches further out. A pair has no width, so a t copula stands in for it.
    pub(super) fn widened(&self, factor: f64) -> Copula {
        let elliptical = match self {
            Copula::Elliptical(copula) => Some(copula.clone()),
            _ => Elliptical::new(&self.correlation(), 4.0),
        };
        elliptical.map_or_else(|| self.clone(), |copula| Copula::Elliptical(copula.widened(factor)))
    }

    /// Kendall's tau of each pair.
    pub fn kendall(&self) -> DMatrix<f64> {
        match self {
            Copula::Elliptical(_) => self.correlation().map(|correlation| FRAC_2_PI * correlation.asin()),
            Copula::Pair(copula) => DMatrix::from_fn(2, 2, |i, j| if i == j { 1.0 } else { copula.kendall() }),
            Copula::PairGiven(..) => DMatrix::identity(1, 1),
        }
    }

    /// For a family that has none, that of the Gaussian copula with the same Kendall's tau.
    pub fn correlation(&self) -> DMatrix<f64> {
        match self {
            Copula::Elliptical(copula) => copula.latent.correlation(),
            _ => self.kendall().map(correlation_at_tau),
        }
    }

    /// The t copula's `df`, or a pair's `theta`.
    pub fn shape_parameter(&self) -> Option<(&'static str, f64)> {
        match self {
            Copula::Elliptical(copula) => copula.df().is_finite().then(|| ("df", copula.df())),
            Copula::Pair(copula) | Copula::PairGiven(copula, _) => Some(("theta", copula.theta())),
        }
    }
}
