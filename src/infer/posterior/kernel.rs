//! The moves of a chain: NUTS within a mode, and jumps between modes.

use rand::Rng;
use rand_distr::Exp1;
use serde::{Deserialize, Serialize};

use super::draws::Tally;
use super::metric::Metric;
use super::nuts::{self, End, NutsOptions, Point, Run};
use super::target::{Density, Target};
use crate::numeric::{dot, log_sum_exp, normal_draws, ordered};
use crate::optimise::{Defined, Undefined};
use crate::work::{Cancel, Error, Random, Result, Work};

/// The degrees of freedom of the t distribution that outlines a mode.
const DEGREES: usize = 5;
/// The share of jumps whose mode is chosen without regard to the weights, which are only estimates.
const EVEN_SHARE: f64 = 0.25;

#[derive(Clone)]
pub struct Mode {
    pub metric: Metric,
    /// Of its estimated share of the posterior. The shares sum to 1.
    pub log_weight: f64,
    /// The leapfrog's.
    pub step: f64,
}

/// Makes the weights sum to 1, drops those below `least`, and puts the heaviest first.
pub fn normalise(modes: &mut Vec<Mode>, least: f64) {
    let total = log_sum_exp(modes.iter().map(|mode| mode.log_weight));
    modes.iter_mut().for_each(|mode| mode.log_weight -= total);
    modes.retain(|mode| mode.log_weight >= least.ln());
    modes.sort_by_cached_key(|mode| ordered(-mode.log_weight));
}

/// Where a chain is.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct State {
    pub mode: usize,
    pub u: Vec<f64>,
}

/// The log density of the standard t distribution, but for a constant.
fn log_t(z: &[f64]) -> f64 {
    -0.5 * (DEGREES + z.len()) as f64 * (dot(z, z) / DEGREES as f64).ln_1p()
}

/// Samples a point `u` and a mode `k` together, from `π(u) w_k t_k(u) / Σ w_j t_j(u)` (Pompe, Holmes and Łatuszyński 2020).
///
/// `t_k` outlines the mode `k`, and `w_k` is its weight. The sum over `k` is the posterior `π` whatever they are, so poor
/// outlines cost time and never bias the draws. Given `k`, each move can use that mode's own metric.
pub struct Kernel<'a> {
    density: Density<'a>,
    modes: &'a [Mode],
    pub random: Random,
    cancel: &'a Cancel,
    tally: Tally,
}

impl<'a> Kernel<'a> {
    pub fn new(target: &'a Target, modes: &'a [Mode], work: &'a Work) -> Self {
        let (density, random) = (target.density(&work.cancel), work.seed.random());
        Kernel { density, modes, random, cancel: &work.cancel, tally: Tally::default() }
    }

    pub fn tally(&self) -> Tally {
        let statistics = self.density.likelihood.statistics();
        Tally { evaluations: statistics.evaluations, effort: statistics.effort, ..self.tally }
    }

    /// Of the mode `k` and the point that its metric makes of `z`, as a density of `z`.
    fn log_density(&mut self, k: usize, z: &[f64], gradient: Option<&mut [f64]>) -> Defined<f64> {
        if self.cancel.is_requested() {
            return Err(Undefined::Cancelled);
        }
        let metric = &self.modes[k].metric;
        let (u, mut slopes) = (metric.point(z), gradient.as_ref().map(|_| vec![0.0; z.len()]));
        let mut value = self.density.at(&u, slopes.as_deref_mut())? + metric.log_determinant;
        if self.modes.len() > 1 {
            let whitened: Vec<Vec<f64>> = self.modes.iter().map(|mode| mode.metric.whitened(&u)).collect();
            let outline = |(mode, z): (&Mode, &Vec<f64>)| mode.log_weight + log_t(z) - mode.metric.log_determinant;
            let outlines: Vec<f64> = self.modes.iter().zip(&whitened).map(outline).collect();
            let total = log_sum_exp(outlines.iter().copied());
            value += outlines[k] - total;
            for (j, z) in whitened.iter().enumerate() {
                let Some(slopes) = &mut slopes else { break };
                let share = (outlines[j] - total).exp() - f64::from(j == k);
                let factor = share * (DEGREES + z.len()) as f64 / (DEGREES as f64 + dot(z, z));
                self.modes[j].metric.add_gradient(z.iter().map(|z| factor * z).collect(), slopes);
            }
        }
        if let (Some(slopes), Some(gradient)) = (slopes, gradient) {
            metric.whiten_gradient(&slopes, gradient);
        }
        if value.is_finite() { Ok(value) } else { Err(Undefined::Value) }
    }

    fn point(&mut self, k: usize, z: Vec<f64>) -> Defined<Point> {
        let mut gradient = vec![0.0; z.len()];
        Ok(Point { log_density: self.log_density(k, &z, Some(&mut gradient))?, z, gradient })
    }

    /// A point to begin at: the state's, or else one drawn around the mode. Where that fails, one nearer the centre.
    pub fn begin(&mut self, k: usize, u: Option<&[f64]>) -> Result<Point> {
        let (metric, n) = (&self.modes[k].metric, self.modes[k].metric.centre.len());
        let mut z = u.map_or_else(|| normal_draws(n, &mut self.random), |u| metric.whitened(u));
        // A normal distribution falls by about n / 2 from its centre to a draw.
        let top = u.is_none().then(|| self.log_density(k, &vec![0.0; n], None).ok()).flatten();
        let lowest = top.map_or(f64::NEG_INFINITY, |top| top - 10.0 - 2.0 * n as f64);
        for _ in 0..f64::MANTISSA_DIGITS {
            if let Some(point) = self.point(k, z.clone()).ok().filter(|point| point.log_density > lowest) {
                return Ok(point);
            }
            self.cancel.check()?;
            z.iter_mut().for_each(|z| *z *= 0.5);
        }
        Err(Error::new("the posterior has no gradient around its mode, so a chain cannot begin"))
    }

    /// Successive draws of NUTS within the mode `k`.
    pub fn nuts(&mut self, k: usize, start: &Point, count: usize, options: NutsOptions) -> Result<Run> {
        let seed = self.random.random();
        let run = nuts::draw(&mut |z, gradient| self.log_density(k, z, Some(gradient)), start, count, options, seed);
        self.cancel.check()?;
        let run = run?;
        // Where no step is small enough and the model has jumps, the trajectory has met one.
        let is_jump = options.splits && self.density.target.problem.has_kinks();
        for &(_, end) in &run.draws {
            self.tally.transitions += 1;
            self.tally.divergences += usize::from(end == End::Unsolved || (end == End::Divergence && !is_jump));
            self.tally.unsolved += usize::from(end == End::Unsolved);
            self.tally.edges += usize::from(end == End::Edge);
        }
        Ok(run)
    }

    /// A Metropolis-Hastings step: to the same `z` in another mode, or to a draw from the outline of the same mode.
    /// The second crosses what gradients do not see, such as a jump of the model, and reaches far into a heavy tail.
    pub fn jump(&mut self, k: &mut usize, point: &mut Point) {
        let modes = self.modes;
        let chance = |j: usize| (1.0 - EVEN_SHARE) * modes[j].log_weight.exp() + EVEN_SHARE / modes.len() as f64;
        let mut left: f64 = self.random.random();
        let is_chosen = |&j: &usize| {
            left -= chance(j);
            left < 0.0
        };
        let j = (0..modes.len()).find(is_chosen).unwrap_or(0);
        let (z, log_odds_back) = if j == *k {
            let divisors = normal_draws(DEGREES, &mut self.random);
            let factor = (DEGREES as f64 / dot(&divisors, &divisors)).sqrt();
            let z = Vec::from_iter(normal_draws(point.z.len(), &mut self.random).into_iter().map(|z| factor * z));
            let log_odds_back = log_t(&point.z) - log_t(&z);
            (z, log_odds_back)
        } else {
            (point.z.clone(), (chance(*k) / chance(j)).ln())
        };
        self.accept(k, point, (j, z), log_odds_back);
    }

    /// A random-walk step of one subject's effect, so long that it can reach another of that subject's valleys.
    pub fn hop(&mut self, k: &mut usize, point: &mut Point, (i, length): (usize, f64)) {
        let metric = &self.modes[*k].metric;
        let mut u = metric.point(&point.z);
        u[i] += length * self.random.sample::<f64, _>(rand_distr::StandardNormal);
        self.accept(k, point, (*k, metric.whitened(&u)), 0.0);
    }

    /// Metropolis and Hastings's rule for a proposed mode and point.
    fn accept(&mut self, k: &mut usize, point: &mut Point, (j, z): (usize, Vec<f64>), log_odds_back: f64) {
        let needed = point.log_density - log_odds_back - self.random.sample::<f64, _>(Exp1);
        if self.log_density(j, &z, None).is_ok_and(|value| value > needed)
            && let Ok(accepted) = self.point(j, z)
        {
            (*k, *point) = (j, accepted);
        }
    }
}
