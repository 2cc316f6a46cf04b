//! What is predicted, at which rows, and its evaluation.

use std::ops::Range;
use std::sync::Arc;

use indexmap::IndexSet;

use super::band::{Band, union};
use crate::infer::likelihood::{Noise, Problem, predictors};
use crate::model::{Binary, Family, Model, NodeId, Unary};
use crate::solve::{Binding, Failure, Plan, Simulator};
use crate::work::{Cancel, Diagnostic, Result};

/// An observed column or an expression.
pub struct Target {
    pub name: String,
    pub observed: Option<Observed>,
}

#[derive(Clone, Copy)]
pub struct Observed {
    pub observation: usize,
    /// Which of the observation's columns it is.
    pub part: usize,
    pub family: Family,
    /// That of the family's arguments.
    readout: usize,
}

/// A model compiled for its targets. The first readouts are their centres, in order.
pub struct Targets {
    pub all: Vec<Target>,
    pub plan: Arc<Plan>,
}

impl Targets {
    /// With nothing named, every observed column.
    pub fn new(mut model: Model, of: &[String]) -> Result<Targets> {
        let columns = model.observations.iter().flat_map(|observation| observation.columns.clone());
        let names: IndexSet<String> = if of.is_empty() { columns.collect() } else { of.iter().cloned().collect() };
        if names.is_empty() {
            return Err(Diagnostic::new("the model observes nothing").hint("say what to predict in `of`").into());
        }
        let (mut all, mut centres, mut arguments) = (Vec::new(), Vec::new(), Vec::new());
        for name in &names {
            let has = |columns: &[String]| columns.iter().position(|column| column == name);
            let found = model.observations.iter().enumerate().find_map(|(o, each)| Some((o, has(&each.columns)?)));
            let own = found.map(|(observation, part)| centre(&mut model, observation, part));
            // In `x ~ normal(2 * x, 1)` the name is a state's as well as a column's, and `of` means the state.
            let is_declared = !of.is_empty() && model.declared_names().any(|declared| declared == name);
            let node = match own {
                Some(node) if !is_declared => node,
                _ => model.expression(name)?,
            };
            let observed = found.filter(|_| own == Some(node)).map(|(observation, part)| {
                let statement = &model.observations[observation];
                arguments.push(statement.arguments.clone());
                Observed { observation, part, family: statement.family, readout: names.len() + arguments.len() - 1 }
            });
            centres.push(vec![node]);
            all.push(Target { name: name.clone(), observed });
        }
        Ok(Targets { all, plan: Plan::new(model, &[centres, arguments].concat())? })
    }

    /// The columns that a target's centre depends on, the time and the coordinates first.
    pub fn needs(&self, target: usize) -> IndexSet<&str> {
        predictors(&self.plan, target)
    }

    /// The further columns that its noise depends on.
    pub fn noise_needs(&self, target: usize) -> IndexSet<&str> {
        let of_noise = self.all[target].observed.map(|observed| self.needs(observed.readout));
        &of_noise.unwrap_or_default() - &self.needs(target)
    }
}

/// As [`Noise::centre`], as an expression.
fn centre(model: &mut Model, observation: usize, part: usize) -> NodeId {
    let (statement, graph) = (&model.observations[observation], &mut model.graph);
    let a = &statement.arguments;
    match statement.family {
        family if family.has_total() => graph.binary(Binary::Multiply, a[0], a[1 + part]),
        Family::Gamma => graph.binary(Binary::Divide, a[0], a[1]),
        family @ (Family::Exponential | Family::Rayleigh) => {
            let unit = graph.number(Noise::new(family, &[1.0]).centre(0));
            graph.binary(if family == Family::Rayleigh { Binary::Multiply } else { Binary::Divide }, unit, a[0])
        }
        Family::Beta => {
            let sum = graph.binary(Binary::Add, a[0], a[1]);
            graph.binary(Binary::Divide, a[0], sum)
        }
        Family::Uniform => {
            let (half, sum) = (graph.number(0.5), graph.binary(Binary::Add, a[0], a[1]));
            graph.binary(Binary::Multiply, half, sum)
        }
        Family::LogUniform => {
            let (width, ratio) = (graph.binary(Binary::Subtract, a[1], a[0]), graph.binary(Binary::Divide, a[1], a[0]));
            let logarithm = graph.unary(Unary::Log, ratio);
            graph.binary(Binary::Divide, width, logarithm)
        }
        _ => a[0],
    }
}

/// Targets tied to a table in which each row predicts one of them.
pub struct Sites {
    pub targets: Arc<Targets>,
    pub binding: Binding,
    pub target_of: Vec<usize>,
}

impl Sites {
    pub fn target(&self, row: usize) -> &Target {
        &self.targets.all[self.target_of[row]]
    }

    /// The rows of each readout, without those that lack a value that it reads.
    pub fn readout_rows(&self, rows: impl Iterator<Item = usize>) -> Vec<Vec<usize>> {
        let observed = self.targets.all.iter().filter(|target| target.observed.is_some()).count();
        let mut all = vec![Vec::new(); self.targets.all.len() + observed];
        for row in rows {
            let noise = self.target(row).observed.map(|observed| observed.readout);
            let readouts = noise.into_iter().chain([self.target_of[row]]);
            readouts.filter(|&own| self.binding.is_complete(own, row)).for_each(|own| all[own].push(row));
        }
        all
    }

    /// Some rows under a fit's parameters.
    pub fn forecast(&self, problem: &Problem, rows: Range<usize>, cancel: &Cancel) -> Result<Forecast<'_>> {
        let readouts = self.readout_rows(rows.clone());
        let experiment = problem.experiment_of(&self.binding, &readouts)?;
        Ok(Forecast { sites: self, rows, simulator: problem.simulator(&experiment, cancel) })
    }
}

pub enum Reading<'a> {
    Centre(f64),
    /// With the column that is meant.
    Noise(Noise<'a>, usize),
}

/// Some rows of the sites, with the scratch memory of one task. Results count rows from the first of these.
pub struct Forecast<'a> {
    pub sites: &'a Sites,
    pub rows: Range<usize>,
    pub simulator: Simulator,
}

impl Forecast<'_> {
    pub fn visit(&mut self, values: &[f64], visit: &mut dyn FnMut(usize, Reading)) -> Result<(), Failure> {
        let (sites, first, mut arguments) = (self.sites, self.rows.start, Vec::new());
        self.simulator.run(values, false, &mut |block| {
            for (r, &row) in block.rows.iter().enumerate() {
                match sites.target(row).observed.filter(|observed| observed.readout == block.readout) {
                    None => visit(row - first, Reading::Centre(block.values(0)[r])),
                    Some(Observed { observation, part, family, .. }) => {
                        let count = sites.targets.plan.model().observations[observation].arguments.len();
                        arguments.clear();
                        arguments.extend(block.at_row(r, count));
                        visit(row - first, Reading::Noise(Noise::new(family, &arguments), part));
                    }
                }
            }
        })
    }

    /// Each row's centre, and any quantiles of its noise, at these values alone.
    pub fn bands(&mut self, values: &[f64], quantiles: Option<[f64; 2]>) -> Result<Vec<Band>, Failure> {
        let mut bands = vec![Band::default(); self.rows.len()];
        self.widen(values, quantiles, &mut bands).map(|()| bands)
    }

    /// Widens the bands to hold the centres, and any quantiles of the noise, at these values.
    pub fn widen(&mut self, values: &[f64], quantiles: Option<[f64; 2]>, bands: &mut [Band]) -> Result<(), Failure> {
        self.visit(values, &mut |k, reading| match reading {
            Reading::Centre(centre) => bands[k].mean = union(bands[k].mean, [finite(centre); 2]),
            Reading::Noise(noise, part) => {
                let Some(quantiles) = quantiles.filter(|_| noise.unfit().is_none()) else { return };
                // A count's quantile takes a search, so the distribution function first says whether it matters.
                let [lower, upper] = &mut bands[k].data;
                if lower.is_nan() || noise.cdf(part, lower.next_down()) >= quantiles[0] {
                    *lower = lower.min(noise.quantile(part, quantiles[0]));
                }
                if upper.is_nan() || noise.cdf(part, *upper) < quantiles[1] {
                    *upper = upper.max(noise.quantile(part, quantiles[1]));
                }
            }
        })
    }

    /// Shows each row's centre, with those entries of its gradient in the position `x` that can be nonzero.
    pub fn expand(&mut self, problem: &Problem, x: &[f64], visit: &mut Expanded) -> Result<(), Failure> {
        let (values, first, centres) = (problem.values(x), self.rows.start, self.sites.targets.all.len());
        let mut gradient = Vec::new();
        self.simulator.run(&values, true, &mut |block| {
            for (r, &row) in block.rows.iter().enumerate().filter(|_| block.readout < centres) {
                gradient.clear();
                gradient.extend(problem.slopes(block, r, &values));
                visit(row - first, block.values(0)[r], &gradient);
            }
        })
    }

    /// Each row's centre, with its whole gradient.
    pub fn slopes(&mut self, problem: &Problem, x: &[f64]) -> Result<Vec<(f64, Vec<f64>)>, Failure> {
        let mut all = vec![(f64::NAN, vec![0.0; x.len()]); self.rows.len()];
        self.expand(problem, x, &mut |row, centre, gradient| {
            all[row].0 = finite(centre);
            gradient.iter().for_each(|&(i, slope)| all[row].1[i] = slope);
        })?;
        Ok(all)
    }
}

/// An overflow within a formula, as of `x^n` in a steep Hill curve, says nothing of its value.
fn finite(value: f64) -> f64 {
    if value.is_finite() { value } else { f64::NAN }
}

type Expanded<'a> = dyn FnMut(usize, f64, &[(usize, f64)]) + 'a;
