//! Profile-likelihood intervals of several quantities at several levels, for one fit or for each group.

use std::sync::Arc;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::fit::{Fit, Optimum, Threshold, Uncertainty, include, polish};
use super::groups::Fits;
use super::likelihood::{Degenerate, Formulas, Quantity};
use super::profile::{Detail, Ending, Interval, Limit, Profile, ProfileRequest, Verdict, between, profiles};
use crate::numeric::distinct;
use crate::table::{Column, Table};
use crate::work::{Cancel, Diagnostic, Error, Result, Work};

const MOST_RESTARTS: usize = 5;
/// Groups whose curves are kept.
const MOST_CURVES: usize = 100;
/// With more parameters than this, a path leaves out the levels of those with `per`.
const MOST_COLUMNS: usize = 1000;

pub struct ProfileOptions {
    /// `None` stands for every estimated parameter.
    pub formulas: Option<Formulas>,
    /// In any order.
    pub levels: Vec<f64>,
    pub threshold: Threshold,
    /// More values to visit, by the name of their quantity.
    pub grid: Vec<Column>,
}

/// The profiles of one fit.
pub struct Profiles {
    /// With any better optimum that they found.
    pub fit: Fit,
    pub quantities: Vec<Quantity>,
    /// Empty if there can be no intervals, and short while they are being traced.
    pub profiles: Vec<Profile>,
    /// For each quantity: each level, with its threshold.
    pub levels: Vec<Vec<(f64, f64)>>,
    pub without_intervals: Option<Degenerate>,
    /// At the best optimum, if there can be intervals.
    uncertainty: Option<Arc<Uncertainty>>,
    /// The log-likelihood gained over the fit's optimum.
    pub gained: f64,
}

/// One quantity at the highest level.
#[derive(Serialize, Deserialize)]
pub struct Summary {
    pub name: String,
    pub log: bool,
    pub value: f64,
    /// Wald's, for comparison.
    pub stderr: f64,
    /// Of a quantity that reads the noise: its estimate once the fitted means are allowed for.
    pub adjusted: Option<f64>,
    /// Each level, with its threshold.
    pub levels: Vec<(f64, f64)>,
    /// `NaN` where the data leave it open.
    pub ends: [f64; 2],
    /// What limits each end, and the parameter whose bound has a part in that.
    pub endings: [Option<(Ending, Option<String>)>; 2],
    /// Only if there are several.
    pub pieces: Vec<[f64; 2]>,
    /// `None` where there can be no intervals.
    pub verdict: Option<Verdict>,
}

/// What is kept of one group's [`Profiles`].
#[derive(Serialize, Deserialize)]
pub struct GroupProfiles {
    pub summaries: Vec<Summary>,
    /// Of the first groups only: each quantity's [path](Profiles::path) and [curve](Profiles::curve).
    pub curves: Vec<(Table, Vec<[f64; 2]>)>,
    pub better: Option<Optimum>,
}

impl ProfileOptions {
    /// `preview` sees the profiles that are finished.
    pub fn single(&self, fit: Fit, work: &Work, preview: &(dyn Fn(&Profiles) + Sync)) -> Result<Profiles> {
        self.trace(fit, Detail::Curve, work, preview)
    }

    pub fn each(&self, fits: &Fits, work: &Work) -> Result<Vec<Result<GroupProfiles>>> {
        fits.each(&Vec::from_iter(0..fits.groups.len()), work, |group, fit, work| {
            let detail = if group < MOST_CURVES { Detail::Curve } else { Detail::Ends };
            let all = self.trace(fit, detail, work, &|_| ())?;
            let drawn = (0..all.profiles.len()).filter(|_| detail == Detail::Curve);
            let curves = drawn.map(|k| (all.path(k), all.curve(k))).collect();
            let (summaries, better) = (all.summaries(&work.cancel), all.better());
            Ok(GroupProfiles { summaries, curves, better })
        })
    }

    fn trace(&self, fit: Fit, detail: Detail, work: &Work, preview: &(dyn Fn(&Profiles) + Sync)) -> Result<Profiles> {
        let (problem, x) = (&fit.problem, fit.position());
        let quantities = match &self.formulas {
            Some(formulas) => formulas.quantities(problem)?,
            None => Quantity::parameters(problem, 0..problem.free.len()),
        };
        if quantities.is_empty() {
            return Err(Error::new("there is nothing to profile: the fit estimates no parameter"));
        }
        let quantities: Vec<_> = quantities.into_iter().map(|q| q.checked(problem, &x, &work.cancel)).try_collect()?;
        let before = fit.best().cost;
        let levels = vec![self.levels.iter().map(|&level| (level, f64::NAN)).collect(); quantities.len()];
        let (profiles, without_intervals, uncertainty) = Default::default();
        let mut all = Profiles { fit, quantities, profiles, levels, without_intervals, uncertainty, gained: 0.0 };
        all.assess(&work.cancel)?;
        // Thresholds and adjustments belong to an optimum, so a better one starts everything again.
        for restart in 0..=MOST_RESTARTS {
            let cost = all.fit.best().cost;
            self.attempt(&mut all, detail, restart == MOST_RESTARTS, &work.part(restart), preview)?;
            if all.fit.best().cost >= cost {
                break;
            }
            all.assess(&work.cancel)?;
            if !all.profiles.is_empty() {
                break;
            }
        }
        if all.without_intervals.is_some() {
            all.profiles.clear();
        }
        Ok(Profiles { gained: before - all.fit.best().cost, ..all })
    }

    /// Fills in the thresholds and the profiles; not the profiles if a better optimum has outdated them, unless it `is_last`.
    fn attempt(
        &self,
        all: &mut Profiles,
        detail: Detail,
        is_last: bool,
        work: &Work,
        preview: &(dyn Fn(&Profiles) + Sync),
    ) -> Result<()> {
        let Profiles { fit, quantities, levels, uncertainty: Some(uncertainty), .. } = all else { return Ok(()) };
        let (x, grids) = (fit.position(), self.grids(quantities)?);
        // The quantities that are profiled on the likelihood itself, and those on the adjusted one.
        let (mut groups, mut ascending, cost) = ([Vec::new(), Vec::new()], Vec::new(), fit.best().cost);
        for (k, quantity) in quantities.iter().enumerate() {
            let (_, gradient) = quantity.expand(&fit.problem, &x, &work.cancel);
            let threshold =
                |&level: &f64| (level, uncertainty.threshold(&fit.problem, self.threshold, level, &gradient));
            levels[k] = self.levels.iter().map(threshold).collect();
            ascending.push(distinct(levels[k].iter().map(|level| level.1)));
            groups[usize::from(uncertainty.adjusts(self.threshold, &gradient))].push(k);
        }
        let request = |&k: &usize| {
            let (quantity, thresholds, grid) = (&quantities[k], &ascending[k], &grids[k]);
            ProfileRequest { quantity, thresholds, grid, detail }
        };
        let [plain, of_noise] = groups.each_ref().map(|group| Vec::from_iter(group.iter().map(request)));
        let mut found = profiles(fit, &plain, work, &|fit, done| {
            let (quantities, levels) = groups[0].iter().map(|&k| (quantities[k].clone(), levels[k].clone())).unzip();
            let (fit, profiles, uncertainty) = (fit.clone(), done.to_vec(), Some(uncertainty.clone()));
            preview(&Profiles { fit, quantities, profiles, levels, without_intervals: None, uncertainty, gained: 0.0 });
        })?;
        if fit.best().cost < cost && !is_last && !(of_noise.is_empty() && uncertainty.is_uniform()) {
            return Ok(());
        }
        if !of_noise.is_empty() {
            let problem = fit.problem.adjusted(&uncertainty.adjustments);
            let start = polish(&problem, &uncertainty.adjusted, &work.cancel)?;
            let mut adjusted = Fit { problem, optima: vec![start.clone()] };
            found.extend(profiles(&mut adjusted, &of_noise, &work.part(MOST_RESTARTS), &|_, _| ())?);
            if adjusted.best().cost < start.cost && !is_last {
                let other = polish(&fit.problem, &adjusted.position(), &work.cancel)?;
                if fit.deviance(other.cost) < -2e-3 {
                    include(&mut fit.optima, other);
                    return Ok(());
                }
            }
        }
        all.profiles =
            groups.concat().into_iter().zip(found).sorted_by_cached_key(|each| each.0).map(|each| each.1).collect();
        Ok(())
    }

    /// For each quantity, on its search scale.
    fn grids(&self, quantities: &[Quantity]) -> Result<Vec<Vec<f64>>> {
        let mut grids = vec![Vec::new(); quantities.len()];
        for column in &self.grid {
            let names = quantities.iter().map(|quantity| quantity.name.as_str());
            let Some(k) = names.clone().position(|name| name == column.name) else {
                let fault = Diagnostic::new(format!("`grid` names `{}`, which is not profiled here", column.name));
                return Err(fault.suggest(&column.name, names).into());
            };
            let values = column.numbers()?;
            grids[k] = values.iter().map(|&value| quantities[k].searched(value)).filter(|v| v.is_finite()).collect();
        }
        Ok(grids)
    }
}

impl Profiles {
    fn assess(&mut self, cancel: &Cancel) -> Result<()> {
        self.without_intervals = self.fit.without_intervals(cancel)?;
        let uncertainty = self.without_intervals.is_none().then(|| self.fit.uncertainty(cancel));
        self.uncertainty = uncertainty.transpose()?.map(Arc::new);
        Ok(())
    }

    pub fn better(&self) -> Option<Optimum> {
        (self.gained > 0.0).then(|| self.fit.best().clone())
    }

    /// Takes back the verdict of each named quantity that seems to have an end.
    pub fn mark_conditional(&mut self, names: &[String]) {
        for (quantity, profile) in self.quantities.iter().zip(&mut self.profiles) {
            if names.contains(&quantity.name) && profile.reached().next().is_some() {
                profile.verdict = Verdict::Conditional;
            }
        }
    }

    /// Of the quantity `k`, if it has been traced.
    pub fn interval(&self, k: usize, threshold: f64) -> Option<&Interval> {
        self.profiles.get(k)?.intervals.iter().find(|interval| interval.threshold == threshold)
    }

    /// The position of each end that was found, with its quantity's name.
    pub fn ends(&self) -> impl Iterator<Item = (&str, &[f64])> {
        let all = self.quantities.iter().zip(&self.profiles);
        all.flat_map(|(quantity, profile)| profile.reached().map(|end| (quantity.name.as_str(), &end.x[..])))
    }

    /// Of the quantities that have been traced, or of all if there can be no intervals.
    pub fn summaries(&self, cancel: &Cancel) -> Vec<Summary> {
        let (fit, x) = (&self.fit, self.fit.position());
        let summary = |(k, quantity): (usize, &Quantity)| {
            let (profile, (value, gradient)) = (self.profiles.get(k), quantity.expand(&fit.problem, &x, cancel));
            let widest = profile.and_then(|profile| profile.intervals.last());
            let ends = [0, 1].map(|k| widest.map(|widest| &widest.ends[k]));
            let ending = |end: &Limit| (end.ending, end.limited_by.map(|i| fit.problem.name(i).to_owned()));
            let is_apart = |own: &f64| (own - value).abs() > 1e-6 * value.abs();
            Summary {
                name: quantity.name.clone(),
                log: quantity.log,
                value,
                stderr: self.uncertainty.as_ref().map_or(f64::NAN, |uncertainty| uncertainty.stderr(&gradient)),
                adjusted: profile.map(|profile| profile.estimate).filter(is_apart),
                levels: self.levels[k].clone(),
                ends: ends.map(|end| end.filter(|end| end.ending == Ending::Closed).map_or(f64::NAN, |end| end.value)),
                endings: ends.map(|end| end.map(ending)),
                pieces: widest.filter(|widest| widest.pieces.len() > 1).map_or(Vec::new(), |own| own.pieces.clone()),
                verdict: profile.map(|profile| profile.verdict),
            }
        };
        let known = if self.without_intervals.is_some() { self.quantities.len() } else { self.profiles.len() };
        self.quantities[..known].iter().enumerate().map(summary).collect()
    }

    /// The estimated parameters that are followed along the profile of the quantity `k`.
    pub fn followed(&self, k: usize) -> impl Iterator<Item = usize> {
        let (problem, own) = (&self.fit.problem, self.quantities[k].coordinate());
        let is_shown = move |i: usize| problem.free.len() <= MOST_COLUMNS || problem.parameter(i).per.is_empty();
        (0..problem.free.len()).filter(move |&i| Some(i) != own && is_shown(i))
    }

    /// `value`, `deviance`, and the [followed](Self::followed) parameters along the profile of the quantity `k`.
    pub fn path(&self, k: usize) -> Table {
        let (problem, quantity, samples) = (&self.fit.problem, &self.quantities[k], &self.profiles[k].samples);
        let values = Column::of_numbers("value", samples.iter().map(|s| quantity.own(problem, s.value)));
        let deviances = Column::of_numbers("deviance", samples.iter().map(|s| s.deviance.max(0.0)));
        let mut table = Table::new([Column { log: quantity.log, ..values }, deviances]);
        for i in self.followed(k) {
            let suffix = if matches!(problem.name(i), "name" | "value" | "deviance") { "_estimate" } else { "" };
            let values = samples.iter().map(|s| problem.own(i, s.x[i]));
            let column = Column::of_numbers(problem.name(i).to_owned() + suffix, values);
            table.set(Column { log: problem.coordinates[i].log, ..column });
        }
        table
    }

    /// The deviance of the quantity `k` as a smooth line.
    pub fn curve(&self, k: usize) -> Vec<[f64; 2]> {
        const STEPS: u32 = 6;
        let samples = &self.profiles[k].samples;
        let stretches = samples.array_windows().flat_map(|[from, to]| {
            let shares = (0..STEPS).map(|step| f64::from(step) / f64::from(STEPS));
            shares.map(|share| (from.value + share * (to.value - from.value), between(from, to, share)))
        });
        let points = stretches.chain(samples.last().map(|last| (last.value, last.deviance)));
        points.map(|(value, deviance)| [self.quantities[k].own(&self.fit.problem, value), deviance.max(0.0)]).collect()
    }
}
