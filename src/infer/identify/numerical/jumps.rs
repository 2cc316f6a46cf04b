//! When a model's outputs may jump, which derivatives do not see.

use crate::infer::identify::cases::Cases;
use crate::model::{Event, Node, NodeId, Reads, Trigger, Unary};

/// The expressions of parameters that say when, in the graph of the cases.
pub fn jumps(cases: &mut Cases) -> Vec<NodeId> {
    let (graph, events) = (&cases.model.graph, &cases.model.events);
    // The end of an infusion is a kink, which derivatives see.
    let times =
        |event: &Event| if let Trigger::At { time, .. } = event.trigger { vec![time] } else { event.trigger.nodes() };
    let mut moments = Vec::from_iter(events.iter().flat_map(times));
    for id in graph.reachable(&cases.outputs.concat(), &|_| false) {
        moments.extend(match graph.node(id) {
            Node::Binary(operator, ..) if operator.is_comparison() => Some(id),
            Node::Unary(Unary::Floor, at) | Node::Input(_, at) | Node::Sample { time: at, .. } => Some(at),
            _ => None,
        });
    }
    // A threshold may move along with the state that it is compared with.
    moments.retain(|&id| !graph.reads(id).any(Reads::STATE));
    let (moments, graph) = (cases.generic(&moments).concat(), &cases.model.graph);
    let of_data = Reads::TIME | Reads::STATE | Reads::COLUMN | Reads::EVENT_COLUMN | Reads::COORDINATE | Reads::HISTORY;
    let mut jumps = graph.frontier(&moments, &|id| !graph.reads(id).any(of_data | Reads::INPUT | Reads::SETTLING));
    jumps.retain(|&id| graph.reads(id).any(Reads::PARAMETER));
    jumps
}
