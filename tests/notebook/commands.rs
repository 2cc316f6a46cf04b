//! Plain output, the one-line fit, and the commands that run no cells.

use fitbook::internals::notebook::formula_model;
use fitbook::internals::table::{Column, Table};

use crate::support::{Sandbox, assert_near, repository};
use crate::{computed, line};

#[test]
fn plain_output_has_each_cells_table_and_plot_within_80_columns() {
    let ran = line().fitbook(&["run", "session.toml"]).ok();
    let headings = ran.stdout.lines().filter_map(|line| line.strip_prefix("── ")?.split(' ').next());
    assert_eq!(headings.collect::<Vec<_>>(), ["data", "model", "fit", "profile"]);
    assert!(ran.stdout.contains("1.96") && ran.stdout.contains(|c| ('\u{2801}'..='\u{28ff}').contains(&c)));
    assert!(ran.stdout.lines().all(|line| line.chars().count() <= 80), "{}", ran.stdout);
}

#[test]
fn the_one_line_fit_is_least_squares_and_can_be_kept() {
    let sandbox = line();
    sandbox.write("kept/other", "");
    let fit = |formula| sandbox.fitbook(&["fit", "points.csv", formula, "--json", "--save", "kept/line.toml"]);
    let ran = fit("y ~ a + b * x").ok().says("Columns: y and x. Parameters: a, b and sigma.");
    assert_eq!(computed(&ran), ["data", "model", "fit", "profile"]);
    assert_near(ran.number("fit.parameters.b.value"), 1.96, 1e-7);
    assert_near(ran.number("fit.parameters.sigma.value"), (0.092f64 / 5.0).sqrt(), 1e-6);
    assert_eq!(ran.at("profile.profiles.b.verdict"), "identifiable");
    assert_eq!(sandbox.fitbook(&["run", "kept/line.toml", "--json"]).ok().at("fit"), ran.at("fit"));
    fit("y ~ b * x").exits(1).says("a different file is there");
}

#[test]
fn the_one_line_fit_explains_bad_input() {
    let fit = |data, formula| line().fitbook(&["fit", data, formula]);
    fit("points.csv", "y = b * x").exits(2).says("a column, `~`, and what predicts it");
    fit("points.csv", "yy ~ b * x").exits(2).says("did you mean `y`?");
    fit("points.csv", "y ~ b * (x").exits(2).says("y ~ b * (x");
    fit("point.csv", "y ~ b * x").exits(1).says("did you mean `points.csv`?");
}

#[test]
fn a_formula_tells_columns_from_parameters() {
    let table = Table::new(["c", "Time", "dose", "OD 600"].map(|name| Column::of_numbers(name, [1.0])));
    let model = |formula| formula_model(formula, &table).unwrap();
    assert_eq!(model("c ~ C * exp(-k * t) * pi").parameters, ["C", "k", "sigma"]);
    assert_eq!(model("c ~ exp(-t / sigma)").parameters, ["sigma", "sigma_noise"]);
    assert_eq!(model("c ~ normal(a * dose, cv * mean)").parameters, ["a", "cv"]);
    assert_eq!(model("c ~ normal(mean, sd)").parameters, ["mean", "sd"]);
    assert_eq!(model("c ~ a * dose # a line").text, model("c ~ a * dose").text);
    assert_eq!(
        model("OD 600 ~ lognormal(a * dose, s)").text,
        "param a\nparam s log\n`OD 600` ~ lognormal(a * dose, s)\n"
    );
    assert!(model("c ~ a * dsoe").warnings[0].contains("the column dose"));
    assert!(model("c ~ dose").warnings[0].contains("no parameter") && model("c ~ a * dose").warnings.is_empty());
}

#[test]
fn every_example_comes_with_the_files_that_it_reads() {
    let listed = Sandbox::default().fitbook(&["examples"]).ok().stdout;
    let sessions = repository("sessions").read_dir().unwrap().map(|entry| entry.unwrap().path());
    for path in sessions.filter(|path| path.extension().is_some_and(|extension| extension == "toml")) {
        let (sandbox, name) = (Sandbox::default(), path.file_stem().unwrap().to_str().unwrap());
        assert!(listed.lines().any(|line| line.starts_with(name) && line.trim() != name), "{name} has no title");
        let written = sandbox.fitbook(&["examples", name, "--to", "here"]).ok().stdout;
        let session = fitbook::internals::notebook::Session::open(&sandbox.path(written.trim())).unwrap();
        let plan = fitbook::internals::notebook::Engine::new(&Default::default(), None).plan(&session);
        assert_eq!(plan.steps.iter().find_map(|step| step.error.as_ref()), None, "{name}");
    }
}

#[test]
fn an_example_runs_and_never_overwrites_a_changed_copy() {
    let sandbox = Sandbox::default();
    for name in ["enzyme", "enzyme", "production-decay"] {
        sandbox.fitbook(&["examples", name]).ok();
    }
    let ran = sandbox.fitbook(&["run", "production-decay.toml", "--json", "--strict"]).ok();
    assert_eq!([ran.at("profile.profiles.k1.verdict"), ran.at("profile.profiles.k.verdict")], ["flat", "identifiable"]);
    assert!(computed(&sandbox.fitbook(&["run", "enzyme.toml", "--json", "--strict"]).ok()).contains(&"profile"));
    sandbox.write("enzyme.toml", "mine").fitbook(&["examples", "enzyme"]).exits(1).says("a different file is there");
    assert_eq!(sandbox.read("enzyme.toml"), "mine");
    sandbox.fitbook(&["examples", "enzime"]).exits(2).says("did you mean `enzyme`?");
}

#[test]
fn completions_and_the_man_page_know_the_flags() {
    let sandbox = Sandbox::default();
    for arguments in [&["completions", "bash"][..], &["completions", "zsh"], &["completions", "fish"], &["man"]] {
        assert!(sandbox.fitbook(arguments).ok().stdout.contains("strict"), "{arguments:?}");
    }
}

#[test]
fn a_bad_flag_or_config_file_is_status_2() {
    let sandbox = line();
    sandbox.fitbook(&["run", "session.toml", "--jobs", "0"]).exits(2);
    sandbox.write("config/fitbook/config.toml", "[slurm]\npartiton = 'long'");
    sandbox.fitbook(&["run", "session.toml"]).exits(2).says("config.toml:2:1").says("did you mean `partition`?");
}
