//! Steps by Dormand-Prince until the system turns stiff, and then by BDF.

use std::sync::Arc;

use super::bdf::Bdf;
use super::dormand_prince::DormandPrince;
use super::sparse_lu::Factors;
use super::system::{LinearSolver, Stuck, System};
use super::{Scales, SparseLu};
use crate::model::compile::wide;

/// A stretch this many times longer than the fastest relaxation is stiff from the start.
const STIFF_SPAN: f64 = 500.0;
const STEPS_BETWEEN_CHECKS: usize = 12;
const LONGEST_CASCADE: usize = 50;

#[derive(Clone, Default)]
pub struct StiffnessSwitch {
    sparsity: Arc<SparseLu>,
    explicit: DormandPrince,
    implicit: Bdf<Factors>,
    pub is_stiff: bool,
    /// Explicit steps since the last restart.
    steps: usize,
    t: f64,
    /// Where the stretch ends.
    stop: f64,
    width: usize,
    forcing: Vec<f64>,
    jacobian: Vec<f64>,
    probe: Vec<f64>,
}

impl StiffnessSwitch {
    pub fn new(sparsity: Arc<SparseLu>) -> Self {
        StiffnessSwitch { sparsity, width: 1, ..Default::default() }
    }

    /// At the end of the last step.
    #[inline(always)]
    pub fn solution(&self) -> &[f64] {
        if self.is_stiff { self.implicit.solution() } else { self.explicit.solution() }
    }

    /// Of the last step, if that needed it.
    pub fn jacobian(&self) -> Option<&[f64]> {
        self.is_stiff.then(|| self.implicit.jacobian())
    }

    /// Estimates the sizes that states will reach which have been zero all along: first those that the present rates
    /// move, then those that these would move, and so on down a cascade.
    fn foresee(&mut self, system: &mut dyn System, scales: &mut Scales, y: &[f64], span: f64) {
        y.clone_into(&mut self.probe);
        for _ in 0..LONGEST_CASCADE {
            let (mut has_woken, mut any_left) = (false, false);
            for state in (0..self.sparsity.states()).filter(|&state| y[state * self.width] == 0.0) {
                let at = state * self.width;
                if self.probe[at] == 0.0 && scales.peak(state) == 0.0 {
                    let reach = self.forcing[at] * span.min(self.sparsity.own_rate(state, &self.jacobian).recip());
                    if reach.is_normal() {
                        (self.probe[at], has_woken) = (scales.expect(state, reach.abs()).copysign(reach), true);
                    }
                    any_left |= !reach.is_normal();
                }
            }
            if !(has_woken && any_left) {
                return;
            }
            system.linearise(self.t, &self.probe, self.width, &mut self.forcing, &mut self.jacobian);
        }
    }

    pub fn restart(&mut self, system: &mut impl System, scales: &mut Scales, t: f64, y: &[f64], limit: f64) {
        (self.t, self.stop, self.steps, self.width) = (t, limit, 0, scales.width);
        self.forcing.resize(y.len(), 0.0);
        self.jacobian.resize(self.sparsity.entries(), 0.0);
        system.linearise(t, y, scales.width, &mut self.forcing, &mut self.jacobian);
        let (span, fastest) = (limit - t, self.sparsity.fastest_rate(&self.jacobian));
        scales.observe(y);
        let steepest = || self.forcing.iter().step_by(self.width).fold(0.0, |largest, rate| rate.abs().max(largest));
        scales.guess(|| steepest() * span.min(1.0 / fastest));
        self.foresee(system, scales, y, span);
        self.is_stiff = fastest * span > STIFF_SPAN;
        if self.is_stiff {
            self.implicit.restart(system, &*self.sparsity, scales, t, y, span);
        } else {
            let h = (2.0 * scales.tolerance.powf(0.2) / fastest).min(span / 2.0).max(t.abs() * 1e-14);
            self.explicit.restart(&self.sparsity, t, y, h);
        }
    }

    pub fn step(&mut self, system: &mut impl System, scales: &mut Scales, limit: f64) -> Result<f64, Stuck> {
        self.steps += 1;
        if !self.is_stiff && self.steps.is_multiple_of(STEPS_BETWEEN_CHECKS) {
            let (y, h) = (self.explicit.solution(), self.explicit.h);
            system.linearise(self.t, y, scales.width, &mut self.forcing, &mut self.jacobian);
            let fastest = self.sparsity.fastest_rate(&self.jacobian);
            // The diagonal can miss a fast mode, so a long crawl counts as stiff too.
            let (remaining, is_crawling) = (self.stop - self.t, self.steps > 5000 && self.stop - self.t > 1e5 * h);
            self.is_stiff = is_crawling || (fastest * h > 0.4 && remaining > 60.0 * h);
            if self.is_stiff {
                self.implicit.restart(system, &*self.sparsity, scales, self.t, y, remaining);
            }
        }
        self.t = wide(
            #[inline(always)]
            || {
                let end = match self.is_stiff {
                    true => self.implicit.step(system, &*self.sparsity, scales, limit)?,
                    false => self.explicit.step(system, &self.sparsity, scales, limit)?,
                };
                scales.observe(self.solution());
                Ok(end)
            },
        )?;
        Ok(self.t)
    }

    pub fn interpolate(&mut self, t: f64, y: &mut [f64]) {
        wide(
            #[inline(always)]
            || if self.is_stiff { self.implicit.interpolate(t, y) } else { self.explicit.interpolate(t, y) },
        );
    }

    /// A rough count of the operations in one step.
    pub fn cost(&self) -> usize {
        let evaluation = (self.sparsity.entries() + 5 * self.sparsity.states()) * (3 + self.width);
        if self.is_stiff { evaluation + self.sparsity.operations(self.width) } else { 6 * evaluation }
    }
}
