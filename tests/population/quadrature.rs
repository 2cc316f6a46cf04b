//! Models without a closed form, against the trapezoidal rule on a fine grid of each effect.

use fitbook::internals::numeric::{LOG_ROOT_TWO_PI, log_normal_cdf, log_sum_exp};

use super::support::assert_near;
use super::{Draws, assert_maximum, csv, fit, stderr, value};

const CLOSE: [f64; 2] = [0.02, 0.05];

/// `log E[exp(f(z))]` for a standard normal `z`.
fn integrate(step: f64, f: impl Fn(f64) -> f64) -> f64 {
    let n = (6.5 / step) as i32;
    log_sum_exp((-n..=n).map(|k| f64::from(k) * step).map(|z| f(z) - 0.5 * z * z)) + step.ln() - LOG_ROOT_TWO_PI
}

fn normal(y: f64, mean: f64, sd: f64) -> f64 {
    -0.5 * ((y - mean) / sd).powi(2) - sd.ln() - LOG_ROOT_TWO_PI
}

fn bernoulli(y: f64, odds: f64) -> f64 {
    y * odds - odds.exp().ln_1p()
}

/// For each subject some rows, from its two standard normal scores.
fn subjects(count: u32, at: &[f64], seed: u64, y: impl Fn([f64; 2], f64, &mut Draws) -> f64) -> Vec<[f64; 3]> {
    let (mut draws, mut rows) = (Draws::new(seed), Vec::new());
    for id in 0..count {
        let scores = [draws.normal(), draws.normal()];
        rows.extend(at.iter().map(|&t| [f64::from(id), t, y(scores, t, &mut draws)]));
    }
    rows
}

/// Over subjects with one effect each.
fn marginal(rows: &[[f64; 3]], step: f64, density: impl Fn(f64, f64, f64) -> f64) -> f64 {
    let subject = |rows: &[[f64; 3]]| integrate(step, |z| rows.iter().map(|row| density(z, row[1], row[2])).sum());
    rows.chunk_by(|a, b| a[0] == b[0]).map(subject).sum()
}

#[test]
fn yes_or_no_with_a_wide_spread() {
    let rows = subjects(80, &[0.0, 1.0, 2.0, 3.0], 1, |[z, _], t, draws| f64::from(3.5 * z - t > 1.7 * draws.normal()));
    let model = "param m\nparam b\nparam omega log\nrandom a per ID ~ normal(m, omega)\ny ~ binomial(1, 1 / (1 + exp(-a - b * t)))";
    let ran = fit(&csv(["ID", "t", "y"], &rows), model, "").ok();
    let loglik = |[m, b, omega]: [f64; 3]| marginal(&rows, 0.05, |z, t, y| bernoulli(y, m + omega * z + b * t));
    let names = ["m", "b", "omega"];
    assert_maximum(&ran, names, CLOSE, loglik);
    let (best, step) = (names.map(|name| value(&ran, name)), 1e-3);
    let at = |i: usize, a: f64, j: usize, b: f64| {
        loglik(std::array::from_fn(|k| best[k] + a * f64::from(k == i) + b * f64::from(k == j)))
    };
    let second = |i, j| at(i, step, j, -step) + at(i, -step, j, step) - at(i, step, j, step) - at(i, -step, j, -step);
    let covariance = (nalgebra::Matrix3::from_fn(second) / (4.0 * step * step)).try_inverse().unwrap();
    (0..3).for_each(|i| assert_near(stderr(&ran, names[i]), covariance[(i, i)].sqrt(), 0.05));
}

#[test]
fn an_ode_with_two_correlated_effects_and_proportional_noise() {
    let curve = |top: f64, rate: f64, t: f64| top / (1.0 + (top - 1.0) * (-rate * t).exp());
    let rows = subjects(20, &[1.0, 3.0, 8.0], 2, |[u, v], t, draws| {
        curve(20.0 * (0.4 * u).exp(), 0.8 * (0.15 * u + 0.25 * v).exp(), t) * (1.0 + 0.1 * draws.normal())
    });
    let model = "param K = 10 log\nparam R = 1 log\nparam sk log\nparam sr log\nparam b = 0.2 log
        random top per ID ~ lognormal(K, sk)\nrandom r per ID ~ lognormal(R, sr)\ncorrelate top, r
        x' = r * x * (1 - x / top)\nx(0) = 1\ny ~ normal(x, b * mean)";
    let ran = fit(&csv(["ID", "t", "y"], &rows), model, "").ok();
    assert_maximum(&ran, ["K", "R", "sk", "sr", "corr[top,r]", "b"], CLOSE, |[k, r, sk, sr, rho, b]| {
        let given = |rows: &[[f64; 3]], u: f64, v: f64| {
            let (top, rate) = (k * (sk * u).exp(), r * (sr * (rho * u + (1.0 - rho * rho).sqrt() * v)).exp());
            rows.iter().map(|row| normal(row[2], curve(top, rate, row[1]), b * curve(top, rate, row[1]))).sum()
        };
        rows.chunks(3).map(|rows| integrate(0.12, |u| integrate(0.12, |v| given(rows, u, v)))).sum()
    });
}

#[test]
fn censored_values_with_an_effect_between_zero_and_one() {
    let share = |median: f64, shift: f64| 1.0 / (1.0 + (1.0 / median - 1.0) * (-shift).exp());
    let rows = subjects(25, &[1.0, 2.0, 4.0, 6.0], 3, |[z, _], t, draws| {
        5.0 * share(0.6, 0.5 * z).powf(t) + 0.3 * draws.normal()
    });
    let line =
        |&[id, t, y]: &[f64; 3]| format!("{id},{t},{}\n", if y < 0.7 { "<0.7".to_owned() } else { y.to_string() });
    let model = "param m in [0, 1]\nparam omega log\nparam sigma log\nrandom f per ID ~ logitnormal(m, omega)\ny ~ normal(5 * f^t, sigma)";
    let ran = fit(&format!("ID,t,y\n{}", String::from_iter(rows.iter().map(line))), model, "").ok();
    assert_maximum(&ran, ["m", "omega", "sigma"], CLOSE, |[m, omega, sigma]| {
        marginal(&rows, 0.05, |z, t, y| match 5.0 * share(m, omega * z).powf(t) {
            mean if y < 0.7 => log_normal_cdf((0.7 - mean) / sigma),
            mean => normal(y, mean, sigma),
        })
    });
}

#[test]
fn noise_that_differs_between_subjects_under_a_prior() {
    let rows = subjects(20, &[0.0; 6], 4, |[z, _], _, draws| 3.0 + (0.6 * z).exp() * draws.normal());
    let model = "param m ~ normal(2, 0.1)\nparam s log\nparam omega log\nrandom own per ID ~ lognormal(s, omega)\ny ~ normal(m, own)";
    let ran = fit(&csv(["ID", "t", "y"], &rows), model, "").ok();
    assert_maximum(&ran, ["m", "s", "omega"], CLOSE, |[m, s, omega]| {
        let prior = normal(m, 2.0, 0.1) - ran.number("fit.logprior");
        prior + marginal(&rows, 0.05, |z, _, y| normal(y, m, s * (omega * z).exp()))
    });
}

#[test]
fn occasions_within_subjects() {
    let (mut draws, mut rows) = (Draws::new(5), Vec::new());
    for id in 0..20 {
        let own = 1.5 * draws.normal();
        for occasion in 0..3 {
            let odds = own + 1.5 * draws.normal();
            rows.extend([(); 4].map(|()| [f64::from(id), f64::from(occasion), f64::from(odds > 1.7 * draws.normal())]));
        }
    }
    let model = "param m\nparam outer log\nparam inner log\nrandom a per ID ~ normal(m, outer)
        random b per ID, OCC ~ normal(0, inner)\ny ~ binomial(1, 1 / (1 + exp(-a - b)))";
    let ran = fit(&csv(["ID", "OCC", "y"], &rows), model, "").ok();
    assert_maximum(&ran, ["m", "outer", "inner"], CLOSE, |[m, outer, inner]| {
        let occasion = |rows: &[[f64; 3]], a: f64| {
            integrate(0.25, |v| rows.iter().map(|row| bernoulli(row[2], a + inner * v)).sum())
        };
        rows.chunks(12)
            .map(|rows| integrate(0.25, |u| rows.chunks(4).map(|rows| occasion(rows, m + outer * u)).sum()))
            .sum()
    });
}

/// Each effect has rows of its own, so the integral over all four is a product of single ones.
#[test]
fn four_effects_take_a_lattice() {
    let mut draws = Draws::new(6);
    let rows = Vec::from_iter((0..96u32).flat_map(|k| {
        let level = (0.5 * draws.normal()).exp();
        [(); 2].map(|()| [f64::from(k / 4), f64::from(k % 4), f64::from(k), level + 0.4 * draws.normal()])
    }));
    let effects = String::from_iter((0..4).map(|k| format!("random a{k} per ID ~ lognormal(m, omega)\n")));
    let mean = "a0 * (part == 0) + a1 * (part == 1) + a2 * (part == 2) + a3 * (part == 3)";
    let model = format!("param m = 2 log\nparam omega log\nparam sigma = 1 log\n{effects}y ~ normal({mean}, sigma)");
    let ran = fit(&csv(["ID", "part", "pair", "y"], &rows), &model, "").ok();
    let pairs = Vec::from_iter(rows.iter().map(|row| [row[2], 0.0, row[3]]));
    assert_maximum(&ran, ["m", "omega", "sigma"], [0.1, 0.15], |[m, omega, sigma]| {
        marginal(&pairs, 0.05, |z, _, y| normal(y, m * (omega * z).exp(), sigma))
    });
    assert!((1e-3..0.1).contains(&ran.number("fit.loglik_error")));
}

/// The rows give only the square of the effect, so each subject has a mode on either side of zero.
#[test]
fn a_subject_may_have_two_modes() {
    let rows = subjects(20, &[0.0; 3], 7, |[z, _], _, draws| (0.5 + 2.0 * z).powi(2) + 0.3 * draws.normal());
    let model =
        "param omega = 2 log\nparam sigma = 0.3 log\nrandom a per ID ~ normal(0.5, omega)\ny ~ normal(a^2, sigma)";
    let ran = fit(&csv(["ID", "t", "y"], &rows), model, "").ok();
    assert_maximum(&ran, ["omega", "sigma"], [0.05, 0.1], |[omega, sigma]| {
        marginal(&rows, 0.002, |z, _, y| normal(y, (0.5 + omega * z).powi(2), sigma))
    });
}

fn hours(count: u32, every: f64) -> Vec<f64> {
    (0..count).map(|k| every * f64::from(k)).collect()
}

/// Over ten cycles, each subject's likelihood has a valley for every cycle by which a period can be wrong.
#[test]
fn a_period_may_differ_between_subjects() {
    let wave = |period: f64, t: f64| (std::f64::consts::TAU * t / period).cos();
    let rows =
        subjects(12, &hours(60, 4.0), 8, |[z, _], t, draws| 3.0 * wave(24.0 * (0.15 * z).exp(), t) + draws.normal());
    let model = "param A = 2\nparam P = 25 log\nparam omega log\nparam sigma log
        random period per ID ~ lognormal(P, omega)\ny ~ normal(A * cos(2 * pi * t / period), sigma)";
    let ran = fit(&csv(["ID", "t", "y"], &rows), model, "").ok();
    assert_maximum(&ran, ["A", "P", "omega", "sigma"], CLOSE, |[height, period, omega, sigma]| {
        marginal(&rows, 0.004, |z, t, y| normal(y, height * wave(period * (omega * z).exp(), t), sigma))
    });
    assert_near(value(&ran, "A"), 3.0, 0.1);
}

#[test]
fn a_peak_may_lie_anywhere_on_each_occasion() {
    let bump = |place: f64, t: f64| 8.0 * (-0.5 * (t - place).powi(2)).exp();
    let visits = subjects(16, &hours(40, 1.0), 9, |[z, _], t, draws| bump(20.0 + 5.0 * z, t) + draws.normal());
    let rows = Vec::from_iter(visits.iter().map(|&[visit, t, y]| [(visit / 2.0).floor(), visit, t, y]));
    let model = "param m = 21\nparam omega = 4 log\nparam sigma = 1 log\nrandom base per ID ~ normal(0, 1e-4)
        random place per ID, OCC ~ normal(m, omega)\ny ~ normal(base + 8 * exp(-(t - place)^2 / 2), sigma)";
    let ran = fit(&csv(["ID", "OCC", "t", "y"], &rows), model, "").ok();
    assert_maximum(&ran, ["m", "omega", "sigma"], CLOSE, |[m, omega, sigma]| {
        marginal(&visits, 0.01, |z, t, y| normal(y, bump(m + omega * z, t), sigma))
    });
}

#[test]
fn an_effect_may_move_a_corner_or_a_steep_rise_but_no_jump() {
    let rise = |x: f64| 3.0 / (1.0 + (-3.0 * x).exp());
    let rows = subjects(20, &hours(20, 1.0), 10, |[z, _], t, draws| rise(t - 10.0 - 2.5 * z) + draws.normal());
    let fitted = |mean: &str| {
        let declared = "param m = 9\nparam omega log\nparam sigma log\nrandom onset per ID ~ normal(m, omega)";
        fit(&csv(["ID", "t", "y"], &rows), &format!("{declared}\ny ~ normal({mean}, sigma)"), "")
    };
    assert!(fitted("if(t > onset, 3, 0)").exits(1).error("fit").contains("`onset` moves a jump"));
    fitted("if(t > onset, 3 - 3 * exp(onset - t), 0)").ok();
    assert_maximum(
        &fitted("3 * expit(3 * (t - onset))").ok(),
        ["m", "omega", "sigma"],
        [0.1, 0.1],
        |[m, omega, sigma]| marginal(&rows, 0.02, |z, t, y| normal(y, rise(t - m - omega * z), sigma)),
    );
}

/// Given its corner a subject is linear in the other three effects, so its rows are jointly normal.
#[test]
fn four_effects_of_which_one_moves_a_corner() {
    let (mut draws, mut rows, times) = (Draws::new(11), Vec::new(), hours(10, 2.0));
    for id in 0..60 {
        let [p, m, a, c] =
            [(10.0, 4.0), (0.0, 2.0), (1.0, 0.5), (0.0, 0.2)].map(|(mean, sd)| mean + sd * draws.normal());
        rows.extend(times.iter().map(|&t| [f64::from(id), t, m + a * (t - p).max(0.0) + c * t + draws.normal()]));
    }
    let model = "param P = 10\nrandom p per ID ~ normal(P, 4)\nrandom m per ID ~ normal(0, 2)
        random a per ID ~ normal(1, 0.5)\nrandom c per ID ~ normal(0, 0.2)\ny ~ normal(m + a * max(t - p, 0) + c * t, 1)";
    let ran = fit(&csv(["ID", "t", "y"], &rows), model, "method = 'none'").ok();
    let given = |rows: &[[f64; 3]], corner: f64| {
        let hinge = |i: usize| (times[i] - corner).max(0.0);
        let entry = |i, j| f64::from(i == j) + 4.0 + 0.25 * hinge(i) * hinge(j) + 0.04 * times[i] * times[j];
        let factor = nalgebra::DMatrix::from_fn(10, 10, entry).cholesky().unwrap();
        let residuals = nalgebra::DVector::from_fn(10, |i, _| rows[i][2] - hinge(i));
        -0.5 * (residuals.dot(&factor.solve(&residuals)) + factor.ln_determinant()) - 10.0 * LOG_ROOT_TWO_PI
    };
    let exact = rows.chunks(10).map(|rows| integrate(0.02, |z| given(rows, 10.0 + 4.0 * z))).sum();
    super::assert_within(ran.number("fit.loglik"), exact, 0.1);
}
