//! Makes combinations into parameters: each takes the place of one old parameter, and the spare ones are held.

use itertools::Itertools;

use super::change::{Change, FullModel};
use crate::infer::identify::algebra::{Echelon, Values, complexity, largest, mentioned, shortened, solved};
use crate::infer::identify::combine::Combination;
use crate::model::{Binary, Node, NodeId};
use crate::numeric::ordered;

/// `flat` gives the directions to remove, in relative changes, if the combinations do not span all the others.
pub fn change(full: &mut FullModel, combinations: Vec<Combination>, flat: Option<Vec<Vec<f64>>>) -> Change {
    let mut change = Change::new(full, combinations);
    let graph = &full.cases.model.graph;
    let nodes = change.combinations.iter().map(|combination| combination.node).enumerate();
    let (own, compound): (Vec<_>, Vec<_>) = nodes.partition(|entry| full.is_parameter(entry.1));
    let kept: Vec<usize> = own.iter().flat_map(|entry| mentioned(graph, entry.1)).collect();
    // One level stands for all in the text, so what it shares a combination with must stay as well.
    let tied = compound.iter().map(|entry| mentioned(graph, entry.1));
    let tied: Vec<usize> =
        tied.filter(|used| used.iter().any(|i| !kept.contains(i) && !full.is_replaceable(*i))).flatten().collect();
    let is_spare = |index: &usize| !kept.contains(index) && !tied.contains(index);
    let spare: Vec<usize> = (0..full.estimate.len()).filter(is_spare).collect();

    let mut pending = compound;
    while let Some((place, index, formula)) = next_step(full, &change, &pending, &spare) {
        change.declared.push(pending.remove(place).0);
        let old = full.node(index);
        let graph = &mut full.cases.model.graph;
        for node in pending.iter_mut().map(|entry| &mut entry.1).chain(change.formulas.values_mut()) {
            let substituted = graph.replace(*node, old, formula);
            *node = shortened(graph, substituted);
        }
        change.formulas.insert(index, formula);
    }
    change.declared.sort_unstable();

    let flat = flat.unwrap_or_else(|| full.gradients(&change.combinations, 1e-9).null_space());
    let left = (0..full.estimate.len()).filter(|index| !kept.contains(index) && !change.formulas.contains_key(index));
    change.held = to_hold(full, left.collect(), &flat);
    change
}

/// The place of a pending combination, a parameter that it can be solved for, and the solution.
fn next_step(
    full: &mut FullModel,
    change: &Change,
    pending: &[(usize, NodeId)],
    spare: &[usize],
) -> Option<(usize, usize, NodeId)> {
    let uses: Vec<Vec<usize>> = pending.iter().map(|entry| mentioned(&full.cases.model.graph, entry.1)).collect();
    let mut values = Values::new(change.estimates(full));
    let mut steps = Vec::new();
    for (place, &(combination, node)) in pending.iter().enumerate() {
        for &index in uses[place].iter().filter(|index| spare.contains(index)) {
            let variable = full.node(index);
            let graph = &mut full.cases.model.graph;
            let Some(formula) = solved(graph, node, change.symbols[combination], variable) else { continue };
            let is_near = |value: f64| (value - full.estimate[index]).abs() <= 1e-6 * full.sizes[index];
            if values.of(graph, formula).is_some_and(is_near) {
                // A parameter that no other combination has spoils none; a difference may turn negative.
                let sharers = uses.iter().filter(|used| used.contains(&index)).count();
                let is_difference = |id: &NodeId| matches!(graph.node(*id), Node::Binary(Binary::Subtract, ..));
                let subtracts = graph.reachable(&[formula], &|_| false).iter().any(is_difference);
                steps.push(((sharers, subtracts, complexity(graph, formula)), (place, index, formula)));
            }
        }
    }
    steps.into_iter().min_by_key(|step| step.0).map(|step| step.1)
}

/// As many of the candidates as there are flat directions, such that none of these can move without them.
fn to_hold(full: &FullModel, mut candidates: Vec<usize>, flat: &[Vec<f64>]) -> Vec<usize> {
    let column = |index: usize| flat.iter().map(|direction| direction[index] / largest(direction)).collect_vec();
    let merit = |index: usize| largest(&column(index)) * if full.is_replaceable(index) { 1.0 } else { 1e-3 };
    candidates.sort_by_cached_key(|&k| ordered(-merit(k)));
    let mut span = Echelon::new(flat.len(), 1e-6);
    candidates.retain(|&index| span.add(column(index)).is_none());
    candidates.sort_unstable();
    candidates
}
