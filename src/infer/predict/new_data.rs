//! Prediction intervals for new data.

use std::convert::identity;

use super::band::{Band, Options};
use super::forecast::{Reading, Sites};
use crate::infer::fit::{Fit, NUDGE, Threshold, Uncertainty};
use crate::model::{Family, Unary};
use crate::numeric::{normal_quantile, student_quantile};
use crate::work::{Cancel, Result};

/// Sets each row's band for new data, from its band for the mean.
///
/// On each side, the distance from the estimate to the mean's limit and that to the noise's quantile add in squares
/// (Zou and Donner 2008). The noise is the adjusted one, and its quantile is stretched from the normal's to Student's
/// by its own degrees of freedom. For a linear model that is exactly Student's prediction interval.
pub fn prediction_intervals(
    fit: &Fit,
    uncertainty: &Uncertainty,
    sites: &Sites,
    options: &Options,
    bands: &mut [Band],
    cancel: &Cancel,
) -> Result<()> {
    let (problem, shares) = (&fit.problem, options.central());
    let (x, adjustments) = match options.threshold {
        Threshold::Auto => (uncertainty.adjusted.clone(), &uncertainty.adjustments[..]),
        Threshold::Chi2 => (fit.position(), &[][..]),
    };
    let mut forecast = sites.forecast(problem, 0..bands.len(), cancel)?;
    let mut scales = vec![Vec::new(); bands.len()];
    for each in adjustments {
        forecast.visit(&problem.values(&problem.scaled(&x, each.index, NUDGE.exp())), &mut |row, reading| {
            if let Reading::Noise(noise, part) = reading {
                scales[row].push(noise.spread(part));
            }
        })?;
    }
    // Neighbouring rows mostly have the same degrees of freedom, and the quantile takes a search.
    let mut latest = (f64::INFINITY, 1.0);
    forecast.visit(&problem.values(&x), &mut |row, reading| {
        let (Reading::Noise(noise, part), band) = (reading, &mut bands[row]) else { return };
        if noise.unfit().is_some() {
            return;
        }
        let slope = |nudged: &f64| Some((nudged / noise.spread(part)).ln() / NUDGE).filter(|slope| slope.is_finite());
        let slopes: Vec<f64> = scales[row].iter().map(|nudged| slope(nudged).unwrap_or(0.0)).collect();
        let degrees = uncertainty.degrees(problem, &slopes);
        if degrees != latest.0 && (degrees - latest.0).abs() > 1e-6 * degrees.min(latest.0) {
            latest = (degrees, student_quantile(shares[1], degrees) / normal_quantile(shares[1]));
        }
        let [to_line, from_line] = unbounded_scale(noise.family);
        let offset = |value: f64| to_line(value) - to_line(band.estimate);
        band.data = [0, 1].map(|k| {
            let distance = offset(band.mean[k]).hypot(latest.1 * offset(noise.quantile(part, shares[k])));
            let end = from_line(to_line(band.estimate) + if k == 0 { -distance } else { distance });
            match noise.family {
                Family::Poisson | Family::NegBinomial => end.round().max(0.0),
                family if family.is_count() => end.round().max(0.0).min(noise.arguments[0]),
                _ => end,
            }
        });
    })?;
    Ok(())
}

/// To and from the scale on which distances add, so that no end passes that of a continuous family's range.
fn unbounded_scale(family: Family) -> [fn(f64) -> f64; 2] {
    match family.support() {
        [0.0, 1.0] => [|value| Unary::Logit.apply(value.clamp(0.0, 1.0)), |value| Unary::Expit.apply(value)],
        [0.0, _] if !family.is_count() => [|value| value.max(0.0).ln(), f64::exp],
        _ => [identity; 2],
    }
}
