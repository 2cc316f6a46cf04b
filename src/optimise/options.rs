//! What is asked of the trust region, and why it stops.

use super::objective::Accuracy;
use crate::work::options;

options! {
    /// Lengths are in sizes: a step of 1 doubles a parameter, or multiplies it by `e` on a log scale.
    TrustRegionOptions {
        /// It stops when the cost can fall by less than this. The default is a millionth of a standard error.
        tolerance: f64 = 2e-13,
        /// The most steps.
        iterations: u64 = 3000,
        /// Of the evaluations.
        accuracy: Accuracy = Accuracy::Full,
        /// The width over which corners of the cost are first rounded off.
        smoothing: f64 = 0.1,
        /// The first radius.
        radius: f64 = 1.0,
        /// Longer steps throw parameters onto plateaus from which there is no way back.
        widest: f64 = 8.0,
        /// Under this radius the model has failed, and a gain that it still promises means a corner or a fold.
        failing: f64 = 1e-3,
        /// From there on, it looks for a cusp each time that the radius has shrunk by this factor.
        between_probes: f64 = 0.03,
        /// A step is taken if the ratio `ρ` of its true gain to the promised one is above this.
        acceptable: f64 = 1e-4,
        /// The radius shrinks for a `ρ` under the first, doubles above the second, and triples above the third.
        ratios: [f64; 3] = [0.25, 0.75, 0.95],
        /// Steps that promise less than this are near enough to a minimum for their secants to describe it.
        secant_gain: f64 = 0.5,
        /// The share of the way to a bound that one step may go, since parameters often lose their influence there.
        to_bound: f64 = 0.9,
        /// A point leads to a known minimum if it is this close, in squared standard errors and in sizes.
        joined: [f64; 2] = [0.1, 0.2],
        /// It gives up once the steps that are left, at the pace of the latest, would not bring the cost under this.
        goal: f64 = f64::INFINITY,
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Stop {
    Converged,
    /// The gradient promises a gain that no step delivers, as at a corner of the cost.
    Stalled,
    OutOfSteps,
    /// It was about to step onto the known minimum.
    Joined,
    /// It would not have reached its goal.
    GaveUp,
    /// The cost has no minimum this way.
    Unbounded,
}
