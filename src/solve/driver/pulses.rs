//! Smooth pulses in time, which a step could leap over unseen.
//!
//! A *signal* is a part of the rates that curves as time passes: a function, a power, a product or a reciprocal.
//! Bisection with interval arithmetic finds every place where a signal moves, and steps are made to end there. Error
//! control, which then has samples of the pulse, does the rest.
//!
//! States other than clocks are held at their present values, and coordinates at five places. What that misses is found
//! after each step, by [`SpikeSearch`](super::spike_search::SpikeSearch).

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::Frame;
use super::dependence::Dependence;
use crate::model::compile::{Interval, Layout, Tape};
use crate::model::{Binary, Graph, Node, NodeId, Space, Unary, Variable};
use crate::numeric::ordered;

/// A signal moves by at most about this share of its range between two samples, and between two stops.
const SHARE: f64 = 0.3;
/// A spike below this share of a signal's range is left to error control.
const FAINTEST: f64 = 1e-6;
/// Samples in one look ahead. If they do not suffice, the look is shortened.
const MOST_SAMPLES: usize = 4096;
/// Bounds may be infinite near a pole, which halving isolates, or everywhere, which it would never mend.
const MOST_UNBOUNDED: usize = 256;

#[derive(Default)]
pub struct Signals {
    tape: Tape,
    /// The places in the layout of the time and of the states that move at a constant rate, and those rates.
    clocks: Vec<usize>,
    speeds: Tape,
}

impl Signals {
    /// Of the `roots`. `motion` pairs the time and each state in the layout with its rate.
    pub fn new(
        graph: &mut Graph,
        layout: &Layout,
        roots: &[NodeId],
        motion: &[(NodeId, NodeId)],
        space: Option<&Space>,
    ) -> Signals {
        let Dependence { order, clocks, changing, clocked, wandering } = Dependence::of(graph, layout, roots, motion);

        // From the roots down, each part gets the test for whether it counts while the switches stay as they are.
        let [zero, one] = [0.0, 1.0].map(|value| graph.number(value));
        let mut counts: FxHashMap<NodeId, NodeId> = roots.iter().map(|&root| (root, one)).collect();
        let mut signals = Vec::new();
        for &id in order.iter().rev().filter(|id| clocked.contains(id) && !layout.contains(*id)) {
            let (node, own) = (graph.node(id), counts[&id]);
            for (place, operand) in node.operands().enumerate() {
                let gate = match (node, place) {
                    (Node::If(test, ..), 1) | (Node::Binary(Binary::Multiply, test, _), 1)
                        if !changing.contains(&test) =>
                    {
                        test
                    }
                    (Node::Binary(Binary::Multiply, _, factor), 0) if !changing.contains(&factor) => factor,
                    (Node::If(test, ..), 2) if !changing.contains(&test) => graph.unary(Unary::Not, test),
                    _ => one,
                };
                let here = graph.add(Node::If(gate, own, zero));
                let all = counts.get(&operand).map_or(here, |&elsewhere| graph.add(Node::If(elsewhere, one, here)));
                counts.insert(operand, all);
            }
            let signal = match node {
                Node::Unary(Unary::Negate | Unary::Not, _) => continue,
                Node::Unary(..) | Node::Binary(Binary::Power | Binary::Min | Binary::Max, ..) => id,
                // The factors of a product are signals in their own right.
                Node::Binary(Binary::Multiply, ..) if wandering.contains(&id) => continue,
                Node::Binary(Binary::Multiply, a, b) if clocked.contains(&a) && clocked.contains(&b) => id,
                // A quotient's numerator could mask a dip in its divisor.
                Node::Binary(Binary::Divide, _, b) if clocked.contains(&b) => graph.binary(Binary::Divide, one, b),
                _ => continue,
            };
            signals.push(graph.add(Node::If(own, signal, zero)));
        }
        if let Some(space) = space {
            signals = across(graph, &signals, space);
        }
        let signals = signals.into_iter().sorted_unstable().dedup().collect_vec();
        let speeds: Vec<NodeId> = clocks.iter().map(|pair| pair.1).collect();
        Signals {
            tape: Tape::new(graph, layout, &signals),
            clocks: clocks.iter().filter_map(|pair| layout.get_index_of(&pair.0)).collect(),
            speeds: Tape::new(graph, layout, &speeds),
        }
    }

    pub fn count(&self) -> usize {
        self.tape.outputs()
    }
}

/// The signals at five places along the diagonal of a domain.
fn across(graph: &mut Graph, signals: &[NodeId], space: &Space) -> Vec<NodeId> {
    let at = |quarters: u8| {
        let place = space.axes.iter().enumerate().map(|(index, axis)| {
            let position = axis.from + (axis.to - axis.from) * f64::from(quarters) / 4.0;
            (graph.variable(Variable::Coordinate(index)), graph.number(position))
        });
        let place = place.collect();
        graph.substitute(signals, &place)
    };
    (0..=4).flat_map(at).collect()
}

/// The times ahead at which steps must end.
#[derive(Default)]
pub struct Stops {
    /// The one signal to look at, if not all.
    only: Option<usize>,
    /// The last is next.
    ahead: Vec<f64>,
    /// How far to look next.
    reach: f64,
    /// The time from now of each sample, and all the signals' values there.
    times: Vec<f64>,
    values: Vec<f64>,
    /// Of each signal's samples.
    ranges: Vec<Interval>,
    /// The frame's values and the speed of each.
    given: Vec<[f64; 2]>,
    /// The frame's values at one sample.
    point: Vec<f64>,
    registers: Vec<f64>,
    scratch: Vec<Interval>,
}

impl Stops {
    /// For a look as far ahead as it is asked to go, at all signals or at `only` one.
    pub fn unbounded(only: Option<usize>) -> Stops {
        Stops { only, reach: f64::INFINITY, ..Stops::default() }
    }

    /// Forgets the stops, as the signals may have changed at a break.
    pub fn restart(&mut self, reach: f64) {
        self.ahead.clear();
        self.reach = reach;
    }

    /// `None` once the last look ahead is used up.
    pub fn after(&mut self, t: f64) -> Option<f64> {
        while self.ahead.pop_if(|stop| *stop <= t).is_some() {}
        self.ahead.last().copied()
    }

    /// Looks from the frame's point towards `end`. Returns the number of samples taken.
    pub fn look_ahead(&mut self, signals: &Signals, frame: &mut Frame, end: f64) -> usize {
        let (now, mut samples) = (frame.values[0], 0);
        self.point.clone_from(&frame.values);
        self.given.clear();
        self.given.extend(frame.values.iter().map(|&value| [value, 0.0]));
        signals.clocks.iter().zip(frame.run(&signals.speeds)).for_each(|(&at, &speed)| self.given[at][1] = speed);
        let mut span = self.reach.max(1e-10 * now.abs()).min(end - now);
        while !self.sample(signals, frame, span) {
            (span, samples) = (span / 16.0, samples + MOST_SAMPLES);
        }
        self.reach = if self.times.len() < MOST_SAMPLES / 8 { 4.0 * span } else { span };
        self.ahead.clear();
        self.choose(now);
        let apart = |time: f64| shortest(now, time - now);
        self.ahead.retain(|&stop| now + apart(now) < stop && stop + apart(stop) < now + span);
        self.ahead.push(if now + span + apart(end) < end { now + span } else { end });
        self.ahead.sort_by_cached_key(|time| ordered(-time));
        self.ahead.dedup_by(|earlier, later| *later - *earlier < apart(*later));
        samples + self.times.len()
    }

    fn enclose(&mut self, signals: &Signals, frame: &Frame, times: Interval) {
        let given = |index: usize| match self.given[index] {
            [value, 0.0] => [value; 2],
            [value, speed] if speed > 0.0 => times.map(|time| value + speed * time),
            [value, speed] => [times[1], times[0]].map(|time| value + speed * time),
        };
        signals.tape.enclose_all(&given, &frame.curves, &mut self.scratch);
    }

    fn add_sample(&mut self, signals: &Signals, frame: &Frame, time: f64) -> usize {
        for &at in &signals.clocks {
            self.point[at] = self.given[at][0] + self.given[at][1] * time;
        }
        let values = signals.tape.run(&self.point, &frame.curves, &mut self.registers);
        for (range, &value) in self.ranges.iter_mut().zip(values) {
            let value = if value.is_finite() { value } else { f64::NAN };
            *range = [range[0].min(value), range[1].max(value)];
            self.values.push(value);
        }
        self.times.push(time);
        self.times.len() - 1
    }

    /// Halves the span, level by level, so that a pulse's height is known before its tails are looked into.
    fn sample(&mut self, signals: &Signals, frame: &Frame, span: f64) -> bool {
        let count = signals.tape.outputs();
        self.times.clear();
        self.values.clear();
        self.ranges.clear();
        self.ranges.resize(count, [f64::INFINITY, f64::NEG_INFINITY]);
        let mut level = vec![[0.0, span].map(|time| self.add_sample(signals, frame, time))];
        let mut next = Vec::new();
        while !level.is_empty() {
            for &ends in &level {
                let [from, to] = ends.map(|sample| self.times[sample]);
                if to - from <= shortest(frame.values[0], to).max(1e-20 * span) {
                    continue;
                }
                self.enclose(signals, frame, [from, to]);
                let hides = |signal: usize| {
                    let ([low, high], size) = (self.scratch[signal], size(self.ranges[signal]));
                    let [a, b] = ends.map(|sample| self.values[sample * count + signal]);
                    if !(high - low).is_finite() {
                        return level.len() <= MOST_UNBOUNDED && !(a.is_nan() && b.is_nan());
                    }
                    let excess = (high - a.max(b)).max(a.min(b) - low);
                    high - low > SHARE * size || excess > SHARE * a.abs().max(b.abs()) + FAINTEST * size
                };
                if self.only.map_or_else(|| (0..count).any(hides), hides) {
                    let middle = self.add_sample(signals, frame, 0.5 * (from + to));
                    next.extend([[ends[0], middle], [middle, ends[1]]]);
                }
            }
            if self.times.len() > MOST_SAMPLES {
                return false;
            }
            std::mem::swap(&mut level, &mut next);
            next.clear();
        }
        true
    }

    /// Stops at the samples where a signal has moved far since the last stop, or is at the top of a spike.
    fn choose(&mut self, now: f64) {
        let count = self.ranges.len();
        let order = (0..self.times.len()).sorted_by_cached_key(|&k| ordered(self.times[k]));
        let at = |sample: usize| &self.values[sample * count..][..count];
        let mut last = at(0);
        for (previous, sample, next) in order.tuple_windows() {
            let [before, here, after] = [previous, sample, next].map(at);
            let is_due = |signal: usize| {
                let (size, height) = (size(self.ranges[signal]), here[signal].abs());
                let is_crest = height > before[signal].abs() && height >= after[signal].abs();
                (here[signal] - last[signal]).abs() > SHARE * size
                    || (is_crest && height > FAINTEST * size)
                    || (last[signal].is_nan() && !here[signal].is_nan())
            };
            if self.only.map_or_else(|| (0..count).any(is_due), is_due) {
                self.ahead.push(now + self.times[sample]);
                last = here;
            }
        }
    }
}

/// What a signal's moves are measured against. A slight ripple on a high level is resolved through its own signals.
fn size([low, high]: Interval) -> f64 {
    (high - low).max(SHARE * low.abs().min(high.abs())).max(f64::MIN_POSITIVE / FAINTEST)
}

/// The least gap between two stops that lie so far `ahead` of `now`.
fn shortest(now: f64, ahead: f64) -> f64 {
    1e-12 * (now.abs() + ahead)
}
