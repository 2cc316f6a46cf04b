//! Sums of squared errors, each relative to the size that it counts against.

use super::pack::{Pack, Quad};

/// Sensitivities steer the search and give standard errors, neither of which needs the values' accuracy.
const SENSITIVITY_SLACK: f64 = 100.0;

/// An error in a value counts against `|y| + floor`, and one in a sensitivity against `|s| + reach (|y| + floor)`.
#[derive(Clone, Copy)]
pub struct Weights<'a> {
    /// For each field.
    pub floors: &'a [f64],
    /// For each lane: one over the size of its parameter.
    pub reach: &'a [f64],
}

/// The largest of the lanes' sums, less their slack. `NaN` if any is undefined.
#[derive(Debug, Clone, Copy)]
pub struct SquaredErrors(pub f64);

#[inline(always)]
fn larger(a: f64, b: f64) -> f64 {
    if a > b { a } else { b }
}

impl SquaredErrors {
    #[inline(always)]
    pub fn of<const N: usize>(Pack(sums): Pack<N>) -> SquaredErrors {
        let sensitivities =
            sums[1..].iter().copied().fold(0.0, larger) * (1.0 / (SENSITIVITY_SLACK * SENSITIVITY_SLACK));
        SquaredErrors(if sums.iter().sum::<f64>().is_nan() { f64::NAN } else { larger(sensitivities, sums[0]) })
    }
}

impl Weights<'_> {
    /// The squares in one row of a field with this `floor`, whose lanes have this `reach`.
    #[inline(always)]
    pub fn squares<const N: usize>(floor: f64, reach: Pack<N>, error: Pack<N>, y: Pack<N>) -> Pack<N> {
        let mut least = reach * (y.0[0].abs() + floor);
        least.0[0] = floor;
        let share = error / (y.abs() + least);
        share * share
    }

    #[inline(always)]
    pub fn of_rows<const N: usize>(self, error: &[f64], y: &[f64]) -> SquaredErrors {
        let (mut sums, mut field, reach) = (Pack::<N>::ZERO, 0, Pack::load(self.reach, 0));
        for (&error, &y) in error.as_chunks::<N>().0.iter().zip(y.as_chunks::<N>().0) {
            sums = sums + Weights::squares(self.floors[field], reach, Pack(error), Pack(y));
            field = if field + 1 < self.floors.len() { field + 1 } else { 0 };
        }
        SquaredErrors::of(sums)
    }

    /// For rows of whole quads. `sums` has a zero for each lane, before and after.
    #[inline(always)]
    pub fn of_quads(self, error: &[f64], y: &[f64], sums: &mut [Quad]) -> SquaredErrors {
        let floors = self.floors;
        let (quads, mut error, mut y) = (sums.len(), error.as_chunks::<4>().0, y.as_chunks::<4>().0);
        let reach = &self.reach.as_chunks::<4>().0[..quads];
        let (mut first, mut field) = (Pack::ZERO, 0);
        while let (Some((errors, later_errors)), Some((row, later_rows))) =
            (error.split_at_checked(quads), y.split_at_checked(quads))
        {
            let (floor, size) = (floors[field], row[0][0].abs() + floors[field]);
            first = first + Weights::squares(floor, Pack(reach[0]), Pack(errors[0]), Pack(row[0]));
            for quad in 1..quads {
                let share = Pack(errors[quad]) / (Pack(row[quad]).abs() + Pack(reach[quad]) * size);
                sums[quad] = (Pack(sums[quad]) + share * share).0;
            }
            (error, y, field) = (later_errors, later_rows, if field + 1 < floors.len() { field + 1 } else { 0 });
        }
        let values = std::mem::take(&mut first.0[0]);
        let (mut total, mut worst) = (first, first);
        for sum in &mut sums[1..] {
            let sum = Pack(std::mem::take(sum));
            (total, worst) = (total + sum, worst.with(sum, larger));
        }
        let [a, b, c, d] = worst.0;
        let is_undefined = total.0.iter().sum::<f64>().is_nan();
        SquaredErrors::of(Pack([if is_undefined { f64::NAN } else { values }, a, b, c, d]))
    }
}
