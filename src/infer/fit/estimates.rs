//! Every parameter and derived quantity of a fit, with its standard error.

use nalgebra::DMatrix;
use serde::{Deserialize, Serialize};

use super::local::{LocalSearch, Method};
use super::optimum::Optimum;
use super::threshold::{Reference, Threshold};
use super::uncertainty::Uncertainty;
use crate::infer::likelihood::{Degenerate, Expansion, Formulas};
use crate::model::Parameter;
use crate::work::{Cancel, Result};

/// Estimated parameters, beyond which their correlations are too many to be of use.
const MOST_CORRELATED: usize = 200;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Role {
    Estimated,
    Fixed,
    Derived,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Estimate {
    pub name: String,
    pub role: Role,
    pub value: f64,
    /// Wald's, by the delta method for a derived quantity; `NaN` if there is none.
    pub stderr: f64,
    /// Of a noise parameter: its estimate once the fitted means are allowed for.
    pub adjusted: Option<f64>,
    pub log: bool,
    /// A derived quantity's are infinite.
    pub bounds: [f64; 2],
    pub at_bound: bool,
    /// A flat direction moves it.
    pub is_flat: bool,
}

impl Estimate {
    /// Without bounds or a standard error.
    fn bare(name: String, role: Role, value: f64, log: bool) -> Estimate {
        let bounds = [f64::NEG_INFINITY, f64::INFINITY];
        Estimate { name, role, value, stderr: f64::NAN, adjusted: None, log, bounds, at_bound: false, is_flat: false }
    }
}

pub struct Estimates {
    /// The parameters in their order, then the derived quantities.
    pub all: Vec<Estimate>,
    pub flat_directions: usize,
    /// As [`Uncertainty::rank`].
    pub rank: usize,
    /// For the deviance of the means as a whole.
    pub reference: Reference,
    pub without_intervals: Option<Degenerate>,
    /// Between the free parameters, row by row, from the inverse of the Fisher information. Not under `by`.
    pub correlations: Vec<Vec<f64>>,
}

impl Estimates {
    pub(super) fn at(local: &mut LocalSearch, best: &Optimum, derived: &Formulas, cancel: &Cancel) -> Result<Self> {
        let problem = local.problem;
        let x = problem.position(&best.values);
        // Away from an optimum the information says nothing about the estimates' errors.
        let is_optimum = local.method != Method::None;
        let uncertainty =
            is_optimum.then(|| Uncertainty::at(problem, &x, &mut *local.likelihood, cancel).ok()).flatten();
        let rank = uncertainty.as_ref().map_or(x.len(), |uncertainty| uncertainty.rank);
        let without_intervals =
            if is_optimum { problem.degeneracy_at_optimum(&best.values, rank, cancel)? } else { None };
        let without_intervals =
            without_intervals.or((is_optimum && uncertainty.is_none()).then_some(Degenerate::NoInformation));
        cancel.check()?;
        let regular = uncertainty.as_ref().filter(|_| without_intervals.is_none());
        let error = |gradient: &[(usize, f64)]| {
            let is_flat =
                uncertainty.as_ref().is_some_and(|uncertainty| uncertainty.information.is_flat_sparse(gradient));
            (regular.map_or(f64::NAN, |uncertainty| uncertainty.stderr_sparse(gradient)), is_flat)
        };
        let fixed = |(parameter, &value): (&Parameter, &f64)| Estimate {
            bounds: [parameter.lower, parameter.upper],
            ..Estimate::bare(parameter.name.clone(), Role::Fixed, value, parameter.log)
        };
        let mut all = Vec::from_iter(problem.parameters.iter().zip(&best.values).map(fixed));
        for (i, (&index, coordinate)) in problem.free.iter().zip(&problem.coordinates).enumerate() {
            let estimate = &mut all[index];
            (estimate.stderr, estimate.is_flat) = error(&[(i, coordinate.stretch(estimate.value))]);
            (estimate.role, estimate.at_bound) = (Role::Estimated, coordinate.is_bound(x[i]));
            estimate.adjusted =
                regular.filter(|_| problem.is_noise[i]).map(|regular| problem.own(i, regular.adjusted[i]));
        }
        let at_edge = problem.at_edge(&best.values, &|index| all[index].stderr, cancel);
        all.iter_mut().zip(at_edge).for_each(|(estimate, is_held)| estimate.at_bound |= is_held);
        for Expansion { name, log, value, gradient } in
            derived.expand(problem, &best.values, uncertainty.is_some(), cancel)?
        {
            let (stderr, is_flat) = error(&gradient);
            all.push(Estimate { stderr, is_flat, ..Estimate::bare(name, Role::Derived, value, log) });
        }
        let flat_directions = uncertainty.as_ref().map_or(0, |uncertainty| uncertainty.information.flat.count());
        let reference =
            regular.map_or(Reference::CHI_SQUARE, |regular| regular.reference(problem, Threshold::Auto, &[]));
        let mut correlations = Vec::new();
        if is_optimum && problem.study.by.is_empty() && x.len() <= MOST_CORRELATED {
            let all =
                regular.map_or_else(|| DMatrix::from_element(x.len(), x.len(), f64::NAN), Uncertainty::covariance);
            let entry = |i: usize, j: usize| all[(i, j)] / (all[(i, i)].sqrt() * all[(j, j)].sqrt());
            let row = |i: usize| (0..x.len()).map(|j| if i == j { 1.0 } else { entry(i, j) }).collect();
            correlations.extend((0..x.len()).map(row));
        }
        Ok(Estimates { all, flat_directions, rank, reference, without_intervals, correlations })
    }
}
