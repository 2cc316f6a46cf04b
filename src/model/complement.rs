//! `1 - p` for a probability `p` that may round to 1, in a form that does not.

use super::{Binary, Graph, Node, NodeId, Unary};

/// Sums and products are opened this many deep.
const DEEPEST: usize = 6;

impl Graph {
    /// `None` if no form is known that is better than the subtraction.
    pub fn complement(&mut self, probability: NodeId) -> Option<NodeId> {
        let one = self.number(1.0);
        self.shortfall(one, probability, DEEPEST)
    }

    /// `whole - part`, where the part tends to the whole.
    fn shortfall(&mut self, whole: NodeId, part: NodeId, depth: usize) -> Option<NodeId> {
        let (limit, depth) = (self.as_number(whole), depth.checked_sub(1)?);
        match self.node(part) {
            Node::Binary(Binary::Subtract, a, b) if a == whole => Some(b),
            Node::Binary(Binary::Add, a, b) => [(a, b), (b, a)].into_iter().find_map(|(floor, rise)| {
                let rest = self.binary(Binary::Subtract, whole, floor);
                self.shortfall(rest, rise, depth)
            }),
            Node::Binary(Binary::Multiply, a, b) => [(a, b), (b, a)].into_iter().find_map(|(factor, rest)| {
                let share = if factor == whole { 1.0 } else { limit? / self.as_number(factor)? };
                let share = self.number(share);
                self.shortfall(share, rest, depth).map(|gap| self.binary(Binary::Multiply, factor, gap))
            }),
            Node::Binary(Binary::Divide, a, b) if let Some(divisor) = self.as_number(b) => {
                let scaled = self.number(limit? * divisor);
                self.shortfall(scaled, a, depth).map(|gap| self.binary(Binary::Divide, gap, b))
            }
            Node::Binary(Binary::Divide, a, b) => {
                let Node::Binary(Binary::Add, x, y) = self.node(b) else { return None };
                let mut reaches_whole = |own: NodeId| self.binary(Binary::Multiply, whole, own) == a;
                let (own, other) = [(x, y), (y, x)].into_iter().find(|pair| reaches_whole(pair.0))?;
                let gap = self.share_of(other, own);
                Some(self.binary(Binary::Multiply, whole, gap))
            }
            Node::Unary(Unary::Negate, a) if let (Some(1.0), Node::Unary(Unary::Expm1, x)) = (limit, self.node(a)) => {
                Some(self.unary(Unary::Exp, x))
            }
            Node::Unary(Unary::Erfc, x) if limit == Some(2.0) => Some(self.formula([x], |[x]| (-x).unary(Unary::Erfc))),
            // These differences are [rewritten](Graph::keeping_digits) anyway.
            Node::Unary(Unary::Expit | Unary::Erf | Unary::Tanh, _) if limit == Some(1.0) => {
                Some(self.binary(Binary::Subtract, whole, part))
            }
            _ => None,
        }
    }

    /// `a / (a + b)`, also where one of them overflows.
    fn share_of(&mut self, a: NodeId, b: NodeId) -> NodeId {
        match (self.node(a), self.node(b)) {
            (Node::Unary(Unary::Exp, x), _) if self.as_number(b) == Some(1.0) => self.unary(Unary::Expit, x),
            _ => self.formula([a, b], |[a, b]| 1.0 / (1.0 + b / a)),
        }
    }
}
