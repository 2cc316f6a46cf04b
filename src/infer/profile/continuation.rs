//! Following one valley of the likelihood by continuation.

use super::constrained::{ConstrainedFit, Corrector};
use super::path::{Ending, Path, SAME, Sample, lowest_at};
use super::point::Point;
use super::request::{Detail, ProfileRequest};
use crate::infer::fit::Fit;
use crate::optimise::Coordinate;
use crate::work::{Cancel, Result, options, rule};

options! {
    /// Step sizes, and what counts as an open end.
    ContinuationOptions {
        /// The rise in the root of the deviance that a step aims at, as a share of the highest threshold's root.
        stride: f64 = 0.28,
        /// The last step aims this far, in the same units, so that it seldom falls short of the threshold.
        overshoot: f64 = 1.06,
        /// Optimisations on one path, in one direction.
        steps: usize = 400,
        /// How much longer a step may be than the one before; where the profile is level, the square of this.
        growth: f64 = 3.0,
        /// How far past the estimate and the start value is many orders of magnitude: in logarithms, and as a multiple.
        far: [f64; 2] = [23.0, 1e7],
        /// Times that a rise which the slopes do not explain is tried again with a shorter step.
        doubts: usize = 3,
        /// An end's deviance may miss by this share of the threshold before the slope takes it the rest of the way.
        miss: f64 = 1e-3,
        /// Steps that may run into a spike of the likelihood, each shorter than the last, before a path ends there.
        spikes: usize = 3,
        /// Steps are taken with a coarse solver while each rises by this much, and lands a tenth of it from any threshold.
        /// `None` for exact steps only.
        sketch_margin: Option<f64> = Some(0.1),
    }
}

/// Walks along the profile `D(ψ) = 2 (min cost given ψ - min cost)` of one quantity `ψ`, in steps that are sized
/// so that `sqrt(D)` rises evenly (Bates and Watts 1988, section 6.1), and finds where it crosses each threshold.
pub struct Continuation<'a> {
    pub constrained: ConstrainedFit<'a>,
    pub options: ContinuationOptions,
    /// The quantity's bounds and scale.
    pub axis: Coordinate,
    /// Where the user started it, or else its estimate.
    start: f64,
    /// Of a phase. A valley that goes on for longer has no end.
    period: Option<f64>,
    /// Ascending.
    pub thresholds: &'a [f64],
    pub met: Met,
    /// Values at which the profile was seen above a threshold. No step passes over one.
    pub ridges: Vec<f64>,
    /// It only finds out whether there is an end.
    is_scout: bool,
}

/// What the walks have met so far.
#[derive(Default)]
pub struct Met {
    /// A point that beats the estimate, after which nothing else counts.
    pub better: Option<Vec<f64>>,
    /// Where each threshold was crossed upwards, in the direction of its walk.
    pub ends: Vec<Point>,
    /// Points in a lower valley, which the search for a crossing met.
    pub slips: Vec<Vec<f64>>,
    /// The last samples before ends that may come from the arithmetic, and not from the data.
    pub unproven: Vec<Sample>,
    /// Optimisations that failed, since the model was undefined or could not be solved.
    pub failed: usize,
    /// Some point came from a coarse solver.
    pub is_sketched: bool,
}

fn root(deviance: f64) -> f64 {
    deviance.max(0.0).sqrt()
}

impl<'a> Continuation<'a> {
    pub fn new(fit: &'a Fit, request: &ProfileRequest<'a>, cancel: &Cancel) -> Result<Self> {
        let ProfileRequest { quantity, thresholds, detail, .. } = *request;
        let mut constrained = ConstrainedFit::new(fit, &[quantity], cancel)?;
        let mut options = ContinuationOptions::DEFAULT;
        if detail == Detail::Ends {
            options.stride = options.overshoot;
        }
        options.sketch_margin = options.sketch_margin.filter(|_| constrained.can_sketch());
        let start = quantity.coordinate().map(|i| fit.problem.start[i]).filter(|start| !start.is_nan());
        let (start, axis) = (start.unwrap_or(constrained.origin.held[0]), quantity.axis(&fit.problem));
        let period = quantity.coordinate().and_then(|i| fit.problem.period(i, &constrained.origin.at.x, cancel));
        Ok(Self {
            constrained,
            options,
            axis,
            start,
            period,
            thresholds,
            met: Met::default(),
            ridges: Vec::new(),
            is_scout: false,
        })
    }

    /// Whether a walk from a point to the quantity's bound is seen to rise above every threshold.
    pub fn closes(mut self, from: &Point, direction: f64) -> bool {
        self.is_scout = true;
        self.walk(from, direction, self.bound(direction), &[]).1 == Ending::Closed
    }

    pub fn bound(&self, direction: f64) -> f64 {
        if direction > 0.0 { self.axis.upper } else { self.axis.lower }
    }

    pub fn top(&self) -> f64 {
        self.thresholds.last().copied().unwrap_or(0.0)
    }

    pub fn origin(&self) -> &Point {
        &self.constrained.origin
    }

    pub fn estimate(&self) -> f64 {
        self.origin().held[0]
    }

    fn stride(&self) -> f64 {
        self.options.stride * root(self.top())
    }

    /// Notes a point that beats the estimate.
    pub fn seen(&mut self, point: Option<Point>) -> Option<Point> {
        if self.met.better.is_none() {
            self.met.better = point.as_ref().filter(|own| self.constrained.is_better(own)).map(|own| own.at.x.clone());
        }
        point
    }

    fn corrector(&self, sketches: bool) -> Corrector {
        Corrector { sketches, scouts: self.is_scout.then(|| self.top()) }
    }

    pub fn step(&mut self, from: &Point, target: f64) -> Option<Point> {
        let point = self.constrained.step(from, &[target], self.corrector(false));
        tracing::trace!(target, point = ?point.as_ref().map(|p| (p.held[0], p.deviance, p.converged, &p.at.x)), "profile");
        self.met.failed += usize::from(point.is_none());
        if self.is_scout { point } else { self.seen(point) }
    }

    /// A step that decides nothing needs no exact solver. From the first that may, all are exact.
    fn advance(&mut self, from: &Point, target: f64) -> Option<Point> {
        if let Some(margin) = self.options.sketch_margin.filter(|_| rule("coarse-between-the-ends")) {
            let is_clear = |point: &Point| {
                point.converged
                    && point.deviance > from.deviance + margin
                    && self.thresholds.iter().all(|threshold| (point.deviance - threshold).abs() > 0.1 * margin)
            };
            if let Some(point) = self.constrained.step(from, &[target], self.corrector(true)).filter(is_clear) {
                self.met.is_sketched = true;
                return Some(point);
            }
            self.options.sketch_margin = None;
        }
        self.step(from, target)
    }

    /// Values closer than this are not told apart.
    pub fn resolution(&self, value: f64) -> f64 {
        let distance = (value - self.estimate()).abs().max(1e-3 * self.origin().spans[0]);
        let size = if self.axis.log { distance.min(1.0) } else { distance.min(value.abs() + 1e-7 * distance) };
        1e-7 * size + 1e-14 * value.abs()
    }

    /// The last value that a walk in that direction needs to see.
    fn horizon(&self, direction: f64) -> f64 {
        let (estimate, start, [logs, times]) = (self.estimate(), self.start, self.options.far);
        // Where the information expects an end, that must be looked at too.
        let reach = 10.0 * self.constrained.information.reach(&self.origin().gradients[0]);
        let expected = if reach < if self.axis.log { 300.0 } else { f64::INFINITY } { reach } else { 0.0 };
        if self.axis.log {
            return direction * ((direction * estimate).max(direction * start) + logs.max(0.5 * expected));
        }
        direction * expected.max(times * estimate.abs().max(start.abs()).max(self.origin().spans[0]))
    }

    /// The samples after `from` in a direction, until the path ends, reaches `limit`, or meets a lower one.
    pub fn walk(&mut self, from: &Point, direction: f64, limit: f64, others: &[Path]) -> (Vec<Sample>, Ending) {
        let (mut here, mut samples, horizon) = (from.clone(), Vec::new(), self.horizon(direction));
        // Half the second derivative of the deviance, and the longest step that is safe.
        let (mut bend, mut longest) = (from.spans[0].powi(-2), from.spans[0] * self.stride().max(1.0));
        let (mut doubts, mut stalls, mut growth) = (0, 0, self.options.growth);
        let spikes = self.constrained.spikes;
        for _ in 0..self.options.steps {
            let value = here.held[0];
            let is_past_horizon = limit.is_infinite() && direction * (value - horizon) >= 0.0;
            let has_gone_round =
                limit.is_infinite() && self.period.is_some_and(|period| direction * (value - self.estimate()) > period);
            if direction * (value - limit) >= 0.0 {
                return (samples, if self.axis.is_bound(value) { Ending::Bound } else { Ending::Closed });
            } else if self.met.better.is_some() || here.deviance > self.top() {
                return (samples, Ending::Closed);
            } else if has_gone_round || (is_past_horizon && !self.is_under_way(&here, direction)) {
                return (samples, Ending::Far);
            }
            let length = self.step_length(&here, direction, bend, longest);
            let is_shortest = length <= 2.0 * self.resolution(value);
            let target = if length >= direction * (limit - value) { limit } else { value + direction * length };
            let length = (target - value).abs();
            let Some(next) = self.advance(&here, target) else {
                if self.constrained.spikes >= spikes + self.options.spikes {
                    return (samples, Ending::Spike);
                } else if is_shortest {
                    let is_at_bound = (limit - value).abs() < 1e3 * self.resolution(value);
                    return (samples, if is_at_bound { Ending::Bound } else { Ending::Undefined });
                }
                (longest, growth) = (0.25 * length, 1.0);
                continue;
            };

            // A rise that is far beyond the aim, or that the slopes do not explain, may be a failed optimisation.
            let (rise, moved) = (next.deviance - here.deviance, direction * (next.held[0] - value));
            let slopes = [direction * here.slopes[0], direction * next.slopes[0]];
            let explained = if next.converged { 1.5 * length * slopes[0].max(slopes[1]).max(0.0) } else { 0.0 };
            let is_doubtful = rise > 0.5 * SAME + explained && doubts < self.options.doubts && rule("unexplained-rise");
            let jump = root(next.deviance) - root(here.deviance);
            if !is_shortest && (jump > 1.0 + self.stride() || is_doubtful) {
                doubts += 1;
                (longest, growth) = (length * (self.stride() / jump.max(0.0)).clamp(0.1, 0.4), 1.0);
                continue;
            }
            // A constraint that pulls and moves nothing has met the end of its quantity's range, or a step in the deviance.
            stalls = if moved < 0.05 * length && rise < 0.5 * SAME { stalls + 1 } else { 0 };
            let closes = stalls >= 2 || (next.deviance > self.top() && next.slopes[0].abs() * length > SAME);
            if closes && self.constrained.is_free_at(&next, length) && rule("free-at-the-end") {
                self.met.unproven.push(Sample::from(&here));
            }
            if stalls >= 2 && !self.constrained.can_change(&here, direction * length) {
                return (samples, Ending::Bound);
            } else if stalls >= 2 && (is_shortest || length < self.options.miss * (value - self.estimate()).abs()) {
                let above = self.thresholds.iter().filter(|&&threshold| threshold > here.deviance);
                samples.extend(above.map(|&deviance| Sample { deviance, ..Sample::from(&here) }));
                // Another valley may begin on the far side of the step.
                let gap = (0.1 * (value - self.estimate()).abs()).max(30.0 * length);
                let (held, slopes, spans) = (vec![value + direction * gap], vec![0.0], vec![gap]);
                self.met.ends.push(Point { held, slopes, spans, deviance: self.top(), ..here });
                return (samples, Ending::Closed);
            } else if stalls >= 2 || moved <= 0.0 {
                here.spans[0] *= 0.1;
                longest = 0.3 * length;
                continue;
            } else if self.is_scout && next.deviance > self.top() {
                return (samples, Ending::Closed);
            } else if !self.fill_in(&here, &next, &mut samples) {
                return (samples, Ending::Lost);
            }
            let is_level = rise.abs() < 0.1 * SAME;
            bend = ((slopes[1] - slopes[0]) / (2.0 * moved)).max(0.0);
            longest = length * if is_level { growth * growth } else { growth };
            (doubts, growth) = (0, self.options.growth);
            if next.deviance >= lowest_at(others, next.held[0]) - SAME {
                return (samples, Ending::Closed);
            } else if limit.is_infinite() && is_level && self.has_run_off(&next) && rule("another-ran-off") {
                return (samples, Ending::Far);
            }
            here = next;
        }
        (samples, Ending::Lost)
    }

    /// Whether a path that has come many magnitudes is rising steadily, or only now leaving an estimate of all but zero.
    fn is_under_way(&self, point: &Point, direction: f64) -> bool {
        // The rise may be a power of the distance, on the quantity's own scale or on that of its logarithm.
        let distance = (point.held[0] - self.estimate()).abs();
        let on_other_scale = if self.axis.log { 1.0 } else { distance * (distance / self.origin().spans[0]).ln() };
        let is_power = |distance: f64| (0.4..10.0).contains(&(direction * point.slopes[0] * distance / point.deviance));
        let rises_as_a_power =
            point.deviance > 1e-8 + 100.0 * point.at.noise && (is_power(distance) || is_power(on_other_scale));
        rises_as_a_power && rule("rising-at-the-horizon")
    }

    /// Another parameter has grown or shrunk so much that going on would only find the limits of the arithmetic.
    fn has_run_off(&self, point: &Point) -> bool {
        let mut all = self.constrained.coordinates.iter().zip(point.at.x.iter().zip(&self.origin().at.x));
        all.any(|(c, (&x, &first))| {
            let is_extreme =
                x.abs() > 1e20 * first.abs().max(c.magnitude(0.0)) || (x != 0.0 && x.abs() < 1e-40 * first.abs());
            c.moves && !c.log && is_extreme
        })
    }

    /// Where the parabola with the latest slope and bend has risen by one stride.
    fn step_length(&self, here: &Point, direction: f64, bend: f64, longest: f64) -> f64 {
        let (value, slope) = (here.held[0], direction * here.slopes[0]);
        // The last step is stretched rather than followed by a tiny one.
        let (aim, last) = (root(here.deviance) + self.stride(), self.options.overshoot * root(self.top()));
        let rise = (if aim > last - 0.3 * self.stride() { last } else { aim }).powi(2) - here.deviance.max(0.0);
        let wanted = 2.0 * rise / (slope.abs() + (slope * slope + 4.0 * bend * rise).sqrt());
        let mut longest = longest.min((self.axis.upper - self.axis.lower) / 6.0);
        if self.axis.log {
            longest = longest.min(2.0 + 0.3 * (value - self.estimate()).abs());
        }
        let ahead =
            self.ridges.iter().map(|ridge| direction * (ridge - value)).filter(|&gap| gap > self.resolution(value));
        ahead.fold(wanted.min(longest), f64::min).max(self.resolution(value))
    }
}
