//! The band of a fit at every row: explore the confidence region once, then find each row's extremes over it.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::band::{Band, Method, Options};
use super::delta_method::DeltaMethod;
use super::forecast::Sites;
use super::landmarks::{along_profiles, envelope, explore};
use super::new_data::prediction_intervals;
use super::shared_points::SharedPoints;
use super::stretch::{BandSearch, Outcome, Row, stretch};
use crate::infer::fit::{Fit, Optimum, include};
use crate::infer::likelihood::{Degenerate, Expense};
use crate::infer::profile::Survey;
use crate::numeric::min_max;
use crate::work::{Cancel, Error, Result, Work};

/// Rows whose searches share their points, in one task.
const STRETCH: usize = 16;
/// The stretches in the first round, and the factor by which rounds grow. Later ones find most of their points shared.
const ROUNDS: [usize; 2] = [8, 4];
/// The effort of one evaluation, up to which other arms get whole searches, as those of any formula do.
const CHEAP: f64 = 2e4;
const MOST_RESTARTS: usize = 10;

#[derive(Default, Serialize, Deserialize)]
pub struct Prediction {
    pub bands: Vec<Band>,
    pub df: usize,
    /// Why there are only estimates.
    pub without_intervals: Option<Degenerate>,
    /// The log-likelihood gained over the fit's optimum.
    pub gained: f64,
    pub better: Option<Optimum>,
    /// The parameters whose profiles have no end, for which profile-wise bands gave way to the region's.
    pub endless: Vec<String>,
}

/// Meeting a better optimum starts the band again from there. `preview` sees the delta method's band first.
pub fn predict(
    mut fit: Fit,
    sites: &Sites,
    options: &Options,
    work: &Work,
    preview: &dyn Fn(&[Band]),
) -> Result<Prediction> {
    let before = fit.best().cost;
    for restart in 0..MOST_RESTARTS {
        let (cost, mut found) = (fit.best().cost, estimates(&fit, sites, options, &work.cancel)?);
        found.without_intervals = fit.without_intervals(&work.cancel)?;
        if found.without_intervals.is_none() {
            find_bands(&mut fit, sites, options, &mut found, &work.part(restart), preview)?;
        }
        if fit.best().cost < cost && fit.problem.is_spike(&fit.position(), &work.cancel) {
            let is_pole = fit.problem.is_at_pole(&fit.position(), &work.cancel);
            found.without_intervals = Some(if is_pole { Degenerate::Pole } else { Degenerate::BesideSpike });
            fit.optima.retain(|optimum| optimum.cost >= cost);
        }
        for band in found.bands.iter_mut().filter(|band| found.without_intervals.is_some() || band.estimate.is_nan()) {
            *band = Band { estimate: band.estimate, ..Band::default() };
        }
        if fit.best().cost == cost {
            let better = (cost < before).then(|| fit.best().clone());
            return Ok(Prediction { gained: before - cost, better, ..found });
        }
    }
    Err(Error::new(
        "the bands keep leading to better optima, so the likelihood may have no maximum: bound the parameters",
    ))
}

/// Bands of no width.
fn estimates(fit: &Fit, sites: &Sites, options: &Options, cancel: &Cancel) -> Result<Prediction> {
    let mut bands =
        sites.forecast(&fit.problem, 0..sites.target_of.len(), cancel)?.bands(&fit.best().values, options.quantiles)?;
    bands.iter_mut().filter(|band| band.mean[0].is_finite()).for_each(|band| band.estimate = band.mean[0]);
    Ok(Prediction { bands, ..Prediction::default() })
}

/// Widens the estimates. It stops on meeting a better optimum, which is then the fit's.
fn find_bands(
    fit: &mut Fit,
    sites: &Sites,
    options: &Options,
    found: &mut Prediction,
    work: &Work,
    preview: &dyn Fn(&[Band]),
) -> Result<()> {
    let (cost, uncertainty) = (fit.best().cost, fit.uncertainty(&work.cancel)?);
    let DeltaMethod { df, thresholds, is_read, bands } =
        DeltaMethod::new(fit, &uncertainty, sites, options, &work.cancel)?;
    preview(&bands);
    let (information, mut points) = (&uncertainty.information, Vec::new());
    found.df = df;
    if options.method == Method::Profiles {
        (points, found.endless) = along_profiles(fit, thresholds[0], options.samples, work)?;
    }
    let wants_extremes = options.method != Method::Profiles || !found.endless.is_empty();
    if wants_extremes {
        let rays = (options.method == Method::Region).then_some(options.samples);
        points = explore(fit, information, &thresholds, rays, work)?;
    }
    if fit.best().cost < cost {
        return Ok(());
    }
    let outermost = envelope(fit, sites, &points, &thresholds, options.quantiles, &mut found.bands, work)?;
    if wants_extremes {
        let (x, mut likelihood) = (fit.position(), fit.problem.likelihood_holding(|i| is_read[i], &work.cancel));
        let estimate = likelihood.fisher_information(&x).map_err(|_| fit.problem.explain(&x, &work.cancel))?;
        let effort = likelihood.statistics().effort;
        let scouts = fit.problem.expense() > Expense::Formula && effort >= CHEAP && fit.problem.rugged().is_empty();
        let mut shared = SharedPoints::new(estimate, effort);
        shared.extend(points.iter().map(|point| point.x.clone()));
        drop(likelihood);
        let (is_read, quantiles, landmarks) = (&is_read[..], options.quantiles, &points[..]);
        let survey = Survey::new(fit, min_max(thresholds.iter().copied())[1], &work.cancel)?;
        let search = BandSearch { fit, sites, information, is_read, quantiles, landmarks, scouts, survey, shared };
        let landmark = |k: Option<usize>| Some(points[k?].x.clone());
        let row = |row: usize| Row { threshold: thresholds[row], outermost: outermost[row].map(landmark) };
        for optimum in extremes(search, &row, &mut found.bands, work)? {
            include(&mut fit.optima, optimum);
        }
    }
    if options.quantiles.is_none() && fit.best().cost == cost {
        prediction_intervals(fit, &uncertainty, sites, options, &mut found.bands, &work.cancel)?;
    }
    Ok(())
}

/// Widens each band to its extremes, in rounds that each spread over all the rows. Returns any better optima.
fn extremes(
    mut search: BandSearch,
    row: &(dyn Fn(usize) -> Row + Sync),
    bands: &mut [Band],
    work: &Work,
) -> Result<Vec<Optimum>> {
    let (rows, mut better) = (bands.len(), Vec::new());
    let firsts = (0..rows).step_by(STRETCH).sorted_by_cached_key(|first| first.reverse_bits()).collect_vec();
    let (mut rest, mut size) = (&firsts[..], ROUNDS[0]);
    while !rest.is_empty() && better.is_empty() {
        let (now, later) = rest.split_at(size.min(rest.len()));
        let outcomes = work.part(size).round("stretches of the band", now.len(), |k, work| {
            stretch(&search, now[k], &Vec::from_iter((now[k]..rows.min(now[k] + STRETCH)).map(row)), &work.cancel)
        })?;
        for (&first, outcome) in now.iter().zip(outcomes) {
            match outcome {
                Outcome::Bands(exact, points) => {
                    bands[first..].iter_mut().zip(&exact).for_each(|(band, exact)| band.include(exact));
                    search.shared.extend(points);
                }
                Outcome::Better(optimum) => better.push(optimum),
            }
        }
        (rest, size) = (later, ROUNDS[1] * size);
    }
    Ok(better)
}
