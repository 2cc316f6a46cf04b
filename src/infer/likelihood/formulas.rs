//! The quantities that a model derives, or that a user asks for by name or as expressions.

use itertools::Itertools;

use super::problem::Problem;
use super::quantity::Quantity;
use super::structure;
use super::study::Study;
use crate::model::{Model, NodeId, Reads};
use crate::solve::{Binding, Experiment, Instance, instances};
use crate::work::{Cancel, Diagnostic, Error, Result};

/// Named expressions, compiled once for all groups.
pub struct Formulas {
    model: Model,
    /// Each name, and its expression unless it is a parameter's. The expressions are the binding's readouts.
    entries: Vec<(String, Option<NodeId>)>,
    binding: Option<Binding>,
    /// The user asked for them, so one that has no single value is an error.
    are_asked: bool,
}

impl Study {
    /// The model's derived quantities.
    pub fn derived(&self) -> Result<Formulas> {
        let model = &self.model;
        // Those that have a value on one row may have one in a group.
        let is_complete = |&row: &usize| (0..self.observed.len()).any(|o| self.binding.is_complete(o, row));
        let first = Vec::from_iter((0..self.table.rows()).find(is_complete));
        let is_derived = |node: NodeId| {
            let reads = model.graph.reads(node);
            !reads.any(Reads::GRADIENT | Reads::SETTLING) && instances(model, node, &self.table, &first).is_ok()
        };
        let definitions = model.definitions.iter().filter(|definition| is_derived(definition.node));
        self.compile(model.clone(), definitions.map(|d| (d.name.clone(), Some(d.node))).collect(), false)
    }

    /// Parameters, derived quantities or expressions, as the user wrote them.
    pub fn formulas(&self, texts: &[String]) -> Result<Formulas> {
        let (mut model, mut entries) = (self.model.clone(), Vec::new());
        for text in texts.iter().map(|text| text.trim()).unique() {
            let is_parameter = model.parameters.iter().any(|parameter| names(text, &parameter.name));
            entries.push((text.to_owned(), if is_parameter { None } else { Some(self.parse(&mut model, text)?) }));
        }
        self.compile(model, entries, true)
    }

    fn parse(&self, model: &mut Model, text: &str) -> Result<NodeId> {
        let node = model.expression(text)?;
        if let Some(unknown) =
            model.columns[self.model.columns.len()..].iter().find(|c| self.table.find(&c.name).is_none())
        {
            let fault = Diagnostic::new(format!("`{}` is not a parameter or a derived quantity", unknown.name));
            return Err(fault.suggest(&unknown.name, model.declared_names()).into());
        }
        Ok(node)
    }

    fn compile(&self, model: Model, entries: Vec<(String, Option<NodeId>)>, are_asked: bool) -> Result<Formulas> {
        let readouts: Vec<Vec<NodeId>> = entries.iter().filter_map(|entry| Some(vec![entry.1?])).collect();
        let binding = (!readouts.is_empty()).then(|| self.bind(&model, &readouts, &[&self.table])).transpose()?;
        Ok(Formulas { model, entries, binding, are_asked })
    }
}

/// Whether `full` is the name `declared`, or one of its levels.
fn names(full: &str, declared: &str) -> bool {
    let is_level = |rest: &str| rest.starts_with('[') && rest.find(']') == Some(rest.len() - 1);
    full.strip_prefix(declared).is_some_and(|rest| rest.is_empty() || is_level(rest))
}

/// One value of a formula to first order.
pub struct Expansion {
    pub name: String,
    pub log: bool,
    /// `NaN` where it is undefined.
    pub value: f64,
    /// In the position: the entries that can be nonzero.
    pub gradient: Vec<(usize, f64)>,
}

impl Formulas {
    /// One for each formula, or for each of its levels where it reads a parameter with `per`.
    pub fn quantities(&self, problem: &Problem) -> Result<Vec<Quantity>> {
        let (mut found, mut expressions) = (Vec::new(), self.instances(problem)?.into_iter().enumerate());
        for (name, node) in &self.entries {
            let Some((node, (readout, instances))) = node.and_then(|node| Some((node, expressions.next()?))) else {
                found.extend(estimated(problem, name)?);
                continue;
            };
            for Instance { suffix, row } in instances {
                let (log, experiment) = (structure::is_positive(&self.model, node), self.at(problem, readout, &[row])?);
                found.push(Quantity::computed(format!("{name}{suffix}"), log, experiment));
            }
        }
        Ok(found)
    }

    /// The expressions among the quantities, at these values of the parameters. One run gives all the levels of each.
    pub fn expand(
        &self,
        problem: &Problem,
        values: &[f64],
        with_gradients: bool,
        cancel: &Cancel,
    ) -> Result<Vec<Expansion>> {
        let mut all = Vec::new();
        for (readout, ((name, node), instances)) in self.expressions().zip(self.instances(problem)?).enumerate() {
            let (rows, first) = (Vec::from_iter(instances.iter().map(|instance| instance.row)), all.len());
            let log = structure::is_positive(&self.model, node);
            let names = instances.into_iter().map(|Instance { suffix, .. }| format!("{name}{suffix}"));
            all.extend(names.map(|name| Expansion { name, log, value: f64::NAN, gradient: Vec::new() }));
            // A level whose solve fails must not take the others with it.
            let mut parts = Vec::from_iter((!rows.is_empty()).then_some(&rows[..]));
            while let Some(part) = parts.pop() {
                let mut simulator = problem.simulator(&self.at(problem, readout, part)?, cancel);
                let outcome = simulator.run(values, with_gradients, &mut |block| {
                    for (r, row) in block.rows.iter().enumerate() {
                        let own = &mut all[first + rows.partition_point(|other| other < row)];
                        own.value = block.values(0)[r];
                        if with_gradients {
                            own.gradient = problem.slopes(block, r, values).collect();
                        }
                    }
                });
                cancel.check()?;
                if outcome.is_err() && part.len() > 1 {
                    parts.extend(part.chunks(part.len().div_ceil(2)));
                }
            }
        }
        Ok(all)
    }

    fn expressions(&self) -> impl Iterator<Item = (&str, NodeId)> {
        self.entries.iter().filter_map(|(name, node)| Some((name.as_str(), (*node)?)))
    }

    /// For each expression, ascending in their rows.
    fn instances(&self, problem: &Problem) -> Result<Vec<Vec<Instance>>> {
        let Some(binding) = &self.binding else { return Ok(Vec::new()) };
        let used = problem.used_rows();
        let of = |(readout, (name, node)): (usize, (&str, NodeId))| {
            let rows: Vec<usize> = used.iter().copied().filter(|&row| binding.is_complete(readout, row)).collect();
            match instances(&self.model, node, &problem.study.table, &rows) {
                Err(error) if self.are_asked => {
                    Err(Error::new(format!("`{name}` is no single number: {}", error.brief())))
                }
                found => Ok(found.unwrap_or_default()),
            }
        };
        self.expressions().enumerate().map(of).collect()
    }

    /// One expression at some rows.
    fn at(&self, problem: &Problem, readout: usize, rows: &[usize]) -> Result<Experiment> {
        let all = Vec::from_iter((0..self.expressions().count()).map(|k| if k == readout { rows } else { &[] }));
        problem.experiment_of(self.binding.as_ref().expect("there is an expression"), &all)
    }
}

/// The estimated parameter of that name, or all its levels.
fn estimated(problem: &Problem, name: &str) -> Result<Vec<Quantity>> {
    let matching = (0..problem.free.len()).filter(|&i| names(problem.name(i), name));
    let found = Quantity::parameters(problem, matching);
    if !found.is_empty() {
        return Ok(found);
    }
    let known = problem.parameters.iter().map(|parameter| parameter.name.as_str());
    if known.clone().any(|known| names(known, name)) {
        return Err(Diagnostic::new(format!("`{name}` is fixed in the fit")).hint("take it out of `fix`").into());
    }
    Err(Diagnostic::new(format!("the fit has no parameter `{name}`")).suggest(name, known).into())
}
