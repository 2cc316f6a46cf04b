//! The states whose values count however small they become.

use rustc_hash::FxHashMap;

use crate::model::{Model, Reads, Variable};

/// For each state of an ODE: whether it is a population, which may grow back from next to nothing, or is
/// observed on a log scale with no offset. Empty if none is.
pub fn deep_states(model: &mut Model) -> Vec<bool> {
    let (graph, states) = (&mut model.graph, &model.states);
    let zero = graph.number(0.0);
    let mut deep = vec![false; if model.space.is_some() { 0 } else { states.len() }];
    for (deep, state) in deep.iter_mut().zip(states) {
        if graph.substitute(&[state.rate], &FxHashMap::from_iter([(state.node, zero)])) == [zero] {
            // At a constant rate per head, what has declined goes on declining.
            let per_head = graph.derivative(state.rate, state.node);
            *deep = graph.reads(per_head).any(Reads::STATE | Reads::TIME);
        }
    }
    let origin = states.iter().map(|state| (state.node, zero)).collect();
    for observation in model.observations.iter().filter(|observation| observation.family.is_logarithmic()) {
        let centre = &observation.arguments[..1];
        if graph.substitute(centre, &origin) == [zero] {
            for variable in graph.variables(centre) {
                if let Variable::State(state) = variable
                    && let Some(deep) = deep.get_mut(state)
                {
                    *deep = true;
                }
            }
        }
    }
    if deep.contains(&true) { deep } else { Vec::new() }
}
