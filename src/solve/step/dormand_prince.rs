//! The Runge-Kutta pair of Dormand and Prince (1980), with Shampine's (1986) interpolant.

use super::pack::{Pack, Quad, clear, end_turn, unrolled};
use super::system::{LEAP, LinearSolver, MOST_REJECTIONS, Stuck, System};
use super::{Scales, SparseLu};

const TIMES: [f64; 7] = [0.0, 0.2, 0.3, 0.8, 8.0 / 9.0, 1.0, 1.0];
const WEIGHTS: [&[f64]; 7] = [
    &[],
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

/// `k_i = f(t + c_i h, y + h Σ_j a_ij k_j)`, with `c` in [`TIMES`] and `a` in [`WEIGHTS`]. The last stage is taken at the
/// new solution of order 5, and is the first of the next step. `h Σ_i e_i k_i` is its distance from that of order 4.
#[derive(Debug, Clone, Default)]
pub struct DormandPrince {
    /// The last step ran from `before` at `start` to `y` at `t`.
    start: f64,
    t: f64,
    /// Of a solution.
    length: usize,
    before: Vec<Quad>,
    y: Vec<Quad>,
    /// The length to try next.
    pub h: f64,
    slopes: [Vec<Quad>; 7],
    /// The error of a step, or a point within it.
    spare: Vec<Quad>,
    jacobian: Vec<f64>,
}

impl DormandPrince {
    pub fn restart(&mut self, sparsity: &SparseLu, t: f64, y: &[f64], h: f64) {
        (self.start, self.t, self.h, self.length) = (t, t, h, y.len());
        for each in self.slopes.iter_mut().chain([&mut self.before, &mut self.y, &mut self.spare]) {
            clear(each, y.len());
        }
        self.y.as_flattened_mut()[..y.len()].copy_from_slice(y);
        self.jacobian.resize(sparsity.entries(), 0.0);
    }

    #[inline(always)]
    pub fn solution(&self) -> &[f64] {
        &self.y.as_flattened()[..self.length]
    }

    #[inline(always)]
    pub fn step(
        &mut self,
        system: &mut dyn System,
        sparsity: &SparseLu,
        scales: &mut Scales,
        limit: f64,
    ) -> Result<f64, Stuck> {
        std::mem::swap(&mut self.before, &mut self.y);
        let mut knows_first_slope = self.t > self.start;
        self.slopes.swap(0, 6);
        self.start = self.t;
        for rejections in 0..MOST_REJECTIONS {
            self.t = if self.start + 1.01 * self.h >= limit { limit } else { self.start + self.h };
            let h = self.t - self.start;
            if h <= 0.0 {
                break;
            }
            for stage in usize::from(knows_first_slope)..7 {
                let (from, weights) = (Some(&self.before[..]), WEIGHTS[stage]);
                unrolled!(N = stage, [0, 1, 2, 3, 4, 5; 6], combine::<N>(from, h, weights, &self.slopes, &mut self.y));
                self.slope(system, sparsity, scales, self.start + TIMES[stage] * h, stage);
            }
            combine::<7>(None, h, &ERROR, &self.slopes, &mut self.spare);
            let mut error = scales.norm(&self.spare.as_flattened()[..self.length], self.solution());
            let (before, after) = (&self.before.as_flattened()[..self.length], self.solution());
            if error <= 1.0 && scales.leaps_over_zero(system, [self.start, self.t], before, |at| after[at]) {
                error = LEAP;
            }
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
        // The solution is again that of the last good step.
        self.y.clone_from(&self.before);
        Err(Stuck)
    }

    #[inline(always)]
    fn slope(&mut self, system: &mut dyn System, sparsity: &SparseLu, scales: &mut Scales, t: f64, stage: usize) {
        let (y, slope) =
            (&self.y.as_flattened()[..self.length], &mut self.slopes[stage].as_flattened_mut()[..self.length]);
        if scales.width == 1 {
            return scales.evaluate(system, t, y, slope, None);
        }
        scales.evaluate(system, t, y, slope, Some(&mut self.jacobian));
        sparsity.multiply_add(&self.jacobian, y, scales.width, slope);
    }

    #[inline(always)]
    pub fn interpolate(&mut self, t: f64, y: &mut [f64]) {
        if t >= self.t {
            return y.copy_from_slice(self.solution());
        }
        let h = self.t - self.start;
        let done = (t - self.start) / h;
        let left = 1.0 - done;
        let mut weights = DENSE;
        for (stage, weight) in weights.iter_mut().enumerate() {
            // The cubic through both ends and their slopes, and a quartic term that leaves those alone.
            let whole = WEIGHTS[6].get(stage).unwrap_or(&0.0) * done * done * (3.0 - 2.0 * done);
            let ends = done * left * [left, 0.0, 0.0, 0.0, 0.0, 0.0, -done][stage];
            *weight = whole + ends + *weight * (done * left).powi(2);
        }
        combine::<7>(Some(&self.before), h, &weights, &self.slopes, &mut self.spare);
        y.copy_from_slice(&self.spare.as_flattened()[..self.length]);
    }
}

/// `from` plus `h` times a weighted sum of the first `N` slopes, in one pass over memory.
#[inline(always)]
fn combine<const N: usize>(from: Option<&[Quad]>, h: f64, weights: &[f64], slopes: &[Vec<Quad>; 7], into: &mut [Quad]) {
    let weights = Pack::<N>::load(weights, 0) * h;
    let mut terms: [&[Quad]; N] = [&[]; N];
    for stage in 0..N {
        terms[stage] = &slopes[stage][..into.len()];
    }
    for (at, into) in into.iter_mut().enumerate() {
        let mut sum = from.map_or(Pack::ZERO, |from| Pack(from[at]));
        for (stage, term) in terms.iter().enumerate() {
            sum = sum + Pack(term[at]) * weights.0[stage];
        }
        *into = sum.0;
        end_turn();
    }
}
