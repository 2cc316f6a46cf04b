//! A joint distribution from a sample.

use std::sync::Arc;

use nalgebra::DMatrix;
use rayon::prelude::*;

use super::atoms::atoms;
use super::checks::{check_columns, check_independent, collinear, kendall_matrix};
use super::copula::{Copula, Family, correlation_at_tau, pseudo_observations};
use super::counts::{Count, jitter};
use super::distribution::{Dependence, Distribution, Latent};
use super::folds::{self, Fold, Split, gains};
use super::joint::Joint;
use super::marginal::Marginal;
use super::selection::{Selected, select};
use super::significance::vuong;
use super::variable::Variable;
use crate::numeric::{doubled_ranks, ordered};
use crate::work::{Diagnostic, Result, Work, significant};

/// How well the best of one family fits.
#[derive(Debug, Clone)]
pub struct Candidate {
    pub family: Family,
    /// Of the dependence alone: for a parametric family, of the ranks.
    pub loglik: f64,
    pub aic: f64,
}

/// The best mixture, whether or not it was chosen.
#[derive(Debug, Clone)]
pub struct MixtureFit {
    pub components: usize,
    pub latent: Latent,
    /// It is the joint's distribution.
    pub is_chosen: bool,
    /// Its log-likelihood at unseen rows, less that of the parametric copula: the lesser of that in all and that in
    /// the dependence alone.
    pub gain: Option<f64>,
    pub(super) distribution: Distribution,
}

#[derive(Debug, Clone)]
pub struct Fitted {
    pub joint: Joint,
    /// The joint's first, and then by AIC.
    pub candidates: Vec<Candidate>,
    pub mixture: Option<MixtureFit>,
    /// The sample's tau-b for each pair.
    pub kendall: Vec<Vec<f64>>,
}

impl Fitted {
    /// For a family that has none, that of the Gaussian copula with the same Kendall's tau.
    pub fn correlation(&self) -> DMatrix<f64> {
        let d = self.kendall.len();
        match &self.joint.distribution.dependence {
            Dependence::Copula(copula) => copula.correlation(),
            Dependence::Mixture(_, mixture) => match &mixture.components[..] {
                [(_, only)] => only.correlation(),
                _ => DMatrix::from_fn(d, d, |i, j| correlation_at_tau(self.kendall[i][j])),
            },
        }
    }
}

/// The parametric copula with the least AIC.
struct Parametric {
    distribution: Distribution,
    /// For each split, unless its rows are perfectly dependent.
    folds: Vec<Option<Fold>>,
    /// By AIC.
    candidates: Vec<Candidate>,
}

/// [`Family::Auto`] takes the parametric copula with the least AIC, unless a mixture predicts unseen rows clearly better.
///
/// `held_out` has a column for each variable, or none. Those rows are not fitted. They help to set the levels of
/// regions, and can reject a copula in favour of the mixture.
pub fn fit(variables: &[Variable], held_out: &[Vec<f64>], family: Family, work: &Work) -> Result<Fitted> {
    check_columns(variables)?;
    let rank = |variables: &[Variable]| variables.par_iter().map(|own| doubled_ranks(&own.values)).collect::<Vec<_>>();
    let mut ranks = rank(variables);
    let kendall = kendall_matrix(variables, &ranks, work)?;
    if variables.len() > 2 {
        check_independent(variables, |value| value).and_then(|()| check_independent(variables, f64::ln))?;
    }
    let count = |(index, variable): (usize, &Variable)| Count::of(variable, held_out.get(index).map_or(&[], |own| own));
    let counts = Vec::from_iter(variables.iter().enumerate().map(count));
    let (mut variables, mut held_out) = (variables.to_vec(), held_out.to_vec());
    let tied = Vec::from_iter((0..counts.len()).filter(|&index| counts[index].is_some()));
    if !tied.is_empty() {
        jitter(&mut variables, &mut held_out, &tied, work)?;
        ranks = rank(&variables);
    }
    let (variables, held_out) = (&variables[..], &held_out[..]);

    let marginals: Vec<_> = variables.par_iter().zip(&counts).map(marginal).collect();
    let marginals = marginals.into_iter().collect::<Result<Vec<_>>>()?;
    let tau = kendall[0].get(1).copied().unwrap_or(0.0);
    let families = families(family, variables.len(), tau)?;
    let splits = folds::splits(variables, &marginals, work.seed);
    let parametric = parametric(&families, &ranks, tau, &marginals, &splits, work)?;
    // Under a stated family, the mixture is the rival in the validation.
    let has_rival = variables.len() > 1 && (family == Family::Auto || !held_out.is_empty());
    let selected = (has_rival || families.is_empty()).then(|| select(variables, &marginals, &splits, work)).flatten();
    work.cancel.check()?;
    if parametric.is_none() && !families.is_empty() {
        return Err(collinear(variables));
    }

    let mixture = selected.as_ref().map(|selected| {
        let gain = parametric.as_ref().map(|parametric| gain(&selected.folds, &parametric.folds));
        // The validation would reject such a copula in favour of this mixture.
        let is_outdone = |copula: &Parametric| {
            selected.components > 1
                && !held_out.is_empty()
                && vuong(&selected.distribution, &copula.distribution, &folds::first_rows(held_out)).fails(1)
        };
        let is_better = |gain: f64| gain > clear_gain(ranks[0].len()) || parametric.as_ref().is_some_and(is_outdone);
        let is_chosen = gain.is_none_or(|gain| family == Family::Auto && is_better(gain));
        let Selected { components, latent, .. } = *selected;
        MixtureFit { components, latent, is_chosen, gain, distribution: selected.distribution.clone() }
    });
    let mut candidates = parametric.as_ref().map_or_else(Vec::new, |parametric| parametric.candidates.clone());
    if let Some(mixture) = mixture.as_ref().filter(|mixture| mixture.is_chosen || family == Family::Auto) {
        add_candidate(mixture, variables, &mut candidates);
    }
    let (distribution, mut folds) = match (selected, parametric) {
        (Some(selected), _) if mixture.as_ref().is_some_and(|mixture| mixture.is_chosen) => {
            (selected.distribution, selected.folds)
        }
        (_, Some(parametric)) => (parametric.distribution, parametric.folds.into_iter().flatten().collect()),
        _ => return Err(collinear(variables)),
    };
    if !held_out.is_empty() {
        folds.push(Fold { distribution: distribution.clone(), unseen: folds::first_rows(held_out) });
    }
    let names = variables.iter().map(|variable| variable.name.clone()).collect();
    let mut joint = Joint::new(names, distribution, ranks[0].len(), folds);
    joint.counts = counts;
    for (index, variable) in variables.iter().enumerate() {
        joint.atoms[index] = atoms(&variable.values, &|share| joint.quantile(index, share));
    }
    Ok(Fitted { joint, candidates, mixture, kendall })
}

fn marginal((variable, count): (&Variable, &Option<Count>)) -> Result<Arc<Marginal>> {
    let Variable { name, values, log, bounds } = variable;
    let Some(marginal) = Marginal::fit(values, *log, *bounds) else {
        let wide = Diagnostic::new(format!("column `{name}` spans too many orders of magnitude to smooth"));
        return Err(wide.hint("add it to `log`, or drop the outlying rows with `where`").into());
    };
    Ok(Arc::new(count.map(|count| marginal.with_bandwidth_times(count.narrowing, values)).unwrap_or(marginal)))
}

/// The parametric families to try.
fn families(wanted: Family, columns: usize, tau: f64) -> Result<Vec<Family>> {
    let suits = |family: Family| match (family, columns) {
        (Family::Gaussian, _) | (Family::T, 2..) | (Family::Frank, 2) => Ok(family),
        (Family::Clayton | Family::Gumbel, 2) if tau > 0.0 => Ok(family),
        (_, 2) => Err(format!("has positive dependence only, and Kendall's tau is {}", significant(tau, 2))),
        (Family::T, _) => Err("needs at least two columns".to_owned()),
        (_, columns) => Err(format!("is for a pair of columns, not {columns}")),
    };
    match wanted {
        Family::Auto => Ok(Family::PARAMETRIC.into_iter().flat_map(suits).collect()),
        Family::Mixture => Ok(Vec::new()),
        family => suits(family).map(|family| vec![family]).map_err(|why| {
            let fault = Diagnostic::new(format!("the {} copula {why}", family.name()));
            fault.hint("leave `family` out, and the best that suits is chosen").into()
        }),
    }
}

/// `None` without families, or if the ranks are perfectly dependent.
fn parametric(
    families: &[Family],
    ranks: &[Vec<u32>],
    tau: f64,
    marginals: &[Arc<Marginal>],
    splits: &[Split],
    work: &Work,
) -> Result<Option<Parametric>> {
    let shares: Vec<_> = ranks.iter().map(|ranks| pseudo_observations(ranks)).collect();
    let fits = work.round("families", families.len(), |index, work| {
        let fit = Copula::fit(families[index], &shares, tau, &work.cancel);
        work.cancel.check().map(|()| fit)
    })?;
    let candidate = |(&family, fit): (&Family, Option<(Copula, f64)>)| {
        let parameters = ranks.len() * (ranks.len() - 1) / 2 + usize::from(family == Family::T);
        fit.map(|(copula, loglik)| (Candidate::new(family, loglik, parameters), copula))
    };
    let mut fits: Vec<_> = families.iter().zip(fits).map(candidate).collect::<Option<_>>().unwrap_or_default();
    fits.sort_by_cached_key(|fit| ordered(fit.0.aic));
    let (candidates, copulas): (Vec<_>, Vec<_>) = fits.into_iter().unzip();
    Ok(copulas.into_iter().next().map(|copula| {
        let refit = |split: &Split| copula.refit(candidates[0].family, &split.training, &work.cancel);
        let folds = splits.par_iter().map(|split| Some(split.fold(Dependence::Copula(refit(split)?)))).collect();
        let distribution = Distribution { marginals: marginals.to_vec(), dependence: Dependence::Copula(copula) };
        Parametric { distribution, folds, candidates }
    }))
}

impl Candidate {
    fn new(family: Family, loglik: f64, parameters: usize) -> Candidate {
        Candidate { family, loglik, aic: 2.0 * (parameters as f64 - loglik) }
    }
}

/// A mixture has smoother marginals than kernels give, which is no reason to give up a copula that suits.
fn gain(mixture: &[Fold], parametric: &[Option<Fold>]) -> f64 {
    let pairs = mixture.iter().zip(parametric).filter_map(|(rival, other)| Some((rival, other.as_ref()?)));
    let rows = pairs
        .flat_map(|(rival, other)| rival.unseen.iter().map(|row| gains(&rival.distribution, &other.distribution, row)));
    let [all, dependence] = rows.fold([0.0; 2], |sums, gains| [sums[0] + gains[0], sums[1] + gains[1]]);
    all.min(dependence)
}

/// The log-likelihoods of two fits that both suit differ at each row with a standard deviation of about a quarter, so
/// this is a little over two standard errors of their sum.
fn clear_gain(rows: usize) -> f64 {
    2.0 + 0.5 * (rows.min(folds::MOST_ROWS) as f64).sqrt()
}

/// Adds the mixture to the candidates, and puts the chosen one first.
fn add_candidate(mixture: &MixtureFit, variables: &[Variable], candidates: &mut Vec<Candidate>) {
    let point = |row: usize| variables.iter().map(|variable| variable.values[row]).collect::<Vec<_>>();
    let loglik = (0..variables[0].values.len()).map(|row| mixture.distribution.log_copula_density(&point(row))).sum();
    let d = variables.len();
    // A weight, a mean and a covariance each, less the total weight and the marginals' means and spreads.
    let parameters = mixture.components * (d + 1) * (d + 2) / 2 - 1 - 2 * d;
    let chosen = match candidates.first() {
        Some(best) if !mixture.is_chosen => best.family,
        // One normal distribution has the Gaussian copula.
        Some(_) if mixture.components == 1 => Family::Gaussian,
        _ => Family::Mixture,
    };
    candidates.push(Candidate::new(Family::Mixture, loglik, parameters));
    candidates.sort_by(|a, b| (a.family != chosen).cmp(&(b.family != chosen)).then(a.aic.total_cmp(&b.aic)));
}
