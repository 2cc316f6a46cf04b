//! What cannot be simulated says why.

use super::{run, session};

#[test]
fn each_fault_names_its_cause() {
    let line = "param slope = 1\nconst c = 2\ny ~ normal(slope * x, 1)";
    let faults = [
        (line, "", "no rows"),
        (line, "grid = { z = 1 }", "`x`"),
        (line, "grid = { x = 1 }\nvalues = { slop = 1 }", "`slope`"),
        (line, "grid = { x = 1, c = 3 }", "declares `c`"),
        (line, "grid = { x = 1 }\nkeep = 'nothing'", "`nothing`"),
        (line, "grid = { x = 1 }\ndraw = { n = 2, x = 'uniform(0, 1)' }", "have one already"),
        (line, "draw = { n = 0, x = 'uniform(0, 1)' }", "`n`"),
        (line, "draw = { n = 2, x = 'unifrom(0, 1)' }", "`uniform`"),
        (line, "draw = { n = 2, x = 'normal(0, -1)' }", "must be positive"),
        (line, "grid = { x = { from = 0, to = 1, n = 100000 } }\ndraw = { n = 100000 }", "rows"),
        ("param slope\ny ~ normal(slope * x, 1)", "grid = { x = 1 }", "`slope` has no value"),
        ("y ~ normal(log(x), 1)", "grid = { x = [1, -2] }", "(x = -2), `log(x)` is undefined"),
        ("y ~ poisson(x)", "grid = { x = [1, -2] }", "must be zero or more"),
        ("x' = x^2\nx(0) = a\ny ~ normal(x, 1)", "grid = { a = [0.1, 3], t = 1 }", "with a = 3"),
        ("x' = 1\ny ~ normal(x, 1)", "grid = { t = -1 }", "before the start"),
    ];
    for (model, settings, wanted) in faults {
        let ran = run(&session(model, settings)).exits(1);
        assert!(ran.error("made").contains(wanted), "{model}\n{settings}\n{}", ran.error("made"));
    }
}
