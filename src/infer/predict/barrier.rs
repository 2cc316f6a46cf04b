//! Polyak's (1992) modified barrier for the extreme of a prediction over a confidence region.

use super::goal::{Goal, Iterate};
use crate::optimise::{Accuracy, Defined, Evaluation, Objective, Order};

/// `-μ gain - w log(1 - (cost - limit) / w)`, with the prediction's [`Goal::gain`]. `limit` is the cost at the threshold,
/// and the wall stands `w` above it. With the right `μ`, its minimum is on the threshold whatever `w` is.
#[derive(Clone, Copy)]
pub struct Barrier {
    pub goal: Goal,
    pub multiplier: f64,
    /// `w`, as a share of the threshold.
    pub margin: f64,
}

impl Barrier {
    fn wall(&self) -> f64 {
        0.5 * self.margin * self.goal.threshold
    }

    fn room(&self, deviance: f64) -> f64 {
        1.0 - 0.5 * (deviance - self.goal.threshold) / self.wall()
    }

    pub fn cost(&self, prediction: f64, deviance: f64) -> f64 {
        -self.multiplier * self.goal.gain(prediction) - self.wall() * self.room(deviance).ln()
    }
}

pub struct BarrierObjective<F> {
    /// The iterate at a point, if its deviance is under a ceiling.
    pub iterate: F,
    pub barrier: Barrier,
    pub has_corners: bool,
}

impl<F: FnMut(&[f64], (Order, Accuracy), f64) -> Defined<Iterate>> Objective for BarrierObjective<F> {
    fn evaluate(&mut self, x: &[f64], order: Order, accuracy: Accuracy, into: &mut Evaluation) -> Defined {
        let barrier @ Barrier { goal: goal @ Goal { row, side, threshold, .. }, multiplier, margin } = self.barrier;
        let order = if matches!(order, Order::Search { .. }) { order } else { Order::Expected };
        let Iterate { at, deviance, rows } = (self.iterate)(x, (order, accuracy), (1.0 + margin) * threshold)?;
        let (wall, room, pull) = (barrier.wall(), barrier.room(deviance), side * multiplier * goal.slope(rows[row].0));
        *into = Evaluation { cost: barrier.cost(rows[row].0, deviance), noise: at.noise / room, ..at };
        into.curvature.scale(room.recip());
        into.curvature.add_outer((wall * room * room).recip(), &into.gradient);
        // A prediction can run off along a parameter that the data do not see, which needs some curvature to move.
        into.curvature.add_outer(1e-6 * pull * pull / threshold, &rows[row].1);
        into.gradient.iter_mut().zip(&rows[row].1).for_each(|(entry, slope)| *entry = *entry / room - pull * slope);
        into.checked(order)
    }

    fn has_corners(&self) -> bool {
        self.has_corners
    }
}
