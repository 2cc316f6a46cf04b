//! Expressions as one graph in which equal parts are shared. Operands always precede their users,
//! so nothing here recurses.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Binary, Coefficient, Node, NodeId, Reads, Unary, Variable};

#[derive(Debug, Clone, Default)]
pub struct Graph {
    nodes: Vec<(Node, Reads)>,
    ids: FxHashMap<Node, NodeId>,
}

impl Graph {
    pub fn size(&self) -> usize {
        self.nodes.len()
    }

    pub fn node(&self, id: NodeId) -> Node {
        self.nodes[id.0 as usize].0
    }

    pub fn reads(&self, id: NodeId) -> Reads {
        self.nodes[id.0 as usize].1
    }

    pub fn as_number(&self, id: NodeId) -> Option<f64> {
        if let Node::Number(bits) = self.node(id) { Some(f64::from_bits(bits)) } else { None }
    }

    pub fn number(&mut self, value: f64) -> NodeId {
        self.add(Node::Number(value.to_bits()))
    }

    pub fn variable(&mut self, variable: Variable) -> NodeId {
        self.add(Node::Variable(variable))
    }

    pub fn unary(&mut self, operator: Unary, operand: NodeId) -> NodeId {
        self.add(Node::Unary(operator, operand))
    }

    pub fn binary(&mut self, operator: Binary, left: NodeId, right: NodeId) -> NodeId {
        self.add(Node::Binary(operator, left, right))
    }

    /// The node's id, after folding constants and dropping what changes nothing.
    pub fn add(&mut self, node: Node) -> NodeId {
        if let Some(simpler) = self.simplified(node) {
            return simpler;
        }
        if let Some(&id) = self.ids.get(&node) {
            return id;
        }
        let id = NodeId(self.nodes.len() as u32);
        self.nodes.push((node, self.dependence(node)));
        self.ids.insert(node, id);
        id
    }

    fn simplified(&mut self, node: Node) -> Option<NodeId> {
        use Binary::*;
        match node {
            Node::Unary(operator, operand) => match (operator, self.node(operand)) {
                (_, Node::Number(bits)) => Some(self.number(operator.apply(f64::from_bits(bits)))),
                (Unary::Negate, Node::Unary(Unary::Negate, inner)) => Some(inner),
                _ => None,
            },
            Node::Binary(operator, left, right) => match (operator, self.as_number(left), self.as_number(right)) {
                (_, Some(a), Some(b)) => Some(self.number(operator.apply(a, b))),
                (Add, Some(0.0), _) | (Multiply | Chain, Some(1.0), _) | (Multiply | Chain, _, Some(0.0)) => {
                    Some(right)
                }
                (Add | Subtract, _, Some(0.0)) | (Multiply | Chain | Divide, Some(0.0), _) => Some(left),
                (Multiply | Chain | Divide | Power, _, Some(1.0)) => Some(left),
                (Subtract, Some(0.0), _) | (Multiply | Chain, Some(-1.0), _) => Some(self.unary(Unary::Negate, right)),
                (Multiply | Chain, _, Some(-1.0)) => Some(self.unary(Unary::Negate, left)),
                (Power, _, Some(0.0)) => Some(self.number(1.0)),
                _ => None,
            },
            Node::If(_, then, otherwise) if then == otherwise => Some(then),
            Node::If(test, then, otherwise) => self.as_number(test).map(|t| if t != 0.0 { then } else { otherwise }),
            Node::Delayed { of, .. } if self.as_number(of).is_some() => Some(of),
            Node::Gradient(_, of) if !self.reads(of).any(Reads::STATE | Reads::COORDINATE) => Some(self.number(0.0)),
            _ => None,
        }
    }

    fn dependence(&self, node: Node) -> Reads {
        let below = node.operands().fold(Reads::NOTHING, |all, operand| all | self.reads(operand));
        match node {
            Node::Variable(Variable::Time) => Reads::TIME,
            Node::Variable(Variable::State(_) | Variable::Triggered(_)) => Reads::STATE,
            Node::Variable(Variable::Parameter(_)) => Reads::PARAMETER,
            Node::Variable(Variable::Column(_)) => Reads::COLUMN,
            Node::Variable(Variable::EventColumn(_) | Variable::Inflow(_)) => Reads::EVENT_COLUMN,
            Node::Variable(Variable::Coordinate(_)) => Reads::COORDINATE,
            Node::Variable(Variable::Settling) => Reads::SETTLING,
            Node::Input(..) | Node::Piece(..) => below | Reads::INPUT,
            Node::Sample { of, time } | Node::SampleRate { of, time } => {
                self.reads(of).without(Reads::TIME | Reads::STATE) | self.reads(time) | Reads::HISTORY
            }
            Node::Peak { of, from, to, .. } => {
                self.reads(of).without(Reads::TIME | Reads::STATE) | self.reads(from) | self.reads(to) | Reads::HISTORY
            }
            Node::Gradient(..) => below | Reads::GRADIENT,
            Node::Integral { .. } => below.without(Reads::COORDINATE) | Reads::INTEGRAL,
            _ => below,
        }
    }

    /// The roots and all below them, operands first, without looking inside the nodes that `opaque` picks.
    pub fn reachable(&self, roots: &[NodeId], opaque: &dyn Fn(NodeId) -> bool) -> Vec<NodeId> {
        let mut seen = FxHashSet::default();
        let mut pending = roots.to_vec();
        while let Some(id) = pending.pop() {
            if seen.insert(id) && !opaque(id) {
                pending.extend(self.node(id).operands());
            }
        }
        seen.into_iter().sorted_unstable().collect()
    }

    /// The outermost nodes that `pick` accepts, in or below the roots. Numbers do not count.
    pub fn frontier(&self, roots: &[NodeId], pick: &dyn Fn(NodeId) -> bool) -> Vec<NodeId> {
        let mut found = self.reachable(roots, pick);
        found.retain(|&id| pick(id) && self.as_number(id).is_none());
        found
    }

    pub fn variables(&self, roots: &[NodeId]) -> Vec<Variable> {
        let variable = |id| if let Node::Variable(variable) = self.node(id) { Some(variable) } else { None };
        self.reachable(roots, &|_| false).into_iter().filter_map(variable).collect()
    }

    /// The roots with each key of `replacements` exchanged for its value.
    pub fn substitute(&mut self, roots: &[NodeId], replacements: &FxHashMap<NodeId, NodeId>) -> Vec<NodeId> {
        let order = self.reachable(roots, &|id| replacements.contains_key(&id));
        self.rebuild(roots, &order, &mut |graph, id, node| {
            replacements.get(&id).copied().unwrap_or_else(|| graph.add(node))
        })
    }

    /// One root with one node exchanged.
    pub fn replace(&mut self, root: NodeId, old: NodeId, new: NodeId) -> NodeId {
        self.substitute(&[root], &FxHashMap::from_iter([(old, new)]))[0]
    }

    /// The roots, rebuilt from the bottom up by `rule`, which gets each node with its operands already rewritten.
    pub fn rewrite(&mut self, roots: &[NodeId], rule: &mut dyn FnMut(&mut Graph, Node) -> NodeId) -> Vec<NodeId> {
        let order = self.reachable(roots, &|_| false);
        self.rebuild(roots, &order, &mut |graph, _, node| rule(graph, node))
    }

    fn rebuild(
        &mut self,
        roots: &[NodeId],
        order: &[NodeId],
        rule: &mut dyn FnMut(&mut Graph, NodeId, Node) -> NodeId,
    ) -> Vec<NodeId> {
        let mut rebuilt = FxHashMap::default();
        for &id in order {
            let mut node = self.node(id);
            for operand in node.operands_mut().into_iter().flatten() {
                *operand = rebuilt.get(operand).copied().unwrap_or(*operand);
            }
            rebuilt.insert(id, rule(self, id, node));
        }
        roots.iter().map(|root| rebuilt[root]).collect()
    }

    /// The roots with each input spelled out as its straight piece, which can be differentiated and compiled.
    pub fn with_pieces(&mut self, roots: &[NodeId]) -> Vec<NodeId> {
        self.rewrite(roots, &mut |graph, node| {
            let Node::Input(input, at) = node else { return graph.add(node) };
            let [knot, level, slope] = [Coefficient::Knot, Coefficient::Level, Coefficient::Slope]
                .map(|coefficient| graph.add(Node::Piece(input, coefficient, at)));
            graph.formula([at, knot, level, slope], |[at, knot, level, slope]| level + slope.chain(at - knot))
        })
    }
}
