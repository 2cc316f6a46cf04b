//! The best fit with a few rugged parameters held at each node of a lattice, throughout the confidence region.

use std::collections::{BTreeMap, VecDeque};

use itertools::{Itertools, izip};

use super::constrained::ConstrainedFit;
use super::places::Places;
use super::point::Point;
use crate::infer::fit::Information;
use crate::numeric::ordered;
use crate::optimise::Evaluation;
use crate::work::{options, rule};

options! {
    /// How far a lattice spreads, and what is read from it.
    LatticeOptions {
        /// It spreads through nodes up to this far above the threshold. From a height `h`, the deviance of a change point
        /// comes back down with a chance of about `exp(-h / 2)`, as for any likelihood ratio.
        height: f64 = 14.0,
        /// Strides shorter than this only sharpen the valleys that are known, so their height shrinks with them.
        sharpening: usize = 4,
        /// The share of the fits for the first stride, which sweeps the whole lattice however high it is.
        sweep: f64 = 1.0 / 16.0,
        /// The valleys that a search starts from, and the best nodes among which they are sought.
        valleys: [usize; 2] = [3, 200],
    }
}

const OPTIONS: LatticeOptions = LatticeOptions::DEFAULT;

/// A place along each axis.
type Key = Vec<isize>;

/// A point of the region, which is an optimum for its values along the axes.
pub struct Node {
    pub x: Vec<f64>,
    pub deviance: f64,
    /// About the parameters that are not held.
    pub information: Information,
    key: Key,
}

pub struct Lattice {
    /// Its axes and all kinks. With these held, the cost is smooth and has one valley.
    pub held: Vec<usize>,
    pub nodes: Vec<Node>,
    /// If it has only one axis: its parameter, and the length of its range.
    pub line: Option<(usize, f64)>,
    /// For each axis: its parameter, and at each place that was visited a value with the least deviance there.
    heights: Vec<(usize, Vec<[f64; 2]>)>,
    /// Between neighbours.
    stride: usize,
}

/// What a lattice is laid over.
pub struct Plan<'a> {
    pub axes: &'a [&'a Places],
    /// Points of the region that are known.
    pub seeds: &'a [Vec<f64>],
    /// The region lies under this deviance.
    pub top: f64,
    /// The most fits that it may take.
    pub most: usize,
}

fn neighbours(key: &Key, stride: usize) -> impl Iterator<Item = Key> {
    (0..key.len()).cartesian_product([-1, 1]).map(move |(axis, side)| {
        let mut next = key.clone();
        next[axis] += side * stride as isize;
        next
    })
}

/// The values at a node; `None` past the end of an axis. The gaps between rows that a jump lies in may move with the earlier
/// axes, as those of a pulse's duration do with its start. So its places are laid anew, and kept in `given`.
fn values_at(
    constrained: &ConstrainedFit,
    axes: &[&Places],
    key: &Key,
    given: &mut BTreeMap<Key, Places>,
) -> Option<Vec<f64>> {
    let (fit, mut x) = (constrained.fit, constrained.origin.at.x.clone());
    for (k, &axis) in axes.iter().enumerate() {
        let anew = || Places::new(fit, &x, axis.index, axis.half_width, &constrained.cancel);
        let is_jump = k > 0 && fit.problem.is_step(axis.index);
        let places = if is_jump { given.entry(key[..k].to_vec()).or_insert_with(anew) } else { axis };
        x[axis.index] = places.value(key[k])?;
    }
    Some(axes.iter().map(|axis| x[axis.index]).collect())
}

/// Floods outwards from the seeds and all low nodes, with ever shorter strides, until the places or the fits run out.
/// Returns the fits, and the shortest stride that it finished. Each fit is also tried from any `fresh` start.
fn flood(
    constrained: &mut ConstrainedFit,
    plan: &Plan,
    fresh: Option<&[f64]>,
) -> (BTreeMap<Key, Option<Point>>, usize) {
    let (&Plan { axes, seeds, top, most }, LatticeOptions { height, sharpening, sweep, .. }) = (plan, OPTIONS);
    let places: f64 = axes.iter().map(|axis| axis.count() as f64).product();
    let stride = (places / (sweep * most as f64)).powf(1.0 / axes.len() as f64) as usize;
    let (mut stride, mut ceiling) = (stride.max(sharpening).next_power_of_two(), f64::INFINITY);
    let (mut found, mut given) = (BTreeMap::<Key, Option<Point>>::new(), BTreeMap::new());
    loop {
        let is_low = |point: &Option<Point>| point.as_ref().is_some_and(|point| point.deviance < ceiling);
        let nearest = |x: &Vec<f64>| axes.iter().map(|axis| axis.nearest(x[axis.index], stride)).collect();
        let known = found.iter().filter(|each| is_low(each.1)).flat_map(|each| neighbours(each.0, stride));
        let mut queue: VecDeque<Key> = seeds.iter().map(nearest).chain(known).collect();
        // Longer strides stop short of the ends.
        if let ([axis], 1) = (axes, stride) {
            queue.extend(axis.ends().map(|end| vec![end]));
        }
        while let Some(key) = queue.pop_front() {
            if found.contains_key(&key) {
                continue;
            }
            let Some(values) = values_at(constrained, axes, &key, &mut given) else { continue };
            if found.len() >= most {
                return (found, 2 * stride);
            }
            // A neighbour would be a worse start than the estimate, if a parameter has run off there.
            let scouted = constrained.scout(&values, top + height);
            let other = fresh.and_then(|fresh| {
                let mut x = fresh.to_vec();
                axes.iter().zip(&values).for_each(|(axis, &value)| x[axis.index] = value);
                constrained.beside_under(&x, top + height)
            });
            let point = scouted.into_iter().chain(other).min_by_key(|point| ordered(point.deviance));
            queue.extend(neighbours(&key, stride).filter(|_| is_low(&point)));
            found.insert(key, point);
        }
        if stride == 1 {
            return (found, stride);
        }
        stride /= 2;
        ceiling = top + height * (stride as f64 / sharpening as f64).min(1.0);
    }
}

impl Lattice {
    /// `constrained` holds the parameters of the plan's axes.
    pub fn new(mut constrained: ConstrainedFit, plan @ &Plan { axes, top, .. }: &Plan, kinks: &[usize]) -> Lattice {
        let held = kinks.iter().copied().chain(axes.iter().map(|axis| axis.index)).sorted().dedup().collect_vec();
        let information =
            |at: &Evaluation| Information::about(|i| held.binary_search(&i).is_err(), &at.curvature, at.flat);
        // No gradient calls back a parameter that has run off at the estimate, so the start values get their chance too.
        let (fit, estimate) = (constrained.fit, &constrained.origin.at);
        let starts = izip!(&constrained.coordinates, fit.problem.plain_start(), &estimate.x);
        let fresh = starts.map(|(c, start, &estimate)| if c.moves { start } else { estimate }).collect_vec();
        let is_loose = fit.loose_shapes(&information(estimate)).next().is_some() && rule("lattice-from-the-start");
        let (found, stride) = flood(&mut constrained, plan, is_loose.then_some(&fresh));
        let found = found.into_iter().filter_map(|(key, point)| Some((key, point?))).collect_vec();
        let heights = |(k, axis): (usize, &&Places)| {
            let all = found.iter().map(|(_, point)| (axis.nearest(point.held[k], 1), [point.held[k], point.deviance]));
            let ascending = all.sorted_by_cached_key(|(place, [_, deviance])| (*place, ordered(*deviance)));
            (axis.index, ascending.dedup_by(|a, b| a.0 == b.0).map(|each| each.1).collect())
        };
        let heights = axes.iter().enumerate().map(heights).collect();
        let node = |(key, Point { at, deviance, .. }): (Key, Point)| Node {
            information: information(&at),
            x: at.x,
            deviance,
            key,
        };
        let nodes = found.into_iter().filter(|each| each.1.deviance < top).map(node).collect();
        let line = axes.iter().exactly_one().ok().map(|axis| (axis.index, axis.length));
        Lattice { held, nodes, line, heights, stride }
    }

    /// The values of the parameter `i` at which its profile has just risen above one of the thresholds.
    pub fn ridges(&self, i: usize, thresholds: &[f64]) -> Vec<f64> {
        let ridge = |[a, b]: &[[f64; 2]; 2]| {
            let (low, high) = if a[1] < b[1] { (a, b) } else { (b, a) };
            thresholds.iter().any(|threshold| (low[1]..high[1]).contains(threshold)).then_some(high[0])
        };
        self.heights
            .iter()
            .filter(|axis| axis.0 == i)
            .flat_map(|axis| axis.1.array_windows())
            .filter_map(ridge)
            .collect()
    }

    /// Given a score for each node, the lowest few of those that are lower than their neighbours.
    pub fn valleys(&self, scores: impl Iterator<Item = f64>) -> Vec<&Node> {
        let ([wanted, among], mut ranked) = (OPTIONS.valleys, scores.zip(&self.nodes).collect_vec());
        ranked.retain(|each| each.0 < f64::INFINITY);
        ranked.sort_by_cached_key(|each| ordered(each.0));
        let touch = |a: &Node, b: &Node| a.key.iter().zip(&b.key).all(|(a, b)| a.abs_diff(*b) <= self.stride);
        let is_floor = |&k: &usize| !ranked[..k].iter().any(|lower| touch(lower.1, ranked[k].1));
        (0..ranked.len().min(among)).filter(is_floor).take(wanted).map(|k| ranked[k].1).collect()
    }
}
