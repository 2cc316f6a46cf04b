//! Adding the rows of one block to the cost, its gradient and its curvature.

use super::Noise;
use super::density::{Derivatives, Order};
use super::special::LOG_ROOT_TWO_PI;
use super::study::Observed;
use crate::infer::search::dot;
use crate::model::Family;
use crate::solve::Block;

/// Derivatives are by the free parameters on their own scales.
#[derive(Debug, Clone, Default)]
pub struct Sums {
    pub rows: usize,
    /// Of the standardised residuals of normal rows. Half of it belongs to the cost.
    pub squares: f64,
    /// The sum of their products with those of the row before.
    pub serial: f64,
    /// The rest of the cost.
    pub rest: f64,
    /// The same sum of squares for the centres.
    pub signal: f64,
    /// The square of what a relative error of 1 in the centres would do to the cost.
    pub exposure: f64,
    pub gradient: Vec<f64>,
    /// Only the upper triangle.
    pub curvature: Vec<f64>,
}

impl Sums {
    pub fn new(n: usize) -> Self {
        Sums { gradient: vec![0.0; n], curvature: vec![0.0; n * n], ..Sums::default() }
    }

    pub fn reset(&mut self, order: Order) {
        (self.rows, self.squares, self.serial, self.rest, self.signal, self.exposure) = Default::default();
        if order != Order::Value {
            self.gradient.fill(0.0);
            self.curvature.fill(0.0);
        }
    }

    #[inline]
    pub fn add_curvature(&mut self, i: usize, j: usize, amount: f64) {
        self.curvature[i.min(j) * self.gradient.len() + i.max(j)] += amount;
    }
}

/// Scratch memory; every list runs over a block's rows, perhaps several times.
#[derive(Debug, Clone, Default)]
pub struct Adder {
    /// The block's parameters that count: each one's position in the block, and its index among the free ones.
    pub parameters: Vec<(usize, usize)>,
    pub derivatives: Derivatives,
    scores: Vec<f64>,
    weights: Vec<f64>,
    weighted: Vec<f64>,
    arguments: Vec<f64>,
    y: Vec<f64>,
    /// The values of the normal rows in the order of their blocks, and how many of them this evaluation has used.
    gathered: Vec<f64>,
    used: usize,
}

fn refill(list: &mut Vec<f64>, values: impl Iterator<Item = f64>) {
    list.clear();
    list.extend(values);
}

impl Adder {
    /// Before the first block of an evaluation.
    pub fn rewind(&mut self) {
        self.used = 0;
    }

    /// Least squares, for normal or log-normal rows whose spread no parameter moves.
    #[inline(always)]
    pub fn add_normal(&mut self, block: &Block, y: &[f64], is_log: bool, order: Order, sums: &mut Sums) {
        let rows = block.rows.len();
        let (centres, spreads) = (&block.values(0)[..rows], &block.values(1)[..rows]);
        if self.gathered.len() == self.used {
            self.gathered.extend(block.rows.iter().map(|&row| y[row]));
        }
        let y = &self.gathered[self.used..][..rows];
        self.used += rows;
        if self.scores.len() < rows {
            self.scores.resize(rows, 0.0);
        }
        let (z, weights) = (&mut self.scores[..rows], &mut self.weights);
        let mut differences = 0;
        for spread in spreads {
            differences |= spread.to_bits() ^ spreads[0].to_bits();
        }
        let is_even = !is_log && differences == 0;
        // A spread or median that is not positive makes its logarithm, and so the cost, undefined.
        let (weight, signal) = if is_even {
            let weight = spreads[0].recip();
            for r in 0..rows {
                z[r] = (y[r] - centres[r]) * weight;
            }
            sums.rest += if weight == 1.0 { 0.0 } else { rows as f64 * spreads[0].ln() };
            (weight, dot(centres, centres) * weight * weight)
        } else {
            let (mut signal, mut last) = (0.0, (1.0, 0.0));
            weights.clear();
            z.copy_from_slice(y);
            for ((z, &centre), &spread) in z.iter_mut().zip(centres).zip(spreads) {
                if spread != last.0 {
                    last = (spread, spread.ln());
                }
                let weight = if is_log { (spread * centre).recip() } else { spread.recip() };
                sums.rest += last.1 + if is_log { z.ln() } else { 0.0 };
                *z = if is_log { (*z / centre).ln() / spread } else { (*z - centre) * weight };
                signal += (weight * centre).powi(2);
                weights.push(weight);
            }
            (1.0, signal)
        };
        let squares = dot(z, z);
        sums.rows += rows;
        sums.rest += rows as f64 * LOG_ROOT_TWO_PI;
        sums.squares += squares;
        sums.serial += dot(z, &z[1..]);
        sums.signal += signal;
        sums.exposure += squares * signal / rows as f64;
        if order == Order::Value {
            return;
        }
        self.weighted.clear();
        for &(position, _) in self.parameters.iter().filter(|_| !is_even) {
            self.weighted.extend(block.gradient(0, position).iter().zip(&*weights).map(|(g, w)| g * w));
        }
        let column = |k: usize| {
            if is_even { block.gradient(0, self.parameters[k].0) } else { &self.weighted[k * rows..][..rows] }
        };
        for (k, &(_, i)) in self.parameters.iter().enumerate() {
            sums.gradient[i] -= weight * dot(column(k), z);
            for (l, &(_, j)) in self.parameters[..=k].iter().enumerate() {
                sums.add_curvature(i, j, weight * weight * dot(column(k), column(l)));
            }
        }
    }

    /// Any family. `moving` lists the arguments that a free parameter moves.
    pub fn add_any(
        &mut self,
        block: &Block,
        family: Family,
        observed: &Observed,
        moving: &[usize],
        order: Order,
        sums: &mut Sums,
    ) {
        let (rows, m) = (block.rows.len(), moving.len());
        let count = family.arguments().len() + observed.columns.len() - 1;
        self.scores.resize(m * rows, 0.0);
        self.weights.resize(m * m * rows, 0.0);
        for (r, &row) in block.rows.iter().enumerate() {
            refill(&mut self.arguments, (0..count).map(|argument| block.values(argument)[r]));
            refill(&mut self.y, observed.columns.iter().map(|column| column[row]));
            let noise = Noise::new(family, &self.arguments);
            sums.rest -= noise.expand(&self.y, observed.censoring_at(row), order, &mut self.derivatives);
            if !sums.rest.is_finite() {
                return;
            }
            for (a, &first) in moving.iter().enumerate().filter(|_| order != Order::Value) {
                let score = self.derivatives.score[first];
                self.scores[a * rows + r] = score;
                sums.exposure += (score * self.arguments[first]).powi(2);
                for (b, &second) in moving.iter().enumerate() {
                    self.weights[(a * m + b) * rows + r] = self.derivatives.information[first * count + second];
                }
            }
        }
        for (k, &(position, i)) in self.parameters.iter().enumerate().filter(|_| order != Order::Value) {
            for (a, &first) in moving.iter().enumerate() {
                sums.gradient[i] -= dot(block.gradient(first, position), &self.scores[a * rows..]);
                refill(&mut self.weighted, std::iter::repeat_n(0.0, rows));
                for (b, &second) in moving.iter().enumerate() {
                    let terms = block.gradient(second, position).iter().zip(&self.weights[(a * m + b) * rows..]);
                    self.weighted.iter_mut().zip(terms).for_each(|(sum, (g, w))| *sum += g * w);
                }
                for &(other, j) in &self.parameters[..=k] {
                    sums.add_curvature(i, j, dot(&self.weighted, block.gradient(first, other)));
                }
            }
        }
    }
}
