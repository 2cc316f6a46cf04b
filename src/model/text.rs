//! What can be done with model text without giving its names a meaning.

use indexmap::IndexSet;
use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::syntax::{
    Expr, ExprKind, Name, Participant, Statement, StatementKind, TokenKind, located, parse_statements, tokenise,
};
use crate::work::{Error, Result};

/// The same text for any two models that differ only in comments and layout.
pub fn canonical(text: &str) -> String {
    let (statements, faults) = parse_statements(text);
    if !faults.is_empty() {
        return text.to_owned();
    }
    let line = |statement: &Statement| {
        let source = &text[statement.span.clone()];
        let words = tokenise(source).into_iter().filter_map(|token| match token.kind {
            TokenKind::Comment | TokenKind::Newline => None,
            TokenKind::Symbol("'") => Some(["", "'"]),
            TokenKind::Symbol(symbol) => Some([" ", symbol]),
            TokenKind::Level => Some(["", &source[token.span]]),
            _ => Some([" ", &source[token.span]]),
        });
        words.flatten().collect::<String>() + "\n"
    };
    statements.iter().map(line).collect()
}

/// The ids of the cells whose tables the text reads.
pub fn tables_named(text: &str) -> Vec<String> {
    let mut tables = IndexSet::new();
    for statement in parse_statements(text).0 {
        if let StatementKind::Input { table, .. } | StatementKind::Doses { table, .. } = &statement.kind {
            tables.insert(table.text.clone());
        }
        for part in statement.parts() {
            if let ExprKind::Member { table, .. } = &part.kind {
                tables.insert(table.clone());
            }
        }
    }
    tables.into_iter().collect()
}

/// `base`, with each statement of `changes` in place of the one that declares the same thing, or else
/// added. Parameters and inputs that nothing needs any more drop out, with the definitions made of them.
pub fn overlay(base: &str, changes: &str) -> Result<String> {
    let (old, new) = (statements_of(base, "used model")?, statements_of(changes, "model")?);
    let states: Vec<&str> = old.iter().chain(&new).flat_map(Statement::states).map(|name| name.text.as_str()).collect();
    let new_subjects: Vec<_> = new.iter().map(|statement| subjects(statement, changes, &states)).collect();
    let is_no_longer_state = |state: &str| new.iter().any(|n| declared(n) == Some(state) && is_plain_declaration(n));
    let is_no_longer_random = |name: &Name| {
        new.iter().any(|n| declared(n) == Some(&name.text) && !matches!(n.kind, StatementKind::Random { .. }))
    };
    let redeclared: FxHashSet<&str> =
        new.iter().filter(|n| !matches!(n.kind, StatementKind::Applied { .. })).filter_map(declared).collect();
    let is_redeclared = |name: &Name| redeclared.contains(name.text.as_str());

    let mut added: Vec<Option<&Statement>> = new.iter().map(Some).collect();
    let mut merged: Vec<Line> = Vec::new();
    for statement in &old {
        let own = subjects(statement, base, &states);
        let replacing = new_subjects.iter().position(|other| other.iter().any(|subject| own.contains(subject)));
        let orphaned = match &statement.kind {
            StatementKind::Reaction { .. } => statement.states().into_iter().all(is_redeclared),
            StatementKind::Correlate { effects, .. } => effects.iter().any(is_no_longer_random),
            _ => own
                .iter()
                .any(|s| matches!(s, Subject::Initial(of) | Subject::Property(_, of) if is_no_longer_state(of))),
        };
        merged.push(match replacing {
            Some(index) => Line { statement: added[index].take(), is_new: true },
            None => Line { statement: (!orphaned).then_some(statement), is_new: false },
        });
    }
    merged.extend(added.into_iter().flatten().map(|statement| Line { statement: Some(statement), is_new: true }));
    drop_unread(&mut merged, &states);

    let mut text = String::new();
    let mut copied = 0;
    for (index, line) in merged.iter().enumerate() {
        let kept = line.statement.filter(|_| !line.is_new);
        if let Some(Statement { span, .. }) = old.get(index) {
            text.push_str(&base[copied..span.start]);
            copied = base[span.end..].find('\n').map_or(base.len(), |end| span.end + end + 1);
            if let Some(kept) = kept {
                let (written, comment) = (&base[span.clone()], base[span.end..copied].trim_end());
                text.extend([without_species(kept, base, &is_redeclared).as_deref().unwrap_or(written), comment, "\n"]);
            }
        }
        if let Some(statement) = line.statement.filter(|_| line.is_new) {
            text.extend([&changes[statement.span.clone()], "\n"]);
        }
    }
    Ok(text)
}

/// A reaction without the species that now have a rate or a value of their own; `None` if it has none of them.
fn without_species(statement: &Statement, text: &str, is_gone: &dyn Fn(&Name) -> bool) -> Option<String> {
    let StatementKind::Reaction { reactants, products, rate } = &statement.kind else { return None };
    let [reactants, products] = [reactants, products].map(|side| {
        let written = |Participant { coefficient, species }: &Participant| {
            &text[coefficient.as_ref().map_or(&species.span, |written| &written.span).start..species.span.end]
        };
        side.iter().filter(|each| !is_gone(&each.species)).map(written).join(" + ")
    });
    let reaction = format!("{reactants} -> {products}: {}", &text[rate.span.clone()]);
    statement.states().into_iter().any(is_gone).then(|| reaction.trim_start().to_owned())
}

struct Line<'a> {
    /// `None` once dropped.
    statement: Option<&'a Statement>,
    is_new: bool,
}

#[derive(PartialEq)]
enum Subject<'a> {
    Name(&'a str),
    Initial(&'a str),
    Column(&'a str),
    /// The word and the state of a line such as `left u = …` or `lag gut = …`.
    Property(&'a str, &'a str),
    Keyword(&'static str),
    /// The two effects, sorted.
    Correlation(&'a str, &'a str),
    /// For each side, the species with their coefficients, sorted.
    Reaction([Vec<(&'a str, &'a str)>; 2]),
}

fn statements_of(text: &str, origin: &str) -> Result<Vec<Statement>> {
    let (statements, faults) = parse_statements(text);
    let text = text.into();
    let faults: Vec<_> = faults.into_iter().map(|fault| located(fault, origin, &text)).collect();
    if faults.is_empty() { Ok(statements) } else { Err(Error::Failed(faults)) }
}

fn declared(statement: &Statement) -> Option<&str> {
    statement.name().map(|name| name.text.as_str())
}

fn is_plain_declaration(statement: &Statement) -> bool {
    use StatementKind::*;
    matches!(statement.kind, Param { .. } | Random { .. } | Const { .. } | Definition { .. } | Input { .. })
}

fn subjects<'a>(statement: &'a Statement, text: &'a str, states: &[&str]) -> Vec<Subject<'a>> {
    use StatementKind::*;
    let side = |side: &'a Vec<Participant>| {
        // `A + A` is `2 A`.
        let terms = |Participant { coefficient, species }: &'a Participant| {
            let written = coefficient.as_ref().map_or("1", |written| &text[written.span.clone()]);
            let (term, times) = written.parse::<u8>().map_or((written, 1), |times| ("1", times.into()));
            std::iter::repeat_n((species.text.as_str(), term), times)
        };
        side.iter().flat_map(terms).sorted().collect_vec()
    };
    match &statement.kind {
        Applied { name, .. } if states.contains(&name.text.as_str()) => vec![Subject::Initial(&name.text)],
        Observation { columns, .. } => columns.iter().map(|column| Subject::Column(&column.text)).collect(),
        Boundary { side, field, .. } => vec![Subject::Property(&side.text, &field.text)],
        Reaction { reactants, products, .. } => vec![Subject::Reaction([reactants, products].map(side))],
        Correlate { effects, .. } => {
            let names = || effects.iter().map(|name| name.text.as_str());
            names().flat_map(|a| names().filter(move |&b| a < b).map(move |b| Subject::Correlation(a, b))).collect()
        }
        DoseProperty { property, state, .. } => vec![Subject::Property(&property.text, &state.text)],
        Doses { .. } => vec![Subject::Keyword("doses")],
        Steady => vec![Subject::Keyword("steady")],
        StartSteady { .. } => vec![Subject::Keyword("start")],
        Space { .. } => vec![Subject::Keyword("space")],
        _ => declared(statement).map(Subject::Name).into_iter().collect(),
    }
}

fn names_read<'a>(statement: &'a Statement, states: &[&str]) -> Vec<&'a str> {
    let name = |part: &'a Expr| match &part.kind {
        ExprKind::Name(name) | ExprKind::Level { name, .. } => Some(name.as_str()),
        ExprKind::Call { name, .. } => Some(name.text.as_str()),
        _ => None,
    };
    let mut names = statement.parts().filter_map(name).collect_vec();
    if let StatementKind::Correlate { effects, .. } = &statement.kind {
        names.extend(effects.iter().map(|name| name.text.as_str()));
    }
    if declared(statement).is_some_and(|name| !states.contains(&name)) {
        let formal = statement.formals();
        names.retain(|name| !formal.contains(name));
    }
    names
}

fn drop_unread(lines: &mut [Line], states: &[&str]) {
    let statements = || lines.iter().filter_map(|line| Some((line.statement?, line.is_new)));
    // `chosen` reads parameters that only the data name.
    if statements().any(|(statement, _)| names_read(statement, states).contains(&"chosen")) {
        return;
    }
    let is_optional = |statement: &Statement| declared(statement).is_some_and(|name| !states.contains(&name));
    let mut pending: Vec<_> = statements().filter(|(s, is_new)| *is_new || !is_optional(s)).map(|s| s.0).collect();
    let mut needed: FxHashSet<&str> = pending.iter().filter_map(|statement| declared(statement)).collect();
    while let Some(statement) = pending.pop() {
        for name in names_read(statement, states).into_iter().filter(|name| needed.insert(name)) {
            pending.extend(statements().map(|s| s.0).filter(|other| declared(other) == Some(name)));
        }
    }
    let mut dropped = FxHashSet::default();
    loop {
        let before = dropped.len();
        for line in lines.iter_mut() {
            let Some((statement, name)) = line.statement.and_then(|s| Some((s, declared(s)?))) else { continue };
            let is_source = matches!(statement.kind, StatementKind::Param { .. } | StatementKind::Input { .. });
            if !needed.contains(name)
                && (is_source || names_read(statement, states).iter().any(|read| dropped.contains(read)))
            {
                dropped.insert(name);
                line.statement = None;
            }
        }
        if dropped.len() == before {
            return;
        }
    }
}
