//! Every parameter and derived quantity of a fit, with its standard error.

use serde::{Deserialize, Serialize};

use super::{Information, Method, Optimum};
use crate::infer::likelihood::{Formulas, Objective};
use crate::work::{Cancel, Result};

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
    /// `NaN` if there is none.
    pub stderr: f64,
    pub log: bool,
    pub at_bound: bool,
    /// A flat direction moves it.
    pub is_flat: bool,
}

pub struct Estimates {
    /// The parameters in their order, then the derived quantities.
    pub all: Vec<Estimate>,
    pub flat_directions: usize,
    /// As [`Objective::without_intervals`].
    pub without_intervals: Option<&'static str>,
}

impl Estimates {
    pub(super) fn at(
        objective: &mut Objective,
        best: &Optimum,
        derived: &Formulas,
        method: Method,
        cancel: &Cancel,
    ) -> Result<Self> {
        let problem = objective.problem;
        let x = problem.position(&best.values);
        // Away from an optimum the information says nothing about the estimates' errors.
        let is_optimum = method != Method::None;

        let without_intervals = if is_optimum { objective.without_intervals(&best.values)? } else { None };
        let information = is_optimum.then(|| Information::from_objective(objective, &x).ok()).flatten();
        cancel.check()?;
        let uncertainty = |gradient: &[f64]| match &information {
            Some(information) if without_intervals.is_some() => (f64::NAN, information.is_flat(gradient)),
            Some(information) => (information.stderr(gradient), information.is_flat(gradient)),
            None => (f64::NAN, false),
        };
        let (mut all, mut gradient) = (Vec::new(), vec![0.0; x.len()]);
        for (parameter, &value) in problem.parameters.iter().zip(&best.values) {
            let (name, log) = (parameter.name.clone(), parameter.log);
            all.push(Estimate {
                name,
                role: Role::Fixed,
                value,
                stderr: f64::NAN,
                log,
                at_bound: false,
                is_flat: false,
            });
        }
        for (i, (&index, coordinate)) in problem.free.iter().zip(&problem.coordinates).enumerate() {
            let estimate = &mut all[index];
            gradient.fill(0.0);
            gradient[i] = if coordinate.log { estimate.value } else { 1.0 };
            (estimate.stderr, estimate.is_flat) = uncertainty(&gradient);
            (estimate.role, estimate.at_bound) = (Role::Estimated, coordinate.is_bound(x[i]));
        }
        for quantity in derived.quantities(problem)? {
            let value = quantity.value(problem, &x, Some(&mut gradient), cancel);
            let (stderr, is_flat) = uncertainty(&gradient);
            let (name, log) = (quantity.name, quantity.log);
            all.push(Estimate { name, role: Role::Derived, value, stderr, log, at_bound: false, is_flat });
        }
        let flat_directions = information.map_or(0, |information| information.flat.len());
        Ok(Estimates { all, flat_directions, without_intervals })
    }

    /// In the order of the free parameters.
    pub fn free(&self) -> impl Iterator<Item = &Estimate> {
        self.all.iter().filter(|estimate| estimate.role == Role::Estimated)
    }
}
