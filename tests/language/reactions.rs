use fitbook::internals::model::{Model, overlay};

use crate::{assert_follows, assert_refused, assert_same};

const AT: [f64; 4] = [0.0, 0.5, 2.0, 9.0];

#[test]
fn a_dimerisation_follows_its_closed_form() {
    let text = "param k = 0.3\n2 A + E -> B + E: k * A^2 * E\nA(0) = 4\nE(0) = 0.5\ny ~ normal(B, 1)";
    assert_follows(text, &AT, |t| (4.0 - 4.0 / (1.0 + 2.0 * 0.3 * 0.5 * 4.0 * t)) / 2.0);
}

#[test]
fn every_spelling_gives_the_rates_written_out() {
    let head =
        "param k = 0.3\nparam n = 2.5\nparam f = 0.2\nconst E = 2\nA(0) = 4\ny ~ normal(A + 3 * B + 7 * at, 1)\n";
    let rates = "A' = 1 - 2 * k * A^2 * E - 0.5 * A\nB' = n * k * A^2 * E - B - 0.1 * B\nat' = (1 - f) * B + 0.25 * A";
    for reactions in [
        "-> A: 1\n2 A + E -> n B + E: k * A^2 * E\nB -> (1 - f) at: B\nA -> 0.5 at: 0.5 * A\nB -> : 0.1 * B",
        "∅ → A: 1\nA + A -> n * B:\n  k * A^2 * E\nB -> (1 - f) * at: B\n2A -> at: A / 4\nB -> 0: 0.1 * B",
        "A' = 1\n3 A -> A + n B: k * A^2 * E\nat + B -> (2 - f) at: B\nA -> .5 at: A / 2\nB' = -0.1 * B",
    ] {
        assert_same(&format!("{head}{reactions}"), &format!("{head}{rates}"), &AT);
    }
}

#[test]
fn reactions_add_to_diffusion() {
    let head = "param k = 0.3\nspace x in [0, 1] nodes 21\nA(0) = 1 + x\ny ~ normal(integral(x * B), 1)\n";
    let rates = "A' = 0.1 * lap(A) - 2 * k * A^2\nB' = k * A^2";
    assert_same(&format!("{head}A' = 0.1 * lap(A)\n2 A -> B: k * A^2"), &format!("{head}{rates}"), &AT);
}

#[test]
fn an_overlay_replaces_the_reaction_with_the_same_sides() {
    let base = "param k\nparam d\nA + B -> C: k * A * B\nC -> : d * C\nA(0) = 1\nB(0) = 1\ny ~ normal(C, 1)\n";
    let model = Model::parse(&overlay(base, "param v\nB + A -> C: v * A\nC -> A: C").unwrap()).unwrap();
    assert_eq!(model.parameters.iter().map(|each| &each.name).collect::<Vec<_>>(), ["d", "v"]);
    assert_eq!(model.show(model.states[2].rate), "v * A - d * C - C");
    let dimer = overlay("A + A -> B: A^2\nA(0) = 1\n", "2 A -> B: A").unwrap();
    assert_eq!(dimer, "2 A -> B: A\nA(0) = 1\n");
}

#[test]
fn an_overlay_takes_a_species_out_of_its_reactions() {
    let base = "param d\n2 A + B -> C: A * B  # binding\nA -> : d * A\nA(0) = 1\nB(0) = 1\ny ~ normal(C, 1)\n";
    assert_eq!(
        overlay(base, "const A = 5").unwrap(),
        "B -> C: A * B  # binding\nB(0) = 1\ny ~ normal(C, 1)\nconst A = 5\n"
    );
    let model = Model::parse(&overlay(base, "A' = 7").unwrap()).unwrap();
    assert_eq!(model.show(model.states[0].rate), "7");
}

#[test]
fn slips_are_named() {
    assert_refused(&[
        ("A -> B\nA(0) = 1\nB(0) = 1", "must follow a colon"),
        ("A <-> B: A", "one direction"),
        ("A -> B -> C: A", "a line of its own"),
        ("-> : 1", "at least one side"),
        ("A + -> B: 1", "a species"),
        ("-> A: 1\nA B -> C: A", "put `+`"),
        ("param A = 1\nA -> B: A", "no reaction can change it"),
        ("A + E -> B + E: A * E\nA(0) = 1", "nothing makes `E`"),
        ("const E = 1\nE -> A + E: E\nE(0) = 2", "declared twice"),
        ("-> t: 1", "is the time"),
    ]);
}
