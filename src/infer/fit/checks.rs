//! Whether residuals look like the noise that the model claims.

use itertools::Itertools;

use crate::infer::likelihood::{Layout, Problem, Residual, Residuals};
use crate::model::Family;
use crate::numeric::{dot, doubled_ranks, gamma_cdf, normal_cdf, ordered, student_cdf};
use crate::work::significant;

/// The chance that one check cries wolf on a fit.
const RARE: f64 = 1e-3;
const FEWEST: usize = 8;

pub fn residual_warnings(problem: &Problem, residuals: &[Residuals]) -> Vec<String> {
    let mut warnings = Vec::new();
    let rare = RARE / residuals.len() as f64;
    for observed in residuals {
        let rows: Vec<&Residual> = observed.rows.iter().filter(|r| r.is_exact && r.standardised.is_finite()).collect();
        // Censoring keeps the extreme residuals from view.
        if rows.len() < FEWEST || 5 * rows.len() < 4 * observed.rows.len() {
            continue;
        }
        let (name, family) = (&observed.column, problem.family(observed.observation));
        let squares: f64 = rows.iter().map(|r| r.standardised.powi(2)).sum();
        let degrees = rows.len() as f64 * (1.0 - problem.free.len() as f64 / problem.n as f64);
        let ratio = (squares / degrees).sqrt();
        if !problem.estimates_spread(observed.observation) && degrees >= 3.0 {
            let below = gamma_cdf(0.5 * degrees, 0.5 * squares);
            if below > 1.0 - rare && ratio > 1.2 && (!family.is_count() || ratio > 1.4) {
                let fix = if family == Family::Poisson { "try `neg_binomial`" } else { "estimate the noise" };
                warnings.push(format!(
                    "`{name}` scatters {} times as widely as its noise allows, so intervals will be too narrow; {fix}, or mend the model",
                    significant(ratio, 2)
                ));
            }
        }
        // Residuals far below the stated noise are too small for their pattern to matter.
        if ratio < 0.1 || degrees < 3.0 {
            continue;
        }
        let (correlation, pairs) = serial_correlation(problem, observed);
        if correlation > 0.25 && normal_cdf(-correlation * pairs.sqrt()) < rare {
            let is_serial = problem.study.model.observations[observed.observation].serial.is_some();
            let may_be =
                matches!(family, Family::Normal | Family::Lognormal) && problem.study.table.find("t").is_some();
            let (beyond, remedy) = match (is_serial, may_be) {
                (true, _) => (" beyond what `serial` allows for", ""),
                (_, true) => {
                    ("", "; for noise that remembers, add `serial memory` to its line, and `param memory log`")
                }
                _ => ("", ""),
            };
            warnings.push(format!(
                "neighbouring residuals of `{name}` are correlated ({correlation:.2}){beyond}: the model misses a trend, or the noise is not independent; intervals may be too narrow{remedy}"
            ));
        }
        if matches!(family, Family::Normal | Family::Lognormal) {
            let stray = outlier(problem, name, &rows, squares, degrees, rare);
            warnings.extend(stray.or_else(|| fanning(name, &rows, rare)));
        }
    }
    warnings
}

/// Between rows that follow each other along the predictor within one condition, and the number of such pairs.
fn serial_correlation(problem: &Problem, observed: &Residuals) -> (f64, f64) {
    let layout = Layout::of(problem, observed.observation);
    let table = &problem.study.table;
    // Noise can remember along the time even where the model does not read it.
    let along = table.find(layout.x.as_deref().unwrap_or("t"));
    let Some(x) = along.and_then(|column| column.numbers().ok()) else { return (0.0, 0.0) };
    let (mut products, mut squares, mut pairs) = (0.0, 0.0, 0.0);
    for (_, rows) in layout.conditions.iter().flat_map(|rows| layout.times(table, rows)) {
        let run = observed.at(&rows).filter(|r| r.is_exact && r.standardised.is_finite());
        for (a, b) in run.sorted_by_cached_key(|r| ordered(x[r.row])).map(|r| r.standardised).tuple_windows() {
            products += a * b;
            squares += 0.5 * (a.powi(2) + b.powi(2));
            pairs += 1.0;
        }
    }
    (products / squares, pairs)
}

/// The largest residual against the scatter of the others, with Bonferroni's correction.
fn outlier(problem: &Problem, name: &str, rows: &[&Residual], squares: f64, degrees: f64, rare: f64) -> Option<String> {
    let worst = rows.iter().max_by(|a, b| a.standardised.abs().total_cmp(&b.standardised.abs()))?;
    let t = worst.standardised.abs() / ((squares - worst.standardised.powi(2)).max(0.0) / (degrees - 1.0)).sqrt();
    (worst.standardised.abs() > 2.0 && 2.0 * rows.len() as f64 * student_cdf(-t, degrees - 1.0) < rare).then(|| {
        let place = problem.study.describe(worst.row);
        format!("`{name}` has an outlier at {place}; check it, or use `student_t` noise")
    })
}

/// Whether the residuals' size changes with the fitted value, by Spearman's correlation of the two.
fn fanning(name: &str, rows: &[&Residual], rare: f64) -> Option<String> {
    let ranks = |key: &dyn Fn(&Residual) -> f64| -> Vec<f64> {
        let ranks = doubled_ranks(&Vec::from_iter(rows.iter().map(|r| key(r))));
        ranks.into_iter().map(|rank| f64::from(rank) - (rows.len() + 1) as f64).collect()
    };
    let (fitted, size) = (ranks(&|r| r.fitted), ranks(&|r| r.standardised.abs()));
    let correlation = dot(&fitted, &size) / (dot(&fitted, &fitted) * dot(&size, &size)).sqrt();
    let is_rare = 2.0 * normal_cdf(-correlation.abs() * (rows.len() as f64 - 1.0).sqrt()) < rare;
    (is_rare && correlation.abs() > 0.15).then(|| {
        let trend = if correlation > 0.0 { "grow" } else { "shrink" };
        format!("the residuals of `{name}` {trend} with the fitted value; try noise that does too, such as an sd of `a + b * mean`")
    })
}
