//! A parameter's prior: a density of its value, or of its logarithm.

use super::derivatives::Derivatives;
use super::noise::Noise;
use crate::model::{Family, Prior};
use crate::optimise::Order;
use crate::table::Censoring;

impl Prior {
    pub fn noise(&self) -> Noise<'_> {
        Noise::new(self.family, &self.arguments)
    }

    /// The parameter's value at which the variable that the density is of has this one.
    pub fn own(&self, variable: f64) -> f64 {
        self.log_base.map_or(variable, |base| base.powf(variable))
    }

    /// The inverse of `own`.
    pub fn variable(&self, value: f64) -> f64 {
        self.log_base.map_or(value, |base| value.log(base))
    }

    /// Where the density is not zero.
    pub fn support(&self) -> [f64; 2] {
        let a = &self.arguments;
        let ends = match self.family {
            Family::Uniform | Family::LogUniform => [a[0].min(a[1]), a[0].max(a[1])],
            family => family.support(),
        };
        ends.map(|end| self.own(end))
    }

    /// Where the density is infinite, as the variable that it is of.
    pub fn poles(&self) -> impl Iterator<Item = f64> {
        let shapes = match self.family {
            Family::Gamma => &self.arguments[..1],
            Family::Beta => &self.arguments[..],
            _ => &[],
        };
        shapes.iter().zip([0.0, 1.0]).filter(|(shape, _)| **shape < 1.0).map(|(_, end)| end)
    }

    /// The log density at a value, its derivative there, and the information that it adds.
    pub fn expand(&self, value: f64, order: Order, scratch: &mut Derivatives) -> [f64; 3] {
        let Some(base) = self.log_base else { return self.expand_variable(value, order, scratch) };
        // The logarithm of a bound may round to just outside a uniform prior.
        let variable = match (self.family, &self.arguments[..]) {
            (Family::Uniform | Family::LogUniform, &[a, b])
                if (self.own(a.min(b))..=self.own(a.max(b))).contains(&value) =>
            {
                value.log(base).clamp(a.min(b), a.max(b))
            }
            _ => value.log(base),
        };
        let [log_density, slope, information] = self.expand_variable(variable, order, scratch);
        let stretch = value * base.ln();
        [log_density, slope / stretch, information / stretch / stretch]
    }

    /// The logarithm of the probability that truncation leaves, by which the density is divided.
    fn log_mass(&self) -> f64 {
        let Some(ends) = self.truncated else { return 0.0 };
        let (noise, [least, most]) = (self.noise(), self.family.support());
        let [lower, upper] = ends.map(|end| self.variable(end));
        // Of the two sides, the one whose tails are small keeps the digits of their difference.
        let is_high = lower > least && noise.cdf(0, lower) > 0.5;
        let (side, ends) =
            if is_high { (Censoring::Above, [lower, upper]) } else { (Censoring::Below, [upper, lower]) };
        let [whole, cut] = ends.map(|end| match (end <= least, end >= most) {
            (false, false) => noise.log_density(&[end], side),
            (_, is_top) => f64::from(is_top != is_high).ln(),
        });
        whole + (-(cut - whole).exp()).ln_1p()
    }

    /// The curvature at a value, as a share of the family's expected information. A heavy tail has next to none, and so
    /// hardly narrows an estimate that lies in it.
    fn bend(&self, value: f64) -> f64 {
        const LEAST: f64 = 1e-3;
        let z = || self.noise().offset(value).0 / self.arguments[1];
        let of_student = |df: f64| (df + 3.0) / (df + z() * z()) * ((df - z() * z()) / (df + z() * z())).max(LEAST);
        match self.family {
            Family::Cauchy => of_student(1.0),
            Family::StudentT => of_student(self.arguments[2]),
            family if family.has_corner() && z().abs() > LEAST => LEAST / z().abs().max(1.0).powi(2),
            _ => 1.0,
        }
    }

    fn expand_variable(&self, value: f64, order: Order, scratch: &mut Derivatives) -> [f64; 3] {
        let log_density = self.noise().expand(&[value], Censoring::Exact, order, scratch) - self.log_mass();
        if order == Order::Value || !log_density.is_finite() {
            return [log_density, 0.0, 0.0];
        }
        // Where there is a centre, the value enters as that does, with the other sign.
        let (a, score) = (&self.arguments, scratch.score[0]);
        let information = scratch.information[0] * if order == Order::Expected { self.bend(value) } else { 1.0 };
        // The slope and the curvature that a factor `x^power` brings.
        let factor = |power: f64, x: f64| if power == 0.0 { [0.0; 2] } else { [power / x, power.max(0.0) / (x * x)] };
        match self.family {
            Family::Uniform => [log_density, 0.0, 0.0],
            Family::LogUniform => [log_density, -value.recip(), 0.0],
            Family::Exponential => [log_density, -a[0], 0.0],
            Family::Rayleigh => [log_density, value.recip() - value / (a[0] * a[0]), value.powi(-2) + a[0].powi(-2)],
            Family::Gamma => {
                let [slope, curvature] = factor(a[0] - 1.0, value);
                [log_density, slope - a[1], curvature]
            }
            Family::Beta => {
                let [low, high] = [factor(a[0] - 1.0, value), factor(a[1] - 1.0, 1.0 - value)];
                [log_density, low[0] - high[0], low[1] + high[1]]
            }
            Family::LogitNormal => {
                let (spread, ratio) = (value * (1.0 - value), a[0] * (1.0 - a[0]) / (value * (1.0 - value)));
                [log_density, -score * ratio - (1.0 - 2.0 * value) / spread, information * ratio * ratio]
            }
            family if family.is_logarithmic() => {
                let ratio = self.arguments[0] / value;
                [log_density, -score * ratio - value.recip(), information * ratio * ratio]
            }
            _ => [log_density, -score, information],
        }
    }
}
