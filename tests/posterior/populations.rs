//! Random effects, sampled with the parameters.

use super::*;

const MEANS: [f64; 7] = [3.1, -0.4, 1.9, 0.7, -2.2, 4.0, 1.2];

/// Normal effects under normal noise integrate out: a group's value has the variance `tau² + se²`.
#[test]
fn the_spread_is_right_whether_each_group_says_little_or_much() {
    let model = "param mu = 0 ~ normal(0, 5)\nparam tau = 1 log ~ cauchy(0, 2)\nrandom m per g ~ normal(mu, tau)\ny ~ normal(m, se)";
    for errors in [[6.0; 7], [0.01; 7], [0.01, 8.0, 0.1, 3.0, 20.0, 1.0, 0.02]] {
        let ran = sample(&table("g,y,se", (0..7).map(|g| [g as f64, MEANS[g], errors[g]])), model);
        let density = |mu: f64, u: f64| {
            let groups = (0..7).map(|g| log_normal(MEANS[g], mu, u.exp().hypot(errors[g]))).sum::<f64>();
            groups + log_normal(mu, 0.0, 5.0) + u - (0.25 * (2.0 * u).exp()).ln_1p()
        };
        let cdf = marginal([[-10.0, 4.0], [-12.0, 12.0]], |u, mu| density(mu, u));
        assert_follows(&ran, "tau", |tau| cdf(tau.ln()));
        assert_follows(&ran, "mu", marginal([[-12.0, 12.0], [-10.0, 4.0]], density));
        // A form that does not suit the data takes many times more.
        assert!(ran.number("draws.evaluations") < 150_000.0, "{}", ran.at("draws.evaluations"));
    }
}

#[test]
fn a_correlation_of_effects_follows_their_scatter() {
    const OTHERS: [f64; 7] = [1.0, -0.8, 0.2, 0.5, -0.9, 1.1, -0.3];
    let model = "random a per g ~ normal(1, 2)\nrandom b per g ~ lognormal(1, 0.7)\ncorrelate a, b\ny ~ normal(a, 0.5)\nz ~ lognormal(b, 0.4)";
    let ran = sample(&table("g,y,z", (0..7).map(|g| [g as f64, MEANS[g], OTHERS[g].exp()])), model);
    let (first, second) = (2_f64.hypot(0.5), 0.7_f64.hypot(0.4));
    let pair = |rho: f64, g: usize| {
        let r = rho * 2.0 * 0.7 / (first * second);
        log_normal(OTHERS[g], r * second * (MEANS[g] - 1.0) / first, second * (1.0 - r * r).sqrt())
    };
    assert_follows(&ran, "corr[a,b]", integrated([-1.0, 1.0], |rho| (0..7).map(|g| pair(rho, g)).sum()));
}

#[test]
fn a_share_for_each_group_has_its_own_posterior() {
    let model = "param m = 0.3 ~ beta(2, 2)\nrandom p per g ~ logitnormal(m, 1.5)\ny ~ binomial(n, p)";
    let ran = sample("g,n,y\na,6,0\nb,0,0", model);
    let logit = |p: f64| (p / (1.0 - p)).ln();
    let density = |eta: f64, m: f64| (m * (1.0 - m)).ln() + log_normal(eta, logit(m), 1.5) - 6.0 * eta.exp().ln_1p();
    let cdf = marginal([[-14.0, 4.0], [0.0, 1.0]], density);
    assert_follows(&ran, "p[a]", |p| cdf(logit(p)));
}

#[test]
fn levels_within_levels_add_their_variances() {
    let model = "param w = 1 log ~ normal(0, 2)\nrandom a per g ~ normal(0, 2)\nrandom b per g, visit ~ normal(0, w)\ny ~ normal(a + b, 0.3)";
    let rows = (0..6).map(|k| [(k / 2) as f64, (k % 2) as f64, MEANS[k]]);
    let density = |w: f64| {
        let own = 2.0 * (w * w + 0.09);
        let pair =
            |y: &[f64]| log_normal(y[0] - y[1], 0.0, own.sqrt()) + log_normal(y[0] + y[1], 0.0, (16.0 + own).sqrt());
        log_normal(w, 0.0, 2.0) + MEANS[..6].chunks(2).map(pair).sum::<f64>()
    };
    assert_follows(&sample(&table("g,visit,y", rows), model), "w", integrated([0.0, 10.0], density));
}

#[test]
fn a_fitted_subject_is_predicted_from_its_own_draws() {
    let model = "param mu = 0 ~ normal(0, 1)\nrandom m per g ~ normal(mu, 1)\ny ~ normal(m, se)";
    let bands = cell("own", "predict", "sample = \"draws\"\ngrid = { g = [\"a\"] }")
        + &cell("typical", "predict", "sample = \"draws\"");
    let ran = trusted(&(session("g,y,se\na,3,1\nb,0,1e4", model, "", "") + &bands));
    for (id, mean) in [("own", 2.0), ("typical", 1.0)] {
        let score = (ran.number(&format!("{id}.table.upper.0")) - mean) / (2.0_f64 / 3.0).sqrt();
        assert_share(fitbook::internals::numeric::normal_cdf(score), 0.975, id);
    }
}

/// A climb from the median would leave most of these at a period that is wrong by whole cycles.
#[test]
fn each_subject_is_sampled_at_its_own_period() {
    const PERIODS: [f64; 4] = [18.0, 23.0, 27.0, 33.0];
    let wave = |period: f64, t: f64| 3.0 * (std::f64::consts::TAU * t / period).cos();
    let rows = (0..240).map(|k| (k / 60, 4.0 * (k % 60) as f64)).map(|(g, t)| [g as f64, t, wave(PERIODS[g], t)]);
    let model = "param P = 24 log ~ lognormal(24, 1)\nrandom period per g ~ lognormal(P, 0.2)\ny ~ normal(3 * cos(2 * pi * t / period), 1)";
    let ran = sample(&table("g,t,y", rows), model);
    // The periods are as good as known, so the logarithm of their median is the mean of a normal sample.
    let density =
        |u: f64| log_normal(u, 24_f64.ln(), 1.0) + PERIODS.iter().map(|p| log_normal(p.ln(), u, 0.2)).sum::<f64>();
    let cdf = integrated([2.0, 4.5], density);
    assert_follows(&ran, "P", |median| cdf(median.ln()));
    assert!((quantile(&sorted(ran.numbers("draws.table.period[3]")), 0.5) - PERIODS[3]).abs() < 0.1);
}

/// One row cannot tell on which side of it a subject's peak lies, so the two sides weigh as the population has them.
#[test]
fn a_subject_is_sampled_in_both_of_its_valleys() {
    let model = "param mu = 0 ~ normal(0, 2)\nrandom m per g ~ normal(mu, 1.5)\ny ~ normal(exp(-(x - m)^2), 0.02)";
    let heights = [0.4, 0.3, 0.5];
    let ran = sample(&table("g,x,y", (0..3).map(|g| [g as f64, 0.0, heights[g]])), model);
    let subject = |mu: f64, y: f64| {
        let density = |m: f64| log_normal(m, mu, 1.5) + log_normal(y, (-m * m).exp(), 0.02);
        fitbook::internals::numeric::log_sum_exp(midpoints([-2.0, 2.0], 400).map(density))
    };
    let density = |mu: f64| log_normal(mu, 0.0, 2.0) + heights.iter().map(|&y| subject(mu, y)).sum::<f64>();
    assert_follows(&ran, "mu", integrated([-8.0, 8.0], density));
}
