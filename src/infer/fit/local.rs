//! One search from one start, by any method.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::saddle::downhill;
use super::tally::AMPLE_EFFORT;
use super::{Information, Optimum, Spread, Starts};
use crate::infer::likelihood::{Objective, Problem};
use crate::infer::search::{Coordinate, Descent, Effort, Landscape, Stop, nelder_mead, particle_swarm};
use crate::work::{Cancel, Result, Seed};

/// Enough to tell optima apart.
pub const EXPLORE: Effort = Effort { tolerance: 1e-4, iterations: 200, radius: 1.0 };
/// A parameter has lost its influence if a large step changes the deviance by less than this.
const IDLE: f64 = 1e-6;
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
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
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
    /// It lies on a plateau, or its residuals show a trend, so a better optimum would be no surprise.
    pub is_doubtful: bool,
    /// The noise of a few rows has shrunk to nothing, where the likelihood grows without limit.
    pub is_spike: bool,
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
    pub fn explore(&mut self, method: Method, number: usize, best: Option<&[f64]>, spread: Spread, seed: Seed) -> End {
        let before = (self.objective.effort(), self.objective.evaluations());
        self.objective.set_coarse(true);
        self.descent.is_cautious = number == 0 && spread == Spread::Alone && self.can_change_sign();
        let starts = Starts::new(self.problem, &self.coordinates);
        let start = match number {
            0 => starts.first(&mut self.objective, &mut seed.random()),
            _ => starts.numbered(number, best, &mut self.objective, seed),
        };
        let mut end = self.explore_from(start, method, number, seed);
        if number > 0 && !end.cost.is_finite() {
            let start = Starts::new(self.problem, &self.coordinates).defined(number, best, &mut self.objective, seed);
            end = start.map_or(end, |start| self.explore_from(start, method, number, seed));
        }
        end.is_spike = end.cost.is_finite() && self.objective.is_spike(&end.x);
        self.descent.is_cautious = false;
        self.objective.set_coarse(false);
        End {
            effort: self.objective.effort() - before.0,
            evaluations: self.objective.evaluations() - before.1,
            hopped: best.is_some() && number.is_multiple_of(4),
            ..end
        }
    }

    fn explore_from(&mut self, mut start: Vec<f64>, method: Method, number: usize, seed: Seed) -> End {
        if method == Method::NelderMead {
            return self.simplex(start, EXPLORE.tolerance);
        }
        if method == Method::ParticleSwarm {
            let [low, high] = Starts::new(self.problem, &self.coordinates).corners(&start);
            let random = seed.named("swarm").numbered(number).random();
            start = particle_swarm(&mut self.objective, &self.coordinates, &start, [&low, &high], random);
        }
        // The user's start deserves more patience than a random one.
        let effort = Effort { iterations: if number == 0 { 1000 } else { EXPLORE.iterations }, ..EXPLORE };
        let mut stop = self.descent.run(&mut self.objective, &self.coordinates, &start, effort);
        if !matches!(stop, Stop::Undefined | Stop::Joined) && self.objective.is_too_coarse() {
            self.objective.set_coarse(false);
            start.clone_from(&self.descent.here.x);
            stop = self.descent.run(&mut self.objective, &self.coordinates, &start, effort);
        }
        let here = &self.descent.here;
        let is_idle =
            |(i, c): (usize, &Coordinate)| c.moves && here.diagonal(i) * c.size(here.x[i], 0.0, 0.0).powi(2) < IDLE;
        let is_doubtful =
            stop != Stop::Joined && (self.objective.misses_trend() || self.coordinates.iter().enumerate().any(is_idle));
        End { is_doubtful, ..self.remember(stop) }
    }

    /// A long step that takes a parameter across zero often leaves the start's basin for good.
    fn can_change_sign(&self) -> bool {
        self.coordinates.iter().any(|c| c.moves && !c.log && c.lower < 0.0 && c.upper > 0.0)
    }

    /// Keeps the best end so far, so that this searcher's next starts can stop on meeting it.
    fn remember(&mut self, stop: Stop) -> End {
        let Descent { here, known, .. } = &mut self.descent;
        match (stop, known) {
            (Stop::Joined, Some(known)) => {
                here.clone_from(known);
                return self.ended(Stop::Converged);
            }
            // Between kinks, distinct optima lie close together.
            _ if self.problem.study.has_kinks => {}
            (Stop::Converged, known) if known.as_ref().is_none_or(|known| here.cost < known.cost) => {
                *known = Some(here.clone())
            }
            _ => {}
        }
        self.ended(stop)
    }

    /// The only search of a fit. Where it ends on a plateau or a saddle, it tries other ways down from there.
    pub fn finish_alone(&mut self, method: Method, start: &[f64]) -> End {
        let is_cautious = self.can_change_sign();
        self.descent.is_cautious = is_cautious;
        let mut end = self.finish(method, start);
        self.descent.is_cautious = false;
        let ceiling = |end: &End| end.cost - (10.0 * end.noise).max(1e-8);
        for attempt in 0..3 {
            let flat = Information::from_objective(&mut self.objective, &end.x).map_or(Vec::new(), |found| found.flat);
            if flat.is_empty() && end.converged {
                break;
            }
            if attempt == 0 && is_cautious && self.objective.effort() < AMPLE_EFFORT {
                let bold = self.finish(method, start);
                if bold.cost < ceiling(&end) {
                    end = bold;
                    continue;
                }
            }
            let Some(lower) = downhill(&mut self.objective, &self.coordinates, &end.x, &flat, ceiling(&end)) else {
                break;
            };
            let further = self.finish(method, &lower);
            if further.cost < end.cost {
                end = further;
            }
        }
        end
    }

    pub fn finish(&mut self, method: Method, start: &[f64]) -> End {
        self.descent.known = None;
        if method == Method::NelderMead {
            return self.simplex(start.to_vec(), 1e-11);
        }
        let stop = self.descent.run_past_corners(&mut self.objective, &self.coordinates, start, EXACT);
        if stop != Stop::Undefined {
            // What the search never moved from the user's start has no influence, and is not on its way anywhere.
            let mut moved = self.coordinates.clone();
            (0..moved.len()).for_each(|i| moved[i].moves &= self.descent.here.x[i] != self.problem.start[i]);
            self.descent.rest_on_bounds(&mut self.objective, &moved);
        }
        self.ended(stop)
    }

    fn ended(&self, stop: Stop) -> End {
        let here = &self.descent.here;
        let noise = if stop == Stop::Undefined { 0.0 } else { here.noise };
        End { x: here.x.clone(), cost: here.cost, noise, converged: stop == Stop::Converged, ..End::default() }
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
        End { x, cost, converged, ..End::default() }
    }

    /// Whether the cost rises on the way from one end to another, which may both lie on plateaus.
    pub fn has_barrier(&mut self, from: &End, to: &End) -> bool {
        let is_near = |(i, c): (usize, &Coordinate)| (to.x[i] - from.x[i]).abs() < 0.1 * c.size(from.x[i], 0.0, 0.0);
        let mut shares = (1..8).map(|k| f64::from(k) / 8.0);
        !self.coordinates.iter().enumerate().all(is_near)
            && shares.any(|share| {
                let mut x: Vec<f64> = from.x.iter().zip(&to.x).map(|(a, b)| a + share * (b - a)).collect();
                self.objective.cost(&mut x) > from.cost + 1.0
            })
    }

    /// Nothing about an end itself suggests that another start might do better.
    pub fn looks_sound(&self, end: &End) -> bool {
        let is_inside = self.coordinates.iter().zip(&end.x).all(|(c, &x)| !c.is_bound(x));
        end.converged && is_inside && !end.is_doubtful && !end.is_spike && !self.problem.study.has_kinks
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
