//! The formulas of the observable table.

use super::sheet::Row;
use crate::import::math::{Math, function_name, identifier};
use crate::import::system::System;
use crate::model::Unary;
use crate::model::syntax::{Expr, ExprKind, parse_expression};
use crate::work::{Diagnostic, Error, Result, count};

/// Its names are spelled as in model text, and not yet checked.
pub fn read(system: &System, row: Row, column: &str) -> Result<Math> {
    let fault = |inner: &Diagnostic| Diagnostic { hints: inner.hints.clone(), ..row.fault(column, &inner.message) };
    let math = parse_expression(row.text(column)?, column).and_then(|expression| convert(system, &expression));
    math.map_err(|error| Error::Failed(error.diagnostics().iter().map(fault).collect()))
}

fn convert(system: &System, mut expression: &Expr) -> Result<Math> {
    // A long sum is a tree that is deep on its left.
    let mut rights = Vec::new();
    while let ExprKind::Binary(operator, left, right) = &expression.kind {
        rights.push((*operator, right));
        expression = left;
    }
    let first = match &expression.kind {
        ExprKind::Number(number) => Math::Number(*number),
        ExprKind::Name(name) => symbol(system, name)?,
        ExprKind::Unary(Unary::Not, operand) => convert(system, operand)?.inverted(),
        ExprKind::Unary(_, operand) => convert(system, operand)?.negated(),
        ExprKind::Call { name, arguments } => call(
            system,
            &name.text,
            arguments.iter().map(|argument| convert(system, argument)).collect::<Result<_>>()?,
        )?,
        _ => return Err(Error::new("a formula holds only numbers, ids, operators and functions")),
    };
    rights.into_iter().rev().try_fold(first, |left, (operator, right)| Ok(left.join(operator, convert(system, right)?)))
}

fn symbol(system: &System, name: &str) -> Result<Math> {
    let id = identifier(name).ok_or_else(|| Error::new(format!("`{name}` is not a valid id")))?;
    Ok(match name {
        _ if system.quantities.contains_key(&id) => Math::Name(id),
        "time" | "t" => Math::Time,
        "pi" => Math::Number(std::f64::consts::PI),
        _ => Math::Name(id),
    })
}

fn call(system: &System, name: &str, arguments: Vec<Math>) -> Result<Math> {
    let given = arguments.len();
    let own = identifier(name)
        .map(function_name)
        .filter(|id| system.functions.get(id).is_some_and(|found| found.arguments.len() == given));
    match own {
        Some(id) => Ok(Math::call(&id, arguments)),
        None => Math::function(&name.to_lowercase(), arguments)
            .ok_or_else(|| Error::new(format!("there is no function `{name}` of {}", count(given, "argument")))),
    }
}
