//! The Runge-Kutta pair of Dormand and Prince (1980), with Shampine's (1986) interpolant.

use super::{Algebra, MOST_REJECTIONS, Scales, Sparsity, Stuck, System, add_scaled};

const TIMES: [f64; 6] = [0.2, 0.3, 0.8, 8.0 / 9.0, 1.0, 1.0];
const WEIGHTS: [&[f64]; 6] = [
    &[0.2],
    &[3.0 / 40.0, 9.0 / 40.0],
    &[44.0 / 45.0, -56.0 / 15.0, 32.0 / 9.0],
    &[19372.0 / 6561.0, -25360.0 / 2187.0, 64448.0 / 6561.0, -212.0 / 729.0],
    &[9017.0 / 3168.0, -355.0 / 33.0, 46732.0 / 5247.0, 49.0 / 176.0, -5103.0 / 18656.0],
    &[35.0 / 384.0, 0.0, 500.0 / 1113.0, 125.0 / 192.0, -2187.0 / 6784.0, 11.0 / 84.0],
];
const ERROR: [f64; 7] =
    [71.0 / 57600.0, 0.0, -71.0 / 16695.0, 71.0 / 1920.0, -17253.0 / 339200.0, 22.0 / 525.0, -0.025];
const DENSE: [f64; 7] = [
    -12715105075.0 / 11282082432.0,
    0.0,
    87487479700.0 / 32700410799.0,
    -10690763975.0 / 1880347072.0,
    701980252875.0 / 199316789632.0,
    -1453857185.0 / 822651844.0,
    69997945.0 / 29380423.0,
];

#[derive(Debug, Clone, Default)]
pub struct DormandPrince {
    /// The last step ran from `before` at `start` to `y` at `t`.
    start: f64,
    t: f64,
    before: Vec<f64>,
    pub y: Vec<f64>,
    /// The length to try next.
    pub h: f64,
    slopes: [Vec<f64>; 7],
    error: Vec<f64>,
    jacobian: Vec<f64>,
}

impl DormandPrince {
    pub fn restart(&mut self, sparsity: &Sparsity, t: f64, y: &[f64], h: f64) {
        (self.start, self.t, self.h) = (t, t, h);
        y.clone_into(&mut self.y);
        for each in self.slopes.iter_mut().chain([&mut self.before, &mut self.error]) {
            each.resize(y.len(), 0.0);
        }
        self.jacobian.resize(sparsity.entries(), 0.0);
    }

    #[inline(always)]
    pub fn step(
        &mut self,
        system: &mut dyn System,
        sparsity: &Sparsity,
        scales: &mut Scales,
        limit: f64,
    ) -> Result<f64, Stuck> {
        std::mem::swap(&mut self.before, &mut self.y);
        let mut knows_first_slope = self.t > self.start;
        self.slopes.swap(0, 6);
        self.start = self.t;
        for rejections in 0..MOST_REJECTIONS {
            if !knows_first_slope {
                self.y.copy_from_slice(&self.before);
                self.slope(system, sparsity, scales, self.start, 0);
            }
            self.t = if self.start + 1.01 * self.h >= limit { limit } else { self.start + self.h };
            let h = self.t - self.start;
            if h <= 0.0 {
                break;
            }
            for (stage, weights) in WEIGHTS.into_iter().enumerate() {
                self.y.copy_from_slice(&self.before);
                weights.iter().zip(&self.slopes).for_each(|(weight, slope)| add_scaled(&mut self.y, h * weight, slope));
                self.slope(system, sparsity, scales, self.start + TIMES[stage] * h, stage + 1);
            }
            self.error.fill(0.0);
            ERROR.iter().zip(&self.slopes).for_each(|(weight, slope)| add_scaled(&mut self.error, h * weight, slope));
            let error = scales.norm(&self.error, &self.y);
            let factor = if error.is_nan() { 0.2 } else { (0.9 * error.powf(-0.2)).clamp(0.1, 10.0) };
            if error <= 1.0 {
                // A step cut short by the limit says little about the next.
                self.h = if rejections > 0 {
                    h * factor.min(1.0)
                } else if h < self.h && factor > 1.0 {
                    self.h.max(h * factor)
                } else {
                    h * factor
                };
                return Ok(self.t);
            }
            self.h = h * factor;
            knows_first_slope = !error.is_nan() || std::mem::replace(&mut scales.guarded, true);
        }
        Err(Stuck)
    }

    #[inline(always)]
    fn slope(&mut self, system: &mut dyn System, sparsity: &Sparsity, scales: &mut Scales, t: f64, stage: usize) {
        let slope = &mut self.slopes[stage];
        if scales.width == 1 {
            return scales.evaluate(system, t, &self.y, slope, None);
        }
        scales.evaluate(system, t, &self.y, slope, Some(&mut self.jacobian));
        sparsity.multiply_add(&self.jacobian, &self.y, scales.width, slope);
    }

    #[inline(always)]
    pub fn interpolate(&self, t: f64, y: &mut [f64]) {
        if t >= self.t {
            return y.copy_from_slice(&self.y);
        }
        let h = self.t - self.start;
        let done = (t - self.start) / h;
        let left = 1.0 - done;
        y.copy_from_slice(&self.before);
        for (stage, slope) in self.slopes.iter().enumerate() {
            // The cubic through both ends and their slopes, and a quartic term that leaves those alone.
            let whole = WEIGHTS[5].get(stage).unwrap_or(&0.0) * done * done * (3.0 - 2.0 * done);
            let ends = done * left * [left, 0.0, 0.0, 0.0, 0.0, 0.0, -done][stage];
            add_scaled(y, h * (whole + ends + DENSE[stage] * (done * left).powi(2)), slope);
        }
    }
}
