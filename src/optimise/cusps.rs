//! Minima on cusps that lie across single coordinates, as where a lag equals the time of a sample.

use super::bounds::Coordinate;
use super::objective::{Accuracy, Evaluation, Objective, Order};
use crate::numeric::{difference, replaced};
use crate::work::rule;

/// In standard errors with all else known: how far to each side a cusp is looked for, and the least jump of the slope.
const REACH: f64 = 1e-3;
const LEAST_JUMP: f64 = 0.02;

/// A coordinate across which the slope jumps upwards, while those by the others do not jump.
pub struct Cusp {
    pub coordinate: usize,
    /// Where the tangents of the two sides meet.
    pub place: f64,
    /// If the cost falls to one side, a value there.
    pub downhill: Option<f64>,
}

/// The cusps at a point. One that lies askew is left out, since no coordinate runs along it.
pub fn cusps(
    objective: &mut dyn Objective,
    at: &Evaluation,
    coordinates: &[Coordinate],
    accuracy: Accuracy,
) -> Vec<Cusp> {
    // An objective with corners of its own rounds them off instead.
    if objective.has_corners() || !rule("hold-on-cusps") {
        return Vec::new();
    }
    let error = |(i, c): (usize, &Coordinate)| {
        let error = at.curvature.diagonal(i).sqrt().recip();
        if c.moves && !c.is_bound(at.x[i]) && error.is_finite() { error } else { 0.0 }
    };
    let errors = Vec::from_iter(coordinates.iter().enumerate().map(error));
    let [below, above] = [-REACH, REACH]
        .map(|reach| Vec::from_iter((0..errors.len()).map(|i| coordinates[i].clamp(at.x[i] + reach * errors[i]))));
    // The coordinates whose slopes jump between two points, and the evaluations there.
    let mut jumps = |[a, b]: [&[f64]; 2]| {
        let mut evaluate = |x| objective.at(x, Order::Gradient, accuracy).ok();
        let (from, to, mut smooth) = (evaluate(a)?, evaluate(b)?, Vec::new());
        at.curvature.multiply(&difference(b, a), &mut smooth);
        let does_jump = |&i: &usize| (to.gradient[i] - from.gradient[i] - smooth[i]).abs() * errors[i] > LEAST_JUMP;
        Some((Vec::from_iter((0..errors.len()).filter(does_jump)), from, to))
    };
    let candidates = jumps([&below, &above]).map_or(Vec::new(), |found| found.0);
    let cusp = |i: usize| {
        let (jumping, from, to) = jumps([&replaced(&at.x, i, below[i]), &replaced(&at.x, i, above[i])])?;
        let (left, right, width) = (from.gradient[i], to.gradient[i], above[i] - below[i]);
        let meeting = (from.cost - to.cost + right * width) / (right - left);
        let downhill = (left > 0.0).then_some(below[i]).or((right < 0.0).then_some(above[i]));
        // Across a jump of the cost itself, the tangents meet far away.
        let is_cusp = jumping == [i] && left < right && (0.0..=width).contains(&meeting);
        is_cusp.then_some(Cusp { coordinate: i, place: below[i] + meeting, downhill })
    };
    candidates.into_iter().filter_map(cusp).collect()
}
