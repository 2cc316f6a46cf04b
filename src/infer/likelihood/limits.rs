//! Limits of detection, and the ends of follow-up, for simulated data.

use itertools::Itertools;
use rand::Rng;

use super::problem::Problem;
use crate::numeric::ordered;
use crate::table::Censoring;
use crate::work::Random;

/// The limits at which one side of a column is censored.
pub struct Limits {
    side: Censoring,
    /// The values from the other side to this one, each with whether it is such a limit. Empty if none is.
    values: Vec<(f64, bool)>,
}

impl Limits {
    pub fn of(problem: &Problem, observation: usize, side: Censoring) -> Limits {
        let observed = &problem.observed[observation];
        let (rows, mut limits) = (&problem.rows[observation], Limits { side, values: Vec::new() });
        if observed.censoring.is_some() && rows.iter().any(|&row| observed.censoring_at(row) == side) {
            let values = rows.iter().map(|&row| (observed.columns[0][row], observed.censoring_at(row) == side));
            limits.values = values.sorted_by_cached_key(|&(value, is_limit)| (limits.order(value), is_limit)).collect();
        }
        limits
    }

    fn order(&self, value: f64) -> i64 {
        ordered(if self.side == Censoring::Above { value } else { -value })
    }

    /// A row's own limit, or else one from the Kaplan-Meier estimate of those beyond its value; `NaN` for none. That is
    /// the first limit met by jumping outwards to rows at random (Efron 1967).
    pub fn draw(&self, (value, mark): (f64, Censoring), random: &mut Random) -> f64 {
        if mark == self.side {
            return value;
        }
        let mut next =
            self.values.partition_point(|&(own, is_limit)| (self.order(own), is_limit) <= (self.order(value), false));
        while next < self.values.len() {
            let at = random.random_range(next..self.values.len());
            if let (limit, true) = self.values[at] {
                return limit;
            }
            next = at + 1;
        }
        f64::NAN
    }
}
