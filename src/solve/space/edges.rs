//! Tests that change within a cell, such as `if(x < edge, a, b)`.
//!
//! Each branch counts by the share of the cell in which it holds. So the error stays of second order wherever the
//! edge falls, and the solution has a derivative by the parameters that move it.

use rustc_hash::FxHashMap;

use super::grid::along;
use super::symbols::{Expr, Geometry, Symbols};
use crate::model::{Binary, Node, NodeId, Unary};

/// Where a field is level, a test of it still turns over this share of its size, and not at once.
const LEAST_WIDTH: f64 = 1e-4;
/// An edge right on a face must belong to just one of its cells, whatever the rounding.
const NUDGE: f64 = 1e-9;

/// The value halfway from the node at hand to the next.
pub fn on_face(expression: Expr, axis: usize) -> Expr {
    let (next, spacing) = (along(axis, 1), expression.symbols.grid.spacing[axis]);
    expression.map_parts(|part| match part.node() {
        Node::Gradient(own, of) if own == axis => {
            let of = part.symbols.of(of);
            (of.at(next) - of.at([0, 0])) * spacing.recip()
        }
        _ => (part.at([0, 0]) + part.at(next)) * 0.5,
    })
}

pub struct Cell<'s> {
    symbols: &'s Symbols,
    /// If it lies around a face: the axis, and all that the diffusion coefficient is made of.
    face: Option<(usize, Vec<NodeId>)>,
}

/// Where a test turns, in sizes of the cell.
#[derive(Clone, Copy)]
struct Edge<'s> {
    /// Of the cell's middle; positive where the test holds.
    distance: Expr<'s>,
    normal: [Expr<'s>; 2],
}

impl<'s> Edge<'s> {
    fn map(self, change: impl Fn(Expr<'s>) -> Expr<'s>) -> Edge<'s> {
        Edge { distance: change(self.distance), normal: self.normal.map(change) }
    }
}

impl<'s> Cell<'s> {
    pub fn of_node(symbols: &'s Symbols) -> Cell<'s> {
        Cell { symbols, face: None }
    }

    pub fn of_face(axis: usize, diffusion: Expr<'s>) -> Cell<'s> {
        let symbols = diffusion.symbols;
        Cell { symbols, face: Some((axis, symbols.graph().reachable(&[diffusion.id], &|_| false))) }
    }

    fn is_between_nodes(&self, axis: usize) -> bool {
        self.face.as_ref().is_some_and(|face| face.0 == axis)
    }

    fn size(&self, axis: usize) -> Expr<'s> {
        match self.is_between_nodes(axis) {
            true => self.symbols.number(self.symbols.grid.spacing[axis]),
            false => self.symbols.geometry(Geometry::Size(axis)),
        }
    }

    fn middle(&self, axis: usize) -> Expr<'s> {
        if self.is_between_nodes(axis) {
            self.symbols.number(0.0)
        } else {
            self.symbols.geometry(Geometry::ToMiddle(axis))
        }
    }

    fn local(&self, expression: Expr<'s>) -> Expr<'s> {
        self.face.as_ref().map_or_else(|| expression.at([0, 0]), |face| on_face(expression, face.0))
    }

    /// Of the test `larger > smaller`.
    fn edge(&self, larger: Expr<'s>, smaller: Expr<'s>) -> Option<Edge<'s>> {
        let margin = larger - smaller;
        if !margin.varies() || margin.has_gradient() {
            return None;
        }
        let slopes = [0, 1].map(|axis| match axis < self.symbols.grid.dimensions {
            true => margin.slope(axis),
            false => self.symbols.number(0.0),
        });
        let changes = [0, 1].map(|axis| slopes[axis] * self.size(axis));
        let least = if margin.fields().is_empty() { 0.0 } else { LEAST_WIDTH * LEAST_WIDTH };
        let squares = changes[0] * changes[0] + changes[1] * changes[1] + (larger * larger + smaller * smaller) * least;
        let margin = margin + slopes[0] * self.middle(0) + slopes[1] * self.middle(1);
        Some(Edge { distance: margin, normal: changes }.map(|each| self.local(each / squares.apply(Unary::Sqrt))))
    }

    /// The mean over the cell of the `if` at `id`, or `whole` if the edge misses the cell.
    fn mix(&self, id: NodeId, edge: Edge<'s>, [then, otherwise]: [Expr<'s>; 2], whole: Expr<'s>) -> Expr<'s> {
        let (inside, outside) = (edge.distance + 0.5, -edge.distance + 0.5);
        // Each branch is taken in the middle of its own share.
        let within = |branch: Expr<'s>, away: Expr<'s>| {
            branch.moved(|axis| self.middle(axis) + edge.normal[axis] * self.size(axis) * away * 0.5)
        };
        let (then, otherwise) = (within(then, outside), within(otherwise, -inside));
        let mut mean = inside * then + outside * otherwise;
        if self.face.as_ref().is_some_and(|face| face.1.contains(&id)) {
            // Layers that are crossed in turn add their resistances.
            mean =
                (then * otherwise).exceeds(0.0).choose(then * otherwise / (inside * otherwise + outside * then), mean);
        }
        let is_cut = inside.exceeds(NUDGE).with(Binary::And, outside.exceeds(-NUDGE));
        // A test that guards a branch from being undefined must still do so.
        is_cut.with(Binary::And, mean.with(Binary::Equal, mean)).choose(mean, whole)
    }
}

pub fn blended<'s>(expression: Expr<'s>, cell: &Cell<'s>) -> Expr<'s> {
    use Binary::*;
    let symbols = cell.symbols;
    let order = {
        let graph = symbols.graph();
        graph.reachable(&[expression.id], &|id| symbols.is_part(graph.node(id)))
    };
    let (mut edges, mut means) = (FxHashMap::<NodeId, Edge>::default(), FxHashMap::<NodeId, Expr>::default());
    let [zero, one] = [0.0, 1.0].map(|value| symbols.number(value));
    for id in order {
        let (own, of) = (symbols.of(id), |id| symbols.of(id));
        let edge = match own.node() {
            Node::Binary(Greater | GreaterOrEqual, a, b) | Node::Binary(Less | LessOrEqual, b, a) => {
                cell.edge(of(a), of(b))
            }
            Node::Unary(Unary::Not, a) => edges.get(&a).map(|edge| edge.map(|each| -each)),
            Node::Binary(operator @ (And | Or), a, b) if edges.contains_key(&a) || edges.contains_key(&b) => {
                let far = |id| Edge { distance: cell.local(of(id)).choose(one, -one), normal: [zero; 2] };
                let [a, b] = [a, b].map(|id| edges.get(&id).copied().unwrap_or_else(|| far(id)));
                let decides = a.distance.with(if operator == And { Less } else { Greater }, b.distance);
                let normal = [0, 1].map(|axis| decides.choose(a.normal[axis], b.normal[axis]));
                Some(Edge { distance: decides.choose(a.distance, b.distance), normal })
            }
            _ => None,
        };
        let mean = match (edge, own.node()) {
            (Some(edge), _) => cell.mix(id, edge, [one, zero], cell.local(own)),
            (_, Node::If(test, then, otherwise)) => match edges.get(&test) {
                Some(&edge) => {
                    let whole = cell.local(of(test)).choose(means[&then], means[&otherwise]);
                    cell.mix(id, edge, [of(then), of(otherwise)], whole)
                }
                None => of(test).choose(means[&then], means[&otherwise]),
            },
            (_, Node::Unary(operator, a)) => means[&a].apply(operator),
            (_, Node::Binary(operator, a, b)) if !operator.is_comparison() => means[&a].with(operator, means[&b]),
            _ => own,
        };
        edges.extend(edge.map(|edge| (id, edge)));
        means.insert(id, mean);
    }
    means[&expression.id]
}
