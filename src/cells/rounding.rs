//! Numbers in sentences, and estimates for a paper, rounded to their uncertainty.

use itertools::Itertools;

use crate::work::significant;

/// No paper prints a table with more rows.
pub const MOST_FOR_PAPER: usize = 500;

/// `k = 1.5`, to so many digits.
pub fn stated(name: &str, value: f64, digits: usize) -> String {
    format!("{name} = {}", significant(value, digits))
}

/// `3.84 to 4.1`, or one number if the least and the greatest read alike; `None` without any.
pub fn extent(values: impl Iterator<Item = f64>) -> Option<String> {
    let (least, most) = values.minmax_by(f64::total_cmp).into_option()?;
    Some([least, most].into_iter().map(|end| significant(end, 3)).dedup().join(" to "))
}

/// A value to the place of its uncertainty's second digit. Without an uncertainty it gets four digits.
///
/// A value that `is_scale`, such as a rate, keeps two digits of its own however uncertain it is: it is never 0.
pub fn rounded(value: f64, uncertainty: f64, is_scale: bool) -> String {
    if !value.is_finite() {
        return String::new();
    } else if !(uncertainty.is_finite() && uncertainty > 0.0) {
        return significant(value, 4);
    }
    // Of the rounded number, since 0.0996 becomes 0.10.
    let power = |x: f64| format!("{x:.1e}").rsplit('e').next().and_then(|power| power.parse().ok()).unwrap_or(0);
    let place: i32 = power(if is_scale && value != 0.0 { uncertainty.min(value.abs()) } else { uncertainty }) - 1;
    let place = place.max(power(value) - 14);
    let shown = (value / 10f64.powi(place)).round() * 10f64.powi(place) + 0.0;
    match shown.abs().max(10f64.powi(place + 1)) {
        1e-4..1e6 => format!("{shown:.*}", (-place).max(0) as usize),
        _ if shown == 0.0 => "0".to_owned(),
        _ => format!("{shown:.*e}", ((shown.abs().log10() + 1e-12).floor() as i32 - place).max(0) as usize),
    }
}

/// The distance from an estimate to the nearer of its interval's ends; `NaN` if it has none.
pub fn margin(value: f64, ends: [f64; 2]) -> f64 {
    ends.iter().map(|end| (end - value).abs()).filter(|gap| gap.is_finite() && *gap > 0.0).fold(f64::NAN, f64::min)
}

/// An interval's end to the same place as its estimate, unless it lies ten times further out than the other.
pub fn rounded_end(end: f64, value: f64, margin: f64, is_scale: bool) -> String {
    let own = (end - value).abs();
    rounded(end, if own > 10.0 * margin { own } else { margin }, is_scale)
}
