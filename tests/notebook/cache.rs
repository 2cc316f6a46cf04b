use std::fs::File;

use crate::support::{Sandbox, assert_near};
use crate::{LINE, POINTS, cell, computed, line};

#[test]
fn a_second_run_computes_nothing_and_says_the_same() {
    let sandbox = line();
    let (first, second) = (sandbox.run(LINE).ok(), sandbox.run(LINE).ok());
    assert_near(first.number("fit.parameters.b.value"), 1.96, 1e-8);
    assert_eq!(computed(&first), ["data", "model", "fit", "profile"]);
    assert!(computed(&second).is_empty());
    assert_eq!(first.results(), second.results());
}

#[test]
fn comments_layout_and_written_out_inputs_keep_the_cache() {
    let sandbox = line();
    sandbox.run(LINE).ok();
    let respelled = LINE
        .replace("format = 1", "# A remark.\nformat=1\ntitle = 'New'")
        .replace("param a = 1", "# The intercept\nparam a=1   # at x = 0")
        .replace("kind = \"fit\"", "model = 'model'\nkind = 'fit'");
    let ran = sandbox.run(&respelled).ok();
    assert!(computed(&ran).is_empty());
    assert!(ran.at("model.text").as_str().unwrap().contains("# The intercept"));
}

#[test]
fn an_error_shows_todays_line_though_the_model_is_cached() {
    let sandbox = line();
    let broken = LINE.replace("b * x", "b * z");
    assert!(sandbox.run(&broken).exits(1).error("fit").contains("3 | y ~"));
    let ran = sandbox.run(&broken.replace("param a", "# One more line\nparam a")).exits(1);
    assert_eq!(ran.cell("model")["cached"], true);
    assert!(ran.error("fit").contains("4 | y ~"), "{}", ran.error("fit"));
}

#[test]
fn a_changed_byte_counts_whatever_the_files_date() {
    let sandbox = line();
    sandbox.run(LINE).ok();
    let date = sandbox.path("points.csv").metadata().unwrap().modified().unwrap();
    sandbox.write("points.csv", POINTS.replace("9.8", "9.9"));
    File::open(sandbox.path("points.csv")).unwrap().set_modified(date).unwrap();
    let ran = sandbox.run(LINE).ok();
    assert_eq!(computed(&ran), ["data", "fit", "profile"]);
    assert_near(ran.number("fit.parameters.b.value"), 1.98, 1e-8);
}

#[test]
fn settings_seeds_order_and_new_matches_count() {
    let sandbox = Sandbox::default();
    let session = cell("data", "data", "path = 'parts/*.csv'\nderive = { a = 'randn()', b = '2' }");
    let first = sandbox.write("parts/1.csv", POINTS).run(&session).ok();
    assert_ne!(sandbox.run(&format!("seed = 1\n{session}")).ok().at("data.table.a"), first.at("data.table.a"));
    let swapped = session.replace("a = 'randn()', b = '2'", "b = '2', a = 'randn()'");
    assert_ne!(sandbox.run(&swapped).ok().at("data.columns"), first.at("data.columns"));
    assert_eq!(sandbox.write("parts/2.csv", POINTS).run(&session).ok().number("data.rows"), 10.0);
}

#[test]
fn results_depend_neither_on_threads_nor_on_which_inputs_were_cached() {
    let sandbox = line();
    let fresh = sandbox.run_with(LINE, &["--no-cache", "--jobs", "1"]).ok();
    assert!(!sandbox.path("cache").exists());
    sandbox.run_with(LINE, &["--only", "fit"]).ok();
    let mixed = sandbox.run_with(LINE, &["--jobs", "5"]).ok();
    assert_eq!(computed(&mixed), ["profile"]);
    assert_eq!(fresh.results(), mixed.results());
}

#[test]
fn the_cap_evicts_what_was_used_longest_ago() {
    let sandbox = Sandbox::default();
    sandbox.write("config/fitbook/config.toml", "cache_gigabytes = 25e-6");
    let note = |letter: &str| sandbox.run(&cell("note", "note", &format!("text = '{}'", letter.repeat(10_000)))).ok();
    for letter in ["a", "b", "a", "c"] {
        note(letter);
    }
    assert_eq!(sandbox.files("cache/*/*").len(), 2);
    assert!(computed(&note("a")).is_empty());
    assert_eq!(computed(&note("b")), ["note"]);
    note("large").says("larger than its cap");
}

#[test]
fn clearing_removes_only_what_the_cache_made() {
    let sandbox = line();
    sandbox.write("cache/results/thesis.tex", "mine").run(LINE).ok();
    let shown = sandbox.fitbook(&["cache"]).ok().stdout;
    assert!(shown.contains(sandbox.path("cache").to_str().unwrap()) && shown.contains("4 results"), "{shown}");
    sandbox.fitbook(&["cache", "clear"]).ok();
    assert!(sandbox.fitbook(&["cache"]).ok().stdout.contains("0 results, 0 bytes"));
    assert_eq!(sandbox.read("cache/results/thesis.tex"), "mine");
}
