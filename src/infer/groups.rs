//! One independent fit for each group of a study. Without `by` there is one group, of all rows.

use std::sync::Arc;

use itertools::Itertools;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::fit::{Estimate, Fit, Optimum, Reference, Role};
use super::held::{HeldDirections, SitesOf};
use super::likelihood::{Problem, Quantity, Study};
use super::predict::Band;
use crate::table::{Column, Group, Table};
use crate::work::{Cancel, Error, Result, Work};

/// What is kept of one group's fit.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct GroupFit {
    /// The best first; empty if the group failed.
    pub optima: Vec<Optimum>,
    /// The parameters in their order, then the derived quantities, where the search ended.
    pub estimates: Vec<Estimate>,
    /// Observations.
    pub n: usize,
    /// Estimated parameters, less those that are redundant.
    pub k: usize,
    /// Estimated noise parameters.
    pub noises: usize,
    /// For the deviance of the means as a whole.
    pub reference: Reference,
    /// Of the observed values, in any order.
    pub digest: u64,
}

impl GroupFit {
    pub fn has_failed(&self) -> bool {
        self.optima.is_empty()
    }

    pub fn converged(&self) -> Option<bool> {
        self.optima.first().map(|best| best.converged)
    }

    /// In the order of the free parameters.
    pub fn free(&self) -> impl Iterator<Item = &Estimate> {
        self.estimates.iter().filter(|estimate| estimate.role == Role::Estimated)
    }

    pub fn loglik(&self) -> f64 {
        self.optima.first().map_or(f64::NAN, Optimum::loglik)
    }

    /// `2 k - 2 log L` (Akaike 1974).
    pub fn aic(&self) -> f64 {
        2.0 * self.k as f64 - 2.0 * self.loglik()
    }

    /// `AIC + 2 k (k + 1) / (n - k - 1)` (Hurvich and Tsai 1989).
    pub fn aicc(&self) -> f64 {
        let (n, k) = (self.n as f64, self.k as f64);
        if n > k + 1.0 { self.aic() + 2.0 * k * (k + 1.0) / (n - k - 1.0) } else { f64::NAN }
    }

    /// `k log n - 2 log L` (Schwarz 1978).
    pub fn bic(&self) -> f64 {
        (self.n as f64).ln() * self.k as f64 - 2.0 * self.loglik()
    }
}

/// The fits of all groups, in order of first appearance, ready to compute with.
pub struct Fits {
    pub study: Arc<Study>,
    pub rows: Vec<Group>,
    pub groups: Vec<GroupFit>,
    /// If the model comes from an approximate reduction.
    pub held: Option<HeldDirections>,
    /// If it comes from an exact one.
    pub flat: Option<HeldDirections>,
}

impl Fits {
    pub fn is_grouped(&self) -> bool {
        !self.study.by.is_empty()
    }

    /// One group's fit; an error if that failed.
    pub fn fit(&self, group: usize) -> Result<Fit> {
        if self.groups[group].has_failed() {
            return Err(Error::new("the fit of this group failed"));
        }
        Ok(Fit { problem: self.study.problem(&self.rows[group].rows)?, optima: self.groups[group].optima.clone() })
    }

    /// The names of those quantities whose uncertainty an approximate reduction understates.
    pub fn conditional(&self, fit: &Fit, quantities: &[Quantity], cancel: &Cancel) -> Result<Vec<String>> {
        self.held.as_ref().map_or(Ok(Vec::new()), |held| held.moved(fit, quantities, cancel))
    }

    /// For each of a prediction's `bands`, whether it rests on what a reduction holds. `None` if that is no concern.
    pub fn conditional_bands(
        &self,
        problem: &Problem,
        sites_of: &SitesOf,
        bands: &[Band],
        cancel: &Cancel,
    ) -> Result<Option<Vec<bool>>> {
        let by_held = self.held.iter().map(|held| held.moved_bands(problem, sites_of, bands, cancel));
        let by_flat = self.flat.iter().map(|flat| flat.moved_rows(problem, sites_of, bands.len(), cancel));
        let each = by_held.chain(by_flat).collect::<Result<Vec<_>>>()?;
        let moved = Vec::from_iter((0..bands.len()).map(|row| each.iter().any(|moved| moved[row])));
        Ok((self.held.is_some() || moved.contains(&true)).then_some(moved))
    }

    /// The `by` columns, with one row for each group.
    pub fn labels(&self) -> Result<Table> {
        self.study.labels(&self.rows.iter().map(|group| group.rows[0]).collect_vec())
    }

    /// Each group's [`key`] in some of the `by` columns.
    pub fn keys<S: AsRef<str>>(&self, names: &[S]) -> impl Iterator<Item = Vec<Option<String>>> {
        self.rows.iter().map(|group| key(&self.study.table, names, group.rows[0]))
    }

    /// Runs a task on the fit of each `chosen` group. Some may fail, but that all do is an error.
    pub fn each<T: Serialize + DeserializeOwned + Send>(
        &self,
        chosen: &[usize],
        work: &Work,
        task: impl Fn(usize, Fit, &Work) -> Result<T> + Sync,
    ) -> Result<Vec<Result<T>>> {
        let outcomes = work.round("groups", chosen.len(), |k, work| {
            unless_cancelled(self.fit(chosen[k]).and_then(|fit| task(k, fit, work)))
        })?;
        if outcomes.iter().any(Result::is_ok) {
            return Ok(outcomes);
        }
        // That a group was never fitted says less than why the task failed on one that was.
        let telling = chosen.iter().position(|&group| !self.groups[group].has_failed()).unwrap_or(0);
        let error = outcomes.into_iter().nth(telling).and_then(Result::err);
        Err(error.unwrap_or_else(|| Error::new("there are no groups to work on")))
    }
}

/// Makes a failure a task's result, so that the other tasks of its round go on.
pub fn unless_cancelled<T>(outcome: Result<T>) -> Result<Result<T>> {
    match outcome {
        Err(Error::Cancelled) => Err(Error::Cancelled),
        outcome => Ok(outcome),
    }
}

/// The labels of a row in those of the named columns that the table has.
pub fn key<S: AsRef<str>>(table: &Table, names: &[S], row: usize) -> Vec<Option<String>> {
    names.iter().filter_map(|name| table.find(name.as_ref())).map(|own| own.label(row).map(String::from)).collect()
}

/// `a`, or `3/1/0` for several columns of [labels](Fits::labels).
pub fn group_name(labels: &Table, group: usize) -> String {
    let label = |column: &Column| column.label(group).map_or("(missing)".to_owned(), String::from);
    labels.columns().iter().map(label).join("/")
}
