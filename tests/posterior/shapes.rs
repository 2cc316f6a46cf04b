//! Posteriors that are far from normal.

use std::f64::consts::PI;

use super::*;

#[test]
fn a_cauchy_posterior_has_its_tails() {
    let ran = sample("y\n3", "param m = 0\ny ~ cauchy(m, 2)");
    assert_follows(&ran, "m", |m| 0.5 + ((m - 3.0) / 2.0).atan() / PI);
}

#[test]
fn a_low_broad_mode_outweighs_a_high_narrow_one_that_alone_was_fitted() {
    let model = "param a = -0.1 ~ normal(0, 2)\ny ~ normal(if(a < 0, 400, 1) * a^2, 0.5)";
    let ran = trusted(&session("y\n4", model, "starts = 1", ""));
    assert!(ran.number("fit.parameters.a.value") < 0.0);
    let mean = |a: f64| if a < 0.0 { 400.0 } else { 1.0 } * a * a;
    let cdf = integrated([-0.2, 2.8], |a| log_normal(a, 0.0, 2.0) + log_normal(4.0, mean(a), 0.5));
    assert_follows(&ran, "a", &cdf);
    assert_share(ran.number("draws.modes.1"), cdf(0.0), "the narrow mode");
}

#[test]
fn aliased_frequencies_share_the_posterior_as_the_prior_says() {
    let rows = (0..8).map(|k| [f64::from(k), (1.1 * f64::from(k)).cos()]);
    let ran =
        sample(&table("x,y", rows.clone()), "param w = 1 in [0, 22] ~ exponential(0.1)\ny ~ normal(cos(w * x), 0.6)");
    let fit = |w: f64| rows.clone().map(|[x, y]| log_normal(y, (w * x).cos(), 0.6)).sum::<f64>();
    assert_follows(&ran, "w", integrated([0.0, 22.0], |w| fit(w) - 0.1 * w));
}

#[test]
fn two_rates_that_can_swap_do_so() {
    let curve = |a: f64, b: f64, x: f64| (-a * x).exp() + (-b * x).exp();
    let rows = [0.2, 0.5, 1.0, 2.0, 4.0, 8.0].map(|x| [x, curve(0.2, 3.0, x)]);
    let model = "param a = 1 log ~ lognormal(0.7, 1.5)\nparam b = 1 log ~ lognormal(1, 1.5)\ny ~ normal(exp(-a * x) + exp(-b * x), 0.05)";
    let fit = |u: f64, v: f64| rows.iter().map(|&[x, y]| log_normal(y, curve(u.exp(), v.exp(), x), 0.05)).sum::<f64>();
    let cdf = marginal([[-3.0, 3.0]; 2], |u, v| fit(u, v) + log_normal(u, 0.7_f64.ln(), 1.5) + log_normal(v, 0.0, 1.5));
    assert_follows(&sample(&table("x,y", rows), model), "a", |a| cdf(a.ln()));
}

#[test]
fn a_curved_ridge_is_followed_to_its_bounds() {
    let ran = sample("y\n2", "param a = 1 in [0, 5]\nparam b = 1 in [0, 5]\ny ~ normal(a * b, 0.1)");
    assert_follows(&ran, "a", marginal([[0.0, 5.0]; 2], |a, b| log_normal(2.0, a * b, 0.1)));
}

#[test]
fn a_funnel_is_entered() {
    let model = "param v = 0 ~ normal(0, 2)\nparam a = 0 ~ normal(0, 20)\ny ~ normal(a, exp(v))";
    let spread = |v: f64| (400.0 + (2.0 * v).exp()).sqrt();
    assert_follows(
        &sample("y\n0", model),
        "v",
        integrated([-12.0, 12.0], |v| log_normal(v, 0.0, 2.0) - spread(v).ln()),
    );
}

#[test]
fn values_at_which_the_model_is_undefined_are_impossible() {
    let ran = sample("y\n0.2", "param a = 1 ~ normal(0, 1)\ny ~ normal(sqrt(a), 1)");
    assert_follows(&ran, "a", integrated([0.0, 6.0], |a| log_normal(a, 0.0, 1.0) + log_normal(0.2, a.sqrt(), 1.0)));
    assert!(ran.warnings("draws").contains("count as impossible"));
}

#[test]
fn a_change_point_has_no_gradient_and_is_sampled_all_the_same() {
    const Y: [f64; 10] = [4.0, 6.0, 3.0, 5.0, 2.0, 3.0, 1.0, 0.0, 2.0, 1.0];
    let rows = (0..10).map(|k| [k as f64, Y[k]]);
    let model = "param c = 4.5 in [0, 9]\nparam r = 2 log ~ gamma(2, 1)\ny ~ poisson(if(x < c, 4, r))";
    let mass = |mean: f64, y: f64| y * mean.ln() - mean;
    let fit = |c: f64, r: f64| rows.clone().map(|[x, y]| mass(if x < c { 4.0 } else { r }, y)).sum::<f64>();
    let cdf = marginal([[0.0, 9.0], [0.0, 8.0]], |c, r| fit(c, r) + r.ln() - r);
    assert_follows(&sample(&table("x,y", rows.clone()), model), "c", cdf);
}
