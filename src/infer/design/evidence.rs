//! How much one trial's measurements tell, by importance sampling around their posterior (Beck et al. 2018).

use itertools::Itertools;
use nalgebra::{DMatrix, DVector};

use super::trial::{Runner, Trial};
use crate::numeric::{log_sum_exp, normal_draws};
use crate::work::Random;

/// Proposals from the Laplace approximation to the posterior, and from a wider normal around the prior.
const NEAR: usize = 40;
const WIDE: usize = 8;
const WIDENING: f64 = 1.5;
/// With fewer effective proposals than this, they have missed a thin and curved posterior.
const FEWEST_EFFECTIVE: f64 = 4.0;
/// The draw itself is one sample of the posterior. Counted at half weight, it cancels the leading bias of the
/// logarithm of a mean, and bounds the estimate.
pub const OWN_WEIGHT: f64 = 0.5;

struct Normal {
    mean: DVector<f64>,
    /// The transposed Cholesky factor of the precision.
    root: DMatrix<f64>,
    covariance: DMatrix<f64>,
    /// The log density at the mean.
    peak: f64,
}

impl Normal {
    /// From the slope of its log density at 0.
    fn new(precision: DMatrix<f64>, slope: &DVector<f64>) -> Option<Normal> {
        let factor = precision.cholesky()?;
        let root = factor.l().transpose();
        let peak = root.diagonal().iter().map(|d| (d / std::f64::consts::TAU.sqrt()).ln()).sum();
        Some(Normal { mean: factor.solve(slope), root, covariance: factor.inverse(), peak })
    }

    fn draw(&self, random: &mut Random) -> DVector<f64> {
        let mut offset = DVector::from_vec(normal_draws(self.mean.len(), random));
        self.root.solve_upper_triangular_mut(&mut offset);
        offset + &self.mean
    }

    fn log_density(&self, at: &DVector<f64>) -> f64 {
        let score = |i: usize| (i..at.len()).map(|j| self.root[(i, j)] * (at[j] - self.mean[j])).sum::<f64>();
        self.peak - 0.5 * (0..at.len()).map(|i| score(i).powi(2)).sum::<f64>()
    }
}

pub struct Evidence {
    /// The log of the likelihood's integral over the prior, relative to the likelihood at the draw.
    pub log: f64,
    /// The part of that which is due to the drawn noise, by the quadratic model. Its mean is exactly 0.
    pub control: f64,
}

/// Integrates over the parameters in `block`, the others staying where the trial has them. Only positions `within` count.
pub fn evidence(
    runner: &mut Runner,
    trial: &Trial,
    block: &[usize],
    within: &dyn Fn(&[f64]) -> bool,
    random: &mut Random,
) -> Option<Evidence> {
    let mut smooth = over_the_density(runner, trial, block, within, random)?;
    // The density spreads out a value that the prior repeats, which matters if the data resolve less than that spread.
    let width = |&i: &usize| runner.belief.log_width(i, trial.x[i]).filter(|width| width.is_finite()).ok_or(i);
    let (widths, others): (Vec<f64>, Vec<usize>) = block.iter().map(width).partition_result();
    if !widths.is_empty()
        && let Some(held) = over_the_density(runner, trial, &others, within, random)
    {
        smooth.log = smooth.log.max(held.log + widths.iter().sum::<f64>());
    }
    Some(smooth)
}

fn over_the_density(
    runner: &mut Runner,
    trial: &Trial,
    block: &[usize],
    within: &dyn Fn(&[f64]) -> bool,
    random: &mut Random,
) -> Option<Evidence> {
    let (x, prior) = (&trial.x, runner.prior);
    let part = |matrix: &DMatrix<f64>| matrix.select_rows(block).select_columns(block);
    let (score, information) = (trial.score.select_rows(block), part(&trial.information));
    let pull = (&prior.precision * (&prior.mean - DVector::from_column_slice(x))).select_rows(block);
    let near = Normal::new(part(&prior.precision) + &information, &(&score + &pull))?;
    let wide = Normal::new(part(&prior.precision) / WIDENING.powi(2), &(&pull / WIDENING.powi(2)))?;

    // For each proposal, the logarithm of its weight under the quadratic and under the model itself.
    let mut weights = Vec::with_capacity(NEAR + WIDE + 1);
    let mut moved = x.to_vec();
    for k in 0..=NEAR + WIDE {
        let offset = match k {
            0 => DVector::zeros(block.len()),
            1..=NEAR => near.draw(random),
            _ => wide.draw(random),
        };
        block.iter().zip(&offset).for_each(|(&i, offset)| moved[i] = x[i] + offset);
        let share = |count: usize, normal: &Normal| (count as f64).ln() + normal.log_density(&offset);
        let proposal = log_sum_exp([share(NEAR, &near), share(WIDE, &wide)]);
        let weight = runner.belief.log_density(&moved) - proposal + if k == 0 { OWN_WEIGHT.ln() } else { 0.0 };
        if weight.is_finite() && within(&moved) {
            let quadratic = score.dot(&offset) - 0.5 * offset.dot(&(&information * &offset));
            let exact = if runner.solves && k > 0 { runner.log_ratio_at(trial, &moved) } else { quadratic };
            weights.push([weight + quadratic, weight + exact]);
        }
    }
    let [quadratic, exact] = [0, 1].map(|k| log_sum_exp(weights.iter().map(|pair| pair[k])));
    let effective = (2.0 * exact - log_sum_exp(weights.iter().map(|pair| 2.0 * pair[1]))).exp();
    let sum = if effective < FEWEST_EFFECTIVE && exact < quadratic { quadratic } else { exact };
    let shift = &near.covariance * &score;
    let control = shift.dot(&(0.5 * &score + pull)) - 0.5 * near.covariance.dot(&information);
    let log = sum - (OWN_WEIGHT / (NEAR + WIDE) as f64).ln_1p();
    log.is_finite().then_some(Evidence { log, control })
}
