//! A draft, compiled: its tapes, and where their results and derivatives go.

use std::ops::Range;

use super::algebra::GridSolver;
use super::pattern::SparsityPattern;
use super::runs::Runs;
use super::scheme::{Draft, Scheme};
use super::symbols::Geometry;
use crate::model::compile::{Layout, Tape};
use crate::model::{Graph, NodeId, Reads, Variable};
use crate::solve::driver::{By, linearised};

/// Few enough nodes that a batch's columns stay in the processor's cache.
const BATCH: usize = 320;

pub struct Stage {
    /// From the frame and the geometry to the parts that stay the same all through a phase. After them come
    /// the constants: entries of the Jacobian that stay the same too, as those of linear terms do.
    pub fixed: Tape,
    pub geometry: Vec<Geometry>,
    /// For each of those parts, whether it differs between nodes.
    pub varies: Vec<bool>,
    /// These are given the frame, the fixed parts and the taps. The first yields the outputs, the second
    /// their derivatives by the taps as well, and the third all of `partials`.
    pub tapes: [Tape; 3],
    /// The output that each is of, and what it is by. A state here is a tap.
    pub partials: Vec<(usize, By)>,
    pub fills_jacobian: bool,
    pub batches: Vec<Batch>,
}

pub struct Batch {
    pub nodes: Vec<usize>,
    pub taps: Vec<Runs>,
    /// For each output.
    pub destinations: Vec<Runs>,
    /// For each derivative by a tap.
    pub links: Vec<Links>,
    /// For each constant.
    pub constants: Vec<Runs>,
}

/// The chain rule through one tap.
#[derive(Default)]
pub struct Links {
    /// To the derivatives by a tap that is itself a column of the Jacobian.
    pub direct: Runs,
    /// From the derivatives of any other tap.
    pub entries: Vec<Link>,
    /// From the lanes of the tap's slot.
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
pub type Jacobian<'a> = (&'a SparsityPattern, &'a GridSolver);

/// Where slots are kept: field after field, so that neighbouring nodes lie side by side; then the computed
/// slots; then any rates, in the same order as their fields.
#[derive(Clone, Copy)]
pub struct Places {
    pub fields: usize,
    pub nodes: usize,
    pub slots: usize,
}

impl Places {
    pub fn of(scheme: &Scheme) -> Places {
        Places { fields: scheme.symbols.fields, nodes: scheme.symbols.grid.nodes(), slots: scheme.slots }
    }

    pub fn unknowns(self) -> usize {
        self.fields * self.nodes
    }

    pub fn source(self, slot: usize) -> usize {
        if slot < self.unknowns() { slot % self.fields * self.nodes + slot / self.fields } else { slot }
    }

    fn target(self, slot: usize) -> usize {
        if slot < self.unknowns() { self.slots + self.source(slot) } else { slot }
    }
}

/// A derivative of an output.
struct Partial {
    output: usize,
    by: By,
    node: NodeId,
}

/// Those by taps come first.
fn partials(graph: &mut Graph, layout: &Layout, outputs: &[NodeId], taps: &[NodeId]) -> Vec<Partial> {
    let (nodes, entries) = linearised(graph, layout, outputs);
    let mut partials = Vec::new();
    for ((output, mut by), &node) in entries.into_iter().zip(&nodes[outputs.len()..]) {
        if let By::State(state) = by {
            let id = graph.variable(Variable::State(state));
            by = By::State(taps.partition_point(|&tap| tap < id));
        }
        partials.push(Partial { output, by, node });
    }
    partials.sort_by_cached_key(|partial| !matches!(partial.by, By::State(_)));
    partials
}

impl Stage {
    pub fn new(scheme: &Scheme, draft: &Draft, frame: &Layout, jacobian: Option<Jacobian>) -> Stage {
        let (symbols, places) = (scheme.symbols, Places::of(scheme));
        let below = symbols.graph().reachable(&draft.outputs, &|_| false);
        let (geometric, geometry): (Vec<NodeId>, Vec<Geometry>) =
            below.into_iter().filter_map(|id| Some((id, symbols.as_geometry(id)?))).unzip();
        let given = |more: &[NodeId]| frame.iter().chain(more).copied().collect::<Layout>();
        let taps: Vec<NodeId> = draft.taps.iter().map(|tap| tap.0).collect();
        let slot = draft.destinations.iter().flat_map(|destination| destination.slots.iter().flatten()).next();
        let fills_jacobian = jacobian.zip(slot).is_some_and(|((pattern, _), slot)| pattern.place(slot.0).is_some());

        let graph = &mut *symbols.graph();
        let mut partials = partials(graph, &given(&taps), &draft.outputs, &taps);
        partials.retain(|partial| jacobian.is_none() || partial.by != By::Time);
        let is_fixed = |id| !graph.reads(id).any(Reads::TIME | Reads::STATE | Reads::EVENT_COLUMN);
        let is_constant = |partial: &mut Partial| {
            let is_unknown = |tap: usize| draft.taps[tap].1.iter().all(|&slot| slot < places.unknowns());
            fills_jacobian && is_fixed(partial.node) && matches!(partial.by, By::State(tap) if is_unknown(tap))
        };
        let constants: Vec<Partial> = partials.extract_if(.., is_constant).collect();
        let all: Vec<NodeId> =
            draft.outputs.iter().copied().chain(partials.iter().map(|partial| partial.node)).collect();
        let mut fixed = graph.frontier(&all, &|id| frame.contains(&id) || is_fixed(id));
        fixed.retain(|id| !frame.contains(id));
        let layout = given(&[&fixed[..], &taps].concat());
        let varies = fixed.iter().map(|&id| graph.reads(id).any(Reads::COORDINATE)).collect();
        fixed.extend(constants.iter().map(|constant| constant.node));
        let by_taps = partials.partition_point(|partial| matches!(partial.by, By::State(_)));

        let length = draft.nodes.len().div_ceil(draft.nodes.len().div_ceil(BATCH));
        let batch = |start: usize| {
            let part = Part { draft, range: start..draft.nodes.len().min(start + length), places, jacobian };
            Batch {
                nodes: draft.nodes[part.range.clone()].to_vec(),
                taps: draft.taps.iter().map(|tap| part.sources(&tap.1)).collect(),
                destinations: (0..draft.outputs.len()).map(|output| part.destination(output)).collect(),
                links: partials[..by_taps].iter().map(|partial| part.links(partial)).collect(),
                constants: constants.iter().map(|constant| part.links(constant).direct).collect(),
            }
        };
        let counts = [0, by_taps, partials.len()].map(|count| draft.outputs.len() + count);
        Stage {
            fixed: Tape::new(graph, &given(&geometric), &fixed),
            tapes: counts.map(|count| Tape::new(graph, &layout, &all[..count])),
            batches: (0..draft.nodes.len()).step_by(length).map(batch).collect(),
            partials: partials.iter().map(|partial| (partial.output, partial.by)).collect(),
            geometry,
            varies,
            fills_jacobian,
        }
    }
}

/// Some of a draft's nodes.
struct Part<'a> {
    draft: &'a Draft,
    range: Range<usize>,
    places: Places,
    jacobian: Option<Jacobian<'a>>,
}

impl Part<'_> {
    fn sources(&self, slots: &[usize]) -> Runs {
        let (mut runs, slots) = (Runs::default(), &slots[self.range.clone()]);
        slots.iter().enumerate().for_each(|(position, &slot)| runs.push(position, self.places.source(slot), 1.0));
        runs
    }

    /// The position, the slot and the weight.
    fn targets(&self, output: usize) -> impl Iterator<Item = (usize, usize, f64)> {
        let destinations = self.draft.destinations.iter().filter(move |destination| destination.output == output);
        let each = destinations.flat_map(|destination| destination.slots[self.range.clone()].iter().enumerate());
        each.filter_map(|(position, target)| target.map(|(slot, weight)| (position, slot, weight)))
    }

    fn destination(&self, output: usize) -> Runs {
        let mut runs = Runs::default();
        self.targets(output).for_each(|(position, slot, weight)| runs.push(position, self.places.target(slot), weight));
        runs
    }

    fn links(&self, partial: &Partial) -> Links {
        let (mut links, places) = (Links::default(), self.places);
        let By::State(tap) = partial.by else { return links };
        for (position, slot, weight) in self.targets(partial.output) {
            let source = self.draft.taps[tap].1[self.range.start + position];
            let link =
                |from: usize, to: usize| Link { position: position as u32, from: from as u32, to: to as u32, weight };
            // The rates get the unknowns' sensitivities through the Jacobian.
            if source >= places.unknowns() || self.jacobian.is_none() {
                links.lanes.push(link(places.source(source), places.target(slot)));
            }
            let Some((pattern, algebra)) = self.jacobian else { continue };
            let entry = |column| match pattern.place(slot) {
                Some(row) => algebra.entry(row, column),
                None => pattern.entry(slot, column),
            };
            let chained = |&column: &usize| link(pattern.entry(source, column), entry(column));
            match pattern.place(source) {
                Some(column) => links.direct.push(position, entry(column), weight),
                None => links.entries.extend(pattern.columns(source).iter().map(chained)),
            }
        }
        links
    }
}
