//! One point of a profile or a surface.

use crate::optimise::Evaluation;

/// A constrained optimum. Held values are on their quantities' search scales.
#[derive(Debug, Clone)]
pub struct Point {
    pub held: Vec<f64>,
    pub deviance: f64,
    /// Of the deviance, in each held value: twice the Lagrange multipliers.
    pub slopes: Vec<f64>,
    /// Of the likelihood alone. Its `x` is the point.
    pub at: Evaluation,
    /// Of the held quantities.
    pub gradients: Vec<Vec<f64>>,
    /// For each held value, the length of a step that matters here.
    pub spans: Vec<f64>,
    pub converged: bool,
    /// How the parameters changed with the only held value on the way here, if that foretells the path better than
    /// the quadratic model does.
    pub secant: Option<Vec<f64>>,
}

/// Under this deviance a point beats the estimate by more than the errors of both.
pub fn least_deviance(estimate: &Evaluation) -> f64 {
    -(2e-3 + 20.0 * estimate.noise)
}

impl Point {
    pub fn secant_to(&self, other: &Point) -> Vec<f64> {
        self.at.x.iter().zip(&other.at.x).map(|(a, b)| (b - a) / (other.held[0] - self.held[0])).collect()
    }
}
