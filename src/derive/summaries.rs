//! Functions of many rows, within groups.

use std::ops::Range;
use std::sync::Arc;

use statrs::statistics::{Data, Median};

use super::expression::{Evaluation, at};
use crate::model::syntax::{Expr, fault};
use crate::numeric::{mean, standard_deviation};
use crate::table::{Column, Group};
use crate::work::{Result, count};

/// One number from a group's values.
type Summary = fn(Vec<f64>) -> f64;

pub fn summary_named(name: &str) -> Option<Summary> {
    Some(match name {
        "sum" => |values| values.iter().fold(0.0, |sum, value| sum + value),
        "mean" => |values| mean(&values),
        "sd" => |values| if values.is_empty() { f64::NAN } else { standard_deviation(&values) },
        "median" => |values| if values.is_empty() { f64::NAN } else { Data::new(values).median() },
        "min" => |values| values.into_iter().fold(f64::NAN, f64::min),
        "max" => |values| values.into_iter().fold(f64::NAN, f64::max),
        _ => return None,
    })
}

/// A segment tree: node k holds the sum of nodes 2k and 2k + 1, and the values are its leaves. A range's sum takes
/// log n additions of values inside it, whereas a running sum would carry the rounding of one huge value for ever.
struct RangeSums {
    nodes: Vec<f64>,
    /// How many values are present before each position.
    counts: Vec<u32>,
}

impl RangeSums {
    /// `NaN` is missing.
    fn new(values: impl ExactSizeIterator<Item = f64>) -> RangeSums {
        let leaves = values.len();
        let (mut nodes, mut counts) = (vec![0.0; 2 * leaves], vec![0; leaves + 1]);
        for (position, value) in values.enumerate() {
            nodes[leaves + position] = if value.is_nan() { 0.0 } else { value };
            counts[position + 1] = counts[position] + u32::from(!value.is_nan());
        }
        (1..leaves).rev().for_each(|node| nodes[node] = nodes[2 * node] + nodes[2 * node + 1]);
        RangeSums { nodes, counts }
    }

    fn mean(&self, range: Range<usize>) -> f64 {
        let leaves = self.nodes.len() / 2;
        let (mut start, mut end, mut sum) = (leaves + range.start, leaves + range.end, 0.0);
        while start < end {
            if start % 2 == 1 {
                sum += self.nodes[start];
            }
            if end % 2 == 1 {
                sum += self.nodes[end - 1];
            }
            (start, end) = (start.div_ceil(2), end / 2);
        }
        sum / f64::from(self.counts[range.end] - self.counts[range.start])
    }
}

impl Evaluation<'_> {
    fn groups(&self) -> Result<&[Group]> {
        match self.groups.get() {
            Some(groups) => Ok(groups),
            None => self.table.groups_by(self.scope.by).map(|groups| &self.groups.get_or_init(|| groups)[..]),
        }
    }

    fn test_of_rows(&mut self, test: &Expr) -> Result<Arc<Vec<f64>>> {
        let holds = self.decided(test)?.numbers()?;
        if holds.iter().all(|&value| value == 0.0 || value == 1.0 || value.is_nan()) {
            return Ok(holds);
        }
        let fault = fault("a summary's second argument is a test that picks rows, and this is none", &test.span);
        Err(fault.hint("for the mean of two columns, write `(a + b) / 2`, or `melt` them").into())
    }

    /// Missing values are left out.
    pub fn summarise(&mut self, summary: Summary, column: &Expr, test: Option<&Expr>) -> Result<Column> {
        let column = self.in_every_row(column)?;
        let (numbers, test) = (column.numbers()?, test.map(|test| self.test_of_rows(test)).transpose()?);
        if let Some(test) = &test {
            self.note_missing_tests(test, |row| !numbers[row].is_nan());
        }
        let counts = |&row: &usize| {
            !numbers[row].is_nan() && test.as_ref().is_none_or(|test| test[at(test.len(), row)].abs() > 0.0)
        };
        let (mut results, mut lacking) = (vec![f64::NAN; numbers.len()], Vec::new());
        for Group { rows } in self.groups()? {
            self.refuse_censored(&column, rows.iter().copied().filter(counts))?;
            let result = summary(rows.iter().copied().filter(counts).map(|row| numbers[row]).collect());
            rows.iter().for_each(|&row| results[row] = result);
            lacking.extend(result.is_nan().then_some(rows[0]));
        }
        if let Some(&first) = lacking.first() {
            let (groups, place) = (count(lacking.len(), "group"), self.table.place(first));
            self.warnings
                .push(format!("a summary is missing for want of values in {groups}, first in that of {place}"));
        }
        Ok(Column::of_numbers("", results))
    }

    /// An even window has one row more before than after. Missing values are left out, and stay missing.
    pub fn moving_mean(&mut self, column: &Expr, window: &Expr) -> Result<Column> {
        let column = self.in_every_row(column)?;
        let lengths = self.decided(window)?.numbers()?;
        if lengths.iter().any(|&length| length < 1.0 || length.fract() != 0.0) {
            return Err(fault("the window of `movmean` is a whole number of rows, 1 or more", &window.span).into());
        }
        self.refuse_censored(&column, 0..column.len())?;
        let numbers = column.numbers()?;
        let mut results = vec![f64::NAN; numbers.len()];
        for Group { rows } in self.groups()? {
            self.scope.work.cancel.check()?;
            let sums = RangeSums::new(rows.iter().map(|&row| numbers[row]));
            for (position, &row) in rows.iter().enumerate().filter(|(_, row)| !numbers[**row].is_nan()) {
                let length = (lengths[at(lengths.len(), row)] as usize).min(2 * rows.len());
                results[row] =
                    sums.mean(position.saturating_sub(length / 2)..rows.len().min(position + length.div_ceil(2)));
            }
        }
        let smoothed = column.smoothed || lengths.iter().any(|&length| length > 1.0);
        Ok(Column { smoothed, ..Column::of_numbers("", results) })
    }
}
