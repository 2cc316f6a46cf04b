//! From statements to a [`Model`], finding every fault in one pass.

mod calls;
mod declarations;
mod delays;
mod doses;
mod dynamics;
mod effects;
mod instants;
mod lower;
mod reactions;
mod readings;
pub(super) mod scope;
mod space;
mod spline;
mod start;

use std::sync::Arc;

use super::syntax::{Expr, Name, Span, Statement, StatementKind, fault, located, parse_expression, parse_statements};
use super::{Form, Model, NodeId, Reads};
use crate::work::{Diagnostic, Error, Result};
use itertools::Itertools;
use scope::{Meaning, Scope};

/// The built-in functions besides [`Unary::FUNCTIONS`](super::Unary::FUNCTIONS) and the derivatives `dx` and `dy`.
/// A model's own function takes the place of a built-in one of the same name.
pub const FUNCTIONS: [&str; 13] = [
    "if",
    "min",
    "max",
    "ceil",
    "spline",
    "chosen",
    "triggered",
    "value",
    "peak",
    "peak_time",
    "lap",
    "mean",
    "integral",
];

const LONGEST_TEXT: usize = 16 << 20;
const MOST_FAULTS: usize = 50;

struct Checker<'a> {
    model: &'a mut Model,
    statements: &'a [Statement],
    faults: Vec<Diagnostic>,
    /// The text in which the expression at hand stands, and its name.
    source: (&'a str, Arc<str>),
    /// The arguments of the function at hand.
    locals: Vec<Local>,
    /// The definitions and functions being expanded, outermost first.
    expanding: Vec<usize>,
    /// Whether a long chain of definitions is being lowered from its far end.
    is_bottom_up: bool,
    /// What follows `start steady with`.
    overrides: &'a [(Name, Expr)],
    /// Whether the overrides apply, as they do in the dynamics.
    overriding: bool,
    /// The arguments of `triggered` so far, within the assignments of a `when`.
    triggered: Option<Vec<NodeId>>,
    depth: usize,
    steps: usize,
}

impl Model {
    /// Random effects stand at their medians: see [`Model::in_form`].
    pub fn parse(text: &str) -> Result<Model> {
        if text.len() > LONGEST_TEXT {
            return Err(Error::new(format!("a model's text may be at most {} MB long", LONGEST_TEXT >> 20)));
        }
        let (statements, faults) = parse_statements(text);
        let (text, statements) = (Arc::from(text), Arc::new(statements));
        // A median may be a plain number, and hide a fault of the effect that it stands for.
        let model = Model::checked(&text, &statements, faults, Form::Conditional)?;
        if model.effects.is_empty() {
            return Ok(Model { form: Form::Typical, ..model });
        }
        Model::checked(&text, &statements, Vec::new(), Form::Typical)
    }

    /// The same model with another meaning for its random effects. Changes to its parameters and grid carry over, and
    /// further [expressions](Model::expression) do not.
    pub fn in_form(&self, form: Form) -> Result<Model> {
        let mut model = Model::checked(&self.text, &self.scope.statements, Vec::new(), form)?;
        let declared = self.first_effect();
        model.parameters[..declared].clone_from_slice(&self.parameters[..declared]);
        if let (Some(new), Some(old)) = (&mut model.space, &self.space) {
            new.axes.clone_from(&old.axes);
        }
        Ok(model)
    }

    /// The index of the first random effect among the parameters, or where it would be if the form were not typical.
    pub fn first_effect(&self) -> usize {
        self.parameters.len() - if self.form == Form::Typical { 0 } else { self.effects.len() }
    }

    fn checked(
        text: &Arc<str>,
        statements: &Arc<Vec<Statement>>,
        faults: Vec<Diagnostic>,
        form: Form,
    ) -> Result<Model> {
        let scope = Scope { statements: statements.clone(), ..Scope::default() };
        let mut model = Model { text: text.clone(), scope, form, ..Model::default() };
        let mut checker = Checker::new(&mut model, statements, ("model", text.clone()));
        faults.into_iter().for_each(|fault| checker.report(fault));
        checker.declare_names();
        checker.lower_effects();
        statements.iter().for_each(|statement| checker.statement(statement));
        checker.complete_initial_values();
        checker.refuse_absent_catalysts();
        checker.finish()?;
        Ok(model)
    }

    /// Reads one more expression in the model's own names, such as a quantity to profile or predict.
    pub fn expression(&mut self, text: &str) -> Result<NodeId> {
        let expression = parse_expression(text, "expression")?;
        let statements = self.scope.statements.clone();
        let mut checker = Checker::new(self, &statements, ("expression", text.into()));
        let node = checker.reading(&expression);
        checker.finish().map(|()| node)
    }

    /// Every name that the text declares, in its order.
    pub fn declared_names(&self) -> impl Iterator<Item = &str> {
        self.scope.statements.iter().flat_map(Statement::declared).map(|name| name.text.as_str()).unique()
    }
}

impl<'a> Checker<'a> {
    fn new(model: &'a mut Model, statements: &'a [Statement], source: (&'a str, Arc<str>)) -> Self {
        let overrides = statements.iter().find_map(|statement| match &statement.kind {
            StatementKind::StartSteady { with, .. } => Some(&with[..]),
            _ => None,
        });
        Checker {
            model,
            statements,
            faults: Vec::new(),
            source,
            locals: Vec::new(),
            expanding: Vec::new(),
            is_bottom_up: false,
            overrides: overrides.unwrap_or_default(),
            overriding: false,
            triggered: None,
            depth: 0,
            steps: 0,
        }
    }

    fn statement(&mut self, statement: &Statement) {
        use StatementKind::*;
        match &statement.kind {
            Param { .. } => self.parameter(statement),
            Const { .. } | Definition { .. } => self.definition(statement),
            Observation { .. } => self.observation(statement),
            Rate { state, value } => self.rate(state, value),
            Reaction { reactants, products, rate } => self.reaction(reactants, products, rate),
            Applied { name, arguments, value } => self.initial_value(name, arguments, value),
            When { .. } | Every { .. } | At { .. } => self.event(statement),
            Doses { .. } => self.doses(statement),
            DoseProperty { property, state, .. } => self.check_dosed(property, state),
            Steady | StartSteady { .. } => self.steady_state(statement),
            Space { .. } => self.space(statement),
            Boundary { .. } => self.boundary(statement),
            Input { .. } | Random { .. } | Correlate { .. } | Broken { .. } => {}
        }
    }

    fn finish(mut self) -> Result<()> {
        self.faults.sort_by_cached_key(|fault| fault.place.as_ref().map(|place| place.span.start));
        if self.faults.is_empty() { Ok(()) } else { Err(Error::Failed(self.faults)) }
    }

    fn report(&mut self, diagnostic: Diagnostic) {
        if self.faults.len() < MOST_FAULTS {
            let diagnostic = located(diagnostic, self.source.0, &self.source.1);
            if !self.faults.contains(&diagnostic) {
                self.faults.push(diagnostic);
            }
        }
    }

    /// Reports a fault, and gives a stand-in so that checking goes on.
    fn refuse(&mut self, diagnostic: Diagnostic) -> NodeId {
        self.report(diagnostic);
        self.model.graph.number(1.0)
    }

    /// Lowers an expression that is read at a row, outside the dynamics.
    fn reading(&mut self, expression: &Expr) -> NodeId {
        let node = self.lower(expression);
        self.forbid(node, Reads::EVENT_COLUMN, "a measurement", &expression.span);
        node
    }

    /// The value of an expression that must be a plain number.
    fn constant(&mut self, expression: &Expr, what: &str) -> Option<f64> {
        let faults = self.faults.len();
        let node = self.lower(expression);
        let value = self.model.graph.as_number(node).filter(|value| !value.is_nan());
        if value.is_none() {
            self.report(fault(format!("{what} must be a number, or arithmetic on constants"), &expression.span));
        }
        value.filter(|_| self.faults.len() == faults)
    }

    /// Reports the first of the `forbidden` things that a node reads.
    fn forbid(&mut self, node: NodeId, forbidden: Reads, what: &str, span: &Span) {
        let for_history = "a delay belongs in a rate, or in an event's condition or assignment";
        let for_column = "such a column belongs in an `at` event or an `input` line";
        let kinds = [
            (Reads::HISTORY, "`value` or `peak`", for_history),
            (Reads::EVENT_COLUMN, "another table's column", for_column),
            (Reads::STATE, "a state", ""),
            (Reads::TIME, "the time", ""),
            (Reads::COORDINATE, "a coordinate", ""),
            (Reads::PARAMETER, "a parameter", ""),
        ];
        let reads = self.model.graph.reads(node);
        if let Some((_, thing, hint)) = kinds.into_iter().find(|kind| forbidden.any(kind.0) && reads.any(kind.0)) {
            let diagnostic = fault(format!("{what} cannot depend on {thing}"), span);
            self.report(if hint.is_empty() { diagnostic } else { diagnostic.hint(hint) });
        }
    }

    fn refuse_repeats<'n>(&mut self, names: impl Iterator<Item = (&'n str, &'n Span)>) {
        let mut seen = rustc_hash::FxHashSet::default();
        for (name, span) in names.filter(|(name, _)| !seen.insert(*name)) {
            self.report(fault(format!("`{name}` is listed twice"), span));
        }
    }

    fn meaning(&self, name: &str) -> Option<Meaning> {
        self.model.scope.meanings.get(name).copied()
    }

    /// Whether no earlier statement is of the same sort.
    fn is_first(&self, statement: &Statement, same: impl Fn(&StatementKind) -> bool) -> bool {
        self.statements.iter().find(|other| same(&other.kind)).is_some_and(|first| first.span == statement.span)
    }
}

/// A function's argument: its name, and its value without and with the overrides of `start steady`.
type Local = (String, [NodeId; 2]);
