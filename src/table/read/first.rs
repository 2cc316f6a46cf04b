//! Where a table ends, if another follows it. Instruments put their own summaries below the readings.

use std::collections::VecDeque;

use super::header::{is_value, is_word};
use super::records::{Record, Records};
use crate::work::Result;

const MOST_TITLES: usize = 8;

/// The records below a header, up to any second table.
pub struct FirstTable<'a> {
    ahead: VecDeque<Record>,
    rest: &'a mut dyn Records,
    names: &'a [String],
    current: Record,
    previous: Record,
    /// The header of the table at which reading stopped.
    pub second: Option<Record>,
}

impl<'a> FirstTable<'a> {
    pub fn new(sampled: Vec<Record>, rest: &'a mut dyn Records, names: &'a [String]) -> Self {
        let (current, previous) = Default::default();
        FirstTable { ahead: sampled.into(), rest, names, current, previous, second: None }
    }

    pub fn next_row(&mut self) -> Result<Option<&Record>> {
        std::mem::swap(&mut self.current, &mut self.previous);
        if let Some(record) = self.ahead.pop_front() {
            self.current = record;
        } else if !self.rest.next(&mut self.current)? {
            return Ok(None);
        }
        if self.current.after_gap && self.names.len() > 1 {
            self.second = self.header_after_gap()?;
        }
        Ok(self.second.is_none().then_some(&self.current))
    }

    /// The first row below any titles, if it lacks most of the numbers that the rows above have.
    fn header_after_gap(&mut self) -> Result<Option<Record>> {
        let mut record = Record::default();
        while self.ahead.len() <= MOST_TITLES && self.rest.next(&mut record)? {
            self.ahead.push_back(record.clone());
        }
        let mut below = std::iter::once(&self.current).chain(&self.ahead).take(MOST_TITLES + 2).enumerate();
        let Some((titles, row)) = below.find(|(_, row)| row.filled().count() > 1 && !row.is_comment()) else {
            return Ok(None);
        };
        let numeric: Vec<_> = (0..self.names.len()).filter(|&column| is_value(self.previous.cell(column))).collect();
        let among_numeric = |test: fn(&str) -> bool| numeric.iter().filter(|&&column| test(row.cell(column))).count();
        let is_announced = (titles > 0 && !self.current.is_comment()) || among_numeric(is_word) > 1;
        let is_foreign =
            2 * among_numeric(is_value) < numeric.len() && !row.cells().eq(self.names.iter().map(String::as_str));
        Ok((is_announced && is_foreign && below.next().is_some()).then(|| row.clone()))
    }
}
