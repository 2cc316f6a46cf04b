//! The breaking points of a delay equation.
//!
//! A jump in the derivative of order `k` at `s` comes back as one of order `k + 1` at `s + delay` (Bellen and Zennaro
//! 2003). Each is a break of its own, so one whose time a parameter moves makes the sensitivities jump like any other.

use indexmap::IndexSet;

use super::frame::{DelayedState, Frame};
use super::schedule::{Action, MOST_EVENTS};
use super::state::roundoff;
use super::{Body, Driver, Formula};
use crate::model::compile::Layout;
use crate::model::{Graph, Node, NodeId, Unary, Variable};
use crate::solve::engine::{Failure, Job};
use crate::work::significant;

#[derive(Default)]
pub struct Delays {
    pub read: Vec<DelayedState>,
    /// The states that any delay reads.
    states: Vec<usize>,
    /// The distinct delays.
    nodes: Vec<NodeId>,
    formula: Formula,
}

impl Delays {
    /// Finds the delayed states in `roots`, and adds each to the layout, followed by its rate.
    pub fn find(graph: &mut Graph, roots: &[NodeId], layout: &mut Layout) -> Delays {
        let roots = graph.with_pieces(roots);
        let zero = graph.number(0.0);
        let (mut read, mut states, mut nodes) = (Vec::new(), IndexSet::new(), IndexSet::new());
        for id in graph.reachable(&roots, &|_| false) {
            if let Node::Delayed { of, time } = graph.node(id)
                && let Node::Variable(Variable::State(state)) = graph.node(of)
            {
                let offset = graph.replace(time, layout[0], zero);
                let delay = nodes.insert_full(graph.unary(Unary::Negate, offset)).0;
                read.push(DelayedState { state, kept: states.insert_full(state).0, delay, at: layout.len() });
                layout.extend([id, graph.add(Node::DelayedRate { of, time })]);
            }
        }
        let nodes = Vec::from_iter(nodes);
        Delays { read, states: Vec::from_iter(states), formula: Formula::new(graph, layout, &nodes), nodes }
    }

    pub fn any(&self) -> bool {
        !self.read.is_empty()
    }

    /// The highest derivative whose jumps are stepped to. Error control copes with the rest, and the number of
    /// breaking points grows as this power of the number of delays.
    fn highest_order(&self) -> usize {
        match self.nodes.len() {
            0..=6 => 4,
            7..=20 => 3,
            _ => 2,
        }
    }
}

impl<B: Body, S> Driver<B, S> {
    /// Gives any delays a past in which the states have always been as they are now.
    pub(super) fn open_past(&mut self, job: &Job) -> Result<(), Failure> {
        let (delays, frame) = (&self.protocol.delays, self.body.frame());
        if !delays.any() {
            return Ok(());
        }
        let mut lanes = Vec::new();
        delays.formula.total(frame, &[], &[], &mut lanes);
        for (&node, &delay) in delays.nodes.iter().zip(lanes.iter().step_by(job.width)) {
            if !(0.0..f64::INFINITY).contains(&delay) {
                let (name, delay) = (job.model.show(node), significant(delay, 6));
                return Err(Failure::Undefined(format!(
                    "the delay `{name}` is {delay}, and must be finite and not negative"
                )));
            }
        }
        self.schedule.clear();
        frame.past.open(lanes, &delays.states, &self.y, job.width);
        Ok(())
    }

    /// Has any delays bring back the break at hand. If no state has jumped there, derivatives from `order` up may have.
    pub(super) fn propagate(&mut self, order: usize) -> Result<(), Failure> {
        if !self.protocol.delays.any() {
            return Ok(());
        }
        let Frame { past, width, .. } = self.body.frame();
        let order = if past.has_jumped(&self.y) { 0 } else { order };
        if order >= self.protocol.delays.highest_order() {
            return Ok(());
        }
        let Some(epoch) = past.begin_epoch(self.t, roundoff(self.t), order, &self.y) else { return Ok(()) };
        if self.schedule.entries.len() > 3 * MOST_EVENTS {
            let message =
                format!("the delays bring back more than {MOST_EVENTS} breaks by t = {}", significant(self.t, 6));
            return Err(Failure::Undefined(message));
        }
        for (delay, lanes) in past.delays.chunks_exact(*width).enumerate() {
            let shift = lanes.iter().zip(&self.scratch.shift).skip(1).map(|(own, before)| own + before);
            self.schedule.insert(self.t + lanes[0], shift, Action::Return { delay, epoch, order: order + 1 });
        }
        Ok(())
    }
}
