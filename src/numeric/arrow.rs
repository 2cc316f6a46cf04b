//! Positive semi-definite matrices made of diagonal blocks and a dense border.

use std::sync::Arc;

use nalgebra::{DMatrix, DVectorView, RowDVector};

use super::cholesky::Cholesky;
use super::shape::Shape;
use super::vector::{add_scaled, dot};

/// A positive semi-definite matrix `A` of some [`Shape`].
///
/// Forming `A = J'J` squares the condition number of `J`. Where that would lose all digits, the matrix also keeps a
/// square root, `A = R'R`, and products and factorisations work from that (Golub 1965).
#[derive(Debug, Clone, Default)]
pub struct Arrow {
    shape: Arc<Shape>,
    /// The lower triangle in the shape's order, row after row.
    entries: Vec<f64>,
    /// Terms `weight * v v'` that are kept apart, since they would fill the blocks' arrow.
    outer: Vec<(f64, Vec<f64>)>,
    pub root: Option<DMatrix<f64>>,
}

impl Arrow {
    /// Makes it the zero matrix of a shape.
    pub fn reset(&mut self, shape: &Arc<Shape>) {
        if !Arc::ptr_eq(&self.shape, shape) {
            self.shape = shape.clone();
        }
        self.entries.clear();
        self.entries.resize(shape.entries(), 0.0);
        self.outer.clear();
        self.root = None;
    }

    pub fn from_dense(matrix: &DMatrix<f64>) -> Arrow {
        let entries = (0..matrix.nrows()).flat_map(|i| (0..=i).map(move |j| matrix[(i, j)])).collect();
        Arrow { shape: Shape::new(matrix.nrows(), &[]), entries, ..Arrow::default() }
    }

    pub fn to_dense(&self) -> DMatrix<f64> {
        DMatrix::from_fn(self.size(), self.size(), |i, j| self.get(i, j))
    }

    pub fn select(&self, rows: &[usize], columns: &[usize]) -> DMatrix<f64> {
        DMatrix::from_fn(rows.len(), columns.len(), |a, b| self.get(rows[a], columns[b]))
    }

    /// The sum of the squares of the entries of `I - A`.
    pub fn distance_from_identity(&self) -> f64 {
        let row = |(place, &(first, offset)): (usize, &(usize, usize))| {
            let before = &self.entries[offset + first..offset + place];
            2.0 * dot(before, before) + (1.0 - self.entries[offset + place]).powi(2)
        };
        self.shape.rows.iter().enumerate().map(row).sum()
    }

    /// `NaN` unless it is positive definite.
    pub fn log_determinant(&self) -> f64 {
        let mut factor = Cholesky::default();
        let is_definite = self.factorise(self.shape.order(), &vec![1.0; self.size()], 0.0, 0.0, &mut factor);
        if is_definite { (0..self.size()).map(|i| factor.pivot(i).ln()).sum() } else { f64::NAN }
    }

    /// `v' A⁻¹ v`, which is huge or infinite if `v` has a part in the null space.
    pub fn inverse_quadratic(&self, v: &[f64]) -> f64 {
        let (mut factor, mut v) = (Cholesky::default(), self.shape.in_order(v).into_owned());
        if !self.factorise(self.shape.order(), &vec![1.0; v.len()], 50.0 * self.rounding(), 1e-280, &mut factor) {
            return f64::INFINITY;
        }
        factor.forward(&mut v);
        dot(&v, &v)
    }

    pub fn shape(&self) -> &Shape {
        &self.shape
    }

    /// Updates of low rank would fill an arrow, and cannot be taken from a square root.
    pub fn takes_secants(&self) -> bool {
        self.shape.is_dense() && self.root.is_none()
    }

    pub fn size(&self) -> usize {
        self.shape.order.len()
    }

    /// The share of the diagonal under which a pivot or an eigenvalue is rounding error.
    pub fn rounding(&self) -> f64 {
        if self.root.is_some() { 1e-27 } else { 2e-14 }
    }

    #[inline(always)]
    pub fn get(&self, i: usize, j: usize) -> f64 {
        let within = self.shape.index(i, j).map_or(0.0, |k| self.entries[k]);
        self.outer.iter().fold(within, |sum, (weight, v)| sum + weight * v[i] * v[j])
    }

    #[inline(always)]
    pub fn diagonal(&self, i: usize) -> f64 {
        let place = self.shape.places[i];
        let within = self.entries[self.shape.rows[place].1 + place];
        self.outer.iter().fold(within, |sum, (weight, v)| sum + weight * v[i] * v[i])
    }

    /// Adds to the entries `(i, j)` and `(j, i)`, which the shape must have. The root is left as it is.
    #[inline(always)]
    pub fn add(&mut self, i: usize, j: usize, amount: f64) {
        self.entries[self.shape.index(i, j).expect("the shape covers every term")] += amount;
    }

    pub fn add_to_diagonal(&mut self, i: usize, amount: f64) {
        self.add(i, i, amount);
        self.extend_root(amount, |j| f64::from(i == j));
    }

    /// `A += weight * v v'`. A negative weight takes back the latest such term that is left.
    pub fn add_outer(&mut self, weight: f64, v: &[f64]) {
        if !self.shape.is_dense() {
            return if weight < 0.0 { drop(self.outer.pop()) } else { self.outer.push((weight, v.to_vec())) };
        }
        for (i, &(_, offset)) in self.shape.rows.iter().enumerate() {
            add_scaled(&mut self.entries[offset..=offset + i], weight * v[i], v);
        }
        self.extend_root(weight, |j| v[j]);
    }

    fn extend_root(&mut self, weight: f64, row: impl Fn(usize) -> f64) {
        self.root = self.root.take().map(|root| {
            let (rows, n) = root.shape();
            if weight < 0.0 {
                return root.remove_row(rows - 1);
            }
            let mut root = root.insert_row(rows, 0.0);
            root.set_row(rows, &RowDVector::from_fn(n, |_, j| weight.sqrt() * row(j)));
            root
        });
    }

    /// By a positive factor.
    pub fn scale(&mut self, factor: f64) {
        self.entries.iter_mut().for_each(|entry| *entry *= factor);
        self.outer.iter_mut().for_each(|term| term.0 *= factor);
        self.root.iter_mut().for_each(|root| *root *= factor.sqrt());
    }

    /// `v' A v`.
    pub fn quadratic(&self, v: &[f64]) -> f64 {
        if let Some(root) = &self.root {
            return (root * DVectorView::from(v)).norm_squared();
        }
        let mut sum: f64 = self.outer.iter().map(|(weight, u)| weight * dot(u, v).powi(2)).sum();
        let v = self.shape.in_order(v);
        for (place, &(first, offset)) in self.shape.rows.iter().enumerate() {
            let before = dot(&self.entries[offset + first..offset + place], &v[first..]);
            sum += v[place] * (2.0 * before + self.entries[offset + place] * v[place]);
        }
        sum
    }

    /// `B' A B`.
    pub fn congruent(&self, b: &DMatrix<f64>) -> DMatrix<f64> {
        match &self.root {
            Some(root) => (root * b).tr_mul(&(root * b)),
            None => {
                let (mut images, mut image) = (b.clone(), Vec::new());
                for mut column in images.column_iter_mut() {
                    self.multiply(column.as_slice(), &mut image);
                    column.copy_from_slice(&image);
                }
                b.tr_mul(&images)
            }
        }
    }

    /// Puts `A v` in `product`.
    pub fn multiply(&self, v: &[f64], product: &mut Vec<f64>) {
        product.clear();
        if let Some(root) = &self.root {
            return product.extend(&root.tr_mul(&(root * DVectorView::from(v))));
        }
        product.resize(v.len(), 0.0);
        let (given, v) = (v, self.shape.in_order(v));
        for (place, &(first, offset)) in self.shape.rows.iter().enumerate() {
            let row = &self.entries[offset + first..=offset + place];
            product[place] = dot(row, &v[first..]);
            add_scaled(&mut product[first..place], v[place], row);
        }
        if !self.shape.is_dense() {
            *product = self.shape.places.iter().map(|&place| product[place]).collect();
        }
        self.outer.iter().for_each(|(weight, u)| add_scaled(product, weight * dot(u, given), u));
    }

    /// Factorises `S (A + ridge * diag(A)) S + damping * I` over some indices, which are in the shape's order.
    /// `S` is the diagonal matrix of `scales`. False if that is not positive definite.
    pub fn factorise(&self, over: &[usize], scales: &[f64], ridge: f64, damping: f64, factor: &mut Cholesky) -> bool {
        let added = |i: usize| ridge * self.diagonal(i) * scales[i] * scales[i] + damping;
        if let Some(root) = self.root.as_ref().filter(|_| !over.is_empty()) {
            let stacked = DMatrix::from_fn(root.nrows() + over.len(), over.len(), |r, a| match r {
                _ if r < root.nrows() => root[(r, over[a])] * scales[over[a]],
                _ => f64::from(r - root.nrows() == a) * added(over[a]).sqrt(),
            });
            return factor.set_from_qr(&stacked.qr().unpack_r());
        }
        let Shape { places, rows, .. } = &*self.shape;
        let first = |a: usize| match rows[places[over[a]]].0 {
            0 => 0,
            first => over.partition_point(|&i| places[i] < first),
        };
        let is_definite = factor.factorise(over.len(), first, |a, b| {
            let (i, j) = (over[a], over[b]);
            self.entries[rows[places[i]].1 + places[j]] * scales[i] * scales[j] + if a == b { added(i) } else { 0.0 }
        });
        for (weight, v) in self.outer.iter().filter(|_| is_definite) {
            factor.update(*weight, over.iter().map(|&i| v[i] * scales[i]).collect());
        }
        is_definite
    }
}
