//! A model as its rows see it: with numbers for columns, and the right level of each parameter.

use indexmap::{IndexMap, IndexSet};
use itertools::Either::{Left, Right};
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::system::System;
use crate::infer::scenario::Scenario;
use crate::model::{Model, NodeId, Observation, Parameter, Reads, Slot, Variable};
use crate::work::{Cancel, Error, Result};

/// More distinct rows than this, for each set of parameters, add nothing to a rank.
const MOST_CASES: usize = 400;

/// The rows that agree in all that the model reads, time and place aside.
pub struct Case {
    pub row: usize,
    /// What is measured there, by index.
    pub observations: IndexSet<usize>,
    slots: Vec<NodeId>,
    columns: Vec<NodeId>,
}

pub struct Cases {
    /// A copy of the model in which `Variable::Parameter(i)` is the `i`th of `unknown`.
    pub model: Model,
    /// The free parameters that do more than set the noise, by index into the scenario's.
    pub unknown: Vec<usize>,
    /// For each observation, the arguments that tell about them.
    pub outputs: Vec<Vec<NodeId>>,
    pub all: Vec<Case>,
    /// The model's own slots, then its columns.
    variables: Vec<NodeId>,
    /// For each of the model's own slots, whether all rows see the same parameter there.
    shared: Vec<bool>,
}

/// All that these expressions read, through the states too.
pub fn with_dynamics(model: &Model, roots: &[NodeId]) -> Vec<NodeId> {
    let solves = roots.iter().any(|&root| model.graph.reads(root).any(Reads::STATE | Reads::HISTORY));
    roots.iter().copied().chain(model.dynamics().into_iter().filter(|_| solves)).collect()
}

/// The arguments of each observation that tell about the process, and the slots that only set the noise.
///
/// A spread counts if it adds to what the centre says, and no parameter of the noise can make up for it.
fn outputs(model: &mut Model) -> (Vec<Vec<NodeId>>, Vec<Variable>) {
    let split = |observation: &Observation| -> (Vec<_>, Vec<_>) {
        let arguments = observation.arguments.iter().copied().enumerate();
        arguments.partition_map(|(a, node)| if observation.family.moves_centre(a) { Left(node) } else { Right(node) })
    };
    let (mut outputs, spreads): (Vec<Vec<NodeId>>, Vec<Vec<NodeId>>) = model.observations.iter().map(split).unzip();
    let process = model.graph.variables(&[outputs.concat(), model.dynamics()].concat());
    let mut noise = model.graph.variables(&spreads.concat());
    noise.retain(|variable| matches!(variable, Variable::Parameter(_)) && !process.contains(variable));
    for (outputs, spreads) in outputs.iter_mut().zip(spreads) {
        let known = outputs.iter().map(|&centre| (centre, model.graph.number(1.0))).collect();
        for (spread, rest) in spreads.iter().zip(model.graph.substitute(&spreads, &known)) {
            let adds = model.graph.reads(rest).any(Reads::PARAMETER | Reads::STATE | Reads::HISTORY);
            if adds && !model.graph.variables(&[rest]).iter().any(|variable| noise.contains(variable)) {
                outputs.push(*spread);
            }
        }
    }
    (outputs, noise)
}

/// What a variable is at a row: a free parameter, or else the bits of a number.
type Reading = (Option<usize>, u64);

/// For each row and observation, the readings of `variables`; those that the observation ignores are 1.
fn readings(
    scenario: &Scenario,
    free: &[bool],
    rows: &[Vec<usize>],
    variables: &[NodeId],
    cancel: &Cancel,
) -> Result<Vec<Row>> {
    let model = scenario.model;
    let read = |observation: &Observation| -> Vec<NodeId> {
        let all = model.graph.reachable(&with_dynamics(model, &observation.arguments), &|_| false);
        variables.iter().copied().filter(|variable| all.binary_search(variable).is_ok()).collect()
    };
    let readouts: Vec<Vec<NodeId>> = model.observations.iter().map(read).collect();
    let binding = scenario.bind(&readouts)?;
    let complete =
        |(o, rows): (usize, &Vec<usize>)| rows.iter().copied().filter(|&row| binding.is_complete(o, row)).collect();
    let rows: Vec<Vec<usize>> = rows.iter().enumerate().map(complete).collect();
    let experiment = binding.experiment(scenario.parameters, free, &Vec::from_iter(rows.iter().map(Vec::as_slice)))?;
    let values: Vec<f64> = scenario.parameters.iter().map(|parameter| parameter.start.unwrap_or(1.0)).collect();
    let sides = model.side_keys();
    let mut side_of = vec![0; scenario.table.rows()];
    for (side, group) in if sides.is_empty() { Vec::new() } else { scenario.table.groups(&sides)? }.iter().enumerate() {
        group.rows.iter().for_each(|&row| side_of[row] = side);
    }
    let mut found = IndexMap::new();
    let outcome = experiment.simulator(cancel).run(&values, true, &mut |block| {
        let outputs = variables.iter().map(|id| readouts[block.readout].iter().position(|own| own == id)).collect_vec();
        let source = |output: usize| (0..block.parameters.len()).find(|&j| block.gradient(output, j)[0] != 0.0);
        let sources = outputs.iter().map(|output| output.and_then(source).map(|j| block.parameters[j])).collect_vec();
        for (position, &row) in block.rows.iter().enumerate() {
            let value = |output: &Option<usize>| output.map_or(1.0, |output| block.values(output)[position]).to_bits();
            let readings: Vec<Reading> = sources.iter().copied().zip(outputs.iter().map(value)).collect();
            found.entry((block.readout, side_of[row], readings)).or_insert(row);
        }
    });
    cancel.check()?;
    if outcome.is_err() || found.is_empty() {
        return Err(Error::new("no row of the data has all the values that the model reads"));
    }
    Ok(found.into_iter().map(|((observation, side, readings), row)| Row { row, observation, side, readings }).collect())
}

struct Row {
    row: usize,
    observation: usize,
    /// Tells apart the rows that see different parts of other tables.
    side: usize,
    readings: Vec<Reading>,
}

/// At most about [`MOST_CASES`] of these, evenly spread, with the extremes of every column among them.
fn thinned(cases: Vec<Case>, model: &Model) -> Vec<Case> {
    let mut kept: IndexSet<usize> = (0..cases.len()).step_by(cases.len().div_ceil(MOST_CASES)).collect();
    for column in 0..model.columns.len() {
        let value = |index: &usize| model.graph.as_number(cases[*index].columns[column]).unwrap_or(0.0);
        let order = |a: &usize, b: &usize| value(a).total_cmp(&value(b));
        kept.extend((0..cases.len()).min_by(order).into_iter().chain((0..cases.len()).max_by(order)));
    }
    cases.into_iter().enumerate().filter(|(index, _)| kept.contains(index)).map(|(_, case)| case).collect()
}

impl Cases {
    /// `free` says which parameters are estimated, and `rows` where each observation is made.
    pub fn new(scenario: &Scenario, free: &[bool], rows: &[Vec<usize>], cancel: &Cancel) -> Result<Cases> {
        let mut model = scenario.model.clone();
        let (outputs, noise_slots) = outputs(&mut model);
        let slots = model.slots.len();
        let variables = (0..slots).map(Variable::Parameter).chain((0..model.columns.len()).map(Variable::Column));
        let variables: Vec<NodeId> = variables.map(|variable| model.graph.variable(variable)).collect();
        let rows = readings(&Scenario { model: &model, ..*scenario }, free, rows, &variables, cancel)?;

        let (mut in_noise, mut in_process) = (IndexSet::new(), IndexSet::new());
        for (slot, (source, _)) in rows.iter().flat_map(|row| row.readings.iter().enumerate()) {
            let users = if noise_slots.contains(&Variable::Parameter(slot)) { &mut in_noise } else { &mut in_process };
            users.extend(*source);
        }
        let is_unknown = |i: &usize| free[*i] && (in_process.contains(i) || !in_noise.contains(i));
        let unknown: Vec<usize> = (0..scenario.parameters.len()).filter(is_unknown).collect();

        let mut alike: IndexMap<_, IndexMap<_, Case>> = IndexMap::new();
        for Row { row, observation, side, readings } in rows {
            let node = |(slot, &(source, bits)): (usize, &Reading)| match source.map(|i| unknown.binary_search(&i)) {
                _ if noise_slots.contains(&Variable::Parameter(slot)) => model.graph.number(1.0),
                Some(Ok(index)) => model.graph.variable(Variable::Parameter(index)),
                _ => model.graph.number(f64::from_bits(bits)),
            };
            let mut own: Vec<NodeId> = readings.iter().enumerate().map(node).collect();
            let columns = own.split_off(slots);
            let cases = alike.entry(own.clone()).or_default();
            let case = Case { row, observations: IndexSet::new(), slots: own, columns: columns.clone() };
            cases.entry((side, columns)).or_insert(case).observations.insert(observation);
        }
        let all = alike.into_values().flat_map(|cases| thinned(cases.into_values().collect(), &model)).collect();

        let slot = |&index: &usize| {
            let Parameter { name, span, .. } = &scenario.parameters[index];
            let declared = model.parameters.iter().position(|declared| declared.name == *name);
            declared.map_or_else(|| Slot::Level(name.clone(), model.place(span)), Slot::Declared)
        };
        let is_shared = |(index, slot): (usize, &Slot)| match slot {
            _ if noise_slots.contains(&Variable::Parameter(index)) => false,
            Slot::Declared(own) => model.parameters[*own].per.is_empty(),
            _ => false,
        };
        let shared = model.slots.iter().enumerate().map(is_shared).collect();
        model.slots = unknown.iter().map(slot).collect();
        Ok(Cases { model, unknown, outputs, all, variables, shared })
    }

    /// Whether a variable of the original model is one parameter of the process.
    pub fn is_shared(&self, variable: Variable) -> bool {
        matches!(variable, Variable::Parameter(slot) if self.shared[slot])
    }

    /// The outputs, and all that drives the states.
    pub fn roots(&self) -> Vec<NodeId> {
        [self.outputs.concat(), self.model.dynamics()].concat()
    }

    pub fn parameters(&mut self) -> Vec<NodeId> {
        (0..self.unknown.len()).map(|index| self.model.graph.variable(Variable::Parameter(index))).collect()
    }

    /// Expressions of the original model, as one case sees them.
    pub fn seen(&mut self, case: usize, roots: &[NodeId]) -> Vec<NodeId> {
        let Case { slots, columns, .. } = &self.all[case];
        let replacements: FxHashMap<_, _> =
            self.variables.iter().copied().zip([&slots[..], columns].concat()).collect();
        self.model.graph.substitute(roots, &replacements)
    }

    /// The same with the columns left in, for each distinct choice of parameters.
    pub fn generic(&mut self, roots: &[NodeId]) -> Vec<Vec<NodeId>> {
        let graph = &mut self.model.graph;
        let seen = |slots: &Vec<NodeId>| {
            graph.substitute(roots, &self.variables.iter().copied().zip(slots.iter().copied()).collect())
        };
        self.all.iter().map(|case| &case.slots).unique().map(seen).collect()
    }

    /// The rates, initial values and outputs of one case.
    pub fn system(&mut self, case: usize) -> System {
        let outputs: Vec<NodeId> = self.all[case].observations.iter().flat_map(|&o| self.outputs[o].clone()).collect();
        let System { rates, initials, outputs } = System::of(&self.model, outputs);
        let [rates, initials, outputs] = [rates, initials, outputs].map(|roots| self.seen(case, &roots));
        System { rates, initials, outputs }
    }
}
