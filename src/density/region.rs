//! Highest-density regions, by Hyndman's (1996) quantile of the density at draws.

use std::f64::consts::PI;

use nalgebra::DMatrix;
use statrs::function::gamma::{gamma_lr, ln_gamma};

use super::centre::{mean, quantile, sorted, standard_deviation};
use super::search::{bisect, maximise_near_origin};
use super::{Joint, outline};
use crate::work::{Error, Result, Work};

const DRAWS: usize = 100_000;
/// The draws must leave enough outside the region to place its edge.
const HIGHEST_LEVEL: f64 = 0.9999;

/// Where the density exceeds the value that a share `level` of draws exceed.
#[derive(Debug, Clone)]
pub struct Region {
    pub level: f64,
    /// At its edge.
    pub log_density: f64,
    /// Length, area or volume.
    pub size: f64,
    /// That of the ellipsoid of a normal distribution with the same covariance.
    pub normal_size: f64,
    /// For one variable: its pieces, ascending.
    pub intervals: Vec<[f64; 2]>,
    /// For two: the closed curves around its pieces and holes.
    pub contours: Vec<Vec<[f64; 2]>>,
}

#[derive(Debug, Clone)]
pub struct Regions {
    pub mode: Vec<f64>,
    /// In the order of the levels.
    pub regions: Vec<Region>,
    /// A column for each variable.
    pub draws: Vec<Vec<f64>>,
}

impl Joint {
    pub fn regions(&self, levels: &[f64], work: &Work) -> Result<Regions> {
        if let Some(level) = levels.iter().find(|level| !(1.0 - HIGHEST_LEVEL..=HIGHEST_LEVEL).contains(*level)) {
            return Err(Error::new(format!(
                "a level is a share from 0.0001 to {HIGHEST_LEVEL}, such as 0.95, not {level}"
            )));
        }
        let mut draws = self.measured_draws(DRAWS, work, &|point| Some(self.log_density(point)))?;
        let log_densities = draws.pop().unwrap_or_default();
        let (ascending, log_spread) = (sorted(log_densities.iter().copied()), log_spread(&draws));
        let region = |&level: &f64| {
            work.cancel.check()?;
            let log_density = quantile(&ascending, 1.0 - level);
            let is_inside = |row: &usize| log_densities[*row] >= log_density;
            let inside = |column: &Vec<f64>| (0..DRAWS).filter(is_inside).map(|row| column[row]).collect::<Vec<_>>();
            let (intervals, contours) = match &draws[..] {
                [only] => (outline::intervals(self, &inside(only), log_density), Vec::new()),
                [first, second] => {
                    (Vec::new(), outline::contours(self, [&inside(first), &inside(second)], log_density))
                }
                _ => Default::default(),
            };
            let size = match draws.len() {
                1 => intervals.iter().map(|[lower, upper]| upper - lower).sum(),
                // Each draw stands for a volume of one over its density.
                _ => inside(&log_densities).iter().map(|log_density| (-log_density).exp()).sum::<f64>() / DRAWS as f64,
            };
            let normal_size = (log_spread + log_normal_ball(draws.len(), level)).exp();
            Ok(Region { level, log_density, size, normal_size, intervals, contours })
        };
        let regions = levels.iter().map(region).collect::<Result<_>>()?;
        let densest =
            (0..DRAWS).max_by(|&one, &other| log_densities[one].total_cmp(&log_densities[other])).unwrap_or(0);
        Ok(Regions { mode: self.mode_near(&draws, densest), regions, draws })
    }

    fn mode_near(&self, draws: &[Vec<f64>], start: usize) -> Vec<f64> {
        let moved = |shift: &Vec<f64>| -> Vec<f64> {
            let axes = self.marginals.iter().zip(draws).zip(shift);
            axes.map(|((marginal, draws), shift)| {
                marginal.to_own_scale(marginal.to_smoothed_scale(draws[start]) + shift * marginal.bandwidth())
            })
            .collect()
        };
        moved(&maximise_near_origin(draws.len(), 0.5, &|shift| self.log_density(&moved(shift))))
    }
}

/// Half the log determinant of the covariance, by way of the correlation so that units do not matter.
fn log_spread(columns: &[Vec<f64>]) -> f64 {
    let moments: Vec<_> = columns.iter().map(|column| (mean(column), standard_deviation(column))).collect();
    let standardised = DMatrix::from_fn(DRAWS, columns.len(), |row, i| (columns[i][row] - moments[i].0) / moments[i].1);
    let correlation = standardised.tr_mul(&standardised) / (DRAWS - 1) as f64;
    let pivots = correlation.cholesky().map_or(f64::NEG_INFINITY, |root| 0.5 * root.ln_determinant());
    pivots + moments.iter().map(|(_, sd)| sd.ln()).sum::<f64>()
}

/// The log volume of the ball that holds a share of the standard normal distribution.
fn log_normal_ball(dimensions: usize, level: f64) -> f64 {
    let half = 0.5 * dimensions as f64;
    let square = bisect(0.0, 1000.0, 70, |square| gamma_lr(half, 0.5 * square) < level);
    half * (PI * square).ln() - ln_gamma(half + 1.0)
}
