//! Evaluations of the likelihood that all the rows of a band share.

use std::sync::Mutex;

use rustc_hash::FxHashMap;

use crate::infer::likelihood::Likelihood;
use crate::numeric::{difference, ordered};
use crate::optimise::{Defined, Evaluation};
use crate::work::locked;

/// The most points, and the most numbers in all their matrices.
const MOST: [usize; 2] = [4096, 20_000_000];
/// Operations of an evaluation for each point that it is worth looking through to save it.
const EFFORT_A_POINT: f64 = 50.0;

/// A prediction takes one solve, and the likelihood one for each condition. So a search takes a point that an earlier
/// round has been to, wherever that serves about as well as the one that it wants.
///
/// The points are fixed during a round, and the memo only saves work, so no result depends on which thread or machine
/// came first.
pub struct SharedPoints {
    /// The estimate first.
    points: Vec<Vec<f64>>,
    memo: Mutex<FxHashMap<Vec<u64>, Evaluation>>,
    most: usize,
}

/// A point as a key.
pub fn bits(x: &[f64]) -> Vec<u64> {
    x.iter().map(|x| x.to_bits()).collect()
}

impl SharedPoints {
    /// `effort` is that of one evaluation.
    pub fn new(estimate: Evaluation, effort: f64) -> Self {
        let most = MOST[0].min(MOST[1] / estimate.curvature.shape().entries().max(1));
        let most = most.min((effort / EFFORT_A_POINT) as usize);
        let points = vec![estimate.x.clone()];
        let memo = Mutex::new(FxHashMap::from_iter([(bits(&estimate.x), estimate)]));
        SharedPoints { points, memo, most }
    }

    pub fn estimate(&self) -> &[f64] {
        &self.points[0]
    }

    pub fn extend(&mut self, points: impl IntoIterator<Item = Vec<f64>>) {
        self.points.extend(points.into_iter().take(self.most.saturating_sub(self.points.len())));
    }

    /// The value, gradient and information at any point.
    pub fn evaluate(&self, likelihood: &mut dyn Likelihood, x: &[f64]) -> Defined<Evaluation> {
        let bits = bits(x);
        if let Some(at) = locked(&self.memo).get(&bits) {
            return Ok(at.clone());
        }
        let (at, mut memo) = (likelihood.fisher_information(x)?, locked(&self.memo));
        if memo.len() <= self.most {
            memo.insert(bits, at.clone());
        }
        Ok(at)
    }

    /// The point nearest to the end `to` of a step, if it misses by less than a share of the step: both in standard
    /// errors and in `sizes`, which also see flat directions. Misses under `close` standard errors count alike, and
    /// the earliest of those is taken, so that few points are ever evaluated.
    pub fn near(&self, from: &Evaluation, to: &[f64], sizes: &[f64], share: f64, close: f64) -> Option<&[f64]> {
        let missed = |x: &[f64], i: usize| ((x[i] - to[i]) / sizes[i]).powi(2);
        let in_sizes = |x: &[f64]| (0..x.len()).map(|i| missed(x, i)).sum::<f64>();
        let in_errors = |x: &[f64]| from.curvature.quadratic(&difference(x, to));
        let allowed = [in_sizes(&from.x), in_errors(&from.x)].map(|step| share * share * step);
        // Most points already miss in the coordinate that moves furthest.
        let first = (0..to.len()).max_by_key(|&i| ordered(missed(&from.x, i)))?;
        let nearby = self.points.iter().map(Vec::as_slice);
        let nearby = nearby.filter(|x| missed(x, first) < allowed[0] && in_sizes(x) < allowed[0]);
        let misses = nearby.map(|x| (in_errors(x), x)).filter(|miss| miss.0 < allowed[1]);
        misses.map(|(miss, x)| (miss.max(close * close), x)).min_by(|a, b| a.0.total_cmp(&b.0)).map(|miss| miss.1)
    }
}
