use crate::rig::{assert_close, assert_solves, refusal, table, times};
use crate::{assert_follows, assert_refused, assert_same, rig};

const AT: [f64; 8] = [0.0, 0.4, 1.1, 1.9, 2.8, 4.5, 7.3, 11.0];

/// For `x' = -k x(t - tau)` the method of steps gives the sum of `(-k)^n (t - n tau)^n / n!` over `n tau <= t`,
/// after a jump from 0 to 1 at time 0.
fn after_a_jump(k: f64, tau: f64, t: f64) -> f64 {
    let term = |n: i32| (1..=n).map(|i| -k * (t - f64::from(n) * tau) / f64::from(i)).product::<f64>();
    (0..200).take_while(|&n| f64::from(n) * tau <= t).map(term).sum()
}

fn decay(tau: f64, rest: &str) -> String {
    format!("param k = 0.6\nparam tau = {tau}\nx' = -k * value(x, t - tau)\n{rest}\ny ~ normal(x, 1)")
}

#[test]
fn long_and_short_delays_follow_the_closed_form() {
    for tau in [20.0, 1.7, 0.33, 0.013, 1e-5] {
        assert_follows(&decay(tau, "param a = 2\nx(0) = a"), &AT, |t| 2.0 * after_a_jump(0.6, tau, t + tau));
    }
}

#[test]
fn a_delay_of_zero_is_an_ode_and_has_its_derivative() {
    let mut rig = rig(&decay(0.0, "x(0) = 1"), &AT);
    let results = rig.run(&[0.6, 0.0], true).unwrap();
    assert_close(&results[0], &AT.map(|t| (-0.6 * t).exp()), 1e-6, "values");
    assert_close(&results[2], &AT.map(|t| -0.36 * t * (-0.6 * t).exp()), 1e-4, "by the delay");
}

#[test]
fn a_dose_comes_back_as_a_jump_in_the_rate() {
    let text = decay(1.3, "param lag = 0.25\nparam dose = 3\nevery 4 from lag to 5: x = x + dose");
    assert_follows(&text, &AT, |t| 3.0 * (after_a_jump(0.6, 1.3, t - 0.25) + after_a_jump(0.6, 1.3, t - 4.25)));
    for dose in ["at 0: x = 1", "when t >= 0: x = 1", "when x < 1e-9 and t < 0.1: x = 1"] {
        assert_follows(&decay(1.3, dose), &AT, |t| after_a_jump(0.6, 1.3, t));
    }
}

#[test]
fn a_delay_goes_with_an_estimated_start() {
    let text = decay(1.3, "param t0 = 0.7\nx(t0) = 1");
    assert_follows(&text, &AT, |t| if t < 0.7 { 1.0 } else { after_a_jump(0.6, 1.3, t - 0.7 + 1.3) });
}

#[test]
fn delays_add_up_and_hold_whole_expressions() {
    let head = "param a = 0.5\nparam b = 0.8\nx(0) = 1\nz' = x\ny ~ normal(x, 1)\n";
    let nested = format!("{head}late = value(x * cos(z), t - a)\nx' = -value(late, -b + t)");
    assert_same(&nested, &format!("{head}x' = -value(x, t - (a + b)) * cos(value(z, t - (a + b)))"), &AT);
}

#[test]
fn a_stiff_state_follows_a_delayed_one() {
    let text = "param tau = 1.3\nparam k = 0.4\nx' = -k * x\nx(0) = 1\nz' = 1e5 * (value(x, t - tau) - z)\nz(0) = 1\n\
        y ~ normal(z, 1)";
    assert_follows(text, &AT, |t| if t < 1.3 { 1.0 } else { (-0.4 * (t - 1.3)).exp() / (1.0 - 0.4e-5) });
}

#[test]
fn switches_events_and_peaks_read_the_past() {
    let head = "param tau = 1.3\nparam k = 0.4\nx' = -k * x\nx(0) = 1\n";
    let late = 1.3 + 2f64.ln() / 0.4;
    assert_follows(&format!("{head}z' = value(x, t - tau) < 0.5\ny ~ normal(z, 1)"), &AT, |t| (t - late).max(0.0));
    let event = format!("{head}z' = 0\nwhen value(x, t - tau) < 0.5: z = t + value(x, t - tau / 2)\ny ~ normal(z, 1)");
    assert_follows(&event, &AT, |t| if t < late { 0.0 } else { late + (-0.4 * (late - 0.65)).exp() });
    let crest = format!("{head}z' = value(x, t - tau) - 0.5\ny ~ normal(peak_time(z, 0, 10) + 0 * t, 1)");
    assert_follows(&crest, &[1.0], |_| late);
}

#[test]
fn a_chaotic_model_with_two_delays_has_exact_gradients() {
    let text = "param b = 0.2\nparam tau = 17\nparam n = 9.65\nparam short = 0.7\nlate = value(x, t - tau)\n\
        x' = b * late / (1 + late^n) - 0.1 * value(x, t - short)\nx(0) = 1.2\ny ~ normal(x, 1)";
    rig(text, &[10.0, 30.0, 60.0, 150.0]).assert_gradients();
}

#[test]
fn delays_settle() {
    let head = "param p = 2\nparam tau = 0.9\nparam k = 0.6\ny ~ normal(x, 1)\n";
    let relay = "w' = 50 * (p - w)\nx' = 50 * (value(w, t - 40 * tau) - x)\nsteady";
    assert_follows(&format!("{head}{relay}"), &[1.0], |_| 2.0);
    let stopped = "const on = 0\nx' = on * p - k * value(x, t - tau)\nstart steady with on = 1";
    assert_follows(&format!("{head}{stopped}"), &AT, |t| 2.0 / 0.6 * after_a_jump(0.6, 0.9, t + 0.9));
}

#[test]
fn each_condition_has_its_own_delay() {
    let rows = table(&[("t", &[3.0, 3.0, 5.0]), ("wait", &[0.4, 1.3, 0.4])]);
    let wanted = [(0.4, 3.0), (1.3, 3.0), (0.4, 5.0)].map(|(tau, t)| after_a_jump(0.6, tau, t + tau));
    let text = "param k = 0.6\nx -> : k * value(x, t - wait)\nx(0) = 1\ny ~ normal(x, 1)";
    assert_solves(text, &rows, &times(&[]), &wanted);
}

#[test]
fn slips_are_named() {
    assert_refused(&[
        ("x' = value(x, t + 1)", "not negative"),
        ("x' = value(x, 3)", "must be constant"),
        ("x' = value(x, t - floor(t))", "must be constant"),
        ("x' = value(x, t - x)", "cannot depend on a state"),
        ("x' = peak(x, 0, 1)", "known only afterwards"),
        ("x' = 1\nz' = 1\nz(0) = value(x, t - 1)", "a delay belongs in a rate"),
        ("space x in [0, 1]\nu' = value(u, t - 1)", "cannot have delays"),
    ]);
    assert!(refusal(&decay(-1.0, ""), &times(&AT), &times(&[])).contains("the delay `tau` is -1"));
}

#[test]
fn a_stimulus_at_the_start_comes_after_its_delay() {
    let late = |t: f64| 3.0 * (1.0 - (-0.6 * (t - 1.7).max(0.0)).exp()) / 0.6;
    for (signal, start) in [("R * if(t >= 0, 3, 0)", ""), ("R * dose\ndose = 3", "with dose = 0")] {
        let common = format!("param k = 0.6\nparam tau = 1.7\nR' = 1 - R\nsignal = {signal}\nstart steady {start}");
        assert_follows(&format!("{common}\nx' = value(signal, t - tau) - k * x\ny ~ normal(x, 1)"), &AT, late);
        let read = format!("{common}\ny ~ normal(k * value(signal, t - tau), 1)");
        assert_follows(&read, &AT, |t| if t < 1.7 { 0.0 } else { 1.8 });
        let through_function = format!("{common}\npast(u) = value(u, t - tau)\ny ~ normal(k * past(signal), 1)");
        assert_follows(&through_function, &AT, |t| if t < 1.7 { 0.0 } else { 1.8 });
    }
}
