//! Runs stages one after another, carrying derivatives along by the chain rule.

use std::cell::Cell;

use super::grid::Grid;
use super::scheme::Scheme;
use super::stage::{Batch, Jacobian, Stage};
use super::symbols::Feature;
use crate::model::Binary;
use crate::model::compile::{Lanes, Layout, Sheet};
use crate::solve::course::{By, Frame};

pub struct Network {
    stages: Vec<Stage>,
    /// How many of the frame's values its tapes are given.
    given: usize,
    unknowns: usize,
    /// Slots besides the unknowns, and their derivatives by those.
    slots: usize,
    entries: usize,
}

/// One solver's scratch memory for a network.
#[derive(Default)]
pub struct Memory {
    /// For each batch of each stage, column after column.
    fixed: Vec<Vec<f64>>,
    /// The lanes of each slot besides the unknowns.
    rows: Vec<f64>,
    entries: Vec<f64>,
    tapped: Vec<f64>,
    sheet: Sheet,
}

#[derive(Clone, Copy)]
pub struct Point<'a> {
    pub frame: &'a Frame,
    pub y: &'a [f64],
    pub width: usize,
    /// The lane of each of the frame's slots; empty if the parameters are held still.
    pub lanes: &'a [usize],
    /// How the time moves in each lane; empty if it does not.
    pub shift: &'a [f64],
}

impl<'a> Point<'a> {
    /// At the frame's time.
    pub fn new(frame: &'a Frame, y: &'a [f64], width: usize) -> Point<'a> {
        Point { frame, y, width, lanes: &frame.lanes, shift: &[] }
    }
}

fn cells(numbers: &mut [f64]) -> &[Cell<f64>] {
    Cell::from_mut(numbers).as_slice_of_cells()
}

impl Network {
    /// With a `jacobian` it yields the rates and their partial derivatives. Without one, its slots get total derivatives.
    pub fn new(scheme: &Scheme, frame: &Layout, jacobian: Option<Jacobian>) -> Network {
        let unknowns = scheme.symbols.fields * scheme.symbols.grid.nodes();
        Network {
            stages: scheme.drafts.iter().map(|draft| Stage::new(scheme, draft, frame, jacobian)).collect(),
            given: frame.len(),
            unknowns,
            slots: scheme.slots - unknowns,
            entries: jacobian.map_or(0, |(pattern, _)| pattern.entries),
        }
    }

    fn batches(&self) -> impl Iterator<Item = (&Stage, &Batch)> {
        self.stages.iter().flat_map(|stage| stage.batches.iter().map(move |batch| (stage, batch)))
    }

    /// A rough count of the operations in a run with derivatives.
    pub fn operations(&self) -> usize {
        self.batches().map(|(stage, batch)| stage.tapes[2].size() * batch.nodes.len()).sum()
    }

    /// Computes what stays the same through a phase. `shares` has each region's at every node.
    pub fn prepare(&self, memory: &mut Memory, frame: &Frame, grid: &Grid, shares: &[Vec<f64>]) {
        let Memory { fixed, tapped: features, sheet, .. } = memory;
        fixed.resize(self.batches().count(), Vec::new());
        for ((stage, batch), fixed) in self.batches().zip(fixed) {
            features.clear();
            for &feature in &stage.features {
                features.extend(batch.nodes.iter().map(|&node| match feature {
                    Feature::Position(axis) => grid.position(node, axis),
                    Feature::ToMiddle(axis) => 0.25 * grid.spacing[axis] * grid.inward(node, axis) as f64,
                    Feature::Size(axis) => grid.size(node, axis),
                    Feature::HasIndex(axis, index) => f64::from(grid.index(node, axis) as isize == index),
                    Feature::Share(region) => shares[region][node],
                }));
            }
            let given = |index: usize| match index.checked_sub(self.given) {
                None => Lanes::Same(frame.values[index]),
                Some(feature) => Lanes::Each(&features[feature * batch.nodes.len()..]),
            };
            sheet.run(&stage.fixed, batch.nodes.len(), &given, &frame.curves);
            fixed.clear();
            (0..stage.fixed.outputs()).for_each(|output| fixed.extend(sheet.output(output)));
        }
    }

    /// The lanes of a slot after a run at `y`.
    pub fn slot<'a>(&self, memory: &'a Memory, y: &'a [f64], width: usize, slot: usize) -> &'a [f64] {
        let (rows, row) = slot.checked_sub(self.unknowns).map_or((y, slot), |row| (&memory.rows, row));
        &rows[row * width..][..width]
    }

    /// Fills the slots, and the rates and the Jacobian unless they are empty.
    pub fn run(&self, memory: &mut Memory, point: Point, rates: &mut [f64], jacobian: &mut [f64]) {
        let Memory { fixed, rows, entries, tapped, sheet } = memory;
        let Point { frame, y, width, .. } = point;
        rows.resize(self.slots * width, 0.0);
        entries.resize(self.entries, 0.0);
        [&mut rows[..], entries, rates, jacobian].into_iter().for_each(|sums| sums.fill(0.0));
        let depth = if width > 1 { 2 } else { usize::from(!jacobian.is_empty()) };
        for ((stage, batch), fixed) in self.batches().zip(fixed) {
            let length = batch.nodes.len();
            tapped.resize(tapped.len().max(batch.taps.len() * length), 0.0);
            for ([unknown, computed], column) in batch.taps.iter().zip(tapped.chunks_exact_mut(length)) {
                unknown.gather(y, width, column);
                computed.gather(rows, width, column);
            }
            let given = |index: usize| match index.checked_sub(self.given).map(|own| (own, stage.varies.get(own))) {
                None => Lanes::Same(frame.values[index]),
                Some((part, Some(false))) => Lanes::Same(fixed[part * length]),
                Some((part, Some(true))) => Lanes::Each(&fixed[part * length..]),
                Some((own, None)) => Lanes::Each(&tapped[(own - stage.varies.len()) * length..]),
            };
            sheet.run(&stage.tapes[depth], length, &given, &frame.curves);

            let (rows, entries) = (cells(rows), cells(entries));
            let target = if stage.fills_rates { cells(rates) } else { rows };
            for (output, outlet) in batch.outlets.iter().enumerate() {
                outlet.scatter(sheet.output(output), 1.0, target, width);
            }
            if !jacobian.is_empty() {
                add_entries(batch, sheet, entries, if stage.fills_jacobian { cells(jacobian) } else { entries });
            }
            if width > 1 {
                self.add_lanes(stage, batch, sheet, point, rows, target);
            }
        }
    }

    fn add_lanes(
        &self,
        stage: &Stage,
        batch: &Batch,
        sheet: &Sheet,
        point: Point,
        rows: &[Cell<f64>],
        target: &[Cell<f64>],
    ) {
        let width = point.width;
        for (index, &(output, by)) in stage.partials.iter().enumerate() {
            let (partial, outlet) = (sheet.output(batch.outlets.len() + index), &batch.outlets[output]);
            let moves = match by {
                By::Time => point.shift,
                By::Inflow(field) => &point.frame.inflow[field * width..][..width],
                By::Slot(slot) => {
                    if let Some(&lane @ 1..) = point.lanes.get(slot) {
                        outlet.scatter(partial, 1.0, &target[lane..], width);
                    }
                    continue;
                }
                By::State(_) => {
                    for link in &batch.links[index].lanes {
                        let (from, factor) = (link.from as usize, link.weight * partial[link.position as usize]);
                        for (lane, sum) in target[link.to as usize * width..][..width].iter().enumerate().skip(1) {
                            let computed = from.checked_sub(self.unknowns).map(|row| rows[row * width + lane].get());
                            let moves = computed.unwrap_or_else(|| point.y[from * width + lane]);
                            sum.update(|sum| sum + Binary::Chain.apply(factor, moves));
                        }
                    }
                    continue;
                }
            };
            for (lane, &moves) in moves.iter().enumerate().skip(1).filter(|(_, moves)| **moves != 0.0) {
                outlet.scatter(partial, moves, &target[lane..], width);
            }
        }
    }
}

fn add_entries(batch: &Batch, sheet: &Sheet, entries: &[Cell<f64>], target: &[Cell<f64>]) {
    for (index, links) in batch.links.iter().enumerate() {
        let partial = sheet.output(batch.outlets.len() + index);
        links.direct.scatter(partial, 1.0, target, 1);
        for link in &links.entries {
            let term =
                Binary::Chain.apply(link.weight * partial[link.position as usize], entries[link.from as usize].get());
            target[link.to as usize].update(|sum| sum + term);
        }
    }
}
