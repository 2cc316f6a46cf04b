//! Rules for the mean of a function of standard normal variables, in rungs of growing accuracy.

use std::sync::OnceLock;

use nalgebra::DMatrix;

use crate::numeric::normal_quantile;
use crate::work::Seed;

/// Gauss-Hermite nodes along each axis.
const ORDERS: [usize; 10] = [3, 4, 6, 9, 14, 21, 32, 48, 72, 108];
/// In more dimensions, a product rule that is fine enough has too many nodes.
pub const MOST_FOR_PRODUCTS: usize = 3;
const MOST_NODES: usize = 8192;
const FEWEST_ON_LATTICE: usize = 32;
/// A lattice sequence in base 2 (Cools, Kuo and Nuyens 2006). Each component was chosen in turn, to keep the
/// worst-case error at every size from 2⁴ to 2¹² near the least for that size.
const GENERATOR: [u32; 32] = [
    1, 663, 401, 1773, 869, 419, 1759, 463, 1191, 1149, 1207, 299, 409, 1721, 1377, 1685, 1401, 501, 1853, 173, 1561,
    269, 1491, 509, 1143, 1577, 379, 1285, 967, 323, 83, 431,
];
/// A lattice's normal scores `z` are moved to `z (a + b z²)`. Heavier tails than the integrand's keep the weights
/// bounded, and make it vanish at the edges of the cube, as a lattice needs. The second pair is for an integrand
/// with a corner, past which it may be far wider than at its mode.
const TAILS: [[f64; 2]; 2] = [[1.05, 0.04], [1.3, 0.08]];

/// Ever finer rules, each called a rung: Gauss-Hermite products in a few dimensions, and otherwise importance sampling
/// on a shifted lattice.
#[derive(Debug, Clone)]
pub enum Ladder {
    /// A product rule in so many dimensions.
    GaussHermite(usize),
    /// With the shift along each axis, and its tails.
    Lattice(Vec<f64>, [f64; 2]),
}

impl Ladder {
    /// Different seeds give lattices whose errors are independent.
    pub fn new(dimensions: usize, seed: Seed, has_corner: bool) -> Ladder {
        let shift = |axis: usize| (seed.numbered(axis).0 >> 11) as f64 / (1u64 << 53) as f64;
        match dimensions {
            ..=MOST_FOR_PRODUCTS => Ladder::GaussHermite(dimensions),
            _ => Ladder::Lattice((0..dimensions).map(shift).collect(), TAILS[usize::from(has_corner)]),
        }
    }

    /// Whether each rung begins with the nodes of the one before.
    pub fn is_nested(&self) -> bool {
        matches!(self, Ladder::Lattice(..))
    }

    /// The count of a rung's nodes; `None` beyond the last.
    pub fn size(&self, rung: usize) -> Option<usize> {
        let size = match self {
            Ladder::GaussHermite(dimensions) => ORDERS.get(rung)?.pow(*dimensions as u32),
            Ladder::Lattice(..) => FEWEST_ON_LATTICE << rung,
        };
        (size <= MOST_NODES).then_some(size)
    }

    /// Fills in a node, and returns the logarithm of its weight. The weights are to be divided by their sum.
    pub fn node(&self, rung: usize, mut index: usize, node: &mut [f64]) -> f64 {
        let mut log_weight = 0.0;
        match self {
            Ladder::GaussHermite(_) => {
                static RULES: [OnceLock<Vec<[f64; 2]>>; ORDERS.len()] = [const { OnceLock::new() }; ORDERS.len()];
                let rule = RULES[rung].get_or_init(|| gauss_hermite(ORDERS[rung]));
                for x in node {
                    let [abscissa, own] = rule[index % rule.len()];
                    (*x, log_weight, index) = (abscissa, log_weight + own, index / rule.len());
                }
            }
            Ladder::Lattice(shifts, [a, b]) => {
                // Each point is followed by its mirror image, which cancels whatever is odd.
                let radical = (index as u32 / 2).reverse_bits();
                let sign = if index.is_multiple_of(2) { 1.0 } else { -1.0 };
                let mut jacobian = 1.0;
                for ((x, shift), generator) in node.iter_mut().zip(shifts).zip(GENERATOR) {
                    let share = (f64::from(radical.wrapping_mul(generator)) / 2f64.powi(32) + shift).fract();
                    let z = sign * normal_quantile(share.max(f64::EPSILON));
                    *x = z * (a + b * z * z);
                    (log_weight, jacobian) = (log_weight + 0.5 * (z * z - *x * *x), jacobian * (a + 3.0 * b * z * z));
                }
                log_weight += jacobian.ln();
            }
        }
        log_weight
    }
}

/// Abscissas and log weights. The abscissas are the eigenvalues of the Jacobi matrix (Golub and Welsch 1969). The
/// weights are `1 / Σ p(x)²` over the orthonormal polynomials, which keeps the digits of the smallest.
fn gauss_hermite(order: usize) -> Vec<[f64; 2]> {
    let jacobi = DMatrix::from_fn(order, order, |i, j| if i.abs_diff(j) == 1 { (i.max(j) as f64).sqrt() } else { 0.0 });
    let weighted = |&x: &f64| {
        let (mut before, mut value, mut squares) = (0.0, 1.0, 1.0);
        for degree in (1..order).map(|degree| degree as f64) {
            (before, value) = (value, (x * value - (degree - 1.0).sqrt() * before) / degree.sqrt());
            squares += value * value;
        }
        [x, -f64::ln(squares)]
    };
    jacobi.symmetric_eigen().eigenvalues.iter().map(weighted).collect()
}

/// A corner of the regular simplex whose `n + 1` corners have mean 0 and covariance `I`: Helmert's contrasts, scaled.
pub fn simplex_corner(corner: usize, scale: f64, node: &mut [f64]) {
    let corners = (node.len() + 1) as f64;
    for (axis, x) in node.iter_mut().enumerate() {
        let earlier = (axis + 1) as f64;
        let contrast = if corner == axis + 1 { -earlier } else { f64::from(corner <= axis) };
        *x = scale * contrast * (corners / (earlier * (earlier + 1.0))).sqrt();
    }
}
