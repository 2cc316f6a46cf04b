//! What holds an end of a band back: the data, a bound, or nothing.

use itertools::{Itertools, izip};

use super::extremes::Extremes;
use super::goal::{End, Goal, Iterate, SAME};
use crate::infer::fit::Information;
use crate::numeric::dot;
use crate::optimise::Coordinate;
use crate::work::rule;

/// A parameter has run off if it has moved by this factor, and a prediction if by this many standard errors.
const FAR: f64 = 1e4;
/// The square of a larger prediction is near the end of the numbers.
const OVERFLOWING: f64 = 1e100;
/// An end has levelled off if a large step moves it by less than this share of its distance from the estimate.
const LEVEL: f64 = 0.05;

/// The coordinates in which `x` is many magnitudes from the estimate.
pub fn run_off(coordinates: &[Coordinate], estimate: &[f64], x: &[f64]) -> impl Iterator<Item = usize> {
    let far = |c: &Coordinate, first: f64| if c.log { FAR.ln() } else { FAR * c.magnitude(first) };
    izip!(coordinates, estimate, x).positions(move |(c, &first, x)| (x - first).abs() > far(c, first))
}

/// A coordinate past whose bound a large step would move the end at `iterate`. One far out on a plateau would not.
pub fn limiting_bound(extremes: &mut Extremes, estimate: &[f64], iterate: &Iterate, goal: Goal) -> Option<usize> {
    let (newton, Iterate { at, rows, .. }) = (&mut extremes.newton, iterate);
    let held = newton.coordinates.iter().zip(&at.x).positions(|(c, &x)| c.moves && c.is_bound(x)).collect_vec();
    let multiplier = (!held.is_empty()).then(|| newton.step(iterate, goal, &[]).multiplier)?;
    let (value, slopes) = &rows[goal.row];
    let is_limiting = |&i: &usize| {
        // On a linear scale the size may come from a start value, which must not decide this.
        let error = if newton.coordinates[i].log { 0.0 } else { at.curvature.diagonal(i).sqrt().recip() };
        // The slope of the end by the bound is that of the Lagrangian, over the multiplier.
        let change = (goal.side * slopes[i] - at.gradient[i] / multiplier) * newton.sizes()[i].max(error);
        change.is_nan() || change.abs() > SAME * (value - goal.estimate).abs()
    };
    // A bound that the estimate already rests on is the lesser news.
    held.into_iter().filter(is_limiting).min_by_key(|&i| at.x[i] == estimate[i])
}

/// Whether the search for an end stopped only for want of numbers, or at a bound on a flat direction.
pub fn is_open(
    extremes: &mut Extremes,
    (origin, information): (&Iterate, &Information),
    end: &End,
    goal: Goal,
    is_limited: bool,
) -> bool {
    let iterate = &end.iterate;
    let ((value, gradient), first) = (&iterate.rows[goal.row], &origin.rows[goal.row].1);
    let (coordinates, distance) = (&extremes.newton.coordinates, (value - goal.estimate).abs());
    // Before a lag the error is 0, which is no measure of how far the prediction has gone.
    let error = information.axes.changes(first).norm();
    let has_run_off = run_off(coordinates, &origin.at.x, &iterate.at.x).any(|i| coordinates[i].moves);
    let (is_far, was_flat) = (has_run_off || (error > 0.0 && distance > FAR * error), information.is_flat(first));
    // A bound that stops a flat direction is no knowledge about the prediction.
    let moves_for_free = || {
        let there = Information::of(&iterate.at);
        let steepest = there.flat.combine(&there.flat.changes(gradient));
        let size = |c: &Coordinate, x: f64, first: f64| if c.log { 1.0 } else { c.magnitude(x).max((x - first).abs()) };
        let in_sizes = izip!(&steepest, coordinates, &iterate.at.x, &origin.at.x);
        let length = in_sizes.map(|(step, c, &x, &first)| step.abs() / size(c, x, first)).fold(0.0, f64::max);
        there.is_flat(gradient)
            && ((is_far && was_flat) || dot(steepest.as_slice(), gradient) > LEVEL * distance * length)
    };
    // Beside a pole one more step would gain many magnitudes, which no exponential does.
    let further = if has_run_off { 10.0 * SAME } else { FAR };
    goal.side * value > OVERFLOWING
        || ((has_run_off || (was_flat && (is_far || is_limited)))
            && moves_for_free()
            && rule("flat-prediction-is-open"))
        || (is_far && goal.passes(extremes.newton.step(iterate, goal, &[]).value, end, further))
}

/// Whether an open `end` makes the other one open too. It does if coefficients that have run off make all of it, and the
/// data allow them to be zero: a peak that hides between two rows at any height can do so upside down.
pub fn is_open_upside_down(extremes: &mut Extremes, estimate: &[f64], end: &End, goal: Goal) -> bool {
    let (problem, at) = (&extremes.fit.problem, &end.iterate.at.x);
    let is_unbounded = |c: Coordinate| c.lower.is_infinite() && c.upper.is_infinite();
    let mut without = at.clone();
    let heights = run_off(&problem.coordinates, estimate, at).filter(|&i| problem.is_coefficient(i));
    heights.filter(|&i| is_unbounded(problem.coordinates[i])).for_each(|i| without[i] = 0.0);
    let is_plain = |plain: Iterate| {
        plain.deviance < goal.threshold && goal.distance(plain.rows[goal.row].0) < LEVEL * goal.distance(end.value)
    };
    without != *at && extremes.evaluate(&without).is_ok_and(is_plain) && rule("open-upside-down")
}
