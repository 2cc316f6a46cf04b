//! A model whose names are resolved and whose statements fit together.

use std::sync::Arc;

use indexmap::IndexSet;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::check::scope::Scope;
use super::syntax::Span;
use super::{Correlation, Dosing, Effect, Family, Form, Graph, NodeId, Variable};
use crate::work::{Diagnostic, Place};

#[derive(Debug, Clone, Default)]
pub struct Model {
    pub text: Arc<str>,
    pub graph: Graph,
    pub parameters: Vec<Parameter>,
    /// The ways in which expressions read parameters. The first are the `parameters`, in order.
    pub slots: Vec<Slot>,
    pub effects: Vec<Effect>,
    pub correlations: Vec<Correlation>,
    /// What the effects' names stand for.
    pub form: Form,
    pub states: Vec<State>,
    /// With a `moving_start`, only a guess from the parameters' start values.
    pub start_time: f64,
    /// The start time, if it reads parameters or columns.
    pub moving_start: Option<NodeId>,
    /// Every row is measured at steady state.
    pub steady: bool,
    pub settling: Option<Settling>,
    pub events: Vec<Event>,
    pub dosing: Option<Dosing>,
    pub inputs: Vec<Input>,
    pub observations: Vec<Observation>,
    pub definitions: Vec<Definition>,
    /// The names that the text does not declare.
    pub columns: Vec<Column>,
    pub event_columns: Vec<EventColumn>,
    pub space: Option<Space>,
    pub(super) scope: Scope,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Parameter {
    pub name: String,
    /// Outside the bounds only if it is `nominal`.
    pub start: Option<f64>,
    /// At least 0 if `log`.
    pub lower: f64,
    pub upper: f64,
    pub log: bool,
    /// The columns whose levels each have their own value.
    pub per: Vec<String>,
    pub prior: Option<Prior>,
    /// Of the whole statement.
    pub span: Span,
}

impl Parameter {
    /// Makes room for a nominal value, where the model is to be evaluated there and not searched.
    pub fn admit_start(&mut self) {
        if let Some(start) = self.start {
            (self.lower, self.upper, self.log) =
                (self.lower.min(start), self.upper.max(start), self.log && start > 0.0);
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Prior {
    pub family: Family,
    pub arguments: Vec<f64>,
    /// If given, the density is that of the parameter's logarithm to this base, with no Jacobian.
    pub log_base: Option<f64>,
    /// The range of the parameter over which the density is rescaled to integrate to 1.
    pub truncated: Option<[f64; 2]>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Slot {
    /// A parameter by its index; with `per`, the row's own level.
    Declared(usize),
    /// One level, by its full name: `Vm[treated]`.
    Level(String, Place),
    /// The number or parameter that this column's cell names.
    Chosen(String, Place),
}

#[derive(Debug, Clone)]
pub struct State {
    pub name: String,
    pub node: NodeId,
    pub rate: NodeId,
    /// Reads neither states nor time.
    pub initial: NodeId,
    pub span: Span,
}

/// New values of states, by index. All read the values from before.
pub type Assignments = Vec<(usize, NodeId)>;

/// Pre-equilibration. What `with` overrides is in the rates, behind [`Variable::Settling`].
#[derive(Debug, Clone)]
pub struct Settling {
    /// Whether a solve has this phase.
    pub test: NodeId,
    /// The time from which the clock runs meanwhile. Without one it stands just before the start.
    pub from: Option<f64>,
    pub resets: Assignments,
}

#[derive(Debug, Clone)]
pub struct Event {
    pub trigger: Trigger,
    /// For an infusion, the amounts to add rather than the new values.
    pub assignments: Assignments,
    pub span: Span,
}

#[derive(Debug, Clone)]
pub enum Trigger {
    When(When),
    Every {
        period: NodeId,
        from: NodeId,
        to: NodeId,
    },
    /// Once for each row of the table, or just once without one.
    At {
        time: NodeId,
        over: Option<NodeId>,
        table: Option<String>,
        per: Vec<String>,
    },
}

#[derive(Debug, Clone)]
pub struct When {
    pub test: NodeId,
    /// Evaluated when the test turns true.
    pub delay: Option<NodeId>,
    /// Evaluated when the event is due along with others.
    pub priority: Option<NodeId>,
    /// Whether the test must hold until the event acts.
    pub sustained: bool,
    /// Whether a test that holds from the start counts as turning true there.
    pub initially: bool,
    /// What the assignments read as it was when the test turned true.
    pub triggered: Vec<NodeId>,
}

impl Trigger {
    /// Every expression in it.
    pub fn nodes(&self) -> Vec<NodeId> {
        match self {
            Trigger::When(When { test, delay, priority, triggered, .. }) => {
                [test].into_iter().chain(delay).chain(priority).chain(triggered).copied().collect()
            }
            &Trigger::Every { period, from, to } => vec![period, from, to],
            &Trigger::At { time, over, .. } => over.into_iter().chain([time]).collect(),
        }
    }
}

#[derive(Debug, Clone)]
pub struct Input {
    pub name: String,
    pub table: String,
    /// The table's column that the input is a function of.
    pub argument: String,
    pub column: String,
    pub per: Vec<String>,
    pub step: bool,
    pub span: Span,
}

#[derive(Debug, Clone)]
pub struct Observation {
    /// Several only for the multinomial.
    pub columns: Vec<String>,
    pub family: Family,
    /// The family's, and then the memory of serial noise, or a binomial's `1 - p` if a form of it keeps its digits.
    pub arguments: Vec<NodeId>,
    /// For serial noise, the columns whose levels are separate series.
    pub serial: Option<Vec<String>>,
    pub span: Span,
}

#[derive(Debug, Clone)]
pub struct Definition {
    pub name: String,
    pub node: NodeId,
    pub span: Span,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Column {
    pub name: String,
    /// For `name == "text"`: the column then reads as 1 where it holds this text, else as 0.
    pub equals: Option<String>,
    /// The first mention.
    pub place: Place,
}

#[derive(Debug, Clone, PartialEq)]
pub struct EventColumn {
    pub table: String,
    pub column: Column,
}

#[derive(Debug, Clone, Default)]
pub struct Space {
    pub axes: Vec<Axis>,
    pub periodic: bool,
    pub boundaries: Vec<Boundary>,
    /// The ends that the text says are closed: the state, the axis and whether it is the upper end.
    pub closed: Vec<(usize, usize, bool)>,
    pub span: Span,
}

#[derive(Debug, Clone)]
pub struct Axis {
    pub name: String,
    pub from: f64,
    pub to: f64,
    pub nodes: Option<usize>,
}

/// The lower and the upper end of each axis.
pub const SIDES: [&str; 4] = ["left", "right", "bottom", "top"];

#[derive(Debug, Clone)]
pub struct Boundary {
    pub state: usize,
    pub axis: usize,
    /// The right or the top end.
    pub upper: bool,
    /// Fixes the gradient along the axis rather than the value.
    pub gradient: bool,
    pub value: NodeId,
    pub span: Span,
}

impl Model {
    pub fn place(&self, span: &Span) -> Place {
        Place { origin: "model".to_owned(), text: self.text.clone(), span: span.clone() }
    }

    /// Something wrong at a place in the model's text.
    pub fn fault(&self, message: impl Into<String>, span: &Span) -> Diagnostic {
        Diagnostic { place: Some(self.place(span)), ..Diagnostic::new(message) }
    }

    /// The column from which a row gives a variable its value.
    pub fn column_name(&self, variable: Variable) -> &str {
        match (variable, &self.space) {
            (Variable::Column(index), _) => &self.columns[index].name,
            (Variable::Coordinate(axis), Some(space)) => &space.axes[axis].name,
            _ => "t",
        }
    }

    /// The columns that an effect's distribution reads.
    pub fn covariates(&self, effect: &Effect) -> IndexSet<&str> {
        let names = |variable| match variable {
            Variable::Column(index) => std::slice::from_ref(&self.columns[index].name),
            Variable::Parameter(slot) => self.slot_keys(slot),
            _ => &[],
        };
        let read = self.graph.variables(&[&effect.loadings[..], &[effect.location]].concat());
        read.into_iter().flat_map(names).map(String::as_str).collect()
    }

    /// The columns by which a slot differs between rows.
    pub fn slot_keys(&self, slot: usize) -> &[String] {
        match &self.slots[slot] {
            Slot::Declared(index) => &self.parameters[*index].per,
            Slot::Chosen(column, _) => std::slice::from_ref(column),
            Slot::Level(..) => &[],
        }
    }

    /// Every expression that shapes the solution: rates, initial values, boundaries and events.
    pub fn dynamics(&self) -> Vec<NodeId> {
        let mut roots: Vec<NodeId> = self.states.iter().flat_map(|state| [state.rate, state.initial]).collect();
        roots.extend(self.moving_start);
        if let Some(settling) = &self.settling {
            roots.extend(settling.resets.iter().map(|reset| reset.1).chain([settling.test]));
        }
        for event in &self.events {
            roots.extend(event.assignments.iter().map(|assignment| assignment.1));
            roots.extend(event.trigger.nodes());
        }
        roots.extend(self.space.iter().flat_map(|space| &space.boundaries).map(|boundary| boundary.value));
        roots
    }

    /// The columns by which rows see different parts of other tables.
    pub fn side_keys(&self) -> Vec<String> {
        let of_events = self.events.iter().flat_map(|event| match &event.trigger {
            Trigger::At { per, .. } => &per[..],
            _ => &[],
        });
        self.inputs.iter().flat_map(|input| &input.per).chain(of_events).unique().cloned().collect()
    }
}
