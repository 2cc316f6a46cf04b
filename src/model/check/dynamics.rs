//! Rates, events and steady states.

use super::{Checker, Meaning};
use crate::model::syntax::{self, Expr, Name, Span, Statement, StatementKind, fault};
use crate::model::{Assignments, Binary, Event, NodeId, Reads, Settling, Trigger, Variable, When};

impl Checker<'_> {
    /// Lowers an expression that shapes the solution. It may read an event's table only if `in_event`.
    pub(super) fn dynamic(&mut self, expression: &Expr, what: &str, in_event: bool) -> NodeId {
        let node = self.overridden(expression, what, in_event);
        self.forbid(node, Reads::HISTORY, what, &expression.span);
        node
    }

    /// The same for one that must be known before the solve.
    pub(super) fn scheduled(&mut self, expression: &Expr, what: &str, in_event: bool) -> NodeId {
        let node = self.dynamic(expression, what, in_event);
        self.forbid(node, Reads::STATE | Reads::TIME | Reads::COORDINATE, what, &expression.span);
        node
    }

    /// As `dynamic`, where delays are allowed.
    pub(super) fn delayed(&mut self, expression: &Expr, what: &str, in_event: bool) -> NodeId {
        let node = self.overridden(expression, what, in_event);
        self.with_delays(node, &expression.span)
    }

    fn overridden(&mut self, expression: &Expr, what: &str, in_event: bool) -> NodeId {
        let node = self.with_overrides(expression);
        if !in_event {
            self.forbid(node, Reads::EVENT_COLUMN, what, &expression.span);
        }
        node
    }

    pub(super) fn state(&mut self, name: &Name) -> Option<usize> {
        match self.meaning(&name.text) {
            Some(Meaning::State(index)) => return Some(index),
            Some(Meaning::Broken) => {}
            _ => {
                let states = self.model.states.iter().map(|state| state.name.as_str());
                let unknown = fault(format!("`{}` is not a state", name.text), &name.span).suggest(&name.text, states);
                self.report(unknown.hint(format!("a state has a rate, if only `{}' = 0`", name.text)));
            }
        }
        None
    }

    pub(super) fn rate(&mut self, state: &Name, value: &Expr) {
        let rate = self.delayed(value, "a rate", false);
        if let Some(test) = super::instants::instant_in(&mut self.model.graph, rate) {
            let message = format!("`{}` tests for an instant, which adds nothing to a rate", self.model.show(test));
            let hint =
                format!("to add an amount at one time, write an event: `at TIME: {0} = {0} + AMOUNT`", state.text);
            self.report(fault(message, &value.span).hint(hint));
        }
        if let Some(Meaning::State(index)) = self.meaning(&state.text) {
            let state = &mut self.model.states[index];
            state.rate = self.model.graph.binary(Binary::Add, state.rate, rate);
        }
    }

    fn assignments(&mut self, assignments: &syntax::Assignments, in_event: bool) -> Assignments {
        let mut checked = Assignments::new();
        for (name, value) in assignments {
            let value = self.delayed(value, "this assignment", in_event);
            let Some(state) = self.state(name) else { continue };
            if checked.iter().any(|earlier| earlier.0 == state) {
                self.report(fault(format!("`{}` is assigned twice at once", name.text), &name.span));
            }
            checked.push((state, value));
        }
        checked
    }

    pub(super) fn event(&mut self, statement: &Statement) {
        let span = statement.span.clone();
        let (trigger, assignments) = match &statement.kind {
            StatementKind::When { test, delay, priority, sustained, initially, assignments } => {
                let test = self.delayed(test, "an event's condition", false);
                let delay = delay.as_ref().map(|delay| self.delayed(delay, "an event's delay", false));
                let priority = priority.as_ref().map(|priority| self.delayed(priority, "an event's priority", false));
                self.triggered = Some(Vec::new());
                let assignments = self.assignments(assignments, false);
                let (sustained, initially, triggered) =
                    (*sustained, *initially, self.triggered.take().unwrap_or_default());
                (Trigger::When(When { test, delay, priority, sustained, initially, triggered }), assignments)
            }
            StatementKind::Every { period, from, to, assignments } => {
                let [period, from, to] = [period, from, to].map(|time| self.scheduled(time, "an event's time", false));
                (Trigger::Every { period, from, to }, self.assignments(assignments, false))
            }
            StatementKind::At { time, over, per, assignments } => {
                let time = self.scheduled(time, "an event's time", true);
                let over = over.as_ref().map(|over| self.scheduled(over, "an event's time", true));
                let assignments =
                    if over.is_some() { self.amounts(assignments) } else { self.assignments(assignments, true) };
                let roots: Vec<NodeId> = assignments.iter().map(|entry| entry.1).chain(over).chain([time]).collect();
                let table = self.event_table(&roots, &span);
                if let (None, Some(column)) = (&table, per.first()) {
                    self.report(fault("`per` needs an event that reads a table", &column.span));
                }
                (Trigger::At { time, over, table, per: Name::texts(per) }, assignments)
            }
            _ => return,
        };
        self.model.events.push(Event { trigger, assignments, span });
    }

    /// `triggered(x)`: a value that the event keeps from when its test turned true.
    pub(super) fn triggered_value(&mut self, name: &Name, arguments: &[Expr]) -> NodeId {
        let [argument] = arguments else { return self.misuse(name, "expression") };
        let Some(mut kept) = self.triggered.take_if(|_| self.expanding.is_empty()) else {
            let message = "`triggered` stands only in the assignments of a `when`, and not inside another";
            return self.refuse(fault(message, &name.span));
        };
        let value = self.lower(argument);
        kept.push(self.with_delays(value, &argument.span));
        let variable = Variable::Triggered(kept.len() - 1);
        self.triggered = Some(kept);
        self.model.graph.variable(variable)
    }

    /// What each `A = A + amount` of an infusion adds.
    fn amounts(&mut self, assignments: &syntax::Assignments) -> Assignments {
        let mut amounts = self.assignments(assignments, true);
        for ((state, value), (name, expression)) in amounts.iter_mut().zip(assignments) {
            let (node, graph) = (self.model.states[*state].node, &mut self.model.graph);
            let (slope, zero) = (graph.derivative(*value, node), graph.number(0.0));
            *value = graph.replace(*value, node, zero);
            if graph.as_number(slope) != Some(1.0) || graph.reads(*value).any(Reads::STATE | Reads::TIME) {
                let hint =
                    format!("write `{0} = {0} + amount`, where the amount reads neither states nor time", name.text);
                self.report(fault("an infusion adds an amount to a state", &expression.span).hint(hint));
            }
        }
        amounts
    }

    /// The table of each event column in some expressions.
    pub(super) fn tables_read(&self, roots: &[NodeId]) -> Vec<String> {
        let table = |variable| match variable {
            Variable::EventColumn(index) => Some(self.model.event_columns[index].table.clone()),
            _ => None,
        };
        self.model.graph.variables(roots).into_iter().filter_map(table).collect()
    }

    fn event_table(&mut self, roots: &[NodeId], span: &Span) -> Option<String> {
        let mut tables = self.tables_read(roots).into_iter();
        let first = tables.next()?;
        if let Some(second) = tables.find(|table| *table != first) {
            let message = format!("an event reads one table, and this reads `{first}` and `{second}`");
            self.report(fault(message, span).hint("`join` them in a data cell"));
        }
        Some(first)
    }

    pub(super) fn steady_state(&mut self, statement: &Statement) {
        if self.model.states.is_empty() && self.faults.is_empty() {
            self.report(fault("a steady state needs a model with rates", &statement.span));
        }
        let StatementKind::StartSteady { from, test, with, resets } = &statement.kind else {
            self.model.steady = true;
            return;
        };
        if !self.is_first(statement, |kind| matches!(kind, StatementKind::StartSteady { .. })) {
            return self.report(fault("a model has one `start steady` line", &statement.span));
        }
        with.iter().for_each(|(name, _)| self.check_override(name, statement));
        self.refuse_repeats(with.iter().map(|(name, _)| (name.text.as_str(), &name.span)));
        let test = match test {
            Some(test) => {
                let node = self.reading(test);
                let forbidden = Reads::HISTORY | Reads::STATE | Reads::TIME | Reads::COORDINATE;
                self.forbid(node, forbidden, "whether to settle", &test.span);
                node
            }
            None => self.model.graph.number(1.0),
        };
        let from = from.as_ref().and_then(|time| {
            let from = self.constant(time, "the time at which settling begins")?;
            if from.is_infinite() {
                self.report(fault("settling begins at a finite time", &time.span));
            }
            Some(from)
        });
        resets.iter().for_each(|(_, value)| _ = self.dynamic(value, "a reset after settling", false));
        self.model.settling = Some(Settling { test, from, resets: self.assignments(resets, false) });
    }

    /// An override that nothing reads would silently leave the model as it is.
    fn check_override(&mut self, name: &Name, own: &Statement) {
        let mut read = self.statements.iter().filter(|other| other.span != own.span).flat_map(Statement::parts);
        let is_read = read.any(|part| part.as_name() == Some(&name.text));
        if matches!(self.meaning(&name.text), Some(Meaning::State(_) | Meaning::Coordinate(_))) || name.text == "t" {
            let hint = "to reset a state after settling, put it after a colon: `start steady: x = 5`";
            self.report(fault("`with` sets columns, constants, parameters and definitions", &name.span).hint(hint));
        } else if !is_read {
            let known = self.model.declared_names().chain(self.model.columns.iter().map(|column| column.name.as_str()));
            let unread = fault(format!("nothing in the model reads `{}`", name.text), &name.span);
            self.report(unread.suggest(&name.text, known));
        }
    }
}
