//! Measures of how near the rates are to a narrow feature that moving states run into.
//!
//! Such a pulse cannot be foreseen. Each function that can make one gets a signal, which is never negative and is
//! highest at the feature. A step has passed over the feature unseen if its signal has a *spike* within the step.

use std::f64::consts::PI;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::dependence::Dependence;
use crate::model::compile::{Layout, Tape};
use crate::model::{Binary, Coefficient, Graph, Node, NodeId, Reads, Unary, Variable};

/// Functions such as `exp` and `tanh` have their edges where the argument is of this size.
const EDGE: f64 = 2.0;
/// Lower powers have tails so long that error control sees them.
const STEEP: f64 = 8.0;

pub struct SpikeSignals {
    /// It is given the protocol's layout, and then the `locals`.
    pub(super) tape: Tape,
    /// The fields, coordinates, gradients and integrals that the signals read at each node of a grid.
    pub locals: Vec<NodeId>,
    /// The places in the protocol's layout of the moving values that they read. With the `locals`, these are the *inputs*.
    pub(super) moving: Vec<usize>,
    /// For each value that the tape is given, which input it is.
    pub(super) input_of: Vec<Option<usize>>,
    /// Unless one of these tests holds, the rates have only ratios of low powers, as in Michaelis-Menten kinetics. While
    /// the states are positive, those have no narrow pulse.
    pub(super) is_needed: Tape,
}

/// How an expression depends on what wanders.
#[derive(Clone, Copy, Default)]
struct Form {
    /// Not linearly.
    is_curved: bool,
    /// Through a sum or a logarithm, which can pass through zero anywhere.
    is_shifted: bool,
    /// Through something with a minimum, such as the square of a sum.
    turns: bool,
    /// Through `min` or `max`.
    is_kinked: bool,
}

impl Form {
    fn or(self, other: Form) -> Form {
        Form {
            is_curved: self.is_curved || other.is_curved,
            is_shifted: self.is_shifted || other.is_shifted,
            turns: self.turns || other.turns,
            is_kinked: self.is_kinked || other.is_kinked,
        }
    }
}

struct Builder<'a> {
    graph: &'a mut Graph,
    wandering: &'a FxHashSet<NodeId>,
    is_on_grid: bool,
    /// The divisors and all below them. The argument of a logarithm or a root is one, in the derivative.
    dividing: Vec<NodeId>,
    forms: FxHashMap<NodeId, Form>,
    signals: Vec<NodeId>,
    tests: Vec<NodeId>,
    /// What changes sign at each `abs`, `min` and `max`, and on a grid at each switch.
    kinks: Vec<NodeId>,
}

impl SpikeSignals {
    /// Of the `roots`. `motion` pairs the time and each state in the layout with its rate.
    pub fn new(graph: &mut Graph, layout: &Layout, roots: &[NodeId], motion: &[(NodeId, NodeId)]) -> SpikeSignals {
        let Dependence { order, wandering, .. } = Dependence::of(graph, layout, roots, motion);
        let divisor = |&id: &NodeId| match graph.node(id) {
            Node::Binary(Binary::Divide, _, divisor) => Some(divisor),
            Node::Binary(Binary::Power, base, power) if graph.as_number(power).is_none_or(|n| n < 1.0) => Some(base),
            Node::Unary(Unary::Sqrt | Unary::Log | Unary::Log2 | Unary::Log10 | Unary::Log1p, argument) => {
                Some(argument)
            }
            _ => None,
        };
        let dividing = graph.reachable(&Vec::from_iter(order.iter().filter_map(divisor)), &|id| layout.contains(&id));
        let (is_on_grid, (forms, signals, tests, kinks)) = (motion.len() == 1, Default::default());
        let mut builder = Builder { graph, wandering: &wandering, is_on_grid, dividing, forms, signals, tests, kinks };
        for id in order {
            let (node, moves) = (builder.graph.node(id), builder.graph.reads(id).any(Reads::TIME | Reads::STATE));
            if moves && node.operands().any(|operand| wandering.contains(&operand)) {
                builder.add_signals(id);
                let form = if layout.contains(&id) { Form::default() } else { builder.form_of(node) };
                builder.forms.insert(id, form);
            }
        }
        builder.add_pairs_of_kinks();

        let Builder { graph, signals, tests, .. } = builder;
        let signals = signals.into_iter().sorted_unstable().dedup().collect_vec();
        let is_plain =
            |id| matches!(graph.node(id), Node::Variable(_) | Node::Delayed { .. } | Node::DelayedRate { .. });
        let is_derived = |id| matches!(graph.node(id), Node::Gradient(..) | Node::Integral { .. });
        let mut locals = graph.frontier(&signals, &|id| layout.contains(&id) || is_plain(id) || is_derived(id));
        let framed = locals.extract_if(.., |id| layout.contains(&*id));
        let moves = |&id: &NodeId| is_plain(id) && graph.reads(id).any(Reads::TIME | Reads::STATE);
        let moving: Vec<usize> = framed.filter(moves).filter_map(|id| layout.get_index_of(&id)).collect();
        let all: Layout = layout.iter().chain(&locals).copied().collect();
        let mut input_of = vec![None; all.len()];
        for (input, at) in moving.iter().copied().chain(layout.len()..all.len()).enumerate() {
            input_of[at] = Some(input);
        }
        let (tape, is_needed) = (Tape::new(graph, &all, &signals), Tape::new(graph, layout, &tests));
        SpikeSignals { tape, locals, moving, input_of, is_needed }
    }

    pub(super) fn inputs(&self) -> usize {
        self.moving.len() + self.locals.len()
    }
}

impl Builder<'_> {
    fn form(&self, id: NodeId) -> Form {
        self.forms.get(&id).copied().unwrap_or_default()
    }

    fn below(&self, node: Node) -> Form {
        node.operands().fold(Form::default(), |all, operand| all.or(self.form(operand)))
    }

    fn form_of(&self, node: Node) -> Form {
        use {Binary::*, Unary::*};
        let (below, wanders) = (self.below(node), |id| self.wandering.contains(&id));
        let curved = Form { is_curved: true, ..below };
        match node {
            Node::Binary(Add | Subtract, ..) => Form { is_shifted: true, ..below },
            Node::Binary(Multiply, a, b) if !(wanders(a) && wanders(b)) => below,
            Node::Binary(Divide, _, divisor) if !wanders(divisor) => below,
            Node::Unary(Negate, _) | Node::If(..) | Node::Gradient(..) | Node::Integral { .. } => below,
            Node::Binary(Multiply, a, b) if a != b => curved,
            Node::Binary(Multiply | Power, ..) => Form { turns: below.turns || below.is_shifted, ..curved },
            Node::Unary(Abs | Sin | Cos | Tan, _) => Form { turns: true, ..curved },
            Node::Unary(Log | Log2 | Log10 | Log1p | Logit, _) => Form { is_shifted: true, ..curved },
            Node::Binary(Min | Max, ..) => Form { is_kinked: true, ..curved },
            _ => curved,
        }
    }

    fn add_signals(&mut self, id: NodeId) {
        use {Binary::*, Unary::*};
        let (node, [never, always]) = (self.graph.node(id), [0.0, 1.0].map(|value| self.graph.number(value)));
        let below = self.below(node);
        match node {
            Node::Unary(Exp | Expm1 | Expit | Tanh | Atan | Sinh | Cosh | Erf | Erfc | Erfcx, argument) => {
                self.add_edge(argument, always);
            }
            Node::Binary(Power, base, power) if self.graph.as_number(power).is_none_or(|n| n.abs() > STEEP) => {
                let (logarithm, steep) = (self.logarithm(base), self.graph.number(STEEP));
                let (argument, size) = (self.graph.binary(Multiply, power, logarithm), self.graph.unary(Abs, power));
                let test =
                    if self.wandering.contains(&power) { always } else { self.graph.binary(Greater, size, steep) };
                self.add_edge(argument, test);
            }
            // A quotient changes where one term of its divisor overtakes the other.
            Node::Binary(Add, a, b) if self.dividing.binary_search(&id).is_ok() => {
                let [a, b] = [a, b].map(|term| self.logarithm(term));
                let argument = self.graph.binary(Subtract, a, b);
                self.add_edge(argument, if below.turns { always } else { never });
            }
            Node::Binary(Subtract, a, b) if below.turns && self.dividing.binary_search(&id).is_ok() => {
                self.add_excess_both_ways(a, b);
            }
            Node::Unary(Abs, argument) => {
                let zero = self.graph.number(0.0);
                self.add_kink(argument, zero, below);
            }
            Node::Binary(Min | Max, a, b) => self.add_kink(a, b, below),
            Node::Binary(And, ..) => self.add(id, always),
            Node::Binary(Multiply, a, b)
                if self.form(a).is_kinked && self.form(b).is_kinked && self.states(a) == self.states(b) =>
            {
                let size = self.graph.unary(Abs, id);
                self.add(size, always);
            }
            _ if self.is_on_grid => self.add_free_switch(id, below),
            // The solver stops wherever a straight argument leaves its piece.
            _ if below.is_curved => self.add_held_switch(id),
            _ => {}
        }
    }

    /// A switch whose value is held through the step, while its argument may leave the piece and come back.
    fn add_held_switch(&mut self, id: NodeId) {
        match self.graph.node(id) {
            Node::Binary(operator, a, b) if operator.is_comparison() => self.add_excess_both_ways(a, b),
            Node::Unary(Unary::Floor, argument) => {
                let one = self.graph.number(1.0);
                let next = self.graph.binary(Binary::Add, id, one);
                self.add_excess(argument, next);
                self.add_excess(id, argument);
            }
            Node::Piece(_, Coefficient::Knot, at) => self.add_excess_both_ways(at, id),
            _ => {}
        }
    }

    /// On a grid each node throws a switch at its own time, so the solver cannot stop there.
    fn add_free_switch(&mut self, id: NodeId, below: Form) {
        let (node, graph) = (self.graph.node(id), &mut *self.graph);
        let [zero, always, pi] = [0.0, 1.0, PI].map(|value| graph.number(value));
        match node {
            Node::Binary(Binary::Equal | Binary::NotEqual, a, b) => {
                let is_equal = graph.binary(Binary::Equal, a, b);
                self.add(is_equal, always);
            }
            Node::Binary(operator, a, b) if operator.is_comparison() => self.add_kink(a, b, below),
            // `sin(π x)` changes sign wherever `floor(x)` jumps.
            Node::Unary(Unary::Floor, argument) => {
                let angle = graph.binary(Binary::Multiply, pi, argument);
                let sine = graph.unary(Unary::Sin, angle);
                self.add_kink(sine, zero, below);
            }
            // A peak in a table is steep, or stands out from the level at one of the table's ends.
            Node::Piece(_, Coefficient::Slope, _) => self.add_excess_both_ways(id, zero),
            Node::Piece(input, Coefficient::Level, _) => {
                for end in [f64::MIN, f64::MAX] {
                    let end = self.graph.number(end);
                    let level = self.graph.add(Node::Piece(input, Coefficient::Level, end));
                    self.add_excess_both_ways(id, level);
                }
            }
            _ => {}
        }
    }

    fn add_kink(&mut self, a: NodeId, b: NodeId, below: Form) {
        self.kinks.push(self.graph.binary(Binary::Subtract, a, b));
        if below.is_curved || !self.is_on_grid {
            self.add_excess_both_ways(a, b);
        }
    }

    fn add_excess_both_ways(&mut self, a: NodeId, b: NodeId) {
        self.add_excess(a, b);
        self.add_excess(b, a);
    }

    /// How far `a` is above `b`.
    fn add_excess(&mut self, a: NodeId, b: NodeId) {
        let [zero, always] = [0.0, 1.0].map(|value| self.graph.number(value));
        let difference = self.graph.binary(Binary::Subtract, a, b);
        let excess = self.graph.binary(Binary::Max, difference, zero);
        self.add(excess, always);
    }

    /// Two kinks on the same states can make a pulse between them, as two ramps do that cancel.
    fn add_pairs_of_kinks(&mut self) {
        let mut by_states = FxHashMap::<Vec<Variable>, Vec<NodeId>>::default();
        for &kink in self.kinks.iter().unique() {
            by_states.entry(self.states(kink)).or_default().push(kink);
        }
        let [zero, one] = [0.0, 1.0].map(|value| self.graph.number(value));
        for kinks in by_states.into_values().filter(|kinks| kinks.len() > 1) {
            if self.is_on_grid {
                // At a front some node is always passing a kink, so the signal is to lie between two.
                for (a, b) in kinks.into_iter().tuple_combinations() {
                    let product = self.graph.binary(Binary::Multiply, a, b);
                    self.add_excess_both_ways(product, zero);
                }
                continue;
            }
            for kink in kinks {
                let distance = self.graph.unary(Unary::Abs, kink);
                let nearness = self.graph.binary(Binary::Divide, one, distance);
                self.add(nearness, one);
            }
        }
    }

    fn states(&self, id: NodeId) -> Vec<Variable> {
        let mut variables = self.graph.variables(&[id]);
        variables.retain(|variable| matches!(variable, Variable::State(_)));
        variables
    }

    /// Of the size, and finite at zero.
    fn logarithm(&mut self, id: NodeId) -> NodeId {
        let (size, least) = (self.graph.unary(Unary::Abs, id), self.graph.number(f64::MIN_POSITIVE));
        let size = self.graph.binary(Binary::Add, size, least);
        self.graph.unary(Unary::Log, size)
    }

    /// The signal `1 / (1 + (|argument| - EDGE)²)`. Unlike the function's own tails, it never underflows.
    fn add_edge(&mut self, argument: NodeId, is_needed: NodeId) {
        let graph = &mut *self.graph;
        let (one, edge, size) = (graph.number(1.0), graph.number(EDGE), graph.unary(Unary::Abs, argument));
        let distance = graph.binary(Binary::Subtract, size, edge);
        let square = graph.binary(Binary::Multiply, distance, distance);
        let sum = graph.binary(Binary::Add, one, square);
        let signal = graph.binary(Binary::Divide, one, sum);
        self.add(signal, is_needed);
    }

    fn add(&mut self, signal: NodeId, is_needed: NodeId) {
        self.signals.push(signal);
        self.tests.push(is_needed);
    }
}
