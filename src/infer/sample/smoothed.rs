//! The parametric bootstrap as a smooth joint distribution.

use super::bootstrap::bootstrap;
use super::measure::measure;
use crate::density::{self, Family, Joint, UNBOUNDED, Variable};
use crate::infer::fit::{Fit, Uncertainty};
use crate::infer::likelihood::Quantity;
use crate::work::{Error, Result, Work};

const REFITS: usize = 4000;
/// Where a refit needs a numerical solver or an integral over random effects.
const COSTLY_REFITS: usize = 1000;

/// Marginals and a copula, fitted to some quantities' values in the refits.
pub struct SmoothedBootstrap {
    pub joint: Joint,
    pub refits: usize,
    /// Those that did not converge.
    pub failed: usize,
}

impl SmoothedBootstrap {
    pub fn of(fit: &Fit, uncertainty: &Uncertainty, quantities: &[Quantity], work: &Work) -> Result<SmoothedBootstrap> {
        let problem = &fit.problem;
        let is_costly = problem.study.binding.plan().is_exact() == Some(false) || problem.is_population();
        let refits = if is_costly { COSTLY_REFITS } else { REFITS };
        let optima = bootstrap(fit, uncertainty, refits, &work.part(0))?;
        let points = Vec::from_iter(optima.iter().map(|optimum| problem.position(&optimum.values)));
        let mut variables = Vec::new();
        for (quantity, values) in quantities.iter().zip(measure(problem, quantities, &points, &work.part(1))?.0) {
            let name = quantity.name.clone();
            if !values.iter().all(|value| value.is_finite()) {
                return Err(Error::new(format!("`{name}` is undefined in some refits, so it has no distribution")));
            }
            let parameter = quantity.coordinate().map(|i| problem.parameter(i));
            let bounds = parameter.map_or(UNBOUNDED, |own| [own.lower, own.upper]);
            let log = quantity.log && values.iter().all(|&value| value > 0.0);
            variables.push(Variable { name, log, bounds, values });
        }
        let failed = refits - optima.iter().filter(|optimum| optimum.converged).count();
        Ok(SmoothedBootstrap {
            joint: density::fit(&variables, &[], Family::Auto, &work.part(2))?.joint,
            refits,
            failed,
        })
    }
}
