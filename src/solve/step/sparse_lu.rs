//! The pattern of a Jacobian, and the LU factorisation of `I - c J` in that pattern.
//!
//! There is no pivoting: the matrix tends to the identity as the step shrinks, so a step that meets a bad
//! pivot fails its error test and is retried. That lets all the symbolic work be done once.

use std::sync::{Arc, OnceLock};

use super::csr::Csr;
use super::ordering::minimum_degree;
use super::pack::{Pack, unrolled};
use super::system::LinearSolver;
use crate::model::compile::{Kernel, Layout, Tape};
use crate::model::{Binary, Graph, Variable};

/// A factorisation of up to this many operations becomes machine code. More take too long to compile.
const MOST_COMPILED: usize = 2000;
/// As many lanes as the processor's registers hold.
const STRIP: usize = 16;

/// The symbolic part of Doolittle's `P (I - c J) Pᵀ = L U`, where `P` is the order of elimination.
#[derive(Default)]
pub struct SparseLu {
    pub(in crate::solve) jacobian: Csr,
    /// The states whose rates read them, each with that entry.
    diagonal: Vec<(usize, usize)>,
    /// The states in the order of elimination, which the rows of the factors follow.
    order: Vec<usize>,
    /// The inverse of `order`.
    rank: Vec<usize>,
    lower: Csr,
    upper: Csr,
    operations: usize,
    /// From `c` and the Jacobian to the factors.
    compiled: OnceLock<Kernel>,
    with_diagonal: OnceLock<Arc<SparseLu>>,
}

#[derive(Debug, Clone, Default)]
pub struct Factors {
    /// The lower factor and the upper, both negated so that solving only adds; then the pivots' reciprocals.
    entries: Vec<f64>,
    scratch: Vec<f64>,
}

impl SparseLu {
    /// `rows` lists, for each state, the distinct states that its rate reads; entries are stored in that order.
    /// Without an `order` of elimination, one that makes little fill is found.
    pub fn new(rows: &[Vec<usize>], order: Option<Vec<usize>>) -> SparseLu {
        let order = order.unwrap_or_else(|| minimum_degree(rows));
        let mut rank = vec![0; rows.len()];
        order.iter().enumerate().for_each(|(position, &state)| rank[state] = position);
        let (mut jacobian, mut lower, mut upper, mut diagonal, mut operations) =
            <(Csr, Csr, Csr, Vec<_>, _)>::default();
        for (state, row) in rows.iter().enumerate() {
            let own = row.iter().position(|&column| column == state);
            diagonal.extend(own.map(|at| (state, jacobian.columns.len() + at)));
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
        SparseLu { jacobian, diagonal, order, rank, lower, upper, operations, ..SparseLu::default() }
    }

    fn columns(&self, row: usize) -> impl Iterator<Item = usize> {
        self.jacobian.columns[self.jacobian.range(row)].iter().map(|&column| column as usize)
    }

    /// The row and column of each entry.
    pub fn places(&self) -> impl Iterator<Item = (usize, usize)> {
        (0..self.states()).flat_map(|row| self.columns(row).map(move |column| (row, column)))
    }

    /// The same pattern, with a diagonal entry at the end of each row that has none.
    pub fn with_diagonal(&self) -> &Arc<SparseLu> {
        self.with_diagonal.get_or_init(|| {
            let missing = |row: usize| self.columns(row).all(|column| column != row).then_some(row);
            let rows: Vec<Vec<usize>> =
                (0..self.states()).map(|row| self.columns(row).chain(missing(row)).collect()).collect();
            Arc::new(SparseLu::new(&rows, Some(self.order.clone())))
        })
    }

    pub fn has_positive_pivots(&self, factors: &Factors) -> bool {
        let pivots = &factors.entries[self.lower.columns.len() + self.upper.columns.len()..][..self.states()];
        pivots.iter().all(|&pivot| pivot > 0.0)
    }

    /// Of a factorisation and a solve.
    pub fn operations(&self, width: usize) -> usize {
        self.operations + (self.lower.columns.len() + self.upper.columns.len()) * width
    }

    /// The states whose rates read them, each with the place of that entry.
    pub fn diagonal(&self) -> &[(usize, usize)] {
        &self.diagonal
    }

    /// The columns and entries of one row of a Jacobian.
    pub fn row(&self, row: usize, jacobian: &[f64]) -> impl Iterator<Item = (usize, f64)> {
        self.columns(row).zip(jacobian[self.jacobian.range(row)].iter().copied())
    }

    /// The rate at which a state relaxes on its own.
    pub fn own_rate(&self, state: usize, jacobian: &[f64]) -> f64 {
        let found = self.diagonal.binary_search_by_key(&state, |entry| entry.0);
        found.map_or(0.0, |at| jacobian[self.diagonal[at].1].abs())
    }

    /// Factorises `I - c J`.
    #[inline]
    pub fn factorise(&self, c: f64, jacobian: &[f64], factors: &mut Factors) {
        let Factors { entries, scratch } = factors;
        scratch.clear();
        if self.operations + self.entries() > MOST_COMPILED {
            return self.eliminate([0.0, -1.0, c], jacobian, entries, scratch, Binary::apply);
        }
        scratch.push(c);
        scratch.extend_from_slice(jacobian);
        self.compiled.get_or_init(|| self.compile()).run(scratch, entries);
    }

    /// Eliminates with expressions for numbers.
    #[cold]
    fn compile(&self) -> Kernel {
        let mut graph = Graph::default();
        let given: Vec<_> = (0..=self.entries()).map(|index| graph.variable(Variable::Column(index))).collect();
        let (numbers, mut entries) = ([graph.number(0.0), graph.number(-1.0), given[0]], Vec::new());
        self.eliminate(numbers, &given[1..], &mut entries, &mut Vec::new(), |operator, a, b| {
            graph.binary(operator, a, b)
        });
        Kernel::new(Tape::new(&graph, &Layout::from_iter(given), &entries))
    }

    /// Row by row, on `c J - I`.
    fn eliminate<T: Copy>(
        &self,
        [zero, minus_one, c]: [T; 3],
        jacobian: &[T],
        entries: &mut Vec<T>,
        row: &mut Vec<T>,
        mut apply: impl FnMut(Binary, T, T) -> T,
    ) {
        entries.resize(self.lower.columns.len() + self.upper.columns.len() + self.states(), zero);
        row.resize(self.states(), zero);
        let (lower, rest) = entries.split_at_mut(self.lower.columns.len());
        let (upper, pivots) = rest.split_at_mut(self.upper.columns.len());
        let row = &mut row[..];
        for (position, &state) in self.order.iter().enumerate() {
            for entry in self.jacobian.range(state) {
                row[self.jacobian.columns[entry] as usize] = apply(Binary::Multiply, c, jacobian[entry]);
            }
            row[state] = apply(Binary::Add, row[state], minus_one);
            for entry in self.lower.range(position) {
                let column = self.lower.columns[entry] as usize;
                let multiplier = apply(Binary::Multiply, std::mem::replace(&mut row[column], zero), pivots[column]);
                lower[entry] = multiplier;
                let above = self.upper.range(self.rank[column]);
                let (columns, above) = (&self.upper.columns[above.clone()], &upper[above]);
                for at in 0..columns.len() {
                    let (term, sum) = (apply(Binary::Multiply, multiplier, above[at]), &mut row[columns[at] as usize]);
                    *sum = apply(Binary::Add, *sum, term);
                }
            }
            pivots[state] = apply(Binary::Divide, minus_one, std::mem::replace(&mut row[state], zero));
            for entry in self.upper.range(position) {
                upper[entry] = std::mem::replace(&mut row[self.upper.columns[entry] as usize], zero);
            }
        }
    }

    /// Solves for every lane of `y`, in place.
    #[inline(always)]
    pub fn solve(&self, factors: &Factors, y: &mut [f64], width: usize) {
        for strip in 0..width.div_ceil(STRIP) {
            let first = strip * STRIP;
            unrolled!(N = width - first, [1, 4, 8, 12; 16], self.substitute::<N>(factors, y, width, first));
        }
    }

    #[inline(always)]
    fn substitute<const N: usize>(&self, factors: &Factors, y: &mut [f64], width: usize, first: usize) {
        let (lower, rest) = factors.entries.split_at(self.lower.columns.len());
        let (upper, pivots) = rest.split_at(self.upper.columns.len());
        let mut start = 0;
        for (position, &end) in self.lower.ends.iter().enumerate() {
            let (at, end) = (self.order[position] * width + first, end as usize);
            if start < end {
                self.lower.accumulate(start..end, lower, (y, width, first), Pack::<N>::load(y, at)).store(y, at);
            }
            start = end;
        }
        for position in (0..self.order.len()).rev() {
            let (state, range) = (self.order[position], self.upper.range(position));
            let at = state * width + first;
            let sum = self.upper.accumulate(range, upper, (y, width, first), Pack::<N>::load(y, at));
            (sum * pivots[state]).store(y, at);
        }
    }

    #[inline(always)]
    fn multiply<const N: usize>(&self, jacobian: &[f64], y: &[f64], width: usize, first: usize, sum: &mut [f64]) {
        for state in 0..self.states() {
            let (at, range) = (state * width + first, self.jacobian.range(state));
            let before = Pack::<N>::load(sum, at);
            let mut after = self.jacobian.accumulate(range, jacobian, (y, width, first), before);
            after.0[0] = if first == 0 { before.0[0] } else { after.0[0] };
            after.store(sum, at);
        }
    }
}

impl LinearSolver for SparseLu {
    type Factors = Factors;

    #[inline]
    fn states(&self) -> usize {
        self.order.len()
    }

    #[inline]
    fn entries(&self) -> usize {
        self.jacobian.columns.len()
    }

    fn own_rates<'a>(&'a self, jacobian: &'a [f64]) -> impl Iterator<Item = f64> + 'a {
        self.diagonal.iter().map(|&(_, entry)| jacobian[entry].abs()).filter(|rate| rate.is_normal())
    }

    #[inline(always)]
    fn multiply_add(&self, jacobian: &[f64], y: &[f64], width: usize, sum: &mut [f64]) {
        for strip in 0..width.div_ceil(STRIP) {
            let first = strip * STRIP;
            unrolled!(N = width - first, [4, 8, 12; 16], self.multiply::<N>(jacobian, y, width, first, sum));
        }
    }

    #[inline(always)]
    fn solve_step(&self, c: f64, jacobian: &[f64], factors: &mut Factors, y: &mut [f64], width: usize) {
        self.factorise(c, jacobian, factors);
        self.solve(factors, y, width);
    }

    #[inline]
    fn is_direct(&self) -> bool {
        true
    }
}
