//! Calls: of built-in functions, of the model's own, and of inputs.

use super::{Checker, FUNCTIONS, Meaning};
use crate::model::syntax::{Expr, Name, fault};
use crate::model::{Binary, Node, NodeId, Slot, Unary};
use crate::work::count;

impl Checker<'_> {
    pub(super) fn call(&mut self, name: &Name, arguments: &[Expr]) -> NodeId {
        let is_own = matches!(self.meaning(&name.text), Some(Meaning::Function(_) | Meaning::Input(_)));
        if name.text == "chosen" && !is_own {
            return match arguments {
                [only] if let Some(column) = only.as_name() => {
                    self.slot(Slot::Chosen(column.to_owned(), self.place(&only.span)))
                }
                _ => self.refuse(fault("`chosen` takes the name of one column", &name.span)),
            };
        }
        if name.text == "triggered" && !is_own {
            return self.triggered_value(name, arguments);
        }
        let nodes: Vec<NodeId> = arguments.iter().map(|argument| self.lower(argument)).collect();
        match (self.meaning(&name.text), &nodes[..]) {
            (Some(Meaning::Function(statement)), _) => self.apply(statement, name, arguments, &nodes),
            (Some(Meaning::Input(input)), &[at]) => self.model.graph.add(Node::Input(input, at)),
            (Some(Meaning::Input(_)), _) => self.misuse(name, "x"),
            (Some(Meaning::Broken), _) => self.model.graph.number(1.0),
            _ if name.text == "spline" => self.spline(name, arguments, &nodes),
            (_, &[of, time]) if name.text == "value" => self.value_at(name, (&arguments[0], of), time),
            _ => self.built_in(name, &nodes),
        }
    }

    fn apply(&mut self, statement: usize, name: &Name, arguments: &[Expr], nodes: &[NodeId]) -> NodeId {
        let formal = self.statements[statement].formals();
        if formal.len() != nodes.len() {
            return self.misuse(name, &formal.join(", "));
        }
        // The body may read an argument before the start, with `value`.
        let is_settled = self.overriding || self.overrides.is_empty();
        let values = nodes
            .iter()
            .zip(arguments)
            .map(|(&node, written)| [node, if is_settled { node } else { self.with_overrides(written) }]);
        let locals = formal.into_iter().map(str::to_owned).zip(values).collect();
        self.body(statement, locals, &name.span)
    }

    fn built_in(&mut self, name: &Name, nodes: &[NodeId]) -> NodeId {
        let graph = &mut self.model.graph;
        let text = name.text.as_str();
        match (text, nodes) {
            (_, &[x]) if let Some(function) = Unary::named(text) => graph.unary(function, x),
            (_, &[first, _, ..]) if let Some(function) = Binary::named(text) => {
                nodes[1..].iter().fold(first, |so_far, &next| graph.binary(function, so_far, next))
            }
            ("ceil", &[x]) => Unary::CEIL.into_iter().fold(x, |x, step| graph.unary(step, x)),
            ("if", &[test, then, otherwise]) => graph.add(Node::If(test, then, otherwise)),
            ("peak" | "peak_time", &[of, from, to]) => self.peak(name, of, [from, to]),
            ("if", _) => self.misuse(name, "test, then, otherwise"),
            ("min" | "max", _) => self.misuse(name, "a, b"),
            ("value", _) => self.misuse(name, "expression, time"),
            ("peak" | "peak_time", _) => self.misuse(name, "expression, from, to"),
            _ if text == "ceil" || Unary::named(text).is_some() => self.misuse(name, "x"),
            _ => self.spatial(name, nodes).unwrap_or_else(|| self.unknown(name)),
        }
    }

    pub(super) fn misuse(&mut self, name: &Name, arguments: &str) -> NodeId {
        let wanted = count(arguments.split(',').filter(|argument| !argument.is_empty()).count(), "argument");
        let wrong = fault(format!("`{}` takes {wanted}", name.text), &name.span);
        self.refuse(wrong.hint(format!("write `{}({arguments})`", name.text)))
    }

    fn unknown(&mut self, name: &Name) -> NodeId {
        let text = name.text.as_str();
        let unknown = fault(format!("`{text}` is not a function"), &name.span);
        let is_callable = |name: &&str| matches!(self.meaning(name), Some(Meaning::Function(_) | Meaning::Input(_)));
        let known = Unary::FUNCTIONS.iter().map(|entry| entry.0).chain(FUNCTIONS);
        let diagnostic = match (self.meaning(text), text) {
            (Some(Meaning::State(_)), _) => unknown
                .hint(format!("write plain `{text}`, or `value({text}, t - delay)` for its value at another time")),
            (Some(_), _) => unknown.hint(format!("for a product, write `{text} * (…)`")),
            (None, "ln") => unknown.hint("`log` is the natural logarithm"),
            (None, "pow") => unknown.hint("write a power as `a^b`"),
            (None, "ifelse") => unknown.hint("write `if(test, then, otherwise)`"),
            _ => unknown.suggest(text, known.chain(self.model.declared_names().filter(is_callable))),
        };
        self.refuse(diagnostic)
    }
}
