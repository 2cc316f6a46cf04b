//! What happens briefly: smooth pulses, instants, and events that accumulate.

use std::f64::consts::PI;

use fitbook::internals::solve::Paths;
use fitbook::internals::table::Table;

use crate::rig::{Rig, assert_close, refusal, table, times, values};

#[test]
fn a_smooth_pulse_is_never_stepped_over() {
    // The mean of the hundredth power of a sine.
    let mean: f64 = (1..=50).map(|k| 1.0 - 0.5 / f64::from(k)).product();
    for (pulse, area) in [
        ("tanh((t - 700) / 0.01) - tanh((t - 700.5) / 0.01)", 1.0),
        ("x / x / (1 + exp((700 - t) * 50)) / (1 + exp((t - 701) * 50))", 1.0),
        ("exp(-((t - 1234.5) / 0.001)^2)", 0.001 * PI.sqrt()),
        ("exp(-((clock - 2000) / 0.02)^2)", 0.01 * PI.sqrt()),
        ("exp(-((t - kept) / 0.01)^2)", 0.01 * PI.sqrt()),
        ("1 / (1 + ((t - 900) / 0.001)^2)", 0.001 * PI),
        ("erf((t - 55) * 100) - erf((t - 55.1) * 100)", 0.2),
        ("sin(pi * t / 24)^100", 2400.0 * mean),
        ("exp(-((t - 300) * 10)^2) + 1e-2 * exp(-((t - 1300) * 10)^2)", 0.101 * PI.sqrt()),
        ("if(t < 2, sin(50 * pi * t)^2, 0)", 1.0),
    ] {
        for stiffness in [0.0, 1e4] {
            let text = format!(
                "param a = 1\nclock' = 2\nkept' = 0\nkept(0) = 77\nz' = {stiffness} * (1 - z)\nx' = a * ({pulse})\nx(0) = 1\ny ~ normal(x, 1)"
            );
            let results =
                Rig::build(&text, &times(&[2400.0]), &Table::default(), Paths::Fastest).unwrap().run(&[1.0], true);
            let results = results.unwrap();
            assert_close(&results[0], &[1.0 + area], 5e-5, &text);
            assert_close(&results[1], &[area], 1e-3, &text);
        }
    }
}

/// `v` grows by 2% in unit time, so it passes 3 at the speed 0.06.
#[test]
fn nor_is_one_whose_time_a_state_sets() {
    let root = PI.sqrt();
    for (pulse, area) in [
        ("exp(-((v - 3) / w)^2)", root),
        ("exp(-(log(v / 3) * 3 / w)^2)", root),
        ("exp(-((value(v, t - 10) - 3) / w)^2)", root),
        ("exp(-((v + t - 3 - 50 * log(3)) / w)^2) * 1.06 / 0.06", root),
        ("erf((v - 3) / w) - erf((v - 3) / w - 10)", 20.0),
        ("1 / (1 + ((v - 3) / w)^8)", PI / 4.0 / (PI / 8.0).sin()),
        ("1 / (1 + (s / w)^8)", PI / 4.0 / (PI / 8.0).sin()),
        ("abs(sin(pi * v / 6))^(72 / (pi * w)^2) * (v < 5)", root),
        ("max(0, 1 - abs(v - 3) / w)", 1.0),
        ("max(0, (v - 3) / w) * max(0, 1 - (v - 3) / w)", 1.0 / 6.0),
        ("min(1, max(0, (v - 3) / w)) - min(1, max(0, (v - 3) / w - 2))", 2.0),
        ("abs(1 - ((v - 3) / w)^2) + 1 - ((v - 3) / w)^2", 8.0 / 3.0),
        ("log(((v - 3) / w)^8 + 2) - log(((v - 3) / w)^8 + 1)", 2.0 * PI / (PI / 8.0).sin() * (2f64.powf(0.125) - 1.0)),
        ("sqrt((1 - ((v - 3) / w)^2)^2) + 1 - ((v - 3) / w)^2", 8.0 / 3.0),
        ("floor(2 / (1 + ((v - 3) / w)^2))", 2.0),
        ("abs(v - 3) < w", 2.0),
        ("exp(-((v - 3) / w)^2) > exp(-1)", 2.0),
    ] {
        for stiffness in [0.0, 1e4] {
            let text = format!(
                "param a = 1\nconst w = 1e-4\nv' = 0.02 * v\nv(0) = 1\ns' = 0.02 * v\ns(0) = -2\nz' = {stiffness} * (v - z)
                x' = a * 0.06 / w * ({pulse})\nx(0) = 1\ny ~ normal(x, 1)"
            );
            let mut rig = Rig::build(&text, &times(&[100.0]), &Table::default(), Paths::Fastest).unwrap();
            let results = rig.run(&[1.0], true).unwrap();
            assert_close(&results.concat(), &[1.0 + area, area], 1e-3, &text);
        }
    }
}

#[test]
fn nor_one_that_a_field_sets_or_that_is_narrow_in_space_too() {
    let both = 0.01 * 0.02 * PI;
    for (source, total) in [
        ("exp(-((t - 33.3) / 0.01)^2 - ((x - 0.37) / 0.02)^2)", both),
        ("exp(-((t - 33.3 - x) / 0.01)^2 - ((x - 0.37) / 0.02)^2)", both),
        ("exp(-((v - 3) / 0.001)^2)", 0.001 / 0.06 * PI.sqrt()),
        ("abs(v - 2.999) + abs(v - 3.001) - 2 * abs(v - 3)", 2e-6 / 0.06),
        ("(v > 2.999) * (v < 3.001)", 0.002 / 0.06),
        ("if(t > 33.3 + x, if(t < 33.31 + x, 1, 0), 0)", 0.01),
        ("floor(v / 3) - (v > 3.001) - (v > 6)", 0.001 / 0.06),
        ("floor(1000 * v) == 3000", 0.001 / 0.06),
        ("floor(10 + 2 / (1 + ((v - 3) / 0.001)^2)) - 10", 0.002 / 0.06),
        ("exp(-((integral(v) - 3) / 0.001)^2)", 0.001 / 0.06 * PI.sqrt()),
    ] {
        let text = format!(
            "space x in [0, 1] nodes 101\nv' = 0.02 * v\nv(0) = 1\nu' = 0.001 * lap(u) + {source}\nu(0) = 1\ny ~ normal(integral(u) - 1, 1)"
        );
        assert_close(&values(&text, &[100.0]), &[total], 2e-3, &text);
    }
}

#[test]
fn nor_a_narrow_peak_in_a_table_that_a_field_reads() {
    let samples = table(&[("at", &[0.0, 2.999, 3.0, 3.001]), ("level", &[0.25, 0.25, 0.5, 0.25])]);
    let area = 0.25 * 0.001;
    for (argument, total) in [("v", area / 0.06), ("v^2 / 3", area / 0.12), ("(t - x) / 10", 10.0 * area)] {
        for shape in ["", "step"] {
            let text = format!(
                "space x in [0, 1] nodes 11\ninput peak(at) = s.level {shape}\nv' = 0.02 * v\nv(0) = 1
                u' = 0.001 * lap(u) + peak({argument}) - 0.25\nu(0) = 0.01\ny ~ normal(integral(u) - 0.01, 1)"
            );
            let got = Rig::build(&text, &times(&[100.0]), &samples, Paths::Fastest).unwrap().values();
            assert_close(&got, &[total], 2e-3, &text);
        }
    }
}

#[test]
fn an_instant_in_a_rate_is_refused_unless_it_guards_a_power() {
    let text = |rate: &str| format!("param q = 1\nx' = {rate}\ny ~ normal(x, 1)");
    for rate in ["if(t == 5, q, 0)", "q * (t - q == 0)", "if(t - 24 * floor(t / 24) != 0, 0, q)"] {
        assert!(
            refusal(&text(rate), &times(&[9.0]), &Table::default()).contains("`at TIME: x = x + AMOUNT`"),
            "{rate}"
        );
    }
    for (rate, wanted) in
        [("floor(t) == 5", 1.0), ("max(t - 2, 0) == 0", 2.0), ("if(t == 0, 0, 2 * t^q)", 81.0), ("q == 1", 9.0)]
    {
        let got = Rig::build(&text(rate), &times(&[9.0]), &Table::default(), Paths::Fastest).unwrap().values();
        assert_close(&got, &[wanted], 1e-7, rate);
    }
}

#[test]
fn bounces_are_followed_until_they_accumulate() {
    for (e, end) in [(0.8, 20.0), (0.99, 1e3), (0.1, 1e6), (0.001, 5.0)] {
        let text = format!("param e = {e}\nh' = v\nv' = -2\nh(0) = 1\nwhen h <= 0: v = -e * v\ny ~ normal(h, 1)");
        let found = refusal(&text, &times(&[end]), &Table::default());
        let said: f64 =
            found.split("by t = ").nth(1).and_then(|rest| rest.split(';').next()?.parse().ok()).expect(&found);
        assert_close(&[said], &[(1.0 + e) / (1.0 - e)], 1e-5, &text);
    }
    let stopped = "h' = v\nv' = -2 * up\nup' = 0\nup(0) = 1\nh(0) = 1
        when h <= 0: v = if(v < -1e-3, -v / 2, 0), up = v < -1e-3\ny ~ normal(h, 1)";
    assert!(Rig::build(stopped, &times(&[1e4]), &Table::default(), Paths::Fastest).unwrap().values()[0].abs() < 1e-9);
}

#[test]
fn an_estimated_power_of_a_negative_number_is_undefined_even_at_a_whole_exponent() {
    let rows = table(&[("t", &[1.0, 1.0]), ("dose", &[2.0, -3.0])]);
    let means = |mean: &str| {
        let text = format!("param n = 2\nconst m = 2\ny ~ normal({mean} + 0 * n, 1)");
        Rig::build(&text, &rows, &Table::default(), Paths::Fastest).unwrap().values()
    };
    assert!(means("dose^n")[1].is_nan());
    assert_close(&means("dose^m + if(dose > 0, dose^n, 0)"), &[8.0, 9.0], 1e-13, "guarded");
    let found = refusal("param n = 2\nx' = dose^n - x^2\ny ~ normal(x, 1)", &rows, &Table::default());
    assert!(found.contains("its base `dose` is negative (-3)"), "{found}");
}
