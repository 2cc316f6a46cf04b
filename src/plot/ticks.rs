//! Round values along an axis.

use super::scale::Scale;

#[derive(Clone)]
pub struct Tick {
    /// From 0 to 1 along the axis.
    pub share: f64,
    /// Large and small numbers are written `2e-9`.
    pub label: String,
}

type Labelled = Vec<(f64, String)>;

/// Numbers of these sizes are written in full.
const PLAIN: std::ops::Range<f64> = 1e-3..1e5;

/// How an axis's numbers are to be written.
#[derive(Clone, Copy)]
pub struct Ruler<'a> {
    pub scale: &'a Scale,
    /// They stand in for numbers, if there are any.
    pub categories: &'a [String],
    /// Labels count in units of this power of ten.
    pub power: i32,
}

impl Ruler<'_> {
    /// The most ticks that `fit` accepts, up to about `most`: three or more if at all possible, and never one number.
    pub fn ticks(&self, most: usize, fit: impl Fn(&[Tick]) -> bool) -> Vec<Tick> {
        let (round, spare) = match (self.categories, self.scale.log) {
            ([], true) => self.logarithmic(),
            ([], false) => self.linear(),
            _ => (self.named(most), Vec::new()),
        };
        let tick = |(value, label)| Tick { share: self.scale.share(value).clamp(0.0, 1.0), label };
        let [round, spare] = [round, spare].map(|choices| {
            let choices = choices.into_iter().map(|choice| Vec::from_iter(choice.into_iter().map(tick)));
            Vec::from_iter(choices.filter(|ticks| ticks.len() >= 2 || self.categories.len() == 1))
        });
        let usual = || round.iter().filter(|ticks| ticks.len() <= most);
        let denser = round.iter().rev().chain(&spare).filter(|ticks| ticks.len() <= most + 2);
        let preferred = usual().chain(denser).filter(|ticks| ticks.len() >= 3);
        if let Some(ticks) = preferred.chain(usual()).find(|ticks| fit(ticks)) {
            return ticks.clone();
        }
        // Where there is little room, the outermost two of a finer choice may be further apart than the roundest.
        let ends = round.iter().rev().filter(|ticks| ticks.len() >= 2);
        let ends: Vec<_> = ends.map(|ticks| vec![ticks[0].clone(), ticks[ticks.len() - 1].clone()]).collect();
        ends.iter().find(|ends| fit(ends)).or(ends.last()).cloned().unwrap_or_default()
    }

    fn named(&self, most: usize) -> Vec<Labelled> {
        let named = (0..).map(f64::from).zip(self.categories.iter().cloned());
        let shown: Labelled = named.filter(|tick| is_inside(self.scale, tick.0)).collect();
        let finest = shown.len().div_ceil(most.max(1)).max(1);
        (finest..finest + 8).map(|step| shown.iter().step_by(step).cloned().collect()).collect()
    }

    /// Multiples of 1, 2 and 5 times a power of ten, from the finest to the coarsest; and to spare, of 25 and 40.
    fn linear(&self) -> (Vec<Labelled>, Vec<Labelled>) {
        let (low, high) = (self.scale.value(0.0), self.scale.value(1.0));
        let finest = ((high - low) / 15.0).log10().floor() as i32;
        let multiples = |(factor, power): (f64, i32)| {
            let step = factor * 10f64.powi(power);
            let (first, last) = ((low / step - 1e-9).ceil(), (high / step + 1e-9).floor());
            // Calendar years and Unix time need all their digits anyway.
            let is_plain =
                (1e-3..1e6).contains(&largest(self.scale)) || (largest(self.scale) < 1e10 && (0..3).contains(&power));
            let values = (0..(last - first + 1.0).min(30.0) as usize).map(|i| (first + i as f64) * step);
            (last - first < 30.0).then(|| values.map(|value| (value, self.label(value, power, is_plain))).collect())
        };
        let powers = || finest..finest.saturating_add(3);
        let round = powers().flat_map(|power| [(1.0, power), (2.0, power), (5.0, power)]);
        let spare = powers().flat_map(|power| [(4.0, power), (25.0, power.saturating_sub(1))]);
        (round.filter_map(multiples).collect(), spare.filter_map(multiples).collect())
    }

    /// Powers of ten, wherever two or more are in view.
    fn logarithmic(&self) -> (Vec<Labelled>, Vec<Labelled>) {
        let multiples = |factors: &[f64], every: i32| -> Labelled {
            let all = multiples_of_powers(self.scale, factors);
            let is_plain = all.iter().all(|tick| (-3..=3).contains(&tick.1));
            let some = all.into_iter().filter(|tick| tick.1 % every == 0);
            some.map(|(value, power)| (value, self.label(value, power, is_plain))).collect()
        };
        let (mut round, mut spare) = match multiples(&[1.0, 2.0, 5.0], 1) {
            _ if spans_decades(self.scale) => {
                ([1, 2, 3, 4, 5, 10, 20, 50, 100, 200].map(|every| multiples(&[1.0], every)).into(), Vec::new())
            }
            some if some.len() >= 3 => (vec![some, multiples(&[1.0, 3.0], 1)], Vec::new()),
            _ => self.linear(),
        };
        for choice in round.iter_mut().chain(&mut spare) {
            choice.retain(|tick| is_inside(self.scale, tick.0));
            if (0.0..=1.0).contains(&self.scale.share(0.0)) {
                choice.insert(0, (0.0, "0".to_owned()));
            }
        }
        (round, spare)
    }

    /// Of a multiple of ten to the power `last_digit`.
    fn label(&self, value: f64, last_digit: i32, is_plain: bool) -> String {
        if value == 0.0 {
            "0".to_owned()
        } else if is_plain || self.power != 0 {
            format!("{:.*}", (self.power - last_digit).max(0) as usize, value / 10f64.powi(self.power))
        } else {
            // Without the noise that multiplying leaves in the last digits.
            format!("{:e}", format!("{value:.13e}").parse().unwrap_or(value))
        }
    }
}

/// The power of a thousand that the numbers along an axis are best counted in; 0 if they need none.
pub fn common_power(scale: &Scale) -> i32 {
    let (largest, length) = (largest(scale), scale.value(1.0) - scale.value(0.0));
    let is_plain = PLAIN.contains(&largest) || (largest > 1.0 && length < 1e-3 * largest);
    if is_plain || spans_decades(scale) { 0 } else { 3 * (largest.log10() / 3.0).floor() as i32 }
}

fn largest(scale: &Scale) -> f64 {
    scale.value(0.0).abs().max(scale.value(1.0).abs())
}

fn spans_decades(scale: &Scale) -> bool {
    scale.log && multiples_of_powers(scale, &[1.0]).len() >= 2
}

/// Whether labels of the given widths, centred on their ticks along an axis of that length, keep apart.
pub fn apart(ticks: &[Tick], length: f64, width: impl Fn(&str) -> f64) -> bool {
    ticks.windows(2).all(|p| (p[1].share - p[0].share) * length >= (width(&p[0].label) + width(&p[1].label)) / 2.0)
}

/// The shares of the unlabelled ticks that show an axis of that length to be logarithmic.
pub fn minor(scale: &Scale, length: f64) -> Vec<f64> {
    let factors = match length / scale.span() {
        _ if !scale.log || scale.span() < 0.7 => return Vec::new(),
        18.0.. => 9,
        3.0.. => 1,
        _ => return Vec::new(),
    };
    let factors = Vec::from_iter((1..=factors).map(f64::from));
    multiples_of_powers(scale, &factors).iter().map(|tick| scale.share(tick.0)).collect()
}

/// In view, and clear of any break.
fn is_inside(scale: &Scale, value: f64) -> bool {
    let first = scale.break_at().map_or(0.0, |share| (share + 0.04).max(0.0));
    (first - 1e-9..=1.0 + 1e-9).contains(&scale.share(value))
}

/// Those in view, each with its power.
fn multiples_of_powers(scale: &Scale, factors: &[f64]) -> Vec<(f64, i32)> {
    let (first, last) = (scale.value(0.0).log10().floor() as i32, scale.value(1.0).log10().ceil() as i32);
    let all = (first..=last).flat_map(|power| factors.iter().map(move |factor| (factor * 10f64.powi(power), power)));
    all.filter(|tick| is_inside(scale, tick.0)).collect()
}
