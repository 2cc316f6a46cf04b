//! Where to look for a lower valley than the one that a profile has followed.

use rand::Rng;

use super::{Detail, Holder, Point};
use crate::infer::fit::{Information, Starts};
use crate::work::Random;

/// Starts scattered around an end, where the model has kinks.
const SCATTERED: usize = 8;

/// Starts for the optimum at the held value of `end`. Optima whose deviance is above `top` do not serve.
pub fn starts(holder: &Holder, end: &Point, top: f64, detail: Detail, random: &mut Random) -> Vec<Vec<f64>> {
    let (fit, coordinates) = (holder.fit, &holder.coordinates);
    let moving: Vec<usize> = (0..coordinates.len()).filter(|&i| coordinates[i].moves).collect();
    if moving.is_empty() {
        return Vec::new();
    }
    let close = fit.optima[1..].iter().filter(|optimum| 2.0 * (optimum.cost - fit.best().cost) < top);
    let mut rivals: Vec<Vec<f64>> = close.take(3).map(|optimum| fit.problem.position(&optimum.values)).collect();
    // Parameters that the data hardly pin down are where another valley is most likely to hide.
    let information = Information::of(end.local.curvature.clone(), holder.precision());
    let is_loose = |i: &usize| {
        let (c, x) = (&coordinates[*i], end.local.x[*i]);
        c.is_bound(x) || information.reach_of(*i) > c.size(x, 0.0, 0.0)
    };
    let loose: Vec<usize> = moving.iter().copied().filter(is_loose).collect();
    let starts = Starts::new(&fit.problem, coordinates);
    for half in 0..if loose.is_empty() { 0 } else { 2 } {
        let mut x = end.local.x.clone();
        for (k, &i) in loose.iter().enumerate() {
            x[i] = starts.anywhere(i, 0.5 * (((half + k) % 2) as f64 + random.random::<f64>()), random);
        }
        rivals.push(x);
    }
    // Each row that a kink passes can make a valley of its own, close beside the last.
    for _ in 0..if fit.problem.study.has_kinks && detail == Detail::Curve { SCATTERED } else { 0 } {
        let mut x = end.local.x.clone();
        for axis in &information.axes {
            let length: f64 = random.random_range(-4.0..4.0);
            moving.iter().for_each(|&i| x[i] += length * axis[i]);
        }
        rivals.push(x);
    }
    if detail == Detail::Curve || !end.converged {
        rivals.push(fit.position());
    }
    rivals
}

/// Points just inside the threshold `top`, by the information at the estimate: along each of its axes, and
/// between the two longest. They show where a computed quantity jumps, as a ratio does, or starts from rest.
pub fn probes(holder: &Holder, top: f64) -> Vec<Vec<f64>> {
    let origin = &holder.origin.local;
    let mut axes = Information::of(origin.curvature.clone(), holder.precision()).axes;
    let moves_it = |axis: &Vec<f64>| axis.iter().zip(&holder.coordinates).any(|(entry, c)| c.moves && *entry != 0.0);
    axes.retain(moves_it);
    axes.sort_by(|a, b| crate::infer::search::dot(b, b).total_cmp(&crate::infer::search::dot(a, a)));
    if let [first, second, ..] = &axes[..] {
        let between = |sign: f64| first.iter().zip(second).map(|(a, b)| (a + sign * b) * 0.5f64.sqrt()).collect();
        let between: [Vec<f64>; 2] = [1.0, -1.0].map(between);
        axes.extend(between);
    }
    let along = |axis: &[f64], length: f64| {
        (0..axis.len()).map(|i| holder.coordinates[i].clamp(origin.x[i] + length * axis[i])).collect()
    };
    axes.iter().flat_map(|axis| [0.9, -0.9].map(|share| along(axis, share * top.sqrt()))).collect()
}
