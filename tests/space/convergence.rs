//! The largest error against a closed form falls with the square of the spacing.

use crate::{largest, observing, places};

/// `error` is observed on the unit line, or as the model's comments say on a ring or a square.
#[track_caller]
fn assert_second_order(model: &str, error: &str, most: f64) {
    let (is_periodic, is_plane) = (model.contains("# periodic"), model.contains("# plane"));
    let error_with = |intervals: usize| {
        let (second, kind) = (if is_plane { ", y in [0, 1]" } else { "" }, if is_periodic { "periodic" } else { "" });
        let space = format!("space x in [0, 1]{second} nodes {} {kind}", intervals + usize::from(!is_periodic));
        largest(&observing(&format!("{space}\n{model}"), error, &places(&[0.1, 0.3], 48)).values())
    };
    let [coarse, fine] = if is_plane { [10, 40] } else { [80, 320] }.map(error_with);
    let order = (coarse / fine).log(4.0);
    assert!(order > 1.8 && fine < most, "order {order}, from {coarse} to {fine}, for\n{model}");
}

#[test]
fn heat_with_each_kind_of_end() {
    let rod = |exact: &str, ends: &str| {
        assert_second_order(&format!("exact = {exact}\nu' = 0.5 * lap(u)\nu(0) = exact\n{ends}"), "u - exact", 5e-5);
    };
    rod("cos(pi * x) * exp(-pi^2 * t / 2)", "");
    rod("cos(2 * pi * x) * exp(-2 * pi^2 * t)", "# periodic");
    rod("1 - x + sin(pi * x) * exp(-pi^2 * t / 2)", "left u = 1\nright u = 0");
    rod("exp(-x) * cos(t - x)", "left u = cos(t)\nright dx(u) = exp(-1) * (sin(t - 1) - cos(t - 1))");
    rod("cos(x - 0.3) * exp(-t / 2)", "left dx(u) = tan(0.3) * u\nright dx(u) = -tan(0.7) * u");
}

#[test]
fn gradients_and_integrals_are_read_to_second_order() {
    let model = "fade = exp(-pi^2 * t / 2)\nu' = 0.5 * lap(u)\nu(0) = sin(pi * x)\nleft u = 0\nright u = 0";
    assert_second_order(model, "dx(u) - pi * cos(pi * x) * fade", 1e-4);
    assert_second_order(model, "integral(u^2) - fade^2 / 2", 1e-5);
    assert_second_order(model, "mean(u, x < 0.377) - fade * (1 - cos(0.377 * pi)) / (0.377 * pi)", 1e-5);
}

#[test]
fn integrals_of_formulas_need_no_field() {
    assert_second_order("", "integral(exp(t * x)) - (exp(t) - 1) / t", 1e-6);
}

#[test]
fn a_front_of_growth() {
    // Ablowitz and Zeppetella (1979).
    let model = "exact = (1 + exp(10 * (x - 0.3) - 5 * t))^-2
        u' = 0.01 * lap(u) + 6 * u * (1 - u)\nu(0) = exact\nleft u = exact\nright u = exact";
    assert_second_order(model, "u - exact", 5e-5);
}

#[test]
fn diffusion_that_depends_on_the_field() {
    let ends =
        "u(0) = exact\nleft u = exact\nright u = exact\nexact = (1 + t)^(-1 / 3) * (1 - x^2 / (6 * (1 + t)^(2 / 3)))";
    assert_second_order(&format!("u' = dx(u * dx(u))\n{ends}"), "u - exact", 1e-6);
    assert_second_order(&format!("u' = lap(u^2) / 2\n{ends}"), "u - exact", 1e-6);
    assert_second_order(&format!("u' = u * lap(u) + dx(u)^2\n{ends}"), "u - exact", 1e-6);
}

#[test]
fn advection_without_diffusion() {
    for speed in [1, -1] {
        let model = format!("exact = 2 + sin(2 * pi * (x - {speed} * t))\nu' = -({speed}) * dx(u)\nu(0) = exact");
        assert_second_order(&format!("{model} # periodic"), "u - exact", 1e-4);
    }
    let inflow = "exact = exp(t - x)\nu' = -dx(u)\nu(0) = exact\nleft u = exact\nright dx(u) = 0";
    assert_second_order(inflow, "u - exact", 2e-5);
    let stretching = "exact = exp(-(1 + x) * exp(-t))\nu' = -(1 + x) * dx(u)\nu(0) = exact\nleft u = exact";
    assert_second_order(stretching, "u - exact", 1e-5);
}

#[test]
fn a_narrow_crest_that_is_carried_keeps_its_height() {
    let model = "space x in [0, 1] nodes 401\nexact = exp(-400 * (x - 0.2 - t)^2)\nu' = -dx(u)\nu(0) = exact";
    assert!(largest(&observing(model, "u - exact", &places(&[0.3], 101)).values()) < 2e-3);
}

#[test]
fn a_viscous_shock_in_either_form() {
    let ends = "exact = 1 - tanh(10 * (x - 0.3 - t))\nu(0) = exact\nleft u = exact\nright u = exact";
    assert_second_order(&format!("u' = dx(0.05 * dx(u) - u^2 / 2)\n{ends}"), "u - exact", 5e-4);
    assert_second_order(&format!("u' = 0.05 * lap(u) - u * dx(u)\n{ends}"), "u - exact", 5e-4);
}

#[test]
fn cells_gather_where_the_signal_is() {
    let model = "u' = dx(0.1 * dx(u) - 0.2 * u * dx(s))\nu(0) = 1\ns' = lap(s)\nleft s = 0\nright s = 1\nsteady";
    assert_second_order(model, "u - 2 * exp(2 * x) / (exp(2) - 1)", 5e-5);
}

#[test]
fn a_sphere_through_its_centre() {
    let ends = "exact = if(x == 0, pi, sin(pi * x) / x) * exp(-pi^2 * t / 2)\nu(0) = exact\nright u = 0";
    assert_second_order(&format!("u' = 0.5 * dx(x^2 * dx(u)) / x^2\n{ends}"), "u - exact", 1e-4);
    assert_second_order(&format!("u' = 0.5 * (lap(u) + 2 / x * dx(u))\n{ends}"), "u - exact", 1e-4);
}

#[test]
fn jumps_between_nodes() {
    // The error depends on where in its cell the edge falls, so each row has its own.
    let step = "edge = 0.4 + 0.2 * y\nu' = 0.005 * lap(u)\nu(0) = if(x < edge, 1, 0)";
    assert_second_order(step, "u - (1 - erf((x - edge) / sqrt(0.02 * t))) / 2", 1e-3);
    let layers = "u' = dx(if(x < 0.4567, 1, 0.1) * dx(u)) + 1\nleft u = 0\nsteady";
    assert_second_order(
        layers,
        "if(x < 0.44 or x > 0.47, u - x + x^2 / 2 - 4.5 * max(0, 0.5433^2 - (1 - x)^2), 0)",
        1e-4,
    );
}

#[test]
fn fields_that_read_integrals() {
    let logistic = "u' = 0.5 * lap(u) + u * (1 - integral(u))\nu(0) = 0.5 + 0.2 * cos(pi * x)";
    assert_second_order(logistic, "u - (1 + 0.4 * cos(pi * x) * exp(-pi^2 * t / 2)) / (1 + exp(-t))", 1e-5);
    let births = "u' = -dx(u)\nu(0) = exp(-x)\nleft u = integral(u) / (1 - exp(-1))\nright dx(u) = 0";
    assert_second_order(births, "u - exp(t - x)", 2e-5);
}

#[test]
fn waves_and_fourth_derivatives() {
    let string = "u' = v\nv' = lap(u)\nu(0) = sin(pi * x)\nleft u = 0\nright u = 0";
    assert_second_order(string, "u - sin(pi * x) * cos(pi * t)", 2e-5);
    assert_second_order(
        "u' = -0.01 * lap(lap(u))\nu(0) = cos(pi * x)",
        "u - cos(pi * x) * exp(-0.01 * pi^4 * t)",
        2e-5,
    );
}

#[test]
fn events_act_on_whole_fields() {
    let model = "u' = 0.5 * lap(u)\nat 0.05: u = u + cos(pi * x)\nat 0 over 0.2: u = u + 1";
    assert_second_order(model, "u - min(1, 5 * t) - cos(pi * x) * exp(-pi^2 * (t - 0.05) / 2)", 2e-5);
}

#[test]
fn in_a_plane() {
    let plate = "exact = cos(pi * x) * sin(y + 1) * exp(-0.1 * (pi^2 + 1) * t) # plane
        u' = 0.1 * lap(u) - u^2 + exact^2\nu(0) = exact\nbottom u = exact\ntop dy(u) = u / tan(2)";
    assert_second_order(plate, "u - exact", 1e-3);
    let skewed = "exact = sin(2 * pi * (x + y - t)) * exp(-0.12 * pi^2 * t) # plane # periodic
        u' = 0.01 * (lap(u) + dx(dy(u))) - dx(u)\nu(0) = exact";
    assert_second_order(skewed, "u - exact", 2e-2);
}

#[test]
fn a_plane_that_is_level_one_way_is_a_line() {
    let model = "param D = 0.02\nu' = D * lap(u) - 0.3 * dx(u) + v * (1 - u)\nv' = u - v\nu(0) = if(x < 0.3, 1, 0)";
    let [line, plane] = ["nodes 41", ", y in [0, 1] nodes 41, 25"].map(|rest| {
        observing(&format!("space x in [0, 1] {rest}\n{model}"), "u", &places(&[0.01, 0.5, 30.0], 9))
            .run(&[0.02], true)
            .unwrap()
    });
    for (lane, most) in [(0, 1e-6), (1, 1e-3)] {
        let differences: Vec<f64> = line[lane].iter().zip(&plane[lane]).map(|(a, b)| a - b).collect();
        assert!(largest(&differences) < most * largest(&line[lane]), "{differences:?}");
    }
}

#[test]
fn a_disc_counts_by_its_true_shape() {
    let model = "u' = 0 # plane\nu(0) = (x - 0.47)^2 + (y - 0.52)^2\ndisc = (x - 0.47)^2 + (y - 0.52)^2 <= 0.3^2";
    assert_second_order(model, "mean(u, disc) - 0.045", 3e-4);
    let area =
        observing(&format!("space x in [0, 1], y in [0, 1] nodes 9\n{model}"), "integral(1, disc)", &places(&[1.0], 2))
            .values();
    assert!((area[0] - 0.09 * std::f64::consts::PI).abs() < 1e-6, "{area:?}");
}
