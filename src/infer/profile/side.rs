//! One side of one profile: the valley of the estimate, and every other that is found to be lower.

use serde::{Deserialize, Serialize};

use super::path::{Ending, Path, Sample, lowest_at};
use super::walk::{SAME, Walker};
use super::{Detail, Holder, Point, Request, rivals};
use crate::infer::fit::{Fit, Information};
use crate::work::{Random, Result, Work};

const MOST_PATHS: usize = 10;
/// The deviance under which a profile counts as flat.
const FLAT: f64 = 0.01;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Side {
    /// The first begins at the estimate.
    pub paths: Vec<Path>,
    /// At the values of the request's grid.
    pub extra: Vec<Sample>,
    pub is_flat: bool,
    /// A point that beats the estimate, which leaves the rest unfinished.
    pub better: Option<Vec<f64>>,
}

struct Explorer<'a> {
    walker: Walker<'a>,
    direction: f64,
    paths: Vec<Path>,
}

/// `warm` is a point that is likely to lie near the end, such as that of a neighbouring prediction.
pub fn follow(fit: &Fit, request: &Request, upwards: bool, warm: Option<&[f64]>, work: &Work) -> Result<Side> {
    let (quantity, thresholds) = (request.quantity, request.thresholds);
    let holder = Holder::new(fit, &[quantity], &work.cancel)?;
    let origin = holder.origin.clone();
    let start = quantity.coordinate().map(|i| fit.problem.start[i]).filter(|start| !start.is_nan());
    let top = thresholds.last().map_or(0.0, |top| top.sqrt());
    let walker = Walker {
        holder,
        axis: quantity.axis(&fit.problem),
        start: start.unwrap_or(origin.held[0]),
        thresholds,
        stride: if request.detail == Detail::Curve { 0.28 * top } else { 1.06 * top },
        better: None,
        ends: Vec::new(),
    };
    let mut explorer = Explorer { walker, direction: if upwards { 1.0 } else { -1.0 }, paths: Vec::new() };
    explorer.leave(&origin, warm);
    let mut is_flat = explorer.is_flat(&origin);
    if quantity.coordinate().is_none() && request.detail == Detail::Curve {
        is_flat &= !explorer.probe();
    }
    for optimum in &fit.optima[1..] {
        if 2.0 * (optimum.cost - fit.best().cost) < explorer.walker.top() {
            let point = explorer.walker.holder.beside(&fit.problem.position(&optimum.values));
            explorer.branch(point);
        }
    }
    let extra = explorer.visit(&origin, request.grid);
    let mut random = work.seed.random();
    while let Some(end) = explorer.walker.ends.pop() {
        work.cancel.check()?;
        explorer.challenge(&end, request.detail, &mut random);
    }
    work.cancel.check()?;
    Ok(Side { paths: explorer.paths, extra, is_flat, better: explorer.walker.better })
}

impl Explorer<'_> {
    fn bound(&self) -> f64 {
        if self.direction > 0.0 { self.walker.axis.upper } else { self.walker.axis.lower }
    }

    fn is_on_this_side(&self, value: f64) -> bool {
        self.direction * (value - self.walker.holder.origin.held[0]) > 0.0
    }

    /// `samples` and `endings` run away from the estimate.
    fn add_path(&mut self, mut samples: Vec<Sample>, mut endings: [Ending; 2]) {
        if self.direction < 0.0 {
            samples.reverse();
            endings.reverse();
        }
        self.paths.push(Path { samples, endings });
    }

    /// Follows the valley of the estimate.
    fn leave(&mut self, origin: &Point, warm: Option<&[f64]>) {
        let mut samples = vec![Sample::from(origin)];
        let warm = warm.and_then(|x| self.walker.holder.beside(x));
        let lowest = self.walker.thresholds.first().copied().unwrap_or(0.0);
        let warm = self.walker.seen(warm).filter(|warm| self.is_on_this_side(warm.held[0]) && warm.deviance < lowest);
        samples.extend(warm.as_ref().map(Sample::from));
        let (rest, ending) = self.walker.walk(warm.as_ref().unwrap_or(origin), self.direction, self.bound(), &[]);
        samples.extend(rest);
        self.add_path(samples, [Ending::Closed, ending]);
    }

    /// Follows the valley of a point both ways, if it is lower there than all known ones. Says whether it was.
    fn branch(&mut self, point: Option<Point>) -> bool {
        let Some(point) = self.walker.seen(point) else { return false };
        let is_lower = point.deviance < self.walker.top().min(lowest_at(&self.paths, point.held[0]) - SAME);
        if !is_lower || !self.is_on_this_side(point.held[0]) || self.paths.len() >= MOST_PATHS {
            return false;
        }
        let estimate = self.walker.holder.origin.held[0];
        if self.paths[0]
            .samples
            .iter()
            .all(|sample| self.direction * (point.held[0] - sample.value) > 0.0 && sample.deviance < SAME)
        {
            // The first path took a quantity at rest for one at the end of its range.
            let ending = &mut self.paths[0].endings[usize::from(self.direction > 0.0)];
            if *ending == Ending::Bound {
                *ending = Ending::Closed;
            }
        }
        let (mut samples, inner) = self.walker.walk(&point, -self.direction, estimate, &self.paths);
        // A spring cannot pull a quantity all the way back to where it is at rest.
        if inner == Ending::Bound && samples.last().is_some_and(|last| last.deviance < SAME) {
            samples.push(Sample::from(&self.walker.holder.origin));
        }
        samples.reverse();
        samples.push(Sample::from(&point));
        let (outwards, outer) = self.walker.walk(&point, self.direction, self.bound(), &self.paths);
        samples.extend(outwards);
        self.add_path(samples, [if inner == Ending::Lost { inner } else { Ending::Closed }, outer]);
        true
    }

    /// Follows values that the quantity takes near the estimate, yet no path has reached. Says whether there were any.
    fn probe(&mut self) -> bool {
        let (top, mut found) = (self.walker.top(), false);
        for mut x in rivals::probes(&self.walker.holder, top) {
            let value = self.walker.holder.read(&x)[0];
            let goes_on = |path: &Path| path.endings.contains(&Ending::Far);
            let is_new =
                self.is_on_this_side(value) && lowest_at(&self.paths, value) > top && !self.paths.iter().any(goes_on);
            if is_new && self.walker.holder.deviance(&mut x) < top {
                let point = self.walker.holder.beside(&x);
                found |= self.branch(point);
            }
        }
        found
    }

    /// A path can follow the wrong valley, so other starts get their chance at each of its ends.
    fn challenge(&mut self, end: &Point, detail: Detail, random: &mut Random) {
        if self.walker.better.is_some() || lowest_at(&self.paths, end.held[0]) < end.deviance - 5.0 * SAME {
            return;
        }
        for start in rivals::starts(&self.walker.holder, end, self.walker.top(), detail, random) {
            let rival = self.walker.holder.rival(end, &start);
            if self.branch(rival) {
                return;
            }
        }
    }

    /// The profile at the values of a grid, each reached from the one before.
    fn visit(&mut self, origin: &Point, grid: &[f64]) -> Vec<Sample> {
        let axis = self.walker.axis;
        let mut values: Vec<f64> =
            grid.iter().copied().filter(|&v| self.is_on_this_side(v) && axis.clamp(v) == v).collect();
        values.sort_by(|a, b| (self.direction * a).total_cmp(&(self.direction * b)));
        values.dedup();
        let (mut here, mut samples) = (origin.clone(), Vec::new());
        for value in values {
            let mut point = self.walker.holder.hold(&here, &[value]);
            if point.as_ref().is_none_or(|point| point.deviance > lowest_at(&self.paths, value) + SAME) {
                let known = self.paths.iter().flat_map(|path| &path.samples);
                let nearest = known.min_by(|a, b| (a.value - value).abs().total_cmp(&(b.value - value).abs()));
                let holder = &mut self.walker.holder;
                let again = nearest.and_then(|n| holder.beside(&n.x)).and_then(|from| holder.hold(&from, &[value]));
                point = point.into_iter().chain(again).min_by(|a, b| a.deviance.total_cmp(&b.deviance));
            }
            if let Some(point) = point {
                samples.push(Sample::from(&point));
                here = point.clone();
                self.branch(Some(point));
            }
        }
        samples
    }

    /// The first path stays flat to its end, or rises only because another parameter has met a bound.
    fn is_flat(&mut self, origin: &Point) -> bool {
        let (holder, samples) = (&mut self.walker.holder, &self.paths[0].samples);
        let mut risen = samples.iter().filter(|sample| sample.deviance >= FLAT);
        let Some(first) = (if self.direction > 0.0 { risen.next() } else { risen.next_back() }) else {
            return !self.paths[0].endings.contains(&Ending::Lost);
        };
        // On a linear scale, many orders of magnitude may lie between the estimate and zero.
        let is_tiny = |sample: &Sample| {
            sample.deviance < FLAT && sample.value != 0.0 && sample.value.abs() < 1e-7 * origin.held[0].abs()
        };
        if !self.walker.axis.log && first.value.abs() < 1e-7 * origin.held[0].abs() && samples.iter().any(is_tiny) {
            return true;
        }
        // A bound that already holds the estimate back is not one that a flat stretch runs into.
        let holds_back = |i: usize| {
            first.x[i] == origin.local.x[i] && origin.local.gradient[i].powi(2) > 1e-4 * origin.local.diagonal(i)
        };
        let meets_bound =
            holder.coordinates.iter().enumerate().any(|(i, c)| c.moves && c.is_bound(first.x[i]) && !holds_back(i));
        let is_flat_without_bounds = |point: Point, precision| {
            let reach = Information::of(point.local.curvature, precision).reach(&point.gradients[0]);
            ((first.value - origin.held[0]) / reach).powi(2) < FLAT * FLAT
        };
        meets_bound && holder.beside(&first.x).is_some_and(|point| is_flat_without_bounds(point, holder.precision()))
    }
}
