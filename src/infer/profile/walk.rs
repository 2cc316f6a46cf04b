//! Following one valley of the likelihood by continuation.

use super::path::{Ending, Path, Sample, between, crossing, lowest_at};
use super::{Holder, Point};
use crate::infer::search::Coordinate;

/// Optimisations on one path, in one direction.
const MOST_STEPS: usize = 400;
/// On a log scale, how far past the estimate and the start value counts as many orders of magnitude.
const FAR_IN_LOGS: f64 = 23.0;
/// The same on a linear scale, as a multiple of their sizes.
const FAR: f64 = 1e7;
/// Deviances closer than this belong to one valley.
pub const SAME: f64 = 0.01;

/// Walks along the profile of one quantity.
pub struct Walker<'a> {
    pub holder: Holder<'a>,
    /// The quantity's bounds and scale.
    pub axis: Coordinate,
    /// Where the user started it, or else its estimate.
    pub start: f64,
    /// Ascending.
    pub thresholds: &'a [f64],
    /// The rise in the root of the deviance that a step aims at.
    pub stride: f64,
    /// A point that beats the estimate, after which nothing else counts.
    pub better: Option<Vec<f64>>,
    /// Where each threshold was crossed upwards, in the direction of its walk.
    pub ends: Vec<Point>,
}

fn root(deviance: f64) -> f64 {
    deviance.max(0.0).sqrt()
}

impl Walker<'_> {
    pub fn top(&self) -> f64 {
        self.thresholds.last().copied().unwrap_or(0.0)
    }

    fn estimate(&self) -> f64 {
        self.holder.origin.held[0]
    }

    /// Notes a point that beats the estimate.
    pub fn seen(&mut self, point: Option<Point>) -> Option<Point> {
        if let Some(point) = point.as_ref().filter(|point| self.better.is_none() && self.holder.is_better(point)) {
            self.better = Some(point.local.x.clone());
        }
        point
    }

    /// Values closer than this are not told apart.
    fn resolution(&self, value: f64) -> f64 {
        let distance = (value - self.estimate()).abs().max(1e-3 * self.holder.origin.spans[0]);
        let size = if self.axis.log { distance.min(1.0) } else { distance.min(value.abs() + 1e-7 * distance) };
        1e-7 * size + 1e-14 * value.abs()
    }

    /// The last value that a walk in that direction needs to see.
    fn horizon(&self, direction: f64) -> f64 {
        let (estimate, start) = (self.estimate(), self.start);
        // Where the information expects an end, that must be looked at too.
        let expected = Some(10.0 * self.holder.reaches[0])
            .filter(|reach| reach.is_finite() && (!self.axis.log || *reach < 300.0))
            .unwrap_or(0.0);
        if self.axis.log {
            return direction * ((direction * estimate).max(direction * start) + FAR_IN_LOGS.max(0.5 * expected));
        }
        direction * expected.max(FAR * estimate.abs().max(start.abs()).max(self.holder.origin.spans[0]))
    }

    /// The samples after `from` in a direction, until the path ends, reaches `limit`, or meets a lower one.
    pub fn walk(&mut self, from: &Point, direction: f64, limit: f64, others: &[Path]) -> (Vec<Sample>, Ending) {
        let (mut here, mut samples) = (from.clone(), Vec::new());
        // Half the second derivative of the deviance, and the longest step that is safe.
        let (mut bend, mut longest) = (from.spans[0].powi(-2), from.spans[0] * self.stride.max(1.0));
        let (mut doubts, mut stalls, mut growth) = (0, 0, 3.0);
        for _ in 0..MOST_STEPS {
            let value = here.held[0];
            if direction * (value - limit) >= 0.0 {
                return (samples, if self.axis.is_bound(value) { Ending::Bound } else { Ending::Closed });
            } else if self.better.is_some() || here.deviance > self.top() {
                return (samples, Ending::Closed);
            } else if limit.is_infinite()
                && direction * (value - self.horizon(direction)) >= 0.0
                && !self.is_taking_off(&here, direction)
                && !self.is_waking(&here)
            {
                return (samples, Ending::Far);
            }
            let length = self.step_length(&here, direction, bend, longest);
            let is_shortest = length <= 2.0 * self.resolution(value);
            let target = if length >= direction * (limit - value) { limit } else { value + direction * length };
            let length = (target - value).abs();
            let next = self.holder.step(&here, &[target]);
            let Some(next) = self.seen(next) else {
                if is_shortest {
                    let is_at_bound = (limit - value).abs() < 1e3 * self.resolution(value);
                    return (samples, if is_at_bound { Ending::Bound } else { Ending::Undefined });
                }
                (longest, growth) = (0.25 * length, 1.0);
                continue;
            };

            // A rise that is far beyond the aim, or that the slopes do not explain, may be a failed optimisation.
            let (rise, moved) = (next.deviance - here.deviance, direction * (next.held[0] - value));
            let slopes = [direction * here.slopes[0], direction * next.slopes[0]];
            let jump = root(next.deviance) - root(here.deviance);
            let is_doubtful = rise > 0.5 * SAME + 1.5 * length * slopes[0].max(slopes[1]).max(0.0)
                || (!next.converged && rise > 0.5 * SAME);
            if !is_shortest && (jump > 1.0 + self.stride || (is_doubtful && doubts < 3)) {
                doubts += 1;
                (longest, growth) = (length * (self.stride / jump.max(0.0)).clamp(0.1, 0.4), 1.0);
                continue;
            }
            // A spring that stretches and moves nothing has reached the end of its quantity's range.
            stalls = if moved < 0.05 * length && rise < 1e-3 { stalls + 1 } else { 0 };
            if stalls >= 2 {
                return (samples, Ending::Bound);
            } else if moved <= 0.0 {
                here.spans[0] *= 0.1;
                longest = 0.5 * length;
                continue;
            }
            self.fill_in(&here, &next, &mut samples);
            bend = ((slopes[1] - slopes[0]) / (2.0 * moved)).max(0.0);
            longest = length * if rise.abs() < 0.1 * SAME { growth * growth } else { growth };
            (doubts, growth) = (0, 3.0);
            if next.deviance >= lowest_at(others, next.held[0]) - SAME {
                return (samples, Ending::Closed);
            } else if limit.is_infinite() && rise.abs() < 0.1 * SAME && self.has_run_off(&next) {
                return (samples, Ending::Far);
            }
            here = next;
        }
        (samples, Ending::Lost)
    }

    /// The deviance grows as a power of the quantity, as it does on the way back from an estimate that ran to zero.
    fn is_taking_off(&self, point: &Point, direction: f64) -> bool {
        let distance = if self.axis.log { 1.0 } else { (point.held[0] - self.estimate()).abs() };
        let power = direction * point.slopes[0] * distance / point.deviance;
        point.deviance > 1e-8 + 100.0 * point.local.noise && (0.4..10.0).contains(&power)
    }

    /// A quantity that was all but zero, as a probability can be, has grown by magnitudes while no parameter did.
    fn is_waking(&self, point: &Point) -> bool {
        let both = point.local.x.iter().zip(&self.holder.origin.local.x);
        let is_near = |(c, (&x, &first)): (&Coordinate, (&f64, &f64))| {
            !c.moves || (x - first).abs() <= if c.log { 3.0 } else { 10.0 * first.abs() }
        };
        !self.axis.log && point.held[0].abs() < 1.0 && self.holder.coordinates.iter().zip(both).all(is_near)
    }

    /// Another parameter has grown or shrunk so much that going on would only find the limits of the arithmetic.
    fn has_run_off(&self, point: &Point) -> bool {
        let both = point.local.x.iter().zip(&self.holder.origin.local.x);
        self.holder.coordinates.iter().zip(both).filter(|(c, _)| c.moves && !c.log).any(|(c, (&x, &first))| {
            x.abs() > 1e20 * first.abs().max(c.size(0.0, 0.0, 0.0)) || (x != 0.0 && x.abs() < 1e-40 * first.abs())
        })
    }

    fn step_length(&self, here: &Point, direction: f64, bend: f64, longest: f64) -> f64 {
        let (value, slope) = (here.held[0], direction * here.slopes[0]);
        // The last step goes a little past the threshold, and is stretched rather than followed by a tiny one.
        let (aim, last) = (root(here.deviance) + self.stride, 1.06 * root(self.top()));
        let rise = (if aim > last - 0.3 * self.stride { last } else { aim }).powi(2) - here.deviance.max(0.0);
        let wanted = 2.0 * rise / (slope.abs() + (slope * slope + 4.0 * bend * rise).sqrt());
        let mut longest = longest.min((self.axis.upper - self.axis.lower) / 6.0);
        if self.axis.log {
            longest = longest.min(2.0 + 0.3 * (value - self.estimate()).abs());
        } else if wanted > longest && direction * value < -1e-2 * self.estimate().abs().min(self.axis.typical) {
            // Where the slope is no guide, what happens near zero must not be stepped over.
            longest = longest.min(0.9 * value.abs());
        }
        wanted.min(longest).max(self.resolution(value))
    }

    /// Adds what lies between two points of a path, and then the second.
    fn fill_in(&mut self, from: &Point, to: &Point, samples: &mut Vec<Sample>) {
        let (a, b) = (Sample::from(from), Sample::from(to));
        // A dip may hide a better optimum, and a dip or a hump two crossings.
        let turn = (1..16).map(|k| f64::from(k) / 16.0).map(|share| (share, between(&a, &b, share)));
        let beyond = |deviance: f64| (a.deviance.min(b.deviance) - deviance).max(deviance - a.deviance.max(b.deviance));
        let turn = turn.max_by(|p, q| beyond(p.1).total_cmp(&beyond(q.1))).filter(|turn| beyond(turn.1) > SAME);
        let middle = turn.and_then(|(share, _)| self.holder.step(from, &[a.value + share * (b.value - a.value)]));
        let middle = self.seen(middle).filter(|middle| (middle.held[0] - a.value) * (b.value - middle.held[0]) > 0.0);
        let mut previous = from;
        for next in middle.iter().chain([to]) {
            let (thresholds, rises) = (self.thresholds, next.deviance > previous.deviance);
            for k in 0..thresholds.len() {
                let threshold = thresholds[if rises { k } else { thresholds.len() - 1 - k }];
                if (previous.deviance <= threshold) != (next.deviance <= threshold) {
                    let (inside, outside) = if rises { (previous, next) } else { (next, previous) };
                    let (sample, point) = self.find_crossing(inside, outside, threshold);
                    samples.push(sample);
                    self.ends.extend(rises.then_some(point));
                }
            }
            samples.push(next.into());
            previous = next;
        }
    }

    /// Root finding between two points; returns the crossing and the optimum nearest to it.
    fn find_crossing(&mut self, inside: &Point, outside: &Point, threshold: f64) -> (Sample, Point) {
        let (mut inside, mut outside) = (inside.clone(), outside.clone());
        for attempt in 0..60 {
            let (a, b) = (Sample::from(&inside), Sample::from(&outside));
            if (b.value - a.value).abs() <= self.resolution(a.value) {
                break;
            }
            let share = if attempt > 2 && attempt % 2 == 1 { 0.5 } else { crossing(&a, &b, threshold) };
            let next = self.holder.step(&inside, &[a.value + share * (b.value - a.value)]);
            let Some(next) = self.seen(next) else { break };
            let (miss, secant) = (threshold - next.deviance, (b.deviance - a.deviance) / (b.value - a.value));
            let is_smooth = (0.2..5.0).contains(&(next.slopes[0] / secant));
            if miss.abs() < if is_smooth { 1e-3 * threshold } else { 1e-5 } + 4.0 * next.local.noise {
                let value = next.held[0] + if is_smooth { miss / next.slopes[0] } else { 0.0 };
                let value = value.clamp(a.value.min(b.value), a.value.max(b.value));
                return (Sample { value, deviance: threshold, ..Sample::from(&next) }, next);
            }
            if miss > 0.0 { inside = next } else { outside = next }
        }
        (Sample { deviance: threshold, ..Sample::from(&inside) }, inside)
    }
}
