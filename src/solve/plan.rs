//! A model compiled for the expressions that are wanted of it.

use std::sync::Arc;

use indexmap::IndexSet;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::engine::{Dynamics, Quantity};
use super::fourier::Fourier;
use super::ingredients::{Ingredients, Paths};
use super::ode::Ode;
use super::space::{Features, FiniteVolumes};
use crate::model::compile::{Layout, Tape};
use crate::model::{Binary, Family, Graph, Model, Node, NodeId, Partials, Reads, State, Variable};
use crate::work::Result;

pub struct Plan {
    pub(super) model: Model,
    pub(super) readouts: Vec<Readout>,
    pub(super) quantities: IndexSet<Quantity>,
    pub(super) dynamics: Option<Arc<dyn Dynamics>>,
    /// What a solve reads; rows that agree in all of it share one.
    pub(super) conditions: Ingredients,
    pub(super) features: Features,
    /// The slots that are read in an exponent.
    pub(super) exponents: Vec<usize>,
}

/// Expressions that are evaluated at the same rows.
pub struct Readout {
    pub outputs: Vec<NodeId>,
    /// For each output, whether an observation reads it on a relative scale: as a spread, or as a mean under noise that
    /// is not additive.
    pub is_relative: Vec<bool>,
    pub ingredients: Ingredients,
    /// The time, coordinates and columns that it takes from a row.
    pub variables: Vec<Variable>,
    /// From `variables` to the parts that no parameter moves, which are computed once.
    pub fixed: Tape,
    /// The fixed parts, then the slots, then the readings.
    pub layout: Layout,
    /// Each reading's index into the plan's quantities.
    pub readings: Vec<usize>,
    /// For each reading its time, and the two numbers of its place.
    pub requests: Tape,
    pub has_moving_times: bool,
    pub values: Tape,
    /// The outputs, then the derivatives in `partials`.
    pub gradient: Tape,
    /// For each output, by slot or reading: positions count on from the first slot.
    pub partials: Vec<Partials>,
}

impl Plan {
    /// Compiles `model` for each list of expressions in `readouts`.
    pub fn new(model: Model, readouts: &[Vec<NodeId>]) -> Result<Arc<Plan>> {
        Plan::choosing(model, readouts, Paths::Fastest)
    }

    pub fn choosing(mut model: Model, readouts: &[Vec<NodeId>], paths: Paths) -> Result<Arc<Plan>> {
        let mut quantities = IndexSet::new();
        let exponents = exponents(&model.graph, &[readouts.concat(), model.dynamics()].concat());
        keep_digits(&mut model);
        let readouts: Vec<_> =
            readouts.iter().map(|outputs| Readout::new(&mut model, outputs, &mut quantities)).collect();
        if model.states.is_empty() && !quantities.is_empty() {
            // The peaks, integrals and gradients of formulas need no state, but a solve needs one to carry.
            let (node, zero) = (model.graph.variable(Variable::State(0)), model.graph.number(0.0));
            model.states.push(State { name: String::new(), node, rate: zero, initial: zero, span: 0..0 });
        }
        let read = quantities.iter().map(|quantity| quantity.of());
        let roots: Vec<NodeId> = read.chain(model.dynamics()).collect();
        let conditions = Ingredients::of(&model.graph, &roots);
        let wanted: Vec<Quantity> = quantities.iter().copied().collect();
        let features = match model.space.is_some() && !wanted.is_empty() {
            true => Features::new(&mut model, &conditions, &roots),
            false => Features::default(),
        };
        let dynamics: Option<Arc<dyn Dynamics>> = match model.space.clone() {
            _ if wanted.is_empty() => None,
            _ if paths == Paths::Fastest
                && let Some(fourier) = Fourier::recognise(&mut model, &conditions, &wanted) =>
            {
                Some(Arc::new(fourier))
            }
            None => Some(Arc::new(Ode::new(&mut model, &conditions, &wanted, paths))),
            Some(space) => Some(Arc::new(FiniteVolumes::new(&mut model, &space, &conditions, &wanted)?)),
        };
        Ok(Arc::new(Plan { model, readouts, quantities, dynamics, conditions, features, exponents }))
    }

    pub fn model(&self) -> &Model {
        &self.model
    }

    /// Whether its differential equations are solved to rounding; `None` if it has none to solve.
    pub fn is_exact(&self) -> Option<bool> {
        self.dynamics.as_ref().map(|dynamics| dynamics.is_exact())
    }

    /// Whether a readout needs a solve.
    pub fn is_dynamic(&self, readout: usize) -> bool {
        !self.readouts[readout].readings.is_empty()
    }

    /// The names of the columns that a readout itself reads: the time and the coordinates first.
    pub fn predictors(&self, readout: usize) -> Vec<&str> {
        let readout = &self.readouts[readout];
        let mut variables = readout.variables.clone();
        variables
            .sort_by_cached_key(|variable| (*variable != Variable::Time, !matches!(variable, Variable::Coordinate(_))));
        let own = variables.iter().map(|&variable| self.model.column_name(variable));
        own.chain(readout.ingredients.keys(&self.model)).unique().collect()
    }

    /// The names of the columns in which rows must agree to share a solve.
    pub fn conditions(&self) -> Vec<&str> {
        self.conditions.condition_names(&self.model).into_iter().collect()
    }
}

/// The slots that the exponents below the roots read.
fn exponents(graph: &Graph, roots: &[NodeId]) -> Vec<usize> {
    let exponent =
        |id| if let Node::Binary(Binary::Power, _, exponent) = graph.node(id) { Some(exponent) } else { None };
    let exponents: Vec<NodeId> = graph.reachable(roots, &|_| false).into_iter().filter_map(exponent).collect();
    Ingredients::of(graph, &exponents).slots
}

/// Puts the values that shape the solution into forms that do not cancel.
fn keep_digits(model: &mut Model) {
    let of_states = model.states.iter_mut().flat_map(|state| [&mut state.rate, &mut state.initial]);
    let of_events = model.events.iter_mut().flat_map(|event| &mut event.assignments).map(|entry| &mut entry.1);
    let of_ends = model.space.iter_mut().flat_map(|space| &mut space.boundaries).map(|line| &mut line.value);
    let roots: Vec<&mut NodeId> = of_states.chain(of_events).chain(of_ends).collect();
    let rewritten = model.graph.keeping_digits(&Vec::from_iter(roots.iter().map(|root| **root)));
    roots.into_iter().zip(rewritten).for_each(|(root, new)| *root = new);
}

fn is_relative(model: &Model, output: NodeId) -> bool {
    model.observations.iter().any(|observation| {
        let is_additive =
            matches!(observation.family, Family::Normal | Family::Laplace | Family::StudentT | Family::Uniform);
        observation.arguments[usize::from(is_additive)..].contains(&output)
    })
}

fn is_reading(node: Node) -> bool {
    matches!(node, Node::Sample { .. } | Node::SampleRate { .. } | Node::Peak { .. })
}

/// The expressions with each state, gradient and integral read at the row's own time.
fn sampled(model: &mut Model, outputs: &[NodeId]) -> Vec<NodeId> {
    let graph = &mut model.graph;
    let outputs = graph.keeping_digits(outputs);
    let outputs = graph.with_pieces(&outputs);
    let time = if model.steady { graph.number(f64::INFINITY) } else { graph.variable(Variable::Time) };
    let is_solution =
        |node| matches!(node, Node::Variable(Variable::State(_)) | Node::Gradient(..) | Node::Integral { .. });
    let mut samples = FxHashMap::default();
    for of in graph.frontier(&outputs, &|id| is_solution(graph.node(id)) || is_reading(graph.node(id))) {
        let reading = match graph.node(of) {
            node if is_reading(node) => of,
            // The size of a region is the same at all times.
            _ if !graph.reads(of).any(Reads::STATE | Reads::TIME) => {
                let time =
                    graph.number(if model.moving_start.is_some() { f64::NEG_INFINITY } else { model.start_time });
                graph.add(Node::Sample { of, time })
            }
            _ => graph.add(Node::Sample { of, time }),
        };
        samples.insert(of, reading);
    }
    graph.substitute(&outputs, &samples)
}

/// What a reading asks for, with its time and place.
fn request(model: &mut Model, reading: NodeId) -> (Quantity, [NodeId; 3]) {
    let graph = &mut model.graph;
    let (quantity, of, time) = match graph.node(reading) {
        Node::Peak { of, from, to, wants_time } => return (Quantity::Peak { of, wants_time }, [to, from, to]),
        Node::SampleRate { of, time } => (Quantity::Rate(of), of, time),
        Node::Sample { of, time } => (Quantity::Value(of), of, time),
        _ => (Quantity::Value(reading), reading, reading),
    };
    let is_local = !matches!(graph.node(of), Node::Integral { .. });
    let dimensions = model.space.as_ref().filter(|_| is_local).map_or(0, |space| space.axes.len());
    let [x, y] = [0, 1]
        .map(|axis| if axis < dimensions { graph.variable(Variable::Coordinate(axis)) } else { graph.number(0.0) });
    (quantity, [time, x, y])
}

impl Readout {
    fn new(model: &mut Model, outputs: &[NodeId], quantities: &mut IndexSet<Quantity>) -> Readout {
        let is_relative = outputs.iter().map(|&output| is_relative(model, output)).collect();
        let outputs = sampled(model, outputs);
        let mut readings = model.graph.frontier(&outputs, &|id| is_reading(model.graph.node(id)));
        let mut requests: Vec<NodeId> = readings.iter().flat_map(|&reading| request(model, reading).1).collect();

        let graph = &mut model.graph;
        let own = graph.reachable(&[&outputs[..], &requests].concat(), &|id| is_reading(graph.node(id)));
        let ingredients = Ingredients::among(graph, &own);
        let slots: Vec<NodeId> =
            ingredients.slots.iter().map(|&slot| graph.variable(Variable::Parameter(slot))).collect();
        let partials = graph.partials(&outputs, &[&slots[..], &readings].concat());
        let gradient: Vec<NodeId> =
            outputs.iter().copied().chain(partials.iter().flatten().map(|entry| entry.1)).collect();
        // A time that a parameter moves brings in the rate there.
        for rate in graph.frontier(&gradient, &|id| is_reading(graph.node(id))) {
            if !readings.contains(&rate) {
                readings.push(rate);
                requests.extend(request(model, rate).1);
            }
        }

        let graph = &model.graph;
        let is_fixed = |id| !graph.reads(id).any(Reads::PARAMETER | Reads::HISTORY);
        let mut fixed =
            graph.frontier(&[&gradient[..], &requests].concat(), &|id| is_fixed(id) || is_reading(graph.node(id)));
        fixed.retain(|&id| is_fixed(id));
        let from_rows: Layout =
            graph.frontier(&fixed, &|id| matches!(graph.node(id), Node::Variable(_))).into_iter().collect();
        let layout: Layout = fixed.iter().chain(&slots).chain(&readings).copied().collect();
        Readout {
            variables: graph.variables(&fixed),
            fixed: Tape::new(graph, &from_rows, &fixed),
            has_moving_times: !requests.iter().all(|&id| is_fixed(id)),
            requests: Tape::new(graph, &layout, &requests),
            values: Tape::new(graph, &layout, &outputs),
            gradient: Tape::new(graph, &layout, &gradient),
            readings: readings.iter().map(|&reading| quantities.insert_full(request(model, reading).0).0).collect(),
            outputs,
            is_relative,
            ingredients,
            layout,
            partials,
        }
    }
}
