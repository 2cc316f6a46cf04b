//! Simulated clouds, and the share of fresh rows that their regions hold. `benches/coverage.rs` runs many more.

use fitbook::internals::density::{Family, Fitted, Variable, evident_bounds, fit};
use fitbook::internals::work::{Random, Seed, Work};
use rand::Rng;
use rand_distr::StandardNormal;
use statrs::distribution::{ContinuousCDF, Normal};

pub const LEVELS: [f64; 2] = [0.5, 0.95];

#[derive(Debug, Clone, Copy)]
pub enum Shape {
    Normal,
    /// A parabola in the first two columns, and a wave in the next.
    Curved,
    /// Three clusters of unequal weights and spreads, at random places.
    Clustered,
    /// Fractions that crowd against 1, exponential values and percentages, in turn.
    Bounded,
}

pub struct Cloud {
    shape: Shape,
    centres: [Vec<f64>; 3],
    random: Random,
    seed: Seed,
}

impl Shape {
    pub const ALL: [Shape; 4] = [Shape::Normal, Shape::Curved, Shape::Clustered, Shape::Bounded];
}

impl Cloud {
    pub fn new(shape: Shape, columns: usize, seed: Seed) -> Cloud {
        let mut random = seed.named("cloud").random();
        let centres = [(); 3].map(|()| (0..columns).map(|_| random.random_range(-8.0..8.0)).collect());
        Cloud { shape, centres, random, seed }
    }

    /// Starts from standard normal values, each with a correlation of 0.7 to the last.
    pub fn row(&mut self) -> Vec<f64> {
        let mut row: Vec<f64> = self.centres[0].iter().map(|_| self.random.sample(StandardNormal)).collect();
        let noise = row.clone();
        (1..row.len()).for_each(|i| row[i] = 0.7 * row[i - 1] + 0.51_f64.sqrt() * row[i]);
        let (cluster, first) = ([0, 0, 0, 1, 1, 2][self.random.random_range(0..6)], row[0]);
        let shaped = |(i, z): (usize, f64)| match (self.shape, i) {
            (Shape::Curved, 1) => first * first + 0.3 * noise[i],
            (Shape::Curved, 2) => (2.0 * first).sin() + 0.3 * noise[i],
            (Shape::Normal | Shape::Curved, _) => z,
            (Shape::Clustered, _) => self.centres[cluster][i] + [1.0, 0.4, 0.7][cluster] * z,
            (Shape::Bounded, _) => {
                let above = Normal::standard().sf(z);
                [(1.0 - above.powf(1.4)).powf(0.2), -above.ln(), 100.0 * (1.0 - above).sqrt()][i % 3]
            }
        };
        row.into_iter().enumerate().map(shaped).collect()
    }

    /// Called `a`, `b`, …, with the bounds that their values suggest.
    pub fn variables(&mut self, rows: usize) -> Vec<Variable> {
        let rows: Vec<_> = (0..rows).map(|_| self.row()).collect();
        let variable = |(index, name): (usize, char)| {
            let values: Vec<_> = rows.iter().map(|row| row[index]).collect();
            Variable { name: name.to_string(), log: false, bounds: evident_bounds(&values), values }
        };
        (0..self.centres[0].len()).zip('a'..).map(variable).collect()
    }

    /// As a `copula` cell does by default, with a fifth held out.
    pub fn fit(&mut self, rows: usize) -> Fitted {
        let mut variables = self.variables(rows);
        let held_out: Vec<_> = variables.iter_mut().map(|each| each.values.split_off(rows - rows / 5)).collect();
        fit(&variables, &held_out, Family::Auto, &Work::new(self.seed, Default::default())).unwrap()
    }

    /// Of the regions of all columns, at each of the levels.
    pub fn coverage(&mut self, fitted: &Fitted, fresh: usize) -> [f64; 2] {
        let edges = fitted.joint.edges(&LEVELS, &Work::new(self.seed, Default::default())).unwrap();
        let log_densities: Vec<_> = (0..fresh).map(|_| fitted.joint.log_density(&self.row())).collect();
        [0, 1].map(|level| log_densities.iter().filter(|&&row| row >= edges[level]).count() as f64 / fresh as f64)
    }
}
