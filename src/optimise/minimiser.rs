//! A local minimum, of a cost that may have corners.

use std::mem::swap;

use super::bounds::Coordinate;
use super::cusps::cusps;
use super::derivative_free::nelder_mead;
use super::objective::{Accuracy, Defined, Evaluation, Objective, Order, Undefined};
use super::options::{Stop, TrustRegionOptions};
use super::plateaus::nearly_reached_bound;
use super::solver;
use super::trust_region::TrustRegion;
use super::workspace::Workspace;
use crate::numeric::replaced;
use crate::work::rule;

/// The least width over which corners are rounded off, and the factor between one width and the next.
const SMOOTHING: [f64; 2] = [1e-8, 0.1];
/// Beyond this many moving coordinates a simplex gets nowhere.
const MOST_FOR_SIMPLEX: usize = 12;
/// Turns that the simplex and the trust region take at a corner.
const MOST_TURNS: usize = 4;
/// Times that the coordinates which are held on cusps may change.
const MOST_HOLDS: usize = 200;

/// Runs the [`TrustRegion`], with memory that serves one search after another.
#[derive(Debug, Clone, Default)]
pub struct Minimiser {
    /// A minimum that there is no need to find again.
    pub known: Option<Evaluation>,
    work: Workspace,
}

impl Minimiser {
    /// Where the latest search ended.
    pub fn here(&self) -> &Evaluation {
        &self.work.here
    }

    /// An error if the objective is undefined at the start.
    pub fn minimise(
        &mut self,
        objective: &mut dyn Objective,
        coordinates: &[Coordinate],
        start: &[f64],
        options: TrustRegionOptions,
    ) -> Defined<Stop> {
        let mut x: Vec<f64> = coordinates.iter().zip(start).map(|(c, &x)| c.clamp(x)).collect();
        if !objective.has_corners() {
            let stop = self.descend(objective, coordinates, &x, options, 0.0)?;
            return if stop == Stop::Stalled { self.follow_cusps(objective, coordinates, options) } else { Ok(stop) };
        }
        // Corners are rounded off less and less, each search starting where the last one ended.
        let (mut width, [narrowest, factor]) = (options.smoothing, SMOOTHING);
        loop {
            let tolerance = (1e-3 * width).max(0.1 * options.tolerance);
            let stop = self.descend(objective, coordinates, &x, TrustRegionOptions { tolerance, ..options }, width)?;
            x.clone_from(&self.work.here.x);
            if matches!(stop, Stop::Joined | Stop::GaveUp | Stop::Unbounded)
                || width <= options.tolerance.max(narrowest)
            {
                self.work.here.cost = objective.at(&x, Order::Value, options.accuracy)?.cost;
                return Ok(stop);
            }
            width *= factor;
        }
    }

    fn descend(
        &mut self,
        objective: &mut dyn Objective,
        coordinates: &[Coordinate],
        x: &[f64],
        options: TrustRegionOptions,
        smoothing: f64,
    ) -> Defined<Stop> {
        let order = Order::Search { smoothing };
        objective.evaluate(x, order, options.accuracy, &mut self.work.trial)?;
        swap(&mut self.work.here, &mut self.work.trial);
        self.work.bfgs.forget();
        let region = TrustRegion::new(&mut self.work, coordinates, (options, order), self.known.as_ref());
        solver::run(objective, region, options.iterations)
    }

    /// As `minimise`, and where the gradient leads no further a simplex looks around the corner.
    pub fn minimise_past_corners(
        &mut self,
        objective: &mut dyn Objective,
        coordinates: &[Coordinate],
        start: &[f64],
        options: TrustRegionOptions,
    ) -> Defined<Stop> {
        let mut stop = self.minimise(objective, coordinates, start, options)?;
        let is_small = coordinates.iter().filter(|c| c.moves).count() <= MOST_FOR_SIMPLEX;
        for _ in 0..MOST_TURNS {
            if !(stop == Stop::Stalled && is_small && rule("simplex-at-corner")) {
                break;
            }
            let Workspace { here, subproblem, .. } = &self.work;
            let spread = |i: usize| (0.3 / here.curvature.diagonal(i).sqrt()).min(0.1 * subproblem.size[i]);
            let spread: Vec<f64> = (0..start.len()).map(spread).collect();
            let tolerance = options.tolerance.max(here.noise).max(1e-10);
            let (lowest, has_shrunk) =
                nelder_mead(objective, coordinates, &here.x, &spread, (0.1 * tolerance, options.accuracy), 150);
            let gain = here.cost - lowest.cost;
            if gain > 0.0 {
                stop = match self.minimise(objective, coordinates, &lowest.x, options) {
                    // On the very edge of the objective's domain there are no derivatives.
                    Err(Undefined::Derivatives) if gain < 1e-4 => return Ok(Stop::Converged),
                    Err(Undefined::Cancelled) => return Err(Undefined::Cancelled),
                    Err(_) => return Ok(Stop::Stalled),
                    Ok(stop) => stop,
                };
            }
            if has_shrunk && gain <= (10.0 * tolerance).max(1e-6) && stop == Stop::Stalled {
                return Ok(Stop::Converged);
            }
        }
        Ok(stop)
    }

    /// Goes on from a stall by an active-set method: a coordinate is held on its cusp while the rest converge, and let go
    /// if the cost then falls to one side.
    fn follow_cusps(
        &mut self,
        objective: &mut dyn Objective,
        coordinates: &[Coordinate],
        options: TrustRegionOptions,
    ) -> Defined<Stop> {
        let (mut stop, mut active) = (Stop::Stalled, coordinates.to_vec());
        for _ in 0..MOST_HOLDS {
            let (mut x, before) = (self.work.here.x.clone(), std::mem::replace(&mut active, coordinates.to_vec()));
            for cusp in cusps(objective, &self.work.here, coordinates, options.accuracy) {
                let (i, downhill) = (cusp.coordinate, cusp.downhill.filter(|_| stop == Stop::Converged));
                (x[i], active[i].moves) = (downhill.unwrap_or(cusp.place), downhill.is_some());
            }
            if active == before {
                // The slope on one side of a cusp would mislead a Newton step from here. A subgradient there is 0.
                (0..x.len()).filter(|&i| active[i] != coordinates[i]).for_each(|i| self.work.here.gradient[i] = 0.0);
                return Ok(stop);
            }
            stop = match self.descend(objective, &active, &x, options, 0.0) {
                Err(why) if why != Undefined::Cancelled => return Ok(Stop::Stalled),
                outcome => outcome?,
            };
            if !matches!(stop, Stop::Converged | Stop::Stalled) {
                return Ok(stop);
            }
        }
        Ok(Stop::Stalled)
    }

    /// Takes each coordinate that has all but reached a bound the rest of the way.
    pub fn rest_on_bounds(&mut self, objective: &mut dyn Objective, coordinates: &[Coordinate]) {
        let Workspace { here, trial, .. } = &mut self.work;
        for (i, c) in coordinates.iter().enumerate() {
            let Some(bound) = nearly_reached_bound(here, i, c).filter(|_| rule("rest-on-bound")) else { continue };
            let x = replaced(&here.x, i, bound);
            let outcome = objective.evaluate(&x, Order::Search { smoothing: 0.0 }, Accuracy::Full, trial);
            if outcome.is_ok() && trial.cost <= here.cost + here.noise.min(1e-6) {
                swap(here, trial);
            }
        }
    }
}
