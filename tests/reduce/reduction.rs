//! Eigenvalues against closed forms, and the reduced model as text and as a fit.

use crate::support::{Ran, assert_near, run};
use crate::{TIMES, cell, positive, simulated, texts};

const DECAY: &str = "param k1 = 0.1 in [0, 1]  # by one route\nparam k2 = 0.1 in [0, 2]\nparam p = 1\n\
    # The balance.\nx' = p - k1 * x - k2 * x\nx(0) = 100\nshare = k1 / (k1 + k2)\namount ~ normal(x, 3)  # known noise";

/// Fits simulated data, reduces the fit with these settings, and runs any cells that follow.
fn reduce(model: &str, grid: &str, settings: &str, more: &[String]) -> Ran {
    run(&(simulated(model, grid)
        + &cell("fit", "fit", "")
        + &cell("reduced", "reparameterise", settings)
        + &more.concat()))
}

#[test]
fn eigenvalues_are_those_of_the_observed_information() {
    // The residuals of a curved model add to the information that is expected.
    let ran = reduce("param a = 2\nparam k = 0.2\ny ~ normal(a * exp(-k * t), 0.5)", TIMES, "", &[]).ok();
    let [a, k] = ["a", "k"].map(|name| ran.number(&format!("fit.parameters.{name}.value")));
    let (mut aa, mut ak, mut kk) = (0.0, 0.0, 0.0);
    for (t, residual) in ran.numbers("fit.table.t").into_iter().zip(ran.numbers("fit.table.residual")) {
        let decay = (-k * t).exp();
        aa += decay * decay / 0.25;
        ak += t * decay * (residual - a * decay) / 0.25;
        kk += a * t * t * decay * (a * decay - residual) / 0.25;
    }
    let spread = ((aa - kk) / 2.0).hypot(ak);
    assert_near(ran.number("reduced.eigenvalues.0"), (aa + kk) / 2.0 + spread, 1e-6);
    assert_near(ran.number("reduced.eigenvalues.1"), (aa + kk) / 2.0 - spread, 1e-6);
    let vector = ran.numbers("reduced.eigenvectors.0");
    assert_near(vector[0] / vector[1], ak / ((kk - aa) / 2.0 + spread), 1e-6);
    assert_eq!(texts(&ran, "reduced.combinations"), ["a", "k"]);
}

#[test]
fn the_reduced_text_keeps_comments_and_can_be_built_on() {
    let more = [
        cell("sum", "profile", "fit = 'fit'\nof = 'k1 + k2'"),
        cell("new", "profile", "fit = 'reduced'"),
        cell("edited", "model", "use = 'reduced'\ntext = 'half_life = log(2) / theta1'"),
        cell("again", "fit", ""),
    ];
    let ran = reduce(DECAY, TIMES, "", &more).ok();
    let (first, rest) = ran.at("reduced.model").as_str().unwrap().split_once('\n').unwrap();
    assert!(first.starts_with("param theta1 = 0.") && first.ends_with(" in [0, 3]  # k1 + k2"), "{first}");
    assert_eq!(
        rest,
        "param p = 1\n# The balance.\nx' = p - theta1 * x\nx(0) = 100\namount ~ normal(x, 3)  # known noise\n"
    );
    assert!(ran.warnings("reduced").contains("leaves out `share`"));
    for end in ["lower", "upper"] {
        let [new, old] =
            ["new.profiles.theta1", "sum.profiles.k1 + k2"].map(|at| ran.number(&format!("{at}.intervals.0.{end}")));
        assert_near(new, old, 1e-3);
    }
    assert_near(ran.number("again.loglik"), ran.number("fit.loglik"), 1e-7);
}

#[test]
fn eigenparameters_are_uncorrelated_and_exact_only_on_the_right_scale() {
    let model = positive("a=2 b=3 k=0.2 sigma=0.05") + "y ~ normal(a * b * exp(-k * t), sigma)";
    let more = [
        cell("again", "reparameterise", ""),
        cell("sums", "reparameterise", "fit = 'fit'\nbasis = 'eigen'\nscale = 'linear'"),
    ];
    let ran = reduce(&model, TIMES, "basis = 'eigen'", &more).ok();
    assert_eq!(texts(&ran, "reduced.names"), ["a", "b", "k"]);
    assert_eq!(ran.numbers("reduced.eigenvalues")[2], 0.0);
    assert_near(ran.number("again.eigenvectors.0.0"), 1.0, 1e-6);
    assert_near(ran.number("again.eigenvalues.1"), ran.number("reduced.eigenvalues.1"), 1e-4);
    assert!(ran.at("reduced.derived.a.stderr").is_null() && ran.at("reduced.estimates.stderr.3").is_null());
    assert_near(ran.number("reduced.derived.k.stderr"), ran.number("fit.parameters.k.stderr"), 0.02);
    assert!(ran.at("reduced.exact") == true && ran.at("sums.exact") == false);
    assert!(ran.number("reduced.loglik_lost").abs() < 1e-6 && ran.number("sums.loglik_lost").abs() < 1e-6);
}

#[test]
fn a_weak_direction_goes_only_on_request_and_is_called_approximate() {
    // Far below saturation the rate shows little but its first slope.
    let model = "param Vm = 100 in [50, 200]\nparam K = 500 in [250, 1000]\nv ~ normal(Vm * s / (K + s), 0.01)";
    let ran =
        reduce(model, "s = [1, 2, 3, 4, 5, 6]", "keep = 1", &[cell("whole", "reparameterise", "fit = 'fit'")]).ok();
    assert!(["Vm / K", "K / Vm"].contains(&texts(&ran, "reduced.combinations")[0].as_str()));
    assert!(ran.at("reduced.exact") == false && ran.at("reduced.k") == 1 && ran.at("whole.k") == 2);
    assert!(ran.warnings("reduced").contains("leave out their uncertainty"));
}

#[test]
fn the_rows_may_tell_less_than_ideal_data() {
    let model = positive("a=2 k=0.2") + "y ~ normal(a * exp(-k * t), 0.05)";
    let ran = reduce(&model, "t = [3, 3, 3, 3]", "", &[cell("identify", "identify", "")]).ok();
    assert!(ran.at("identify.rank") == 2 && ran.at("reduced.rank") == 1 && ran.at("reduced.k") == 1);
    assert!(ran.number("reduced.loglik_lost").abs() < 1e-6);
}

#[test]
fn a_sum_of_functions_keeps_its_whole_interval() {
    for term in ["exp(a)", "10^a", "sqrt(a)", "exp(-a)", "exp(a / 2)", "a * a"] {
        let terms = format!("u = {term}\nv = {}", term.replace('a', "b"));
        let model = format!("text = '''param a = 0.5\nparam b = 0.6\n{terms}\ny ~ normal(u + v, 2)'''");
        let cells = [
            cell("data", "data", "text = \"y\\n5\""),
            cell("model", "model", &model),
            cell("fit", "fit", "starts = 1"),
            cell("reduced", "reparameterise", ""),
            cell("profile", "profile", "fit = 'reduced'"),
        ];
        let ran = run(&cells.concat()).ok();
        assert_near(ran.number("profile.profiles.theta1.intervals.0.lower"), 5.0 - 2.0 * 1.959964, 1e-2);
    }
}

#[test]
fn a_held_value_does_not_limit_the_new_parameter() {
    let ran = reduce("param a = 1\nparam b = 2\ny ~ normal(sqrt(a^2 + b^2) * t, 0.05)", TIMES, "", &[]).ok();
    assert!(ran.at("reduced.model").as_str().unwrap().ends_with("\ny ~ normal(sqrt(theta1) * t, 0.05)\n"));
}

#[test]
fn levels_stay_and_their_combinations_are_derived() {
    let model =
        "param Vm = 5 log per g\nparam gain = 2 log\nparam K = 2 log\nv ~ normal(gain * Vm * s / (K + s), 0.05)";
    let more = [cell("eigen", "reparameterise", "fit = 'fit'\nbasis = 'eigen'")];
    let ran = reduce(model, "s = [0.5, 1, 2, 4, 8, 16], g = [1, 2]", "", &more).exits(1);
    assert_eq!(texts(&ran, "reduced.held"), ["gain"]);
    let product = ran.number("fit.parameters.gain.value") * ran.number("fit.parameters.Vm[2].value");
    assert_near(ran.number("reduced.derived.theta2.value"), product, 1e-6);
    assert!(ran.error("eigen").contains("cannot replace `Vm[1]`"));
}

#[test]
fn fixed_values_and_groups_carry_over() {
    let cells = [
        cell("fit", "fit", "by = 'g'\nfix = { p = 0.8 }"),
        cell("reduced", "reparameterise", ""),
        cell("profile", "profile", ""),
    ];
    let ran = run(&(simulated(DECAY, &format!("g = [1, 2, 3], {TIMES}")) + &cells.concat())).ok();
    assert!(ran.at("reduced.model").as_str().unwrap().contains("const p = 0.8"));
    let [first, second, sums] = ["fit.table.k1", "fit.table.k2", "reduced.table.theta1"].map(|at| ran.numbers(at));
    (0..3).for_each(|group| assert_near(sums[group], first[group] + second[group], 1e-5));
    assert_eq!(texts(&ran, "profile.table.theta1_verdict"), ["identifiable"; 3]);
}

#[test]
fn errors_that_a_reduction_only_seems_to_narrow_are_withheld_in_every_group() {
    let model = positive("a=2 b=3 k=0.2 sigma=0.05") + "y ~ normal(a * b * exp(-k * t), sigma)";
    let cells = [cell("fit", "fit", "by = 'g'"), cell("reduced", "reparameterise", "basis = 'eigen'")];
    let ran = run(&(simulated(&model, &format!("g = [1, 2, 3], {TIMES}")) + &cells.concat())).ok();
    let errors = |id: &str, name: &str| -> Vec<Option<f64>> {
        let names = texts(&ran, &format!("{id}.estimates.name"));
        let rows = (0..names.len()).filter(|&row| names[row] == name);
        rows.map(|row| ran.at(&format!("{id}.estimates.stderr.{row}")).as_f64()).collect()
    };
    assert_eq!([errors("reduced", "a"), errors("reduced", "b")], [[None; 3]; 2]);
    assert_eq!(errors("reduced", "k").len(), 3);
    for (after, before) in errors("reduced", "k").into_iter().zip(errors("fit", "k")) {
        assert_near(after.unwrap(), before.unwrap(), 0.02);
    }
}

#[test]
fn bad_settings_are_refused_by_name() {
    let model = "param a = -2\nparam b = 1\nparam k = 0.2\ny ~ normal((a + 0.1 * b) * exp(-k * t), 0.05)";
    let cases = [
        ("keep = 0", "between 1 and the 3 parameters"),
        ("keep = 3", "depend on only 2 combinations"),
        ("drop = 0.1", "the basis is \"simple\""),
        ("basis = 'eigen'\ndrop = 1.5", "below 1"),
        ("basis = 'eigen'\ndrop = 0.99999", "no longer independent"),
        ("scale = 'log'", "has no logarithm"),
    ];
    let id = |index: usize| format!("bad{index}");
    let cells = cases
        .iter()
        .enumerate()
        .map(|(index, case)| cell(&id(index), "reparameterise", &format!("fit = 'fit'\n{}", case.0)));
    let ran = reduce(model, TIMES, "", &cells.collect::<Vec<_>>()).exits(1);
    for (index, (_, message)) in cases.iter().enumerate() {
        assert!(ran.error(&id(index)).contains(message), "{}", ran.error(&id(index)));
    }
}

#[test]
fn what_has_vanished_at_the_estimate_stays_in_the_text() {
    let plateau = "late = (exp(a) + exp(b)) * (1 - exp(-log(2) * 99 * k))\nwhole = exp(a) + exp(b)";
    let model = format!("param a = 1\nparam b = 2\nparam k = 1 log\n{plateau}\ny ~ normal(whole + k * t, 0.05)");
    let ran = reduce(&model, TIMES, "", &[]).ok();
    assert!(ran.at("reduced.model").as_str().unwrap().contains("exp(-log(2) * 99 * k)"), "{}", ran.at("reduced.model"));
}
