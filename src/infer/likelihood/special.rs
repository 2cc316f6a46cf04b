//! Special functions, in forms that keep their digits where the families need them.

use std::f64::consts::SQRT_2;

use statrs::function::beta::checked_beta_reg;
use statrs::function::erf::erfc_inv;
use statrs::function::gamma::{checked_gamma_lr, digamma};

pub const LOG_ROOT_TWO_PI: f64 = 0.918_938_533_204_672_8;

pub fn normal_cdf(z: f64) -> f64 {
    0.5 * libm::erfc(-z / SQRT_2)
}

pub fn log_normal_cdf(z: f64) -> f64 {
    if z > -30.0 {
        return normal_cdf(z).ln();
    }
    let r = (z * z).recip();
    -0.5 * z * z - (-z).ln() - LOG_ROOT_TWO_PI + (r * (-1.0 + r * (3.0 + r * (-15.0 + 105.0 * r)))).ln_1p()
}

pub fn normal_quantile(p: f64) -> f64 {
    -SQRT_2 * erfc_inv(2.0 * p)
}

/// The distribution function of Beta(a, b).
pub fn beta_cdf(a: f64, b: f64, x: f64) -> f64 {
    checked_beta_reg(a, b, x).unwrap_or(f64::NAN)
}

/// The distribution function of Gamma(shape, 1).
pub fn gamma_cdf(shape: f64, x: f64) -> f64 {
    if x <= 0.0 { 0.0 } else { checked_gamma_lr(shape, x).unwrap_or(f64::NAN) }
}

pub fn student_cdf(z: f64, df: f64) -> f64 {
    // The continued fraction of the beta function fails for so many degrees of freedom; Wallace (1959) does not.
    if df > 1e4 {
        let u = (df * (z * z / df).ln_1p()).sqrt() * (8.0 * df + 1.0) / (8.0 * df + 3.0);
        return normal_cdf(u.copysign(z));
    }
    let tail = if z * z < 1.0 {
        0.5 - 0.5 * beta_cdf(0.5, 0.5 * df, z * z / (df + z * z))
    } else {
        0.5 * beta_cdf(0.5 * df, 0.5, df / (df + z * z))
    };
    if z < 0.0 { tail } else { 1.0 - tail }
}

/// The least `x ≥ 0` at which an increasing function reaches `level`, searched for around `guess`.
pub fn invert(increasing: impl Fn(f64) -> f64, level: f64, guess: f64) -> f64 {
    let (mut low, mut high) = (0.0, guess.max(f64::MIN_POSITIVE));
    while increasing(high) < level && high.is_finite() {
        (low, high) = (high, 2.0 * high);
    }
    for _ in 0..100 {
        if high - low <= 1e-13 * high {
            break;
        }
        let middle = 0.5 * (low + high);
        if increasing(middle) < level { low = middle } else { high = middle }
    }
    high
}

/// `log(Γ(k + y) / Γ(k)) - y log(k)`, which vanishes for large `k`.
pub fn log_rising(k: f64, y: f64) -> f64 {
    if k < 100.0 {
        return libm::lgamma(k + y) - libm::lgamma(k) - y * k.ln();
    }
    let stirling = |x: f64| (1.0 / 12.0 - (1.0 / 360.0 - 1.0 / (1260.0 * x * x)) / (x * x)) / x;
    k * log1p_minus(y / k) + (y - 0.5) * (y / k).ln_1p() + stirling(k + y) - stirling(k)
}

/// The derivative of [`log_rising`] in `k`.
pub fn log_rising_slope(k: f64, y: f64) -> f64 {
    if k < 100.0 {
        return digamma(k + y) - digamma(k) - y / k;
    }
    let series = |x: f64| (1.0 / 12.0 - 1.0 / (120.0 * x * x)) / (x * x);
    log1p_minus(y / k) + 0.5 * y / (k * (k + y)) + series(k) - series(k + y)
}

/// `log(1 + x) - x`.
pub fn log1p_minus(x: f64) -> f64 {
    if x.abs() > 1e-3 { x.ln_1p() - x } else { x * x * (-0.5 + x * (1.0 / 3.0 + x * (-0.25 + x * (0.2 - x / 6.0)))) }
}

/// `y log(x)`, which is 0 when `y` is, whatever `x`.
pub fn times_log(y: f64, x: f64) -> f64 {
    if y == 0.0 { 0.0 } else { y * x.ln() }
}

pub fn log_factorial(y: f64) -> f64 {
    libm::lgamma(y + 1.0)
}
