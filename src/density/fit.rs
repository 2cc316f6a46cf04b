//! A joint distribution from a sample.

use std::sync::Arc;

use nalgebra::DMatrix;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::centre::{quantile, sorted};
use super::elliptical::Elliptical;
use super::ranks::{doubled_ranks, kendall_of_ranks};
use super::student::normal_score;
use super::{Archimedean, Copula, Family, Joint, Marginal};
use crate::work::{Diagnostic, Error, Result, Work, count, listed, significant};

const MOST_VARIABLES: usize = 100;

#[derive(Debug, Clone)]
pub struct Variable {
    pub name: String,
    /// Finite, and positive if `log`.
    pub values: Vec<f64>,
    /// Smooth its marginal on a log scale.
    pub log: bool,
}

/// The most likely copula of one family.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Candidate {
    pub family: Family,
    pub copula: Copula,
    /// Of the ranks.
    pub loglik: f64,
    pub aic: f64,
}

#[derive(Debug, Clone)]
pub struct Fitted {
    pub joint: Joint,
    /// The best first, which is the joint's.
    pub candidates: Vec<Candidate>,
    /// The sample's tau-b for each pair.
    pub kendall: Vec<Vec<f64>>,
}

pub fn fewest_rows(variables: usize) -> usize {
    (variables + 2).max(10)
}

/// Kernel marginals, and the copula that maximises the pseudo-likelihood of the ranks (Genest, Ghoudi and Rivest
/// 1995). Without a family, the one with the least AIC.
pub fn fit(variables: &[Variable], family: Option<Family>, work: &Work) -> Result<Fitted> {
    check_shape(variables)?;
    let ranks: Vec<_> = variables.par_iter().map(|variable| doubled_ranks(&variable.values)).collect();
    let marginals = variables.par_iter().map(marginal).collect::<Vec<_>>().into_iter().collect::<Result<_>>()?;
    let kendall = kendall_matrix(variables, &ranks, work)?;
    if variables.len() > 2 {
        check_independent(variables, |value| value).and_then(|()| check_independent(variables, f64::ln))?;
    }

    let tau = kendall[0].get(1).copied().unwrap_or(0.0);
    let suits = |family: Family| match (family, variables.len()) {
        (Family::Gaussian, _) | (Family::T, 2..) | (Family::Frank, 2) => Ok(family),
        (Family::Clayton | Family::Gumbel, 2) if tau > 0.0 => Ok(family),
        (_, 2) => Err(format!("has positive dependence only, and Kendall's tau is {}", significant(tau, 2))),
        (Family::T, _) => Err("needs at least two columns".to_owned()),
        (_, columns) => Err(format!("is for a pair of columns, not {columns}")),
    };
    let families = match family {
        Some(family) => vec![suits(family).map_err(|why| {
            Diagnostic::new(format!("the {} copula {why}", family.name()))
                .hint("leave `family` out, and the best that suits is chosen")
        })?],
        None => Family::ALL.into_iter().flat_map(suits).collect(),
    };
    let rows = ranks[0].len();
    let shares: Vec<Vec<f64>> =
        ranks.iter().map(|ranks| ranks.iter().map(|&rank| f64::from(rank) / (2 * rows + 2) as f64).collect()).collect();
    let mut candidates = work.round("families", families.len(), |index, work| {
        let candidate = fit_family(families[index], &shares, tau, work);
        work.cancel.check()?;
        candidate.ok_or_else(|| collinear(variables))
    })?;
    candidates.sort_by(|one, other| one.aic.total_cmp(&other.aic));
    let names = variables.iter().map(|variable| variable.name.clone()).collect();
    Ok(Fitted { joint: Joint { names, marginals, copula: candidates[0].copula.clone() }, candidates, kendall })
}

fn check_shape(variables: &[Variable]) -> Result<()> {
    if !(1..=MOST_VARIABLES).contains(&variables.len()) {
        return Err(Error::new(format!("a copula joins 1 to {MOST_VARIABLES} columns, not {}", variables.len())));
    }
    let (rows, needed) = (variables[0].values.len(), fewest_rows(variables.len()));
    if rows < needed {
        let columns = count(variables.len(), "column");
        return Err(Error::new(format!(
            "too few rows: a copula of {columns} needs at least {needed} to fit, and has {rows}"
        )));
    }
    Ok(())
}

fn marginal(Variable { name, values, log }: &Variable) -> Result<Arc<Marginal>> {
    // Differences in the last digits are rounding, not spread.
    if values.iter().all(|value| (value - values[0]).abs() <= 1e-13 * values[0].abs()) {
        let constant = Diagnostic::new(format!(
            "column `{name}` is constant at {}, so it has no distribution",
            significant(values[0], 6)
        ));
        return Err(constant.hint("leave it out of `of`").into());
    }
    Marginal::fit(values, *log).map(Arc::new).ok_or_else(|| {
        let wide = Diagnostic::new(format!("column `{name}` spans too many orders of magnitude to smooth"));
        wide.hint("add it to `log`, or drop the outlying rows with `where`").into()
    })
}

fn kendall_matrix(variables: &[Variable], ranks: &[Vec<u32>], work: &Work) -> Result<Vec<Vec<f64>>> {
    let pairs: Vec<_> = (0..ranks.len()).flat_map(|i| (0..i).map(move |j| (j, i))).collect();
    let tau = |&(i, j): &(usize, usize)| work.cancel.check().map(|()| kendall_of_ranks(&ranks[i], &ranks[j]));
    let taus = pairs.par_iter().map(tau).collect::<Result<Vec<_>>>()?;
    let mut matrix = vec![vec![1.0; ranks.len()]; ranks.len()];
    for (&(i, j), tau) in pairs.iter().zip(taus) {
        if tau.abs() > 1.0 - 1e-14 {
            let (one, other) = (&variables[i].name, &variables[j].name);
            let fault = format!(
                "`{one}` and `{other}` are perfectly dependent: each fixes the other, so they have no joint density"
            );
            return Err(Diagnostic::new(fault).hint("leave one of them out of `of`").into());
        }
        (matrix[i][j], matrix[j][i]) = (tau, tau);
    }
    Ok(matrix)
}

/// Ranks do not show that one column is a sum of others, or on a log scale a product.
fn check_independent(variables: &[Variable], scale: fn(f64) -> f64) -> Result<()> {
    let rows = variables[0].values.len();
    let mut design = DMatrix::from_element(rows, variables.len() + 1, 1.0);
    for (mut column, variable) in design.column_iter_mut().skip(1).zip(variables) {
        let ordered = sorted(variable.values.iter().step_by(rows.div_ceil(1000)).map(|&value| scale(value)));
        let (middle, spread) = (quantile(&ordered, 0.5), quantile(&ordered, 0.9) - quantile(&ordered, 0.1));
        column.iter_mut().zip(&variable.values).for_each(|(entry, &value)| *entry = (scale(value) - middle) / spread);
    }
    // Rows of one length, or a far outlier would make any columns look alike.
    design.row_iter_mut().for_each(|mut row| row /= row.norm());
    let products = design.tr_mul(&design) / rows as f64;
    let is_regular = |size: usize| {
        let root = products.view((0, 0), (size, size)).clone_owned().cholesky();
        root.is_some_and(|root| root.l_dirty()[(size - 1, size - 1)] > 1e-6)
    };
    match (3..=variables.len()).find(|&used| !is_regular(used + 1)) {
        Some(used) if products.sum().is_finite() => Err(collinear(&variables[..used])),
        _ => Ok(()),
    }
}

fn fit_family(family: Family, shares: &[Vec<f64>], tau: f64, work: &Work) -> Option<Candidate> {
    let pair = |of_strength: &dyn Fn(f64) -> Archimedean| {
        let (copula, loglik) = Archimedean::fit(of_strength, &shares[0], &shares[1], &work.cancel);
        (Copula::Pair(copula), loglik, 1)
    };
    let (copula, loglik, parameters) = match family {
        Family::Clayton => pair(&Archimedean::Clayton),
        Family::Gumbel => pair(&|strength| Archimedean::Gumbel(1.0 + strength)),
        Family::Frank => pair(&|strength| Archimedean::Frank(strength.copysign(tau))),
        Family::Gaussian | Family::T => {
            let (d, is_t) = (shares.len(), family == Family::T);
            let scores: Vec<_> = (0..shares[0].len())
                .flat_map(|row| shares.iter().map(move |column| normal_score(column[row])))
                .collect();
            let (copula, loglik) = Elliptical::fit(&scores, d, is_t, &work.cancel)?;
            (Copula::Elliptical(copula), loglik, d * (d - 1) / 2 + usize::from(is_t))
        }
    };
    Some(Candidate { family, copula, loglik, aic: 2.0 * (parameters as f64 - loglik) })
}

fn collinear(variables: &[Variable]) -> Error {
    let names = listed(variables.iter().map(|variable| &variable.name));
    let fault = format!("{names} are perfectly dependent: one follows from the others, so they have no joint density");
    Diagnostic::new(fault).hint("leave one of them out of `of`, or add rows").into()
}
