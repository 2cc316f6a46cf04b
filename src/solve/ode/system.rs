//! An ODE, compiled: `y' = f(t, y, p)`, with the partial derivatives that its sensitivities `s' = f_y s + f_p` need.

use std::sync::Arc;

use super::convolution::Convolution;
use super::linear::Linear;
use crate::model::compile::{Kernel, Tape};
use crate::model::{Assignments, Model, NodeId};
use crate::solve::driver::{By, Formula, Protocol, linearised};
use crate::solve::engine::Quantity;
use crate::solve::ingredients::{Ingredients, Paths};
use crate::solve::step::SparseLu;

pub struct Ode {
    pub(super) protocol: Arc<Protocol>,
    pub(super) sparsity: Arc<SparseLu>,
    pub(super) rates: Kernel,
    /// The rates, then the Jacobian's entries.
    pub(super) jacobian: Kernel,
    /// The same, then a partial derivative for each of `forcing`.
    pub(super) sensitivity: Kernel,
    pub(super) forcing: Vec<(usize, By)>,
    /// The partial derivatives by delayed states, in the order of `forcing`.
    pub(super) delayed_entries: Tape,
    pub(super) initial: Formula,
    /// For each event, and last for the resets after settling: the states assigned, and their values.
    pub(super) assignments: Vec<(Vec<usize>, Formula)>,
    pub(super) linear: Option<Arc<Linear>>,
    pub(super) convolution: Option<Arc<Convolution>>,
}

impl Ode {
    pub fn new(model: &mut Model, conditions: &Ingredients, quantities: &[Quantity], paths: Paths) -> Ode {
        let convolution = Convolution::recognise(model, conditions, quantities).filter(|_| paths == Paths::Fastest);
        let mut protocol = Protocol::new(model, conditions, quantities);
        let (graph, states) = (&mut model.graph, model.states.len());
        let mut formula = |outputs: Vec<NodeId>| Formula::new(graph, &protocol.layout, &outputs);
        let initial = formula(model.states.iter().map(|state| state.initial).collect());
        let resets = model.settling.as_ref().map_or(Assignments::new(), |settling| settling.resets.clone());
        let assignments = model.events.iter().map(|event| &event.assignments).chain([&resets]);
        let assignments =
            assignments.map(|each| each.iter().copied().unzip()).map(|(to, values)| (to, formula(values))).collect();

        let (nodes, entries) = linearised(graph, &protocol.layout, &protocol.rates);
        let (mut rows, mut outputs, mut forcing, mut partials) =
            (vec![Vec::new(); states], protocol.rates.clone(), Vec::new(), Vec::new());
        for (&(rate, by), &partial) in entries.iter().zip(&nodes[states..]) {
            if let By::State(state) = by {
                rows[rate].push(state);
                outputs.push(partial);
            } else if by != By::Time {
                forcing.push((rate, by));
                partials.push(partial);
            }
        }
        let sparsity = Arc::new(SparseLu::new(&rows, None));
        let linear =
            Linear::recognise(graph, &protocol, &sparsity, &outputs[states..]).filter(|_| paths == Paths::Fastest);
        let with_jacobian = outputs.len();
        let by_delayed = partials.iter().zip(&forcing).filter(|pair| matches!(pair.1.1, By::Delayed(_)));
        let delayed_entries: Vec<NodeId> = by_delayed.map(|pair| *pair.0).collect();
        outputs.extend(partials);
        protocol.hoist(graph, &outputs);
        let kernel = |count: usize| Kernel::new(Tape::new(graph, &protocol.layout, &outputs[..count]));
        Ode {
            rates: kernel(states),
            jacobian: kernel(with_jacobian),
            sensitivity: kernel(outputs.len()),
            delayed_entries: Tape::new(graph, &protocol.layout, &delayed_entries),
            sparsity,
            protocol: Arc::new(protocol),
            linear: linear.map(Arc::new),
            convolution: convolution.map(Arc::new),
            forcing,
            initial,
            assignments,
        }
    }
}
