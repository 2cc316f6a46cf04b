//! The posterior as a density on all of ℝⁿ.

use super::hierarchy::Hierarchy;
use crate::infer::fit::Fit;
use crate::infer::groups::unless_cancelled;
use crate::infer::likelihood::{Likelihood, Problem, Study};
use crate::model::{Family, Form};
use crate::numeric::{Jacobian, SoftLogit};
use crate::optimise::{Accuracy, Coordinate, Defined, Evaluation, Objective, Order};
use crate::work::{Cancel, Result, options};

options! {
    /// Distances from a bound.
    BoundOptions {
        /// An estimate within this many standard errors of a bound is sampled on a logarithmic scale.
        near: f64 = 3.0,
        /// One within this many rests on it.
        resting: f64 = 1e-6,
        /// The search for a mode then starts this share of the parameter's magnitude inside.
        inside: f64 = 1e-3,
    }
}
const OPTIONS: BoundOptions = BoundOptions::DEFAULT;

/// A softness so large that the map is a logarithm wherever a parameter may lie.
const LOGARITHMIC: f64 = 1e30;

/// A position `x` holds the free parameters on their search scales, and then the coordinates of any random effects.
/// A point `u` is the same without bounds.
pub struct Target {
    /// Of a population, in the conditional form.
    pub problem: Problem,
    pub hierarchy: Option<Hierarchy>,
    /// As [`Hierarchy::hops`].
    pub hops: Vec<(usize, f64)>,
    pub coordinates: Vec<Coordinate>,
    /// One for each of the fit's free parameters.
    transforms: Vec<SoftLogit>,
    /// Their Wald errors, or their magnitudes where the data leave them open.
    errors: Vec<f64>,
    pub accuracy: Accuracy,
}

impl Target {
    pub fn new(fit: &Fit, cancel: &Cancel) -> Result<Target> {
        let (problem, x, information) = (&fit.problem, fit.position(), unless_cancelled(fit.information(cancel))?);
        let error = |i: usize| match information.as_ref().map(|information| information.reach_of(i)) {
            Ok(error) if error.is_normal() => error,
            _ => problem.coordinates[i].magnitude(x[i]),
        };
        let errors: Vec<f64> = (0..x.len()).map(error).collect();
        let transform = |(i, c): (usize, &Coordinate)| {
            let family = problem.parameter(i).prior.as_ref().map(|prior| prior.family);
            let is_scale =
                !c.log && c.lower >= 0.0 && (problem.is_noise[i] || family.is_some_and(Family::spans_decades));
            let is_near = (x[i] - c.lower).min(c.upper - x[i]) < OPTIONS.near * errors[i];
            let softness = match (c.log, is_near || is_scale) {
                (_, false) => errors[i],
                (false, true) => LOGARITHMIC,
                // A logarithm of a logarithm would make the far tail fall like a cliff.
                (true, true) => errors[i].clamp(1.0, 3.0),
            };
            SoftLogit { ends: [c.lower, c.upper], softness: softness.min(c.upper - c.lower).min(LOGARITHMIC) }
        };
        let transforms = problem.coordinates.iter().enumerate().map(transform).collect();
        let (coordinates, hops, accuracy) = (problem.coordinates.clone(), Vec::new(), Accuracy::Full);
        let plain =
            Target { problem: problem.clone(), hierarchy: None, hops, coordinates, transforms, errors, accuracy };
        let Study { model, setup, .. } = &*problem.study;
        if model.effects.is_empty() {
            return Ok(plain);
        }
        let conditional = problem.restated(model.in_form(Form::Conditional)?, setup.clone())?;
        let mut hierarchy = Hierarchy::new(&conditional, problem)?;
        hierarchy.centre(&conditional, &plain.inside(&x), cancel).map_err(|_| problem.explain(&x, cancel))?;
        let (coordinates, hops) = (hierarchy.coordinates.clone(), hierarchy.hops(&conditional));
        Ok(Target { problem: conditional, hierarchy: Some(hierarchy), hops, coordinates, ..plain })
    }

    /// The count of the fit's free parameters.
    pub fn declared(&self) -> usize {
        self.transforms.len()
    }

    /// The fit's free parameters, moved off any bound that they rest on.
    fn inside(&self, x: &[f64]) -> Vec<f64> {
        let inside = |((&x, c), error): ((&f64, &Coordinate), &f64)| {
            let bound = if x - c.lower < c.upper - x { c.lower } else { c.upper };
            let size = if c.log { 1.0 } else { c.magnitude(bound).max(c.typical.min(1.0)).min(c.upper - c.lower) };
            let margin = OPTIONS.inside * size.min(c.upper - c.lower);
            if (x - bound).abs() > OPTIONS.resting * error { x } else { x.clamp(c.lower + margin, c.upper - margin) }
        };
        x.iter().zip(&self.coordinates).zip(&self.errors).map(inside).collect()
    }

    /// A position from which to search, with these values of the fit's free parameters.
    pub fn start(&self, declared: &[f64], cancel: &Cancel) -> Defined<Vec<f64>> {
        let inside = self.inside(declared);
        match &self.hierarchy {
            Some(hierarchy) => hierarchy.joint(&self.problem, cancel).at_modes(&inside, cancel),
            None => Ok(inside),
        }
    }

    /// The point of a position, and each `dx / du` there.
    pub fn point(&self, x: &[f64]) -> (Vec<f64>, Vec<f64>) {
        let (mut u, mut jacobians) = (x.to_vec(), vec![1.0; x.len()]);
        for (i, transform) in self.transforms.iter().enumerate() {
            u[i] = transform.open(x[i]);
            jacobians[i] = transform.jacobian(u[i]).value;
        }
        (u, jacobians)
    }

    pub fn position(&self, u: &[f64]) -> Vec<f64> {
        let mut x = u.to_vec();
        x.iter_mut().zip(&self.transforms).for_each(|(x, transform)| *x = transform.close(*x));
        x
    }

    pub fn density(&self, cancel: &Cancel) -> Density<'_> {
        let likelihood = match &self.hierarchy {
            Some(hierarchy) => Box::new(hierarchy.joint(&self.problem, cancel)),
            None => self.problem.likelihood_holding(|_| true, cancel),
        };
        Density { target: self, likelihood, evaluation: Evaluation::default(), jacobians: Vec::new(), x: Vec::new() }
    }

    /// Turns each prior into a density of its coordinate: it is one of the parameter, or of the parameter's logarithm.
    fn add_prior_jacobians(&self, order: Order, into: &mut Evaluation) {
        for (i, prior) in self.problem.priors() {
            let (term, slope) = match (self.coordinates[i].log, prior.log_base) {
                (true, None) => (-into.x[i], -1.0),
                (false, Some(_)) => (into.x[i].ln(), into.x[i].recip()),
                _ => continue,
            };
            into.cost += term;
            if order != Order::Value {
                into.gradient[i] += slope;
            }
            // At a mode the rest of the cost has the slope 1, which adds as much to its curvature in a logarithm.
            if order.has_curvature() && self.coordinates[i].log && !prior.family.is_logarithmic() {
                into.curvature.add_to_diagonal(i, 1.0);
            }
        }
    }
}

/// Evaluates a target, with the scratch memory of one task.
///
/// As an [`Objective`] it is minus the same log density as a function of the position, to search for modes.
pub struct Density<'a> {
    pub target: &'a Target,
    pub likelihood: Box<dyn Likelihood + 'a>,
    evaluation: Evaluation,
    jacobians: Vec<Jacobian>,
    x: Vec<f64>,
}

impl Density<'_> {
    /// The log density of a point, but for a constant.
    pub fn at(&mut self, u: &[f64], gradient: Option<&mut [f64]>) -> Defined<f64> {
        let Density { target, likelihood, evaluation, jacobians, x } = self;
        let order = if gradient.is_some() { Order::Gradient } else { Order::Value };
        jacobians.clear();
        u.clone_into(x);
        for (i, transform) in target.transforms.iter().enumerate() {
            x[i] = transform.close(u[i]);
            jacobians.push(transform.jacobian(u[i]));
        }
        likelihood.evaluate(x, order, target.accuracy, evaluation)?;
        target.add_prior_jacobians(order, evaluation);
        evaluation.cost -= jacobians.iter().map(|jacobian| jacobian.value.ln()).sum::<f64>();
        evaluation.checked(order)?;
        for (i, slope) in gradient.into_iter().flatten().enumerate() {
            let of_cost = evaluation.gradient[i];
            *slope = jacobians.get(i).map_or(-of_cost, |jacobian| jacobian.slope - of_cost * jacobian.value);
        }
        Ok(-evaluation.cost)
    }

    /// Minus infinity where the model is undefined.
    pub fn value(&mut self, u: &[f64]) -> f64 {
        self.at(u, None).unwrap_or(f64::NEG_INFINITY)
    }
}

impl Objective for Density<'_> {
    fn evaluate(&mut self, x: &[f64], order: Order, accuracy: Accuracy, into: &mut Evaluation) -> Defined {
        self.likelihood.evaluate(x, order, accuracy, into)?;
        self.target.add_prior_jacobians(order, into);
        for (i, transform) in self.target.transforms.iter().enumerate() {
            let Jacobian { value: jacobian, slope, bend } = transform.jacobian(transform.open(x[i]));
            into.cost -= jacobian.ln();
            if order != Order::Value {
                into.gradient[i] -= slope / jacobian;
            }
            if order.has_curvature() && bend != 0.0 {
                into.curvature.add_to_diagonal(i, (slope * slope - bend) / jacobian / jacobian);
            }
        }
        into.checked(order)
    }

    fn has_corners(&self) -> bool {
        self.likelihood.has_corners()
    }
}
