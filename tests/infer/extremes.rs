//! Censored rows, heavy-tailed priors and probabilities at the end of their range.

use std::sync::Arc;

use fitbook::internals::infer::fit::Fit;
use fitbook::internals::infer::likelihood::Noise;
use fitbook::internals::model::Family;
use fitbook::internals::numeric::{bisect, standard_deviation};
use fitbook::internals::optimise::Accuracy;
use fitbook::internals::table::{Censoring, Column, Table};
use fitbook::internals::work::Cancel;
use nalgebra::DMatrix;

use crate::support::{Ran, assert_near, run};
use crate::{Z, ends, fit, table};

/// The standard errors from second differences of the cost, with steps of a share of those from the information.
fn by_differences(fit: &Fit, share: f64) -> Vec<[f64; 2]> {
    let (x, cancel) = (fit.position(), Cancel::default());
    let (information, mut likelihood) =
        (fit.information(&cancel).unwrap(), fit.problem.likelihood_holding(|_| true, &cancel));
    let step = |i: usize| share * information.reach_of(i);
    let hessian = DMatrix::from_fn(x.len(), x.len(), |i, j| {
        let corners = [[1.0, 1.0], [1.0, -1.0], [-1.0, 1.0], [-1.0, -1.0]].map(|[a, b]: [f64; 2]| {
            let mut moved = x.clone();
            moved[i] += a * step(i);
            moved[j] += b * step(j);
            a * b * likelihood.cost(&moved, Accuracy::Full)
        });
        corners.iter().sum::<f64>() / (4.0 * step(i) * step(j))
    });
    let covariance = hessian.try_inverse().unwrap();
    (0..x.len()).map(|i| [information.reach_of(i), covariance[(i, i)].sqrt()]).collect()
}

/// A family's quantiles, of which a share at one side is censored.
fn censored(family: Family, arguments: &[f64], side: Censoring, share: f64) -> Table {
    let (noise, is_low) = (Noise::new(family, arguments), side == Censoring::Below);
    let limit = noise.quantile(0, if is_low { share } else { 1.0 - share });
    let values = Vec::from_iter((0..400).map(|k| noise.quantile(0, (f64::from(k) + 0.5) / 400.0)));
    let is_beyond = |y: f64| if is_low { y < limit } else { y > limit };
    let marks = values.iter().map(|&y| if is_beyond(y) { side } else { Censoring::Exact }).collect();
    let column = Column::of_numbers("y", values.iter().map(|&y| if is_beyond(y) { limit } else { y }));
    Table::new([Column { censoring: Some(Arc::new(marks)), ..column }])
}

#[test]
fn standard_errors_with_censored_rows_are_those_of_the_curvature() {
    let cases: [(Family, &[f64], &str); 12] = [
        (Family::Normal, &[2.0, 0.5], "a, b"),
        (Family::Lognormal, &[2.0, 0.5], "a, b"),
        (Family::LogitNormal, &[0.3, 0.5], "a / (1 + a), b"),
        (Family::Exponential, &[2.0], "a"),
        (Family::Rayleigh, &[2.0], "a"),
        (Family::Gamma, &[2.0, 0.5], "b, b / a"),
        (Family::Beta, &[2.0, 3.0], "a, b"),
        (Family::Poisson, &[6.0], "a"),
        (Family::Binomial, &[20.0, 0.3], "20, a / (1 + a)"),
        (Family::NegBinomial, &[9.0, 3.0], "a, b"),
        (Family::StudentT, &[2.0, 0.5, 4.0], "a, b, 4"),
        (Family::Cauchy, &[2.0, 0.5], "a, b"),
    ];
    for (family, arguments, written) in cases {
        let second = if written.contains('b') { "param b = 1 log" } else { "" };
        let model = format!("param a = 1 log\n{second}\ny ~ {}({written})", family.name());
        for side in [Censoring::Below, Censoring::Above] {
            for [found, exact] in by_differences(&fit(&model, censored(family, arguments, side, 0.6)), 0.02) {
                assert!((found / exact - 1.0).abs() < 0.03, "{family:?} {side:?}: {found} for {exact}");
            }
        }
    }
}

fn session(data: &str, model: &str, cells: &str) -> Ran {
    let text = |kind: &str, text: &str| format!("[[cell]]\nid = '{kind}'\nkind = '{kind}'\ntext = '''\n{text}'''\n");
    run(&format!("{}{}[[cell]]\nid = 'fit'\nkind = 'fit'\n{cells}", text("data", data), text("model", model))).ok()
}

const SAMPLE: &str = "[[cell]]\nid = 'sample'\nkind = 'sample'\n";

#[test]
fn a_bootstrap_censors_rows_that_had_an_event() {
    // Each subject is followed for another time.
    let row = |k: i32| {
        let (life, end) = (-10.0 * ((f64::from(k) + 0.5) / 200.0).ln(), 0.06 * f64::from(1 + k * 37 % 200));
        if life > end { format!(">{end}\n") } else { format!("{life}\n") }
    };
    let data: String = (0..200).map(row).collect();
    let events = data.lines().filter(|line| !line.starts_with('>')).count() as f64;
    let ran = session(&format!("y\n{data}"), "param r log\ny ~ exponential(r)", SAMPLE);
    let exact = ran.number("fit.parameters.r.value") / events.sqrt();
    assert_near(ran.number("fit.parameters.r.stderr"), exact, 1e-4);
    assert_near(standard_deviation(&ran.numbers("sample.table.r")), exact, 0.08);
}

#[test]
fn an_estimate_in_the_tail_of_its_prior_has_the_error_of_the_data() {
    for prior in ["cauchy(0, 1)", "student_t(0, 1, 3)", "laplace(0, 4)"] {
        let fit = fit(&format!("param m ~ {prior}\ny ~ normal(m, 10)"), table(&[("y", &[70.0, 80.0, 90.0])]));
        let [found, exact] = by_differences(&fit, 0.01)[0];
        assert_near(found, exact, 0.02);
    }
}

#[test]
fn a_failure_counts_where_success_is_all_but_certain() {
    let (x, n) = ([0.0, 0.5, 1.0, 2.0, 60.0], [5000.0, 5000.0, 5000.0, 5000.0, 1.0]);
    let forms = [
        ("expit(b * x)", "expit(-b * x)"),
        ("1 / (1 + exp(-b * x))", "expit(-b * x)"),
        ("exp(b * x) / (1 + exp(b * x))", "expit(-b * x)"),
        ("1 - 0.5 * exp(-b * x)", "0.5 * exp(-b * x)"),
        ("0.5 * (1 + erf(b * x / 3))", "0.5 * erfc(b * x / 3)"),
        ("0.5 + 0.5 * x^(20 * b) / (1 + x^(20 * b))", "0.5 / (1 + x^(20 * b))"),
        ("0.5 + 0.5 / (1 + (1 / x)^(20 * b))", "0.5 / (1 + x^(20 * b))"),
    ];
    for (success, failure) in forms {
        let model = |p: &str| format!("param b = 0.3 log\ny ~ binomial(n, {p})");
        let failures = if failure.contains('^') {
            [2500.0, 2500.0, 1250.0, 0.0, 1.0]
        } else {
            [2500.0, 1900.0, 1350.0, 600.0, 1.0]
        };
        let successes = Vec::from_iter(n.iter().zip(failures).map(|(n, failures)| n - failures));
        let mut own = fit(&model(success), table(&[("x", &x), ("n", &n), ("y", &successes)]));
        let mut mirrored = fit(&model(failure), table(&[("x", &x), ("n", &n), ("y", &failures)]));
        assert_near(own.best().cost, mirrored.best().cost, 1e-7);
        ends(&mut own, "b").into_iter().zip(ends(&mut mirrored, "b")).for_each(|(a, b)| assert_near(a, b, 1e-3));
    }
}

#[test]
fn a_profile_slides_along_a_mean_of_zero() {
    let (x, y) = ([1.0, 2.0, 3.0, 4.0, 5.0, 6.0], [0.0, 1.0, 3.0, 2.0, 7.0, 6.0]);
    let data = table(&[("x", &x), ("y", &y)]);
    // There the first mean is zero, so `a = -b`.
    let cost = |b: f64| (1..6).map(|k| b * k as f64 - y[k] * (b * k as f64).ln()).sum::<f64>();
    let best = y.iter().sum::<f64>() / 15.0;
    let [steepest, _] = bisect(best, 10.0, 60, |b| 2.0 * (cost(b) - cost(best)) < Z * Z);
    let mut counts = fit("param a\nparam b\ny ~ poisson(a + b * x)", data.clone());
    assert_near(ends(&mut counts, "a")[0], -steepest, 1e-3);
    assert_near(ends(&mut counts, "b")[1], steepest, 1e-3);
    // Few successes in very many trials are such counts, and so are few failures.
    let mut trials = fit("param a = 1\nparam b = 1\ny ~ binomial(1e4, (a + b * x) / 1e4)", data);
    assert_near(ends(&mut trials, "a")[0], -steepest, 2e-3);
    let rest = table(&[("x", &x), ("y", &y.map(|y| 1e4 - y))]);
    let mut trials = fit("param a = 1\nparam b = 1\ny ~ binomial(1e4, 1 - (a + b * x) / 1e4)", rest);
    assert_near(ends(&mut trials, "a")[0], -steepest, 2e-3);
}

#[test]
fn families_without_a_scale_allow_for_their_estimated_spread() {
    // So little noise is all but normal, and Student's intervals hold.
    let (data, variance, student) = ("y\n0.495\n0.501\n0.506\n0.498\n0.503\n", 1.83e-5, 2.776445);
    let cells = format!("[[cell]]\nid = 'predict'\nkind = 'predict'\n{SAMPLE}n = 4000");
    for family in ["gamma(k, k / m)", "beta(m * k, (1 - m) * k)"] {
        let ran = session(data, &format!("param m = 0.4\nparam k = 100 log\ny ~ {family}"), &cells);
        let width = ran.numbers("predict.table.data_upper")[0] - ran.numbers("predict.table.data_lower")[0];
        assert_near(0.5 * width, student * f64::sqrt(1.2 * variance), 0.05);
        let draws = ran.numbers("sample.table.m");
        let inside = draws.iter().filter(|&m| (m - 0.5006).abs() < student * f64::sqrt(variance / 5.0)).count();
        assert_near(inside as f64 / 4000.0, 0.95, 0.015);
    }
}

#[test]
fn a_new_waiting_time_has_the_interval_of_the_f_distribution() {
    let data: String = (0..50).map(|k| format!("{}\n", 0.02 + 0.04 * f64::from(k))).collect();
    let ran = session(&format!("y\n{data}"), "param r log\ny ~ exponential(r)", "[[cell]]\nid = 'p'\nkind = 'predict'");
    // The mean is 1, and a new value over the mean is F(2, 100).
    let quantile = |share: f64| 50.0 * ((1.0 - share).powf(-0.02) - 1.0);
    assert_near(ran.numbers("p.table.data_lower")[0], quantile(0.025), 0.02);
    assert_near(ran.numbers("p.table.data_upper")[0], quantile(0.975), 0.02);
}

#[test]
fn an_estimate_at_a_pole_of_its_prior_has_no_interval() {
    let cells = format!("[[cell]]\nid = 'profile'\nkind = 'profile'\n{SAMPLE}method = 'posterior'");
    let jeffreys = "param p in [0, 1] ~ beta(0.5, 0.5)\ny ~ binomial(20, p)";
    // The means of the conjugate posteriors.
    for (y, model, mean) in [
        (0, jeffreys, 0.5 / 21.0),
        (20, jeffreys, 20.5 / 21.0),
        (0, "param p log ~ gamma(0.5, 1)\ny ~ poisson(4 * p)", 0.1),
    ] {
        let ran = session(&format!("y\n{y}\n"), model, &cells);
        assert!(ran.at("fit.parameters.p.stderr").is_null(), "{model}");
        assert!(["fit", "profile"].iter().all(|id| ran.warnings(id).contains("density is infinite")), "{model}");
        let draws = ran.numbers("sample.table.p");
        assert!((draws.iter().sum::<f64>() / draws.len() as f64 - mean).abs() < 0.15 * mean.min(1.0 - mean));
    }
    let away = "method = 'none'\n[[cell]]\nid = 'p'\nkind = 'profile'";
    let ran = session("y\n3\n", "param m = 30 log ~ gamma(0.5, 0.001)\ny ~ poisson(m)", away);
    assert!(ran.number("p.profiles.m.intervals.0.lower") > 0.1);
    assert_near(session("y\n3\n", jeffreys, "").number("fit.parameters.p.value"), 2.5 / 19.0, 1e-6);
    assert!(session("y\n3\n", jeffreys, "").number("fit.parameters.p.stderr") > 0.05);
}

#[test]
fn an_estimate_on_the_edge_is_on_a_bound() {
    let data = "x,n,y\n0,5,0\n1,100,2\n2,100,15\n3,100,40\n4,100,60\n";
    let cells = format!("{SAMPLE}n = 20\n[[cell]]\nid = 'again'\nkind = 'simulate'\nfit = 'fit'\ndata = 'data'");
    for family in ["binomial(n, a + b * x)", "poisson(n * (a + b * x))"] {
        let ran = session(data, &format!("param a = 0.1\nparam b = 0.1\ny ~ {family}"), &cells);
        assert!(ran.number("fit.parameters.a.value").abs() < 1e-6 && ran.number("fit.parameters.a.stderr") > 0.01);
        assert!(ran.warnings("fit").contains("`a` is on a bound"), "{family}");
        assert_eq!(ran.numbers("again.table.y")[0], 0.0);
    }
    let saturating = "param r = 1 log\nparam p = 0.02 log\nP' = r * P * (1 - P)\nP(0) = p\ny ~ binomial(50, P)";
    assert_eq!(session("t,y\n0,1\n2,5\n4,21\n6,42\n8,49\n24,50\n48,50\n", saturating, "").warnings("fit"), "");
}

#[test]
fn a_censored_row_far_below_its_limit_changes_nothing() {
    let data = "t,y\n0.5,8.6\n1,5.79\n2,3.68\n3,2.03\n4,1.38\n6,0.503\n8,0.187\n24,<0.1\n";
    let model = "param A = 10 log\nparam k = 0.5 log\nparam s = 0.1 log\ny ~ normal(A * exp(-k * t), s * mean)";
    let error = |data: &str| session(data, model, "").number("fit.parameters.k.stderr");
    assert_near(error(&format!("{data}48,<0.1\n")), error(data), 1e-3);
}

#[test]
fn a_bootstrap_of_counts_that_may_be_poisson_has_their_spread() {
    let counts = [3, 8, 5, 4, 9, 2, 6, 5, 7, 4, 10, 3, 5, 6, 2, 8, 4, 5, 9, 3];
    let data: String = counts.iter().map(|y| format!("{y}\n")).collect();
    let ran = session(&format!("y\n{data}"), "param m = 5 log\nparam s = 1 log\ny ~ neg_binomial(m, s)", SAMPLE);
    assert_near(standard_deviation(&ran.numbers("sample.table.m")), (5.4_f64 / 20.0).sqrt(), 0.12);
}

#[test]
fn a_design_may_have_rows_whose_outcome_is_certain() {
    let utility = |p: &str| {
        let model = format!("param K = 3 log ~ lognormal(3, 0.5)\ny ~ binomial(n, {p} / (K + dose))");
        let design = "candidates = { n = [20] }\ngrid = { dose = [0, 2, 4] }";
        let ran = run(&format!(
            "[[cell]]\nid = 'm'\nkind = 'model'\ntext = '''{model}'''\n[[cell]]\nid = 'd'\nkind = 'design'\n{design}"
        ))
        .ok();
        ran.numbers("d.table.utility")[0]
    };
    assert_near(utility("K"), utility("dose"), 0.1);
}

#[test]
fn limits_that_tell_nothing_leave_students_interval() {
    let cells = "[[cell]]\nid = 'p'\nkind = 'profile'\nof = ['m']";
    for noise in ["s", "sqrt(s)"] {
        let ran =
            session("y\n9\n10\n11\n<1000\n<1000\n", &format!("param m\nparam s log\ny ~ normal(m, {noise})"), cells);
        assert_near(ran.number("p.profiles.m.intervals.0.upper") - 10.0, 4.302653 / f64::sqrt(3.0), 0.01);
    }
}
