//! The box in which a search moves.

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
    /// The whole line, with nothing known of its magnitude.
    pub const OPEN: Self =
        Self { lower: f64::NEG_INFINITY, upper: f64::INFINITY, log: false, typical: f64::INFINITY, moves: true };

    /// The derivative of a parameter by its coordinate, where the parameter has this value.
    pub fn stretch(&self, value: f64) -> f64 {
        if self.log { value } else { 1.0 }
    }

    /// The derivative of a coordinate by the logarithm of its parameter, where that has this value.
    pub fn per_logarithm(&self, value: f64) -> f64 {
        if self.log { 1.0 } else { value }
    }

    /// Where the parameter has this value, or the nearest bound.
    pub fn at(&self, value: f64) -> f64 {
        self.clamp(if self.log { value.ln() } else { value })
    }

    pub fn clamp(&self, x: f64) -> f64 {
        x.max(self.lower).min(self.upper)
    }

    pub fn is_bound(&self, x: f64) -> bool {
        x <= self.lower || x >= self.upper
    }

    /// What counts as a large step from `x`, where nothing is known of the cost.
    pub fn magnitude(&self, x: f64) -> f64 {
        self.size(x, 0.0, 0.0)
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
