//! Reopening a fit in a later cell, and taking its estimates as settings.

use std::sync::Arc;

use indexmap::IndexMap;

use super::{Fitted, GroupFit, Recipe};
use crate::cells::{Context, Needs, Number, Role, Value};
use crate::infer::fit::{Fit, include};
use crate::infer::likelihood::Study;
use crate::model::tables_named;
use crate::table::{Group, Table};
use crate::work::{Diagnostic, Error, Result};

/// A fit, ready to compute with.
pub struct Opened {
    pub id: String,
    pub recipe: Recipe,
    pub study: Arc<Study>,
    /// The rows of each group; all rows without `by`.
    pub rows: Vec<Group>,
    pub groups: Vec<GroupFit>,
}

/// The fit that a cell declared under the key `fit`.
pub fn open(context: &dyn Context) -> Result<Opened> {
    open_named(context, &context.input("fit")?)
}

pub fn open_named(context: &dyn Context, id: &str) -> Result<Opened> {
    let Fitted { recipe, groups } = Fitted::read(context, id)?;
    let study = recipe.study(context)?;
    Ok(Opened { id: id.to_owned(), rows: study.groups()?, recipe, study, groups })
}

impl Fitted {
    /// The fit in a cell, with any better optima that its profiles above the reader have found.
    pub fn read(context: &dyn Context, id: &str) -> Result<Fitted> {
        let Value::Fit(mut fitted) = context.output(id)?.value.clone() else {
            return Err(Error::new(format!("cell `{id}` holds no fit")));
        };
        for profile in context.inputs("profiles") {
            if let Value::Profile(profiled) = &context.output(&profile)?.value
                && profiled.fit == id
            {
                for (group, optimum) in &profiled.better {
                    include(&mut fitted.groups[*group].optima, optimum.clone());
                }
            }
        }
        Ok(fitted)
    }
}

impl Opened {
    pub fn is_grouped(&self) -> bool {
        !self.recipe.by.is_empty()
    }

    /// One group's fit; an error if that failed. Without `by` the only group is 0.
    pub fn fit(&self, group: usize) -> Result<Fit> {
        let optima = self.groups[group].optima.clone();
        if optima.is_empty() {
            return Err(Error::new("the fit of this group failed"));
        }
        Ok(Fit { problem: self.study.problem(&self.rows[group].rows)?, optima })
    }

    /// The only fit, for a use that makes no sense with `by`.
    pub fn single(&self, usage: &str) -> Result<Fit> {
        if self.is_grouped() {
            let fault = Diagnostic::new(format!("{usage} needs one fit, and `{}` has one for each group", self.id));
            return Err(fault.hint("pick a group with `where` in a data cell, and fit that").into());
        }
        self.fit(0)
    }

    /// The `by` columns, with one row for each of these groups.
    pub fn labels(&self, groups: impl IntoIterator<Item = usize>) -> Result<Table> {
        self.study.labels(&groups.into_iter().map(|group| self.rows[group].rows[0]).collect::<Vec<_>>())
    }
}

/// The tables that a model's inputs and events name.
pub fn input_tables(context: &dyn Context, model: &str) -> Result<IndexMap<String, Table>> {
    let table = |name: String| match context.table(&name) {
        Ok(table) => Ok((name, table)),
        Err(Error::Cancelled) => Err(Error::Cancelled),
        Err(_) => {
            let fault = Diagnostic::new(format!("the model reads the table `{name}`, and no cell above it has one"));
            Err(fault.hint(format!("give a data cell above the model the id `{name}`")).into())
        }
    };
    tables_named(model).into_iter().map(table).collect()
}

fn split(estimate: &str) -> Result<(&str, &str)> {
    estimate.split_once('.').filter(|_| estimate.parse::<f64>().is_err()).ok_or_else(|| {
        let fault = Diagnostic::new(format!("\"{estimate}\" is text, not a number"));
        fault.hint("write a number without quotes, or a fit's id and a parameter: \"fit.k\"").into()
    })
}

/// Declares the fits whose estimates these settings take.
pub fn declare_numbers<'a>(needs: &mut dyn Needs, numbers: impl IntoIterator<Item = &'a Number>) -> Result<()> {
    for number in numbers {
        if let Number::Estimate(estimate) = number {
            needs.input("estimates", Some(split(estimate)?.0), Role::Fit)?;
        }
    }
    Ok(())
}

/// The number itself, or the estimate of a parameter or derived quantity that it names.
pub fn resolve(context: &dyn Context, number: &Number) -> Result<f64> {
    let estimate = match number {
        Number::Given(value) => return Ok(*value),
        Number::Estimate(estimate) => estimate,
    };
    let (id, name) = split(estimate)?;
    let fit = open_named(context, id)?.single(&format!("\"{estimate}\""))?;
    let problem = &fit.problem;
    if let Some(index) = problem.parameters.iter().position(|parameter| parameter.name == name) {
        return Ok(fit.best().values[index]);
    }
    let derived = problem.study.derived()?.quantities(problem)?;
    let Some(quantity) = derived.iter().find(|quantity| quantity.name == name) else {
        let known = problem.parameters.iter().map(|p| p.name.as_str()).chain(derived.iter().map(|q| q.name.as_str()));
        return Err(Diagnostic::new(format!("the fit `{id}` has no estimate `{name}`")).suggest(name, known).into());
    };
    Ok(quantity.value(problem, &fit.position(), None, &context.work().cancel))
}

pub fn resolve_all(context: &dyn Context, numbers: &IndexMap<String, Number>) -> Result<IndexMap<String, f64>> {
    numbers.iter().map(|(name, number)| Ok((name.clone(), resolve(context, number)?))).collect()
}
