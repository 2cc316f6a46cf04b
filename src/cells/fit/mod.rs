//! The `fit` cell, and how other cells get at a fit.

mod advice;
mod figures;
mod grid;
mod groups;
mod maps;
mod open;
mod report;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use grid::warning_at_ends;
pub use maps::{group_figures, group_name, group_summary};
pub use open::{Opened, declare_numbers, input_tables, open, open_named, resolve, resolve_all};

use super::{Cell, Context, Names, Needs, Number, Output, Role, Value};
use crate::infer::fit::{Found, Method, Optimum, Search};
use crate::infer::likelihood::{Problem, Setup, Study};
use crate::model::Model;
use crate::work::{Diagnostic, Error, Result, Work};
use std::sync::Arc;

/// More starts than this are surely a slip.
const MOST_STARTS: usize = 1_000_000;

/// Maximum-likelihood estimates of a model's parameters, with standard errors.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct FitCell {
    /// The model cell; by default the nearest above.
    model: Option<String>,
    /// The cell with the data; by default the nearest above.
    data: Option<String>,
    /// Start values by name, in place of the model's. A value may be another fit's estimate: "first.k".
    #[serde(default)]
    start: IndexMap<String, Number>,
    /// Parameters to hold at a value, by name.
    #[serde(default)]
    fix: IndexMap<String, Number>,
    /// Lower and upper bounds by name, in place of the model's.
    #[serde(default)]
    bounds: IndexMap<String, [f64; 2]>,
    /// How many searches; by default as many as the problem turns out to need. 1 searches only from the start values.
    starts: Option<usize>,
    /// How to search.
    #[serde(default)]
    method: Method,
    /// Columns whose groups are each fitted on their own.
    by: Option<Names>,
    /// The solver's relative tolerance.
    tolerance: Option<f64>,
}

/// What is fitted to what.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Recipe {
    /// Model text.
    pub model: String,
    /// The cell that holds the table.
    pub data: String,
    pub by: Vec<String>,
    pub setup: Setup,
    pub search: Search,
}

/// A fit as other cells get it.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Fitted {
    pub recipe: Recipe,
    /// In order of first appearance; a single one without `by`.
    pub groups: Vec<GroupFit>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct GroupFit {
    /// The best first; empty if the group failed.
    pub optima: Vec<Optimum>,
    /// Observations.
    pub n: usize,
    /// Estimated parameters.
    pub k: usize,
    /// As [`Problem::residual_degrees`].
    pub residual_degrees: Option<usize>,
    /// Of the observed values, in any order.
    pub digest: u64,
}

impl GroupFit {
    fn of(problem: &Problem, found: &Found) -> Self {
        let (n, k, residual_degrees) = (problem.n, problem.free.len(), problem.residual_degrees());
        GroupFit { optima: found.optima.clone(), n, k, residual_degrees, digest: problem.digest() }
    }

    pub fn aic(&self) -> f64 {
        self.penalised(2.0)
    }

    pub fn bic(&self) -> f64 {
        self.penalised((self.n as f64).ln())
    }

    pub fn loglik(&self) -> f64 {
        self.optima.first().map_or(f64::NAN, Optimum::loglik)
    }

    fn penalised(&self, penalty: f64) -> f64 {
        penalty * self.k as f64 - 2.0 * self.loglik()
    }
}

impl Recipe {
    pub fn study(&self, context: &dyn Context) -> Result<Arc<Study>> {
        let (model, tables) = (Model::parse(&self.model)?, input_tables(context, &self.model)?);
        Study::new(model, context.table(&self.data)?, tables, self.by.clone(), self.setup.clone())
    }

    /// Fits, and makes all that a `fit` cell yields.
    pub fn run(mut self, context: &dyn Context) -> Result<Output> {
        let study = self.study(context)?;
        let (output, groups) = match study.model.space {
            None => self.fit(&study, context.work())?,
            Some(_) => grid::search(&mut self, study, context)?,
        };
        Ok(Output { value: Value::Fit(Fitted { recipe: self, groups }), ..output })
    }

    fn fit(&self, study: &Arc<Study>, work: &Work) -> Result<(Output, Vec<GroupFit>)> {
        if self.by.is_empty() {
            report::single(study, self.search, work)
        } else {
            groups::each(study, self.search, work)
        }
    }
}

impl Cell for FitCell {
    const NAME: &'static str = "fit";
    const SERVES_AS: &'static [Role] = &[Role::Fit];

    fn declare(&self, needs: &mut dyn Needs) -> Result<()> {
        needs.input("model", self.model.as_deref(), Role::Model)?;
        needs.input("data", self.data.as_deref(), Role::Data)?;
        declare_numbers(needs, self.start.values().chain(self.fix.values()))
    }

    fn run(&self, context: &dyn Context) -> Result<Output> {
        if self.starts.is_some_and(|starts| !(1..=MOST_STARTS).contains(&starts)) {
            let fault = Diagnostic::new(format!("`starts` must be between 1 and {MOST_STARTS}"));
            return Err(fault.hint("`method = \"none\"` evaluates the start values without a search").into());
        }
        if self.tolerance.is_some_and(|tolerance| !(1e-14..=0.1).contains(&tolerance)) {
            return Err(Error::new("`tolerance` must be between 1e-14 and 0.1"));
        }
        let id = context.input("model")?;
        let Value::Model(model) = &context.output(&id)?.value else {
            return Err(Error::new(format!("cell `{id}` holds no model")));
        };
        let setup = Setup {
            start: resolve_all(context, &self.start)?,
            fix: resolve_all(context, &self.fix)?,
            bounds: self.bounds.clone(),
            tolerance: self.tolerance,
        };
        let by = self.by.as_ref().map_or_else(Vec::new, |by| by.as_slice().to_vec());
        let search = Search { method: self.method, starts: self.starts };
        Recipe { model: model.clone(), data: context.input("data")?, by, setup, search }.run(context)
    }
}
