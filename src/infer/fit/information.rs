//! Standard errors from the expected information, and the directions that it leaves flat.

use nalgebra::{DMatrix, SymmetricEigen};

use crate::infer::likelihood::{Objective, Problem};
use crate::infer::search::dot;
use crate::work::{Cancel, Result};

/// The expected information about the free parameters, on the scale of the search.
#[derive(Debug, Clone)]
pub struct Information {
    /// Row after row.
    pub matrix: Vec<f64>,
    /// Directions that each raise the deviance by about 1, and are independent of each other.
    pub axes: Vec<Vec<f64>>,
    /// Directions along which the fit does not change.
    pub flat: Vec<Vec<f64>>,
    /// `sqrt(n / (n - p))` when a noise parameter is estimated, and otherwise 1.
    pub inflation: f64,
    /// What makes the diagonal 1, so that the rank does not depend on units.
    scales: Vec<f64>,
    /// An eigenvalue below this share of the largest is rounding or solver error.
    cut: f64,
}

impl Information {
    pub fn at(problem: &Problem, x: &[f64], cancel: &Cancel) -> Result<Self> {
        Information::from_objective(&mut problem.objective(cancel), x)
    }

    pub(super) fn from_objective(objective: &mut Objective, x: &[f64]) -> Result<Self> {
        let (problem, matrix) = (objective.problem, objective.expected(x)?.curvature);
        let inflation = problem.residual_degrees().map_or(1.0, |degrees| (problem.n as f64 / degrees as f64).sqrt());
        Ok(Information { inflation, ..Information::of(matrix, objective.precision()) })
    }

    /// Of a matrix whose ingredients have that relative error.
    pub fn of(matrix: Vec<f64>, precision: f64) -> Self {
        let n = matrix.len().isqrt();
        let diagonal = |i: usize| matrix[i * n + i];
        let informed: Vec<usize> = (0..n).filter(|&i| diagonal(i) > 1e-280 && diagonal(i).is_finite()).collect();
        let mut scales = vec![1.0; n];
        informed.iter().for_each(|&i| scales[i] = diagonal(i).sqrt().recip());
        let unit = |i: usize| (0..n).map(|j| f64::from(i == j)).collect();
        let mut flat: Vec<Vec<f64>> = (0..n).filter(|i| !informed.contains(i)).map(unit).collect();
        let mut axes = Vec::new();
        let cut = (100.0 * precision).powi(2).clamp(1e-13, 1e-8);
        if !informed.is_empty() {
            let scaled = DMatrix::from_fn(informed.len(), informed.len(), |a, b| {
                let (i, j) = (informed[a], informed[b]);
                matrix[i * n + j] * scales[i] * scales[j]
            });
            let eigen = SymmetricEigen::new(scaled);
            let least = cut * eigen.eigenvalues.max();
            for (&value, vector) in eigen.eigenvalues.iter().zip(eigen.eigenvectors.column_iter()) {
                let (length, list) = if value > least { (value.sqrt().recip(), &mut axes) } else { (1.0, &mut flat) };
                let mut direction = vec![0.0; n];
                informed.iter().zip(&vector).for_each(|(&i, entry)| direction[i] = entry * scales[i] * length);
                list.push(direction);
            }
        }
        Information { matrix, axes, flat, inflation: 1.0, scales, cut }
    }

    pub fn rank(&self) -> usize {
        self.axes.len()
    }

    /// Whether a flat direction moves the quantity with this gradient.
    pub fn is_flat(&self, gradient: &[f64]) -> bool {
        let length = gradient.iter().zip(&self.scales).map(|(g, scale)| (g * scale).powi(2)).sum::<f64>().sqrt();
        let moves = |direction: &Vec<f64>| {
            let change = dot(direction, gradient).abs();
            // A parameter without any information has no scale to compare with.
            let alone = direction.iter().filter(|entry| **entry != 0.0).count() == 1;
            change > if alone { 0.0 } else { 30.0 * self.cut.sqrt() * length }
        };
        self.flat.iter().any(moves)
    }

    /// How far the quantity with this gradient moves before the deviance is about 1; infinite if it is flat.
    pub fn reach(&self, gradient: &[f64]) -> f64 {
        if self.is_flat(gradient) {
            return f64::INFINITY;
        }
        self.axes.iter().map(|axis| dot(axis, gradient).powi(2)).sum::<f64>().sqrt()
    }

    /// `NaN` if a flat direction moves the quantity.
    pub fn stderr(&self, gradient: &[f64]) -> f64 {
        let stderr = self.inflation * self.reach(gradient);
        if stderr.is_finite() { stderr } else { f64::NAN }
    }

    /// `reach` of one free parameter.
    pub fn reach_of(&self, index: usize) -> f64 {
        self.reach(&(0..self.scales.len()).map(|i| f64::from(i == index)).collect::<Vec<_>>())
    }
}
