//! One side of one profile: the valley of the estimate, and every other that is found to be lower.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::continuation::Continuation;
use super::lifting::bound_that_makes;
use super::path::{Ending, FLAT, Path, SAME, Sample, lowest_at};
use super::point::{Point, least_deviance};
use super::request::{Detail, ProfileRequest};
use super::rivals::{self, Valleys};
use super::survey::Survey;
use crate::infer::fit::{Fit, Information};
use crate::numeric::ordered;
use crate::work::{Random, Result, Work, rule};

const MOST_PATHS: usize = 30;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Side {
    /// The first begins at the estimate.
    pub paths: Vec<Path>,
    /// At the values of the request's grid.
    pub extra: Vec<Sample>,
    pub is_flat: bool,
    /// The free parameter without whose bound the outermost end would be open.
    pub made_by_bound: Option<usize>,
    pub failed: usize,
    /// A point that beats the estimate, which leaves the rest unfinished.
    pub better: Option<Vec<f64>>,
}

struct SideSearch<'a> {
    walk: Continuation<'a>,
    direction: f64,
    paths: Vec<Path>,
    /// Each with the quantity's value.
    landmarks: Vec<(f64, &'a Sample)>,
    valleys: Vec<Valleys<'a>>,
}

/// `landmarks` and the nodes of the `survey` are points of the confidence region, whose values of the quantity the
/// profile has to cover.
pub fn follow(
    fit: &Fit,
    request: &ProfileRequest,
    upwards: bool,
    landmarks: &[Sample],
    survey: &Survey,
    work: &Work,
) -> Result<Side> {
    let ProfileRequest { quantity, grid, detail, .. } = *request;
    let _span = tracing::debug_span!("profile", of = quantity.name, upwards).entered();
    let (mut walk, direction) = (Continuation::new(fit, request, &work.cancel)?, if upwards { 1.0 } else { -1.0 });
    let (origin, top) = (walk.origin().clone(), walk.top());
    let lattices = survey.lattices(|i| origin.gradients[0][i] != 0.0, &work.cancel)?;
    if let Some(i) = quantity.coordinate() {
        walk.ridges = lattices.iter().flat_map(|lattice| lattice.ridges(i, request.thresholds)).collect();
    }
    let valleys = lattices.iter().map(|lattice| Valleys::new(&walk.constrained, quantity, lattice)).collect_vec();
    let landmarks = landmarks.iter().map(|landmark| (walk.constrained.holds.read(&landmark.x)[0], landmark)).collect();
    let mut search = SideSearch { walk, direction, paths: Vec::new(), landmarks, valleys };

    let (samples, ending) = search.walk.walk(&origin, direction, search.bound(), &[]);
    search.add_path([vec![Sample::from(&origin)], samples].concat(), [Ending::Closed, ending]);
    let mut is_flat = search.is_flat(&origin);
    // A phase may have gone round any number of times on the way to a landmark.
    if !quantity.coordinate().is_some_and(|i| fit.problem.is_phase(i)) {
        is_flat &= !search.cover(quantity.coordinate().is_none());
    }
    let nodes = lattices.iter().flat_map(|lattice| &lattice.nodes);
    let better =
        nodes.min_by_key(|node| ordered(node.deviance)).filter(|node| node.deviance < least_deviance(&origin.at));
    for x in better.map(|node| &node.x).into_iter().chain(fit.positions_under(top).iter().skip(1)) {
        search.branch_at(x);
    }
    let (mut random, mut outermost) = (work.seed.random(), origin);
    let mut challenge_ends = |search: &mut SideSearch| -> Result<()> {
        while let Some(end) = search.next_end() {
            work.cancel.check()?;
            search.challenge(&end, detail, &mut random);
            if search.direction * (end.held[0] - outermost.held[0]) > 0.0 {
                outermost = end;
            }
        }
        Ok(())
    };
    // The grid waits for the valleys that the challenges find, and may itself find more.
    challenge_ends(&mut search)?;
    let extra = search.visit(grid);
    challenge_ends(&mut search)?;
    search.open_unproven_end();
    let SideSearch { mut walk, paths, .. } = search;
    let (better, failed) = (walk.met.better.take(), walk.met.failed);
    let made_by_bound = if better.is_none() { bound_that_makes(walk, &outermost, direction) } else { None };
    work.cancel.check()?;
    Ok(Side { paths, extra, is_flat, made_by_bound, failed, better })
}

impl SideSearch<'_> {
    fn bound(&self) -> f64 {
        self.walk.bound(self.direction)
    }

    fn is_on_this_side(&self, value: f64) -> bool {
        self.direction * (value - self.walk.estimate()) > 0.0
    }

    /// `samples` and `endings` run away from the estimate.
    fn add_path(&mut self, mut samples: Vec<Sample>, mut endings: [Ending; 2]) {
        if self.direction < 0.0 {
            samples.reverse();
            endings.reverse();
        }
        self.paths.push(Path { samples, endings });
    }

    /// Follows the valley of a point both ways, if it is lower there than all known ones. Says whether it was.
    fn branch(&mut self, point: Option<Point>) -> bool {
        let Some(point) = self.walk.seen(point) else { return false };
        let is_lower = point.deviance < self.walk.top().min(lowest_at(&self.paths, point.held[0]) - SAME);
        if !is_lower || !self.is_on_this_side(point.held[0]) || self.paths.len() >= MOST_PATHS {
            return false;
        }
        let estimate = self.walk.estimate();
        // A path stalls as if the range ended where a quantity is at rest, as a square is at zero.
        let (direction, outer) = (self.direction, usize::from(self.direction > 0.0));
        let is_passed =
            |path: &&mut Path| path.samples.iter().all(|sample| direction * (point.held[0] - sample.value) > 0.0);
        for path in self.paths.iter_mut().filter(is_passed).filter(|path| path.endings[outer] == Ending::Bound) {
            path.endings[outer] = Ending::Closed;
        }
        let (mut samples, inner) = self.walk.walk(&point, -self.direction, estimate, &self.paths);
        // A constraint cannot pull a quantity all the way back to where it is at rest.
        if inner == Ending::Bound && samples.last().is_some_and(|last| last.deviance < SAME) {
            samples.push(Sample::from(self.walk.origin()));
        }
        samples.reverse();
        samples.push(Sample::from(&point));
        let (outwards, outer) = self.walk.walk(&point, self.direction, self.bound(), &self.paths);
        samples.extend(outwards);
        self.add_path(samples, [if inner == Ending::Lost { inner } else { Ending::Closed }, outer]);
        true
    }

    /// As `branch`, from the optimum near a position.
    fn branch_at(&mut self, x: &[f64]) -> bool {
        let point = self.walk.constrained.beside(x);
        self.branch(point)
    }

    /// Follows values that the quantity takes at known points under a threshold, yet no path has reached under it.
    /// Says whether there were any.
    fn cover(&mut self, is_computed: bool) -> bool {
        let (top, estimate, mut found) = (self.walk.top(), self.walk.estimate(), false);
        let is_probed = is_computed && rule("probe-the-ellipsoid");
        let probes = if is_probed { rivals::probes(&self.walk.constrained, top) } else { Vec::new() };
        let mut points = probes.iter().map(|x| (self.walk.constrained.holds.read(x)[0], top, x)).collect_vec();
        points.extend(self.landmarks.iter().map(|&(value, landmark)| (value, landmark.deviance, &landmark.x)));
        // The outermost come first, since a change point may have more pieces than there can be paths.
        let nodes = self.valleys.iter().flat_map(Valleys::nodes).map(|(value, node)| (value, node.deviance, &node.x));
        points.extend(nodes.sorted_by_cached_key(|each| ordered(-self.direction * each.0)));
        for (value, deviance, x) in points {
            let threshold = self.walk.thresholds.iter().copied().find(|&own| deviance <= own).unwrap_or(top);
            let nearby = value - self.walk.options.miss * (value - estimate);
            let is_covered = lowest_at(&self.paths, value).min(lowest_at(&self.paths, nearby)) <= threshold;
            let goes_on = self.paths.iter().any(|path| path.endings.contains(&Ending::Far));
            let is_new = self.is_on_this_side(value) && !is_covered && !goes_on && self.paths.len() < MOST_PATHS;
            if is_new && self.walk.constrained.deviance(x) < top + SAME {
                found |= self.branch_at(x);
            }
        }
        found
    }

    /// An end that is still to be challenged, once the valleys that the walks slipped into have been followed.
    fn next_end(&mut self) -> Option<Point> {
        while let Some(x) = self.walk.met.slips.pop() {
            self.branch_at(&x);
        }
        self.walk.met.ends.pop()
    }

    /// A path can follow the wrong valley, so other starts get their chance at each of its ends.
    fn challenge(&mut self, end: &Point, detail: Detail, random: &mut Random) {
        if self.walk.met.better.is_some() || lowest_at(&self.paths, end.held[0]) < end.deviance - 5.0 * SAME {
            return;
        }
        let valleys = self.valleys.iter().filter(|_| rule("rival-on-a-lattice"));
        let mut starts = valleys.flat_map(|valleys| valleys.starts(&mut self.walk.constrained, end)).collect_vec();
        let valleys = self.valleys.iter().filter(|_| end.slopes[0] == 0.0 && rule("rival-past-a-step"));
        starts.extend(valleys.flat_map(|valleys| valleys.past_the_step(&mut self.walk.constrained, end)));
        starts.extend(rivals::starts(&self.walk.constrained, end, self.walk.top(), detail, random));
        let landmarks = rivals::landmark_starts(&self.walk.constrained, end, &self.landmarks);
        for start in landmarks.into_iter().chain(starts.iter().map(Vec::as_slice)) {
            let rival = self.walk.constrained.rival(end, start);
            if self.branch(rival) {
                return;
            }
        }
    }

    /// Leaves the end unknown if it is unproven, and no other valley has led clearly past it.
    fn open_unproven_end(&mut self) {
        let (estimate, direction, top) = (self.walk.estimate(), self.direction, self.walk.top());
        let distance = |sample: &Sample| direction * (sample.value - estimate);
        let inside = self.paths.iter().flat_map(|path| &path.samples).filter(|sample| sample.deviance <= top);
        let furthest = inside.map(distance).fold(0.0, f64::max);
        let unpassed = self.walk.met.unproven.iter().filter(|sample| furthest <= 1.1 * distance(sample));
        if let Some(lowest) = unpassed.min_by(|a, b| a.deviance.total_cmp(&b.deviance)).cloned() {
            self.add_path(vec![lowest], [Ending::Closed, Ending::Lost]);
        }
    }

    /// The profile at the values of a grid. Each is reached along the lowest path there, or beyond the paths from the
    /// nearest point that is known.
    fn visit(&mut self, grid: &[f64]) -> Vec<Sample> {
        let axis = self.walk.axis;
        let values = grid.iter().copied().filter(|&v| self.is_on_this_side(v) && axis.clamp(v) == v);
        let values = values.sorted_by_cached_key(|value| ordered(self.direction * value)).dedup();
        let mut samples = Vec::new();
        for value in values {
            let lowest = lowest_at(&self.paths, value);
            let paths = self.paths.iter().filter(|path| lowest_at(std::slice::from_ref(path), value) <= lowest);
            let known = paths.flat_map(|path| &path.samples).chain(samples.last().filter(|_| lowest.is_infinite()));
            let nearest = known.min_by(|a, b| (a.value - value).abs().total_cmp(&(b.value - value).abs()));
            let constrained = &mut self.walk.constrained;
            let from = nearest.and_then(|near| constrained.beside(&near.x));
            let point = from.and_then(|from| constrained.hold(&from, &[value]));
            self.walk.met.failed += usize::from(point.is_none());
            samples.extend(point.as_ref().map(Sample::from));
            self.branch(point);
        }
        samples
    }

    /// The first path stays flat to its end, or rises only because another parameter has met a bound.
    fn is_flat(&mut self, origin: &Point) -> bool {
        let (constrained, samples) = (&mut self.walk.constrained, &self.paths[0].samples);
        let mut risen = samples.iter().filter(|sample| sample.deviance >= FLAT);
        let Some(first) = (if self.direction > 0.0 { risen.next() } else { risen.next_back() }) else {
            return !self.paths[0].endings.contains(&Ending::Lost);
        };
        // On a linear scale, many orders of magnitude may lie between the estimate and zero.
        let is_tiny = |sample: &Sample| !self.walk.axis.log && sample.value.abs() < 1e-7 * origin.held[0].abs();
        let is_flat_there = |sample: &Sample| sample.deviance < FLAT && sample.value != 0.0 && is_tiny(sample);
        if is_tiny(first) && samples.iter().any(is_flat_there) && rule("flat-down-to-zero") {
            return true;
        }
        // A bound that already holds the estimate back is not one that a flat stretch runs into.
        let holds_back = |i: usize| {
            first.x[i] == origin.at.x[i] && origin.at.gradient[i].powi(2) > 1e-4 * origin.at.curvature.diagonal(i)
        };
        let is_met = |i: usize| constrained.coordinates[i].moves && constrained.coordinates[i].is_bound(first.x[i]);
        let meets_bound = (0..first.x.len()).any(|i| is_met(i) && !holds_back(i));
        let is_flat_without_bounds = |point: Point| {
            let reach = Information::of(&point.at).reach(&point.gradients[0]);
            ((first.value - origin.held[0]) / reach).powi(2) < FLAT * FLAT
        };
        meets_bound && constrained.beside(&first.x).is_some_and(is_flat_without_bounds)
    }
}
