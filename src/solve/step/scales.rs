//! How much error each number in a solution may carry, whatever its units.

use super::attempt::Attempt;
use super::norm::{SquaredErrors, Weights};
use super::pack::{Quad, clear};
use super::system::Product;

/// A guessed floor may be this share of the size that its field reaches.
const COARSEST_GUESS: f64 = 0.01;
/// An expected size is rough, so it sets a floor this many times higher than a known one.
const OVERESTIMATE: f64 = 10.0;
/// A field that has stayed below this share of the others may be too small to follow through a sudden rise.
const TINY: f64 = 1e-9;
/// A smooth solution has a rejected step or two in a hundred. An eighth of this many means that it is noisy.
const TRIALS: usize = 512;
/// A field that stays below this share of the largest may be nothing but rounding error.
const ROUNDING: f64 = 1e-12;

/// Rounding error allows no tolerance far below this.
const TIGHTEST: f64 = 1e-12;

/// The weighted norm `rms(e_i / (|y_i| + floor_i)) / tolerance`.
///
/// An error counts relative to a state's size, but never to less than a floor: a share of the largest size
/// that the state has had. A state that is still zero has no size yet, so its floor is guessed from the
/// others, and [`Scales::revise`] checks the guess afterwards.
#[derive(Debug, Clone, Default)]
pub struct Scales {
    pub width: usize,
    pub tolerance: f64,
    /// Whether to step around states that rounding has pushed below zero, and infinite derivatives.
    pub guarded: bool,
    /// Whether steps are checked for leaps over zero, and whether that has seen a state truly negative.
    pub may_leap: bool,
    pub has_negative_state: bool,
    trials: usize,
    rejections: usize,
    /// The share of its peak below which a state is not followed closely.
    depth: f64,
    /// For each field. The states of a grid take turns through the fields; in an ODE each is its own.
    pub(super) peaks: Vec<f64>,
    guesses: Vec<f64>,
    pub(super) floors: Vec<f64>,
    /// The size from which floors were last guessed.
    typical: f64,
    /// The largest size as of the last break.
    largest: f64,
    pub attempt: Attempt,
    /// The logarithm with the largest error in the last step that was rejected, and whether rejections abound.
    blamed: Option<usize>,
    is_noisy: bool,
    /// For each lane: one over the size of its parameter.
    reach: Vec<f64>,
    pub(super) clamped: Vec<f64>,
    pub(super) product: Product,
    /// Of squared errors, for each lane.
    sums: Vec<Quad>,
}

impl Scales {
    /// `sizes` are those of the parameters in the lanes after the first.
    pub fn reset(&mut self, fields: usize, depth: f64, width: usize, tolerance: f64, sizes: impl Iterator<Item = f64>) {
        (self.width, self.tolerance, self.guarded, self.depth) = (width, tolerance, false, depth);
        (self.trials, self.rejections, self.has_negative_state) = (0, 0, false);
        for each in [&mut self.peaks, &mut self.guesses, &mut self.floors] {
            each.clear();
            each.resize(fields, 0.0);
        }
        self.attempt = Attempt::default();
        clear(&mut self.sums, width);
        self.reach.clear();
        self.reach.push(0.0);
        self.reach.extend(sizes.map(|size| if size.is_normal() { 1.0 / size } else { 1.0 }));
        self.reach.resize(width, 1.0);
    }

    /// Goes on from the sizes that another solve has seen.
    pub fn adopt(&mut self, other: &Scales) {
        self.peaks.clone_from(&other.peaks);
        self.guesses.clone_from(&other.guesses);
        self.floors.clone_from(&other.floors);
        (self.typical, self.guarded, self.trials, self.rejections) = (other.typical, other.guarded, 0, 0);
        self.lift();
    }

    /// Takes note of a step with this `error` in the solution `y`.
    #[inline(always)]
    pub fn count_trial(&mut self, is_accepted: bool, error: &[f64], y: &[f64]) {
        self.trials += 1;
        if !is_accepted {
            self.rejections += 1;
            let share =
                |field: &usize| error[field * self.width].abs() / (y[field * self.width].abs() + self.floors[*field]);
            let worst = (0..self.peaks.len()).max_by(|a, b| share(a).total_cmp(&share(b)));
            self.blamed = worst.filter(|&field| self.is_logarithm(field));
        }
        if self.trials == TRIALS {
            self.ignore_noise();
        }
    }

    /// A difference of equal rates feeds a state with rounding error, which no step can follow to the tolerance.
    #[cold]
    fn ignore_noise(&mut self) {
        if std::mem::take(&mut self.rejections) > std::mem::take(&mut self.trials) / 8 {
            self.is_noisy = true;
            let largest = self.largest_peak();
            for ((floor, guess), &peak) in self.floors.iter_mut().zip(&mut self.guesses).zip(&self.peaks) {
                if *guess > 0.0 && peak > 0.0 && peak < ROUNDING * largest {
                    (*floor, *guess) = (largest * self.depth, 0.0);
                }
            }
        }
    }

    /// Takes note of the sizes in a solution.
    #[inline(always)]
    pub fn observe(&mut self, y: &[f64]) {
        let fields = self.peaks.len();
        let (mut at, mut field) = (0, 0);
        while at < y.len() {
            if y[at].abs() > self.peaks[field] {
                self.peaks[field] = y[at].abs();
                self.floors[field] = self.floors[field].max(y[at].abs() * self.depth);
            }
            (at, field) = (at + self.width, if field + 1 < fields { field + 1 } else { 0 });
        }
    }

    fn largest_peak(&self) -> f64 {
        self.peaks.iter().copied().filter(|peak| peak.is_finite()).fold(0.0, f64::max)
    }

    #[inline(always)]
    pub fn floor(&self, field: usize) -> f64 {
        self.floors[field]
    }

    /// Sets a field's floor as if its peak were `size`.
    pub fn sink_floor(&mut self, field: usize, size: f64) {
        self.floors[field] = size * self.depth;
    }

    pub fn peak(&self, field: usize) -> f64 {
        self.peaks[field]
    }

    /// Whether a field has been far above its floor, so that to be below it is to have fallen.
    pub fn has_outgrown_floor(&self, field: usize) -> bool {
        self.peaks[field] * COARSEST_GUESS > self.floors[field]
    }

    /// The scales for a solution in which these states are logarithms. Those keep this `floor`.
    pub fn with_logarithms(&self, states: &[usize], floor: f64) -> Scales {
        let mut scales = Scales { trials: 0, rejections: 0, is_noisy: false, ..self.clone() };
        for &state in states {
            (scales.peaks[state], scales.floors[state], scales.guesses[state]) = (f64::INFINITY, floor, 0.0);
        }
        scales
    }

    pub(super) fn is_logarithm(&self, field: usize) -> bool {
        self.peaks[field] == f64::INFINITY
    }

    /// The logarithm that rounding error has lately kept from being followed, if one has.
    pub fn take_noisy(&mut self) -> Option<usize> {
        self.blamed.filter(|_| std::mem::take(&mut self.is_noisy))
    }

    /// Gives a floor to the fields that have none. `growth` is how far the present rates would carry a state.
    pub fn guess(&mut self, growth: impl FnOnce() -> f64) {
        self.largest = self.largest_peak();
        if self.floors.contains(&0.0) {
            let largest = Some(self.largest).filter(|size| size.is_normal());
            self.typical = largest.or_else(|| Some(growth()).filter(|size| size.is_normal())).unwrap_or(1.0);
            for (floor, guess) in self.floors.iter_mut().zip(&mut self.guesses).filter(|(floor, _)| **floor == 0.0) {
                (*floor, *guess) = (self.typical * self.depth, self.typical * self.depth);
            }
        }
    }

    /// Lowers the guess for a field that has been zero all along and is expected to reach about `size`, which spares a
    /// second solve. Returns that size, within reason.
    pub fn expect(&mut self, field: usize, size: f64) -> f64 {
        let size = size.clamp(1e-9 * self.typical, self.typical);
        self.guesses[field] = self.guesses[field].min(size * self.depth * OVERESTIMATE);
        self.floors[field] = self.guesses[field];
        size
    }

    /// After a solve: if a guess was too coarse for the size that its field reached, prepares for a second
    /// solve with the sizes now known, and says so.
    pub fn revise(&mut self) -> bool {
        let is_too_coarse = |guess: f64, peak: f64| peak.is_normal() && guess > COARSEST_GUESS * peak;
        let any = self.guesses.iter().zip(&self.peaks).any(|(&guess, &peak)| is_too_coarse(guess, peak));
        if any {
            for (guess, peak) in self.guesses.iter_mut().zip(&mut self.peaks) {
                if is_too_coarse(*guess, *peak) {
                    *guess = (*peak * self.depth).max(1e-150);
                }
                *peak = 0.0;
            }
            self.floors.clone_from(&self.guesses);
        }
        any
    }

    fn lift(&mut self) {
        for ((floor, guess), &lift) in self.floors.iter_mut().zip(&mut self.guesses).zip(&self.attempt.lifts) {
            (*floor, *guess) = (floor.max(lift), guess.max(lift));
            self.typical = self.typical.max(lift / self.depth);
        }
    }

    /// After a failed attempt at a solve: prepares another if that can do better, and says so.
    pub fn try_again(&mut self, is_stuck: bool) -> bool {
        // No step that the clock can tell from none follows a rise from 1e-26 to its own relative accuracy.
        let usual = self.largest.max(1.0) * self.depth;
        let lifts = self.floors.iter().map(|&floor| if floor < TINY * usual { usual } else { 0.0 }).collect();
        if !self.attempt.retry(is_stuck, lifts) {
            return false;
        }
        (self.guarded, self.trials, self.rejections) = (false, 0, 0);
        self.tolerance = if self.attempt.is_tight { self.tolerance.min(TIGHTEST) } else { self.tolerance };
        self.peaks.fill(0.0);
        if !self.attempt.knows_sizes {
            self.guesses.fill(0.0);
            self.lift();
        }
        self.floors.clone_from(&self.guesses);
        true
    }

    #[inline(always)]
    pub fn weights(&self) -> Weights<'_> {
        Weights { floors: &self.floors, reach: &self.reach }
    }

    /// The size of `error` in the solution `y`, where 1 is just allowed. `NaN` if anything is undefined.
    #[inline(always)]
    pub fn norm(&mut self, error: &[f64], y: &[f64]) -> f64 {
        let weights = Weights { floors: &self.floors, reach: &self.reach };
        let squares = match self.width {
            1 => weights.of_rows::<1>(error, y),
            5 => weights.of_rows::<5>(error, y),
            _ => weights.of_quads(error, y, &mut self.sums),
        };
        self.norm_of(squares, y.len())
    }

    /// The same from the squared errors of a solution of this `length`.
    #[inline(always)]
    pub fn norm_of(&self, squares: SquaredErrors, length: usize) -> f64 {
        (squares.0 * (self.width as f64 / length as f64)).sqrt() * self.tolerance.recip()
    }
}
