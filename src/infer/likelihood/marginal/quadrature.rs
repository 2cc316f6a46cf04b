//! Adaptive Gauss-Hermite quadrature over one unit's effects (Liu and Pierce 1994), and its like on a lattice.
//!
//! Let `c(u)` be minus the log density of the rows and the scores, but for the scores' constant, with the mode `û` and
//! the curvature `F F'` there. A rule for the mean over a standard normal `z` has the nodes `zᵢ` and the weights `wᵢ`.
//! The likelihood is then `Σ wᵢ exp(|zᵢ|² / 2 - c(û + F'⁻¹ zᵢ)) / det F`. One node gives Laplace's approximation.

use nalgebra::{DMatrix, DVector};

use super::laplace::{Depth, Peak, Request, Wanted};
use super::mode::{Tree, unless_undefined};
use super::rules::{Ladder, MOST_FOR_PRODUCTS};
use super::sums::{Integral, IntegralError, Node, NodeSums};
use crate::numeric::{add_scaled, log_sum_exp};
use crate::optimise::{Defined, Undefined};
use crate::work::{options, rule};

options! {
    /// Errors are in the logarithm of one subject's likelihood.
    QuadratureOptions {
        /// The error allowed in the sum over all subjects: for product rules, whose errors may add up and which are
        /// judged by that of the rung before, and for lattices, whose errors are independent.
        total: [f64; 2] = [0.1, 0.05],
        /// The range of what is allowed for one subject. Its lower end keeps the work linear in their number.
        ranges: [[f64; 2]; 2] = [[2e-4, 5e-3], [5e-3, 1.5e-2]],
        /// The gradient needs only a rung with this many times the error, since the estimates' own errors add up too.
        slack: f64 = 10.0,
        /// A product rule with so few nodes gives a gradient whatever its error.
        cheap: usize = 50,
        /// Rungs can agree by chance, so an error is never taken to have fallen by more than this factor.
        fastest: f64 = 20.0,
        /// The range of a rule's variances, over those of the rule before. A lattice that has missed a tail must not
        /// be narrowed.
        rescaling: [[f64; 2]; 2] = [[0.25, 4.0], [0.7, 4.0]],
        /// About the least by which a small lattice beats as many random points.
        advantage: f64 = 2.0,
        /// Small lattices agree with each other in missing the mass beyond a corner. So they adapt up to this rung, and
        /// go on until random points would be accurate enough.
        corner_rung: usize = 5,
    }
}

const OPTIONS: QuadratureOptions = QuadratureOptions::DEFAULT;

/// Where a rule's nodes go, in standard deviations from the mode, and the moments of the integrand at them so far.
///
/// A skewed integrand has its mass away from the mode, and the expected information may miss its width. So each
/// product rule is laid on the mean and covariance that the one before found (Naylor and Smith 1982), and so is a
/// lattice for as long as its error is large.
struct Frame {
    centre: DVector<f64>,
    root: DMatrix<f64>,
    first: DVector<f64>,
    second: DMatrix<f64>,
}

impl Frame {
    fn new(n: usize) -> Frame {
        let (zero, root) = (DVector::zeros(n), DMatrix::identity(n, n));
        Frame { centre: zero.clone(), root, first: zero, second: DMatrix::zeros(n, n) }
    }

    fn place(&self, point: &DVector<f64>, offset: &mut [f64]) {
        offset.copy_from_slice(self.centre.as_slice());
        self.root.as_slice().chunks(point.len()).zip(point).for_each(|(column, &x)| add_scaled(offset, x, column));
    }

    fn add(&mut self, weight: f64, point: &DVector<f64>) {
        self.first.axpy(weight, point, 1.0);
        self.second.ger(weight, point, point, 1.0);
    }

    fn adapted(self, weight: f64, [least, most]: [f64; 2]) -> Frame {
        let (mean, n) = (&self.first / weight, self.first.len());
        let covariance = &self.second / weight - &mean * mean.transpose();
        if !covariance.iter().all(|entry| entry.is_finite()) {
            return Frame::new(n);
        }
        let mut eigen = covariance.symmetric_eigen();
        eigen.eigenvalues.apply(|value| *value = value.clamp(least, most).sqrt());
        Frame { centre: self.centre + &self.root * mean, root: self.root * eigen.recompose(), ..Frame::new(n) }
    }
}

impl Tree<'_> {
    /// With a rule around each of a unit's peaks. It must be expanded at the first, which is the best.
    pub fn by_quadrature(&mut self, unit: usize, peaks: &[Peak], request: Request) -> Defined<Integral> {
        let mut integral = self.around(unit, &peaks[0], peaks, request)?;
        for peak in peaks[1..].iter().filter(|_| rule("second-mode")) {
            self.expand_at(unit, peak, self.width(usize::from(request.wanted == Wanted::Gradient)))?;
            integral = integral.plus(self.around(unit, peak, peaks, request)?);
        }
        Ok(integral)
    }

    /// The share of the integral that falls to one of the `peaks`. Nodes are added until the result stops moving.
    fn around(&mut self, unit: usize, peak: &Peak, peaks: &[Peak], request: Request) -> Defined<Integral> {
        let mut node = self.blank_node(unit, request.wanted);
        let (n, width, at) = (node.offset.len(), node.gradient.len(), self.states[unit].offset);
        let effects = &self.population.tiers[self.subject.units[unit].member.tier].effects;
        let has_corner = n > MOST_FOR_PRODUCTS && effects.iter().any(|&effect| self.problem.moves_kink(effect));
        let (ladder, height) = (Ladder::new(n, request.seed, has_corner), peak.height());
        let (kind, peers) = (usize::from(ladder.is_nested()), request.peers as f64);
        let share = if ladder.is_nested() { peers.sqrt() } else { peers };
        let tolerance = (OPTIONS.total[kind] / share).clamp(OPTIONS.ranges[kind][0], OPTIONS.ranges[kind][1]);
        // A lesser peak's error counts only by its share. The root allows for a share that Laplace's formula misjudges.
        let tolerance = tolerance * (peak.cost() - peaks[0].cost()).exp().sqrt();
        let (mut sums, mut total, mut done) = (NodeSums::new(&node), 0.0, 0);
        let (mut integral, mut last) = (Integral { cost: peak.cost(), ..Integral::default() }, 0f64);
        let (mut frame, mut point, mut is_steering) = (Frame::new(n), DVector::zeros(n), true);
        // Of each node's weight in the integral and in the rule: the sums of their squares and of their products.
        let mut products = [0.0; 3];
        for (rung, size) in (0..).map_while(|rung| Some((rung, ladder.size(rung)?))) {
            let has_gradient = width > 0 && is_steering && (rung > 0 || ladder.is_nested());
            let request =
                if width > 0 && !has_gradient { Request { wanted: Wanted::Value, ..request } } else { request };
            node.gradient.resize(if has_gradient { width } else { 0 }, 0.0);
            if !ladder.is_nested() || (is_steering && rung > 1) {
                frame = if rung > 0 { frame.adapted(sums.weight, OPTIONS.rescaling[kind]) } else { frame };
                (sums, total, done, products) = (NodeSums::new(&node), 0.0, 0, [0.0; 3]);
            }
            for index in std::mem::replace(&mut done, size)..size {
                let log_weight = ladder.node(rung, index, point.as_mut_slice());
                let plain = log_weight.exp();
                (total, products[2]) = (total + plain, products[2] + plain * plain);
                frame.place(&point, &mut node.offset);
                // The rows have no density where the model is undefined.
                let Some(_) = unless_undefined(self.visit(unit, peak, request, &mut node))? else { continue };
                if peaks.len() > 1 {
                    apportion(&mut node, peak, peaks);
                }
                let weight = (log_weight + 0.5 * point.norm_squared() + height - node.cost).min(300.0).exp();
                sums.add(weight, &node, at);
                frame.add(weight, &point);
                (products[0], products[1]) = (products[0] + weight * weight, products[1] + weight * plain);
            }
            let volume = frame.root.clone().lu().determinant().abs();
            let cost = peak.cost() - (volume * sums.weight / total).ln();
            let change = cost - std::mem::replace(&mut integral.cost, cost);
            let error = match &ladder {
                Ladder::Lattice(..) if rung > 1 => (0.5 * change * change + 0.25 * last * last).sqrt(),
                _ => change.abs().max(last.abs() / OPTIONS.fastest),
            };
            (integral.error, last) = (sums.error(), change);
            let change = if ladder.is_nested() { 0.0 } else { change };
            integral.error.add(1.0, IntegralError { change, variance: error * error });
            if rung == 0 {
                continue;
            } else if has_gradient {
                integral.gradient = sums.gradient(&self.states[unit], &peak.scores[0], self.width(0));
            }
            // The variance of importance sampling is a steadier guide than one difference.
            let variance = products[0] / sums.weight.powi(2) - 2.0 * products[1] / (sums.weight * total)
                + products[2] / (total * total);
            let doubt = if ladder.is_nested() { error.max(variance.sqrt() / OPTIONS.advantage) } else { error };
            let is_cheap = ladder.size(rung + 1).is_some_and(|size| size <= OPTIONS.cheap);
            is_steering &= doubt > OPTIONS.slack * tolerance || is_cheap || (has_corner && rung < OPTIONS.corner_rung);
            let (error, least) =
                if has_corner { (OPTIONS.advantage * doubt, OPTIONS.corner_rung) } else { (error, kind) };
            if (error <= tolerance && rung > least) || (!is_steering && request.depth == Depth::Coarse) {
                break;
            }
        }
        integral.moments = sums.moments();
        if integral.cost.is_finite() { Ok(integral) } else { Err(Undefined::Value) }
    }
}

/// Gives a node only the share of the integrand that the normal approximation at `own` has of those at all `peaks`.
fn apportion(node: &mut Node, own: &Peak, peaks: &[Peak]) {
    let scores = DVector::from_column_slice(&node.pull);
    let cost_and_slope = |peak: &Peak| {
        let distance = peak.distance(&scores);
        (peak.expansion.cost + 0.5 * distance.norm_squared(), &peak.factor * distance)
    };
    let ((own_cost, own_slope), all) = (cost_and_slope(own), Vec::from_iter(peaks.iter().map(cost_and_slope)));
    let lost = log_sum_exp(all.iter().map(|(cost, _)| own_cost - cost));
    node.cost += lost;
    for (cost, slope) in all {
        add_scaled(&mut node.pull, (own_cost - cost - lost).exp(), (&own_slope - slope).as_slice());
    }
}
