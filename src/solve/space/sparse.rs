//! The algebra of a Jacobian in sparse rows, bordered by the rows and columns of any integrals.
//!
//! In a plane a factorisation costs far more than a solve, so the factors of an earlier step are refined instead
//! for as long as that converges quickly. They conserve the same totals as fresh ones.

use super::dissection::Dissection;
use super::grid::Grid;
use crate::model::compile::wide;
use crate::solve::step::{Algebra, Factors, Sparsity, add_scaled};

/// Entries in the factors, at 12 bytes each.
const MOST_FILL: usize = 100_000_000;
/// How far a step's length may be from the one that was factorised.
const STRETCH: f64 = 1.3;
const MOST_REFINEMENTS: usize = 4;
/// A solve yields a correction that is itself about as small as the tolerance, so it needs few digits.
const ACCURACY: f64 = 0.02;

pub struct Sparse {
    unknowns: usize,
    fields: usize,
    starts: Vec<usize>,
    columns: Vec<u32>,
    sparsity: Sparsity,
}

#[derive(Default)]
pub struct Reused {
    factors: Factors,
    /// What was factorised; `c` is 0 at first.
    c: f64,
    jacobian: Vec<f64>,
    scaled: Vec<f64>,
    solution: Vec<f64>,
    update: Vec<f64>,
}

impl Sparse {
    pub fn new(grid: &Grid, fields: usize, rows: &[Vec<usize>]) -> Option<Sparse> {
        let dissection = Some(Dissection::new(grid, fields, rows)).filter(|dissection| dissection.fill <= MOST_FILL)?;
        let (mut starts, mut columns) = (vec![0], Vec::new());
        for row in rows {
            columns.extend(row.iter().map(|&column| column as u32));
            starts.push(columns.len());
        }
        let sparsity = Sparsity::new(rows, Some(dissection.order));
        Some(Sparse { unknowns: fields * grid.nodes(), fields, starts, columns, sparsity })
    }

    pub fn entries(&self) -> usize {
        self.columns.len()
    }

    pub fn entry(&self, row: usize, column: usize) -> usize {
        let own = &self.columns[self.starts[row]..self.starts[row + 1]];
        self.starts[row] + own.partition_point(|&other| (other as usize) < column)
    }

    pub fn operations(&self, width: usize) -> usize {
        self.sparsity.operations(width)
    }

    /// Adds `factor` times `J` times the lanes of `y` from `first` on to those of `sum`.
    fn add_product(&self, factor: f64, jacobian: &[f64], y: &[f64], width: usize, first: usize, sum: &mut [f64]) {
        let add_row = |row: usize, factor: f64, integrals: &[f64], sum: &mut [f64]| {
            let range = self.starts[row]..self.starts[row + 1];
            for (&column, entry) in self.columns[range.clone()].iter().zip(&jacobian[range]) {
                let column = column as usize;
                let (rows, row) = column.checked_sub(self.unknowns).map_or((y, column), |row| (integrals, row));
                add_scaled(&mut sum[first..width], factor * entry, &rows[row * width + first..]);
            }
        };
        let mut integrals = vec![0.0; (self.sparsity.states() - self.unknowns) * width];
        for index in 0..integrals.len() / width {
            let (earlier, own) = integrals.split_at_mut(index * width);
            add_row(self.unknowns + index, 1.0, earlier, own);
        }
        sum.chunks_exact_mut(width).enumerate().for_each(|(row, sum)| add_row(row, factor, &integrals, sum));
    }

    pub fn multiply_add(&self, jacobian: &[f64], y: &[f64], width: usize, sum: &mut [f64]) {
        self.add_product(1.0, jacobian, y, width, 1, sum);
    }

    pub fn solve(&self, c: f64, jacobian: &[f64], reused: &mut Reused, y: &mut [f64], width: usize) {
        if reused.c != c || reused.jacobian != jacobian {
            let substitution = self.operations(width.div_ceil(4)) - self.operations(0);
            let pays = self.operations(0) > MOST_REFINEMENTS * substitution;
            if pays && (1.0 / STRETCH..STRETCH).contains(&(reused.c / c)) && self.refine(c, jacobian, reused, y, width)
            {
                return y.copy_from_slice(&reused.solution);
            }
            reused.c = c;
            jacobian.clone_into(&mut reused.jacobian);
            jacobian.clone_into(&mut reused.scaled);
            // An integral is no rate, so the step's length must drop out of its row.
            reused.scaled[self.starts[self.unknowns]..].iter_mut().for_each(|entry| *entry /= c);
            self.sparsity.factorise(c, &reused.scaled, &mut reused.factors);
        }
        y.clone_into(&mut reused.solution);
        self.substitute(&reused.factors, &mut reused.solution, width);
        y.copy_from_slice(&reused.solution);
    }

    fn substitute(&self, factors: &Factors, y: &mut Vec<f64>, width: usize) {
        y.resize(self.sparsity.states() * width, 0.0);
        wide(
            #[inline(always)]
            || self.sparsity.solve(factors, y, width),
        );
        y.truncate(self.unknowns * width);
    }

    /// Solves into `reused.solution` with the old factors, and says whether that converged.
    fn refine(&self, c: f64, jacobian: &[f64], reused: &mut Reused, y: &[f64], width: usize) -> bool {
        let Reused { factors, solution, update, .. } = reused;
        y.clone_into(solution);
        self.substitute(factors, solution, width);
        // Fields and lanes each have their own units.
        let sizes = |numbers: &[f64]| {
            let mut sizes = vec![0.0; self.fields * width];
            for node in numbers.chunks_exact(sizes.len()) {
                sizes.iter_mut().zip(node).for_each(|(size, number)| *size += number * number);
            }
            sizes
        };
        (0..MOST_REFINEMENTS).any(|_| {
            y.clone_into(update);
            add_scaled(update, -1.0, solution);
            self.add_product(c, jacobian, solution, width, 0, update);
            self.substitute(factors, update, width);
            add_scaled(solution, 1.0, update);
            sizes(update).into_iter().zip(sizes(solution)).all(|(update, size)| update <= ACCURACY * ACCURACY * size)
        })
    }
}
