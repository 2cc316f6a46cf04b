//! Sensitivities equal finite differences.

use crate::{observing, places};

#[track_caller]
fn assert_gradients(model: &str, expression: &str) {
    let space = if model.contains("space") { "" } else { "space x in [0, 1] nodes 21" };
    let model = format!("param a = 0.31\nparam b = 0.83\nparam c = 0.127\n{space}\n{model}");
    observing(&model, expression, &places(&[0.2, 0.6], 7)).assert_gradients();
}

#[test]
fn of_reactions_and_nonlinear_diffusion() {
    assert_gradients(
        "u' = dx(c * (1 + u^2) * dx(u)) + a * u * (1 - v)\nv' = u - b * v\nu(0) = exp(-b * x^2)",
        "u * v + dx(u)",
    );
}

#[test]
fn of_drifts() {
    let signal = "s' = lap(s) - b * u * s\nleft s = 1\ns(0) = 1\nu(0) = 0.3 + 0.2 * x";
    assert_gradients(&format!("u' = dx(0.1 * c * dx(u) - a * u * (1 - u) * dx(s))\n{signal}"), "u");
    assert_gradients("u' = c * dx(x * dx(u)) / x - a * u * dx(u)\nu(0) = exp(-b * x^2)", "u");
    assert_gradients(
        "space x in [0, 1] nodes 24 periodic\nu' = -a * dx(u) - c * u^2\nu(0) = 1 + b * sin(2 * pi * x)",
        "u",
    );
}

#[test]
fn of_boundary_values() {
    assert_gradients("u' = c * lap(u)\nleft u = a * sin(b * t)\nright dx(u) = a - b * u^2", "u + dx(u)");
    assert_gradients("u' = c * lap(u)\nv' = a - v\nleft u = if(t < a, b, v)\nright dx(u) = v", "u");
    assert_gradients("input feed(t) = side.level\nu' = c * lap(u) - b * u\nleft u = feed(t - a)", "u");
}

#[test]
fn of_edges_that_move() {
    assert_gradients("u' = c * lap(u)\nu(0) = if(x > a and x < b, 1 + x, 0)", "u");
    assert_gradients("u' = dx(if(x < a, b, c) * dx(u))\nleft u = 1", "u");
    assert_gradients("u' = c * lap(u) - if(u > a, b, 0) * u\nleft u = 1\nu(0) = (1 - x)^2", "integral(u)");
}

#[test]
fn through_events_and_at_moving_times() {
    assert_gradients("u' = c * lap(u) - u^2\nu(0) = x\nat a: u = b * u + x * t", "u");
    assert_gradients("u' = c * lap(u) - u^2\nu(0) = x\nat c over a: u = u + b", "mean(u, x > 0.33)");
    assert_gradients("u' = b * lap(u) - u\nleft u = exp(-a * t)\nu(0) = 1", "value(u, t - c)");
}

/// Rows of five lanes are not padded, and those of more than eight are solved in parts.
#[test]
fn by_any_number_of_parameters() {
    for more in [1, 2, 6] {
        let declared: String = (0..more).map(|k| format!("param p{k} = 0.{}\n", k + 2)).collect();
        let source: String = (0..more).map(|k| format!(" + p{k} * x^{k}")).collect();
        assert_gradients(
            &format!("{declared}u' = c * lap(u) - a * u * v{source}\nv' = u - b * v\nat 0.3: u = a * u"),
            "u + v",
        );
    }
}

#[test]
fn of_steady_states() {
    assert_gradients("u' = c * lap(u) - a * u^2\nleft dx(u) = -b\nsteady", "u");
    assert_gradients("const feed = 1\nu' = c * lap(u) - a * u\nleft u = feed * b\nstart steady with feed = 2", "u");
}

#[test]
fn of_fields_that_read_integrals() {
    assert_gradients("u' = c * lap(u) + a * u * (1 - integral(u^2))\nu(0) = b + x\nleft u = b * mean(u, x > 0.5)", "u");
}

#[test]
fn in_a_plane() {
    let model =
        "space x in [0, 1], y in [0, 1] nodes 13, 11\nu' = c * lap(u) - a * dy(u) - u^2\ntop u = b * x\nu(0) = b * x";
    assert_gradients(model, "u + mean(u, x^2 + y^2 < 0.5)");
}
