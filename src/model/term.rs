//! Arithmetic on nodes, so that a formula is written in Rust as it is on paper.

use std::cell::RefCell;
use std::ops::{Add, Div, Mul, Neg, Sub};

use super::{Binary, Graph, Node, NodeId, Unary};

/// A node within [`Graph::formula`]. Each operation adds its result to the graph.
#[derive(Clone, Copy)]
pub(super) struct Term<'a> {
    graph: &'a RefCell<Graph>,
    id: NodeId,
}

impl Graph {
    /// The node that `write` makes of the operands.
    pub(super) fn formula<const N: usize>(
        &mut self,
        operands: [NodeId; N],
        write: impl FnOnce([Term; N]) -> Term,
    ) -> NodeId {
        let graph = RefCell::new(std::mem::take(self));
        let id = write(operands.map(|id| Term { graph: &graph, id })).id;
        *self = graph.into_inner();
        id
    }
}

impl Term<'_> {
    /// Another node of the same graph.
    pub fn term(self, id: NodeId) -> Self {
        Term { id, ..self }
    }

    /// A number in the same graph.
    pub fn number(self, value: f64) -> Self {
        self.term(self.graph.borrow_mut().number(value))
    }

    pub fn unary(self, operator: Unary) -> Self {
        self.term(self.graph.borrow_mut().unary(operator, self.id))
    }

    pub fn binary(self, operator: Binary, right: Self) -> Self {
        self.term(self.graph.borrow_mut().binary(operator, self.id, right.id))
    }

    /// The product in which zero times infinity is zero.
    pub fn chain(self, right: Self) -> Self {
        self.binary(Binary::Chain, right)
    }

    /// `if(self, then, otherwise)`.
    pub fn choose(self, then: Self, otherwise: Self) -> Self {
        self.term(self.graph.borrow_mut().add(Node::If(self.id, then.id, otherwise.id)))
    }
}

impl Neg for Term<'_> {
    type Output = Self;

    fn neg(self) -> Self {
        self.unary(Unary::Negate)
    }
}

/// Each operator between two terms, and between a number and a term.
macro_rules! operators {
    ($($trait:ident $method:ident $operator:ident,)*) => {$(
        impl $trait for Term<'_> {
            type Output = Self;

            fn $method(self, right: Self) -> Self {
                self.binary(Binary::$operator, right)
            }
        }

        impl<'a> $trait<Term<'a>> for f64 {
            type Output = Term<'a>;

            fn $method(self, right: Term<'a>) -> Term<'a> {
                right.number(self).binary(Binary::$operator, right)
            }
        }
    )*};
}

operators! { Add add Add, Sub sub Subtract, Mul mul Multiply, Div div Divide, }
