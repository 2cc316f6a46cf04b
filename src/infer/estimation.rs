//! Fits every group of a study, and notes what casts doubt on each fit.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::fit::{Designs, Estimate, Found, Search, Variation};
use super::groups::{Fits, GroupFit, unless_cancelled};
use super::likelihood::{Degenerate, Study};
use crate::optimise::Coordinate;
use crate::work::{Result, Work};

pub struct Estimation {
    pub fits: Fits,
    /// For each group; the error of one that failed.
    pub diagnoses: Vec<Result<Diagnosis>>,
}

/// How one group's fit came about, and how far it can be trusted.
#[derive(Serialize, Deserialize)]
pub struct Diagnosis {
    pub found: Found,
    /// Rows that lack a value.
    pub left_out: Vec<usize>,
    pub flat_directions: usize,
    /// Why there are no standard errors.
    pub without_intervals: Option<Degenerate>,
    /// Between the free parameters, row by row; empty under `by`, and for very many.
    pub correlations: Vec<Vec<f64>>,
    /// Parameters whose best value may lie at zero or infinity.
    pub adrift: Vec<String>,
    /// Estimates whose errors were taken away, since part of what moves them is held.
    pub withheld: Vec<String>,
    /// If the model has random effects.
    pub variation: Option<Variation>,
}

/// Another optimum that the data do not rule out.
pub struct Rival {
    pub deviance: f64,
    /// Of the parameters that lie more than two standard errors from their estimates.
    pub values: Vec<(String, f64)>,
}

impl Estimation {
    /// An error only if no group can be fitted.
    pub fn new(study: Arc<Study>, search: Search, work: &Work) -> Result<Estimation> {
        let (rows, derived) = (study.groups()?, study.derived()?);
        let designs = Designs::new(&study, &rows, work);
        let fit = |group: usize, work: &Work| {
            let problem = study.problem(&rows[group].rows)?;
            let (found, estimates, variation) =
                search.estimate(&problem, &derived, &|| designs.candidates(group), work)?;
            let (n, k, reference) = (problem.n, estimates.rank, estimates.reference);
            let (optima, noises, digest) = (found.optima.clone(), problem.noises(), problem.digest());
            let fit = GroupFit { optima, estimates: estimates.all, n, k, noises, reference, digest };
            let adrift = fit.free().zip(&problem.coordinates).filter(|(estimate, axis)| is_adrift(estimate, axis));
            let diagnosis = Diagnosis {
                adrift: adrift.map(|(estimate, _)| estimate.name.clone()).collect(),
                found,
                left_out: problem.left_out,
                flat_directions: estimates.flat_directions,
                without_intervals: estimates.without_intervals,
                correlations: estimates.correlations,
                withheld: Vec::new(),
                variation,
            };
            Ok((fit, diagnosis))
        };
        // Every group draws its starts as it would alone.
        let outcomes = match study.by.is_empty() {
            true => vec![fit(0, work)],
            false => work.round("groups", rows.len(), |k, task| unless_cancelled(fit(k, &task.seeded(work.seed))))?,
        };
        let split = |outcome: Result<(GroupFit, Diagnosis)>| match outcome {
            Ok((fit, diagnosis)) => (fit, Ok(diagnosis)),
            Err(error) => (GroupFit::default(), Err(error)),
        };
        let (groups, diagnoses): (Vec<_>, Vec<_>) = outcomes.into_iter().map(split).unzip();
        match &diagnoses[0] {
            Err(error) if diagnoses.iter().all(Result::is_err) => Err(error.clone()),
            _ => Ok(Estimation { fits: Fits { study, rows, groups, held: None, flat: None }, diagnoses }),
        }
    }
}

/// Whether the standard error dwarfs an estimate, and its start value too where it may be near zero by chance.
fn is_adrift(estimate: &Estimate, coordinate: &Coordinate) -> bool {
    let typical = if coordinate.typical.is_finite() { coordinate.typical } else { 1.0 };
    let usual = if estimate.log { 10.0 * estimate.value } else { 1e3 * estimate.value.abs().max(typical) };
    estimate.stderr > usual && !estimate.at_bound
}

impl Rival {
    /// The best one inside the 95% threshold that differs in something which the data determine.
    pub fn of(group: &GroupFit) -> Option<Rival> {
        let mut all = (1..group.optima.len()).map(|optimum| Rival::at(group, optimum));
        all.find(|rival| !rival.values.is_empty() && rival.deviance < group.reference.quantile(0.95, 1))
    }

    /// The group's optimum with that index.
    pub fn at(group: &GroupFit, optimum: usize) -> Rival {
        let (best, other) = (&group.optima[0], &group.optima[optimum]);
        let pairs = group.estimates.iter().zip(&other.values);
        let differing = pairs.filter(|(estimate, value)| (*value - estimate.value).abs() > 2.0 * estimate.stderr);
        let values = differing.map(|(estimate, &value)| (estimate.name.clone(), value)).collect();
        Rival { deviance: 2.0 * (other.cost - best.cost), values }
    }
}
