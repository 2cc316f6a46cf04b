//! Reopening a fit in a later cell, and taking its estimates as settings.

use std::sync::Arc;

use indexmap::IndexMap;

use crate::cells::data::excluded;
use crate::cells::tables::input_tables;
use crate::cells::{Context, Fitted, Needs, Number, Recipe, Role, Value};
use crate::infer::fit::{Method, include};
use crate::infer::groups::Fits;
use crate::infer::likelihood::Study;
use crate::model::{Model, Parameter, canonical};
use crate::solve::Nodes;
use crate::table::Table;
use crate::work::{Diagnostic, Error, Result};

/// The fit that a cell declared under the key `fit`.
pub fn open(context: &dyn Context) -> Result<Fits> {
    Fitted::read(context, &context.input("fit")?)?.open(context)
}

impl Recipe {
    pub fn study(&self, context: &dyn Context) -> Result<Arc<Study>> {
        let (mut model, tables) = (Model::parse(&self.model)?, input_tables(context, &self.model)?);
        if self.search.method == Method::None {
            model.parameters.iter_mut().for_each(Parameter::admit_start);
        }
        Study::new(model, context.table(&self.data)?, tables, self.by.clone(), self.setup.clone())
    }

    /// The rows that its data cell leaves out; empty if there are none.
    pub fn excluded(&self, context: &dyn Context) -> Table {
        context.table(&format!("{}.{}", self.data, excluded::TABLE)).unwrap_or_default()
    }

    /// Takes another spelling of its model, and keeps any grid that was chosen for it.
    pub fn respell(&mut self, text: String) -> Result<()> {
        let nodes =
            if canonical(&text) == canonical(&self.model) { None } else { Nodes::of(&Model::parse(&self.model)?) };
        self.model = match nodes {
            Some(nodes) => nodes.written_into(&Model::parse(&text)?),
            None => text,
        };
        Ok(())
    }
}

impl Fitted {
    /// The fit in a cell, with any better optima that its profiles above the reader have found.
    pub fn read(context: &dyn Context, id: &str) -> Result<Fitted> {
        let Value::Fit(mut fitted) = context.output(id)?.value.clone() else {
            return Err(Error::new(format!("cell `{id}` holds no fit")));
        };
        for profile in context.inputs("profiles") {
            let output = context.output(&profile)?;
            if matches!(&output.value, Value::Profile(profiled) if profiled.fit == id) {
                for (group, optimum) in &output.better {
                    include(&mut fitted.groups[*group].optima, optimum.clone());
                }
            }
        }
        Ok(fitted)
    }

    pub fn open(self, context: &dyn Context) -> Result<Fits> {
        let study = self.recipe.study(context)?;
        Ok(Fits { rows: study.groups()?, study, groups: self.groups, held: self.recipe.held, flat: self.recipe.flat })
    }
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
fn resolve(context: &dyn Context, number: &Number) -> Result<f64> {
    let estimate = match number {
        Number::Given(value) => return Ok(*value),
        Number::Estimate(estimate) => estimate,
    };
    let (id, name) = split(estimate)?;
    let fits = Fitted::read(context, id)?.open(context)?;
    if fits.is_grouped() {
        let fault = Diagnostic::new(format!("\"{estimate}\" needs one fit, and `{id}` has one for each group"));
        return Err(fault.hint("pick a group with `where` in a data cell, and fit that").into());
    }
    let fit = fits.fit(0)?;
    let problem = &fit.problem;
    if let Some(index) = problem.parameters.iter().position(|parameter| parameter.name == name) {
        return Ok(fit.best().values[index]);
    }
    let derived = problem.study.derived()?.quantities(problem)?;
    let Some(quantity) = derived.iter().find(|quantity| quantity.name == name) else {
        let known = problem.parameters.iter().map(|p| p.name.as_str()).chain(derived.iter().map(|q| q.name.as_str()));
        return Err(Diagnostic::new(format!("the fit `{id}` has no estimate `{name}`")).suggest(name, known).into());
    };
    Ok(quantity.value(problem, &fit.position(), &context.work().cancel))
}

pub fn resolve_all(context: &dyn Context, numbers: &IndexMap<String, Number>) -> Result<IndexMap<String, f64>> {
    numbers.iter().map(|(name, number)| Ok((name.clone(), resolve(context, number)?))).collect()
}
