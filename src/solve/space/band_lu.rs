//! Banded LU, for a Jacobian whose entries all lie near its diagonal, as they do on a line.
//!
//! Row `i` holds the columns from `i - reach` to `i + reach`. There is no pivoting, for the reason given with
//! [`SparseLu`](crate::solve::step::SparseLu).

use crate::model::compile::wide;
use crate::numeric::add_scaled;
use crate::solve::step::{Corrector, Pack, SquaredErrors, Weights, end_turn};

/// Each has code of its own, with its loops unrolled.
pub const REACHES: [usize; 7] = [1, 2, 3, 4, 6, 8, 12];
/// So has each of these widths, whose rows stay in the processor's registers.
pub const WIDTHS: [usize; 4] = [1, 4, 5, 8];

/// Adds `J` times the sensitivities in `y` to those in `sum`.
pub fn multiply_add(reach: usize, jacobian: &[f64], y: &[f64], width: usize, sum: &mut [f64]) {
    for (i, (row, sum)) in jacobian.chunks_exact(2 * reach + 1).zip(sum.chunks_exact_mut(width)).enumerate() {
        let terms = y[i.saturating_sub(reach) * width..].chunks_exact(width);
        for (&entry, term) in row[reach.saturating_sub(i)..].iter().zip(terms) {
            add_scaled(&mut sum[1..], entry, &term[1..]);
        }
    }
}

/// Calls `$function` with the constants for a reach, and then those given.
macro_rules! for_reach {
    ($reach:expr, $function:ident::<$lanes:literal> $arguments:tt) => {
        for_reach!($reach, $function::<$lanes> $arguments, 1 2 3 4 6 8; 12)
    };
    ($reach:expr, $function:ident::<$lanes:literal> $arguments:tt, $($option:literal)*; $last:literal) => {
        match $reach {
            $($option => $function::<$option, { 2 * $option + 1 }, $lanes> $arguments,)*
            _ => $function::<$last, { 2 * $last + 1 }, $lanes> $arguments,
        }
    };
}

/// Divides every lane of `y` by `I - c J`. `upper` is scratch memory.
pub fn solve(reach: usize, c: f64, jacobian: &[f64], upper: &mut Vec<f64>, y: &mut [f64], width: usize) {
    upper.resize((y.len() / width + reach) * reach, 0.0);
    match width.is_multiple_of(4) {
        true => for_reach!(reach, solve_in_parts::<4>(c, jacobian, upper, y, width)),
        false => for_reach!(reach, solve_in_parts::<1>(c, jacobian, upper, y, width)),
    }
}

/// `None` unless the rows have one of the [`WIDTHS`].
pub fn correct(reach: usize, corrector: Corrector, upper: &mut Vec<f64>) -> Option<SquaredErrors> {
    let width = corrector.weights.reach.len();
    upper.resize((corrector.update.len() / width + reach) * reach, 0.0);
    Some(match width {
        1 => for_reach!(reach, correct_rows::<1>(corrector, upper)),
        4 => for_reach!(reach, correct_rows::<4>(corrector, upper)),
        5 => for_reach!(reach, correct_rows::<5>(corrector, upper)),
        8 => for_reach!(reach, correct_rows::<8>(corrector, upper)),
        _ => return None,
    })
}

/// One row of Crout's elimination on `c J - I`. Returns the row of the lower factor in the front of the array, and the
/// pivot's reciprocal. The lanes are carried along at once, so only the upper factor is kept, negated.
///
/// `upper` begins with rows of zeros, for the columns before the first. Each row waits for the one before, so that stays in
/// the processor's registers, as `last`.
#[inline(always)]
fn eliminate<const REACH: usize, const ROW: usize>(
    c: f64,
    mut row: [f64; ROW],
    i: usize,
    upper: &mut [[f64; REACH]],
    last: &mut [f64; REACH],
) -> ([f64; ROW], f64) {
    for entry in &mut row {
        *entry *= c;
    }
    row[REACH] -= 1.0;
    for k in 0..REACH {
        let above = if k + 1 == REACH { *last } else { upper[i + k] };
        for j in 0..REACH {
            row[k + 1 + j] += row[k] * above[j];
        }
    }
    let pivot = -1.0 / row[REACH];
    for j in 0..REACH {
        last[j] = row[REACH + 1 + j] * pivot;
    }
    upper[i + REACH] = *last;
    (row, pivot)
}

/// Takes the lanes `N` at a time.
fn solve_in_parts<const REACH: usize, const ROW: usize, const N: usize>(
    c: f64,
    jacobian: &[f64],
    upper: &mut [f64],
    y: &mut [f64],
    width: usize,
) {
    wide(
        #[inline(always)]
        move || {
            let (rows, parts) = (jacobian.as_chunks::<ROW>().0, width / N);
            let y = &mut y.as_chunks_mut::<N>().0[..rows.len() * parts];
            let (upper, mut last) = (&mut upper.as_chunks_mut::<REACH>().0[..rows.len() + REACH], [0.0; REACH]);
            for i in 0..rows.len() {
                let (lower, pivot) = eliminate(c, rows[i], i, upper, &mut last);
                for part in 0..parts {
                    let mut total = Pack(y[i * parts + part]);
                    for k in (0..REACH).filter(|k| i + k >= REACH) {
                        total = total + Pack(y[(i + k - REACH) * parts + part]) * lower[k];
                    }
                    y[i * parts + part] = (total * pivot).0;
                }
            }
            for i in (0..rows.len()).rev() {
                for part in 0..parts {
                    let mut total = Pack(y[i * parts + part]);
                    for j in (0..REACH).rev().filter(|j| i + 1 + j < rows.len()) {
                        total = total + Pack(y[(i + 1 + j) * parts + part]) * upper[i + REACH][j];
                    }
                    y[i * parts + part] = total.0;
                }
            }
        },
    );
}

/// While a row waits for its neighbour the processor is idle, so the right side and the norm cost little on top.
fn correct_rows<const REACH: usize, const ROW: usize, const N: usize>(
    Corrector { c, jacobian, forcing, predicted, update, weights }: Corrector,
    upper: &mut [f64],
) -> SquaredErrors {
    wide(
        #[inline(always)]
        move || {
            let rows = jacobian.as_chunks::<ROW>().0;
            let [forcing, predicted] = [forcing, predicted].map(|each| &each.as_chunks::<N>().0[..rows.len()]);
            let y = &mut update.as_chunks_mut::<N>().0[..rows.len()];
            let (upper, mut last_upper) = (&mut upper.as_chunks_mut::<REACH>().0[..rows.len() + REACH], [0.0; REACH]);
            let (mut outright, mut last) = (Pack([1.0; N]), Pack::<N>::ZERO);
            outright.0[0] = 0.0;
            for i in 0..rows.len() {
                let (lower, pivot) = eliminate(c, rows[i], i, upper, &mut last_upper);
                let mut total = Pack(y[i]) + Pack(forcing[i]) * c + Pack(predicted[i]) * outright;
                for k in 0..REACH - 1 {
                    total = if i + k >= REACH { total + Pack(y[i + k - REACH]) * lower[k] } else { total };
                }
                last = (total + last * lower[REACH - 1]) * pivot;
                y[i] = last.0;
                end_turn();
            }
            let (floors, reach) = (weights.floors, Pack::<N>::load(weights.reach, 0));
            let (mut sums, mut field, mut below) = (Pack::<N>::ZERO, 0, [Pack::<N>::ZERO; REACH]);
            for i in (0..rows.len()).rev() {
                let mut total = Pack(y[i]);
                for j in (0..REACH).rev() {
                    total = total + below[j] * upper[i + REACH][j];
                    below[j] = if j == 0 { total } else { below[j - 1] };
                }
                let correction = total - Pack(predicted[i]) * outright;
                field = if field == 0 { floors.len() } else { field } - 1;
                sums = sums + Weights::squares(floors[field], reach, correction, Pack(predicted[i]));
                y[i] = correction.0;
                end_turn();
            }
            SquaredErrors::of(sums)
        },
    )
}
