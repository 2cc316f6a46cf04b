use fitbook::internals::density::Copula;

use crate::support::{Ran, Sandbox, assert_near};
use crate::{assert_within, correlation, sample};

/// Runs a data cell `d` with columns `a`, `b` and `c`, a copula `j`, and an `hdr` cell `h` if it has keys.
fn run_in(sandbox: &Sandbox, rows: usize, [data, copula, hdr]: [&str; 3], flags: &[&str]) -> Ran {
    let variables = sample(&Copula::elliptical(&correlation(), f64::INFINITY).unwrap(), rows, 1);
    let line = |row: usize| {
        format!("{},{},{}\n", variables[0].values[row], variables[1].values[row], variables[2].values[row])
    };
    sandbox.write("d.csv", format!("a,b,c\n{}", (0..rows).map(line).collect::<String>()));
    let hdr = if hdr.is_empty() { String::new() } else { format!("[[cell]]\nid = 'h'\nkind = 'hdr'\n{hdr}") };
    let cells = format!(
        "[[cell]]\nid = 'd'\nkind = 'data'\npath = 'd.csv'\n{data}\n[[cell]]\nid = 'j'\nkind = 'copula'\n{copula}\n"
    );
    sandbox.run_with(&format!("format = 1\n{cells}{hdr}"), flags)
}

fn run(rows: usize, keys: [&str; 3]) -> Ran {
    run_in(&Sandbox::default(), rows, keys, &[])
}

#[test]
fn results_do_not_depend_on_threads_or_the_cache() {
    let keys = ["", "of = ['a', 'b', 'c']\nsamples = 50", "of = 'a'\ngiven = { b = 1 }"];
    let sandbox = Sandbox::default();
    run_in(&sandbox, 1000, keys, &["--only", "j", "--jobs", "1"]).ok();
    let (cached, fresh) = (run_in(&sandbox, 1000, keys, &["--jobs", "1"]).ok(), run(1000, keys).ok());
    assert_eq!(cached.results(), fresh.results());
    assert_eq!((fresh.number("j.n"), fresh.numbers("j.table.c").len()), (800.0, 50));
    assert!(
        ["marginals.a", "pairs.2", "whole"]
            .iter()
            .all(|test| fresh.number(&format!("j.validation.{test}.p_value")) > 0.01)
    );
    let half_width = 1.96 * 0.51_f64.sqrt();
    fresh
        .numbers("h.regions.1.intervals.0")
        .into_iter()
        .zip([0.7 - half_width, 0.7 + half_width])
        .for_each(|(found, end)| assert_within(found, end, 0.25));
}

#[test]
fn units_do_not_matter() {
    let [plain, scaled] = ["", "derive = { a = 'a * 1e-9', b = 'b * 1e12' }"]
        .map(|data| run(100, [data, "of = ['a', 'b']\nfamily = 'frank'", "check = 'd'\nlevels = [0.9]"]).ok());
    assert_eq!(plain.number("j.theta"), scaled.number("j.theta"));
    assert_eq!(plain.number("h.regions.0.coverage"), scaled.number("h.regions.0.coverage"));
    for size in ["h.regions.0.size", "h.regions.0.normal_size"] {
        assert_near(scaled.number(size), 1e3 * plain.number(size), 1e-6);
    }
}

#[test]
fn ties_and_gaps_give_numbers() {
    let ran = run(
        60,
        ["derive = { a = 'a > 1', b = 'floor(b)', c = 'if(c > 1, NA, c)' }", "of = ['a', 'b', 'c']", "of = 'a'"],
    )
    .ok();
    assert!(!ran.at("j").to_string().contains("null") && ran.number("h.regions.1.size") > 0.0, "{}", ran.stdout);
    assert!(ran.warnings("j").contains("left out"));
    assert!(ran.numbers("j.table.a").iter().all(|a| [0.0, 1.0].contains(a)));
    assert!(
        run(60, ["derive = { a = 'if(a > 0, a, 0)' }", "of = 'a'", ""]).ok().warnings("j").contains("a is exactly 0")
    );
}

#[test]
fn bad_input_gets_its_cause() {
    let pair = "of = ['a', 'b']";
    let cases = [
        (4, ["", pair, ""], "too few rows"),
        (40, ["derive = { b = 3 }", pair, ""], "`b` is constant"),
        (40, ["derive = { b = 'exp(-a)' }", pair, ""], "`a` and `b` are perfectly dependent"),
        (40, ["derive = { b = 'if(b > 1, \">1\", b)' }", pair, ""], "censored"),
        (40, ["derive = { c = 'a - 2 * b + 1' }", "of = ['a', 'b', 'c']", ""], "a, b and c are perfectly dependent"),
        (
            40,
            ["derive = { a = 'exp(a)', b = 'exp(b)', c = 'a / b' }", "of = ['a', 'b', 'c']", ""],
            "perfectly dependent",
        ),
        (40, ["", "", ""], "`of` must name"),
        (40, ["", "of = ['a', 'a']", ""], "twice"),
        (40, ["", "of = ['a', 'b']\nlog = ['a']", ""], "needs positive values"),
        (40, ["", "of = ['a', 'b']\ntest = 1", ""], "`test` is a share"),
        (40, ["", "of = ['a', 'b']\nsamples = 10000000000", ""], "`samples`"),
        (40, ["", "of = ['a', 'b', 'c']\nfamily = 'frank'", ""], "for a pair"),
        (40, ["derive = { b = '-b' }", "of = ['a', 'b']\nfamily = 'clayton'", ""], "positive dependence only"),
        (40, ["", "of = ['a', 'b']\nbounds = { c = [0, 1] }", ""], "`c` is in `bounds`, but not in `of`"),
        (40, ["", "of = ['a', 'b']\nbounds = { a = [9, -9] }", ""], "a lower and then a higher"),
        (40, ["", "of = ['a', 'b']\nbounds = { a = [0, inf] }", ""], "outside its bounds of 0 to inf"),
        (40, ["", pair, "of = 'c'"], "no variable `c`"),
        (40, ["", pair, "levels = [95]"], "95% is written 0.95"),
        (40, ["", pair, "given = { a = 40 }"], "far outside"),
        (40, ["", pair, "given = { a = 0, b = 0 }"], "left to vary"),
        (40, ["", pair, "of = 'a'\ngiven = { a = 0 }"], "both in `of` and given"),
    ];
    for (rows, keys, cause) in cases {
        let ran = run(rows, keys).exits(1);
        assert!(
            ran.error(if keys[2].is_empty() { "j" } else { "h" }).contains(cause),
            "no `{cause}` in {}",
            ran.stderr
        );
    }
}

#[test]
fn a_mixture_and_guessed_bounds_come_back_whole_from_the_cache() {
    let keys = ["derive = { b = 'exp(a^2 / 4 + 0.1 * b)' }", "of = ['a', 'b']", "given = { a = 1 }"];
    let sandbox = Sandbox::default();
    run_in(&sandbox, 300, keys, &["--only", "j", "--jobs", "1"]).ok();
    let (cached, fresh) = (run_in(&sandbox, 300, keys, &["--jobs", "1"]).ok(), run(300, keys).ok());
    assert_eq!(cached.results(), fresh.results());
    assert_eq!((fresh.at("j.family").as_str(), fresh.number("j.bounds.b.lower")), (Some("mixture"), 0.0));
}

#[test]
fn what_the_rows_cannot_show_gets_a_warning() {
    let clusters = "derive = { a = 'a + 40 * (c > 0)' }";
    assert!(run(300, [clusters, "of = ['a', 'b']", "given = { a = 20 }"]).ok().warnings("h").contains("hardly any"));
    assert!(run(30, ["", "of = ['a', 'b']", "levels = [0.95, 0.99]"]).ok().warnings("h").contains("a level of 99%"));
    let curved = ["derive = { b = 'a^2 + 0.3 * b' }", "of = ['a', 'b']\nfamily = 'gaussian'", ""];
    assert!(run(300, curved).ok().warnings("j").contains("bend or cluster"));
}

#[test]
fn design_and_predict_draw_from_a_bounded_mixture() {
    let session = r#"format = 1
        [[cell]]
        id = "cloud"
        kind = "data"
        text = "run\n1"
        cross = { row = { from = 1, to = 600, n = 600 } }
        derive = { a = "randn()", b = "exp(a^2 / 4 + 0.2 * randn())" }
        [[cell]]
        id = "copula"
        kind = "copula"
        of = ["a", "b"]
        [[cell]]
        id = "model"
        kind = "model"
        text = "param a\nparam b\ny ~ normal(log(b) * x, 1)"
        [[cell]]
        id = "band"
        kind = "predict"
        model = "model"
        grid = { x = [1] }
        fix = { a = 1 }
        [[cell]]
        id = "design"
        kind = "design"
        candidates = { x = [5, 50] }
        fix = { a = 1 }
    "#;
    let ran = Sandbox::default().run(session).ok();
    assert_eq!(ran.at("copula.family").as_str(), Some("mixture"));
    // Given a = 1, log(b) is normal with a mean of 0.25 and a standard deviation of 0.2.
    assert_within(ran.number("band.table.estimate.0"), 0.25, 0.06);
    assert_within(ran.number("band.table.upper.0"), 0.25 + 1.96 * 0.2, 0.12);
    for (found, x) in ran.numbers("design.table.utility").into_iter().zip([5.0_f64, 50.0]) {
        assert_within(found, 0.5 * (0.2 * x).powi(2).ln_1p(), 0.2);
    }
}

#[test]
fn a_table_of_fits_brings_its_parameters_bounds() {
    let session = r#"format = 1
        [[cell]]
        id = "rows"
        kind = "data"
        text = "x\n1\n2"
        cross = { group = { from = 1, to = 60, n = 60 } }
        derive = { y = "2.5 + randn()" }
        [[cell]]
        id = "model"
        kind = "model"
        text = "param a = 2.5 in [2, 3.5]\ny ~ normal(a, 1)"
        [[cell]]
        id = "fits"
        kind = "fit"
        by = "group"
        [[cell]]
        id = "copula"
        kind = "copula"
        data = "fits"
    "#;
    let ran = Sandbox::default().run(session).ok();
    assert_eq!(["lower", "upper"].map(|side| ran.number(&format!("copula.bounds.a.{side}"))), [2.0, 3.5]);
    assert!(ran.numbers("copula.table.a").iter().all(|a| (2.0..=3.5).contains(a)));
}

#[test]
fn design_keeps_the_draws_that_lie_on_the_bound_of_a_log_scale() {
    // exp(ln(0.03)) is less than 0.03.
    let session = r#"format = 1
        [[cell]]
        id = "cloud"
        kind = "data"
        text = "run\n1"
        cross = { row = { from = 1, to = 300, n = 300 } }
        derive = { a = "0.03 * exp(max(randn(), 0))", b = "randn()" }
        [[cell]]
        id = "copula"
        kind = "copula"
        of = ["a", "b"]
        log = ["a"]
        bounds = { a = [0.03, inf] }
        [[cell]]
        id = "model"
        kind = "model"
        text = "param a in [0.03, 100] log\nparam b\ny ~ normal(log(a) * x, 1)"
        [[cell]]
        id = "design"
        kind = "design"
        of = ["a"]
        candidates = { x = [10] }
    "#;
    let ran = Sandbox::default().run(session).ok();
    assert!(!ran.warnings("design").contains("left out"), "{}", ran.stderr);
}
