//! Marginals, copulas and highest-density regions.

#[path = "../support/mod.rs"]
pub mod support;

mod bounds;
mod cells;
mod clouds;
mod copulas;
mod counts;
mod marginals;
mod mixtures;
mod regions;

use fitbook::internals::density::{Archimedean, Copula, Family, Fitted, UNBOUNDED, Variable, fit};
use fitbook::internals::work::{Seed, Work};
use nalgebra::DMatrix;
use statrs::distribution::{ContinuousCDF, Normal};

fn correlation() -> DMatrix<f64> {
    DMatrix::from_row_slice(3, 3, &[1.0, 0.7, -0.3, 0.7, 1.0, 0.1, -0.3, 0.1, 1.0])
}

fn elliptical_pair(rho: f64, df: f64) -> Copula {
    Copula::elliptical(&DMatrix::from_row_slice(2, 2, &[1.0, rho, rho, 1.0]), df).unwrap()
}

/// One pair of each family.
fn pairs() -> [(Family, Copula); 5] {
    [
        (Family::Gaussian, elliptical_pair(0.6, f64::INFINITY)),
        (Family::T, elliptical_pair(-0.5, 3.0)),
        (Family::Clayton, Copula::Pair(Archimedean::Clayton(2.0))),
        (Family::Gumbel, Copula::Pair(Archimedean::Gumbel(2.5))),
        (Family::Frank, Copula::Pair(Archimedean::Frank(-6.0))),
    ]
}

/// Draws with standard normal marginals, called `a`, `b`, ….
fn sample(copula: &Copula, rows: usize, seed: u64) -> Vec<Variable> {
    let mut random = Seed(seed).random();
    let draws: Vec<_> = (0..rows).map(|_| copula.draw(&mut random)).collect();
    let variable = |(index, name): (usize, char)| {
        let values = draws.iter().map(|draw| Normal::standard().inverse_cdf(draw[index])).collect();
        Variable { name: name.to_string(), values, log: false, bounds: UNBOUNDED }
    };
    (0..draws[0].len()).zip('a'..).map(variable).collect()
}

fn fitted(variables: &[Variable], family: Family) -> Fitted {
    fit(variables, &[], family, &Work::default()).unwrap()
}

/// By midpoints.
fn integral([from, to]: [f64; 2], steps: u32, function: impl Fn(f64) -> f64) -> f64 {
    let step = (to - from) / f64::from(steps);
    (0..steps).map(|index| step * function(from + (f64::from(index) + 0.5) * step)).sum()
}

#[track_caller]
fn assert_within(found: f64, expected: f64, margin: f64) {
    assert!((found - expected).abs() <= margin, "{found} is not within {margin} of {expected}");
}
