//! Finds the slot that holds an expression at a node, drafting the stages that fill it.
//!
//! The first slots are the unknowns, with the fields taking turns. The rest are computed from those before.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::edges::{Cell, blended};
use super::grid::along;
use super::symbols::{Expr, Geometry, Symbols};
use super::terms::Transport;
use crate::model::{Boundary, Model, Node, NodeId, Variable};
use crate::work::Result;

/// Expressions that are evaluated at some nodes, and added into slots.
pub struct Draft {
    pub nodes: Vec<usize>,
    pub outputs: Vec<NodeId>,
    pub destinations: Vec<Destination>,
    /// For each tap in the outputs, its slot at each node.
    pub taps: Vec<(NodeId, Vec<usize>)>,
}

/// Where an output goes from each node, and with what weight. An unknown's slot stands for its rate here.
pub struct Destination {
    pub output: usize,
    pub slots: Vec<Option<(usize, f64)>>,
}

pub struct Scheme<'s> {
    pub symbols: &'s Symbols,
    model: &'s Model,
    pub boundaries: &'s [Boundary],
    pub slots: usize,
    pub drafts: Vec<Draft>,
    /// The slots of integrals.
    pub integrals: Vec<usize>,
    pub(super) known: FxHashMap<NodeId, Vec<Option<usize>>>,
    /// The boundaries being worked out, innermost last, with `None` for each integral among them.
    underway: Vec<Option<usize>>,
}

impl<'s> Scheme<'s> {
    pub fn new(symbols: &'s Symbols, model: &'s Model, boundaries: &'s [Boundary]) -> Scheme<'s> {
        let (slots, (drafts, integrals, known, underway)) = (symbols.fields * symbols.grid.nodes(), Default::default());
        Scheme { symbols, model, boundaries, slots, drafts, integrals, known, underway }
    }

    pub fn boundary(&self, field: usize, axis: usize, upper: bool) -> Option<usize> {
        self.boundaries.iter().position(|line| (line.state, line.axis, line.upper) == (field, axis, upper))
    }

    pub fn is_said_closed(&self, field: usize, axis: usize, upper: bool) -> bool {
        self.model.space.iter().any(|space| space.closed.contains(&(field, axis, upper)))
    }

    /// The boundary that fixes a field's value at a node.
    pub(super) fn fixing(&self, field: usize, node: usize) -> Option<usize> {
        let is_there = |line: &Boundary| self.symbols.grid.is_on_wall(node, line.axis, line.upper);
        self.boundaries.iter().position(|line| line.state == field && !line.gradient && is_there(line))
    }

    pub fn all_nodes(&self) -> Vec<usize> {
        (0..self.symbols.grid.nodes()).collect()
    }

    pub(super) fn fresh(&mut self, count: usize) -> Vec<usize> {
        self.slots += count;
        (self.slots - count..self.slots).collect()
    }

    pub(super) fn draft(
        &mut self,
        nodes: Vec<usize>,
        outputs: &[Expr<'s>],
        destinations: Vec<Destination>,
    ) -> Result<()> {
        let symbols = self.symbols;
        let outputs: Vec<NodeId> = outputs.iter().map(|output| output.at([0, 0]).id).collect();
        let (below, mut taps) = (symbols.graph().reachable(&outputs, &|_| false), Vec::new());
        for (id, tap) in below.into_iter().filter_map(|id| Some((id, symbols.as_tap(id)?))) {
            let neighbours: Vec<usize> = nodes.iter().map(|&node| symbols.grid.shifted(node, tap.offset)).collect();
            taps.push((id, self.at(symbols.of(tap.of), &neighbours)?));
        }
        self.drafts.push(Draft { nodes, outputs, destinations, taps });
        Ok(())
    }

    fn evaluate(&mut self, expression: Expr<'s>, nodes: &[usize]) -> Result<Vec<usize>> {
        let slots = self.fresh(nodes.len());
        let targets = slots.iter().map(|&slot| Some((slot, 1.0))).collect();
        self.draft(nodes.to_vec(), &[expression], vec![Destination { output: 0, slots: targets }])?;
        Ok(slots)
    }

    pub fn at(&mut self, expression: Expr<'s>, nodes: &[usize]) -> Result<Vec<usize>> {
        if let Node::Variable(Variable::State(field)) = expression.node() {
            let of_kind = |scheme: &mut Self, line: Option<usize>, nodes: &[usize]| scheme.field(field, line, nodes);
            return self.by_kind(nodes, |scheme, node| scheme.fixing(field, node), of_kind);
        }
        let symbols = self.symbols;
        let known = self.known.entry(expression.id).or_insert_with(|| vec![None; symbols.grid.nodes()]);
        let mut missing = nodes.iter().copied().filter(|&node| known[node].is_none()).sorted().dedup().collect_vec();
        let slots = match expression.node() {
            _ if missing.is_empty() => Vec::new(),
            Node::Integral { of, region } => {
                missing = self.all_nodes();
                vec![self.integral(symbols.of(of), symbols.of(region))?; missing.len()]
            }
            Node::Gradient(axis, of) if is_flux(symbols.of(of), axis) => {
                let (flux, weight) = (symbols.of(of), symbols.number(1.0));
                missing = self.all_nodes();
                self.divergence(Transport::of_flux(axis, weight, flux), flux.fields().first().copied())?
            }
            Node::Gradient(axis, of) => self.by_kind(
                &missing,
                |_, node| symbols.grid.inward(node, axis),
                |scheme, inward, nodes| scheme.gradient(symbols.of(of), axis, inward, nodes),
            )?,
            _ => self.evaluate(expression, &missing)?,
        };
        let known = self.known.entry(expression.id).or_default();
        missing.into_iter().zip(slots).for_each(|(node, slot)| known[node] = Some(slot));
        Ok(nodes.iter().filter_map(|&node| known[node]).collect())
    }

    /// Finds slots for the nodes of each kind on their own.
    fn by_kind<K: Copy + PartialEq>(
        &mut self,
        nodes: &[usize],
        kind: impl Fn(&Self, usize) -> K,
        mut find: impl FnMut(&mut Self, K, &[usize]) -> Result<Vec<usize>>,
    ) -> Result<Vec<usize>> {
        let mut slots = vec![0; nodes.len()];
        let mut waiting: Vec<(usize, K)> = nodes.iter().map(|&node| kind(self, node)).enumerate().collect();
        while let Some(&(_, next)) = waiting.first() {
            let positions: Vec<usize> = waiting.extract_if(.., |entry| entry.1 == next).map(|entry| entry.0).collect();
            let found = find(self, next, &positions.iter().map(|&position| nodes[position]).collect_vec())?;
            positions.into_iter().zip(found).for_each(|(position, slot)| slots[position] = slot);
        }
        Ok(slots)
    }

    fn field(&mut self, field: usize, fixing: Option<usize>, nodes: &[usize]) -> Result<Vec<usize>> {
        let (grid, fields) = (&self.symbols.grid, self.symbols.fields);
        let Some(index) = fixing else { return Ok(nodes.iter().map(|node| node * fields + field).collect()) };
        let since = self.underway.iter().position(|&line| line == Some(index));
        if since.is_some_and(|since| self.underway[since..].contains(&None)) {
            // A value that is an integral of the field itself, as births are, takes its own half cell from next door.
            let next_door = |&node: &usize| grid.shifted(node, [0, 1].map(|axis| grid.inward(node, axis)));
            return Ok(nodes.iter().map(|node| next_door(node) * fields + field).collect());
        }
        self.boundary_value(index, nodes)
    }

    fn boundary_value(&mut self, index: usize, nodes: &[usize]) -> Result<Vec<usize>> {
        let line = &self.boundaries[index];
        if self.underway.contains(&Some(index)) {
            let name = &self.model.states[line.state].name;
            let fault = self.model.fault(format!("this boundary value of `{name}` depends on itself"), &line.span);
            return Err(fault
                .hint(format!("to relate the field to its gradient, solve for that: `left dx({name}) = …`"))
                .into());
        }
        self.underway.push(Some(index));
        let slots = self.at(self.symbols.of(line.value), nodes);
        self.underway.pop();
        slots
    }

    /// At nodes that are all inside, or all on the wall with this way `inward`.
    fn gradient(&mut self, of: Expr<'s>, axis: usize, inward: isize, nodes: &[usize]) -> Result<Vec<usize>> {
        let (value, spacing) = (|steps| of.at(along(axis, steps)), self.symbols.grid.spacing[axis]);
        if inward == 0 {
            return self.evaluate((value(1) - value(-1)) * (0.5 / spacing), nodes);
        }
        let given = |field| self.boundary(field, axis, inward < 0).filter(|&line| self.boundaries[line].gradient);
        if let Some(line) = of.as_field().and_then(given) {
            return self.boundary_value(line, nodes);
        }
        if !of.has_gradient() && of.fields().into_iter().any(|field| given(field).is_some()) {
            return self.evaluate(of.slope(axis), nodes);
        }
        let rise = (value(inward) - value(0)) * 4.0 - (value(2 * inward) - value(0));
        self.evaluate(rise * (0.5 * inward as f64 / spacing), nodes)
    }

    fn integral(&mut self, of: Expr<'s>, region: Expr<'s>) -> Result<usize> {
        let (symbols, nodes, slot) = (self.symbols, self.all_nodes(), self.fresh(1)[0]);
        let mut integrand = blended(of, &Cell::of_node(symbols));
        if !region.is(1.0) {
            let share = symbols.geometry(Geometry::Share(symbols.regions.borrow_mut().insert_full(region.id).0));
            integrand = share.choose(share * integrand, symbols.number(0.0));
        }
        let targets = nodes.iter().map(|&node| Some((slot, symbols.grid.volume(node)))).collect();
        self.underway.push(None);
        self.draft(nodes, &[integrand], vec![Destination { output: 0, slots: targets }])?;
        self.underway.pop();
        self.integrals.push(slot);
        Ok(slot)
    }
}

/// Whether the gradient of this along an axis is a second derivative.
fn is_flux(of: Expr, axis: usize) -> bool {
    of.parts().iter().any(|part| part.as_gradient().is_some_and(|inner| inner.0 == axis))
}
