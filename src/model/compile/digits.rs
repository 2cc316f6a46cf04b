//! Rewrites the forms that cancel or overflow in floating point into equal ones that do not.
//!
//! | Written | Computed |
//! | --- | --- |
//! | `1 - erf(x)`, `1 + erf(x)` | `erfc(x)`, `erfc(-x)` |
//! | `1 - tanh(x)`, `1 + tanh(x)` | `2 expit(-2x)`, `2 expit(2x)` |
//! | `1 - exp(x)`, `1 - cos(x)`, `1 - expit(x)` | `-expm1(x)`, `2 sin(x/2)^2`, `expit(-x)` |
//! | `F(a) - F(b)`, where `F` is `erf`, `erfc`, `tanh` or `expit` | By way of `F(a) F(-b) - F(-a) F(b)` |
//! | `log(1 + x)` | `log1p(x)` |
//! | `1 / (1 + exp(x))`, `exp(x) / (1 + exp(x))` | `expit(-x)`, `expit(x)` |
//! | `exp(a) erfc(x)`, `exp(a) I(x)`, `exp(a) K(x)` | One exponential, times a scaled function |
//!
//! The first four rows also hold in the other order, and with a common factor, as in `c - c erf(x)`.

use std::f64::consts::LOG10_E;

use crate::model::{Binary, Graph, Node, NodeId, Unary};

/// A factor is sought this many products deep.
const DEEPEST: usize = 6;

impl Graph {
    /// The roots in forms that keep their digits. No test is added, so they switch only where they did.
    pub fn keeping_digits(&mut self, roots: &[NodeId]) -> Vec<NodeId> {
        self.rewrite(roots, &mut |graph, node| {
            let better = match node {
                Node::Binary(operator @ (Binary::Add | Binary::Subtract), a, b) => {
                    graph.sum(operator, a, b).or_else(|| graph.between(operator, a, b))
                }
                Node::Binary(Binary::Multiply, a, b) => graph.product(a, b).or_else(|| graph.product(b, a)),
                Node::Binary(Binary::Divide, a, b) => graph.logistic(a, b),
                Node::Unary(Unary::Log, x) => graph.above_one(x).map(|x| graph.unary(Unary::Log1p, x)),
                Node::Unary(Unary::Log10, x) => {
                    graph.above_one(x).map(|x| graph.formula([x], |[x]| LOG10_E * x.unary(Unary::Log1p)))
                }
                _ => None,
            };
            better.unwrap_or_else(|| graph.add(node))
        })
    }

    /// `x`, given `1 + x`.
    fn above_one(&mut self, sum: NodeId) -> Option<NodeId> {
        let one = self.number(1.0);
        match self.node(sum) {
            Node::Binary(Binary::Add, a, x) | Node::Binary(Binary::Add, x, a) if a == one => Some(x),
            Node::Binary(Binary::Subtract, a, x) if a == one => Some(self.unary(Unary::Negate, x)),
            _ => None,
        }
    }

    /// `c ± c f(x)`, in either order.
    fn sum(&mut self, operator: Binary, a: NodeId, b: NodeId) -> Option<NodeId> {
        let is_sum = operator == Binary::Add;
        [(a, b, 1.0), (b, a, if is_sum { 1.0 } else { -1.0 })].into_iter().find_map(|(common, term, sign)| {
            let function = match self.node(term) {
                _ if self.as_number(common) == Some(1.0) => term,
                Node::Binary(Binary::Multiply, c, f) | Node::Binary(Binary::Multiply, f, c) if c == common => f,
                Node::Binary(Binary::Divide, f, c) if self.as_number(c)? * self.as_number(common)? == 1.0 => f,
                _ => return None,
            };
            let Node::Unary(function, x) = self.node(function) else { return None };
            let (factor, function, stretch) = match (function, is_sum) {
                (Unary::Erf, _) => (1.0, Unary::Erfc, if is_sum { -1.0 } else { 1.0 }),
                (Unary::Tanh, _) => (2.0, Unary::Expit, if is_sum { 2.0 } else { -2.0 }),
                (Unary::Exp, false) => (-1.0, Unary::Expm1, 1.0),
                (Unary::Expit, false) => (1.0, Unary::Expit, -1.0),
                (Unary::Cos, false) => (2.0, Unary::Sin, 0.5),
                _ => return None,
            };
            Some(self.formula([common, x], |[common, x]| {
                let value = (stretch * x).unary(function);
                let value = if function == Unary::Sin { value * value } else { value };
                common * (sign * factor * value)
            }))
        })
    }

    /// `c f(a) ± c f(b)`, where `f` is a multiple of a symmetric distribution function `F`, perhaps less a constant.
    /// `F(a) - F(b)` equals `F(a) F(-b) - F(-a) F(b)`, which keeps its digits in both tails.
    fn between(&mut self, operator: Binary, a: NodeId, b: NodeId) -> Option<NodeId> {
        let one = self.number(1.0);
        let sigmoid = |graph: &mut Graph, id| match graph.node(id) {
            Node::Unary(Unary::Erf | Unary::Erfc | Unary::Tanh | Unary::Expit, _) => Some((id, one)),
            _ => None,
        };
        let (a, b) = (self.factor(a, DEEPEST, &sigmoid)?, self.factor(b, DEEPEST, &sigmoid)?);
        let (Node::Unary(function, x), Node::Unary(other, y)) = (self.node(a.0), self.node(b.0)) else { return None };
        let is_sum = operator == Binary::Add;
        let (factor, tail, stretch) = match function {
            _ if function != other || a.1 != b.1 => return None,
            Unary::Erf => (0.5, Unary::Erfc, -1.0),
            Unary::Tanh => (2.0, Unary::Expit, 2.0),
            _ if is_sum => return None,
            Unary::Erfc => (0.5, Unary::Erfc, 1.0),
            _ => (1.0, Unary::Expit, 1.0),
        };
        // A sum of odd functions is a difference.
        let opposite = if is_sum { stretch } else { -stretch };
        Some(self.formula([a.1, x, y], |[common, x, y]| {
            let product = |sign: f64| (sign * stretch * x).unary(tail) * (sign * opposite * y).unary(tail);
            common * (factor * (product(1.0) - product(-1.0)))
        }))
    }

    /// `c / (1 + exp(x))`, where `c` is 1 or has that exponential as a factor.
    fn logistic(&mut self, numerator: NodeId, divisor: NodeId) -> Option<NodeId> {
        let growth = self.above_one(divisor)?;
        let Node::Unary(Unary::Exp, x) = self.node(growth) else { return None };
        if self.as_number(numerator) == Some(1.0) {
            return Some(self.formula([x], |[x]| (-x).unary(Unary::Expit)));
        }
        let one = self.number(1.0);
        let (_, rest) = self.factor(numerator, DEEPEST, &|_, id| (id == growth).then_some((x, one)))?;
        Some(self.formula([rest, x], |[rest, x]| rest * x.unary(Unary::Expit)))
    }

    /// A product of an exponential with a function that grows or falls as one does.
    fn product(&mut self, a: NodeId, b: NodeId) -> Option<NodeId> {
        let one = self.number(1.0);
        let exponential = |graph: &mut Graph, id| match graph.node(id) {
            Node::Unary(Unary::Exp, x) => Some((x, one)),
            _ => None,
        };
        let (own, scaled) = self.factor(b, DEEPEST, &|graph, id| graph.scaled(id))?;
        let (exponent, rest) = self.factor(a, DEEPEST, &exponential)?;
        let whole = match (self.node(own), self.node(exponent)) {
            (Node::Unary(Unary::LogErfc, x), Node::Binary(operator, base, other))
                if base == x
                    && ((operator, other) == (Binary::Multiply, x)
                        || (operator, self.as_number(other)) == (Binary::Power, Some(2.0))) =>
            {
                self.unary(Unary::Erfcx, x)
            }
            _ => self.formula([exponent, own], |[exponent, own]| (exponent + own).unary(Unary::Exp)),
        };
        Some(self.formula([rest, scaled, whole], |[rest, scaled, whole]| rest * scaled * whole))
    }

    /// `[e, s]` such that the node is `exp(e) s` and `s` is of modest size.
    fn scaled(&mut self, id: NodeId) -> Option<(NodeId, NodeId)> {
        let of_function = |graph: &mut Graph, id| {
            let Node::Unary(function, x) = graph.node(id) else { return None };
            let (exponent, scaled) = match function {
                Unary::Erfc => return Some((graph.unary(Unary::LogErfc, x), graph.number(1.0))),
                Unary::BesselI0 => (Unary::Abs, Unary::BesselI0e),
                Unary::BesselI1 => (Unary::Abs, Unary::BesselI1e),
                Unary::BesselK0 => (Unary::Negate, Unary::BesselK0e),
                Unary::BesselK1 => (Unary::Negate, Unary::BesselK1e),
                _ => return None,
            };
            Some((graph.unary(exponent, x), graph.unary(scaled, x)))
        };
        let Node::Binary(operator @ (Binary::Add | Binary::Subtract), a, b) = self.node(id) else {
            return of_function(self, id);
        };
        let (a, b) = (self.factor(a, 2, &of_function)?, self.factor(b, 2, &of_function)?);
        (a.0 == b.0).then(|| (a.0, self.binary(operator, a.1, b.1)))
    }

    /// `[e, r]` such that a product is `exp(e) r`, if `split` gives that for one of its factors.
    fn factor(&mut self, product: NodeId, depth: usize, split: &Split) -> Option<(NodeId, NodeId)> {
        if let Some(found) = split(self, product) {
            return Some(found);
        }
        let depth = depth.checked_sub(1)?;
        let (operator, sides) = match self.node(product) {
            Node::Unary(Unary::Negate, a) => (Binary::Multiply, [Some((a, self.number(-1.0))), None]),
            Node::Binary(Binary::Multiply, a, b) => (Binary::Multiply, [Some((a, b)), Some((b, a))]),
            Node::Binary(Binary::Divide, a, b) => (Binary::Divide, [Some((a, b)), None]),
            _ => return None,
        };
        sides.into_iter().flatten().find_map(|(within, other)| {
            let (exponent, rest) = self.factor(within, depth, split)?;
            Some((exponent, self.binary(operator, rest, other)))
        })
    }
}

type Split<'a> = dyn Fn(&mut Graph, NodeId) -> Option<(NodeId, NodeId)> + 'a;
