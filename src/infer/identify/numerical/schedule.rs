//! The ideal experiment: every case, at times over many magnitudes, all over the domain, with lively inputs.

use indexmap::IndexMap;
use itertools::Itertools;

use super::sensitivities::{RoughSolve, Sensitivities};
use crate::infer::identify::algebra::largest;
use crate::infer::identify::cases::{Cases, with_dynamics};
use crate::infer::scenario::Scenario;
use crate::model::{Model, Reads};
use crate::numeric::distinct;
use crate::solve::Experiment;
use crate::table::{Column, Table};
use crate::work::{Cancel, Result};

/// Each window of time ends this many times later than it starts.
const WINDOW: f64 = 4.0;
const EARLIEST: f64 = 1e-7;
const LATEST: f64 = 1e10;
/// Where the tables say how long the experiment is, it is followed this many times longer.
const BEYOND: f64 = 1e3;
/// Operations of one rough solve, past which the experiment is not made much longer.
const AMPLE_EFFORT: usize = 100_000;
const ROWS: usize = 20_000;
/// The golden ratio and the plastic number spread points evenly and never repeat (Roberts 2018).
const STRIDES: [f64; 3] = [0.618_033_988_749_895, 0.754_877_666_246_693, 0.569_840_290_998_053];

pub fn finite(table: &Table, name: &str) -> Vec<f64> {
    let numbers = table.find(name).and_then(|column| column.numbers().ok());
    numbers.iter().flat_map(|numbers| numbers.iter().copied()).filter(|number| number.is_finite()).collect()
}

/// The tables with waves laid over each input, which stands for any known function.
fn lively(scenario: &Scenario) -> IndexMap<String, Table> {
    let mut tables = scenario.tables.clone();
    for (index, input) in scenario.model.inputs.iter().enumerate() {
        let Some(table) = tables.get_mut(&input.table) else { continue };
        let column = |name: &str| table.find(name).and_then(|found| Some((found.name.clone(), found.numbers().ok()?)));
        let (Some((_, at)), Some((name, values))) = (column(&input.argument), column(&input.column)) else { continue };
        let [length, size] = [&input.argument, &input.column].map(|name| largest(&finite(table, name)));
        let [length, size] = [length, size].map(|most| if most > 0.0 { most } else { 1.0 });
        let wave = |at: f64| 0.55 + 0.2 * ((7.3 + index as f64) * at / length + 1.0).sin();
        let waved =
            Column::of_numbers(name, at.iter().zip(values.iter()).map(|(&at, value)| (value + 0.3 * size) * wave(at)));
        if input.argument != input.column {
            table.set(waved);
        }
    }
    tables
}

/// Times since the start, each with its window, in ascending order.
fn times(known: &[f64], events: &[f64], end: f64, each: usize) -> Vec<(f64, usize)> {
    let first = EARLIEST * if end > 0.0 { end.min(1.0) } else { 1.0 };
    let window = |time: f64| (time / first).log(WINDOW).max(0.0);
    let windows = window(if end > 0.0 { BEYOND * end } else { LATEST }).ceil() as usize;
    let spread =
        (0..windows * each).map(|i| first * WINDOW.powf((i as f64 + (i as f64 * STRIDES[0]).fract()) / each as f64));
    let known = known.iter().copied().step_by(known.len().div_ceil(4 * each).max(1));
    // What follows a late dose may be over in a small share of the time before it.
    let after = events.iter().flat_map(|event| (1..=20).map(move |k| event * (1.0 + 0.5f64.powi(k))));
    spread
        .chain(known)
        .chain(after)
        .chain([0.0])
        .sorted_by(f64::total_cmp)
        .map(|time| (time, window(time) as usize))
        .collect()
}

/// How often each case is measured, and in which window.
fn moments(scenario: &Scenario, cases: &Cases) -> Vec<(f64, usize)> {
    let model = scenario.model;
    let reads =
        |what: Reads| with_dynamics(model, &cases.outputs.concat()).iter().any(|&id| model.graph.reads(id).any(what));
    if scenario.is_settled() || !reads(Reads::TIME | Reads::STATE) {
        return vec![(f64::INFINITY, 0); if model.space.is_some() { 60 } else { 1 }];
    }
    let since_start = finite(scenario.table, "t").into_iter().map(|time| time - model.start_time);
    let known = distinct(since_start.filter(|&time| time >= 0.0 || model.states.is_empty()));
    let each = (ROWS / (30 * cases.all.len())).clamp(4, if model.states.is_empty() { 200 } else { 24 });
    let events = scenario.tables.values().flat_map(|table| finite(table, "t")).map(|time| time - model.start_time);
    let events = distinct(events.filter(|&time| time > 0.0 && !model.events.is_empty()));
    times(&known, &events[..events.len().min(2)], largest(&known), each)
}

/// The latest windows to try, in descending order: those up to which the solver gets without undue work.
fn horizons(model: &Model, last: usize, least: usize, trial: &dyn Fn(usize) -> Option<RoughSolve>) -> Vec<usize> {
    let (mut horizon, mut spent, mut leaps, mut seen) = (last, usize::MAX / 8, 0, 0.0);
    for window in (0..=last).step_by(2).filter(|_| !model.states.is_empty() && last > 0) {
        // A longer run holds the rows of the shorter. If it shows less, the solver has stepped over something.
        let Some(RoughSolve { effort, swing }) = trial(window).filter(|trial| trial.swing >= 0.5 * seen) else { break };
        seen = swing;
        // An oscillation costs in proportion to its length, and has soon told all that it can.
        leaps = if effort > 5 * spent { leaps + 1 } else { 0 };
        let is_costly = leaps >= 1 && spent > AMPLE_EFFORT && horizon >= least;
        if !is_costly {
            (horizon, spent) = (window, effort);
        }
        if is_costly || (leaps >= 2 && window >= least) {
            break;
        }
    }
    [0, 1, 2, 4, 6].into_iter().filter_map(|less| horizon.checked_sub(less)).collect()
}

/// `centre` has a value for each unknown parameter, at which the solver is tried.
pub fn ideal(scenario: &Scenario, cases: &Cases, centre: &[f64], cancel: &Cancel) -> Result<Sensitivities> {
    let (model, moments) = (scenario.model, moments(scenario, cases));
    let pairs = (0..cases.all.len()).cartesian_product(0..moments.len()).collect_vec();
    let mut table = scenario.table.take(&pairs.iter().map(|pair| cases.all[pair.0].row).collect_vec());
    let mut set = |name: &str, value: &dyn Fn(usize) -> f64| {
        let name = table.find(name).map_or(name, |column| &column.name).to_owned();
        table.set(Column::of_numbers(name, pairs.iter().map(|pair| value(pair.1))));
    };
    set("t", &|i| model.start_time + moments[i].0);
    for (axis, stride) in model.space.iter().flat_map(|space| &space.axes).zip(&STRIDES[1..]) {
        set(&axis.name, &|i| axis.from + (axis.to - axis.from) * (i as f64 * stride).fract());
    }
    // An input stands for any function, and a few steps would take only a few values.
    let (tables, mut ramped) = (lively(scenario), model.clone());
    ramped.inputs.iter_mut().for_each(|input| input.step = false);
    let binding = Scenario { model: &ramped, table: &table, tables: &tables, ..*scenario }.bind(&cases.outputs)?;
    let free: Vec<bool> = (0..scenario.parameters.len()).map(|index| cases.unknown.contains(&index)).collect();
    let until = |window: usize| -> Result<Experiment> {
        let counts = |o: usize, row: usize| {
            let (case, moment) = pairs[row];
            moments[moment].1 <= window && cases.all[case].observations.contains(&o) && binding.is_complete(o, row)
        };
        let rows: Vec<Vec<usize>> =
            (0..cases.outputs.len()).map(|o| (0..pairs.len()).filter(|&row| counts(o, row)).collect()).collect();
        binding.experiment(scenario.parameters, &free, &rows.iter().map(Vec::as_slice).collect_vec())
    };

    let mut values: Vec<f64> = scenario.parameters.iter().map(|parameter| parameter.start.unwrap_or(1.0)).collect();
    cases.unknown.iter().zip(centre).for_each(|(&index, &value)| values[index] = value);
    let trial = |window: usize| RoughSolve::of(&until(window).ok()?, &values, cancel);
    // Events and inputs cost work too, but only while they last.
    let sides = scenario.tables.values().flat_map(|table| finite(table, "t"));
    let end = largest(&sides.chain(finite(scenario.table, "t")).map(|time| time - model.start_time).collect_vec());
    let window_of = |time: f64| moments.iter().rfind(|moment| moment.0 <= time).map_or(0, |moment| moment.1);
    let experiments = horizons(model, window_of(f64::INFINITY), window_of(end), &trial).into_iter().map(until);
    let experiments = experiments.collect::<Result<Vec<_>>>()?;
    let usual = RoughSolve::of(&experiments[0], &values, cancel).map_or(0, |trial| trial.effort).max(AMPLE_EFFORT);
    cancel.check()?;
    // Without a time, the cases together make up one curve.
    let place = |&(case, moment): &(usize, usize)| (if moments.len() > 1 { case } else { 0 }, moments[moment].1);
    let mut sensitivities = Sensitivities::new(cases, experiments, pairs.iter().map(place).collect(), values);
    sensitivities.budget = 4 * usual;
    Ok(sensitivities)
}
