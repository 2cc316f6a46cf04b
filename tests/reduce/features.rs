//! Hinges, steps, peaks and lags are identifiable wherever on the number line the data lie.

use crate::support::run;
use crate::{cell, texts};

/// The rank of a model of `x` or `t`, at 31 values from `from` on.
fn identify(model: &str, name: &str, from: f64, step: f64) -> crate::Ran {
    let rows: String = (0..31).map(|i| format!("\\n{}", from + step * f64::from(i))).collect();
    with_records(&format!("{name}{rows}"), model)
}

fn with_records(records: &str, model: &str) -> crate::Ran {
    let data = cell("records", "data", &format!("text = \"{records}\""));
    run(&[data, cell("model", "model", &format!("text = '''{model}'''")), cell("identify", "identify", "")].concat())
        .ok()
}

fn declared(names: &str) -> String {
    names.split(' ').map(|name| format!("param {name}\n")).collect()
}

#[test]
fn features_are_looked_for_among_the_data() {
    for (names, mean) in [
        ("a b c at_", "a + b * x + c * max(0, x - at_)"),
        ("a b at_", "if(x < at_, a, a + b * (x - at_)^2)"),
        ("a b at_ w", "a + b * exp(-((x - at_) / w)^2)"),
        ("a b at_ w", "a + b / (1 + exp((at_ - x) / w))"),
        ("a k at_", "a * (1 - exp(-k * max(0, x - 10^at_)))"),
    ] {
        for (from, step) in [(1990.0, 1.0), (1.7e9, 86_400.0)] {
            let ran = identify(&format!("{}y ~ normal({mean}, 1)", declared(names)), "x", from, step);
            assert_eq!(ran.at("identify.rank"), names.split(' ').count(), "{mean} from {from}");
        }
    }
}

#[test]
fn a_start_value_outside_the_data_hides_nothing() {
    let ran =
        identify("param a = 1\nparam c = 1\nparam knot = 1\ny ~ normal(a + c * max(x, knot), 1)", "x", 1990.0, 1.0);
    assert_eq!(ran.at("identify.rank"), 3);
}

#[test]
fn a_redundancy_beside_a_hinge_is_still_found() {
    let ran = identify(&(declared("a c knot lag") + "y ~ normal(a + c * max(0, x - knot - lag), 1)"), "x", 1990.0, 1.0);
    assert_eq!(texts(&ran, "identify.combinations"), ["a", "c", "knot + lag"]);
}

#[test]
fn an_event_is_tried_after_the_start() {
    let equations =
        "gut' = -ka * gut\nx' = ka * gut - k * x\nx(1990) = 1\nat moment: gut = gut + dose\ny ~ normal(x, 1)";
    assert_eq!(identify(&(declared("ka k dose moment") + equations), "t", 1990.0, 1.0).at("identify.rank"), 4);
}

/// Ideal data show where each of these jumps or turns, so none of the parameters is unidentifiable.
#[test]
fn a_switch_that_derivatives_cannot_see_is_left_undecided() {
    for equations in [
        "y ~ normal(if(t < edge, a, b), 1)",
        "y ~ normal(a + b * floor(t / edge), 1)",
        "x' = -a * x - if(x > edge, b * x, 0)\nx(0) = 1e-6\ny ~ normal(x, 1)",
    ] {
        let ran = identify(&format!("param a = 1\nparam b = 2\nparam edge = 5\n{equations}"), "t", 0.0, 1.0);
        assert_eq!(ran.at("identify.parameters.a"), "locally", "{equations}");
        assert_eq!(ran.at("identify.parameters.edge"), "undecided", "{equations}");
        assert!(ran.at("identify.rank").is_null() && ran.warnings("identify").contains("`edge`"), "{equations}");
    }
}

/// After each of these jumps, its time and its size trade off. Yet the jump shows when it was.
#[test]
fn the_time_of_a_jump_is_never_called_unidentifiable() {
    for equations in [
        "y ~ normal(if(t > edge, a * exp(-k * (t - edge)), 0), 1)",
        "x' = -k * x\nat edge: x = x + a\ny ~ normal(x, 1)",
        "x' = -k * x\nat 2: x = x + a\ny ~ normal(value(x, t - edge), 1)",
    ] {
        let ran = identify(&format!("param a = 1\nparam k = 0.2\nparam edge = 5\n{equations}"), "t", 0.0, 1.0);
        assert_eq!(ran.at("identify.parameters.k"), "locally", "{equations}");
        assert_eq!(ran.at("identify.parameters.edge"), "undecided", "{equations}");
    }
}

#[test]
fn a_switch_that_no_flat_direction_moves_hides_nothing() {
    for equations in
        ["x(0) = F\ny ~ normal(if(x / V > 0, exp(-x / V), 0), 1)", "at 1 over F / V: x = x + F\ny ~ normal(x / V, 1)"]
    {
        let model = format!("param F = 1\nparam k = 0.2\nparam V = 5\nx' = -k * x\n{equations}");
        assert_eq!(identify(&model, "t", 0.0, 1.0).at("identify.parameters.V"), "no", "{equations}");
    }
}

/// Two weights tell absorption from elimination, but only if both subjects are dosed.
#[test]
fn a_placebo_tells_nothing() {
    let rates = "G' = -ka * G\nA' = ka * G - k * WT * A\ny ~ normal(A / V, 1)";
    for doses in ["doses records into G per ID", "at records.TIME per ID: G = G + records.AMT"] {
        for (amount, verdict) in [(0, "locally"), (50, "globally")] {
            let records = format!("ID,TIME,AMT,WT,y\\n1,0,100,1,\\n1,2,0,1,1\\n2,0,{amount},2,\\n2,2,0,2,1");
            let ran =
                with_records(&records, &format!("{}{rates}\n{doses}", declared("ka k V").replace('\n', " = 1 log\n")));
            assert_eq!(ran.at("identify.parameters.ka"), verdict, "{doses}");
        }
    }
}

#[test]
fn an_input_of_two_steps_stands_for_any() {
    let model = "input u(t) = records.u step\nx' = a * u(t) / (b + u(t)) + c - k * x^1.5\ny ~ normal(x, 1)";
    let ran = with_records("t,u\\n0,1\\n5,0", &format!("{}{model}", declared("a b c k").replace('\n', " = 1 log\n")));
    assert_eq!(ran.at("identify.rank"), 4);
}
