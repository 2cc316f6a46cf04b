//! Moves a point so that the model's features lie among the data.
//!
//! A hinge, step, peak or lag that falls outside the data moves no output, and its parameters would pass for
//! unidentifiable. With calendar years or Unix time, that is so at almost every point of ordinary size.

use rand::Rng;
use rand::seq::IndexedRandom;

use super::schedule::finite;
use crate::infer::identify::algebra::{Values, complexity, mentioned, solved};
use crate::infer::identify::cases::Cases;
use crate::infer::scenario::Scenario;
use crate::model::{Binary, Graph, Node, NodeId, Reads, Trigger, Unary, Variable};
use crate::numeric::{distinct, quantile};
use crate::work::Random;

const MOST_FEATURES: usize = 200;
/// Operations in an equation that is still worth solving.
const LONGEST: usize = 40;

pub struct Placement {
    /// Its parameters are the unknown ones, then one for each of `columns`.
    graph: Graph,
    /// The distinct values, ascending.
    columns: Vec<Vec<f64>>,
    /// Of each unknown parameter: its bounds, on the side of zero where it starts.
    ranges: Vec<[f64; 2]>,
    /// Inner ones first.
    features: Vec<Feature>,
    /// The unknown parameters that a comparison, `min`, `max` or `floor` reads.
    pub thresholds: Vec<usize>,
}

/// An equation that holds where the model turns.
struct Feature {
    parameters: Vec<usize>,
    /// Each parameter that it can be solved for, with the solution.
    solutions: Vec<(usize, NodeId)>,
}

/// The equations under which a node turns: its operands cancel or tie, or its argument is of size 1.
fn equations(graph: &mut Graph, id: NodeId) -> Vec<[NodeId; 2]> {
    use Binary::*;
    let reads_data = |id: NodeId| graph.reads(id).any(Reads::TIME | Reads::COLUMN);
    match graph.node(id) {
        Node::Binary(operator, a, b) if reads_data(a) != reads_data(b) => match operator {
            Add => vec![[id, graph.number(0.0)]],
            _ if operator.is_comparison() || matches!(operator, Subtract | Min | Max) => {
                vec![[graph.binary(Subtract, a, b), graph.number(0.0)]]
            }
            Power if reads_data(a) && graph.as_number(b).is_none() => vec![[a, graph.number(1.0)]],
            _ => Vec::new(),
        },
        Node::Unary(function, a) if function != Unary::Negate && reads_data(a) => {
            vec![[a, graph.number(-1.0)], [a, graph.number(1.0)]]
        }
        _ => Vec::new(),
    }
}

fn is_switch(node: Node) -> bool {
    match node {
        Node::Binary(operator, ..) => operator.is_comparison() || matches!(operator, Binary::Min | Binary::Max),
        node => matches!(node, Node::Unary(Unary::Floor, _)),
    }
}

impl Placement {
    pub fn new(scenario: &Scenario, cases: &mut Cases) -> Placement {
        let (mut roots, count) = (cases.roots(), cases.unknown.len());
        let time = cases.model.graph.variable(Variable::Time);
        for event in &cases.model.events {
            if let Trigger::At { time: moment, .. } | Trigger::Every { from: moment, .. } = event.trigger {
                roots.push(cases.model.graph.binary(Binary::Subtract, time, moment));
            }
        }
        let (roots, mut graph) = (cases.generic(&roots).concat(), cases.model.graph.clone());
        let names = scenario.model.columns.iter().map(|column| column.name.as_str());
        let data = (0..).map(Variable::Column).zip(names).chain([(Variable::Time, "t")]);
        let (mut columns, mut stand_ins) = (Vec::new(), rustc_hash::FxHashMap::default());
        for (variable, name) in data {
            stand_ins.insert(graph.variable(variable), graph.variable(Variable::Parameter(count + columns.len())));
            columns.push(distinct(finite(scenario.table, name)));
        }
        let mut nodes = graph.reachable(&roots, &|_| false);
        let switches = nodes.iter().filter(|&&id| is_switch(graph.node(id)));
        let thresholds = switches.flat_map(|&id| mentioned(&graph, id)).collect();
        nodes.retain(|&id| graph.reads(id).any(Reads::PARAMETER) && !graph.reads(id).any(Reads::STATE | Reads::INPUT));
        let found: Vec<_> = nodes.into_iter().flat_map(|id| equations(&mut graph, id)).take(MOST_FEATURES).collect();
        let feature = |[left, right]: [NodeId; 2]| {
            let (parameters, is_short) = (mentioned(&graph, left), complexity(&graph, left).1 <= LONGEST);
            let left = graph.substitute(&[left], &stand_ins)[0];
            let solve = |&index: &usize| {
                let variable = graph.variable(Variable::Parameter(index));
                Some((index, solved(&mut graph, left, right, variable)?))
            };
            Feature { solutions: parameters.iter().filter(|_| is_short).filter_map(solve).collect(), parameters }
        };
        let features = found.into_iter().map(feature).collect();
        let range = |&index: &usize| match &scenario.parameters[index] {
            own if own.log || own.start.is_some_and(|start| start > 0.0) => [own.lower.max(0.0), own.upper],
            own => [own.lower, own.upper],
        };
        Placement { graph, columns, ranges: cases.unknown.iter().map(range).collect(), features, thresholds }
    }

    /// Solves each feature's equation at a random place well inside the data, for a parameter that no feature
    /// before it depends on.
    pub fn apply(&self, point: &mut [f64], random: &mut Random) {
        let mut is_placed = vec![false; point.len()];
        for Feature { parameters, solutions } in &self.features {
            let place = self.columns.iter().map(|values| quantile(values, random.random_range(0.15..0.85)));
            let mut values = Values::new(point.iter().copied().chain(place).collect());
            let admissible = |&(index, solution): &(usize, NodeId)| {
                let (value, [lower, upper]) = (values.of(&self.graph, solution)?, self.ranges[index]);
                (!is_placed[index] && lower < value && value < upper && value != 0.0).then_some((index, value))
            };
            if let Some(&(index, value)) = Vec::from_iter(solutions.iter().filter_map(admissible)).choose(random) {
                point[index] = value;
                parameters.iter().for_each(|&index| is_placed[index] = true);
            }
        }
    }
}
