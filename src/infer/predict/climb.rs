//! The extreme of a prediction over a well-behaved region, in two or three solves.
//!
//! At each point the deviance is taken as quadratic and the prediction as linear, and the next point is the exact
//! answer to that (Venzon and Moolgavkar 1988). Whatever looks irregular is left to the profile's continuation.

use super::forecast::Forecast;
use crate::infer::fit::Information;
use crate::infer::likelihood::{Objective, Problem};
use crate::infer::sample::Region;
use crate::infer::search::dot;

/// In radii of the region. The error that a step of this length leaves is about its square.
const SETTLED: f64 = 0.02;
/// The same for a spatial model, where that lets several neighbouring rows share a costly solve.
const SETTLED_IN_SPACE: f64 = 0.08;
/// Steps that shrink more slowly than this are no longer guided by the quadratic.
const CONTRACTION: f64 = 0.7;

/// A point with all that a step from it needs, for every row of a forecast.
#[derive(Clone)]
pub struct Station {
    pub x: Vec<f64>,
    pub deviance: f64,
    pub information: Information,
    /// The cost's slope along each of the information's axes.
    pull: Vec<f64>,
    pub rows: Vec<(f64, Vec<f64>)>,
}

/// An end of a band, and the point that gives it.
#[derive(Clone)]
pub struct Summit {
    pub value: f64,
    pub x: Vec<f64>,
}

pub struct Climber<'a> {
    pub region: &'a Region<'a>,
    pub objective: Objective<'a>,
    pub forecast: Forecast<'a>,
}

impl Climber<'_> {
    pub fn station(&mut self, x: &[f64]) -> Option<Station> {
        let local = self.objective.expected(x).ok()?;
        let rows = self.forecast.slopes(&self.region.fit.problem, &local.x).ok()?;
        let information = Information::of(local.curvature, self.objective.precision());
        let pull = information.axes.iter().map(|axis| dot(axis, &local.gradient)).collect();
        Some(Station {
            x: local.x,
            deviance: 2.0 * (local.cost - self.region.fit.best().cost),
            information,
            pull,
            rows,
        })
    }

    /// Where the quadratic at a station puts the end of a row on that side, and how many radii away that is.
    pub fn aim(&self, from: &Station, row: usize, side: f64) -> Option<(Summit, f64)> {
        let ((value, gradient), axes) = (&from.rows[row], &from.information.axes);
        let rise: Vec<f64> = axes.iter().map(|axis| dot(axis, gradient)).collect();
        let radius = (self.region.threshold - from.deviance + dot(&from.pull, &from.pull)).sqrt();
        let stretch = side * radius / dot(&rise, &rise).sqrt();
        let step: Vec<f64> = rise.iter().zip(&from.pull).map(|(rise, pull)| stretch * rise - pull).collect();
        let moved = |i: usize| from.x[i] + axes.iter().zip(&step).map(|(axis, step)| axis[i] * step).sum::<f64>();
        let summit = Summit { value: value + dot(&rise, &step), x: (0..from.x.len()).map(moved).collect() };
        let coordinates = &self.region.fit.problem.coordinates;
        let is_allowed = coordinates.iter().zip(&summit.x).all(|(coordinate, &x)| coordinate.clamp(x) == x);
        (summit.value.is_finite() && stretch.is_finite() && is_allowed && !from.information.is_flat(gradient))
            .then(|| (summit, (dot(&step, &step) / self.region.threshold).sqrt()))
    }

    /// Leaves in `here` the last station, from which the next row can start.
    pub fn climb(&mut self, here: &mut Station, row: usize, side: f64) -> Option<Summit> {
        let (mut longest, rank) = (f64::INFINITY, here.information.rank());
        let settled = if self.region.fit.problem.study.model.space.is_some() { SETTLED_IN_SPACE } else { SETTLED };
        loop {
            let (summit, length) = self.aim(here, row, side).filter(|aim| aim.1 < longest)?;
            if length < settled {
                return (!is_loose(&self.region.fit.problem, &here.x, &here.information)).then_some(summit);
            }
            longest = CONTRACTION * length;
            *here = self.station(&summit.x).filter(|next| next.deviance > 0.0 && next.information.rank() == rank)?;
        }
    }
}

/// Whether the data hardly pin down some parameter at `x`, so that another valley may lead further.
pub fn is_loose(problem: &Problem, x: &[f64], information: &Information) -> bool {
    problem.coordinates.iter().enumerate().any(|(i, coordinate)| {
        let reach = information.axes.iter().map(|axis| axis[i] * axis[i]).sum::<f64>().sqrt();
        reach > coordinate.size(x[i], 0.0, 0.0)
    })
}
