//! Rational systems that stand for others when solutions are counted.
//!
//! A linear system at rest reveals its whole transfer function to any one known signal. So a course of doses tells
//! what a single dose does, and a formula in time what an arbitrary input does.

use indexmap::IndexSet;
use itertools::Itertools;

use super::algebra::{Polynomial, Residue};
use super::cases::Cases;
use super::linear::TransferFunction;
use super::system::{System, is_initial_value_problem};
use crate::infer::groups::key;
use crate::infer::scenario::Scenario;
use crate::model::{Binary, Event, Graph, Model, Node, NodeId, Reads, Trigger, Unary, Variable};

/// What an event adds to each state for each unit of its dose, whatever that unit is, and the columns that give the
/// dose. `None` if it does more than add.
fn route(model: &mut Model, event: &Event) -> Option<(Vec<NodeId>, Vec<NodeId>)> {
    let graph = &mut model.graph;
    let mut added = vec![graph.number(0.0); model.states.len()];
    let (mut doses, mut unit) = (IndexSet::new(), None);
    for &(state, value) in &event.assignments {
        let is_infusion = matches!(event.trigger, Trigger::At { over: Some(_), .. });
        let change = if is_infusion { value } else { graph.binary(Binary::Subtract, value, model.states[state].node) };
        let parts = Polynomial::<f64>::of(graph, change)?.collected(&|id| graph.reads(id).any(Reads::EVENT_COLUMN));
        let (dose, amount) = parts.into_iter().exactly_one().ok()?;
        let is_known = |id: &NodeId| matches!(graph.node(*id), Node::Variable(Variable::EventColumn(_)));
        doses.insert(Some(dose).filter(|dose| dose.keys().all(is_known))?);
        let unit = *unit.get_or_insert(*amount.0.values().next()?);
        added[state] = Polynomial::zero().plus(&amount, f64::recip(unit)).node(graph);
    }
    let is_constant = added.iter().all(|&id| !graph.reads(id).any(Reads::STATE | Reads::TIME));
    let dose = doses.into_iter().exactly_one().ok()?;
    is_constant.then(|| (added, dose.into_keys().collect()))
}

/// Whether an event gives a row's subject more than a placebo.
fn reaches(scenario: &Scenario, event: &Event, (model, dose): (&Model, &[NodeId]), row: usize) -> bool {
    let Trigger::At { table: Some(name), per, .. } = &event.trigger else { return true };
    let Some(table) = scenario.tables.get(name) else { return true };
    let column = |variable| match variable {
        Variable::EventColumn(index) => table.find(&model.event_columns[index].column.name)?.numbers().ok(),
        _ => None,
    };
    let amounts = model.graph.variables(dose).into_iter().filter_map(column).collect_vec();
    let (subject, is_split) = (key(scenario.table, per, row), per.iter().all(|name| table.find(name).is_some()));
    (0..table.rows())
        .any(|own| amounts.iter().all(|all| all[own].abs() > 0.0) && (!is_split || key(table, per, own) == subject))
}

/// `None` if the model has doses and there are no such systems. They may still turn out not to be rational.
pub fn systems(scenario: &Scenario, cases: &mut Cases) -> Option<Vec<System>> {
    if !is_initial_value_problem(scenario) {
        return None;
    }
    let route = if cases.model.events.is_empty() { None } else { Some(only_route(cases)?) };
    let mut systems = IndexSet::new();
    for case in 0..cases.all.len() {
        let system = cases.system(case);
        systems.insert(match &route {
            Some((route, doses)) => {
                let (model, row) = (&cases.model, cases.all[case].row);
                let is_dosed =
                    model.events.iter().zip(doses).any(|(event, dose)| reaches(scenario, event, (model, dose), row));
                let dose =
                    if is_dosed { cases.seen(case, route) } else { vec![cases.model.graph.number(0.0); route.len()] };
                dosed(&mut cases.model, system, dose)?
            }
            None => forced(&mut cases.model, &system).unwrap_or(system),
        });
    }
    Some(without_exponentials(&mut cases.model.graph, systems.into_iter().collect()))
}

/// The route that all events share, and the columns of each one's dose.
fn only_route(cases: &mut Cases) -> Option<(Vec<NodeId>, Vec<Vec<NodeId>>)> {
    let model = &mut cases.model;
    let events = model.events.clone();
    let (routes, doses): (IndexSet<_>, Vec<_>) =
        events.iter().map(|event| route(model, event)).collect::<Option<_>>()?;
    let route = routes.into_iter().exactly_one().ok()?;
    // A lag shows in when the output first moves, and so apart from the rest, unless they share parameters.
    let times: Vec<NodeId> = events.iter().flat_map(|event| event.trigger.nodes()).collect();
    let rest: Vec<NodeId> = model.states.iter().map(|state| state.rate).chain(cases.outputs.concat()).collect();
    let rest = model.graph.variables(&[rest, route.clone()].concat());
    let is_apart = |variable: &Variable| match variable {
        Variable::Parameter(_) => !rest.contains(variable),
        other => !matches!(other, Variable::State(_)),
    };
    model.graph.variables(&times).iter().all(is_apart).then_some((route, doses))
}

/// For each output, whether the start moves it and whether a signal does; `None` unless the system is linear.
fn movers(model: &Model, system: &System) -> Option<Vec<[bool; 2]>> {
    let of = |&output: &NodeId| {
        let responses = TransferFunction::<Residue>::of(model, system, output)?.responses();
        let (unforced, forced) = responses.split_last()?;
        Some([!unforced.iter().all(Polynomial::is_zero), !forced.is_empty()])
    };
    system.outputs.iter().map(of).collect()
}

/// With one dose in place of the initial values, if nothing else moves the outputs.
fn dosed(model: &mut Model, system: System, dose: Vec<NodeId>) -> Option<System> {
    let zero = model.graph.number(0.0);
    let inflows = (0..dose.len()).map(|state| (model.graph.variable(Variable::Inflow(state)), zero)).collect();
    let system = system.substituted(&mut model.graph, &inflows);
    movers(model, &system)?.iter().all(|moved| *moved == [false; 2]).then_some(System { initials: dose, ..system })
}

/// With an arbitrary input in place of the only formula in time, if nothing else moves the outputs.
fn forced(model: &mut Model, system: &System) -> Option<System> {
    let graph = &mut model.graph;
    let is_known = |id| !graph.reads(id).any(Reads::STATE | Reads::PARAMETER | Reads::HISTORY);
    let [formula] = graph.frontier(&[&system.rates[..], &system.outputs].concat(), &is_known)[..] else { return None };
    let time = graph.variable(Variable::Time);
    let input = [(formula, graph.add(Node::Input(0, time)))].into_iter().collect();
    let system = system.substituted(graph, &input);
    movers(model, &system)?.iter().all(|[by_start, _]| !by_start).then_some(system)
}

/// A parameter that occurs only as `exp(p)` has as many values as that has.
fn without_exponentials(graph: &mut Graph, systems: Vec<System>) -> Vec<System> {
    let roots: Vec<NodeId> = systems.iter().flat_map(System::roots).collect();
    let is_parameter = |id: NodeId| matches!(graph.node(id), Node::Variable(Variable::Parameter(_)));
    let exponent = |id: NodeId| match graph.node(id) {
        Node::Unary(Unary::Exp, exponent) => Some(exponent).filter(|&own| is_parameter(own)),
        Node::Binary(Binary::Power, base, exponent) => {
            graph.as_number(base).and(Some(exponent)).filter(|&own| is_parameter(own))
        }
        _ => None,
    };
    let outer = graph.reachable(&roots, &|id| exponent(id).is_some());
    let pairs: Vec<(NodeId, NodeId)> = outer.iter().filter_map(|&id| Some((id, exponent(id)?))).collect();
    let is_only_use = |pair: &(NodeId, NodeId)| {
        !outer.contains(&pair.1) && pairs.iter().filter(|other| other.1 == pair.1).count() == 1
    };
    let replacements = pairs.iter().copied().filter(is_only_use).collect();
    systems.iter().map(|system| system.substituted(graph, &replacements)).collect()
}
