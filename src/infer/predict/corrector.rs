//! Searches on the barrier, for the ends that Newton's steps do not settle and for other arms of the region.

use super::barrier::{Barrier, BarrierObjective};
use super::extremes::Extremes;
use super::goal::{End, Goal, Iterate};
use crate::numeric::difference;
use crate::optimise::{Accuracy, Minimiser, Order, Stop, TrustRegionOptions};
use crate::work::rule;

/// The tolerance is in thresholds.
const SCOUTING: TrustRegionOptions =
    TrustRegionOptions { tolerance: 0.02, iterations: 12, ..TrustRegionOptions::DEFAULT };

impl Extremes<'_> {
    /// Minimises the barrier in rounds, between which the multiplier is updated and the wall comes closer.
    pub(super) fn correct(&mut self, mut here: Iterate, goal: Goal) -> End {
        let (newton, value) = (self.step(&here, goal), here.rows[goal.row].0);
        // Where the prediction is proportional to the root of the deviance, this multiplier is the right one.
        let ahead = if goal.distance(value) > 0.0 { value } else { newton.value };
        let mut multiplier = goal.threshold / (goal.distance(ahead) * goal.slope(ahead)).abs();
        if newton.in_radii < 1.0 {
            multiplier = newton.multiplier / goal.slope(value);
        }
        let mut margin = self.options.margin;
        let mut best = End::new(if here.deviance <= goal.threshold { value } else { goal.estimate }, here.clone());
        for round in 0..if multiplier.is_normal() { self.options.rounds } else { 0 } {
            let Some((stop, next)) = self.round(&here, Barrier { goal, multiplier, margin }) else { break };
            let (value, excess) = (next.rows[goal.row].0, next.deviance / goal.threshold - 1.0);
            tracing::trace!(goal.row, goal.side, multiplier, value, excess, ?stop, x = ?next.at.x, "barrier");
            let (before, gain) = (goal.gain(here.rows[goal.row].0), goal.gain(value));
            let length = self.newton.size_of(&difference(&next.at.x, &here.at.x));
            self.radius = length.clamp(self.options.radius[0], self.options.radius[1]);
            here = next;
            // Polyak's update: the barrier's minimum has `∇cost = μ (1 - excess / margin) ∇gain`.
            multiplier *= 1.0 - excess / margin;
            let rest = -0.5 * excess * goal.threshold / multiplier;
            // The distance that counts for the end's error, in units of the gain.
            let scale = goal.distance(value) * goal.slope(value);
            let is_on_boundary = stop == Stop::Converged && excess.abs() < 0.02 && rest.abs() < 0.02 * scale;
            if is_on_boundary && gain + rest >= goal.gain(best.value) {
                return End::new(value + goal.side * rest / goal.slope(value), here);
            } else if excess <= 0.0 && gain >= goal.gain(best.value) {
                best = End::new(value, here.clone());
            }
            let has_settled = (gain - before).abs() <= self.options.error * scale;
            if excess <= 0.0 && round > 0 && has_settled && rest.abs() <= scale {
                break;
            }
            let is_moving = (gain - before).abs().max((gain - goal.gain(best.value)).abs()) > 0.01 * scale.abs();
            best.is_unfinished = round + 1 == self.options.rounds && is_moving;
            multiplier = multiplier.min(1e4 * goal.threshold / scale.abs());
            margin = (0.5 * margin).max(1.5 * excess);
        }
        best
    }

    /// One round of the corrector. A coarse solver leads it if that agrees with the exact one at both ends: the error
    /// that is left is then of second order.
    fn round(
        &mut self,
        from: &Iterate,
        barrier @ Barrier { goal, multiplier, .. }: Barrier,
    ) -> Option<(Stop, Iterate)> {
        // The multiplier foretells the way from the estimate to the end.
        let allowed = self.options.sketch_error * goal.threshold / multiplier;
        let agree =
            |a: &Iterate, b: &Iterate| (goal.gain(a.rows[goal.row].0) - goal.gain(b.rows[goal.row].0)).abs() <= allowed;
        let (mut sketch, tolerance) = (None, 0.1 * self.options.error * goal.threshold);
        let options =
            TrustRegionOptions { tolerance, iterations: 60, radius: self.radius, ..TrustRegionOptions::DEFAULT };
        let is_close = self.fit.problem.can_sketch(from.at.cost, || {
            sketch = self.evaluate_under(&from.at.x, (Order::Expected, Accuracy::Coarse), f64::INFINITY).ok();
            sketch.as_ref().map(|sketch| sketch.at.cost)
        });
        if let Some(sketch) = sketch.filter(|sketch| is_close && agree(sketch, from) && rule("coarse-barrier"))
            && let Some((stop, end)) =
                self.descend(&sketch, barrier, TrustRegionOptions { accuracy: Accuracy::Coarse, ..options })
            && let Ok(exact) = self.evaluate(&end.at.x)
            && agree(&end, &exact)
        {
            return Some((stop, exact));
        }
        self.descend(from, barrier, options)
    }

    /// Minimises the barrier from an iterate.
    fn descend(&mut self, from: &Iterate, barrier: Barrier, options: TrustRegionOptions) -> Option<(Stop, Iterate)> {
        let (has_corners, first) = (self.likelihood.has_corners(), self.trail.visited.len());
        // A search stalls at a pole as it does at a corner, and a simplex would spend many hard solves there.
        let is_at_pole = barrier.goal.slope(from.rows[barrier.goal.row].0) < 1e-6 && !self.fit.problem.has_kinks();
        // Where the search begins needs no second evaluation.
        let mut start = (!has_corners).then(|| from.clone());
        let (mut minimiser, coordinates) = (Minimiser::default(), self.newton.coordinates.clone());
        let iterate = |x: &[f64], wanted, ceiling| {
            let known = start.take().filter(|start| start.at.x == x && start.deviance < ceiling);
            self.trail.visited.extend(known.clone());
            known.map_or_else(|| self.evaluate_under(x, wanted, ceiling), Ok)
        };
        let mut objective = BarrierObjective { iterate, barrier, has_corners };
        let minimise = if is_at_pole { Minimiser::minimise } else { Minimiser::minimise_past_corners };
        let stop = minimise(&mut minimiser, &mut objective, &coordinates, &from.at.x, options).ok()?;
        let end = self.trail.visited[first..].iter().rfind(|iterate| iterate.at.x == minimiser.here().x)?;
        Some((stop, end.clone()))
    }

    /// A few rough steps from `x`, on the barrier that has a minimum at a known `end`. Returns where they lead, if the
    /// barrier is lower there. A start that leads back to that end is given up at a fraction of the cost of a search.
    pub fn scout(&mut self, x: &[f64], goal: Goal, end: &End, multiplier: f64) -> Option<Vec<f64>> {
        let (from, failed) = (self.evaluate(x).ok()?, self.trail.failed);
        let barrier =
            Barrier { goal, multiplier: multiplier / goal.slope(end.value), margin: self.options.scout_margin };
        let accuracy = if self.can_sketch() { Accuracy::Coarse } else { Accuracy::Full };
        let (to_beat, tolerance) = (barrier.cost(end.value, goal.threshold), SCOUTING.tolerance * goal.threshold);
        let found = self.descend(&from, barrier, TrustRegionOptions { tolerance, accuracy, goal: to_beat, ..SCOUTING });
        // It goes far outside the region.
        self.trail.failed = failed;
        let (_, Iterate { at, deviance, rows }) = found?;
        (barrier.cost(rows[goal.row].0, deviance) < to_beat).then_some(at.x)
    }

    /// Whether a coarse solver gives the cost at the estimate.
    fn can_sketch(&mut self) -> bool {
        let (exact, likelihood) = (&self.trail.visited[0].at, &mut self.likelihood);
        let coarse = || Some(likelihood.at(&exact.x, Order::Gradient, Accuracy::Coarse).ok()?.cost);
        *self.can_sketch.get_or_insert_with(|| self.fit.problem.can_sketch(exact.cost, coarse))
    }
}
