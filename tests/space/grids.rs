//! Grids that a fit or a simulation chooses, and those that a fit checks.

use crate::support::{Ran, Sandbox, assert_near};

const GRADIENT: &str = "param J = 1 log\nparam k = 0.3 log\nU' = lap(U) - k * U\nleft dx(U) = -J\nsteady";
const CLOSED_FORM: &str =
    "param J = 1 log\nparam k = 0.3 log\nU = J * cosh(sqrt(k) * (30 - x)) / (sqrt(k) * sinh(30 * sqrt(k)))";

/// Fits each of these models to the same noisy gradient, twice measured, in the cells `fit0`, `fit1` and so on.
fn fits(models: &[String], settings: &str, more: &str) -> Ran {
    let model = |id: usize, text: &str| {
        format!(
            "[[cell]]\nid = \"model{id}\"\nkind = \"model\"\ntext = \"\"\"\n{text}\nsignal ~ lognormal(U, 0.05)\"\"\"\n"
        )
    };
    let mut session = format!("format = 1\n{}", model(0, CLOSED_FORM));
    session +=
        "[[cell]]\nid = \"data\"\nkind = \"simulate\"\ngrid = { run = [1, 2], x = { from = 0, to = 10, n = 12 } }\n";
    for (index, text) in models.iter().enumerate() {
        session += &format!(
            "{}[[cell]]\nid = \"fit{index}\"\nkind = \"fit\"\ndata = \"data\"\n{settings}\n",
            model(index + 1, text)
        );
    }
    Sandbox::default().run(&(session + more)).ok()
}

fn on(nodes: &str) -> String {
    format!("space x in [0, 30] {nodes} # the tissue [mm]\n{GRADIENT}")
}

#[test]
fn a_fit_refines_its_grid_until_it_agrees_with_the_closed_form() {
    let later = "[[cell]]\nid = \"again\"\nkind = \"simulate\"\nfit = \"fit1\"\ndata = \"data\"\nnoise = false\n";
    let ran = fits(&[CLOSED_FORM.to_owned(), on("")], "starts = 1", later);
    assert!((ran.number("fit1.loglik") - ran.number("fit0.loglik")).abs() < 0.01);
    for name in ["J", "k"] {
        let of = |fit: usize, what: &str| ran.number(&format!("fit{fit}.parameters.{name}.{what}"));
        assert!((of(1, "value") - of(0, "value")).abs() < 0.01 * of(0, "stderr"), "{name}");
    }
    assert!(ran.numbers("fit1.nodes")[0] > 65.0);
    assert!(!ran.warnings("fit1").contains("finer grid"));
    assert_eq!(ran.at("again.nodes"), ran.at("fit1.nodes"));
    assert_near(ran.numbers("again.table.signal")[5], ran.numbers("fit1.table.fitted")[5], 1e-7);
}

#[test]
fn a_fit_says_how_far_a_finer_grid_would_move_it() {
    let ran = fits(&[on("nodes 31"), on("nodes 61"), on("nodes 601")], "starts = 1", "");
    let moved = |name: &str| {
        let of = |fit: usize, what: &str| ran.number(&format!("fit{fit}.parameters.{name}.{what}"));
        (of(1, "value") - of(0, "value")).abs() / of(0, "stderr")
    };
    let warning = ran.warnings("fit0");
    let said = warning.split("` by ").nth(1).and_then(|rest| rest.split(' ').next()?.parse().ok());
    assert_near(said.unwrap_or_else(|| panic!("{warning}")), moved("J").max(moved("k")), 0.1);
    assert!(!ran.warnings("fit2").contains("finer grid"));
}

#[test]
fn a_profile_checks_the_grid_at_its_ends() {
    let profiles = "[[cell]]\nid = \"coarse\"\nkind = \"profile\"\nfit = \"fit0\"\n[[cell]]\nid = \"fine\"\nkind = \"profile\"\nfit = \"fit1\"\n";
    let ran = fits(&[on("nodes 31"), on("nodes 201")], "starts = 1", profiles);
    assert!(ran.warnings("coarse").contains("would move an end of the interval"));
    assert!(!ran.warnings("fine").contains("finer grid"));
}

#[test]
fn groups_share_one_grid() {
    let ran = fits(&[CLOSED_FORM.to_owned(), on(""), on("nodes 31")], "starts = 1\nby = \"run\"", "");
    for (exact, refined) in ran.numbers("fit0.table.k").into_iter().zip(ran.numbers("fit1.table.k")) {
        assert_near(refined, exact, 5e-4);
    }
    assert!(ran.warnings("fit2").contains("would move estimates in 2 groups"));
}

#[test]
fn a_simulation_finds_a_pulse_that_coarse_grids_miss() {
    let session = r#"format = 1
        [[cell]]
        id = "model"
        kind = "model"
        text = """
        space x in [0, 1]
        u' = 1e-4 * lap(u)
        u(0) = 1 + exp(-((x - 0.5039) / 0.0008)^2)
        """
        [[cell]]
        id = "spread"
        kind = "simulate"
        grid = { t = [1], x = [0.5039] }"#;
    let ran = Sandbox::default().run(session).ok();
    assert_near(ran.numbers("spread.table.u")[0], 1.0 + 0.0008 / (0.0008f64.powi(2) + 4e-4).sqrt(), 1e-4);
}
