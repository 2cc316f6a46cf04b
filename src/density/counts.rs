//! Columns of whole numbers. Each is fitted as a continuous variable whose rounding it is (continuous convolution).

use itertools::Itertools;
use nalgebra::DMatrix;
use rand::Rng;
use serde::{Deserialize, Serialize};

use super::bandwidth::usual_step;
use super::copula::clamped_share;
use super::scale::UNBOUNDED;
use super::variable::Variable;
use crate::numeric::{doubled_ranks, normal_cdf, normal_quantile, ordered, sorted};
use crate::work::{Result, Work};

/// Of the Gibbs sampler that orders tied rows. It starts near its goal, at the average ranks.
const SWEEPS: usize = 20;

/// What a column of whole numbers has beyond its continuous variable.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Count {
    /// The least and the greatest whole number within its bounds.
    range: [f64; 2],
    /// The factor on its bandwidth. Kernels carry mass from a common value to its rarer neighbours, so the more rows
    /// each value has, the narrower they are.
    pub narrowing: f64,
}

impl Count {
    /// `None` unless the values are whole, most of them repeat, and their usual step is 1.
    pub fn of(Variable { values, log, bounds: [lower, upper], .. }: &Variable, held_out: &[f64]) -> Option<Count> {
        let all = values.iter().chain(held_out).copied();
        let all = all.clone().all(|value| value.fract() == 0.0).then(|| sorted(all))?;
        let distinct = all.chunk_by(|one, other| one == other).count();
        let range = [if *log { lower.ceil().max(1.0) } else { lower.ceil() }, upper.floor()];
        (usual_step(&all) == Some(1.0)).then(|| Count { range, narrowing: (distinct as f64 / all.len() as f64).sqrt() })
    }

    pub fn clamp(self, value: f64) -> f64 {
        value.clamp(self.range[0], self.range[1])
    }

    pub fn round(self, value: f64) -> f64 {
        // Adding zero takes the sign off -0.
        self.clamp(value.round()) + 0.0
    }

    /// The fewest whole numbers among those that the intervals touch which hold as many of the draws as they do.
    ///
    /// Narrow kernels leave holes between a rare value's rows, which lower the edge but are no matter once rounded. So
    /// the result need not hold more than the `level` and its standard error in the fitted `rows`.
    pub fn intervals(self, intervals: &[[f64; 2]], draws: &[f64], level: f64, rows: usize) -> Vec<[f64; 2]> {
        let held = |draws: &[f64], [lower, upper]: [f64; 2]| {
            draws.partition_point(|&draw| draw <= upper) - draws.partition_point(|&draw| draw < lower)
        };
        let draws = sorted(draws.iter().copied());
        let enough = (level + (level * (1.0 - level) / rows as f64).sqrt()) * draws.len() as f64;
        let wanted = intervals.iter().map(|&ends| held(&draws, ends)).sum::<usize>().min(enough as usize);
        let draws = Vec::from_iter(draws.into_iter().map(|draw| self.round(draw)));
        let mut pieces: Vec<[f64; 2]> = Vec::new();
        for [lower, upper] in intervals.iter().map(|ends| ends.map(|end| self.round(end))) {
            match pieces.last_mut() {
                Some(last) if lower <= last[1] + 1.0 => last[1] = upper,
                _ => pieces.push([lower, upper]),
            }
        }
        loop {
            let total: usize = pieces.iter().map(|&ends| held(&draws, ends)).sum();
            let ends = (0..pieces.len()).flat_map(|k| [0, 1].map(|side| (held(&draws, [pieces[k][side]; 2]), k, side)));
            let Some((_, k, side)) = ends.min().filter(|rarest| total >= wanted + rarest.0) else { return pieces };
            pieces[k][side] += [1.0, -1.0][side];
            pieces.retain(|[lower, upper]| lower <= upper);
        }
    }
}

/// Spreads the rows at each value of a count evenly over the unit that rounds to it. The count loses its bounds, which
/// [`Count::round`] enforces instead.
pub fn jitter(variables: &mut [Variable], held_out: &mut [Vec<f64>], counts: &[usize], work: &Work) -> Result<()> {
    let whole = |(index, variable): (usize, &Variable)| {
        Vec::from_iter(variable.values.iter().chain(held_out.get(index).into_iter().flatten()).copied())
    };
    let mut columns = Vec::from_iter(variables.iter().enumerate().map(whole));
    for (&index, ties) in counts.iter().zip(ordered_ties(&columns, counts, work)?) {
        let (mut column, variable) = (std::mem::take(&mut columns[index]), &mut variables[index]);
        for rows in ties {
            for (place, &row) in rows.iter().enumerate() {
                column[row] += (place as f64 + 0.5) / rows.len() as f64 - 0.5;
            }
        }
        if let Some(held_out) = held_out.get_mut(index) {
            *held_out = column.split_off(variable.values.len());
        }
        (variable.values, variable.bounds) = (column, UNBOUNDED);
    }
    Ok(())
}

/// For each count and each of its values, the rows that have it, in an order that keeps the dependence between the
/// columns, which a random one would weaken.
///
/// This is stochastic EM under a Gaussian copula. Each row's normal score is drawn given its other scores, within the
/// stretch of scores that its value occupies.
fn ordered_ties(columns: &[Vec<f64>], counts: &[usize], work: &Work) -> Result<Vec<Vec<Vec<usize>>>> {
    let (n, mut random) = (columns[0].len(), work.seed.named("jitter").random());
    let ranks = Vec::from_iter(columns.iter().map(|column| doubled_ranks(column)));
    let mut scores =
        DMatrix::from_fn(n, columns.len(), |row, j| normal_quantile(f64::from(ranks[j][row] - 1) / (2 * n) as f64));
    let ties = |&j: &usize| {
        let rows = (0..n).sorted_by_cached_key(|&row| ranks[j][row]).collect_vec();
        Vec::from_iter(rows.chunk_by(|&one, &other| ranks[j][one] == ranks[j][other]).map(<[usize]>::to_vec))
    };
    let mut ties = Vec::from_iter(counts.iter().map(ties));
    for _ in 0..SWEEPS {
        let Some(precision) = (scores.tr_mul(&scores) / n as f64).cholesky().map(|root| root.inverse()) else { break };
        for (&j, ties) in counts.iter().zip(&ties) {
            work.cancel.check()?;
            let means = scores.column(j) - &scores * precision.column(j) / precision[(j, j)];
            let (sd, mut below) = (precision[(j, j)].powf(-0.5), 0);
            for rows in ties {
                let ends = [below, below + rows.len()].map(|rank| normal_quantile(rank as f64 / n as f64));
                below += rows.len();
                for &row in rows {
                    let [low, high] = ends.map(|end| normal_cdf((end - means[row]) / sd));
                    let share = clamped_share(low + (high - low) * random.random::<f64>());
                    scores[(row, j)] = (means[row] + sd * normal_quantile(share)).clamp(ends[0], ends[1]);
                }
            }
        }
    }
    for (&j, ties) in counts.iter().zip(&mut ties) {
        ties.iter_mut().for_each(|rows| rows.sort_by_cached_key(|&row| ordered(scores[(row, j)])));
    }
    Ok(ties)
}
