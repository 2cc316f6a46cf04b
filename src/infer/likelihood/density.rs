//! One observation's log density, with its score and information in the family's arguments.

use std::f64::consts::{LN_2, PI};

use statrs::function::gamma::digamma;

use super::beta_binomial::BetaBinomial;
use super::derivatives::Derivatives;
use super::noise::Noise;
use super::special::{log_factorial, log_rising, log_rising_slope, log1pmx, ratio, trigamma, xlogy};
use crate::model::Family;
use crate::numeric::LOG_ROOT_TWO_PI;
use crate::optimise::Order;
use crate::table::Censoring;

/// Where `1 - p` is less than this, `p` has lost half of its digits.
const NEARLY_CERTAIN: f64 = 1e-8;

impl Noise<'_> {
    /// The full log density of the values in the observed columns, or of their tail if they are censored.
    /// Not finite where the arguments are out of range or the values impossible.
    pub fn log_density(&self, y: &[f64], censoring: Censoring) -> f64 {
        self.expand(y, censoring, Order::Value, &mut Derivatives::default())
    }

    /// As `log_density`; `out` is filled unless only the value is wanted.
    pub fn expand(&self, y: &[f64], censoring: Censoring, order: Order, out: &mut Derivatives) -> f64 {
        match self.excess(y.len()) {
            Some(excess) => self.past_the_edge((y, censoring), excess, order, out),
            None => self.expand_within(y, censoring, order, out),
        }
    }

    pub(super) fn expand_within(&self, y: &[f64], censoring: Censoring, order: Order, out: &mut Derivatives) -> f64 {
        if self.unfit().is_some() {
            return f64::NAN;
        }
        if order != Order::Value {
            out.reset(self.arguments.len());
        }
        if censoring != Censoring::Exact {
            return self.tail(y[0], censoring, order, out);
        }
        let (a, out) = (self.arguments, (order != Order::Value).then_some(out));
        match self.family {
            Family::Normal => normal(self.offset(y[0]), a[1], out),
            Family::Lognormal => normal(self.offset(y[0]), a[1], out) - y[0].ln(),
            Family::Laplace => laplace(self.offset(y[0]), a[1], order, out),
            Family::LogLaplace => laplace(self.offset(y[0]), a[1], order, out) - y[0].ln(),
            Family::StudentT => student((y[0] - a[0]) / a[1], a[1], a[2], order, out),
            Family::Cauchy => cauchy((y[0] - a[0]) / a[1], a[1], order, out),
            Family::LogitNormal => normal(self.offset(y[0]), a[1], out) - (y[0] * (1.0 - y[0])).ln(),
            Family::Gamma | Family::Exponential | Family::Rayleigh | Family::Beta if y[0] < 0.0 => f64::NEG_INFINITY,
            Family::Beta if y[0] > 1.0 => f64::NEG_INFINITY,
            Family::Gamma => gamma(y[0], a[0], a[1], out),
            Family::Exponential => exponential(y[0], a[0], out),
            Family::Rayleigh => rayleigh(y[0], a[0], out),
            Family::Beta => beta(y[0], a[0], a[1], out),
            Family::BetaBinomial => BetaBinomial::new(a).expand(y[0], out),
            Family::Poisson => poisson(y[0], a[0].max(0.0), out),
            Family::NegBinomial => neg_binomial(y[0], a[0].max(0.0), a[1], order, out),
            Family::Binomial if a.len() > 2 && (0.0..NEARLY_CERTAIN).contains(&a[2]) => nearly_certain(y[0], a, out),
            Family::Binomial | Family::Multinomial => multinomial(y, a[0], &a[1..=y.len()], out),
            Family::Uniform | Family::LogUniform if (y[0] - a[0]) * (y[0] - a[1]) > 0.0 => f64::NEG_INFINITY,
            Family::Uniform => -(a[1] - a[0]).abs().ln(),
            Family::LogUniform => -(y[0] * (a[1] / a[0]).ln().abs()).ln(),
        }
    }
}

/// `exp(-z² / 2) / (sd √2π)`, for `z = residual / sd`. The residual falls by `slope` as the centre grows.
fn normal((residual, slope): (f64, f64), sd: f64, out: Option<&mut Derivatives>) -> f64 {
    let z = residual / sd;
    if let Some(out) = out {
        out.set(0, z * slope / sd, (slope / sd).powi(2));
        out.set(1, (z * z - 1.0) / sd, 2.0 / (sd * sd));
    }
    -0.5 * z * z - sd.ln() - LOG_ROOT_TWO_PI
}

/// `exp(-|z|) / 2 scale`. A search rounds `|z|` off to `sqrt(z² + width²)`.
fn laplace((residual, slope): (f64, f64), scale: f64, order: Order, out: Option<&mut Derivatives>) -> f64 {
    let z = residual / scale;
    let width = if let Order::Search { smoothing } = order { smoothing } else { 0.0 };
    let distance = z.hypot(width);
    if let Some(out) = out {
        let sign = if distance > 0.0 { z / distance } else { 0.0 };
        // Newton's weight, and a little of reweighted least squares' so that far rows keep a say.
        let weight = if width > 0.0 { ((width / distance).powi(2) + 0.3 * width) / distance } else { 1.0 };
        out.set(0, sign * slope / scale, weight * (slope / scale).powi(2));
        out.set(1, (z * sign - 1.0) / scale, (scale * scale).recip());
    }
    -distance - scale.ln() - LN_2
}

/// `Γ((df + 1) / 2) (1 + z² / df)^(-(df + 1) / 2) / (Γ(df / 2) scale √(π df))`.
pub(super) fn student(z: f64, scale: f64, df: f64, order: Order, out: Option<&mut Derivatives>) -> f64 {
    let (u, reweight) = (z * z / df, (df + 1.0) / (df + z * z));
    if let Some(out) = out {
        // Far from the data the expected information would allow only tiny steps.
        let weight = if order == Order::Expected { (df + 1.0) / (df + 3.0) } else { reweight };
        out.set(0, reweight * z / scale, weight / (scale * scale));
        out.set(1, (reweight * z * z - 1.0) / scale, 2.0 * df / ((df + 3.0) * scale * scale));
        let information = if df < 300.0 {
            0.25 * (trigamma(0.5 * df) - trigamma(0.5 * df + 0.5)) - (df + 5.0) / (2.0 * df * (df + 1.0) * (df + 3.0))
        } else {
            (3.5 - (13.0 - 39.5 / df) / df) / df.powi(4)
        };
        let share = u / (1.0 + u);
        let gap = if u < 1.0 { log1pmx(-share) } else { share - u.ln_1p() };
        out.set(2, 0.5 * (log_rising_slope(0.5 * df, 0.5) + gap + share / df), information);
        out.set_between(1, 2, -2.0 / (scale * (df + 1.0) * (df + 3.0)));
    }
    log_rising(0.5 * df, 0.5) - LOG_ROOT_TWO_PI - scale.ln() - 0.5 * (df + 1.0) * u.ln_1p()
}

/// Student's t with one degree of freedom.
pub(super) fn cauchy(z: f64, scale: f64, order: Order, out: Option<&mut Derivatives>) -> f64 {
    if let Some(out) = out {
        let reweight = 2.0 / (1.0 + z * z);
        let weight = if order == Order::Expected { 0.5 } else { reweight };
        out.set(0, reweight * z / scale, weight / (scale * scale));
        out.set(1, (reweight * z * z - 1.0) / scale, 0.5 / (scale * scale));
    }
    -(PI * scale).ln() - (z * z).ln_1p()
}

/// The information of a count is `1 / mean`; one that cannot happen has none.
fn inverse(mean: f64) -> f64 {
    if mean > 1e-300 { mean.recip() } else { 0.0 }
}

/// `mean^y exp(-mean) / y!`.
fn poisson(y: f64, mean: f64, out: Option<&mut Derivatives>) -> f64 {
    if let Some(out) = out {
        out.set(0, ratio(y, mean) - 1.0, inverse(mean));
    }
    log_poisson(y, mean, mean - y)
}

/// `excess` is `mean - y`, which the caller may know to more digits.
fn log_poisson(y: f64, mean: f64, excess: f64) -> f64 {
    if y > 100.0 && mean > 0.5 * y {
        // Stirling's series, so that large counts do not drown the part that depends on the mean.
        let remainder = (1.0 / 12.0 - 1.0 / (360.0 * y * y)) / y;
        return y * log1pmx(excess / y) - 0.5 * y.ln() - LOG_ROOT_TWO_PI - remainder;
    }
    xlogy(y, mean) - mean - log_factorial(y)
}

/// `Γ(size + y) / (Γ(size) y!) q^y (1 - q)^size`, for `q = mean / (mean + size)`.
fn neg_binomial(y: f64, mean: f64, size: f64, order: Order, out: Option<&mut Derivatives>) -> f64 {
    if let Some(out) = out {
        let share = mean / (mean + size);
        out.set(0, ratio(y, mean) - (y + size) / (mean + size), inverse(mean + mean * mean / size));
        // Fisher's (1941) series. Its first terms are enough to steer by.
        let (mut term, mut information) = (share / size, 0.0);
        for j in 2..if order == Order::Expected { 100_000 } else { 20 } {
            let j = f64::from(j);
            term *= share * (j - 1.0) / (size + j - 1.0);
            information += term / j;
            if term <= 1e-9 * information {
                break;
            }
        }
        let gap = if share < 0.5 { log1pmx(-share) } else { share - (mean / size).ln_1p() };
        out.set(1, log_rising_slope(size, y) + gap + y * share / size, information);
    }
    log_rising(size, y) + xlogy(y, mean) - (size + y) * (mean / size).ln_1p() - log_factorial(y)
}

/// `n! Π pᵢ^yᵢ / yᵢ!`, over the categories and what they leave of `n`. With one category it is the binomial.
fn multinomial(y: &[f64], n: f64, shares: &[f64], out: Option<&mut Derivatives>) -> f64 {
    let rest = n - y.iter().sum::<f64>();
    let rest_share = (1.0 - shares.iter().sum::<f64>()).max(0.0);
    if rest < 0.0 {
        return f64::NEG_INFINITY;
    }
    if let Some(out) = out {
        let common = n * inverse(rest_share);
        for (i, (&y, &p)) in y.iter().zip(shares).enumerate() {
            (0..i).for_each(|j| out.set_between(1 + i, 1 + j, common));
            out.set(1 + i, ratio(y, p) - ratio(rest, rest_share), n * inverse(p) + common);
            out.set_between(0, 1 + i, inverse(rest_share));
        }
        // An estimated total is treated as continuous.
        let score = log_rising_slope(rest + 1.0, n - rest) + (n - rest) / (rest + 1.0) + rest_share.ln();
        out.set(0, score, (1.0 - rest_share) * inverse(n * rest_share));
    }
    // Independent Poisson counts, given their total. The factorials of a large total would drown all else.
    let means = || y.iter().zip(shares).map(|(&y, p)| (y, n * p.max(0.0)));
    let categories: f64 = means().map(|(y, mean)| log_poisson(y, mean, mean - y)).sum();
    let excess = if rest_share > 0.5 { means().map(|(y, mean)| y - mean).sum() } else { n * rest_share - rest };
    categories + log_poisson(rest, n * rest_share, excess) - log_poisson(n, n, 0.0)
}

/// The binomial by its failures, whose probability `1 - p` is the third argument.
fn nearly_certain(y: f64, arguments: &[f64], mut out: Option<&mut Derivatives>) -> f64 {
    if y > arguments[0] {
        return f64::NEG_INFINITY;
    }
    let log_density = multinomial(&[arguments[0] - y], arguments[0], &arguments[2..], out.as_deref_mut());
    if let Some(out) = out {
        let (n, failures, [score, information]) = (arguments[0], arguments[0] - y, [out.score[1], out.information[4]]);
        out.reset(3);
        out.set(2, score, information);
        let of_total = log_rising_slope(failures + 1.0, y) + y / (failures + 1.0) + arguments[2].ln();
        out.set(0, of_total, arguments[1] * inverse(n * arguments[2]));
        out.set_between(0, 2, -inverse(arguments[2]));
    }
    log_density
}

/// `rate^shape y^(shape - 1) exp(-rate y) / Γ(shape)`.
fn gamma(y: f64, shape: f64, rate: f64, out: Option<&mut Derivatives>) -> f64 {
    if let Some(out) = out {
        out.set(0, (rate * y).ln() - digamma(shape), trigamma(shape));
        out.set(1, shape / rate - y, shape / (rate * rate));
        out.set_between(0, 1, -rate.recip());
    }
    xlogy(shape - 1.0, rate * y) + rate.ln() - rate * y - libm::lgamma(shape)
}

/// `rate exp(-rate y)`.
fn exponential(y: f64, rate: f64, out: Option<&mut Derivatives>) -> f64 {
    if let Some(out) = out {
        out.set(0, rate.recip() - y, (rate * rate).recip());
    }
    rate.ln() - rate * y
}

/// `y / scale² exp(-y² / 2 scale²)`.
fn rayleigh(y: f64, scale: f64, out: Option<&mut Derivatives>) -> f64 {
    let z = y / scale;
    if let Some(out) = out {
        out.set(0, (z * z - 2.0) / scale, 4.0 / (scale * scale));
    }
    (z / scale).ln() - 0.5 * z * z
}

/// `y^(a - 1) (1 - y)^(b - 1) Γ(a + b) / Γ(a) Γ(b)`.
fn beta(y: f64, a: f64, b: f64, out: Option<&mut Derivatives>) -> f64 {
    if let Some(out) = out {
        let (slope, curvature) = (digamma(a + b), trigamma(a + b));
        out.set(0, y.ln() - digamma(a) + slope, trigamma(a) - curvature);
        out.set(1, (-y).ln_1p() - digamma(b) + slope, trigamma(b) - curvature);
        out.set_between(0, 1, -curvature);
    }
    xlogy(a - 1.0, y) + xlogy(b - 1.0, 1.0 - y) + libm::lgamma(a + b) - libm::lgamma(a) - libm::lgamma(b)
}
