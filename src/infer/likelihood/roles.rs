//! What the expression graph shows of each parameter's part in the curve.

use itertools::Itertools;

use super::structure::{Fold, roots};
use crate::model::{Binary, Model, Node, NodeId, Reads, Slot, Unary, Variable};

/// How a parameter enters its pivot: an argument of a nonlinear function that also reads the data.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    /// It stretches the argument of a sine.
    Frequency,
    /// It shifts one side of a comparison, so the likelihood has no derivative in it.
    Step,
    /// It shifts an argument, as the place of a peak or a hinge does.
    Location,
    /// It shifts the argument of a sine.
    Phase,
}

pub struct Roles {
    /// The declared parameters in which the centres of the observations are linear, all at once.
    pub linear: Vec<usize>,
    /// Declared parameters, each with its role and its pivot. A step comes once for each comparison that it shifts.
    pub pivots: Vec<(usize, Role, NodeId)>,
}

/// How an expression depends on some parameters.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Dependence {
    #[default]
    None,
    /// Only through sines, cosines and tangents of shifts.
    Periodic,
    /// It adds multiples of them that are the same at every row.
    Shift,
    Linear,
    Other,
}

fn varies(model: &Model, id: NodeId) -> bool {
    let of_rows = Reads::TIME | Reads::STATE | Reads::COLUMN | Reads::COORDINATE | Reads::HISTORY | Reads::INPUT;
    model.graph.reads(id).any(of_rows)
}

fn is_sine(node: Node) -> bool {
    matches!(node, Node::Unary(Unary::Sin | Unary::Cos | Unary::Tan, _))
}

/// Of the nodes in `order`, on some declared parameters.
fn dependence<'a>(model: &Model, order: &'a [NodeId], parameters: &[usize]) -> Fold<'a, Dependence> {
    Fold::new(order, |id, found: &Fold<Dependence>| {
        let (of, node) = (|id: NodeId| found.of(id), model.graph.node(id));
        let most = node.operands().map(of).max().unwrap_or_default();
        let times = |factor: NodeId| if varies(model, factor) { most.max(Dependence::Linear) } else { most };
        let is_factor = |id: NodeId| of(id) == Dependence::None;
        match node {
            Node::Variable(Variable::Parameter(slot)) => match model.slots[slot] {
                Slot::Declared(own) if parameters.contains(&own) => Dependence::Shift,
                _ => Dependence::None,
            },
            _ if most <= Dependence::Periodic => most,
            _ if is_sine(node) && most == Dependence::Shift => Dependence::Periodic,
            _ if node.operands().any(|operand| of(operand) == Dependence::Periodic) => Dependence::Other,
            Node::Unary(Unary::Negate, _) | Node::Binary(Binary::Add | Binary::Subtract, ..) => most,
            Node::Binary(Binary::Multiply | Binary::Divide, _, factor) if is_factor(factor) => times(factor),
            Node::Binary(Binary::Multiply, factor, _) | Node::If(factor, ..) if is_factor(factor) => times(factor),
            _ => Dependence::Other,
        }
    })
}

/// The names of the declared parameters that only shift sines, so that the model repeats as they grow.
pub fn phases(model: &Model) -> Vec<String> {
    let roots = roots(model);
    let order = model.graph.reachable(&roots, &|_| false);
    let has_sines = order.iter().any(|&id| is_sine(model.graph.node(id)));
    let is_phase = |&p: &usize| {
        let found = dependence(model, &order, &[p]);
        model.parameters[p].prior.is_none() && roots.iter().map(|&id| found.of(id)).max() == Some(Dependence::Periodic)
    };
    (0..model.parameters.len()).filter(|p| has_sines && is_phase(p)).map(|p| model.parameters[p].name.clone()).collect()
}

/// The role that a node gives a parameter on which others depend as `own` says, and the pivot: one node, or the
/// difference of two.
fn pivot(model: &Model, id: NodeId, own: &Fold<Dependence>) -> Option<(Role, NodeId, Option<NodeId>)> {
    use Unary::{Abs, Atan, Cosh, Erf, Erfc, Exp, Expit, Tanh};
    let (role, a, b) = match model.graph.node(id) {
        node @ Node::Unary(_, a) if is_sine(node) && own.of(a) > Dependence::Shift => {
            return Some((Role::Frequency, a, None));
        }
        node @ Node::Unary(_, a) if is_sine(node) => (Role::Phase, a, None),
        Node::Unary(Abs | Exp | Expit | Tanh | Atan | Erf | Erfc | Cosh, a) => (Role::Location, a, None),
        Node::Binary(Binary::Power, a, b) => (Role::Location, if varies(model, b) { b } else { a }, None),
        Node::Binary(Binary::Min | Binary::Max, a, b) => (Role::Location, a, Some(b)),
        Node::Binary(operator, a, b) if operator.is_comparison() => (Role::Step, a, Some(b)),
        _ => return None,
    };
    (own.of(a).max(own.of(b.unwrap_or(a))) == Dependence::Shift).then_some((role, a, b))
}

impl Roles {
    /// Adds the pivots that are differences to the model's graph.
    pub fn of(model: &mut Model) -> Roles {
        let (order, mut linear, mut found) = (model.graph.reachable(&roots(model), &|_| false), Vec::new(), Vec::new());
        let centres: Vec<NodeId> = model.observations.iter().map(|observation| observation.arguments[0]).collect();
        // A pivot is read at the rows without a solve.
        let unreadable = Reads::STATE | Reads::HISTORY | Reads::EVENT_COLUMN | Reads::SETTLING | Reads::COORDINATE;
        for p in 0..model.parameters.len() {
            let own = dependence(model, &order, &[p]);
            let together = dependence(model, &order, &[&linear[..], &[p]].concat());
            let is_linear = |&id: &NodeId| !matches!(together.of(id), Dependence::Periodic | Dependence::Other);
            let reads = |&id: &NodeId| own.of(id) != Dependence::None;
            if !model.dynamics().iter().any(reads) && centres.iter().all(is_linear) && centres.iter().any(reads) {
                linear.push(p);
                continue;
            }
            let readable = order.iter().filter(|&&id| varies(model, id) && !model.graph.reads(id).any(unreadable));
            let first = readable.filter_map(|&id| pivot(model, id, &own)).min_set_by_key(|pivot| pivot.0);
            let first = first.into_iter().enumerate().filter(|(k, pivot)| *k == 0 || pivot.0 == Role::Step);
            found.extend(first.map(|(_, pivot)| (p, pivot)));
        }
        let mut difference = |a: NodeId, b: Option<NodeId>| b.map_or(a, |b| model.graph.binary(Binary::Subtract, a, b));
        Roles { linear, pivots: found.into_iter().map(|(p, (role, a, b))| (p, role, difference(a, b))).collect() }
    }
}
