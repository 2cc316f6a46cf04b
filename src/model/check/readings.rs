//! `value` and `peak`, which read the solution at other times.

use rustc_hash::FxHashMap;

use super::Checker;
use super::delays::looks_back;
use crate::model::syntax::{Expr, Name, StatementKind, fault};
use crate::model::{Binary, Node, NodeId, Reads, Unary, Variable};

/// While a model settles, its clock is before the start by this share.
const JUST: f64 = 1e-12;

impl Checker<'_> {
    /// `of` with time and the solution taken at `time`. Before the start it is as at the start, or as it was while settling.
    pub(super) fn value_at(&mut self, name: &Name, (written, of): (&Expr, NodeId), time: NodeId) -> NodeId {
        self.forbid(time, Reads::STATE | Reads::COORDINATE, "the time in `value`", &name.span);
        if self.model.graph.reads(time).any(Reads::STATE) {
            return of;
        } else if self.model.graph.reads(time).any(Reads::HISTORY) {
            return self.refuse(fault("the time in `value` cannot come from `value` or `peak_time`", &name.span));
        }
        let start = self.start_time();
        let clamped = self.model.graph.binary(Binary::Max, time, start);
        let since = self.sampled(of, time, clamped);
        let Some((settles, settled)) = self.while_settling(written) else { return since };
        let graph = &mut self.model.graph;
        let just_before = graph.formula([start], |[start]| start - JUST * (1.0 + start.unary(Unary::Abs)));
        let before = self.sampled(settled, time, just_before);
        let graph = &mut self.model.graph;
        let is_before = graph.formula([time, start, settles], |[time, start, settles]| {
            time.binary(Binary::Less, start).binary(Binary::And, settles)
        });
        if before == since { since } else { graph.add(Node::If(is_before, before, since)) }
    }

    /// Under `start steady`: its test, and the expression with all that `with` replaces.
    fn while_settling(&mut self, expression: &Expr) -> Option<(NodeId, NodeId)> {
        let test = self.statements.iter().find_map(|statement| match &statement.kind {
            StatementKind::StartSteady { test, .. } => Some(test),
            _ => None,
        })?;
        let (node, yes) = (self.with_overrides(expression), self.model.graph.number(1.0));
        let test = test.as_ref().map_or(yes, |test| self.at_top_level(test));
        let flag = self.model.graph.variable(Variable::Settling);
        Some((test, self.model.graph.replace(node, flag, yes)))
    }

    pub(super) fn with_overrides(&mut self, expression: &Expr) -> NodeId {
        let outer = std::mem::replace(&mut self.overriding, !self.overrides.is_empty());
        let node = self.lower(expression);
        self.overriding = outer;
        node
    }

    /// `of` with the solution taken at `time`, and the clock at `clamped`.
    fn sampled(&mut self, of: NodeId, time: NodeId, clamped: NodeId) -> NodeId {
        let graph = &mut self.model.graph;
        let now = graph.variable(Variable::Time);
        let is_solution = |id| match graph.node(id) {
            Node::Variable(variable) => matches!(variable, Variable::State(_)),
            node => {
                matches!(node, Node::Gradient(..) | Node::Integral { .. } | Node::Sample { .. } | Node::Peak { .. })
            }
        };
        let mut replacements = FxHashMap::from_iter([(now, clamped)]);
        for part in graph.frontier(&[of], &is_solution) {
            let node = match graph.node(part) {
                // Delays add up.
                Node::Sample { of, time: inner } if looks_back(graph, inner) => {
                    Node::Sample { of, time: graph.replace(inner, now, time) }
                }
                Node::Sample { of, time } => Node::Sample { of, time: graph.replace(time, now, clamped) },
                Node::Peak { of, from, to, wants_time } => {
                    let [from, to] = [from, to].map(|end| graph.replace(end, now, clamped));
                    Node::Peak { of, from, to, wants_time }
                }
                // Left unclamped, so that a time before the start sees the state before a dose at the start.
                _ => Node::Sample { of: part, time },
            };
            replacements.insert(part, graph.add(node));
        }
        graph.substitute(&[of], &replacements)[0]
    }

    pub(super) fn peak(&mut self, name: &Name, of: NodeId, [from, to]: [NodeId; 2]) -> NodeId {
        if [of, from, to].iter().any(|&node| self.model.graph.reads(node).any(Reads::HISTORY)) {
            return self.refuse(fault(format!("`{}` cannot hold `value` or another peak", name.text), &name.span));
        }
        for end in [from, to] {
            self.forbid(end, Reads::STATE | Reads::COORDINATE | Reads::PARAMETER, "the window of a peak", &name.span);
        }
        self.model.graph.add(Node::Peak { of, from, to, wants_time: name.text == "peak_time" })
    }
}
