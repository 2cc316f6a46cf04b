//! A problem row by row: residuals and simulated observations.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::limits::Limits;
use super::noise::Noise;
use super::problem::Problem;
use super::serial::correlate;
use super::study::{Observed, bind};
use crate::solve::{Experiment, Failure};
use crate::table::{Censoring, Table};
use crate::work::{Cancel, Random, Result};

#[derive(Debug, Clone, Copy)]
pub struct Residual {
    pub row: usize,
    pub observed: f64,
    pub fitted: f64,
    /// Under serial noise, given the row before.
    pub standardised: f64,
    /// Not censored.
    pub is_exact: bool,
}

/// Of one observed column.
#[derive(Debug, Clone)]
pub struct Residuals {
    pub observation: usize,
    /// Which of the observation's columns it is.
    pub part: usize,
    pub column: String,
    /// Ascending.
    pub rows: Vec<Residual>,
}

impl Residuals {
    pub fn at<'a>(&'a self, rows: &'a [usize]) -> impl Iterator<Item = &'a Residual> {
        rows.iter().filter_map(|row| self.rows.binary_search_by_key(row, |r| r.row).ok().map(|k| &self.rows[k]))
    }
}

/// Is shown an observation's index, one of its rows, and the distribution there.
type Visit<'a> = dyn FnMut(usize, usize, Noise) + 'a;

impl Problem {
    /// Visits the rows at these values.
    pub fn each_row(&self, values: &[f64], cancel: &Cancel, visit: &mut Visit) -> Result<(), Failure> {
        self.each_row_of(&self.experiment, values, cancel, visit)
    }

    /// The same for the observations' arguments at other rows.
    fn each_row_of(
        &self,
        experiment: &Experiment,
        values: &[f64],
        cancel: &Cancel,
        visit: &mut Visit,
    ) -> Result<(), Failure> {
        let mut arguments = Vec::new();
        self.simulator(experiment, cancel).run(values, false, &mut |block| {
            let observation = &self.study.model.observations[block.readout];
            for (r, &row) in block.rows.iter().enumerate() {
                arguments.clear();
                arguments.extend(block.at_row(r, observation.arguments.len()));
                visit(block.readout, row, Noise::new(observation.family, &arguments));
            }
        })
    }

    pub fn residuals(&self, values: &[f64], cancel: &Cancel) -> Result<Vec<Residuals>> {
        let mut all: Vec<Vec<Residuals>> = Vec::new();
        for (observation, statement) in self.study.model.observations.iter().enumerate() {
            let parts = statement.columns.iter().cloned().enumerate();
            all.push(parts.map(|(part, column)| Residuals { observation, part, column, rows: Vec::new() }).collect());
        }
        let mut memories = FxHashMap::default();
        self.each_row(values, cancel, &mut |observation, row, noise| {
            if !self.links[observation].is_empty() {
                memories.insert((observation, row), noise.arguments[2]);
            }
            let observed = &self.observed[observation];
            for (part, residuals) in all[observation].iter_mut().enumerate() {
                let (y, is_exact) = (observed.columns[part][row], observed.censoring_at(row) == Censoring::Exact);
                let (fitted, standardised) = (noise.centre(part), noise.standardised(part, y));
                residuals.rows.push(Residual { row, observed: y, fitted, standardised, is_exact });
            }
        })?;
        let mut all: Vec<Residuals> = all.into_iter().flatten().collect();
        all.iter_mut().for_each(|residuals| residuals.rows.sort_unstable_by_key(|r| r.row));
        for Residuals { observation, rows, .. } in &mut all {
            let mut before = 0.0;
            for link in &self.links[*observation] {
                let Ok(at) = rows.binary_search_by_key(&link.row, |r| r.row) else { continue };
                let ([kept, fresh], z) = (link.correlation(memories[&(*observation, link.row)]), rows[at].standardised);
                rows[at].standardised = (z - kept * std::mem::replace(&mut before, z)) / fresh;
            }
        }
        Ok(all)
    }

    /// The centre of an observed column at the rows of another table, for each (observation, part, table).
    pub fn centres(&self, values: &[f64], wanted: &[(usize, usize, &Table)], cancel: &Cancel) -> Result<Vec<Vec<f64>>> {
        let all = Table::stack(&wanted.iter().map(|(_, _, table)| (*table).clone()).collect::<Vec<_>>())?;
        let (mut rows, mut parts) = (vec![Vec::new(); self.rows.len()], Vec::new());
        for &(observation, part, table) in wanted {
            rows[observation].extend(parts.len()..parts.len() + table.rows());
            parts.extend(std::iter::repeat_n(part, table.rows()));
        }
        let binding = bind(self.study.binding.plan(), &[&all], &self.study.tables, &self.study.by)?;
        let experiment = self.experiment_of(&binding, &rows)?;
        let mut centres = vec![f64::NAN; all.rows()];
        self.each_row_of(&experiment, values, cancel, &mut |_, row, noise| centres[row] = noise.centre(parts[row]))?;
        let mut centres = centres.into_iter();
        Ok(wanted.iter().map(|(_, _, table)| centres.by_ref().take(table.rows()).collect()).collect())
    }

    /// The same problem with observations drawn from the model. A draw beyond its row's limit is censored.
    pub fn simulated(&self, values: &[f64], random: &mut Random, cancel: &Cancel) -> Result<Problem> {
        if self.is_population() {
            let drawn = self.conditional()?.simulated(&self.with_drawn_effects(values, random)?, random, cancel)?;
            return Ok(Problem { observed: drawn.observed, ..self.clone() });
        }
        let limits = |o: usize| [Censoring::Below, Censoring::Above].map(|side| Limits::of(self, o, side));
        let limits = Vec::from_iter((0..self.rows.len()).map(limits));
        let (mut drawn, mut y): (Vec<Observed>, _) = (self.observed.to_vec(), Vec::new());
        let mut serial = FxHashMap::default();
        self.each_row(values, cancel, &mut |o, row, noise| {
            if !self.links[o].is_empty() {
                serial.insert((o, row), [0, 1, 2].map(|argument| noise.arguments[argument]));
            }
            let (old, new) = (&self.observed[o], &mut drawn[o]);
            y.resize(old.columns.len(), 0.0);
            noise.draw(random, &mut y);
            if let Some(marks) = &mut new.censoring {
                let own = (old.columns[0][row], old.censoring_at(row));
                (y[0], Arc::make_mut(marks)[row]) = match limits[o].each_ref().map(|side| side.draw(own, random)) {
                    [lower, _] if y[0] < lower => (lower, Censoring::Below),
                    [_, upper] if y[0] > upper => (upper, Censoring::Above),
                    _ => (y[0], Censoring::Exact),
                };
            }
            new.columns.iter_mut().zip(&y).for_each(|(column, y)| Arc::make_mut(column)[row] = *y);
        })?;
        for (o, links) in self.links.iter().enumerate().filter(|(_, links)| !links.is_empty()) {
            let (family, y) = (self.family(o), Arc::make_mut(&mut drawn[o].columns[0]));
            correlate(family, links, |row| serial[&(o, row)], y);
        }
        Ok(Problem { observed: Arc::new(drawn), ..self.clone() })
    }

    /// The same problem with the model's own centres for observations.
    pub fn without_noise(&self, values: &[f64], cancel: &Cancel) -> Result<Problem> {
        let mut exact: Vec<Observed> =
            self.observed.iter().map(|own| Observed { censoring: None, ..own.clone() }).collect();
        self.each_row(values, cancel, &mut |o, row, noise| {
            exact[o].columns.iter_mut().enumerate().for_each(|(part, y)| Arc::make_mut(y)[row] = noise.centre(part));
        })?;
        Ok(Problem { observed: Arc::new(exact), ..self.clone() })
    }

    /// This problem with the observations of `new`, which were made from `old`. `None` unless `old` observes what this
    /// does, row by row.
    pub fn observing(&self, old: &Problem, new: &Problem) -> Option<Problem> {
        let replaced = |(own, rows): (&Observed, &Vec<usize>)| {
            let is_same = |a: &Arc<Vec<f64>>, b: &Arc<Vec<f64>>| rows.iter().all(|&row| b.get(row) == Some(&a[row]));
            let matches = |&o: &usize| {
                old.rows[o] == *rows && own.columns.iter().zip(&old.observed[o].columns).all(|(a, b)| is_same(a, b))
            };
            (0..old.rows.len()).find(matches).map(|o| new.observed[o].clone())
        };
        let observed = self.observed.iter().zip(&self.rows).map(replaced).collect::<Option<_>>()?;
        Some(Problem { observed: Arc::new(observed), ..self.clone() })
    }
}
