//! Parameter vectors that the data support, as positions on the scale of the search.

mod region;
mod uniform;

pub use region::{Probe, Region};
pub use uniform::{Uniform, uniform};

use super::fit::{Fit, Optimum, polish};
use super::likelihood::{Problem, Quantity};
use super::search::Landscape;
use crate::work::{Result, Work};

/// Draws in one task.
const BATCH: usize = 25;
/// Of the fit's optima, how many each refit starts from.
const STARTS: usize = 3;
/// An optimum whose deviance is above this will hardly win on simulated data.
const CONTENDER: f64 = 15.0;

/// The estimates from `n` data sets simulated at the fit's own (Efron 1979), less those that could not be fitted.
pub fn bootstrap(fit: &Fit, n: usize, work: &Work) -> Result<Vec<Optimum>> {
    let (problem, best) = (&fit.problem, fit.best());
    let contenders = fit.optima.iter().filter(|optimum| 2.0 * (optimum.cost - best.cost) < CONTENDER).take(STARTS);
    let starts: Vec<Vec<f64>> = contenders.map(|optimum| problem.position(&optimum.values)).collect();
    let batches = work.round("batches of refits", n.div_ceil(BATCH), |batch, work| {
        let mut random = work.seed.random();
        let refit = |_| {
            let simulated = problem.simulated(&best.values, &mut random, &work.cancel)?;
            let optima = starts.iter().filter_map(|start| polish(&simulated, start, &work.cancel).ok());
            // Where the data cannot choose between two optima, the refit stays with the estimate's.
            let found = optima.reduce(|kept, other| if other.cost < kept.cost - 1e-6 { other } else { kept });
            work.cancel.check()?;
            Ok(found)
        };
        (batch * BATCH..n.min((batch + 1) * BATCH)).map(refit).collect::<Result<Vec<_>>>()
    })?;
    Ok(batches.into_iter().flatten().flatten().collect())
}

/// Each quantity's value at every point, and the log-likelihood of the problem's own data there.
pub fn measure(
    problem: &Problem,
    quantities: &[Quantity],
    points: &[Vec<f64>],
    work: &Work,
) -> Result<(Vec<Vec<f64>>, Vec<f64>)> {
    let batches: Vec<_> = points.chunks(4 * BATCH).collect();
    let rows = work.round("batches of draws", batches.len(), |batch, work| {
        let mut objective = problem.objective(&work.cancel);
        objective.drop_prior();
        (0..problem.free.len()).for_each(|i| objective.release(i));
        let row = |x: &Vec<f64>| {
            let values: Vec<f64> =
                quantities.iter().map(|quantity| quantity.value(problem, x, None, &work.cancel)).collect();
            work.cancel.check().map(|()| (values, -objective.cost(&mut x.clone())))
        };
        batches[batch].iter().map(row).collect::<Result<Vec<_>>>()
    })?;
    let rows = || rows.iter().flatten();
    Ok((
        (0..quantities.len()).map(|k| rows().map(|row| row.0[k]).collect()).collect(),
        rows().map(|row| row.1).collect(),
    ))
}
