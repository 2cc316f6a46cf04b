//! Minus the log-likelihood and log-prior, with its gradient and information.

use super::Problem;
use super::density::Order;
use super::exactness::{SPIKE, without_intervals};
use super::sums::{Adder, Sums};
use crate::infer::search::{Coordinate, Landscape, Local};
use crate::model::Family;
use crate::model::compile::wide;
use crate::solve::{Block, Simulator};
use crate::work::{Cancel, Result};

/// The solver's tolerance while starts are only being told apart.
const COARSE: f64 = 1e-5;
/// However loose the solver's tolerance, a search follows whatever is less flat than this.
const MOST_FLAT: f64 = 1e-6;

/// A problem's cost on the scale of the search. Evaluating it allocates nothing.
///
/// A noise scale with a closed-form optimum is not searched for: each evaluation overwrites its entry of the
/// position with that optimum, unless it was [released](Objective::release).
pub struct Objective<'a> {
    pub problem: &'a Problem,
    simulator: Simulator,
    cancel: Cancel,
    values: Vec<f64>,
    /// For each of the problem's scales, whether its closed form is used.
    solved: Vec<bool>,
    /// For each of the scales, the sums of its rows as if it were 1. Then those of all other rows.
    sums: Vec<Sums>,
    adder: Adder,
    smoothing: f64,
    has_corners: bool,
    has_prior: bool,
    evaluations: usize,
}

impl<'a> Objective<'a> {
    pub(super) fn new(problem: &'a Problem, cancel: &Cancel) -> Self {
        let priors = problem.free.iter().filter_map(|&p| Some(problem.parameters[p].prior.as_ref()?.family));
        let noises = problem.study.model.observations.iter().map(|observation| observation.family);
        Objective {
            problem,
            simulator: problem.simulator(&problem.experiment, cancel),
            cancel: cancel.clone(),
            values: problem.values(&problem.start),
            solved: vec![true; problem.scales.len()],
            sums: vec![Sums::new(problem.free.len()); problem.scales.len() + 1],
            adder: Adder::default(),
            smoothing: 0.0,
            has_corners: noises.chain(priors).any(Family::has_corner),
            has_prior: true,
            evaluations: 0,
        }
    }

    /// The problem's, in which the solved scales do not move.
    pub fn coordinates(&self) -> Vec<Coordinate> {
        let mut coordinates = self.problem.coordinates.clone();
        self.problem.scales.iter().zip(&self.solved).for_each(|(&i, solved)| coordinates[i].moves = !solved);
        coordinates
    }

    /// Takes a free parameter at the value that it is given, even if it has a closed form.
    pub fn release(&mut self, i: usize) {
        if let Ok(scale) = self.problem.scales.binary_search(&i) {
            self.solved[scale] = false;
        }
    }

    /// Leaves the likelihood alone.
    pub fn drop_prior(&mut self) {
        self.has_prior = false;
    }

    pub fn set_coarse(&mut self, is_coarse: bool) {
        self.simulator.set_tolerance(self.problem.tolerance().max(if is_coarse { COARSE } else { 0.0 }));
    }

    /// The relative error of the model's predictions.
    pub fn precision(&self) -> f64 {
        self.simulator.precision()
    }

    pub fn evaluations(&self) -> usize {
        self.evaluations
    }

    /// A rough count of the operations so far, the search's own included.
    pub fn effort(&self) -> f64 {
        let p = self.problem.free.len();
        self.simulator.effort() as f64 + self.evaluations as f64 * (2000 + (self.problem.n + p) * p * p / 2) as f64
    }

    /// The cost, its gradient and the expected information; an error says what is undefined.
    pub fn expected(&mut self, x: &[f64]) -> Result<Local> {
        let mut local = Local::new(x.to_vec());
        if !self.fill_near(&mut local, Order::Expected) {
            return Err(self.problem.explain(x, &self.cancel));
        }
        // A probability or mean of exactly 0 has no expected information, so its squared score stands in.
        for i in (0..x.len()).filter(|&i| self.problem.coordinates[i].is_bound(x[i])) {
            if local.diagonal(i) == 0.0 {
                local.curvature[i * x.len() + i] = local.gradient[i].powi(2);
            }
        }
        Ok(local)
    }

    /// Why the data cannot say how uncertain the estimates at these values are, if they cannot.
    pub fn without_intervals(&mut self, values: &[f64]) -> Result<Option<&'static str>> {
        Ok(without_intervals(self.problem, &mut self.simulator, values)?)
    }

    /// Whether the likelihood grows without limit around `x`, as the noise of a few rows shrinks to nothing.
    pub fn is_spike(&mut self, x: &[f64]) -> bool {
        let problem = self.problem;
        let noises = problem.is_noise.iter().filter(|is_noise| **is_noise).count();
        // Scales with a closed form belong to whole sets of rows, and the search cannot single out a few.
        noises > problem.scales.len() && self.without_intervals(&problem.values(x)).is_ok_and(|why| why == Some(SPIKE))
    }

    /// Whether, in the latest evaluation, the residuals of neighbouring rows agreed more than they would by chance once in 100 times.
    pub fn misses_trend(&self) -> bool {
        self.sums.iter().any(|sums| sums.serial * (sums.rows as f64).sqrt() > 2.33 * sums.squares)
    }

    /// Whether, in the latest evaluation, a coarse solver's error was not negligible beside the noise.
    pub fn is_too_coarse(&self) -> bool {
        let is_swamped = |(scale, sums): (usize, &Sums)| {
            let error = self.precision().powi(2) * sums.signal;
            if scale < self.problem.scales.len() { error > 1e-3 * sums.squares } else { error > 1e-2 }
        };
        self.precision() > self.problem.tolerance() && self.sums.iter().enumerate().any(is_swamped)
    }

    /// On a bound where the model has no derivative, as a root has none at 0, takes those from just inside.
    fn fill_near(&mut self, local: &mut Local, order: Order) -> bool {
        if self.fill(local, order) {
            return true;
        }
        let coordinates = &self.problem.coordinates;
        if !local.cost.is_finite() || !coordinates.iter().zip(&local.x).any(|(c, &x)| c.is_bound(x)) {
            return false;
        }
        let (x, cost) = (local.x.clone(), local.cost);
        for (x, c) in local.x.iter_mut().zip(coordinates).filter(|(x, c)| c.is_bound(**x)) {
            *x += 1e-12 * c.size(*x, 0.0, 0.0) * if *x <= c.lower { 1.0 } else { -1.0 };
        }
        let is_defined = self.fill(local, order);
        (local.x, local.cost) = (x, cost);
        is_defined
    }

    /// Runs the model, fills the sums and solves for the scales. Returns the cost.
    fn evaluate(&mut self, x: &mut [f64], order: Order) -> f64 {
        let Objective { problem, sums, adder, values, .. } = self;
        self.evaluations += 1;

        problem.fill_values(x, values);
        problem.scales.iter().for_each(|&i| values[problem.free[i]] = 1.0);
        sums.iter_mut().for_each(|sums| sums.reset(order));
        adder.rewind();
        let mut add = |block: &Block| add(problem, block, order, adder, sums);
        if self.simulator.run(values, order != Order::Value, &mut add).is_err() {
            return f64::INFINITY;
        }
        let mut cost = 0.0;
        for (scale, sums) in sums.iter().enumerate() {
            let mut sd = 1.0;
            if let Some(&i) = problem.scales.get(scale) {
                if self.solved[scale] && sums.squares.is_finite() {
                    // A perfect fit still has the noise of rounding.
                    let best = (sums.squares.max(1e-32 * sums.signal) / sums.rows as f64).sqrt().max(1e-100);
                    let coordinate = &problem.coordinates[i];
                    x[i] = coordinate.clamp(if coordinate.log { best.ln() } else { best });
                }
                sd = problem.own(i, x[i]);
                values[problem.free[i]] = sd;
                cost += sums.rows as f64 * sd.ln();
            }
            cost += sums.rest + 0.5 * sums.squares / (sd * sd);
        }
        let (others, scratch) = (&mut sums[problem.scales.len()], &mut adder.derivatives);
        for (i, &parameter) in problem.free.iter().enumerate().filter(|_| self.has_prior) {
            if let Some(prior) = &problem.parameters[parameter].prior {
                let [log_density, slope, information] = prior.expand(values[parameter], order, scratch);
                cost -= log_density;
                others.gradient[i] -= slope;
                others.add_curvature(i, i, information);
            }
        }
        if cost.is_finite() { cost } else { f64::INFINITY }
    }

    fn fill(&mut self, local: &mut Local, order: Order) -> bool {
        local.cost = self.evaluate(&mut local.x, order);
        if !local.cost.is_finite() {
            return false;
        }
        let (problem, n) = (self.problem, local.x.len());
        local.gradient.fill(0.0);
        local.curvature.fill(0.0);
        let mut exposure = 0.0;
        for (scale, sums) in self.sums.iter().enumerate() {
            let mut weight = 1.0;
            if let Some(&i) = problem.scales.get(scale) {
                let sd = self.values[problem.free[i]];
                weight = sd.powi(-2);
                local.gradient[i] = (sums.rows as f64 - weight * sums.squares) / sd;
                local.curvature[i * n + i] = 2.0 * sums.rows as f64 * weight;
            }
            local.gradient.iter_mut().zip(&sums.gradient).for_each(|(sum, term)| *sum += weight * term);
            local.curvature.iter_mut().zip(&sums.curvature).for_each(|(sum, term)| *sum += weight * term);
            exposure += sums.exposure * weight * weight;
        }
        let stretch = |i: usize| if problem.coordinates[i].log { self.values[problem.free[i]] } else { 1.0 };
        for i in 0..n {
            local.gradient[i] *= stretch(i);
            for j in i..n {
                let entry = local.curvature[i * n + j] * stretch(i) * stretch(j);
                (local.curvature[i * n + j], local.curvature[j * n + i]) = (entry, entry);
            }
        }
        let rounding = 4.0 * f64::EPSILON * (local.cost.abs() + problem.n as f64);
        local.noise = 4.0 * self.precision() * exposure.sqrt() + rounding;
        // By the fit's own tolerance: a coarse search must not give up on what the exact one would follow.
        local.flat = (100.0 * self.precision().min(problem.tolerance())).powi(2).min(MOST_FLAT);
        local.is_finite()
    }
}

fn add(problem: &Problem, block: &Block, order: Order, adder: &mut Adder, sums: &mut [Sums]) {
    let (observed, moving) = (&problem.observed[block.readout], &problem.moving[block.readout]);
    let family = problem.study.model.observations[block.readout].family;
    let mut scale = None;
    adder.parameters.clear();
    for (position, &parameter) in block.parameters.iter().enumerate() {
        let Some(i) = problem.index[parameter] else { continue };
        match problem.scales.binary_search(&i) {
            Ok(found) if problem.study.scalable[block.readout] => scale = Some(found),
            _ => adder.parameters.push((position, i)),
        }
    }
    let sums = &mut sums[scale.unwrap_or(problem.scales.len())];
    let is_normal = matches!(family, Family::Normal | Family::Lognormal) && observed.censoring.is_none();
    if is_normal && (scale.is_some() || !moving.contains(&1)) {
        wide(
            #[inline(always)]
            || adder.add_normal(block, &observed.columns[0], family.is_logarithmic(), order, sums),
        );
    } else {
        adder.add_any(block, family, observed, moving, order, sums);
    }
}

impl Landscape for Objective<'_> {
    fn expand(&mut self, local: &mut Local) -> bool {
        self.fill_near(local, Order::Search { smoothing: self.smoothing })
    }

    fn cost(&mut self, x: &mut [f64]) -> f64 {
        self.evaluate(x, Order::Value)
    }

    fn smooth(&mut self, width: f64) -> bool {
        self.smoothing = width;
        self.has_corners
    }
}
