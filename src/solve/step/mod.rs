//! Integrators for states together with their sensitivities, between two breaks.
//!
//! A solution `y` has a row of `width` lanes for each state: its value, then its sensitivities.

mod automatic;
mod explicit;
mod implicit;
mod scales;
mod sparse;

pub use automatic::Automatic;
pub use scales::Scales;
pub use sparse::Sparsity;

/// A smooth system of differential equations.
pub trait System {
    /// Writes the rates, one for each state, given a solution of width 1.
    fn rates(&mut self, t: f64, y: &[f64], rates: &mut [f64]);

    /// Fills `forcing`, which is laid out like `y`, with the rates and their partial derivatives by the
    /// parameters, and `jacobian` with the entries of the system's [`Sparsity`].
    fn linearise(&mut self, t: f64, y: &[f64], width: usize, forcing: &mut [f64], jacobian: &mut [f64]);
}

/// No step could be taken, however short.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Stuck;

pub trait Stepper<S: ?Sized> {
    /// Starts afresh after a break, towards `limit`.
    fn restart(&mut self, system: &mut S, scales: &mut Scales, t: f64, y: &[f64], limit: f64);

    /// Takes a step that ends at `limit` or before, and returns where. The solution is next wanted at `wanted`.
    fn step(&mut self, system: &mut S, scales: &mut Scales, limit: f64, wanted: f64) -> Result<f64, Stuck>;

    /// The solution at a time within the last step.
    fn interpolate(&mut self, t: f64, y: &mut [f64]);

    /// A rough count of the operations in one step.
    fn cost(&self) -> usize;
}

/// After this many rejections in a row a step has shrunk by some forty orders of magnitude.
const MOST_REJECTIONS: usize = 60;

/// `sum += factor * term`.
#[inline(always)]
pub fn add_scaled(sum: &mut [f64], factor: f64, term: &[f64]) {
    sum.iter_mut().zip(term).for_each(|(sum, term)| *sum += factor * term);
}
