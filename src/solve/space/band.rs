//! The algebra of a Jacobian whose entries all lie near its diagonal, as they do on a line.
//!
//! Row `i` holds the columns from `i - reach` to `i + reach`. There is no pivoting, for the reason given with
//! [`Sparsity`](crate::solve::step::Sparsity).

/// Each has code of its own, with its loops unrolled.
pub const REACHES: [usize; 7] = [1, 2, 3, 4, 6, 8, 12];

/// Calls a function that takes the reach, the length of a row, and how many lanes to handle at once.
macro_rules! specialised {
    ($function:ident $arguments:tt, $reach:expr, $width:expr) => {
        match $width {
            1 => specialised!(@ $function $arguments, $reach, 1),
            width if width.is_multiple_of(8) => specialised!(@ $function $arguments, $reach, 8),
            _ => specialised!(@ $function $arguments, $reach, 4),
        }
    };
    (@ $function:ident $arguments:tt, $reach:expr, $lanes:literal) => {
        match $reach {
            1 => $function::<1, 3, $lanes> $arguments,
            2 => $function::<2, 5, $lanes> $arguments,
            3 => $function::<3, 7, $lanes> $arguments,
            4 => $function::<4, 9, $lanes> $arguments,
            6 => $function::<6, 13, $lanes> $arguments,
            8 => $function::<8, 17, $lanes> $arguments,
            _ => $function::<12, 25, $lanes> $arguments,
        }
    };
}

/// Adds `J` times the sensitivities in `y` to those in `sum`.
pub fn multiply_add(reach: usize, jacobian: &[f64], y: &[f64], width: usize, sum: &mut [f64]) {
    specialised!(multiply(jacobian, y, width, sum), reach, width);
}

/// Divides every lane of `y` by `I - c J`. `upper` is scratch memory.
pub fn solve(reach: usize, c: f64, jacobian: &[f64], upper: &mut Vec<f64>, y: &mut [f64], width: usize) {
    upper.resize((y.len() / width + reach) * reach, 0.0);
    specialised!(eliminate(c, jacobian, upper, y, width), reach, width);
}

#[inline(always)]
fn add_multiple<const N: usize>(sum: &mut [f64; N], factor: f64, term: &[f64; N]) {
    (0..N).for_each(|lane| sum[lane] += factor * term[lane]);
}

fn multiply<const REACH: usize, const ROW: usize, const N: usize>(
    jacobian: &[f64],
    y: &[f64],
    width: usize,
    sum: &mut [f64],
) {
    let (rows, y, sum, parts) =
        (jacobian.as_chunks::<ROW>().0, y.as_chunks::<N>().0, sum.as_chunks_mut::<N>().0, width / N);
    crate::model::compile::wide(
        #[inline(always)]
        || {
            for (i, row) in rows.iter().enumerate() {
                let rate = sum[i * parts][0];
                for part in 0..parts {
                    let mut total = sum[i * parts + part];
                    for (k, &entry) in row.iter().enumerate() {
                        if let Some(term) = y.get((i + k).wrapping_sub(REACH).wrapping_mul(parts).wrapping_add(part)) {
                            add_multiple(&mut total, entry, term);
                        }
                    }
                    sum[i * parts + part] = total;
                }
                sum[i * parts][0] = rate;
            }
        },
    );
}

/// Crout's elimination. The lanes are carried along at once, so only the upper factor is kept, negated.
fn eliminate<const REACH: usize, const ROW: usize, const N: usize>(
    c: f64,
    jacobian: &[f64],
    upper: &mut [f64],
    y: &mut [f64],
    width: usize,
) {
    let (rows, y, parts) = (jacobian.as_chunks::<ROW>().0, y.as_chunks_mut::<N>().0, width / N);
    // It begins with rows of zeros, for the columns before the first.
    let upper = upper.as_chunks_mut::<REACH>().0;
    crate::model::compile::wide(
        #[inline(always)]
        || {
            for (i, entries) in rows.iter().enumerate() {
                // The row of `c J - I`.
                let mut row: [f64; ROW] = std::array::from_fn(|k| c * entries[k]);
                row[REACH] -= 1.0;
                let above = &upper[i..i + REACH];
                for k in 0..REACH {
                    (0..REACH).for_each(|j| row[k + 1 + j] += row[k] * above[k][j]);
                }
                let pivot = -1.0 / row[REACH];
                upper[i + REACH] = std::array::from_fn(|j| row[REACH + 1 + j] * pivot);
                for part in 0..parts {
                    let mut total = y[i * parts + part];
                    for (k, &entry) in row[..REACH].iter().enumerate() {
                        if let Some(term) = y.get((i + k).wrapping_sub(REACH).wrapping_mul(parts).wrapping_add(part)) {
                            add_multiple(&mut total, entry, term);
                        }
                    }
                    y[i * parts + part] = std::array::from_fn(|lane| total[lane] * pivot);
                }
            }
            for (i, row) in upper[REACH..].iter().enumerate().rev() {
                for part in 0..parts {
                    let mut total = y[i * parts + part];
                    for (j, &entry) in row.iter().enumerate().rev() {
                        if let Some(term) = y.get((i + 1 + j) * parts + part) {
                            add_multiple(&mut total, entry, term);
                        }
                    }
                    y[i * parts + part] = total;
                }
            }
        },
    );
}
