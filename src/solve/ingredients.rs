//! What a solver is compiled from, besides the model.

use crate::model::compile::Layout;
use crate::model::{Graph, Node, NodeId, Variable};

/// Which solvers the compiler may choose from.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Paths {
    Fastest,
    /// Only the solver that fits every model of its kind, against which the others are tested.
    #[cfg(feature = "internals")]
    General,
}

/// What some expressions take from a row, by index into the model's lists.
#[derive(Debug, Clone, Default)]
pub struct Ingredients {
    pub slots: Vec<usize>,
    pub columns: Vec<usize>,
    pub inputs: Vec<usize>,
}

impl Ingredients {
    /// Of the roots and all below them.
    pub fn of(graph: &Graph, roots: &[NodeId]) -> Ingredients {
        Ingredients::among(graph, &graph.reachable(roots, &|_| false))
    }

    pub fn among(graph: &Graph, nodes: &[NodeId]) -> Ingredients {
        let mut found = Ingredients::default();
        for &id in nodes {
            match graph.node(id) {
                Node::Variable(Variable::Parameter(slot)) => found.slots.push(slot),
                Node::Variable(Variable::Column(column)) => found.columns.push(column),
                Node::Input(input, _) | Node::Piece(input, ..) if !found.inputs.contains(&input) => {
                    found.inputs.push(input)
                }
                _ => {}
            }
        }
        found
    }

    /// Some `leading` variables, and then the slots and the columns in the order of
    /// [`Condition::given`](super::bind::Condition::given).
    pub fn layout(&self, graph: &mut Graph, leading: &[Variable]) -> Layout {
        let slots = self.slots.iter().copied().map(Variable::Parameter);
        let columns = self.columns.iter().copied().map(Variable::Column);
        leading.iter().copied().chain(slots).chain(columns).map(|variable| graph.variable(variable)).collect()
    }
}
