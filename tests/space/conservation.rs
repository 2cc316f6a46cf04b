//! Nothing crosses a closed end, and nothing drains a cell below zero.

use crate::{largest, observing, places};

#[test]
fn closed_ends_conserve_mass_to_rounding() {
    let signal = "s' = 0.1 * lap(s) + u - s\nleft dx(s) = -1\nright s = 0";
    for model in [
        "space x in [0, 1] nodes 61\nu' = 0.01 * lap(u) - 2 * dx(u)".to_owned(),
        "space x in [0, 1] nodes 60 periodic\nu' = dx(0.01 * u * dx(u) - u^2)".to_owned(),
        format!("space x in [0, 1] nodes 61\nu' = dx(0.01 * dx(u) - u * dx(s))\n{signal}"),
        format!("space x in [0, 1], y in [0, 1] nodes 31\nu' = 0.05 * lap(u) - dx(u * dx(s)) - dy(x * u)\n{signal}"),
    ] {
        let model = format!("{model}\nu(0) = 1 + sin(7 * x)");
        let drift = observing(&model, "integral(u) - value(integral(u), 0)", &places(&[0.3, 2.0], 2)).values();
        assert!(largest(&drift) < 1e-12, "{drift:?} for\n{model}");
    }
}

/// The least and the largest of `u`. A reading rounds what is barely negative up to zero, so events keep the least.
fn range(model: &str) -> [f64; 2] {
    let model = format!("space x in [0, 1] nodes 101\n{model}\ndip' = 0\nevery 0.1 from 0 to 1: dip = max(dip, -u)");
    let [dip, most] = ["dip", "u"].map(|of| largest(&observing(&model, of, &places(&[0.2, 0.5], 101)).values()));
    [-dip, most]
}

#[test]
fn strong_advection_makes_no_negative_densities() {
    let block = "u(0) = if(abs(x - 0.3) < 0.1, 1, 0)";
    for (rate, is_bounded) in [
        ("dx(1e-6 * dx(u) - u)", true),
        ("0.3 * dx(u)", true),
        ("-(1 + x) * dx(u)\nleft u = 0", true),
        ("-dx(u * (1 - u))", true),
        ("dx(u^2) / 4", true),
        ("dx(1e-5 * dx(u) - 3 * u * dx(s))\ns' = 0\ns(0) = -(x - 0.6)^2", false),
    ] {
        let [least, most] = range(&format!("u' = {rate}\n{block}"));
        assert!(least > -1e-8 && (!is_bounded || most < 1.01), "from {least} to {most} for {rate}");
    }
}

#[test]
fn a_jam_that_dissolves_opens_into_a_fan() {
    let model = "space x in [0, 1] nodes 201\nu' = -dx(u * (1 - u))\nu(0) = if(x < 0.5025, 1, 0)";
    let errors = observing(model, "u - min(1, max(0, (1 - (x - 0.5025) / t) / 2))", &places(&[0.3], 21)).values();
    assert!(largest(&errors) < 0.02, "{errors:?}");
}
