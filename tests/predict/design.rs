use crate::support::Ran;
use crate::{assert_close, cell, run, text};

/// Within four of their own standard errors and a little bias, and those errors small.
#[track_caller]
fn assert_utilities(ran: &Ran, id: &str, expected: &[f64]) {
    let errors = ran.numbers(&format!("{id}.table.stderr"));
    let worst = errors.iter().copied().fold(0.0, f64::max);
    assert!(worst < 0.04, "{errors:?}");
    assert_close(&ran.numbers(&format!("{id}.table.utility")), expected, 0.02 + 3.0 * worst);
}

#[test]
fn a_linear_normal_model_has_its_closed_form_far_above_the_log_of_the_samples() {
    let model = "param a ~ normal(1, 3)\nparam b ~ normal(-2, 0.5)\ny ~ normal(a + b * x, sd)";
    let settings = "candidates = { sd = [10, 1, 1e-6] }\ngrid = { x = [1, 4] }";
    let ran = run(&[
        cell("model", "model", &text(model)),
        cell("both", "design", settings),
        cell("known", "design", &format!("{settings}\nfix = {{ a = 0 }}")),
        cell("nuisance", "design", &format!("{settings}\nof = 'b'")),
    ])
    .ok();
    // The information, in units of the priors' spreads.
    let entries = [10.0, 1.0, 1e-6].map(|sd: f64| [1.0 + 18.0 / (sd * sd), 7.5 / (sd * sd), 1.0 + 4.25 / (sd * sd)]);
    let both = entries.map(|[aa, ab, bb]| 0.5 * (aa * bb - ab * ab).ln());
    assert!(both[2] > 4.0 * 1000f64.ln());
    assert_utilities(&ran, "both", &both);
    assert_utilities(&ran, "known", &entries.map(|[_, _, bb]| 0.5 * bb.ln()));
    assert_utilities(&ran, "nuisance", &entries.map(|[aa, ab, bb]| 0.5 * (bb - ab * ab / aa).ln()));
    assert_eq!(ran.number("both.best.sd"), 1e-6);
}

#[test]
fn a_square_tells_the_size_but_not_the_sign() {
    let model = "param a ~ uniform(-2, 2)\ny ~ normal(a^2, sd)";
    let ran =
        run(&[cell("model", "model", &text(model)), cell("design", "design", "candidates = { sd = [0.01] }")]).ok();
    // The entropy of y less that of the noise, by sums over a and y.
    let noise = |gap: f64| (-0.5 * (gap / 0.01).powi(2)).exp() / (0.01 * std::f64::consts::TAU.sqrt());
    let density = |y: f64| (0..4000).map(|k| noise(y - ((f64::from(k) + 0.5) / 2000.0).powi(2))).sum::<f64>() / 4000.0;
    let entropy: f64 = (-25..2025).map(|k| density(0.002 * f64::from(k))).map(|p| -0.002 * p * p.ln()).sum();
    let expected = entropy + noise(0.0).ln() - 0.5;
    assert_close(&ran.numbers("design.table.utility"), &[expected], 0.02 + 3.0 * ran.number("design.table.stderr.0"));
}

#[test]
fn a_sawtooth_tells_nothing_of_which_tooth_it_is() {
    for teeth in [3.0, 12.0] {
        let model = format!("param a ~ uniform(0, {})\ny ~ normal(asin(cos(a)), sd)", teeth * std::f64::consts::PI);
        let ran =
            run(&[cell("model", "model", &text(&model)), cell("design", "design", "candidates = { sd = [0.001] }")]);
        // The mean is uniform over a width of π.
        let expected = (std::f64::consts::PI / 0.001).ln() - 0.5 * (1.0 + std::f64::consts::TAU.ln());
        assert_close(
            &ran.numbers("design.table.utility"),
            &[expected],
            0.02 + 3.0 * ran.number("design.table.stderr.0"),
        );
    }
}

#[test]
fn tosses_of_a_coin_have_the_information_of_a_beta_binomial() {
    let model = "param p ~ uniform(0, 1)\nheads ~ binomial(n, p)";
    let ran =
        run(&[cell("model", "model", &text(model)), cell("design", "design", "candidates = { n = [1, 10, 1000] }")])
            .ok();
    // Every count is equally likely, and the posterior after `k` heads is Beta(k + 1, n - k + 1).
    let information = |n: u32| {
        let posterior = |k: u32| statrs::distribution::Beta::new(f64::from(k + 1), f64::from(n - k + 1)).unwrap();
        -(0..=n).map(|k| statrs::statistics::Distribution::entropy(&posterior(k)).unwrap()).sum::<f64>()
            / f64::from(n + 1)
    };
    assert_utilities(&ran, "design", &[1, 10, 1000].map(information));
}

#[test]
fn a_copula_is_conditioned_on_what_is_known() {
    let cloud = "text = \"run\\n1\"\ncross = { row = { from = 1, to = 5000, n = 5000 } }\n\
                 derive = { a = 'randn()', b = '0.8 * a + 0.6 * randn()' }";
    let settings = "candidates = { x = [1, 100] }";
    let ran = run(&[
        cell("cloud", "data", cloud),
        cell("copula", "copula", "of = ['a', 'b']\nfamily = 'gaussian'\ntest = 0"),
        cell("model", "model", &text("param a\nparam b\ny ~ normal(b * x, 1)")),
        cell("known", "design", &format!("{settings}\nfix = {{ a = 0.5 }}")),
        cell("through", "design", &format!("{settings}\nof = 'a'")),
    ])
    .ok();
    assert_utilities(&ran, "known", &[1.0, 1e4].map(|xx: f64| 0.5 * (0.36 * xx).ln_1p()));
    assert_utilities(&ran, "through", &[1.0, 1e4].map(|xx: f64| 0.5 * (xx.ln_1p() - (0.36 * xx).ln_1p())));
}

#[test]
fn the_chips_map_is_symmetric_when_the_ends_are_swapped() {
    let priors =
        "param DO2 log ~ lognormal(1e-5, 0.2)\nparam uptake log ~ lognormal(1e-9, 0.2)\nspace x in [0, 0.1] nodes 11";
    let settings = "candidates = { Ol = [0, 3, 7], Or = [0, 3, 7] }\n\
                    grid = { C0 = [5e7], t = [691200], x = { from = 0, to = 0.1, n = 11 } }\nsamples = 60";
    let model = format!("use = 'space/glioblastoma-chip'\n{}", text(priors));
    let ran = run(&[cell("model", "model", &model), cell("design", "design", settings)]).ok();
    let utility = ran.numbers("design.table.utility");
    let swapped: Vec<f64> = (0..9).map(|k| utility[k % 3 * 3 + k / 3]).collect();
    assert_close(&utility, &swapped, 0.15);
    // Without oxygen nothing depends on how it moves or is used.
    assert!(utility[0] < 0.01 && utility[2] > 0.5, "{utility:?}");
}

#[test]
fn a_prior_on_a_logarithm_is_drawn_on_that_scale() {
    let model = "param k log ~ log10 normal(-2, 1)\ny ~ normal(log10(k), sd)";
    let ran =
        run(&[cell("model", "model", &text(model)), cell("design", "design", "candidates = { sd = [1, 1e-3] }")]).ok();
    assert_utilities(&ran, "design", &[0.5 * 2f64.ln(), 0.5 * 1e6f64.ln_1p()]);
}

/// Two in five rows are 0, and the rest are normal around 5. A precise measurement tells which it is, and then the value.
#[test]
fn a_value_that_the_prior_repeats_tells_no_more_than_its_share() {
    let cloud = "text = \"run\\n1\"\ncross = { row = { from = 1, to = 5000, n = 5000 } }\n\
                 derive = { k = '(row > 2000) * (5 + randn())' }";
    let ran = run(&[
        cell("cloud", "data", cloud),
        cell("copula", "copula", "of = 'k'\ntest = 0"),
        cell("model", "model", &text("param k\ny ~ normal(k, sd)")),
        cell("design", "design", "candidates = { sd = [0.01, 0.001] }\nsamples = 10000"),
    ])
    .ok();
    let which = -0.4 * 0.4f64.ln() - 0.6 * 0.6f64.ln();
    assert_utilities(&ran, "design", &[1e4, 1e6].map(|precision: f64| which + 0.3 * precision.ln_1p()));
}
