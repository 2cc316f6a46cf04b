//! Systems that are linear between breaks, `x' = A x + b + c t`, which need no error control.

use rustc_hash::FxHashMap;

use super::matrix_exponential::MOST_STATES;
use crate::model::{Graph, NodeId, Reads};
use crate::solve::driver::{Formula, Protocol, reads_smoothly};
use crate::solve::step::{LinearSolver, SparseLu};

#[derive(Default)]
pub struct Linear {
    pub(super) states: usize,
    /// The row and column of each entry of `A`.
    pub(super) entries: Vec<(usize, usize)>,
    pub(super) matrix: Formula,
    /// Whether switches change `A`.
    pub is_switched: bool,
    /// The rates at `x = 0`, then `c`.
    pub(super) forcing: Formula,
}

impl Linear {
    /// `pattern` and `jacobian` are the Jacobian's pattern and entries.
    pub fn recognise(graph: &mut Graph, protocol: &Protocol, pattern: &SparseLu, jacobian: &[NodeId]) -> Option<Self> {
        let (layout, states) = (&protocol.layout, pattern.states());
        // A state inside a switch would hide from the Jacobian, but such a switch is no clockwork.
        if states > MOST_STATES
            || protocol.delays.any()
            || !protocol.is_clockwork()
            || reads_smoothly(graph, layout, jacobian, Reads::STATE | Reads::TIME)
        {
            return None;
        }
        let zero = graph.number(0.0);
        let origin: FxHashMap<NodeId, NodeId> = (1..=states).map(|state| (layout[state], zero)).collect();
        let mut forcing = graph.substitute(&protocol.rates, &origin);
        for state in 0..states {
            forcing.push(graph.derivative(forcing[state], layout[0]));
        }
        (!reads_smoothly(graph, layout, &forcing[states..], Reads::TIME)).then(|| Linear {
            states,
            entries: pattern.places().collect(),
            matrix: Formula::new(graph, layout, jacobian),
            is_switched: jacobian.iter().any(|&entry| graph.reads(entry).any(Reads::TIME)),
            forcing: Formula::new(graph, layout, &forcing),
        })
    }
}
