//! How far apart two starts must lie for each to have an optimum of its own.

use itertools::Itertools;

use super::information::Information;
use crate::numeric::ordered;
use crate::optimise::Coordinate;

/// The width of a 95% Wald interval, in standard errors. No two points of a regular region are further apart.
const WIDTH: f64 = 4.0;

impl Information {
    /// Whether some coordinate that moves differs by half a large step, or by more than its Wald interval is wide. That does
    /// not depend on the origin, so it also tells a peak in the year 2000 from one in 2015.
    pub fn are_apart(&self, coordinates: &[Coordinate], a: &[f64], b: &[f64]) -> bool {
        let least = |i: usize| (0.5 * coordinates[i].magnitude(a[i])).min(WIDTH * self.reach_of(i));
        (0..a.len()).any(|i| coordinates[i].moves && (a[i] - b[i]).abs() > least(i))
    }

    /// The `points` that lie apart from `end` and from all that come before them, by ascending `score` of their indices.
    pub fn lowest_apart<'x>(
        &self,
        coordinates: &[Coordinate],
        end: &[f64],
        points: impl Iterator<Item = &'x [f64]>,
        mut score: impl FnMut(usize) -> Option<f64>,
        most: usize,
    ) -> Vec<&'x [f64]> {
        let elsewhere = points.enumerate().filter(|(_, x)| self.are_apart(coordinates, end, x));
        let scored = elsewhere.filter_map(|(k, x)| Some((score(k).filter(|score| score.is_finite())?, x)));
        let mut taken = Vec::<&[f64]>::new();
        for (_, x) in scored.sorted_by_cached_key(|each| ordered(each.0)) {
            if taken.len() < most && taken.iter().all(|other| self.are_apart(coordinates, other, x)) {
                taken.push(x);
            }
        }
        taken
    }
}
