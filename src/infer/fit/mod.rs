//! Estimates, and how far they can be trusted.

mod checks;
mod estimates;
mod information;
mod local;
mod multistart;
mod pilot;
mod saddle;
mod starts;
mod tally;
mod threshold;

use serde::{Deserialize, Serialize};

pub use checks::residual_warnings;
pub use estimates::{Estimate, Estimates, Role};
pub use information::Information;
pub use local::{Method, polish};
pub use multistart::{Found, Search, Spread};
pub use pilot::{First, pilot, trusts_first};
pub use starts::Starts;
pub use threshold::{Threshold, chi_square_quantile, p_value};

use super::likelihood::Problem;
use crate::work::{Cancel, Result};

/// Where a search ended.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Optimum {
    /// Of every parameter, fixed ones too, on their own scales.
    pub values: Vec<f64>,
    /// Minus the log-likelihood and log-prior.
    pub cost: f64,
    pub logprior: f64,
    pub converged: bool,
}

impl Optimum {
    /// At a point on the scale of the search.
    pub fn new(problem: &Problem, x: &[f64], cost: f64, converged: bool) -> Self {
        let values = problem.values(x);
        Optimum { logprior: problem.logprior(&values), values, cost, converged }
    }

    pub fn loglik(&self) -> f64 {
        -self.cost - self.logprior
    }
}

/// Takes in an optimum that was found later, and may be the new best.
pub fn include(optima: &mut Vec<Optimum>, other: Optimum) {
    if !optima.contains(&other) {
        let is_best = optima.first().is_some_and(|best| other.cost < best.cost);
        optima.insert(if is_best { 0 } else { optima.len() }, other);
    }
}

/// A problem with its optima.
#[derive(Clone)]
pub struct Fit {
    pub problem: Problem,
    /// Distinct, the best first; never empty.
    pub optima: Vec<Optimum>,
}

impl Fit {
    pub fn best(&self) -> &Optimum {
        &self.optima[0]
    }

    /// The best optimum on the scale of the search.
    pub fn position(&self) -> Vec<f64> {
        self.problem.position(&self.best().values)
    }

    /// The deviance below which a region of that many dimensions holds the truth with probability `level`.
    pub fn threshold(&self, rule: Threshold, level: f64, dimensions: usize) -> f64 {
        let estimated = self.problem.residual_degrees().filter(|_| rule == Threshold::Auto);
        threshold::deviance(level, dimensions, estimated.map(|degrees| (self.problem.n, degrees)))
    }

    /// The expected information at the best optimum.
    pub fn information(&self, cancel: &Cancel) -> Result<Information> {
        Information::at(&self.problem, &self.position(), cancel)
    }

    /// Why the data cannot say how uncertain the estimates are, if they cannot.
    pub fn without_intervals(&self, cancel: &Cancel) -> Result<Option<&'static str>> {
        self.problem.objective(cancel).without_intervals(&self.best().values)
    }
}
