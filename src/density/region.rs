//! Highest-density regions (Hyndman 1996), with their edges set on unseen rows.

use std::f64::consts::PI;

use itertools::Itertools;
use nalgebra::DMatrix;
use statrs::function::gamma::ln_gamma;

use super::calibration::Depths;
use super::contour::contours;
use super::distribution::Distribution;
use super::intervals::intervals;
use super::joint::Joint;
use super::search::maximise_near_origin;
use crate::numeric::{chi_square_quantile, mean, standard_deviation};
use crate::work::{Error, Result, Work};

const DRAWS: usize = 100_000;
/// The draws must leave enough outside the region to place its edge.
const HIGHEST_LEVEL: f64 = 0.9999;
/// With a smaller share of the draws outside a region, they do not explore its rim, where most of its volume is.
const FEWEST_OUTSIDE: f64 = 0.003;
/// A given value is rare in this outer share of its distribution.
const RARE: f64 = 0.001;

/// The densest places that together hold a share `level` of new rows.
#[derive(Debug, Clone)]
pub struct Region {
    pub level: f64,
    /// At its edge.
    pub log_density: f64,
    /// Length, area or volume. Each value of a count takes up a length of 1.
    pub size: f64,
    /// That of the ellipsoid of a normal distribution with the same covariance.
    pub normal_size: f64,
    /// For one variable: its pieces, ascending.
    pub intervals: Vec<[f64; 2]>,
    /// For two: the closed curves around its pieces and holes.
    pub contours: Vec<Vec<[f64; 2]>>,
}

impl Region {
    /// `joint` is the distribution whose region this is.
    pub fn holds(&self, joint: &Joint, point: &[f64]) -> bool {
        match point {
            [value] => self.intervals.iter().any(|[lower, upper]| (lower..=upper).contains(&value)),
            _ => joint.log_density(point) >= self.log_density,
        }
    }
}

#[derive(Debug, Clone)]
pub struct Regions {
    pub mode: Vec<f64>,
    /// In the order of the levels.
    pub regions: Vec<Region>,
    /// A column for each variable.
    pub draws: Vec<Vec<f64>>,
    /// How many rows set the edges.
    pub unseen_rows: usize,
}

/// By importance sampling, the size of the region where the log density exceeds `edge`, and for two variables its
/// contours. The `columns` are draws from a proposal, at which the two logarithms are given.
fn measure(
    distribution: &Distribution,
    edge: f64,
    columns: &[Vec<f64>],
    log_densities: &[f64],
    log_proposals: &[f64],
) -> (f64, Vec<Vec<[f64; 2]>>) {
    let rows = (0..DRAWS).filter(|&row| log_densities[row] >= edge);
    let inside = |column: &[f64]| rows.clone().map(|row| column[row]).collect::<Vec<_>>();
    // Each point stands for a volume of one over the proposal's density.
    let size = inside(log_proposals).iter().map(|log_proposal| (-log_proposal).exp()).sum::<f64>();
    let contours = match columns {
        [first, second] if size > 0.0 => contours(distribution, [&inside(first), &inside(second)], edge),
        _ => Vec::new(),
    };
    (size / DRAWS as f64, contours)
}

impl Joint {
    pub fn regions(&self, levels: &[f64], work: &Work) -> Result<Regions> {
        if let Some(level) = levels.iter().find(|level| !(1.0 - HIGHEST_LEVEL..=HIGHEST_LEVEL).contains(*level)) {
            let message = format!("a level is a share from 0.0001 to {HIGHEST_LEVEL}, such as 0.95, not {level}");
            return Err(Error::new(message));
        }
        let distribution = &self.distribution;
        let mut draws = distribution.draws(DRAWS, &[distribution], work)?;
        let log_densities = draws.pop().unwrap_or_default();
        let (depths, calibration) = (Depths::new(log_densities.iter().copied()), self.calibration(work)?);
        let log_spread = log_spread(&draws);
        let region = |(index, &level): (usize, &f64)| {
            work.cancel.check()?;
            let edge = calibration.edge(&depths, level);
            let (size, intervals, contours) = if let [only] = &draws[..] {
                let points = only.iter().zip(&log_densities).map(|(&value, &density)| [value, density]).collect();
                let intervals = intervals(distribution, points, edge, self.rows);
                let intervals = self.counts[0]
                    .map(|count| count.intervals(&intervals, only, level, self.rows))
                    .unwrap_or(intervals);
                let length = |[lower, upper]: &[f64; 2]| upper - lower + f64::from(self.is_count(0));
                (intervals.iter().map(length).sum(), intervals, Vec::new())
            } else {
                let outside = log_densities.iter().filter(|&&log_density| log_density < edge).count();
                let (size, mut contours) = if outside as f64 >= FEWEST_OUTSIDE * DRAWS as f64 {
                    measure(distribution, edge, &draws, &log_densities, &log_densities)
                } else {
                    measure_from_afar(distribution, edge, &work.part(index))?
                };
                for (value, count) in contours.iter_mut().flatten().flat_map(|at| at.iter_mut().zip(&self.counts)) {
                    *value = count.map_or(*value, |count| count.clamp(*value));
                }
                (size, Vec::new(), contours)
            };
            let normal_size = (log_spread + log_normal_ball(draws.len(), level)).exp();
            Ok(Region { level, log_density: edge, size, normal_size, intervals, contours })
        };
        let regions = levels.iter().enumerate().map(region).collect::<Result<_>>()?;
        let densest = log_densities.iter().copied().position_max_by(f64::total_cmp).unwrap_or(0);
        let mode = self.observed_point(self.mode_near(&draws, densest));
        Ok(Regions { mode, regions, draws, unseen_rows: calibration.rows() })
    }

    /// The log density at the edge of each region, without the cost of its outline.
    pub fn edges(&self, levels: &[f64], work: &Work) -> Result<Vec<f64>> {
        let depths = Depths::drawn(&self.distribution, DRAWS / 10, &mut work.seed.named("edges").random());
        let calibration = self.calibration(work)?;
        Ok(levels.iter().map(|&level| calibration.edge(&depths, level)).collect())
    }

    /// Whether a value lies far out in a tail of its variable.
    pub fn is_in_tail(&self, name: &str, value: f64) -> Result<bool> {
        let share = self.share(self.index(name)?, value);
        Ok(share.min(1.0 - share) < RARE)
    }

    /// Whether values of some variables are rare together, as between clusters.
    pub fn are_rare_together(&self, given: &[(String, f64)], work: &Work) -> Result<bool> {
        let (names, values): (Vec<_>, Vec<_>) = given.iter().cloned().unzip();
        let margin = self.of(&names)?;
        Ok(margin.log_density(&values) < margin.edges(&[1.0 - RARE], work)?[0])
    }

    fn mode_near(&self, draws: &[Vec<f64>], start: usize) -> Vec<f64> {
        let moved = |shift: &Vec<f64>| -> Vec<f64> {
            let axes = self.distribution.marginals.iter().map(|marginal| &marginal.scale).zip(draws).zip(shift);
            axes.map(|((scale, draws), shift)| scale.value(scale.position(draws[start]) + shift)).collect()
        };
        moved(&maximise_near_origin(draws.len(), 0.05, &|shift| self.log_density(&moved(shift))))
    }
}

/// Importance sampling, from the distribution widened until a fifth of it lies outside the region.
fn measure_from_afar(distribution: &Distribution, edge: f64, work: &Work) -> Result<(f64, Vec<Vec<[f64; 2]>>)> {
    const PILOT: usize = 500;
    let mut random = work.seed.named("pilot").random();
    let mut proposal = distribution.clone();
    for step in 1..=20 {
        proposal = distribution.widened(1.15_f64.powi(step));
        if 5 * (0..PILOT).filter(|_| distribution.log_density(&proposal.draw(&mut random)) < edge).count() > PILOT {
            break;
        }
    }
    let drawn = proposal.draws(DRAWS, &[distribution, &proposal], work)?;
    let (columns, densities) = drawn.split_at(distribution.marginals.len());
    Ok(measure(distribution, edge, columns, &densities[0], &densities[1]))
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
    half * (PI * chi_square_quantile(level, dimensions as f64)).ln() - ln_gamma(half + 1.0)
}
