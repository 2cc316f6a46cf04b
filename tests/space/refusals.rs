//! Bad input is named.

use crate::rig::{refusal, table};
use crate::{observing, places, side};

#[track_caller]
fn assert_refused(model: &str, cause: &str) {
    let space = if model.contains("space") { "" } else { "space x in [0, 1] nodes 21" };
    let found = refusal(&format!("{space}\n{model}\nseen ~ normal(u, 1)"), &places(&[1.0], 3), &side());
    assert!(found.contains(cause), "no `{cause}` in:\n{found}");
}

#[test]
fn a_negative_diffusion_coefficient() {
    assert_refused("param D = -0.1\nu' = D * lap(u)", "diffusion coefficient of `u` is negative (-0.1)");
    assert_refused("u' = dx((0.8 - x) * dx(u))", "is negative (-0.2 at x = 1)");
    assert_refused("u' = (1 - 2 * t) * lap(u)\nu(0) = cos(pi * x)", "diffusion coefficient of `u` is negative");
    assert_refused("space x in [0, 1], y in [0, 1] nodes 9\nu' = dx(dx(u)) - dy(dy(u))", "is negative (-1)");
}

#[test]
fn a_coefficient_that_fades_to_zero_is_not_negative() {
    let model = "space x in [0, 1] nodes 21\nu' = dx(u * dx(u)) - u\nu(0) = x";
    assert!(crate::largest(&observing(model, "u", &places(&[1000.0], 3)).values()) < 1e-9);
}

#[test]
fn a_solve_after_a_refused_one_is_sound() {
    let mut rig =
        observing("param D = 0.1\nspace x in [0, 1] nodes 21\nu' = D * lap(u)\nu(0) = x", "u", &places(&[1.0], 3));
    let before = rig.values();
    assert!(rig.run(&[-0.1], true).is_err());
    assert_eq!(rig.values(), before);
}

#[test]
fn missing_doubled_and_circular_boundaries() {
    assert_refused("u' = -(1 + x) * dx(u)", "`u` flows in at the left end, which has no boundary line");
    assert_refused("u' = lap(u)\nleft u = 1\nleft dx(u) = 0", "two conditions at the left end");
    assert_refused("u' = lap(u)\nleft u = 1 + dx(u)", "depends on itself");
    assert_refused("u' = lap(u)\nleft dx(u) = -1\nsteady", "never settles");
}

#[test]
fn a_row_outside_the_domain() {
    let rows = table(&[("t", &[1.0]), ("x", &[1.5])]);
    let found = refusal("space x in [0, 1]\nu' = lap(u)\nseen ~ normal(u, 1)", &rows, &side());
    assert!(found.contains("x = 1.5, outside the domain [0, 1]"), "{found}");
}

#[test]
fn a_grid_too_large_for_memory() {
    assert_refused("space x in [0, 1] nodes 100001\nu' = lap(u)\nv' = u", "200000 unknowns");
    assert_refused("space x in [0, 1], y in [0, 1] nodes 1e15\nu' = lap(u)", "too large");
}

#[test]
fn an_undefined_rate_and_its_place() {
    assert_refused("u' = lap(u) + log(0.52 - x)", "`log(0.52 - x)` is undefined at x = 0.55");
    assert_refused("u' = lap(u)\nu(0) = 1 / x", "the initial value of `u`");
}

#[test]
fn what_only_a_model_without_space_can_do() {
    assert_refused("u' = lap(u)\nwhen mean(u) > 1: u = 0", "no field or coordinate");
    assert_refused("u' = lap(u)\nat 0 over 1: u = u + x", "the same amount everywhere");
}
