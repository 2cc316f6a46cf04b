//! The `predict` cell.

mod figure;
mod population;
mod report;
mod rows;
mod sample;

use std::sync::Arc;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;

use super::design::Prior;
use super::fit::declare_numbers;
use super::groups::some_fits;
use super::settings::checked_level;
use super::tables::Replacements;
use super::{Cell, Context, Fitted, Grid, Names, Needs, Number, Output, Role};
use crate::infer::fit::{Fit, Threshold};
use crate::infer::predict::{Method, Options, Targets, central_bands, predict};
use crate::infer::simulate::of_one_subject;
use crate::model::{Effect, Form, Model};
use crate::table::Table;
use crate::work::{Diagnostic, Error, Result, Work, count};
use population::{Over, Subjects, marked};
use rows::{Given, Question, Rows};
use sample::Sample;

const MOST_SAMPLES: usize = 1_000_000;
/// The draws of a `sample` cell that are used by default.
const MOST_OF_A_SAMPLE: usize = 20_000;

/// What the model predicts, with a band for the mean and another for new data.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PredictCell {
    /// The fit; by default the nearest above.
    fit: Option<String>,
    /// In place of a fit, a `sample` cell, over whose draws the band holds the central quantiles.
    sample: Option<String>,
    /// In place of a fit, a copula to draw the parameters from.
    copula: Option<String>,
    /// With `copula`, the model; by default the nearest above. Without any copula its priors are drawn from.
    model: Option<String>,
    /// With `copula`, parameters whose values are known, by name.
    #[serde(default)]
    fix: IndexMap<String, Number>,
    /// Observed columns, states or any expressions; by default what each observation predicts.
    of: Option<Names>,
    /// The rows, as lists or ranges by name. What it leaves out is as in the fit's data, with time or predictor in fine steps.
    grid: Option<Grid>,
    /// In place of `grid`, a cell with the rows.
    data: Option<String>,
    /// Other tables in the place of those that the model reads, such as a new regimen: { records = "planned" }.
    #[serde(default)]
    tables: Replacements,
    /// For a population, whom to predict for. Rows that name a fitted subject get that subject's own prediction.
    #[serde(default)]
    over: Over,
    /// The level of the band; by default 0.95.
    level: Option<f64>,
    /// Where the deviance threshold comes from.
    #[serde(default)]
    threshold: Threshold,
    /// Which band to find from a fit.
    method: Option<Method>,
    /// The degrees of freedom of the threshold for `region` and `profiles`; by default the rank of the information.
    df: Option<usize>,
    /// Points on the region's boundary (by default 500) or on each profile (50), or draws from a copula or a population (1000).
    samples: Option<usize>,
    /// Quantiles of the noise, whose envelope is then the band for new data. By default that is a prediction interval at `level`.
    noise: Option<[f64; 2]>,
}

impl Cell for PredictCell {
    const NAME: &'static str = "predict";

    fn declare(&self, needs: &mut dyn Needs) -> Result<()> {
        if self.data.is_some() && self.grid.is_some() {
            return Err(Error::new("the rows come from `data` or from `grid`, not from both"));
        }
        if self.data.is_some() {
            needs.input("data", self.data.as_deref(), Role::Data)?;
        }
        self.tables.declare(needs)?;
        let draws = self.copula.is_some() || self.model.is_some();
        if let Some(sample) = &self.sample {
            if self.fit.is_some() || draws {
                return Err(Error::new(
                    "a `sample` brings its own fit and model, so `fit`, `copula` and `model` do not go with it",
                ));
            }
            return needs.named("sample", sample);
        } else if self.fit.is_some() && draws {
            let fault = Diagnostic::new("a prediction comes from `fit`, or from `copula` with `model`, not from both");
            return Err(fault.hint("a fit brings its own model").into());
        }
        if self.fit.is_some() || (!draws && (needs.has_default(Role::Fit) || !needs.has_default(Role::Copula))) {
            return needs.input("fit", self.fit.as_deref(), Role::Fit);
        }
        needs.input("model", self.model.as_deref(), Role::Model)?;
        needs.optional(self.copula.as_deref(), Role::Copula)?;
        if self.data.is_none() && self.grid.is_none() {
            needs.optional(None, Role::Data)?;
        }
        declare_numbers(needs, self.fix.values())
    }

    fn run(&self, context: &dyn Context) -> Result<Output> {
        if self.over == Over::Population && context.inputs("fit").is_empty() {
            return Err(Error::new("`over = \"population\"` needs the `fit` of a model with `random` effects"));
        } else if self.sample.is_some() {
            return self.by_sample(context);
        }
        if context.inputs("fit").is_empty() { self.by_draws(context) } else { self.by_fit(context) }
    }
}

impl PredictCell {
    fn options(&self, samples: usize) -> Result<Options> {
        let (samples, quantiles) = (self.samples.unwrap_or(samples), self.noise);
        if !(2..=MOST_SAMPLES).contains(&samples) {
            return Err(Error::new(format!("`samples` must be between 2 and {MOST_SAMPLES}")));
        } else if self.df.is_some_and(|df| !(1..=1000).contains(&df)) {
            return Err(Error::new("`df` must be between 1 and 1000"));
        } else if quantiles.is_some_and(|[lower, upper]| !(0.0 < lower && lower <= upper && upper < 1.0)) {
            return Err(Error::new(
                "`noise` must be a lower and an upper quantile between 0 and 1, such as [0.05, 0.95]",
            ));
        }
        let (method, level) = (self.method.unwrap_or_default(), checked_level(self.level)?);
        Ok(Options { method, level, threshold: self.threshold, df: self.df, samples, quantiles })
    }

    fn question(&self, context: &dyn Context, mut model: Model, excluded: &Table) -> Result<Question> {
        let tables = self.tables.apply(context, &mut model)?;
        let targets = Arc::new(Targets::new(model.clone(), Names::of(&self.of))?);
        let asked = self.asked(context, &targets)?;
        let given = Given { table: self.tables.complete(&asked, &mut model, &tables)?, is_grid: self.grid.is_some() };
        Ok(Question { targets, asked, given, tables, excluded: excluded.clone(), shows_data: self.tables.is_empty() })
    }

    /// The rows as the user gave them.
    fn asked(&self, context: &dyn Context, targets: &Targets) -> Result<Table> {
        let needs_rows = (0..targets.all.len()).any(|target| !targets.needs(target).is_empty());
        let table = match (&self.grid, context.inputs("data").first()) {
            (Some(grid), _) => grid.rows_for(targets.plan.model())?,
            (_, Some(id)) if self.data.is_some() || needs_rows => context.table(id)?,
            _ => Table::default(),
        };
        if table.rows() == 0 && self.data.is_some() {
            return Err(Error::new("the data have no rows"));
        }
        Ok(table)
    }

    fn by_fit(&self, context: &dyn Context) -> Result<Output> {
        let options = self.options(if self.method == Some(Method::Profiles) { 50 } else { 500 })?;
        if !self.fix.is_empty() {
            return Err(Diagnostic::new("`fix` is for predictions from a copula").hint("move it to the fit").into());
        } else if options.method == Method::Pointwise && self.df.is_some_and(|df| df != 1) {
            return Err(Error::new("a pointwise band has one degree of freedom; `df` is for `region` and `profiles`"));
        }
        let fitted = Fitted::read(context, &context.input("fit")?)?;
        let (excluded, fits) = (fitted.recipe.excluded(context), fitted.open(context)?);
        let model = &fits.study.model;
        if self.over == Over::Population && model.effects.is_empty() {
            return Err(Error::new("`over = \"population\"` needs a model with `random` effects"));
        } else if self.over == Over::Population && (self.method.is_some() || self.df.is_some()) {
            return Err(Error::new(
                "`method` and `df` are for the band of the typical subject; new subjects give their quantiles",
            ));
        }
        let question = self.question(context, model.clone(), &excluded)?;
        let of_subjects =
            (!model.effects.is_empty()).then(|| self.question(context, of_one_subject(model)?, &excluded));
        let (of_subjects, for_draws) = (of_subjects.transpose()?, self.options(1000)?);
        let given = question.given.by_group(&fits)?;
        let from_likelihood = |fit: Fit, given: &Given, work: &Work| {
            let problem = fit.problem.clone();
            let rows = Rows::new(&question, given, Some(&problem))?;
            let sites = rows.sites()?;
            let found = predict(fit, &sites, &options, work, &|rough| {
                if !fits.is_grouped() {
                    context.preview(&|| report::rough(&rows, rough, options.level).unwrap_or_default());
                }
            })?;
            let mut output = report::of_likelihood(&rows, &found, &fits, &problem, &options)?;
            let sites_of = |full: &Model| rows.sites_for(&self.question(context, full.clone(), &excluded)?);
            if let Some(moved) = fits.conditional_bands(&problem, &sites_of, &found.bands, &work.cancel)? {
                report::mark_conditional(&mut output, &moved);
            }
            Ok(output)
        };
        some_fits(&fits, &Vec::from_iter(given.keys().copied()), context.work(), &|group, fit, work| {
            let Some(of_subjects) = &of_subjects else { return from_likelihood(fit, &given[&group], work) };
            let subjects = Subjects { fit: &fit, question: of_subjects, options: &for_draws };
            let others = |given: &Given| match self.over {
                Over::Typical => from_likelihood(fit.clone(), given, work).map(|output| marked(output, "typical")),
                Over::Population => subjects.of_new(given, work),
            };
            // The subjects of a table in `tables` only label its regimens.
            match subjects.keys().iter().all(|key| question.asked.find(key).is_some()) {
                true => subjects.predict(&given[&group], &others, work),
                false => others(&given[&group]),
            }
        })
    }

    fn by_sample(&self, context: &dyn Context) -> Result<Output> {
        let (options, sample) = (self.options(MOST_OF_A_SAMPLE)?, Sample::read(context)?);
        if self.method.is_some() || self.df.is_some() || !self.fix.is_empty() {
            return Err(Error::new(
                "`method`, `df` and `fix` do not go with a `sample`, whose draws give their quantiles",
            ));
        }
        let model = &sample.fits.study.model;
        let mut question = self.question(context, model.clone(), &sample.excluded)?;
        let is_named = |effect: &Effect| effect.per.iter().all(|key| question.asked.find(key).is_some());
        let names_subjects = self.tables.is_empty() && model.effects.iter().any(is_named);
        if names_subjects {
            question = self.question(context, model.in_form(Form::Conditional)?, &sample.excluded)?;
        }
        let ask = |full: &Model| self.question(context, full.clone(), &sample.excluded);
        sample.predict(&question, &ask, names_subjects, &options, context.work())
    }

    fn by_draws(&self, context: &dyn Context) -> Result<Output> {
        let options = self.options(1000)?;
        if self.method.is_some() || self.df.is_some() {
            return Err(Error::new("`method` and `df` are for predictions from a fit; draws give their quantiles"));
        }
        let prior = Prior::read(context, &self.fix, true)?;
        let question = self.question(context, prior.model.clone(), &Table::default())?;
        let rows = Rows::new(&question, &question.given, None)?;
        rows.check_draws(options.samples)?;
        let (sites, belief) = (rows.sites()?, prior.belief(&rows.table)?);
        let bands = central_bands(&belief, &sites, &options, context.work())?;
        let source = format!("{} of {}", count(options.samples, "draw"), Prior::describe(&belief));
        report::of_draws(&rows, bands, &options, &source)
    }
}
