//! The exact extremes of neighbouring predictions over a region, each search starting where the last one ended.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::climb::{Climber, Station, Summit};
use super::{Band, Sites, union};
use crate::infer::fit::{Optimum, Spread};
use crate::infer::profile::{Detail, Ending, Interval, Request, interval, profiles};
use crate::infer::sample::Region;
use crate::work::{Error, Result, Work};

const SIDES: [f64; 2] = [-1.0, 1.0];
/// In deviance, and in standard errors or half-widths of a prediction.
const SAME: f64 = 0.01;

#[derive(Serialize, Deserialize)]
pub enum Outcome {
    Bands(Vec<Band>),
    /// It beats the estimate, so every band has to start again.
    Better(Optimum),
}

struct Chain<'a> {
    climber: Climber<'a>,
    origin: Station,
    /// At the other optima inside the region.
    rivals: Vec<Station>,
    /// For each side, where the last climb ended.
    stations: [Option<Station>; 2],
    /// The last interval that had to be profiled.
    neighbour: Option<Interval>,
    /// Points on the boundary along the region's axes, once a row has needed them.
    probes: Option<Vec<Station>>,
    work: &'a Work,
}

/// `landmarks` are points inside the region.
pub fn chain(
    region: &Region,
    sites: &Sites,
    rows: Range<usize>,
    landmarks: &[Vec<f64>],
    quantiles: [f64; 2],
    work: &Work,
) -> Result<Outcome> {
    let (problem, x, cancel) = (&region.fit.problem, region.fit.position(), &work.cancel);
    let (mut objective, mut forecast) = (problem.objective(cancel), sites.forecast(problem, rows.clone(), cancel)?);
    for (_, gradient) in forecast.slopes(problem, &x)? {
        (0..x.len()).filter(|&i| gradient[i] != 0.0).for_each(|i| objective.release(i));
    }
    let mut climber = Climber { region, objective, forecast };
    let origin = climber.station(&x).ok_or_else(|| problem.explain(&x, cancel))?;
    let rivals = region.optima().iter().skip(1).filter_map(|x| climber.station(x)).collect();
    let precision = climber.forecast.simulator.precision();
    let outermost = climber.outermost(landmarks);
    let mut chain = Chain { climber, origin, rivals, stations: [None, None], neighbour: None, probes: None, work };
    let mut bands = vec![Band::default(); rows.len()];
    for (k, (band, outermost)) in bands.iter_mut().zip(outermost).enumerate() {
        let (estimate, gradient) = chain.origin.rows[k].clone();
        let mut summits = if !estimate.is_finite() {
            continue;
        } else if gradient.iter().all(|&slope| slope == 0.0) || gradient.iter().any(|slope| !slope.is_finite()) {
            chain.without_slope(k)
        } else if let Some(summits) = chain.climbed(k) {
            summits
        } else {
            match chain.profiled(k, band) {
                Err(error @ Error::Failed(_)) => return chain.better(k)?.map(Outcome::Better).ok_or(error),
                summits => summits?,
            }
        };
        for ((summit, landmark), side) in summits.iter_mut().zip(outermost).zip(SIDES) {
            let error = |value: f64| SAME * (value - estimate).abs() + 100.0 * precision * value.abs();
            if let Some(landmark) = landmark.filter(|it| side * (it.value - summit.value) > error(it.value)) {
                *summit = chain.climber.ascend(landmark, k, estimate);
            }
        }
        let mut own = sites.forecast(problem, rows.start + k..rows.start + k + 1, cancel)?;
        for summit in summits.iter().filter(|_| sites.target(rows.start + k).observed.is_some()) {
            // Where this solve fails, the estimate's own quantiles remain.
            own.widen(&problem.values(&summit.x), quantiles, std::slice::from_mut(band)).ok();
        }
        band.mean = summits.map(|summit| summit.value);
        let open = band.mean.map(|end| if end.is_infinite() && !band.data[0].is_nan() { end } else { f64::NAN });
        band.data = union(band.data, open);
        cancel.check()?;
    }
    Ok(Outcome::Bands(bands))
}

impl Chain<'_> {
    fn climbed(&mut self, row: usize) -> Option<[Summit; 2]> {
        // An optimum that predicts the same is a mirror image of the estimate, or lies along a flat direction.
        let (estimate, gradient) = &self.origin.rows[row];
        let slack = SAME * self.origin.information.reach(gradient);
        if !self.rivals.iter().all(|rival| rival.deviance < SAME && (rival.rows[row].0 - estimate).abs() < slack) {
            return None;
        }
        let mut side = |k: usize| {
            let is_near = |last: &Station| self.climber.aim(last, row, SIDES[k]).is_some_and(|aim| aim.1 < 0.5);
            let mut here = self.stations[k].take().filter(is_near).unwrap_or_else(|| self.origin.clone());
            let summit = self.climber.climb(&mut here, row, SIDES[k])?;
            self.stations[k] = Some(here);
            (SIDES[k] * (summit.value - self.origin.rows[row].0) >= 0.0).then_some(summit)
        };
        Some([side(0)?, side(1)?])
    }

    fn profiled(&mut self, row: usize, band: &mut Band) -> Result<[Summit; 2]> {
        let (region, forecast, cancel) = (self.climber.region, &self.climber.forecast, &self.work.cancel);
        let problem = &region.fit.problem;
        let quantity = forecast.sites.quantity(problem, forecast.rows.start + row)?;
        let quantity = quantity.checked(problem, &region.fit.position(), cancel)?;
        let found = interval(region.fit, &quantity, region.threshold, self.neighbour.as_ref(), &self.work.part(row))?;
        // A bound that stops a flat direction is no knowledge about the prediction.
        let is_flat = self.origin.information.is_flat(&self.origin.rows[row].1);
        let mut summits = [0, 1].map(|k| {
            let end = &found.ends[k];
            let value = match end.ending {
                Ending::Closed if !is_flat || end.limited_by.is_none() => end.value,
                Ending::Bound if !is_flat => quantity.value(problem, &end.x, None, cancel),
                _ => SIDES[k] * f64::INFINITY,
            };
            band.limited_by = band.limited_by.or(end.limited_by.filter(|_| value.is_finite()));
            Summit { value, x: end.x.clone() }
        });
        // A path that is lost is mostly creeping up on a prediction's own maximum, such as that of a sine.
        let estimate = self.origin.rows[row].0;
        for (summit, end) in
            summits.iter_mut().zip(&found.ends).filter(|pair| pair.1.ending == Ending::Lost && !is_flat)
        {
            let value = quantity.value(problem, &end.x, None, cancel);
            if value.is_finite() && value != estimate {
                *summit = self.climber.ascend(Summit { value, x: end.x.clone() }, row, estimate);
            }
        }
        self.neighbour = Some(found);
        Ok(summits)
    }

    /// A prediction that no small change moves is mostly a constant, such as an initial value. But it may move
    /// further out, as one just before a fitted lag does, and then the search starts from there.
    fn without_slope(&mut self, row: usize) -> [Summit; 2] {
        let (region, climber) = (self.climber.region, &mut self.climber);
        let probes = self.probes.get_or_insert_with(|| {
            let mut probe = region.probe(&self.work.cancel);
            let rays = region.axes.iter().chain(&region.flat).flat_map(|axis| SIDES.map(|side| (axis, side)));
            let ends = rays.map(|(axis, side)| probe.boundary(&axis.iter().map(|a| side * a).collect::<Vec<_>>()));
            ends.chain(region.optima()).filter_map(|x| climber.station(&x)).collect()
        });
        SIDES.map(|side| {
            let further = |best: &Station, other: &Station| side * (other.rows[row].0 - best.rows[row].0) > 0.0;
            let start = probes.iter().fold(&self.origin, |best, other| if further(best, other) { other } else { best });
            let climbed = climber.climb(&mut start.clone(), row, side);
            let is_further = |summit: &Summit| side * (summit.value - start.rows[row].0) > 0.0;
            climbed.filter(is_further).unwrap_or_else(|| Summit { value: start.rows[row].0, x: start.x.clone() })
        })
    }

    /// The better optimum that a row's profile leads to, if it does.
    fn better(&self, row: usize) -> Result<Option<Optimum>> {
        let (region, forecast) = (self.climber.region, &self.climber.forecast);
        let mut fit = region.fit.clone();
        let quantity = forecast.sites.quantity(&fit.problem, forecast.rows.start + row)?;
        let quantity = quantity.checked(&fit.problem, &fit.position(), &self.work.cancel)?;
        let request =
            Request { quantity: &quantity, thresholds: &[region.threshold], grid: &[], detail: Detail::Curve };
        profiles(&mut fit, &[request], Spread::AmongMany, &self.work.part(row), &|_, _| ())?;
        Ok((fit.best().cost < region.fit.best().cost).then(|| fit.best().clone()))
    }
}
