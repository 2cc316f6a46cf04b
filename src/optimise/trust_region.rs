//! One iteration of the trust-region method.

use std::mem::swap;

use itertools::Itertools;

use super::bounds::Coordinate;
use super::cusps::cusps;
use super::objective::{Defined, Evaluation, Objective, Order, Undefined};
use super::options::{Stop, TrustRegionOptions};
use super::plateaus::{linear_newton, second_derivative_at_fold};
use super::progress::Progress;
use super::subproblem::{Proposal, Subproblem};
use super::workspace::{Workspace, advance, stiffen};
use crate::numeric::{Arrow, dot, ordered};
use crate::work::rule;

/// The steps over which the pace is measured.
const LAP: usize = 5;
/// Coordinates that are tested for a fold.
const MOST_FOLDS: usize = 50;

/// The trust-region method (Nocedal and Wright 2006, algorithm 4.1) inside bounds, on the objective's own curvature `H`:
/// Gauss-Newton for least squares, and Fisher scoring for other likelihoods.
///
/// Each iteration solves the [`Subproblem`] for a step `s`, and judges it by `ρ = (f(x) - f(x + s)) / -(g's + s'Hs / 2)`.
/// Unlike their algorithm it sets the radius from the step's length, and shrinks it by interpolating a parabola. A
/// point where the objective is undefined is a rejected step.
pub struct TrustRegion<'a> {
    pub work: &'a mut Workspace,
    coordinates: &'a [Coordinate],
    options: TrustRegionOptions,
    order: Order,
    known: Option<&'a Evaluation>,
    pub radius: f64,
    last_gain: f64,
    has_sought_folds: bool,
    /// Under this radius it next asks whether it is crawling along a cusp.
    probing_radius: f64,
    progress: Progress,
}

impl<'a> TrustRegion<'a> {
    /// From `work.here`, which is evaluated to that order.
    pub fn new(
        work: &'a mut Workspace,
        coordinates: &'a [Coordinate],
        (options, order): (TrustRegionOptions, Order),
        known: Option<&'a Evaluation>,
    ) -> Self {
        work.pushed.clear();
        work.pushed.resize(coordinates.len(), false);
        work.folds.clear();
        work.costs.clear();
        let (radius, last_gain, progress) = (options.radius, 0.0, Progress::NONE);
        let probing_radius = options.failing;
        TrustRegion {
            work,
            coordinates,
            options,
            order,
            known,
            radius,
            last_gain,
            has_sought_folds: false,
            probing_radius,
            progress,
        }
    }

    /// Says why the search is over, if it is.
    pub fn iterate(&mut self, objective: &mut dyn Objective) -> Defined<Option<Stop>> {
        let (Workspace { here, subproblem, bfgs, pushed, .. }, coordinates) = (&mut *self.work, self.coordinates);
        let tolerance = self.options.tolerance.max(0.1 * here.noise * here.noise);
        subproblem.measure(here, coordinates);
        let mut promised = subproblem.prepare(&here.x, &here.gradient, &here.curvature, coordinates);
        if promised <= tolerance {
            return self.finish(objective, Stop::Converged, tolerance);
        }
        self.progress.note(here.cost, promised);
        if !bfgs.is_empty() {
            bfgs.correct(&here.curvature);
        }
        let is_corrected = bfgs.is_better && rule("bfgs-correction");
        let curvature = if is_corrected { &bfgs.corrected } else { &here.curvature };
        if is_corrected {
            promised = promised.min(subproblem.prepare(&here.x, &here.gradient, curvature, coordinates));
        }
        let share = if rule("two-steps-to-a-bound") { self.options.to_bound } else { 1.0 };
        let room = |i: usize| {
            let is_close = |gap: f64| pushed[i] || gap * gap * here.curvature.diagonal(i) < 1e-2;
            let gaps = [coordinates[i].lower - here.x[i], coordinates[i].upper - here.x[i]];
            gaps.map(|gap| if is_close(gap) { gap } else { share * gap })
        };
        let proposal = subproblem.propose(&here.gradient, curvature, self.radius, room);
        if proposal.is_projected && proposal.gain <= tolerance && self.radius > 1e-13 {
            self.radius *= 0.25;
            return Ok(None);
        }

        // A gain that is small only because the cost is levelling off is the end; one that grows is a way off a plateau.
        let is_negligible = proposal.gain <= 0.1 * tolerance * self.radius.min(1.0) && proposal.gain <= self.last_gain;
        self.last_gain = proposal.gain;
        if is_negligible || self.radius < 1e-13 || proposal.length == 0.0 {
            let is_settled = promised <= (100.0 * here.noise).max(1e-7).max(tolerance);
            let is_model_sound = self.radius > self.options.failing && proposal.length > 0.0;
            let stop = if is_settled || is_model_sound { Stop::Converged } else { Stop::Stalled };
            return self.finish(objective, stop, tolerance);
        }
        if self.known.is_some_and(|known| self.work.step_joins(known, coordinates, self.options.joined))
            && rule("join-known-minimum")
        {
            return Ok(Some(Stop::Joined));
        } else if let Some(stop) = self.reason_to_abandon(objective) {
            return Ok(Some(stop));
        }
        self.try_step(objective, proposal)?;
        if self.radius < self.options.failing && !self.has_sought_folds {
            self.seek_folds(objective)?;
        }
        if self.radius < self.probing_radius {
            self.probing_radius = self.options.between_probes * self.radius;
            let is_on_cusp = !cusps(objective, &self.work.here, coordinates, self.options.accuracy).is_empty();
            return Ok(is_on_cusp.then_some(Stop::Stalled));
        }
        Ok(None)
    }

    /// A reason to stop short of a minimum: the goal is out of reach at the present pace, or the cost has no floor.
    fn reason_to_abandon(&mut self, objective: &dyn Objective) -> Option<Stop> {
        let Workspace { here, costs, .. } = &mut *self.work;
        let gain = costs.len().checked_sub(LAP).map(|then| costs[then] - here.cost);
        let laps_left = (self.options.iterations as f64 - costs.len() as f64) / LAP as f64;
        costs.push(here.cost);
        // A run of rejected steps has no pace.
        if gain.is_some_and(|gain| gain > 0.0 && here.cost - laps_left * gain > self.options.goal) && rule("give-up") {
            return Some(Stop::GaveUp);
        }
        let is_due = costs.len().is_multiple_of(2 * LAP) && gain.is_some_and(|gain| gain > 0.1);
        (is_due && objective.is_unbounded(&here.x)).then_some(Stop::Unbounded)
    }

    /// Evaluates `point` into `trial`, and says whether the objective is defined there.
    fn evaluate_trial(&mut self, objective: &mut dyn Objective) -> Defined<bool> {
        let Workspace { trial, point, folds, .. } = &mut *self.work;
        match objective.evaluate(point, self.order, self.options.accuracy, trial) {
            Err(Undefined::Cancelled) => return Err(Undefined::Cancelled),
            Err(_) => return Ok(false),
            Ok(()) => stiffen(trial, folds),
        }
        Ok(true)
    }

    /// Evaluates the proposed step, takes it if it is good, and adapts the radius.
    fn try_step(&mut self, objective: &mut dyn Objective, proposal: Proposal) -> Defined {
        let (length, [poor, good, excellent]) = (proposal.length.min(self.radius), self.options.ratios);
        advance(&mut self.work.point, &self.work.here.x, &self.work.subproblem.step, self.coordinates);
        if !self.evaluate_trial(objective)? {
            self.work.pushed.fill(false);
            self.radius = 0.3 * length;
            return Ok(());
        }
        let Workspace { here, trial, bfgs, subproblem: Subproblem { step, .. }, .. } = &mut *self.work;
        let (slope, mut gain) = (dot(&here.gradient, step), here.cost - trial.cost);
        // Below the noise of the cost, the trapezoidal rule on the gradients still tells how much it fell. Noisy
        // gradients would lead round in circles, so that lasts only while there is progress.
        if proposal.gain.max(gain.abs()) < 4.0 * here.noise
            && !self.progress.has_ceased()
            && rule("gain-from-gradients")
        {
            gain = -0.5 * (slope + dot(&trial.gradient, step));
        }
        if proposal.gain < self.options.secant_gain && here.curvature.takes_secants() {
            let miss = |curvature: &Arrow| (gain + slope + 0.5 * curvature.quadratic(step)).abs();
            let plain = miss(&here.curvature);
            bfgs.is_better = if bfgs.is_empty() { plain > 0.2 * gain.abs() } else { miss(&bfgs.corrected) < plain };
            bfgs.learn(here, trial, self.coordinates);
        } else {
            bfgs.forget();
        }
        if gain < poor * proposal.gain && !bfgs.is_better {
            gain = gain.max(self.second_order_correction(objective, proposal)?);
        }

        let (Workspace { here, trial, pushed, .. }, ratio) = (&mut *self.work, gain / proposal.gain);
        if ratio > self.options.acceptable && gain > 0.0 {
            for (i, c) in self.coordinates.iter().enumerate() {
                let (old, new) = (here.x[i], trial.x[i]);
                pushed[i] = (new - old).abs() > 0.5 * (if new > old { c.upper - old } else { old - c.lower });
            }
            swap(here, trial);
        }
        if ratio > good {
            let growth = if ratio > excellent { 3.0 } else { 2.0 };
            self.radius = self.radius.max(growth * proposal.length).min(self.options.widest);
        } else if ratio.is_nan() || ratio <= poor {
            // The minimum of the parabola through what is known along the step.
            let share = 0.5 * slope / (slope + gain);
            self.radius = length * if share.is_nan() { 0.2 } else { share.clamp(0.2, 0.5) };
        }
        Ok(())
    }

    /// A long step along a curved valley ends on its wall, and a short step back down saves it (Fletcher 1982).
    /// Returns the gain of both steps, if the second helped.
    fn second_order_correction(&mut self, objective: &mut dyn Objective, first: Proposal) -> Defined<f64> {
        let Workspace { here, trial, point, spare, subproblem, .. } = &mut *self.work;
        let coordinates = self.coordinates;
        subproblem.prepare(&trial.x, &trial.gradient, &trial.curvature, coordinates);
        let share = self.options.to_bound;
        let room = |i: usize| [coordinates[i].lower, coordinates[i].upper].map(|bound| share * (bound - trial.x[i]));
        let second = subproblem.propose(&trial.gradient, &trial.curvature, 0.3 * first.length, room);
        let is_promising = here.cost - (trial.cost - second.gain) > 0.4 * first.gain && first.gain > 4.0 * here.noise;
        if !(is_promising && rule("second-order-correction")) {
            return Ok(f64::NEG_INFINITY);
        }
        advance(point, &trial.x, &subproblem.step, coordinates);
        swap(trial, spare);
        if self.evaluate_trial(objective)? && self.work.trial.cost < self.work.spare.cost {
            return Ok(self.work.here.cost - self.work.trial.cost);
        }
        swap(&mut self.work.trial, &mut self.work.spare);
        Ok(f64::NEG_INFINITY)
    }

    /// Stops, unless a parameter that has drifted away can be brought back.
    fn finish(&mut self, objective: &mut dyn Objective, stop: Stop, tolerance: f64) -> Defined<Option<Stop>> {
        let worth = (100.0 * tolerance).max(4.0 * self.work.here.noise).max(1e-9);
        for (i, c, power) in self.coordinates.iter().enumerate().flat_map(|(i, c)| [(i, c, 1.0), (i, c, 2.0)]) {
            if let Some(to) = linear_newton(&self.work.here, i, c, power, worth)
                && rule("linear-newton")
                && self.jump(objective, i, to, worth)?
            {
                return Ok(None);
            }
        }
        Ok(Some(stop))
    }

    /// Gives each coordinate at a fold its true curvature if that is positive, and otherwise moves it off the fold.
    fn seek_folds(&mut self, objective: &mut dyn Objective) -> Defined {
        self.has_sought_folds = true;
        // Each test takes evaluations, and those that the model gives the least curvature are the likeliest.
        let (Workspace { here, subproblem, .. }, coordinates) = (&*self.work, self.coordinates);
        let moving = coordinates.iter().enumerate().filter(|(_, c)| c.moves);
        let bend = |i: usize| here.curvature.diagonal(i) * subproblem.size[i].powi(2);
        for (i, c) in moving.sorted_by_cached_key(|each| ordered(bend(each.0))).take(MOST_FOLDS) {
            let here = &mut self.work.here;
            let second = second_derivative_at_fold(objective, here, i, c, self.options.accuracy);
            let Some(second) = second.filter(|_| rule("fold")) else { continue };
            if second > 0.0 {
                self.work.folds.push((i, second));
                stiffen(here, &self.work.folds);
                self.begin_again();
            } else {
                // At a distance d from the fold the cost is about second d² / 2 + κ d⁴ / 8, and the curvature κ d².
                let distance = here.gradient[i] / second;
                let to = here.x[i] + distance * (-2.0 * second / here.curvature.diagonal(i)).sqrt();
                self.jump(objective, i, c.clamp(to), 0.0)?;
            }
        }
        Ok(())
    }

    /// Moves one coordinate, if that gains `worth`.
    fn jump(&mut self, objective: &mut dyn Objective, i: usize, to: f64, worth: f64) -> Defined<bool> {
        self.work.point.clone_from(&self.work.here.x);
        self.work.point[i] = to;
        let gains = self.evaluate_trial(objective)? && self.work.trial.cost < self.work.here.cost - worth;
        if gains {
            swap(&mut self.work.here, &mut self.work.trial);
            self.begin_again();
        }
        Ok(gains)
    }

    fn begin_again(&mut self) {
        self.work.bfgs.forget();
        (self.radius, self.last_gain, self.progress) = (1.0, 0.0, Progress::NONE);
    }
}
