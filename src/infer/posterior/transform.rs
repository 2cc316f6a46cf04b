//! A smooth map from the real line onto a parameter's range.

use crate::optimise::Coordinate;

/// A softness so large that the map is an exponential wherever a parameter may lie.
const EXPONENTIAL: f64 = 1e30;

/// `x = u + s softplus((lower - u) / s) - s softplus((u - upper) / s)`, with the softness `s`.
///
/// It is the identity further than a few `s` from the bounds, so a bound that the posterior does not reach leaves a
/// straight ridge straight. For a large `s` it is the usual exponential or logistic map.
#[derive(Debug, Clone, Copy)]
pub struct Transform {
    lower: f64,
    upper: f64,
    softness: f64,
}

/// A transform at one point.
pub struct Image {
    pub x: f64,
    /// `dx / du`.
    pub jacobian: f64,
    /// The first and second derivatives of its logarithm.
    pub slope: f64,
    pub bend: f64,
}

fn softplus(a: f64) -> f64 {
    a.max(0.0) + (-a.abs()).exp().ln_1p()
}

fn logistic(a: f64) -> f64 {
    (1.0 + (-a).exp()).recip()
}

impl Transform {
    pub fn new(coordinate: &Coordinate, softness: f64) -> Transform {
        let Coordinate { lower, upper, .. } = *coordinate;
        Transform { lower, upper, softness: softness.min(upper - lower).min(EXPONENTIAL) }
    }

    pub fn at(&self, u: f64) -> Image {
        let Transform { lower, upper, softness: s } = *self;
        if lower.is_infinite() && upper.is_infinite() {
            return Image { x: u, jacobian: 1.0, slope: 0.0, bend: 0.0 };
        }
        let (above, below) = ((u - lower) / s, (upper - u) / s);
        // Each form keeps the digits of the distance to the nearer bound.
        let x = match (above < 1.0 && above <= below, below < 1.0) {
            (true, _) => lower + s * (softplus(above) - softplus(-below)),
            (_, true) => upper - s * (softplus(below) - softplus(-above)),
            _ => u + s * (softplus(-above) - softplus(-below)),
        };
        let [a, b, not_a, not_b] = [above, below, -above, -below].map(logistic);
        Image {
            x,
            jacobian: -a * b * ((lower - upper) / s).exp_m1(),
            slope: (not_a - not_b) / s,
            bend: -(a * not_a + b * not_b) / (s * s),
        }
    }

    /// Infinite on a bound.
    pub fn inverse(&self, x: f64) -> f64 {
        let shift = |distance: f64| (-(-distance / self.softness).exp_m1()).ln();
        x + self.softness * (shift(x - self.lower) - shift(self.upper - x))
    }
}
