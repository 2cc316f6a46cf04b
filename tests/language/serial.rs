use std::f64::consts::TAU;

use fitbook::internals::infer::likelihood::{Problem, Setup, Study};
use fitbook::internals::model::Model;
use fitbook::internals::table::{Column, Table};
use fitbook::internals::work::{Cancel, Result, Seed};
use nalgebra::{DMatrix, DVector};

use crate::rig::{assert_close, table};
use crate::support::{assert_near, run};
use crate::{assert_refused, session};

/// Out of order and at uneven gaps, in two wells. `g` changes within each.
const T: [f64; 9] = [3.0, 0.5, 1.0, 7.0, 1.0, 2.5, 4.1, 0.0, 4.0];
const WELL: [f64; 9] = [1.0, 1.0, 2.0, 1.0, 1.0, 2.0, 2.0, 2.0, 1.0];
const G: [f64; 9] = [0.0, 1.0, 0.0, 0.0, 1.0, 1.0, 0.0, 1.0, 1.0];
const Y: [f64; 9] = [1.4, 2.9, 2.0, 0.5, 2.6, 1.1, 0.7, 2.8, 1.3];

fn problem(model: &str, table: Table) -> Result<Problem> {
    let (rows, setup) = (Vec::from_iter(0..table.rows()), Setup { tolerance: Some(1e-12), ..Setup::default() });
    Study::new(Model::parse(model)?, table, Default::default(), Vec::new(), setup)?.problem(&rows)
}

fn wells() -> Table {
    table(&[("t", &T), ("well", &WELL), ("g", &G), ("y", &Y)])
}

/// The mean and the covariance of all rows, at `[r, s, memory, a[0], a[1]]`.
fn moments(p: &[f64], is_log: bool) -> (DVector<f64>, DMatrix<f64>) {
    let centre = |i: usize| p[3 + G[i] as usize] * (-p[0] * T[i]).exp();
    let covariance = |i: usize, j: usize| {
        let spreads = (p[1] + 0.1 * centre(i)) * (p[1] + 0.1 * centre(j));
        spreads * f64::from(WELL[i] == WELL[j]) * (-(T[i] - T[j]).abs() / p[2]).exp()
    };
    (DVector::from_fn(9, |i, _| if is_log { centre(i).ln() } else { centre(i) }), DMatrix::from_fn(9, 9, covariance))
}

#[test]
fn it_is_the_multivariate_normal_of_all_rows() {
    for (family, is_log) in [("normal", false), ("lognormal", true)] {
        let text = format!(
            "param r = 0.3\nparam s = 0.2\nparam memory = 1.7\nparam a = 3 per g\nm = a * exp(-r * t)\n\
            y ~ {family}(m, s + 0.1 * m) serial memory per well"
        );
        let (problem, x) = (problem(&text, wells()).unwrap(), [0.3, 0.2, 1.7, 2.7, 3.1]);
        let y = DVector::from_fn(9, |i, _| if is_log { Y[i].ln() } else { Y[i] });
        let cost = |p: &[f64]| {
            let (mean, covariance) = moments(p, is_log);
            let (residual, factor) = (&y - mean, covariance.cholesky().unwrap());
            0.5 * (residual.dot(&factor.solve(&residual)) + factor.ln_determinant() + 9.0 * TAU.ln())
                + f64::from(is_log) * y.sum()
        };
        let found = problem.fisher_information(&x, &Cancel::default()).unwrap();
        assert_near(found.cost, cost(&x), 1e-12);

        let around =
            |i: usize| [1e-5, -1e-5].map(|step| std::array::from_fn::<f64, 5, _>(|k| x[k] + step * f64::from(k == i)));
        let slopes: Vec<f64> = (0..5).map(around).map(|[above, below]| (cost(&above) - cost(&below)) / 2e-5).collect();
        assert_close(&found.gradient, &slopes, 1e-6, "gradient");

        // The information is dm' C⁻¹ dm + tr(C⁻¹ dC C⁻¹ dC) / 2.
        let inverse = moments(&x, is_log).1.try_inverse().unwrap();
        let change = |i: usize| {
            let [above, below] = around(i).map(|p| moments(&p, is_log));
            ((above.0 - below.0) / 2e-5, &inverse * (above.1 - below.1) / 2e-5)
        };
        let information = DMatrix::from_fn(5, 5, |i, j| {
            change(i).0.dot(&(&inverse * change(j).0)) + 0.5 * (change(i).1 * change(j).1).trace()
        });
        assert_close(found.curvature.to_dense().as_slice(), information.as_slice(), 1e-6, "information");
    }
}

#[test]
fn each_solve_is_a_series_and_no_memory_is_independence() {
    let cost = |rest: &str| {
        let problem = problem(&format!("param r = 0.3\n{rest}"), wells()).unwrap();
        problem.fisher_information(&[0.3], &Cancel::default()).unwrap().cost
    };
    let formula = "y ~ normal((2 + well) * exp(-r * t), 0.4)";
    let solved = cost("x' = -r * x\nx(0) = 2 + well\ny ~ normal(x, 0.4) serial 2");
    assert_near(solved, cost(&format!("{formula} serial 2 per well")), 1e-10);
    assert_near(cost(&format!("{formula} serial 0 per well")), cost(formula), 1e-12);
}

/// The variance, and the correlation of neighbours.
fn scatter(z: &[f64]) -> [f64; 2] {
    let squares: f64 = z.iter().map(|z| z * z).sum();
    [squares / z.len() as f64, z.windows(2).map(|pair| pair[0] * pair[1]).sum::<f64>() / squares]
}

#[test]
fn draws_remember_and_residuals_do_not() {
    let (n, cancel) = (20_000, Cancel::default());
    let rows =
        Table::new([Column::of_numbers("t", (0..n).map(f64::from)), Column::of_numbers("y", (0..n).map(|_| 1.0))]);
    let problem = problem("param a = 5\ny ~ lognormal(a, 0.3) serial 2", rows).unwrap();
    let drawn = problem.simulated(&[5.0], &mut Seed(1).random(), &cancel).unwrap();
    let residuals = drawn.residuals(&[5.0], &cancel).unwrap().remove(0).rows;
    let raw: Vec<f64> = residuals.iter().map(|row| (row.observed / 5.0).ln() / 0.3).collect();
    assert_close(&scatter(&raw), &[1.0, (-0.5f64).exp()], 0.05, "drawn");
    let [variance, correlation] = scatter(&Vec::from_iter(residuals.iter().map(|row| row.standardised)));
    assert!((variance - 1.0).abs() < 0.04 && correlation.abs() < 0.03, "{variance} {correlation}");
}

#[test]
fn a_fit_recovers_simulated_noise_and_the_warning_points_here() {
    let model = "param a = 2\nparam s = 0.5 log\nparam memory = 3 log\ny ~ normal(a, s) serial memory";
    let cells = [
        "drawn simulate grid = { t = { from = 0, to = 999, n = 1000 } }",
        "fit fit",
        "profile profile of = 'a'",
        "plain model use = 'model'\ntext = 'y ~ normal(a, s)'",
        "naive fit",
    ];
    let ran = run(&session("t\n0", model, &cells)).ok();
    assert_near(ran.number("fit.parameters.memory.value"), 3.0, 0.3);
    // The mean of a long series has the variance s² (1 + ρ) / (1 - ρ) / n.
    let stderr = 0.5 * ((1.0f64 / 6.0).tanh().recip() / 1000.0).sqrt();
    assert_near(ran.number("fit.parameters.a.stderr"), stderr, 0.25);
    assert_near(
        ran.number("profile.profiles.a.intervals.0.upper") - ran.number("fit.parameters.a.value"),
        1.96 * stderr,
        0.25,
    );
    assert_eq!(ran.warnings("fit"), "");
    assert!(ran.warnings("naive").contains("serial"));
}

#[test]
fn slips_are_named() {
    assert_refused(&[
        ("y ~ poisson(1) serial 2", "`normal` and `lognormal`"),
        ("y ~ normal(0, 1) serial -1", "not negative"),
    ]);
    let refusal = |text: &str, rows: Table| problem(text, rows).err().unwrap().to_string();
    assert!(refusal("y ~ normal(0, 1) serial 2", wells()).contains("row 3 and row 5 are both at t = 1"));
    assert!(refusal("y ~ normal(0, 1) serial 2 per plate", wells()).contains("`plate`"));
    assert!(refusal("y ~ normal(0, 1) serial 2", table(&[("y", &Y)])).contains("`t`"));
    let ran = run(&session("t,y\n0,1\n1,<0.5\n2,2", "param a\ny ~ normal(a, 1) serial 2", &["fit fit"]));
    assert!(ran.error("fit").contains("censored"));
}

#[test]
fn a_series_that_may_be_a_random_walk_has_no_longest_memory() {
    let (mut random, mut level) = (Seed(4).random(), 0.0);
    let mut step = || rand::Rng::sample::<f64, _>(&mut random, rand_distr::StandardNormal);
    let mut data = String::from("t,y\n");
    for t in 0..30 {
        level = 0.9 * level + step();
        data += &format!("{t},{level}\n");
    }
    for spread in ["s", "sqrt(s)"] {
        let model = format!("param a\nparam b\nparam s log\nparam m log\ny ~ normal(a + b * t, {spread}) serial m");
        let ran = run(&session(&data, &model, &["fit fit", "profile profile of = ['s', 'm']"])).ok();
        for name in ["s", "m"] {
            assert!(ran.at(&format!("profile.profiles.{name}.intervals.0.upper")).is_null(), "{spread} {name}");
        }
    }
}
