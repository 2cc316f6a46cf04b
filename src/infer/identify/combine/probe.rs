//! Flat directions at several points, and how expressions change along them.

use rustc_hash::FxHashMap;

use crate::infer::identify::algebra::{Scalar, Values};
use crate::model::{Graph, NodeId, Partials, Variable};

/// Changes that cancel to within this share of themselves are taken to cancel. Residues have no error.
pub const TOLERANCE: f64 = 1e-4;

#[derive(Clone)]
pub struct Probe<S> {
    pub point: Values<S>,
    /// Directions in which no output changes, on the parameters' own scales. Small entries are exactly zero.
    pub flat: Vec<Vec<S>>,
}

impl<S: Scalar> Probe<S> {
    pub fn new(point: Vec<S>, flat: Vec<Vec<S>>) -> Self {
        Probe { point: Values::new(point), flat }
    }
}

/// Probes of one rank; at least one.
pub struct Evidence<S> {
    pub probes: Vec<Probe<S>>,
    drifts: FxHashMap<(NodeId, bool), Option<Vec<S>>>,
}

/// By the first `count` parameters.
pub fn partials(graph: &mut Graph, node: NodeId, count: usize) -> Partials {
    let parameters: Vec<NodeId> = (0..count).map(|index| graph.variable(Variable::Parameter(index))).collect();
    graph.partials(&[node], &parameters).swap_remove(0)
}

impl<S: Scalar> Evidence<S> {
    pub fn new(probes: Vec<Probe<S>>) -> Self {
        Evidence { probes, drifts: FxHashMap::default() }
    }

    fn parameters(&self) -> usize {
        self.probes[0].point.parameters.len()
    }

    pub fn rank(&self) -> usize {
        self.parameters() - self.probes[0].flat.len()
    }

    /// How many entries a drift has.
    pub fn directions(&self) -> usize {
        self.probes.len() * self.probes[0].flat.len()
    }

    /// The change of an expression, or of its logarithm, along each flat direction of each probe.
    pub fn drift(&mut self, graph: &mut Graph, node: NodeId, log: bool) -> Option<&[S]> {
        let count = self.parameters();
        let compute = || {
            let (partials, mut drift) = (partials(graph, node, count), Vec::new());
            for Probe { point, flat } in &mut self.probes {
                let scale =
                    if log { point.of(graph, node)?.inverse()? } else { point.of(graph, node).map(|_| S::ONE)? };
                for direction in flat {
                    let (mut sum, mut size) = (S::ZERO, 0.0);
                    for &(index, partial) in &partials {
                        let term = point.of(graph, partial)? * direction[index];
                        (sum, size) = (sum + term, size + term.size());
                    }
                    drift.push(scale * sum.cancelled(size, TOLERANCE));
                }
            }
            Some(drift)
        };
        self.drifts.entry((node, log)).or_insert_with(compute).as_deref()
    }

    /// Whether no flat direction moves an expression, at any probe.
    pub fn is_steady(&mut self, graph: &mut Graph, node: NodeId) -> bool {
        self.drift(graph, node, false).is_some_and(|drift| drift.iter().all(|&change| change == S::ZERO))
    }

    /// At the last probe, by the logarithms of the parameters; `None` for an expression that is really constant.
    pub fn gradient(&mut self, graph: &mut Graph, node: NodeId) -> Option<Vec<S>> {
        let mut gradient = vec![S::ZERO; self.parameters()];
        let point = &mut self.probes.last_mut()?.point;
        let size = point.of(graph, node)?.size();
        for (index, partial) in partials(graph, node, gradient.len()) {
            gradient[index] = (point.of(graph, partial)? * point.parameters[index]).cancelled(size, 1e-13);
        }
        Some(gradient)
    }
}
