//! One closed curve of an outline.

use nalgebra::Vector2;
use serde::{Deserialize, Serialize};

use crate::numeric::min_max;

#[derive(Serialize, Deserialize)]
pub struct Contour {
    /// The threshold bounds it all round.
    pub closed: bool,
    pub is_hole: bool,
    /// With the region on their left; the last is the first again.
    pub points: Vec<[f64; 2]>,
}

impl Contour {
    /// How often it goes round a point, anticlockwise.
    pub(super) fn winding_number(&self, [x, y]: [f64; 2]) -> i32 {
        let crossing = |&[[x0, y0], [x1, y1]]: &[[f64; 2]; 2]| {
            let passes_on_the_right = (y0 <= y) != (y1 <= y) && x0 + (y - y0) / (y1 - y0) * (x1 - x0) > x;
            i32::from(passes_on_the_right) * if y1 > y0 { 1 } else { -1 }
        };
        self.points.array_windows().map(crossing).sum()
    }

    /// Its edges, with each direction in its own unit.
    pub(super) fn edges(&self, units: Vector2<f64>) -> impl Iterator<Item = Edge> {
        self.points.array_windows().map(move |ends: &[[f64; 2]; 2]| {
            let [from, to] = ends.map(|end| Vector2::from(end).component_div(&units));
            Edge { from, step: to - from }
        })
    }
}

pub struct Edge {
    pub from: Vector2<f64>,
    pub step: Vector2<f64>,
}

impl Edge {
    pub fn distance(&self, point: Vector2<f64>) -> f64 {
        let offset = point - self.from;
        let share = offset.dot(&self.step) / self.step.norm_squared().max(f64::MIN_POSITIVE);
        (offset - self.step * share.clamp(0.0, 1.0)).norm()
    }
}

/// The least and the greatest of the points in one direction.
pub fn extent(points: &[[f64; 2]], k: usize) -> [f64; 2] {
    min_max(points.iter().map(|point| point[k]))
}
