//! One expression of the model's text, in the new parameters. What the change does not touch stays as it was typed.

use rand::Rng;
use rustc_hash::FxHashMap;

use super::change::{Change, FullModel};
use crate::infer::identify::algebra::{Residue, Scalar, Values, complexity, mentioned, shortened};
use crate::model::syntax::{Expr, ExprKind, quoted_if_needed};
use crate::model::{Binary, Graph, Node, NodeId, Unary};
use crate::work::{Random, Seed};

/// Each choice of 0 or 1 for so many held parameters is tried.
const MOST_HELD: usize = 6;
const ATTEMPTS: usize = 6;

struct Rewriter<'a, 'b> {
    full: &'a mut FullModel<'b>,
    change: &'a Change,
    locals: &'a [String],
    /// How many names have been replaced so far.
    replaced: usize,
}

/// `locals` are the arguments of the function that the expression is in.
pub fn in_new_parameters(full: &mut FullModel, change: &Change, locals: &[String], expression: &Expr) -> String {
    Rewriter { full, change, locals, replaced: 0 }.rewritten(expression)
}

impl Rewriter<'_, '_> {
    fn source(&self, expression: &Expr) -> String {
        self.full.fit.problem.study.model.text[expression.span.clone()].to_owned()
    }

    fn rewritten(&mut self, expression: &Expr) -> String {
        let before = self.replaced;
        let node = self.lower(expression);
        if self.replaced == before { self.source(expression) } else { self.full.cases.model.show(node) }
    }

    /// Arithmetic becomes nodes of the graph. All else becomes a variable that prints as itself.
    fn lower(&mut self, expression: &Expr) -> NodeId {
        let before = self.replaced;
        let node = match &expression.kind {
            ExprKind::Number(number) => return self.graph().number(*number),
            ExprKind::Name(name) => return self.name(name),
            ExprKind::Unary(operator, operand) => {
                let operand = self.lower(operand);
                self.graph().unary(*operator, operand)
            }
            ExprKind::Binary(operator, left, right) => {
                let (left, right) = (self.lower(left), self.lower(right));
                let graph = self.graph();
                match (operator, graph.node(left), graph.as_number(right)) {
                    // Left in, the root would be undefined where its square is not.
                    (Binary::Power, Node::Unary(Unary::Sqrt, square), Some(2.0)) => square,
                    _ => {
                        let node = graph.binary(*operator, left, right);
                        self.undone(node)
                    }
                }
            }
            ExprKind::Call { name, arguments } if let Some(function) = self.function(&name.text, arguments) => {
                let operand = self.lower(&arguments[0]);
                let call = self.graph().unary(function, operand);
                self.undone(call)
            }
            ExprKind::Call { name, arguments } => {
                let arguments: Vec<String> = arguments.iter().map(|argument| self.rewritten(argument)).collect();
                return self.full.symbol(format!("{}({})", quoted_if_needed(&name.text), arguments.join(", ")));
            }
            _ => return self.full.symbol(self.source(expression)),
        };
        match self.without_held(node) {
            Some(plain) => {
                self.replaced += 1;
                plain
            }
            None if self.replaced > before && matches!(expression.kind, ExprKind::Binary(Binary::Divide, ..)) => {
                shortened(self.graph(), node)
            }
            None => node,
        }
    }

    /// The function of a call that may cancel: any root, and others that read a parameter which is replaced or held.
    fn function(&self, name: &str, arguments: &[Expr]) -> Option<Unary> {
        let [argument] = arguments else { return None };
        let mut changed = self.change.formulas.keys().chain(&self.change.held);
        let is_changed =
            changed.any(|&index| argument.parts().any(|part| part.as_name() == Some(&self.full.parameter(index).name)));
        match name {
            "sqrt" => Some(Unary::Sqrt),
            "exp" if is_changed => Some(Unary::Exp),
            "log" if is_changed => Some(Unary::Log),
            "log10" if is_changed => Some(Unary::Log10),
            _ => None,
        }
    }

    /// A function of a replaced parameter may only undo the last steps of its formula, as in `exp(log(theta - b))`.
    /// What is left then takes its place, since the two together would hold `theta` above `b`.
    fn undone(&self, node: NodeId) -> NodeId {
        let graph = &self.full.cases.model.graph;
        let formulas = Vec::from_iter(self.change.formulas.values().copied());
        let (within, steps) = (graph.reachable(&[node], &|_| false), graph.reachable(&formulas, &|_| false));
        let operand = |&step: &NodeId| match graph.node(step) {
            Node::Unary(Unary::Negate, _) => None,
            Node::Binary(Binary::Power, base, exponent) if graph.as_number(base).is_some() => Some(exponent),
            Node::Unary(_, operand) | Node::Binary(Binary::Power, operand, _) => Some(operand),
            _ => None,
        };
        let parts = steps.iter().filter(|step| within.contains(step)).filter_map(operand);
        // A term that has vanished at the estimate is still a term.
        let mut parts = parts.filter(|&part| mentioned(graph, part) == mentioned(graph, node));
        // The second point rules out a coincidence of the estimate, such as `sqrt(1) = 1`.
        let estimates = self.change.estimates(self.full);
        let nudged = estimates.iter().zip(1..).map(|(value, k)| value + 1e-4 * f64::from(k) * value.abs().max(1e-3));
        let mut points = [nudged.collect(), estimates].map(Values::new);
        let is_same = |&part: &NodeId| {
            points.iter_mut().all(|point| match (point.of(graph, node), point.of(graph, part)) {
                (Some(whole), Some(part)) => (whole - part).abs() < 1e-12 * whole.abs(),
                _ => false,
            })
        };
        parts.find(is_same).unwrap_or(node)
    }

    fn graph(&mut self) -> &mut Graph {
        &mut self.full.cases.model.graph
    }

    fn name(&mut self, name: &str) -> NodeId {
        let full = &mut *self.full;
        let index = (0..full.estimate.len()).find(|&index| full.parameter(index).name == name);
        match index.filter(|_| !self.locals.iter().any(|local| local == name)) {
            Some(index) if self.change.formulas.contains_key(&index) => {
                self.replaced += 1;
                self.change.formulas[&index]
            }
            Some(index) => full.node(index),
            None => full.symbol(quoted_if_needed(name).into_owned()),
        }
    }

    /// Where the held parameters cancel they may have any value, and 0 or 1 makes them vanish.
    fn without_held(&mut self, node: NodeId) -> Option<NodeId> {
        let mut held = mentioned(self.graph(), node);
        held.retain(|index| self.change.held.contains(index));
        if !(1..=MOST_HELD).contains(&held.len()) {
            return None;
        }
        let variables: Vec<NodeId> = held.iter().map(|&index| self.full.node(index)).collect();
        let (count, graph) = (self.full.cases.model.slots.len(), self.graph());
        let mut found = Vec::new();
        for choice in 0..1usize << held.len() {
            let value =
                |(bit, &variable): (usize, &NodeId)| (variable, graph.number(f64::from(choice >> bit & 1 == 0)));
            let values: FxHashMap<_, _> = variables.iter().enumerate().map(value).collect();
            let plain = graph.substitute(&[node], &values)[0];
            let exactly = are_equal(graph, [node, plain], count, Residue::random);
            let nearly = || are_equal(graph, [node, plain], count, |random| random.random_range(0.5..1.5));
            if exactly.or_else(nearly) == Some(true) {
                found.push(shortened(graph, plain));
            }
        }
        found.into_iter().min_by_key(|&plain| complexity(graph, plain))
    }
}

/// At a random point; `None` if none is found where both have a value.
fn are_equal<S: Scalar>(
    graph: &Graph,
    nodes: [NodeId; 2],
    variables: usize,
    draw: fn(&mut Random) -> S,
) -> Option<bool> {
    let mut random = Seed::default().random();
    let (first, second) = (0..ATTEMPTS).find_map(|_| {
        let mut values = Values::new((0..variables).map(|_| draw(&mut random)).collect());
        Some((values.of(graph, nodes[0])?, values.of(graph, nodes[1])?))
    })?;
    Some((first - second).cancelled(first.size(), 1e-12) == S::ZERO)
}
