//! The reduced model as text: the user's own, with its comments, changed only where it must be.

use super::change::{Change, DIGITS, FullModel};
use super::rewrite::in_new_parameters;
use crate::infer::identify::algebra::{mentioned, range};
use crate::infer::likelihood::{Setup, declared_name};
use crate::model::syntax::{Expr, Statement, StatementKind, TokenKind, parse_statements, quoted_if_needed, tokenise};
use crate::model::{Model, NodeId, literal};
use crate::work::rounded;

pub struct ReducedModel {
    pub text: String,
    /// Starts it where the fit ended.
    pub setup: Setup,
    /// Original parameters that it still reads, at their estimates.
    pub held: Vec<String>,
    /// Definitions that nothing read, and that only the held values would have decided.
    pub left_out: Vec<String>,
}

#[derive(PartialEq)]
enum Role {
    /// The constant for a held parameter.
    Held(String),
    Definition(String),
    Other,
}

/// A statement with the rest of its line, or what stands between two statements.
struct Line {
    text: String,
    role: Role,
    reads: Vec<String>,
}

impl Line {
    fn new(text: String, role: Role) -> Line {
        let words =
            tokenise(&text).into_iter().filter(|token| matches!(token.kind, TokenKind::Word | TokenKind::Quoted));
        let mut reads: Vec<String> = words.map(|token| text[token.span].trim_matches('`').to_owned()).collect();
        reads.retain(|word| !matches!(&role, Role::Held(name) | Role::Definition(name) if name == word));
        Line { text, role, reads }
    }
}

pub fn write(full: &mut FullModel, change: &Change) -> ReducedModel {
    let source = full.fit.problem.study.model.text.clone();
    let (mut lines, mut copied, mut first_parameter) = (Vec::new(), 0, None);
    for statement in parse_statements(&source).0 {
        let span = &statement.span;
        lines.push(Line::new(source[copied.min(span.start)..span.start].to_owned(), Role::Other));
        copied = source[span.end..].find('\n').map_or(source.len(), |end| span.end + end + 1);
        if matches!(statement.kind, StatementKind::Param { .. }) {
            first_parameter.get_or_insert(lines.len());
        }
        lines.extend(rewritten(full, change, &statement, source[span.end..copied].trim_end()));
    }
    let mut place = first_parameter.unwrap_or(0);
    lines.extend(source[copied..].lines().map(|line| Line::new(format!("{line}\n"), Role::Other)));
    for (index, combination) in change.combinations.iter().enumerate() {
        let (name, formula) = (quoted_if_needed(&change.names[index]), combination.node);
        if change.declared.contains(&index) {
            lines.insert(place, Line::new(declaration(full, &name, formula), Role::Other));
            place += 1;
        } else if combination.name.is_none() {
            let solved = change.formulas.iter().map(|(&index, &formula)| (full.node(index), formula)).collect();
            let formula = full.cases.model.graph.substitute(&[formula], &solved)[0];
            lines.push(Line::new(format!("{name} = {}\n", full.cases.model.show(formula)), Role::Other));
        }
    }
    let left_out = prune(&mut lines, &change.names);
    let text: String = lines.iter().map(|line| line.text.as_str()).collect();

    let held = change.held.iter().map(|&index| (full.is_replaceable(index), full.parameter(index).name.clone()));
    let is_read = |(replaceable, name): &(bool, String)| {
        !replaceable || change.defines || lines.iter().any(|line| line.role == Role::Held(name.clone()))
    };
    let held = held.filter(is_read).map(|entry| entry.1).collect();
    ReducedModel { setup: setup(full, change, &text), text, held, left_out }
}

/// `None` if a new parameter takes the statement's place. `rest` is what follows it on its line.
fn rewritten(full: &mut FullModel, change: &Change, statement: &Statement, rest: &str) -> Option<Line> {
    let problem = &full.fit.problem;
    let source = &problem.study.model.text;
    let name = statement.name().map_or("", |name| &name.text);
    let (quoted, mut text) = (quoted_if_needed(name), source[statement.span.clone()].to_owned());
    let mut role = Role::Other;
    match &statement.kind {
        StatementKind::Param { .. } => {
            let parameter = problem.parameters.iter().position(|parameter| parameter.name == name);
            let unknown = parameter.and_then(|parameter| full.cases.unknown.binary_search(&parameter).ok());
            let is_chosen = full.has_chosen_slots();
            if let Some(&formula) = unknown.and_then(|index| change.formulas.get(&index)) {
                text = change.defines.then(|| format!("{quoted} = {}", full.cases.model.show(formula)))?;
            } else if let Some(index) = unknown.filter(|index| change.held.contains(index) && !is_chosen) {
                let value = literal(rounded(full.estimate[index], DIGITS));
                let text = format!("const {quoted} = {value}  # held at its estimate\n");
                return Some(Line::new(text, Role::Held(name.to_owned())));
            } else if let Some(fixed) =
                parameter.filter(|&parameter| problem.free_index(parameter).is_none() && !is_chosen)
            {
                text = format!("const {quoted} = {}", literal(full.fit.best().values[fixed]));
            }
        }
        StatementKind::Definition { .. } if change.declared.iter().any(|&index| change.names[index] == name) => {
            return None;
        }
        _ if change.defines => {}
        kind => {
            let is_state = problem.study.model.states.iter().any(|state| state.name == name);
            let locals = match kind {
                StatementKind::Applied { arguments, .. } if !is_state => {
                    arguments.iter().filter_map(Expr::as_name).map(str::to_owned).collect()
                }
                _ => Vec::new(),
            };
            let mut expressions = statement.expressions();
            expressions.sort_by_cached_key(|expression| std::cmp::Reverse(expression.span.start));
            for expression in expressions {
                let [start, end] = [expression.span.start, expression.span.end].map(|at| at - statement.span.start);
                text.replace_range(start..end, &in_new_parameters(full, change, &locals, expression));
            }
            if matches!(kind, StatementKind::Definition { .. }) {
                role = Role::Definition(name.to_owned());
            }
        }
    }
    Some(Line::new(format!("{text}{rest}\n"), role))
}

/// A new parameter, with the bounds that those of the old ones imply, and a comment that says what it is.
fn declaration(full: &FullModel, name: &str, formula: NodeId) -> String {
    let (graph, value) = (&full.cases.model.graph, full.value(formula));
    let [lower, upper] = range(graph, formula, &|index| [full.parameter(index).lower, full.parameter(index).upper]);
    let log = lower >= 0.0 && value > 0.0 && mentioned(graph, formula).iter().any(|&index| full.parameter(index).log);
    let outwards = |bound: f64, sign: f64| match rounded(bound, 4) {
        short if sign * (short - bound) >= -1e-12 * bound.abs() => short,
        _ => rounded(bound + sign * 1e-3 * bound.abs(), 4),
    };
    let (lower, upper) = (outwards(lower.min(value), -1.0), outwards(upper.max(value), 1.0));
    let is_free = upper == f64::INFINITY && lower == if log { 0.0 } else { f64::NEG_INFINITY };
    let bounds = if is_free { String::new() } else { format!(" in [{}, {}]", literal(lower), literal(upper)) };
    let (start, scale) = (literal(rounded(value, DIGITS).clamp(lower, upper)), if log { " log" } else { "" });
    format!("param {name} = {start}{bounds}{scale}  # {}\n", full.cases.model.show(formula))
}

/// Removes held parameters that nothing reads, and unread definitions made of them, whose names it returns.
fn prune(lines: &mut Vec<Line>, wanted: &[String]) -> Vec<String> {
    let mut arbitrary: Vec<String> = Vec::new();
    while let Some(name) = lines.iter().find_map(|line| match &line.role {
        Role::Held(name) | Role::Definition(name) if arbitrary.contains(name) || wanted.contains(name) => None,
        Role::Held(name) => Some(name),
        Role::Definition(name) => line.reads.iter().any(|read| arbitrary.contains(read)).then_some(name),
        Role::Other => None,
    }) {
        arbitrary.push(name.clone());
    }
    let is_needless = |line: &Line, lines: &[Line]| match &line.role {
        Role::Held(name) | Role::Definition(name) => {
            arbitrary.contains(name) && !lines.iter().any(|other| other.reads.contains(name))
        }
        Role::Other => false,
    };
    let mut left_out = Vec::new();
    while let Some(place) = lines.iter().position(|line| is_needless(line, lines)) {
        if let Role::Definition(name) = lines.remove(place).role {
            left_out.push(name);
        }
    }
    left_out
}

/// The fit's own settings as far as they still apply, and its estimates as starts.
fn setup(full: &FullModel, change: &Change, text: &str) -> Setup {
    let (problem, values) = (&full.fit.problem, &full.fit.best().values);
    let declared = Model::parse(text).map(|model| model.parameters).unwrap_or_default();
    let find = |name: &str| declared.iter().find(|own| declared_name(name) == own.name);
    let mut setup = problem.study.setup.clone();
    setup.start = problem.free.iter().map(|&index| (problem.parameters[index].name.clone(), values[index])).collect();
    for &index in &change.declared {
        let (name, value) = (&change.names[index], full.value(change.combinations[index].node));
        setup.start.extend(find(name).map(|own| (name.clone(), value.clamp(own.lower, own.upper))));
    }
    let held =
        change.held.iter().map(|&index| (full.parameter(index).name.clone(), rounded(full.estimate[index], DIGITS)));
    setup.fix.extend(held);
    setup.start.retain(|name, _| find(name).is_some());
    setup.fix.retain(|name, _| find(name).is_some());
    setup.bounds.retain(|name, _| find(name).is_some());
    setup
}
