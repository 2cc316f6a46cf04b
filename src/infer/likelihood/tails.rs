//! Censored values: the probability of the tail in which they lie.
//!
//! A row that escaped censoring does not say at which limit it would have been censored, so the expected information is
//! estimated. A censored row has a whole row's, less the variance of the score within its tail (Louis 1982). Gaussian
//! noise has the observed information in `centre / sd` and `1 / sd` instead, where no row's is negative (Olsen 1978).

use std::f64::consts::{FRAC_PI_2, LN_2, PI};

use super::density::{cauchy, student};
use super::derivatives::Derivatives;
use super::noise::Noise;
use crate::model::Family;
use crate::numeric::{LOG_ROOT_TWO_PI, beta_cdf, chi_square_tail, log_normal_cdf, replaced, student_cdf};
use crate::optimise::Order;
use crate::table::Censoring;

/// The tail of a count is a sum over at most this many counts.
pub const MOST_TERMS: f64 = 1e6;

impl Noise<'_> {
    /// Mends the information of an exact value in a column with censored ones.
    pub(super) fn observe_beside_censored(&self, y: f64, out: &mut Derivatives) {
        if self.family.is_gaussian() {
            let ((residual, slope), sd) = (self.offset(y), self.arguments[1]);
            out.set_between(0, 1, slope * residual / sd.powi(3));
            out.set_between(1, 1, ((residual / sd).powi(2) + 1.0) / (sd * sd));
        }
    }

    /// Louis's information. Within the tail, the score's mean square is a `whole` row's and a `share` of the moments'.
    fn set_less_missing(&self, [whole, share]: [f64; 2], moments: &Moments, out: &mut Derivatives) {
        let (mut complete, k) = (Derivatives::default(), self.arguments.len());
        let any = if self.family.is_count() { 0.0 } else { self.centre(0) };
        self.expand_within(&[any], Censoring::Exact, Order::Expected, &mut complete);
        for (i, entry) in out.information.iter_mut().enumerate() {
            let squares = whole * complete.information[i] + share * moments.squares[i / k][i % k];
            *entry = complete.information[i] - squares + out.score[i / k] * out.score[i % k];
        }
    }

    /// Of the standardised values below `z`, or above `-z` if the sign is negative, by the midpoint rule in `atan(z)`.
    fn moments_of_tail(&self, z: f64, sign: f64) -> Moments {
        const NODES: usize = 32;
        let (a, mut moments, mut row) = (self.arguments, Moments::default(), Derivatives::default());
        // A corner lies between the two panels.
        for [from, to] in [[-FRAC_PI_2, z.atan().min(0.0)], [0.0, z.atan()]].into_iter().filter(|[from, to]| from < to)
        {
            let width = (to - from) / NODES as f64;
            for node in (0..NODES).map(|k| (from + (k as f64 + 0.5) * width).tan()) {
                let step = sign * node * a[1];
                let (y, log_stretch) =
                    if self.family.is_logarithmic() { (a[0] * step.exp(), step) } else { (a[0] + step, 0.0) };
                let log_density = self.expand_within(&[y], Censoring::Exact, Order::Gradient, &mut row);
                moments.add(log_density + log_stretch + (width * (1.0 + node * node)).ln(), &row.score);
            }
        }
        moments
    }

    pub(super) fn tail(&self, limit: f64, censoring: Censoring, order: Order, out: &mut Derivatives) -> f64 {
        if self.family.is_count() {
            return self.count_tail(limit, censoring, order, out);
        }
        if !self.family.has_scale() {
            return self.skewed_tail(limit, censoring, order, out);
        }
        // By symmetry, the upper tail is the lower one of the mirrored value.
        let (a, sign) = (self.arguments, if censoring == Censoring::Below { 1.0 } else { -1.0 });
        let (residual, slope) = self.offset(limit);
        let z = sign * residual / a[1];
        // The tail, the density, and how fast the log density falls.
        let (log_tail, log_density, fall) = match self.family {
            Family::Laplace | Family::LogLaplace if z < 0.0 => (z - LN_2, z - LN_2, -1.0),
            Family::Laplace | Family::LogLaplace => ((-0.5 * (-z).exp()).ln_1p(), -z - LN_2, 1.0),
            Family::StudentT => {
                (student_cdf(z, a[2]).ln(), student(z, 1.0, a[2], order, None), (a[2] + 1.0) * z / (a[2] + z * z))
            }
            Family::Cauchy => ((1f64.atan2(-z) / PI).ln(), cauchy(z, 1.0, order, None), 2.0 * z / (1.0 + z * z)),
            _ => (log_normal_cdf(z), -0.5 * z * z - LOG_ROOT_TWO_PI, z),
        };
        if order != Order::Value {
            let hazard = (log_density - log_tail).exp();
            let weight = (hazard * (hazard + fall)).max(1e-3 * hazard.min(1.0).powi(2));
            let moves = [-sign * slope / a[1], -z / a[1]];
            for i in 0..2 {
                out.score[i] = hazard * moves[i];
                (0..2).for_each(|j| out.information[i * a.len() + j] = weight * moves[i] * moves[j]);
            }
            if self.family == Family::StudentT {
                // The tail's derivative in the degrees of freedom has no closed form.
                let h = 1e-4 * a[2];
                out.score[2] = (student_cdf(z, a[2] + h) / student_cdf(z, a[2] - h)).ln() / (2.0 * h);
                out.information[8] = out.score[2].powi(2);
            }
        }
        if order == Order::Expected && !self.family.is_gaussian() {
            let moments = self.moments_of_tail(z, sign);
            self.set_less_missing([0.0, moments.mass.recip()], &moments, out);
        }
        log_tail
    }

    /// The incomplete gamma and beta functions have no closed derivatives in their shapes, so the score is a central
    /// difference.
    fn skewed_tail(&self, limit: f64, censoring: Censoring, order: Order, out: &mut Derivatives) -> f64 {
        const STEPS: [f64; 2] = [1e-5, 1e-3];
        let log_tail = |a: &[f64]| match self.family {
            _ if censoring == Censoring::Below => Noise::new(self.family, a).cdf(0, limit).ln(),
            Family::Gamma => chi_square_tail(2.0 * a[1] * limit, 2.0 * a[0]).ln(),
            Family::Exponential => -a[0] * limit,
            Family::Rayleigh => -0.5 * (limit / a[0]).powi(2),
            Family::Beta => beta_cdf(a[1], a[0], 1.0 - limit).ln(),
            _ => (-Noise::new(self.family, a).cdf(0, limit)).ln_1p(),
        };
        let slope = |f: &dyn Fn(&[f64]) -> f64, a: &[f64], i: usize, step: f64| {
            let scaled = |factor: f64| f(&replaced(a, i, a[i] * factor));
            (scaled(1.0 + step) - scaled(1.0 - step)) / (2.0 * step * a[i])
        };
        let (a, k) = (self.arguments, self.arguments.len());
        if order != Order::Value {
            let score = Vec::from_iter((0..k).map(|i| slope(&log_tail, a, i, STEPS[0])));
            out.add_square(1.0, &score);
            out.score = score;
        }
        // In the natural parameters of an exponential family, Louis's information is minus the second derivative.
        for (i, j) in (0..k).flat_map(|i| (0..=i).map(move |j| (i, j))).filter(|_| order == Order::Expected) {
            let second = slope(&|a| slope(&log_tail, a, j, STEPS[1]), a, i, STEPS[1]);
            // Rayleigh's is `1 / scale²`.
            let bend = if self.family == Family::Rayleigh { 3.0 * out.score[0] / a[0] } else { 0.0 };
            out.set_between(i, j, -second - bend);
        }
        log_tail(self.arguments)
    }

    /// `<5` is 4 or fewer, and `>200` is 201 or more.
    fn count_tail(&self, limit: f64, censoring: Censoring, order: Order, out: &mut Derivatives) -> f64 {
        let below = censoring == Censoring::Below;
        let edge = if below { limit.ceil() - 1.0 } else { limit.floor() };
        // An upper tail is one minus the finite sum below it, unless that would lose its digits.
        let upwards = !below && self.cdf(0, edge) > 0.999;
        let (mut count, step) = if upwards { (edge + 1.0, 1.0) } else { (edge, -1.0) };
        let mut moments = Moments::default();
        while count >= 0.0 && (count - edge).abs() < MOST_TERMS {
            let search = if order == Order::Value { order } else { Order::Search { smoothing: 0.0 } };
            let term = self.expand_within(&[count], Censoring::Exact, search, out);
            // Above a count that is impossible, so are all.
            if term < moments.log_unit - 40.0 || (upwards && term == f64::NEG_INFINITY) {
                break;
            }
            moments.add(term, &out.score);
            count += step;
        }
        let Moments { log_unit, mass, sums, .. } = moments;
        let (log_tail, shares) = if below || upwards {
            (log_unit + mass.ln(), [0.0, mass.recip()])
        } else {
            let rest = 1.0 - mass * log_unit.exp();
            (rest.ln(), [rest.recip(), -log_unit.exp() / rest])
        };
        if order != Order::Value {
            out.reset(self.arguments.len());
            out.score.iter_mut().zip(sums).for_each(|(score, sum)| *score = shares[1] * sum);
            out.add_square(shares[1] * shares[1], &sums);
        }
        if order == Order::Expected {
            self.set_less_missing(shares, &moments, out);
        }
        log_tail
    }
}

/// Sums of 1, the score and its square, weighted by probabilities in units of `exp(log_unit)`.
struct Moments {
    log_unit: f64,
    mass: f64,
    sums: [f64; 3],
    squares: [[f64; 3]; 3],
}

impl Default for Moments {
    fn default() -> Self {
        Moments { log_unit: f64::NEG_INFINITY, mass: 0.0, sums: [0.0; 3], squares: [[0.0; 3]; 3] }
    }
}

impl Moments {
    fn add(&mut self, log_weight: f64, score: &[f64]) {
        if !log_weight.is_finite() {
            return;
        } else if log_weight > self.log_unit {
            let shrink = (std::mem::replace(&mut self.log_unit, log_weight) - log_weight).exp();
            let all = self.squares.as_flattened_mut().iter_mut().chain(&mut self.sums).chain([&mut self.mass]);
            all.for_each(|sum| *sum *= shrink);
        }
        let weight = (log_weight - self.log_unit).exp();
        self.mass += weight;
        for ((sum, squares), first) in self.sums.iter_mut().zip(&mut self.squares).zip(score) {
            *sum += weight * first;
            squares.iter_mut().zip(score).for_each(|(square, second)| *square += weight * first * second);
        }
    }
}
