//! Ways off a saddle. The gradient never leaves a start of zeros, or one at which two terms are alike.

use nalgebra::DVector;

use crate::numeric::Directions;
use crate::optimise::{Accuracy, Coordinate, Objective};

/// A point below `ceiling` that lies along the directions which the information at `x` leaves `flat`.
pub fn downhill(
    objective: &mut dyn Objective,
    coordinates: &[Coordinate],
    x: &[f64],
    flat: &Directions,
    ceiling: f64,
) -> Option<Vec<f64>> {
    let sizes = DVector::from_fn(x.len(), |i, _| coordinates[i].magnitude(x[i]));
    let mut directions: Vec<DVector<f64>> = flat.some(100).map(|d| &d / d.component_div(&sizes).amax()).collect();
    // A product of zeros moves only if they all do, and its sign may have to change.
    if directions.len() > 1 {
        let rest: DVector<f64> = directions[1..].iter().sum();
        directions.extend([&rest + &directions[0], &rest - &directions[0]]);
    }
    let steps = [0.1, -0.1, 1e-3, -1e-3].into_iter().flat_map(|share| directions.iter().map(move |d| share * d));
    let mut points = steps.map(|step| Vec::from_iter((0..x.len()).map(|i| coordinates[i].clamp(x[i] + step[i]))));
    points.find(|point| objective.cost(point, Accuracy::Full) < ceiling)
}
