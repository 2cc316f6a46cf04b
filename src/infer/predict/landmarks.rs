//! Points of a region that no band may leave out: those along each parameter's profile, and some on its boundary.
//!
//! Where the data hardly pin down a parameter, a prediction can be all but constant around the estimate and still move
//! far inside the region, as a probability does when the classes are separated. Near a curve's peak, it is
//! least on the far side of its own maximum. The search from the estimate gets to neither.

use super::climb::{Climber, Summit};
use super::forecast::Forecast;
use crate::infer::fit::{Fit, Spread};
use crate::infer::likelihood::{Objective, Quantity};
use crate::infer::profile::{Detail, Profile, Request, profiles};
use crate::infer::sample::Region;
use crate::infer::search::{Descent, Effort, Landscape, Local, Stop, add_outer};
use crate::work::{Result, Work};

/// The barrier's weights, as shares of the distance from the estimate. The last is about the error that is left.
const WEIGHTS: [f64; 4] = [0.1, 0.01, 1e-3, 2e-4];
/// A profile's ends miss the threshold by up to this share, and have to lie inside the barrier.
const SLACK: f64 = 1.5e-3;
const STAGE: Effort = Effort { tolerance: 1e-2, iterations: 100, radius: 0.3 };
/// A prediction that moves this many times as far as any landmark took it has no end.
const FAR: f64 = 1e7;

/// Of every parameter but those of the noise, at the values of `grids` too if there are any.
pub fn parameter_profiles(
    fit: &mut Fit,
    threshold: f64,
    grids: &[Vec<f64>],
    work: &Work,
) -> Result<Vec<(String, Profile)>> {
    let moving = (0..fit.problem.free.len()).filter(|&i| !fit.problem.is_noise[i]);
    let (quantities, thresholds) = (Vec::from_iter(moving.map(|i| Quantity::parameter(&fit.problem, i))), &[threshold]);
    let grid = |k: usize| grids.get(k).map_or(&[][..], Vec::as_slice);
    let request = |(k, quantity)| Request { quantity, thresholds, grid: grid(k), detail: Detail::Ends };
    let requests: Vec<Request> = quantities.iter().enumerate().map(request).collect();
    let found = profiles(fit, &requests, Spread::Alone, work, &|_, _| ())?;
    Ok(quantities.into_iter().map(|quantity| quantity.name).zip(found).collect())
}

/// The points of profiles under their threshold.
pub fn inside(profiles: &[(String, Profile)]) -> Vec<Vec<f64>> {
    let under = profiles.iter().flat_map(|(_, profile)| {
        profile.samples.iter().filter(|sample| sample.deviance <= profile.intervals[0].threshold)
    });
    under.map(|sample| sample.x.clone()).collect()
}

impl Climber<'_> {
    /// For each row, the landmarks at which it is least and greatest.
    pub fn outermost(&mut self, landmarks: &[Vec<f64>]) -> Vec<[Option<Summit>; 2]> {
        let mut found: Vec<[Option<Summit>; 2]> = self.forecast.rows.clone().map(|_| [None, None]).collect();
        for x in landmarks {
            let centres = self.forecast.centres(&self.region.fit.problem.values(x)).unwrap_or_default();
            for (ends, value) in found.iter_mut().zip(centres).filter(|pair| !pair.1.is_nan()) {
                for (end, side) in ends.iter_mut().zip([-1.0, 1.0]) {
                    if end.as_ref().is_none_or(|end| side * (value - end.value) > 0.0) {
                        *end = Some(Summit { value, x: x.clone() });
                    }
                }
            }
        }
        found
    }

    /// From a point inside the region to the extreme of a row beyond it, by a logarithmic barrier on the deviance.
    pub fn ascend(&mut self, from: Summit, row: usize, estimate: f64) -> Summit {
        let (first, coordinates) = (from.value - estimate, self.objective.coordinates());
        let Climber { region, objective, forecast } = self;
        let mut barrier = Barrier { region, objective, forecast, row, weight: 0.0 };
        let (mut best, mut here, mut descent) = (from.clone(), from, Descent::default());
        for share in WEIGHTS {
            barrier.weight = share * (best.value - estimate);
            if descent.run(&mut barrier, &coordinates, &here.x, STAGE) == Stop::Undefined {
                break;
            }
            here = Summit { value: barrier.prediction(&descent.here.x), x: descent.here.x.clone() };
            if (here.value - best.value) / first > 0.0 {
                best = here.clone();
            }
        }
        if (best.value - estimate) / first > FAR { Summit { value: first * f64::INFINITY, ..best } } else { best }
    }
}

/// `-prediction / weight - log(threshold - deviance)`.
struct Barrier<'a, 'b> {
    region: &'a Region<'b>,
    objective: &'a mut Objective<'b>,
    forecast: &'a mut Forecast<'b>,
    row: usize,
    /// Negative on the way down.
    weight: f64,
}

impl Barrier<'_, '_> {
    fn prediction(&mut self, x: &[f64]) -> f64 {
        self.forecast.centres(&self.region.fit.problem.values(x)).map_or(f64::NAN, |centres| centres[self.row])
    }

    /// How much further the cost may rise.
    fn room(&self, cost: f64) -> f64 {
        self.region.fit.best().cost + 0.5 * (1.0 + SLACK) * self.region.threshold - cost
    }
}

impl Landscape for Barrier<'_, '_> {
    fn expand(&mut self, local: &mut Local) -> bool {
        if !self.objective.expand(local) || self.room(local.cost) <= 0.0 {
            return false;
        }
        let Ok(rows) = self.forecast.slopes(&self.region.fit.problem, &local.x) else { return false };
        let ((value, slopes), room) = (&rows[self.row], self.room(local.cost));
        local.curvature.iter_mut().for_each(|entry| *entry /= room);
        add_outer(&mut local.curvature, room.powi(-2), &local.gradient);
        local.gradient.iter_mut().zip(slopes).for_each(|(entry, slope)| *entry = *entry / room - slope / self.weight);
        (local.cost, local.noise) = (-value / self.weight - room.ln(), local.noise / room);
        local.is_finite()
    }

    fn cost(&mut self, x: &mut [f64]) -> f64 {
        let cost = self.objective.cost(x);
        let cost = -self.prediction(x) / self.weight - self.room(cost).ln();
        if cost.is_finite() { cost } else { f64::INFINITY }
    }

    fn smooth(&mut self, _: f64) -> bool {
        false
    }
}
