//! From the paths of both sides to a curve, intervals and a verdict.

use serde::{Deserialize, Serialize};

use super::path::{Ending, Path, SAME, Sample, lowest_at};
use super::request::ProfileRequest;
use super::side::Side;
use crate::infer::fit::Fit;
use crate::infer::likelihood::{Problem, Quantity};
use crate::numeric::ordered;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Verdict {
    Identifiable,
    PracticallyNonIdentifiable,
    Flat,
    /// Its ends hold only if the directions that a reduction has dropped are known.
    Conditional,
}

impl Verdict {
    pub fn name(self) -> &'static str {
        match self {
            Verdict::Identifiable => "identifiable",
            Verdict::PracticallyNonIdentifiable => "practically-non-identifiable",
            Verdict::Flat => "flat",
            Verdict::Conditional => "conditional",
        }
    }
}

/// One end of an interval.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Limit {
    /// On the quantity's own scale; infinite if the profile does not reach the threshold.
    pub value: f64,
    pub ending: Ending,
    /// The free parameter whose bound shaped this end.
    pub limited_by: Option<usize>,
    /// Optimisations on this side that failed, since the model was undefined or could not be solved.
    pub failed: usize,
    /// The free parameters there, or as far as the profile went, on the scale of the search.
    pub x: Vec<f64>,
}

impl Limit {
    /// The deviance reaches the threshold there, so the value is finite.
    pub fn is_reached(&self) -> bool {
        matches!(self.ending, Ending::Closed | Ending::OtherBound)
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Interval {
    pub threshold: f64,
    /// The outermost: lower, then upper.
    pub ends: [Limit; 2],
    /// Ascending; never empty.
    pub pieces: Vec<[f64; 2]>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Profile {
    /// On the quantity's own scale.
    pub estimate: f64,
    /// Ascending: the lowest that was found at each value.
    pub samples: Vec<Sample>,
    /// One for each threshold.
    pub intervals: Vec<Interval>,
    /// At the highest threshold.
    pub verdict: Verdict,
    pub has_grid: bool,
}

/// Where a run of samples under a threshold stops, and why.
type Edge<'a> = (&'a Sample, Ending);

impl Profile {
    pub(super) fn of(fit: &Fit, request: &ProfileRequest, sides: &[Side; 2]) -> Profile {
        let paths: Vec<Path> = sides.iter().flat_map(|side| side.paths.iter().cloned()).collect();
        let origin = &sides[1].paths[0].samples[0];
        let is_lowest = |sample: &&Sample| sample.deviance <= lowest_at(&paths, sample.value) + 3.0 * SAME;
        let extra = sides.iter().flat_map(|side| &side.extra);
        let mut samples: Vec<Sample> =
            extra.chain(paths.iter().flat_map(|p| &p.samples).filter(is_lowest)).cloned().collect();
        samples.sort_by_cached_key(|sample| ordered(sample.value));
        samples.dedup_by_key(|sample| sample.value);

        let is_flat = sides.iter().all(|side| side.is_flat);
        let interval = |&threshold: &f64| Interval::of(fit, request.quantity, &paths, origin, threshold);
        let mut intervals: Vec<Interval> = request.thresholds.iter().map(interval).collect();
        for (end, side) in intervals.iter_mut().flat_map(|interval| interval.ends.iter_mut().zip(sides)) {
            end.failed = side.failed;
            let is_behind = |i: &usize| fit.problem.coordinates[*i].is_bound(end.x[*i]);
            let made_by_bound = side.made_by_bound.or(end.limited_by.filter(|_| is_flat));
            if let Some(i) = made_by_bound.filter(|i| end.ending == Ending::Closed && is_behind(i)) {
                (end.ending, end.limited_by) = (Ending::OtherBound, Some(i));
            }
        }
        let verdict = if is_flat {
            Verdict::Flat
        } else if intervals.last().is_some_and(|widest| widest.ends.iter().all(|end| end.ending == Ending::Closed)) {
            Verdict::Identifiable
        } else {
            Verdict::PracticallyNonIdentifiable
        };
        let estimate = request.quantity.own(&fit.problem, origin.value);
        Profile { estimate, samples, intervals, verdict, has_grid: !request.grid.is_empty() }
    }

    /// The ends, of any interval, at which the deviance reaches its threshold.
    pub fn reached(&self) -> impl Iterator<Item = &Limit> {
        self.intervals.iter().flat_map(|interval| &interval.ends).filter(|end| end.is_reached())
    }

    /// The range worth drawing, where a linear axis would otherwise be filled by a plateau.
    pub fn view(&self, problem: &Problem, quantity: &Quantity) -> Option<[f64; 2]> {
        let (first, last) = (self.samples.first()?, self.samples.last()?);
        let centre = quantity.searched(self.estimate);
        let goes_far = |k: usize| self.intervals.last().is_some_and(|widest| widest.ends[k].ending == Ending::Far);
        if quantity.log || self.has_grid || !(goes_far(0) || goes_far(1)) {
            return None;
        }
        let near = [(0, first), (1, last)].map(|(k, end)| if goes_far(k) { 0.0 } else { (end.value - centre).abs() });
        let reach = 5.0 * near[0].max(near[1]).max(centre.abs());
        let range = [first.value.max(centre - reach), last.value.min(centre + reach)];
        (reach > 0.0).then(|| range.map(|end| quantity.own(problem, end)))
    }
}

impl Interval {
    fn of(fit: &Fit, quantity: &Quantity, paths: &[Path], origin: &Sample, threshold: f64) -> Interval {
        let mut runs: Vec<[Edge; 2]> = vec![[(origin, Ending::Closed); 2]];
        for path in paths {
            let mut first = 0;
            for run in path.samples.split(|sample| sample.deviance > threshold) {
                if let (Some(lower), Some(upper)) = (run.first(), run.last()) {
                    let is_outermost = [first == 0, first + run.len() == path.samples.len()];
                    let ending = |k: usize| if is_outermost[k] { path.endings[k] } else { Ending::Closed };
                    runs.push([(lower, ending(0)), (upper, ending(1))]);
                }
                first += run.len() + 1;
            }
        }
        // An open end lies beyond every other.
        let place = |(sample, ending): Edge, k: usize| match ending {
            Ending::Closed => sample.value,
            _ => [f64::NEG_INFINITY, f64::INFINITY][k],
        };
        runs.sort_by_cached_key(|run| ordered(place(run[0], 0)));
        runs.dedup_by(|next, piece| {
            let overlaps = place(next[0], 0) <= place(piece[1], 1);
            if overlaps && place(next[1], 1) > place(piece[1], 1) {
                piece[1] = next[1];
            }
            overlaps
        });

        let own = |edge: Edge, k: usize| match place(edge, k) {
            value if value.is_finite() => quantity.own(&fit.problem, value),
            open => open,
        };
        let limit = |edge @ (sample, ending): Edge, k: usize| {
            let is_bound = |i: &usize| fit.problem.coordinates[*i].is_bound(sample.x[*i]);
            let others = (0..sample.x.len()).filter(|&i| Some(i) != quantity.coordinate()).filter(is_bound);
            // A bound that the estimate already rests on is the lesser news.
            let other = others.min_by_key(|&i| sample.x[i] == origin.x[i]);
            let limited_by = match ending {
                Ending::Bound => quantity.coordinate().or(other),
                Ending::Closed => other,
                _ => None,
            };
            Limit { value: own(edge, k), ending, limited_by, failed: 0, x: sample.x.clone() }
        };
        let ends = [limit(runs[0][0], 0), limit(runs[runs.len() - 1][1], 1)];
        Interval { threshold, ends, pieces: runs.iter().map(|run| [own(run[0], 0), own(run[1], 1)]).collect() }
    }
}
