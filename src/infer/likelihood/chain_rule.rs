//! The path for rows of any family: from derivatives in its arguments to those in the parameters.

use super::derivatives::Derivatives;
use super::noise::Noise;
use super::study::Observed;
use crate::model::Observation;
use crate::numeric::{add_scaled, dot};
use crate::optimise::Order;
use crate::solve::Block;
use crate::table::Censoring;

/// One row after another, in memory that is used again.
#[derive(Debug, Clone, Default)]
pub struct RowDensity {
    pub arguments: Vec<f64>,
    pub derivatives: Derivatives,
    y: Vec<f64>,
}

impl RowDensity {
    /// As [`Noise::expand`], for the row `r` of a block.
    #[inline]
    pub fn expand(
        &mut self,
        block: &Block,
        r: usize,
        (statement, observed): (&Observation, &Observed),
        order: Order,
    ) -> f64 {
        let row = block.rows[r];
        self.arguments.clear();
        self.arguments.extend(block.at_row(r, statement.arguments.len()));
        self.y.clear();
        self.y.extend(observed.columns.iter().map(|column| column[row]));
        let noise = Noise::new(statement.family, &self.arguments);
        let log_density = noise.expand(&self.y, observed.censoring_at(row), order, &mut self.derivatives);
        let is_beside_censored = observed.censoring.is_some() && observed.censoring_at(row) == Censoring::Exact;
        if is_beside_censored && order == Order::Expected && log_density.is_finite() {
            noise.observe_beside_censored(self.y[0], &mut self.derivatives);
        }
        log_density
    }
}

/// From each row's score `u` and information `W` in its family's arguments, whose derivatives are `D`, the gradient is
/// `-D'u` and the information `D'W D`. Only the `moving` arguments count.
#[derive(Debug, Clone, Default)]
pub struct ChainRule {
    row: RowDensity,
    /// `u` and `W` of the latest block, each entry for all its rows.
    scores: Vec<f64>,
    weights: Vec<f64>,
    weighted: Vec<f64>,
}

impl ChainRule {
    /// Finds `u` and `W`. Returns the block's cost and [exposure](super::sums::Sums::exposure).
    pub fn expand(
        &mut self,
        block: &Block,
        of: (&Observation, &Observed),
        moving: &[usize],
        order: Order,
    ) -> (f64, f64) {
        let (rows, m, mut cost, mut exposure) = (block.rows.len(), moving.len(), 0.0, 0.0);
        self.scores.resize(m * rows, 0.0);
        self.weights.resize(m * m * rows, 0.0);
        for r in 0..rows {
            cost -= self.row.expand(block, r, of, order);
            if !f64::is_finite(cost) {
                break;
            }
            let RowDensity { arguments, derivatives: Derivatives { score, information }, .. } = &self.row;
            for (a, &first) in moving.iter().enumerate().filter(|_| order != Order::Value) {
                self.scores[a * rows + r] = score[first];
                exposure += (score[first] * arguments[first]).powi(2);
                for (b, &second) in moving.iter().enumerate() {
                    self.weights[(a * m + b) * rows + r] = information[first * arguments.len() + second];
                }
            }
        }
        (cost, exposure)
    }

    /// `reached` has the position in the block of each parameter of the term, and its index among the free ones.
    pub fn add_derivatives(
        &mut self,
        block: &Block,
        (moving, reached): (&[usize], &[(usize, usize)]),
        order: Order,
        (gradient, information): (&mut [f64], &mut [f64]),
    ) {
        let (ChainRule { scores, weights, weighted, .. }, rows) = (self, block.rows.len());
        for (k, &(position, _)) in reached.iter().enumerate() {
            for (a, &first) in moving.iter().enumerate() {
                gradient[k] -= dot(block.gradient(first, position), &scores[a * rows..]);
                if order == Order::Gradient {
                    continue;
                }
                weighted.clear();
                weighted.resize(rows, 0.0);
                for (b, &second) in moving.iter().enumerate() {
                    let terms = block.gradient(second, position).iter().zip(&weights[(a * moving.len() + b) * rows..]);
                    weighted.iter_mut().zip(terms).for_each(|(sum, (g, w))| *sum += g * w);
                }
                for (l, &(other, _)) in reached[..=k].iter().enumerate() {
                    information[k * (k + 1) / 2 + l] += dot(weighted, block.gradient(first, other));
                }
            }
        }
    }

    /// Shows the rows of `L'D` over `n` free parameters, where `W = L L'`.
    pub fn each_root(
        &self,
        block: &Block,
        (moving, reached): (&[usize], &[(usize, usize)]),
        n: usize,
        mut visit: impl FnMut(Vec<f64>),
    ) {
        let (rows, m) = (block.rows.len(), moving.len());
        for r in 0..rows {
            let mut w: Vec<f64> = (0..m * m).map(|entry| self.weights[entry * rows + r]).collect();
            for a in 0..m {
                let column: Vec<f64> = w[a * m..][..m].iter().map(|entry| entry / w[a * m + a].sqrt()).collect();
                if column[a].is_normal() {
                    let mut row = vec![0.0; n];
                    for &(position, i) in reached {
                        row[i] = (a..m).map(|b| column[b] * block.gradient(moving[b], position)[r]).sum();
                    }
                    visit(row);
                    (a..m).for_each(|b| add_scaled(&mut w[b * m..][..m], -column[b], &column));
                }
            }
        }
    }
}
