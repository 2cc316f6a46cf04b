//! Expressions in the values at neighbouring nodes, written with ordinary arithmetic.

use std::cell::{RefCell, RefMut};
use std::ops::{Add, Div, Mul, Neg, Sub};

use indexmap::IndexSet;

use super::grid::{Grid, Offset};
use crate::model::{Binary, Graph, Node, NodeId, Unary, Variable};

/// The value of a field, gradient or integral at a node near the one at hand.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Tap {
    pub of: NodeId,
    pub offset: Offset,
}

/// Something about the node at hand, along an axis.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Geometry {
    Position(usize),
    /// From the node to the middle of its cell, which is not zero on a wall.
    ToMiddle(usize),
    Size(usize),
    /// 1 if the node has this index, else 0.
    HasIndex(usize, isize),
    /// How much of its cell counts towards a region.
    Share(usize),
}

/// A model's graph with more variables: taps count as further states, and geometry as further coordinates.
pub struct Symbols {
    pub grid: Grid,
    pub fields: usize,
    graph: RefCell<Graph>,
    taps: RefCell<IndexSet<Tap>>,
    geometry: RefCell<IndexSet<Geometry>>,
    /// The tests that [`Geometry::Share`] counts.
    pub regions: RefCell<IndexSet<NodeId>>,
}

#[derive(Clone, Copy)]
pub struct Expr<'s> {
    pub symbols: &'s Symbols,
    pub id: NodeId,
}

impl Symbols {
    pub fn new(graph: Graph, grid: Grid, fields: usize) -> Symbols {
        let (taps, geometry, regions) = Default::default();
        Symbols { grid, fields, graph: RefCell::new(graph), taps, geometry, regions }
    }

    pub fn graph(&self) -> RefMut<'_, Graph> {
        self.graph.borrow_mut()
    }

    pub fn of(&self, id: NodeId) -> Expr<'_> {
        Expr { symbols: self, id }
    }

    pub fn add(&self, node: Node) -> Expr<'_> {
        self.of(self.graph().add(node))
    }

    pub fn number(&self, value: f64) -> Expr<'_> {
        self.add(Node::Number(value.to_bits()))
    }

    pub fn field(&self, index: usize) -> Expr<'_> {
        self.add(Node::Variable(Variable::State(index)))
    }

    pub fn geometry(&self, measure: Geometry) -> Expr<'_> {
        self.add(Node::Variable(Variable::Coordinate(2 + self.geometry.borrow_mut().insert_full(measure).0)))
    }

    pub fn as_tap(&self, id: NodeId) -> Option<Tap> {
        let Node::Variable(Variable::State(index)) = self.of(id).node() else { return None };
        Some(self.taps.borrow()[index.checked_sub(self.fields)?])
    }

    pub fn as_geometry(&self, id: NodeId) -> Option<Geometry> {
        let Node::Variable(Variable::Coordinate(index)) = self.of(id).node() else { return None };
        Some(self.geometry.borrow()[index.checked_sub(2)?])
    }

    /// Whether a node is a field, a gradient, an integral or a coordinate.
    pub fn is_part(&self, node: Node) -> bool {
        match node {
            Node::Variable(Variable::State(index)) => index < self.fields,
            Node::Variable(Variable::Coordinate(axis)) => axis < 2,
            _ => matches!(node, Node::Gradient(..) | Node::Integral { .. }),
        }
    }
}

impl<'s> Expr<'s> {
    pub fn node(self) -> Node {
        self.symbols.graph().node(self.id)
    }

    pub fn is(self, number: f64) -> bool {
        self.symbols.graph().as_number(self.id) == Some(number)
    }

    pub fn as_field(self) -> Option<usize> {
        if let Node::Variable(Variable::State(index)) = self.node() { Some(index) } else { None }
    }

    pub fn as_gradient(self) -> Option<(usize, Expr<'s>)> {
        if let Node::Gradient(axis, of) = self.node() { Some((axis, self.symbols.of(of))) } else { None }
    }

    pub fn apply(self, operator: Unary) -> Expr<'s> {
        self.symbols.add(Node::Unary(operator, self.id))
    }

    pub fn with(self, operator: Binary, other: Expr) -> Expr<'s> {
        self.symbols.add(Node::Binary(operator, self.id, other.id))
    }

    pub fn exceeds(self, number: f64) -> Expr<'s> {
        self.with(Binary::Greater, self.symbols.number(number))
    }

    /// `if(self, then, otherwise)`.
    pub fn choose(self, then: Expr, otherwise: Expr) -> Expr<'s> {
        self.symbols.add(Node::If(self.id, then.id, otherwise.id))
    }

    pub fn gradient(self, axis: usize) -> Expr<'s> {
        self.symbols.add(Node::Gradient(axis, self.id))
    }

    /// The outermost fields, gradients, integrals and coordinates in it.
    pub fn parts(self) -> Vec<Expr<'s>> {
        let graph = self.symbols.graph();
        let found = graph.frontier(&[self.id], &|id| self.symbols.is_part(graph.node(id)));
        found.into_iter().map(|id| self.symbols.of(id)).collect()
    }

    pub fn has_part(self, part: Expr) -> bool {
        self.parts().iter().any(|own| own.id == part.id)
    }

    pub fn has_gradient(self) -> bool {
        self.parts().iter().any(|part| part.as_gradient().is_some())
    }

    /// Whether it can differ from place to place.
    pub fn varies(self) -> bool {
        self.parts().iter().any(|part| !matches!(part.node(), Node::Integral { .. }))
    }

    /// The fields that it reads, under gradients too but not under integrals.
    pub fn fields(self) -> Vec<usize> {
        let graph = self.symbols.graph();
        let below = graph.reachable(&[self.id], &|id| matches!(graph.node(id), Node::Integral { .. }));
        drop(graph);
        below.into_iter().filter_map(|id| self.symbols.of(id).as_field()).filter(|&k| k < self.symbols.fields).collect()
    }

    pub fn map_parts(self, mut replacement: impl FnMut(Expr<'s>) -> Expr<'s>) -> Expr<'s> {
        let replacements = self.parts().into_iter().map(|part| (part.id, replacement(part).id)).collect();
        self.symbols.of(self.symbols.graph().substitute(&[self.id], &replacements)[0])
    }

    pub fn replace(self, part: Expr, by: Expr<'s>) -> Expr<'s> {
        self.map_parts(|own| if own.id == part.id { by } else { own })
    }

    /// With each coordinate moved on, though not under gradients or integrals.
    pub fn moved(self, by: impl Fn(usize) -> Expr<'s>) -> Expr<'s> {
        self.map_parts(|part| match part.node() {
            Node::Variable(Variable::Coordinate(axis)) => part + by(axis),
            _ => part,
        })
    }

    /// The derivative by one part, with the others held.
    pub fn by(self, part: Expr) -> Expr<'s> {
        let others = self.parts().into_iter().map(|other| other.id).filter(|&id| id != part.id);
        let variables: Vec<NodeId> = [part.id].into_iter().chain(others).collect();
        let partials = self.symbols.graph().partials(&[self.id], &variables).swap_remove(0);
        let found = partials.into_iter().find(|partial| partial.0 == 0);
        found.map_or_else(|| self.symbols.number(0.0), |partial| self.symbols.of(partial.1))
    }

    /// The gradient by the chain rule, in those of its parts.
    pub fn slope(self, axis: usize) -> Expr<'s> {
        self.parts().into_iter().fold(self.symbols.number(0.0), |sum, part| match part.node() {
            Node::Variable(Variable::Coordinate(own)) if own == axis => sum + self.by(part),
            Node::Variable(Variable::Coordinate(_)) | Node::Integral { .. } => sum,
            _ => sum + self.by(part) * part.gradient(axis),
        })
    }

    /// Its value at a node near the one at hand, in taps and geometry. What is in those already stays.
    pub fn at(self, offset: Offset) -> Expr<'s> {
        let symbols = self.symbols;
        self.map_parts(|part| {
            let offset = match part.node() {
                Node::Variable(Variable::Coordinate(axis)) => {
                    return symbols.geometry(Geometry::Position(axis))
                        + offset[axis] as f64 * symbols.grid.spacing[axis];
                }
                Node::Integral { .. } => [0, 0],
                _ => offset,
            };
            let index = symbols.taps.borrow_mut().insert_full(Tap { of: part.id, offset }).0;
            symbols.add(Node::Variable(Variable::State(symbols.fields + index)))
        })
    }
}

macro_rules! arithmetic {
    ($($name:ident $method:ident $operator:ident),*) => {$(
        impl<'s> $name for Expr<'s> {
            type Output = Expr<'s>;

            fn $method(self, other: Expr<'s>) -> Expr<'s> {
                self.with(Binary::$operator, other)
            }
        }

        impl<'s> $name<f64> for Expr<'s> {
            type Output = Expr<'s>;

            fn $method(self, other: f64) -> Expr<'s> {
                self.with(Binary::$operator, self.symbols.number(other))
            }
        }
    )*};
}

arithmetic!(Add add Add, Sub sub Subtract, Mul mul Multiply, Div div Divide);

impl<'s> Neg for Expr<'s> {
    type Output = Expr<'s>;

    fn neg(self) -> Expr<'s> {
        self.apply(Unary::Negate)
    }
}
