//! An approximate reduction is made only on request, and what depends on it is marked.

use crate::support::{assert_near, run};
use crate::{cell, simulated};

/// `a` and `b` are all but collinear, and the second observable shares nothing with the first.
const LINES: &str = "param a = 1\nparam b = 2\nparam c = 5\ny ~ normal(a * x + b * x * (1 + x / 1000), 0.1)\n\
    z ~ normal(c, 0.1)";

#[test]
fn what_a_held_direction_moves_is_marked_and_nothing_else() {
    let cells = [
        cell("fit", "fit", ""),
        cell("reduced", "reparameterise", "keep = 2\nbasis = 'eigen'\nscale = 'linear'"),
        cell("profile", "profile", "of = ['a', 'c']"),
        cell("predict", "predict", "of = 'y'\ngrid = { x = [4, 400] }"),
        cell("surface", "surface", "of = ['a', 'c']"),
        cell("sample", "sample", "n = 20"),
    ];
    let ran = run(&(simulated(LINES, "x = [1, 2, 3, 4, 5]") + &cells.concat())).ok();
    assert!(
        ran.at("profile.profiles.a.verdict") == "conditional" && ran.at("profile.profiles.c.verdict") == "identifiable"
    );
    assert_eq!(*ran.at("predict.table.conditional"), serde_json::json!([false, true]));
    for id in ["profile", "surface", "sample"] {
        assert!(
            ran.warnings(id).contains("the reduction holds moves `a`") && !ran.warnings(id).contains("`c`"),
            "{id}"
        );
    }
}

#[test]
fn a_direction_that_is_flat_only_at_the_estimate_stays() {
    // A sum of two exponentials is log-convex and these data are log-concave, so the rates meet.
    let data = cell("data", "data", "text = \"t,y\\n0,1.9\\n1,1.4\\n2,0.8\\n3,0.4\\n4,0.15\"");
    let text = "param k1 = 0.5 log\nparam k2 = 0.5 log\ny ~ normal(exp(-k1 * t) + exp(-k2 * t), 0.2)";
    let cells = [
        cell("model", "model", &format!("text = '''{text}'''")),
        cell("fit", "fit", "starts = 1"),
        cell("full", "profile", "of = 'k1'"),
        cell("reduced", "reparameterise", ""),
        cell("after", "profile", "of = 'k1'"),
    ];
    let ran = run(&(data + &cells.concat())).ok();
    assert!(ran.at("reduced.rank") == 1 && ran.at("reduced.exact") == true);
    let upper = |id: &str| ran.number(&format!("{id}.profiles.k1.intervals.0.upper"));
    assert_near(upper("after"), upper("full"), 1e-3);
}

#[test]
fn an_exact_reduction_marks_what_other_experiments_would_show() {
    let model =
        "param V = 10 log\nparam K = 2 log\nparam KI = 1 log\ny ~ normal(V * s / (K * (1 + inh / KI) + s), 0.1)";
    let cells = [
        cell("fit", "fit", ""),
        cell("reduced", "reparameterise", ""),
        cell("other", "predict", "grid = { s = [3], inh = [0, 2, 10] }"),
        cell("same", "predict", "grid = { s = [3, 300] }"),
        cell("refits", "sample", "n = 20"),
        cell("drawn", "predict", "sample = 'refits'\ngrid = { s = [3], inh = [0, 2, 10] }"),
    ];
    let ran = run(&(simulated(model, "s = [1, 2, 5, 10, 30], inh = [2]") + &cells.concat())).ok();
    for id in ["other", "drawn"] {
        assert_eq!(*ran.at(&format!("{id}.table.conditional")), serde_json::json!([true, false, true]));
    }
    assert!(ran.warnings("other").contains("2 rows") && ran.warnings("same").is_empty());
}
