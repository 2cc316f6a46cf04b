//! Predictions from a population, against the closed forms of a linear mixed model.

use crate::support::Ran;
use crate::{cell, fitted, run};

const Z: f64 = 1.959964;
/// The mean of `a` is 12 for subject `p` and 16 for `q`. Its covariance with `b` is 0.6.
const MODEL: &str = "param base = 10\nrandom a per ID ~ normal(base + 2 * w, 2)\nrandom b per ID ~ normal(1, 0.5)\n\
    correlate a, b = 0.6\ny ~ normal(a + b * t, 1)";
const DATA: &str = "ID,w,t,y\np,1,2,17\nq,3,0,15\nq,3,4,21";

/// At the values in the model's text.
pub fn population(cells: &[String]) -> Ran {
    run(&[fitted(DATA, MODEL, "fix = { base = 10 }"), cells.concat()])
}

/// Of the line at two times.
fn covariance(s: f64, t: f64) -> f64 {
    4.0 + 0.6 * (s + t) + 0.25 * s * t
}

#[track_caller]
fn assert_band(ran: &Ran, id: &str, row: usize, mean: f64, variance: f64) {
    let found = ["lower", "estimate", "upper"].map(|name| ran.numbers(&format!("{id}.table.{name}"))[row]);
    for (found, score) in found.into_iter().zip([-Z, 0.0, Z]) {
        assert!(
            ((found - mean) / variance.sqrt() - score).abs() < 0.07,
            "{id}, row {row}: {found} for {mean}, {variance}"
        );
    }
}

#[test]
fn new_subjects_spread_as_the_effects_do() {
    let ran =
        population(&[cell("new", "predict", "over = 'population'\nsamples = 20000\ngrid = { t = [0, 6], w = [2] }")])
            .ok();
    assert_band(&ran, "new", 0, 14.0, covariance(0.0, 0.0));
    assert_band(&ran, "new", 1, 20.0, covariance(6.0, 6.0));
}

#[test]
fn a_fitted_subject_gets_its_own_prediction() {
    let cells = [
        cell("rows", "data", "text = \"ID,t,w\\nnew,5,1\\np,5,1\\nother,0,1\""),
        cell("own", "predict", "samples = 20000\ngrid = { ID = ['p'], t = [5] }"),
        cell("mixed", "predict", "samples = 20000\nover = 'population'\ndata = 'rows'"),
    ];
    let (ran, gain) = (population(&cells).ok(), covariance(5.0, 2.0) / (covariance(2.0, 2.0) + 1.0));
    let (mean, variance) = (17.0 + gain * 3.0, covariance(5.0, 5.0) - gain * covariance(5.0, 2.0));
    assert_eq!(ran.numbers("own.table.w"), [1.0]);
    assert!((ran.numbers("own.table.estimate")[0] - mean).abs() < 1e-8);
    assert_band(&ran, "own", 0, mean, variance);
    assert_eq!(*ran.at("mixed.table.over"), serde_json::json!(["population", "subject", "population"]));
    assert_band(&ran, "mixed", 0, 17.0, covariance(5.0, 5.0));
    assert_band(&ran, "mixed", 1, mean, variance);
}

#[test]
fn a_new_level_within_a_fitted_subject_is_drawn() {
    let model = "random a per ID ~ normal(0, 2)\nrandom b per ID, visit ~ normal(0, 1)\ny ~ normal(a + b, 1)";
    let own = cell("own", "predict", "samples = 20000\ngrid = { visit = [1, 9], ID = [1] }");
    let ran = run(&[fitted("ID,visit,y\n1,1,6\n2,1,0\n2,2,1", model, ""), own]).ok();
    assert_band(&ran, "own", 0, 5.0, 5.0 / 6.0);
    assert_band(&ran, "own", 1, 4.0, 4.0 / 3.0 + 1.0);
}

#[test]
fn the_typical_subject_has_the_band_of_the_estimates() {
    let typical = cell("typical", "predict", "threshold = 'chi2'\ngrid = { t = [3] }");
    let model = "param base = 0\nrandom a per ID ~ normal(base, 2)\ny ~ normal(a + t, 1)";
    let ran = run(&[fitted("ID,t,y\n1,0,1\n2,0,2\n3,1,7", model, ""), typical]).ok();
    assert_band(&ran, "typical", 0, 6.0, 5.0 / 3.0);
}
