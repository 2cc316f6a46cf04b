//! Finds a shape's edges, and lays lines across them for an integral.
//!
//! Along a line the switches are scanned, and each change is located by bisection. The same is done across
//! lines, for the heights at which edges begin, end or meet. Between those an integral along a line is a
//! smooth function of the height, but for square roots at the ends. Interval arithmetic finds the pieces that are too thin
//! for the scans.

use std::collections::VecDeque;
use std::f64::consts::PI;
use std::hash::BuildHasher;

use itertools::{Itertools, iproduct};
use rustc_hash::FxBuildHasher;

use super::{Failure, GaussLegendre, Line, Placed, Region, find_excess};
use crate::model::compile::Interval;
use crate::numeric::{bisect, distinct, sorted};

/// Intervals of a scan along each axis of a line, and of a plane.
const LEAST_SCAN: [usize; 2] = [8192, 512];
const MOST_EDGES_IN_AN_INTERVAL: usize = 16;
const MOST_BANDS: usize = 256;
const MOST_PARTS_OF_A_PANEL: usize = 32;
const BISECTIONS: usize = 46;
/// Bounds that a search for thin pieces may take for each point of its scans, since they may be too blunt to prove anything.
const BOUNDS_FOR_A_POINT: usize = 128;

/// What a line at some height crosses.
#[derive(Clone)]
struct Crossing {
    y: f64,
    edges: Vec<f64>,
    /// A hash of the switches' values, stretch after stretch.
    patterns: u64,
}

impl Crossing {
    fn middles(&self) -> impl Iterator<Item = f64> {
        self.edges.windows(2).map(|ends| 0.5 * (ends[0] + ends[1]))
    }
}

fn mix(pattern: u64, switch: f64) -> u64 {
    // Adding zero makes the two zeros one.
    (pattern.rotate_left(23) ^ (switch + 0.0).to_bits().swap_bytes()).wrapping_mul(0x9e37_79b9_7f4a_7c15)
}

fn scan(cuts: &[f64], dimensions: usize) -> Vec<f64> {
    let (from, to, intervals) = (cuts[0], cuts[cuts.len() - 1], LEAST_SCAN[dimensions - 1].max(2 * (cuts.len() - 1)));
    (0..=intervals).map(|index| from + (to - from) * index as f64 / intervals as f64).collect()
}

impl Placed<'_> {
    /// Lines for an integral over the domain, by a `rule` on each panel between the `cuts` of the second
    /// axis. Panels are split where an edge runs through more than a panel of the first.
    pub fn lines(&mut self, cuts: &[Vec<f64>], rule: &GaussLegendre) -> Result<Vec<Line>, Failure> {
        let (across, mut xs) = (&cuts[0], scan(&cuts[0], cuts.len()));
        let Some(up) = cuts.get(1) else {
            return Ok(vec![Line { y: 0.0, weight: 1.0, edges: self.cross(&xs, 0.0)?.edges }]);
        };
        let (ys, scanned) = (scan(up, 2), xs.len());
        // Where an edge only grazes a cell, the cells next to it see that edge.
        let hidden = self.hidden_points([&xs, &ys], 1);
        self.searches_lines = !hidden.is_empty();
        let ys = distinct(ys.into_iter().chain(hidden.iter().map(|point| point[1])));
        let mut heights = self.heights(&mut xs, &ys)?;
        // A line close to a tip may have missed its short chord, which a scan through the tip cannot.
        if xs.len() > scanned {
            heights = self.heights(&mut xs, &ys)?;
        }
        let (width, mut lines) = ((across[across.len() - 1] - across[0]) / (across.len() - 1) as f64, Vec::new());
        for band in heights.windows(2) {
            let (from, to) = (band[0], band[1]);
            if to - from <= 1e-13 * (up[up.len() - 1] - up[0]) {
                continue;
            }
            let inner = up.iter().copied().filter(|&cut| from < cut && cut < to);
            let ends: Vec<f64> = [from].into_iter().chain(inner).chain([to]).collect();
            if self.cross(&xs, 0.5 * (from + to))?.edges.is_empty() {
                let points = ends.windows(2).flat_map(|ends| rule.over(ends[0], ends[1]));
                lines.extend(points.map(|(y, weight)| Line { y, weight, edges: Vec::new() }));
                continue;
            }
            // As a function of this angle, a chord of a disc has no square roots.
            let radius = 0.5 * (to - from);
            let angles: Vec<f64> = ends.iter().map(|y| (1.0 - (y - from) / radius).clamp(-1.0, 1.0).acos()).collect();
            let mut panel = |first: f64, last: f64, parts: usize| -> Result<Vec<Line>, Failure> {
                let end = |part: usize| first + (last - first) * part as f64 / parts as f64;
                let points = (0..parts).flat_map(|part| rule.over(end(part), end(part + 1)));
                points
                    .map(|(angle, weight)| {
                        let y = from + radius * (1.0 - angle.cos());
                        Ok(Line { y, weight: weight * radius * angle.sin(), edges: self.cross(&xs, y)?.edges })
                    })
                    .collect()
            };
            for angles in angles.windows(2) {
                let whole = panel(angles[0], angles[1], 1)?;
                let moved = |pair: &[Line]| {
                    pair[0].edges.iter().zip(&pair[1].edges).map(|(a, b)| (a - b).abs()).fold(0.0, f64::max)
                };
                let parts = (whole.windows(2).map(moved).sum::<f64>() / width).max(2.0 * (angles[1] - angles[0]) / PI);
                match (parts.ceil() as usize).min(MOST_PARTS_OF_A_PANEL) {
                    0 | 1 => lines.extend(whole),
                    parts => lines.extend(panel(angles[0], angles[1], parts)?),
                }
            }
        }
        Ok(lines)
    }

    /// The ends of `ys`, and between them where lines change in what they cross. Adds to `xs` the tips found.
    fn heights(&mut self, xs: &mut Vec<f64>, ys: &[f64]) -> Result<Vec<f64>, Failure> {
        let (mut heights, mut tips, mut below) = (vec![ys[0]], Vec::new(), self.cross(xs, ys[0])?);
        for &y in &ys[1..] {
            let next = self.cross(xs, y)?;
            while below.patterns != next.patterns && heights.len() < MOST_BANDS {
                let mut above = next.clone();
                for _ in 0..BISECTIONS {
                    // Near a tip the chords are shorter than the scan's spacing, so they are followed.
                    let xs = sorted(xs.iter().copied().chain(below.middles()).chain(above.middles()));
                    let middle = self.cross(&xs, 0.5 * (below.y + above.y))?;
                    let side = if middle.patterns == below.patterns { &mut below } else { &mut above };
                    *side = middle;
                }
                tips.extend(below.middles().chain(above.middles()));
                heights.push(above.y);
                below = above;
            }
            below = next;
        }
        tips.truncate(xs.len());
        *xs = sorted(xs.iter().copied().chain(tips));
        heights.push(ys[ys.len() - 1]);
        Ok(heights)
    }

    fn cross(&mut self, xs: &[f64], y: f64) -> Result<Crossing, Failure> {
        if self.job.cancel.is_requested() {
            return Err(Failure::Cancelled);
        }
        if self.shape.is_smooth() {
            return Ok(Crossing { y, edges: Vec::new(), patterns: 0 });
        }
        let hidden = if self.searches_lines { self.hidden_points([xs, &[y; 2]], 0) } else { Vec::new() };
        let xs = if hidden.is_empty() { xs } else { &sorted(xs.iter().copied().chain(hidden.iter().map(|at| at[0]))) };
        self.run(&self.shape.switches, xs, y);
        let mut scanned = vec![0; xs.len()];
        for switch in 0..self.shape.switches.outputs() {
            for (pattern, &value) in scanned.iter_mut().zip(self.sheet.output(switch)) {
                *pattern = mix(*pattern, value);
            }
        }
        let (mut edges, mut patterns) = (Vec::new(), vec![scanned[0]]);
        for index in (1..xs.len()).filter(|&index| scanned[index - 1] != scanned[index]) {
            let (mut from, mut pattern) = (xs[index - 1], scanned[index - 1]);
            for _ in 0..MOST_EDGES_IN_AN_INTERVAL {
                let [_, to] = bisect(from, xs[index], BISECTIONS, |x| self.pattern([x, y]) == pattern);
                (from, pattern) = (to, self.pattern([to, y]));
                edges.push(to);
                patterns.push(pattern);
                if pattern == scanned[index] {
                    break;
                }
            }
        }
        Ok(Crossing { y, edges, patterns: FxBuildHasher.hash_one(patterns) })
    }

    /// A point in each cell of the `scans` that holds a piece of which its corners give no sign, and nor do those of the
    /// cells within so many `rings` around it. On a line, the second scan is its height twice.
    fn hidden_points(&mut self, scans: [&[f64]; 2], rings: usize) -> Vec<[f64; 2]> {
        let dimensions = if scans[1][0] == scans[1][1] { 1 } else { 2 };
        let (mut found, mut scratch) = (Vec::new(), Vec::new());
        let mut budget = BOUNDS_FOR_A_POINT * (scans[0].len() + scans[1].len());
        // Blocks of cells, by their first and last point along each axis.
        let mut pending = VecDeque::from([scans.map(|scan| [0, scan.len() - 1])]);
        while let Some(block) = pending.pop_front().filter(|_| budget > 0) {
            let region = [0, 1].map(|axis| block[axis].map(|index| scans[axis][index]));
            budget -= 1;
            if !self.may_switch(region, &mut scratch) {
                continue;
            }
            let cells = block.map(|[first, last]| last - first);
            let axis = usize::from(cells[1] > cells[0]);
            if cells[axis] > 1 {
                pending.extend([0, 1].map(|end| {
                    let mut half = block;
                    half[axis][end] = block[axis][0] + cells[axis] / 2;
                    half
                }));
                continue;
            }
            let [across, up] = [0, 1].map(|axis| {
                let ([first, last], scan) = (block[axis], scans[axis]);
                &scan[first.saturating_sub(rings)..scan.len().min(last + rings + 1)]
            });
            let Ok(seen) = iproduct!(across, up).map(|(&x, &y)| self.pattern([x, y])).all_equal_value() else {
                continue;
            };
            found.extend(find_excess(region, dimensions, &mut |part| {
                budget = budget.saturating_sub(1);
                let is_point = part.iter().all(|[from, to]| from == to);
                f64::from(if is_point {
                    self.pattern(part.map(|ends| ends[0])) != seen
                } else {
                    self.may_switch(part, &mut scratch)
                })
            }));
        }
        found
    }

    /// Whether any switch may change within a region.
    fn may_switch(&self, region: Region, scratch: &mut Vec<Interval>) -> bool {
        let given = |index: usize| region.get(index).copied().unwrap_or([self.given[index]; 2]);
        self.shape.switches.enclose_all(&given, self.curves(), scratch).iter().any(|[low, high]| low != high)
    }

    fn pattern(&mut self, point: [f64; 2]) -> u64 {
        self.given[..2].copy_from_slice(&point);
        self.shape.switches.run(&self.given, self.curves(), &mut self.scratch).iter().copied().fold(0, mix)
    }
}
