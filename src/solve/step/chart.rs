//! A system with some of its states replaced by their logarithms.
//!
//! With `y = ±exp(w)`, the rate is `w' = f / y` and a sensitivity is `y_p / y`. The Jacobian's entries become
//! `J_ij y_j / y_i`, less `f_i / y_i` on the diagonal.
//!
//! States that sink below [`SURFACE`] would soon leave the range of floating point. Each is then given to the system in a
//! unit of its own size. To events, which take plain numbers, they are *shown* at a higher level, in the same order and
//! with every ratio that is not negligible kept.

use super::system::{LinearSolver, OdeSystem, System};
use super::{Scales, SparseLu};

/// This and the next two are natural logarithms. The first is relative to a state's floor.
const SURFACE: f64 = -250.0;
/// A ratio that makes the lower state negligible.
pub const GAP: f64 = 50.0;
const LOWEST_SHOWN: f64 = -650.0;
/// A coordinate is this times a level, and has this as its floor. So the error allowed in a logarithm doubles only at a
/// depth of a hundred.
pub const STRETCH: f64 = 0.01;

#[derive(Debug, Clone, Copy)]
pub struct Logarithm {
    pub state: usize,
    sign: f64,
    /// The logarithm of the state's floor. A level is that of the state over its floor.
    unit: f64,
}

/// A state that is shown above its true level.
#[derive(Debug, Clone, Copy)]
pub struct Sunk {
    pub state: usize,
    /// The level and the value that it is shown at.
    shown: f64,
    value: f64,
    pub depth: f64,
}

impl Sunk {
    /// Whether the state is still down there at this value, which an event or a feed may have raised.
    pub fn is_still(&self, value: f64) -> bool {
        value.abs() < self.value.abs() * (0.5 * GAP).exp()
    }
}

#[derive(Debug, Clone, Default)]
pub struct Chart {
    pub logarithms: Vec<Logarithm>,
    /// Each logarithm's level and its index, highest first.
    levels: Vec<(f64, usize)>,
    y: Vec<f64>,
    /// The logarithm of each state's unit in `y`; empty if none has sunk.
    units: Vec<f64>,
    factors: Vec<f64>,
    jacobian: Vec<f64>,
}

impl Chart {
    /// Takes the logarithms of these states of `y`, in place.
    pub fn draw(&mut self, states: impl Iterator<Item = usize>, scales: &Scales, sunk: &[Sunk], y: &mut [f64]) {
        self.logarithms.clear();
        for state in states {
            let row = &mut y[state * scales.width..][..scales.width];
            let (value, unit) = (row[0], scales.floor(state).ln());
            let shown = value.abs().ln() - unit;
            let own = sunk.iter().find(|known| known.state == state && known.is_still(value));
            // What is fed by a sunk state lies as deep as that.
            let nearest = || sunk.iter().min_by(|a, b| (a.shown - shown).abs().total_cmp(&(b.shown - shown).abs()));
            let known = own.or_else(|| nearest().filter(|known| (known.shown - shown).abs() < GAP));
            self.logarithms.push(Logarithm { state, sign: value.signum(), unit });
            row.iter_mut().for_each(|lane| *lane /= value / STRETCH);
            row[0] = STRETCH * (shown - known.map_or(0.0, |known| known.depth));
        }
    }

    /// Turns a point of the chart back into states, in place, and tells `note` of those that have sunk.
    pub fn expand(&mut self, y: &mut [f64], width: usize, mut note: impl FnMut(Sunk)) {
        self.levels.clear();
        self.levels.extend(self.logarithms.iter().map(|each| y[each.state * width] / STRETCH).zip(0..));
        if self.levels.iter().any(|entry| entry.0 < SURFACE) {
            self.levels.sort_unstable_by(|a, b| b.0.total_cmp(&a.0));
        }
        let (mut above, mut higher) = (f64::INFINITY, f64::INFINITY);
        for &(level, index) in &self.levels {
            let Logarithm { state, sign, unit, .. } = self.logarithms[index];
            // A level may be so deep that its sum with a depth has no digits left.
            let is_shown = level < SURFACE;
            above = if is_shown { (above - GAP).min(SURFACE).max(above - (higher - level)).max(level) } else { level };
            higher = level;
            let shown = if above + unit < LOWEST_SHOWN { LOWEST_SHOWN - unit } else { above };
            let (row, value) = (&mut y[state * width..][..width], sign * (shown + unit).exp());
            row.iter_mut().for_each(|lane| *lane *= value / STRETCH);
            row[0] = value;
            if level < SURFACE + GAP {
                note(Sunk { state, shown, value, depth: shown - level });
            }
        }
    }

    /// Puts the states at a point of the chart into `y`, and their units into `units`.
    fn visit(&mut self, point: &[f64], width: usize) {
        point.clone_into(&mut self.y);
        self.units.clear();
        for &Logarithm { state, sign, unit } in &self.logarithms {
            let row = &mut self.y[state * width..][..width];
            let level = row[0] / STRETCH;
            let mut value = sign;
            if level < SURFACE || level + unit < LOWEST_SHOWN {
                self.units.resize(point.len() / width, 0.0);
                self.units[state] = level + unit;
            } else {
                value *= (level + unit).exp();
            }
            row.iter_mut().for_each(|lane| *lane *= value / STRETCH);
            row[0] = value;
        }
    }
}

/// Its Jacobian has the pattern [`SparseLu::with_diagonal`].
pub struct Charted<'a> {
    pub system: &'a mut dyn OdeSystem,
    pub sparsity: &'a SparseLu,
    pub chart: &'a mut Chart,
}

impl System for Charted<'_> {
    fn rates(&mut self, t: f64, point: &[f64], rates: &mut [f64]) {
        self.chart.visit(point, 1);
        self.system.set_units(&self.chart.units);
        self.system.rates(t, &self.chart.y, rates);
        self.system.set_units(&[]);
        self.chart.logarithms.iter().for_each(|each| rates[each.state] /= self.chart.y[each.state] / STRETCH);
    }

    fn linearise(&mut self, t: f64, point: &[f64], width: usize, forcing: &mut [f64], jacobian: &mut [f64]) {
        self.chart.visit(point, width);
        let Chart { logarithms, y, units, factors, jacobian: plain, .. } = &mut *self.chart;
        plain.resize(self.sparsity.entries(), 0.0);
        self.system.set_units(units);
        self.system.linearise(t, y, width, forcing, plain);
        self.system.set_units(&[]);
        factors.clear();
        factors.resize(self.sparsity.states(), 1.0);
        logarithms.iter().for_each(|each| factors[each.state] = y[each.state * width] / STRETCH);
        let mut plain = self.sparsity.places().zip(&*plain).peekable();
        for (place @ (row, column), entry) in self.sparsity.with_diagonal().places().zip(&mut *jacobian) {
            *entry = plain.next_if(|own| own.0 == place).map_or(0.0, |own| own.1 * factors[column] / factors[row]);
        }
        for &Logarithm { state, .. } in &*logarithms {
            forcing[state * width..][..width].iter_mut().for_each(|lane| *lane /= factors[state]);
            let own = &mut jacobian[self.sparsity.with_diagonal().diagonal()[state].1];
            let rest = *own - forcing[state * width] / STRETCH;
            // Where the rate is proportional to the state the two are equal, and the rounding error of a fast rate would
            // pass for a slow one.
            *own = if rest.abs() < 1e-14 * own.abs() { 0.0 } else { rest };
        }
    }
}
