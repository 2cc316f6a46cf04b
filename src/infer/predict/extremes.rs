//! The end of a confidence band: the extreme of a prediction over a confidence region.

use itertools::{Itertools, izip};

use super::forecast::Forecast;
use super::goal::{End, Goal, Iterate, SAME};
use super::newton::{Newton, Step};
use super::shared_points::SharedPoints;
use crate::infer::fit::Fit;
use crate::infer::likelihood::{Expense, Likelihood};
use crate::infer::profile::least_deviance;
use crate::numeric::difference;
use crate::optimise::{Accuracy, Coordinate, Defined, Order, Undefined};
use crate::work::{options, rule};

options! {
    /// Lengths are in radii of the region.
    ExtremeOptions {
        /// A Newton step that is shorter than this is not checked. The error that it leaves is about its square.
        settled: f64 = 0.02,
        /// Newton steps that shrink more slowly than this are no longer guided by the quadratic.
        contraction: f64 = 0.7,
        /// So many of them may fail to shrink, since the secants learn from each.
        lapses: usize = 4,
        /// The longest such step.
        longest_lapse: f64 = 0.5,
        /// The most steps across a plateau.
        plateau_steps: usize = 4,
        /// A longer step is not on a plateau.
        plateau_length: f64 = 0.1,
        /// The least and the greatest share of a Newton step by which a shared point may miss its end.
        miss: [f64; 2] = [0.1, 0.6],
        /// The barrier first stands this share of the threshold beyond it.
        margin: f64 = 0.1,
        /// That of a scout, which has far to go along it.
        scout_margin: f64 = 0.5,
        /// The least and the greatest first radius of the corrector, in sizes. Between them it is as far as that last went.
        radius: [f64; 2] = [0.02, 0.3],
        /// Rounds of the barrier, in each of which the margin halves.
        rounds: usize = 8,
        /// The error that they may leave, as a share of the way from the estimate.
        error: f64 = 2e-4,
        /// The error, as such a share, up to which a coarse solver may lead a round.
        sketch_error: f64 = 2e-3,
    }
}

/// What the searches have met so far.
#[derive(Default)]
pub struct Trail {
    /// The estimate first.
    pub visited: Vec<Iterate>,
    /// Points at which the data could be fitted, but the forecast not solved.
    pub failed: usize,
    /// The ends of Newton steps that no shared point was near.
    pub fresh: Vec<Vec<f64>>,
}

impl Trail {
    /// An iterate that beats the estimate.
    pub fn better(&self) -> Option<&Iterate> {
        let least = least_deviance(&self.visited.first()?.at);
        self.visited.iter().find(|iterate| iterate.deviance < least.min(least_deviance(&iterate.at)))
    }
}

/// Maximises `side * prediction` subject to `deviance ≤ threshold` and the bounds. At the maximum, the gradient of the
/// cost is a multiplier `μ` times that of `side * prediction`.
///
/// The predictor is [`Newton`]'s step, and on most regions two or three settle it. Where they do not contract, the
/// corrector minimises Polyak's (1992) modified barrier by the trust region, and updates `μ`.
pub struct Extremes<'a> {
    pub fit: &'a Fit,
    pub forecast: Forecast<'a>,
    pub newton: Newton,
    pub trail: Trail,
    pub(super) likelihood: Box<dyn Likelihood + 'a>,
    shared: &'a SharedPoints,
    /// The trust region's radius at the start of the corrector's next round.
    pub(super) radius: f64,
    pub(super) can_sketch: Option<bool>,
    pub(super) options: ExtremeOptions,
}

impl<'a> Extremes<'a> {
    pub fn new(
        fit: &'a Fit,
        forecast: Forecast<'a>,
        likelihood: Box<dyn Likelihood + 'a>,
        shared: &'a SharedPoints,
    ) -> Self {
        let mut options = ExtremeOptions::DEFAULT;
        if fit.problem.expense() == Expense::Pde {
            // Several neighbouring rows then share a costly solve.
            options.settled *= 4.0;
        }
        let (newton, radius) = (Newton::new(likelihood.coordinates().to_vec()), options.radius[1]);
        Extremes {
            fit,
            forecast,
            newton,
            trail: Trail::default(),
            likelihood,
            shared,
            radius,
            can_sketch: None,
            options,
        }
    }

    pub fn evaluate(&mut self, x: &[f64]) -> Defined<Iterate> {
        self.evaluate_under(x, (Order::Expected, Accuracy::Full), f64::INFINITY)
    }

    pub(super) fn evaluate_under(&mut self, x: &[f64], wanted: (Order, Accuracy), ceiling: f64) -> Defined<Iterate> {
        let at = match wanted {
            (Order::Expected, Accuracy::Full) => self.shared.evaluate(&mut *self.likelihood, x)?,
            (order, accuracy) => self.likelihood.at(x, order, accuracy)?,
        };
        let deviance =
            Some(self.fit.deviance(at.cost)).filter(|&deviance| deviance < ceiling).ok_or(Undefined::Value)?;
        self.forecast.simulator.set_tolerance(self.fit.problem.tolerance_at(wanted.1));
        let rows = self.forecast.slopes(&self.fit.problem, &at.x).map_err(|_| Undefined::Solution);
        self.trail.failed += usize::from(rows.is_err() && ceiling.is_finite());
        self.trail.visited.push(Iterate { at, deviance, rows: rows? });
        Ok(self.trail.visited[self.trail.visited.len() - 1].clone())
    }

    /// The coordinates, in which the levels of a `per` parameter that a row does not read are held.
    pub fn coordinates_for_row(&self, row: usize) -> Vec<Coordinate> {
        let (origin, mut coordinates) = (&self.trail.visited[0], self.newton.coordinates.clone());
        let is_unread = |block: &&[usize]| block.iter().all(|&i| origin.rows[row].1[i] == 0.0);
        origin.at.curvature.shape().blocks().filter(is_unread).flatten().for_each(|&i| coordinates[i].moves = false);
        coordinates
    }

    /// The predictor.
    pub fn step(&mut self, from: &Iterate, goal: Goal) -> Step {
        self.newton.step(from, goal, &self.trail.visited)
    }

    /// The end that an iterate leads to.
    pub fn search(&mut self, from: &Iterate, goal: Goal) -> End {
        let end = self.climb(from, goal);
        let other = self.leave_plateau(&end.iterate, goal).map(|start| self.climb(&start, goal));
        other.filter(|other| goal.passes(other.value, &end, self.options.error)).unwrap_or(end)
    }

    fn climb(&mut self, from: &Iterate, goal: Goal) -> End {
        let ExtremeOptions { settled, contraction, mut lapses, longest_lapse: short, .. } = self.options;
        let (mut here, mut inside, mut longest) = (from.clone(), from.clone(), f64::INFINITY);
        loop {
            let step = self.step(&here, goal);
            let (change, reach) = (step.value - here.rows[goal.row].0, goal.distance(step.value));
            // An exponential can change by much of itself in a step that is short by any other measure. Where a
            // curve has saturated there is no information, and every step is short.
            let bend = step.in_sizes.max(change.abs() / reach).min(1.0);
            let is_short = step.in_radii < settled && here.deviance < 2.0 * goal.threshold;
            if is_short && change.abs() * bend < 4.0 * settled * settled * reach {
                let end = End::new(step.value, here);
                // The steps may have leapt into a valley whose end is nearer than a point that they passed.
                let excess = 0.5 * (inside.deviance - goal.threshold).max(0.0) / step.multiplier;
                let has_leapt = goal.passes(inside.rows[goal.row].0 - goal.side * excess, &end, SAME);
                return if has_leapt && rule("newton-leapt") { self.correct(inside, goal) } else { end };
            } else if (longest..short).contains(&step.in_radii) && lapses > 0 {
                (lapses, longest) = (lapses - 1, short);
            }
            match (step.in_radii < longest).then(|| self.follow(&here, &step, goal)) {
                Some(Ok(next)) if next.deviance > 0.0 && next.rows[goal.row].0.is_finite() => here = next,
                _ => return self.correct(inside, goal),
            }
            longest = contraction * step.in_radii;
            if self.is_inside(&here, goal) && goal.is_further(&here, &inside) {
                inside = here.clone();
            }
        }
    }

    /// Or so nearly that the corrector can start there.
    fn is_inside(&self, iterate: &Iterate, goal: Goal) -> bool {
        iterate.deviance < (1.0 + 0.5 * self.options.margin) * goal.threshold
    }

    /// A parameter that has drifted many magnitudes away hardly moves the prediction, however much it would gain by
    /// coming back. Newton's step is then short in radii and long in sizes. This follows such steps while they gain
    /// ever more, and returns where they end; `None` if there are none, or the gains stop growing.
    fn leave_plateau(&mut self, end: &Iterate, goal: Goal) -> Option<Iterate> {
        let (mut here, mut promised) = (None, 0.0);
        let coordinates = self.coordinates_for_row(goal.row);
        for taken in 0..self.options.plateau_steps {
            let from = here.as_ref().unwrap_or(end);
            let (at, origin) = (&from.at, &self.trail.visited[0].at);
            let fades = |i: usize, change: f64| {
                change * (at.x[i] - origin.x[i]) > 0.0 && at.curvature.diagonal(i) < origin.curvature.diagonal(i)
            };
            // Both the Fisher information and its BFGS updates may misjudge the curvature along the plateau.
            let mut step_with = |known| {
                let step = self.newton.step(from, goal, known);
                let mut changes = izip!(0.., &coordinates, difference(&step.x, &from.at.x), self.newton.sizes());
                let is_long = changes.any(|(i, c, change, &size)| c.moves && change.abs() > size && !fades(i, change));
                (is_long && step.in_radii < self.options.plateau_length).then_some(step)
            };
            let step = step_with(&[]).or_else(|| step_with(&self.trail.visited));
            let Some(step) = step.filter(|_| rule("end-on-a-plateau")) else { break };
            let gain = (step.value - from.rows[goal.row].0).abs();
            // The first step also settles the other parameters, so its gain says nothing.
            if taken >= 2 && gain <= promised {
                return None;
            }
            let inside = |share: &f64| {
                let x = from.at.x.iter().zip(&step.x).map(|(from, to)| to - (1.0 - share) * (to - from));
                self.evaluate(&x.collect_vec()).ok().filter(|next| self.is_inside(next, goal))
            };
            let Some(next) = [1.0, 0.5, 0.25].iter().find_map(inside) else { break };
            (here, promised) = (Some(next), gain);
        }
        here
    }

    /// The iterate at the end of the latest Newton step, or at a shared point from which the next step is as short.
    fn follow(&mut self, from: &Iterate, step: &Step, goal: Goal) -> Defined<Iterate> {
        let ExtremeOptions { settled, miss: [least, most], .. } = self.options;
        let share = (0.75 * settled / step.in_radii).clamp(least, most);
        let close = 0.75 * settled * goal.threshold.sqrt();
        let near =
            self.shared.near(&from.at, &step.x, self.newton.sizes(), share, close).filter(|_| rule("shared-point"));
        self.trail.fresh.extend(near.is_none().then(|| step.x.clone()));
        self.evaluate(near.unwrap_or(&step.x))
    }
}
