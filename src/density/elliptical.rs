//! The Gaussian and t copulas, their margins and their conditional distributions.

use std::cell::RefCell;

use nalgebra::{DMatrix, DVector};
use rand::Rng;
use rand_distr::{ChiSquared, StandardNormal};
use serde::{Deserialize, Serialize};

use super::search::maximise_between;
use super::student::{Radial, Student, normal_score};
use crate::work::{Cancel, Random};

/// Beyond the upper end a t copula is Gaussian for all purposes.
const DF_RANGE: [f64; 2] = [1.0, 200.0];

/// A multivariate normal or Student distribution of latent values, each of which `link` turns into a share.
/// Conditioning moves and narrows the distribution, and leaves the link.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Elliptical {
    link: Student,
    centre: Vec<f64>,
    shape: Shape,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
struct Shape {
    radial: Radial,
    /// The rows of the lower Cholesky factor of the scatter matrix, each up to the diagonal.
    root: Vec<Vec<f64>>,
    log_volume: f64,
}

impl Shape {
    /// `None` if the scatter matrix is singular, or nearly.
    fn new(scatter: &DMatrix<f64>, df: f64) -> Option<Shape> {
        let lower = scatter.clone().cholesky()?.unpack();
        let root: Vec<Vec<f64>> = (0..lower.nrows()).map(|i| (0..=i).map(|j| lower[(i, j)]).collect()).collect();
        let log_volume = lower.diagonal().iter().map(|pivot| pivot.ln()).sum();
        let is_regular = lower.diagonal().iter().all(|&pivot| pivot > 1e-6);
        is_regular.then(|| Shape { radial: Radial::new(df, root.len()), root, log_volume })
    }

    /// The squared Mahalanobis length of `offset`, which it overwrites.
    fn square(&self, offset: &mut [f64]) -> f64 {
        let mut square = 0.0;
        for (i, row) in self.root.iter().enumerate() {
            offset[i] = (offset[i] - dot(&row[..i], offset)) / row[i];
            square += offset[i] * offset[i];
        }
        square
    }

    fn log_density(&self, square: f64) -> f64 {
        self.radial.log_density(square) - self.log_volume
    }
}

fn dot(one: &[f64], other: &[f64]) -> f64 {
    one.iter().zip(other).map(|(a, b)| a * b).sum()
}

impl Elliptical {
    /// `df` is infinite for the Gaussian copula. `None` if the correlation matrix is singular.
    pub fn new(correlation: &DMatrix<f64>, df: f64) -> Option<Elliptical> {
        Some(Elliptical {
            link: Student::new(df),
            centre: vec![0.0; correlation.nrows()],
            shape: Shape::new(correlation, df)?,
        })
    }

    /// Of the latent values: the correlation, unless something is given.
    pub fn scatter(&self) -> DMatrix<f64> {
        let root = &self.shape.root;
        DMatrix::from_fn(root.len(), root.len(), |i, j| dot(&root[i], &root[j]))
    }

    pub fn df(&self) -> f64 {
        self.shape.radial.df
    }

    pub fn log_density(&self, shares: &[f64]) -> f64 {
        let mut latent: Vec<_> = shares.iter().map(|&share| self.link.at_score(normal_score(share))).collect();
        let alone: f64 = latent.iter().map(|&value| self.link.log_density(value)).sum();
        latent.iter_mut().zip(&self.centre).for_each(|(value, centre)| *value -= centre);
        self.shape.log_density(self.shape.square(&mut latent)) - alone
    }

    pub fn draw(&self, random: &mut Random) -> Vec<f64> {
        let normal: Vec<f64> = self.centre.iter().map(|_| random.sample(StandardNormal)).collect();
        let chi_squared = Some(self.df()).filter(|df| df.is_finite()).and_then(|df| ChiSquared::new(df).ok());
        let stretch = chi_squared.map_or(1.0, |chi_squared| (self.df() / random.sample(chi_squared)).sqrt());
        let latent = self.shape.root.iter().zip(&self.centre).map(|(row, centre)| centre + stretch * dot(row, &normal));
        latent.map(|value| self.link.share(value)).collect()
    }

    /// The distribution of the variables `kept`, given the shares of some others.
    pub fn conditional(&self, kept: &[usize], given: &[(usize, f64)]) -> Option<Elliptical> {
        let order: Vec<_> = given.iter().map(|pair| pair.0).chain(kept.iter().copied()).collect();
        let mut root = Shape::new(&self.scatter().select_rows(&order).select_columns(&order), self.df())?.root;
        // With the given variables first, the rows below theirs hold the regression on them and the scatter left.
        let rest = root.split_off(given.len());
        let offset = |&(index, share): &(usize, f64)| self.link.at_score(normal_score(share)) - self.centre[index];
        let mut standardised: Vec<_> = given.iter().map(offset).collect();
        let square = Shape { root, ..self.shape.clone() }.square(&mut standardised);

        let df = self.df() + given.len() as f64;
        let widening = if df.is_finite() { (self.df() + square) / df } else { 1.0 };
        let left = |i: usize| &rest[i][given.len()..];
        let scatter = DMatrix::from_fn(kept.len(), kept.len(), |i, j| widening * dot(left(i), left(j)));
        let centre = kept.iter().zip(&rest).map(|(&index, row)| self.centre[index] + dot(row, &standardised)).collect();
        Some(Elliptical { link: self.link.clone(), centre, shape: Shape::new(&scatter, df)? })
    }

    /// The most likely Gaussian or t copula and its log-likelihood, from normal scores row after row.
    /// `None` if the scores are collinear.
    pub(super) fn fit(scores: &[f64], dimensions: usize, is_t: bool, cancel: &Cancel) -> Option<(Elliptical, f64)> {
        let identity = DMatrix::identity(dimensions, dimensions);
        let moments = weighted_scatter(scores, &Shape::new(&identity, f64::INFINITY)?).0;
        let start = DMatrix::from_fn(dimensions, dimensions, |i, j| {
            moments[(i, j)] / (moments[(i, i)] * moments[(j, j)]).sqrt()
        });
        // Each search for the correlation starts from the last.
        let correlation = RefCell::new(start);
        let profile = |df: f64| fit_correlation(scores, df, &mut correlation.borrow_mut(), cancel);
        let df =
            if is_t { maximise_between(DF_RANGE, 1e-3, &|df| profile(df).unwrap_or(f64::NAN)) } else { f64::INFINITY };
        let loglik = profile(df)?;
        Some((Elliptical::new(&correlation.borrow(), df)?, loglik))
    }
}

/// The EM algorithm for a Student distribution (Liu and Rubin 1995), held to a unit diagonal.
fn fit_correlation(scores: &[f64], df: f64, correlation: &mut DMatrix<f64>, cancel: &Cancel) -> Option<f64> {
    let link = Student::new(df);
    let latent: Vec<_> = scores.iter().map(|&score| link.at_score(score)).collect();
    let alone: f64 = latent.iter().map(|&value| link.log_density(value)).sum();
    let mut best = f64::NEG_INFINITY;
    for round in 0.. {
        let (scatter, loglik) = weighted_scatter(&latent, &Shape::new(correlation, df)?);
        let gain = loglik - std::mem::replace(&mut best, loglik);
        if gain < 1e-6 || round == 500 || cancel.is_requested() {
            break;
        }
        for _ in 0..20 {
            let Some(better) = scoring_step(correlation, &scatter) else { break };
            *correlation = better;
        }
    }
    Some(best - alone)
}

/// The mean of the rows' weighted products, and their log-likelihood.
fn weighted_scatter(latent: &[f64], shape: &Shape) -> (DMatrix<f64>, f64) {
    let d = shape.root.len();
    let (mut sums, mut scratch, mut loglik) = (vec![0.0; d * d], vec![0.0; d], 0.0);
    for row in latent.chunks_exact(d) {
        scratch.copy_from_slice(row);
        let square = shape.square(&mut scratch);
        loglik += shape.log_density(square);
        let weight = shape.radial.weight(square);
        for (i, sums) in sums.chunks_exact_mut(d).enumerate() {
            sums.iter_mut().zip(&row[..=i]).for_each(|(sum, value)| *sum += weight * row[i] * value);
        }
    }
    let rows = (latent.len() / d) as f64;
    (DMatrix::from_fn(d, d, |i, j| sums[i.max(j) * d + i.min(j)] / rows), loglik)
}

/// A correlation matrix under which a normal sample with that scatter is more likely, if there is one: Fisher's
/// scoring step, with Lagrange multipliers for the diagonal.
fn scoring_step(correlation: &DMatrix<f64>, scatter: &DMatrix<f64>) -> Option<DMatrix<f64>> {
    let merit = |correlation: &DMatrix<f64>| {
        let log_volume = Shape::new(correlation, f64::INFINITY)?.log_volume;
        Some(-2.0 * log_volume - correlation.clone().cholesky()?.solve(scatter).trace())
    };
    let excess: DVector<f64> = scatter.diagonal().add_scalar(-1.0);
    let multipliers = correlation.component_mul(correlation).cholesky()?.solve(&excess);
    let mut step = scatter - correlation * DMatrix::from_diagonal(&multipliers) * correlation - correlation;
    step.fill_diagonal(0.0);
    step.fill_upper_triangle_with_lower_triangle();
    let to_beat = merit(correlation)? + 1e-14;
    (0..10).map(|halvings| correlation + &step * 0.5_f64.powi(halvings)).find(|next| merit(next) > Some(to_beat))
}
