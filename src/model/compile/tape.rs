//! A straight line of instructions on registers, and its plain evaluator.

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::Curves;
use crate::model::{Binary, Coefficient, Graph, Node, NodeId, Unary};

/// The nodes whose values are given, in the order in which they are given. Any node can be one.
pub type Layout = IndexSet<NodeId, FxBuildHasher>;

#[derive(Debug, Clone, Copy)]
pub(super) enum Operation {
    Load(u32),
    Number(f64),
    Unary(Unary, u32),
    Binary(Binary, u32, u32),
    If(u32, u32, u32),
    Piece(u32, Coefficient, u32),
}

#[derive(Debug, Clone, Default)]
pub struct Tape {
    /// Each with the register that it writes, which is none of those that it reads.
    pub(super) steps: Vec<(Operation, u32)>,
    pub(super) outputs: Vec<u32>,
    pub(super) registers: usize,
}

impl Operation {
    fn operands(&mut self) -> impl Iterator<Item = &mut u32> {
        let operands = match self {
            Operation::Load(_) | Operation::Number(_) => [None, None, None],
            Operation::Unary(_, a) | Operation::Piece(_, _, a) => [Some(a), None, None],
            Operation::Binary(_, a, b) => [Some(a), Some(b), None],
            Operation::If(a, b, c) => [Some(a), Some(b), Some(c)],
        };
        operands.into_iter().flatten()
    }

    #[inline(always)]
    pub(super) fn value(self, register: impl Fn(u32) -> f64, given: impl Fn(usize) -> f64, curves: &Curves) -> f64 {
        match self {
            Operation::Load(index) => given(index as usize),
            Operation::Number(value) => value,
            Operation::Unary(operator, a) => operator.apply(register(a)),
            Operation::Binary(operator, a, b) => operator.apply(register(a), register(b)),
            Operation::If(test, then, otherwise) => register(if register(test) != 0.0 { then } else { otherwise }),
            Operation::Piece(input, which, at) => curves[input as usize].coefficient_at(register(at), which),
        }
    }
}

impl Tape {
    /// Inputs must be spelled out [`Graph::with_pieces`]. A variable or reading that `given` lacks is undefined.
    pub fn new(graph: &Graph, given: &Layout, outputs: &[NodeId]) -> Tape {
        let mut values = Values::default();
        let mut position = FxHashMap::<NodeId, u32>::default();
        for id in graph.reachable(outputs, &|id| given.contains(&id)) {
            let of = |operand: NodeId| position[&operand];
            let value = match graph.node(id) {
                _ if let Some(index) = given.get_index_of(&id) => values.push(Operation::Load(index as u32)),
                Node::Number(bits) => values.push(Operation::Number(f64::from_bits(bits))),
                Node::Unary(operator, a) => values.push(Operation::Unary(operator, of(a))),
                Node::Binary(Binary::Power, a, b) => values.power(of(a), of(b), graph.as_number(b)),
                Node::Binary(operator, a, b) => values.push(Operation::Binary(operator, of(a), of(b))),
                Node::If(a, b, c) => values.push(Operation::If(of(a), of(b), of(c))),
                Node::Piece(input, which, at) => values.push(Operation::Piece(input as u32, which, of(at))),
                _ => values.push(Operation::Number(f64::NAN)),
            };
            position.insert(id, value);
        }
        values.allocate(outputs.iter().map(|output| position[output]).collect())
    }

    pub fn size(&self) -> usize {
        self.steps.len()
    }

    pub fn outputs(&self) -> usize {
        self.outputs.len()
    }

    /// Evaluates at one point, and returns the outputs in the front of `scratch`.
    pub fn run<'s>(&self, given: &[f64], curves: &Curves, scratch: &'s mut Vec<f64>) -> &'s [f64] {
        self.interpret(
            scratch,
            #[inline(always)]
            |operation, registers| operation.value(|r| registers[r as usize], |index| given[index], curves),
        )
    }

    /// Runs on any kind of number. `value` is given an operation and the registers.
    #[inline(always)]
    pub(super) fn interpret<'s, T: Copy + Default>(
        &self,
        scratch: &'s mut Vec<T>,
        value: impl Fn(Operation, &[T]) -> T,
    ) -> &'s [T] {
        if scratch.len() < self.outputs.len() + self.registers {
            scratch.resize(self.outputs.len() + self.registers, T::default());
        }
        let (results, registers) = scratch.split_at_mut(self.outputs.len());
        for &(operation, target) in &self.steps {
            registers[target as usize] = value(operation, registers);
        }
        for (result, &register) in results.iter_mut().zip(&self.outputs) {
            *result = registers[register as usize];
        }
        results
    }
}

/// Operations whose operands are the positions of earlier ones.
#[derive(Default)]
struct Values(Vec<Operation>);

impl Values {
    fn push(&mut self, operation: Operation) -> u32 {
        self.0.push(operation);
        self.0.len() as u32 - 1
    }

    /// Small whole and half exponents become products and roots, which are several times cheaper.
    fn power(&mut self, base: u32, exponent: u32, known: Option<f64>) -> u32 {
        let Some(known) = known.filter(|known| known.abs() <= 8.0 && *known != 0.0 && (2.0 * known).fract() == 0.0)
        else {
            return self.push(Operation::Binary(Binary::Power, base, exponent));
        };
        let mut product = (known.fract() != 0.0).then(|| self.push(Operation::Unary(Unary::Sqrt, base)));
        let (mut square, mut remaining) = (base, known.abs() as u32);
        while remaining > 0 {
            if remaining % 2 == 1 {
                product = Some(
                    product.map_or(square, |so_far| self.push(Operation::Binary(Binary::Multiply, so_far, square))),
                );
            }
            remaining /= 2;
            if remaining > 0 {
                square = self.push(Operation::Binary(Binary::Multiply, square, square));
            }
        }
        let product = product.unwrap_or(base);
        if known > 0.0 {
            return product;
        }
        let one = self.push(Operation::Number(1.0));
        self.push(Operation::Binary(Binary::Divide, one, product))
    }

    /// Reuses each register after its last reader, so that whole columns stay in the processor's cache.
    fn allocate(mut self, outputs: Vec<u32>) -> Tape {
        let mut last_reader = vec![None; self.0.len()];
        for (position, operation) in self.0.iter_mut().enumerate() {
            operation.operands().for_each(|operand| last_reader[*operand as usize] = Some(position));
        }
        outputs.iter().for_each(|&output| last_reader[output as usize] = Some(usize::MAX));
        let mut tape = Tape::default();
        let (mut register_of, mut free) = (vec![0; self.0.len()], Vec::new());
        for (position, mut operation) in self.0.into_iter().enumerate() {
            if last_reader[position].is_none() {
                continue;
            }
            register_of[position] = free.pop().unwrap_or_else(|| {
                tape.registers += 1;
                tape.registers as u32 - 1
            });
            for operand in operation.operands() {
                let value = *operand as usize;
                *operand = register_of[value];
                free.extend(last_reader[value].take_if(|reader| *reader == position).map(|_| *operand));
            }
            tape.steps.push((operation, register_of[position]));
        }
        tape.outputs = outputs.iter().map(|&output| register_of[output as usize]).collect();
        tape
    }
}
