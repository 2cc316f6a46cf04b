use crate::{CHI2, LINE, LINE_WITH_NOISE, Line, assert_close, cell, fitted, line, run};

fn mean(values: impl Iterator<Item = f64> + Clone) -> f64 {
    values.clone().sum::<f64>() / values.count() as f64
}

#[test]
fn the_bootstrap_of_a_line_has_its_standard_errors_and_likelihoods() {
    let ran = run(&[line(&format!("{LINE}\nend = a + 5 * b")), cell("draws", "sample", "n = 2000")]).ok();
    let Line { a, b } = Line::fitted();
    for (name, x) in [("a", 0.0), ("end", 5.0)] {
        let draws = ran.numbers(&format!("draws.table.{name}"));
        let scores = draws.iter().map(|draw| (draw - a - b * x) / (0.5 * Line::reach(x)));
        assert_close(&[mean(scores.clone()), mean(scores.map(|z| z * z))], &[0.0, 1.0], 0.1);
    }
    let first = Line { a: ran.number("draws.table.a.0"), b: ran.number("draws.table.b.0") };
    assert_close(&[ran.number("draws.table.loglik.0")], &[ran.number("fit.loglik") - 0.5 * first.deviance()], 1e-6);
}

#[test]
fn the_bootstrap_carries_the_uncertainty_of_the_noise_and_of_a_prior() {
    let ran = run(&[line(LINE_WITH_NOISE), cell("draws", "sample", "n = 4000")]).ok();
    let (slope, stderr) = (Line::fitted().b, (Line::fitted().squares() / 4.0 / Line::SPREAD).sqrt());
    let is_inside = |draw: f64| f64::from((draw - slope).abs() < 2.776445 * stderr);
    assert_close(&[mean(ran.numbers("draws.table.b").into_iter().map(is_inside))], &[0.95], 0.012);

    let conjugate = fitted("y\n20", "param k log ~ log normal(0, 1)\ny ~ lognormal(k, 2)", "");
    let ran = run(&[conjugate, cell("draws", "sample", "n = 4000")]).ok();
    let scores = ran.numbers("draws.table.k").into_iter().map(|k| (k.ln() - 0.2 * 20f64.ln()) / 0.8f64.sqrt());
    assert_close(&[mean(scores.clone()), mean(scores.map(|z| z * z))], &[0.0, 1.0], 0.07);
}

#[test]
fn draws_fill_an_ellipse_evenly() {
    let ran = run(&[line(LINE), cell("draws", "sample", "method = 'region'\nn = 4000")]).ok();
    let draws = ran.numbers("draws.table.a").into_iter().zip(ran.numbers("draws.table.b"));
    let shares: Vec<f64> = draws.map(|(a, b)| Line { a, b }.deviance() / CHI2[1]).collect();
    // In two dimensions the area inside a contour is proportional to its deviance.
    let below = [0.25, 0.5, 0.75].map(|share| mean(shares.iter().map(|&own| f64::from(own < share))));
    assert_close(&below, &[0.25, 0.5, 0.75], 0.03);
    assert!(shares.iter().all(|&share| share <= 1.0 + 1e-6));
}

#[test]
fn a_flat_direction_is_crossed_or_refused_and_never_passes_for_narrow() {
    let model = |bounds: &str| format!("param a = 1 {bounds}\nparam b = 1 {bounds}\ny ~ normal(a * b, 0.01)");
    let cells = [cell("inside", "sample", "method = 'region'\nn = 2000"), cell("refits", "sample", "n = 20")].concat();
    let bounded = run(&[fitted("y\n1", &model("in [0.01, 100] log"), ""), cells.clone()]).exits(1);
    let decades = bounded.numbers("inside.table.a").into_iter().map(f64::log10);
    assert_close(&[mean(decades.clone()), mean(decades.map(f64::abs))], &[0.0, 1.0], 0.12);
    assert!(bounded.error("refits").contains("do not determine `a` and `b`"));
    assert!(run(&[fitted("y\n1", &model("log"), ""), cells]).error("inside").contains("end in `a`"));
}

#[test]
fn a_bootstrap_has_the_noise_as_its_spread_once_the_flat_direction_is_fixed() {
    let model = "param a = 1\nparam b = 1\ny ~ normal(a * b, 0.01)";
    let ran = run(&[fitted("y\n1", model, "fix = { b = 2 }"), cell("refits", "sample", "n = 2000")]).ok();
    let scores = ran.numbers("refits.table.a").into_iter().map(|a| (2.0 * a - 1.0) / 0.01);
    assert_close(&[mean(scores.clone()), mean(scores.map(|z| z * z))], &[0.0, 1.0], 0.1);
}

/// Two rows at 0 and 1 lie beside the step. Its refit passes one of them if the noise takes that beyond a half.
#[test]
fn a_bootstrap_moves_the_place_of_a_step() {
    let model = "param m = 2.5 in [1.1, 3.9]\ny ~ normal(x > m, 0.5)";
    let ran = run(&[fitted("x,y\n1,0\n2,0\n3,1\n4,1", model, ""), cell("refits", "sample", "n = 1000")]).ok();
    assert!(ran.warnings("fit").contains("use a profile for `m`") && ran.warnings("refits").is_empty());
    let stays = mean(ran.numbers("refits.table.m").into_iter().map(|m| f64::from((2.0..3.0).contains(&m))));
    assert_close(&[stays], &[0.8413f64.powi(2)], 0.045);
}

#[test]
fn a_quantile_among_draws_that_overflow_is_infinite() {
    let draws = [f64::NEG_INFINITY, 1.0, 2.0, f64::INFINITY, f64::INFINITY];
    let found = [0.1, 0.375, 0.6, 0.9].map(|share| fitbook::internals::numeric::quantile(&draws, share));
    assert_eq!(found, [f64::NEG_INFINITY, 1.5, f64::INFINITY, f64::INFINITY]);
}

#[test]
fn a_cached_sample_follows_its_renamed_fit() {
    let session = |fit: &str, x: u32| {
        let cells = [
            cell("data", "data", "text = \"x,y\\n1,1.1\\n2,1.9\""),
            cell("model", "model", "text = \"param a = 1\\ny ~ normal(a * x, 0.2)\""),
            cell(fit, "fit", "seeded_as = 'first'"),
            cell("draws", "sample", "n = 50"),
            cell("band", "predict", &format!("sample = 'draws'\ngrid = {{ x = [{x}] }}")),
        ];
        format!("format = 1\n{}", cells.join("\n"))
    };
    let sandbox = crate::support::Sandbox::default();
    let [one, two] = [("old", 1), ("new", 2)].map(|(fit, x)| sandbox.run(&session(fit, x)).ok());
    assert_close(&two.numbers("band.table.upper"), &[2.0 * one.number("band.table.upper.0")], 1e-12);
}

#[test]
fn a_parameter_keeps_its_draws_if_a_result_has_its_name() {
    let model = fitted("y\n20", "param loglik = 1\ny ~ normal(loglik, 0.01)", "");
    let ran = run(&[model, cell("draws", "sample", "n = 50"), cell("band", "predict", "sample = 'draws'")]).ok();
    assert_close(&ran.numbers("band.table.estimate"), &[20.0], 0.01);
    assert_eq!(ran.numbers("draws.table.loglik_2").len(), 50);
}

#[test]
fn a_bootstrap_warns_of_a_loose_shape_but_not_of_a_coefficient_near_zero() {
    let data = "x,y\n1,0.1\n2,-0.2\n3,0.3\n4,0.1";
    let warnings =
        |model: &str| run(&[fitted(data, model, ""), cell("refits", "sample", "n = 20")]).ok().warnings("refits");
    assert_eq!(warnings("param a = 0\nparam b = 0\ny ~ normal(a + b * x, 9)"), "");
    assert!(warnings("param k = 1 log\ny ~ normal(exp(-k * x), 9)").contains("hardly limit"));
}
