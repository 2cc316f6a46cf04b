//! Round values along an axis.

use super::axis::Axis;
use super::scale::Scale;

pub struct Tick {
    /// From 0 to 1 along the axis.
    pub share: f64,
    /// Large and small numbers are written `2e-9`.
    pub label: String,
}

/// A tick before its label is written, which is slow and which most never need.
#[derive(Clone, Copy)]
struct Round {
    value: f64,
    /// It is a multiple of ten to this power.
    last_digit: i32,
    /// It is written in full.
    is_plain: bool,
}

/// One way to mark an axis.
type Choice = Vec<Round>;

/// Numbers of these sizes are written in full.
const PLAIN: std::ops::Range<f64> = 1e-3..1e5;

/// An axis with the range that it shows, and how its numbers are written.
#[derive(Clone, Copy)]
pub struct Ruler<'a> {
    pub axis: &'a Axis,
    pub scale: &'a Scale,
    /// Labels count in units of this power of ten.
    pub power: i32,
}

impl Ruler<'_> {
    /// The most ticks that `fit` accepts, up to about `most`: three or more if at all possible, and never one number.
    pub fn ticks(&self, most: usize, fit: impl Fn(&[Tick]) -> bool) -> Vec<Tick> {
        let (mut round, spare) = match (&self.axis.categories[..], self.scale.log) {
            ([], true) => self.logarithmic(),
            ([], false) => self.linear(),
            _ => (self.named(most), Vec::new()),
        };
        round.retain(|choice| choice.len() >= 2 || self.axis.categories.len() == 1);
        let labelled = |choice: &Choice| Vec::from_iter(choice.iter().map(|&round| self.tick(round)));
        let usual = || round.iter().filter(|choice| choice.len() <= most);
        let denser = round.iter().rev().chain(&spare).filter(|choice| choice.len() <= most + 2);
        let preferred = usual().chain(denser).filter(|choice| choice.len() >= 3);
        // Where there is little room, the outermost two of a finer choice may be further apart than the roundest.
        let ends = round.iter().rev().filter(|choice| choice.len() >= 2);
        let mut ends = ends.map(|choice| labelled(&vec![choice[0], choice[choice.len() - 1]]));
        let fitting = preferred.chain(usual()).map(labelled).chain(ends.clone()).find(|ticks| fit(ticks));
        fitting.or_else(|| ends.next_back()).unwrap_or_default()
    }

    fn named(&self, most: usize) -> Vec<Choice> {
        let places = (0..self.axis.categories.len()).map(|k| Round { value: k as f64, last_digit: 0, is_plain: true });
        let shown: Choice = places.filter(|place| is_inside(self.scale, place.value)).collect();
        let finest = shown.len().div_ceil(most.max(1)).max(1);
        (finest..finest + 8).map(|step| shown.iter().step_by(step).copied().collect()).collect()
    }

    /// Multiples of 1, 2 and 5 times a power of ten, from the finest to the coarsest; and to spare, of 25 and 40.
    fn linear(&self) -> (Vec<Choice>, Vec<Choice>) {
        let (low, high) = (self.scale.value(0.0), self.scale.value(1.0));
        let finest = ((high - low) / 15.0).log10().floor() as i32;
        let is_whole = self.axis.is_count && high.floor() > low.ceil();
        let multiples = |(factor, last_digit): (f64, i32)| {
            let (step, largest) = (factor * 10f64.powi(last_digit), largest(self.scale));
            let (first, last) = ((low / step - 1e-9).ceil(), (high / step + 1e-9).floor());
            // Calendar years and Unix time need all their digits anyway.
            let is_plain = (1e-3..1e6).contains(&largest) || (largest < 1e10 && (0..3).contains(&last_digit));
            let round = |i: usize| Round { value: (first + i as f64) * step, last_digit, is_plain };
            let is_apt = last - first < 30.0 && (last_digit >= 0 || !is_whole);
            is_apt.then(|| (0..(last - first + 1.0) as usize).map(round).collect())
        };
        let powers = || finest..finest.saturating_add(3);
        let round = powers().flat_map(|power| [(1.0, power), (2.0, power), (5.0, power)]);
        let spare = powers().flat_map(|power| [(4.0, power), (25.0, power.saturating_sub(1))]);
        (round.filter_map(multiples).collect(), spare.filter_map(multiples).collect())
    }

    /// Powers of ten, wherever two or more are in view.
    fn logarithmic(&self) -> (Vec<Choice>, Vec<Choice>) {
        let multiples = |factors: &[f64], every: i32| -> Choice {
            let all = multiples_of_powers(self.scale, factors);
            let is_plain = all.iter().all(|tick| (-3..=3).contains(&tick.1));
            let some = all.into_iter().filter(|tick| tick.1 % every == 0);
            some.map(|(value, last_digit)| Round { value, last_digit, is_plain }).collect()
        };
        let (mut round, mut spare) = match multiples(&[1.0, 2.0, 5.0], 1) {
            _ if spans_decades(self.scale) => {
                ([1, 2, 3, 4, 5, 10, 20, 50, 100, 200].map(|every| multiples(&[1.0], every)).into(), Vec::new())
            }
            some if some.len() >= 3 => (vec![some, multiples(&[1.0, 3.0], 1)], Vec::new()),
            _ => self.linear(),
        };
        for choice in round.iter_mut().chain(&mut spare) {
            choice.retain(|round| is_inside(self.scale, round.value));
            if (0.0..=1.0).contains(&self.scale.share(0.0)) {
                choice.insert(0, Round { value: 0.0, last_digit: 0, is_plain: true });
            }
        }
        (round, spare)
    }

    fn tick(&self, Round { value, last_digit, is_plain }: Round) -> Tick {
        let label = if let Some(name) = self.axis.categories.get(value as usize) {
            name.clone()
        } else if value == 0.0 {
            "0".to_owned()
        } else if is_plain || self.power != 0 {
            format!("{:.*}", (self.power - last_digit).max(0) as usize, value / 10f64.powi(self.power))
        } else {
            // Without the noise that multiplying leaves in the last digits.
            format!("{:e}", format!("{value:.13e}").parse().unwrap_or(value))
        };
        Tick { share: self.scale.share(value).clamp(0.0, 1.0), label }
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
