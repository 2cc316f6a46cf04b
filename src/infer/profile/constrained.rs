//! The best fit with one or two quantities held at given values.

use super::holds::Holds;
use super::point::{Point, least_deviance};
use crate::infer::fit::{Fit, Information, polish};
use crate::infer::likelihood::{Likelihood, Quantity};
use crate::numeric::{Directions, add_scaled, dot};
use crate::optimise::{
    Accuracy, AugmentedLagrangian, Coordinate, Evaluation, Minimiser, Order, Stop, Subproblem, TrustRegionOptions,
};
use crate::work::{Cancel, Result, rule};

/// Leaves an error of about 1e-5 in the deviance, most of which is then extrapolated away.
const ON_PATH: TrustRegionOptions =
    TrustRegionOptions { tolerance: 2e-5, iterations: 300, ..TrustRegionOptions::DEFAULT };
/// Enough to draw the curve between the estimate and an end.
const SKETCHING: TrustRegionOptions =
    TrustRegionOptions { tolerance: 5e-4, iterations: 60, accuracy: Accuracy::Coarse, ..ON_PATH };
/// Enough to see whether another start leads anywhere.
const ON_TRIAL: TrustRegionOptions =
    TrustRegionOptions { tolerance: 2e-3, iterations: 40, accuracy: Accuracy::Coarse, ..ON_PATH };
/// Enough to see which side of a threshold an optimum is on.
const SCOUTING: TrustRegionOptions = TrustRegionOptions { tolerance: 2e-3, iterations: 60, ..ON_PATH };
/// A prediction that misses by this share of the step does worse than a secant can be expected to.
const POOR: f64 = 0.3;
/// In standard errors: only a path along which the deviance had levelled off gets so far.
const FAR: f64 = 1e4;
/// Of the information's directions, those that are looked along.
pub const MOST_DIRECTIONS: usize = 100;

/// How exactly a step finds its optimum. The default is exact.
#[derive(Clone, Copy, Default)]
pub struct Corrector {
    /// With a coarse solver, which is enough to draw a curve.
    pub sketches: bool,
    /// If given, it finds only on which side of this deviance the optimum lies, and looks for no spike.
    pub scouts: Option<f64>,
}

/// Minimises a fit's cost subject to `quantity = target`, by predictor and corrector: the quadratic model at a known
/// point says how the other parameters follow, and the trust region finishes from there. A parameter is held
/// exactly, and anything else by the [`AugmentedLagrangian`].
pub struct ConstrainedFit<'a> {
    pub fit: &'a Fit,
    /// Says what is searched for: neither what is held nor what is profiled out.
    pub coordinates: Vec<Coordinate>,
    /// The estimate, as the first point of any path.
    pub origin: Point,
    /// At the estimate.
    pub information: Information,
    /// Searches that ran into a spike of the likelihood.
    pub spikes: usize,
    likelihood: Box<dyn Likelihood + 'a>,
    pub holds: Holds<'a>,
    minimiser: Minimiser,
    subproblem: Subproblem,
    pub cancel: Cancel,
}

impl<'a> ConstrainedFit<'a> {
    pub fn new(fit: &'a Fit, quantities: &[&Quantity], cancel: &Cancel) -> Result<Self> {
        let (problem, x) = (&fit.problem, fit.position());
        let holds = Holds::new(problem, quantities, cancel);
        let mut gradients = vec![vec![0.0; x.len()]; quantities.len()];
        let expand = |k: usize| quantities[k].function(problem, cancel)(&x, Some(&mut gradients[k]));
        let held = Vec::from_iter((0..quantities.len()).map(expand));
        let mut likelihood = problem.likelihood_holding(|i| gradients.iter().any(|g| g[i] != 0.0), cancel);
        let mut coordinates = likelihood.coordinates().to_vec();
        holds.parameters.iter().for_each(|&(_, i)| coordinates[i].moves = false);
        let at = likelihood.fisher_information(&x).map_err(|_| problem.explain(&x, cancel))?;
        let (information, slopes) = (Information::of(&at), vec![0.0; held.len()]);
        let origin =
            Point { held, deviance: 0.0, slopes, at, gradients, spans: Vec::new(), converged: true, secant: None };
        let ((minimiser, subproblem, spikes), cancel) = (Default::default(), cancel.clone());
        let mut new =
            Self { fit, coordinates, origin, information, likelihood, holds, minimiser, subproblem, spikes, cancel };
        new.origin.spans = (0..quantities.len()).map(|k| new.first_span(k)).collect();
        Ok(new)
    }

    /// A standard error of the held value `k`, but no more than a large step of the parameters can do.
    fn first_span(&mut self, k: usize) -> f64 {
        let (Point { at, gradients, .. }, coordinates) = (&self.origin, &self.coordinates);
        self.subproblem.measure(at, coordinates);
        let mut sizes = self.subproblem.size.clone();
        // On a plateau, a parameter without a start value has no size but what the data suggest.
        for (i, c) in coordinates.iter().enumerate().filter(|(_, c)| !c.log && c.typical.is_infinite()) {
            let [mean, spread] = self.fit.problem.magnitudes()[i];
            let largest = (mean + spread).exp();
            sizes[i] = sizes[i].min(c.magnitude(at.x[i]).max(largest));
        }
        let large: f64 = gradients[k].iter().zip(&sizes).map(|(g, size)| (g * size).abs()).sum();
        if large > 0.0 { self.information.reach(&gradients[k]).min(large) } else { 1.0 }
    }

    /// The optimum with held parameters at their targets and other held values near them, by continuation from a
    /// point. `None` where the model is undefined, or the likelihood has a spike.
    pub fn step(&mut self, from: &Point, targets: &[f64], corrector: Corrector) -> Option<Point> {
        let mut options = match corrector {
            Corrector { sketches: true, .. } => SKETCHING,
            Corrector { scouts: Some(_), .. } => SCOUTING,
            _ => ON_PATH,
        };
        options.goal = corrector.scouts.map_or(options.goal, |deviance| self.fit.best().cost + 0.5 * deviance);
        let spans = self.holds.aim(from, targets);
        let (newton, change) = (self.predict(from, targets), targets[0] - from.held[0]);
        let along =
            |secant: &Vec<f64>| Vec::from_iter(from.at.x.iter().zip(secant).map(|(x, slope)| x + change * slope));
        let start = from.secant.as_ref().filter(|_| rule("secant-predictor")).map_or_else(|| newton.clone(), along);
        let mut point = self.correct(&start, targets, &spans, options);
        // A prediction that leaps over a pole, or onto a plateau, does worse than leaving the others where they were.
        let cost = if point.is_some() { self.minimiser.here().cost } else { f64::INFINITY };
        if cost > self.holds.cost_of_staying(from, targets) && (point.is_none() || rule("distrust-the-predictor")) {
            let other = self.correct(&from.at.x, targets, &spans, options);
            point = other.filter(|_| self.minimiser.here().cost < cost).or(point);
        }
        let mut point = if corrector.scouts.is_some() { point? } else { self.unless_spike(point?)? };
        let (x, moved) = (&point.at.x, point.held[0] - from.held[0]);
        let to_beat =
            if from.secant.is_some() { self.distance(&start, x) } else { POOR * self.distance(&from.at.x, x) };
        if targets.len() == 1 && moved != 0.0 && self.distance(&newton, x) > to_beat {
            point.secant = Some(from.secant_to(&point));
        }
        Some(point)
    }

    /// A step from the estimate, which stops short if its deviance will stay above `ceiling`.
    pub fn scout(&mut self, targets: &[f64], ceiling: f64) -> Option<Point> {
        self.step(&self.origin.clone(), targets, Corrector { sketches: false, scouts: Some(ceiling) })
    }

    /// A coarse solver that serves at the estimate does so throughout the confidence region, where all solutions are
    /// close to the same data.
    pub fn can_sketch(&mut self) -> bool {
        let exact = &self.origin.at;
        let coarse = || Some(self.likelihood.at(&exact.x, Order::Gradient, Accuracy::Coarse).ok()?.cost);
        self.fit.problem.can_sketch(exact.cost, coarse)
    }

    /// In the sizes of the latest prediction, over the parameters that are searched for.
    fn distance(&self, a: &[f64], b: &[f64]) -> f64 {
        let moving = (0..a.len()).filter(|&i| self.coordinates[i].moves);
        moving.map(|i| ((a[i] - b[i]) / self.subproblem.size[i]).powi(2)).sum::<f64>().sqrt()
    }

    /// A point that beats the estimate counts for nothing if it lies on the way down to a spike.
    fn unless_spike(&mut self, point: Point) -> Option<Point> {
        let problem = &self.fit.problem;
        let descend = || polish(problem, &point.at.x, &self.cancel).map(|lowest| problem.position(&lowest.values));
        let is_spike = self.is_better(&point) && descend().is_ok_and(|x| problem.is_spike(&x, &self.cancel));
        self.spikes += usize::from(is_spike);
        (!is_spike).then_some(point)
    }

    /// Whether the parameters, inside their bounds and whatever the data say, can change the first held value by a good
    /// part of `change`.
    pub fn can_change(&mut self, from: &Point, change: f64) -> bool {
        let (x, coordinates) = (&from.at.x, &self.coordinates);
        let ascent = |(i, c): (usize, &Coordinate)| {
            let step = from.gradients[0][i] * c.magnitude(x[i]).powi(2);
            let is_blocked = if step * change > 0.0 { x[i] >= c.upper } else { x[i] <= c.lower };
            if c.moves && !is_blocked { step } else { 0.0 }
        };
        let step: Vec<f64> = coordinates.iter().enumerate().map(ascent).collect();
        let share = change / dot(&step, &from.gradients[0]);
        let moved = Vec::from_iter((0..x.len()).map(|i| coordinates[i].clamp(x[i] + share * step[i])));
        share.is_finite() && (self.holds.read(&moved)[0] - from.held[0]) / change > 0.7
    }

    /// Whether the first held value can still move by a good part of `length` for free at a point, as it can at the
    /// estimate or did on a very long way. The multiplier is then zero at a true optimum, so a rise shows only that the
    /// arithmetic has given out.
    pub fn is_free_at(&self, point: &Point, length: f64) -> bool {
        let coordinates = &self.fit.problem.coordinates;
        let moves = |flat: &Directions, Point { at: Evaluation { x, .. }, gradients, .. }: &Point| {
            flat.some(MOST_DIRECTIONS).any(|direction| {
                let sizes = (0..x.len()).map(|i| direction[i].abs() / coordinates[i].magnitude(x[i]));
                dot(direction.as_slice(), &gradients[0]).abs() > 0.1 * length * sizes.fold(0.0, f64::max)
            })
        };
        // A quantity that nears a limit as parameters run off moves little along their way, yet as much as the steps do.
        let was_free =
            self.information.is_flat(&self.origin.gradients[0]) || moves(&self.information.flat, &self.origin);
        let varies = |i: usize| !coordinates[i].is_bound(point.at.x[i]);
        let is_far =
            (point.held[0] - self.origin.held[0]).abs() > FAR * self.information.reach(&self.origin.gradients[0]);
        // A jump is flat, and its end no less sound.
        ((was_free && !self.fit.problem.has_kinks()) || is_far)
            && moves(&Information::about(varies, &point.at.curvature, point.at.flat).flat, point)
    }

    /// As `step`, with every held value at its target. `None` also where the quantities cannot take those values.
    pub fn hold(&mut self, from: &Point, targets: &[f64]) -> Option<Point> {
        let mut point = self.step(from, targets, Corrector::default())?;
        for _ in 0..12 {
            let gaps: Vec<f64> = targets.iter().zip(&point.held).map(|(target, held)| target - held).collect();
            let rise = dot(&gaps, &point.slopes);
            let is_near = |(gap, span): (&f64, &f64)| gap.abs() <= 2e-3 * span;
            if gaps.iter().zip(&point.spans).all(is_near) && rise.abs() < 0.01 * point.deviance.max(1.0) {
                return Some(Point { held: targets.to_vec(), deviance: point.deviance + rise, ..point });
            }
            point = self.step(&point, targets, Corrector::default())?;
        }
        None
    }

    /// The optimum at the held values of `like`, searched for from elsewhere, if that may be a better one.
    pub fn rival(&mut self, like: &Point, start: &[f64]) -> Option<Point> {
        let spans = self.aim_loosely(like);
        self.minimiser.known = Some(like.at.clone());
        let goal = like.at.cost + 0.5;
        let rough = self.correct(start, &like.held, &spans, TrustRegionOptions { goal, ..ON_TRIAL });
        self.minimiser.known = None;
        let mut rough =
            rough.filter(|rough| rough.deviance < like.deviance + if rough.converged { -0.005 } else { 1.0 })?;
        if !rough.converged {
            let further =
                self.correct(&rough.at.x, &like.held, &spans, TrustRegionOptions { goal: goal - 0.5, ..SCOUTING });
            rough = further.filter(|further| further.deviance < like.deviance - 0.005)?;
        }
        let point = self.correct(&rough.at.x, &like.held, &spans, ON_PATH)?;
        self.unless_spike(point)
    }

    /// The rough optimum at the held values of `like`, with some coordinates kept as they are in `x`, and its cost
    /// with that of the constraints.
    pub fn keeping(&mut self, kept: &[usize], like: &Point, x: &[f64]) -> Option<(f64, Vec<f64>)> {
        let (spans, before) = (self.aim_loosely(like), self.coordinates.clone());
        kept.iter().for_each(|&i| self.coordinates[i].moves = false);
        let point = self.correct(x, &like.held, &spans, ON_TRIAL);
        self.coordinates = before;
        point.map(|point| (self.minimiser.here().cost, point.at.x))
    }

    /// The optimum near `x` at the values that the quantities have there.
    pub fn beside(&mut self, x: &[f64]) -> Option<Point> {
        self.beside_under(x, f64::INFINITY)
    }

    /// The same, but it stops short if its deviance will stay above `ceiling`.
    pub fn beside_under(&mut self, x: &[f64], ceiling: f64) -> Option<Point> {
        let held = self.holds.read(x);
        let spans = self.aim_loosely(&Point { held: held.clone(), ..self.origin.clone() });
        let goal = self.fit.best().cost + 0.5 * ceiling;
        let point = self.correct(x, &held, &spans, TrustRegionOptions { goal, ..ON_PATH })?;
        self.unless_spike(point)
    }

    /// Aims at the held values of a point, for a start far from it. The penalty of a short step would be too stiff.
    fn aim_loosely(&mut self, point: &Point) -> Vec<f64> {
        let (held, origin) = (&point.held, &self.origin);
        let span = |k: usize| point.spans[k].max(0.3 * (held[k] - origin.held[k]).abs());
        self.holds.aim(&Point { spans: (0..held.len()).map(span).collect(), ..point.clone() }, held)
    }

    /// At a point as it is, but for what is profiled out.
    pub fn deviance(&mut self, x: &[f64]) -> f64 {
        self.fit.deviance(self.likelihood.cost(x, Accuracy::Full))
    }

    pub fn is_better(&self, point: &Point) -> bool {
        point.deviance < least_deviance(&self.origin.at)
    }

    /// The predictor: Newton's step on the quadratic model at the last point.
    fn predict(&mut self, from: &Point, targets: &[f64]) -> Vec<f64> {
        self.subproblem.measure(&from.at, &self.coordinates);
        let in_sizes = |k: usize| {
            let large = from.gradients[k].iter().zip(&self.subproblem.size).map(|(g, size)| (g * size).powi(2));
            (targets[k] - from.held[k]).abs() / large.sum::<f64>().sqrt()
        };
        let radius = 1.0 + (0..targets.len()).map(|k| (3.0 * in_sizes(k)).min(30.0)).sum::<f64>();
        let mut model = self.holds.pulled(from, targets);
        self.subproblem.solve(&model.x, &model.gradient, &model.curvature, &self.coordinates, radius);
        add_scaled(&mut model.x, 1.0, &self.subproblem.step);
        model.x
    }

    /// The corrector.
    fn correct(&mut self, start: &[f64], targets: &[f64], spans: &[f64], options: TrustRegionOptions) -> Option<Point> {
        let mut start = start.to_vec();
        self.holds.parameters.iter().for_each(|&(k, i)| start[i] = targets[k]);
        let lagrangian =
            &mut AugmentedLagrangian { objective: &mut *self.likelihood, constraints: &mut self.holds.constraints };
        let stop = match options.accuracy {
            Accuracy::Full => self.minimiser.minimise_past_corners(lagrangian, &self.coordinates, &start, options),
            Accuracy::Coarse => self.minimiser.minimise(lagrangian, &self.coordinates, &start, options),
        };
        self.spikes += usize::from(stop == Ok(Stop::Unbounded));
        let stop = stop.ok().filter(|stop| !matches!(stop, Stop::Joined | Stop::Unbounded))?;
        let here = self.minimiser.here();
        // The step that the search did not bother to take still sharpens the deviance and its slopes.
        self.subproblem.measure(here, &self.coordinates);
        let mut gain = self.subproblem.solve(&here.x, &here.gradient, &here.curvature, &self.coordinates, 0.1).gain;
        if gain > options.tolerance || self.likelihood.has_corners() {
            gain = 0.0;
            self.subproblem.step.fill(0.0);
        }
        let mut point = Point { at: here.clone(), spans: spans.to_vec(), ..self.origin.clone() };
        let cost = here.cost - gain - self.holds.release(&mut point, &self.subproblem.step)?;
        let converged = matches!(stop, Stop::Converged | Stop::GaveUp);
        Some(Point { deviance: self.fit.deviance(cost), converged, ..point })
    }
}
