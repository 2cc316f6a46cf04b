use fitbook::internals::density::{Family, Joint, Variable, evident_bounds};
use fitbook::internals::numeric::mean;
use fitbook::internals::work::{Seed, Work};
use rand::Rng;
use rand_distr::Gamma;
use statrs::distribution::{ContinuousCDF, Discrete, DiscreteCDF, Normal, Poisson};

use crate::{assert_within, elliptical_pair, fitted, sample};

fn variable(values: Vec<f64>) -> Variable {
    Variable { name: "a".to_owned(), log: false, bounds: evident_bounds(&values), values }
}

/// The quantile of a Poisson distribution.
fn count(mean: f64, share: f64) -> f64 {
    (0..100).find(|&k| Poisson::new(mean).unwrap().cdf(k) >= share).unwrap() as f64
}

fn poisson(mean: f64, rows: u32) -> Vec<f64> {
    (0..rows).map(|row| count(mean, (f64::from(row) + 0.5) / f64::from(rows))).collect()
}

fn intervals(joint: &Joint, level: f64) -> Vec<[f64; 2]> {
    joint.regions(&[level], &Work::default()).unwrap().regions.remove(0).intervals
}

#[test]
fn a_counts_draws_are_whole_and_keep_its_mean() {
    for rate in [0.1, 0.7, 3.0] {
        let values = poisson(rate, 200);
        let joint = fitted(&[variable(values.clone())], Family::Gaussian).joint;
        let draws = joint.sample(20_000, &Work::default()).unwrap().remove(0);
        assert!(draws.iter().all(|draw| draw.fract() == 0.0 && draw.is_sign_positive()));
        assert_within(mean(&draws), mean(&values), 0.05 * rate.sqrt());
    }
}

#[test]
fn a_counts_interval_is_its_most_likely_values() {
    // Poisson(0.7) has 49.7% at 0, 84.4% up to 1 and 96.6% up to 2.
    let joint = fitted(&[variable(poisson(0.7, 1000))], Family::Gaussian).joint;
    assert_eq!([0.3, 0.7, 0.92].map(|level| intervals(&joint, level)), [[[0.0, 0.0]], [[0.0, 1.0]], [[0.0, 2.0]]]);

    // Poisson(0.1) has 90.5% at 0 and 99.5% up to 1.
    assert_eq!(intervals(&fitted(&[variable(poisson(0.1, 200))], Family::Gaussian).joint, 0.95), [[0.0, 1.0]]);

    let (joint, exact) = (fitted(&[variable(poisson(3.0, 200))], Family::Gaussian).joint, Poisson::new(3.0).unwrap());
    for level in [0.5, 0.8, 0.95] {
        let values = intervals(&joint, level).into_iter().flat_map(|[lower, upper]| lower as u64..=upper as u64);
        assert!(values.map(|k| exact.pmf(k)).sum::<f64>() >= level - 0.01, "{level}");
    }
}

#[test]
fn ties_do_not_bias_the_correlation() {
    let mut variables = sample(&elliptical_pair(0.7, f64::INFINITY), 3000, 1);
    variables.iter_mut().flat_map(|own| &mut own.values).for_each(|z| *z = count(0.7, Normal::standard().cdf(*z)));
    assert_within(fitted(&variables, Family::Gaussian).correlation()[(0, 1)], 0.7, 0.04);
}

#[test]
fn an_interval_holds_the_rows_that_lie_on_a_bound() {
    for seed in 0..3 {
        let (mut random, gamma) = (Seed(seed).random(), Gamma::new(4.0, 1.0).unwrap());
        let values = (0..200).map(|row| if row % 3 == 0 { 0.0 } else { random.sample(gamma) }).collect();
        let joint = fitted(&[variable(values)], Family::Gaussian).joint;
        assert_eq!([0.5, 0.95].map(|level| intervals(&joint, level)[0][0]), [0.0; 2]);
    }
}

#[test]
fn draws_repeat_a_value_that_many_rows_share() {
    // A standard normal whose values between two quantiles are all reported as one of them.
    let normal = Normal::standard();
    for (shares, family) in
        [([0.0, 0.4], Family::Gaussian), ([0.5, 0.6], Family::Gaussian), ([0.0, 0.4], Family::Mixture)]
    {
        let shared = normal.inverse_cdf(shares[1]);
        let value =
            |share: f64| if (shares[0]..shares[1]).contains(&share) { shared } else { normal.inverse_cdf(share) };
        let values = (0..500).map(|row| value((f64::from(row) + 0.5) / 500.0)).collect();
        let draws = fitted(&[variable(values)], family).joint.sample(20_000, &Work::default()).unwrap().remove(0);
        let share = |test: &dyn Fn(f64) -> bool| draws.iter().filter(|&&draw| test(draw)).count() as f64 / 20_000.0;
        assert_within(share(&|draw| draw < shared), shares[0], 0.015);
        assert_within(share(&|draw| draw <= shared), shares[1], 0.015);
    }
}
