//! A confidence region of all the parameters but those of the noise, which are re-optimised at each point.

use rand::Rng;
use rand_distr::StandardNormal;

use crate::infer::fit::{Fit, Information, Threshold};
use crate::infer::likelihood::Objective;
use crate::infer::search::{Coordinate, Descent, Effort, Landscape, dot};
use crate::work::{Cancel, Random, Result};

const FOR_NOISE: Effort = Effort { tolerance: 1e-4, iterations: 50, radius: 1.0 };
/// A ray ends inside the region, within this share of the root of the threshold.
const MARGIN: f64 = 0.004;

pub struct Region<'a> {
    pub fit: &'a Fit,
    pub threshold: f64,
    /// The degrees of freedom of the threshold.
    pub df: usize,
    /// Half-axes of the ellipsoid that the information predicts.
    pub axes: Vec<Vec<f64>>,
    /// Directions in which it has no end.
    pub flat: Vec<Vec<f64>>,
}

impl<'a> Region<'a> {
    /// `df` is by default the rank of the information.
    pub fn new(fit: &'a Fit, rule: Threshold, level: f64, df: Option<usize>, cancel: &Cancel) -> Result<Self> {
        let (is_noise, mut objective) = (&fit.problem.is_noise, fit.problem.objective(cancel));
        let mut matrix = objective.expected(&fit.position())?.curvature;
        let n = is_noise.len();
        (0..n * n).filter(|k| is_noise[k / n] || is_noise[k % n]).for_each(|k| matrix[k] = 0.0);
        let Information { mut axes, mut flat, .. } = Information::of(matrix, objective.precision());
        flat.retain(|direction| direction.iter().zip(is_noise).any(|(entry, is_noise)| *entry != 0.0 && !is_noise));
        let df = df.unwrap_or(axes.len().max(1));
        let threshold = fit.threshold(rule, level, df);
        axes.iter_mut().flatten().for_each(|entry| *entry *= threshold.sqrt());
        Ok(Region { fit, threshold, df, axes, flat })
    }

    /// From the centre of the ellipsoid to a point of its surface, all being equally likely in its own metric.
    pub fn random_ray(&self, random: &mut Random) -> Vec<f64> {
        let weights: Vec<f64> = self.axes.iter().map(|_| random.sample(StandardNormal)).collect();
        let length = dot(&weights, &weights).sqrt();
        let entry = |i: usize| self.axes.iter().zip(&weights).map(|(axis, weight)| axis[i] * weight / length).sum();
        (0..self.fit.problem.free.len()).map(entry).collect()
    }

    /// The optima inside, the best first.
    pub fn optima(&self) -> Vec<Vec<f64>> {
        let inside = self.fit.optima.iter().filter(|other| 2.0 * (other.cost - self.fit.best().cost) < self.threshold);
        inside.map(|optimum| self.fit.problem.position(&optimum.values)).collect()
    }

    pub fn probe(&self, cancel: &Cancel) -> Probe<'_> {
        let objective = self.fit.problem.objective(cancel);
        let mut noise = objective.coordinates();
        noise
            .iter_mut()
            .zip(&self.fit.problem.is_noise)
            .for_each(|(coordinate, is_noise)| coordinate.moves &= is_noise);
        Probe { region: self, objective, noise, descent: Descent::default() }
    }
}

/// Tests points against a region, with the scratch memory of one task.
pub struct Probe<'a> {
    region: &'a Region<'a>,
    objective: Objective<'a>,
    /// Moves only the noise parameters that have no closed form.
    noise: Vec<Coordinate>,
    descent: Descent,
}

impl Probe<'_> {
    /// Sets the noise parameters of `x` to their best values. Infinite where the model is undefined.
    pub fn deviance(&mut self, x: &mut [f64]) -> f64 {
        let cost = if self.noise.iter().any(|coordinate| coordinate.moves) {
            self.descent.run(&mut self.objective, &self.noise, x, FOR_NOISE);
            x.copy_from_slice(&self.descent.here.x);
            self.descent.here.cost
        } else {
            self.objective.cost(x)
        };
        2.0 * (cost - self.region.fit.best().cost)
    }

    /// The last point inside along a ray from the estimate. A ray that meets a bound slides along it.
    pub fn boundary(&mut self, ray: &[f64]) -> Vec<f64> {
        let (centre, coordinates) = (self.region.fit.position(), &self.region.fit.problem.coordinates);
        // Distances along the ray, each with the root of its deviance over the threshold.
        let (mut inner, mut outer, mut previous) = ((0.0, 0.0), f64::INFINITY, (0.0, 0.0));
        let (mut found, mut distance) = (centre.clone(), 1.0);
        for _ in 0..16 {
            let mut x: Vec<f64> = (0..ray.len()).map(|i| coordinates[i].clamp(centre[i] + distance * ray[i])).collect();
            let height = (self.deviance(&mut x).max(0.0) / self.region.threshold).sqrt();
            if height > 1.0 {
                outer = distance;
            } else if std::mem::replace(&mut found, x) == found || height > 1.0 - MARGIN {
                break;
            } else {
                inner = (distance, height);
            }
            let secant = distance + (1.0 - 0.5 * MARGIN - height) * (distance - previous.0) / (height - previous.1);
            previous = (distance, height);
            distance = match secant {
                _ if secant > inner.0 && secant < outer => secant.min(3.0 * distance),
                _ if outer.is_infinite() => 3.0 * distance,
                _ => inner.0 + if inner.0 == 0.0 { 0.2 } else { 0.5 } * (outer - inner.0),
            };
        }
        found
    }
}
