//! A noise family with its arguments: centre, spread, quantiles and draws.

use std::f64::consts::{FRAC_PI_2, PI};

use rand::Rng;
use rand_distr::{Beta, Binomial, Gamma, Poisson, StandardNormal, StudentT};

use super::beta_binomial::BetaBinomial;
use crate::model::Family;
use crate::numeric::{beta_cdf, gamma_cdf, invert, normal_cdf, normal_quantile, student_cdf, student_quantile};
use crate::table::Censoring;
use crate::work::Random;

/// A count's mean or probability that is out of range by less than this is taken for solver error, or for
/// [resting on the edge](super::edge).
const SLACK: f64 = 1e-6;

/// One row's distribution. Only a multinomial has more than the `column` 0.
#[derive(Debug, Clone, Copy)]
pub struct Noise<'a> {
    pub family: Family,
    /// As the model writes them.
    pub arguments: &'a [f64],
}

/// An argument that its family cannot take.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Unfit {
    pub argument: usize,
    /// Completes "it must be …".
    pub needs: &'static str,
}

impl Family {
    pub fn is_count(self) -> bool {
        self.has_total() || matches!(self, Family::Poisson | Family::NegBinomial)
    }

    /// It counts successes, out of the total that is its first argument.
    pub fn has_total(self) -> bool {
        matches!(self, Family::Binomial | Family::BetaBinomial | Family::Multinomial)
    }

    /// The first argument is a centre and the second a scale.
    pub fn has_scale(self) -> bool {
        self.is_gaussian() || self.has_corner() || matches!(self, Family::StudentT | Family::Cauchy)
    }

    /// The noise is added to the logarithm.
    pub fn is_logarithmic(self) -> bool {
        matches!(self, Family::Lognormal | Family::LogLaplace)
    }

    /// As a distribution of a parameter, it is naturally drawn on a logarithmic scale.
    pub fn spans_decades(self) -> bool {
        self.is_logarithmic() || self == Family::LogUniform
    }

    pub fn has_corner(self) -> bool {
        matches!(self, Family::Laplace | Family::LogLaplace)
    }

    /// Whether that argument has a part in the centre, rather than only in the spread around it.
    pub fn moves_centre(self, argument: usize) -> bool {
        match self {
            Family::Binomial | Family::BetaBinomial => argument < 2,
            _ => argument == 0 || !(self.has_scale() || self == Family::NegBinomial),
        }
    }

    /// The range of its values, whatever its arguments.
    pub fn support(self) -> [f64; 2] {
        match self {
            Family::Normal | Family::Laplace | Family::StudentT | Family::Cauchy | Family::Uniform => {
                [f64::NEG_INFINITY, f64::INFINITY]
            }
            Family::Beta | Family::LogitNormal => [0.0, 1.0],
            _ => [0.0, f64::INFINITY],
        }
    }
}

impl<'a> Noise<'a> {
    pub fn new(family: Family, arguments: &'a [f64]) -> Self {
        Noise { family, arguments }
    }

    /// The first argument that is out of range, if any is.
    pub fn unfit(&self) -> Option<Unfit> {
        let a = self.arguments;
        let require = |argument: usize, holds: bool, needs| (!holds).then_some(Unfit { argument, needs });
        let positive = |i: usize| require(i, a[i] > 0.0, "positive");
        let mean = || require(0, a[0] >= -SLACK, "zero or more");
        let share = |i: usize| require(i, (-SLACK..=1.0 + SLACK).contains(&a[i]), "between 0 and 1");
        if let Some(argument) = a.iter().position(|value| !value.is_finite()) {
            return Some(Unfit { argument, needs: "a finite number" });
        }
        match self.family {
            Family::Normal | Family::Lognormal if a.len() > 2 && a[2] < 0.0 => require(2, false, "zero or more"),
            Family::Normal | Family::Laplace | Family::Cauchy => positive(1),
            Family::Gamma | Family::Beta => positive(0).or(positive(1)),
            Family::Exponential | Family::Rayleigh => positive(0),
            Family::LogitNormal => require(0, a[0] > 0.0 && a[0] < 1.0, "above 0 and below 1").or(positive(1)),
            Family::BetaBinomial => mean().or(share(1)).or(positive(2)),
            Family::Lognormal | Family::LogLaplace | Family::LogUniform => positive(0).or(positive(1)),
            Family::StudentT => positive(1).or(positive(2)),
            Family::Poisson => mean(),
            Family::NegBinomial => mean().or(positive(1)),
            Family::Binomial => mean().or(share(1)),
            Family::Multinomial => {
                let total = a[1..].iter().sum::<f64>() <= 1.0 + SLACK;
                let last = require(a.len() - 1, total, "small enough for the probabilities to sum to 1 at most");
                mean().or((1..a.len()).find_map(share)).or(last)
            }
            Family::Uniform => None,
        }
    }

    /// The median or centre where an argument names one, and otherwise the mean.
    pub fn centre(&self, column: usize) -> f64 {
        let a = self.arguments;
        match self.family {
            Family::Binomial | Family::BetaBinomial | Family::Multinomial => a[0] * a[1 + column],
            Family::Gamma => a[0] / a[1],
            Family::Exponential => a[0].recip(),
            Family::Rayleigh => a[0] * FRAC_PI_2.sqrt(),
            Family::Beta => a[0] / (a[0] + a[1]),
            Family::Uniform => 0.5 * (a[0] + a[1]),
            Family::LogUniform if a[0] != a[1] => (a[1] - a[0]) / (a[1] / a[0]).ln(),
            _ => a[0],
        }
    }

    /// The scale, or else the standard deviation.
    pub fn spread(&self, column: usize) -> f64 {
        let (a, mean) = (self.arguments, self.centre(column).max(0.0));
        match self.family {
            family if family.has_scale() => return a[1],
            Family::Gamma => mean / a[1],
            Family::Beta => mean * (1.0 - mean) / (a[0] + a[1] + 1.0),
            Family::Exponential => mean * mean,
            Family::Rayleigh => 2.0 * a[0] * a[0] - mean * mean,
            Family::BetaBinomial => BetaBinomial::new(a).variance(),
            Family::NegBinomial => mean + mean * mean / a[1],
            Family::Binomial | Family::Multinomial => mean * (1.0 - a[1 + column]).max(0.0),
            _ => mean,
        }
        .sqrt()
    }

    /// A residual on a scale where it is about standard normal if the family suits the data: Pearson's for
    /// counts, and otherwise the normal quantile of the value's own (Dunn and Smyth 1996).
    pub fn standardised(&self, column: usize, y: f64) -> f64 {
        let a = self.arguments;
        match self.family {
            family if family.is_gaussian() => self.offset(y).0 / a[1],
            _ if self.family.is_count() && y == self.centre(column) => 0.0,
            _ if self.family.is_count() => (y - self.centre(column)) / self.spread(column),
            _ => normal_quantile(self.cdf(column, y).clamp(1e-15, 1.0 - 1e-15)),
        }
    }

    /// The probability of `y` or less.
    pub fn cdf(&self, column: usize, y: f64) -> f64 {
        let (a, k) = (self.arguments, y.floor());
        let between = |y: f64, a: f64, b: f64| ((y - a.min(b)) / (a - b).abs()).clamp(0.0, 1.0);
        match self.family {
            _ if y < self.family.support()[0] => 0.0,
            _ if y >= self.family.support()[1] => 1.0,
            Family::Normal | Family::Lognormal | Family::LogitNormal => normal_cdf(self.standardised(column, y)),
            Family::Cauchy => a[1].atan2(a[0] - y) / PI,
            Family::Gamma => gamma_cdf(a[0], a[1] * y),
            Family::Exponential => -(-a[0] * y).exp_m1(),
            Family::Rayleigh => -(-0.5 * (y / a[0]).powi(2)).exp_m1(),
            Family::Beta => beta_cdf(a[0], a[1], y),
            Family::BetaBinomial => BetaBinomial::new(a).cdf(k),
            Family::Laplace | Family::LogLaplace if y < a[0] => 0.5 * (self.offset(y).0 / a[1]).exp(),
            Family::Laplace | Family::LogLaplace => 1.0 - 0.5 * (-self.offset(y).0 / a[1]).exp(),
            Family::StudentT => student_cdf((y - a[0]) / a[1], a[2]),
            Family::Uniform => between(y, a[0], a[1]),
            Family::LogUniform => between(y.ln(), a[0].ln(), a[1].ln()),
            Family::Binomial | Family::Multinomial if k >= a[0] => 1.0,
            // The series and continued fractions below converge too slowly for counts that vary this much.
            _ if self.centre(column).min(self.spread(column).powi(2)) > 1e5
                && (self.family != Family::NegBinomial || a[1] > 1e4) =>
            {
                normal_cdf((k + 0.5 - self.centre(column)) / self.spread(column))
            }
            Family::NegBinomial if a[1] < 1e8 * a[0] => beta_cdf(a[1], k + 1.0, a[1] / (a[1] + a[0])),
            Family::Poisson | Family::NegBinomial => 1.0 - gamma_cdf(k + 1.0, a[0]),
            Family::Binomial | Family::Multinomial => binomial_cdf(a[0], a[1 + column].clamp(0.0, 1.0), k),
        }
    }

    /// `NaN` if an argument is out of range.
    pub fn quantile(&self, column: usize, p: f64) -> f64 {
        if self.unfit().is_some() || !(0.0..=1.0).contains(&p) {
            return f64::NAN;
        }
        let (a, side, tail) = (self.arguments, (p - 0.5).signum(), p.min(1.0 - p));
        let between = |a: f64, b: f64| a.min(b) + p * (a - b).abs();
        match self.family {
            Family::Normal => a[0] + a[1] * normal_quantile(p),
            Family::Lognormal => a[0] * (a[1] * normal_quantile(p)).exp(),
            Family::Laplace => a[0] - side * a[1] * (2.0 * tail).ln(),
            Family::LogLaplace => a[0] * (2.0 * tail).powf(-side * a[1]),
            Family::StudentT => a[0] + a[1] * student_quantile(p, a[2]),
            Family::Cauchy => a[0] + a[1] * (PI * (p - 0.5)).tan(),
            Family::LogitNormal => a[0] / (a[0] + (1.0 - a[0]) * (-a[1] * normal_quantile(p)).exp()),
            Family::Exponential => -(-p).ln_1p() / a[0],
            Family::Rayleigh => a[0] * (-2.0 * (-p).ln_1p()).sqrt(),
            Family::Gamma | Family::Beta => invert(|y| self.cdf(0, y), p, self.centre(0)).min(self.family.support()[1]),
            Family::Uniform => between(a[0], a[1]),
            Family::LogUniform => between(a[0].ln(), a[1].ln()).exp(),
            _ if self.cdf(column, 0.0) >= p => 0.0,
            _ => {
                // The search ends within 1e-13 of the count, which may be many counts above it.
                let mut count = invert(|y| self.cdf(column, y), p, self.centre(column).max(1.0)).floor();
                while count < 1e15 && self.cdf(column, count - 1.0) >= p {
                    count -= 1.0;
                }
                let is_binomial = matches!(self.family, Family::Binomial | Family::Multinomial);
                if is_binomial { count.min(a[0].ceil()) } else { count }
            }
        }
    }

    /// One draw for each observed column; `NaN` if an argument is out of range. A scale of 0 gives the centre.
    pub fn draw(&self, random: &mut Random, out: &mut [f64]) {
        let a = self.arguments;
        out.fill(f64::NAN);
        match self.unfit() {
            Some(Unfit { argument: 1, .. }) if a[1] == 0.0 && self.family.has_scale() => return out[0] = a[0],
            Some(_) => return,
            None => {}
        }
        out[0] = match self.family {
            Family::Normal => a[0] + a[1] * random.sample::<f64, _>(StandardNormal),
            Family::Lognormal => a[0] * (a[1] * random.sample::<f64, _>(StandardNormal)).exp(),
            Family::StudentT => a[0] + a[1] * StudentT::new(a[2]).map_or(f64::NAN, |t| random.sample(t)),
            Family::Gamma => Gamma::new(a[0], a[1].recip()).map_or(f64::NAN, |gamma| random.sample(gamma)),
            Family::Beta => Beta::new(a[0], a[1]).map_or(f64::NAN, |beta| random.sample(beta)),
            Family::BetaBinomial => {
                let [first, second] = BetaBinomial::new(a).shapes();
                let chance = Beta::new(first, second).map_or(a[1], |beta| random.sample(beta));
                return Noise::new(Family::Binomial, &[a[0], chance]).draw(random, out);
            }
            Family::Poisson => poisson(a[0], random),
            Family::NegBinomial => {
                let factor = Gamma::new(a[1], a[1].recip()).map_or(f64::NAN, |gamma| random.sample(gamma));
                poisson(a[0] * factor, random)
            }
            Family::Binomial | Family::Multinomial => {
                let (mut left, mut share) = (a[0].round() as u64, 1.0);
                for (count, &p) in out.iter_mut().zip(&a[1..]) {
                    let chance = if share > 0.0 { (p / share).clamp(0.0, 1.0) } else { 0.0 };
                    let drawn = Binomial::new(left, chance).map_or(0, |binomial| random.sample(binomial));
                    (*count, left, share) = (drawn as f64, left - drawn, share - p);
                }
                return;
            }
            _ => self.quantile(0, random.sample(rand::distr::Open01)),
        };
    }

    /// How far a value lies from the centre on the family's own scale, and how fast that falls with the centre.
    pub(super) fn offset(&self, y: f64) -> (f64, f64) {
        let centre = self.arguments[0];
        match self.family {
            Family::LogitNormal => ((y / centre * (1.0 - centre) / (1.0 - y)).ln(), (centre * (1.0 - centre)).recip()),
            family if family.is_logarithmic() => ((y / centre).ln(), centre.recip()),
            _ => (y - centre, 1.0),
        }
    }
}

/// For a whole `k` from 0 to below `n`, and a variance of about 1e5 at most.
fn binomial_cdf(n: f64, p: f64, k: f64) -> f64 {
    if n <= 1e4 {
        return beta_cdf(n - k, k + 1.0, 1.0 - p);
    }
    // The beta function loses its digits to a large total, so the tail that lies away from the mean is summed.
    let is_lower = k < n * p;
    let mut count = if is_lower { k } else { k + 1.0 };
    let first = Noise::new(Family::Binomial, &[n, p]).log_density(&[count], Censoring::Exact).exp();
    let (mut term, mut sum, odds) = (first, 0.0, p / (1.0 - p));
    while term > 1e-17 * sum {
        sum += term;
        term *= if is_lower { count / ((n - count + 1.0) * odds) } else { (n - count) * odds / (count + 1.0) };
        count += if is_lower { -1.0 } else { 1.0 };
    }
    if is_lower { sum } else { 1.0 - sum }
}

fn poisson(mean: f64, random: &mut Random) -> f64 {
    if mean <= 0.0 { 0.0 } else { Poisson::new(mean).map_or(f64::NAN, |poisson| random.sample(poisson)) }
}
