//! Prediction bands.

mod climb;
mod draws;
mod ends;
mod forecast;
mod landmarks;

use std::ops::Range;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use draws::central_bands;
pub use forecast::{Sites, Target, Targets};

use super::fit::{Fit, Threshold, include};
use super::profile::{Ending, Profile, Verdict};
use super::sample::Region;
use crate::work::{Error, Result, Work};
use climb::is_loose;
use ends::Outcome;
use landmarks::{inside, parameter_profiles};

/// Rows whose searches start from each other, in one task.
const CHAIN: usize = 16;
/// Parameter sets in one task.
const BATCH: usize = 50;
/// Landmarks on the boundary for a formula, and for a model that needs a solve.
const RAYS: [usize; 2] = [200, 40];
const MOST_RESTARTS: usize = 10;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Method {
    /// The profile interval of the prediction at each row.
    #[default]
    Pointwise,
    /// The envelope over the joint confidence region, which holds the whole curve at once.
    Region,
    /// The envelope over each parameter's profile: quick, and narrower than the region's.
    Profiles,
}

pub struct Options {
    pub method: Method,
    pub level: f64,
    pub threshold: Threshold,
    pub df: Option<usize>,
    /// On the region's boundary, or along each profile.
    pub samples: usize,
    /// Of the noise, for the band of new data.
    pub quantiles: [f64; 2],
}

/// One row's prediction. An open end is infinite, and what is unknown `NaN`.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Band {
    pub estimate: f64,
    pub mean: [f64; 2],
    pub data: [f64; 2],
    /// The free parameter whose bound shaped an end.
    pub limited_by: Option<usize>,
}

impl Default for Band {
    fn default() -> Self {
        Band { estimate: f64::NAN, mean: [f64::NAN; 2], data: [f64::NAN; 2], limited_by: None }
    }
}

fn union(a: [f64; 2], b: [f64; 2]) -> [f64; 2] {
    [a[0].min(b[0]), a[1].max(b[1])]
}

fn merge(bands: &mut [Band], others: &[Band]) {
    for (band, other) in bands.iter_mut().zip(others).filter(|(band, _)| band.estimate.is_finite()) {
        (band.mean, band.data) = (union(band.mean, other.mean), union(band.data, other.data));
        band.limited_by = band.limited_by.or(other.limited_by);
    }
}

#[derive(Default, Serialize, Deserialize)]
pub struct Prediction {
    pub bands: Vec<Band>,
    pub df: usize,
    /// Why there are only estimates, as [`Fit::without_intervals`].
    pub without_intervals: Option<String>,
    /// The log-likelihood gained over the fit's optimum.
    pub gained: f64,
    /// The parameters whose profiles have no end, for which profile-wise bands gave way to the region's.
    pub endless: Vec<String>,
}

/// The band at each row. Meeting a better optimum starts them again from there.
pub fn predict(mut fit: Fit, sites: &Sites, options: &Options, work: &Work) -> Result<Prediction> {
    let (before, rows) = (fit.best().cost, 0..sites.target_of.len());
    for restart in 0..MOST_RESTARTS {
        let (work, mut found) = (&work.part(restart), Prediction::default());
        if let Some(why) = fit.without_intervals(&work.cancel)? {
            let bands = at_estimate(&fit, sites, rows, options, work)?;
            found.bands = bands.iter().map(|band| Band { estimate: band.estimate, ..Band::default() }).collect();
            return Ok(Prediction {
                without_intervals: Some(why.to_owned()),
                gained: before - fit.best().cost,
                ..found
            });
        }
        let df = if options.method == Method::Pointwise { Some(1) } else { options.df };
        let threshold = Region::new(&fit, options.threshold, options.level, df, &work.cancel)?.threshold;
        let is_cheap = fit.problem.study.model.space.is_none();
        let (mut points, information) = (Vec::new(), fit.information(&work.cancel)?);
        if options.method == Method::Profiles {
            (points, found.endless) = along_profiles(&mut fit, threshold, options.samples, work)?;
        } else if is_cheap || !information.flat.is_empty() || is_loose(&fit.problem, &fit.position(), &information) {
            points = inside(&parameter_profiles(&mut fit, threshold, &[], work)?);
        }
        let region = Region::new(&fit, options.threshold, options.level, df, &work.cancel)?;
        found.bands = at_estimate(&fit, sites, rows.clone(), options, work)?;
        if options.method != Method::Profiles || !found.endless.is_empty() {
            if is_cheap && region.axes.len() > 1 {
                points.extend(on_boundary(&region, RAYS[usize::from(fit.problem.is_dynamic())], &work.part(0))?);
            }
            let outcomes = work.round("stretches of the band", rows.len().div_ceil(CHAIN), |k, work| {
                let first = k * CHAIN;
                ends::chain(&region, sites, first..rows.end.min(first + CHAIN), &points, options.quantiles, work)
            })?;
            let mut better = Vec::new();
            for (bands, outcome) in found.bands.chunks_mut(CHAIN).zip(outcomes) {
                match outcome {
                    Outcome::Bands(exact) => merge(bands, &exact),
                    Outcome::Better(optimum) => better.push(optimum),
                }
            }
            if !better.is_empty() {
                better.into_iter().for_each(|optimum| include(&mut fit.optima, optimum));
                continue;
            }
            points.clear();
        }
        if options.method == Method::Region && !region.axes.is_empty() {
            points = on_boundary(&region, options.samples, work)?;
        }
        // Few tasks, since each returns a band for every row.
        let batches: Vec<_> = points.chunks(points.len().div_ceil(16).max(BATCH)).collect();
        let envelopes = work.round("envelopes", batches.len(), |k, work| {
            let mut forecast = sites.forecast(&fit.problem, rows.clone(), &work.cancel)?;
            let mut bands = vec![Band::default(); rows.len()];
            for x in batches[k] {
                // A point at which the model cannot be solved this far has no prediction to add.
                forecast.widen(&fit.problem.values(x), options.quantiles, &mut bands).ok();
            }
            work.cancel.check().map(|()| bands)
        })?;
        envelopes.iter().for_each(|envelope| merge(&mut found.bands, envelope));
        return Ok(Prediction { df: region.df, gained: before - fit.best().cost, ..found });
    }
    Err(Error::new(
        "the bands keep leading to better optima, so the likelihood may have no maximum: bound the parameters",
    ))
}

fn at_estimate(fit: &Fit, sites: &Sites, rows: Range<usize>, options: &Options, work: &Work) -> Result<Vec<Band>> {
    let mut bands = vec![Band::default(); rows.len()];
    sites.forecast(&fit.problem, rows, &work.cancel)?.widen(&fit.best().values, options.quantiles, &mut bands)?;
    let band =
        |band: Band| if band.mean[0].is_finite() { Band { estimate: band.mean[0], ..band } } else { Band::default() };
    Ok(bands.into_iter().map(band).collect())
}

fn on_boundary(region: &Region, n: usize, work: &Work) -> Result<Vec<Vec<f64>>> {
    let batches = work.round("batches of samples", n.div_ceil(BATCH), |batch, work| {
        let (mut probe, mut random) = (region.probe(&work.cancel), work.seed.random());
        let rays = (0..BATCH.min(n - batch * BATCH)).map(|_| region.random_ray(&mut random));
        rays.map(|ray| work.cancel.check().map(|()| probe.boundary(&ray))).collect::<Result<Vec<_>>>()
    })?;
    Ok(batches.concat())
}

/// `n` points from end to end of each parameter's profile (Simpson and Maclaren 2023).
/// If some have no end, their names, and only the points that showed this.
fn along_profiles(fit: &mut Fit, threshold: f64, n: usize, work: &Work) -> Result<(Vec<Vec<f64>>, Vec<String>)> {
    let first = parameter_profiles(fit, threshold, &[], &work.part(0))?;
    let is_endless = |profile: &Profile| {
        let stops = |ending| matches!(ending, Ending::Closed | Ending::Bound);
        profile.verdict == Verdict::Flat || !profile.intervals[0].ends.iter().all(|end| stops(end.ending))
    };
    let endless: Vec<String> = first.iter().filter(|each| is_endless(&each.1)).map(|each| each.0.clone()).collect();
    if !endless.is_empty() {
        return Ok((inside(&first), endless));
    }
    let grid = |(_, profile): &(String, Profile)| {
        let mut values =
            profile.samples.iter().filter(|sample| sample.deviance <= threshold).map(|sample| sample.value);
        let Some((low, high)) = values.next().zip(values.next_back()) else { return Vec::new() };
        (1..n - 1).map(|k| low + (high - low) * k as f64 / (n - 1) as f64).collect()
    };
    let grids: Vec<Vec<f64>> = first.iter().map(grid).collect();
    Ok((inside(&parameter_profiles(fit, threshold, &grids, &work.part(1))?), endless))
}
