//! Random parameter values at which a model is likely to be defined and lively.

use rand::Rng;

use crate::model::Parameter;
use crate::work::Random;

/// Within a factor of `exp(radius)` of a value, inside the bounds, and never zero.
pub fn nearby(parameter: &Parameter, value: f64, radius: f64, random: &mut Random) -> f64 {
    let Parameter { lower, upper, .. } = *parameter;
    let value = match value {
        0.0 if upper > 0.0 => 0.3 * upper.min(1.0),
        0.0 => 0.3 * lower.max(-1.0),
        _ => value,
    };
    let [first, second] = [lower, upper].map(|bound| (bound / value).max(0.0).ln());
    let (least, most) = (first.min(second).max(-radius), first.max(second).min(radius));
    value * (least + (most - least) * random.random_range(0.05..0.95)).exp()
}

/// Around the start value. Without one, around one of the `magnitudes` that the bounds allow.
pub fn anywhere(parameter: &Parameter, magnitudes: &[f64], radius: f64, random: &mut Random) -> f64 {
    let Parameter { lower, upper, start, log, .. } = *parameter;
    let magnitude = magnitudes[random.random_range(0..magnitudes.len())];
    let centre = match start {
        Some(start) => start,
        None if log && lower > 0.0 && upper.is_finite() => (lower * upper).sqrt(),
        None if (upper - lower).is_finite() && !(lower..upper).contains(&magnitude) => lower + 0.6 * (upper - lower),
        None if magnitude >= upper => upper - magnitude,
        None => magnitude.max(1.5 * lower),
    };
    nearby(parameter, centre, radius, random)
}
