//! Models whose structural identifiability can be worked out by hand.

use crate::support::{Ran, run};
use crate::{TIMES, assert_equivalent, cell, positive, simulated, texts};

/// `verdicts` has a letter for each parameter: globally, locally or no. Both cells must find the combinations, and
/// the reduced model must fit as well as the full one.
#[track_caller]
fn check(starts: &str, equations: &str, grid: &str, verdicts: &str, combinations: &[&str]) -> Ran {
    let cells =
        [cell("identify", "identify", ""), cell("fit", "fit", "starts = 1"), cell("reduced", "reparameterise", "")];
    let ran = run(&(simulated(&(positive(starts) + equations), grid) + &cells.concat())).ok();
    let found = ran.at("identify.parameters").as_object().unwrap().values().map(|word| &word.as_str().unwrap()[..1]);
    assert_eq!(found.collect::<String>(), verdicts);
    for id in ["identify", "reduced"] {
        assert_eq!(ran.at(&format!("{id}.rank")), combinations.len(), "{id}");
        assert_equivalent(&texts(&ran, &format!("{id}.combinations")), combinations, starts);
    }
    assert!(ran.at("reduced.exact") == true && ran.number("reduced.loglik_lost").abs() < 1e-3);
    assert_eq!(ran.at("reduced.k"), combinations.len());
    ran
}

const ORAL: &str = "gut' = -ka * gut\nbody' = ka * gut - CL / V * body\nc ~ normal(body / V, 0.05)\n";

#[test]
fn an_oral_dose_hides_the_share_that_arrives() {
    let combinations = ["ka", "CL / F", "V / F"];
    let ran = check("ka=1.5 CL=2 V=20 F=0.7", &format!("{ORAL}gut(0) = 100 * F"), TIMES, "lnnn", &combinations);
    assert_eq!(ran.at("identify.method"), "exact");
    assert_eq!(ran.at("identify.equation"), "c'' + (ka + CL / V) * c' + ka * CL / V * c = 0");
}

#[test]
fn absorption_and_elimination_can_swap_under_any_doses() {
    let equations = format!("{ORAL}at doses.TIME + lag: gut = gut + doses.AMT");
    let ran = check("ka=1.5 CL=2 V=20 lag=0.2", &equations, TIMES, "lgll", &["ka", "CL", "V", "lag"]);
    assert_eq!(ran.at("identify.table.meaning.0"), "2 values give the same outputs");
}

#[test]
fn doses_of_different_sizes_share_a_route() {
    let equations = "b' = -k * b\nwhen t >= 0: b = b + 100\nwhen t >= 12: b = b + 50\nc ~ normal(b / V, 0.05)";
    check("k=0.1 V=10", equations, TIMES, "gg", &["k", "V"]);
}

#[test]
fn infusions_determine_two_compartments() {
    let equations = "a' = -CL * a / V - Q * (a / V - b / W)\nb' = Q * (a / V - b / W)\n\
        at doses.TIME over doses.HOURS: a = a + doses.AMT\nc ~ lognormal(a / V, 0.02)";
    check("CL=2 V=10 Q=4 W=30", equations, TIMES, "gggg", &["CL", "V", "Q", "W"]);
}

#[test]
fn a_known_formula_serves_as_an_input_and_logarithms_change_nothing() {
    let equations = "a' = exp(uptake) * t * exp(-t) - k * a\nc ~ normal(a, 0.01)";
    let ran = check("uptake=0.5 k=0.3", equations, TIMES, "gg", &["uptake", "k"]);
    assert_eq!(ran.at("identify.method"), "numerical");
}

#[test]
fn two_compartments_cannot_both_leak() {
    let equations = "input u(t) = curve.u\na' = u(t) - (k01 + k21) * a + k12 * b\nb' = k21 * a - (k02 + k12) * b\n\
        c ~ normal(a / V, 0.01)";
    check(
        "k01=0.3 k02=0.1 k12=0.4 k21=0.6 V=2",
        equations,
        TIMES,
        "nnnng",
        &["k01 + k21", "k02 + k12", "k12 * k21", "V"],
    );
}

#[test]
fn peripheral_compartments_can_swap() {
    let equations = "a' = -(k10 + k12 + k13) * a + k21 * b + k31 * d\nb' = k12 * a - k21 * b\nd' = k13 * a - k31 * d\n\
        a(0) = 10\nc ~ lognormal(a, 0.002)";
    check("k10=0.3 k12=1 k21=2 k13=0.4 k31=0.1", equations, TIMES, "gllll", &["k10", "k12", "k21", "k13", "k31"]);
}

#[test]
fn reported_cases_leave_the_size_of_an_epidemic_open() {
    let equations = "S' = -beta * S * I / N\nE' = beta * S * I / N - eta * E\nI' = eta * E - gamma * I\nC' = eta * E\n\
        S(0) = N - E0\nE(0) = E0\ncases ~ normal(rho * (C - value(C, t - 1)), 0.1)";
    let combinations = ["beta", "eta", "gamma", "rho * N", "rho * E0"];
    check("beta=1.2 N=1000 eta=0.5 gamma=0.3 rho=0.4 E0=5", equations, TIMES, "lnllnn", &combinations);
}

#[test]
fn a_second_observable_fixes_the_scale_of_the_predators() {
    let (starts, all) = ("a=1 b=0.1 c=0.8 d=0.05 y0=5", ["a", "b", "c", "d", "y0"]);
    let prey = "x' = a * x - b * x * y\ny' = d * x * y - c * y\nx(0) = 10\ny(0) = y0\nprey ~ normal(x, 0.2)";
    check(starts, prey, TIMES, "lnlln", &["a", "b * y0", "c", "d"]);
    check(starts, &format!("{prey}\npredators ~ normal(y, 0.2)"), TIMES, "lllll", &all);
}

#[test]
fn an_inhibitor_needs_two_concentrations() {
    let rate = "v ~ normal(Vm * s / (K * (1 + i / Ki) + s), 0.05)";
    check("Vm=10 K=2 Ki=3", rate, "s = [0.5, 1, 2, 4, 8, 16], i = [2]", "lnn", &["Vm", "K * (1 + 2 / Ki)"]);
    check("Vm=10 K=2 Ki=3", rate, "s = [0.5, 1, 2, 4, 8, 16], i = [0, 2]", "lll", &["Vm", "K", "Ki"]);
}

#[test]
fn equilibrium_shows_only_the_ratio_of_two_rates() {
    let equations = "b' = on * L * (R - b) - off * b\nsteady\ny ~ normal(b, 0.05)";
    check("on=1 off=2 R=5", equations, "L = [0.5, 1, 2, 4, 8, 20]", "nnl", &["off / on", "R"]);
}

#[test]
fn a_hill_exponent_enters_the_combination_of_a_hidden_scale() {
    let equations = "x' = a / (A + z^n) - b * x\nz' = c * x - d * z\nx(0) = 0.3\nw ~ normal(x, 0.002)";
    check("a=3 A=1 b=0.2 c=0.5 d=0.15 n=2.5", equations, TIMES, "nnlnll", &["a / A", "c^n / A", "b", "d", "n"]);
}

#[test]
fn a_front_seen_through_a_gain_loses_its_height() {
    let equations = "space x in [0, 10] nodes 21\nu' = D * lap(u) + r * u * (1 - u / K)\nu(0) = u0 * exp(-x^2)\n\
        y ~ normal(gain * u, 0.02)";
    let grid = "t = [1, 3, 6], x = [0, 1, 2, 4, 6]";
    check("D=1 r=0.5 K=2 u0=0.5 gain=3", equations, grid, "llnnn", &["D", "r", "gain * K", "gain * u0"]);
}

#[test]
fn what_cannot_be_analysed_is_refused_by_name() {
    let error = |model: &str| {
        let cells = [cell("model", "model", &format!("text = '''{model}'''")), cell("identify", "identify", "")];
        run(&cells.concat()).exits(1).error("identify").to_owned()
    };
    assert!(error("param k = 1\nx' = -k * x").contains("observes nothing"));
    assert!(error("param k = 1\ny ~ normal(k * dose, 1)").contains("needs data"));
    assert!(error("param s = 1 log\ny ~ normal(t, s)").contains("no parameters but those of the noise"));
}
