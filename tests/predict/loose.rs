//! Bands over regions with plateaus and several arms. The expected ends are from SciPy's SLSQP, with 60 random
//! starts each. Those of the Hill curves had one more, in the arm that the band had found.

use crate::support::Ran;
use crate::{assert_close, cell, fitted, run};

const STEEP: &str = "y ~ normal(b + E * x^n / (K^n + x^n), 0.4)";
const STEEP_STARTS: [(&str, f64); 4] = [("b", 1.0), ("E", 10.0), ("K", 1.6), ("n", 6.0)];
const DOSES: [f64; 8] = [0.1, 0.3, 0.6, 1.0, 2.0, 3.0, 5.0, 10.0];

fn analysis(starts: &[(&str, f64)], law: &str, [x, y]: [&[f64]; 2], last: String) -> Ran {
    let bounds = |name: &str| if name == "n" { "0.1, 50" } else { "1e-5, 1e5" };
    let declared = starts.iter().map(|(name, start)| format!("param {name} = {start} in [{}] log\n", bounds(name)));
    let rows: String = x.iter().zip(y).map(|(x, y)| format!("\n{x},{y}")).collect();
    run(&[fitted(&format!("x,y{rows}"), &format!("{}{law}", String::from_iter(declared)), ""), last]).ok()
}

fn band(from: f64, to: f64) -> String {
    cell("band", "predict", &format!("grid = {{ x = {{ from = {from}, to = {to}, n = 32 }} }}"))
}

#[test]
fn a_capacity_that_has_run_off_comes_back() {
    let x = [0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0];
    let y = [0.44, 0.56, 2.02, 3.54, 5.56, 7.02, 9.63, 13.70, 20.38];
    let starts = [("K", 100.0), ("c", 1.0), ("r", 0.4)];
    let ran = analysis(&starts, "y ~ normal(K / (1 + (K / c - 1) * exp(-r * x)), 0.7)", [&x, &y], band(0.0, 11.0));
    assert_close(&ran.numbers("band.table.upper")[14..15], &[7.39388], 1e-3);
}

#[test]
fn a_drift_that_is_estimated_as_zero_comes_back() {
    let x = [0.5, 1.0, 2.0, 3.0, 4.0, 6.0, 8.0, 12.0, 16.0];
    let y = [1.12, 2.47, 4.96, 6.13, 8.33, 9.46, 9.71, 10.46, 10.53];
    let law = "y ~ normal(c * (1 - (a * exp(-b * x) - b * exp(-a * x)) / (a - b)) + d * x, 0.25)";
    let alone = cell("band", "predict", "grid = { x = [5.296774] }");
    let ran = analysis(&[("c", 10.0), ("a", 4.0), ("b", 0.4), ("d", 0.03)], law, [&x, &y], alone);
    assert_close(&ran.numbers("band.table.lower"), &[8.62778], 1e-3);
}

#[test]
fn a_rate_on_a_plateau_comes_back() {
    let x = [1.0, 1.5, 2.0, 3.0, 4.0, 6.0, 8.0, 12.0, 24.0];
    let y = [8.31, 7.61, 6.99, 4.90, 5.53, 3.68, 2.03, 1.28, 0.20];
    let law = "y ~ normal(c * ka / (ka - ke) * (exp(-ke * x) - exp(-ka * x)), 0.4)";
    let ran = analysis(&[("c", 10.0), ("ka", 3.0), ("ke", 0.2)], law, [&x, &y], band(0.5, 24.0));
    assert_close(&ran.numbers("band.table.lower")[11..13], &[1.66595, 1.42163], 1e-3);
    assert_eq!(ran.warnings("band"), "", "a rate of 1e5 is as good as infinite");
    let y = [8.679, 7.954, 6.939, 5.375, 4.056, 3.235, 1.839, 0.623, -0.001];
    let ran = analysis(&[("c", 10.0), ("ka", 3.0), ("ke", 0.2)], law, [&x, &y], band(0.5, 24.0));
    assert_close(&ran.numbers("band.table.upper")[1..2], &[8.70286], 1e-3);
}

#[test]
fn rows_pass_on_what_a_landmark_leads_to() {
    let x = [0.7, 1.0, 1.5, 2.0, 3.0, 4.0, 6.0, 8.0, 12.0, 16.0, 24.0];
    let y = [5.462, 5.068, 4.465, 4.008, 3.494, 2.694, 2.115, 1.451, 0.613, 0.348, 0.157];
    let starts = [("A", 3.0), ("a", 1.5), ("B", 5.0), ("b", 0.15)];
    let ran = analysis(&starts, "y ~ normal(A * exp(-a * x) + B * exp(-b * x), 0.15)", [&x, &y], band(0.7, 24.0));
    assert_close(&ran.numbers("band.table.lower")[8..9], &[1.61556], 1e-3);
}

#[test]
fn a_band_changes_to_the_arm_that_is_outermost() {
    let y = [1.14, 1.33, 1.16, 1.04, 9.29, 10.95, 10.77, 11.23];
    let ran = analysis(&STEEP_STARTS, STEEP, [&DOSES, &y], band(0.1, 10.0));
    assert_close(&ran.numbers("band.table.upper")[15..16], &[11.45147], 1e-3);
    assert!(ran.warnings("band").contains("a bound of n"));
}

#[test]
fn a_band_finds_an_arm_without_an_outermost_landmark() {
    let y = [1.441, 1.136, 0.812, 1.058, 8.165, 10.782, 10.665, 10.651];
    let ran = analysis(&STEEP_STARTS, STEEP, [&DOSES, &y], band(0.1, 10.0));
    assert_close(&ran.numbers("band.table.upper")[31..], &[11.18810], 1e-3);
    // The data leave `n` flat, yet the curve levels off as it grows.
    assert!(ran.numbers("band.table.upper")[8] < 11.2);
}

#[test]
fn a_profile_follows_the_valley_that_it_slips_into_at_its_end() {
    let (x, y) = ([0.5, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 8.0], [-0.01, 0.189, 0.489, 0.874, 0.945, 1.41, 1.571, 2.195]);
    let law = "y ~ normal(V * x / (K + x), 0.1)\nlevel = V * 8.574194 / (K + 8.574194)";
    let ran = analysis(&[("V", 10.0), ("K", 30.0)], law, [&x, &y], cell("profile", "profile", "of = 'level'"));
    assert_close(&[ran.number("profile.profiles.level.intervals.0.lower")], &[2.13492], 1e-3);
}

#[test]
fn a_profile_of_the_curve_finds_the_arm_of_a_far_parameter() {
    let y = [1.05, 0.95, 1.28, 1.60, 8.71, 10.92, 11.51, 11.38];
    let law = format!("{STEEP}\nlevel = b + E / (1 + (K / 2.016129)^n)");
    let ran = analysis(&STEEP_STARTS, &law, [&DOSES, &y], cell("profile", "profile", "of = 'level'"));
    assert_close(&[ran.number("profile.profiles.level.intervals.0.upper")], &[9.79729], 1e-3);
}

#[test]
fn a_bound_that_limits_a_band_is_named_whatever_the_start_value() {
    for start in [1.0, 1e-4] {
        let model = format!("param a = {start} in [0, 100]\nparam b = 1\ny ~ normal(a + b * x, 0.5)");
        let fit = fitted("x,y\n0,0\n1,1.3\n2,4.1\n3,5.4\n4,8.2\n5,9.3", &model, "");
        let ran = run(&[fit, cell("band", "predict", "grid = { x = [0.5] }")]).ok();
        assert!(ran.warnings("band").contains("a bound of a"), "{start}");
    }
}
