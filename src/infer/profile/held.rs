//! The best fit with one or two quantities held at given values.

use crate::infer::fit::Fit;
use crate::infer::likelihood::{Objective, Quantity};
use crate::infer::search::{
    Coordinate, Descent, Effort, Landscape, Local, Spring, Sprung, Stepper, Stop, add_outer, dot,
};
use crate::work::{Cancel, Result};

/// Leaves an error of about 1e-5 in the deviance, most of which is then extrapolated away.
const ON_PATH: Effort = Effort { tolerance: 2e-5, iterations: 300, radius: 1.0 };
/// Enough to see whether another start leads anywhere.
const ON_TRIAL: Effort = Effort { tolerance: 2e-3, iterations: 40, radius: 1.0 };
/// The cost of stretching a spring by the length of a step, times two.
const STIFFNESS: f64 = 300.0;

/// A spring with more energy than this has not come to rest, and rounding would drown the cost beneath it.
const OVERSTRETCHED: f64 = 1e8;

/// A constrained optimum. Held values are on their quantities' search scales.
#[derive(Debug, Clone)]
pub struct Point {
    pub held: Vec<f64>,
    pub deviance: f64,
    /// Of the deviance, in each held value.
    pub slopes: Vec<f64>,
    /// The cost alone, without springs. Its `x` is the point.
    pub local: Local,
    /// Of the held quantities.
    pub gradients: Vec<Vec<f64>>,
    /// For each held value, the length of a step that matters here.
    pub spans: Vec<f64>,
    pub converged: bool,
}

/// Finds constrained optima of one fit. A parameter is held exactly, and anything else by a spring.
pub struct Holder<'a> {
    pub fit: &'a Fit,
    /// Says what is searched for: neither what is held nor what has a closed form.
    pub coordinates: Vec<Coordinate>,
    objective: Objective<'a>,
    holds: Vec<Hold>,
    springs: Vec<Spring<'a>>,
    descent: Descent,
    stepper: Stepper,
    /// Where the latest step ended, how long it was, and by how much its prediction missed.
    latest: Option<(Vec<f64>, f64, Vec<f64>)>,
    /// The estimate, as the first point of any path.
    pub origin: Point,
    /// For each held value, how far the information there lets it move; infinite if it is flat.
    pub reaches: Vec<f64>,
}

#[derive(Clone, Copy)]
enum Hold {
    Coordinate(usize),
    Spring(usize),
}

impl<'a> Holder<'a> {
    pub fn new(fit: &'a Fit, quantities: &[&'a Quantity], cancel: &Cancel) -> Result<Self> {
        let (x, mut objective) = (fit.position(), fit.problem.objective(cancel));
        let (mut holds, mut springs, mut held, mut gradients) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        for quantity in quantities {
            let (mut gauge, mut gradient) = (quantity.gauge(&fit.problem, cancel), vec![0.0; x.len()]);
            held.push(gauge.read(&x, Some(&mut gradient)));
            (0..x.len()).filter(|&i| gradient[i] != 0.0).for_each(|i| objective.release(i));
            holds.push(quantity.coordinate().map_or(Hold::Spring(springs.len()), Hold::Coordinate));
            if quantity.coordinate().is_none() {
                springs.push(Spring { gauge, anchor: 0.0, stiffness: 0.0, gradient: gradient.clone() });
            }
            gradients.push(gradient);
        }
        let mut coordinates = objective.coordinates();
        quantities.iter().filter_map(|quantity| quantity.coordinate()).for_each(|i| coordinates[i].moves = false);

        let local = objective.expected(&x)?;
        let information = crate::infer::fit::Information::of(local.curvature.clone(), objective.precision());
        let mut stepper = Stepper::default();
        stepper.measure(&local, &coordinates);
        // On a plateau, a parameter without a start value has no size but what the data suggest.
        for (i, c) in coordinates.iter().enumerate().filter(|(_, c)| !c.log && c.typical.is_infinite()) {
            let largest = fit.problem.magnitudes().iter().fold(0.0, |largest, range| range[1].max(largest)).exp();
            stepper.size[i] = stepper.size[i].min(c.size(x[i], 0.0, 0.0).max(largest));
        }
        // A standard error, but no more than a large step of the parameters can do.
        let span = |gradient: &Vec<f64>| {
            let large = gradient.iter().zip(&stepper.size).map(|(g, size)| (g * size).abs()).sum::<f64>();
            if large > 0.0 { information.reach(gradient).min(large) } else { 1.0 }
        };
        let (mut spans, slopes): (Vec<f64>, _) = (gradients.iter().map(span).collect(), vec![0.0; held.len()]);
        // A quantity that is at rest here, as a square is at zero, moves far more than its gradient says.
        let aside = |sign: f64| -> Vec<f64> {
            let moved = |i: usize| {
                x[i] + sign
                    * information.axes.iter().map(|axis| axis[i]).sum::<f64>().clamp(-stepper.size[i], stepper.size[i])
            };
            (0..x.len()).map(|i| coordinates[i].clamp(moved(i))).collect()
        };
        for (k, hold) in holds.iter().enumerate() {
            let Hold::Spring(s) = *hold else { continue };
            let mut change = |sign: f64| {
                Some((springs[s].gauge.read(&aside(sign), None) - held[k]).abs())
                    .filter(|change| change.is_finite() && *change > 1e4 * spans[k])
            };
            if let Some(least) = change(1.0).and_then(|up| Some(up.min(change(-1.0)?))) {
                spans[k] = least;
            }
        }
        let reaches = gradients.iter().map(|gradient| information.reach(gradient)).collect();
        let origin = Point { held, deviance: 0.0, slopes, local, gradients, spans, converged: true };
        Ok(Holder {
            fit,
            coordinates,
            objective,
            holds,
            springs,
            descent: Descent::default(),
            stepper,
            latest: None,
            origin,
            reaches,
        })
    }

    /// The optimum with the held values at their targets, or for those on springs near them, by continuation
    /// from a point. `None` where the model is undefined, or the likelihood has a spike.
    pub fn step(&mut self, from: &Point, targets: &[f64]) -> Option<Point> {
        let spans = self.aim(from, targets);
        let predicted = self.predict(from, targets);
        let (mut start, length) = (predicted.clone(), targets[0] - from.held[0]);
        // The information misleads by about as much in one step as in the step before.
        if let Some((_, before, miss)) = self.latest.take().filter(|latest| latest.0 == from.local.x) {
            let share = (length / before).clamp(0.0, 1.0);
            start.iter_mut().zip(miss).for_each(|(x, miss)| *x += share * miss);
            self.descent.continues = self.springs.is_empty();
        }
        let point = self.settle(&start, targets, &spans, ON_PATH).filter(|_| self.beats(from));
        let point = point.or_else(|| self.settle(&from.local.x, targets, &spans, ON_PATH))?;
        if self.is_better(&point) && self.objective.is_spike(&point.local.x) {
            return None;
        }
        if targets.len() == 1 && length != 0.0 {
            let miss = |i: usize| {
                Some(point.local.x[i] - predicted[i])
                    .filter(|miss| self.coordinates[i].moves && miss.abs() < self.stepper.size[i])
                    .unwrap_or(0.0)
            };
            self.latest = Some((point.local.x.clone(), length, (0..start.len()).map(miss).collect()));
        }
        Some(point)
    }

    /// Whether the latest search did better than to stay at a point, where only springs hold. A prediction that
    /// leaps over a pole of the quantity does not.
    fn beats(&self, point: &Point) -> bool {
        let energy: f64 = self.springs.iter().zip(&point.held).map(|(spring, &held)| spring.energy(held)).sum();
        self.springs.len() < self.holds.len() || self.descent.here.cost <= point.local.cost + energy + 1e-3
    }

    /// As `step`, with every held value at its target. `None` also where the quantities cannot take those values.
    pub fn hold(&mut self, from: &Point, targets: &[f64]) -> Option<Point> {
        let mut point = self.step(from, targets)?;
        for _ in 0..12 {
            let gaps: Vec<f64> = targets.iter().zip(&point.held).map(|(target, held)| target - held).collect();
            let rise = dot(&gaps, &point.slopes);
            let is_near = |(gap, span): (&f64, &f64)| gap.abs() <= 2e-3 * span;
            if gaps.iter().zip(&point.spans).all(is_near) && rise.abs() < 0.01 * point.deviance.max(1.0) {
                return Some(Point { held: targets.to_vec(), deviance: point.deviance + rise, ..point });
            }
            point = self.step(&point, targets)?;
        }
        None
    }

    /// The optimum at the held values of `like`, searched for from elsewhere, if that may be a better one.
    pub fn rival(&mut self, like: &Point, start: &[f64]) -> Option<Point> {
        let spans = self.aim(like, &like.held);
        self.objective.set_coarse(true);
        self.descent.known = Some(like.local.clone());
        let rough = self.settle(start, &like.held, &spans, ON_TRIAL);
        self.descent.known = None;
        self.objective.set_coarse(false);
        let rough =
            rough.filter(|rough| rough.deviance < like.deviance + if rough.converged { -0.005 } else { 1.0 })?;
        let point = self.settle(&rough.local.x, &like.held, &spans, ON_PATH)?;
        (!self.objective.is_spike(&point.local.x)).then_some(point)
    }

    /// The held quantities at a point, on their search scales.
    pub fn read(&mut self, x: &[f64]) -> Vec<f64> {
        let read = |hold: &Hold| match *hold {
            Hold::Coordinate(i) => x[i],
            Hold::Spring(s) => self.springs[s].gauge.read(x, None),
        };
        self.holds.iter().map(read).collect()
    }

    /// At a point as it is, but for the scales that have a closed form.
    pub fn deviance(&mut self, x: &mut [f64]) -> f64 {
        2.0 * (self.objective.cost(x) - self.fit.best().cost)
    }

    /// The optimum near `x` at the values that the quantities have there.
    pub fn beside(&mut self, x: &[f64]) -> Option<Point> {
        let (held, origin) = (self.read(x), &self.origin);
        let spans = (0..held.len()).map(|k| origin.spans[k].max(0.3 * (held[k] - origin.held[k]).abs())).collect();
        let spans = self.aim(&Point { held: held.clone(), spans, ..origin.clone() }, &held);
        self.settle(x, &held, &spans, ON_PATH)
    }

    /// Sets the springs so that they should come to rest at the targets, and returns the spans there.
    fn aim(&mut self, from: &Point, targets: &[f64]) -> Vec<f64> {
        let span = |k: usize| (targets[k] - from.held[k]).abs().max(0.4 * from.spans[k]);
        for (k, hold) in self.holds.iter().enumerate() {
            if let Hold::Spring(s) = *hold {
                let stiffness = STIFFNESS / span(k).powi(2);
                self.springs[s].stiffness = stiffness;
                self.springs[s].anchor = targets[k] + 0.5 * from.slopes[k] / stiffness;
            }
        }
        (0..targets.len()).map(span).collect()
    }

    /// How the other parameters follow, by the quadratic model at the last point.
    fn predict(&mut self, from: &Point, targets: &[f64]) -> Vec<f64> {
        let (mut model, n) = (from.local.clone(), from.local.x.len());
        self.stepper.measure(&model, &self.coordinates);
        let mut radius = 1.0;
        for (k, hold) in self.holds.iter().enumerate() {
            let (gradient, change) = (&from.gradients[k], targets[k] - from.held[k]);
            let large = gradient.iter().zip(&self.stepper.size).map(|(g, size)| (g * size).powi(2)).sum::<f64>();
            radius += (3.0 * change.abs() / large.sqrt()).min(30.0);
            match *hold {
                Hold::Coordinate(i) => {
                    (0..n).for_each(|j| model.gradient[j] += from.local.curvature[j * n + i] * change);
                }
                Hold::Spring(s) => {
                    let spring = &self.springs[s];
                    let moved =
                        self.holds.iter().zip(targets.iter().zip(&from.held)).map(|(hold, (to, at))| match hold {
                            Hold::Coordinate(i) => gradient[*i] * (to - at),
                            Hold::Spring(_) => 0.0,
                        });
                    let pull = spring.pull(from.held[k] + moved.sum::<f64>());
                    model.gradient.iter_mut().zip(gradient).for_each(|(sum, g)| *sum -= pull * g);
                    add_outer(&mut model.curvature, spring.stiffness, gradient);
                }
            }
        }
        newton(&mut self.stepper, &model, &self.coordinates, radius);
        model.x.iter().zip(&self.stepper.step).map(|(x, step)| x + step).collect()
    }

    fn settle(&mut self, start: &[f64], targets: &[f64], spans: &[f64], effort: Effort) -> Option<Point> {
        let mut start = start.to_vec();
        for (hold, &target) in self.holds.iter().zip(targets) {
            if let Hold::Coordinate(i) = *hold {
                start[i] = target;
            }
        }
        let mut cost = Sprung { cost: &mut self.objective, springs: &mut self.springs };
        let stop = if effort.tolerance < ON_TRIAL.tolerance {
            self.descent.run_past_corners(&mut cost, &self.coordinates, &start, effort)
        } else {
            self.descent.run(&mut cost, &self.coordinates, &start, effort)
        };
        if matches!(stop, Stop::Undefined | Stop::Joined) {
            return None;
        }
        // The step that the search did not bother to take still sharpens the deviance and its slopes.
        let mut local = self.descent.here.clone();
        self.stepper.measure(&local, &self.coordinates);
        let mut gain = newton(&mut self.stepper, &local, &self.coordinates, 0.1);
        if gain > effort.tolerance || self.objective.smooth(0.0) {
            gain = 0.0;
            self.stepper.step.fill(0.0);
        }
        let (rest, n) = (&self.stepper.step, start.len());
        let (mut held, mut slopes, mut gradients) = (Vec::new(), Vec::new(), self.origin.gradients.clone());
        let mut cost = local.cost - gain;
        for (hold, gradient) in self.holds.iter().zip(&mut gradients) {
            let (value, slope) = match *hold {
                Hold::Coordinate(i) => {
                    let here = &self.descent.here;
                    (here.x[i], here.gradient[i] + dot(&here.curvature[i * n..], rest))
                }
                Hold::Spring(s) => {
                    let spring = &mut self.springs[s];
                    let value = spring.gauge.read(&local.x, Some(gradient));
                    if spring.energy(value) > OVERSTRETCHED {
                        return None;
                    }
                    local.cost -= spring.energy(value);
                    local.gradient.iter_mut().zip(&*gradient).for_each(|(sum, g)| *sum += spring.pull(value) * g);
                    add_outer(&mut local.curvature, -spring.stiffness, gradient);
                    let value = value + dot(gradient, rest);
                    cost -= spring.energy(value);
                    (value, spring.pull(value))
                }
            };
            held.push(value);
            slopes.push(2.0 * slope);
        }
        let (deviance, converged) = (2.0 * (cost - self.fit.best().cost), stop == Stop::Converged);
        Some(Point { held, deviance, slopes, local, gradients, spans: spans.to_vec(), converged })
    }

    /// Whether a point beats the estimate by more than the errors of both.
    pub fn is_better(&self, point: &Point) -> bool {
        point.deviance < -(2e-3 + 20.0 * self.origin.local.noise)
    }

    pub fn precision(&self) -> f64 {
        self.objective.precision()
    }
}

/// Leaves the model's best step within the radius and the bounds in the stepper, and returns its gain.
fn newton(stepper: &mut Stepper, model: &Local, coordinates: &[Coordinate], radius: f64) -> f64 {
    stepper.prepare(&model.x, &model.gradient, &model.curvature, coordinates);
    let room = |i: usize| [coordinates[i].lower - model.x[i], coordinates[i].upper - model.x[i]];
    stepper.propose(&model.gradient, &model.curvature, radius, room).gain
}
