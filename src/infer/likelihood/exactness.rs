//! Fits that leave no noise to estimate.

use super::Problem;
use crate::solve::{Failure, Simulator};

/// A spread this far below both its value and the other rows' residuals has collapsed.
const COLLAPSED: f64 = 1e-7;

pub const SPIKE: &str =
    "the fit is perfect at some rows and their estimated noise shrinks to nothing, so the likelihood has no maximum";

/// Why the data cannot say how uncertain the estimates at `values` are, if they cannot.
pub fn without_intervals(
    problem: &Problem,
    simulator: &mut Simulator,
    values: &[f64],
) -> Result<Option<&'static str>, Failure> {
    match problem.residual_degrees() {
        None => return Ok(None),
        Some(0) => {
            return Ok(Some("there are no more observations than parameters, so none is left to estimate the noise"));
        }
        Some(_) => {}
    }
    // A solver is mostly far better than a loose tolerance, so that does not make real noise count as none.
    let rounding = (10.0 * simulator.precision()).min(1e-6);
    let mut misfits = vec![Misfit { squares: 0.0, size: 0.0, least_spread: f64::INFINITY }; problem.rows.len()];
    simulator.run(values, false, &mut |block| {
        let (family, misfit) = (problem.study.model.observations[block.readout].family, &mut misfits[block.readout]);
        if !family.has_scale() {
            return;
        }
        let observed = &problem.observed[block.readout].columns[0];
        for ((&row, &centre), &spread) in block.rows.iter().zip(block.values(0)).zip(block.values(1)) {
            let y = observed[row];
            misfit.squares += (y - centre).powi(2);
            misfit.size += y * y;
            let spread = if family.is_logarithmic() { spread * y } else { spread };
            if spread <= rounding.max(COLLAPSED) * y.abs() || (y == 0.0 && centre == 0.0) {
                misfit.least_spread = misfit.least_spread.min(spread);
            }
        }
    })?;
    let judge = |(observation, misfit): (usize, &Misfit)| {
        let negligible = rounding * rounding * misfit.size + 1e-150;
        let why = if misfit.squares <= negligible {
            "the fit is perfect, so the estimated noise is only rounding error"
        } else if misfit.least_spread.powi(2) <= negligible.max(COLLAPSED * COLLAPSED * misfit.squares) {
            SPIKE
        } else {
            return None;
        };
        let has_scale = problem.study.model.observations[observation].family.has_scale();
        (has_scale && !problem.rows[observation].is_empty() && problem.estimates_spread(observation)).then_some(why)
    };
    Ok(misfits.iter().enumerate().find_map(judge))
}

/// Of one observation's rows.
#[derive(Clone)]
struct Misfit {
    squares: f64,
    /// The sum of the squared values.
    size: f64,
    /// Among the rows that are fitted exactly.
    least_spread: f64,
}
