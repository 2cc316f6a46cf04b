//! Ways off a saddle. The gradient never leaves a start of zeros, or one at which two terms are alike.

use crate::infer::search::{Coordinate, Landscape};

/// A point below `ceiling` that lies along the directions which the information at `x` leaves flat.
pub fn downhill(
    cost: &mut dyn Landscape,
    coordinates: &[Coordinate],
    x: &[f64],
    flat: &[Vec<f64>],
    ceiling: f64,
) -> Option<Vec<f64>> {
    let in_sizes = |direction: &Vec<f64>| {
        let shares = direction.iter().zip(coordinates.iter().zip(x)).map(|(d, (c, &x))| d.abs() / c.size(x, 0.0, 0.0));
        let longest = shares.fold(0.0, f64::max);
        direction.iter().map(|d| d / longest).collect()
    };
    let mut directions: Vec<Vec<f64>> = flat.iter().map(in_sizes).collect();
    // A product of zeros moves only if they all do, and its sign may have to change.
    for sign in [1.0, -1.0].into_iter().filter(|_| flat.len() > 1) {
        let rest = |i: usize| directions[1..flat.len()].iter().map(|direction| direction[i]).sum::<f64>();
        directions.push((0..x.len()).map(|i| sign * directions[0][i] + rest(i)).collect());
    }
    let shares = [0.1, -0.1, 1e-3, -1e-3].into_iter();
    shares.flat_map(|share| directions.iter().map(move |direction| (share, direction))).find_map(
        |(share, direction)| {
            let mut moved: Vec<f64> = (0..x.len()).map(|i| coordinates[i].clamp(x[i] + share * direction[i])).collect();
            (cost.cost(&mut moved) < ceiling).then_some(moved)
        },
    )
}
