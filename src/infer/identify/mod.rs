//! Structural identifiability: what ideal data could tell about a model's parameters.

pub(super) mod algebra;
pub(super) mod cases;
pub(super) mod combine;
mod equivalent;
pub(super) mod exact;
mod linear;
pub(super) mod numerical;
mod system;
mod taylor;

use indexmap::IndexMap;
use itertools::Itertools;

use super::scenario::Scenario;
use crate::infer::likelihood::{declared_name, law_readouts};
use crate::model::{Model, NodeId, Observation, Parameter, Slot, Variable};
use crate::solve::parameters;
use crate::table::{Column, Table};
use crate::work::{Diagnostic, Error, Result, Work};
use algebra::{Residue, Scalar, Values};
use cases::{Cases, with_dynamics};
use combine::{NullSpaces, combinations};
use system::System;

pub(super) const MOST_PARAMETERS: usize = 500;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Verdict {
    Globally,
    /// With how many values give the same outputs, if that is known.
    Locally(Option<usize>),
    No,
    /// The singular values have no clear gap, or a switch may hide something from them.
    Undecided,
}

#[derive(Default)]
pub struct Identified {
    /// `None` if the rank is exact.
    pub singular_values: Option<Vec<f64>>,
    /// A lower bound if any verdict is undecided.
    pub rank: usize,
    pub verdicts: Vec<(String, Verdict)>,
    /// Fewer than the rank if no formula was found for some.
    pub combinations: Vec<String>,
    pub equation: Option<String>,
    /// As [`numerical::NumericalRank::unseen_thresholds`].
    pub unseen_thresholds: Vec<String>,
}

/// Whether the model needs a table to say at which values it is observed.
pub fn reads_columns(model: &Model) -> bool {
    let centres = model.observations.iter().flat_map(|observation| observation.arguments.clone());
    let read = model.graph.variables(&with_dynamics(model, &centres.collect_vec()));
    read.iter().any(|variable| matches!(variable, Variable::Column(_)))
        || model.parameters.iter().any(|parameter| !parameter.per.is_empty())
        || model.slots.iter().any(|slot| matches!(slot, Slot::Chosen(..)))
        || !model.side_keys().is_empty()
}

/// The rows of each observation: those where it has a value, or all if the data have none yet.
fn observed_rows(model: &Model, table: &Table) -> Vec<Vec<usize>> {
    let rows = |observation: &Observation| {
        let column = table.find(&observation.columns[0]);
        let filled = (0..table.rows()).filter(|&row| column.is_some_and(|own| !own.is_missing(row))).collect_vec();
        if filled.is_empty() { (0..table.rows()).collect() } else { filled }
    };
    model.observations.iter().map(rows).collect()
}

/// For each parameter, whether it does anything but shape the distribution of random effects.
fn of_one_subject(model: &Model, parameters: &[Parameter]) -> Vec<bool> {
    let arguments = Vec::from_iter(model.observations.iter().flat_map(|observation| observation.arguments.clone()));
    let [of_laws, of_rows] =
        [law_readouts(model).concat(), with_dynamics(model, &arguments)].map(|roots| model.graph.variables(&roots));
    let counts = |parameter: &Parameter| {
        let is_own = |own: &Parameter| own.name == parameter.name || own.name == declared_name(&parameter.name);
        let slot = model.parameters.iter().position(is_own).map(Variable::Parameter);
        slot.is_none_or(|slot| of_rows.contains(&slot) || !of_laws.contains(&slot))
    };
    parameters.iter().map(counts).collect()
}

/// `data` gives the columns that the model reads, and `tables` those tables that it names and that exist.
pub fn identify(
    model: &Model,
    data: Option<Table>,
    tables: &IndexMap<String, Table>,
    work: &Work,
) -> Result<Identified> {
    if model.observations.is_empty() {
        let fault = Diagnostic::new("the model observes nothing, so nothing can be identified");
        return Err(fault.hint("add a line such as `y ~ normal(mean, sigma)`").into());
    }
    let table =
        data.filter(|table| table.rows() > 0).unwrap_or_else(|| Table::new([Column::of_numbers("t", [f64::NAN])]));
    let rows = observed_rows(model, &table);
    let used = rows.iter().flatten().copied().sorted_unstable().collect_vec();
    let parameters = parameters(model, &table, &used)?;
    if parameters.len() > MOST_PARAMETERS {
        let fault = format!("`identify` takes {MOST_PARAMETERS} parameters, and this has {}", parameters.len());
        let hint = "a few groups show the same structure as all; pick them with `where`";
        return Err(Diagnostic::new(fault).hint(hint).into());
    }
    let scenario = Scenario { model, table: &table, tables, by: &[], parameters: &parameters };
    let mut cases = Cases::new(&scenario, &of_one_subject(model, &parameters), &rows, &work.cancel)?;
    if cases.unknown.is_empty() {
        return Err(Error::new("the model has no parameters but those of the noise, so there is nothing to identify"));
    }
    let found = match exact::null_spaces(&scenario, &mut cases, work)? {
        Some((systems, mut null_spaces)) => {
            let mut found = described(&scenario, &mut cases, &mut null_spaces, work)?;
            count_solutions(&mut found, &mut cases, &systems, work)?;
            found
        }
        None => numerically(&scenario, &mut cases, work)?,
    };
    Ok(Identified { equation: linear::equation(model), ..found })
}

/// Sharpens `locally` wherever the systems are linear.
fn count_solutions(found: &mut Identified, cases: &mut Cases, systems: &[System], work: &Work) -> Result<()> {
    if cases.model.states.is_empty() {
        return Ok(());
    }
    let (nodes, mut random) = (cases.parameters(), work.seed.named("solutions").random());
    let mut point = Values::new(nodes.iter().map(|_| Residue::random(&mut random)).collect());
    let is_local = |(_, entry): &(NodeId, &mut (String, Verdict))| entry.1 == Verdict::Locally(None);
    let (wanted, entries): (Vec<_>, Vec<_>) = nodes.into_iter().zip(&mut found.verdicts).filter(is_local).unzip();
    let counts = linear::solutions(&cases.model, systems, &mut point, &wanted, &work.cancel)?;
    for (entry, count) in entries.into_iter().zip(counts) {
        entry.1 = if count == Some(1) { Verdict::Globally } else { Verdict::Locally(count) };
    }
    Ok(())
}

fn numerically(scenario: &Scenario, cases: &mut Cases, work: &Work) -> Result<Identified> {
    let mut finding = numerical::ideally(scenario, cases, work)?;
    let singular_values = Some(finding.singular_values);
    if finding.is_clear {
        let mut found = described(scenario, cases, &mut finding.null_spaces, work)?;
        if !finding.unseen_thresholds.is_empty() {
            found.unseen_thresholds = finding.unseen_thresholds.iter().map(|&i| found.verdicts[i].0.clone()).collect();
            found.verdicts.iter_mut().filter(|own| own.1 == Verdict::No).for_each(|own| own.1 = Verdict::Undecided);
        } else if let Some(systems) = equivalent::systems(scenario, cases) {
            count_solutions(&mut found, cases, &systems, work)?;
        }
        return Ok(Identified { singular_values, ..found });
    }
    let verdicts = cases.unknown.iter().map(|&i| (scenario.parameters[i].name.clone(), Verdict::Undecided)).collect();
    Ok(Identified { singular_values, rank: finding.null_spaces.rank(), verdicts, ..Identified::default() })
}

fn described<S: Scalar>(
    scenario: &Scenario,
    cases: &mut Cases,
    null_spaces: &mut NullSpaces<S>,
    work: &Work,
) -> Result<Identified> {
    let nodes = cases.parameters();
    let verdict = |(node, &index): (NodeId, &usize)| {
        let is_invariant = null_spaces.is_invariant(&mut cases.model.graph, node);
        (scenario.parameters[index].name.clone(), if is_invariant { Verdict::Locally(None) } else { Verdict::No })
    };
    let verdicts = nodes.into_iter().zip(&cases.unknown).map(verdict).collect();
    let found = combinations(cases, null_spaces, &work.cancel)?;
    let combinations = found.iter().map(|combination| cases.model.show(combination.node)).collect();
    Ok(Identified { rank: null_spaces.rank(), verdicts, combinations, ..Identified::default() })
}
