//! Points of the confidence region that no band may leave out: those along each parameter's profile, and some on
//! the boundary. All rows share them, and their solves.
//!
//! Where the data hardly pin down a parameter, a prediction can be all but constant around the estimate and still move
//! far inside the region, as a probability does when the classes are separated. Near a curve's peak, it is
//! least on the far side of its own maximum. A search from the estimate gets to neither.

use serde::{Deserialize, Serialize};

use super::band::Band;
use super::forecast::{Forecast, Sites};
use crate::infer::fit::{Fit, Information, Optimum};
use crate::infer::likelihood::{Expense, Problem};
use crate::infer::profile::{Ending, Profile, Sample, Verdict, outline, parameter_profiles};
use crate::infer::sample::Region;
use crate::numeric::{distinct, min_max};
use crate::solve::Failure;
use crate::work::{Cancel, Result, Work, rule};

/// Points on the boundary in random directions: for each pair of axes, and at most, by the [`Expense`] of the model.
const RAYS: (usize, [usize; 3]) = (24, [200, 40, 0]);
/// Axes of the Wald ellipsoid that are followed to the boundary.
const MOST_AXES: usize = 100;
/// Points in one task, at the least.
const BATCH: usize = 50;

#[derive(Clone, Serialize, Deserialize)]
pub struct Landmark {
    pub x: Vec<f64>,
    /// It lies inside any threshold from this one up.
    pub deviance: f64,
}

impl From<Sample> for Landmark {
    fn from(Sample { x, deviance, .. }: Sample) -> Self {
        Landmark { x, deviance }
    }
}

/// For regions at any of the thresholds. `rays` takes the place of the usual count.
pub fn explore(
    fit: &mut Fit,
    information: &Information,
    thresholds: &[f64],
    rays: Option<usize>,
    work: &Work,
) -> Result<Vec<Landmark>> {
    let extremes = distinct(min_max(thresholds.iter().copied()));
    let (expense, top) = (fit.problem.expense(), extremes[extremes.len() - 1]);
    let mut points = Vec::new();
    if (expense < Expense::Pde || fit.loose(information).next().is_some()) && rule("landmarks-on-profiles") {
        points.extend(outline(fit, information, &extremes, work)?.into_iter().map(Landmark::from));
    }
    let of = |other: &Optimum| Landmark { x: fit.problem.position(&other.values), deviance: fit.deviance(other.cost) };
    points.extend(fit.optima[1..].iter().map(of).filter(|other| other.deviance < top));
    for (k, &deviance) in extremes.iter().enumerate() {
        let region = Region::new(fit, deviance, &work.cancel)?;
        let pairs = region.axes.count() * region.axes.count().saturating_sub(1) / 2;
        let random = rays.unwrap_or(RAYS.1[expense as usize].min(RAYS.0 * pairs));
        let axes = Vec::from_iter(region.axes.some(MOST_AXES));
        let count = 2 * axes.len() + if region.axes.is_empty() { 0 } else { random };
        points.extend(work.part(k).batches("batches of rays", (count, BATCH), |batch, work| {
            let (mut probe, mut random) = (region.probe(&work.cancel), work.seed.random());
            let ray = |j: usize| match axes.get(j / 2) {
                Some(axis) => axis * [1.0, -1.0][j % 2] * deviance.sqrt(),
                None => region.random_ray(&mut random),
            };
            Ok(batch.map(ray).map(|ray| Landmark { x: probe.boundary(ray.as_slice()), deviance }).collect())
        })?);
    }
    Ok(points)
}

/// `n` points from end to end of each parameter's profile (Simpson and Maclaren 2023), or else the names of those
/// that have no end.
pub fn along_profiles(fit: &mut Fit, threshold: f64, n: usize, work: &Work) -> Result<(Vec<Landmark>, Vec<String>)> {
    let first = parameter_profiles(fit, &[threshold], &[], &work.part(0))?;
    let is_endless = |profile: &Profile| {
        profile.verdict == Verdict::Flat
            || !profile.intervals[0].ends.iter().all(|end| end.is_reached() || end.ending == Ending::Bound)
    };
    let endless = first.iter().filter(|each| is_endless(&each.1));
    let endless: Vec<String> = endless.map(|each| fit.problem.name(each.0).to_owned()).collect();
    if !endless.is_empty() {
        return Ok((Vec::new(), endless));
    }
    let grid = |(_, profile): &(usize, Profile)| {
        let mut values =
            profile.samples.iter().filter(|sample| sample.deviance <= threshold).map(|sample| sample.value);
        let Some((low, high)) = values.next().zip(values.next_back()) else { return Vec::new() };
        (1..n - 1).map(|k| low + (high - low) * k as f64 / (n - 1) as f64).collect()
    };
    let grids: Vec<Vec<f64>> = first.iter().map(grid).collect();
    let samples =
        parameter_profiles(fit, &[threshold], &grids, &work.part(1))?.into_iter().flat_map(|each| each.1.samples);
    Ok((samples.filter(|sample| sample.deviance <= threshold).map(Landmark::from).collect(), endless))
}

/// Widens each row's band to hold the landmarks under its threshold. Returns those at which it is least and greatest.
pub fn envelope(
    fit: &Fit,
    sites: &Sites,
    points: &[Landmark],
    thresholds: &[f64],
    quantiles: Option<[f64; 2]>,
    bands: &mut [Band],
    work: &Work,
) -> Result<Vec<[Option<usize>; 2]>> {
    let include = |(band, outermost): (&mut Band, &mut [Option<usize>; 2]), other: &Band, at: [Option<usize>; 2]| {
        let before = band.mean;
        band.include(other);
        (0..2).filter(|&k| band.mean[k] != before[k] && !band.mean[k].is_nan()).for_each(|k| outermost[k] = at[k]);
    };
    // Few tasks, since each returns a band for every row.
    let (size, rows) = (points.len().div_ceil(16).max(BATCH), bands.len());
    let parts = work.round("envelopes", points.len().div_ceil(size), |batch, work| {
        let (mut part, mut outermost) = (bands.to_vec(), vec![[None; 2]; rows]);
        let mut forecast = sites.forecast(&fit.problem, 0..rows, &work.cancel)?;
        for (k, point) in points.iter().enumerate().skip(batch * size).take(size) {
            let mut own = Vec::from_iter(part.iter().map(|band| Band { failed: 0, ..*band }));
            let at = (&fit.problem, &fit.problem.values(&point.x)[..]);
            widen_where_solved(&mut forecast, at, quantiles, &mut own, rows.div_ceil(64), &work.cancel)?;
            for row in (0..rows).filter(|&row| point.deviance <= thresholds[row]) {
                include((&mut part[row], &mut outermost[row]), &own[row], [Some(k); 2]);
            }
        }
        Ok((part, outermost))
    })?;
    let mut outermost = vec![[None; 2]; rows];
    for (part, at) in parts {
        (0..rows).for_each(|row| include((&mut bands[row], &mut outermost[row]), &part[row], at[row]));
    }
    Ok(outermost)
}

/// The model may blow up before the last row and not before the first, so a failure halves the rows, down to `fewest`.
fn widen_where_solved(
    forecast: &mut Forecast,
    (problem, values): (&Problem, &[f64]),
    quantiles: Option<[f64; 2]>,
    bands: &mut [Band],
    fewest: usize,
    cancel: &Cancel,
) -> Result<()> {
    match forecast.widen(values, quantiles, bands) {
        Ok(()) => {}
        Err(Failure::Cancelled) => return Err(Failure::Cancelled.into()),
        Err(_) if bands.len() <= fewest => bands.iter_mut().for_each(|band| band.failed = 1),
        Err(_) => {
            let (first, middle) = (forecast.rows.start, bands.len() / 2);
            for half in [0..middle, middle..bands.len()] {
                let mut own = forecast.sites.forecast(problem, first + half.start..first + half.end, cancel)?;
                widen_where_solved(&mut own, (problem, values), quantiles, &mut bands[half], fewest, cancel)?;
            }
        }
    }
    Ok(())
}
