//! `doses`, as one infusion event for each state that its records can feed.

use super::Checker;
use crate::model::syntax::{Expr, ExprKind, Name, Statement, StatementKind, fault};
use crate::model::{Binary, Dosing, Event, Node, NodeId, Route, Trigger};

impl Checker<'_> {
    pub(super) fn doses(&mut self, statement: &Statement) {
        let StatementKind::Doses { table, into, per } = &statement.kind else { return };
        if !self.is_first(statement, |kind| matches!(kind, StatementKind::Doses { .. })) {
            let hint = "stack the records in a data cell, and tell them apart by `CMT`";
            return self.report(fault("a model has one `doses` line", &statement.span).hint(hint));
        }
        let [time, amount, rate, duration] = Dosing::COLUMNS.map(|column| {
            let kind = ExprKind::Member { table: table.text.clone(), column: column.to_owned() };
            self.lower(&Expr { kind, span: table.span.clone() })
        });
        self.refuse_repeats(into.iter().map(|name| (name.text.as_str(), &name.span)));
        let mut routes = Vec::new();
        for name in into {
            let Some(state) = self.state(name) else { continue };
            let [lag, fraction, own_rate, own_duration] =
                ["lag", "fraction", "rate", "duration"].map(|property| self.property(property, name, table));
            let graph = &mut self.model.graph;
            let time = lag.map_or(time, |lag| graph.binary(Binary::Add, time, lag));
            let amount = fraction.map_or(amount, |fraction| graph.binary(Binary::Multiply, fraction, amount));
            let by_own_rate = own_rate.map(|rate| graph.binary(Binary::Divide, amount, rate));
            let by_given_rate = Some(graph.binary(Binary::Divide, amount, rate));
            let mut over = duration;
            for (test, code, lasts) in [
                (Binary::Equal, -2.0, own_duration),
                (Binary::Equal, -1.0, by_own_rate),
                (Binary::Greater, 0.0, by_given_rate),
            ] {
                let code = graph.number(code);
                let applies = graph.binary(test, rate, code);
                over = lasts.map_or(over, |lasts| graph.add(Node::If(applies, lasts, over)));
            }
            let (has_rate, has_duration) = (own_rate.is_some(), own_duration.is_some());
            routes.push(Route { state, event: self.model.events.len(), has_rate, has_duration });
            let trigger =
                Trigger::At { time, over: Some(over), table: Some(table.text.clone()), per: Name::texts(per) };
            self.model.events.push(Event { trigger, assignments: vec![(state, amount)], span: statement.span.clone() });
        }
        self.model.dosing = (!routes.is_empty()).then(|| Dosing { table: table.text.clone(), routes });
    }

    /// The value in a line such as `lag gut = …`, if there is one.
    fn property(&mut self, wanted: &str, target: &Name, table: &Name) -> Option<NodeId> {
        let mut lines = self.statements.iter().filter_map(|statement| match &statement.kind {
            StatementKind::DoseProperty { property, state, value } => {
                (property.text == wanted && state.text == target.text).then_some((state, value))
            }
            _ => None,
        });
        let value = lines.next()?.1;
        if let Some((again, _)) = lines.next() {
            self.report(fault(format!("`{}` has two `{wanted}` lines", again.text), &again.span));
        }
        let what = format!("a dose's {wanted}");
        let node = self.scheduled(value, &what, true);
        if self.tables_read(&[node]).iter().any(|read| *read != table.text) {
            self.report(fault(format!("{what} can read no table but `{}`", table.text), &value.span));
        }
        Some(node)
    }

    /// A property of a state that gets no doses would silently do nothing.
    pub(super) fn check_dosed(&mut self, property: &Name, state: &Name) {
        let may_dose = |statement: &Statement| match &statement.kind {
            StatementKind::Doses { into, .. } => into.iter().any(|name| name.text == state.text),
            kind => matches!(kind, StatementKind::Broken { .. }),
        };
        if !self.statements.iter().any(may_dose) {
            let (property, name) = (&property.text, &state.text);
            let message = format!("`{property}` is for a state that a `doses` line feeds, and none feeds `{name}`");
            self.report(fault(message, &state.span).hint(format!("write `doses TABLE into {name}`")));
        }
    }
}
