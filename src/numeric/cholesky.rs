//! Cholesky's factorisation in envelope storage.

use super::vector::{add_scaled, dot};

/// The factor `L` of `A = L L'`, in memory that is used again.
///
/// Each row is stored from its first nonzero entry on, and the factorisation fills nothing outside that envelope
/// (Jennings 1966). An [arrow](super::Arrow) with many small blocks therefore costs as many small factorisations.
#[derive(Debug, Clone, Default)]
pub struct Cholesky {
    /// Row after row, with reciprocals on the diagonal.
    entries: Vec<f64>,
    /// Where each row begins, and then where the last one ends.
    starts: Vec<usize>,
    /// Further factors `M`, each as the `β` and `p` of `M⁻¹ = I - β p p'`.
    updates: Vec<(f64, Vec<f64>)>,
}

impl Cholesky {
    /// Reads row `i` from column `first(i)` to the diagonal. False if the matrix is not positive definite.
    pub fn factorise(&mut self, n: usize, first: impl Fn(usize) -> usize, a: impl Fn(usize, usize) -> f64) -> bool {
        self.updates.clear();
        self.starts.resize(n + 1, 0);
        for i in 0..n {
            self.starts[i + 1] = self.starts[i] + i + 1 - first(i);
        }
        self.entries.resize(self.starts[n], 0.0);
        for i in 0..n {
            let (above, row) = self.entries[..self.starts[i + 1]].split_at_mut(self.starts[i]);
            let diagonal = row.len() - 1;
            for k in 0..diagonal {
                let j = i - diagonal + k;
                let pivot = self.starts[j + 1] - 1;
                let shared = k.min(pivot - self.starts[j]);
                row[k] = (a(i, j) - dot(&row[k - shared..k], &above[pivot - shared..])) * above[pivot];
            }
            let pivot = a(i, i) - dot(&row[..diagonal], row);
            if !(pivot > 0.0 && pivot.is_finite()) {
                return false;
            }
            row[diagonal] = pivot.sqrt().recip();
        }
        true
    }

    /// Takes `L = R'` from a QR factorisation of a square root of `A`. False if `R` is singular.
    pub fn set_from_qr(&mut self, r: &nalgebra::DMatrix<f64>) -> bool {
        let n = r.ncols();
        self.updates.clear();
        self.starts = (0..=n).map(|i| i * (i + 1) / 2).collect();
        let entry = |i: usize, j: usize| if i == j { r[(i, i)].recip() } else { r[(j, i)] };
        self.entries = (0..n).flat_map(|i| (0..=i).map(move |j| entry(i, j))).collect();
        self.entries.iter().all(|entry| entry.is_finite())
    }

    /// Makes it the factor of `A + weight * v v'`, which is `L M M L'` for `p = L⁻¹ v` and `M² = I + weight * p p'`.
    /// That product form fills nothing (after Gill, Golub, Murray and Saunders 1974).
    pub fn update(&mut self, weight: f64, mut v: Vec<f64>) {
        self.forward(&mut v);
        let root = (1.0 + weight * dot(&v, &v)).sqrt();
        self.updates.push((weight / (root * (1.0 + root)), v));
    }

    /// The reciprocal of the diagonal entry, and the entries before it.
    #[inline(always)]
    fn row(&self, i: usize) -> (f64, &[f64]) {
        let diagonal = self.starts[i + 1] - 1;
        (self.entries[diagonal], &self.entries[self.starts[i]..diagonal])
    }

    /// What is left of a diagonal entry of `A` once the rows before it are eliminated, before any update.
    #[inline]
    pub fn pivot(&self, i: usize) -> f64 {
        self.row(i).0.powi(-2)
    }

    /// Replaces `b` by `L⁻¹ b`.
    pub fn forward(&self, b: &mut [f64]) {
        for i in 0..b.len() {
            let (reciprocal, row) = self.row(i);
            b[i] = (b[i] - dot(row, &b[i - row.len()..])) * reciprocal;
        }
        self.updates.iter().for_each(|(beta, p)| add_scaled(b, -beta * dot(p, b), p));
    }

    /// Replaces `b` by `L'⁻¹ b`.
    pub fn backward(&self, b: &mut [f64]) {
        self.updates.iter().rev().for_each(|(beta, p)| add_scaled(b, -beta * dot(p, b), p));
        for i in (0..b.len()).rev() {
            let (reciprocal, row) = self.row(i);
            let solved = b[i] * reciprocal;
            b[i] = solved;
            add_scaled(&mut b[i - row.len()..i], -solved, row);
        }
    }

    /// Replaces `b` by `L b`, which undoes [`Cholesky::forward`].
    pub fn multiply(&self, b: &mut [f64]) {
        self.updates.iter().rev().for_each(|update| undo(update, b));
        for i in (0..b.len()).rev() {
            let (reciprocal, row) = self.row(i);
            b[i] = b[i] / reciprocal + dot(row, &b[i - row.len()..]);
        }
    }

    /// Replaces `b` by `L' b`, which undoes [`Cholesky::backward`].
    pub fn multiply_transposed(&self, b: &mut [f64]) {
        for i in 0..b.len() {
            let ((reciprocal, row), given) = (self.row(i), b[i]);
            b[i] = given / reciprocal;
            add_scaled(&mut b[i - row.len()..i], given, row);
        }
        self.updates.iter().for_each(|update| undo(update, b));
    }

    /// Replaces `b` by `A⁻¹ b`.
    pub fn solve(&self, b: &mut [f64]) {
        self.forward(b);
        self.backward(b);
    }
}

/// Replaces `b` by `M b`, by Sherman and Morrison's formula.
fn undo((beta, p): &(f64, Vec<f64>), b: &mut [f64]) {
    add_scaled(b, beta * dot(p, b) / (1.0 - beta * dot(p, p)), p);
}
