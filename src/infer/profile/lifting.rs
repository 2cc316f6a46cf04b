//! Whether the data made the end of a profile, or another parameter's bound did.

use super::continuation::Continuation;
use super::path::FLAT;
use super::point::Point;

/// Lifts the bounds that hold other parameters back at an end, and walks on. Unless that finds an end too, the data
/// are not known to make one, and the first such parameter is returned.
pub fn bound_that_makes(mut walk: Continuation, end: &Point, direction: f64) -> Option<usize> {
    let (at, mut first) = (&end.at, None);
    for (i, c) in walk.constrained.coordinates.iter_mut().enumerate().filter(|(i, c)| c.moves && c.is_bound(at.x[*i])) {
        // Of the Lagrangian.
        let slope = at.gradient[i] - 0.5 * end.slopes[0] * end.gradients[0][i];
        let (bound, outwards) = if at.x[i] <= c.lower { (&mut c.lower, -1.0) } else { (&mut c.upper, 1.0) };
        if outwards * slope < 0.0 && slope * slope > FLAT * FLAT * at.curvature.diagonal(i) {
            *bound = outwards * f64::INFINITY;
            first.get_or_insert(i);
        }
    }
    // The deviance of an end may lie a little above the threshold.
    let deviance = end.deviance.min(walk.top());
    first.filter(|_| deviance > 0.0 && !walk.closes(&Point { deviance, ..end.clone() }, direction))
}
