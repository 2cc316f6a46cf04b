//! One search from one start, by any method.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Optimum, Starts};
use crate::infer::likelihood::{Objective, Problem};
use crate::infer::search::{Coordinate, Descent, Effort, Landscape, Stop, nelder_mead, particle_swarm};
use crate::work::{Cancel, Result, Seed};

/// Enough to tell optima apart.
pub const EXPLORE: Effort = Effort { tolerance: 1e-4, iterations: 200, radius: 1.0 };
/// Within a millionth of a standard error.
pub const EXACT: Effort = Effort { tolerance: 2e-13, iterations: 3000, radius: 1.0 };

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Method {
    /// Steps from exact derivatives.
    #[default]
    TrustRegion,
    /// A simplex, which uses no derivatives.
    NelderMead,
    /// A swarm over the bounds, finished by the trust region.
    ParticleSwarm,
    /// No search: evaluate at the start values.
    None,
}

/// Where one search ended, on the scale of the search.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct End {
    pub x: Vec<f64>,
    pub cost: f64,
    /// Of the cost.
    pub noise: f64,
    pub converged: bool,
    /// Roughly the operations that it took.
    pub effort: f64,
    /// It began near the best point so far, so its falling back there is no fresh evidence.
    pub hopped: bool,
}

/// All that one task needs for searches.
pub struct Searcher<'a> {
    pub problem: &'a Problem,
    pub objective: Objective<'a>,
    pub coordinates: Vec<Coordinate>,
    pub descent: Descent,
}

impl<'a> Searcher<'a> {
    pub fn new(problem: &'a Problem, cancel: &Cancel) -> Self {
        let objective = problem.objective(cancel);
        Searcher { problem, coordinates: objective.coordinates(), objective, descent: Descent::default() }
    }

    /// A quick search from the start with that number.
    pub fn explore(&mut self, method: Method, number: usize, best: Option<&[f64]>, seed: Seed) -> End {
        let before = self.objective.effort();
        self.objective.set_coarse(true);
        let starts = Starts::new(self.problem, &self.coordinates);
        let mut start = match number {
            0 => starts.first(&mut self.objective, &mut seed.random()),
            _ => starts.numbered(number, best, &mut self.objective, seed),
        };
        if method == Method::ParticleSwarm {
            let ([low, high], random) = (starts.corners(&start), seed.named("swarm").numbered(number).random());
            start = particle_swarm(&mut self.objective, &self.coordinates, &start, [&low, &high], random);
        }
        // The user's start deserves more patience than a random one.
        let effort = Effort { iterations: if number == 0 { 1000 } else { EXPLORE.iterations }, ..EXPLORE };
        let end = match method {
            Method::NelderMead => self.simplex(start, effort.tolerance),
            _ => {
                let stop = self.descent.run(&mut self.objective, &self.coordinates, &start, effort);
                self.ended(stop)
            }
        };
        self.objective.set_coarse(false);
        End { effort: self.objective.effort() - before, hopped: best.is_some() && number.is_multiple_of(4), ..end }
    }

    pub fn finish(&mut self, method: Method, start: &[f64]) -> End {
        if method == Method::NelderMead {
            return self.simplex(start.to_vec(), 1e-11);
        }
        let stop = self.descent.run_past_corners(&mut self.objective, &self.coordinates, start, EXACT);
        self.ended(stop)
    }

    fn ended(&self, stop: Stop) -> End {
        let here = &self.descent.here;
        let noise = if stop == Stop::Undefined { 0.0 } else { here.noise };
        End {
            x: here.x.clone(),
            cost: here.cost,
            noise,
            converged: stop == Stop::Converged,
            effort: 0.0,
            hopped: false,
        }
    }

    /// A simplex can collapse short of the optimum, so it starts afresh until that gains nothing.
    fn simplex(&mut self, mut x: Vec<f64>, tolerance: f64) -> End {
        let mut cost = self.objective.cost(&mut x);
        let tolerance = tolerance.max(self.objective.precision() * self.problem.n as f64);
        let mut converged = false;
        for _ in 0..20 {
            if converged || !cost.is_finite() {
                break;
            }
            let spread: Vec<f64> = self.coordinates.iter().zip(&x).map(|(c, &x)| 0.2 * c.size(x, 0.0, 0.0)).collect();
            let before = cost;
            (x, cost, _) = nelder_mead(&mut self.objective, &self.coordinates, &x, &spread, 0.1 * tolerance, 300);
            converged = before - cost <= 100.0 * tolerance;
        }
        End { x, cost, noise: 0.0, converged, effort: 0.0, hopped: false }
    }

    /// The curvature at the end of the latest `finish`.
    pub fn curvature(&mut self, method: Method, x: &[f64]) -> Vec<f64> {
        if method == Method::NelderMead {
            return self.objective.expected(x).map(|local| local.curvature).unwrap_or_default();
        }
        self.descent.here.curvature.clone()
    }

    pub fn optimum(&self, end: &End) -> Optimum {
        Optimum::new(self.problem, &end.x, end.cost, end.converged)
    }
}

/// One exact local search from a point on the scale of the search, as for a refit to simulated data.
pub fn polish(problem: &Problem, start: &[f64], cancel: &Cancel) -> Result<Optimum> {
    let mut searcher = Searcher::new(problem, cancel);
    let end = searcher.finish(Method::TrustRegion, start);
    cancel.check()?;
    if end.cost.is_finite() { Ok(searcher.optimum(&end)) } else { Err(problem.explain(start, cancel)) }
}
