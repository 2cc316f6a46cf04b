//! Whether fields that hardly move, or have all but died out, can grow away from where they are.

use super::fields::Fields;
use crate::solve::step::{LinearSolver, Scales, Stall, System, disturbance_grows};

/// The equations of a grid, linearised at a solution.
pub struct Tangent {
    rates: Vec<f64>,
    pub jacobian: Vec<f64>,
}

impl Tangent {
    pub fn at(fields: &mut Fields, t: f64, y: &[f64], width: usize) -> Tangent {
        let values = Vec::from_iter(y.iter().step_by(width).copied());
        let (mut rates, mut jacobian) = (vec![0.0; values.len()], vec![0.0; fields.volumes.coupling.entries()]);
        fields.linearise(t, &values, 1, &mut rates, &mut jacobian);
        jacobian.iter_mut().filter(|entry| !entry.is_finite()).for_each(|entry| *entry = 0.0);
        Tangent { rates, jacobian }
    }

    /// For each field, the fastest relative growth at any node if all were raised by their `levels`.
    pub fn level_growth(&self, fields: &Fields, levels: &[f64]) -> Vec<f64> {
        let raised = levels.iter().cycle().take(self.rates.len()).map(|&level| [0.0, level, 0.0, 0.0]);
        let (raised, mut rates) = (Vec::from_iter(raised), vec![[0.0; 4]; self.rates.len()]);
        fields.volumes.coupling.multiply_add(&self.jacobian, raised.as_flattened(), 4, rates.as_flattened_mut());
        let fastest =
            |field: usize| rates[field..].iter().step_by(levels.len()).fold(0.0, |most, rate| rate[1].max(most));
        (0..levels.len()).map(|field| if levels[field] > 0.0 { fastest(field) / levels[field] } else { 0.0 }).collect()
    }

    /// Whether a disturbance of fields of these `sizes` grows within a `span` of time.
    pub fn is_unstable(&self, fields: &Fields, scales: &Scales, sizes: &[f64], span: f64) -> bool {
        let coupling = &fields.volumes.coupling;
        let size = |(field, &size): (usize, &f64)| if size > 0.0 { size + scales.floor(field) } else { 0.0 };
        let sizes: Vec<f64> = sizes.iter().enumerate().map(size).collect();
        !coupling.is_dominated(&self.jacobian, &sizes, span)
            && disturbance_grows(coupling, &self.jacobian, &sizes, span)
    }
}

/// Watches for fields that rest at an unstable level, as [`Stall`] does for states.
#[derive(Default)]
pub struct FieldStall {
    /// The unknowns at the last look, and its time.
    last: Vec<f64>,
    looked_at: f64,
    has_moved: Vec<bool>,
}

impl FieldStall {
    pub fn begin(&mut self) {
        self.last.clear();
        self.has_moved.clear();
    }

    /// How far each field has moved since the last look.
    pub fn look(&mut self, t: f64, y: &[f64], width: usize, fields: usize) -> Vec<f64> {
        let mut moves = vec![0.0f64; fields];
        if self.last.is_empty() {
            self.last.extend(y.iter().step_by(width));
            self.has_moved.resize(fields, false);
        }
        for (node, last) in y.chunks_exact(width * fields).zip(self.last.chunks_exact_mut(fields)) {
            for field in 0..fields {
                let value = node[field * width];
                moves[field] = moves[field].max((value - std::mem::replace(&mut last[field], value)).abs());
            }
        }
        self.has_moved.iter_mut().zip(&moves).for_each(|(has_moved, &moved)| *has_moved |= moved > 0.0);
        self.looked_at = t;
        moves
    }

    /// A field of `y` whose error would grow to show before the time `stop`.
    pub fn find(
        &mut self,
        fields: &mut Fields,
        scales: &Scales,
        sizes: &[f64],
        [t, stop]: [f64; 2],
        y: &[f64],
    ) -> Option<usize> {
        let (span, [near, growth]) = (stop - self.looked_at, Stall::limits(scales));
        let moves = self.look(t, y, scales.width, sizes.len());
        let is_slow = |field: usize| self.has_moved[field] && moves[field] < Stall::SLOW * sizes[field];
        (0..sizes.len()).find(|&field| is_slow(field))?;
        let tangent = Tangent::at(fields, t, y, scales.width);
        let is_stalled = |&field: &usize| {
            let alone = Vec::from_iter((0..sizes.len()).map(|other| f64::from(other == field)));
            let own = tangent.level_growth(fields, &alone)[field];
            let mut rates = tangent.rates[field..].iter().step_by(sizes.len());
            own * span > growth && rates.all(|rate| rate.abs() <= near * own * sizes[field])
        };
        let stalled = (0..sizes.len()).filter(|&field| is_slow(field)).find(is_stalled)?;
        tangent.is_unstable(fields, scales, sizes, span).then_some(stalled)
    }
}
