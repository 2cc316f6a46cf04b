//! Symbolic derivatives, sparse and for all variables in one pass.

use std::f64::consts::{FRAC_2_SQRT_PI, LOG2_E, LOG10_E};

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::term::Term;
use super::{Binary, Coefficient, Graph, Node, NodeId, Unary};

/// The derivatives that are not zero, by ascending index of their variable.
pub type Partials = Vec<(usize, NodeId)>;

impl Graph {
    /// The partial derivatives of each root. Any nodes can be the `variables`; they count as independent,
    /// except that a sample or a delayed state also moves with its time.
    pub fn partials(&mut self, roots: &[NodeId], variables: &[NodeId]) -> Vec<Partials> {
        let index: FxHashMap<NodeId, usize> = variables.iter().enumerate().map(|(i, &id)| (id, i)).collect();
        let one = self.number(1.0);
        let mut known: FxHashMap<NodeId, Partials> = FxHashMap::default();
        let has_time = |node| matches!(node, Node::Sample { .. } | Node::Delayed { .. });
        let is_leaf = |id| index.contains_key(&id) && !has_time(self.node(id));
        for id in self.reachable(roots, &is_leaf) {
            let node = self.node(id);
            let mut partials = Partials::new();
            if !index.contains_key(&id) || has_time(node) {
                let operands: Vec<&[(usize, NodeId)]> = node.operands().map(|operand| &known[&operand][..]).collect();
                let moving = operands.iter().copied().flatten().map(|entry| entry.0).sorted_unstable().dedup();
                let zero = self.number(0.0);
                for variable in moving {
                    let of = |operand: usize| {
                        let list = operands.get(operand).copied().unwrap_or_default();
                        list.binary_search_by_key(&variable, |entry| entry.0).map_or(zero, |found| list[found].1)
                    };
                    let derivative = self.chain(id, [of(0), of(1), of(2)]);
                    partials.extend((self.as_number(derivative) != Some(0.0)).then_some((variable, derivative)));
                }
            }
            if let Some(&variable) = index.get(&id) {
                partials.insert(partials.partition_point(|entry| entry.0 < variable), (variable, one));
            }
            known.insert(id, partials);
        }
        roots.iter().map(|root| known[root].clone()).collect()
    }

    pub fn derivative(&mut self, of: NodeId, by: NodeId) -> NodeId {
        let partials = self.partials(&[of], &[by]);
        partials[0].first().map_or_else(|| self.number(0.0), |entry| entry.1)
    }

    /// How fast `of` changes while each variable changes at the rate paired with it.
    pub fn along(&mut self, of: NodeId, rates: &[(NodeId, NodeId)]) -> NodeId {
        let variables: Vec<NodeId> = rates.iter().map(|pair| pair.0).collect();
        let mut sum = self.number(0.0);
        for (variable, partial) in self.partials(&[of], &variables).swap_remove(0) {
            sum = self.formula([sum, partial, rates[variable].1], |[sum, partial, rate]| sum + partial.chain(rate));
        }
        sum
    }

    /// The derivative of a node, given those of its operands.
    fn chain(&mut self, id: NodeId, [da, db, dc]: [NodeId; 3]) -> NodeId {
        match self.node(id) {
            Node::Unary(operator, x) => self.formula([x, id, da], |[x, y, dx]| slope(operator, x, y).chain(dx)),
            Node::Binary(operator, a, b) => self.formula([a, b, id, da, db], |terms| differential(operator, terms)),
            Node::If(test, ..) => self.add(Node::If(test, db, dc)),
            Node::Input(input, at) => self.times_slope(Node::Piece(input, Coefficient::Slope, at), da),
            Node::Sample { of, time } => self.times_slope(Node::SampleRate { of, time }, db),
            Node::Delayed { of, time } => self.times_slope(Node::DelayedRate { of, time }, db),
            Node::Gradient(axis, _) => self.add(Node::Gradient(axis, da)),
            Node::Integral { region, .. } if self.as_number(da) != Some(0.0) => {
                self.add(Node::Integral { of: da, region })
            }
            _ => self.number(0.0),
        }
    }

    fn times_slope(&mut self, slope: Node, inner: NodeId) -> NodeId {
        let slope = self.add(slope);
        self.binary(Binary::Chain, slope, inner)
    }
}

/// The derivative of `y = a OPERATOR b`, given those of `a` and `b`.
fn differential(operator: Binary, [a, b, y, da, db]: [Term; 5]) -> Term {
    use Binary::*;
    match operator {
        Add | Subtract => da.binary(operator, db),
        Multiply | Chain => da.binary(operator, b) + a.binary(operator, db),
        // All the partials share the one division.
        Divide => (da - y.chain(db)).chain(1.0 / b),
        Power => {
            let by_base = b.chain(a.binary(Power, b - b.number(1.0)));
            let by_exponent = y.chain(a.unary(Unary::Log));
            by_base.chain(da) + by_exponent.chain(db)
        }
        Min => a.binary(LessOrEqual, b).choose(da, db),
        Max => a.binary(GreaterOrEqual, b).choose(da, db),
        _ => y.number(0.0),
    }
}

/// The derivative of `y = operator(x)`.
fn slope<'a>(operator: Unary, x: Term<'a>, y: Term<'a>) -> Term<'a> {
    use Unary::*;
    let sign = || x.binary(Binary::Less, x.number(0.0)).choose(x.number(-1.0), x.number(1.0));
    // For orders 0 and 1, `C0' = ±C1` and `C1' = ±C0 - C1 / x` (Abramowitz and Stegun 9.1.27 and 9.6.26).
    let bessel = |orders: [Unary; 2], signs: [f64; 2]| {
        let [zeroth, first] = orders.map(|order| x.unary(order));
        if operator == orders[0] {
            return signs[0] * first;
        }
        let (ratio, limit_at_zero) = (first / x, x.number(0.5));
        signs[1] * zeroth - x.choose(ratio, limit_at_zero)
    };
    match operator {
        Negate => x.number(-1.0),
        Not | Floor => x.number(0.0),
        Abs => sign(),
        Exp => y,
        Expm1 => x.unary(Exp),
        Log => 1.0 / x,
        Log10 => LOG10_E / x,
        Log2 => LOG2_E / x,
        Log1p => 1.0 / (1.0 + x),
        Sqrt => 0.5 / y,
        Sin => x.unary(Cos),
        Cos => -x.unary(Sin),
        Tan => 1.0 + y * y,
        Asin => 1.0 / (1.0 - x * x).unary(Sqrt),
        Acos => -1.0 / (1.0 - x * x).unary(Sqrt),
        Atan => 1.0 / (1.0 + x * x),
        Sinh => x.unary(Cosh),
        Cosh => x.unary(Sinh),
        Tanh => 1.0 / (x.unary(Cosh) * x.unary(Cosh)),
        Expit => y * (-x).unary(Expit),
        Logit => 1.0 / (x * (1.0 - x)),
        Erf => FRAC_2_SQRT_PI / (x * x).unary(Exp),
        Erfc => -FRAC_2_SQRT_PI / (x * x).unary(Exp),
        Erfcx => (x + x) * y - x.number(FRAC_2_SQRT_PI),
        LogErfc => -FRAC_2_SQRT_PI / x.unary(Erfcx),
        BesselJ0 | BesselJ1 => bessel([BesselJ0, BesselJ1], [-1.0, 1.0]),
        BesselY0 | BesselY1 => bessel([BesselY0, BesselY1], [-1.0, 1.0]),
        BesselI0 | BesselI1 => bessel([BesselI0, BesselI1], [1.0, 1.0]),
        BesselK0 | BesselK1 => bessel([BesselK0, BesselK1], [-1.0, -1.0]),
        BesselI0e | BesselI1e => bessel([BesselI0e, BesselI1e], [1.0, 1.0]) - sign() * y,
        BesselK0e | BesselK1e => bessel([BesselK0e, BesselK1e], [-1.0, -1.0]) + y,
        Factorial => y * (x + x.number(1.0)).unary(Digamma),
        Lgamma => x.unary(Digamma),
        Digamma => x.unary(Trigamma),
        Trigamma => x.number(f64::NAN),
    }
}
