//! The steady state under a dose that has been repeated for ever.
//!
//! It is a fixed point of the map `P` that carries the states through one dosing interval, and is found by shooting
//! with pseudo-transient continuation (Kelley and Keyes 1998): `y += ((1 + 1/N) I - P')⁻¹ (P(y) - y)`. A step does about
//! what `N` intervals would, so conserved totals stay, and it becomes Newton's as `N` grows. `P'` only steers, so finite
//! differences serve for it; the sensitivities are lanes of the same fixed point, and exact.
//!
//! Newton's method finds fixed points that repel as readily as those that attract. So `N` stays short of the time in which
//! any disturbance grows, and a fixed point counts only if none does.

use nalgebra::{Complex, DMatrix};

use super::doses::{failure, records};
use super::events::Queue;
use super::schedule::Entry;
use super::state::roundoff;
use super::{Body, Driver};
use crate::numeric::difference;
use crate::solve::bind::Record;
use crate::solve::engine::{Failure, Job};
use crate::solve::step::{Integrator, LinearSolver};

const MOST_ITERATIONS: usize = 150;
/// The largest `N`.
const MOST_INTERVALS: f64 = 1e6;
/// In tolerances: a step so small that it ends the search, and one that does if it no longer shrinks.
const CONVERGED: [f64; 2] = [1e-5, 1e3];
/// The share of its size by which a state is moved for `P'`.
const NUDGE: f64 = 1e-4;
/// The error of a multiplier, which is an eigenvalue of `P'`.
const DOUBT: f64 = 1e-3;

/// What happens in each interval.
struct Period {
    entries: Vec<Entry>,
    length: f64,
}

impl<B: Body, S: Integrator<B>> Driver<B, S> {
    /// For each record up to `horizon` that resets the states, their values after it; for each other steady one, what it
    /// adds to them. The solution stands at its initial values, and is left there.
    pub(super) fn imposed_states(&mut self, job: &Job, horizon: f64) -> Result<Vec<f64>, Failure> {
        let mut all = Vec::new();
        for record in records(job, horizon).iter().filter(|record| record.resets || record.is_steady) {
            let states = if record.is_steady { self.steady_under(job, record)? } else { self.y.clone() };
            all.extend(if record.resets { states } else { difference(&states, &self.y) });
        }
        Ok(all)
    }

    /// The clock stands at the record's time meanwhile, and nothing is answered.
    fn steady_under(&mut self, job: &Job, record: &Record) -> Result<Vec<f64>, Failure> {
        let Some(dose) = self.schedule.dose(record, &self.protocol, job, self.body.frame())? else {
            return Ok(self.y.clone());
        };
        let (t, initial, queue) = (self.t, self.y.clone(), self.queue.clone());
        self.body.frame().frozen = Some(record.time + 2.0 * roundoff(record.time));
        self.answered = job.requests.len();
        let length = if record.is_endless { self.slowest_time(job) } else { record.interval };
        self.schedule.fill_period(job, dose, length);
        let period = Period { entries: self.schedule.entries.clone(), length };
        let is_drained = self.protocol.fed_back.contains(&job.model.events[dose.event].assignments[0].0);
        let steady = if is_drained { self.fixed_point(job, &period)? } else { None };
        self.schedule.clear();
        self.infusions.clear();
        self.sum_infusions(job);
        self.forget_stretches();
        (self.body.frame().frozen, self.t, self.y, self.queue, self.answered) = (None, t, initial, queue, 0);
        steady.ok_or_else(|| {
            failure(job, record, "there is no steady state: the states go on changing from dose to dose")
        })
    }

    /// About how long the slowest state takes to relax.
    fn slowest_time(&mut self, job: &Job) -> f64 {
        self.hold_switches(0.0);
        let [_, jacobian] = self.body.linearised(self.t, &self.y, job.width);
        let slowest = self.body.algebra().own_rates(&jacobian).reduce(f64::min);
        slowest.map(f64::recip).filter(|time| time.is_normal()).unwrap_or(1.0)
    }

    /// The map `P`.
    fn after_period(&mut self, job: &Job, period: &Period, y: &[f64]) -> Result<Vec<f64>, Failure> {
        self.y.copy_from_slice(y);
        self.schedule.entries.clone_from(&period.entries);
        self.infusions.clear();
        self.sum_infusions(job);
        (self.t, self.queue) = (0.0, Queue::new(&self.protocol.whens));
        self.forget_stretches();
        self.cross_start(job, false)?;
        self.advance(job, &mut [], period.length)?;
        Ok(self.y.clone())
    }

    /// States that no rate reads, such as an area under the curve, would grow for ever, and keep their values.
    fn fixed_point(&mut self, job: &Job, period: &Period) -> Result<Option<Vec<f64>>, Failure> {
        let (protocol, width, mut y) = (self.protocol.clone(), job.width, self.y.clone());
        let (states, mut step) = (&protocol.fed_back, vec![0.0; y.len()]);
        let (mut slopes, mut sizes, mut last, mut is_stale) = (DMatrix::zeros(0, 0), Vec::new(), f64::INFINITY, true);
        let (mut multipliers, mut intervals, mut lengthening) = (Vec::new(), 0.1, 100.0);
        for _ in 0..MOST_ITERATIONS {
            let next = self.after_period(job, period, &y)?;
            if is_stale {
                let size = |&state: &usize| y[state * width].abs().max(next[state * width].abs());
                let least = (1e-9 * states.iter().map(size).fold(0.0, f64::max)).max(1e-150);
                sizes = states.iter().map(|state| size(state).max(least)).collect();
                slopes = self.slopes(job, period, [&y, &next], &sizes)?;
                // A state that is zero and stays so cannot be disturbed.
                let present = Vec::from_iter((0..states.len()).filter(|&i| size(&states[i]) > 0.0));
                multipliers = eigenvalues(slopes.select_rows(&present).select_columns(&present));
            }
            let growth = multipliers.iter().map(|multiplier| multiplier.re - 1.0).fold(0.0, f64::max);
            intervals = f64::min(lengthening * intervals, MOST_INTERVALS);
            if growth > DOUBT {
                (intervals, lengthening) = (intervals.min(0.3 / growth), 3.0);
            }
            let matrix = DMatrix::identity(states.len(), states.len()) * (1.0 + 1.0 / intervals) - &slopes;
            let change =
                |i: usize, lane: usize| (next[states[i] * width + lane] - y[states[i] * width + lane]) / sizes[i];
            let Some(solved) = matrix.lu().solve(&DMatrix::from_fn(states.len(), width, change)) else { break };
            for (i, &state) in states.iter().enumerate() {
                // A step to a negative amount has overshot, or heads for a steady state that repels.
                let overshoots = y[state * width] + solved[(i, 0)] * sizes[i] < 0.0 && next[state * width] >= 0.0;
                for (lane, at) in (state * width..(state + 1) * width).enumerate() {
                    step[at] = if overshoots { next[at] - y[at] } else { solved[(i, lane)] * sizes[i] };
                    y[at] += step[at];
                }
            }
            self.scales.observe(&y);
            self.scales.guess(|| 1.0);
            let size = self.scales.norm(&step, &y);
            if size <= CONVERGED[0] || (size <= CONVERGED[1] && size > 0.5 * last && intervals == MOST_INTERVALS) {
                return Ok(multipliers.iter().all(dies_down).then_some(y));
            }
            (is_stale, last) = ((size > 0.1 * last || growth > DOUBT) && size > CONVERGED[1], size);
        }
        Ok(None)
    }

    /// `P'` at `y`, where `P` is `next`, for states in units of their `sizes`.
    fn slopes(
        &mut self,
        job: &Job,
        period: &Period,
        [y, next]: [&[f64]; 2],
        sizes: &[f64],
    ) -> Result<DMatrix<f64>, Failure> {
        let protocol = self.protocol.clone();
        let mut slopes = DMatrix::zeros(sizes.len(), sizes.len());
        for (column, state) in protocol.fed_back.iter().enumerate() {
            let mut nudged = y.to_vec();
            nudged[state * job.width] += NUDGE * sizes[column];
            let moved = self.after_period(job, period, &nudged)?;
            for (row, at) in protocol.fed_back.iter().map(|state| state * job.width).enumerate() {
                slopes[(row, column)] = (moved[at] - next[at]) / (NUDGE * sizes[row]);
            }
        }
        Ok(slopes)
    }
}

/// None if a norm shows that all are less than 1.
fn eigenvalues(matrix: DMatrix<f64>) -> Vec<Complex<f64>> {
    let (size, contracts) = (matrix.nrows(), matrix.row_iter().all(|row| row.abs().sum() < 1.0 - DOUBT));
    let schur = (!contracts).then(|| matrix.try_schur(f64::EPSILON, 100 * size)).flatten();
    schur.map_or_else(Vec::new, |schur| schur.complex_eigenvalues().as_slice().to_vec())
}

/// A multiplier of 1 is that of a conserved total. Any other of that size is an oscillation that goes on.
fn dies_down(multiplier: &Complex<f64>) -> bool {
    let size = multiplier.re.hypot(multiplier.im);
    size < 1.0 - DOUBT || (size < 1.0 + DOUBT && multiplier.re > 0.99)
}
