//! What the information misses where residuals are large, learnt from how the gradient changed.

use super::Local;
use super::dense::{add_outer, dot, quadratic};

const REMEMBERED: usize = 6;

/// BFGS updates from the last few steps, applied afresh to each point's information (after Al-Baali and
/// Fletcher 1985). The result stays positive semi-definite, and flat directions stay flat.
#[derive(Debug, Clone, Default)]
pub struct Secants {
    /// Each step followed by its change in gradient, the oldest first.
    pairs: Vec<f64>,
    scratch: Vec<f64>,
    pub corrected: Vec<f64>,
}

impl Secants {
    pub fn forget(&mut self) {
        self.pairs.clear();
    }

    pub fn is_empty(&self) -> bool {
        self.pairs.is_empty()
    }

    /// `moves` says which coordinates the search moves; the gradient in the others means nothing to it.
    pub fn learn(&mut self, from: &Local, to: &Local, moves: impl Fn(usize) -> bool) {
        let n = from.x.len();
        if self.pairs.len() >= 2 * n * REMEMBERED.min(n + 1) {
            self.pairs.drain(..2 * n);
        }
        for (old, new) in [(&from.x, &to.x), (&from.gradient, &to.gradient)] {
            self.pairs.extend((0..n).map(|i| if moves(i) { new[i] - old[i] } else { 0.0 }));
        }
    }

    pub fn correct(&mut self, local: &Local) {
        let n = local.x.len();
        self.corrected.clone_from(&local.curvature);
        for pair in self.pairs.chunks_exact(2 * n) {
            let (step, change) = pair.split_at(n);
            let (seen, expected) = (dot(step, change), quadratic(&self.corrected, step));
            if expected.is_nan() || expected <= 0.0 {
                continue;
            }
            self.scratch.clear();
            self.scratch.extend(self.corrected.chunks_exact(n).map(|row| dot(row, step)));
            add_outer(&mut self.corrected, -1.0 / expected, &self.scratch);
            // Powell's damping, for steps along which the cost hardly curves upwards.
            let trust = if seen < 0.1 * expected { 0.9 * expected / (expected - seen) } else { 1.0 };
            self.scratch.iter_mut().zip(change).for_each(|(old, new)| *old = trust * new + (1.0 - trust) * *old);
            add_outer(&mut self.corrected, 1.0 / (trust * seen + (1.0 - trust) * expected), &self.scratch);
        }
    }
}
