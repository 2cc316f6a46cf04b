//! The surface along the second quantity, with the first one held.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::direction::Direction;
use crate::infer::fit::Fit;
use crate::infer::profile::{ConstrainedFit, Point};
use crate::numeric::ordered;
use crate::work::{Cancel, Result};

/// At a region's tip the section is taken this far above its lowest deviance, which shows a straight edge as one.
const LEAST_RISE: f64 = 1e-3;

/// Where a line across the region enters and leaves it.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Section {
    pub at: f64,
    pub ends: [f64; 2],
    /// A bound, or the edge of what was searched, comes before the threshold.
    pub is_cut: bool,
}

pub struct SectionSearch<'a> {
    directions: [&'a Direction; 2],
    first: ConstrainedFit<'a>,
    pub both: ConstrainedFit<'a>,
}

impl<'a> SectionSearch<'a> {
    pub fn new(fit: &'a Fit, directions: [&'a Direction; 2], cancel: &Cancel) -> Result<Self> {
        let [along, across] = directions.map(|direction| &direction.quantity);
        let first = ConstrainedFit::new(fit, &[along], cancel)?;
        Ok(SectionSearch { directions, first, both: ConstrainedFit::new(fit, &[along, across], cancel)? })
    }

    /// The best point at which the first quantity has this value, reached from the nearest point of its profile.
    fn lowest(&mut self, at: f64) -> Option<Point> {
        let samples = &self.directions[0].profile.samples;
        let after = samples.partition_point(|sample| sample.value < at);
        let around = &samples[after.saturating_sub(1)..samples.len().min(after + 1)];
        let nearest = around.iter().min_by(|a, b| (a.value - at).abs().total_cmp(&(b.value - at).abs()))?;
        let from = self.first.beside(&nearest.x)?;
        let lowest = if nearest.value == at { from } else { self.first.hold(&from, &[at])? };
        self.both.beside(&lowest.at.x)
    }

    /// The best point with these two values, reached from the parameters `x` that have them, or else along its section.
    pub fn point(&mut self, at: [f64; 2], x: Option<&[f64]>) -> Option<Point> {
        match x {
            Some(x) => self.both.beside(x),
            None => self.lowest(at[0]).and_then(|lowest| self.both.hold(&lowest, &at)),
        }
    }

    /// `None` if the line misses the region inside the second quantity's limits.
    pub fn section(&mut self, at: f64, threshold: f64) -> Option<Section> {
        let (mut lowest, limits) = (self.lowest(at)?, self.directions[1].limits);
        let nearest = lowest.held[1].clamp(limits[0], limits[1]);
        if nearest != lowest.held[1] {
            lowest = self.both.hold(&lowest, &[at, nearest])?;
        }
        if lowest.deviance > 1.02 * threshold {
            return None;
        }
        let rise = (threshold - lowest.deviance).max(LEAST_RISE + 8.0 * lowest.at.noise);
        let mut curvature = lowest.at.curvature.clone();
        curvature.add_outer((1e3 / lowest.spans[0]).powi(2), &lowest.gradients[0]);
        let reach = curvature.inverse_quadratic(&lowest.gradients[1]).sqrt();
        let guess = (reach * rise.sqrt()).min(0.25 * (limits[1] - limits[0]));
        let [(lower, is_open), (upper, is_also_open)] = limits.map(|limit| self.end(&lowest, at, rise, guess, limit));
        Some(Section { at, ends: [lower, upper], is_cut: is_open || is_also_open })
    }

    /// Where the deviance has risen by `rise` on the way to `limit`, or else how far the way goes, and which it is.
    fn end(&mut self, lowest: &Point, at: f64, rise: f64, guess: f64, limit: f64) -> (f64, bool) {
        let (start, farthest) = (lowest.held[1], (limit - lowest.held[1]).abs());
        let side = (limit - start).signum();
        let value = |distance: f64| if distance >= farthest { limit } else { start + side * distance };
        let (mut inside, mut inner, mut outer, mut is_undefined) = (lowest.clone(), 0.0, f64::INFINITY, false);
        let mut distance = guess.min(farthest);
        for _ in 0..40 {
            if inner >= farthest || outer - inner < 1e-3 * inner.max(1e-3 * guess) {
                break;
            }
            let mut newton = f64::NAN;
            match self.both.hold(&inside, &[at, value(distance)]) {
                Some(point) => {
                    // The root of the rise is nearly linear in the distance.
                    let (root, slope) = ((point.deviance - lowest.deviance).max(0.0).sqrt(), side * point.slopes[1]);
                    newton = distance + (rise.sqrt() - root) * 2.0 * root / slope;
                    let is_close =
                        (root / rise.sqrt() - 1.0).abs() < 0.02 && (newton - distance).abs() < 0.03 * distance;
                    if is_close && newton < farthest {
                        return (value(newton), false);
                    } else if root * root < rise {
                        (inside, inner) = (point, distance);
                    } else {
                        (outer, is_undefined) = (distance, false);
                    }
                }
                None => (outer, is_undefined) = (distance, true),
            }
            distance = match newton {
                _ if newton > 1.001 * inner && newton < 0.999 * outer => newton.min(4.0 * distance),
                _ if outer.is_infinite() => 4.0 * distance,
                _ => inner + if inner == 0.0 { 0.2 } else { 0.5 } * (outer - inner),
            }
            .min(farthest);
        }
        (value(inner), inner >= farthest || is_undefined)
    }

    /// The deviance at each of the second quantity's values, working outwards from the best one.
    pub fn column(&mut self, at: f64, values: &[f64]) -> Vec<f64> {
        let mut deviances = vec![f64::NAN; values.len()];
        let lowest = self.lowest(at).unwrap_or_else(|| self.both.origin.clone());
        let distance = |index: usize| (values[index] - lowest.held[1]).abs();
        let mut last = [lowest.clone(), lowest.clone()];
        for index in (0..values.len()).sorted_by_cached_key(|&k| ordered(distance(k))) {
            let from = &mut last[usize::from(values[index] > lowest.held[1])];
            if let Some(point) = self.both.hold(from, &[at, values[index]]) {
                (deviances[index], *from) = (point.deviance.max(0.0), point);
            }
        }
        deviances
    }
}
