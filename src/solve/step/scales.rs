//! How much error each number in a solution may carry, whatever its units.

use super::System;

/// Sensitivities steer the search and give standard errors, neither of which needs the values' accuracy.
const SENSITIVITY_SLACK: f64 = 100.0;

/// An error counts relative to a state's size, but never to less than a floor: a share of the largest size
/// that the state has had. A state that is still zero has no size yet, so its floor is guessed from the
/// others, and [`Scales::revise`] checks the guess afterwards.
#[derive(Debug, Clone, Default)]
pub struct Scales {
    pub width: usize,
    pub tolerance: f64,
    /// Whether to step around states that rounding has pushed below zero, and infinite derivatives.
    pub guarded: bool,
    /// The share of its peak below which a state is not followed closely.
    depth: f64,
    /// For each field. The states of a grid take turns through the fields; in an ODE each is its own.
    peaks: Vec<f64>,
    guesses: Vec<f64>,
    floors: Vec<f64>,
    /// For each lane: one over the size of its parameter.
    reach: Vec<f64>,
    clamped: Vec<f64>,
}

impl Scales {
    /// `sizes` are those of the parameters in the lanes after the first.
    pub fn reset(&mut self, fields: usize, depth: f64, width: usize, tolerance: f64, sizes: impl Iterator<Item = f64>) {
        (self.width, self.tolerance, self.guarded, self.depth) = (width, tolerance, false, depth);
        for each in [&mut self.peaks, &mut self.guesses, &mut self.floors] {
            each.clear();
            each.resize(fields, 0.0);
        }
        self.reach.clear();
        self.reach.push(0.0);
        self.reach.extend(sizes.map(|size| if size.is_normal() { 1.0 / size } else { 1.0 }));
        self.reach.resize(width, 1.0);
    }

    /// Takes note of the sizes in a solution.
    #[inline(always)]
    pub fn observe(&mut self, y: &[f64]) {
        for node in y.chunks_exact(self.width * self.peaks.len()) {
            for ((peak, floor), row) in self.peaks.iter_mut().zip(&mut self.floors).zip(node.chunks_exact(self.width)) {
                if row[0].abs() > *peak {
                    *peak = row[0].abs();
                    *floor = floor.max(*peak * self.depth);
                }
            }
        }
    }

    /// Gives a floor to the fields that have none. `growth` is how far the present rates would carry a state.
    pub fn guess(&mut self, growth: impl FnOnce() -> f64) {
        if self.floors.contains(&0.0) {
            let largest = Some(self.peaks.iter().copied().fold(0.0, f64::max)).filter(|size| size.is_normal());
            let size = largest.or_else(|| Some(growth()).filter(|size| size.is_normal())).unwrap_or(1.0);
            for (floor, guess) in self.floors.iter_mut().zip(&mut self.guesses).filter(|(floor, _)| **floor == 0.0) {
                (*floor, *guess) = (size * self.depth, size * self.depth);
            }
        }
    }

    /// After a solve: if a guess was too coarse for the size that its field reached, prepares for a second
    /// solve with the sizes now known, and says so.
    pub fn revise(&mut self) -> bool {
        let too_coarse =
            self.guesses.iter().zip(&self.peaks).any(|(guess, peak)| peak.is_normal() && *guess > 0.01 * peak);
        if too_coarse {
            for ((floor, guess), peak) in self.floors.iter_mut().zip(&mut self.guesses).zip(&mut self.peaks) {
                *floor = (std::mem::take(peak) * self.depth).max(if *floor > 0.0 { 1e-150 } else { 0.0 });
                *guess = *floor;
            }
        }
        too_coarse
    }

    /// The size of `error` in the solution `y`, where 1 is just allowed. `NaN` if anything is undefined.
    #[inline(always)]
    pub fn norm(&self, error: &[f64], y: &[f64]) -> f64 {
        let floors = self.floors.iter().cycle();
        let mut worst = 0.0;
        if self.width == 1 {
            worst =
                error.iter().zip(y).zip(floors).map(|((error, y), floor)| (error / (y.abs() + floor)).powi(2)).sum();
        } else {
            let (error, y, quads) = (error.as_chunks::<4>().0, y.as_chunks::<4>().0, self.width / 4);
            for (quad, reach) in self.reach.as_chunks::<4>().0.iter().enumerate() {
                let mut sums = [0.0; 4];
                for ((error, y), floor) in error.chunks_exact(quads).zip(y.chunks_exact(quads)).zip(floors.clone()) {
                    let size = y[0][0].abs() + floor;
                    let first = if quad == 0 { *floor } else { 0.0 };
                    let least = [size * reach[0] + first, size * reach[1], size * reach[2], size * reach[3]];
                    (0..4).for_each(|lane| {
                        sums[lane] += (error[quad][lane] / (y[quad][lane].abs() + least[lane])).powi(2)
                    });
                }
                for (lane, sum) in sums.into_iter().enumerate() {
                    let sum = if quad + lane == 0 { sum } else { sum / (SENSITIVITY_SLACK * SENSITIVITY_SLACK) };
                    worst = crate::model::Binary::Max.apply(sum, worst);
                }
            }
        }
        (worst * self.width as f64 / y.len() as f64).sqrt() / self.tolerance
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
}
