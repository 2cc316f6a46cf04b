//! Hands out a file's records table by table, looking ahead wherever one could end.

use std::collections::VecDeque;

use super::boundary::{MOST_TITLES, Opening, Seen};
use super::records::{Record, Records};
use crate::work::Result;

/// Enough for the titles, a header with its units, and a few rows.
const LOOKAHEAD: usize = MOST_TITLES + 8;

fn has_room_in_sample(records: usize, cells: usize) -> bool {
    records < 500 && (cells < 50_000 || records < 30)
}

pub struct Splitter<'a> {
    ahead: VecDeque<Record>,
    rest: &'a mut dyn Records,
    /// The last record handed out. Its room is used again.
    current: Record,
}

pub enum Step<'a> {
    Row(&'a Record),
    /// A remark, or the header and its titles again at the top of a page.
    Aside(&'a Record),
    /// Another table with these columns starts here, under these titles.
    Again(Vec<Record>),
    /// A table with other columns starts here, or the file ends.
    End,
}

impl<'a> Splitter<'a> {
    pub fn new(rest: &'a mut dyn Records) -> Self {
        Splitter { ahead: VecDeque::new(), rest, current: Record::default() }
    }

    /// The next records: enough to see how a table is laid out. None are left at the end of the file.
    pub fn sample(&mut self) -> Result<&[Record]> {
        let mut cells: usize = self.ahead.iter().map(|record| record.fields.len()).sum();
        while has_room_in_sample(self.ahead.len(), cells) && self.read_ahead()? {
            cells += self.ahead.back().map_or(0, |record| record.fields.len());
        }
        Ok(self.ahead.make_contiguous())
    }

    /// Takes records of the sample.
    pub fn take(&mut self, count: usize) -> Vec<Record> {
        self.ahead.drain(..count).collect()
    }

    /// The line of the next record, once a step has looked ahead to it.
    pub fn next_line(&self) -> usize {
        self.ahead.front().map_or(0, |record| record.line)
    }

    fn read_ahead(&mut self) -> Result<bool> {
        let mut record = Record::default();
        let is_read = self.rest.next(&mut record)?;
        self.ahead.extend(is_read.then_some(record));
        Ok(is_read)
    }

    pub fn next<'s>(&'s mut self, seen: &'s mut Seen) -> Result<Step<'s>> {
        if let Some(record) = self.ahead.pop_front() {
            self.current = record;
        } else if !self.rest.next(&mut self.current)? {
            return Ok(Step::End);
        }
        if seen.is_more_of_the_same(&self.current) {
            return Ok(Step::Row(seen.swap_in(&mut self.current)));
        }
        let mut is_aside = self.current.is_comment() || seen.is_in_head(&self.current);
        if is_aside || seen.is_seam(&self.current) {
            let is_title = seen.is_title(&self.current);
            self.ahead.push_front(std::mem::take(&mut self.current));
            while self.ahead.len() < LOOKAHEAD && self.read_ahead()? {}
            if let Some(opening) = Opening::of(self.ahead.make_contiguous()) {
                if seen.meets_its_twin(&opening) {
                    let titles = opening.titles.len();
                    return Ok(Step::Again(self.take(titles)));
                } else if seen.is_in_head(opening.row) {
                    is_aside |= is_title;
                } else if seen.meets_other_block(&opening) {
                    return Ok(Step::End);
                }
                is_aside |= is_title && seen.meets_label_of_first_row(&opening);
            }
            self.current = self.ahead.pop_front().unwrap_or_default();
        }
        if is_aside {
            return Ok(Step::Aside(&self.current));
        }
        seen.note_data(&self.current);
        Ok(Step::Row(&self.current))
    }
}
