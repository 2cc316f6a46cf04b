//! Sums and products of expressions whose changes along the flat directions cancel.

use super::null_space::{NullSpaces, TOLERANCE};
use crate::infer::identify::algebra::{Echelon, Scalar, fraction, largest, product, sum};
use crate::model::{Binary, Graph, Node, NodeId, Unary};
use crate::work::rounded;

const MOST_ATOMS: usize = 300;
const MOST_FREE_TERMS: usize = 3;

#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    Sum,
    Product,
}

impl Form {
    /// The parts that can be terms or factors, and are not themselves of this form.
    pub fn atoms(self, graph: &Graph, parts: &[NodeId]) -> Vec<NodeId> {
        let suits = |&part: &NodeId| match graph.node(part) {
            Node::Variable(_) | Node::Unary(Unary::Negate, _) => false,
            Node::Binary(Binary::Add | Binary::Subtract, ..) => self == Form::Product,
            Node::Binary(Binary::Multiply | Binary::Divide, ..) | Node::Unary(Unary::Sqrt, _) => self == Form::Sum,
            Node::Binary(Binary::Power, _, exponent) if graph.as_number(exponent).is_some() => self == Form::Sum,
            _ => true,
        };
        parts.iter().copied().filter(suits).take(MOST_ATOMS).collect()
    }

    /// For each atom whose derivatives are made of those of the atoms in `basis` before it, the combination in which they
    /// cancel. The `others` come after all of `basis`.
    pub fn relations<S: Scalar>(
        self,
        graph: &mut Graph,
        null_spaces: &mut NullSpaces<S>,
        basis: &[NodeId],
        others: &[NodeId],
    ) -> Vec<NodeId> {
        let width = null_spaces.directions();
        // Two equations are kept to spare: with none, any derivatives would be made of the others.
        let room = basis.len().min(width.saturating_sub(2));
        let (mut span, mut members, mut found) = (Echelon::new(width, TOLERANCE), Vec::new(), Vec::new());
        for (index, &atom) in basis.iter().chain(others).enumerate() {
            let Some(derivatives) = null_spaces.derivatives(graph, atom, self == Form::Product) else { continue };
            let Some(scale) = S::of(largest(derivatives)).inverse() else { continue };
            let mut vector: Vec<S> = derivatives.iter().map(|&change| change * scale).collect();
            vector.extend((0..=room).map(|place| if place == members.len() { S::ONE } else { S::ZERO }));
            let joins = index < basis.len() && members.len() < room;
            let if_inside = |(rest, is_inside): (Vec<S>, bool)| is_inside.then_some(rest);
            let rest = if joins { span.add(vector) } else { if_inside(span.reduce(vector)) };
            members.push((atom, scale));
            if let Some(rest) = &rest {
                let used = members.iter().zip(&rest[width..]).filter(|(_, weight)| weight.size() > TOLERANCE);
                let weights: Vec<(NodeId, S)> = used.map(|(&(atom, scale), &weight)| (atom, weight * scale)).collect();
                found.extend(self.written(graph, weights));
            }
            if rest.is_some() || !joins {
                members.pop();
            }
        }
        found
    }

    fn written<S: Scalar>(self, graph: &mut Graph, mut weights: Vec<(NodeId, S)>) -> Option<NodeId> {
        weights.sort_by_cached_key(|weight| weight.0);
        let unit = weights.first()?.1.inverse()?;
        let mut weights: Vec<(NodeId, f64)> =
            weights.iter().map(|&(atom, weight)| Some((atom, (weight * unit).real()?))).collect::<Option<_>>()?;
        // Small whole numbers if there are such; otherwise the smallest weight becomes 1.
        let least = weights.iter().map(|weight| weight.1.abs()).fold(f64::INFINITY, f64::min);
        let is_whole = |times: &f64| {
            let near = |weight: f64| fraction(weight * times / least, 1e-6).is_some_and(|(_, below)| below == 1);
            weights.iter().all(|weight| near(weight.1))
        };
        let times = [1.0, 2.0, 3.0, 4.0].into_iter().find(is_whole);
        // Enough terms with free weights could mimic any smooth change, to within the error of a solver.
        let is_small = times.is_some_and(|times| weights.iter().all(|own| own.1.abs() * times <= 100.5 * least));
        if !S::IS_EXACT && !is_small && weights.len() > MOST_FREE_TERMS {
            return None;
        }
        let is_inverted = 2 * weights.iter().filter(|weight| weight.1 < 0.0).count() > weights.len();
        for (_, weight) in &mut weights {
            let scaled = *weight / least * times.unwrap_or(1.0) * if is_inverted { -1.0 } else { 1.0 };
            *weight = shortest(scaled, if S::IS_EXACT { 1e-15 } else { 2e-7 });
        }
        Some(match self {
            Form::Sum => sum(graph, &weights),
            Form::Product if weights.iter().any(|weight| weight.1.abs() > 12.0) => return None,
            Form::Product => product(graph, &weights),
        })
    }
}

/// The shortest decimal that the precision of a weight allows.
fn shortest(weight: f64, tolerance: f64) -> f64 {
    let mut roundings = (1..=16).map(|digits| rounded(weight, digits));
    roundings.find(|short| (short - weight).abs() <= tolerance * weight.abs()).unwrap_or(weight)
}
