//! Steps the fields of a grid, which is always stiff.

use super::algebra::Factors;
use super::fields::Fields;
use crate::model::compile::wide;
use crate::solve::step::{Ndf, Scales, Stepper, Stuck};

#[derive(Default)]
pub struct Implicit {
    ndf: Ndf<Factors>,
    /// Whether the equations made no sense at the restart.
    is_unsound: bool,
    cost: usize,
}

impl Stepper<Fields> for Implicit {
    fn restart(&mut self, fields: &mut Fields, scales: &mut Scales, t: f64, y: &[f64], limit: f64) {
        let volumes = fields.volumes.clone();
        if volumes.coupling.remembers() {
            self.ndf = Ndf::default();
        }
        self.is_unsound = !fields.is_sound(t, y, true);
        self.cost = volumes.rates.operations() + volumes.coupling.operations(scales.width) + 12 * y.len();
        scales.observe(y);
        scales.guess(|| fields.growth(t, y, limit - t));
        self.ndf.restart(fields, &volumes.coupling, scales, t, y, limit - t);
    }

    fn step(&mut self, fields: &mut Fields, scales: &mut Scales, limit: f64, _: f64) -> Result<f64, Stuck> {
        if self.is_unsound {
            return Err(Stuck);
        }
        let volumes = fields.volumes.clone();
        let end = wide(
            #[inline(always)]
            || {
                let end = self.ndf.step(fields, &volumes.coupling, scales, limit)?;
                scales.observe(self.ndf.solution());
                Ok(end)
            },
        )?;
        if fields.is_sound(end, self.ndf.solution(), false) { Ok(end) } else { Err(Stuck) }
    }

    fn interpolate(&mut self, t: f64, y: &mut [f64]) {
        wide(
            #[inline(always)]
            || self.ndf.interpolate(t, y),
        );
    }

    fn cost(&self) -> usize {
        self.cost
    }
}
