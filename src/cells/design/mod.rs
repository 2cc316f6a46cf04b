//! The `design` cell.

mod figure;
mod prior;

use indexmap::IndexMap;
use itertools::Itertools;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value, json};

pub(super) use prior::Prior;

use super::columns::with_results;
use super::fit::declare_numbers;
use super::tables::Replacements;
use super::{Block, Cell, Context, Grid, Names, Needs, Number, Output, Role};
use crate::infer::design::{Belief, Design, Utility, names};
use crate::infer::likelihood::bind;
use crate::model::{Family, Model, Observation};
use crate::numeric::ordered;
use crate::solve::Plan;
use crate::table::{Column, Table};
use crate::work::{Diagnostic, Error, Result, listed, significant};

const FEWEST_SAMPLES: usize = 10;
/// Of draws times measurements, all of which a candidate keeps.
const MOST_VALUES: usize = 20_000_000;
const BEST_SHOWN: usize = 8;

/// Which experiment to do next: how much each candidate is expected to tell about the parameters.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct DesignCell {
    /// The model cell; by default the model of `fit`, or else the nearest above.
    model: Option<String>,
    /// A copula as the prior. By default the model's priors, or if it has none the nearest copula above.
    copula: Option<String>,
    /// In place of a copula, a fit as the prior: the distribution of its random effects, or else the uncertainty of its estimates.
    fit: Option<String>,
    /// The parameters to learn; by default all that have a prior. The others with one are nuisance.
    of: Option<Names>,
    /// Parameters, or a population's covariates, taken as known, by name. A copula is conditioned on them.
    #[serde(default)]
    fix: IndexMap<String, Number>,
    /// What the experimenter can choose, as lists or ranges by name.
    candidates: Grid,
    /// What one experiment measures, as lists or ranges by name; by default one row.
    grid: Option<Grid>,
    /// Other tables in the place of those that the model reads, such as new regimens: { records = "planned" }.
    #[serde(default)]
    tables: Replacements,
    /// Draws from the prior; by default 1000.
    samples: Option<usize>,
}

impl Cell for DesignCell {
    const NAME: &'static str = "design";

    fn declare(&self, needs: &mut dyn Needs) -> Result<()> {
        if self.model.is_some() || self.fit.is_none() {
            needs.input("model", self.model.as_deref(), Role::Model)?;
        }
        match (&self.copula, &self.fit) {
            (Some(_), Some(_)) => return Err(Error::new("the prior comes from `copula` or from `fit`, not from both")),
            (_, Some(fit)) => needs.input("fit", Some(fit), Role::Fit)?,
            (copula, _) => needs.optional(copula.as_deref(), Role::Copula)?,
        }
        self.tables.declare(needs)?;
        declare_numbers(needs, self.fix.values())
    }

    fn run(&self, context: &dyn Context) -> Result<Output> {
        let prior = match self.fit {
            Some(_) => Prior::of_fit(context, &self.fix, Names::of(&self.of))?,
            None => Prior::read(context, &self.fix, self.copula.is_some())?,
        };
        if let Some(effect) = prior.model.effects.first().filter(|_| self.fit.is_none()) {
            let fault = prior.model.fault("a design for a population takes its distribution from a fit", &effect.span);
            return Err(fault.hint("name one in `fit`; with `method = \"none\"` a fit keeps the start values").into());
        }
        let (mut model, work) = (prior.model.clone(), context.work());
        let tables = self.tables.apply(context, &mut model)?;
        let model = &model;
        check_noise(model)?;
        let candidates = self.candidates.rows_for(model)?;
        let rows = prior.with_covariates(self.rows(model, &candidates)?)?;
        let (each, samples) = (rows.rows() / candidates.rows(), self.samples.unwrap_or(1000));
        let most = MOST_VALUES / each;
        if !(FEWEST_SAMPLES..=most).contains(&samples) {
            return Err(Error::new(format!("`samples` must be between {FEWEST_SAMPLES} and {most} for this `grid`")));
        }
        let arguments: Vec<_> = model.observations.iter().map(|observation| observation.arguments.clone()).collect();
        let binding = bind(&Plan::new(model.clone(), &arguments)?, &[&rows], &tables, &[])?;
        let belief = prior.belief(&rows)?;
        let of = self.wanted(&belief)?;
        let mut is_free = vec![false; belief.parameters.len()];
        belief.uncertain.iter().for_each(|uncertain| is_free[uncertain.parameter] = true);
        let experiment = |candidate: usize| {
            let own = Vec::from_iter(candidate * each..(candidate + 1) * each);
            binding.experiment(&belief.parameters, &is_free, &vec![&own[..]; arguments.len()])
        };
        let design = Design::new(&belief, &of, samples, &experiment(candidates.rows() / 2)?, work)?;
        let utilities = design.utilities(candidates.rows(), &experiment, work)?;
        let learned = listed(of.iter().map(|&i| belief.name(i)));
        let figures = vec![figure::figure(&candidates, &utilities, &learned)?];
        let mut output = report(candidates, &utilities, &learned, samples)?;
        output.method = format!(
            "Experiments were ranked by their expected information gain about {learned}, by Monte Carlo from {samples} draws."
        );
        if let Some(of_fit) = prior.of_fit {
            let source = format!(" The prior is {}.", of_fit.meaning);
            (output.verdict, output.method) = (output.verdict + &source, output.method + &source);
            output.warnings.extend(of_fit.warnings);
        }
        Ok(Output { figures, ..output })
    }
}

impl DesignCell {
    /// The rows of each candidate in turn.
    fn rows(&self, model: &Model, candidates: &Table) -> Result<Table> {
        let measured = self.grid.as_ref().map(|grid| grid.rows_for(model)).transpose()?;
        if candidates.rows() == 0 {
            return Err(Error::new("`candidates` is empty: list what can be chosen, such as { dose = [1, 10] }"));
        }
        let Some(measured) = measured.filter(|table| table.rows() > 0) else { return Ok(candidates.clone()) };
        match candidates.names().find(|name| measured.find(name).is_some()) {
            Some(name) => Err(Error::new(format!("`{name}` is both in `candidates` and in `grid`"))),
            None => measured.cross(candidates),
        }
    }

    /// Indices among the uncertain parameters, ascending.
    fn wanted(&self, belief: &Belief) -> Result<Vec<usize>> {
        let (all, of) = (0..belief.uncertain.len(), Names::of(&self.of));
        let is_named = |name: &str, i: usize| names(name, &belief.parameters[belief.uncertain[i].parameter]);
        if let Some(name) = of.iter().find(|name| !all.clone().any(|i| is_named(name, i))) {
            let why = match belief.known().any(|parameter| names(name, parameter)) {
                true if self.fix.contains_key(name) => "is also in `fix`",
                true => "has no prior",
                false => "is not a parameter",
            };
            let fault = Diagnostic::new(format!("`of` names `{name}`, which {why}"));
            return Err(fault.hint(format!("those with a prior are {}", listed(all.map(|i| belief.name(i))))).into());
        }
        Ok(all.filter(|&i| of.is_empty() || of.iter().any(|name| is_named(name, i))).collect())
    }
}

fn check_noise(model: &Model) -> Result<()> {
    if model.observations.is_empty() {
        let fault = Diagnostic::new("the model observes nothing, so no experiment can tell anything");
        return Err(fault.hint("add a line such as `y ~ normal(mean, 0.1)`").into());
    }
    for Observation { family, span, .. } in &model.observations {
        if matches!(family, Family::Uniform | Family::LogUniform) {
            let fault = format!("a design needs a smooth likelihood, and `{}` noise has none", family.name());
            let hint = "use `normal` or `lognormal` noise of about the same spread";
            return Err(model.fault(fault, span).hint(hint).into());
        }
    }
    Ok(())
}

fn report(candidates: Table, utilities: &[Utility], learned: &str, samples: usize) -> Result<Output> {
    let mut ranked: Vec<usize> = (0..utilities.len()).filter(|&k| utilities[k].value.is_finite()).collect();
    ranked.sort_by_cached_key(|&k| ordered(-utilities[k].value));
    let setting =
        |row: usize| listed(candidates.columns().iter().map(|c| format!("{} = {}", c.name, c.display(row, 4))));
    let fault = |k: usize| utilities[k].fault.as_deref().unwrap_or("its likelihood cannot be integrated");
    let Some(&best) = ranked.first() else {
        return Err(Error::new(format!("the model is undefined at most draws from the prior: {}", fault(0))));
    };
    let mut warnings = Vec::new();
    if let Some(worst) = utilities.iter().position_max_by_key(|own| own.failed).filter(|&k| utilities[k].failed > 0) {
        let (failed, at) = (utilities[worst].failed, setting(worst));
        warnings.push(format!("left out up to {failed} of {samples} draws, at {at}: {}", fault(worst)));
    }
    let (value, stderr) = (significant(utilities[best].value, 3), significant(utilities[best].stderr, 2));
    let verdict = format!("Most is learned about {learned} with {}: {value} ± {stderr} nats.", setting(best));

    let values = Column::of_numbers("utility", utilities.iter().map(|utility| utility.value));
    let errors = Column::of_numbers("stderr", utilities.iter().map(|utility| utility.stderr));
    let table = with_results(candidates, [values, errors]);
    let entry = |column: &Column| {
        let value = if column.is_text() { json!(column.label(best)) } else { json!(column.numbers()?[best]) };
        Ok((column.name.clone(), value))
    };
    let row = table.columns().iter().map(entry).collect::<Result<Map<String, Value>>>()?;
    ranked.truncate(BEST_SHOWN);
    Ok(Output {
        fields: json!({ "best": row }),
        badge: format!("{value} nats"),
        summary: vec![Block::Table(table.take(&ranked))],
        verdict,
        warnings,
        ..Output::of_table(table)
    })
}
