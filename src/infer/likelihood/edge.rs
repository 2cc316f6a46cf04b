//! Counts at the edge of their range. A count of 0 draws its mean down to 0, and an optimum may rest there.
//!
//! A search cannot slide along a wall beyond which the cost is undefined. So a little way past the edge the log density
//! goes on, with a penalty so steep that an optimum stays within a solver's error of it.

use std::ops::Range;

use super::derivatives::Derivatives;
use super::noise::Noise;
use super::problem::Problem;
use crate::numeric::{add_scaled, dot};
use crate::optimise::Order;
use crate::table::Censoring;
use crate::work::Cancel;

/// How far past the edge a mean or a probability still has a density.
const FURTHEST: f64 = 0.01;
/// The edge holds a parameter that could move a mean count by this much.
const HELD: f64 = 0.01;
/// The penalty's second derivative in the mean count.
const STIFFNESS: f64 = 1e10;

impl Problem {
    /// For each parameter, whether it moves a row that rests on the edge. An error of the solver may take a row there that
    /// only tends to it, and that hardly moves within a parameter's `reach`.
    pub fn at_edge(&self, values: &[f64], reach: &dyn Fn(usize) -> f64, cancel: &Cancel) -> Vec<bool> {
        let (mut moves, mut arguments) = (vec![false; values.len()], Vec::new());
        if self.is_population() || !(0..self.rows.len()).any(|o| self.family(o).is_count()) {
            return moves;
        }
        let _ = self.simulator(&self.experiment, cancel).run(values, true, &mut |block| {
            let observation = &self.study.model.observations[block.readout];
            for r in 0..block.rows.len() {
                arguments.clear();
                arguments.extend(block.at_row(r, observation.arguments.len()));
                let Some((_, normal)) = Noise::new(observation.family, &arguments).excess(observation.columns.len())
                else {
                    continue;
                };
                let total = if observation.family.has_total() { arguments[0] } else { 1.0 };
                for (position, &parameter) in block.parameters.iter().enumerate() {
                    let slope: f64 =
                        (0..normal.len()).filter(|&a| normal[a] != 0.0).map(|a| block.gradient(a, position)[r]).sum();
                    moves[parameter] |= (slope * reach(parameter)).abs() * total > HELD;
                }
            }
        });
        moves
    }
}

impl Noise<'_> {
    /// The arguments that are a count's mean or probabilities.
    fn bounded(&self, columns: usize) -> Range<usize> {
        if self.family.has_total() { 1..1 + columns } else { 0..usize::from(self.family.is_count()) }
    }

    /// How far a count's mean or probabilities are out of range, and the arguments' gradient of that; `None` unless they
    /// are so by a little.
    pub(super) fn excess(&self, columns: usize) -> Option<(f64, Vec<f64>)> {
        let (a, bounded) = (self.arguments, self.bounded(columns));
        let (excess, among, sign) = match bounded.clone().find(|&i| a[i] < 0.0) {
            Some(i) => (-a[i], i..i + 1, -1.0),
            None if self.family.has_total() => (a[bounded.clone()].iter().sum::<f64>() - 1.0, bounded, 1.0),
            None => return None,
        };
        let normal = || (0..a.len()).map(|i| if among.contains(&i) { sign } else { 0.0 }).collect();
        (excess > 4.0 * f64::EPSILON && excess < FURTHEST).then(|| (excess, normal()))
    }

    /// As `expand`: the tangent at the edge, less the penalty.
    pub(super) fn past_the_edge(
        &self,
        (y, censoring): (&[f64], Censoring),
        (excess, normal): (f64, Vec<f64>),
        order: Order,
        out: &mut Derivatives,
    ) -> f64 {
        let (mut edge, share) = (self.arguments.to_vec(), excess / dot(&normal, &normal));
        add_scaled(&mut edge, -share, &normal);
        let order = if order == Order::Value { Order::Gradient } else { order };
        let at_edge = Noise::new(self.family, &edge).expand_within(y, censoring, order, out);
        if !at_edge.is_finite() {
            return at_edge;
        }
        let bounded = self.bounded(y.len());
        // Near 1, a probability lacks the digits for more.
        let power = if normal.contains(&-1.0) { 2 } else { 1 };
        let stiffness = STIFFNESS * if self.family.has_total() { edge[0].max(1.0).powi(power) } else { 1.0 };
        // The score of a total is infinite there.
        let tangent = share * dot(&out.score[bounded.clone()], &normal[bounded]);
        add_scaled(&mut out.score, -stiffness * excess, &normal);
        // As at a bound, standard errors come from the data alone.
        if order != Order::Expected {
            out.add_square(stiffness, &normal);
        }
        at_edge + tangent - 0.5 * stiffness * excess * excess
    }
}
