//! Finds a noise parameter's [`Adjustment`] from how the information about the means changes with it.

use crate::infer::likelihood::{Adjustment, Problem, Tabulated};
use crate::numeric::{Arrow, Directions};
use crate::optimise::Evaluation;
use crate::work::{Result, rule};

/// The step in a noise parameter's logarithm, for derivatives by differences.
pub const NUDGE: f64 = 1e-3;
/// A noise parameter with less leverage than this moves no standard error.
const NEGLIGIBLE: f64 = 1e-7;
/// The closed form may miss the true term by this much, two standard errors from the estimate.
const TOLERANCE: f64 = 0.1;
/// In the parameter's logarithm: the furthest from the estimate that the closed form is checked.
const FURTHEST: f64 = 4.0;

/// The share of the variance along an axis that comes from a noise parameter: half of `d log v / d log θ`.
pub fn variance_share(nudged: &Arrow, axis: &[f64]) -> f64 {
    (1.0 - nudged.quadratic(axis)) / -(-2.0 * NUDGE).exp_m1()
}

/// The trace of `M` and of `M²`, where `M` is the share of the information along `axes` that a noise parameter sets.
fn traces(nudged: &Arrow, axes: &Directions) -> (f64, f64) {
    let (left, lost) = (axes.congruent(nudged), -(-2.0 * NUDGE).exp_m1());
    let trace: f64 = (0..left.size()).map(|k| 1.0 - left.diagonal(k)).sum();
    (trace / lost, left.distance_from_identity() / (lost * lost))
}

/// Of the free parameter `index`, with the count of its rows that the means use up. `None` if it hardly affects them.
/// `axes` are those of the information about the means `at` the estimate.
pub fn adjustment(
    problem: &Problem,
    index: usize,
    (at, axes): (&Evaluation, &Directions),
    information: &mut dyn FnMut(&[f64]) -> Result<Evaluation>,
) -> Result<Option<(Adjustment, f64)>> {
    let (x, estimate) = (&at.x, problem.own(index, at.x[index]));
    let (leverage, squares) = traces(&information(&problem.scaled(x, index, NUDGE.exp()))?.curvature, axes);
    if leverage.is_nan() || leverage.abs() <= NEGLIGIBLE {
        return Ok(None);
    }
    // A parameter that lessens the noise divides a part of the variance, and that part is twice `M`.
    let share = (squares / leverage * if leverage < 0.0 { -2.0 } else { 1.0 }).min(1.0);
    let simple = Adjustment { index, estimate, leverage, share, power: leverage.signum(), table: None };
    if problem.is_scale(index) {
        return Ok(Some((Adjustment { power: -2.0, ..simple }, leverage)));
    }
    let lost = if problem.is_memory(index) { leverage.abs().min(squares) } else { squares };
    Ok(Some((Adjustment { table: table_if_needed(problem, &simple, (at, axes), information), ..simple }, lost)))
}

/// The true term, if the closed form of `simple` misses it.
pub fn table_if_needed(
    problem: &Problem,
    simple: &Adjustment,
    (at, axes): (&Evaluation, &Directions),
    information: &mut dyn FnMut(&[f64]) -> Result<Evaluation>,
) -> Option<Tabulated> {
    let (&Adjustment { index, estimate, leverage, .. }, coordinate) = (simple, &problem.coordinates[simple.index]);
    let mut term = |value: f64| {
        let moved = information(&problem.scaled(&at.x, index, value / estimate)).ok()?;
        Some(0.5 * axes.congruent(&moved.curvature).log_determinant()).filter(|term| term.is_finite())
    };
    if problem.is_memory(index) && !problem.is_population() {
        // Memory takes information from a level, and once it is long gives some to a slope.
        return Tabulated::new(estimate, None, term).map(|table| table.levelled(false));
    }
    let is_signed = !coordinate.log && coordinate.lower < 0.0 && coordinate.upper > 0.0;
    if problem.is_spread_of_series(index) && !is_signed && !problem.is_population() {
        // It can grow without end as the memory does, so its term must not level off.
        return Tabulated::new(estimate, None, term);
    }
    let mut misses = |value: f64| term(value).is_some_and(|term| (term - simple.at(value)[0]).abs() > TOLERANCE);
    let stderr = at.curvature.diagonal(index).sqrt().recip();
    let to_more_noise = (2.0 * stderr / coordinate.per_logarithm(estimate).abs()).min(FURTHEST).copysign(leverage);
    let is_wrong = misses(estimate * to_more_noise.exp()) && rule("tabulated-adjustment");
    let is_shift = is_signed && (is_wrong || misses(estimate - 2.0 * stderr) || misses(estimate + 2.0 * stderr));
    let shifted = if is_shift { Tabulated::new(estimate, Some(stderr), &mut term) } else { None };
    if shifted.is_some() || !is_wrong {
        return shifted;
    }
    Tabulated::new(estimate, None, term).map(|table| table.levelled(true))
}
