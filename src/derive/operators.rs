//! Arithmetic and tests on columns with missing, censored and text values.

use std::sync::Arc;

use super::expression::{Evaluation, at};
use crate::model::syntax::Span;
use crate::model::{Binary, Unary};
use crate::table::{Censoring, Column, Values, is_moment, seconds_since};
use crate::work::{Diagnostic, Error, Result, nearest};

impl Evaluation<'_> {
    pub fn unary(&mut self, operator: Unary, operand: &Column) -> Result<Column> {
        use Unary::*;
        let increases = matches!(
            operator,
            Exp | Expm1 | Expit | Log | Log10 | Log2 | Log1p | Logit | Sqrt | Asin | Atan | Sinh | Tanh | Erf
        );
        if !increases {
            self.refuse_censored(operand, 0..operand.len())?;
        }
        let numbers = operand.numbers()?;
        let results: Vec<_> = numbers.iter().map(|&x| if x.is_nan() { x } else { operator.apply(x) }).collect();
        self.undefined.extend((0..results.len()).filter(|&row| results[row].is_nan() && !numbers[row].is_nan()));
        Ok(Column { censoring: operand.censoring.clone(), ..computed(results, operator == Not, &[operand]) })
    }

    pub fn binary(&mut self, operator: Binary, left: &Column, right: &Column, span: &Span) -> Result<Column> {
        let rows = if left.len() == 1 { right.len() } else { left.len() };
        if operator.is_comparison() && (left.is_text() || right.is_text()) {
            if matches!(operator, Binary::Equal | Binary::NotEqual) {
                let equal = self.same_labels(left, right, rows)?.into_iter();
                return Ok(Column::of_flags("", equal.map(|equal| Some(equal? == (operator == Binary::Equal)))));
            } else if left.is_text() && right.is_text() && (left.numbers().is_err() || right.numbers().is_err()) {
                let later = Column::of_numbers("", seconds_since(left, Some(right), self.scope.dates)?);
                return self.binary(operator, &later, &Column::of_numbers("", [0.0]), span);
            }
        }
        let (xs, ys) = (left.numbers()?, right.numbers()?);
        let pair = |row: usize| (xs[at(xs.len(), row)], ys[at(ys.len(), row)]);
        let mut results = Vec::with_capacity(rows);
        for row in 0..rows {
            let (x, y) = pair(row);
            results.push(match operator {
                // One side can settle a test whose other side is missing.
                Binary::And if x == 0.0 || y == 0.0 => 0.0,
                Binary::Or if x.abs() > 0.0 || y.abs() > 0.0 => 1.0,
                _ if x.is_nan() || y.is_nan() => f64::NAN,
                _ => {
                    let result = operator.apply(x, y);
                    self.undefined.extend(result.is_nan().then_some(row));
                    result
                }
            });
        }
        let is_test = operator.is_test();
        let mut censoring = None;
        if left.censoring.is_some() || right.censoring.is_some() {
            let mut marks = vec![Censoring::Exact; rows];
            for row in 0..rows {
                let sides = [left, right].map(|side| side.censoring_at(at(side.len(), row)));
                if sides == [Censoring::Exact; 2] || results[row].is_nan() {
                    continue;
                }
                if operator.is_comparison() {
                    results[row] = compare_censored(operator, pair(row), sides);
                    self.undecided.extend(results[row].is_nan().then(|| (row, span.clone())));
                } else {
                    let censored = if sides[0] == Censoring::Exact { right } else { left };
                    marks[row] =
                        carried(operator, pair(row), sides).ok_or_else(|| self.not_increasing(censored, row))?;
                }
            }
            censoring = (!is_test).then(|| Arc::new(marks));
        }
        Ok(Column { censoring, ..computed(results, is_test, &[left, right]) })
    }

    fn same_labels(&mut self, left: &Column, right: &Column, rows: usize) -> Result<Vec<Option<bool>>> {
        let (column, other) = if left.len() == 1 && left.name.is_empty() { (right, left) } else { (left, right) };
        let is_literal = other.len() == 1 && other.name.is_empty();
        if is_literal && other.is_text() && other.is_missing(0) {
            return Ok((0..rows).map(|row| Some(column.is_missing(row))).collect());
        }
        let written = (is_literal && other.is_text()).then(|| other.label(0)).flatten();
        let meant =
            written.map(|written| column.meant(&written).map(|label| Column::of_text("", [label]))).transpose()?;
        let other = meant.as_ref().unwrap_or(other);
        // A date or a clock time may be spelled in several ways.
        if is_literal && other.label(0).is_some_and(|label| is_moment(&label)) {
            match seconds_since(column, Some(other), self.scope.dates) {
                Ok(seconds) => {
                    return Ok(seconds.iter().map(|&since| (!since.is_nan()).then_some(since == 0.0)).collect());
                }
                Err(unclear)
                    if (0..column.len())
                        .filter_map(|row| column.label(row))
                        .all(|label| is_moment(&label) && Some(label) != other.label(0)) =>
                {
                    return Err(unclear);
                }
                Err(_) => {}
            }
        }
        if let (Values::Text { levels, .. }, true, Some(label)) = (&column.values, is_literal, other.label(0))
            && !levels.iter().any(|level| *level == label)
            && let [near, ..] = nearest(&label, levels.iter().map(String::as_str))[..]
        {
            let name = &column.name;
            self.warnings.push(format!("column `{name}` never holds \"{label}\"; did you mean \"{near}\"?"));
        }
        let is_mixed = !(column.is_text() && other.is_text());
        if is_mixed && column.has_twin_labels() {
            let unclear = Diagnostic::new(format!("some labels in column `{}` are the same as numbers", column.name));
            return Err(unclear.hint("write the label in double quotes, as it is in the file").into());
        }
        let same = |row: usize| {
            let [one, other] = [column, other].map(|side| {
                let row = at(side.len(), row);
                if side.censoring.is_some() && !side.is_missing(row) {
                    Some(side.display(row, 15).into())
                } else {
                    side.label(row)
                }
            });
            let (one, other) = (one?, other?);
            Some(one == other || is_mixed && one.parse::<f64>().is_ok_and(|number| other.parse() == Ok(number)))
        };
        Ok((0..rows).map(same).collect())
    }

    pub fn refuse_censored(&self, column: &Column, rows: impl IntoIterator<Item = usize>) -> Result<()> {
        let censored =
            column.censoring.as_ref().and_then(|marks| rows.into_iter().find(|&row| marks[row] != Censoring::Exact));
        censored.map_or(Ok(()), |row| Err(self.not_increasing(column, row)))
    }

    fn not_increasing(&self, column: &Column, row: usize) -> Error {
        let (value, place) = (column.display(at(column.len(), row), 6), self.table.place(row));
        Diagnostic::new(format!("this cannot be computed from the censored value `{value}` on {place}"))
            .hint("a value stays censored only through an increasing function, such as `log(y)` or `1000 * y`")
            .hint("transform the prediction in the model instead")
            .into()
    }
}

fn computed(results: Vec<f64>, are_flags: bool, operands: &[&Column]) -> Column {
    let values = if are_flags { Values::Flags(Arc::new(results)) } else { Values::Numbers(Arc::new(results)) };
    Column { smoothed: operands.iter().any(|operand| operand.smoothed), ..Column::new("", values) }
}

/// The censoring of a result that increases with its one censored operand.
fn carried(operator: Binary, (x, y): (f64, f64), sides: [Censoring; 2]) -> Option<Censoring> {
    use Binary::*;
    match (sides, operator) {
        ([mark, Censoring::Exact], Add | Subtract) | ([Censoring::Exact, mark], Add) => Some(mark),
        ([mark, Censoring::Exact], Multiply | Divide) if y > 0.0 => Some(mark),
        ([mark, Censoring::Exact], Power) if x > 0.0 && y > 0.0 => Some(mark),
        ([Censoring::Exact, mark], Multiply) if x > 0.0 => Some(mark),
        ([Censoring::Exact, mark], Power) if x > 1.0 => Some(mark),
        _ => None,
    }
}

/// `NaN` unless all the values that the two sides could have give one answer.
fn compare_censored(operator: Binary, (x, y): (f64, f64), sides: [Censoring; 2]) -> f64 {
    let range = |limit: f64, mark| match mark {
        Censoring::Exact => [limit, limit],
        Censoring::Below => [f64::NEG_INFINITY, limit.next_down()],
        Censoring::Above => [limit.next_up(), f64::INFINITY],
    };
    let ([x_least, x_most], [y_least, y_most]) = (range(x, sides[0]), range(y, sides[1]));
    match (x_most < y_least, x_least > y_most) {
        (true, _) => operator.apply(0.0, 1.0),
        (_, true) => operator.apply(1.0, 0.0),
        _ => f64::NAN,
    }
}
