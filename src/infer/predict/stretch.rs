//! The band at a stretch of neighbouring rows, which is one task.

use std::cell::OnceCell;

use itertools::{Itertools, izip};
use serde::{Deserialize, Serialize};

use super::band::{Band, union};
use super::extremes::Extremes;
use super::forecast::Sites;
use super::goal::{End, Goal, Iterate, SAME};
use super::landmarks::Landmark;
use super::newton::{Newton, Step};
use super::shared_points::{SharedPoints, bits};
use super::sweep::{Starts, Sweep};
use super::valleys::Valleys;
use crate::infer::fit::{Fit, Information, Optimum, Spacing, polish};
use crate::optimise::Coordinate;
use crate::work::{Cancel, Result, rule};

const SIDES: [f64; 2] = [-1.0, 1.0];
/// A parameter has run off if it has moved by this factor, and a prediction if by this many standard errors.
const FAR: f64 = 1e4;

/// The square of a larger prediction is near the end of the numbers.
const OVERFLOWING: f64 = 1e100;

pub struct Row {
    pub threshold: f64,
    /// The known points of the region at which the prediction is least and greatest.
    pub outermost: [Option<Vec<f64>>; 2],
}

#[derive(Serialize, Deserialize)]
pub enum Outcome {
    /// With the points that the search went to, for others to share.
    Bands(Vec<Band>, Vec<Vec<f64>>),
    /// It beats the estimate, so every band has to start again.
    Better(Optimum),
}

/// What the searches at all rows have in common.
pub struct BandSearch<'a> {
    pub fit: &'a Fit,
    pub sites: &'a Sites,
    /// At the estimate.
    pub information: &'a Information,
    /// For each free parameter, whether some row's prediction reads it.
    pub is_read: &'a [bool],
    pub quantiles: Option<[f64; 2]>,
    /// As [`Starts::landmarks`].
    pub landmarks: &'a [Landmark],
    pub shared: SharedPoints,
}

/// The rows of `sites` from `first` on.
pub fn stretch(search: &BandSearch, first: usize, rows: &[Row], cancel: &Cancel) -> Result<Outcome> {
    let &BandSearch { fit, sites, information, is_read, quantiles, landmarks, ref shared } = search;
    let (problem, x) = (&fit.problem, fit.position());
    let forecast = sites.forecast(problem, first..first + rows.len(), cancel)?;
    let mut extremes = Extremes::new(fit, forecast, problem.likelihood_holding(|i| is_read[i], cancel), shared);
    let origin = extremes.evaluate(shared.estimate()).map_err(|_| problem.explain(&x, cancel))?;
    let at_estimate = &origin.rows;
    let goal = |row: usize, k: usize| Goal {
        row,
        side: SIDES[k],
        threshold: rows[row].threshold,
        estimate: at_estimate[row].0,
    };
    // `envelope` has counted those that cannot be solved.
    let outermost = rows.iter().flat_map(|row| row.outermost.iter().flatten()).unique_by(|x| bits(x));
    let outermost = outermost.filter_map(|x| Some((x, extremes.evaluate(x).ok()?))).collect_vec();
    // Where sums have run off, their rounding would lead a search astray.
    let is_sound = |landmark: &&Landmark| run_off(&problem.coordinates, &x, &landmark.x).all(|c| c.log);
    let landmarks = landmarks.iter().filter(is_sound).collect_vec();
    let mut valleys = Valleys::new(&mut extremes, information, &landmarks.iter().map(|each| &each.x[..]).collect_vec());
    let landmarks = &landmarks.into_iter().map(|landmark| (landmark, OnceCell::new())).collect_vec();
    let spacing = Spacing::new(information);
    let mut sweeps = [0, 1].map(|k| {
        let own = |row: &Row| outermost.iter().find(|each| Some(each.0) == row.outermost[k].as_ref());
        let starts = Starts {
            origin: &origin,
            outermost: rows.iter().map(|row| Some(&own(row)?.1)).collect(),
            landmarks,
            spacing,
        };
        Sweep::new(&mut extremes, (0..rows.len()).map(|row| goal(row, k)).collect(), &starts, &mut valleys)
    });
    sweeps.iter_mut().for_each(|sweep| sweep.cover(&mut extremes));
    cancel.check()?;
    if let Some(better) = extremes.trail.better() {
        return Ok(Outcome::Better(polish(problem, &better.at.x, cancel)?));
    }
    // A model that blows up before the last row must not hinder the search at the first.
    if extremes.trail.failed > 0 && rows.len() > 1 {
        let mut bands = Vec::new();
        for (k, row) in rows.chunks(1).enumerate() {
            match stretch(search, first + k, row, cancel)? {
                Outcome::Bands(own, _) => bands.extend(own),
                better => return Ok(better),
            }
        }
        return Ok(Outcome::Bands(bands, extremes.trail.fresh));
    }

    let mut bands = vec![Band::default(); rows.len()];
    for (k, row) in (0..2).cartesian_product(0..rows.len()).filter(|&(_, row)| at_estimate[row].0.is_finite()) {
        let (band, End { value, iterate, .. }) = (&mut bands[row], &sweeps[k].ends[row]);
        let width = sweeps[1].ends[row].value - sweeps[0].ends[row].value;
        let is_held = |(c, &x): (&Coordinate, &f64)| c.moves && c.is_bound(x) && width > 0.0;
        let held = extremes.newton.coordinates.iter().zip(&iterate.at.x).positions(is_held).collect_vec();
        let step = (!held.is_empty()).then(|| extremes.newton.step(iterate, goal(row, k), &[]));
        let limits = |&i: &usize| {
            step.as_ref().is_some_and(|step| is_limiting(&extremes.newton, step, iterate, goal(row, k), i))
        };
        let limiting = held.into_iter().filter(limits);
        let bound = limiting.min_by_key(|&i| iterate.at.x[i] == x[i]);
        let is_open = is_open(&mut extremes, (&origin, information), iterate, goal(row, k), width, bound.is_some());
        band.mean[k] = if is_open { SIDES[k] * f64::INFINITY } else { *value };
        band.limited_by = band.limited_by.or(bound.filter(|_| !is_open));
        if quantiles.is_some() && sites.target(first + row).observed.is_some() {
            let (mut own, values) = ([Band::default()], problem.values(&iterate.at.x));
            let mut forecast = sites.forecast(problem, first + row..first + row + 1, cancel)?;
            band.failed += usize::from(forecast.widen(&values, quantiles, &mut own).is_err());
            // The end itself lies a short step beyond its iterate.
            let shift = if own[0].data[k].fract() == 0.0 && !is_open { 0.0 } else { band.mean[k] - own[0].mean[k] };
            own[0].data[k] += shift;
            band.data = union(band.data, own[0].data);
        }
    }
    for (row, band) in bands.iter_mut().enumerate().filter(|(row, _)| at_estimate[*row].0.is_finite()) {
        let is_closed = band.mean.iter().all(|end| !end.is_infinite());
        let is_unfinished = is_closed && sweeps.iter().any(|sweep| sweep.ends[row].is_unfinished);
        band.failed += extremes.trail.failed + usize::from(is_unfinished);
    }
    Ok(Outcome::Bands(bands, extremes.trail.fresh))
}

/// The coordinates in which `x` is many magnitudes from the estimate.
fn run_off<'a>(coordinates: &'a [Coordinate], estimate: &[f64], x: &[f64]) -> impl Iterator<Item = &'a Coordinate> {
    let far = |c: &Coordinate, first: f64| if c.log { FAR.ln() } else { FAR * c.magnitude(first) };
    izip!(coordinates, estimate, x).filter_map(move |(c, &first, x)| ((x - first).abs() > far(c, first)).then_some(c))
}

/// Whether the search for an end stopped at `iterate` only for want of numbers, or at a bound on a flat direction.
fn is_open(
    extremes: &mut Extremes,
    (origin, information): (&Iterate, &Information),
    iterate: &Iterate,
    goal: Goal,
    width: f64,
    is_limited: bool,
) -> bool {
    let ((value, gradient), first) = (&iterate.rows[goal.row], &origin.rows[goal.row].1);
    let is_far = run_off(&extremes.newton.coordinates, &origin.at.x, &iterate.at.x).any(|c| c.moves)
        || (value - goal.estimate).abs() > FAR * information.axes.changes(first).norm();
    // A bound that stops a flat direction is no knowledge about the prediction.
    let is_flat = || information.is_flat(first) && Information::of(&iterate.at).is_flat(gradient);
    value.abs() > OVERFLOWING
        || ((is_far || is_limited) && is_flat() && rule("flat-prediction-is-open"))
        || (is_far && goal.side * (extremes.newton.step(iterate, goal, &[]).value - value) > 5.0 * SAME * width)
}

/// Whether a large step past the bound of coordinate `i` would move an end. One far out on a plateau would not.
/// `step` is the latest of `newton`, from the `iterate`.
fn is_limiting(newton: &Newton, step: &Step, iterate: &Iterate, goal: Goal, i: usize) -> bool {
    let (multiplier, (value, slopes)) = (step.multiplier, &iterate.rows[goal.row]);
    // On a linear scale the size may come from a start value, which must not decide this.
    let error = if newton.coordinates[i].log { 0.0 } else { iterate.at.curvature.diagonal(i).sqrt().recip() };
    // The slope of the end by the bound is that of the Lagrangian, over the multiplier.
    let change = (goal.side * slopes[i] - iterate.at.gradient[i] / multiplier) * newton.sizes()[i].max(error);
    change.is_nan() || change.abs() > SAME * (value - goal.estimate).abs()
}
