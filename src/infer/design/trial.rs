//! One candidate experiment at one draw of the parameters.

use nalgebra::{DMatrix, DVector};

use super::belief::Belief;
use crate::infer::likelihood::{Derivatives, Noise};
use crate::model::Observation;
use crate::optimise::Order;
use crate::solve::Simulator;
use crate::table::Censoring;
use crate::work::Random;

/// A normal distribution with the prior's mean and covariance.
pub struct NormalPrior {
    pub mean: DVector<f64>,
    pub precision: DMatrix<f64>,
}

impl NormalPrior {
    /// `None` if the draws do not vary in every direction.
    pub fn of(draws: &[Vec<f64>]) -> Option<NormalPrior> {
        let mut centred = DMatrix::from_fn(draws[0].len(), draws.len(), |i, draw| draws[draw][i]);
        let mean = centred.column_mean();
        centred.column_iter_mut().for_each(|mut column| column -= &mean);
        let covariance = &centred * centred.transpose() / draws.len() as f64;
        Some(NormalPrior { mean, precision: covariance.cholesky()?.inverse() })
    }
}

/// The distributions at a draw, measurements drawn from them, and the log-likelihood of those around the draw.
#[derive(Default)]
pub struct Trial {
    /// The position.
    pub x: Vec<f64>,
    /// Row after row, in the order in which the simulator visits them, as are `y` and `log_densities`.
    pub arguments: Vec<f64>,
    y: Vec<f64>,
    log_densities: Vec<f64>,
    pub score: DVector<f64>,
    pub information: DMatrix<f64>,
}

/// Runs one candidate, with the scratch memory of one task.
pub struct Runner<'a> {
    pub belief: &'a Belief,
    pub prior: &'a NormalPrior,
    /// Proposals are worth a solve each. Otherwise the log-likelihood is taken as quadratic, while the prior stays exact.
    pub solves: bool,
    pub observations: &'a [Observation],
    pub simulator: Simulator,
    /// Each row's observation, in the order of visits. The first trial fills it.
    pub order: Vec<usize>,
}

/// A likelihood ratio under `exp` of this is nothing; nor will further rows bring it back, as their own has mean 1.
const NEGLIGIBLE: f64 = -30.0;

impl Trial {
    pub fn loglik(&self) -> f64 {
        self.log_densities.iter().sum()
    }
}

impl Runner<'_> {
    /// The error says why the model is undefined at `x`.
    pub fn trial(&mut self, x: &[f64], random: &mut Random) -> Result<Trial, String> {
        self.measure(x, &mut |noise, _, y| noise.draw(random, y))
    }

    /// The measurements of a trial, at another position.
    pub fn retry(&mut self, x: &[f64], trial: &Trial) -> Result<Trial, String> {
        self.measure(x, &mut |_, first, y| y.copy_from_slice(&trial.y[first..][..y.len()]))
    }

    /// `fill` is given a row's noise and the index of its first value.
    fn measure(&mut self, x: &[f64], fill: &mut dyn FnMut(Noise, usize, &mut [f64])) -> Result<Trial, String> {
        let (values, n, uncertain) = (self.belief.values(x), x.len(), &self.belief.uncertain);
        let (score, information) = (DVector::zeros(n), DMatrix::zeros(n, n));
        let mut trial = Trial { x: x.to_vec(), score, information, ..Trial::default() };
        let (mut order, mut derivatives, mut fault) = (Vec::new(), Derivatives::default(), None);
        let stretches =
            Vec::from_iter((0..n).map(|i| self.belief.coordinate(i).stretch(values[uncertain[i].parameter])));
        let outcome = self.simulator.run(&values, true, &mut |block| {
            let observation = &self.observations[block.readout];
            let k = observation.arguments.len();
            let mut jacobian = DMatrix::zeros(k, n);
            for r in 0..block.rows.len() {
                let (first, first_y) = (trial.arguments.len(), trial.y.len());
                trial.arguments.extend(block.at_row(r, k));
                trial.y.resize(first_y + observation.columns.len(), 0.0);
                let (noise, y) = (Noise::new(observation.family, &trial.arguments[first..]), &mut trial.y[first_y..]);
                if let Some(unfit) = noise.unfit() {
                    let argument = observation.family.argument(unfit.argument);
                    fault = Some(format!("the `{argument}` of `{}` must be {}", observation.columns[0], unfit.needs));
                    return;
                }
                fill(noise, first_y, y);
                trial.log_densities.push(noise.expand(y, Censoring::Exact, Order::Expected, &mut derivatives));
                order.push(block.readout);
                for (i, each) in uncertain.iter().enumerate() {
                    if let Some(position) = block.parameters.iter().position(|&p| p == each.parameter) {
                        (0..k).for_each(|a| jacobian[(a, i)] = stretches[i] * block.gradient(a, position)[r]);
                    }
                }
                // The score of a known total is infinite where success is certain.
                (0..k)
                    .filter(|&a| jacobian.row(a).iter().all(|&slope| slope == 0.0))
                    .for_each(|a| derivatives.score[a] = 0.0);
                trial.score += jacobian.tr_mul(&DVector::from_column_slice(&derivatives.score));
                trial.information +=
                    jacobian.tr_mul(&DMatrix::from_row_slice(k, k, &derivatives.information)) * &jacobian;
            }
        });
        let is_finite = trial.score.iter().chain(&trial.information).chain(&trial.log_densities).all(|v| v.is_finite());
        match outcome.err().map(|failure| failure.to_string()).or(fault) {
            Some(fault) => Err(fault),
            None if !is_finite => Err("the likelihood has no derivative there".to_owned()),
            None => {
                self.order = order;
                Ok(trial)
            }
        }
    }

    /// The log-likelihood of a trial's measurements under other arguments, less that under its own.
    pub fn log_ratio(&self, trial: &Trial, mut arguments: &[f64]) -> f64 {
        let (mut y, mut sum) = (&trial.y[..], 0.0);
        for (&index, own) in self.order.iter().zip(&trial.log_densities) {
            let observation = &self.observations[index];
            let (now, now_y);
            (now, arguments) = arguments.split_at(observation.arguments.len());
            (now_y, y) = y.split_at(observation.columns.len());
            sum += Noise::new(observation.family, now).log_density(now_y, Censoring::Exact) - own;
            if sum.is_nan() || sum < NEGLIGIBLE {
                return f64::NEG_INFINITY;
            }
        }
        sum
    }

    /// The same at another position, which takes a solve.
    pub fn log_ratio_at(&mut self, trial: &Trial, x: &[f64]) -> f64 {
        let mut arguments = Vec::with_capacity(trial.arguments.len());
        let outcome = self.simulator.run(&self.belief.values(x), false, &mut |block| {
            let observation = &self.observations[block.readout];
            (0..block.rows.len()).for_each(|r| arguments.extend(block.at_row(r, observation.arguments.len())));
        });
        outcome.map_or(f64::NEG_INFINITY, |()| self.log_ratio(trial, &arguments))
    }
}
