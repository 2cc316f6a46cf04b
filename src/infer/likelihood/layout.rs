//! How an observation's rows are best drawn: along which column, and in which separate conditions.

use itertools::Itertools;

use super::marginal::split;
use super::problem::Problem;
use super::structure::centres;
use super::study::Study;
use crate::model::{Model, Variable};
use crate::numeric::{distinct, min_max, ordered};
use crate::table::{Column, Table};
use crate::work::Result;

pub struct Layout {
    /// The coordinate, time or predictor; `None` if no one column orders the rows.
    pub x: Option<String>,
    /// Its values are spread over magnitudes, and it is no time.
    pub log: bool,
    /// The other columns that the centre depends on, and that vary.
    pub keys: Vec<String>,
    /// The rows that agree in the keys.
    pub conditions: Vec<Vec<usize>>,
    /// The time's column, where `x` is a coordinate.
    time: Option<String>,
}

impl Layout {
    pub fn of(problem: &Problem, observation: usize) -> Layout {
        let (study, rows) = (&problem.study, &problem.rows[observation]);
        let (model, table) = (&study.model, &study.table);
        // A column that only the spread reads, such as a standard error, does not separate curves.
        let roots = Vec::from_iter(centres(&model.observations[observation]).chain(model.dynamics()));
        let variables = model.graph.variables(&roots);
        let is_only_spread = |name: &str| {
            let mut same = model.columns.iter().enumerate().filter(|(_, column)| column.name == name).peekable();
            same.peek().is_some() && same.all(|(index, _)| !variables.contains(&Variable::Column(index)))
        };
        Layout::over(model, table, study.predictors(observation).into_iter().filter(|name| !is_only_spread(name)), rows)
    }

    /// Of anything that depends on the named columns.
    pub fn over<'a>(model: &Model, table: &Table, names: impl Iterator<Item = &'a str>, rows: &[usize]) -> Layout {
        let counted = names.map(|name| (name.to_owned(), split(table, &[name.to_owned()], rows).len()));
        let mut varying: Vec<(String, usize)> = counted.filter(|(_, distinct)| *distinct > 1).collect();

        let is_coordinate = |name: &str| model.space.iter().flat_map(|space| &space.axes).any(|axis| axis.name == name);
        let is_time = |name: &str| name == "t" && !model.states.is_empty();
        let can_be_x = |name: &str| {
            is_coordinate(name)
                || is_time(name)
                || (table.find(name).is_some_and(|c| !c.is_text()) && is_number_in(model, name))
        };
        let candidates = (0..varying.len()).filter(|&k| can_be_x(&varying[k].0));
        let chosen =
            candidates.rev().max_by_key(|&k| (is_coordinate(&varying[k].0), is_time(&varying[k].0), varying[k].1));
        let mut x = chosen.map(|k| varying.remove(k).0);
        let time = varying.iter().position(|(name, _)| is_time(name)).map(|k| varying.remove(k).0);
        let keys: Vec<String> = varying.into_iter().map(|(name, _)| name).collect();
        let conditions = split(table, &keys, rows);
        if 2 * conditions.len() > rows.len().max(2) {
            x = None;
        }
        let values = x.as_ref().and_then(|name| table.find(name)?.numbers().ok());
        let log = values.filter(|_| !x.as_deref().is_some_and(is_clock)).is_some_and(|values| {
            // An untreated control does not keep a dilution series off a log axis.
            let keeps_zero = x.as_deref().is_some_and(is_coordinate);
            is_spread_out(rows.iter().map(|&row| values[row]).filter(|&value| keeps_zero || value != 0.0))
        });
        Layout { x, log, keys, conditions, time }
    }

    /// Whether a column that no model reads yet would get a logarithmic axis.
    pub fn suits_log(name: &str, values: &[f64]) -> bool {
        !is_clock(name) && is_spread_out(values.iter().copied().filter(|&value| value != 0.0))
    }

    /// One condition's rows by their time, each with a label, where `x` is a coordinate. Otherwise all in one.
    pub fn times(&self, table: &Table, rows: &[usize]) -> Vec<(String, Vec<usize>)> {
        let Some(column) = self.time.as_ref().and_then(|name| table.find(name)) else {
            return vec![(String::new(), rows.to_vec())];
        };
        let mut times = split(table, self.time.as_slice(), rows);
        if let Ok(values) = column.numbers() {
            times.sort_by_cached_key(|rows| ordered(values[rows[0]]));
        }
        times.into_iter().map(|rows| (captioned(column, rows[0]), rows)).collect()
    }

    /// A name for each condition: from a column of text that tells them apart, or else from the keys.
    pub fn titles(&self, table: &Table) -> Vec<String> {
        let tells_apart = |column: &&Column| {
            column.is_text()
                && self.conditions.iter().all(|rows| rows.iter().all(|&row| column.label(row) == column.label(rows[0])))
                && self.conditions.iter().map(|rows| column.label(rows[0])).all_unique()
        };
        let named = if self.keys.len() > 1 { table.columns().iter().find(tells_apart) } else { None };
        let keys = || self.keys.iter().filter_map(|name| table.find(name)).take(3);
        let title = |rows: &Vec<usize>| match named {
            Some(column) => column.display(rows[0], 4),
            None => keys().map(|column| captioned(column, rows[0])).join(", "),
        };
        self.conditions.iter().map(title).collect()
    }

    /// Copies of the first of these rows, with `x` running finely over their range and through their own values.
    pub fn fine(&self, study: &Study, rows: &[usize], points: usize) -> Result<Table> {
        let Some(name) = &self.x else { return Ok(study.table.take(rows)) };
        let column = study.table.column(name)?;
        let all = column.numbers()?;
        let mut x: Vec<f64> = rows.iter().map(|&row| all[row]).filter(|x| x.is_finite()).collect();
        let [mut low, high] = min_max(x.iter().copied());
        if name == "t" && !study.model.states.is_empty() {
            low = low.min(study.model.start_time);
        }
        if self.log && low == 0.0 {
            low = x.iter().copied().filter(|&x| x > 0.0).reduce(f64::min).map_or(0.0, |least| least / 3.0);
        }
        if x.len() > points {
            x.clear();
        }
        let between = |share: f64| if self.log { low * (high / low).powf(share) } else { low + share * (high - low) };
        x.extend((0..points).filter(|_| low < high).map(|k| between(k as f64 / (points - 1) as f64).clamp(low, high)));
        let x = distinct(x);
        let mut table = study.table.take(&vec![rows[0]; x.len()]);
        table.set(Column::of_numbers(&column.name, x));
        Ok(table)
    }
}

fn captioned(column: &Column, row: usize) -> String {
    format!("{} = {}", column.caption(), column.display(row, 4))
}

/// Whether the model computes with a column's values, rather than using them to pick a level.
fn is_number_in(model: &Model, name: &str) -> bool {
    let is_key = model.parameters.iter().any(|parameter| parameter.per.iter().any(|key| key == name));
    !is_key && (name == "t" || model.columns.iter().any(|column| column.name == name && column.equals.is_none()))
}

/// Whether a word of a column's name says that it holds times. Readers take those as linear, however they were spaced.
fn is_clock(name: &str) -> bool {
    const WORDS: [&str; 10] = ["t", "time", "second", "sec", "minute", "hour", "day", "week", "month", "year"];
    let name = name.to_lowercase();
    let is_time = |word: &str| WORDS.contains(&word) || word.strip_suffix('s').is_some_and(|one| WORDS.contains(&one));
    // What follows these is a unit, as in `dose (mg/day)` and `dose_per_day`.
    let words = name.split(['(', '[', '/']).take(1).flat_map(|bare| bare.split(|c: char| !c.is_alphabetic()));
    words.take_while(|word| *word != "per").any(is_time)
}

/// Positive, and more evenly spread on a log scale than on a linear one.
fn is_spread_out(values: impl Iterator<Item = f64>) -> bool {
    let values = distinct(values.filter(|value| value.is_finite()));
    let (Some(&least), Some(&most)) = (values.first(), values.last()) else { return false };
    least > 0.0 && most > 100.0 * least && values[(values.len() - 1) / 2] < 0.1 * most
}
