//! Bands, samples, surfaces, ridges and designs, against closed forms.

#[path = "../support/mod.rs"]
pub mod support;

mod bands;
mod compare;
mod design;
mod distributions;
mod loose;
mod magnitudes;
mod planes;
mod populations;
mod rows;
mod rugged;
mod samples;

use support::Ran;

/// The 95% quantiles of chi-square with 1 and 2 degrees of freedom.
const CHI2: [f64; 2] = [3.841458821, 5.991464547];

const X: [f64; 6] = [0.0, 1.0, 2.0, 3.0, 4.0, 5.0];
const Y: [f64; 6] = [1.3, 2.6, 5.4, 6.7, 9.5, 10.6];
const LINE: &str = "param a = 0\nparam b = 1\ny ~ normal(a + b * x, 0.5)";
const LINE_WITH_NOISE: &str = "param a = 0\nparam b = 1\nparam s = 1 log\ny ~ normal(a + b * x, s)";

fn cell(id: &str, kind: &str, settings: &str) -> String {
    format!("\n[[cell]]\nid = \"{id}\"\nkind = \"{kind}\"\n{settings}\n")
}

fn text(text: &str) -> String {
    format!("text = '''\n{text}\n'''")
}

fn run(cells: &[String]) -> Ran {
    support::run(&format!("format = 1\n{}", cells.concat()))
}

/// The cells `data`, `model` and `fit`.
fn fitted(data: &str, model: &str, settings: &str) -> String {
    [cell("data", "data", &text(data)), cell("model", "model", &text(model)), cell("fit", "fit", settings)].concat()
}

fn line(model: &str) -> String {
    let rows: String = X.iter().zip(Y).map(|(x, y)| format!("\n{x},{y}")).collect();
    fitted(&format!("x,y{rows}"), model, "")
}

/// The least-squares line through `X` and `Y`.
struct Line {
    a: f64,
    b: f64,
}

impl Line {
    const MEAN: f64 = 2.5;
    const SPREAD: f64 = 17.5;

    fn fitted() -> Line {
        let b = X.iter().zip(Y).map(|(x, y)| (x - Line::MEAN) * y).sum::<f64>() / Line::SPREAD;
        Line { a: Y.iter().sum::<f64>() / 6.0 - b * Line::MEAN, b }
    }

    fn squares(&self) -> f64 {
        X.iter().zip(Y).map(|(x, y)| (y - self.a - self.b * x).powi(2)).sum()
    }

    /// With the noise of `LINE`.
    fn deviance(&self) -> f64 {
        (self.squares() - Line::fitted().squares()) / 0.25
    }

    /// The standard error of the line at `x`, for noise of size 1.
    fn reach(x: f64) -> f64 {
        (1.0 / 6.0 + (x - Line::MEAN).powi(2) / Line::SPREAD).sqrt()
    }
}

#[track_caller]
fn assert_close(found: &[f64], expected: &[f64], tolerance: f64) {
    let is_close = |(found, expected): (&f64, &f64)| (found - expected).abs() <= tolerance;
    assert!(
        found.len() == expected.len() && found.iter().zip(expected).all(is_close),
        "{found:?} is not within {tolerance} of {expected:?}"
    );
}
