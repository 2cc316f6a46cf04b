//! Regions and sharp initial values count by their true shape.

use std::f64::consts::PI;

use fitbook::internals::solve::{DEFAULT_TOLERANCE, Paths};
use libm::{erf, j1};

use super::rig::{Rig, table, times};
use super::{assert_follows, assert_within, by_modes};

const NOWHERE: [[f64; 2]; 1] = [[0.0; 2]];

#[test]
fn areas_are_right_on_any_grid() {
    let lens = 2.0 * 0.5f64.acos() - 0.5 * 3f64.sqrt();
    let regions = [
        ("(x - 0.31)^2 + (y + 0.17)^2 <= 1.3^2", PI * 1.69),
        ("(x - 0.31)^2 + (y + 0.17)^2 <= 0.02^2", PI * 4e-4),
        ("(x + y)^2 / 4 + (x - y)^2 < 1", PI),
        ("x^2 + y^2 < 4 and not (x^2 + y^2 < 1)", 3.0 * PI),
        ("x^2 + y^2 < 1 or (x - 0.6)^2 + (y - 0.8)^2 < 1", 2.0 * PI - lens),
        ("(x - 3)^2 + y^2 < 1", PI / 2.0),
        ("abs(x - 0.1) < 0.7 and y > -0.33 and y < 1", 1.4 * 1.33),
        ("y > 0.1 and x > 2 * y - 1 and x < 1 + y", 0.5 * 1.9 * 1.9),
        ("max(abs(x), abs(y)) < 1.1", 4.84),
    ];
    for ((region, area), nodes) in regions.into_iter().zip([5, 16, 33].into_iter().cycle()) {
        let model = format!(
            "param k = 1\nspace x in [-3, 3], y in [-2.5, 4] nodes {nodes} periodic
            u' = lap(u) - k * u\nu(0) = 1\nz ~ normal(integral(u, {region}), 1)"
        );
        assert_follows(&model, &[0.0, 1.0], &NOWHERE, 1e-7 * area, |t, _, _| area * (-t).exp());
    }
}

#[test]
fn pieces_between_the_points_of_a_scan_are_found() {
    let (line, plane) = ("x in [0, 1]", "x in [0, 1], y in [0, 1]");
    let pieces = [
        (line, "(x - 0.3)^2 < 1e-10", 2e-5),
        (plane, "(x - 0.3)^2 + (y - 0.4)^2 < 0.0005^2", PI * 25e-8),
        (plane, "(x - 0.3)^2 < 1e-10", 2e-5),
        (plane, "(y - 0.3)^2 < 1e-10", 2e-5),
        (plane, "(x - 0.3 - 0.377 * y)^2 < 1e-10", 2e-5),
    ];
    for (domain, piece, size) in pieces {
        for (start, region) in [("1", piece), (piece, "x > -1")] {
            let model = format!(
                "space {domain} nodes 8 periodic\nu' = lap(u)\nu(0) = {start}\nz ~ normal(integral(u, {region}), 1)"
            );
            assert_within(&by_modes(&model, &times(&[1.0])).values(), &[size], 1e-6 * size, &model);
        }
    }
}

#[test]
fn a_disc_averages_a_wave_by_a_bessel_function() {
    for (m, n) in [(1.0, 0.0), (3.0, -2.0), (15.0, 15.0)] {
        let model = format!(
            "param c = 0.3\nparam D = 0.002\nspace x in [0, 2 * pi], y in [0, 2 * pi] nodes 32 periodic
            u' = D * lap(u) + c * dy(u)\nu(0) = cos({m} * x + {n} * y)
            z ~ normal(mean(u, (x - 2)^2 + (y - 3)^2 < 1.7^2), 1)"
        );
        let k = f64::hypot(m, n);
        assert_follows(&model, &[0.0, 0.5, 2.0], &NOWHERE, 1e-10, |t, _, _| {
            2.0 * j1(1.7 * k) / (1.7 * k) * (2.0 * m + n * (3.0 + 0.3 * t)).cos() * (-0.002 * k * k * t).exp()
        });
    }
}

/// `exp(-z) (I0(z) + I1(z))`, from the integrals that define them.
fn recovered(z: f64) -> f64 {
    let angles = (0..400).map(|k| PI * (k as f64 + 0.5) / 400.0);
    angles.map(|angle| (z * (angle.cos() - 1.0)).exp() * (1.0 + angle.cos()) / 400.0).sum()
}

/// Soumpasis's curve, beside a share that never moves.
#[test]
fn a_sharply_bleached_disc_recovers() {
    let model = "param D = 0.5\nparam depth = 0.8\nparam mobile = 0.7
        space x in [-8, 8], y in [-8, 8] nodes 64 periodic
        inside = x^2 + y^2 <= 1\nbleached = if(inside, 1 - depth, 1)
        u' = D * lap(u)\nv' = 0\nu(0) = mobile * bleached\nv(0) = (1 - mobile) * bleached
        z ~ normal(mean(u + v, inside), 1)";
    assert_follows(model, &[0.0, 0.3, 1.0, 2.5], &NOWHERE, 1e-9, |t, _, _| {
        1.0 - 0.8 * (0.3 + 0.7 * if t == 0.0 { 1.0 } else { 1.0 - recovered(1.0 / t) })
    });
}

#[test]
fn a_step_does_not_ring() {
    let model = "param D = 0.1\nparam k = 0.4\nspace x in [-5, 6] nodes 128 periodic
        u' = D * lap(u)\nv' = -k * v\nu(0) = abs(x) < 0.77\nv(0) = x > 0.5\nz ~ normal(u + v, 1)";
    let places = [-0.8, -0.7, 0.0, 0.49, 0.51, 0.8, 5.99].map(|x| [x, 0.0]);
    assert_follows(model, &[0.0, 0.3, 2.0], &places, 1e-9, |t, x, _| {
        let spread = (0.4 * t).sqrt();
        0.5 * (erf((x + 0.77) / spread) - erf((x - 0.77) / spread)) + f64::from(x > 0.5) * (-0.4 * t).exp()
    });
}

#[test]
fn moments_and_fluxes_are_weighted_integrals() {
    let model = "param D = 0.1\nparam c = 0.3\nspace x in [-9, 10] nodes 96 periodic
        u' = D * lap(u) - c * dx(u)\nu(0) = exp(-x^2) / sqrt(pi)\n";
    let variance = format!("{model}z ~ normal(integral(x^2 * u) - integral(x * u)^2 + integral(c * x, x > 8), 1)");
    assert_follows(&variance, &[0.0, 1.0, 2.0], &NOWHERE, 6.0 * DEFAULT_TOLERANCE, |t, _, _| 0.5 + 0.2 * t + 5.4);
    let outflow = format!("{model}z ~ normal(integral(dx(u), x < 1), 1)");
    assert_follows(&outflow, &[0.0, 1.0, 2.0], &NOWHERE, 1e-8, |t, _, _| {
        (-(1.0 - 0.3 * t).powi(2) / (1.0 + 0.4 * t)).exp() / (PI * (1.0 + 0.4 * t)).sqrt()
    });
}

#[test]
fn each_condition_has_its_own_shapes() {
    let model = "param D = 0.1\nspace x in [-8, 8] nodes 64 periodic
        u' = D * lap(u)\nu(0) = exp(-(x / w)^2)\nz ~ normal(integral(u, abs(x) < r), 1)";
    let (t, w, r) = ([1.0, 1.0, 2.0, 3.0], [1.0, 1.3, 1.0, 1.0], [0.5, 0.5, 2.0, 0.5]);
    let wanted = [0, 1, 2, 3].map(|i| w[i] * PI.sqrt() * erf(r[i] / f64::sqrt(w[i] * w[i] + 0.4 * t[i])));
    let mut rig = by_modes(model, &table(&[("t", &t), ("w", &w), ("r", &r)]));
    assert_within(&rig.values(), &wanted, 1e-8, model);
    rig.assert_gradients();
}

#[test]
fn a_measured_profile_can_be_the_start() {
    let model = "param k = 0.5\ninput start(x) = profile.level\nspace x in [0, 4] nodes 16 periodic
        u' = lap(u) - k * u\nu(0) = start(x)\nz ~ normal(integral(u), 1)";
    let profile = table(&[("x", &[1.0, 1.01, 1.1]), ("level", &[0.0, 20.0, 0.0])]);
    let mut rig = Rig::build(model, &times(&[0.0, 2.0]), &profile, Paths::Fastest).unwrap();
    assert_within(&rig.values(), &[1.0, f64::exp(-1.0)], 1e-12, model);
}

#[test]
fn a_parameter_may_move_a_bend_or_shape_the_inside_of_an_edge() {
    let model = "param r = 1.3\nparam w = 2\nspace x in [-3, 3], y in [-3, 3] nodes 12 periodic\nu' = 0\n";
    let cone = format!("{model}u(0) = max(0, r^2 - x^2 - y^2)\nz ~ normal(integral(u, x > 0), 1)");
    assert_follows(&cone, &[1.0], &NOWHERE, 1e-9, |_, _, _| PI * 1.3f64.powi(4) / 4.0);
    let cut = format!("{model}u(0) = if(x^2 + y^2 < 4, exp(-(x^2 + y^2) / w), 0)\nz ~ normal(integral(u, y < 0), 1)");
    assert_follows(&cut, &[1.0], &NOWHERE, 1e-9, |_, _, _| PI * (1.0 - f64::exp(-2.0)));
}
