//! Tests of a fitted distribution on rows that it has not seen.

use rand::seq::SliceRandom;

use super::Joint;
use super::centre::{sorted, standard_deviation};
use super::ranks::{doubled_ranks, kendall, kendall_of_ranks};
use super::student::normal_share;
use crate::work::{Random, Result, Work};

#[derive(Debug, Clone, Copy)]
pub struct Test {
    pub statistic: f64,
    pub p_value: f64,
}

#[derive(Debug, Clone)]
pub struct Validation {
    /// Kolmogorov and Smirnov's distance for each variable.
    pub marginals: Vec<Test>,
    /// Two variables, and their Kendall's tau in the held-out rows against the copula's.
    pub pairs: Vec<([usize; 2], Test)>,
    /// Székely and Rizzo's energy distance between the held-out rows and draws.
    pub whole: Test,
}

/// `held_out` has a column for each variable, in random order. The fit to `fitted_rows` rows is itself uncertain,
/// and the tests of marginals and pairs allow for that as two-sample tests do.
pub fn validate(joint: &Joint, held_out: &[Vec<f64>], fitted_rows: usize, work: &Work) -> Result<Validation> {
    let mut random = work.seed.named("validation").random();
    let effective_rows = 1.0 / (1.0 / held_out[0].len() as f64 + 1.0 / fitted_rows as f64);
    let shares = |(index, column): (usize, &Vec<f64>)| {
        column.iter().map(|&value| joint.marginal(index).share_and_log_density(value).0).collect()
    };
    let shares: Vec<Vec<f64>> = held_out.iter().enumerate().map(shares).collect();
    Ok(Validation {
        marginals: shares.iter().map(|shares| kolmogorov_smirnov(shares, effective_rows)).collect(),
        pairs: pairs(joint, held_out, effective_rows, &mut random, work)?,
        whole: energy(joint, &shares, &mut random),
    })
}

/// The p-value is Kolmogorov's series, with Stephens's (1970) correction for small samples.
fn kolmogorov_smirnov(shares: &[f64], effective_rows: f64) -> Test {
    let n = shares.len() as f64;
    let gap = |(below, share): (usize, f64)| (share - below as f64 / n).max((below + 1) as f64 / n - share);
    let statistic = sorted(shares.iter().copied()).into_iter().enumerate().map(gap).fold(0.0, f64::max);
    let scaled = (statistic * (effective_rows.sqrt() + 0.12 + 0.11 / effective_rows.sqrt())).max(0.1);
    let term = |k: i32| -2.0 * (-1.0_f64).powi(k) * (-2.0 * (f64::from(k) * scaled).powi(2)).exp();
    Test { statistic, p_value: (1..=100).map(term).sum::<f64>().clamp(0.0, 1.0) }
}

/// The spread of tau comes from small samples of the copula, scaled to the real size.
fn pairs(
    joint: &Joint,
    held_out: &[Vec<f64>],
    effective_rows: f64,
    random: &mut Random,
    work: &Work,
) -> Result<Vec<([usize; 2], Test)>> {
    const SAMPLES: usize = 200;
    let rows = held_out[0].len().min(100);
    let ranked_sample = |_| {
        let draws: Vec<_> = (0..rows).map(|_| joint.copula.draw(random)).collect();
        (0..held_out.len())
            .map(|index| doubled_ranks(&draws.iter().map(|draw| draw[index]).collect::<Vec<_>>()))
            .collect()
    };
    let samples: Vec<Vec<_>> = (0..SAMPLES).map(ranked_sample).collect();
    let expected = joint.copula.kendall();
    let test = |[i, j]: [usize; 2]| {
        work.cancel.check()?;
        let taus: Vec<_> = samples.iter().map(|ranks| kendall_of_ranks(&ranks[i], &ranks[j])).collect();
        // Never finer than the change that one swap of two rows makes.
        let resolution = 4.0 / (held_out[0].len() as f64).powi(2);
        let error = (standard_deviation(&taus) * (rows as f64 / effective_rows).sqrt()).max(resolution);
        let statistic = kendall(&held_out[i], &held_out[j]);
        Ok(([i, j], Test { statistic, p_value: 2.0 * normal_share(-(statistic - expected[(i, j)]).abs() / error) }))
    };
    let all = (0..held_out.len()).flat_map(|i| (i + 1..held_out.len()).map(move |j| [i, j]));
    let tests = all.map(test).collect::<Result<Vec<_>>>()?;
    // A column that is constant in the held-out rows has no tau.
    Ok(tests.into_iter().filter(|(_, test)| test.statistic.is_finite()).collect())
}

/// On the scale of shares, so that units and long tails do not matter. The p-value is from permutations.
fn energy(joint: &Joint, shares: &[Vec<f64>], random: &mut Random) -> Test {
    const PERMUTATIONS: usize = 499;
    let held_out = shares[0].len().min(400);
    let mut points: Vec<Vec<f64>> =
        (0..held_out).map(|row| shares.iter().map(|column| column[row]).collect()).collect();
    points.extend((0..held_out).map(|_| joint.copula.draw(random)));
    let distance =
        |one: &[f64], other: &[f64]| one.iter().zip(other).map(|(a, b)| (a - b) * (a - b)).sum::<f64>().sqrt();
    let distances: Vec<Vec<f64>> =
        points.iter().map(|one| points.iter().map(|other| distance(one, other)).collect()).collect();
    let totals: Vec<f64> = distances.iter().map(|row| row.iter().sum()).collect();
    let total: f64 = totals.iter().sum();
    let statistic = |group: &[usize]| {
        let to_earlier =
            |(position, &i): (usize, &usize)| group[..position].iter().map(|&j| distances[i][j]).sum::<f64>();
        let within = 2.0 * group.iter().enumerate().map(to_earlier).sum::<f64>();
        let between = group.iter().map(|&i| totals[i]).sum::<f64>() - within;
        (4.0 * between - total) / (held_out * held_out) as f64
    };
    let mut order: Vec<_> = (0..points.len()).collect();
    let observed = statistic(&order[..held_out]);
    let as_large =
        (0..PERMUTATIONS).filter(|_| statistic(order.partial_shuffle(random, held_out).0) >= observed).count();
    Test { statistic: observed, p_value: (as_large + 1) as f64 / (PERMUTATIONS + 1) as f64 }
}
