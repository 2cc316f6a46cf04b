//! Which models take the path, what it skips, and what it refuses.

use fitbook::model::LIBRARY;

use super::by_modes;
use super::rig::{refusal, times};

#[test]
fn modes_that_cannot_reach_the_output_cost_nothing() {
    let frap = LIBRARY.iter().find(|model| model.name == "space/frap").unwrap().text;
    let effort = |text: &str| {
        let mut rig = by_modes(text, &times(&[0.0, 5.0, 10.0, 200.0]));
        rig.values();
        rig.assert_gradients();
        rig.effort()
    };
    let whole = frap.replace(", x^2 + y^2 <= radius^2", "");
    assert!(effort(frap) > 10 * effort(&whole));
}

#[test]
fn what_has_no_solution_is_named() {
    let faults = [
        ("u' = -D * lap(u)\nu(0) = cos(x)", 1.0, "the diffusion coefficient of `u` is negative"),
        ("u' = log(-D) * u", 1.0, "a coefficient in the rate of `u`"),
        ("u' = lap(u)\nu(0) = sqrt(-D)", 1.0, "the initial value of `u`"),
        ("u' = lap(u)\nu(0) = sqrt(x - 1)", 1.0, "not a finite number in part of the domain"),
        ("u' = 1000 * u\nu(0) = D", 1.0, "grows without bound"),
        ("u' = D * dx(u)\nu(0) = cos(x)", f64::INFINITY, "never settles"),
        ("u' = lap(u) + D", f64::INFINITY, "never settles"),
    ];
    for (lines, time, wanted) in faults {
        let model =
            format!("param D = 1\nspace x in [0, 2 * pi] nodes 9 periodic\n{lines}\nz ~ normal(mean(u, x < 1), 1)");
        let message = refusal(&model, &times(&[time]), &times(&[]));
        assert!(message.contains(wanted), "{model}\n{message}");
    }
}
