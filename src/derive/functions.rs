//! The functions that `derive` and `where` know.

use rand::Rng;
use rand_distr::StandardNormal;

use super::expression::{Evaluation, at};
use super::summaries::summary_named;
use crate::model::syntax::{Expr, ExprKind, Name, Span, fault};
use crate::model::{Binary, Unary};
use crate::table::{Censoring, Column, Table, Values, seconds_since};
use crate::work::{Diagnostic, Result};

/// Each function beyond those of one number, and how it is called.
const CALLS: [(&str, &str); 16] = [
    ("if", "if(test, a, b)"),
    ("min", "min(a, b)`, `min(column)` or `min(column, test)"),
    ("max", "max(a, b)`, `max(column)` or `max(column, test)"),
    ("ceil", "ceil(x)"),
    ("randn", "randn()"),
    ("movmean", "movmean(column, 5)"),
    ("fill_down", "fill_down(column)"),
    ("mean", "mean(column)` or `mean(column, test)"),
    ("median", "median(column)` or `median(column, test)"),
    ("sum", "sum(column)` or `sum(column, test)"),
    ("sd", "sd(column)` or `sd(column, test)"),
    ("days", "days(date, \"2020-03-01\")` or `days(duration)"),
    ("hours", "hours(date, \"2020-03-01 08:00\")` or `hours(duration)"),
    ("minutes", "minutes(time, \"8:00\")` or `minutes(duration)"),
    ("missing", "missing(column)"),
    ("censored", "censored(column)"),
];

impl Evaluation<'_> {
    pub fn call(&mut self, name: &Name, arguments: &[Expr], span: &Span) -> Result<Column> {
        let function = name.text.as_str();
        let has_test = matches!(arguments, [column, test] if is_test(test) && is_measure(column));
        match (function, arguments) {
            ("if", [test, yes, no]) => self.choose(test, yes, no),
            ("min" | "max", [column, flags])
                if self.is_flags(flags) && !self.is_flags(column) && is_measure(column) =>
            {
                let unclear = fault("this column of flags could pick the rows, or be a second number", &flags.span);
                Err(unclear.hint("write `flag == true` for the first, or `1 * flag` for the second").into())
            }
            (_, [first, _, ..]) if !has_test && let Some(operator) = Binary::named(function) => {
                arguments[1..].iter().try_fold(self.value(first)?, |so_far, other| {
                    self.value(other).and_then(|other| self.binary(operator, &so_far, &other, span))
                })
            }
            ("ceil", [operand]) => {
                Unary::CEIL.into_iter().try_fold(self.value(operand)?, |x, step| self.unary(step, &x))
            }
            ("randn", []) => {
                Ok(Column::of_numbers("", (0..self.table.rows()).map(|_| self.random.sample(StandardNormal))))
            }
            ("movmean", [column, window]) => self.moving_mean(column, window),
            ("fill_down", [column]) => self.fill_down(column),
            ("days" | "hours" | "minutes", [moment] | [moment, _]) => self.elapsed(function, moment, arguments.get(1)),
            ("missing", [column]) => self.marked(column, Column::is_missing),
            ("censored", [column]) => self.marked(column, |column, row| column.censoring_at(row) != Censoring::Exact),
            (_, [operand]) if let Some(operator) = Unary::named(function) => {
                self.value(operand).and_then(|operand| self.unary(operator, &operand))
            }
            (_, [column] | [column, _]) if let Some(summary) = summary_named(function) => {
                self.summarise(summary, column, arguments.get(1))
            }
            _ => Err(miscalled(name, span).into()),
        }
    }

    fn is_flags(&self, expression: &Expr) -> bool {
        let column = expression.as_name().and_then(|name| self.table.find(name));
        column.is_some_and(|column| matches!(column.values, Values::Flags(_)))
    }

    /// Merged cells run down the whole table. A column of `by` that has gaps is itself still to be filled.
    fn fill_down(&mut self, column: &Expr) -> Result<Column> {
        let (column, mut by) = (self.in_every_row(column)?, self.scope.by.to_vec());
        let is_label = by.contains(&column.name) || column.is_text() && column.looks_merged();
        by.retain(|name| {
            !is_label && self.table.find(name).is_none_or(|own| (0..own.len()).all(|row| !own.is_missing(row)))
        });
        let mut sources = Vec::from_iter(0..column.len());
        for group in self.table.groups(&by)? {
            for pair in group.rows.windows(2).filter(|pair| column.is_missing(pair[1])) {
                sources[pair[1]] = sources[pair[0]];
            }
        }
        Ok(column.take(&sources))
    }

    fn marked(&mut self, column: &Expr, mark: fn(&Column, usize) -> bool) -> Result<Column> {
        let column = self.decided(column)?;
        Ok(Column::of_flags("", (0..column.len()).map(|row| Some(mark(&column, row)))))
    }

    /// The result is numbers if only numbers are chosen, so `if(y == "BLQ", "<0.05", y)` mends a column.
    fn choose(&mut self, test: &Expr, yes: &Expr, no: &Expr) -> Result<Column> {
        let test = self.value(test)?.numbers()?;
        let mut branch = |expression: &Expr, holds: bool| {
            // What an inner `if` loses matters only in the rows that take its branch.
            let outer = std::mem::take(&mut self.untested);
            let column = self.value(expression);
            self.untested.retain(|&row| (test[at(test.len(), row)] != 0.0) == holds);
            self.untested.extend(outer);
            column
        };
        let (yes, no) = (branch(yes, true)?, branch(no, false)?);
        let (in_yes, in_no) = (yes.len(), no.len());
        self.note_missing_tests(&test, |row| !no.is_missing(at(in_no, row)));
        let pick = |row: usize| match test[at(test.len(), row)] {
            0.0 => in_yes + at(in_no, row),
            test if test.is_nan() => in_yes + in_no,
            _ => at(in_yes, row),
        };
        let picks: Vec<_> = (0..self.table.rows()).map(pick).collect();
        let choices = [yes, no, Column::of_flags("", [None])]
            .map(|choice| Table::new([Column { name: String::new(), ..choice }]));
        let chosen = Table::stack(&choices)?.filtered(&picks);
        Ok(self.table.locate(chosen.columns()[0].clone()))
    }

    fn elapsed(&mut self, unit: &str, moment: &Expr, origin: Option<&Expr>) -> Result<Column> {
        let (moment, origin) = (self.value(moment)?, origin.map(|origin| self.value(origin)).transpose()?);
        let moment = self.table.locate(moment);
        self.warnings.extend(origin.is_none().then(|| moment.clock_doubt()).flatten());
        let seconds = seconds_since(&moment, origin.as_ref(), self.scope.dates)?;
        let unit = match unit {
            "days" => 86_400.0,
            "hours" => 3_600.0,
            _ => 60.0,
        };
        Ok(Column::of_numbers("", seconds.into_iter().map(|seconds| seconds / unit)))
    }
}

fn is_test(expression: &Expr) -> bool {
    match &expression.kind {
        ExprKind::Binary(operator, ..) => operator.is_test(),
        ExprKind::Unary(operator, _) => *operator == Unary::Not,
        ExprKind::Call { name, .. } => matches!(name.text.as_str(), "missing" | "censored"),
        _ => false,
    }
}

/// Whether a summary of it would make sense.
fn is_measure(expression: &Expr) -> bool {
    !is_test(expression) && !matches!(expression.kind, ExprKind::Number(_))
}

fn miscalled(Name { text: name, span: name_span }: &Name, span: &Span) -> Diagnostic {
    let call = CALLS.iter().find(|call| call.0 == name).map(|call| call.1.to_owned());
    let unknown = fault(format!("there is no function `{name}`"), name_span);
    let known = CALLS.iter().map(|call| call.0).chain(Unary::FUNCTIONS.iter().map(|function| function.0));
    match call.or_else(|| Unary::named(name).map(|_| format!("{name}(x)"))) {
        Some(call) => {
            fault(format!("`{name}` has the wrong number of arguments"), span).hint(format!("write `{call}`"))
        }
        None if name == "ln" => unknown.hint("`log` is the natural logarithm"),
        None => unknown.suggest(name, known),
    }
}
