//! Round values along an axis.

use super::Scale;

pub struct Tick {
    /// From 0 to 1 along the axis.
    pub share: f64,
    pub label: String,
}

/// The most ticks that `fit` accepts, from at most `most`; categories stand in for numbers where there are any.
pub fn ticks(scale: &Scale, categories: &[String], most: usize, fit: impl Fn(&[Tick]) -> bool) -> Vec<Tick> {
    let attempt = |most: usize| {
        let labelled = match (categories, scale.log) {
            ([], true) => {
                let zero = Some((0.0, "0".to_owned())).filter(|_| (0.0..=1.0).contains(&scale.share(0.0)));
                let others = logarithmic(scale, most).into_iter().filter(|tick| !scale.crowds_zero(tick.0));
                zero.into_iter().chain(others).collect()
            }
            ([], false) => linear(scale, most),
            _ => {
                let named = categories.iter().enumerate().map(|(i, name)| (i as f64, name.clone()));
                let shown: Vec<_> = named.filter(|tick| (0.0..=1.0).contains(&scale.share(tick.0))).collect();
                let step = shown.len().div_ceil(most).max(1);
                shown.into_iter().step_by(step).collect()
            }
        };
        let tick = |(value, label)| Tick { share: scale.share(value).clamp(0.0, 1.0), label };
        labelled.into_iter().map(tick).collect::<Vec<_>>()
    };
    (1..=most).rev().map(attempt).find(|ticks| fit(ticks)).unwrap_or_default()
}

/// Whether labels of the given widths, centred on their ticks along an axis of that length, keep apart.
pub fn apart(ticks: &[Tick], length: f64, width: impl Fn(&str) -> f64) -> bool {
    ticks.windows(2).all(|p| (p[1].share - p[0].share) * length >= (width(&p[0].label) + width(&p[1].label)) / 2.0)
}

fn linear(scale: &Scale, most: usize) -> Vec<(f64, String)> {
    let (low, high) = (scale.value(0.0), scale.value(1.0));
    let finest = ((high - low) / (most + 1) as f64).log10().floor() as i32;
    let steps = (finest..finest.saturating_add(3)).flat_map(|power| [1.0, 2.0, 5.0].map(|factor| (factor, power)));
    let multiples = |(factor, power): (f64, i32)| {
        let step = factor * 10f64.powi(power);
        let (first, last) = ((low / step - 1e-9).ceil(), (high / step + 1e-9).floor());
        (last - first < most as f64).then_some((first, (last - first + 1.0) as usize, step, power))
    };
    let Some((first, count, step, power)) = steps.filter_map(multiples).next() else {
        return Vec::new();
    };
    let largest = low.abs().max(high.abs());
    let label = |value: f64| match value {
        0.0 => "0".to_owned(),
        _ if (1e-3..1e6).contains(&largest) || (largest < 1e10 && (0..3).contains(&power)) => {
            format!("{value:.*}", (-power).max(0) as usize)
        }
        _ => scientific(value),
    };
    (0..count).map(|i| (first + i as f64) * step).map(|value| (value, label(value))).collect()
}

fn logarithmic(scale: &Scale, most: usize) -> Vec<(f64, String)> {
    let (first, last) = (scale.value(0.0).log10().floor() as i32, scale.value(1.0).log10().ceil() as i32);
    let plain = first >= -4 && last <= 6;
    let inside = |factors: &[f64], every: i32| -> Vec<(f64, String)> {
        let powers = (first..=last).filter(|power| power % every == 0);
        let all = powers.flat_map(|power| factors.iter().map(move |factor| (factor * 10f64.powi(power), power)));
        let label = |value: f64, power: i32| match plain || power == 0 {
            true => format!("{value:.*}", (-power).max(0) as usize),
            false => scientific(value),
        };
        let shown = all.filter(|tick| (-1e-9..=1.0 + 1e-9).contains(&scale.share(tick.0)));
        shown.map(|(value, power)| (value, label(value, power))).collect()
    };
    if inside(&[1.0, 2.0, 5.0], 1).len() < 3 {
        return linear(scale, most);
    }
    let within_decades = [&[1.0, 2.0, 5.0][..], &[1.0, 3.0]].map(|factors| (factors, 1));
    let decades = [1, 2, 3, 4, 5, 10, 20, 50, 100, 200].map(|every| (&[1.0][..], every));
    let choices = within_decades.into_iter().filter(|_| scale.span() < 3.0).chain(decades);
    choices.map(|(factors, every)| inside(factors, every)).find(|ticks| ticks.len() <= most).unwrap_or_default()
}

/// Without the noise that multiplying leaves in the last digits.
fn scientific(value: f64) -> String {
    format!("{:e}", format!("{value:.13e}").parse().unwrap_or(value))
}
