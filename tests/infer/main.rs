//! Likelihoods, fits and profiles, against closed forms and their own invariances.

#[path = "../support/mod.rs"]
pub mod support;

mod cells;
mod coverage;
mod extremes;
mod families;
mod fits;
mod invariance;
mod kernels;
mod levels;
mod noise_forms;
mod objective;
mod profiles;
mod search;
mod small_samples;
mod traps;

use fitbook::internals::infer::fit::{Fit, MultistartOptions, Search, Threshold};
use fitbook::internals::infer::intervals::ProfileOptions;
use fitbook::internals::infer::likelihood::{Problem, Setup, Study};
use fitbook::internals::infer::profile::Profile;
use fitbook::internals::model::Model;
use fitbook::internals::table::{Column, Table};
use fitbook::internals::work::{Seed, Work};
use rand::Rng;

/// The half width of a normal 95% interval.
const Z: f64 = 1.959963985;

fn table(columns: &[(&str, &[f64])]) -> Table {
    Table::new(columns.iter().map(|(name, values)| Column::of_numbers(*name, values.iter().copied())))
}

fn problem(model: &str, table: Table) -> Problem {
    let rows: Vec<usize> = (0..table.rows()).collect();
    let study =
        Study::new(Model::parse(model).unwrap(), table, Default::default(), Vec::new(), Setup::default()).unwrap();
    study.problem(&rows).unwrap()
}

fn fit_by(problem: Problem, search: Search) -> Fit {
    Fit { optima: search.run(&problem, MultistartOptions::DEFAULT, &Work::default()).unwrap().optima, problem }
}

fn fit(model: &str, table: Table) -> Fit {
    fit_by(problem(model, table), Search::default())
}

/// At 95%.
fn profile(fit: &mut Fit, of: &str) -> Profile {
    let formulas = Some(fit.problem.study.formulas(&[of.to_owned()]).unwrap());
    let options = ProfileOptions { formulas, levels: vec![0.95], threshold: Threshold::Auto, grid: Vec::new() };
    let mut found = options.single(fit.clone(), &Work::default(), &|_| ()).unwrap();
    *fit = found.fit;
    found.profiles.remove(0)
}

fn ends(fit: &mut Fit, of: &str) -> [f64; 2] {
    profile(fit, of).intervals[0].ends.each_ref().map(|end| end.value)
}

/// `n` values from `from` to `to`.
fn spaced(from: f64, to: f64, n: usize) -> Vec<f64> {
    (0..n).map(|k| from + (to - from) * k as f64 / (n - 1) as f64).collect()
}

/// A curve at `x`, with seeded normal noise.
fn noisy(x: &[f64], sd: f64, seed: u64, curve: impl Fn(f64) -> f64) -> Vec<f64> {
    let mut random = Seed(seed).random();
    x.iter().map(|&x| curve(x) + sd * random.sample::<f64, _>(rand_distr::StandardNormal)).collect()
}
