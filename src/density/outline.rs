//! The edges of a region in one and two dimensions. The draws inside it show where to look.

use super::centre::{quantile, sorted};
use super::search::bisect;
use super::{Joint, Marginal, contour};

pub fn intervals(joint: &Joint, inside: &[f64], log_density: f64) -> Vec<[f64; 2]> {
    let marginal = joint.marginal(0);
    let holds = |position: f64| joint.log_density(&[marginal.to_own_scale(position)]) >= log_density;
    let draws = sorted(inside.iter().map(|&value| marginal.to_smoothed_scale(value)));
    let beyond = |edge: f64, direction: f64| {
        let further = (0..60).map(|doublings| edge + direction * marginal.bandwidth() * 2.0_f64.powi(doublings));
        further.take_while(|position| position.is_finite()).find(|&position| !holds(position)).unwrap_or(edge)
    };
    let edge = |inner: f64, outer: f64| marginal.to_own_scale(bisect(inner, outer, 50, holds));
    let (first, last) = (draws[0], draws[draws.len() - 1]);
    let mut edges = vec![edge(first, beyond(first, -1.0))];
    for pair in draws.windows(2) {
        let middle = pair[0].midpoint(pair[1]);
        if !holds(middle) {
            edges.extend([edge(pair[0], middle), edge(pair[1], middle)]);
        }
    }
    edges.push(edge(last, beyond(last, 1.0)));
    edges.as_chunks().0.to_vec()
}

pub fn contours(joint: &Joint, inside: [&[f64]; 2], log_density: f64) -> Vec<Vec<[f64; 2]>> {
    let own = |point: [f64; 2]| [0, 1].map(|axis| joint.marginal(axis).to_own_scale(point[axis]));
    let [x, y] = [0, 1].map(|axis| grid_lines(joint.marginal(axis), inside[axis]));
    let curves = contour::around(&x, &y, &|point| joint.log_density(&own(point)) >= log_density);
    curves.into_iter().map(|curve| curve.into_iter().map(own).collect()).collect()
}

/// Even steps and the quantiles of the draws, so that both a long tail and a narrow core are resolved.
fn grid_lines(marginal: &Marginal, inside: &[f64]) -> Vec<f64> {
    const EACH: usize = 90;
    let draws = sorted(inside.iter().map(|&value| marginal.to_smoothed_scale(value)));
    let margin = 0.1 * (draws[draws.len() - 1] - draws[0]);
    let (from, to) = (draws[0] - margin, draws[draws.len() - 1] + margin);
    let shares = (0..=EACH).map(|step| step as f64 / EACH as f64);
    let mut lines = sorted(shares.flat_map(|share| [from + share * (to - from), quantile(&draws, share)]));
    lines.dedup();
    lines
}
