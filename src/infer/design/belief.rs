//! What is believed about the parameters before an experiment: priors, a copula, or known values.

use indexmap::IndexMap;
use rand::Rng;
use rand::distr::Open01;

use crate::density::Joint;
use crate::infer::likelihood::declared_name;
use crate::model::{Parameter, Prior};
use crate::optimise::Coordinate;
use crate::table::Censoring;
use crate::work::{Diagnostic, Error, Result, Work, listed};

/// A copula that needs more tries than this for each draw inside the bounds does not describe this model.
const MOST_TRIES: usize = 20;

/// A position has an entry for each uncertain parameter: its logarithm where that is its natural scale.
pub struct Belief {
    /// A known one's start is its value.
    pub parameters: Vec<Parameter>,
    /// Those of the copula first, in its order.
    pub uncertain: Vec<Uncertain>,
    joint: Option<Joint>,
}

pub struct Uncertain {
    /// Index into the parameters.
    pub parameter: usize,
    pub log: bool,
    /// Unless it is the copula's: its prior, and the shares of that below its two bounds.
    prior: Option<(Prior, [f64; 2])>,
}

pub struct Draws {
    pub positions: Vec<Vec<f64>>,
    /// The share of the copula that lies inside the bounds.
    pub inside: f64,
}

/// Whether a name is a parameter's own, or that of all its levels.
pub fn names(name: &str, parameter: &Parameter) -> bool {
    parameter.name == name || declared_name(&parameter.name) == name
}

impl Belief {
    /// The copula is conditioned on the `known` values. A parameter with neither it nor a prior is at its start.
    pub fn new(mut parameters: Vec<Parameter>, joint: Option<&Joint>, known: &IndexMap<String, f64>) -> Result<Belief> {
        let in_copula = |name: &String| joint.is_some_and(|joint| joint.names().contains(name));
        for (name, &value) in known {
            if !value.is_finite() {
                return Err(Error::new(format!("the value given for `{name}` is not a finite number")));
            } else if !in_copula(name) && !parameters.iter().any(|parameter| names(name, parameter)) {
                let fault = Diagnostic::new(format!("`fix` names `{name}`, which is not a parameter"));
                return Err(fault.suggest(name, parameters.iter().map(|parameter| parameter.name.as_str())).into());
            }
            for parameter in parameters.iter_mut().filter(|parameter| names(name, parameter)) {
                (parameter.start, parameter.prior) = (Some(value), None);
            }
        }
        if let Some(joint) = joint.filter(|_| !parameters.iter().any(|parameter| in_copula(&parameter.name))) {
            let fault = Diagnostic::new("the copula describes none of the model's parameters");
            return Err(fault.hint(format!("its variables are {}", listed(joint.names()))).into());
        }
        let is_drawn = |p: &Parameter| in_copula(&p.name) && !known.keys().any(|name| names(name, p));
        let drawn: Vec<usize> = (0..parameters.len()).filter(|&i| is_drawn(&parameters[i])).collect();
        let given: Vec<_> =
            known.iter().filter(|pair| in_copula(pair.0)).map(|(name, value)| (name.clone(), *value)).collect();
        let kept: Vec<String> = drawn.iter().map(|&i| parameters[i].name.clone()).collect();
        let joint = joint.filter(|_| !kept.is_empty()).map(|joint| joint.given(&given)?.of(&kept)).transpose()?;

        let is_log = |k: usize| joint.as_ref().is_some_and(|joint| joint.is_log(k));
        let of_copula = |(k, &parameter): (usize, &usize)| Uncertain { parameter, log: is_log(k), prior: None };
        let mut uncertain = Vec::from_iter(drawn.iter().enumerate().map(of_copula));
        for (index, parameter) in parameters.iter_mut().enumerate().filter(|(index, _)| !drawn.contains(index)) {
            uncertain.extend(Uncertain::of(index, parameter)?);
        }
        Ok(Belief { parameters, uncertain, joint })
    }

    pub fn name(&self, i: usize) -> &str {
        &self.parameters[self.uncertain[i].parameter].name
    }

    pub fn known(&self) -> impl Iterator<Item = &Parameter> {
        let is_known = |index: &usize| self.uncertain.iter().all(|each| each.parameter != *index);
        (0..self.parameters.len()).filter(is_known).map(|index| &self.parameters[index])
    }

    /// Of every parameter, on its own scale.
    pub fn values(&self, x: &[f64]) -> Vec<f64> {
        let mut values: Vec<f64> =
            self.parameters.iter().map(|parameter| parameter.start.unwrap_or(f64::NAN)).collect();
        self.uncertain.iter().zip(x).for_each(|(each, &x)| values[each.parameter] = each.own(x));
        values
    }

    /// The bounds of a position's entry, within which its prior has some density.
    pub fn coordinate(&self, i: usize) -> Coordinate {
        let Uncertain { parameter, log, prior } = &self.uncertain[i];
        let parameter = &self.parameters[*parameter];
        let support = prior.as_ref().map_or([f64::NAN; 2], |prior| prior.0.support());
        let bounds = [parameter.lower.max(support[0]), parameter.upper.min(support[1])];
        let [lower, upper] = bounds.map(|bound| if *log { bound.max(0.0).ln() } else { bound });
        Coordinate { lower, upper, log: *log, ..Coordinate::OPEN }
    }

    fn allows(&self, each: &Uncertain, value: f64) -> bool {
        let parameter = &self.parameters[each.parameter];
        // A draw on a bound does not come back exactly from its logarithm.
        let slack = if each.log && value.is_finite() { 1e-12 * value } else { 0.0 };
        (parameter.lower - slack..=parameter.upper + slack).contains(&value)
    }

    pub fn draws(&self, n: usize, work: &Work) -> Result<Draws> {
        let (mut random, mut positions, mut tries) = (work.seed.named("belief").random(), Vec::new(), 0);
        while positions.len() < n {
            work.cancel.check()?;
            let mut values = self.joint.as_ref().map_or_else(Vec::new, |joint| joint.draw(&mut random));
            tries += 1;
            if let Some(i) = (0..values.len()).find(|&i| !self.allows(&self.uncertain[i], values[i])) {
                if tries > MOST_TRIES * (positions.len() + 50) {
                    let fault = format!("nearly all of the copula's draws put `{}` outside its bounds", self.name(i));
                    return Err(Diagnostic::new(fault).hint("widen the bounds in the model").into());
                }
                continue;
            }
            for (prior, [low, high]) in self.uncertain.iter().filter_map(|each| each.prior.as_ref()) {
                values.push(prior.own(prior.noise().quantile(0, low + (high - low) * random.sample::<f64, _>(Open01))));
            }
            let searched = |(each, value): (&Uncertain, f64)| if each.log { value.ln() } else { value };
            positions.push(self.uncertain.iter().zip(values).map(searched).collect());
        }
        Ok(Draws { positions, inside: n as f64 / tries as f64 })
    }

    /// The belief about only some of the uncertain parameters, which are given in ascending order.
    pub fn marginal(&self, of: &[usize]) -> Result<Belief> {
        let drawn = of.iter().filter(|&&i| self.uncertain[i].prior.is_none());
        let kept: Vec<String> = drawn.map(|&i| self.name(i).to_owned()).collect();
        let copy = |&i: &usize| Uncertain { prior: self.uncertain[i].prior.clone(), ..self.uncertain[i] };
        let joint = self.joint.as_ref().filter(|_| !kept.is_empty()).map(|joint| joint.of(&kept)).transpose()?;
        Ok(Belief { parameters: self.parameters.clone(), uncertain: of.iter().map(copy).collect(), joint })
    }

    /// As [`Joint::log_width`], for an entry of a position.
    pub fn log_width(&self, i: usize, x: f64) -> Option<f64> {
        let each = Some(&self.uncertain[i]).filter(|each| each.prior.is_none())?;
        Some(self.joint.as_ref()?.log_width(i, each.own(x))? - if each.log { x } else { 0.0 })
    }

    /// Of a position. The copula's part is not rescaled for what the bounds cut off.
    pub fn log_density(&self, x: &[f64]) -> f64 {
        let (mut sum, mut drawn) = (0.0, Vec::new());
        for (each, &x) in self.uncertain.iter().zip(x) {
            let value = each.own(x);
            if !self.allows(each, value) {
                return f64::NEG_INFINITY;
            }
            sum += if each.log { x } else { 0.0 };
            match &each.prior {
                Some((prior, [low, high])) => {
                    let stretch = prior.log_base.map_or(1.0, |base| value * base.ln());
                    sum += prior.noise().log_density(&[prior.variable(value)], Censoring::Exact)
                        - (stretch * (high - low)).ln();
                }
                None => drawn.push(value),
            }
        }
        sum + self.joint.as_ref().map_or(0.0, |joint| joint.log_density(&drawn))
    }
}

impl Uncertain {
    /// `None` for a parameter that has one value, which is then its start.
    fn of(index: usize, parameter: &mut Parameter) -> Result<Option<Uncertain>> {
        let name = &parameter.name;
        let Some(prior) = parameter.prior.clone() else {
            let fault = Diagnostic::new(format!("`{name}` has neither a distribution nor a value"));
            let hint = format!("give it a value, `param {name} = 1`, or a prior, `param {name} ~ normal(0, 1)`");
            return if parameter.start.is_some() { Ok(None) } else { Err(fault.hint(hint).into()) };
        };
        let [least, most] = prior.support();
        let [lower, upper] = [parameter.lower.max(least), parameter.upper.min(most)];
        if lower == upper {
            parameter.start = Some(lower);
            return Ok(None);
        } else if prior.family.is_count() {
            return Err(Error::new(format!("`{name}` has a prior for counts, and must have a continuous one here")));
        }
        let share = |end: f64, open: f64| {
            if end <= least || end >= most { open } else { prior.noise().cdf(0, prior.variable(end)) }
        };
        let shares = [share(lower, 0.0), share(upper, 1.0)];
        if lower > upper || shares[1] - shares[0] < 1e-9 {
            return Err(Error::new(format!("the prior of `{name}` has next to nothing inside its bounds")));
        }
        let log = prior.log_base.is_some() || prior.family.spans_decades();
        Ok(Some(Uncertain { parameter: index, log, prior: Some((prior, shares)) }))
    }

    fn own(&self, x: f64) -> f64 {
        if self.log { x.exp() } else { x }
    }
}
