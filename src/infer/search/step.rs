//! The best step for a quadratic model, inside a ball and a box.

use super::dense::{Cholesky, dot, quadratic};
use super::nulls::Nulls;
use super::{Coordinate, Local};

/// A direction whose curvature is below this share of the diagonal is flat, and no step follows it.
const FLAT: f64 = 2e-14;
/// Bounds met in one step; each costs a factorisation.
const MOST_BOUNDS: usize = 12;

/// Scratch memory for steps. Inside, each coordinate is measured in its own `size`.
#[derive(Debug, Clone, Default)]
pub struct Stepper {
    pub size: Vec<f64>,
    /// The latest step, on the scale of the search.
    pub step: Vec<f64>,
    /// The coordinates that may move.
    open: Vec<usize>,
    matrix: Vec<f64>,
    gradient: Vec<f64>,
    solution: Vec<f64>,
    scratch: Vec<f64>,
    factor: Cholesky,
    nulls: Nulls,
    flat: f64,
    /// As [`Local::flat`].
    hidden: f64,
}

/// What the model expects of a step.
#[derive(Debug, Clone, Copy)]
pub struct Proposal {
    pub gain: f64,
    /// In sizes.
    pub length: f64,
}

impl Stepper {
    /// Measures sizes and flatness at a point, which hold until the next call.
    pub fn measure(&mut self, local: &Local, coordinates: &[Coordinate]) {
        let size = |(i, c): (usize, &Coordinate)| c.size(local.x[i], local.gradient[i], local.diagonal(i));
        self.hidden = local.flat;
        self.size.clear();
        self.size.extend(coordinates.iter().enumerate().map(size));
    }

    /// Sets up the model, and returns the gain of its own minimum, however far that is.
    pub fn prepare(&mut self, x: &[f64], gradient: &[f64], curvature: &[f64], coordinates: &[Coordinate]) -> f64 {
        let n = x.len();
        self.open.clear();
        self.open.extend((0..n).filter(|&i| {
            let c = &coordinates[i];
            let pinned = (x[i] <= c.lower && gradient[i] > 0.0) || (x[i] >= c.upper && gradient[i] < 0.0);
            let (slope, bend) = (gradient[i].abs() * self.size[i], curvature[i * n + i] * self.size[i] * self.size[i]);
            c.moves && !pinned && bend > 1e-280 && slope + bend > self.hidden
        }));
        self.gather(curvature, |i| gradient[i]);
        self.flat = FLAT.max(self.hidden);
        while !self.damp(0.0) {
            self.flat *= 100.0;
            if self.flat > 1.0 {
                self.open.clear();
                self.gather(curvature, |i| gradient[i]);
            }
        }
        // What is left of the gradient along flat directions is rounding, which would send the step astray.
        let m = self.open.len();
        self.nulls.find(&self.factor, &self.matrix, &self.gradient);
        self.solve();
        for a in 0..m {
            self.gradient[a] += self.flat * self.matrix[a * m + a] * self.solution[a];
        }
        self.solve();
        -0.5 * dot(&self.gradient, &self.solution)
    }

    fn gather(&mut self, curvature: &[f64], gradient: impl Fn(usize) -> f64) {
        let (n, size) = (self.size.len(), &self.size);
        self.nulls.forget();
        self.matrix.clear();
        self.gradient.clear();
        for &i in &self.open {
            self.gradient.push(gradient(i) * size[i]);
            self.matrix.extend(self.open.iter().map(|&j| curvature[i * n + j] * size[i] * size[j]));
        }
    }

    fn damp(&mut self, damping: f64) -> bool {
        let (m, matrix, flat) = (self.open.len(), &self.matrix, self.flat);
        self.factor.factor(m, |a, b| matrix[a * m + b] + if a == b { flat * matrix[a * m + a] + damping } else { 0.0 })
    }

    fn solve(&mut self) {
        self.solution.clear();
        self.solution.extend(self.gradient.iter().map(|g| -g));
        self.factor.solve(&mut self.solution);
        self.nulls.remove_from(&mut self.solution);
    }

    /// Finds the damping that fits the step into the ball (Moré and Sorensen 1983).
    fn fit_radius(&mut self, radius: f64) -> f64 {
        let most = dot(&self.gradient, &self.gradient).sqrt() / radius;
        let mut damping = 0.0;
        for _ in 0..40 {
            let length = dot(&self.solution, &self.solution).sqrt();
            if length <= 1.1 * radius {
                break;
            }
            self.scratch.clear();
            self.scratch.extend(self.solution.iter().map(|s| s / length));
            self.factor.forward(&mut self.scratch);
            let next = damping + (length - radius) / radius / dot(&self.scratch, &self.scratch);
            damping = if next > damping { next.min(most) } else { (1e3 * damping).max(1e-30 * most).min(most) };
            if !self.damp(damping) {
                self.solution.fill(0.0);
                break;
            }
            self.solve();
        }
        damping
    }

    /// The step for the prepared model, which this uses up. `room(i)` is how far a coordinate may go down and up.
    pub fn propose(
        &mut self,
        gradient: &[f64],
        curvature: &[f64],
        radius: f64,
        room: impl Fn(usize) -> [f64; 2],
    ) -> Proposal {
        let n = gradient.len();
        let damping = self.fit_radius(radius);
        let mut step = std::mem::take(&mut self.step);
        step.clear();
        step.resize(n, 0.0);
        for _ in 0..MOST_BOUNDS {
            // Go as far as the first bound, leave that coordinate there, and solve again for the others.
            let mut first = (1.0, None);
            for (a, &i) in self.open.iter().enumerate() {
                let change = self.solution[a] * self.size[i];
                let limit = room(i)[usize::from(change > 0.0)];
                let share = (limit - step[i]) / change;
                if change != 0.0 && share < first.0 {
                    first = (share.max(0.0), Some((a, limit)));
                }
            }
            for (a, &i) in self.open.iter().enumerate() {
                step[i] += first.0 * self.solution[a] * self.size[i];
            }
            let Some((a, limit)) = first.1 else { break };
            step[self.open.remove(a)] = limit;
            self.gather(curvature, |i| gradient[i] + dot(&curvature[i * n..], &step));
            for (a, &i) in self.open.iter().enumerate() {
                self.gradient[a] += damping * step[i] / self.size[i];
            }
            if !self.damp(damping) {
                break;
            }
            self.solve();
        }
        let length = step.iter().zip(&self.size).map(|(s, size)| (s / size).powi(2)).sum::<f64>().sqrt();
        let gain = -dot(gradient, &step) - 0.5 * quadratic(curvature, &step);
        self.step = step;
        Proposal { gain, length }
    }
}
