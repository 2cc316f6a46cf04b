//! Each family's draws and centres, and where the randomness comes from.

use super::support::{Sandbox, assert_near};
use super::{assert_column, mean_and_variance, run, session};

/// With its centre, mean and variance.
const FAMILIES: [(&str, [f64; 3]); 9] = [
    ("normal(3, 2)", [3.0, 3.0, 4.0]),
    ("lognormal(3, 0.5)", [3.0, 3.399445, 3.282263]),
    ("laplace(3, 2)", [3.0, 3.0, 8.0]),
    ("student_t(3, 2, 10)", [3.0, 3.0, 5.0]),
    ("poisson(3)", [3.0, 3.0, 3.0]),
    ("neg_binomial(3, 2)", [3.0, 3.0, 7.5]),
    ("binomial(10, 0.3)", [3.0, 3.0, 2.1]),
    ("uniform(4, 2)", [3.0, 3.0, 1.0 / 3.0]),
    ("loguniform(1, exp(1))", [1.718282, 1.718282, 0.242036]),
];

#[test]
fn every_family_has_its_centre_mean_and_variance() {
    let lines: Vec<String> = FAMILIES.iter().enumerate().map(|(i, family)| format!("y{i} ~ {}\n", family.0)).collect();
    let model = lines.concat() + "(a, b) ~ multinomial(20, 0.2, 0.5)";
    let bare = "[[cell]]\nid = 'bare'\nkind = 'simulate'\ngrid = { row = 1 }\nnoise = false";
    let ran = run(&session(&model, &format!("draw = {{ n = 40000 }}\n{bare}"))).ok();
    let named = FAMILIES.iter().enumerate().map(|(i, family)| (format!("y{i}"), family.1));
    for (name, [centre, mean, variance]) in
        named.chain([("a".into(), [4.0, 4.0, 3.2]), ("b".into(), [10.0, 10.0, 5.0])])
    {
        assert_column(&ran, &format!("bare.table.{name}"), &[centre]);
        let found = mean_and_variance(&ran.numbers(&format!("made.table.{name}")));
        assert!((found.0 - mean).abs() < 4.0 * (variance / 40000.0).sqrt(), "{name} has mean {}", found.0);
        assert_near(found.1, variance, 0.05);
    }
    let both: Vec<f64> =
        ran.numbers("made.table.a").iter().zip(ran.numbers("made.table.b")).map(|(a, b)| a + b).collect();
    assert_near(mean_and_variance(&both).1, 20.0 * 0.7 * 0.3, 0.05);
}

#[test]
fn draws_follow_the_seed_and_not_the_threads() {
    let cells = session(
        "x' = -k * x\nx(0) = 1\ny ~ normal(x, 0.1)",
        "grid = { t = [1, 2] }\ndraw = { n = 300, k = 'uniform(0, 1)' }",
    );
    let results = |seed: u32, jobs: &str| {
        Sandbox::default().run_with(&format!("format = 1\nseed = {seed}\n{cells}"), &["--jobs", jobs]).ok().results()
    };
    assert_eq!(results(1, "1"), results(1, "3"));
    assert_ne!(results(1, "1"), results(2, "1"));
}

#[test]
fn a_fit_finds_the_values_that_made_its_data() {
    let model = "param k = 1 log\nparam sd = 1 log\nx' = -k * x\nx(0) = 10\ny ~ lognormal(x, sd)";
    let settings = "values = { k = 0.3, sd = 0.2 }\ngrid = { t = { from = 0, to = 10, n = 2000 } }";
    let ran = run(&(session(model, settings) + "[[cell]]\nid = 'fit'\nkind = 'fit'")).ok();
    assert_near(ran.number("fit.parameters.k.value"), 0.3, 0.01);
    assert_near(ran.number("fit.parameters.sd.value"), 0.2, 0.06);
}
