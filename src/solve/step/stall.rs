//! States that rest at an unstable point, as `x` does in `x' = r x (1 - x)` if `r` turns negative when `1 - x` is 1e-30.
//!
//! When they leave depends on their distance from that point, which error control does not see.

use super::system::OdeSystem;
use super::watch::Watch;
use super::{Scales, SparseLu};

/// A state is stalled within so many tolerances of the point, but no further than the share of its size that follows.
const NEAR: [f64; 2] = [1e4, 1e-4];
/// The same share at the tightest tolerance.
const NEAREST: f64 = 1e-9;
/// By how many factors of `e` the error must grow to show: at any tolerance, and at the tightest.
const GROWTH: [f64; 2] = [4.0, 14.0];

#[derive(Debug, Clone, Default)]
pub struct Stall {
    /// The states as they began. One that has been at an equilibrium all along is exactly there.
    first: Vec<f64>,
    /// The states as they were last screened.
    last: Vec<f64>,
    /// The last time at which no state that feeds on itself was stalled.
    since: f64,
}

impl Stall {
    /// What has moved by more than this share of itself between two looks is not stalled.
    pub const SLOW: f64 = 10.0 * NEAR[1];

    /// The share of its size within which a state is stalled, and the factors of `e` by which its error must grow to show.
    pub fn limits(scales: &Scales) -> [f64; 2] {
        match scales.lessons.is_tight {
            true => [NEAREST, GROWTH[1]],
            false => [(NEAR[0] * scales.tolerance).clamp(NEAREST, NEAR[1]), GROWTH[0]],
        }
    }

    pub fn begin(&mut self) {
        self.first.clear();
    }

    pub fn restart(&mut self, t: f64, y: &[f64], width: usize) {
        self.last.clear();
        self.last.extend(y.iter().step_by(width));
        if self.first.is_empty() {
            self.first.clone_from(&self.last);
            self.since = t;
        }
    }

    /// Takes note that no state feeds on itself up to a time.
    pub fn clear_until(&mut self, t: f64) {
        self.since = t;
    }

    /// A cheap screen: whether a state has hardly moved that feeds on itself, as far as a `jacobian` at hand tells.
    pub fn is_possible(&mut self, sparsity: &SparseLu, t: f64, y: &[f64], jacobian: Option<&[f64]>) -> bool {
        let (width, mut is_possible) = (y.len() / self.last.len(), false);
        for &(state, entry) in sparsity.diagonal() {
            let (value, last) = (y[state * width], &mut self.last[state]);
            let is_slow = (value - std::mem::replace(last, value)).abs() < Stall::SLOW * value.abs();
            is_possible |= is_slow && jacobian.is_none_or(|jacobian| jacobian[entry] > 0.0);
        }
        self.since = if is_possible { self.since } else { t };
        is_possible
    }

    /// A state of `y` whose error would grow to show before the time `stop`.
    pub fn find(
        &mut self,
        watch: &mut Watch,
        system: &mut dyn OdeSystem,
        sparsity: &SparseLu,
        scales: &Scales,
        [t, stop]: [f64; 2],
        y: &[f64],
    ) -> Option<usize> {
        let [near, growth] = Stall::limits(scales);
        watch.visit(y, scales.width);
        watch.linearise(system, t);
        let [values, rates, jacobian] = watch.point();
        let terms = |state: usize| sparsity.row(state, jacobian).map(|(column, entry)| (entry * values[column]).abs());
        let is_stalled = |state: usize| values[state] != 0.0 && rates[state].abs() <= near * terms(state).sum::<f64>();
        let is_inexact = |state: usize| rates[state] != 0.0 || values[state] != self.first[state];
        let is_suspect =
            |&&(state, entry): &&(usize, usize)| jacobian[entry] > 0.0 && is_stalled(state) && is_inexact(state);
        let Some(&(suspect, _)) = sparsity.diagonal().iter().find(is_suspect) else {
            self.since = t;
            return None;
        };
        let rate = growth / (stop - self.since);
        let stalled = Vec::from_iter((0..values.len()).map(is_stalled));
        let present = Vec::from_iter(values.iter().map(|&value| value != 0.0));
        // The states that move may hold the stalled ones in check, or be all that is unstable.
        let is_unstable = [stalled, present].iter().all(|chosen| watch.grows(chosen, rate) == Some(true));
        is_unstable.then_some(suspect)
    }
}
