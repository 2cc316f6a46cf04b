//! Whether chains agree, and how many independent draws they are worth.

use crate::numeric::{dot, doubled_ranks, mean, normal_quantile, quantile, sorted, standard_deviation};

/// The rank-normalised, split R-hat and effective sample sizes of Vehtari et al. (2021).
///
/// They are `NaN` for a quantity that never changes or is sometimes undefined, and for chains of under eight draws.
#[derive(Debug, Clone, Copy)]
pub struct Diagnostics {
    /// The greater of those of the ranks and of the ranks of the distances from the median.
    pub rhat: f64,
    pub bulk: f64,
    /// The lesser of those of the 5% and 95% quantiles.
    pub tail: f64,
}

impl Diagnostics {
    pub const UNKNOWN: Diagnostics = Diagnostics { rhat: f64::NAN, bulk: f64::NAN, tail: f64::NAN };

    /// The chains are equally long.
    pub fn of(chains: &[Vec<f64>]) -> Diagnostics {
        let half = chains[0].len() / 2;
        let halves = chains.iter().flat_map(|chain| [&chain[..half], &chain[chain.len() - half..]]);
        let values: Vec<f64> = halves.flatten().copied().collect();
        let ascending = sorted(values.iter().copied());
        if half < 4 || values.iter().any(|value| value.is_nan()) || ascending[0] == ascending[ascending.len() - 1] {
            return Diagnostics::UNKNOWN;
        }
        let median = quantile(&ascending, 0.5);
        let folded = normal_scores(&Vec::from_iter(values.iter().map(|value| (value - median).abs())));
        let scores = normal_scores(&values);
        let tail = |share: f64| {
            let end = quantile(&ascending, share);
            effective_size(&Vec::from_iter(values.iter().map(|&value| f64::from(value <= end))), half)
        };
        let rhat = |scores: &[f64]| {
            let [within, total] = variances(scores, half);
            (total / within).sqrt()
        };
        Diagnostics {
            rhat: rhat(&scores).max(rhat(&folded)),
            bulk: effective_size(&scores, half),
            tail: tail(0.05).min(tail(0.95)),
        }
    }

    /// The lesser of the two sizes.
    pub fn ess(&self) -> f64 {
        self.bulk.min(self.tail)
    }
}

/// Blom's, `Φ⁻¹((rank - 3/8) / (n + 1/4))`.
fn normal_scores(values: &[f64]) -> Vec<f64> {
    let score = |rank: u32| normal_quantile((0.5 * f64::from(rank) - 0.375) / (values.len() as f64 + 0.25));
    doubled_ranks(values).into_iter().map(score).collect()
}

/// Of chains of length `n`, one after another: `W`, the mean variance within one, and `var⁺ = W (n - 1) / n + B / n`.
fn variances(values: &[f64], n: usize) -> [f64; 2] {
    let within = mean(&Vec::from_iter(values.chunks(n).map(|chain| standard_deviation(chain).powi(2))));
    let between = standard_deviation(&Vec::from_iter(values.chunks(n).map(mean))).powi(2);
    [within, within * (n - 1) as f64 / n as f64 + between]
}

/// `S / τ`, with `τ = 1 + 2 Σ ρ_t` summed over Geyer's initial monotone sequence of pairs of lags.
fn effective_size(values: &[f64], n: usize) -> f64 {
    let ([within, total], draws) = (variances(values, n), values.len() as f64);
    if total == 0.0 {
        return f64::NAN;
    }
    let centred = |chain: &[f64]| {
        let mean = mean(chain);
        Vec::from_iter(chain.iter().map(|value| value - mean))
    };
    let chains: Vec<Vec<f64>> = values.chunks(n).map(centred).collect();
    let covariance = |lag: usize| chains.iter().map(|chain| dot(&chain[lag..], chain)).sum::<f64>() / draws;
    let correlation = |lag: usize| if lag == 0 { 1.0 } else { 1.0 - (within - covariance(lag)) / total };
    let (mut time, mut ceiling) = (-1.0, f64::INFINITY);
    for pair in (0..n / 2).map(|k| correlation(2 * k) + correlation(2 * k + 1)).take_while(|pair| *pair > 0.0) {
        ceiling = ceiling.min(pair);
        time += 2.0 * ceiling;
    }
    draws / time.max(draws.log10().recip())
}
