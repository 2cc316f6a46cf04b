//! A draft, compiled: its tapes, and where their results and derivatives go.

use std::ops::Range;

use super::algebra::Coupling;
use super::pattern::Pattern;
use super::runs::Runs;
use super::scheme::{Draft, Scheme};
use super::symbols::Feature;
use crate::model::compile::{Layout, Tape};
use crate::model::{NodeId, Reads};
use crate::solve::course::{By, linearised};

/// Few enough nodes that a batch's columns stay in the processor's cache.
const BATCH: usize = 320;

pub struct Stage {
    /// From the frame and the features to the parts that stay the same all through a phase.
    pub fixed: Tape,
    pub features: Vec<Feature>,
    /// For each of those parts, whether it differs between nodes.
    pub varies: Vec<bool>,
    /// These are given the frame, the fixed parts and the taps. The first yields the outputs, the second
    /// their derivatives by the taps as well, and the third all of `partials`.
    pub tapes: [Tape; 3],
    /// The output that each is of, and what it is by. A state here is a tap.
    pub partials: Vec<(usize, By)>,
    /// Whether its slots are rates.
    pub fills_rates: bool,
    pub fills_jacobian: bool,
    pub batches: Vec<Batch>,
}

/// Slots other than the unknowns are counted from the first of them.
pub struct Batch {
    pub nodes: Vec<usize>,
    /// For each tap, those of its slots that are unknowns and those that are not.
    pub taps: Vec<[Runs; 2]>,
    /// For each output.
    pub outlets: Vec<Runs>,
    /// For each derivative by a tap.
    pub links: Vec<Links>,
}

/// The chain rule through one tap.
#[derive(Default)]
pub struct Links {
    /// To the derivatives by a tap that is itself a column of the Jacobian.
    pub direct: Runs,
    /// From the derivatives of any other tap.
    pub entries: Vec<Link>,
    /// From the lanes of the tap's slot, which here counts from the first unknown.
    pub lanes: Vec<Link>,
}

pub struct Link {
    /// In the batch.
    pub position: u32,
    pub from: u32,
    pub to: u32,
    pub weight: f64,
}

/// What a stage of the rates needs to place its derivatives.
pub type Jacobian<'a> = (&'a Pattern, &'a Coupling);

impl Stage {
    pub fn new(scheme: &Scheme, draft: &Draft, frame: &Layout, jacobian: Option<Jacobian>) -> Stage {
        let symbols = scheme.symbols;
        let below = symbols.graph().reachable(&draft.outputs, &|_| false);
        let (featured, features): (Vec<NodeId>, Vec<Feature>) =
            below.into_iter().filter_map(|id| Some((id, symbols.as_feature(id)?))).unzip();
        let given = |more: &[NodeId]| frame.iter().chain(more).copied().collect::<Layout>();
        let taps: Vec<NodeId> = draft.taps.iter().map(|tap| tap.0).collect();

        let graph = &mut *symbols.graph();
        let (nodes, entries) = linearised(graph, &given(&taps), &draft.outputs);
        let mut partials: Vec<_> = entries.into_iter().zip(&nodes[draft.outputs.len()..]).collect();
        partials.retain(|((_, by), _)| jacobian.is_none() || *by != By::Time);
        partials.sort_by_key(|((_, by), _)| !matches!(by, By::State(_)));
        let all: Vec<NodeId> = draft.outputs.iter().chain(partials.iter().map(|partial| partial.1)).copied().collect();
        let mut partials: Vec<(usize, By)> = partials.into_iter().map(|partial| partial.0).collect();
        let mut by_taps = Vec::new();
        for (output, by) in &mut partials {
            if let By::State(state) = by {
                let id = graph.variable(crate::model::Variable::State(*state));
                *state = taps.partition_point(|&tap| tap < id);
                by_taps.push((*output, *state));
            }
        }
        let moving = Reads::TIME | Reads::STATE | Reads::EVENT_COLUMN;
        let mut fixed = graph.frontier(&all, &|id| frame.contains(&id) || !graph.reads(id).any(moving));
        fixed.retain(|id| !frame.contains(id));
        let layout = given(&[&fixed[..], &taps].concat());
        let counts = [draft.outputs.len(), draft.outputs.len() + by_taps.len(), all.len()];

        let unknowns = symbols.fields * symbols.grid.nodes();
        let slot =
            draft.outlets.iter().flat_map(|outlet| outlet.targets.iter().flatten()).next().map_or(0, |first| first.0);
        let length = draft.nodes.len().div_ceil(draft.nodes.len().div_ceil(BATCH));
        let batch = |start: usize| {
            Batch::new(draft, start..draft.nodes.len().min(start + length), &by_taps, unknowns, jacobian)
        };
        Stage {
            fixed: Tape::new(graph, &given(&featured), &fixed),
            varies: fixed.iter().map(|&id| graph.reads(id).any(Reads::COORDINATE)).collect(),
            tapes: counts.map(|count| Tape::new(graph, &layout, &all[..count])),
            fills_rates: slot < unknowns,
            fills_jacobian: jacobian.is_some_and(|(pattern, _)| pattern.place(slot).is_some()),
            batches: (0..draft.nodes.len()).step_by(length).map(batch).collect(),
            features,
            partials,
        }
    }
}

impl Batch {
    fn new(
        draft: &Draft,
        range: Range<usize>,
        by_taps: &[(usize, usize)],
        unknowns: usize,
        jacobian: Option<Jacobian>,
    ) -> Batch {
        let row = |slot: usize| slot.checked_sub(unknowns).unwrap_or(slot);
        let targets = |output: usize| {
            let outlets = draft.outlets.iter().filter(move |outlet| outlet.output == output);
            let each = outlets.flat_map(|outlet| outlet.targets[range.clone()].iter().enumerate());
            each.filter_map(|(position, target)| target.map(|(slot, weight)| (position, slot, weight)))
        };
        let mut taps = vec![<[Runs; 2]>::default(); draft.taps.len()];
        for (runs, (_, slots)) in taps.iter_mut().zip(&draft.taps) {
            for (position, &slot) in slots[range.clone()].iter().enumerate() {
                runs[usize::from(slot >= unknowns)].push(position, row(slot), 1.0);
            }
        }
        let mut outlets = vec![Runs::default(); draft.outputs.len()];
        for (output, runs) in outlets.iter_mut().enumerate() {
            targets(output).for_each(|(position, slot, weight)| runs.push(position, row(slot), weight));
        }
        let links = |&(output, tap): &(usize, usize)| {
            let mut links = Links::default();
            for (position, slot, weight) in targets(output) {
                let source = draft.taps[tap].1[range.start + position];
                let link = |from: usize, to: usize| Link {
                    position: position as u32,
                    from: from as u32,
                    to: to as u32,
                    weight,
                };
                // The rates get the unknowns' sensitivities through the Jacobian.
                links.lanes.extend((source >= unknowns || jacobian.is_none()).then(|| link(source, row(slot))));
                let Some((pattern, coupling)) = jacobian else { continue };
                let entry = |column| {
                    pattern.place(slot).map_or_else(|| pattern.entry(slot, column), |row| coupling.entry(row, column))
                };
                match pattern.place(source) {
                    Some(column) => links.direct.push(position, entry(column), weight),
                    None => links.entries.extend(
                        pattern
                            .columns(source)
                            .iter()
                            .map(|&column| link(pattern.entry(source, column), entry(column))),
                    ),
                }
            }
            links
        };
        Batch { nodes: draft.nodes[range.clone()].to_vec(), taps, outlets, links: by_taps.iter().map(links).collect() }
    }
}
