//! Expressions of the parameters that a model suggests.

use indexmap::IndexSet;
use itertools::Itertools;

use crate::infer::identify::algebra::{Polynomial, complexities, complexity, mentioned};
use crate::infer::identify::cases::Cases;
use crate::infer::identify::linear::coefficients;
use crate::infer::identify::system::System;
use crate::model::{Binary, Graph, Node, NodeId, Reads, Unary, Variable};

const MOST_PARTS: usize = 1500;
const MOST_MENTIONS: usize = 60;
/// Systems and derivatives that are looked at.
const FEW: usize = 8;

/// The parts of these that are made of parameters, arithmetic, `exp`, `log`, `log10` and `sqrt`; the simplest first.
fn plain_parts(graph: &Graph, roots: &[NodeId]) -> Vec<NodeId> {
    use {Binary::*, Unary::*};
    let mut plain = IndexSet::new();
    for id in graph.reachable(roots, &|_| false) {
        let is_plain = match graph.node(id) {
            Node::Number(bits) => f64::from_bits(bits).is_finite(),
            Node::Variable(Variable::Parameter(_)) => true,
            Node::Unary(Negate | Exp | Log | Log10 | Sqrt, _) => true,
            Node::Binary(Add | Subtract | Multiply | Chain | Divide | Power, ..) => true,
            _ => false,
        };
        if is_plain && graph.node(id).operands().all(|operand| plain.contains(&operand)) {
            plain.insert(id);
        }
    }
    let sizes = complexities(graph, roots);
    let parts = plain.into_iter().filter(|id| (1..=MOST_MENTIONS).contains(&sizes[id].0));
    parts.sorted_by_cached_key(|id| sizes[id]).take(MOST_PARTS).collect()
}

/// Multiplied out, without constants that do not matter, and with shared factors in front.
pub fn tidied(graph: &mut Graph, node: NodeId) -> NodeId {
    let expanded = Polynomial::of(graph, node).filter(|expanded| expanded.0.len() <= MOST_MENTIONS);
    expanded.map_or(node, |expanded| expanded.bare().node(graph))
}

/// A definition of the model that has one value.
pub struct Derived {
    pub node: NodeId,
    pub name: String,
    /// The outputs or the dynamics read it.
    pub is_used: bool,
}

pub fn derived(cases: &mut Cases) -> Vec<Derived> {
    let used = cases.model.graph.reachable(&cases.roots(), &|_| false);
    let definitions = cases.model.definitions.clone();
    let seen = cases.generic(&definitions.iter().map(|definition| definition.node).collect_vec());
    let graph = &cases.model.graph;
    let mut found = Vec::new();
    for (index, definition) in definitions.into_iter().enumerate() {
        // An observation that ignores a parameter sees a number in its place.
        let fullest = seen.iter().map(|nodes| nodes[index]).max_by_key(|&node| mentioned(graph, node).len());
        let Some(node) = fullest.filter(|&node| plain_parts(graph, &[node]).contains(&node)) else { continue };
        if graph.variables(&[definition.node]).iter().all(|variable| cases.is_shared(*variable)) {
            found.push(Derived { node, is_used: used.binary_search(&definition.node).is_ok(), name: definition.name });
        }
    }
    found
}

/// What is left of the model's expressions when all but the parameters are 0 or 1, and for a linear model the
/// coefficients of its input-output equation.
pub fn of_model(cases: &mut Cases) -> Vec<NodeId> {
    let mut roots = cases.generic(&cases.roots()).concat();
    let graph = &mut cases.model.graph;
    for value in [1.0, 0.0] {
        let stand_in = &mut |graph: &mut Graph, node| match node {
            Node::Binary(Binary::Power, base, _) if graph.as_number(base) == Some(value) => base,
            Node::Variable(Variable::Parameter(_)) | Node::Number(_) | Node::Unary(..) | Node::Binary(..) => {
                graph.add(node)
            }
            Node::If(_, then, otherwise) => [otherwise, then][usize::from(value == 1.0)],
            _ => graph.number(value),
        };
        roots.extend(graph.rewrite(&roots.clone(), stand_in));
    }
    for system in few_systems(cases).iter().filter(|system| !system.rates.is_empty()) {
        roots.extend(coefficients(&mut cases.model, system));
    }
    let graph = &mut cases.model.graph;
    let parts = plain_parts(graph, &roots);
    let tidy: Vec<NodeId> = parts.iter().map(|&part| tidied(graph, part)).collect();
    plain_parts(graph, &[parts, tidy].concat())
}

fn few_systems(cases: &mut Cases) -> Vec<System> {
    let count = cases.all.len();
    (0..count).step_by(count.div_ceil(FEW)).map(|case| cases.system(case)).collect()
}

/// Sums, products and ratios of two parameters, of which a flat direction moves at least one.
pub fn pairs(graph: &mut Graph, parameters: &[NodeId], moved: &[NodeId]) -> Vec<NodeId> {
    let mut found = IndexSet::new();
    for (a, b) in moved.iter().cartesian_product(parameters).map(|(&a, &b)| (a.min(b), a.max(b))) {
        found.insert(graph.binary(Binary::Multiply, a, b));
        if a != b && found.len() < MOST_PARTS {
            let others =
                [(Binary::Add, a, b), (Binary::Subtract, a, b), (Binary::Divide, a, b), (Binary::Divide, b, a)];
            found.extend(others.map(|(operator, a, b)| graph.binary(operator, a, b)));
        }
    }
    found.into_iter().take(MOST_PARTS).collect()
}

/// The moved parameters under each exponent of the model that is no plain number: scaling a state that has such a
/// power trades `a` against `b^n`.
pub fn powers(cases: &mut Cases, moved: &[NodeId]) -> Vec<NodeId> {
    let roots = cases.generic(&cases.roots()).concat();
    let graph = &mut cases.model.graph;
    let exponent =
        |id| if let Node::Binary(Binary::Power, _, exponent) = graph.node(id) { Some(exponent) } else { None };
    let mut exponents: Vec<NodeId> = graph.reachable(&roots, &|_| false).into_iter().filter_map(exponent).collect();
    let plain = plain_parts(graph, &exponents);
    exponents.retain(|exponent| plain.contains(exponent));
    let pairs = exponents.iter().cartesian_product(moved);
    pairs.take(MOST_PARTS).map(|(&exponent, &base)| graph.binary(Binary::Power, base, exponent)).collect()
}

/// The outputs at some rows, and their first derivatives at the start: long, but what an experiment does measure.
pub fn measured(cases: &mut Cases) -> Vec<NodeId> {
    let mut roots = Vec::new();
    for System { rates, initials, mut outputs } in few_systems(cases) {
        let states: Vec<NodeId> = cases.model.states.iter().map(|state| state.node).collect();
        let graph = &mut cases.model.graph;
        let [time, one, start] =
            [graph.variable(Variable::Time), graph.number(1.0), graph.number(cases.model.start_time)];
        let flow: Vec<_> = states.iter().copied().zip(rates).chain([(time, one)]).collect();
        let at_start = states.iter().copied().zip(initials).chain([(time, start)]).collect();
        for _ in 0..FEW {
            outputs.retain(|&output| complexity(graph, output).0 < 2000 && !graph.reads(output).any(Reads::HISTORY));
            for value in graph.substitute(&outputs, &at_start) {
                roots.extend([value, tidied(graph, value)]);
            }
            outputs = outputs.iter().map(|&output| graph.along(output, &flow)).collect();
        }
    }
    plain_parts(&cases.model.graph, &roots)
}
