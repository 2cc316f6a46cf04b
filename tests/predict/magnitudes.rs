//! Predictions that span many orders of magnitude over the region, or have no end in it.

use crate::support::Ran;
use crate::{CHI2, Line, X, Y, assert_close, cell, fitted, run};

fn table(x: impl IntoIterator<Item = f64>, y: impl IntoIterator<Item = f64>) -> String {
    x.into_iter().zip(y).fold("x,y".to_owned(), |text, (x, y)| format!("{text}\n{x},{y}"))
}

fn band(data: &str, model: &str, at: &[f64]) -> Ran {
    run(&[fitted(data, model, ""), cell("band", "predict", &format!("grid = {{ x = {at:?} }}"))]).ok()
}

fn is_open(ran: &Ran, row: usize) -> [bool; 2] {
    ["lower", "upper"].map(|end| ran.at(&format!("band.table.{end}.{row}")).is_null())
}

/// On a log scale it is the line through `X` and `Y`.
#[test]
fn an_exponential_is_extrapolated_as_its_logarithm_is() {
    let (data, at) = (table(X, Y.map(f64::exp)), [-100.0, -60.0, -20.0, 30.0, 70.0]);
    let (Line { a, b }, model) = (Line::fitted(), "param a = 1\nparam k = 1\ny ~ lognormal(a * exp(k * x), 0.5)");
    let end = |side: f64| at.map(|x| a + b * x + side * 0.5 * CHI2[0].sqrt() * Line::reach(x));
    let ran = band(&data, model, &at);
    assert_close(&Vec::from_iter(ran.numbers("band.table.upper").into_iter().map(f64::ln)), &end(1.0), 2e-3);
    assert_eq!(ran.warnings("band"), "");
    let model = format!("{model}\nlate = a * exp(100 * k)");
    let ran = run(&[fitted(&data, &model, ""), cell("profile", "profile", "of = 'late'")]).ok();
    let expected = a + 100.0 * b + 0.5 * CHI2[0].sqrt() * Line::reach(100.0);
    assert_close(&[ran.number("profile.profiles.late.intervals.0.upper").ln()], &[expected], 0.01);
}

#[test]
fn a_saturated_curve_keeps_its_band_where_the_data_put_it() {
    let data = table((0..7).map(f64::from), [0.0, 0.0, 1.0, 0.0, 4.0, 4.0, 4.0]);
    let at = Vec::from_iter((-6..=6).map(|k| f64::from(5 * k)));
    let ran = band(&data, "param a = -6\nparam k = 2\ny ~ binomial(4, expit(a + k * x))", &at);
    assert_close(&ran.numbers("band.table.upper")[..5], &[0.0; 5], 1e-4);
    assert_close(&ran.numbers("band.table.lower")[9..], &[4.0; 4], 1e-3);
}

#[test]
fn a_band_is_open_wherever_a_pole_may_lie() {
    let data = table(X, [0.21, 0.20, 0.26, 0.30, 0.31, 0.41]);
    let ran = band(&data, "param a = 2\nparam k = 10\ny ~ normal(a / (k - x), 0.02)", &[4.0, 9.5, 10.0, 11.0, 40.0]);
    assert_eq!([0, 1, 2, 3, 4].map(|row| is_open(&ran, row)), [false, true, true, true, false].map(|open| [open; 2]));
}

/// The data are as well fitted by no peak at all, so one of any height and sign may lie between two rows.
#[test]
fn a_peak_that_the_data_do_not_show_may_hide_between_the_rows() {
    let y =
        [-0.77, 0.29, 0.78, -0.48, -0.48, -0.18, 0.78, 0.24, -0.44, 0.37, 0.64, -0.42, -0.25, -0.75, -0.3, 0.24, -0.32];
    let model = "param m = 12\nparam w = 2 log\nparam b = 0.9\ny ~ normal(b * exp(-((x - m) / w)^2), 0.5)";
    let ran = band(&table((0..17).map(|k| 1.875 * f64::from(k)), y), model, &[12.0, 15.0, 18.0]);
    assert_eq!([0, 1, 2].map(|row| is_open(&ran, row)), [[true; 2], [false; 2], [true; 2]]);
}
