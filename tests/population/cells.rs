//! Bad input, and the other cells on a population.

use fitbook::internals::numeric::{mean, standard_deviation, student_cdf};

use super::support::assert_near;
use super::{Draws, assert_within, cell, csv, fit, stderr, value};

const NAMES: [&str; 4] = ["ID", "arm", "x", "y"];
const PLAIN: &str =
    "param m\nparam omega log\nparam sigma log\nrandom a per ID ~ normal(m, omega)\ny ~ normal(a, sigma)";

/// Ten subjects in two arms, with three rows each.
fn trial() -> Vec<[f64; 4]> {
    let mut draws = Draws::new(1);
    let subject = |id: u32| {
        let level = 10.0 + 2.0 * f64::from(id % 2) + 2.0 * draws.normal();
        [0.0, 1.0, 2.0].map(|x| [f64::from(id), f64::from(id % 2), x, level + 0.5 * draws.normal()])
    };
    (0..10).flat_map(subject).collect()
}

fn other(name: &str, model: &str) -> String {
    cell(&format!("{name}_model"), "model", &format!("text = '''\n{model}\n'''")) + &cell(name, "fit", "data = 'data'")
}

#[test]
fn bad_input_is_an_error_with_its_place() {
    let data = csv(NAMES, &trial());
    for (data, model, expected) in [
        (data.clone(), PLAIN.replace("(m,", "(m * x,"), "`x`, which changes within ID = 0: x = 0 at line 2"),
        (csv(NAMES, &trial()[..3]), PLAIN.to_owned(), "`a` has only one level, ID = 0"),
        (data.clone(), PLAIN.replace("(a,", "(a + b,") + "\nrandom b per x ~ normal(0, 1)", "`x` and `ID` are crossed"),
        (data.clone(), PLAIN.replace("per ID", "per rat"), "no column `rat`"),
        (data.clone(), PLAIN.replace("normal(m,", "lognormal(arm - 0.5,"), "the distribution of `a` is undefined"),
    ] {
        let ran = fit(&data, &model, "").exits(1).says("random ");
        assert!(ran.error("fit").contains(expected), "{}", ran.error("fit"));
    }
}

#[test]
fn occasions_may_not_share_their_doses() {
    let records = |second: u32| {
        let occasion = |k: u32| {
            let (id, own, start) = (k / 2, k % 2, 10 * (k % 2));
            let sample = |t: u32| format!("{id},{own},{},0,0,{}\n", start + t, 10.0 / f64::from(t + k % 3));
            format!("{id},{own},{start},10,{},\n{}{}", if own == 0 { 1 } else { second }, sample(1), sample(4))
        };
        format!("ID,OCC,TIME,AMT,EVID,DV\n{}", String::from_iter((0..6).map(occasion)))
    };
    let model = "param m = 0.4 log\nrandom k per ID ~ lognormal(m, 0.2)\nrandom shift per ID, OCC ~ normal(0, 0.2)
        x' = -k * exp(shift) * x\ndoses data into x per ID\nDV ~ normal(x, 1)";
    let ran = fit(&records(1), model, "").exits(1);
    assert!(ran.error("fit").contains("`shift` changes between line 3"), "{}", ran.error("fit"));
    let reset = fit(&records(4), model, "").ok();
    let apart = fit(&records(1), &model.replace("x per ID", "x per ID, OCC"), "").ok();
    assert_within(reset.number("fit.loglik"), apart.number("fit.loglik"), 1e-3);
}

#[test]
fn levels_that_follow_each_other_in_time_get_a_warning() {
    let model = "param m = 0.2 log\nrandom k per ID ~ lognormal(m, 0.2)\nrandom shift per ID, OCC ~ normal(0, 0.2)
        x' = -k * exp(shift) * x\nx(0) = 10\ny ~ normal(x, 1)";
    for gap in [0.0, 5.0] {
        let row = |k: u32| {
            let t = f64::from(1 + k % 2) + gap * f64::from(k / 2 % 2);
            [f64::from(k / 4), f64::from(k / 2 % 2), t, 10.0 * (-0.2 * t).exp()]
        };
        let ran = fit(&csv(["ID", "OCC", "t", "y"], &Vec::from_iter((0..12).map(row))), model, "").ok();
        assert_eq!(ran.warnings("fit").contains("`shift` follow each other in time"), gap > 0.0);
    }
}

#[test]
fn a_row_without_its_level_is_left_out() {
    let ran = fit(&(csv(NAMES, &trial()) + ",0,0,99\n"), PLAIN, "").ok();
    assert!(ran.number("fit.n") == 30.0 && ran.warnings("fit").contains("1 row is left out"));
}

#[test]
fn a_covariate_is_tested_as_by_students_t_on_the_subjects_means() {
    let rows = trial();
    let arms = [0.0, 1.0].map(|arm| {
        Vec::from_iter(
            rows.chunks(3).filter(|own| own[0][1] == arm).map(|own| own.iter().map(|r| r[3] / 3.0).sum::<f64>()),
        )
    });
    let error = arms.iter().map(|arm| standard_deviation(arm).powi(2) / 5.0).sum::<f64>().sqrt();
    let p = 2.0 * student_cdf(-(mean(&arms[0]) - mean(&arms[1])).abs() / error, 8.0);
    for richer in
        [format!("param g\n{}", PLAIN.replace("(m,", "(m + g * arm,")), PLAIN.replace("param m", "param m per arm")]
    {
        let rest = other("richer", &richer) + &cell("test", "compare", "fits = ['fit', 'richer']\nnested = true");
        let ran = fit(&csv(NAMES, &rows), PLAIN, &rest).ok();
        assert_near(ran.numbers("test.table.p_value").into_iter().fold(f64::NAN, f64::max), p, 0.01);
    }
}

#[test]
fn groups_are_each_a_population() {
    let rows = trial();
    let grouped = fit(&csv(NAMES, &rows), PLAIN, "by = 'arm'").ok();
    let alone = fit(&csv(NAMES, &Vec::from_iter(rows.into_iter().filter(|row| row[1] == 1.0))), PLAIN, "").ok();
    assert_near(grouped.numbers("fit.table.omega")[1], value(&alone, "omega"), 1e-5);
    assert_near(grouped.numbers("fit.individuals.a")[5], alone.numbers("fit.individuals.a")[0], 1e-6);
}

#[test]
fn a_bootstrap_draws_new_subjects() {
    let ran = fit(&csv(NAMES, &trial()), PLAIN, &cell("draws", "sample", "method = 'bootstrap'\nn = 200")).ok();
    let draws = ran.numbers("draws.table.m");
    assert_within(standard_deviation(&draws) / stderr(&ran, "m"), 1.1, 0.25);
}

/// With no true spread, its estimate is positive where `F(5, 18) > 6 / 5`.
#[test]
fn a_bootstrap_leaves_a_spread_of_zero() {
    let rows = Vec::from_iter((0..6).flat_map(|id| [-3.0, -1.0, 1.0, 3.0].map(|y| [f64::from(id), 0.0, 0.0, y])));
    for start in [1, 0] {
        let model = format!(
            "param m = 0\nparam om = {start} in [0, 9]\nparam s = 2 log\nrandom a per ID ~ normal(m, om)\ny ~ normal(a, s)"
        );
        let ran = fit(&csv(NAMES, &rows), &model, &cell("draws", "sample", "n = 400")).ok();
        let positive = ran.numbers("draws.table.om").iter().filter(|&&om| om > 0.01).count();
        assert_within(positive as f64 / 400.0, 0.349, 0.08);
    }
}

#[test]
fn identify_says_how_it_treats_effects() {
    let model = "param m\nparam c\nparam s log\nrandom a per ID ~ normal(m, s)\ny ~ normal(a * c * x, 1)";
    let ran = fit(&csv(NAMES, &trial()), model, &cell("identify", "identify", "data = 'data'")).ok();
    assert_eq!(*ran.at("identify.parameters"), serde_json::json!({ "c": "no", "a": "no" }));
    assert_eq!(*ran.at("identify.effects_of_one_subject"), serde_json::json!(["a"]));
}

/// Three effects that are one and the same have their maximum where the correlation matrix is singular.
#[test]
fn correlations_may_end_on_the_edge_of_what_is_possible() {
    let (mut draws, mut rows) = (Draws::new(2), Vec::new());
    for id in 0..10 {
        let z = draws.normal();
        rows.extend((-2..=2).map(f64::from).map(|x| [f64::from(id), 0.0, x, z * (1.0 + x + x * x) + draws.normal()]));
    }
    let effects =
        ["a", "b", "c"].map(|name| format!("param s{name} = 1 log\nrandom {name} per ID ~ normal(0, s{name})\n"));
    let model = effects.concat() + "correlate a, b, c\ny ~ normal(a + b * x + c * x^2, 1)";
    // Cholesky's factor as plain parameters has no such edge.
    let scores = ["u", "v", "w"].map(|name| format!("random {name} per ID ~ normal(0, 1)\n"));
    let factor = String::from_iter((0..6).map(|k| format!("param l{k} = 0.5\n")))
        + &scores.concat()
        + "y ~ normal(l0 * u + (l1 * u + l2 * v) * x + (l3 * u + l4 * v + l5 * w) * x^2, 1)";
    let ran = fit(&csv(NAMES, &rows), &model, &other("factor", &factor)).ok();
    assert_within(ran.number("fit.loglik"), ran.number("factor.loglik"), 0.05);
    assert_eq!(ran.at("fit.converged"), true);
}
