//! What each part of a model's observations depends on, read off the expression graph.

use crate::model::{Binary, Model, Node, NodeId, Reads, Variable};

/// All the variables that can move these expressions, through the states too.
pub fn variables(model: &Model, roots: &[NodeId]) -> Vec<Variable> {
    let mut roots = roots.to_vec();
    if is_solved(model, &roots) {
        roots.extend(model.dynamics());
    }
    model.graph.variables(&roots)
}

/// Whether these expressions need the states.
pub fn is_solved(model: &Model, roots: &[NodeId]) -> bool {
    roots.iter().any(|&root| model.graph.reads(root).any(Reads::STATE | Reads::HISTORY))
}

pub fn slots(model: &Model, roots: &[NodeId]) -> Vec<usize> {
    let slot = |variable| if let Variable::Parameter(slot) = variable { Some(slot) } else { None };
    variables(model, roots).into_iter().filter_map(slot).collect()
}

/// The parameter slot of which an expression is a multiple, by a factor that reads only the data.
pub fn sole_factor(model: &Model, mut root: NodeId) -> Option<usize> {
    let is_data = |id: NodeId| !model.graph.reads(id).any(Reads::PARAMETER | Reads::STATE | Reads::HISTORY);
    loop {
        root = match model.graph.node(root) {
            Node::Variable(Variable::Parameter(slot)) => return Some(slot),
            Node::Binary(Binary::Multiply | Binary::Divide, left, right) if is_data(right) => left,
            Node::Binary(Binary::Multiply, left, right) if is_data(left) => right,
            _ => return None,
        };
    }
}

/// Whether an expression is a product, quotient, power or sum of positive things, with a log parameter among them.
pub fn is_positive(model: &Model, root: NodeId, slot_is_log: &dyn Fn(usize) -> bool) -> bool {
    let order = model.graph.reachable(&[root], &|_| false);
    let mut positive: Vec<bool> = Vec::with_capacity(order.len());
    for &id in &order {
        let of = |operand: NodeId| order.binary_search(&operand).is_ok_and(|k| positive[k]);
        positive.push(match model.graph.node(id) {
            Node::Number(bits) => f64::from_bits(bits) > 0.0,
            Node::Variable(Variable::Parameter(slot)) => slot_is_log(slot),
            Node::Binary(Binary::Add | Binary::Multiply | Binary::Divide, a, b) => of(a) && of(b),
            Node::Binary(Binary::Power, a, _) | Node::Unary(crate::model::Unary::Sqrt, a) => of(a),
            Node::Unary(crate::model::Unary::Exp, _) => true,
            _ => false,
        });
    }
    positive.last() == Some(&true)
}
