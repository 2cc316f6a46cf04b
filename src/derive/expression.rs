//! The walk over an expression, and what it has to report.

use std::cell::OnceCell;

use itertools::Itertools;

use crate::model::Binary;
use crate::model::syntax::{Expr, ExprKind, Span, fault, located, parse_expression, quoted_if_needed};
use crate::table::{Column, DateOrder, Group, Table, Values};
use crate::work::{Diagnostic, Error, Random, Result, Work, count, listed};

/// What all expressions of a cell share.
pub struct Scope<'a> {
    pub by: &'a [String],
    pub dates: Option<DateOrder>,
    pub work: &'a Work,
}

/// One expression at work. Its values are columns, and a column of one row stands for all rows.
pub struct Evaluation<'a> {
    pub scope: &'a Scope<'a>,
    pub table: &'a Table,
    pub random: Random,
    pub groups: OnceCell<Vec<Group>>,
    /// Rows where arithmetic had no result, as with `log(-1)`.
    pub undefined: Vec<usize>,
    /// Rows where a censored value left a comparison open. Another test may still settle them.
    pub undecided: Vec<(usize, Span)>,
    /// The rows that an `if` or a summary lost because their test is missing.
    pub untested: Vec<usize>,
    pub warnings: Vec<String>,
}

/// A row's entry in the values of an expression.
pub fn at(len: usize, row: usize) -> usize {
    if len == 1 { 0 } else { row }
}

impl Scope<'_> {
    pub fn derive(&self, table: &Table, name: &str, text: &str, warnings: &mut Vec<String>) -> Result<Column> {
        let (expression, column) = self.evaluate(table, &format!("derive.{name}"), text, warnings)?;
        let old = table.columns().iter().find(|old| old.name == name);
        // A change of units leaves a parameter what it was.
        let is_rescaled = matches!(expression.kind, ExprKind::Binary(Binary::Multiply | Binary::Divide, ..))
            && old.is_some_and(|old| old.log)
            && !column.numbers()?.iter().any(|&number| number <= 0.0);
        let (log, parameter) = (column.log || is_rescaled, old.is_some_and(|old| old.parameter));
        let unit = column.unit.clone().filter(|_| column.is_text());
        Ok(Column { name: name.to_owned(), log, parameter, unit, ..column })
    }

    pub fn rows_where(&self, table: &Table, text: &str, warnings: &mut Vec<String>) -> Result<Vec<usize>> {
        let holds = self.evaluate(table, "where", text, warnings)?.1.numbers()?;
        if let Some(first) = holds.iter().position(|test| test.is_nan()) {
            let rows = count(holds.iter().filter(|test| test.is_nan()).count(), "row");
            warnings.push(format!("`where` dropped {rows} whose test is missing, from {} on", table.place(first)));
        }
        Ok((0..table.rows()).filter(|&row| holds[row].abs() > 0.0).collect())
    }

    fn evaluate(&self, table: &Table, key: &str, text: &str, warnings: &mut Vec<String>) -> Result<(Expr, Column)> {
        let expression = parse_expression(text, key)?;
        let mut evaluation = Evaluation {
            scope: self,
            table,
            random: self.work.seed.named(key).random(),
            groups: OnceCell::new(),
            undefined: Vec::new(),
            undecided: Vec::new(),
            untested: Vec::new(),
            warnings: Vec::new(),
        };
        let in_text = each_fault(|fault| located(fault, key, &text.into()));
        let column = evaluation.in_every_row(&expression).map_err(in_text)?;
        let missing = evaluation.undefined.into_iter().filter(|&row| row < column.len() && column.is_missing(row));
        let undefined = missing.sorted_unstable().dedup().collect_vec();
        if let Some(&first) = undefined.first() {
            let (rows, place) = (count(undefined.len(), "row"), table.place(first));
            warnings.push(format!("`{text}` is undefined, and so missing, in {rows}, from {place} on"));
        }
        if let Some(&first) = evaluation.untested.iter().min() {
            let (rows, place) = (count(evaluation.untested.iter().unique().count(), "row"), table.place(first));
            let remedy = "`missing(x) or …` makes it hold there, and `not missing(x) and …` fail";
            warnings.push(format!("`{text}` loses {rows} whose test is missing, from {place} on; {remedy}"));
        }
        warnings.extend(evaluation.warnings);
        Ok((expression, column))
    }
}

impl Evaluation<'_> {
    /// As `value`, but no comparison may be left open.
    pub fn decided(&mut self, expression: &Expr) -> Result<Column> {
        let outer = self.undecided.len();
        let column = self.value(expression)?;
        match self.undecided.drain(outer..).find(|(row, _)| column.is_missing(at(column.len(), *row))) {
            Some((row, span)) => {
                Err(fault(format!("a censored value leaves this open on {}", self.table.place(row)), &span)
                    .hint("`censored(y) or y > 0` keeps such rows, and `not censored(y) and y > 0` drops them")
                    .into())
            }
            None => Ok(column),
        }
    }

    pub fn value(&mut self, expression: &Expr) -> Result<Column> {
        // A long sum leans to the left, too far for recursion.
        let (mut first, mut steps) = (expression, Vec::new());
        while let ExprKind::Binary(operator, left, right) = &first.kind {
            steps.push((*operator, right, &first.span));
            first = left;
        }
        let mut value = self.operand(first).map_err(pointing_at(&first.span))?;
        for (operator, right, span) in steps.into_iter().rev() {
            self.scope.work.cancel.check()?;
            refuse_constant_test(first, operator, right, span)?;
            let right = self.value(right)?;
            value = self.binary(operator, &value, &right, span).map_err(pointing_at(span))?;
        }
        Ok(value)
    }

    fn operand(&mut self, expression: &Expr) -> Result<Column> {
        match &expression.kind {
            ExprKind::Number(number) => Ok(Column::of_numbers("", [*number])),
            ExprKind::Text(text) => Ok(Column::of_text("", [text])),
            ExprKind::Name(name) => self.named(name),
            ExprKind::Member { table, column } => self.named(&format!("{table}.{column}")),
            ExprKind::Level { name, level } => self.named(&format!("{name}[{level}]")),
            ExprKind::Unary(operator, operand) => self.value(operand).and_then(|x| self.unary(*operator, &x)),
            ExprKind::Call { name, arguments } => self.call(name, arguments, &expression.span),
            ExprKind::Binary(..) => self.value(expression),
        }
    }

    fn named(&self, name: &str) -> Result<Column> {
        let constant = match name {
            "pi" => Some(Column::of_numbers("", [std::f64::consts::PI])),
            "inf" => Some(Column::of_numbers("", [f64::INFINITY])),
            "NA" => Some(Column::of_numbers("", [f64::NAN])),
            "true" | "false" => Some(Column::of_flags("", [Some(name == "true")])),
            _ => None,
        };
        let column = self.table.find(name).filter(|column| column.name == name || constant.is_none());
        column.cloned().or(constant).ok_or_else(|| {
            let missing = Diagnostic::new(format!("there is no column `{name}`")).suggest(name, self.table.names());
            let is_label = self.table.columns().iter().any(|column| {
                matches!(&column.values, Values::Text { levels, .. } if levels.iter().any(|level| level == name))
            });
            let columns = format!("the columns are {}", listed(self.table.names().map(quoted_if_needed)));
            missing.hint(if is_label { format!("text goes in quotes: \"{name}\"") } else { columns }).into()
        })
    }

    /// An empty note is not known to differ from any text, so its row loses the value that it had.
    pub fn note_missing_tests(&mut self, test: &[f64], had_value: impl Fn(usize) -> bool) {
        self.untested
            .extend((0..self.table.rows()).filter(|&row| test[at(test.len(), row)].is_nan() && had_value(row)));
    }

    /// As `decided`, with a value for each of the table's rows.
    pub fn in_every_row(&mut self, expression: &Expr) -> Result<Column> {
        let (column, rows) = (self.decided(expression)?, self.table.rows());
        Ok(if column.len() == rows { column } else { column.take(&vec![0; rows]) })
    }
}

/// Two slips that would give the same answer in every row.
fn refuse_constant_test(first: &Expr, operator: Binary, right: &Expr, span: &Span) -> Result<()> {
    let hint = match (&first.kind, operator, &right.kind) {
        (_, Binary::And | Binary::Or, ExprKind::Number(_)) => "write each test in full: `x == 4 or x == 8`",
        (ExprKind::Text(_), Binary::Equal | Binary::NotEqual, ExprKind::Text(_)) => {
            "double quotes make text; a column's name goes in backticks"
        }
        _ => return Ok(()),
    };
    Err(fault("a test here reads no column, so it is the same in every row", span).hint(hint).into())
}

/// Gives a fault that has no place yet this one.
fn pointing_at(span: &Span) -> impl Fn(Error) -> Error {
    each_fault(move |fault| if fault.place.is_some() { fault } else { fault.at("", "", span.clone()) })
}

fn each_fault(change: impl Fn(Diagnostic) -> Diagnostic) -> impl Fn(Error) -> Error {
    move |error| match error {
        Error::Failed(faults) => Error::Failed(faults.into_iter().map(&change).collect()),
        Error::Cancelled => error,
    }
}
