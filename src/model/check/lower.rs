//! Expression trees to graph nodes, with definitions and functions expanded.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::{Checker, Local, Meaning};
use crate::model::syntax::{Expr, ExprKind, Span, StatementKind, fault};
use crate::model::{Binary, Column, EventColumn, Node, NodeId, Slot, Unary, Variable};
use crate::work::Place;

/// Definitions within definitions, beyond which they are lowered from the bottom up, which takes no depth.
const LONG_CHAIN: usize = 32;
/// Brackets and calls within each other, all told.
const DEEPEST: usize = 512;
const MOST_NODES: usize = 1_000_000;

fn index_in<T>(list: &mut Vec<T>, item: T, same: impl Fn(&T, &T) -> bool) -> usize {
    list.iter().position(|other| same(other, &item)).unwrap_or_else(|| {
        list.push(item);
        list.len() - 1
    })
}

impl Checker<'_> {
    pub(super) fn lower(&mut self, expression: &Expr) -> NodeId {
        if self.steps > MOST_NODES * 4 {
            return self.model.graph.number(1.0);
        }
        self.steps += 1;
        if self.steps > MOST_NODES * 4 || self.model.graph.size() > MOST_NODES {
            self.steps = usize::MAX;
            let message = format!("written out in full, this model has more than {MOST_NODES} operations");
            return self.refuse(fault(message, &expression.span));
        }
        if self.depth > DEEPEST {
            let message = format!("calls and brackets are nested more than {DEEPEST} deep here");
            return self.refuse(fault(message, &expression.span));
        }
        self.depth += 1;
        // A long sum leans to the left, and is followed by a loop so that it costs no depth.
        let mut rights = Vec::new();
        let mut first = expression;
        while let ExprKind::Binary(operator, left, right) = &first.kind
            && text_test(first).is_none()
        {
            rights.push((*operator, right));
            first = left;
        }
        let mut node = self.operand(first);
        for (operator, right) in rights.into_iter().rev() {
            let right = self.lower(right);
            node = self.model.graph.binary(operator, node, right);
        }
        self.depth -= 1;
        node
    }

    fn operand(&mut self, expression: &Expr) -> NodeId {
        let span = &expression.span;
        match &expression.kind {
            ExprKind::Number(value) => self.model.graph.number(*value),
            ExprKind::Name(name) => self.name(name, span),
            ExprKind::Level { name, level } => self.level(name, level, span),
            ExprKind::Member { .. } => self.column(expression, None),
            ExprKind::Call { name, arguments } => self.call(name, arguments),
            ExprKind::Unary(operator, operand) => {
                let operand = self.lower(operand);
                self.model.graph.unary(*operator, operand)
            }
            ExprKind::Binary(..) | ExprKind::Text(_) => match text_test(expression) {
                Some((column, text, equal)) => {
                    let matches = self.column(column, Some(text));
                    if equal { matches } else { self.model.graph.unary(Unary::Not, matches) }
                }
                None => self.refuse(fault("text can only be compared with a column, by `==` or `!=`", span)),
            },
        }
    }

    pub(super) fn name(&mut self, name: &str, span: &Span) -> NodeId {
        if let Some(local) = self.locals.iter().find(|local| local.0 == name) {
            return local.1[usize::from(self.overriding)];
        }
        let usual = match (self.meaning(name), name) {
            (Some(Meaning::Parameter(index)), _) => self.model.graph.variable(Variable::Parameter(index)),
            (Some(Meaning::Effect(index)), _) => self.model.scope.effects[index],
            (Some(Meaning::State(index)), _) => self.model.states[index].node,
            (Some(Meaning::Coordinate(axis)), _) => self.model.graph.variable(Variable::Coordinate(axis)),
            (Some(Meaning::Definition(index)), _) => self.expand(index, span),
            (Some(Meaning::Input(_) | Meaning::Function(_)), _) => {
                self.refuse(fault(format!("`{name}` is a function"), span).hint(format!("write `{name}(…)`")))
            }
            (Some(Meaning::Broken), _) => self.model.graph.number(1.0),
            (None, "t") => self.model.graph.variable(Variable::Time),
            (None, "pi") => self.model.graph.number(std::f64::consts::PI),
            (None, "inf") => self.model.graph.number(f64::INFINITY),
            (None, _) => self.column(&Expr { kind: ExprKind::Name(name.to_owned()), span: span.clone() }, None),
        };
        let overridden = self.overrides.iter().find(|entry| self.overriding && entry.0.text == name);
        let Some((_, value)) = overridden else { return usual };
        self.overriding = false;
        let (locals, expanding) = (std::mem::take(&mut self.locals), std::mem::take(&mut self.expanding));
        let while_settling = self.lower(value);
        (self.overriding, self.locals, self.expanding) = (true, locals, expanding);
        let settling = self.model.graph.variable(Variable::Settling);
        self.model.graph.add(Node::If(settling, while_settling, usual))
    }

    fn level(&mut self, name: &str, level: &str, span: &Span) -> NodeId {
        let correlation = format!("{name}[{}]", level.replace(' ', ""));
        match self.meaning(name) {
            _ if self.meaning(&correlation).is_some() => self.name(&correlation, span),
            Some(Meaning::Effect(_)) => self.refuse(
                fault(format!("`{name}` is a random effect, whose levels are integrated out"), span)
                    .hint("a fit lists each level's value in `individuals`"),
            ),
            Some(Meaning::Parameter(index)) if !self.model.parameters[index].per.is_empty() => {
                self.slot(Slot::Level(format!("{name}[{level}]"), self.place(span)))
            }
            _ => self.refuse(fault(format!("`{name}` is not a parameter with `per`, so it has no levels"), span)),
        }
    }

    pub(super) fn slot(&mut self, slot: Slot) -> NodeId {
        let index = index_in(&mut self.model.slots, slot, |a, b| match (a, b) {
            (Slot::Level(a, _), Slot::Level(b, _)) | (Slot::Chosen(a, _), Slot::Chosen(b, _)) => a == b,
            _ => false,
        });
        self.model.graph.variable(Variable::Parameter(index))
    }

    fn column(&mut self, expression: &Expr, equals: Option<&str>) -> NodeId {
        let place = self.place(&expression.span);
        let column = |name: &String| Column { name: name.clone(), equals: equals.map(str::to_owned), place };
        let same = |a: &Column, b: &Column| a.name == b.name && a.equals == b.equals;
        let variable = match &expression.kind {
            ExprKind::Name(name) if self.meaning(name).is_none() => {
                Variable::Column(index_in(&mut self.model.columns, column(name), same))
            }
            ExprKind::Member { table, column: name } => {
                let new = EventColumn { table: table.clone(), column: column(name) };
                let known = &mut self.model.event_columns;
                Variable::EventColumn(index_in(known, new, |a, b| a.table == b.table && same(&a.column, &b.column)))
            }
            _ => return self.refuse(fault("only a column can be compared with text", &expression.span)),
        };
        self.model.graph.variable(variable)
    }

    pub(super) fn place(&self, span: &Span) -> Place {
        Place { origin: self.source.0.to_owned(), text: self.source.1.clone(), span: span.clone() }
    }

    /// The value of the constant or definition in a statement.
    pub(super) fn expand(&mut self, statement: usize, mention: &Span) -> NodeId {
        let key = (statement, self.overriding);
        if let Some(&node) = self.model.scope.lowered.get(&key) {
            return node;
        }
        if self.expanding.len() >= LONG_CHAIN && !std::mem::replace(&mut self.is_bottom_up, true) {
            for needed in self.unexpanded_below(statement) {
                self.expand(needed, mention);
            }
            self.is_bottom_up = false;
        }
        let node = self.body(statement, Vec::new(), mention);
        self.model.scope.lowered.insert(key, node);
        node
    }

    /// The definitions that a statement needs and that are not yet lowered, each after those that it needs itself.
    fn unexpanded_below(&self, top: usize) -> Vec<usize> {
        let mut seen: FxHashSet<usize> = self.expanding.iter().copied().collect();
        let (mut order, mut pending) = (Vec::new(), vec![(top, false)]);
        while let Some((index, is_done)) = pending.pop() {
            let statement = &self.statements[index];
            if is_done {
                let is_function = matches!(statement.kind, StatementKind::Applied { .. });
                order.extend((index != top && !is_function).then_some(index));
            } else if !self.model.scope.lowered.contains_key(&(index, self.overriding)) && seen.insert(index) {
                pending.push((index, true));
                let formals = statement.formals();
                for part in statement.parts() {
                    let name = match &part.kind {
                        ExprKind::Name(name) if !formals.contains(&name.as_str()) => name,
                        ExprKind::Call { name, .. } => &name.text,
                        _ => continue,
                    };
                    if let Some(Meaning::Definition(below) | Meaning::Function(below)) = self.meaning(name) {
                        pending.push((below, false));
                    }
                }
            }
        }
        order
    }

    /// Lowers the right side of a statement with nothing but `locals` bound.
    pub(super) fn body(&mut self, statement: usize, locals: Vec<Local>, mention: &Span) -> NodeId {
        use StatementKind::{Applied, Const, Definition};
        let (Const { name, value } | Definition { name, value } | Applied { name, value, .. }) =
            &self.statements[statement].kind
        else {
            return self.model.graph.number(1.0);
        };
        if let Some(first) = self.expanding.iter().position(|&open| open == statement) {
            let circle = self.expanding[first..].iter().filter_map(|&open| self.statements[open].name());
            let circle = circle.chain([name]).map(|name| &name.text).join(" → ");
            let message = format!("`{}` is defined by itself: {circle}", name.text);
            return self.refuse(fault(message, mention));
        }
        self.expanding.push(statement);
        let locals = std::mem::replace(&mut self.locals, locals);
        let source = std::mem::replace(&mut self.source, ("model", self.model.text.clone()));
        let node = self.lower(value);
        (self.locals, self.source) = (locals, source);
        self.expanding.pop();
        node
    }
}

/// The column, the text and whether they must be equal, in `column == "text"` and its kin.
fn text_test(expression: &Expr) -> Option<(&Expr, &str, bool)> {
    let ExprKind::Binary(operator @ (Binary::Equal | Binary::NotEqual), left, right) = &expression.kind else {
        return None;
    };
    match (&left.kind, &right.kind) {
        (_, ExprKind::Text(text)) => Some((left, text, *operator == Binary::Equal)),
        (ExprKind::Text(text), _) => Some((right, text, *operator == Binary::Equal)),
        _ => None,
    }
}
