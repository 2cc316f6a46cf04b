//! A fitted distribution of named variables.

use std::sync::Arc;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::atoms::Atom;
use super::calibration::Calibration;
use super::copula::Copula;
use super::counts::Count;
use super::distribution::{Dependence, Distribution};
use super::folds::Fold;
use super::marginal::Marginal;
use crate::numeric::bisect;
use crate::work::{Diagnostic, Error, Random, Result, Work, listed, significant};

/// Further out than this the marginal is all kernel tail, and the data say nothing about the other variables.
const RAREST_GIVEN: f64 = 1e-9;

/// A distribution of named variables, with the cross-validation that says how far it can be trusted.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Joint {
    names: Vec<String>,
    pub(super) distribution: Distribution,
    /// For each variable that is one. The distribution is of the continuous variables that round to them.
    pub(super) counts: Vec<Option<Count>>,
    /// For each variable.
    pub(super) atoms: Vec<Vec<Atom>>,
    /// How many were fitted.
    pub(super) rows: usize,
    folds: Arc<Vec<Fold>>,
    /// Of the folds' variables, those that are this distribution's, and those that it is conditioned on.
    kept: Vec<usize>,
    given: Vec<usize>,
}

impl Joint {
    pub(super) fn new(names: Vec<String>, distribution: Distribution, rows: usize, folds: Vec<Fold>) -> Joint {
        let (counts, atoms, kept) =
            (vec![None; names.len()], vec![Vec::new(); names.len()], (0..names.len()).collect());
        Joint { names, distribution, counts, atoms, rows, folds: Arc::new(folds), kept, given: Vec::new() }
    }

    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// The kernel estimate of a variable's distribution when nothing is given. A mixture's own marginal differs a little.
    pub fn marginal(&self, index: usize) -> &Marginal {
        &self.distribution.marginals[index]
    }

    /// The distribution function of a variable, when nothing is given.
    pub fn share(&self, index: usize, value: f64) -> f64 {
        self.distribution.margin_cdf(index, value)
    }

    /// The density of a variable alone, when nothing is given.
    pub fn margin_log_density(&self, index: usize, value: f64) -> f64 {
        self.distribution.margin_log_density(index, value)
    }

    /// The inverse of [`Joint::share`].
    pub fn quantile(&self, index: usize, share: f64) -> f64 {
        let marginal = self.marginal(index);
        let [low, high] = [RAREST_GIVEN, 1.0 - RAREST_GIVEN].map(|u| marginal.scale.position(marginal.quantile(u)));
        let is_below = |position: f64| self.share(index, marginal.scale.value(position)) < share;
        marginal.scale.value(bisect(low, high, 50, is_below)[0])
    }

    pub fn is_log(&self, index: usize) -> bool {
        self.marginal(index).scale.log
    }

    pub fn is_count(&self, index: usize) -> bool {
        self.counts[index].is_some()
    }

    fn atom(&self, index: usize, value: f64) -> Option<&Atom> {
        self.atoms[index].iter().find(|atom| (atom.stretch[0]..=atom.stretch[1]).contains(&value))
    }

    /// The whole number or the shared value that a value of the smooth distribution stands for, or else itself.
    fn observed(&self, index: usize, value: f64) -> f64 {
        match self.counts[index] {
            Some(count) => count.round(value),
            None => self.atom(index, value).map_or(value, |atom| atom.value),
        }
    }

    /// For a whole number or a shared value: its probability over the smooth density there, as a logarithm.
    pub fn log_width(&self, index: usize, value: f64) -> Option<f64> {
        let atom = || self.atom(index, value).map(|atom| atom.stretch);
        let [low, high] = self.counts[index].map(|_| [value - 0.5, value + 0.5]).or_else(atom)?;
        Some((self.share(index, high) - self.share(index, low)).ln() - self.margin_log_density(index, value))
    }

    pub(super) fn observed_point(&self, point: Vec<f64>) -> Vec<f64> {
        point.into_iter().enumerate().map(|(index, value)| self.observed(index, value)).collect()
    }

    /// `None` for a mixture.
    pub fn copula(&self) -> Option<&Copula> {
        match &self.distribution.dependence {
            Dependence::Copula(copula) => Some(copula),
            Dependence::Mixture(..) => None,
        }
    }

    /// In the order of the names.
    pub fn draw(&self, random: &mut Random) -> Vec<f64> {
        self.observed_point(self.distribution.draw(random))
    }

    /// A column of `n` draws for each name.
    pub fn sample(&self, n: usize, work: &Work) -> Result<Vec<Vec<f64>>> {
        let mut columns = self.distribution.draws(n, &[], work)?;
        for (index, column) in columns.iter_mut().enumerate() {
            column.iter_mut().for_each(|value| *value = self.observed(index, *value));
        }
        Ok(columns)
    }

    /// On the variables' own scales.
    pub fn log_density(&self, point: &[f64]) -> f64 {
        self.distribution.log_density(point)
    }

    pub(super) fn calibration(&self, work: &Work) -> Result<Calibration> {
        Calibration::new(&self.folds, &self.kept, &self.given, work)
    }

    /// The distribution of some of the variables, in that order.
    pub fn of(&self, names: &[String]) -> Result<Joint> {
        let kept = names.iter().map(|name| self.index(name)).collect::<Result<Vec<_>>>()?;
        match names.iter().duplicates().next() {
            Some(repeated) => Err(Error::new(format!("`{repeated}` is named twice"))),
            None => self.conditional(&kept, &[]),
        }
    }

    /// The distribution of the other variables, given the values of some.
    pub fn given(&self, values: &[(String, f64)]) -> Result<Joint> {
        let checked = |(name, value): &(String, f64)| {
            let index = self.index(name)?;
            let marginal = self.marginal(index);
            let share = marginal.share_and_log_density(*value).0;
            if share.min(1.0 - share) >= RAREST_GIVEN {
                return Ok((index, *value));
            }
            let [low, high] = [0.001, 0.999].map(|share| significant(marginal.quantile(share), 3));
            let value = significant(*value, 6);
            let far = Diagnostic::new(format!("{name} = {value} lies far outside what the copula was fitted to"));
            Err(far.hint(format!("nearly all of its values are between {low} and {high}")).into())
        };
        let given = values.iter().map(checked).collect::<Result<Vec<_>>>()?;
        let kept: Vec<_> = (0..self.names.len()).filter(|&index| given.iter().all(|pair| pair.0 != index)).collect();
        self.conditional(&kept, &given)
    }

    fn conditional(&self, kept: &[usize], given: &[(usize, f64)]) -> Result<Joint> {
        if kept.is_empty() {
            return Err(Error::new("none of the copula's variables is left to vary"));
        }
        let distribution = self.distribution.conditional(kept, given);
        Ok(Joint {
            names: kept.iter().map(|&index| self.names[index].clone()).collect(),
            distribution: distribution
                .ok_or_else(|| Error::new("the given values leave the other variables no room to vary"))?,
            counts: kept.iter().map(|&index| self.counts[index]).collect(),
            atoms: kept.iter().map(|&index| self.atoms[index].clone()).collect(),
            rows: self.rows,
            folds: self.folds.clone(),
            kept: kept.iter().map(|&index| self.kept[index]).collect(),
            given: self.given.iter().copied().chain(given.iter().map(|pair| self.kept[pair.0])).collect(),
        })
    }

    pub(super) fn index(&self, name: &str) -> Result<usize> {
        self.names.iter().position(|own| own == name).ok_or_else(|| {
            let missing = Diagnostic::new(format!("the copula has no variable `{name}`"));
            let known = self.names.iter().map(String::as_str);
            missing.suggest(name, known).hint(format!("it has {}", listed(&self.names))).into()
        })
    }
}
