//! Secant corrections to a Gauss-Newton matrix.

use super::bounds::Coordinate;
use super::objective::Evaluation;
use crate::numeric::{Arrow, dot};

/// Older steps describe the curvature somewhere else.
const MEMORY: usize = 6;
/// Damping, after Powell (1978), keeps at least this share of the curvature along a step.
const LEAST_SHARE: f64 = 0.1;

/// What the objective's own curvature misses where residuals are large, learnt from how the gradient changed.
///
/// For each of the last steps `s` and changes of gradient `y`, the [`bfgs_update`] is applied afresh to the latest
/// curvature (after Al-Baali and Fletcher 1985).
#[derive(Debug, Clone, Default)]
pub struct Bfgs {
    /// Each `s` followed by its `y`, the oldest first.
    pairs: Vec<f64>,
    scratch: Vec<f64>,
    pub corrected: Arrow,
    /// The corrected curvature foretold the last step better than the plain one did.
    pub is_better: bool,
}

impl Bfgs {
    pub fn forget(&mut self) {
        self.pairs.clear();
        self.is_better = false;
    }

    pub fn is_empty(&self) -> bool {
        self.pairs.is_empty()
    }

    pub fn learn(&mut self, from: &Evaluation, to: &Evaluation, coordinates: &[Coordinate]) {
        let n = from.x.len();
        if self.pairs.len() >= 2 * n * MEMORY.min(n + 1) {
            self.pairs.drain(..2 * n);
        }
        for (old, new) in [(&from.x, &to.x), (&from.gradient, &to.gradient)] {
            self.pairs.extend(secant(old, new, coordinates));
        }
    }

    pub fn correct(&mut self, curvature: &Arrow) {
        self.corrected.clone_from(curvature);
        for pair in self.pairs.chunks_exact(2 * curvature.size()) {
            let (s, y) = pair.split_at(curvature.size());
            bfgs_update(&mut self.corrected, s, y, &mut self.scratch);
        }
    }
}

/// The change of a position or a gradient. That in a coordinate which does not move means nothing to the search.
pub fn secant(from: &[f64], to: &[f64], coordinates: &[Coordinate]) -> impl Iterator<Item = f64> {
    coordinates.iter().enumerate().map(|(i, c)| if c.moves { to[i] - from[i] } else { 0.0 })
}

/// The BFGS update `H + y y' / y's - H s s'H / s'H s`, with `y` damped towards `H s` where `y's` is small (Powell 1978).
/// `H` stays positive semi-definite.
pub fn bfgs_update(h: &mut Arrow, s: &[f64], y: &[f64], scratch: &mut Vec<f64>) {
    h.multiply(s, scratch);
    let (seen, expected) = (dot(s, y), dot(s, scratch));
    if expected > 0.0 {
        h.add_outer(-1.0 / expected, scratch);
        let is_slight = seen < LEAST_SHARE * expected;
        let trust = if is_slight { (1.0 - LEAST_SHARE) * expected / (expected - seen) } else { 1.0 };
        scratch.iter_mut().zip(y).for_each(|(old, new)| *old = trust * new + (1.0 - trust) * *old);
        h.add_outer(1.0 / (trust * seen + (1.0 - trust) * expected), scratch);
    }
}
