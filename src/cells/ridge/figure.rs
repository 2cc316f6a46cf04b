//! The field of slopes, with the ridge and the curve across it.

use crate::cells::plane::Plane;
use crate::infer::ridge::Ridge;
use crate::plot::{Figure, Mark, NEUTRAL, Panel};

/// The slopes are those at `points`, and the curves pass through `through`, both on the scales of the search.
pub fn figure(plane: &Plane, points: &[[f64; 2]], through: [f64; 2], ridge: &Ridge) -> Figure {
    let [across, up] = plane.quantities.each_ref().map(|q| if q.log { std::f64::consts::LN_10 } else { 1.0 });
    let strokes = plane.own_points(points).into_iter().zip(&ridge.slopes);
    let strokes = strokes.map(|([x, y], &slope)| [x, y, slope * across / up]).collect();
    let [x, y] = plane.axes();
    let panel = Panel::new(x, y).with(NEUTRAL, "", Mark::Slopes(strokes));
    let panel = panel.with(0, "ridge", Mark::Line(plane.own_points(&ridge.curve)));
    let panel = panel.with(1, "transversal", Mark::Line(plane.own_points(&ridge.transversal)));
    Figure::new("Slope field", vec![panel.with(NEUTRAL, "", Mark::Points(vec![plane.own(through)]))]).named("slopes")
}
