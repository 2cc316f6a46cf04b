//! Initial values, and the time at which they hold.

use rustc_hash::FxHashMap;

use super::{Checker, Meaning};
use crate::model::syntax::{Expr, Name, Statement, StatementKind, fault};
use crate::model::{Node, NodeId, Reads, Variable};

impl<'a> Checker<'a> {
    /// The time of the first initial value that is given, as written.
    fn first_time(&self) -> Option<&'a Expr> {
        self.statements.iter().find_map(|statement| match &statement.kind {
            StatementKind::Applied { name, arguments, .. }
                if matches!(self.meaning(&name.text), Some(Meaning::State(_))) =>
            {
                arguments.first()
            }
            _ => None,
        })
    }

    pub(super) fn start_time(&mut self) -> NodeId {
        match self.first_time() {
            Some(time) => self.checked_start(time),
            None => self.model.graph.number(0.0),
        }
    }

    /// Outside any function, and without the overrides.
    pub(super) fn at_top_level(&mut self, expression: &Expr) -> NodeId {
        let (overriding, locals) = (std::mem::take(&mut self.overriding), std::mem::take(&mut self.locals));
        let node = self.lower(expression);
        (self.overriding, self.locals) = (overriding, locals);
        node
    }

    fn checked_start(&mut self, time: &Expr) -> NodeId {
        let node = self.at_top_level(time);
        let forbidden = Reads::HISTORY | Reads::EVENT_COLUMN | Reads::STATE | Reads::TIME | Reads::COORDINATE;
        self.forbid(node, forbidden, "the start time", &time.span);
        if self.model.graph.as_number(node).is_some_and(|start| !start.is_finite()) {
            return self.refuse(fault("the start time must be finite", &time.span));
        }
        if self.model.graph.reads(node).any(forbidden) { self.model.graph.number(0.0) } else { node }
    }

    pub(super) fn initial_value(&mut self, name: &Name, arguments: &[Expr], value: &Expr) {
        let index = match self.meaning(&name.text) {
            Some(Meaning::State(index)) => index,
            Some(Meaning::Parameter(_) | Meaning::Effect(_) | Meaning::Definition(_)) => {
                self.is_free(name);
                return;
            }
            _ => return,
        };
        let [time] = arguments else {
            let hint = format!("write `{}(0) = …`", name.text);
            return self.report(fault("an initial value names one time", &name.span).hint(hint));
        };
        let is_earlier = |other: &Statement| match &other.kind {
            StatementKind::Applied { name: own, .. } => own.text == name.text && own.span.start < name.span.start,
            _ => false,
        };
        if self.statements.iter().any(is_earlier) {
            self.report(fault(format!("`{}` has two initial values", name.text), &name.span));
        }
        let (start, own) = (self.start_time(), self.checked_start(time));
        let numbers = [start, own].map(|node| self.model.graph.as_number(node));
        if own != start && !matches!(numbers, [Some(a), Some(b)] if a == b) {
            let message =
                format!("all states share one finite start time, and the first says {}", self.model.show(start));
            self.report(fault(message, &time.span));
        }
        self.model.states[index].initial = self.dynamic(value, "an initial value", false);
    }

    /// Initial values may read the time and each other; both are put in here.
    pub(super) fn complete_initial_values(&mut self) {
        let start = self.start_time();
        self.set_start(start);
        let model = &mut *self.model;
        let mut known = FxHashMap::from_iter([(model.graph.variable(Variable::Time), start)]);
        let mut waiting: Vec<usize> = (0..model.states.len()).collect();
        loop {
            let before = waiting.len();
            waiting.retain(|&index| {
                let state = &mut model.states[index];
                state.initial = model.graph.substitute(&[state.initial], &known)[0];
                let waits = model.graph.reads(state.initial).any(Reads::STATE);
                known.extend((!waits).then_some((state.node, state.initial)));
                waits
            });
            if waiting.len() == before {
                break;
            }
        }
        if let Some(state) = waiting.first().map(|&index| &self.model.states[index]) {
            self.report(fault(format!("the initial value of `{}` depends on itself", state.name), &state.span));
        }
    }

    fn set_start(&mut self, start: NodeId) {
        let (model, mut guesses) = (&mut *self.model, FxHashMap::default());
        for (index, parameter) in model.parameters.iter().enumerate() {
            let guess = parameter.start.unwrap_or(0f64.clamp(parameter.lower, parameter.upper));
            guesses.insert(model.graph.variable(Variable::Parameter(index)), model.graph.number(guess));
        }
        let guess = model.graph.substitute(&[start], &guesses)[0];
        model.start_time = model.graph.as_number(guess).filter(|guess| guess.is_finite()).unwrap_or(0.0);
        model.moving_start = model.graph.as_number(start).is_none().then_some(start);

        // The clock stands at the start while the system settles, and no derivative follows it there.
        let graph = &model.graph;
        let boundaries = model.space.iter().flat_map(|space| &space.boundaries).map(|boundary| boundary.value);
        let rates: Vec<NodeId> = model.states.iter().map(|state| state.rate).chain(boundaries).collect();
        let reads_clock = || {
            let read = graph.reachable(&rates, &|id| matches!(graph.node(id), Node::Delayed { .. }));
            read.into_iter().any(|id| graph.node(id) == Node::Variable(Variable::Time))
        };
        if model.moving_start.is_some()
            && model.settling.as_ref().is_some_and(|settling| settling.from.is_none())
            && reads_clock()
            && let Some(time) = self.first_time()
        {
            let message = "with `start steady` and rates that read the time, the start time must be a number";
            self.report(fault(message, &time.span).hint("start earlier, and switch on with `if(t >= t0, …)`"));
        }
    }
}
