//! The pattern of a Jacobian, and the factorisation of `I - c J` in that pattern.
//!
//! There is no pivoting: the matrix tends to the identity as the step shrinks, so a step that meets a bad
//! pivot fails its error test and is retried. That lets all the symbolic work be done once.

use std::collections::BTreeSet;

use super::Algebra;

/// Rows of column indices.
#[derive(Debug, Clone, Default)]
struct Rows {
    ends: Vec<u32>,
    columns: Vec<u32>,
}

impl Rows {
    fn push(&mut self, row: impl IntoIterator<Item = usize>) {
        self.columns.extend(row.into_iter().map(|column| column as u32));
        self.ends.push(self.columns.len() as u32);
    }

    #[inline(always)]
    fn range(&self, row: usize) -> std::ops::Range<usize> {
        row.checked_sub(1).map_or(0, |before| self.ends[before] as usize)..self.ends[row] as usize
    }
}

#[derive(Debug, Clone)]
pub struct Sparsity {
    jacobian: Rows,
    diagonal: Vec<usize>,
    /// The states in the order of elimination, which the rows of the factors follow.
    order: Vec<usize>,
    /// The inverse of `order`.
    rank: Vec<usize>,
    lower: Rows,
    upper: Rows,
    operations: usize,
}

#[derive(Debug, Clone, Default)]
pub struct Factors {
    lower: Vec<f64>,
    upper: Vec<f64>,
    /// Reciprocals.
    pivots: Vec<f64>,
    row: Vec<f64>,
}

impl Sparsity {
    /// `rows` lists, for each state, the distinct states that its rate reads; entries are stored in that order.
    /// Without an `order` of elimination, one that makes little fill is found.
    pub fn new(rows: &[Vec<usize>], order: Option<Vec<usize>>) -> Sparsity {
        let order = order.unwrap_or_else(|| minimum_degree(rows));
        let mut rank = vec![0; rows.len()];
        order.iter().enumerate().for_each(|(position, &state)| rank[state] = position);
        let (mut jacobian, mut lower, mut upper, mut diagonal, mut operations) =
            <(Rows, Rows, Rows, Vec<_>, _)>::default();
        for (state, row) in rows.iter().enumerate() {
            diagonal.extend(row.iter().position(|&column| column == state).map(|at| jacobian.columns.len() + at));
            jacobian.push(row.iter().copied());
        }
        let mut seen_in = vec![usize::MAX; rows.len()];
        for (position, &state) in order.iter().enumerate() {
            let mut filled = Vec::new();
            let mut pending: Vec<usize> = rows[state].clone();
            while let Some(column) = pending.pop() {
                if std::mem::replace(&mut seen_in[column], position) != position && column != state {
                    filled.push(rank[column]);
                    if rank[column] < position {
                        let above = &upper.columns[upper.range(rank[column])];
                        operations += 1 + above.len();
                        pending.extend(
                            above.iter().map(|&column| column as usize).filter(|&column| seen_in[column] != position),
                        );
                    }
                }
            }
            filled.sort_unstable();
            let (before, after) = filled.split_at(filled.partition_point(|&other| other < position));
            lower.push(before.iter().map(|&other| order[other]));
            upper.push(after.iter().map(|&other| order[other]));
        }
        Sparsity { jacobian, diagonal, order, rank, lower, upper, operations }
    }

    /// Of a factorisation and a solve.
    pub fn operations(&self, width: usize) -> usize {
        self.operations + (self.lower.columns.len() + self.upper.columns.len()) * width
    }

    /// Factorises `I - c J`.
    #[inline(always)]
    pub fn factorise(&self, c: f64, jacobian: &[f64], factors: &mut Factors) {
        let Factors { lower, upper, pivots, row } = factors;
        lower.resize(self.lower.columns.len(), 0.0);
        upper.resize(self.upper.columns.len(), 0.0);
        pivots.resize(self.states(), 0.0);
        row.resize(self.states(), 0.0);
        for (position, &state) in self.order.iter().enumerate() {
            let range = self.jacobian.range(state);
            for (&column, entry) in self.jacobian.columns[range.clone()].iter().zip(&jacobian[range]) {
                row[column as usize] = -c * entry;
            }
            row[state] += 1.0;
            for entry in self.lower.range(position) {
                let column = self.lower.columns[entry] as usize;
                // The factors are stored negated, so that solving only adds.
                let multiplier = -std::mem::take(&mut row[column]) * pivots[column];
                lower[entry] = multiplier;
                let above = self.upper.range(self.rank[column]);
                for (&column, entry) in self.upper.columns[above.clone()].iter().zip(&upper[above]) {
                    row[column as usize] -= multiplier * entry;
                }
            }
            pivots[state] = 1.0 / std::mem::take(&mut row[state]);
            for entry in self.upper.range(position) {
                upper[entry] = -std::mem::take(&mut row[self.upper.columns[entry] as usize]);
            }
        }
    }

    /// Solves for every lane of `y`, in place.
    #[inline(always)]
    pub fn solve(&self, factors: &Factors, y: &mut [f64], width: usize) {
        if width == 1 {
            self.substitute(factors, y.as_chunks_mut::<1>().0, 1);
        } else if width.is_multiple_of(8) {
            self.substitute(factors, y.as_chunks_mut::<8>().0, width / 8);
        } else {
            self.substitute(factors, y.as_chunks_mut::<4>().0, width / 4);
        }
    }

    #[inline(always)]
    fn substitute<const N: usize>(&self, factors: &Factors, y: &mut [[f64; N]], parts: usize) {
        for (position, &state) in self.order.iter().enumerate() {
            let range = self.lower.range(position);
            for part in 0..parts {
                let (entries, columns) = (&factors.lower[range.clone()], &self.lower.columns[range.clone()]);
                y[state * parts + part] = accumulate(y[state * parts + part], entries, columns, y, parts, part);
            }
        }
        for (position, &state) in self.order.iter().enumerate().rev() {
            let range = self.upper.range(position);
            for part in 0..parts {
                let (entries, columns) = (&factors.upper[range.clone()], &self.upper.columns[range.clone()]);
                let sum = accumulate(y[state * parts + part], entries, columns, y, parts, part);
                y[state * parts + part] = sum.map(|lane| lane * factors.pivots[state]);
            }
        }
    }
}

impl Algebra for Sparsity {
    type Factors = Factors;

    fn states(&self) -> usize {
        self.order.len()
    }

    fn entries(&self) -> usize {
        self.jacobian.columns.len()
    }

    fn own_rates<'a>(&'a self, jacobian: &'a [f64]) -> impl Iterator<Item = f64> + 'a {
        self.diagonal.iter().map(|&entry| jacobian[entry].abs()).filter(|rate| rate.is_normal())
    }

    #[inline(always)]
    fn multiply_add(&self, jacobian: &[f64], y: &[f64], width: usize, sum: &mut [f64]) {
        let (y, quads) = (y.as_chunks::<4>().0, width / 4);
        for (state, row) in sum.as_chunks_mut::<4>().0.chunks_exact_mut(quads).enumerate() {
            let (range, rate) = (self.jacobian.range(state), row[0][0]);
            for (quad, sum) in row.iter_mut().enumerate() {
                *sum =
                    accumulate(*sum, &jacobian[range.clone()], &self.jacobian.columns[range.clone()], y, quads, quad);
            }
            row[0][0] = rate;
        }
    }

    #[inline(always)]
    fn solve_step(&self, c: f64, jacobian: &[f64], factors: &mut Factors, y: &mut [f64], width: usize) {
        self.factorise(c, jacobian, factors);
        self.solve(factors, y, width);
    }
}

/// `sum` plus a sparse row times one part of the lanes of `y`.
#[inline(always)]
fn accumulate<const N: usize>(
    mut sum: [f64; N],
    entries: &[f64],
    columns: &[u32],
    y: &[[f64; N]],
    parts: usize,
    part: usize,
) -> [f64; N] {
    for (entry, &column) in entries.iter().zip(columns) {
        let term = &y[column as usize * parts + part];
        (0..N).for_each(|lane| sum[lane] += entry * term[lane]);
    }
    sum
}

/// Eliminates the state with the fewest neighbours first (Tinney and Walker 1967).
fn minimum_degree(rows: &[Vec<usize>]) -> Vec<usize> {
    let mut neighbours = vec![BTreeSet::new(); rows.len()];
    for (state, row) in rows.iter().enumerate() {
        for &column in row.iter().filter(|&&column| column != state) {
            neighbours[state].insert(column);
            neighbours[column].insert(state);
        }
    }
    let mut waiting: BTreeSet<(usize, usize)> = neighbours.iter().map(BTreeSet::len).zip(0..).collect();
    let mut order = Vec::new();
    while let Some((degree, state)) = waiting.pop_first() {
        order.push(state);
        if degree == waiting.len() {
            // All that are left touch each other, so their order makes no difference.
            order.extend(waiting.iter().map(|entry| entry.1));
            break;
        }
        let joined = std::mem::take(&mut neighbours[state]);
        for &other in &joined {
            waiting.remove(&(neighbours[other].len(), other));
            neighbours[other].remove(&state);
            neighbours[other].extend(joined.iter().filter(|&&third| third != other));
            waiting.insert((neighbours[other].len(), other));
        }
    }
    order
}
