//! The deviance at which an interval or region ends.

use schemars::JsonSchema;
use serde::Deserialize;
use statrs::function::gamma::checked_gamma_ur;

use crate::infer::likelihood::special::{beta_cdf, gamma_cdf, invert, normal_quantile};

/// Degrees of freedom beyond which Bartlett's correction, exact to order 1 / m², beats the beta function.
const MANY: f64 = 5e3;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Threshold {
    /// From the F distribution when a noise parameter is estimated, and otherwise from chi-square.
    #[default]
    Auto,
    /// From chi-square, which is too narrow on few rows when the noise is estimated.
    Chi2,
}

pub fn chi_square_quantile(level: f64, degrees: usize) -> f64 {
    if degrees == 1 {
        return normal_quantile(0.5 - 0.5 * level).powi(2);
    }
    2.0 * invert(|x| gamma_cdf(0.5 * degrees as f64, x), level, degrees as f64)
}

/// `estimated_noise` holds the observations `n` and the residual degrees of freedom `m`. The threshold is then
/// `n log(1 + d F / m)`, which is `-n log(1 - B)` for the quantile `B` of Beta(d / 2, m / 2).
pub fn deviance(level: f64, dimensions: usize, estimated_noise: Option<(usize, usize)>) -> f64 {
    let chi_square = chi_square_quantile(level, dimensions);
    let Some((n, m)) = estimated_noise else { return chi_square };
    let (n, m, d) = (n as f64, m as f64, dimensions as f64);
    if m == 0.0 {
        return f64::INFINITY;
    }
    if m > MANY {
        return chi_square * n / (m + 0.5 * d - 1.0);
    }
    n * invert(|x| -beta_cdf(0.5 * m, 0.5 * d, (-x).exp()), level - 1.0, chi_square / m)
}

/// The chance of a deviance at least this large, which inverts [`deviance`].
pub fn p_value(deviance: f64, dimensions: usize, estimated_noise: Option<(usize, usize)>) -> f64 {
    let d = dimensions as f64;
    let upper_tail = |x: f64| checked_gamma_ur(0.5 * d, 0.5 * x).unwrap_or(f64::from(x <= 0.0));
    match estimated_noise.map(|(n, m)| (n as f64, m as f64)) {
        None => upper_tail(deviance),
        Some((n, m)) if m > MANY => upper_tail(deviance * (m + 0.5 * d - 1.0) / n),
        Some((n, m)) => beta_cdf(0.5 * m, 0.5 * d, (-deviance / n).exp()),
    }
}
