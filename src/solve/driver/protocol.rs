//! What happens to a system and when, compiled.

use std::ops::Range;

use itertools::Itertools;

use super::delays::Delays;
use super::dependence::is_polynomial;
use super::events::CompiledWhen;
use super::peaks::PeakFormula;
use super::pulses::Signals;
use super::spike_signals::SpikeSignals;
use super::switches::{Switch, find_switches, with_time_kinks};
use super::{By, Formula, Frame};
use crate::model::compile::{Layout, Tape};
use crate::model::{Binary, Event, Graph, Model, NodeId, Reads, Trigger, Variable, When};
use crate::solve::engine::{Job, Quantity};
use crate::solve::ingredients::Ingredients;

pub struct Protocol {
    /// The time, the states, the slots, the columns, the settling flag, the inflows, the event
    /// columns, the triggered values, the delayed states with their rates, the switches, and last what
    /// [`Protocol::hoist`] has added.
    pub layout: Layout,
    /// The model's rates, with their inputs in pieces and with any infusions; then its boundary values.
    pub rates: Vec<NodeId>,
    pub(super) switches: Vec<Switch>,
    /// For each switch.
    pub(super) instants: Vec<Instants>,
    pub(super) events: Vec<Timing>,
    pub(super) whens: Vec<CompiledWhen>,
    pub(super) peaks: Vec<PeakFormula>,
    pub(super) settles: Tape,
    pub delays: Delays,
    /// For a model with `doses`, the states that some rate reads.
    pub(super) fed_back: Vec<usize>,
    /// Of the start time, if that moves.
    start: Option<Formula>,
    pub(super) signals: Signals,
    pub spike_signals: SpikeSignals,
    /// Whether a rate of an ODE can change abruptly next to zero, as no polynomial does.
    pub(super) may_leap: bool,
    pub(super) settling_at: usize,
    /// Where in the layout the slots and columns are that pre-equilibration depends on.
    pub(super) read_while_settling: Vec<usize>,
    pub(super) event_columns_at: usize,
    pub(super) triggered_at: usize,
    hoisted: Tape,
}

/// Whether a switch has a value of its own at the instant of its crossing, as `t == 1` has.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Instants {
    /// No event's test reads it, and an instant is nothing to a rate.
    Never,
    Always,
    /// It comes to the start from before, so that `when t >= lag` has a derivative at a lag of 0.
    OnceUnderWay,
}

pub(super) enum Timing {
    /// See the protocol's `whens`.
    When,
    /// Of the period, the first time and the last.
    Every(Formula),
    /// Of the time, and for an infusion the duration and the amounts.
    At(Formula),
}

impl Timing {
    fn new(graph: &mut Graph, layout: &Layout, event: &Event) -> Timing {
        match event.trigger {
            Trigger::When(_) => Timing::When,
            Trigger::Every { period, from, to } => Timing::Every(Formula::new(graph, layout, &[period, from, to])),
            Trigger::At { time, over: None, .. } => Timing::At(Formula::new(graph, layout, &[time])),
            Trigger::At { time, over: Some(over), .. } => {
                let amounts = event.assignments.iter().map(|entry| entry.1);
                Timing::At(Formula::new(graph, layout, &Vec::from_iter([time, over].into_iter().chain(amounts))))
            }
        }
    }
}

impl Protocol {
    /// The frame holds the states unless they lie on a grid; only then can they throw a switch.
    pub fn new(model: &mut Model, conditions: &Ingredients, quantities: &[Quantity]) -> Protocol {
        let dynamics = model.dynamics();
        let graph = &mut model.graph;
        let states = if model.space.is_some() { 0 } else { model.states.len() };
        let leading = Vec::from_iter([Variable::Time].into_iter().chain((0..states).map(Variable::State)));
        let mut layout = conditions.layout(graph, &leading);
        // Adds so many variables of one kind, and returns where they begin.
        let mut append = |count: usize, variable: fn(usize) -> Variable| {
            layout.extend((0..count).map(|index| graph.variable(variable(index))));
            layout.len() - count
        };
        let settling_at = append(1, |_| Variable::Settling);
        append(model.states.len(), Variable::Inflow);
        let event_columns_at = append(model.event_columns.len(), Variable::EventColumn);
        let as_when = |(index, event)| Some((index, when_of(event)?));
        let written: Vec<(usize, &When)> = model.events.iter().enumerate().filter_map(as_when).collect();
        let most_triggered = written.iter().map(|(_, when)| when.triggered.len()).max().unwrap_or(0);
        let triggered_at = append(most_triggered, Variable::Triggered);
        let delays = Delays::find(graph, &dynamics, &mut layout);
        let start = model.moving_start.map(|start| Formula::new(graph, &layout, &[start]));

        let mut rates: Vec<NodeId> = model.states.iter().map(|state| state.rate).collect();
        let infusions = model.events.iter().filter(|event| matches!(event.trigger, Trigger::At { over: Some(_), .. }));
        for state in infusions.flat_map(|event| &event.assignments).map(|entry| entry.0).unique() {
            let inflow = graph.variable(Variable::Inflow(state));
            rates[state] = graph.binary(Binary::Add, rates[state], inflow);
        }
        rates.extend(model.space.iter().flat_map(|space| &space.boundaries).map(|boundary| boundary.value));
        let peaks = quantities.iter().filter(|quantity| matches!(quantity, Quantity::Peak { .. }));
        let peaks = peaks.map(|quantity| quantity.of()).unique().collect_vec();
        let tests = written.iter().map(|(_, when)| when.test);
        let watched: Vec<NodeId> = rates.iter().chain(&peaks).copied().chain(tests).collect();
        let watched = graph.with_pieces(&watched);
        let watched = with_time_kinks(graph, &watched);
        let switches = find_switches(graph, &watched, &mut layout, states > 0);

        let (rates, rest) = watched.split_at(rates.len());
        let (peaked, tests) = rest.split_at(peaks.len());
        let compiled = |(&(event, when), &test)| CompiledWhen::new(graph, &layout, event, when, test);
        let whens = written.iter().zip(tests).map(compiled).collect();
        let guarded = written.iter().zip(tests).filter(|(when, _)| !when.1.initially).map(|(_, &test)| test);
        let instants = find_instants(graph, &layout, &switches, tests, &guarded.collect::<Vec<_>>());
        let events = model.events.iter().map(|event| Timing::new(graph, &layout, event)).collect();
        let motion: Vec<(NodeId, NodeId)> =
            [graph.number(1.0)].iter().chain(rates).zip(&layout).map(|(&rate, &id)| (id, rate)).collect();
        let compiled = |(&of, &node)| PeakFormula::new(graph, &layout, of, node, &motion);
        let peaks = peaks.iter().zip(peaked).map(compiled).collect();
        let test = model.settling.as_ref().map_or_else(|| graph.number(0.0), |settling| settling.test);
        let test = graph.with_pieces(&[test]);
        let read_while_settling = read_while_settling(model, &layout, rates, 1 + states..settling_at);
        let graph = &mut model.graph;
        let fed_back = if model.dosing.is_some() { graph.variables(rates) } else { Vec::new() };
        let state = |variable| if let Variable::State(state) = variable { Some(state) } else { None };
        let switched = switches.iter().flat_map(|switch| graph.node(layout[switch.held_at]).operands());
        let spiking: Vec<NodeId> = rates.iter().chain(tests).copied().chain(switched).collect();
        Protocol {
            spike_signals: SpikeSignals::new(graph, &layout, &spiking, &motion[..=states]),
            fed_back: fed_back.into_iter().filter_map(state).collect(),
            signals: Signals::new(graph, &layout, &watched, &motion[..=states], model.space.as_ref()),
            may_leap: states > 0 && !is_polynomial(graph, &layout, rates),
            settles: Tape::new(graph, &layout, &test),
            rates: rates.to_vec(),
            hoisted: Tape::default(),
            delays,
            start,
            layout,
            switches,
            instants,
            events,
            whens,
            peaks,
            settling_at,
            read_while_settling,
            event_columns_at,
            triggered_at,
        }
    }

    /// Adds to the layout the parts of `roots` that stay the same all through a phase. Call it once.
    pub fn hoist(&mut self, graph: &Graph, roots: &[NodeId]) {
        let changing = Reads::TIME | Reads::STATE | Reads::EVENT_COLUMN | Reads::COORDINATE | Reads::INTEGRAL;
        let mut constant = graph.frontier(roots, &|id| self.layout.contains(&id) || !graph.reads(id).any(changing));
        constant.retain(|id| !self.layout.contains(id));
        self.hoisted = Tape::new(graph, &self.layout, &constant);
        self.layout.extend(constant);
    }

    /// Whether only the clock throws switches, so that they can all be foreseen.
    pub fn is_clockwork(&self) -> bool {
        self.switches.iter().all(Switch::is_clockwork)
    }

    pub(super) fn load(&self, job: &Job, frame: &mut Frame) {
        let model = job.model;
        (frame.width, frame.frozen) = (job.width, None);
        frame.states = if model.space.is_some() { 0 } else { model.states.len() };
        frame.load(job, 1 + frame.states);
        frame.values.resize(self.layout.len(), 0.0);
        frame.inflow.clear();
        frame.inflow.resize(model.states.len() * job.width, 0.0);
        frame.past.clear();
        frame.delayed_states.clone_from(&self.delays.read);
        frame.delayed.resize(self.delays.read.len() * job.width, 0.0);
        let mut start = std::mem::take(&mut frame.start);
        start.clear();
        match &self.start {
            Some(formula) => formula.total(frame, &[], &[], &mut start),
            None => start.push(model.start_time),
        }
        start.resize(job.width, 0.0);
        frame.start = start;
    }

    pub(super) fn begin_phase(&self, frame: &mut Frame, settling: bool) {
        (frame.values[self.settling_at], frame.is_new_phase) = (f64::from(settling), true);
        let hoisted = self.hoisted.run(&frame.values, &frame.curves, &mut frame.scratch);
        frame.values[self.layout.len() - hoisted.len()..].copy_from_slice(hoisted);
    }
}

fn when_of(event: &Event) -> Option<&When> {
    if let Trigger::When(when) = &event.trigger { Some(when) } else { None }
}

/// Those of the `places` in the layout that the rates, the initial values and the `when` events read in a pre-equilibration.
fn read_while_settling(model: &mut Model, layout: &Layout, rates: &[NodeId], places: Range<usize>) -> Vec<usize> {
    if model.settling.is_none() {
        return Vec::new();
    }
    let mut roots = Vec::from_iter(rates.iter().copied().chain(model.states.iter().map(|state| state.initial)));
    for event in model.events.iter().filter(|event| when_of(event).is_some()) {
        roots.extend(event.assignments.iter().map(|entry| entry.1).chain(event.trigger.nodes()));
    }
    let graph = &mut model.graph;
    let (flag, yes) = (graph.variable(Variable::Settling), graph.number(1.0));
    let roots = graph.substitute(&roots, &[(flag, yes)].into_iter().collect());
    let read = graph.reachable(&roots, &|_| false).into_iter().filter_map(|id| layout.get_index_of(&id));
    read.filter(|at| places.contains(at)).collect()
}

/// `guarded` are those of the events' `tests` that must not be taken for turning true at the start.
fn find_instants(
    graph: &Graph,
    layout: &Layout,
    switches: &[Switch],
    tests: &[NodeId],
    guarded: &[NodeId],
) -> Vec<Instants> {
    let [tested, guarded] = [tests, guarded].map(|roots| graph.reachable(roots, &|_| false));
    let instants = |switch: &Switch| {
        let is_in = |nodes: &[NodeId]| nodes.binary_search(&layout[switch.held_at]).is_ok();
        let is_moved = switch.formula.entries.iter().any(|entry| entry.1 != By::Time);
        match is_in(&tested) {
            false => Instants::Never,
            true if is_moved && !is_in(&guarded) => Instants::OnceUnderWay,
            true => Instants::Always,
        }
    };
    switches.iter().map(instants).collect()
}
