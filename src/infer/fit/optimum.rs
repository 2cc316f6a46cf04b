//! The optima of a likelihood.

use serde::{Deserialize, Serialize};

use super::information::Information;
use crate::infer::likelihood::Problem;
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

    /// Twice the rise of a cost above the best.
    pub fn deviance(&self, cost: f64) -> f64 {
        2.0 * (cost - self.best().cost)
    }

    /// The positions of the optima under a deviance, the best first.
    pub fn positions_under(&self, deviance: f64) -> Vec<Vec<f64>> {
        let under = self.optima.iter().filter(|optimum| self.deviance(optimum.cost) < deviance);
        under.map(|optimum| self.problem.position(&optimum.values)).collect()
    }

    /// The parameters whose standard error exceeds a large step of them. With any, the region may be far from an ellipsoid.
    pub fn loose(&self, information: &Information) -> impl Iterator<Item = usize> {
        let x = self.position();
        self.problem.of_means().filter(move |&i| information.reach_of(i) > self.problem.coordinates[i].magnitude(x[i]))
    }

    /// Of those, the ones that bend the model. Along a coefficient it stays a line, however wide that one's interval is.
    pub fn loose_shapes(&self, information: &Information) -> impl Iterator<Item = usize> {
        self.loose(information).filter(|&i| !self.problem.is_coefficient(i))
    }

    /// At the best optimum.
    pub fn information(&self, cancel: &Cancel) -> Result<Information> {
        Ok(Information::of(&self.problem.fisher_information(&self.position(), cancel)?))
    }
}
