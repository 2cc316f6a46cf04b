//! Constraints on functions of the coordinates, as springs added to the cost.
//!
//! Wherever a spring comes to rest, the point is an exact constrained optimum for the value that its function has
//! there, and the spring's pull is the slope of the constrained cost. Moving the anchor by that pull brings the
//! value to any target: the method of multipliers (Hestenes 1969).

use super::dense::add_outer;
use super::{Landscape, Local};

/// A function of the coordinates.
pub trait Gauge {
    /// Its value, and its gradient if there is a place for one. Not finite where it is undefined.
    fn read(&mut self, x: &[f64], gradient: Option<&mut [f64]>) -> f64;
}

pub struct Spring<'a> {
    pub gauge: Box<dyn Gauge + 'a>,
    pub anchor: f64,
    pub stiffness: f64,
    /// Of the gauge, where it was last expanded.
    pub gradient: Vec<f64>,
}

impl Spring<'_> {
    pub fn energy(&self, value: f64) -> f64 {
        0.5 * self.stiffness * (value - self.anchor).powi(2)
    }

    /// The slope of the constrained cost, if the spring is at rest at this value.
    pub fn pull(&self, value: f64) -> f64 {
        self.stiffness * (self.anchor - value)
    }
}

/// A cost with springs attached.
pub struct Sprung<'a, 'b> {
    pub cost: &'a mut dyn Landscape,
    pub springs: &'a mut [Spring<'b>],
}

impl Landscape for Sprung<'_, '_> {
    fn expand(&mut self, local: &mut Local) -> bool {
        if !self.cost.expand(local) {
            return false;
        }
        for spring in self.springs.iter_mut() {
            let value = spring.gauge.read(&local.x, Some(&mut spring.gradient));
            let pull = spring.pull(value);
            local.cost += spring.energy(value);
            local.noise += (pull * value).abs() * f64::EPSILON;
            local.gradient.iter_mut().zip(&spring.gradient).for_each(|(sum, slope)| *sum -= pull * slope);
            add_outer(&mut local.curvature, spring.stiffness, &spring.gradient);
        }
        local.is_finite()
    }

    fn cost(&mut self, x: &mut [f64]) -> f64 {
        let mut cost = self.cost.cost(x);
        for spring in self.springs.iter_mut() {
            let value = spring.gauge.read(x, None);
            cost += spring.energy(value);
        }
        if cost.is_finite() { cost } else { f64::INFINITY }
    }

    fn smooth(&mut self, width: f64) -> bool {
        self.cost.smooth(width)
    }
}
