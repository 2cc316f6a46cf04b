//! The methods of what follows a fit.

use itertools::Itertools;

use crate::cells::rounding::extent;
use crate::infer::compare::Null;
use crate::infer::fit::Threshold;
use crate::infer::groups::Fits;
use crate::infer::likelihood::{Problem, declared_name};
use crate::infer::posterior::{CHAINS, Posterior};
use crate::infer::predict::{Method, Options};
use crate::model::Parameter;
use crate::work::{count, listed, percent, significant};

/// Where the deviance thresholds of regions with that many dimensions came from.
fn threshold(fits: &Fits, rule: Threshold, dimensions: Option<usize>) -> String {
    let mut done = fits.groups.iter().filter(|group| !group.has_failed());
    let is_f = rule == Threshold::Auto && done.any(|group| group.reference.degrees.is_finite());
    let degrees = dimensions.map_or(String::new(), |d| format!(" with {} of freedom", count(d, "degree")));
    match is_f {
        true => "the F distribution, since the noise was estimated (Bates and Watts 1988)".to_owned(),
        false => format!("the chi-square distribution{degrees}"),
    }
}

fn levels(levels: &[f64]) -> String {
    listed(levels.iter().map(|&level| percent(level)))
}

/// `deviances` holds the thresholds of all levels and quantities, and is empty for groups.
pub fn profiles(fits: &Fits, rule: Threshold, all: &[f64], deviances: &[f64]) -> String {
    let deviances = extent(deviances.iter().copied()).map_or(String::new(), |range| format!(" of {range}"));
    format!(
        "The {} confidence intervals are from the profile likelihood (Bates and Watts 1988; Raue et al. 2009), \
         with a deviance threshold{deviances} from {}.",
        levels(all),
        threshold(fits, rule, Some(1))
    )
}

pub fn surface(fits: &Fits, rule: Threshold, all: &[f64], of: &[String], is_held: bool) -> String {
    let others = if is_held { "held at their estimates" } else { "optimised at each point" };
    format!(
        "The joint {} region of {} is a contour of the deviance, with the other parameters {others} and a threshold from {}.",
        levels(all),
        listed(of),
        threshold(fits, rule, Some(2))
    )
}

/// `method` is the one that gave the band, which may not be the one that was asked for.
pub fn prediction(fits: &Fits, options: &Options, method: Method, dimensions: usize, has_new_data: bool) -> String {
    let how = match method {
        Method::Pointwise => "the profile likelihood interval of the prediction at each point (Kreutz et al. 2012)",
        Method::Region => "the envelope of the predictions over the joint confidence region of the parameters",
        Method::Profiles => {
            "the envelope of the predictions along each parameter's profile (Simpson and Maclaren 2023)"
        }
    };
    let (level, rule) = (percent(options.level), threshold(fits, options.threshold, Some(dimensions)));
    let noise = match options.quantiles.map(|quantiles| quantiles.map(percent)) {
        Some([low, high]) => {
            format!(" The band for new data is the envelope of the {low} and {high} quantiles of the noise.")
        }
        None => format!(" The band for new data is a {level} prediction interval."),
    };
    format!("The {level} band is {how}, with a threshold from {rule}.{}", if has_new_data { &noise } else { "" })
}

pub fn region(fits: &Fits, rule: Threshold, level: f64, draws: usize) -> String {
    let (draws, level) = (count(draws, "parameter vector"), percent(level));
    format!(
        "Slice sampling drew {draws} uniformly from the joint {level} region, whose threshold is from {}.",
        threshold(fits, rule, None)
    )
}

pub fn bootstrap(draws: usize) -> String {
    format!("A parametric bootstrap refitted {} simulated at the estimate.", count(draws, "data set"))
}

/// With the rule of the likelihood-ratio tests, if there were any.
pub fn comparison(fits: usize, tests: impl Iterator<Item = Null>) -> String {
    let name = |null: Null| match null {
        Null::ChiSquare => Some("the chi-square distribution"),
        Null::F => Some("the F distribution"),
        Null::Simulated(_) => Some("data simulated from the simpler model (a parametric bootstrap)"),
        Null::Unknown => None,
    };
    let nulls = tests.filter_map(name).unique().join(" or to ");
    let tests = match nulls.as_str() {
        "" => nulls,
        _ => format!(" Nested models were compared by likelihood-ratio tests, referred to {nulls}."),
    };
    format!("The {fits} models were ranked by Akaike's information criterion (Akaike 1974) and Akaike weights.{tests}")
}

pub fn reduction(kept: usize, all: usize) -> String {
    format!(
        "The model was reparameterised from the eigenvectors of the observed Fisher information (Simpson 2025), keeping \
         {kept} of {}, and fitted again.",
        count(all, "direction")
    )
}

pub fn structure(is_exact: bool, has_equation: bool) -> String {
    let rank = if is_exact {
        "the exact rank of the derivatives of the outputs' Taylor coefficients by the parameters, at a random \
         point modulo a prime (Sedoglavic 2002)"
    } else {
        "the numerical rank of the outputs' sensitivities to the parameters, by singular value decomposition \
         at random points around the start values"
    };
    let equation = if has_equation { " The input-output equation is from the model's transfer function." } else { "" };
    format!("Structural identifiability was assessed from {rank}.{equation}")
}

pub fn ridge(of: &[String]) -> String {
    format!(
        "The slope field of {} is from the expected Fisher information with the other parameters held, and the ridge \
         and its transversal were traced through it by an adaptive Runge–Kutta method.",
        listed(of)
    )
}

pub fn posterior(problem: &Problem, posterior: &Posterior, draws: usize, level: f64) -> String {
    let free = problem.free.iter().map(|&parameter| &problem.parameters[parameter]);
    let effects = if problem.study.model.effects.is_empty() { "" } else { ", with the random effects," };
    let modes = match posterior.modes.len() {
        1 => String::new(),
        modes => format!(" The chains jumped between {modes} modes (Pompe et al. 2020)."),
    };
    format!(
        "The posterior distribution{effects} was sampled by the No-U-Turn sampler (Hoffman and Gelman 2014) in {CHAINS} chains, \
         which gave {} after warm-up.{modes} The priors, cut off at any bounds, were: {}. The greatest rank-normalised R-hat \
         was {:.3} and the least effective sample size {:.0} (Vehtari et al. 2021), with {}. Intervals hold the central {}.",
        count(draws, "draw"),
        free.map(prior).unique().join("; "),
        posterior.worst(|d| d.rhat).1,
        (-posterior.worst(|d| -d.ess()).1).max(0.0).floor(),
        count(posterior.tally.divergences, "divergence"),
        percent(level)
    )
}

/// `k ~ gamma(2, 1)`, once for all its levels.
fn prior(parameter: &Parameter) -> String {
    let name = if parameter.per.is_empty() { &parameter.name } else { declared_name(&parameter.name) };
    let Some(prior) = &parameter.prior else {
        return if parameter.log { format!("log({name}) uniform") } else { format!("{name} uniform") };
    };
    let variable = match prior.log_base {
        None => name.to_owned(),
        Some(10.0) => format!("log10({name})"),
        Some(_) => format!("log({name})"),
    };
    let arguments = prior.arguments.iter().map(|&argument| significant(argument, 6)).join(", ");
    format!("{variable} ~ {}({arguments})", prior.family.name())
}
