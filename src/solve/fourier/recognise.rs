//! Reads a model as couplings, patterns and windows, or declines it.

use indexmap::{IndexMap, IndexSet};

use super::lattice::{Coupling, Lattice, Order};
use super::pattern::Pattern;
use super::system::{Fourier, Probe, Start, Window};
use super::terms::{Term, terms};
use crate::model::{Binary, Graph, Model, Node, NodeId, Reads, Unary, Variable};
use crate::solve::Nodes;
use crate::solve::driver::Formula;
use crate::solve::engine::Quantity;
use crate::solve::ingredients::Ingredients;
use crate::solve::shape::Shape;

/// Modes times the square of the fields: the size of the matrices kept for each lane.
const MOST_ENTRIES: usize = 2_000_000;

struct Builder<'a> {
    graph: &'a mut Graph,
    conditions: &'a Ingredients,
    one: NodeId,
    numbers: IndexSet<NodeId>,
    /// Each with whether it is sampled.
    patterns: IndexSet<(NodeId, bool)>,
    starts: Vec<Start>,
    /// A region's weight and order, or none for points.
    windows: IndexSet<Option<(NodeId, Order)>>,
}

impl Fourier {
    /// `None` for any model or quantity that this path cannot do exactly.
    pub fn recognise(model: &mut Model, conditions: &Ingredients, quantities: &[Quantity]) -> Option<Fourier> {
        Nodes::of(model)?.impose(model);
        let space = model.space.as_ref().filter(|space| space.periodic)?;
        if !model.events.is_empty() || model.settling.is_some() || model.moving_start.is_some() {
            return None;
        }
        let graph = &mut model.graph;
        let (one, (numbers, patterns, starts, windows)) = (graph.number(1.0), Default::default());
        let mut builder = Builder { graph, conditions, one, numbers, patterns, starts, windows };
        let (mut couplings, mut fields) = (IndexMap::<_, Vec<Order>>::new(), model.states.len());
        for (row, state) in model.states.iter().enumerate() {
            let (rate, sources): (Vec<Term>, Vec<Term>) =
                terms(builder.graph, state.rate)?.into_iter().partition(|term| term.field.is_some());
            for term in rate {
                let column = term.field.filter(|_| term.shape == one)?;
                couplings.entry((row, column, builder.number(term.amplitude))).or_default().push(term.order);
            }
            if !sources.is_empty() {
                couplings.insert((row, fields, builder.number(one)), vec![[0; 2]]);
                builder.start(fields, sources)?;
                fields += 1;
            }
            let initial = terms(builder.graph, state.initial)?;
            builder.start(row, initial)?;
        }
        let readings = quantities.iter().map(|&quantity| builder.reading(quantity)).collect::<Option<_>>()?;
        let coupling = |((row, column, number), orders)| Coupling { row, column, number, orders };
        let couplings: Vec<Coupling> = couplings.into_iter().map(coupling).collect();
        let lattice = Lattice::new(space, &couplings)?;
        if lattice.modes() * fields * fields > MOST_ENTRIES {
            return None;
        }
        let windows = builder.windows.clone().into_iter().map(|window| builder.window(window)).collect();
        let Builder { graph, numbers, patterns, starts, .. } = builder;
        let patterns =
            patterns.into_iter().map(|(node, sampled)| Pattern::new(graph, conditions, node, sampled)).collect();
        let layout = conditions.layout(graph, &[]);
        let numbers = Formula::new(graph, &layout, &Vec::from_iter(numbers));
        Some(Fourier { lattice, fields, numbers, couplings, patterns, starts, windows, readings })
    }
}

/// Whether a parameter moves a jump in a shape, so that its derivative is no function.
fn has_moving_edge(graph: &Graph, shape: NodeId) -> bool {
    graph.reachable(&[shape], &|_| false).into_iter().any(|id| {
        let jumps = match graph.node(id) {
            Node::Binary(operator, ..) => operator.is_comparison(),
            node => matches!(node, Node::Unary(Unary::Floor, _) | Node::Input(..)),
        };
        jumps && graph.reads(id).any(Reads::COORDINATE) && graph.reads(id).any(Reads::PARAMETER)
    })
}

impl Builder<'_> {
    fn number(&mut self, node: NodeId) -> usize {
        self.numbers.insert_full(node).0
    }

    fn start(&mut self, field: usize, terms: Vec<Term>) -> Option<()> {
        let slots = self.conditions.slots.iter().map(|&slot| self.graph.variable(Variable::Parameter(slot)));
        let slots: Vec<NodeId> = slots.collect();
        for Term { amplitude, shape, .. } in terms {
            if has_moving_edge(self.graph, shape) {
                return None;
            }
            let (number, partials) = (self.number(amplitude), self.graph.partials(&[shape], &slots).swap_remove(0));
            let is_sampled = !partials.is_empty() && Shape::new(self.graph, self.conditions, shape).is_smooth();
            let derivatives = partials.into_iter().map(|(slot, partial)| (Some(slot), partial));
            for (by, node) in [(None, shape)].into_iter().chain(derivatives) {
                self.starts.push(Start { field, number, pattern: self.patterns.insert_full((node, is_sampled)).0, by });
            }
        }
        Some(())
    }

    fn reading(&mut self, quantity: Quantity) -> Option<Vec<Probe>> {
        let (Quantity::Value(read) | Quantity::Rate(read)) = quantity else { return None };
        let (of, region) = match self.graph.node(read) {
            Node::Integral { of, region } => (of, Some(region)),
            _ => (read, None),
        };
        let (zero, mut probes) = (self.graph.number(0.0), Vec::new());
        for Term { amplitude, shape, field, order } in terms(self.graph, of)? {
            let weight = region.map(|region| self.graph.add(Node::If(region, shape, zero)));
            let unfit = Reads::PARAMETER | Reads::GRADIENT | Reads::INTEGRAL;
            if !weight.map_or(field.is_some() && shape == self.one, |weight| !self.graph.reads(weight).any(unfit)) {
                return None;
            }
            let window = self.windows.insert_full(weight.map(|weight| (weight, order))).0;
            probes.push(Probe { number: self.number(amplitude), window, field, order });
        }
        Some(probes)
    }

    fn window(&mut self, region: Option<(NodeId, Order)>) -> Window {
        let Some((weight, order)) = region else { return Window::Point };
        let overlap = |&(node, is_sampled): &(NodeId, bool)| {
            let varies = [node, weight].iter().all(|&factor| self.graph.reads(factor).any(Reads::COORDINATE));
            (varies && !is_sampled && order == [0; 2]).then(|| {
                let product = self.graph.binary(Binary::Multiply, weight, node);
                Pattern::new(self.graph, self.conditions, product, false).mean_only()
            })
        };
        let overlaps = self.patterns.iter().map(overlap).collect();
        Window::Region { weight: Pattern::new(self.graph, self.conditions, weight, false).into(), order, overlaps }
    }
}
