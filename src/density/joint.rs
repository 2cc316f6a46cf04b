use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::copula::inside;
use super::{Copula, Marginal};
use crate::work::{Diagnostic, Error, Random, Result, Work, listed, significant};

/// Further out than this the marginal is all kernel tail, and the data say nothing about the other variables.
const RAREST_GIVEN: f64 = 1e-9;

/// A distribution of named variables: their marginals, joined by a copula.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Joint {
    pub(super) names: Vec<String>,
    pub(super) marginals: Vec<Arc<Marginal>>,
    pub(super) copula: Copula,
}

impl Joint {
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// A variable's distribution when nothing is given.
    pub fn marginal(&self, index: usize) -> &Marginal {
        &self.marginals[index]
    }

    pub fn is_log(&self, index: usize) -> bool {
        self.marginals[index].log
    }

    pub fn copula(&self) -> &Copula {
        &self.copula
    }

    /// In the order of the names.
    pub fn draw(&self, random: &mut Random) -> Vec<f64> {
        let shares = self.copula.draw(random);
        shares.into_iter().zip(&self.marginals).map(|(share, marginal)| marginal.quantile(share)).collect()
    }

    /// The draws, and what `measure` makes of each, as columns.
    pub(super) fn measured_draws(
        &self,
        n: usize,
        work: &Work,
        measure: &(dyn Fn(&[f64]) -> Option<f64> + Sync),
    ) -> Result<Vec<Vec<f64>>> {
        const BATCH: usize = 5000;
        let batches = work.round("batches of draws", n.div_ceil(BATCH), |batch, work| {
            let (mut random, mut rows) = (work.seed.random(), Vec::new());
            for _ in 0..BATCH.min(n - batch * BATCH) {
                let point = self.draw(&mut random);
                rows.extend(point.iter().copied().chain(measure(&point)));
            }
            Ok(rows)
        })?;
        let rows = batches.concat();
        let width = rows.len().checked_div(n).unwrap_or(self.names.len());
        Ok((0..width).map(|column| rows.iter().skip(column).step_by(width).copied().collect()).collect())
    }

    /// A column of `n` draws for each name.
    pub fn sample(&self, n: usize, work: &Work) -> Result<Vec<Vec<f64>>> {
        self.measured_draws(n, work, &|_| None)
    }

    /// On the variables' own scales.
    pub fn log_density(&self, point: &[f64]) -> f64 {
        let mut alone = 0.0;
        let share = |(marginal, &value): (&Arc<Marginal>, &f64)| {
            let (share, log_density) = marginal.share_and_log_density(value);
            alone += log_density;
            inside(share)
        };
        let shares: Vec<_> = self.marginals.iter().zip(point).map(share).collect();
        alone + self.copula.log_density(&shares)
    }

    /// The distribution of some of the variables, in that order.
    pub fn of(&self, names: &[String]) -> Result<Joint> {
        let kept = names.iter().map(|name| self.index(name)).collect::<Result<Vec<_>>>()?;
        match (1..kept.len()).find(|&later| kept[..later].contains(&kept[later])) {
            Some(repeated) => Err(Error::new(format!("`{}` is named twice", names[repeated]))),
            None => self.conditional(&kept, &[]),
        }
    }

    /// The distribution of the other variables, given the values of some.
    pub fn given(&self, values: &[(String, f64)]) -> Result<Joint> {
        let share = |(name, value): &(String, f64)| {
            let index = self.index(name)?;
            let marginal = &self.marginals[index];
            let share = marginal.share_and_log_density(*value).0;
            if share.min(1.0 - share) >= RAREST_GIVEN {
                return Ok((index, share));
            }
            let [low, high] = [0.001, 0.999].map(|share| significant(marginal.quantile(share), 3));
            let far = Diagnostic::new(format!(
                "{name} = {} lies far outside what the copula was fitted to",
                significant(*value, 6)
            ));
            Err(far.hint(format!("nearly all of its values are between {low} and {high}")).into())
        };
        let given = values.iter().map(share).collect::<Result<Vec<_>>>()?;
        let kept: Vec<_> = (0..self.names.len()).filter(|&index| given.iter().all(|pair| pair.0 != index)).collect();
        self.conditional(&kept, &given)
    }

    fn conditional(&self, kept: &[usize], given: &[(usize, f64)]) -> Result<Joint> {
        if kept.is_empty() {
            return Err(Error::new("none of the copula's variables is left to vary"));
        }
        let copula = self.copula.conditional(kept, given);
        Ok(Joint {
            names: kept.iter().map(|&index| self.names[index].clone()).collect(),
            marginals: kept.iter().map(|&index| self.marginals[index].clone()).collect(),
            copula: copula.ok_or_else(|| Error::new("the given values leave the other variables no room to vary"))?,
        })
    }

    fn index(&self, name: &str) -> Result<usize> {
        self.names.iter().position(|own| own == name).ok_or_else(|| {
            let missing = Diagnostic::new(format!("the copula has no variable `{name}`"));
            missing
                .suggest(name, self.names.iter().map(String::as_str))
                .hint(format!("it has {}", listed(&self.names)))
                .into()
        })
    }
}
