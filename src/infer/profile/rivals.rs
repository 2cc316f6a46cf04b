//! Where to look for a lower valley than the one that a profile has followed.

use itertools::Itertools;
use nalgebra::DVector;
use rand::Rng;

use super::constrained::{ConstrainedFit, MOST_DIRECTIONS};
use super::lattice::{Lattice, Node};
use super::path::Sample;
use super::point::Point;
use super::request::Detail;
use crate::infer::fit::Information;
use crate::infer::likelihood::Quantity;
use crate::numeric::{bisect, ordered, replaced};
use crate::work::{Random, rule};

/// The fit's other optima that are tried at an end.
const OPTIMA: usize = 3;
/// The landmarks that are tried at an end.
const LANDMARKS: usize = 4;
/// Starts scattered around an end where the model has several kinks, and over how many standard errors.
const SCATTER: (usize, f64) = (8, 4.0);
/// Between the nodes of a lattice, a quantity moves by at least this share of an end's distance from the estimate.
const BETWEEN_NODES: f64 = 0.05;
/// The most nodes of a line that are fitted at an end.
const MOST_FITS: usize = 100;
/// The narrowest gap that is looked for beside an end, as a share of a lattice's length.
const NARROWEST: f64 = 1e-4;

/// Starts for the optimum at the held value of `end`. Optima whose deviance is above `top` do not serve.
pub fn starts(
    constrained: &ConstrainedFit,
    end: &Point,
    top: f64,
    detail: Detail,
    random: &mut Random,
) -> Vec<Vec<f64>> {
    let (fit, coordinates) = (constrained.fit, &constrained.coordinates);
    let moving: Vec<usize> = (0..coordinates.len()).filter(|&i| coordinates[i].moves).collect();
    if moving.is_empty() {
        return Vec::new();
    }
    let others = fit.positions_under(top).into_iter().skip(1).take(OPTIMA);
    let mut rivals: Vec<Vec<f64>> = others.filter(|_| rule("rival-from-other-optima")).collect();
    // Parameters that the data hardly pin down are where another valley is most likely to hide.
    let information = Information::of(&end.at);
    let is_loose = |&i: &usize| {
        coordinates[i].is_bound(end.at.x[i]) || information.reach_of(i) > coordinates[i].magnitude(end.at.x[i])
    };
    let loose: Vec<usize> = moving.iter().copied().filter(is_loose).collect();
    for half in (0..2).filter(|_| !loose.is_empty() && rule("rival-in-loose-parameters")) {
        let mut x = end.at.x.clone();
        for (k, &i) in loose.iter().enumerate() {
            x[i] = fit.problem.anywhere(i, 0.5 * (((half + k) % 2) as f64 + random.random::<f64>()), random);
        }
        rivals.push(x);
    }
    // Several kinks can make valleys that no lattice over a few of them meets.
    let scatters = fit.problem.kinks().len() > 1;
    for _ in (0..SCATTER.0).filter(|_| scatters && rule("rival-across-kinks")) {
        let weights = DVector::from_fn(information.rank(), |_, _| random.random_range(-SCATTER.1..SCATTER.1));
        let (step, mut x) = (information.axes.combine(&weights), end.at.x.clone());
        moving.iter().for_each(|&i| x[i] += step[i]);
        rivals.push(x);
    }
    if (detail == Detail::Curve || !end.converged) && rule("rival-from-the-estimate") {
        rivals.push(fit.position());
    }
    rivals
}

/// A quantity over a lattice.
pub struct Valleys<'a> {
    lattice: &'a Lattice,
    /// At each node: its value, and its standard error there.
    values: Vec<[f64; 2]>,
}

impl<'a> Valleys<'a> {
    pub fn new(constrained: &ConstrainedFit, quantity: &Quantity, lattice: &'a Lattice) -> Self {
        let mut function = quantity.function(&constrained.fit.problem, &constrained.cancel);
        let expand = |node: &Node| {
            let mut gradient = vec![0.0; node.x.len()];
            [function(&node.x, Some(&mut gradient)), node.information.reach(&gradient)]
        };
        Valleys { lattice, values: lattice.nodes.iter().map(expand).collect() }
    }

    /// Each with the quantity's value.
    pub fn nodes(&self) -> impl Iterator<Item = (f64, &'a Node)> {
        self.values.iter().map(|each| each[0]).zip(&self.lattice.nodes)
    }

    /// Optima at the held value of `end`, in the valleys that are lowest there. The nodes' quadratic models say which.
    /// Where the data hardly pin down some parameter those mislead, so along a line the best of real fits is tried too.
    pub fn starts(&self, constrained: &mut ConstrainedFit, end: &Point) -> Vec<Vec<f64>> {
        let Lattice { held, nodes, .. } = self.lattice;
        let least = BETWEEN_NODES * (end.held[0] - constrained.origin.held[0]).abs();
        let modelled = |(node, [value, error]): (&Node, &[f64; 2])| {
            node.deviance + ((end.held[0] - value) / error.max(least)).powi(2)
        };
        let floors = self.lattice.valleys(nodes.iter().zip(&self.values).map(modelled));
        let is_loose = nodes.iter().any(|node| constrained.fit.loose_shapes(&node.information).next().is_some());
        let mut fit = |node: &Node| constrained.keeping(held, end, &node.x);
        let mut fits = floors.into_iter().filter_map(&mut fit).collect_vec();
        if self.lattice.line.is_some() && is_loose && rule("fit-along-a-loose-line") {
            let along = nodes.iter().step_by(nodes.len().div_ceil(MOST_FITS));
            fits.extend(along.filter_map(fit).min_by_key(|each| ordered(each.0)));
        }
        fits.into_iter().map(|each| each.1).collect()
    }

    /// The profile of a jump ends where the deviance steps up. Another jump may move that step, as the centre of a pulse
    /// does for its width. The way on then lies in the middle of that one's next gap, over which the deviance is level.
    pub fn past_the_step(&self, constrained: &mut ConstrainedFit, Point { at, .. }: &Point) -> Vec<Vec<f64>> {
        let is_jump = |&(j, _): &(usize, f64)| constrained.coordinates[j].moves && at.curvature.diagonal(j) == 0.0;
        let Some((j, length)) = self.lattice.line.filter(is_jump) else { return Vec::new() };
        let (coordinate, here) = (constrained.coordinates[j], constrained.deviance(&at.x));
        let middle = |side: f64| {
            let mut deviance = |value: f64| constrained.deviance(&replaced(&at.x, j, value));
            let [near, far] = [NARROWEST, 1.0].map(|share| coordinate.clamp(at.x[j] + side * share * length));
            let level = Some(deviance(near)).filter(|&level| level != here)?;
            let [far, _] = bisect(near, far, 20, |value| deviance(value) == level);
            Some(replaced(&at.x, j, near.midpoint(far)))
        };
        [-1.0, 1.0].into_iter().filter_map(middle).collect()
    }
}

/// More starts, from landmarks that each come with the quantity's value: those that lie apart from `end`, by its Lagrangian.
pub fn landmark_starts<'a>(
    constrained: &ConstrainedFit,
    end: &Point,
    landmarks: &[(f64, &'a Sample)],
) -> Vec<&'a [f64]> {
    let points = landmarks.iter().map(|(_, landmark)| &landmark.x[..]);
    let lagrangian = |k: usize| Some(landmarks[k].1.deviance - end.slopes[0] * landmarks[k].0);
    constrained.information.lowest_apart(&constrained.coordinates, &end.at.x, points, lagrangian, LANDMARKS)
}

/// Points just inside the threshold `top`, by the information at the estimate: along each of its axes, and
/// between the two longest. They show where a computed quantity jumps, as a ratio does, or starts from rest.
pub fn probes(constrained: &ConstrainedFit, top: f64) -> Vec<Vec<f64>> {
    let (x, coordinates) = (&constrained.origin.at.x, &constrained.coordinates);
    let mut axes = Vec::from_iter(constrained.information.axes.some(MOST_DIRECTIONS));
    axes.retain(|axis| axis.iter().zip(coordinates).any(|(entry, c)| c.moves && *entry != 0.0));
    axes.sort_by_cached_key(|axis| ordered(-axis.norm()));
    if let [first, second, ..] = &axes[..] {
        axes.extend([first + second, first - second].map(|between| between / 2f64.sqrt()));
    }
    let along = |step: DVector<f64>| (0..x.len()).map(|i| coordinates[i].clamp(x[i] + step[i])).collect();
    axes.iter().flat_map(|axis| [0.9, -0.9].map(|share| along(share * top.sqrt() * axis))).collect()
}
