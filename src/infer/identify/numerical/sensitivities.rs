//! Sensitivities at one point, weighted by how well they are known, and their singular values.

use std::collections::BTreeMap;

use nalgebra::DMatrix;
use serde::{Deserialize, Serialize};

use crate::infer::identify::algebra::{Echelon, largest};
use crate::infer::identify::cases::Cases;
use crate::solve::{Block, Experiment, Simulator};
use crate::work::{Cancel, Error, Result};

/// A parameter's sensitivities are enlarged to the size of the strongest one's, but by no more than this: they
/// may be nothing but error.
const MOST_GAIN: f64 = 1e4;
/// The ratio of neighbouring singular values that counts as a gap.
const GAP: f64 = 1e4;

/// The matrix `∂ output / ∂ log parameter` of some experiments, whose rank at a generic point is the number of
/// identifiable combinations (Catchpole, Morgan and Viallefont 2002).
pub struct Sensitivities {
    /// The longest first. The first that can be solved is used.
    experiments: Vec<Experiment>,
    /// For each readout, how many outputs it has.
    outputs: Vec<usize>,
    /// For each row, its series and its window within that. Rows of one window are scaled alike.
    places: Vec<(usize, usize)>,
    /// Of all parameters. Those of `unknown` are replaced.
    values: Vec<f64>,
    unknown: Vec<usize>,
    tolerance: f64,
    /// The effort of a [`RoughSolve`] past which a shorter experiment is taken.
    pub budget: usize,
}

/// The singular value decomposition at one point.
#[derive(Serialize, Deserialize)]
pub struct Svd {
    pub point: Vec<f64>,
    /// How many singular values are surely more than error.
    pub rank: usize,
    pub gap: f64,
    pub is_clear: bool,
    pub singular_values: Vec<f64>,
    pub flat: Vec<Vec<f64>>,
}

/// One output at one row: where it belongs, then its value and its derivatives by the parameters' logarithms.
type Line = ([usize; 4], Vec<f64>);

/// What a solve at a loose tolerance and without sensitivities shows.
pub struct RoughSolve {
    pub effort: usize,
    /// From the least to the greatest value, summed over the readouts.
    pub swing: f64,
}

impl RoughSolve {
    /// `None` if the solve fails.
    pub fn of(experiment: &Experiment, values: &[f64], cancel: &Cancel) -> Option<RoughSolve> {
        let (mut simulator, mut ranges) = (experiment.simulator(cancel), BTreeMap::new());
        simulator.set_tolerance(1e-6);
        let mut widen = |block: &Block| {
            for &value in block.values(0).iter().filter(|value| value.is_finite()) {
                let [least, most] = ranges.entry(block.readout).or_insert([value; 2]);
                (*least, *most) = (value.min(*least), value.max(*most));
            }
        };
        simulator.run(values, false, &mut widen).ok()?;
        Some(RoughSolve { effort: simulator.effort(), swing: ranges.values().map(|[least, most]| most - least).sum() })
    }
}

impl Sensitivities {
    pub fn new(cases: &Cases, experiments: Vec<Experiment>, places: Vec<(usize, usize)>, values: Vec<f64>) -> Self {
        let (outputs, unknown) = (cases.outputs.iter().map(Vec::len).collect(), cases.unknown.clone());
        let tolerance = if cases.model.space.is_some() { 1e-8 } else { 1e-10 };
        Sensitivities { experiments, outputs, places, values, unknown, tolerance, budget: usize::MAX }
    }

    fn values(&self, point: &[f64]) -> Vec<f64> {
        let mut values = self.values.clone();
        self.unknown.iter().zip(point).for_each(|(&index, &value)| values[index] = value);
        values
    }

    fn lines(&self, simulator: &mut Simulator, point: &[f64]) -> Result<Vec<Line>> {
        let mut lines = Vec::new();
        let outcome = simulator.run(&self.values(point), true, &mut |block| {
            for output in 0..self.outputs[block.readout] {
                for (position, &row) in block.rows.iter().enumerate() {
                    let mut line = vec![0.0; 1 + point.len()];
                    line[0] = block.values(output)[position];
                    for (j, parameter) in block.parameters.iter().enumerate() {
                        if let Ok(index) = self.unknown.binary_search(parameter) {
                            line[1 + index] = block.gradient(output, j)[position] * point[index];
                        }
                    }
                    lines.push(([block.readout, output, self.places[row].0, self.places[row].1], line));
                }
            }
        });
        outcome.map(|()| lines).map_err(|failure| Error::new(format!("the model cannot be solved: {failure}")))
    }

    pub fn svd(&self, point: &[f64], cancel: &Cancel) -> Result<Svd> {
        // A model that is quiet at most points may oscillate at this one.
        let is_costly = |experiment: &&Experiment| {
            RoughSolve::of(experiment, &self.values(point), cancel).is_none_or(|trial| trial.effort > self.budget)
        };
        let skipped =
            self.experiments.iter().take(self.experiments.len().saturating_sub(1)).take_while(is_costly).count();
        let mut attempts = self.experiments[skipped..].iter().map(|experiment| self.svd_of(experiment, point, cancel));
        let first = attempts.next().unwrap_or_else(|| Err(Error::new("there is nothing to measure")));
        first.or_else(|error| attempts.find(Result::is_ok).unwrap_or(Err(error)))
    }

    fn svd_of(&self, experiment: &Experiment, point: &[f64], cancel: &Cancel) -> Result<Svd> {
        let mut simulator = experiment.simulator(cancel);
        simulator.set_tolerance(self.tolerance);
        let (lines, precision) = (self.lines(&mut simulator, point)?, simulator.precision());
        // Other last digits and another tolerance give other errors, so the difference shows their size.
        simulator.set_tolerance(5.0 * self.tolerance);
        let nudged = point.iter().enumerate().map(|(i, value)| value * (1.0 + (1 + i % 3) as f64 * f64::EPSILON));
        let again = self.lines(&mut simulator, &nudged.collect::<Vec<_>>())?;
        let rows = weighted(lines, again, 10.0 * precision);
        if rows.is_empty() {
            return Err(Error::new("the model is undefined at every row, at each of the parameter values tried"));
        }
        Ok(decompose(&rows, point, 10.0 * precision))
    }
}

/// The derivatives, scaled so that none exceeds 1 and no error exceeds `error`.
fn weighted(lines: Vec<Line>, again: Vec<Line>, error: f64) -> Vec<Vec<f64>> {
    let is_finite = |line: &Line| line.1.iter().all(|entry| entry.abs() < 1e150);
    let mut pairs: Vec<_> = lines.into_iter().zip(again).filter(|(a, b)| is_finite(a) && is_finite(b)).collect();
    pairs.sort_by_cached_key(|pair| pair.0.0);
    let mut rows = Vec::new();
    for series in pairs.chunk_by(|a, b| a.0.0[..3] == b.0.0[..3]) {
        // A solver measures its error against the largest values so far.
        let mut size = 1e-150f64;
        for window in series.chunk_by(|a, b| a.0.0 == b.0.0) {
            size = window.iter().map(|pair| largest(&pair.0.1)).fold(size, f64::max);
            let differences = window.iter().flat_map(|(a, b)| a.1.iter().zip(&b.1).map(|(a, b)| (a - b).abs()));
            let scale = size.max(differences.fold(0.0, f64::max) / error);
            rows.extend(window.iter().map(|pair| pair.0.1[1..].iter().map(|entry| entry / scale).collect()));
        }
    }
    rows
}

fn decompose(rows: &[Vec<f64>], point: &[f64], error: f64) -> Svd {
    let count = point.len();
    let mut matrix = DMatrix::from_fn(rows.len().max(count), count, |i, j| rows.get(i).map_or(0.0, |row| row[j]));
    // Entries are at most 1, so a column far shorter than that is weak even if all of them are.
    let norms: Vec<f64> = matrix.column_iter().map(|column| column.norm()).collect();
    let least = largest(&norms).max(1.0) / MOST_GAIN;
    let scales: Vec<f64> = norms.iter().map(|norm| norm.max(least)).collect();
    matrix.column_iter_mut().zip(&scales).for_each(|(mut column, scale)| column /= *scale);
    let decomposed = matrix.qr().r().svd(false, true);
    let values: Vec<f64> = decomposed.singular_values.iter().copied().collect();
    let vectors = decomposed.v_t.unwrap_or_else(|| DMatrix::identity(count, count));

    // Error in a combination of columns is at most that of its entries, enlarged as the columns were.
    let floor = |k: usize| {
        let gain = vectors.row(k).iter().zip(&scales).map(|(entry, scale)| (entry / scale).powi(2)).sum::<f64>().sqrt();
        error * (gain * (rows.len() as f64).sqrt()).max(1.0)
    };
    let rank = (0..count).take_while(|&k| values[k] > 3.0 * floor(k)).count();
    let last = if rank == 0 { 1.0 } else { values[rank - 1] };
    let gap = last / values.get(rank).map_or(error, |next| next.max(error / 1e3));

    let span = Echelon::of(count, 1e-12, (rank..count).map(|k| vectors.row(k).iter().copied().collect()));
    let negligible = (30.0 / gap).clamp(1e-9, 1e-3);
    let own = |(j, entry): (usize, &f64)| if entry.abs() > negligible { entry / scales[j] * point[j] } else { 0.0 };
    let direction = |(pivot, row): &(usize, Vec<f64>)| -> Vec<f64> {
        row.iter().enumerate().map(own).map(|entry| entry * scales[*pivot]).collect()
    };
    let singular_values = values.iter().map(|value| value / values[0].max(error)).collect();
    let flat = span.rows.iter().map(direction).collect();
    Svd { point: point.to_vec(), rank, gap, is_clear: gap >= GAP, singular_values, flat }
}
