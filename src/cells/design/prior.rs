//! A model, and the distribution that its parameters are drawn from.

use indexmap::IndexMap;

use crate::cells::distribution::FitDistribution;
use crate::cells::fit::{open, resolve_all};
use crate::cells::model::with_effects_as_parameters;
use crate::cells::rounding::stated;
use crate::cells::{Context, Number};
use crate::density::Joint;
use crate::infer::design::Belief;
use crate::model::Model;
use crate::solve::parameters;
use crate::table::{Column, Table};
use crate::work::{Diagnostic, Result, listed};

pub struct Prior {
    pub model: Model,
    joint: Option<Joint>,
    known: IndexMap<String, f64>,
    /// If the distribution is a fit's.
    pub of_fit: Option<FitDistribution>,
}

impl Prior {
    /// From the inputs `model` and `copula`. Unless it is `preferred`, the copula serves only a model without priors.
    pub fn read(context: &dyn Context, fix: &IndexMap<String, Number>, preferred: bool) -> Result<Prior> {
        let model = Model::parse(&context.model()?)?;
        let has_priors = model.parameters.iter().any(|parameter| parameter.prior.is_some());
        let has_copula = !context.inputs("copula").is_empty() && (preferred || !has_priors);
        let joint = has_copula.then(|| context.copula()).transpose()?;
        Ok(Prior { model, joint, known: resolve_all(context, fix)?, of_fit: None })
    }

    /// From the input `fit`, for any `model` or else the fit's own. Random effects become parameters of one new subject.
    pub fn of_fit(context: &dyn Context, fix: &IndexMap<String, Number>, of: &[String]) -> Result<Prior> {
        let (fits, known) = (open(context)?, resolve_all(context, fix)?);
        let text =
            if context.inputs("model").is_empty() { fits.study.model.text.to_string() } else { context.model()? };
        let model = with_effects_as_parameters(&text)?;
        let of_fit = FitDistribution::new(&fits, of, false, &known, context.work())?;
        Ok(Prior { model, joint: Some(of_fit.joint.clone()), known, of_fit: Some(of_fit) })
    }

    fn covariates(&self) -> &[String] {
        self.of_fit.as_ref().map_or(&[], |of_fit| &of_fit.covariates)
    }

    /// The rows with the covariates of a population that are known. All candidates share one prior, so none may differ.
    pub fn with_covariates(&self, mut rows: Table) -> Result<Table> {
        for name in self.covariates() {
            if rows.find(name).is_some() {
                let fault = Diagnostic::new(format!("`{name}` shapes the population, which all candidates share"));
                return Err(fault.hint(format!("give it one value in `fix`: {{ {name} = … }}")).into());
            } else if let Some(&value) = self.known.get(name) {
                rows.set(Column::of_numbers(name, vec![value; rows.rows()]));
            }
        }
        Ok(rows)
    }

    /// About the parameters that these rows have.
    pub fn belief(&self, rows: &Table) -> Result<Belief> {
        let (mut parameters, mut known) =
            (parameters(&self.model, rows, &Vec::from_iter(0..rows.rows()))?, self.known.clone());
        for parameter in &mut parameters {
            if let Some(&estimate) = self.of_fit.as_ref().and_then(|of_fit| of_fit.held.get(&parameter.name)) {
                (parameter.start, parameter.prior) = (Some(estimate), None);
            }
        }
        known.retain(|name, _| !self.covariates().contains(name));
        let belief = Belief::new(parameters, self.joint.as_ref(), &known)?;
        if belief.uncertain.is_empty() {
            let hint = "give one a prior, `param k = 1 ~ lognormal(1, 0.5)`, or name a `copula`; and do not `fix` all";
            return Err(Diagnostic::new("no parameter is uncertain, so there is nothing to draw").hint(hint).into());
        }
        Ok(belief)
    }

    /// `a and b, with c = 2`.
    pub fn describe(belief: &Belief) -> String {
        let drawn = listed((0..belief.uncertain.len()).map(|i| belief.name(i)));
        let known = listed(belief.known().filter_map(|p| Some(stated(&p.name, p.start?, 4))));
        if known.is_empty() { drawn } else { format!("{drawn}, with {known}") }
    }
}
