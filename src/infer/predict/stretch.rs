//! The band at a stretch of neighbouring rows, which is one task.

use std::cell::OnceCell;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::band::{Band, union};
use super::extremes::Extremes;
use super::forecast::Sites;
use super::goal::{End, Goal};
use super::landmarks::Landmark;
use super::limits::{is_open, is_open_upside_down, limiting_bound, run_off};
use super::shared_points::{SharedPoints, bits};
use super::sweep::{Starts, Sweep};
use super::valleys::Valleys;
use crate::infer::fit::{Fit, Information, Optimum, polish};
use crate::infer::profile::Survey;
use crate::work::{Cancel, Result};

const SIDES: [f64; 2] = [-1.0, 1.0];
/// [`Goal::knee`], in half-widths of the delta method's band.
const KNEE: f64 = 3.0;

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
    pub landmarks: &'a [Landmark],
    /// As [`Starts::scouts`].
    pub scouts: bool,
    pub survey: Survey<'a>,
    pub shared: SharedPoints,
}

/// The rows of `sites` from `first` on.
pub fn stretch(search: &BandSearch, first: usize, rows: &[Row], cancel: &Cancel) -> Result<Outcome> {
    let &BandSearch { fit, sites, information, is_read, quantiles, landmarks, scouts, ref survey, ref shared } = search;
    let (problem, x) = (&fit.problem, fit.position());
    let forecast = sites.forecast(problem, first..first + rows.len(), cancel)?;
    let mut extremes = Extremes::new(fit, forecast, problem.likelihood_holding(|i| is_read[i], cancel), shared);
    let origin = extremes.evaluate(shared.estimate()).map_err(|_| problem.explain(&x, cancel))?;
    let at_estimate = &origin.rows;
    let goal = |row: usize, k: usize| {
        let (threshold, (estimate, gradient)) = (rows[row].threshold, &at_estimate[row]);
        let knee = Some(KNEE * threshold.sqrt() * information.reach(gradient)).filter(|knee| knee.is_normal());
        Goal { row, side: SIDES[k], threshold, estimate: *estimate, knee: knee.unwrap_or(f64::INFINITY) }
    };
    // `envelope` has counted those that cannot be solved.
    let outermost = rows.iter().flat_map(|row| row.outermost.iter().flatten()).unique_by(|x| bits(x));
    let outermost = outermost.filter_map(|x| Some((x, extremes.evaluate(x).ok()?))).collect_vec();
    // Where sums have run off, their rounding would lead a search astray.
    let is_sound =
        |landmark: &&Landmark| run_off(&problem.coordinates, &x, &landmark.x).all(|i| problem.coordinates[i].log);
    let landmarks = &landmarks.iter().filter(is_sound).map(|landmark| (landmark, OnceCell::new())).collect_vec();
    let lattices = survey.lattices(|i| at_estimate.iter().any(|row| row.1[i] != 0.0), cancel)?;
    let mut valleys = lattices.iter().map(|lattice| Valleys::new(&mut extremes, lattice)).collect_vec();
    let mut sweeps = [0, 1].map(|k| {
        let own = |row: &Row| outermost.iter().find(|each| Some(each.0) == row.outermost[k].as_ref());
        let starts = Starts {
            origin: &origin,
            outermost: rows.iter().map(|row| Some(&own(row)?.1)).collect(),
            landmarks,
            scouts,
            information,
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
    for (row, band) in bands.iter_mut().enumerate().filter(|(row, _)| at_estimate[*row].0.is_finite()) {
        let (ends, goals) = (sweeps.each_ref().map(|sweep| &sweep.ends[row]), [0, 1].map(|k| goal(row, k)));
        let has_width = ends[1].value > ends[0].value;
        let bounds =
            [0, 1].map(|k| limiting_bound(&mut extremes, &x, &ends[k].iterate, goals[k]).filter(|_| has_width));
        let open =
            [0, 1].map(|k| is_open(&mut extremes, (&origin, information), ends[k], goals[k], bounds[k].is_some()));
        let are_both_open = (0..2).any(|k| open[k] && is_open_upside_down(&mut extremes, &x, ends[k], goals[k]));
        for (k, End { value, iterate, is_unfinished }) in ends.into_iter().enumerate() {
            let is_open = open[k] || are_both_open;
            tracing::trace!(row, k, value, is_open, is_unfinished, iterate.deviance, x = ?iterate.at.x, "end");
            band.mean[k] = if is_open { SIDES[k] * f64::INFINITY } else { *value };
            band.limited_by = band.limited_by.or(bounds[k].filter(|_| !is_open));
            if quantiles.is_some() && sites.target(first + row).observed.is_some() {
                let mut forecast = sites.forecast(problem, first + row..first + row + 1, cancel)?;
                let Ok(&[mut own]) = forecast.bands(&problem.values(&iterate.at.x), quantiles).as_deref() else {
                    band.failed += 1;
                    continue;
                };
                // The end itself lies a short step beyond its iterate.
                own.data[k] += if own.data[k].fract() == 0.0 && !is_open { 0.0 } else { band.mean[k] - own.mean[k] };
                band.data = union(band.data, own.data);
            }
        }
        let is_unfinished = open == [false; 2] && ends.iter().any(|end| end.is_unfinished);
        band.failed += extremes.trail.failed + usize::from(is_unfinished);
    }
    Ok(Outcome::Bands(bands, extremes.trail.fresh))
}
