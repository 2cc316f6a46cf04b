//! The solution so far, as the delayed states of a delay equation read it.

use std::collections::VecDeque;
use std::f64::consts::PI;
use std::sync::LazyLock;

/// No integrator's interpolant has a degree above 5, so this many points reproduce each.
const POINTS: usize = 6;
/// Where in a step it is sampled: the Chebyshev-Lobatto points of `[0, 1]`.
static NODES: LazyLock<[f64; POINTS]> =
    LazyLock::new(|| std::array::from_fn(|k| 0.5 - 0.5 * (PI * k as f64 / (POINTS - 1) as f64).cos()));
/// In lengths of the last step. What lies beyond it is only a first guess, and must stay tame.
const FURTHEST: f64 = 4.0;

/// The dense output of the states that are read with a delay, with their sensitivities.
///
/// Breaks divide it into epochs. Each delay reads one epoch until the solver stops where that ends, so that a
/// stretch sees a smooth past, up to the correct side of either end.
#[derive(Debug, Clone, Default)]
pub struct Past {
    /// Each distinct delay: a row of lanes.
    pub delays: Vec<f64>,
    /// For each delay, the epoch that it reads.
    pub epochs: Vec<usize>,
    /// The states that are kept.
    states: Vec<usize>,
    width: usize,
    segments: VecDeque<Segment>,
    /// The present epoch: its number, when it began, and the lowest derivative that may have jumped there.
    epoch: (usize, f64, usize),
    /// The kept states' values before the break at hand.
    before: Vec<f64>,
}

/// One step, or with no length a constant.
#[derive(Debug, Clone)]
struct Segment {
    epoch: usize,
    start: f64,
    length: f64,
    /// Newton's divided differences at [`NODES`]: for each state and lane.
    differences: Vec<[f64; POINTS]>,
}

impl Segment {
    fn position(&self, t: f64) -> f64 {
        if self.length > 0.0 { ((t - self.start) / self.length).clamp(0.0, FURTHEST) } else { 0.0 }
    }

    /// The value and the time derivative of one polynomial.
    fn at(&self, index: usize, position: f64) -> [f64; 2] {
        let terms = self.differences[index].iter().zip(*NODES).rev();
        let [value, slope] = terms.fold([0.0; 2], |[value, slope], (difference, node)| {
            [value * (position - node) + difference, slope * (position - node) + value]
        });
        [value, if self.length > 0.0 { slope / self.length } else { 0.0 }]
    }
}

impl Past {
    pub fn clear(&mut self) {
        self.segments.clear();
    }

    /// Begins with a solution that has been `y` for ever.
    pub fn open(&mut self, delays: Vec<f64>, states: &[usize], y: &[f64], width: usize) {
        states.clone_into(&mut self.states);
        (self.delays, self.width, self.epoch) = (delays, width, (0, f64::NEG_INFINITY, 0));
        self.epochs = vec![0; self.delays.len() / width];
        self.segments.clear();
        self.push_constant(y);
        self.approach(y);
    }

    pub fn is_open(&self) -> bool {
        !self.segments.is_empty()
    }

    /// The shortest delay and the longest.
    pub fn range(&self) -> [f64; 2] {
        let delays = self.delays.iter().step_by(self.width.max(1));
        delays.fold([f64::INFINITY, 0.0], |[least, most], &delay| [least.min(delay), most.max(delay)])
    }

    fn kept<'a>(&'a self, y: &'a [f64]) -> impl Iterator<Item = &'a [f64]> {
        self.states.iter().map(move |state| &y[state * self.width..][..self.width])
    }

    fn push_constant(&mut self, y: &[f64]) {
        let constant = |&lane: &f64| std::array::from_fn(|k| if k == 0 { lane } else { 0.0 });
        let differences = self.kept(y).flatten().map(constant).collect();
        self.segments.push_back(Segment { epoch: self.epoch.0, start: self.epoch.1, length: 0.0, differences });
    }

    /// Takes note of the solution before a break.
    pub fn approach(&mut self, y: &[f64]) {
        self.before = self.kept(y).map(|row| row[0]).collect();
    }

    pub fn has_jumped(&self, y: &[f64]) -> bool {
        self.kept(y).zip(&self.before).any(|(row, before)| row[0] != *before)
    }

    /// Begins an epoch at a break where derivatives from `order` up may jump, and returns its number. There is
    /// none for a kink that a break within the last `roundoff` has covered.
    pub fn begin_epoch(&mut self, t: f64, roundoff: f64, order: usize, y: &[f64]) -> Option<usize> {
        let (number, began, roughest) = self.epoch;
        if order > 0 && order >= roughest && t - began <= roundoff {
            return None;
        }
        self.epoch = (number + 1, t, order);
        self.push_constant(y);
        Some(number + 1)
    }

    /// Keeps the step from `start` to `end`, in place of whatever was kept from `start` on. `y` is scratch memory.
    pub fn record(&mut self, start: f64, end: f64, y: &mut [f64], mut interpolate: impl FnMut(f64, &mut [f64])) {
        let (nodes, epoch) = (*NODES, self.epoch.0);
        let mut differences = vec![[0.0; POINTS]; self.states.len() * self.width];
        for (k, node) in nodes.into_iter().enumerate() {
            interpolate(if k + 1 == POINTS { end } else { start + node * (end - start) }, y);
            differences.iter_mut().zip(self.kept(y).flatten()).for_each(|(samples, lane)| samples[k] = *lane);
        }
        for (degree, k) in (1..POINTS).flat_map(|degree| (degree..POINTS).rev().map(move |k| (degree, k))) {
            let per_gap = 1.0 / (nodes[k] - nodes[k - degree]);
            differences.iter_mut().for_each(|each| each[k] = (each[k] - each[k - 1]) * per_gap);
        }
        while self.segments.back().is_some_and(|last| last.epoch == epoch && last.start >= start) {
            self.segments.pop_back();
        }
        self.segments.push_back(Segment { epoch, start, length: end - start, differences });
        let forgotten = start - 2.0 * self.range()[1];
        while self.segments.get(1).is_some_and(|second| second.start < forgotten) {
            self.segments.pop_front();
        }
    }

    fn segment(&self, epoch: usize, t: f64) -> &Segment {
        let after = self.segments.partition_point(|segment| (segment.epoch, segment.start) <= (epoch, t));
        // Rounding can put a time just before its epoch.
        let before = after.checked_sub(1).filter(|&before| self.segments[before].epoch == epoch);
        &self.segments[before.unwrap_or(after.min(self.segments.len() - 1))]
    }

    /// Fills `lanes`, which may be just the first, for a kept state as a delay sees it at `t`. Returns its rate.
    pub fn recall(&self, delay: usize, kept: usize, t: f64, lanes: &mut [f64]) -> f64 {
        let then = t - self.delays[delay * self.width];
        let segment = self.segment(self.epochs[delay], then);
        let position = segment.position(then);
        for (lane, value) in lanes.iter_mut().enumerate().skip(1) {
            *value = segment.at(kept * self.width + lane, position)[0];
        }
        let [value, rate] = segment.at(kept * self.width, position);
        lanes[0] = value;
        rate
    }

    /// Writes how far the kept states in `y` are from what the present epoch takes them to be at `t`.
    pub fn mismatch(&self, t: f64, y: &[f64], mismatch: &mut Vec<f64>) {
        mismatch.clear();
        mismatch.resize(y.len(), 0.0);
        let segment = self.segment(self.epoch.0, t);
        let places = self.states.iter().flat_map(|state| state * self.width..(state + 1) * self.width);
        for (index, at) in places.enumerate() {
            mismatch[at] = y[at] - segment.at(index, segment.position(t))[0];
        }
    }
}
