//! Moments, quantiles and ranks of a sample.

pub fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

pub fn standard_deviation(values: &[f64]) -> f64 {
    let mean = mean(values);
    (values.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / (values.len() as f64 - 1.0)).sqrt()
}

pub fn sorted(values: impl IntoIterator<Item = f64>) -> Vec<f64> {
    let mut values: Vec<_> = values.into_iter().collect();
    values.sort_unstable_by(f64::total_cmp);
    values
}

/// A key in the order of [`f64::total_cmp`], for `sort_by_cached_key`. That sort is compiled once for each type of key,
/// where `sort_by` and `sort_by_key` are compiled for each closure.
pub fn ordered(value: f64) -> i64 {
    let bits = value.to_bits() as i64;
    if bits < 0 { bits ^ i64::MAX } else { bits }
}

/// Ascending, and each once.
pub fn distinct(values: impl IntoIterator<Item = f64>) -> Vec<f64> {
    let mut values = sorted(values);
    values.dedup();
    values
}

/// The least and the greatest of those that are not `NaN`; `NaN` if there are none.
pub fn min_max(values: impl IntoIterator<Item = f64>) -> [f64; 2] {
    values.into_iter().fold([f64::NAN; 2], |[least, most], value| [least.min(value), most.max(value)])
}

/// Linear between the order statistics (type 7 of Hyndman and Fan 1996); `NaN` if there are none.
pub fn quantile(sorted: &[f64], share: f64) -> f64 {
    if sorted.is_empty() {
        return f64::NAN;
    }
    let position = share * (sorted.len() - 1) as f64;
    let (below, above) = (sorted[position.floor() as usize], sorted[position.ceil() as usize]);
    if below.is_infinite() { below } else { below + (above - below) * position.fract() }
}

/// Twice each value's rank from 1, ties sharing the average.
pub fn doubled_ranks(values: &[f64]) -> Vec<u32> {
    let mut order: Vec<_> = values.iter().copied().zip(0..).collect();
    order.sort_unstable_by(|one, other| one.0.total_cmp(&other.0));
    let (mut ranks, mut before) = (vec![0; values.len()], 0);
    for ties in order.chunk_by(|one, other| one.0 == other.0) {
        ties.iter().for_each(|&(_, row): &(f64, usize)| ranks[row] = 2 * before + ties.len() as u32 + 1);
        before += ties.len() as u32;
    }
    ranks
}

/// The logarithm of the sum of exponentials, without overflow.
pub fn log_sum_exp(terms: impl IntoIterator<Item = f64>) -> f64 {
    let (mut largest, mut sum) = (f64::NEG_INFINITY, 0.0);
    for term in terms.into_iter().filter(|term| *term > f64::NEG_INFINITY) {
        sum = if term > largest { 1.0 + sum * (largest - term).exp() } else { sum + (term - largest).exp() };
        largest = largest.max(term);
    }
    largest + sum.ln()
}
