//! Which of several optima that fit equally well is the answer.

use std::f64::consts::{PI, TAU};

use itertools::Itertools;

use crate::infer::likelihood::{Expense, Layout, Problem, Role};
use crate::work::Cancel;

/// Curves whose roughness differs by a smaller share than this are the same between the rows.
const SAME_CURVE: f64 = 0.05;
/// Points of a fine curve for each row, and the most. The ratio is no whole number, or it would have aliases of its own.
const FINE: (f64, usize) = (7.3, 20_000);

/// One of the optima, on the scale of the search.
pub struct Tie<'a> {
    pub x: &'a [f64],
    /// The user's start leads to it.
    pub is_first: bool,
    /// As [`Problem::roughness`]; 0 if that is not known.
    pub roughness: f64,
}

/// The index of the answer. The choice depends on the data only through the optima, so groups that are fitted apart
/// keep their terms in one order. Optima are `isolated` unless they lie on a ridge or a plateau.
pub fn preferred(problem: &Problem, ties: &[Tie], isolated: bool) -> usize {
    let (start, shapes) = (&problem.start, problem.shapes());
    let given = Vec::from_iter(shapes.iter().copied().filter(|&i| !start[i].is_nan()));
    let has_start = given.len() == shapes.len() && problem.of_means().any(|i| !start[i].is_nan());

    let mut left = Vec::from_iter(0..ties.len());
    let mut keep_least = |tolerance: f64, key: &dyn Fn(&Tie) -> f64| {
        if left.len() > 1 {
            let keys = Vec::from_iter(left.iter().map(|&k| key(&ties[k])));
            let (least, mut keys) = (keys.iter().copied().fold(f64::INFINITY, f64::min), keys.into_iter());
            left.retain(|_| keys.next().is_some_and(|key| key <= least + tolerance || least.is_infinite()));
        }
    };
    // A long step can exchange two terms of one kind, which the start values had put in order.
    keep_least(0.0, &|tie| {
        let is_exchanged = |i: usize, j: usize| start[i] < start[j] && tie.x[i] > tie.x[j] && problem.are_alike(i, j);
        let pairs = given.iter().filter(|_| isolated).flat_map(|&i| given.iter().map(move |&j| (i, j)));
        pairs.filter(|&(i, j)| is_exchanged(i, j)).count() as f64
    });
    keep_least(0.0, &|tie| f64::from(!(tie.is_first && has_start)));
    keep_least(0.01, &|tie| problem.distance_from_start(tie.x, given.iter().copied()).ln_1p());
    keep_least(SAME_CURVE, &|tie| tie.roughness);
    if isolated {
        let negatives = |tie: &Tie, among: &mut dyn Iterator<Item = usize>| {
            among.filter(|&i| problem.has_odd_sign(i, tie.x[i])).count() as f64
        };
        keep_least(0.0, &|tie| negatives(tie, &mut shapes.iter().copied()));
        keep_least(0.0, &|tie| negatives(tie, &mut problem.of_means().filter(|&i| problem.is_linear(i))));
        // By custom the first place is the earliest, and the first rate the fastest.
        for &i in &shapes {
            let tolerance =
                if problem.is_place(i) { 1e-5 } else { 1e-2 } * problem.coordinates[i].magnitude(ties[0].x[i]);
            keep_least(tolerance, &|tie| if problem.is_place(i) { tie.x[i] } else { -tie.x[i] });
        }
    }
    keep_least(0.0, &|tie| problem.distance_from_start(tie.x, (0..start.len()).filter(|&i| !problem.is_scale(i))));
    left[0]
}

/// A change of parameters that often leaves the curve as it is, once the linear ones are solved for again.
#[derive(Clone, Copy)]
pub enum Mirror {
    Exchange(usize, usize),
    Negate(usize),
    /// Of a phase.
    HalfTurn(usize),
}

impl Mirror {
    /// In an order that sorts any number of terms.
    pub fn all(problem: &Problem) -> Vec<Mirror> {
        let shapes = problem.shapes();
        let pairs = shapes.iter().copied().tuple_combinations();
        let signs = shapes.iter().filter(|&&i| !problem.coordinates[i].log && problem.coordinates[i].lower < 0.0);
        (signs.map(|&i| Mirror::Negate(i)))
            .chain(pairs.filter(|&(i, j)| problem.are_alike(i, j)).map(|(i, j)| Mirror::Exchange(i, j)))
            .chain((0..problem.free.len()).filter(|&i| problem.is_phase(i)).map(Mirror::HalfTurn))
            .collect()
    }

    /// The image of `x`, if that might be preferred to it.
    pub fn of(self, problem: &Problem, x: &[f64]) -> Option<Vec<f64>> {
        let (start, all, mut image) = (&problem.start, || 0..x.len(), x.to_vec());
        let is_odd = |i: usize| problem.has_odd_sign(i, x[i]);
        match self {
            Mirror::Exchange(i, j) if (start[i] - start[j]) * (x[i] - x[j]) > 0.0 => return None,
            Mirror::Exchange(i, j) => image.swap(i, j),
            Mirror::Negate(i) if is_odd(i) => {
                all().filter(|&j| j == i || problem.is_phase(j)).for_each(|j| image[j] = -x[j])
            }
            Mirror::HalfTurn(i) if all().any(|j| problem.is_linear(j) && is_odd(j)) => image[i] -= PI.copysign(x[i]),
            _ => return None,
        }
        Some(image)
    }
}

/// Whether two optima that fit equally well differ between the rows.
pub fn are_aliases(first: &Tie, second: &Tie) -> bool {
    (first.roughness - second.roughness).abs() > SAME_CURVE
}

impl Problem {
    /// The nonlinear parameters of the mean, without phases; first those that have a role.
    fn shapes(&self) -> Vec<usize> {
        let is_shape = |&i: &usize| !self.is_linear(i) && !self.is_phase(i);
        self.of_means().filter(is_shape).sorted_by_cached_key(|&i| self.role(i).is_none()).collect()
    }

    fn is_place(&self, i: usize) -> bool {
        matches!(self.role(i), Some(Role::Location | Role::Step))
    }

    /// Negative, unless its start is.
    fn has_odd_sign(&self, i: usize, x: f64) -> bool {
        !self.coordinates[i].log && (x < 0.0) != (self.start[i] < 0.0) && !self.is_place(i)
    }

    /// Whether two parameters have the same role, scale and dimension.
    fn are_alike(&self, i: usize, j: usize) -> bool {
        self.coordinates[i].log == self.coordinates[j].log
            && self.role(i) == self.role(j)
            && self.have_one_dimension(i, j)
    }

    /// The logarithm of how far the first curve goes up and down in all, between the rows too. It is 0 for a model
    /// that cannot oscillate.
    pub(super) fn roughness(&self, x: &[f64], cancel: &Cancel) -> f64 {
        let may_oscillate =
            self.expense() == Expense::Ode || (0..x.len()).any(|i| self.role(i) == Some(Role::Frequency));
        let variation = || {
            let observation = self.rows.iter().position(|rows| may_oscillate && !rows.is_empty())?;
            let layout = Layout::of(self, observation);
            let rows = layout.conditions.iter().max_by_key(|rows| rows.len()).filter(|_| layout.x.is_some())?;
            let fine = layout.fine(&self.study, rows, FINE.1.min((FINE.0 * rows.len() as f64) as usize)).ok()?;
            let curve = self.centres(&self.values(x), &[(observation, 0, &fine)], cancel).ok()?.pop()?;
            Some(curve.windows(2).map(|pair| (pair[1] - pair[0]).abs()).sum::<f64>().ln())
        };
        variation().filter(|variation| variation.is_finite()).unwrap_or(0.0)
    }

    /// With each phase in the turn around its start value, or else around zero.
    pub(super) fn unwound(&self, x: &[f64]) -> Vec<f64> {
        let unwound = |(i, &x): (usize, &f64)| {
            let centre = if self.start[i].is_nan() { 0.0 } else { self.start[i] };
            let to = x - TAU * ((x - centre) / TAU).round();
            if self.is_phase(i) && self.coordinates[i].clamp(to) == to { to } else { x }
        };
        x.iter().enumerate().map(unwound).collect()
    }
}
