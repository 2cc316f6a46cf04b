//! A fit in the place of a copula: the population's distribution, or else the uncertainty of the estimates.

use indexmap::{IndexMap, IndexSet};

use super::fit::{conditional_warning, loose_warning, without_spread};
use crate::density::Joint;
use crate::infer::design::{Population, names};
use crate::infer::fit::Fit;
use crate::infer::groups::Fits;
use crate::infer::likelihood::Quantity;
use crate::infer::sample::SmoothedBootstrap;
use crate::work::{Diagnostic, Error, Result, Work, listed, quoted};

/// The share of a bootstrap's refits that may fail without a warning.
const MOST_FAILED: f64 = 0.01;

pub struct FitDistribution {
    pub joint: Joint,
    /// Of each parameter and effect that the distribution leaves out.
    pub held: IndexMap<String, f64>,
    /// The columns that the distribution reads.
    pub covariates: Vec<String>,
    /// What the distribution is, as part of a sentence.
    pub meaning: String,
    /// It is known in closed form, and not fitted to refits.
    pub is_exact: bool,
    pub warnings: Vec<String>,
}

impl FitDistribution {
    /// `of` are the variables that are asked for, if any. With `is_margin` it has only those and the `known` ones;
    /// otherwise it keeps the rest, as a design needs for its nuisance parameters.
    pub fn new(
        fits: &Fits,
        of: &[String],
        is_margin: bool,
        known: &IndexMap<String, f64>,
        work: &Work,
    ) -> Result<FitDistribution> {
        if fits.is_grouped() {
            let fault = Diagnostic::new("the fit has a result for each group, and so no one distribution");
            return Err(fault.hint("for the spread between the groups, fit a population with `random`").into());
        }
        let (fit, effects) = (fits.fit(0)?, &fits.study.model.effects);
        let is_effect = |name: &String| effects.iter().any(|effect| effect.name == *name);
        let has_all = of.is_empty() || !is_margin;
        let is_wanted = |name: &str| has_all || of.iter().any(|own| own == name) || known.contains_key(name);
        match (effects.is_empty(), of.iter().find(|name| !is_effect(name))) {
            (false, None) => population(&fit, is_wanted, known, work),
            (false, Some(other)) if !is_margin || of.iter().any(is_effect) => {
                let fault = Diagnostic::new(format!("`of` names `{other}`, which is not a random effect"));
                Err(fault.hint(format!("the effects are {}", listed(effects.iter().map(|effect| &effect.name)))).into())
            }
            _ => uncertainty(fits, &fit, &Vec::from_iter(of.iter().chain(known.keys())), has_all, work),
        }
    }
}

fn estimates(fit: &Fit) -> IndexMap<String, f64> {
    let names = fit.problem.parameters.iter().map(|parameter| parameter.name.clone());
    names.zip(fit.best().values.iter().copied()).collect()
}

fn population(
    fit: &Fit,
    is_wanted: impl Fn(&str) -> bool,
    known: &IndexMap<String, f64>,
    work: &Work,
) -> Result<FitDistribution> {
    let model = &fit.problem.study.model;
    let read: IndexSet<&str> = model.effects.iter().flat_map(|effect| model.covariates(effect)).collect();
    let mut given = known.clone();
    given.retain(|name, _| read.contains(name.as_str()));
    let population = Population::of(fit, &given, &work.cancel)?;
    let (joint, constants) = (population.joint(&is_wanted)?, population.constants());
    let mut meaning = "the distribution of new subjects at the fit's estimates".to_owned();
    if population.is_mixed() {
        let others = read.iter().filter(|&&name| !given.contains_key(name));
        meaning += &format!(", with {} as in the fit's subjects", listed(others));
    }
    let lost = quoted(constants.keys().filter(|name| is_wanted(name)));
    let warnings =
        Vec::from_iter((!lost.is_empty()).then(|| format!("left out {lost}, in which the fit finds no spread")));
    let (held, covariates) =
        (estimates(fit).into_iter().chain(constants).collect(), read.into_iter().map(str::to_owned).collect());
    Ok(FitDistribution { joint, held, covariates, meaning, is_exact: true, warnings })
}

/// Of the `named` quantities and, `with_means`, of all parameters that move a mean: their parametric bootstrap.
fn uncertainty(fits: &Fits, fit: &Fit, named: &[&String], with_means: bool, work: &Work) -> Result<FitDistribution> {
    let problem = &fit.problem;
    if let Some(why) = fit.without_intervals(&work.cancel)? {
        return Err(Error::new(format!("the fit gives no distribution: {why}")));
    }
    let is_named = |i: usize| named.iter().any(|name| names(name, problem.parameter(i)));
    let wanted = (0..problem.free.len()).filter(|&i| is_named(i) || (with_means && !problem.is_noise[i]));
    let mut quantities = Quantity::parameters(problem, wanted);
    quantities.extend(fits.study.derived()?.quantities(problem)?.into_iter().filter(|own| named.contains(&&own.name)));
    if quantities.is_empty() {
        let hint = format!("it estimates {}", listed((0..problem.free.len()).map(|i| problem.name(i))));
        return Err(Diagnostic::new("the fit estimates nothing of what is asked for").hint(hint).into());
    }
    let is_flat =
        |own: &&Quantity| fits.groups[0].estimates.iter().any(|estimate| estimate.name == own.name && estimate.is_flat);
    if quantities.iter().any(|own| is_flat(&own)) {
        return Err(without_spread(quantities.iter().filter(is_flat).map(|own| own.name.as_str())));
    }
    let uncertainty = fit.uncertainty(&work.cancel)?;
    let SmoothedBootstrap { joint, refits, failed } = SmoothedBootstrap::of(fit, &uncertainty, &quantities, work)?;
    let mut warnings = Vec::from_iter((failed as f64 > MOST_FAILED * refits as f64).then(|| {
        format!(
            "{failed} of {refits} refits did not converge, so the distribution may be too narrow; `profile` shows why"
        )
    }));
    warnings.extend(loose_warning(fit, &uncertainty.information));
    warnings.extend(conditional_warning(&quoted(fits.conditional(fit, &quantities, &work.cancel)?)));
    let meaning = format!("the uncertainty of the estimates, from {refits} refits of simulated data");
    Ok(FitDistribution { joint, held: estimates(fit), covariates: Vec::new(), meaning, is_exact: false, warnings })
}
