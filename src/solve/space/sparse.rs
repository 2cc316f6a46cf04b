//! Solves the equations of a step where the Jacobian is sparse, by whichever way is cheapest.
//!
//! In a plane a factorisation costs far more than the rest of a step. So a short step iterates without one, and a long
//! one refines the factors of an earlier step for as long as that converges. Both conserve what the rates conserve.

use std::borrow::Cow;

use super::dissection::Dissection;
use super::grid::Grid;
use crate::model::compile::wide;
use crate::numeric::add_scaled;
use crate::solve::step::{Factors, LinearSolver, Pack, SparseLu, without_sensitivities};

/// Entries in the factors, at 12 bytes each.
const MOST_FILL: usize = 100_000_000;
/// How far a step's length may be from the one that was factorised.
const STRETCH: f64 = 1.3;
const MOST_REFINEMENTS: usize = 4;
/// About so many steps share a factorisation.
const SHARING: usize = 6;
/// A solve yields a correction that is itself about as small as the tolerance, so it needs few digits.
const ACCURACY: f64 = 0.02;

/// The rows and columns of any integrals follow those of the unknowns.
pub struct Sparse {
    unknowns: usize,
    fields: usize,
    pub sparsity: SparseLu,
}

#[derive(Default)]
pub struct Reused {
    factors: Factors,
    /// What was factorised; `c` is 0 at first.
    c: f64,
    jacobian: Vec<f64>,
    scaled: Vec<f64>,
    /// The least `c` for which iterating has failed.
    too_long: Option<f64>,
    solution: Vec<f64>,
    residual: Vec<f64>,
    update: Vec<f64>,
}

/// The equations `(I - c J) x = y`, for each lane.
#[derive(Clone, Copy)]
struct Equations<'a> {
    c: f64,
    jacobian: &'a [f64],
    y: &'a [f64],
    width: usize,
}

impl Sparse {
    pub fn new(grid: &Grid, fields: usize, rows: &[Vec<usize>]) -> Option<Sparse> {
        let dissection = Some(Dissection::new(grid, fields, rows)).filter(|dissection| dissection.fill <= MOST_FILL)?;
        let sparsity = SparseLu::new(rows, Some(dissection.order));
        Some(Sparse { unknowns: fields * grid.nodes(), fields, sparsity })
    }

    /// Those of a factorisation, and of a substitution for so many lanes.
    fn costs(&self, lanes: usize) -> [usize; 2] {
        let factorisation = self.sparsity.operations(0);
        [factorisation, self.sparsity.operations(lanes) - factorisation]
    }

    /// Of an average step with factors.
    pub fn operations(&self, lanes: usize) -> usize {
        let [factorisation, substitution] = self.costs(lanes);
        (factorisation + substitution).min(factorisation / SHARING + 3 * substitution)
    }

    pub fn multiply_add(&self, jacobian: &[f64], y: &[f64], width: usize, sum: &mut [f64]) {
        let rates = without_sensitivities(sum, width);
        self.add_product(1.0, jacobian, y, width, sum);
        sum.iter_mut().step_by(width).zip(rates).for_each(|(sum, rate)| *sum = rate);
    }

    /// Adds `factor` times `J` times every lane of `y` to `sum`.
    fn add_product(&self, factor: f64, jacobian: &[f64], y: &[f64], width: usize, sum: &mut [f64]) {
        let add = if width == 1 { Self::add_rows::<1> } else { Self::add_rows::<4> };
        let mut y = Cow::from(y);
        for row in self.unknowns..self.sparsity.states() {
            let mut integral = vec![0.0; width];
            add(self, row, 1.0, jacobian, &y, width, &mut integral);
            y.to_mut().extend(integral);
        }
        add(self, 0, factor, jacobian, &y, width, sum);
    }

    fn add_rows<const N: usize>(
        &self,
        first: usize,
        factor: f64,
        jacobian: &[f64],
        y: &[f64],
        width: usize,
        sum: &mut [f64],
    ) {
        let (y, sum, parts) = (y.as_chunks::<N>().0, sum.as_chunks_mut::<N>().0, if N == 1 { 1 } else { width / N });
        let pattern = &self.sparsity.jacobian;
        wide(
            #[inline(always)]
            move || {
                for row in 0..sum.len() / parts {
                    let range = pattern.range(first + row);
                    let (columns, entries) = (&pattern.columns[range.clone()], &jacobian[range]);
                    for part in 0..parts {
                        let mut total = Pack::ZERO;
                        for at in 0..columns.len() {
                            total = total + Pack(y[columns[at] as usize * parts + part]) * entries[at];
                        }
                        sum[row * parts + part] = (Pack(sum[row * parts + part]) + total * factor).0;
                    }
                }
            },
        );
    }

    pub fn solve(&self, c: f64, jacobian: &[f64], reused: &mut Reused, y: &mut [f64], width: usize) {
        let equations = Equations { c, jacobian, y, width };
        let is_factorised = reused.c == c && reused.jacobian == jacobian;
        if is_factorised || !(self.chebyshev(equations, reused) || self.refine(equations, reused)) {
            if !is_factorised {
                self.factorise(equations, reused);
            }
            y.clone_into(&mut reused.solution);
            self.substitute(&reused.factors, &mut reused.solution, width);
        }
        y.copy_from_slice(&reused.solution);
    }

    fn factorise(&self, Equations { c, jacobian, .. }: Equations, reused: &mut Reused) {
        reused.c = c;
        jacobian.clone_into(&mut reused.jacobian);
        jacobian.clone_into(&mut reused.scaled);
        // An integral is no rate, so the step's length must drop out of its row.
        let border = self.sparsity.jacobian.range(self.unknowns - 1).end;
        reused.scaled[border..].iter_mut().for_each(|entry| *entry /= c);
        self.sparsity.factorise(c, &reused.scaled, &mut reused.factors);
    }

    fn substitute(&self, factors: &Factors, y: &mut Vec<f64>, width: usize) {
        y.resize(self.sparsity.states() * width, 0.0);
        wide(
            #[inline(always)]
            || self.sparsity.solve(factors, y, width),
        );
        y.truncate(self.unknowns * width);
    }

    /// Takes `(I - c J) x` off a residual.
    fn subtract(&self, Equations { c, jacobian, width, .. }: Equations, x: &[f64], residual: &mut [f64]) {
        add_scaled(residual, -1.0, x);
        self.add_product(c, jacobian, x, width, residual);
    }

    /// Fields and lanes each have their own units.
    fn is_negligible(&self, error: &[f64], solution: &[f64], width: usize) -> bool {
        let [errors, sizes] = [error, solution].map(|numbers| {
            let mut squares = vec![0.0; self.fields * width];
            for node in numbers.chunks_exact(squares.len()) {
                squares.iter_mut().zip(node).for_each(|(sum, number)| *sum += number * number);
            }
            squares
        });
        errors.into_iter().zip(sizes).all(|(error, size)| error <= ACCURACY * ACCURACY * size)
    }

    /// Chebyshev's iteration (Saad 2003, algorithm 12.1), for eigenvalues like those of diffusion.
    /// Says whether it was worth trying, and has converged.
    fn chebyshev(&self, equations: Equations, reused: &mut Reused) -> bool {
        let Equations { c, jacobian, y, width } = equations;
        let fastest = self.sparsity.diagonal().iter().map(|&(_, entry)| jacobian[entry].abs()).fold(0.0, f64::max);
        let radius = (c * fastest).max(0.02);
        let (centre, quads) = (1.0 + radius, width.div_ceil(4));
        // Enough for every mode, however little of it there is now, or the roughest would grow from step to step.
        let count = ((8.0 * radius / ACCURACY).acosh() / (centre / radius).acosh()).ceil();
        let cost = (count + 1.0) * ((self.sparsity.entries() + y.len() / width * 3) * quads) as f64;
        if cost > self.operations(quads) as f64 || reused.too_long.is_some_and(|least| c > 0.5 * least) {
            return false;
        }
        let Reused { solution, residual, update, too_long, .. } = reused;
        [&mut *solution, residual].into_iter().for_each(|each| y.clone_into(each));
        self.subtract(equations, y, residual);
        update.clear();
        update.extend(residual.iter().map(|residual| residual / centre));
        let mut ratio = radius / centre;
        for _ in 0..count as usize {
            self.subtract(equations, update, residual);
            let next = (2.0 * centre / radius - ratio).recip();
            let (kept, fresh) = (next * ratio, 2.0 * next / radius);
            let (solution, residual) = (&mut solution[..update.len()], &residual[..update.len()]);
            for at in 0..update.len() {
                solution[at] += update[at];
                update[at] = kept * update[at] + fresh * residual[at];
            }
            ratio = next;
        }
        let has_converged = self.is_negligible(residual, solution, width);
        *too_long = if has_converged { *too_long } else { Some(c) };
        has_converged
    }

    /// Solves with the old factors. Says whether that was worth trying, and has converged.
    fn refine(&self, equations: Equations, reused: &mut Reused) -> bool {
        let (Equations { c, y, width, .. }, Reused { factors, c: old, solution, update, .. }) = (equations, reused);
        let [factorisation, substitution] = self.costs(width.div_ceil(4));
        if factorisation <= MOST_REFINEMENTS * substitution || !(1.0 / STRETCH..STRETCH).contains(&(*old / c)) {
            return false;
        }
        y.clone_into(solution);
        self.substitute(factors, solution, width);
        (0..MOST_REFINEMENTS).any(|_| {
            y.clone_into(update);
            self.subtract(equations, solution, update);
            self.substitute(factors, update, width);
            add_scaled(solution, 1.0, update);
            self.is_negligible(update, solution, width)
        })
    }
}
