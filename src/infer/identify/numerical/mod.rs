//! The rank of sensitivities at random points, decided by a gap in their singular values.

mod gauge;
mod points;
mod schedule;

use rand::Rng;

pub use points::nearby;

use super::algebra::largest;
use super::cases::{Cases, Setting};
use super::combine::{Evidence, Probe};
use crate::work::{Error, Result, Work};
use gauge::{Gauge, Reading};
use points::anywhere;

const PROBES: usize = 12;
/// So many must show the same gap.
const WITNESSES: usize = 3;
/// For each round, the logarithm of the factor within which its points lie.
const RADII: [f64; 5] = [0.3, 0.7, 2.0, 0.2, 4.0];

/// What the probes agree on.
pub struct Finding {
    /// If the rank is not clear, the flat directions are those that may be flat.
    pub evidence: Evidence<f64>,
    pub is_clear: bool,
    /// Of the clearest probe, as shares of the largest.
    pub singular_values: Vec<f64>,
}

/// What ideal data would show, at points around the start values.
pub fn ideally(setting: &Setting, cases: &Cases, work: &Work) -> Result<Finding> {
    // A parameter without a start may be of the size of a column, or of its inverse.
    let mut magnitudes = vec![1.0];
    for name in setting.model.columns.iter().map(|column| column.name.as_str()).chain(["t"]) {
        let most = largest(&schedule::finite(setting.table, name));
        magnitudes.extend([0.3 * most, 3.0 / most].into_iter().filter(|size| size.is_normal()));
    }
    let point = |round: usize, work: &Work| -> Vec<f64> {
        let (magnitudes, mut random) = (if round == 0 { &magnitudes[..1] } else { &magnitudes }, work.seed.random());
        cases.unknown.iter().map(|&i| anywhere(&setting.parameters[i], magnitudes, RADII[round], &mut random)).collect()
    };
    probe(&schedule::ideal(setting, cases, &point(0, work), &work.cancel)?, &point, work)
}

/// What the setting's own rows show, at points around an estimate and around the start values. The second kind
/// keeps a limit that the estimate has run to from passing for a property of the model.
pub fn as_measured(setting: &Setting, cases: &Cases, estimate: &[f64], work: &Work) -> Result<Finding> {
    let rows: Vec<&[usize]> = setting.rows.iter().map(Vec::as_slice).collect();
    let experiment =
        setting.bind(&cases.outputs, setting.table)?.experiment(setting.parameters, setting.free, &rows)?;
    let gauge = Gauge::new(cases, vec![experiment], vec![(0, 0); setting.table.rows()], estimate.to_vec());
    let point = |round: usize, work: &Work| -> Vec<f64> {
        let mut random = work.seed.random();
        let is_near = round == 0 || random.random_bool(0.6);
        let value = |&i: &usize| match &setting.parameters[i] {
            parameter if is_near => nearby(parameter, estimate[i], RADII[round], &mut random),
            parameter => anywhere(parameter, &[1.0], RADII[round], &mut random),
        };
        cases.unknown.iter().map(value).collect()
    };
    probe(&gauge, &point, work)
}

/// `point` gives the parameters for each attempt, and from its round. A rank counts wherever it is highest, since
/// at any point an effect may be too small to see, but none can be seen that is not there.
fn probe(gauge: &Gauge, point: &(dyn Fn(usize, &Work) -> Vec<f64> + Sync), work: &Work) -> Result<Finding> {
    let mut readings: Vec<Reading> = Vec::new();
    let mut failure = None;
    let witnesses = |readings: &[Reading]| {
        let rank = readings.iter().map(|reading| reading.rank).max();
        readings.iter().filter(|reading| Some(reading.rank) == rank && reading.is_clear).count()
    };
    for round in 0..RADII.len() {
        let attempts = if round == 0 { 1 } else { PROBES };
        let read = |_, work: &Work| Ok(gauge.read(&point(round, work), &work.cancel));
        for reading in work.part(round).round("points", attempts, read)? {
            match reading {
                Ok(reading) => readings.push(reading),
                Err(error) => failure = failure.or(Some(error)),
            }
        }
        if readings.iter().any(|reading| reading.flat.is_empty()) || witnesses(&readings) >= PROBES - 2 {
            break;
        }
    }
    let witnesses = witnesses(&readings);
    readings.sort_by(|a, b| (b.rank, b.is_clear).cmp(&(a.rank, a.is_clear)).then(b.gap.total_cmp(&a.gap)));
    let Some(best) = readings.first() else {
        return Err(failure.unwrap_or_else(|| Error::new("the model could not be evaluated")));
    };
    let (is_clear, singular_values) = (best.flat.is_empty() || witnesses >= WITNESSES, best.singular_values.clone());
    readings.truncate(witnesses.clamp(1, PROBES));
    let probes = readings.into_iter().rev().map(|reading| Probe::new(reading.point, reading.flat)).collect();
    Ok(Finding { evidence: Evidence::new(probes), is_clear, singular_values })
}
