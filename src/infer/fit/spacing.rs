//! How far apart two starts must lie for each to have an optimum of its own.

use itertools::Itertools;

use super::information::Information;
use crate::numeric::ordered;
use crate::optimise::Coordinate;

/// The width of a 95% Wald interval, in standard errors. No two points of a regular region are further apart.
const WIDTH: f64 = 4.0;

/// Points are apart if some coordinate differs by half a large step, or by more than its Wald interval is wide. That does
/// not depend on the origin, so it also tells a peak in the year 2000 from one in 2015.
#[derive(Clone, Copy)]
pub struct Spacing<'a> {
    information: &'a Information,
}

impl<'a> Spacing<'a> {
    /// `information` is that at the estimate.
    pub fn new(information: &'a Information) -> Self {
        Spacing { information }
    }

    /// Only the coordinates that move count.
    pub fn are_apart(&self, coordinates: &[Coordinate], a: &[f64], b: &[f64]) -> bool {
        let least = |i: usize| (0.5 * coordinates[i].magnitude(a[i])).min(WIDTH * self.information.reach_of(i));
        (0..a.len()).any(|i| coordinates[i].moves && (a[i] - b[i]).abs() > least(i))
    }

    /// Of some points, each with a score, the lowest first. Those that are not apart from an earlier one are left out.
    pub fn lowest_apart<'x>(
        self,
        coordinates: &[Coordinate],
        scored: impl Iterator<Item = (f64, &'x [f64])>,
    ) -> impl Iterator<Item = &'x [f64]> {
        let ascending = scored.filter(|each| each.0.is_finite()).sorted_by_cached_key(|each| ordered(each.0));
        let mut taken = Vec::<&[f64]>::new();
        ascending.map(|each| each.1).filter(move |&x| {
            let is_new = taken.iter().all(|other| self.are_apart(coordinates, other, x));
            taken.extend(is_new.then_some(x));
            is_new
        })
    }
}
