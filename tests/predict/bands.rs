use crate::{CHI2, LINE, LINE_WITH_NOISE, Line, assert_close, cell, fitted, line, run, text};

const AT: [f64; 3] = [-1.0, 2.0, 9.0];
const GRID: &str = "grid = { x = [-1, 2, 9] }";
const PRODUCT: &str = "x,y\n1,3.1\n2,5.8\n4,12.2";

/// The line, that many of its standard errors for noise of size 1 away.
fn shifted(reaches: f64) -> [f64; 3] {
    let Line { a, b } = Line::fitted();
    AT.map(|x| a + b * x + reaches * Line::reach(x))
}

#[test]
fn a_line_with_estimated_noise_has_the_band_of_students_t() {
    let ran = run(&[line(LINE_WITH_NOISE), cell("band", "predict", GRID)]).ok();
    let half = 2.776445105 * (Line::fitted().squares() / 4.0).sqrt();
    assert_close(&ran.numbers("band.table.estimate"), &shifted(0.0), 1e-6);
    assert_close(&ran.numbers("band.table.lower"), &shifted(-half), 1e-3);
    assert_close(&ran.numbers("band.table.upper"), &shifted(half), 1e-3);
    let Line { a, b } = Line::fitted();
    assert_close(
        &ran.numbers("band.table.data_upper"),
        &AT.map(|x| a + b * x + half * Line::reach(x).hypot(1.0)),
        1e-3,
    );
}

#[test]
fn rows_that_share_their_points_get_the_intervals_that_they_get_alone() {
    let model =
        "param k = 0.1 log\nparam K = 1 log\nparam s = 0.2 log\nA' = -k * A / (K + A)\nA(0) = dose\ny ~ normal(A, s)";
    let one = |k: usize, dose: f64| {
        let rows = format!("fit = 'fit'\ngrid = {{ dose = [{dose}], t = [30] }}");
        cell(&format!("alone{k}"), "predict", &rows)
    };
    let ran = run(&[
        cell("model", "model", &text(model)),
        cell("data", "simulate", "grid = { dose = { from = 1, to = 4, n = 7 }, t = [5, 20, 40] }"),
        cell("fit", "fit", ""),
        cell("all", "predict", "grid = { dose = { from = 1, to = 4, n = 301 }, t = [30] }"),
        [1.0, 1.9, 2.8, 3.7].into_iter().enumerate().map(|(k, dose)| one(k, dose)).collect(),
    ])
    .ok();
    for end in ["lower", "upper"] {
        let alone = Vec::from_iter((0..4).map(|k| ran.numbers(&format!("alone{k}.table.{end}"))[0]));
        assert_close(&Vec::from_iter(ran.numbers(&format!("all.table.{end}")).into_iter().step_by(90)), &alone, 2e-4);
    }
}

#[test]
fn a_model_that_blows_up_inside_the_region_is_not_passed_over() {
    let model = "param r = 0.1\nx' = r * x^2\nx(0) = 1\ny ~ normal(x, 0.05)";
    let ran = run(&[fitted("t,y\n1,1.11", model, ""), cell("band", "predict", "grid = { t = [2, 8] }")]).ok();
    let fastest = 1.0 - 1.0 / (1.11 + 0.05 * CHI2[0].sqrt());
    let upper = ran.numbers("band.table.upper");
    assert_close(&upper[..1], &[1.0 / (1.0 - 2.0 * fastest)], 1e-3);
    assert!(upper[1].is_nan() && ran.warnings("band").contains("at 1 row the model cannot be solved"), "{upper:?}");
}

#[test]
fn the_region_of_a_line_gives_working_and_hotellings_band() {
    let ran =
        run(&[line(LINE), cell("band", "predict", &format!("{GRID}\nmethod = 'region'\nnoise = [0.025, 0.5]"))]).ok();
    let half = 0.5 * CHI2[1].sqrt();
    assert_close(&ran.numbers("band.table.lower"), &shifted(-half), 1e-3);
    assert_close(&ran.numbers("band.table.data_lower"), &shifted(-half).map(|y| y - 0.5 * CHI2[0].sqrt()), 1e-3);
    assert_close(&ran.numbers("band.table.data_upper"), &shifted(half), 1e-3);
}

#[test]
fn profiles_of_a_line_give_the_envelope_of_their_ends() {
    let ran = run(&[line(LINE), cell("band", "predict", &format!("{GRID}\nmethod = 'profiles'"))]).ok();
    let Line { a, b } = Line::fitted();
    // Along a parameter's profile, a prediction moves by its covariance with it.
    let along_a = |x: f64| (1.0 / 6.0 - Line::MEAN * (x - Line::MEAN) / Line::SPREAD).abs() / Line::reach(0.0);
    let along_b = |x: f64| (x - Line::MEAN).abs() / Line::SPREAD.sqrt();
    let upper = AT.map(|x| a + b * x + 0.5 * CHI2[1].sqrt() * along_a(x).max(along_b(x)));
    assert_close(&ran.numbers("band.table.upper"), &upper, 2e-3);
}

/// The model's start values are the truth, and `truth` is its curve at the three points of `at`.
fn assert_covers(model: &str, measured: &str, at: &str, truth: [f64; 3]) {
    let ran = run(&[
        cell("model", "model", &text(model)),
        cell("sets", "simulate", &format!("grid = {measured}\ndraw = {{ n = 500 }}")),
        cell("fit", "fit", "by = 'experiment'\nstarts = 1"),
        cell("band", "predict", &format!("grid = {at}")),
    ])
    .ok();
    let (lower, upper) = (ran.numbers("band.table.lower"), ran.numbers("band.table.upper"));
    assert_eq!(lower.len(), 1500);
    for (point, truth) in truth.iter().enumerate() {
        let covered = (point..1500).step_by(3).filter(|&row| (lower[row]..=upper[row]).contains(truth)).count();
        assert!((460..=490).contains(&covered), "point {point} was covered {covered} times in 500");
    }
}

#[test]
fn pointwise_bands_cover_a_saturation_curve_with_estimated_noise() {
    let model = "param top = 200\nparam half = 0.07 log\nparam s = 10 log\ny ~ normal(top * x / (half + x), s)";
    let measured = "{ x = [0.02, 0.05, 0.1, 0.2, 0.5, 1], repeat = [1, 2] }";
    assert_covers(model, measured, "{ x = [0.01, 0.15, 3] }", [0.01, 0.15, 3.0].map(|x| 200.0 * x / (0.07 + x)));
}

#[test]
fn pointwise_bands_cover_logistic_growth_with_poisson_counts() {
    let model = "param r = 0.6 log\nparam top = 80 log\nx' = r * x * (1 - x / top)\nx(0) = 5\nk ~ poisson(x)";
    let truth = [2.5, 6.0, 14.0].map(|t: f64| 80.0 / (1.0 + 15.0 * (-0.6 * t).exp()));
    assert_covers(model, "{ t = { from = 1, to = 10, n = 10 } }", "{ t = [2.5, 6, 14] }", truth);
}

#[test]
fn what_a_flat_direction_moves_has_an_open_end_by_every_method() {
    for bounds in ["log", "in [0.01, 100] log", "in [0.1, 10]"] {
        let model = format!("param a = 1 {bounds}\nparam b = 1 {bounds}\ny ~ normal(a * b * x, 1)");
        for method in ["pointwise", "region", "profiles"] {
            let settings = format!("of = ['y', 'a * x']\ngrid = {{ x = [10] }}\nmethod = '{method}'");
            let ran = run(&[fitted(PRODUCT, &model, ""), cell("band", "predict", &settings)]).ok();
            let upper = ran.numbers("band.table.upper");
            assert_close(&upper[..1], &[10.0 * (63.5 / 21.0 + (CHI2[0] / 21.0).sqrt())], 0.01);
            assert!(upper[1].is_nan(), "{method} with {bounds} ends at {}", upper[1]);
        }
    }
}

#[test]
fn a_hidden_state_has_a_band_only_where_the_data_limit_it() {
    let model =
        "param k1 = 0.2 log\nparam k2 = 0.1 log\nA' = -(k1 + k2) * A\nB' = k1 * A\nA(0) = 10\ny ~ normal(A, 0.3)";
    let settings = "of = ['A', 'B']\ngrid = { t = [0, 2] }";
    let ran = run(&[fitted("t,y\n2,5", model, ""), cell("band", "predict", settings)]).ok();
    let (lower, upper) = (ran.numbers("band.table.lower"), ran.numbers("band.table.upper"));
    let half = 0.3 * CHI2[0].sqrt();
    assert_close(&lower[..3], &[10.0, 5.0 - half, 0.0], 1e-3);
    assert_close(&upper[..3], &[10.0, 5.0 + half, 0.0], 1e-3);
    assert!(lower[3].is_nan() || upper[3].is_nan());
}

#[test]
fn a_band_spans_every_optimum_under_the_threshold() {
    let model = "param a = 1 in [-4, 4]\ny ~ normal(a^2, 0.5)";
    let ran = run(&[fitted("y\n4", model, ""), cell("band", "predict", "of = 'a'")]).ok();
    let end = (4.0 + 0.5 * CHI2[0].sqrt()).sqrt();
    assert_close(&[ran.number("band.table.lower.0"), ran.number("band.table.upper.0")], &[-end, end], 1e-3);
}

#[test]
fn a_bound_that_shapes_a_band_is_named() {
    let model = "param a = 1 in [0, 10]\ny ~ normal(a, 1)";
    let ran = run(&[fitted("y\n0.5", model, ""), cell("band", "predict", "of = '3 * a + 1'")]).ok();
    let ends = [ran.number("band.table.lower.0"), ran.number("band.table.upper.0")];
    assert_close(&ends, &[1.0, 2.5 + 3.0 * CHI2[0].sqrt()], 1e-3);
    assert!(ran.warnings("band").contains("a bound of a"));
}

#[test]
fn draws_give_the_quantiles_of_a_copula_or_of_priors() {
    let cloud = "text = \"run\\n1\"\ncross = { row = { from = 1, to = 4000, n = 4000 } }\n\
                 derive = { a = 'randn()', b = '2 + 0.6 * a + 0.8 * randn()' }";
    let model = "param a ~ normal(0, 1)\nparam b ~ normal(2, 1)\ny ~ normal(a + b * x, 2)";
    let settings = "model = 'model'\ngrid = { x = [1] }\nsamples = 20000";
    let ran = run(&[
        cell("model", "model", &text(model)),
        cell("apart", "predict", settings),
        cell("cloud", "data", cloud),
        cell("copula", "copula", "of = ['a', 'b']\nfamily = 'gaussian'\ntest = 0"),
        cell("joint", "predict", settings),
        cell("given", "predict", &format!("{settings}\nfix = {{ a = 1 }}")),
    ])
    .ok();
    for (id, mean, variance) in [("apart", 2.0, 2.0), ("joint", 2.0, 3.2), ("given", 3.6, 0.64)] {
        let found = ["estimate", "upper", "data_upper"].map(|name| ran.number(&format!("{id}.table.{name}.0")));
        let expected = [mean, mean + (CHI2[0] * variance).sqrt(), mean + (CHI2[0] * (variance + 4.0)).sqrt()];
        assert_close(&found, &expected, 0.2);
    }
}

#[test]
fn a_probability_that_is_all_but_zero_at_the_estimate_still_has_its_band() {
    let model = "param a\nparam b\ny ~ binomial(1, 1 / (1 + exp(-a - b * x)))";
    let ran =
        run(&[fitted("x,y\n1,0\n2,0\n3,1\n4,1", model, ""), cell("band", "predict", "grid = { x = [1, 4] }")]).ok();
    // By brute force over the log-odds at x = 1 and their slope.
    let deviance = |first: f64, b: f64| {
        [(0.0, 1.0), (1.0, 1.0), (2.0, -1.0), (3.0, -1.0)].map(|(x, s)| 2.0 * (s * (first + b * x)).exp().ln_1p())
    };
    let is_inside = |first: &f64| (0..500).any(|k| deviance(*first, 0.01 * f64::from(k)).iter().sum::<f64>() < CHI2[0]);
    let odds = (-2000..2000).rev().map(|k| 0.001 * f64::from(k)).find(is_inside).unwrap().exp();
    let found = [ran.number("band.table.upper.0"), ran.number("band.table.lower.1")];
    assert_close(&found, &[odds / (1.0 + odds), 1.0 / (1.0 + odds)], 2e-3);
}

#[test]
fn counts_that_are_all_zero_still_limit_their_rate() {
    let model = "param a log\ny ~ poisson(a * x)";
    let ran = run(&[fitted("x,y\n1,0\n2,0\n3,0", model, ""), cell("band", "predict", "grid = { x = [12] }")]).ok();
    assert_close(&ran.numbers("band.table.upper"), &[CHI2[0]], 0.01);
}

#[test]
fn near_a_peak_the_band_reaches_down_its_far_side() {
    let model = "param m = 0\nu ~ normal(m, 0.2)";
    let settings = "of = 'exp(-(x - m)^2 / 2)'\ngrid = { x = [-0.2, 0.05, 1] }";
    let ran = run(&[fitted("u\n0", model, ""), cell("band", "predict", settings)]).ok();
    let lower = [0.2, 0.05, 1.0].map(|gap: f64| (-0.5 * (gap + 0.2 * CHI2[0].sqrt()).powi(2)).exp());
    assert_close(&ran.numbers("band.table.lower"), &lower, 1e-3);
    assert_close(&ran.numbers("band.table.upper")[..2], &[1.0; 2], 1e-3);
}
