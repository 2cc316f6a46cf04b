//! The default search: a trust region on the information, inside bounds.

use argmin::core::{Error, Executor, IterState, KV, Problem, Solver, State, TerminationReason};

use super::dense::{dot, quadratic};
use super::secant::Secants;
use super::step::{Proposal, Stepper};
use super::{Coordinate, Landscape, Local, nelder_mead};

/// In sizes: a step multiplies a parameter by at most about this, or by its exponential on a log scale.
const WIDEST: f64 = 8.0;
/// The first radius and the widest, in a cautious search.
const CAUTIOUS: [f64; 2] = [0.3, 1.0];
/// Beyond this many moving coordinates a simplex gets nowhere.
const MOST_FOR_SIMPLEX: usize = 12;

/// In squared standard errors: a point this close to an optimum leads to it.
const JOINED: f64 = 0.1;

/// How hard a search tries.
#[derive(Debug, Clone, Copy)]
pub struct Effort {
    /// It stops when the cost can fall by less than this.
    pub tolerance: f64,
    pub iterations: u64,
    /// The first trust radius, in sizes.
    pub radius: f64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Stop {
    Converged,
    /// The gradient promises a gain that no step delivers, as at a corner of the cost.
    Stalled,
    OutOfSteps,
    /// It was about to step onto the known optimum.
    Joined,
    /// The cost is undefined at the start.
    Undefined,
}

/// A local search, with memory that serves one search after another.
#[derive(Debug, Clone, Default)]
pub struct Descent {
    /// The best point so far.
    pub here: Local,
    /// An optimum that there is no need to find again.
    pub known: Option<Local>,
    /// Keeps every step short, so that the search stays in the basin where it began.
    pub is_cautious: bool,
    /// The next search is so like the last that it can build on what that learnt of the curvature.
    pub continues: bool,
    trial: Local,
    spare: Local,
    stepper: Stepper,
    secants: Secants,
    /// The corrected curvature foretold the last step better than the information did.
    corrects: bool,
    /// The last step pushed this coordinate towards a bound, so the next may reach it.
    pushed: Vec<bool>,
    radius: f64,
    last_gain: f64,
}

impl Descent {
    /// Searches from `start`; the result is `here`.
    pub fn run(&mut self, cost: &mut dyn Landscape, coordinates: &[Coordinate], start: &[f64], effort: Effort) -> Stop {
        if self.here.x.len() != start.len() {
            self.here = Local::new(start.to_vec());
            (self.trial, self.spare) = (self.here.clone(), self.here.clone());
        }
        self.here.x.iter_mut().zip(coordinates.iter().zip(start)).for_each(|(x, (c, start))| *x = c.clamp(*start));
        let mut width = 0.1;
        if !cost.smooth(width) {
            return self.descend(cost, coordinates, effort);
        }
        // Corners are rounded off less and less, each search starting where the last one ended.
        let mut stop = self.descend(cost, coordinates, Effort { tolerance: 1e-4, ..effort });
        while !matches!(stop, Stop::Undefined | Stop::Joined) && width > effort.tolerance.max(1e-8) {
            width *= 0.1;
            cost.smooth(width);
            stop = self.descend(cost, coordinates, Effort { tolerance: 1e-3 * width, ..effort });
        }
        cost.smooth(0.0);
        if stop != Stop::Undefined {
            self.here.cost = cost.cost(&mut self.here.x);
        }
        stop
    }

    /// As `run`, and where the gradient leads no further a simplex looks around the corner.
    pub fn run_past_corners(
        &mut self,
        cost: &mut dyn Landscape,
        coordinates: &[Coordinate],
        start: &[f64],
        effort: Effort,
    ) -> Stop {
        let mut stop = self.run(cost, coordinates, start, effort);
        if coordinates.iter().filter(|c| c.moves).count() > MOST_FOR_SIMPLEX {
            return stop;
        }
        for _ in 0..4 {
            if stop != Stop::Stalled {
                break;
            }
            let spread: Vec<f64> = (0..start.len())
                .map(|i| (0.3 / self.here.diagonal(i).sqrt()).min(0.1 * self.stepper.size[i]))
                .collect();
            let tolerance = effort.tolerance.max(self.here.noise).max(1e-10);
            let (x, lowest, settled) = nelder_mead(cost, coordinates, &self.here.x, &spread, 0.1 * tolerance, 150);
            let gain = self.here.cost - lowest;
            if gain > 0.0 {
                let before = self.here.clone();
                stop = self.run(cost, coordinates, &x, effort);
                // On the very edge of the model's domain there are no derivatives.
                if stop == Stop::Undefined {
                    self.here = before;
                    return if gain < 1e-4 { Stop::Converged } else { Stop::Stalled };
                }
            }
            if settled && gain <= (10.0 * tolerance).max(1e-6) && stop == Stop::Stalled {
                return Stop::Converged;
            }
        }
        stop
    }

    /// A search slows down as a parameter loses its influence near a bound. This takes it the rest of the way.
    pub fn rest_on_bounds(&mut self, cost: &mut dyn Landscape, coordinates: &[Coordinate]) {
        for (i, c) in coordinates.iter().enumerate().filter(|(_, c)| c.moves) {
            let here = &self.here;
            let bound = if here.gradient[i] > 0.0 { c.lower } else { c.upper };
            let gap = (bound - here.x[i]).abs();
            if gap > 0.0 && here.gradient[i] != 0.0 && gap * (here.gradient[i].abs() + gap * here.diagonal(i)) < 1e-7 {
                self.trial.x.copy_from_slice(&here.x);
                self.trial.x[i] = bound;
                if cost.expand(&mut self.trial) && self.trial.cost <= here.cost + here.noise.min(1e-6) {
                    std::mem::swap(&mut self.here, &mut self.trial);
                }
            }
        }
    }

    fn descend(&mut self, cost: &mut dyn Landscape, coordinates: &[Coordinate], effort: Effort) -> Stop {
        if !cost.expand(&mut self.here) {
            self.here.cost = f64::INFINITY;
            return Stop::Undefined;
        }
        if !std::mem::take(&mut self.continues) {
            self.secants.forget();
            self.corrects = false;
        }
        self.pushed.clear();
        self.pushed.resize(coordinates.len(), false);
        self.corrects &= !self.secants.is_empty();
        (self.radius, self.last_gain) = (if self.is_cautious { CAUTIOUS[0] } else { effort.radius }, 0.0);
        let solver = TrustRegion { descent: self, coordinates, tolerance: effort.tolerance, stop: Stop::OutOfSteps };
        let executor = Executor::new(cost, solver).configure(|state| state.max_iters(effort.iterations));
        executor.ctrlc(false).run().map_or(Stop::Stalled, |result| result.solver.stop)
    }

    fn iterate(&mut self, cost: &mut dyn Landscape, coordinates: &[Coordinate], tolerance: f64) -> Option<Stop> {
        let here = &self.here;
        let tolerance = tolerance.max(0.1 * here.noise * here.noise);
        self.stepper.measure(here, coordinates);
        let mut promised = self.stepper.prepare(&here.x, &here.gradient, &here.curvature, coordinates);
        if promised <= tolerance {
            return (!self.revive(cost, coordinates, tolerance)).then_some(Stop::Converged);
        }
        if !self.secants.is_empty() {
            self.secants.correct(here);
        }
        let curvature = if self.corrects { &self.secants.corrected } else { &here.curvature };
        if self.corrects {
            let corrected = self.stepper.prepare(&here.x, &here.gradient, curvature, coordinates);
            if corrected <= tolerance && promised <= 30.0 * tolerance {
                return Some(Stop::Converged);
            }
            promised = promised.min(corrected);
        }
        // Parameters often lose their influence on a bound, so it takes two steps in a row to get there.
        let pushed = &self.pushed;
        let room = |i: usize| {
            let reach = |gap: f64| if pushed[i] || gap * gap * here.diagonal(i) < 1e-2 { gap } else { 0.9 * gap };
            [reach(coordinates[i].lower - here.x[i]), reach(coordinates[i].upper - here.x[i])]
        };
        let proposal = self.stepper.propose(&here.gradient, curvature, self.radius, room);

        // A gain that is small only because the cost is levelling off is the end; one that grows is a way off a plateau.
        let negligible = proposal.gain <= 0.1 * tolerance * self.radius.min(1.0) && proposal.gain <= self.last_gain;
        self.last_gain = proposal.gain;
        if negligible || self.radius < 1e-13 || proposal.length == 0.0 {
            let settled = self.radius > 1e-3 || promised <= (100.0 * here.noise).max(1e-7).max(tolerance);
            let stop = if settled { Stop::Converged } else { Stop::Stalled };
            return if self.revive(cost, coordinates, tolerance) { None } else { Some(stop) };
        }
        land(&mut self.trial.x, &self.here.x, &self.stepper.step, coordinates);
        if self.joins(coordinates) {
            return Some(Stop::Joined);
        }
        self.attempt(cost, coordinates, proposal);
        None
    }

    /// Whether the trial point is a small part of a standard error from the known optimum, and near it in size too.
    fn joins(&mut self, coordinates: &[Coordinate]) -> bool {
        let Some(known) = self.known.as_ref().filter(|known| known.cost <= self.here.cost) else { return false };
        let (gap, size) = (&mut self.spare.x, &self.stepper.size);
        for (i, c) in coordinates.iter().enumerate() {
            gap[i] = if c.moves { self.trial.x[i] - known.x[i] } else { 0.0 };
        }
        gap.iter().zip(size).all(|(gap, size)| gap.abs() < 0.2 * size) && quadratic(&known.curvature, gap) < JOINED
    }

    /// Evaluates the proposed step, takes it if it is good, and adapts the radius.
    fn attempt(&mut self, cost: &mut dyn Landscape, coordinates: &[Coordinate], proposal: Proposal) {
        if !cost.expand(&mut self.trial) {
            self.pushed.fill(false);
            self.radius = 0.3 * proposal.length.min(self.radius);
            return;
        }
        let (here, step) = (&self.here, &self.stepper.step);
        let slope = dot(&here.gradient, step);
        let mut gain = here.cost - self.trial.cost;
        // Below the noise of the cost, the gradients still tell how much it fell.
        if proposal.gain.max(gain.abs()) < 4.0 * here.noise {
            gain = -0.5 * (slope + dot(&self.trial.gradient, step));
        }
        if proposal.gain < NEAR {
            let miss = |curvature: &[f64]| (gain + slope + 0.5 * quadratic(curvature, step)).abs();
            let plain = miss(&here.curvature);
            self.corrects =
                if self.secants.is_empty() { plain > 0.2 * gain.abs() } else { miss(&self.secants.corrected) < plain };
            self.secants.learn(here, &self.trial, |i| coordinates[i].moves);
        } else {
            self.secants.forget();
            self.corrects = false;
        }
        if gain < 0.25 * proposal.gain && !self.corrects {
            gain = gain.max(self.return_to_valley(cost, coordinates, proposal));
        }

        let ratio = gain / proposal.gain;
        if ratio > 1e-4 && gain > 0.0 {
            for (i, c) in coordinates.iter().enumerate() {
                let (old, new) = (self.here.x[i], self.trial.x[i]);
                self.pushed[i] = (new - old).abs() > 0.5 * (if new > old { c.upper - old } else { old - c.lower });
            }
            std::mem::swap(&mut self.here, &mut self.trial);
        }
        let widest = if self.is_cautious { CAUTIOUS[1] } else { WIDEST };
        self.radius = if ratio > 0.75 {
            self.radius.max(if ratio > 0.95 { 3.0 } else { 2.0 } * proposal.length).min(widest)
        } else if ratio > 0.25 {
            self.radius
        } else {
            // The minimum of the parabola through what is known along the step.
            let share = 0.5 * slope / (slope + gain);
            (if share > 0.2 { share.min(0.5) } else { 0.2 }) * proposal.length.min(self.radius)
        };
    }

    /// A long step along a curved valley ends on its wall. A short step back down saves it: a second-order
    /// correction that needs no second derivatives. Returns the gain of both steps, if the second helped.
    fn return_to_valley(&mut self, cost: &mut dyn Landscape, coordinates: &[Coordinate], first: Proposal) -> f64 {
        let trial = &self.trial;
        self.stepper.prepare(&trial.x, &trial.gradient, &trial.curvature, coordinates);
        let room = |i: usize| [0.9 * (coordinates[i].lower - trial.x[i]), 0.9 * (coordinates[i].upper - trial.x[i])];
        let second = self.stepper.propose(&trial.gradient, &trial.curvature, 0.3 * first.length, room);
        if self.here.cost - (trial.cost - second.gain) > 0.4 * first.gain && first.gain > 4.0 * self.here.noise {
            land(&mut self.spare.x, &trial.x, &self.stepper.step, coordinates);
            if cost.expand(&mut self.spare) && self.spare.cost < trial.cost {
                std::mem::swap(&mut self.trial, &mut self.spare);
                return self.here.cost - self.trial.cost;
            }
        }
        f64::NEG_INFINITY
    }

    /// A parameter that has drifted many magnitudes away hardly moves the cost on a log scale, though the
    /// data may want it back. Its own Newton step, taken on the linear scale, returns it at once.
    fn revive(&mut self, cost: &mut dyn Landscape, coordinates: &[Coordinate], tolerance: f64) -> bool {
        for (i, c) in coordinates.iter().enumerate().filter(|(_, c)| c.moves && c.log) {
            let (here, worth) = (&self.here, (100.0 * tolerance).max(4.0 * self.here.noise).max(1e-9));
            let newton = -here.gradient[i] / here.diagonal(i);
            let target = c.clamp(here.x[i] + newton.abs().ln_1p().copysign(newton));
            if newton.abs() > 20.0 && -0.5 * newton * here.gradient[i] > worth && target != here.x[i] {
                self.trial.x.copy_from_slice(&here.x);
                self.trial.x[i] = target;
                if cost.expand(&mut self.trial) && self.trial.cost < here.cost - worth {
                    std::mem::swap(&mut self.here, &mut self.trial);
                    self.secants.forget();
                    (self.corrects, self.radius, self.last_gain) = (false, 1.0, 0.0);
                    return true;
                }
            }
        }
        false
    }
}

/// Steps that promise less than this are near enough to an optimum for their secants to describe it.
const NEAR: f64 = 0.5;

/// `from + step`, exactly on a bound that the step reaches.
fn land(to: &mut [f64], from: &[f64], step: &[f64], coordinates: &[Coordinate]) {
    for (i, c) in coordinates.iter().enumerate() {
        let reached = [c.lower, c.upper].into_iter().find(|bound| step[i] == bound - from[i]);
        to[i] = reached.unwrap_or_else(|| c.clamp(from[i] + step[i]));
    }
}

struct TrustRegion<'a> {
    descent: &'a mut Descent,
    coordinates: &'a [Coordinate],
    tolerance: f64,
    stop: Stop,
}

/// The points stay in the [`Descent`], so the state only counts iterations.
type Count = IterState<(), (), (), (), (), f64>;

impl Solver<&mut dyn Landscape, Count> for TrustRegion<'_> {
    fn name(&self) -> &str {
        "bounded trust region"
    }

    fn next_iter(
        &mut self,
        problem: &mut Problem<&mut dyn Landscape>,
        state: Count,
    ) -> Result<(Count, Option<KV>), Error> {
        let cost = problem.problem.as_deref_mut().ok_or_else(|| Error::msg("there is no cost to minimise"))?;
        let Some(stop) = self.descent.iterate(cost, self.coordinates, self.tolerance) else {
            return Ok((state, None));
        };
        self.stop = stop;
        Ok((state.terminate_with(TerminationReason::SolverConverged), None))
    }
}
