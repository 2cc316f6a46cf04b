//! Directions in which a step would be rounding error over rounding error.

use super::dense::{Cholesky, dot, quadratic};

/// A pivot below this share of its diagonal entry may belong to a flat direction.
const SUSPECT: f64 = 1e-9;

/// An orthonormal basis, vector after vector.
#[derive(Debug, Clone, Default)]
pub struct Nulls(Vec<f64>);

impl Nulls {
    pub fn forget(&mut self) {
        self.0.clear();
    }

    /// Finds the directions in which neither the factored matrix nor the gradient has more than rounding error.
    pub fn find(&mut self, factor: &Cholesky, matrix: &[f64], gradient: &[f64]) {
        let n = gradient.len();
        self.forget();
        for j in (0..n).filter(|&j| factor.pivot(j) < SUSPECT * matrix[j * n + j]) {
            let mut direction: Vec<f64> = (0..n).map(|i| f64::from(i == j)).collect();
            factor.backward(&mut direction);
            let terms: f64 = direction.iter().zip(gradient).map(|(d, g)| (d * g).abs()).sum();
            let diagonal: f64 = (0..n).map(|i| direction[i] * direction[i] * matrix[i * n + i]).sum();
            if dot(&direction, gradient).abs() <= 1e-12 * terms && quadratic(matrix, &direction) <= 1e-14 * diagonal {
                self.remove_from(&mut direction);
                let length = dot(&direction, &direction).sqrt();
                self.0.extend(direction.iter().map(|entry| entry / length).filter(|_| length.is_normal()));
            }
        }
    }

    #[inline]
    pub fn remove_from(&self, step: &mut [f64]) {
        if self.0.is_empty() {
            return;
        }
        for direction in self.0.chunks_exact(step.len()) {
            let along = dot(direction, step);
            step.iter_mut().zip(direction).for_each(|(step, entry)| *step -= along * entry);
        }
    }
}
