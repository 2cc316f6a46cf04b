//! The numerical differentiation formulas of Shampine and Reichelt (1997), of orders 1 to 5.
//!
//! The Jacobian is exact and fresh at every predicted point, which lies within the tolerance of the
//! solution. So a single Newton step suffices, and its one factorisation serves all the sensitivities.

use super::{Algebra, MOST_REJECTIONS, Scales, Stuck, System, add_scaled};

const HIGHEST: usize = 5;
const KAPPA: [f64; 6] = [0.0, -0.185, -1.0 / 9.0, -0.0823, -0.0415, 0.0];
/// The harmonic numbers.
const GAMMA: [f64; 6] = [0.0, 1.0, 1.5, 11.0 / 6.0, 25.0 / 12.0, 137.0 / 60.0];

fn error_constant(order: usize) -> f64 {
    KAPPA[order] * GAMMA[order] + 1.0 / (order + 1) as f64
}

#[derive(Debug, Clone, Default)]
pub struct Ndf<Factors> {
    t: f64,
    h: f64,
    order: usize,
    /// Steps since the length or the order changed.
    equal_steps: usize,
    last_error: f64,
    /// Backward differences of the solution at spacing `h`, from the zeroth on.
    differences: [Vec<f64>; HIGHEST + 3],
    predicted: Vec<f64>,
    correction: Vec<f64>,
    forcing: Vec<f64>,
    jacobian: Vec<f64>,
    factors: Factors,
}

impl<Factors> Ndf<Factors> {
    pub fn restart(
        &mut self,
        system: &mut dyn System,
        sparsity: &impl Algebra<Factors = Factors>,
        scales: &mut Scales,
        t: f64,
        y: &[f64],
        span: f64,
    ) {
        for each in self.differences.iter_mut().chain([&mut self.predicted, &mut self.correction, &mut self.forcing]) {
            each.clear();
            each.resize(y.len(), 0.0);
        }
        self.jacobian.resize(sparsity.entries(), 0.0);
        let [value, slope, ..] = &mut self.differences;
        value.copy_from_slice(y);
        loop {
            scales.evaluate(system, t, y, slope, Some(&mut self.jacobian));
            if scales.width > 1 {
                sparsity.multiply_add(&self.jacobian, y, scales.width, slope);
            }
            if slope.iter().all(|rate| rate.is_finite()) || std::mem::replace(&mut scales.guarded, true) {
                break;
            }
        }
        // The first step is Euler's, whose error is half the second derivative times its square.
        let fastest = sparsity.own_rates(&self.jacobian).fold(1.0 / span, f64::max);
        let h = (scales.norm(slope, y) * fastest).sqrt().recip().min(0.1 * span).max(t.abs() * 1e-14);
        slope.iter_mut().for_each(|rate| *rate *= h);
        (self.t, self.h, self.order, self.equal_steps) = (t, h, 1, 0);
    }

    pub fn solution(&self) -> &[f64] {
        &self.differences[0]
    }

    #[inline(always)]
    pub fn step(
        &mut self,
        system: &mut dyn System,
        sparsity: &impl Algebra<Factors = Factors>,
        scales: &mut Scales,
        limit: f64,
    ) -> Result<f64, Stuck> {
        if self.equal_steps > self.order {
            self.adapt(scales);
        }
        for rejections in 0..MOST_REJECTIONS {
            let mut end = self.t + self.h;
            if self.t + 1.01 * self.h >= limit {
                self.rescale((limit - self.t) / self.h);
                end = limit;
            }
            if end <= self.t {
                break;
            }
            self.correct(system, sparsity, scales, end);
            let error = error_constant(self.order) * scales.norm(&self.correction, &self.predicted);
            if error <= 1.0 {
                self.accept();
                (self.t, self.last_error) = (end, error);
                return Ok(end);
            }
            scales.guarded |= error.is_nan();
            // Failing again and again points to a kink, across which the history misleads.
            if rejections >= 2 {
                self.order = (self.order - 1).max(1);
            }
            self.rescale((0.8 * error.powf(-1.0 / (self.order + 1) as f64)).max(0.2));
        }
        Err(Stuck)
    }

    /// Predicts the solution at `end`, and finds the correction to that.
    #[inline(always)]
    fn correct(
        &mut self,
        system: &mut dyn System,
        sparsity: &impl Algebra<Factors = Factors>,
        scales: &mut Scales,
        end: f64,
    ) {
        let (width, order) = (scales.width, self.order);
        let alpha = (1.0 - KAPPA[order]) * GAMMA[order];
        let weights = GAMMA.map(|gamma| -gamma / alpha);
        let (predicted, history) = (&mut self.predicted[..], &mut self.correction[..]);
        match order {
            1 => extrapolate::<2>(&self.differences, &weights, predicted, history),
            2 => extrapolate::<3>(&self.differences, &weights, predicted, history),
            3 => extrapolate::<4>(&self.differences, &weights, predicted, history),
            4 => extrapolate::<5>(&self.differences, &weights, predicted, history),
            _ => extrapolate::<6>(&self.differences, &weights, predicted, history),
        }
        scales.evaluate(system, end, predicted, &mut self.forcing, Some(&mut self.jacobian));
        if width > 1 {
            sparsity.multiply_add(&self.jacobian, predicted, width, &mut self.forcing);
        }
        let c = self.h / alpha;
        add_scaled(history, c, &self.forcing);
        sparsity.solve_step(c, &self.jacobian, &mut self.factors, history, width);
    }

    #[inline(always)]
    fn accept(&mut self) {
        let order = self.order;
        // The next-higher difference is only read when the order is about to be reconsidered.
        self.differences.swap(order + 1, order + 2);
        std::mem::swap(&mut self.differences[order + 1], &mut self.correction);
        for index in (0..=order).rev() {
            let (lower, higher) = self.differences.split_at_mut(index + 1);
            lower[index].iter_mut().zip(&higher[0]).for_each(|(lower, higher)| *lower += higher);
        }
        self.equal_steps += 1;
    }

    /// Moves to whichever neighbouring order allows the longest step.
    #[inline(always)]
    fn adapt(&mut self, scales: &Scales) {
        let order = self.order;
        let growth = |order: usize, error: f64| error.max(1e-300).powf(-1.0 / (order + 1) as f64);
        let mut best = (order, growth(order, self.last_error));
        let mut consider = |other: usize, difference: &[f64]| {
            let factor = growth(other, error_constant(other) * scales.norm(difference, &self.differences[0]));
            best = if factor > best.1 { (other, factor) } else { best };
        };
        if order > 1 {
            consider(order - 1, &self.differences[order]);
        }
        if order < HIGHEST {
            let (now, before) = (&self.differences[order + 1], &self.differences[order + 2]);
            self.predicted.iter_mut().zip(now.iter().zip(before)).for_each(|(out, (now, before))| *out = now - before);
            consider(order + 1, &self.predicted);
        }
        self.order = best.0;
        let factor = (0.85 * best.1).min(10.0);
        if (0.95..1.1).contains(&factor) {
            self.equal_steps = if self.order == order { order / 2 } else { 0 };
        } else {
            self.rescale(factor);
        }
    }

    /// Re-expresses the history at another spacing.
    #[inline(always)]
    fn rescale(&mut self, factor: f64) {
        let order = self.order;
        // Each new difference is a signed binomial sum of the history's polynomial at the new points.
        let mut table = [[0.0; HIGHEST + 1]; HIGHEST + 1];
        (0..=order).for_each(|point| table[point] = basis(-(point as f64) * factor));
        for index in 1..=order {
            for point in (index..=order).rev() {
                table[point] = std::array::from_fn(|term| table[point - 1][term] - table[point][term]);
            }
            let (lower, higher) = self.differences.split_at_mut(index + 1);
            lower[index].iter_mut().for_each(|value| *value *= table[index][index]);
            (index + 1..=order)
                .for_each(|term| add_scaled(&mut lower[index], table[index][term], &higher[term - index - 1]));
        }
        self.h *= factor;
        self.equal_steps = 0;
    }

    #[inline(always)]
    pub fn interpolate(&self, t: f64, y: &mut [f64]) {
        y.copy_from_slice(&self.differences[0]);
        if t < self.t {
            let weights = basis((t - self.t) / self.h);
            (1..=self.order).for_each(|index| add_scaled(y, weights[index], &self.differences[index]));
        }
    }
}

/// The weights of the differences in Newton's backward formula, `steps` steps ahead.
#[inline(always)]
fn basis(steps: f64) -> [f64; HIGHEST + 1] {
    const RECIPROCALS: [f64; 6] = [0.0, 1.0, 0.5, 1.0 / 3.0, 0.25, 0.2];
    let mut weights = [1.0; HIGHEST + 1];
    (1..=HIGHEST)
        .for_each(|index| weights[index] = weights[index - 1] * (steps + (index - 1) as f64) * RECIPROCALS[index]);
    weights
}

/// The plain and the weighted sum of the first `N` differences, in one pass over memory.
#[inline(always)]
fn extrapolate<const N: usize>(differences: &[Vec<f64>], weights: &[f64; 6], plain: &mut [f64], weighted: &mut [f64]) {
    let length = plain.len();
    let (terms, weighted): ([&[f64]; N], _) =
        (std::array::from_fn(|index| &differences[index][..length]), &mut weighted[..length]);
    for i in 0..length {
        let (mut sum, mut weighted_sum) = (0.0, 0.0);
        for index in (1..N).rev() {
            sum += terms[index][i];
            weighted_sum += weights[index] * terms[index][i];
        }
        (plain[i], weighted[i]) = (terms[0][i] + sum, weighted_sum);
    }
}
