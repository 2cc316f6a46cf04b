use fitbook::internals::density::{Archimedean, Copula, Family, fit, kendall, validate};
use fitbook::internals::work::{Seed, Work};
use statrs::distribution::{Continuous, ContinuousCDF, StudentsT};

use crate::support::assert_near;
use crate::{assert_within, correlation, elliptical_pair, fitted, integral, pairs, sample};

#[test]
fn each_family_is_chosen_and_recovered_from_its_own_draws() {
    for (family, copula) in pairs() {
        let variables = sample(&copula, 4000, 1);
        let best = fit(&variables, &[], Family::Auto, &Work::default()).unwrap();
        assert_eq!(best.candidates[0].family, family);
        assert_within(best.correlation()[(0, 1)], copula.correlation()[(0, 1)], 0.035);
        assert_within(kendall(&variables[0].values, &variables[1].values), copula.kendall()[(0, 1)], 0.03);
        if let Some((name, value)) = copula.shape_parameter() {
            let found = best.joint.copula().unwrap().shape_parameter().unwrap().1;
            assert_near(found, value, if name == "df" { 0.2 } else { 0.08 });
        }
    }
}

#[test]
fn a_t_fit_is_a_maximum_of_the_pseudo_likelihood() {
    let variables = sample(&Copula::elliptical(&correlation(), 5.0).unwrap(), 400, 2);
    let fitted = fitted(&variables, Family::T);
    let (best, copula) = (&fitted.candidates[0], fitted.joint.copula().unwrap());
    let share =
        |values: &[f64], row: usize| values.iter().filter(|&&other| other <= values[row]).count() as f64 / 401.0;
    let rows: Vec<Vec<_>> =
        (0..400).map(|row| variables.iter().map(|variable| share(&variable.values, row)).collect()).collect();
    let loglik = |copula: Copula| rows.iter().map(|row| copula.log_density(row)).sum::<f64>();
    assert_near(loglik(copula.clone()), best.loglik, 1e-9);
    let (found, df) = (copula.correlation(), copula.shape_parameter().unwrap().1);
    for step in [-0.002, 0.002] {
        assert!(loglik(Copula::elliptical(&found, df * (1.0 + 10.0 * step)).unwrap()) < best.loglik);
        for pair in [(0, 1), (0, 2), (1, 2)] {
            let moved =
                found.map_with_location(|i, j, entry| entry + if (i.min(j), i.max(j)) == pair { step } else { 0.0 });
            assert!(loglik(Copula::elliptical(&moved, df).unwrap()) < best.loglik);
        }
    }
}

#[test]
fn the_t_density_is_the_textbooks() {
    for df in [1.0, 2.7, 30.0] {
        let t = StudentsT::new(0.0, 1.0, df).unwrap();
        for [x, y] in [[0.01, -0.3], [-4.0, -2.5], [-9.0, 3.0]] {
            let square: f64 = (x * x - x * y + y * y) / 0.75;
            let joint = (1.0 + square / df).powf(-df / 2.0 - 1.0) / (std::f64::consts::TAU * 0.75_f64.sqrt());
            let found = elliptical_pair(0.5, df).log_density(&[t.cdf(x), t.cdf(y)]);
            assert_within(found, (joint / (t.pdf(x) * t.pdf(y))).ln(), 1e-7);
        }
    }
}

#[test]
fn a_pairs_conditional_quantiles_invert_its_density() {
    use Archimedean::*;
    for copula in [
        Clayton(1e-4),
        Clayton(3.0),
        Clayton(80.0),
        Gumbel(1.0001),
        Gumbel(2.0),
        Gumbel(60.0),
        Frank(1e-4),
        Frank(-8.0),
        Frank(200.0),
    ] {
        for (u, share) in [(0.05, 0.5), (0.5, 0.1), (0.97, 0.9)] {
            let mass = integral([0.0, copula.quantile_given(u, share)], 20_000, |v| copula.log_density(u, v).exp());
            assert_within(mass, share, 1e-4);
        }
    }
}

#[test]
fn a_conditional_is_the_joint_over_the_margin_and_its_draws_follow_it() {
    let triples = [(Family::Gaussian, f64::INFINITY), (Family::T, 3.0)]
        .map(|(family, df)| (family, Copula::elliptical(&correlation(), df).unwrap()));
    for (family, copula) in pairs().into_iter().chain(triples) {
        let joint = fitted(&sample(&copula, 300, 3), family).joint;
        let known: Vec<_> = joint.names()[1..].iter().cloned().zip([1.6, -0.4]).collect();
        let values: Vec<_> = known.iter().map(|pair| pair.1).collect();
        let conditional = joint.given(&known).unwrap();
        let margin = joint.of(&joint.names()[1..]).unwrap().log_density(&values);
        assert_within(
            conditional.log_density(&[0.3]),
            joint.log_density(&[&[0.3], &values[..]].concat()) - margin,
            1e-9,
        );

        let mut random = Seed(4).random();
        let below = (0..10_000).filter(|_| conditional.draw(&mut random)[0] < 0.5).count() as f64 / 1e4;
        assert_within(below, integral([-8.0, 0.5], 2000, |a| conditional.log_density(&[a]).exp()), 0.015);
    }
}

#[test]
fn validation_passes_the_truth_and_finds_each_kind_of_misfit() {
    let truth = elliptical_pair(0.6, f64::INFINITY);
    let p_values = |seed: u64, held_out: &Copula, shift: f64| {
        let fitted = fitted(&sample(&truth, 240, seed), Family::Gaussian);
        let columns = sample(held_out, 60, seed + 1000)
            .into_iter()
            .map(|variable| variable.values.iter().map(|x| x + shift).collect());
        let found = validate(&fitted, &columns.collect::<Vec<_>>(), &Work::default().part(seed as usize)).unwrap();
        [found.marginals[0], found.pairs[0].1, found.whole()].map(|test| test.p_value)
    };
    let under_truth: Vec<_> = (0..30).map(|seed| p_values(seed, &truth, 0.0)).collect();
    for test in 0..3 {
        // Uniform p-values have a mean of 0.5, give or take 0.053 in 30.
        assert_within(under_truth.iter().map(|p| p[test]).sum::<f64>() / 30.0, 0.5, 0.16);
    }
    let ([marginal, _, whole], [_, pair, _]) =
        (p_values(0, &truth, 1.0), p_values(0, &elliptical_pair(-0.2, f64::INFINITY), 0.0));
    assert!(marginal < 0.01 && whole < 0.01 && pair < 0.01);
}
