use std::sync::Arc;

use super::algebra::GridSolver;
use super::edges::{Cell, blended};
use super::grid::Grid;
use super::network::Network;
use super::nodes::{MOST_UNKNOWNS, Nodes};
use super::outlets::{self, Outlet};
use super::pattern::SparsityPattern;
use super::scheme::Scheme;
use super::soundness::{self, SignConstraint};
use super::symbols::Symbols;
use super::terms::Terms;
use crate::model::compile::Layout;
use crate::model::{Assignments, Boundary, Model, Node, NodeId, Space, Variable};
use crate::solve::driver::Protocol;
use crate::solve::engine::Quantity;
use crate::solve::ingredients::Ingredients;
use crate::solve::shape::Shape;
use crate::work::{Error, Result};

/// A spatial model, discretised: each cell obeys `size * u' = flux in - flux out + size * reaction`.
pub struct FiniteVolumes {
    pub(super) protocol: Arc<Protocol>,
    pub(super) grid: Grid,
    pub(super) fields: usize,
    pub(super) rates: Network,
    pub(super) algebra: GridSolver,
    /// The rest: first [`INSPECTION`], [`READINGS`], [`INITIAL`], [`WALLS`] and [`LOCALS`], then the assignments of each
    /// event, and last the resets after settling.
    pub(super) others: Vec<Layers>,
    /// For each of the spike signals' locals, the field or the coordinate that it is.
    pub(super) locals: Vec<Option<Variable>>,
    pub(super) constraints: Vec<SignConstraint>,
    pub(super) outlets: Vec<Outlet>,
    pub(super) regions: Vec<Shape>,
}

pub const INSPECTION: usize = 0;
pub const READINGS: usize = 1;
pub const INITIAL: usize = 2;
/// Puts the fixed values on the walls into the unknowns there, which tells the solver their size.
pub const WALLS: usize = 3;
/// The gradients and integrals among the spike signals' locals, each by its index among those.
pub const LOCALS: usize = 4;
pub const FIRST_EVENT: usize = 5;

/// A network, with the slot at every node for each of some fields or quantities.
pub struct Layers {
    pub(super) network: Network,
    pub(super) slots: Vec<(usize, Vec<usize>)>,
}

fn too_large(model: &Model, space: &Space, nodes: &Nodes, reason: &str) -> Error {
    let fields = crate::work::count(model.states.len(), "field");
    let fault = model.fault(format!("a grid of {nodes} with {fields} is too large: {reason}"), &space.span);
    fault.hint("give fewer `nodes`, or leave them out to have a grid chosen").into()
}

impl FiniteVolumes {
    pub fn new(
        model: &mut Model,
        space: &Space,
        conditions: &Ingredients,
        quantities: &[Quantity],
    ) -> Result<FiniteVolumes> {
        soundness::refuse_unsupported(model, quantities)?;
        let (nodes, fields) = (Nodes::on(space), model.states.len());
        if nodes.total().saturating_mul(fields) > MOST_UNKNOWNS {
            return Err(too_large(model, space, &nodes, &format!("a solve may have {MOST_UNKNOWNS} unknowns")));
        }
        let protocol = Protocol::new(model, conditions, quantities);
        let (rates, values) = protocol.rates.split_at(fields);
        let boundaries: Vec<Boundary> =
            space.boundaries.iter().zip(values).map(|(line, &value)| Boundary { value, ..line.clone() }).collect();
        let symbols = Symbols::new(model.graph.clone(), Grid::new(space, &nodes), fields);
        let scheme = || Scheme::new(&symbols, model, &boundaries);
        let terms: Vec<Terms> =
            rates.iter().enumerate().map(|(field, &rate)| Terms::of(symbols.of(rate), field)).collect();

        let mut of_rates = scheme();
        of_rates.add_rates(&terms)?;
        let pattern = SparsityPattern::of(&of_rates);
        let algebra = GridSolver::new(&symbols.grid, fields, &pattern.rows()).ok_or_else(|| {
            too_large(model, space, &nodes, "its linear algebra needs more than a gigabyte of memory")
        })?;

        // Switches are held only while the solver steps, so all else evaluates them afresh.
        let is_variable = |id: &NodeId| matches!(model.graph.node(*id), Node::Variable(_));
        let variables: Layout = protocol.layout.iter().copied().take_while(is_variable).collect();
        let layers = |wanted: Assignments| {
            let mut scheme = scheme();
            let slots = |(index, id)| {
                let expression = symbols.of(symbols.graph().with_pieces(&[id])[0]);
                Ok((index, scheme.at(blended(expression, &Cell::of_node(&symbols)), &scheme.all_nodes())?))
            };
            let slots = wanted.into_iter().map(slots).collect::<Result<_>>()?;
            Ok(Layers { network: Network::new(&scheme, &variables, None), slots })
        };
        let mut inspection = scheme();
        let constraints = soundness::constraints(&mut inspection, &terms)?;
        let outlets = outlets::outlets(&mut inspection, &terms)?;
        let inspection = Layers { network: Network::new(&inspection, &protocol.layout, None), slots: Vec::new() };
        let as_variable =
            |&id: &NodeId| if let Node::Variable(variable) = model.graph.node(id) { Some(variable) } else { None };
        let locals = Vec::from_iter(protocol.spike_signals.locals.iter().map(as_variable));
        let fixed = boundaries.iter().filter(|line| !line.gradient);
        let mut wanted: Vec<Assignments> = vec![
            quantities.iter().map(|quantity| quantity.of()).enumerate().collect(),
            model.states.iter().map(|state| state.initial).enumerate().collect(),
            fixed.map(|line| (line.state, model.states[line.state].node)).collect(),
            protocol.spike_signals.locals.iter().copied().enumerate().filter(|pair| locals[pair.0].is_none()).collect(),
        ];
        wanted.extend(model.events.iter().map(|event| event.assignments.clone()));
        wanted.push(model.settling.as_ref().map_or(Assignments::new(), |settling| settling.resets.clone()));
        let others = [Ok(inspection)].into_iter().chain(wanted.into_iter().map(layers)).collect::<Result<_>>()?;
        let rates = Network::new(&of_rates, &protocol.layout, Some((&pattern, &algebra)));
        let shape = |&region: &NodeId| {
            let indicator = symbols.of(region).choose(symbols.number(1.0), symbols.number(0.0));
            Shape::new(&mut symbols.graph(), conditions, indicator.id)
        };
        let regions = symbols.regions.borrow().iter().map(shape).collect();
        Ok(FiniteVolumes {
            protocol: Arc::new(protocol),
            grid: symbols.grid.clone(),
            fields,
            rates,
            algebra,
            others,
            locals,
            constraints,
            outlets,
            regions,
        })
    }
}
