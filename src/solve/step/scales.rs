//! How much error each number in a solution may carry, whatever its units.

use super::pack::{Pack, Quad, clear};
use super::{Algebra, System};

/// Sensitivities steer the search and give standard errors, neither of which needs the values' accuracy.
const SENSITIVITY_SLACK: f64 = 100.0;
/// A guessed floor may be this share of the size that its field reaches.
const COARSEST_GUESS: f64 = 0.01;
/// An expected size is rough, so it sets a floor this many times higher than a known one.
const OVERESTIMATE: f64 = 10.0;
/// The depth for states whose smallest values count.
const DEEP: f64 = 1e-40;
/// A smooth solution has a rejected step or two in a hundred. An eighth of this many means that it is noisy.
const TRIALS: usize = 512;
/// A field that stays below this share of the largest may be nothing but rounding error.
const ROUNDING: f64 = 1e-12;

/// An error counts relative to a state's size, but never to less than a floor: a share of the largest size
/// that the state has had. A state that is still zero has no size yet, so its floor is guessed from the
/// others, and [`Scales::revise`] checks the guess afterwards.
#[derive(Debug, Clone, Default)]
pub struct Scales {
    pub width: usize,
    pub tolerance: f64,
    /// Whether to step around states that rounding has pushed below zero, and infinite derivatives.
    pub guarded: bool,
    trials: usize,
    rejections: usize,
    /// The share of its peak below which a state is not followed closely.
    depth: f64,
    /// For each field. The states of a grid take turns through the fields; in an ODE each is its own.
    peaks: Vec<f64>,
    guesses: Vec<f64>,
    /// Whether to follow it down to [`DEEP`]; empty if none is.
    deep: Vec<bool>,
    floors: Vec<f64>,
    /// The size from which floors were last guessed.
    typical: f64,
    /// For each lane: one over the size of its parameter.
    reach: Vec<f64>,
    clamped: Vec<f64>,
    /// What clamping took from each state in lane 1, and what that does to its rate.
    excess: [Vec<Quad>; 2],
    /// Of squared errors, for each lane.
    sums: Vec<Quad>,
}

impl Scales {
    /// `sizes` are those of the parameters in the lanes after the first.
    pub fn reset(&mut self, fields: usize, depth: f64, width: usize, tolerance: f64, sizes: impl Iterator<Item = f64>) {
        (self.width, self.tolerance, self.guarded, self.depth) = (width, tolerance, false, depth);
        (self.trials, self.rejections) = (0, 0);
        for each in [&mut self.peaks, &mut self.guesses, &mut self.floors] {
            each.clear();
            each.resize(fields, 0.0);
        }
        self.deep.clear();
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
    }

    #[inline(always)]
    pub fn count_trial(&mut self, is_accepted: bool) {
        (self.trials, self.rejections) = (self.trials + 1, self.rejections + usize::from(!is_accepted));
        if self.trials == TRIALS {
            self.ignore_noise();
        }
    }

    /// A difference of equal rates feeds a state with rounding error, which no step can follow to the tolerance.
    #[cold]
    fn ignore_noise(&mut self) {
        if std::mem::take(&mut self.rejections) > std::mem::take(&mut self.trials) / 8 {
            self.follow_down(&[]);
            let largest = self.peaks.iter().copied().fold(0.0, f64::max);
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
                self.set_floor(field);
            }
            (at, field) = (at + self.width, if field + 1 < fields { field + 1 } else { 0 });
        }
    }

    #[inline(always)]
    fn set_floor(&mut self, field: usize) {
        let peak = self.peaks[field];
        let is_deep = self.deep.get(field) == Some(&true) && peak * COARSEST_GUESS > self.guesses[field];
        self.floors[field] = if is_deep { peak * DEEP } else { self.floors[field].max(peak * self.depth) };
    }

    /// From now on follows these fields far below the usual depth, and no others.
    pub fn follow_down(&mut self, deep: &[bool]) {
        deep.clone_into(&mut self.deep);
        (0..self.peaks.len()).for_each(|field| self.set_floor(field));
    }

    /// Gives a floor to the fields that have none. `growth` is how far the present rates would carry a state.
    pub fn guess(&mut self, growth: impl FnOnce() -> f64) {
        if self.floors.contains(&0.0) {
            let largest = Some(self.peaks.iter().copied().fold(0.0, f64::max)).filter(|size| size.is_normal());
            self.typical = largest.or_else(|| Some(growth()).filter(|size| size.is_normal())).unwrap_or(1.0);
            for (floor, guess) in self.floors.iter_mut().zip(&mut self.guesses).filter(|(floor, _)| **floor == 0.0) {
                (*floor, *guess) = (self.typical * self.depth, self.typical * self.depth);
            }
        }
    }

    /// Whether a field has been zero all along.
    pub fn is_dormant(&self, field: usize) -> bool {
        self.peaks[field] == 0.0
    }

    /// Lowers the guess for a dormant field that is expected to reach about `size`, which spares a second solve.
    /// Returns that size, within reason.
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

    /// The size of `error` in the solution `y`, where 1 is just allowed. `NaN` if anything is undefined.
    #[inline(always)]
    pub fn norm(&mut self, error: &[f64], y: &[f64]) -> f64 {
        let worst = if self.width == 1 { self.squares(error, y) } else { self.worst_squares(error, y) };
        (worst * (self.width as f64 / y.len() as f64)).sqrt() * self.tolerance.recip()
    }

    #[inline(always)]
    fn squares(&self, error: &[f64], y: &[f64]) -> f64 {
        let (mut sum, mut field, error) = (0.0, 0, &error[..y.len()]);
        for at in 0..y.len() {
            let share = error[at] / (y[at].abs() + self.floors[field]);
            (sum, field) = (sum + share * share, if field + 1 < self.floors.len() { field + 1 } else { 0 });
        }
        sum
    }

    /// The largest of the lanes' sums of squares.
    #[inline(always)]
    fn worst_squares(&mut self, error: &[f64], y: &[f64]) -> f64 {
        let (sums, floors) = (&mut self.sums[..], &self.floors[..]);
        let (quads, mut error, mut y) = (sums.len(), error.as_chunks::<4>().0, y.as_chunks::<4>().0);
        let reach = &self.reach.as_chunks::<4>().0[..quads];
        let (mut first, mut field) = (Pack::ZERO, 0);
        while let (Some((errors, later_errors)), Some((row, later_rows))) =
            (error.split_at_checked(quads), y.split_at_checked(quads))
        {
            let (floor, size) = (floors[field], row[0][0].abs() + floors[field]);
            let share = Pack(errors[0]) / (Pack(row[0]).abs() + (Pack(reach[0]) * size + Pack([floor, 0.0, 0.0, 0.0])));
            first = first + share * share;
            for quad in 1..quads {
                let share = Pack(errors[quad]) / (Pack(row[quad]).abs() + Pack(reach[quad]) * size);
                sums[quad] = (Pack(sums[quad]) + share * share).0;
            }
            (error, y, field) = (later_errors, later_rows, if field + 1 < floors.len() { field + 1 } else { 0 });
        }
        let values = std::mem::take(&mut first.0[0]);
        let larger = |a: f64, b: f64| if a > b { a } else { b };
        let (mut total, mut worst) = (first, first);
        for sum in &mut sums[1..] {
            let sum = Pack(std::mem::take(sum));
            (total, worst) = (total + sum, worst.with(sum, larger));
        }
        let (Pack([a, b, c, d]), Pack(total)) = (worst, total);
        let sensitivities = larger(larger(a, b), larger(c, d)) * (1.0 / (SENSITIVITY_SLACK * SENSITIVITY_SLACK));
        if (total[0] + total[1] + total[2] + total[3]).is_nan() { f64::NAN } else { larger(sensitivities, values) }
    }

    /// [`System::linearise`], or with no `jacobian` [`System::rates`], under the guard if that is on.
    #[inline(always)]
    pub fn evaluate(
        &mut self,
        system: &mut dyn System,
        t: f64,
        y: &[f64],
        forcing: &mut [f64],
        jacobian: Option<&mut [f64]>,
    ) {
        let mut y = y;
        if self.guarded {
            // `x^0.7` is undefined for an `x` that is zero but for the solver's error.
            y.clone_into(&mut self.clamped);
            for (row, floor) in self.clamped.chunks_exact_mut(self.width).zip(self.floors.iter().cycle()) {
                row[0] = if (-floor..0.0).contains(&row[0]) { 0.0 } else { row[0] };
            }
            y = &self.clamped;
        }
        let Some(jacobian) = jacobian else { return system.rates(t, y, forcing) };
        system.linearise(t, y, self.width, forcing, jacobian);
        if self.guarded {
            let derivatives = forcing.chunks_exact_mut(self.width).flat_map(|row| &mut row[1..]).chain(jacobian);
            derivatives.filter(|entry| !entry.is_finite()).for_each(|entry| *entry = 0.0);
        }
    }

    /// After a guarded evaluation: carries the rates on in a straight line to where the states really are.
    /// A Newton step whose rates and Jacobian disagree would be unstable.
    pub fn extend_rates(&mut self, algebra: &impl Algebra, jacobian: &[f64], y: &[f64], forcing: &mut [f64]) {
        let [excess, change] = &mut self.excess;
        excess.clear();
        excess.extend((0..y.len()).step_by(self.width).map(|at| [0.0, y[at] - self.clamped[at], 0.0, 0.0]));
        if excess.iter().any(|lanes| lanes[1] != 0.0) {
            clear(change, 4 * excess.len());
            algebra.multiply_add(jacobian, excess.as_flattened(), 4, change.as_flattened_mut());
            forcing.iter_mut().step_by(self.width).zip(&*change).for_each(|(rate, change)| *rate += change[1]);
        }
    }
}
