//! How closely each of many curves can fit some data, for a dot product or two each.

use crate::model::compile::wide;
use crate::numeric::{add_scaled, dot};

/// A term that the others leave less of than this share adds nothing to them.
const DEPENDENT: f64 = 1e-7;

/// Each curve is `offset + B β` at the same rows, where `β` are the linear parameters.
///
/// With orthonormal columns `q` in place of `B`, and the offset `o` made orthogonal to them, the least sum of squares over
/// `β` is `|y|² - 2 y'o + |o|² - Σ (y'q)²`.
pub struct Curves {
    rows: usize,
    /// The columns of `B`, and then the offset.
    terms: usize,
    /// Curve after curve, term after term.
    vectors: Vec<f64>,
    /// `|o|²` of each curve.
    squares: Vec<f64>,
}

impl Curves {
    pub fn new(rows: usize, terms: usize, mut vectors: Vec<f64>) -> Curves {
        let mut squares = Vec::new();
        for curve in vectors.chunks_exact_mut(terms * rows) {
            for term in 0..terms {
                let (earlier, rest) = curve.split_at_mut(term * rows);
                let (own, whole) = (dot(&rest[..rows], rest), &mut rest[..rows]);
                earlier.chunks_exact(rows).for_each(|q| add_scaled(whole, -dot(q, whole), q));
                let left = dot(whole, whole);
                if term + 1 == terms {
                    squares.push(left);
                } else {
                    let factor =
                        if left > DEPENDENT * DEPENDENT * own && left.is_normal() { left.sqrt().recip() } else { 0.0 };
                    whole.iter_mut().for_each(|entry| *entry *= factor);
                }
            }
        }
        Curves { rows, terms, vectors, squares }
    }

    /// The least sum of squared residuals of one curve. `total` is `|y|²`.
    #[inline(always)]
    pub fn misfit(&self, curve: usize, y: &[f64], total: f64) -> f64 {
        let term = |term: usize| &self.vectors[(curve * self.terms + term) * self.rows..][..self.rows];
        let mut misfit = total + self.squares[curve];
        if self.squares[curve] > 0.0 {
            misfit -= 2.0 * dot(y, term(self.terms - 1));
        }
        for linear in 0..self.terms - 1 {
            misfit -= dot(y, term(linear)).powi(2);
        }
        misfit
    }

    /// Of every curve.
    pub fn misfits(&self, y: &[f64]) -> Vec<f64> {
        let (total, mut misfits) = (dot(y, y), vec![0.0; self.squares.len()]);
        wide(
            #[inline(always)]
            || {
                for (curve, misfit) in misfits.iter_mut().enumerate() {
                    *misfit = self.misfit(curve, y, total);
                }
            },
        );
        misfits
    }

    /// The same, with each residual multiplied by its weight.
    pub fn weighted_misfits(&self, y: &[f64], weights: &[f64]) -> Vec<f64> {
        let weighted = |values: &[f64]| Vec::from_iter(values.iter().zip(weights.iter().cycle()).map(|(v, w)| v * w));
        Curves::new(self.rows, self.terms, weighted(&self.vectors)).misfits(&weighted(y))
    }
}
