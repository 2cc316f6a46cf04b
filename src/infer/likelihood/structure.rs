//! What the expression graph tells about noise scales, dispersions, positive quantities, kinks and powers.

use super::setup::declared_name;
use crate::model::{Binary, Family, Model, Node, NodeId, Observation, Reads, Slot, Trigger, Unary, Variable};

/// Something that each of some nodes has, worked out from what its operands have.
pub struct Fold<'a, T> {
    order: &'a [NodeId],
    values: Vec<T>,
}

impl<'a, T: Clone + Default> Fold<'a, T> {
    /// `order` is ascending, so operands come first.
    pub fn new(order: &'a [NodeId], mut rule: impl FnMut(NodeId, &Self) -> T) -> Self {
        let mut fold = Fold { order, values: Vec::with_capacity(order.len()) };
        for &id in order {
            fold.values.push(rule(id, &fold));
        }
        fold
    }

    /// The default for a node that is not among them.
    pub fn of(&self, id: NodeId) -> T {
        self.order.binary_search(&id).map_or_else(|_| T::default(), |k| self.values[k].clone())
    }
}

/// The arguments of all observations, and then the dynamics.
pub fn roots(model: &Model) -> Vec<NodeId> {
    model.observations.iter().flat_map(|own| own.arguments.iter().copied()).chain(model.dynamics()).collect()
}

/// The arguments that have a part in an observation's centre: both `n` and `p` of a binomial.
pub fn centres(observation: &Observation) -> impl Iterator<Item = NodeId> + '_ {
    (0..observation.arguments.len()).filter(|&a| observation.family.moves_centre(a)).map(|a| observation.arguments[a])
}

/// The centres of all observations, and then the dynamics: all that moves more than the noise.
pub fn centre_roots(model: &Model) -> Vec<NodeId> {
    model.observations.iter().flat_map(centres).chain(model.dynamics()).collect()
}

/// The index of the declared parameter with that name, or with a level of that name.
pub fn declared_index(model: &Model, name: &str) -> Option<usize> {
    model.parameters.iter().position(|parameter| parameter.name == declared_name(name))
}

/// The declared parameter that a slot reads, unless the rows choose it.
pub fn declared_in(model: &Model, slot: usize) -> Option<usize> {
    match &model.slots[slot] {
        Slot::Declared(index) => Some(*index),
        Slot::Level(name, _) => declared_index(model, name),
        Slot::Chosen(..) => None,
    }
}

/// For each observation: its noise is normal on some scale, and its spread is a multiple of a parameter that
/// does nothing else in the model. `is_exact` says which observations have neither censored values nor serial noise.
pub fn scalable(model: &Model, is_exact: &dyn Fn(usize) -> bool) -> Vec<bool> {
    let (mut factors, mut others) = (Vec::new(), model.dynamics());
    for (index, observation) in model.observations.iter().enumerate() {
        let is_normal = matches!(observation.family, Family::Normal | Family::Lognormal) && is_exact(index);
        let factor = if is_normal { sole_factor(model, observation.arguments[1]) } else { None };
        others.extend(if factor.is_some() { &observation.arguments[..1] } else { &observation.arguments });
        factors.push(factor);
    }
    let used = model.graph.variables(&others);
    factors.into_iter().map(|factor| factor.is_some_and(|slot| !used.contains(&Variable::Parameter(slot)))).collect()
}

/// The parameter slot of which an expression is a multiple, by a factor that reads only the data.
fn sole_factor(model: &Model, mut root: NodeId) -> Option<usize> {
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

/// The declared parameters that move only the spread of a gamma or beta family, as `s` does in `gamma(s, s / m)`.
///
/// The mean depends only on the ratio of the two arguments, so both must be proportional to one power of the parameter.
pub fn dispersions(model: &Model, observation: &Observation) -> Vec<String> {
    if !matches!(observation.family, Family::Gamma | Family::Beta) {
        return Vec::new();
    }
    let (graph, arguments) = (&model.graph, &observation.arguments);
    let (order, solved) = (graph.reachable(arguments, &|_| false), graph.variables(&model.dynamics()));
    let cancels = |variable: &Variable| {
        let power = Fold::new(&order, |id, power: &Fold<f64>| match graph.node(id) {
            Node::Variable(found) => f64::from(found == *variable),
            node if node.operands().all(|operand| power.of(operand) == 0.0) => 0.0,
            Node::Binary(Binary::Multiply, a, b) => power.of(a) + power.of(b),
            Node::Binary(Binary::Divide, a, b) => power.of(a) - power.of(b),
            Node::Binary(Binary::Power, a, b) => power.of(a) * graph.as_number(b).unwrap_or(f64::NAN),
            Node::Binary(Binary::Add | Binary::Subtract, a, b) if power.of(a) == power.of(b) => power.of(a),
            _ => f64::NAN,
        });
        power.of(arguments[0]) != 0.0 && power.of(arguments[0]) == power.of(arguments[1]) && !solved.contains(variable)
    };
    let name = |variable: Variable| {
        let Variable::Parameter(slot) = variable else { return None };
        if let Slot::Declared(index) = model.slots[slot] { Some(model.parameters[index].name.clone()) } else { None }
    };
    graph.variables(arguments).into_iter().filter(cancels).filter_map(name).collect()
}

/// Whether an expression is built from `log` parameters and positive numbers in ways that keep it positive.
pub fn is_positive(model: &Model, root: NodeId) -> bool {
    let order = model.graph.reachable(&[root], &|_| false);
    let positive = Fold::new(&order, |id, positive: &Fold<bool>| match model.graph.node(id) {
        Node::Number(bits) => f64::from_bits(bits) > 0.0,
        Node::Variable(Variable::Parameter(slot)) => declared_in(model, slot).is_some_and(|p| model.parameters[p].log),
        Node::Binary(Binary::Add | Binary::Multiply | Binary::Divide, a, b) => positive.of(a) && positive.of(b),
        Node::Binary(Binary::Power, a, _) | Node::Unary(Unary::Sqrt, a) => positive.of(a),
        node => matches!(node, Node::Unary(Unary::Exp, _)),
    });
    positive.of(root)
}

/// The slots of the parameters that move a corner or a jump of the model. Each row which that passes may make an optimum.
pub fn kinks(model: &Model) -> Vec<usize> {
    let graph = &model.graph;
    let is_kink = |id: NodeId| match graph.node(id) {
        Node::Binary(operator, ..) => operator.is_comparison() || matches!(operator, Binary::Min | Binary::Max),
        node => matches!(node, Node::Unary(Unary::Abs | Unary::Floor, _) | Node::Input(..)),
    };
    let times = |trigger: &Trigger| match *trigger {
        Trigger::When(ref when) => [when.delay, None],
        Trigger::Every { period, from, .. } => [Some(period), Some(from)],
        Trigger::At { time, over, .. } => [Some(time), over],
    };
    let is_jump = |id: NodeId| matches!(graph.node(id), Node::Binary(operator, ..) if operator.is_comparison());
    // A corner in a spread, as in `cv * abs(mean)`, makes no optima, but a change point there does.
    let all = Vec::from_iter(model.observations.iter().flat_map(|observation| observation.arguments.clone()));
    let mut kinks = Vec::from_iter(model.events.iter().flat_map(|event| times(&event.trigger)).flatten());
    kinks.extend(model.moving_start);
    kinks.extend(graph.reachable(&centre_roots(model), &|_| false).into_iter().filter(|&id| is_kink(id)));
    kinks.extend(graph.reachable(&all, &|_| false).into_iter().filter(|&id| is_jump(id)));
    let slot = |variable| if let Variable::Parameter(slot) = variable { Some(slot) } else { None };
    graph.variables(&kinks).into_iter().filter_map(slot).collect()
}

/// For a model without states, each column and its degree as a polynomial. Other functions pass a degree on.
pub fn degrees(model: &Model) -> Vec<(&str, f64)> {
    let graph = &model.graph;
    let order = graph.reachable(&Vec::from_iter(model.observations.iter().flat_map(centres)), &|_| false);
    let degree = |variable: Variable| {
        let degrees = Fold::new(&order, |id, degree: &Fold<f64>| match graph.node(id) {
            Node::Variable(found) => f64::from(found == variable),
            Node::Binary(Binary::Multiply, a, b) => degree.of(a) + degree.of(b),
            Node::Binary(Binary::Power, a, b) => {
                (degree.of(a) * graph.as_number(b).map_or(1.0, f64::abs)).max(degree.of(b))
            }
            node => node.operands().map(|operand| degree.of(operand)).fold(0.0, f64::max),
        });
        degrees.values.into_iter().fold(0.0, f64::max)
    };
    let columns = model.columns.iter().enumerate().map(|(k, column)| (column.name.as_str(), Variable::Column(k)));
    let all = columns.chain([("t", Variable::Time)]).filter(|_| model.states.is_empty());
    all.map(|(name, variable)| (name, degree(variable))).collect()
}
