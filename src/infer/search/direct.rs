//! Searches that need no derivatives, from argmin.

use std::cell::RefCell;

use argmin::core::{CostFunction, Error, Executor, State, TerminationReason};
use argmin::solver::neldermead::NelderMead;
use argmin::solver::particleswarm::ParticleSwarm;

use super::{Coordinate, Landscape};
use crate::work::Random;

/// The cost over the moving coordinates alone. It remembers the best point that it was asked about.
struct Moving<'a, 'b> {
    coordinates: &'a [Coordinate],
    moving: Vec<usize>,
    seen: RefCell<Seen<'a, 'b>>,
}

struct Seen<'a, 'b> {
    cost: &'a mut (dyn Landscape + 'b),
    x: Vec<f64>,
    best: Vec<f64>,
    lowest: f64,
}

impl<'a, 'b> Moving<'a, 'b> {
    fn new(cost: &'a mut (dyn Landscape + 'b), coordinates: &'a [Coordinate], start: &[f64]) -> Self {
        let mut x = start.to_vec();
        let lowest = cost.cost(&mut x);
        let moving = (0..x.len()).filter(|&i| coordinates[i].moves).collect();
        Moving { coordinates, moving, seen: RefCell::new(Seen { cost, best: x.clone(), x, lowest }) }
    }

    fn pick(&self, all: &[f64]) -> Vec<f64> {
        self.moving.iter().map(|&i| all[i]).collect()
    }
}

impl CostFunction for &Moving<'_, '_> {
    type Param = Vec<f64>;
    type Output = f64;

    fn cost(&self, point: &Vec<f64>) -> Result<f64, Error> {
        let seen = &mut *self.seen.borrow_mut();
        // Outside the box the cost is that on its surface plus a slope that leads back.
        let mut outside = 0.0;
        for (&i, &x) in self.moving.iter().zip(point) {
            seen.x[i] = self.coordinates[i].clamp(x);
            outside += (x - seen.x[i]).abs() / self.coordinates[i].size(seen.x[i], 0.0, 0.0);
        }
        let cost = seen.cost.cost(&mut seen.x);
        if cost < seen.lowest {
            seen.lowest = cost;
            seen.best.copy_from_slice(&seen.x);
        }
        // Finite, since argmin takes the spread of these.
        Ok((cost + outside).min(1e150))
    }
}

/// Nelder and Mead's (1965) simplex, first spread around `start`, for at most `patience` iterations a vertex.
/// Returns the best point, its cost, and whether the vertices came to agree within the tolerance.
pub fn nelder_mead(
    cost: &mut dyn Landscape,
    coordinates: &[Coordinate],
    start: &[f64],
    spread: &[f64],
    tolerance: f64,
    patience: usize,
) -> (Vec<f64>, f64, bool) {
    let problem = Moving::new(cost, coordinates, start);
    let mut vertices = vec![problem.pick(start); problem.moving.len() + 1];
    for (a, &i) in problem.moving.iter().enumerate() {
        vertices[a + 1][a] += if start[i] + spread[i] > coordinates[i].upper { -spread[i] } else { spread[i] };
    }
    let iterations = (patience * vertices.len()) as u64;
    let settled = problem.moving.is_empty()
        || NelderMead::new(vertices)
            .with_sd_tolerance(tolerance)
            .and_then(|simplex| Executor::new(&problem, simplex).configure(|s| s.max_iters(iterations)).run())
            .is_ok_and(|result| result.state.get_termination_reason() == Some(&TerminationReason::SolverConverged));
    let seen = problem.seen.into_inner();
    (seen.best, seen.lowest, settled)
}

/// The best point that a swarm (Kennedy and Eberhart 1995) finds in a finite box, or `start` if that is better.
pub fn particle_swarm(
    cost: &mut dyn Landscape,
    coordinates: &[Coordinate],
    start: &[f64],
    corners: [&[f64]; 2],
    random: Random,
) -> Vec<f64> {
    let problem = Moving::new(cost, coordinates, start);
    let n = problem.moving.len();
    if n > 0 {
        let corners = (problem.pick(corners[0]), problem.pick(corners[1]));
        let swarm = ParticleSwarm::new(corners, (10 * n).clamp(20, 100)).with_rng_generator(random);
        // The cost never fails, and the best point is remembered whatever becomes of the run.
        Executor::new(&problem, swarm).configure(|state| state.max_iters(100 + 20 * n.min(20) as u64)).run().ok();
    }
    problem.seen.into_inner().best
}
