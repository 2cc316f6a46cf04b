//! Minimising a cost inside a box. Nothing here knows of models or data.

mod dense;
mod direct;
mod nulls;
mod secant;
mod springs;
mod step;
mod trust;

pub use dense::{add_outer, dot};
pub use direct::{nelder_mead, particle_swarm};
pub use springs::{Gauge, Spring, Sprung};
pub use step::Stepper;
pub use trust::{Descent, Effort, Stop};

/// A point, and a quadratic model of the cost around it.
#[derive(Debug, Clone, Default)]
pub struct Local {
    pub x: Vec<f64>,
    pub cost: f64,
    pub gradient: Vec<f64>,
    /// Positive semi-definite, row after row.
    pub curvature: Vec<f64>,
    /// How far rounding and solver error may have moved `cost`.
    pub noise: f64,
    /// What solver error hides, so that no step follows it: curvature below this share of the diagonal, and a
    /// coordinate that moves the cost by less than this in a large step.
    pub flat: f64,
}

impl Local {
    pub fn new(x: Vec<f64>) -> Self {
        let n = x.len();
        Local { x, cost: f64::INFINITY, gradient: vec![0.0; n], curvature: vec![0.0; n * n], noise: 0.0, flat: 0.0 }
    }

    pub fn diagonal(&self, i: usize) -> f64 {
        self.curvature[i * self.x.len() + i]
    }

    pub fn is_finite(&self) -> bool {
        self.cost.is_finite() && (0..self.x.len()).all(|i| (self.gradient[i] + self.diagonal(i)).is_finite())
    }
}

/// A cost to minimise. It may overwrite coordinates that the search does not move with their best values.
pub trait Landscape {
    /// Fills in the model at `local.x`. False where the cost is undefined.
    fn expand(&mut self, local: &mut Local) -> bool;

    /// The cost alone; infinite where it is undefined.
    fn cost(&mut self, x: &mut [f64]) -> f64;

    /// Rounds off the cost's corners over a width, and says whether it has any.
    fn smooth(&mut self, width: f64) -> bool;
}

/// One side of the box, on the scale of the search.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Coordinate {
    pub lower: f64,
    pub upper: f64,
    /// It is a logarithm, so a step of 1 is a large one in any units.
    pub log: bool,
    /// The magnitude that the user expects, or infinity.
    pub typical: f64,
    /// The search may move it.
    pub moves: bool,
}

impl Coordinate {
    pub fn clamp(&self, x: f64) -> f64 {
        x.max(self.lower).min(self.upper)
    }

    pub fn is_bound(&self, x: f64) -> bool {
        x <= self.lower || x >= self.upper
    }

    /// What counts as a large step from `x`. It changes with the coordinate's units, so the search does not.
    ///
    /// The curvature stands in for `x` near zero, but never allows more than the user's magnitude: a
    /// parameter that has lost its influence would otherwise be thrown to infinity.
    #[inline]
    pub fn size(&self, x: f64, gradient: f64, curvature: f64) -> f64 {
        if self.log {
            return 1.0;
        }
        let informed =
            if curvature > 0.0 { curvature.sqrt().recip().max(gradient.abs() / curvature) } else { f64::INFINITY };
        let size = x.abs().max(informed.min(self.typical)).min(self.upper - self.lower);
        if size > 0.0 && size.is_finite() { size } else { x.abs().max(1.0) }
    }
}
