//! One search from one start, by any method.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Information, Optimum, Starts};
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
    pub evaluations: usize,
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
        let before = (self.objective.effort(), self.objective.evaluations());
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
                self.remember(stop)
            }
        };
        self.objective.set_coarse(false);
        End {
            effort: self.objective.effort() - before.0,
            evaluations: self.objective.evaluations() - before.1,
            hopped: best.is_some() && number.is_multiple_of(4),
            ..end
        }
    }

    /// Keeps the best end so far, so that this searcher's next starts can stop on meeting it.
    fn remember(&mut self, stop: Stop) -> End {
        let Descent { here, known, .. } = &mut self.descent;
        match (stop, known) {
            (Stop::Joined, Some(known)) => {
                here.clone_from(known);
                return self.ended(Stop::Converged);
            }
            (Stop::Converged, known) if known.as_ref().is_none_or(|known| here.cost < known.cost) => {
                *known = Some(here.clone())
            }
            _ => {}
        }
        self.ended(stop)
    }

    /// As `finish`, and on from any saddle: the gradient never leaves a start of zeros, or one where two terms are alike.
    pub fn finish_alone(&mut self, method: Method, start: &[f64]) -> End {
        let mut end = self.finish(method, start);
        for _ in 0..start.len() {
            let Some(lower) = self.downhill_along_flats(&end) else { break };
            end = self.finish(method, &lower);
        }
        end
    }

    fn downhill_along_flats(&mut self, end: &End) -> Option<Vec<f64>> {
        let flat = Information::from_objective(&mut self.objective, &end.x).ok()?.flat;
        let sizes: Vec<f64> = self.coordinates.iter().zip(&end.x).map(|(c, &x)| c.size(x, 0.0, 0.0)).collect();
        let in_sizes = |direction: &Vec<f64>| {
            let longest = direction.iter().zip(&sizes).map(|(d, size)| d.abs() / size).fold(0.0, f64::max);
            direction.iter().map(|d| d / longest).collect()
        };
        let mut directions: Vec<Vec<f64>> = flat.iter().map(in_sizes).collect();
        // A product of zeros moves only if they all do, and its sign may have to change.
        for sign in [1.0, -1.0].into_iter().filter(|_| flat.len() > 1) {
            let rest = |i: usize| directions[1..flat.len()].iter().map(|direction| direction[i]).sum::<f64>();
            directions.push((0..sizes.len()).map(|i| sign * directions[0][i] + rest(i)).collect());
        }
        let worth = (10.0 * end.noise).max(1e-8);
        let mut steps = [0.1, -0.1, 1e-3, -1e-3]
            .into_iter()
            .flat_map(|share| directions.iter().map(move |direction| (share, direction)));
        steps.find_map(|(share, direction)| {
            let moved = |(i, c): (usize, &Coordinate)| c.clamp(end.x[i] + share * direction[i]);
            let mut x: Vec<f64> = self.coordinates.iter().enumerate().map(moved).collect();
            (self.objective.cost(&mut x) < end.cost - worth).then_some(x)
        })
    }

    pub fn finish(&mut self, method: Method, start: &[f64]) -> End {
        self.descent.known = None;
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
            evaluations: 0,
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
        End { x, cost, noise: 0.0, converged, effort: 0.0, evaluations: 0, hopped: false }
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
