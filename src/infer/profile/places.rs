//! The values at which a rugged parameter is held on a lattice.

use crate::infer::fit::{Fit, frequency_range};
use crate::numeric::distinct;
use crate::work::{Cancel, options};

options! {
    /// How far the places go, and how finely.
    PlaceOptions {
        /// The step, as a share of the half-width of the parameter's Wald interval.
        step: f64 = 0.1,
        /// The fewest steps across the range, and the most to one side of the estimate.
        steps: [f64; 2] = [64.0, 2048.0],
        /// Without a Wald interval, a place has so many steps for each row.
        per_row: f64 = 16.0,
        /// The steps go past the rows by this share of their span.
        margin: f64 = 0.1,
        /// A region may run on for many magnitudes, so a few places lie beyond, at these multiples of the span.
        far: [f64; 3] = [1.0, 10.0, 100.0],
        /// Where the rows give no span, it goes no further from the estimate than so many half-widths, or large steps.
        reach: [f64; 2] = [15.0, 4.0],
        /// The places of a jump in each gap between two rows, however narrow. A prediction there is extreme at its edges.
        in_a_gap: [f64; 4] = [1e-6, 1.0 / 3.0, 2.0 / 3.0, 1.0 - 1e-6],
    }
}

/// Ascending, on the scale of the search, and counted from the estimate.
pub struct Places {
    /// Of the free parameter.
    pub index: usize,
    /// Of its Wald interval, which is infinite for a jump.
    pub half_width: f64,
    /// Of the range that it steps across.
    pub length: f64,
    values: Vec<f64>,
    centre: isize,
}

impl Places {
    /// With the other parameters at `x`.
    pub fn new(fit: &Fit, x: &[f64], i: usize, half_width: f64, cancel: &Cancel) -> Places {
        let PlaceOptions { step, steps: [fewest, most], per_row, margin, far, reach, in_a_gap } = PlaceOptions::DEFAULT;
        let problem = &fit.problem;
        let (coordinate, crossings) = (problem.coordinates[i], problem.crossings(i, x, cancel));
        let range = match crossings[..] {
            [first, .., last] => Some([first - margin * (last - first), last + margin * (last - first)]),
            _ => frequency_range(fit, i, cancel),
        };
        let reach = (reach[0] * half_width).min(reach[1] * coordinate.magnitude(x[i]));
        let [lower, upper] = range.unwrap_or([x[i] - reach, x[i] + reach]).map(|end| coordinate.clamp(end));

        let mut values = vec![x[i]];
        if problem.is_step(i) && crossings.len() > 1 {
            let edges = distinct(crossings.iter().map(|at| at.clamp(lower, upper)).chain([lower, upper]));
            values
                .extend(edges.array_windows().flat_map(|[from, to]| in_a_gap.map(|share| from + share * (to - from))));
        }
        if half_width.is_finite() || values.len() == 1 {
            let steps = if crossings.len() > 1 { most.min(per_row * crossings.len() as f64) } else { most };
            let step = if half_width.is_finite() { step * half_width } else { (upper - lower) / steps };
            let step = step.min((upper - lower) / fewest);
            let [first, last] = [lower, upper].map(|end| ((end - x[i]) / step).clamp(-most, most) as isize);
            values.extend((first..=last).map(|k| (x[i] + k as f64 * step).clamp(lower, upper)));
            // The region may have a thin piece against a bound that the steps all but reach.
            let beyond = [lower - margin * (upper - lower), upper + margin * (upper - lower)];
            values.extend(beyond.map(|end| coordinate.clamp(end)).into_iter().filter(|&end| coordinate.is_bound(end)));
        }
        if let [first, .., last] = crossings[..]
            && !problem.is_step(i)
        {
            let beyond = |times: f64| [first - times * (last - first), last + times * (last - first)];
            values.extend(far.into_iter().flat_map(beyond).map(|value| coordinate.clamp(value)));
        }
        let values = distinct(values);
        let centre = values.partition_point(|&value| value < x[i]) as isize;
        Places { index: i, half_width, length: upper - lower, values, centre }
    }

    pub fn count(&self) -> usize {
        self.values.len()
    }

    /// The first place and the last.
    pub fn ends(&self) -> [isize; 2] {
        [0, self.values.len() as isize - 1].map(|index| index - self.centre)
    }

    pub fn value(&self, place: isize) -> Option<f64> {
        self.values.get(usize::try_from(self.centre + place).ok()?).copied()
    }

    /// The place at a value, rounded towards the estimate to a multiple of `stride`.
    pub fn nearest(&self, value: f64, stride: usize) -> isize {
        let place = self.values.partition_point(|&own| own < value) as isize - self.centre;
        place - place % stride as isize
    }
}
